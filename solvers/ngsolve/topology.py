"""The fields on the mesh's edges that have no curl outside the conductors and yet are no gradients.

There is one for each closed path of current: a turn, or the way round a hole in a plate. They are found from a
spanning tree, on whose edges a gradient can take over any field, so that no cutting surfaces need to be drawn.

Shapes: E edges, K such fields.
"""

import numpy as np
from scipy.linalg import null_space
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from emdesign.arrays import Array
from emdesign.solvers.ngsolve.tetrahedra import SIDES, find, graph_of

_ROUND_A_TRIANGLE = np.array([1, 1, -1], np.int16)  # the senses of its `SIDES`, if its corners rise
_DETOUR = 1e3  # edges of one rank that a path takes sooner than one edge of the next


def spanning_tree(edges: Array, ranks: Array) -> Array:
    """(E,): whether each edge is in a tree that prefers those of low rank, and is otherwise as shallow as can be."""
    count = edges.max() + 1
    lengths = graph_of(edges, count, _DETOUR**ranks).tocsr()
    _, before = dijkstra(lengths, directed=False, indices=0, return_predecessors=True)
    is_shortest = (before[edges] == edges[:, ::-1]).any(axis=1)
    # The rank decides, and within a rank the edges of the shortest paths go first. No weight may be 0.
    weights = 2.0 * (ranks + 1) - is_shortest
    tree = minimum_spanning_tree(graph_of(edges, count, weights)).tocoo()
    return find(np.column_stack(tree.coords), edges) >= 0


def loop_fields(edges: Array, triangles: Array, is_sought: Array) -> Array:
    """(E, K): each field's line integrals, from an edge's lower point to its higher one.

    Args:
        edges: (E, 2).
        triangles: (n, 3), with rising corners: those that no current crosses.
        is_sought: (E,), the triangles' edges that are neither in the tree nor held at 0.
    """
    sides = find(edges, triangles[:, SIDES])
    is_open, waiting = is_sought.copy(), sides
    chosen: list[int] = []
    steps: list[tuple[Array, Array]] = []
    # A triangle with one open side decides that side. Where there is none, a side is chosen freely.
    while len(waiting := waiting[is_open[waiting].any(axis=1)]):
        counts = is_open[waiting].sum(axis=1)
        deciding = waiting[counts == 1]
        if len(deciding):
            decided, first = np.unique(deciding[is_open[deciding]], return_index=True)
            steps.append((deciding[first], is_open[deciding[first]]))
            is_open[decided] = False
        else:
            nearest = waiting[counts.argmin()]
            chosen.append(nearest[is_open[nearest]][0])
            is_open[chosen[-1]] = False

    values = np.zeros((len(edges), len(chosen)), np.int16)
    values[chosen, np.arange(len(chosen))] = 1
    for deciding, is_decided in steps:
        senses = _ROUND_A_TRIANGLE[is_decided.argmax(axis=1), None]
        values[deciding[is_decided]] = -senses * (_ROUND_A_TRIANGLE @ values[deciding])
    # A choice that was not really free shows as a curl somewhere.
    curls = _ROUND_A_TRIANGLE @ values[sides]
    curls = curls[curls.any(axis=1)]
    return values @ null_space(np.unique(curls, axis=0)) if len(curls) else values.astype(float)
