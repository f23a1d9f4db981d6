"""The temperatures that given losses cause: as a field, or from a thermal network.

Several parts are equal, and each sheds its own share. A pair (2,) is of the windings and of the cores, in °C or watts.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries import Assembly
from emdesign.geometries.assembly import Part
from emdesign.materials.thermal import Surroundings
from emdesign.operation.field_model import FieldModel
from emdesign.operation.heat_sources import HeatSources

if TYPE_CHECKING:
    from emdesign.solvers.heat.conduction import HeatProblem, TemperatureField
    from emdesign.solvers.heat.network import HeatPaths

_FINENESS = {"coarse": 1.0, "normal": 1.0, "fine": 2.0}


@dataclass(frozen=True)
class Temperatures:
    """What `losses` lead to. The materials are taken at `means`. `field` is None for the network."""

    losses: Array
    air: float
    means: Array
    hot_spots: Array
    field: "TemperatureField | None" = None


@dataclass(frozen=True)
class Cooling:
    """An assembly in its surroundings. The analytic model has a thermal network, and every other the field."""

    assembly: Assembly
    surroundings: Surroundings
    model: FieldModel

    @property
    def is_lumped(self) -> bool:
        return bool(self.model.solver.heat)

    @cached_property
    def _problem(self) -> "HeatProblem":
        if not all(part.windings for part in self.assembly.parts):
            raise BuildError(
                "temperatures are not solved beside a separate plate or shield, which changes the cooling."
            )
        return _meshed(self.assembly.parts[0], _FINENESS[self.model.resolution])

    @cached_property
    def _paths(self) -> "HeatPaths":
        paths_of = resolve_name(f"emdesign.solvers.{self.model.solver.heat}")
        paths: HeatPaths = paths_of(self.assembly.parts[0].shape)
        return paths

    @cached_property
    def _area(self) -> float:
        return float(self._paths.cooled_area if self.is_lumped else self._problem.section.cooled_area)

    def even_temperature(self, losses: Array) -> float:
        """That which the part would have if it conducted perfectly."""
        return self.surroundings.even_temperature(float(losses.sum()) / len(self.assembly.parts), self._area)

    def _profile(self, sources: HeatSources, losses: Array) -> Array:
        """The winding's watts in each of its places along the axis."""
        extent, heights = self.assembly.windings[0].extent, self.assembly.loops().centres[:, 2]
        watts, _ = sources.in_first_part(losses)
        return np.histogram(heights, self._paths.places, (extent.bottom, extent.top), weights=watts)[0]

    def temperatures(self, sources: HeatSources, losses: Array) -> Temperatures:
        """For `losses` that are spread as the `sources` are."""
        air = self.surroundings.air
        if self.is_lumped:
            in_winding, in_core = (losses / len(self.assembly.parts)).tolist()
            surface = self.even_temperature(losses)
            profile = self._profile(sources, losses) if self._paths.places > 1 else None
            winding, hot_spot, core = self._paths.rises(in_winding, in_core, self.surroundings, surface, profile)
            rises = [(winding, core), (hot_spot, core)] if self.assembly.cores else [(winding,) * 2, (hot_spot,) * 2]
            return Temperatures(losses, air, *(air + np.array(rises)))
        field = self._problem.solve(*sources.in_first_part(losses), self.surroundings, sources.core_pattern)
        return Temperatures(losses, air, field.means, field.hot_spots, field)


@lru_cache(maxsize=4)  # Operating points and tolerances share their part.
def _meshed(part: Part, fineness: float) -> "HeatProblem":
    from emdesign.solvers.heat.conduction import HeatProblem

    return HeatProblem(part, fineness)
