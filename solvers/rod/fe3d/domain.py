"""A rod and the air round it, on splines and harmonics.

It stands in for the tetrahedra of `fe3d.domain`, with the members that `fe3d.reaction` and `fe3d.saturation` use.

Shapes: Z axial and R radial splines, of which Zc and Rc are the rod's; A harmonics; N = Z·R·A coefficients.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.linalg import LinearOperator

from emdesign.arrays import Array
from emdesign.solvers.banded import BandFactor
from emdesign.solvers.fe3d.cores import PlacedCore
from emdesign.solvers.fe3d.multigrid import conjugate_gradients
from emdesign.solvers.rod.fe3d.harmonics import AxisRule, CoupledMatrix, Harmonics, Laplacian, RevolvedElements
from emdesign.solvers.rod.fe3d.sizing import RodGrid
from emdesign.solvers.splines import DEGREE, SplineAxis

_HELD = 1e6  # times its own stiffness: what holds a coefficient at 0, far more closely than the grid's error


class RevolvedCore:
    """The rod's `elements`. It has no hole for a current to pass through."""

    def __init__(self, placed: PlacedCore, elements: RevolvedElements) -> None:
        self.placed = placed
        self.elements = elements
        self.stiffness = elements.laplacian()
        self.loop_field = np.zeros((*elements.volumes.shape, 3))


class RevolvedDomain:
    """A `placed` rod on its `grid`, with these `harmonics`. Its own potential is 0 where the air ends."""

    def __init__(self, placed: PlacedCore, grid: RodGrid, harmonics: Harmonics) -> None:
        self.grid = grid
        self.harmonics = harmonics
        self.unit = radius = placed.radius
        above = placed.half_height + grid.air
        radial = SplineAxis.joined(grid.radii, radius + grid.air)
        axial = SplineAxis.joined(-above[::-1], grid.heights, above)

        own_rules = AxisRule.of(radial, grid.radii), AxisRule.of(axial, grid.heights)
        self.cores = [RevolvedCore(placed, RevolvedElements(*own_rules, harmonics))]
        whole_rules = AxisRule.of(radial, np.unique(radial.breaks)), AxisRule.of(axial, np.unique(axial.breaks))
        self.everywhere = RevolvedElements(*whole_rules, harmonics)
        self.stiffness = _held(self.everywhere.laplacian())  # K, of empty space

        self.node_radii, self._across = _interpolation(SplineAxis(grid.radii), radial.nodes, radius)
        self.node_heights, self._along = _interpolation(SplineAxis(grid.heights), axial.nodes, radius)

    def interpolated(self, values: Array) -> Array:
        """(N,): the potential with the harmonics `values` (Zc, Rc, A) at the rod's nodes. In the air it fades away."""
        along = np.tensordot(self._along, values, 1)
        return (self._across @ along).ravel()

    def transposed(self, loads: Array) -> Array:
        """(Zc, Rc, A): the transpose of `interpolated`, for `loads` (N,)."""
        on_grid = loads.reshape(len(self._along), len(self._across), -1)
        return np.tensordot(self._along.T, self._across.T @ on_grid, 1)

    def solver(self, magnetic: Sequence[Laplacian | CoupledMatrix]) -> "HarmonicSolver":
        """For the stiffness of empty space plus the rod's `magnetic` matrix ∫ ∇v·χ∇u."""
        (of_rod,) = magnetic
        return HarmonicSolver(self.stiffness, of_rod)


class HarmonicSolver:
    """Conjugate gradients, preconditioned by the rod's mean round its axis. That is exact unless a helix saturates it.

    Args:
        of_space: K.
        of_rod: What its magnetisation adds.
    """

    def __init__(self, of_space: Laplacian, of_rod: Laplacian | CoupledMatrix) -> None:
        pairs = zip(of_space.blocks, of_rod.blocks, strict=True)
        in_plane, azimuthal = (_band(empty + magnetic) for empty, magnetic in pairs)
        self._orders = of_space.orders
        self._factors = [BandFactor(in_plane + order**2 * azimuthal) for order in np.unique(self._orders)]
        size = in_plane.shape[1] * len(self._orders)
        self._matrix = LinearOperator((size, size), lambda u: of_space @ u + of_rod @ u, dtype=float)

    def _by_harmonics(self, load: Array) -> Array:
        by_spline = load.reshape(-1, len(self._orders))
        solutions = [factor.solve(by_spline[:, self._orders == order]) for order, factor in enumerate(self._factors)]
        return np.hstack(solutions).ravel()

    def solve(self, load: Array, tolerance: float) -> Array:
        """(N,): the solution for a real `load` (N,), to a relative residual of `tolerance`."""
        return conjugate_gradients(self._matrix, load, self._by_harmonics, tolerance)


def _band(blocks: Array) -> Array:
    """One of `Blocks`, in LAPACK's storage of a lower band. No spline overlaps one more than DEGREE away."""
    _, heights, radii, _ = blocks.shape
    axial, row, column = np.indices((DEGREE + 1, radii, radii)).reshape(3, -1)
    below = axial * radii + row - column
    kept = (below >= 0) & (abs(row - column) <= DEGREE)
    band = np.zeros((heights, radii, DEGREE * (radii + 1) + 1))
    band[:, column[kept], below[kept]] = blocks[axial[kept], :, row[kept], column[kept]].T
    return band.reshape(heights * radii, -1).T


def _held(laplacian: Laplacian) -> Laplacian:
    """With 0 where the air ends, and on the axis for all harmonics but the constant one."""
    axial_stiffness = laplacian.axial_stiffness.copy()
    radial_stiffness = laplacian.radial_stiffness.copy()
    radial_inverse = laplacian.radial_inverse.copy()
    axial_stiffness[[0, -1], [0, -1]] *= _HELD
    radial_stiffness[-1, -1] *= _HELD
    radial_inverse[0, 0] *= _HELD
    return replace(
        laplacian, axial_stiffness=axial_stiffness, radial_stiffness=radial_stiffness, radial_inverse=radial_inverse
    )


def _interpolation(own: SplineAxis, places: Array, fading: float) -> tuple[Array, Array]:
    """The rod's nodes along one axis, and the matrix from values there to the coefficients of the whole axis.

    The potential may go on into the air in any way, since the rod's own field makes up the difference. A gentle fall
    keeps that difference, and so the load that residuals are measured against, as small as the field.

    Args:
        own: The rod's part of the axis.
        places: The nodes of the whole axis.
        fading: The distance over which the potential falls to 1/e in the air.
    """
    nodes = own.nodes
    coefficients = np.linalg.inv(own.values(nodes))
    nearest = abs(places[:, None] - nodes).argmin(axis=1)
    remaining = np.exp(-abs(places - nodes[nearest]) / fading)
    return nodes, remaining[:, None] * coefficients[nearest]
