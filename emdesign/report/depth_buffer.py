"""Which of many flat facets is nearest to the viewer, at each pixel of a picture."""

import numpy as np

from emdesign.arrays import Array

NO_FACET = -1
_DEPTH_STEPS = 256  # to a pixel. Depths are whole numbers, so that one integer holds a depth and a facet's number.
_EDGE_ON = 1e-9  # square pixels: a facet with less area in the picture is not seen


def normals(facets: Array) -> Array:
    """(n, 3) of quadrilaterals (n, 4, 3). Each is twice as long as its facet's area."""
    return np.cross(facets[:, 2] - facets[:, 0], facets[:, 3] - facets[:, 1])


def nearest_facets(facets: Array, width: int, height: int) -> Array:
    """(height, width): the number of the facet that is seen at each pixel, or `NO_FACET`.

    Args:
        facets: (n, 4, 3): convex quadrilaterals, in pixels to the right, up and towards the viewer. No coordinate is
            negative, and all lie within the picture.
        width, height: Of the picture, in pixels.
    """
    normal = normals(facets)
    x, y, z = np.ascontiguousarray(facets.T)  # (4, n) each: NumPy is slow along a short last axis
    is_seen = np.abs(normal[:, 2]) > _EDGE_ON
    facet, row = _whole_numbers(y.min(axis=0), np.where(is_seen, y.max(axis=0), 0))
    left, right = _crossings(x.take(facet, axis=1), y.take(facet, axis=1), row)

    # Along a row, a facet's depth is linear in the column.
    slope_x, slope_y = -normal[:, :2].T / np.where(is_seen, normal[:, 2], 1)
    at_origin = (z - slope_x * x - slope_y * y).mean(axis=0)
    at_column_0 = at_origin[facet] + slope_y[facet] * row
    span, column = _whole_numbers(left, right)
    depth = at_column_0[span] + slope_x[facet][span] * column

    keys = (_DEPTH_STEPS * depth).astype(np.int64) * len(facets) + facet[span]
    nearest = np.full(height * width, NO_FACET, np.int64)
    np.maximum.at(nearest, row[span] * width + column, keys)
    return np.where(nearest == NO_FACET, NO_FACET, nearest % len(facets)).reshape(height, width)


def _whole_numbers(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Of all intervals start ≤ k < end: the interval that each whole number k lies in, and k."""
    first = np.ceil(starts).astype(int)
    counts = np.maximum(np.ceil(ends).astype(int) - first, 0)
    interval = np.repeat(np.arange(len(counts)), counts)
    before = np.cumsum(counts) - counts
    return interval, np.arange(len(interval)) + (first - before)[interval]


def _crossings(x: Array, y: Array, rows: Array) -> tuple[Array, Array]:
    """Where each of the `rows` (m,) enters and leaves its polygon, whose corners are `x` and `y` (4, m)."""
    next_x, next_y = np.roll(x, -1, axis=0), np.roll(y, -1, axis=0)
    crosses = (y <= rows) != (next_y <= rows)
    along = (rows - y) / np.where(crosses, next_y - y, 1)
    places = x + along * (next_x - x)
    return np.where(crosses, places, np.inf).min(axis=0), np.where(crosses, places, -np.inf).max(axis=0)
