"""Straight segments in a plane, cut where they meet, so that a triangulation can hold them all."""

import numpy as np

from emdesign.arrays import Array
from emdesign.solvers.fe2d.curves import cross

_PARALLEL = 1e-9  # radians: segments at a smaller angle are parallel but for rounding, and meet at their ends if at all


def along_and_off(points: Array, segments: Array) -> tuple[Array, Array]:
    """(S, n) each: the share of the way along `segments` (S, 2) that is nearest to `points` (n,), and the distance."""
    starts = segments[:, :1]
    steps = segments[:, 1:] - starts
    shares = ((points - starts) / steps).real.clip(0, 1)
    return shares, np.abs(starts + shares * steps - points)


def arranged(segments: Array, tolerance: float) -> tuple[Array, Array]:
    """Points (n,) and edges (E, 2) between them that cover `segments` (S, 2), and meet only at their ends.

    Points within the `tolerance` of each other are one, and a point that near a segment lies on it.
    """
    points = np.concatenate([segments.ravel(), _crossings(segments)])
    first_alike = (np.abs(points[:, None] - points) < tolerance).argmax(axis=1)
    points = points[first_alike == np.arange(len(points))]
    shares, distances = along_and_off(points, segments)
    segment, point = np.nonzero(distances < tolerance)
    order = np.lexsort((shares[segment, point], segment))
    segment, point = segment[order], point[order]
    on_one_segment = segment[:-1] == segment[1:]
    edges = np.column_stack([point[:-1], point[1:]])[on_one_segment]
    return points, np.unique(np.sort(edges, axis=1), axis=0)


def _crossings(segments: Array) -> Array:
    starts = segments[:, 0]
    steps = segments[:, 1] - starts
    first, second = np.triu_indices(len(segments), 1)
    determinant = cross(steps[first], steps[second])
    is_oblique = np.abs(determinant) > _PARALLEL * np.abs(steps[first] * steps[second])
    first, second, determinant = first[is_oblique], second[is_oblique], determinant[is_oblique]
    apart = starts[second] - starts[first]
    on_first = cross(apart, steps[second]) / determinant
    on_second = cross(apart, steps[first]) / determinant
    meet = (np.abs(on_first - 0.5) < 0.5) & (np.abs(on_second - 0.5) < 0.5)
    return (starts[first] + on_first * steps[first])[meet]
