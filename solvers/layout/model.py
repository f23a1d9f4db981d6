"""The models of any placed parts: each part solved alone, once for all its poses, and then their interaction."""

from dataclasses import replace
from functools import lru_cache
from itertools import permutations

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import BuildError
from emdesign.geometries.assembly import Assembly, Part
from emdesign.geometries.component import SMALLEST
from emdesign.geometries.wires import RoundWire
from emdesign.solvers import registry
from emdesign.solvers.filaments import mutual_inductance
from emdesign.solvers.layout import interaction
from emdesign.solvers.layout.response import joined
from emdesign.solvers.model import Resolution
from emdesign.solvers.response import Response
from emdesign.solvers.wire import internal_impedance

_KEPT = 6  # parts' own responses, each of which may hold a mesh of some tens of megabytes
_SIDE_POINTS, _RIM_POINTS = 5, 48  # at which an overlap is sought: they find one of a per cent of a radius


def quick(
    assembly: Assembly, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None
) -> Response:
    """`analytic`, with the parts' stored fields. The arguments are those of every `Model`, but `bias` is unused."""
    _check_apart(assembly)
    alone = _each_alone("analytic", assembly, frequency, resolution, None)
    return joined(assembly, alone, interaction("analytic", assembly, frequency, resolution=resolution))


def on_fe3d(
    assembly: Assembly, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None
) -> Response:
    """`fe3d`, with all cores in one mesh. The arguments are those of every `Model`.

    Each part alone is solved on its own default model, which for a ring or a rod is both closer and quicker.
    """
    from emdesign.solvers.layout.fe3d.model import solve

    alone = _each_alone(None, assembly, frequency, resolution, bias)
    found = solve(assembly, frequency, None, resolution, bias)
    response = joined(assembly, alone, found.inductance, found.lagging_by_region, found.added_to_rings, bias)
    if not assembly.cores:
        return replace(response, field_at=lambda currents, points: MU0 * found.meshed.of_wires(currents, points))
    return replace(response, field_mesh=found.field.on_mesh, field_at=found.field.at)


def _check_apart(assembly: Assembly) -> None:
    """A stored field holds only outside the cylinder that encloses its part. That of a lone loop holds everywhere."""
    outlines = [_outline(part) for part in assembly.parts]
    for (_, part), (other, _) in permutations(enumerate(assembly.parts), 2):
        x, y, z = ((outlines[other] - part.pose.centre) @ part.pose.frame).T
        extent = part.extent
        depth = np.minimum(extent.outer - np.hypot(x, y), np.minimum(z - extent.bottom, extent.top - z))
        if not _is_lone_loop(part) and depth.max() > SMALLEST:
            raise BuildError("analytic cannot couple a part that reaches into the cylinder round another. Use fe3d.")


def _outline(part: Part) -> Array:
    """(n, 3): points along a part's turns, and round its regions."""
    corners = Assembly((part,)).loops().polygons()
    along = np.linspace(corners, np.roll(corners, 1, axis=1), _SIDE_POINTS).reshape(-1, 3)
    around = np.exp(2j * np.pi * np.arange(_RIM_POINTS) / _RIM_POINTS)
    rims = [
        np.column_stack([box.outer * around.real, box.outer * around.imag, np.full(_RIM_POINTS, z)])
        for box in (region.solid.extent for region in part.regions)
        for z in np.linspace(box.bottom, box.top, _SIDE_POINTS)
    ]
    return np.vstack([along, *map(part.pose.place, rims)])


def _is_lone_loop(part: Part) -> bool:
    return not part.regions and sum(winding.loop_count for winding in part.windings) == 1


def _each_alone(
    model: str | None, assembly: Assembly, frequency: Array, resolution: Resolution, bias: Array | None
) -> list[Response]:
    ends = np.cumsum([len(part.windings) for part in assembly.parts])
    biases = np.split(np.zeros(ends[-1]) if bias is None else bias, ends[:-1])
    unplaced = map(assembly.unplaced, range(len(assembly.parts)))
    return [
        _alone(model, part, part.sole_shape, tuple(frequency), resolution, tuple(own))
        for part, own in zip(unplaced, biases, strict=True)
    ]


@lru_cache(_KEPT)
def _alone(
    model: str | None,
    part: Assembly,
    shape: object,
    frequency: tuple[float, ...],
    resolution: Resolution,
    bias: tuple[float, ...],
) -> Response:
    """On the `model` if that takes it, and else on its own default. Its `shape` only completes the cache's key."""
    accepting = registry.solvers_for(part)
    if not accepting and _is_lone_loop(*part.parts):
        return _lone_loop(part, np.array(frequency))
    chosen = model if model and model in accepting else registry.default_model(part, saturating=any(bias))
    direct = np.array(bias) if any(bias) else None
    return registry.solve(chosen, part, np.array(frequency), resolution=resolution, bias=direct)


def _lone_loop(part: Assembly, frequency: Array) -> Response:
    """Of thin round wire, as a capacitor's. The flux outside the wire is what links a line on its surface."""
    (winding,), loops = part.windings, part.loops()
    wire = winding.conductor
    assert isinstance(wire, RoundWire)
    centre_line = loops.polygons()
    outside = mutual_inductance(centre_line[0], centre_line + wire.radius * np.cross(*loops.axes[0]))
    resistance, inside = (winding.length * each.reshape(-1, 1, 1) for each in internal_impedance(wire, frequency))
    nothing = np.zeros_like(resistance)
    return Response(frequency, resistance, outside + inside, nothing, section_flux_density=nothing, names=part.names)
