"""A part's stored field: what its windings send out, and how it answers a field from outside."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries.assembly import Assembly, Material, Region, Winding
from emdesign.geometries.footprints import footprint
from emdesign.geometries.solids import Extruded, Revolved, built_in
from emdesign.materials import Conductor, Core
from emdesign.solvers.layout.bodies import Bodies
from emdesign.solvers.layout.equivalent import EquivalentCharges, spacing_for, surface
from emdesign.solvers.layout.mesh import mesh_of
from emdesign.solvers.layout.modes import Modes, modes_of
from emdesign.solvers.layout.turns import Filaments, filaments, potential
from emdesign.solvers.model import Resolution

MOST_CHARGES = 2000
_KEPT = 64  # fields: three for each part of the fullest board
_BULGE = 1.025  # the corners of a round leg's mesh lie within this times its radius
_FEW_TURNS = 4  # So many in air cost less as filaments than as charges, and are exact at any distance.


@dataclass(frozen=True)
class Fineness:
    sectors: int  # of the mesh. It divides by every number of windings, so that a choke's symmetry is kept
    panels: int  # on a core that is not a body of revolution
    charges: int
    modes: float  # that answer a field from outside, for each charge


RESOLUTIONS = {
    "coarse": Fineness(sectors=24, panels=1000, charges=80, modes=0.2),
    "normal": Fineness(sectors=24, panels=4000, charges=130, modes=0.25),
    "fine": Fineness(sectors=36, panels=8000, charges=400, modes=0.3),
}


@dataclass(frozen=True, eq=False)
class StoredField:
    """Its sources are its W windings and then its B modes. They are either `filaments`, or `charges` at `points`."""

    windings: int
    filaments: Sequence[Filaments] = ()
    points: Array = field(default_factory=lambda: np.zeros((0, 3)))  # (K, 3)
    charges: Array = field(default_factory=lambda: np.zeros((0, 0)))  # (K, W + B)
    spacing: float = 0.0  # of the points
    modes: Modes | None = None

    @cached_property
    def sources(self) -> int:
        return self.windings + (len(self.modes.fixed) if self.modes else 0)


@lru_cache(_KEPT)
def stored_field(
    regions: tuple[Region[Any], ...], windings: tuple[Winding, ...], resolution: Resolution
) -> StoredField:
    """Of a part, whatever its pose."""
    fineness = RESOLUTIONS[resolution]
    active = tuple(region for region in regions if _answers(region.material))
    for region in active:
        built_in(region.solid)
    if any(isinstance(each.material, Conductor) and not isinstance(each.solid, Revolved) for each in active):
        raise BuildError("the quick model of a layout takes only metal that is a body of revolution.")
    if not active and sum(each.loop_count for each in windings) <= _FEW_TURNS:
        return StoredField(len(windings), filaments(windings))
    boxes = footprint(Assembly.of(active, windings))
    spacing = spacing_for(boxes, fineness.charges)
    if surface(boxes) > MOST_CHARGES * spacing**2:
        if not active:
            return StoredField(len(windings), filaments(windings))
        raise BuildError(
            "a placed part with a core or metal may be at most 34 times as wide as it is high, "
            "and 600 times as long as it is thick."
        )

    equivalent = EquivalentCharges(boxes, spacing)
    reaches = [
        prism.outline.reach for each in active if isinstance(each.solid, Extruded) for prism in each.solid.prisms
    ]
    groups = filaments(windings, spacing / 4, fineness.sectors, _BULGE * min(reaches, default=0.0))
    visible, modes = equivalent.visible(potential(groups, equivalent.samples)), None
    if active:
        bodies = Bodies(mesh_of([region.solid for region in active], fineness.sectors, fineness.panels))
        # A flat part needs many charges, but few of their patterns matter.
        answering = math.ceil(fineness.modes * min(len(equivalent.points), 2 * fineness.charges))
        modes = modes_of(active, bodies, groups, equivalent, answering)
        visible = np.hstack([visible, modes.visible])
    return StoredField(len(windings), (), equivalent.points, equivalent.charges(visible), spacing, modes)


@lru_cache(_KEPT)
def biased_field(unbiased: StoredField, share: float) -> StoredField:
    """With a `share` of their permeability left to its cores. Nothing is solved anew."""
    if unbiased.modes is None or share == 1:
        return unbiased
    return replace(unbiased, modes=unbiased.modes.biased(share))


def _answers(material: Material) -> bool:
    """Whether it does to a magnetic field."""
    return isinstance(material, Conductor) or (isinstance(material, Core) and material.mu_r != 1)
