"""Calls of FEMM's Lua functions, as text. Points and lengths come in metres, and are written in millimetres."""

import cmath
import math
from collections.abc import Iterator
from itertools import pairwise

PER_METRE = 1e3  # FEMM's units of length


def circle(centre: complex, radius: float, degrees: float, opening: float = 0.0) -> Iterator[str]:
    """With edges that span so many `degrees`. An `opening`, in degrees too, keeps it from enclosing a region."""
    start, middle, end = (centre + cmath.rect(radius, math.radians(angle)) for angle in (0, 180, -opening))
    for node in dict.fromkeys([start, middle, end]):
        yield call("mi_addnode", node)
    yield call("mi_addarc", start, middle, 180, degrees)
    yield call("mi_addarc", middle, end, 180 - opening, degrees)


def polyline(points: list[complex], size: float) -> Iterator[str]:
    """With edges of this `size`, or of the mesher's own choice if that is 0."""
    for point in points:
        yield call("mi_addnode", point)
    for start, end in pairwise(points):
        yield call("mi_addsegment", start, end)
        if size:
            yield call("mi_selectsegment", (start + end) / 2)
            yield call("mi_setsegmentprop", "<None>", size * PER_METRE, 0, 0, 0) + " mi_clearselected()"


def label(
    point: complex, material: str, size: float, circuit: str = "<None>", turns: int = 1, group: int = 0
) -> Iterator[str]:
    """Says what the region round a point is made of, and the `size` of its triangles."""
    yield call("mi_addblocklabel", point)
    yield call("mi_selectlabel", point)
    yield call("mi_setblockprop", material, 0, size * PER_METRE, circuit, 0, group, turns) + " mi_clearselected()"


def call(name: str, *arguments: str | complex) -> str:
    """A complex argument is a point, and becomes its two coordinates. No string is a user's."""

    def text(value: str | complex) -> str:
        if isinstance(value, complex):
            return f"{value.real * PER_METRE:.12g}, {value.imag * PER_METRE:.12g}"
        return f'"{value}"' if isinstance(value, str) else f"{value:.12g}"

    return f"{name}({', '.join(map(text, arguments))})"
