"""The surfaces of solids and windings as flat quadrilaterals (n, 4, 3), in their part's own frame."""

from itertools import pairwise

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Winding
from emdesign.geometries.outline import Outline
from emdesign.geometries.solids import Prism, Revolved
from emdesign.geometries.tiling import Tiling
from emdesign.geometries.wires import RoundWire, Wire

_STEPS_ROUND = 96  # facets round a core
_DIGITS = 9  # of a metre: corners that are closer than a nanometre are one
# Points on a quarter of a loop, and round the wire: for a few turns, and for many.
_CIRCLE_POINTS, _CORNER_POINTS = (13, 7), (5, 4)
_WIRE_POINTS = (13, 6)


def revolved_facets(solid: Revolved, wedge: tuple[float, float] | None) -> Array:
    """Between the two azimuths of the `wedge` it is left out, and the faces of that opening are shown."""
    start, end = (wedge[1], wedge[0] + 2 * np.pi) if wedge else (0, 2 * np.pi)
    angles = np.linspace(start, end, _STEPS_ROUND + 1)
    quads = [_quads(_swept(np.array(edge)[:, None], angles)) for edge in Tiling([solid.rectangles]).edges]
    for each in solid.rectangles if wedge else ():
        face = np.array([[each.inner], [each.outer]]) + 1j * np.array([each.bottom, each.top])
        quads += [_quads(_swept(face, angle)) for angle in (start, end)]
    return np.concatenate(quads)


def prism_facets(prism: Prism, halved: bool) -> Array:
    """If it is `halved`, its part in y < 0 is left out, and the face at y = 0 is shown."""
    step = 2 * np.pi * prism.outline.reach / _STEPS_ROUND
    outlines = [prism.outline, *([Outline.circle(prism.bore)] if prism.bore else [])]
    loops = [outline.polygon(step) for outline in outlines]
    starts = np.concatenate(loops)
    ends = np.concatenate([np.roll(loop, -1) for loop in loops])
    front = 0.0 if halved else -np.inf
    sides = [(start, end) for start, end in zip(starts, ends, strict=True) if (start + end).imag >= 2 * front]
    quads = []
    # Between the abscissae of two neighbouring corners, the face is a few trapezoids.
    for left, right in pairwise(np.unique(starts.real.round(_DIGITS))):
        middle = (left + right) / 2
        across = (starts.real < middle) != (ends.real < middle)
        origins, steps = starts[across, None], (ends - starts)[across, None]
        y = origins.imag + steps.imag / steps.real * ([left, right] - origins.real)
        for near, far in y[np.argsort(y.sum(axis=1))].reshape(-1, 2, 2):
            if far.max() <= front:
                continue
            if near.min() < front:
                sides.append((complex(left), complex(right)))
            face = [left, right] + 1j * np.array([near, far]).clip(front)
            quads.append(_quads(_lifted(face, prism.bottom)))
            quads.append(_quads(_lifted(face, prism.top)))
    walls = _lifted(np.transpose(sides), np.array([prism.bottom, prism.top])[:, None, None])
    return np.concatenate([*quads, _quads(walls)])


def winding_facets(winding: Winding, coarse: bool) -> Array:
    """A tube for each turn."""
    loops = winding.loops()
    line = loops.polygons((_CORNER_POINTS if loops.sides.any() else _CIRCLE_POINTS)[coarse])
    normal = np.cross(loops.axes[:, 0], loops.axes[:, 1])[:, None]
    # Taken within each bend: a straight side would outweigh the short chord that follows it.
    tangent = np.gradient(line.reshape(len(line), 4, -1, 3), axis=2, edge_order=2).reshape(line.shape)
    outward = np.cross(tangent / np.linalg.norm(tangent, axis=-1, keepdims=True), normal)
    rim = _section(winding.conductor, _WIRE_POINTS[coarse])[:, None, None, None]
    surface = line + rim.real * outward + rim.imag * normal
    closed = np.concatenate([surface, surface[:, :, :1]], axis=2)
    return _quads(np.moveaxis(closed, 2, 0))


def _section(wire: Wire, points: int) -> Array:
    """The outline of a wire about its centre, closed. A circle has so many `points`."""
    if isinstance(wire, RoundWire):
        return wire.radius * np.exp(2j * np.pi * np.linspace(0, 1, points))
    return (wire.width * np.array([1, -1, -1, 1, 1]) + 1j * wire.height * np.array([1, 1, -1, -1, 1])) / 2


def _lifted(points: Array, z: Array | float) -> Array:
    """(…, 3): points x + jy at the heights `z`."""
    return np.stack(np.broadcast_arrays(points.real, points.imag, z), -1)


def _swept(points: Array, angles: Array | float) -> Array:
    """(…, 3): points r + jz, turned about the z axis."""
    return _lifted(points.real * np.exp(1j * angles), points.imag)


def _quads(grid: Array) -> Array:
    """The cells between the points along the first two axes of a grid."""
    return np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], -2).reshape(-1, 4, 3)
