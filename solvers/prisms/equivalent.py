"""The pot core that is most like a core of prisms: for the two-dimensional models, and for the turns' matrices.

Its turns are as long as the real ones, and its window and gaps are the real ones. Its centre leg has the real
perimeter, and a bore that leaves the real section. Its wall has the outer legs' section, and each plate a yoke's.
"""

import math
from dataclasses import replace
from pkgutil import resolve_name

from emdesign.arrays import Array
from emdesign.geometries.assembly import Assembly, Region, Winding
from emdesign.geometries.cut import AxialCut, axial_cut
from emdesign.geometries.solids import Rectangle, Revolved
from emdesign.materials import Core
from emdesign.solvers.model import Resolution
from emdesign.solvers.prisms.wound_core import Gap, WoundCore, bends_of
from emdesign.solvers.response import Response

WARNING = (
    "a 2D model solves this core as a pot core with the same sections, window and length of turn, "
    "which can be 20 % off in inductance and 12 % in resistance. Use fe3d for the real shape."
)
_LEAST_BORE = 0.1  # of the leg's radius: a narrower one changes the section by under 1 %


def rings(core: WoundCore) -> list[Winding]:
    """The windings as rings of the same length."""
    shift = core.ring_radius(0.0)
    moved = [[replace(row, first=row.first + shift) for row in map(bends_of, each.rows)] for each in core.windings]
    return [replace(winding, rows=tuple(rows)) for winding, rows in zip(core.windings, moved, strict=True)]


def cut_among(regions: list[Region[Core]], core: WoundCore) -> AxialCut:
    """Through the `core`'s turns as rings, among other `regions`."""
    shift, tube = core.ring_radius(0.0), core.tube
    tube = tube and replace(tube, inner=tube.inner + shift, outer=tube.outer + shift)
    cut = axial_cut(Assembly.of(regions, rings(core), tube=tube))
    assert cut is not None
    return cut


def between(gaps: tuple[Gap, ...], whole: Rectangle) -> list[Rectangle]:
    """What some `gaps` leave of a `whole` leg."""
    bottoms = [whole.bottom, *(gap.top for gap in gaps)]
    tops = [*(gap.bottom for gap in gaps), whole.top]
    return [replace(whole, bottom=bottom, top=top) for bottom, top in zip(bottoms, tops, strict=True)]


def equivalent_pot(core: WoundCore) -> AxialCut:
    """Of the real material, and with the real name."""
    real = core.centre.prism
    radius, wall_radius = core.ring_radius(core.face), core.ring_radius(core.wall)
    bore = math.sqrt(max(radius**2 - real.area / math.pi, 0.0))
    leg = Rectangle(bore if bore > _LEAST_BORE * radius else 0.0, radius, real.bottom, real.top)
    wall = Rectangle(wall_radius, math.sqrt(wall_radius**2 + core.outer_area / math.pi), real.bottom, real.top)
    thickness = core.yoke_area / (math.tau * radius)
    upper = Rectangle(leg.inner, wall.outer, real.top, real.top + thickness)
    plates = [upper, replace(upper, bottom=real.bottom - thickness, top=real.bottom)]
    pieces = between(core.centre.gaps, leg) + between(core.outer[0].gaps, wall) + plates
    return cut_among([replace(core.region, solid=Revolved(tuple(pieces)))], core)


def capacitance(core: WoundCore) -> Array:
    """Maxwell's matrix: the pot's for the length of turn under the yokes, and the bare centre leg's for the rest."""
    from emdesign.solvers.fe2d import electrostatics

    bottom = min(yoke.bottom for yoke in core.yokes)
    top = max(yoke.top for yoke in core.yokes)
    leg = Revolved((Rectangle(0.0, core.ring_radius(core.face), bottom, top),))
    in_pot = electrostatics.capacitance(equivalent_pot(core))
    on_leg = electrostatics.capacitance(cut_among([replace(core.region, solid=leg)], core))
    return core.covered * in_pot + (1 - core.covered) * on_leg


def _solved_by(
    function: str, core: WoundCore, frequency: Array, resolution: Resolution, bias: Array | None
) -> Response:
    solve = resolve_name(f"emdesign.solvers.{function}")
    return _as_estimate(solve(equivalent_pot(core), frequency, resolution=resolution, bias=bias))


def _as_estimate(of_pot: Response) -> Response:
    """The pot's field is left out, since it would be drawn and exported as the real core's."""
    again = of_pot.rebiased
    rebiased = None if again is None else lambda bias: _as_estimate(again(bias))
    return replace(of_pot, warnings=(*of_pot.warnings, WARNING), field_mesh=None, rebiased=rebiased)


def on_fe2d(
    core: WoundCore, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None
) -> Response:
    """The `Model` that solves the equivalent pot by `fe2d`."""
    return _solved_by("fe2d.model:solve", core, frequency, resolution, bias)


def on_femm(
    core: WoundCore, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None
) -> Response:
    """The same by FEMM."""
    return _solved_by("femm.model:solve", core, frequency, resolution, bias)
