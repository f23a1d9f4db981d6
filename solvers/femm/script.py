"""The one list of Lua commands that builds a model, in FEMM and in xfemm alike.

FEMM takes peak phasors and MS/m, and its Lua is version 4.
"""

import cmath
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import BuildError
from emdesign.geometries import Component
from emdesign.geometries.cut import AxialCut, PlanarCut, cut_of
from emdesign.geometries.tiling import AIR
from emdesign.geometries.wires import RoundWire, TurnBlock, Wire
from emdesign.materials import Conductor
from emdesign.solvers.femm.drawing import Drawing
from emdesign.solvers.femm.job import ANSWERS
from emdesign.solvers.femm.lua import PER_METRE, call, circle, label, polyline
from emdesign.solvers.model import Resolution
from emdesign.solvers.wire import skin_depth

MOST_WIRES, MOST_EDGES = 800, 60_000  # beyond which FEMM's mesher and solver take many minutes

# FEMM's own codes: a series circuit, a mixed boundary, magnet and litz wire, and two block integrals.
_SERIES, _MIXED, _MAGNET_WIRE, _LITZ = 1, 2, 3, 5
_SOLID = (0, 0, 0, 0, 0)  # what `_stranding` gives for plain metal
_HYSTERESIS_LOSS, _TOTAL_LOSS = 3, 6
_PRECISION, _LEAST_ANGLE = 1e-10, 30  # of its solver, and in degrees of its triangles

# FEMM's elements are linear, so the mesh decides its error. The sizes in this file give about 1 % in R and L.
_SIZE_FACTORS = {"coarse": 1.3, "normal": 1.0, "fine": 0.5}
_NEAR, _FAR = 1.6, 5  # over the drawing's size: the radius of the finely meshed air, and of the boundary
_BOUNDARY_DEGREES = 3  # that one edge of those two circles spans
# Arcs beneath a wire's surface: their depth in skin depths, and their edges' length over that of the surface's.
_SKIN_ARCS = ((0.35, 1), (0.8, 2), (1.5, 3))


def write_lua(component: Component, frequency: float, path: Path, title: str = "") -> None:
    """Write a script that builds the component's model in FEMM.

    Args:
        component: It carries 1 A rms in the first winding. A choke's second winding carries that back.
        frequency: In hertz.
        path: Of the script.
        title: For a comment in its first line.
    """
    if any(winding.parallel > 1 for winding in component.assembly.windings):
        raise BuildError("one FEMM model cannot hold wires in parallel of several turns each. Use --model femm.")
    cut = cut_of(component.assembly)
    if cut is None:
        raise BuildError("FEMM is two-dimensional: it takes only flat rings, and bodies of revolution.")
    first_part = component.role.differential[: len(component.assembly.parts[0].windings)]
    currents = np.resize(first_part, component.role.windings)
    # JSON's escapes leave no character that could end the comment.
    lines = [
        f"-- {json.dumps(title)}",
        "-- Written by emdesign. In FEMM: File, Open Lua Script; then save and analyse.",
    ]
    lines += build(Drawing.of(cut), frequency, "normal")
    lines += _set_currents(math.sqrt(2) * currents)
    lines.append("mi_zoomnatural()")
    Path(path).write_text("\n".join(lines) + "\n", encoding="ascii")


def build(drawing: Drawing, frequency: float, resolution: Resolution) -> Iterator[str]:
    """The commands that draw the model. Each region and then each winding is a group, numbered from 1."""
    cut = drawing.cut
    factor = _SIZE_FACTORS[resolution]
    solved = drawing.solved_frequency(frequency)
    problem, depth = ("axi", 0.0) if isinstance(cut, AxialCut) else ("planar", cut.depth * PER_METRE)
    yield call("newdocument", 0)
    yield call("mi_probdef", solved, "millimeters", problem, _PRECISION, depth, _LEAST_ANGLE)
    yield from _materials(drawing, frequency)
    for winding in range(len(drawing.conductors)):
        yield call("mi_addcircprop", _circuit(winding), 0, _SERIES)
    yield from _wires(drawing, solved, factor)
    yield from _revolved(drawing, cut, solved, factor) if isinstance(cut, AxialCut) else _rings(drawing, cut, factor)


def measure(drawing: Drawing, patterns: Array, bodies: Sequence[Sequence[int]]) -> Iterator[str]:
    """For each pattern of currents, a line of answers: losses, the windings' voltages, and the probes' potentials.

    Args:
        drawing: The model that has been built.
        patterns: (P, W), peak currents.
        bodies: For each loss, the cores or the other bodies that it is summed over.
    """
    yield call("mi_saveas", "model.fem")
    yield f'answers = openfile("{ANSWERS}", "w")'
    yield 'function put(x) write(answers, format("%.16e %.16e ", re(x), im(x))) end'
    for currents in patterns:
        yield from _set_currents(currents)
        yield from ("mi_analyze(1)", "mi_loadsolution()")
        for together in bodies:
            # The total loss of what does not conduct comes out as NaN.
            integral = _HYSTERESIS_LOSS if set(together) <= set(drawing.core_numbers) else _TOTAL_LOSS
            selection = " ".join(call("mo_groupselectblock", body + 1) for body in together)
            yield f"{selection} put(mo_blockintegral({integral})) mo_clearblock()" if together else "put(0)"
        for winding in range(len(currents)):
            yield f"amperes, volts = {call('mo_getcircuitproperties', _circuit(winding))} put(volts)"
        for point in drawing.probes:
            on_axis = drawing.axial and not point.real
            yield "put(0)" if on_axis else f"potential = {call('mo_getpointvalues', point)} put(potential)"
        yield from ('write(answers, "\\n")', "mo_close()")
    yield "closefile(answers)"


