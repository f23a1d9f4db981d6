"""Assemblies drawn in section, to scale and in millimetres. Points are complex numbers: across + j·up."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection

from emdesign.arrays import Array
from emdesign.geometries import Assembly, Part
from emdesign.geometries.cut import CutWires, planar_cut, window_cut
from emdesign.geometries.tiling import Tiling
from emdesign.report.page import INK

MM = 1e3
CORE_FILL, WIRE_FILL = "#c5cbd3", "#efc39c"
_WINDINGS = ("#d98036", "#3f8fce", "#58a55c", "#c9b037")
_MANY_WIRES = 150  # from which their outlines are drawn thinner
_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 97))
_SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])


def winding_colour(number: int) -> str:
    """The same in every picture."""
    return _WINDINGS[number % len(_WINDINGS)]


def is_slender(assembly: Assembly) -> bool:
    """Whether it is taller than wide, so that every picture shows it with its z axis level."""
    low, high = assembly.bounds
    *level, tall = high - low
    return bool(tall > max(level))


def outline(
    axes: Axes, assembly: Assembly, core_fill: str = "none", wire_fill: str = "none", level: bool = True
) -> None:
    """Draw the section through the axis of turns about z, or else the section at z = 0.

    Args:
        axes: To draw on.
        assembly: What to draw.
        core_fill: The colour of the regions, beneath any field that is plotted.
        wire_fill: The colour of the wires.
        level: Whether the axis of turns about z lies level, or stands upright.
    """
    if cut := window_cut(assembly):
        radial, axial = (1j, 1) if level else (1, 1j)
        faces, edges = _both_halves(assembly.parts, radial, axial)
        _draw_regions(axes, faces, edges, core_fill)
        for side in (1, -1):
            _draw_wires(axes, cut.wires, side * radial, axial, wire_fill)
    else:
        for part in assembly.parts:
            _draw_from_above(axes, part, core_fill, wire_fill)
    axes.set_aspect("equal")


def _draw_from_above(axes: Axes, part: Part, core_fill: str, wire_fill: str) -> None:
    if cut := planar_cut(Assembly((part,))):
        circles = [(ring.centre + ring.outer * _CIRCLE, ring.centre + ring.inner * _CIRCLE[::-1]) for ring in cut.rings]
        edges = [circle for pair in circles for circle in pair]
        _draw_regions(axes, [np.concatenate(pair) for pair in circles], edges, core_fill)
        _draw_wires(axes, cut.wires, 1, 1j, wire_fill)
        return
    # The part stands upright, and the plane holds its axis.
    radial, _, axial = [1, 1j, 0] @ part.pose.frame
    faces, edges = _both_halves((part,), radial, axial)
    centre = complex(*part.pose.centre[:2])
    _draw_regions(axes, [centre + face for face in faces], [centre + edge for edge in edges], core_fill)


def _both_halves(parts: tuple[Part, ...], radial: complex, axial: complex) -> tuple[list[Array], list[Array]]:
    """The faces and edges of the regions on both sides of the axis, with r and z drawn in the given directions."""
    solids = [region.solid.section for part in parts for region in part.regions]
    faces = [
        np.array([box.inner, box.outer, box.outer, box.inner]) + 1j * np.repeat([box.bottom, box.top], 2)
        for rectangles in solids
        for box in rectangles
    ]
    edges = [np.array(edge) for edge in Tiling(solids).edges]

    def drawn(lines: list[Array]) -> list[Array]:
        return [side * radial * line.real + axial * line.imag for line in lines for side in (1, -1)]

    return drawn(faces), drawn(edges)


def _draw_regions(axes: Axes, faces: list[Array], edges: list[Array], fill: str) -> None:
    axes.add_collection(PolyCollection(list(map(_in_millimetres, faces)), facecolors=fill, antialiaseds=False, lw=0))
    axes.add_collection(LineCollection(list(map(_in_millimetres, edges)), colors=INK, linewidths=0.7, zorder=3))


def _draw_wires(axes: Axes, wires: CutWires, radial: complex, axial: complex, fill: str) -> None:
    """With the cut's two coordinates drawn in the given directions."""
    style: Any = {"facecolors": fill, "edgecolors": INK, "zorder": 3}
    style["linewidths"] = 0.5 if len(wires.centres) < _MANY_WIRES else 0.2
    centres = radial * wires.centres.real + axial * wires.centres.imag
    is_flat = wires.radii == 0
    half_sizes = wires.half_sizes[is_flat, None]
    corners = centres[is_flat, None] + radial * half_sizes.real * _SQUARE.real + axial * half_sizes.imag * _SQUARE.imag
    axes.add_collection(PolyCollection(list(map(_in_millimetres, corners)), **style))
    # Circles of one size share their path in the file.
    for radius in np.unique(wires.radii[~is_flat]):
        places, diameter = _in_millimetres(centres[wires.radii == radius]), 2 * MM * radius
        circles = EllipseCollection(
            diameter, diameter, 0, units="xy", offsets=places, offset_transform=axes.transData, **style
        )
        axes.add_collection(circles, autolim=False)
        axes.update_datalim([places.min(axis=0) - diameter / 2, places.max(axis=0) + diameter / 2])


def _in_millimetres(points: Array) -> Array:
    return MM * np.column_stack([points.real, points.imag])
