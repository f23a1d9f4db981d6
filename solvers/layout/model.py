"""The models of any placed parts: each part solved alone, once for all its poses, and then their interaction."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries import Assembly
from emdesign.geometries.wires import RoundWire
from emdesign.solvers import registry
from emdesign.solvers.filaments import mutual_inductance
from emdesign.solvers.layout import interaction
from emdesign.solvers.layout.response import joined
from emdesign.solvers.model import Resolution
from emdesign.solvers.response import Response
from emdesign.solvers.wire import internal_impedance

_KEPT = 6  # parts' own responses, each of which may hold a mesh of some tens of megabytes


def quick(
    assembly: Assembly, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None
) -> Response:
    """`analytic`, with the parts' stored fields. The arguments are those of every `Model`, but `bias` is unused."""
    alone = _each_alone("analytic", assembly, frequency, resolution, None)
    return joined(assembly, alone, interaction("analytic", assembly, frequency, resolution=resolution))


def on_fe3d(
    assembly: Assembly, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None
) -> Response:
    """`fe3d`, with all cores in one mesh. The arguments are those of every `Model`."""
    from emdesign.solvers.layout.fe3d.model import MeshedLayout

    alone = _each_alone("fe3d", assembly, frequency, resolution, bias)
    meshed = MeshedLayout(assembly, frequency, None, resolution, bias)
    response = joined(assembly, alone, meshed.inductance, meshed.lagging_by_region, meshed.added_to_rings(), bias)
    if not assembly.cores:
        return replace(response, field_at=lambda currents, points: MU0 * meshed.of_wires(currents, points))
    return replace(response, field_mesh=meshed.field.on_mesh, field_at=meshed.field.at)


def _each_alone(
    model: str, assembly: Assembly, frequency: Array, resolution: Resolution, bias: Array | None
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
    model: str,
    part: Assembly,
    shape: object,
    frequency: tuple[float, ...],
    resolution: Resolution,
    bias: tuple[float, ...],
) -> Response:
    """On the `model` if that takes it, and else on its own default. Its `shape` only completes the cache's key."""
    accepting = registry.solvers_for(part)
    if not accepting and not part.regions and len(part.loop_winding) == 1:
        return _lone_loop(part, np.array(frequency))
    chosen = model if model in accepting else registry.default_model(part, saturating=any(bias))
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