def _materials(drawing: Drawing, frequency: float) -> Iterator[str]:
    yield call("mi_addmaterial", "air", 1, 1)
    for winding, wire in enumerate(drawing.conductors):
        yield _metal(_numbered("wire", winding), wire.metal, _stranding(wire))
    for region, material in enumerate(drawing.materials):
        if isinstance(material, Conductor):
            yield _metal(_numbered("metal", region), material)
    for region, permeability in zip(drawing.core_numbers, drawing.permeabilities(frequency), strict=True):
        size, lag = abs(permeability), -math.degrees(cmath.phase(permeability))
        yield call("mi_addmaterial", _numbered("core", region), size, size, 0, 0, 0, 0, lag, 1, 0, lag, lag)


def _metal(name: str, metal: Conductor, stranding: tuple[float, ...] = _SOLID) -> str:
    return call("mi_addmaterial", name, 1, 1, 0, 0, metal.conductivity / 1e6, 0, 0, 1, *stranding)


def _stranding(wire: Wire) -> tuple[float, ...]:
    """FEMM's type of wire, two lags that it does not have, and the strands' number and diameter."""
    turn = wire.wire if isinstance(wire, TurnBlock) else wire
    if isinstance(turn, RoundWire) and turn.strands > 1:
        return _LITZ, 0, 0, turn.strands, 2 * turn.strand_radius * PER_METRE
    return (_MAGNET_WIRE, 0, 0, 1, turn.width * PER_METRE) if isinstance(wire, TurnBlock) else _SOLID


def _wires(drawing: Drawing, frequency: float, factor: float) -> Iterator[str]:
    wires = drawing.cut.wires
    count = len(wires.centres)
    if count > MOST_WIRES:
        raise BuildError(f"femm takes up to {MOST_WIRES} wires in a cut, and this one has {count}. Use fe2d.")
    depths = np.array([_skin_depth(conductor, frequency) for conductor in drawing.conductors])[wires.windings]
    gap = min(wires.gaps(np.arange(count)).min(), drawing.clearance)
    is_round = wires.radii > 0
    radii = np.where(is_round, wires.radii, np.minimum(wires.half_sizes.real, wires.half_sizes.imag))
    # An edge spans at most 10° and a quarter of the skin depth, and √(radius·gap), the width of a gap's field.
    angles = np.minimum(factor * np.minimum(0.17, 0.25 * depths / radii), np.sqrt(gap / radii))
    sides = 2 * np.ceil(np.pi / angles).astype(int)
    flat_edges = _edge_on_flat(radii, depths, factor)
    perimeters = 4 * (wires.half_sizes.real + wires.half_sizes.imag)
    _check_edges(np.where(is_round, sides, perimeters / flat_edges).sum(), "wires")

    first_group = len(drawing.materials) + 1
    for k, (centre, radius, depth) in enumerate(zip(wires.centres, radii, depths, strict=True)):
        if is_round[k]:
            yield from _wire_outline(centre, radius, factor * depth, sides[k])
        else:
            half = wires.half_sizes[k]
            corners = centre + np.array([half, -half.conjugate(), -half, half.conjugate(), half])
            yield from polyline(corners.tolist(), flat_edges[k])
        size = factor * np.clip(depth, radius / 2, radius) / 3
        winding = wires.windings[k]
        turns = wires.directions[k] * drawing.conductors[winding].passes
        yield from label(centre, _numbered("wire", winding), size, _circuit(winding), turns, first_group + winding)


def _edge_on_flat(half_thickness: Array, depth: Array, factor: float) -> Array:
    """On a flat face of metal, whose skin has no guiding arcs: a sixth of the thickness, and of the skin depth."""
    return factor * np.minimum(2 * half_thickness, depth) / 6


def _check_edges(count: float, where: str) -> None:
    if count > MOST_EDGES:
        raise BuildError(
            f"femm would need {count:.0f} edges on the {where} to follow the skin depth, above its limit of "
            f"{MOST_EDGES}. Use fe2d, or a lower frequency."
        )


def _skin_depth(conductor: Wire, frequency: float) -> float:
    """Strands are a uniform medium, and have no skin."""
    is_solid = _stranding(conductor) == _SOLID
    return float(skin_depth(np.array(frequency), conductor.metal.conductivity)) if is_solid else math.inf


