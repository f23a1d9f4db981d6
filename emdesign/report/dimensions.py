"""A part's section with its dimensions, in millimetres."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from emdesign.arrays import Array
from emdesign.geometries import Assembly
from emdesign.report.drawing import CORE_FILL, MM, WIRE_FILL, is_slender, outline
from emdesign.report.page import GREY, INK

_SPACING = 0.085  # between dimension lines, over the drawing's longer side
_MOST_LINES = 4  # on each side
_DECIMALS = 5  # of a millimetre: faces that are closer are one
_MATING = 0.03  # mm, which is more than lies between the mating faces of two core halves
_HALF_DOWN = 1e-4  # mm: the 5 µm between mating faces must not round a data sheet's size up
_SHORT = 1.6  # spacings: the figure of a shorter dimension does not fit on its line


def dimensioned(assembly: Assembly, gap: float) -> Figure:
    """Every face of the regions is dimensioned or, without any, the outside of the winding.

    A core set's ground `gap` is left to the table. Its faces lie further apart, by what the mating faces leave.
    """
    made = Figure((4.6, 3.4))
    axes = made.add_axes((0.01, 0.01, 0.98, 0.98))
    outline(axes, assembly, CORE_FILL, WIRE_FILL, level=is_slender(assembly))
    axes.autoscale_view()
    corners = axes.dataLim.get_points()
    edges = [edge for each in axes.collections if isinstance(each, LineCollection) for edge in each.get_segments()]
    ends = np.array([[edge.min(0), edge.max(0)] for edge in edges]).reshape(-1, 2) if edges else corners
    step = _SPACING * np.ptp(corners, axis=0).max()
    shortest = MM * gap + _MATING
    across, up = _spans(ends[:, 0], shortest), _spans(ends[:, 1], shortest)
    up = [] if up == across else up  # A ring's diameters are given once.
    for rank, span in enumerate(across, 1):
        _dimension(axes, span, corners[0, 1], -rank * step, step, upright=False)
    for rank, span in enumerate(up, 1):
        _dimension(axes, span, corners[1, 0], rank * step, step, upright=True)
    axes.set_xlim(corners[0, 0] - step, corners[1, 0] + (len(up) + 1) * step)
    axes.set_ylim(corners[0, 1] - (len(across) + 0.5) * step, corners[1, 1] + step / 2)
    axes.set_axis_off()
    return made


def _spans(places: Array, shortest: float) -> list[tuple[float, float]]:
    """From the shortest up: between mirror images where the part is symmetric, and else from its lowest face."""
    faces = np.unique(places.round(_DECIMALS) + 0.0).tolist()
    if faces == [-face for face in reversed(faces)]:
        spans = [(-face, face) for face in faces if face > 0]
    else:
        spans = [(faces[0], face) for face in faces[1:]]
    return [(start, end) for start, end in spans if end - start > shortest][-_MOST_LINES:]


def _dimension(axes: Axes, span: tuple[float, float], border: float, offset: float, step: float, upright: bool) -> None:
    """A dimension line, `offset` beyond the drawing's `border`, with its extension lines. Lines are `step` apart."""

    def point(along: float, across: float) -> tuple[float, float]:
        return (across, along) if upright else (along, across)

    def arrow(tail: float, head: float, style: str) -> None:
        line = {"arrowstyle": style, "color": INK, "lw": 0.6, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 7}
        axes.annotate("", point(head, level), point(tail, level), arrowprops=line, annotation_clip=False)

    (start, end), level = span, border + offset
    for place in span:
        axes.plot(*zip(point(place, border), point(place, level), strict=True), color=GREY, lw=0.4)
    if end - start >= _SHORT * step:
        arrow(start, end, "<->")
        middle = (start + end) / 2
    else:  # As on any drawing, the arrows and the figure then stand outside.
        arrow(start - step / 2, start, "->")
        arrow(end + _SHORT * step, end, "->")
        middle = end + _SHORT * step / 2
    text = f"{round(end - start - _HALF_DOWN, 3 if end - start < 1 else 2):g}"
    align = {"ha": "right", "va": "center", "rotation": 90} if upright else {"ha": "center", "va": "bottom"}
    style: Any = {"textcoords": "offset points", "annotation_clip": False, "size": 8.5, **align}
    axes.annotate(text, point(middle, level), (0, 0), **style)
