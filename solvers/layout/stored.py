"""A part's stored field: what its windings send out, and how its cores answer a field from outside."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from emdesign.errors import BuildError
from emdesign.geometries.assembly import Region, Winding
from emdesign.solvers.layout.turns import Filaments, filaments
from emdesign.solvers.model import Resolution


@dataclass(frozen=True)
class StoredField:
    windings: int
    filaments: list[Filaments]


@lru_cache(64)
def stored_field(
    regions: tuple[Region[Any], ...], windings: tuple[Winding, ...], resolution: Resolution
) -> StoredField:
    if regions:
        raise BuildError("only parts without a core can be placed.")
    return StoredField(len(windings), filaments(windings))