def _wire_outline(centre: complex, radius: float, depth: float, sides: int) -> Iterator[str]:
    degrees = 360 / sides * (1 + 1e-9)  # so that rounding adds no edge
    # The polygon that FEMM makes of the circle then has the wire's area.
    yield from circle(centre, radius / math.sqrt(np.sinc(2 / sides)), degrees)
    # Arcs beneath the skin keep the mesh fine there. They stay open, since each region would be a turn of its own.
    for below, coarser in _SKIN_ARCS:
        if below * depth < radius / 2:
            yield from circle(centre, radius - below * depth, coarser * degrees, opening=coarser * degrees)


def _revolved(drawing: Drawing, cut: AxialCut, frequency: float, factor: float) -> Iterator[str]:
    tiling, middle = cut.tiling, drawing.middle
    near, far = _NEAR * drawing.size, _FAR * drawing.size
    # A core's edges are a 24th of its thickness long, but no shorter than keeps their number in bounds.
    thickness = min((min(2 * box.width, box.height) for box in drawing.core_rectangles), default=0.0)
    size = factor * max(thickness / 24, drawing.size / 400)
    on_metal = _edges_on_metal(cut, frequency, factor)
    for start, end in tiling.edges:
        beside = tiling.regions_touching((start + end) / 2)
        yield from polyline([start, end], min(on_metal.get(region, size) for region in beside))
    for region, point, box in drawing.enclosed_areas():
        if region == AIR:
            yield from label(point, "air", factor * min(box.width, box.height, drawing.size / 4) / 10)
        elif region in on_metal:
            yield from label(point, _numbered("metal", region), 3 * on_metal[region], group=region + 1)
        else:
            yield from label(point, _numbered("core", region), 4 * size, group=region + 1)
    on_axis = {start.imag for start, _ in tiling.edges if not start.real}
    stops = sorted({*on_axis, *(middle.imag + np.array([-far, -near, near, far]))})
    yield from polyline([complex(0, height) for height in stops], 0)
    for radius in (near, far):
        yield call("mi_addarc", middle - 1j * radius, middle + 1j * radius, 180, _BOUNDARY_DEGREES)
    yield from _open_space(drawing, [middle + far], factor)


def _edges_on_metal(cut: AxialCut, frequency: float, factor: float) -> dict[int, float]:
    """Their length, for each region of metal."""
    lengths = {}
    for number, region in enumerate(cut.assembly.regions):
        if isinstance(region.material, Conductor):
            boxes = np.array([(box.width, box.height) for box in region.solid.section])
            depth = skin_depth(np.array(frequency), region.material.conductivity)
            lengths[number] = float(_edge_on_flat(boxes.min() / 2, depth, factor))
            _check_edges(2 * boxes.sum() / lengths[number], "metal regions")
    return lengths


def _rings(drawing: Drawing, cut: PlanarCut, factor: float) -> Iterator[str]:
    for ring in cut.rings:
        size = factor * max((ring.outer - ring.inner) / 8, ring.outer / 200)
        for radius in (ring.inner, ring.outer):
            # An edge spans at most 1.7°, and is too short for its sag to matter beside the wires' clearance.
            angle = min(0.03 * factor, size / radius, math.sqrt(drawing.clearance / radius) / 2)
            yield from circle(ring.centre, radius, math.degrees(angle))
        within = ring.centre + (ring.inner + ring.outer) / 2
        yield from label(within, _numbered("core", ring.region), size, group=ring.region + 1)
        yield from label(ring.centre, "air", factor * ring.inner / 15)
    far = _FAR * drawing.size
    for radius in (_NEAR * drawing.size, far):
        yield from circle(drawing.middle, radius, _BOUNDARY_DEGREES)
    yield from _open_space(drawing, [drawing.middle + 1j * far, drawing.middle - 1j * far], factor)


def _open_space(drawing: Drawing, arcs: list[complex], factor: float) -> Iterator[str]:
    """The air, and on the `arcs` a boundary that is exact for a dipole. xfemm has no working `mi_makeABC`."""
    middle, size = drawing.middle, drawing.size
    yield from label(middle + (1 + _NEAR) / 2 * size, "air", factor * size / 40)
    yield from label(middle + (_NEAR + _FAR) / 2 * size, "air", factor * size / 6)
    yield call("mi_addboundprop", "open", 0, 0, 0, 0, 0, 0, 1 / (MU0 * _FAR * size), 0, _MIXED)
    for point in arcs:
        yield call("mi_selectarcsegment", point)
    yield call("mi_setarcsegmentprop", _BOUNDARY_DEGREES, "open", 0, 0) + " mi_clearselected()"


def _set_currents(currents: Array) -> Iterator[str]:
    for winding, current in enumerate(currents):
        yield call("mi_modifycircprop", _circuit(winding), 1, current)


def _circuit(winding: int) -> str:
    return f"winding{winding + 1}"


def _numbered(material: str, index: int) -> str:
    return f"{material}{index + 1}" if index else material
