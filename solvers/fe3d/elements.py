"""Quadratic isoparametric tetrahedra, assembled as batched matrix products.

The shape functions and the quadrature are scikit-fem's. Its own assembly takes 4.6 times as long.

Shapes: N nodes, E elements, Q quadrature points of each. In the sums, e is an element, q a quadrature point, i and j
are nodes, a and b reference coordinates, and k and l directions in space.
"""

from functools import cached_property

import numpy as np
from scipy.sparse import coo_array, csr_array
from skfem import ElementTetP2
from skfem.quadrature import get_quadrature_tet

from emdesign.arrays import Array

EDGES = np.array(ElementTetP2.refdom.edges)  # the corners on either side of the nodes 4 to 9
_NODES = 10
_RULE_DEGREE = 5  # above the 2 of a straight element, for the curved and the singular ones
_AT_ONCE = 1500  # elements, whose arrays then stay in the cache

_POINTS, _WEIGHTS = get_quadrature_tet(_RULE_DEGREE)
_BASIS = [ElementTetP2().lbasis(_POINTS, node) for node in range(_NODES)]
_SHAPES = np.array([value for value, _ in _BASIS])  # (10, Q)
_DERIVATIVES = np.array([gradient for _, gradient in _BASIS])  # (10, 3, Q)
_DERIVATIVE_PRODUCTS = np.einsum("iaq,jbq->abqij", _DERIVATIVES, _DERIVATIVES).reshape(-1, _NODES**2)


def _jacobians(points: Array, cells: Array) -> tuple[Array, Array]:
    """The determinants (E, Q) and the cofactors (E, 3, 3, Q) of the map from the reference element."""
    rows = [np.tensordot(points[cells, k], _DERIVATIVES, 1) for k in range(3)]
    cofactors = np.empty((len(cells), 3, 3, len(_WEIGHTS)))
    for k in range(3):
        first, second = rows[k - 2], rows[k - 1]
        for a in range(3):
            b, c = a - 2, a - 1
            cofactors[:, a, k] = first[:, b] * second[:, c] - first[:, c] * second[:, b]
    determinants = (rows[0] * cofactors[:, :, 0]).sum(axis=1)
    return determinants, cofactors


def distortion(points: Array, cells: Array) -> Array:
    """(E,): the least Jacobian of each element over that of its straight form. A folded element has less than 0.

    Args:
        points: (N, 3), all of a mesh's nodes.
        cells: (E, 10), the elements to measure.
    """
    sides = points[cells[:, 1:4]] - points[cells[:, :1]]
    straight = np.linalg.det(sides)
    curved, _ = _jacobians(points, cells)
    return (curved / straight[:, None]).min(axis=1)


class Elements:
    """Some of a mesh's elements.

    Args:
        points: (N, 3), all of the mesh's nodes.
        cells: (E, 10), the nodes of these elements.
    """

    def __init__(self, points: Array, cells: Array) -> None:
        self.points = points
        self.cells = cells
        self.unknowns = len(points)
        self.volumes = np.empty((len(cells), len(_WEIGHTS)))  # that each quadrature point stands for
        self._inverse_jacobians = np.empty((len(cells), 3, 3, len(_WEIGHTS)))
        for batch in self._batches():
            determinants, cofactors = _jacobians(points, cells[batch])
            self.volumes[batch] = abs(determinants) * _WEIGHTS
            self._inverse_jacobians[batch] = cofactors / determinants[:, None, None]

    def _batches(self) -> list[slice]:
        starts = range(0, len(self.cells), _AT_ONCE)
        return [slice(start, start + _AT_ONCE) for start in starts]

    @cached_property
    def positions(self) -> Array:
        """(E, Q, 3), of the quadrature points."""
        return _SHAPES.T @ self.points[self.cells]

    @property
    def corners(self) -> Array:
        """(E, 4, 3)."""
        return self.points[self.cells[:, :4]]

    def gradient(self, values: Array) -> Array:
        """(E, Q, 3), of nodal `values` (N,)."""
        return self.broken_gradient(values[self.cells])

    def broken_gradient(self, values: Array) -> Array:
        """(E, Q, 3), of `values` (E, 10) that may jump from one element to the next."""
        in_reference = np.tensordot(values, _DERIVATIVES, 1)
        return np.einsum("eaq,eakq->eqk", in_reference, self._inverse_jacobians)

    def integral(self, first: Array, second: Array) -> float:
        """∫ first · second, of two real fields (E, Q, 3)."""
        return float(np.einsum("eq,eqk,eqk->", self.volumes, first, second))

    def load(self, field: Array) -> Array:
        """(N,): ∫ field · ∇v, for a real `field` (E, Q, 3)."""
        weighted = field * self.volumes[..., None]
        in_reference = np.einsum("eqk,eakq->eaq", weighted, self._inverse_jacobians)
        entries = np.tensordot(in_reference, _DERIVATIVES, ((1, 2), (1, 2)))
        return np.bincount(self.cells.ravel(), entries.ravel(), len(self.points))

    def stiffness(self, tensor: Array | None = None) -> csr_array:
        """(N, N): ∫ ∇v · tensor ∇u, for a `tensor` (E, Q, 3, 3) that is the identity unless given."""
        entries = np.empty((len(self.cells), _NODES**2))
        for batch in self._batches():
            inverses = self._inverse_jacobians[batch]
            weighted = inverses * self.volumes[batch, None, None]
            if tensor is not None:
                weighted = np.einsum("eakq,eqkl->ealq", weighted, tensor[batch])
            metric = np.einsum("eakq,ebkq->eabq", weighted, inverses)
            entries[batch] = metric.reshape(len(metric), -1) @ _DERIVATIVE_PRODUCTS
        rows = np.repeat(self.cells, _NODES, axis=1).ravel()
        columns = np.tile(self.cells, _NODES).ravel()
        size = len(self.points)
        return coo_array((entries.ravel(), (rows, columns)), (size, size)).tocsr()
