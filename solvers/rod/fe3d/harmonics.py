"""Finite elements about an axis: splines in r and z, times sines and cosines of θ.

A potential has a coefficient for each axial spline, radial spline and harmonic, in that order. Where the material is
the same all round the axis, no harmonic couples to another. Vectors have the components r, θ and z.

Shapes: Z axial and R radial splines, A harmonics and as many angles, N = Z·R·A coefficients, P points of (r, z).
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array

from emdesign.arrays import Array
from emdesign.numerics import gauss_panels
from emdesign.solvers.splines import DEGREE, SplineAxis

RADIAL, AZIMUTHAL, AXIAL = range(3)


class Harmonics:
    """The functions 1, cos θ, sin θ, cos 2θ, … up to the order `highest`, made orthonormal round the circle."""

    def __init__(self, highest: int) -> None:
        count = 2 * highest + 1
        self.highest = highest
        self.orders = (np.arange(count) + 1) // 2  # (A,)
        self.step = 2 * np.pi / count  # of the trapezoidal rule, which is exact for the product of any two
        self.angles = self.step * np.arange(count)
        self._factors = np.r_[(2 * np.pi) ** -0.5, np.tile([1, -1j], highest) / np.sqrt(np.pi)]
        self.values = self.at(self.angles)
        self.slopes = (1j * self.orders * self._waves(self.angles)).real

    def _waves(self, angles: Array) -> Array:
        return self._factors * np.exp(1j * np.outer(angles, self.orders))

    def at(self, angles: Array) -> Array:
        """(len(angles), A)."""
        return self._waves(angles).real.copy()


class Blocks(NamedTuple):
    """A symmetric matrix that is `in_plane` + m²·`azimuthal` for each harmonic of order m.

    Each is (DEGREE + 1, Z, R, R). Its entry [d, z] joins the axial spline z + d, in the rows, to the spline z.
    """

    in_plane: Array
    azimuthal: Array


@dataclass(frozen=True)
class Laplacian:
    """∫ ∇v·∇u (N, N) over a rectangle, as products of integrals along its two sides."""

    axial_stiffness: csr_array
    axial_mass: csr_array
    radial_stiffness: Array  # ∫ u′·v′·r dr
    radial_mass: Array  # ∫ u·v·r dr
    radial_inverse: Array  # ∫ u·v / r dr
    orders: Array  # (A,)

    def __rmul__(self, factor: float) -> "Laplacian":
        return replace(self, axial_stiffness=factor * self.axial_stiffness, axial_mass=factor * self.axial_mass)

    def __matmul__(self, potentials: Array) -> Array:
        heights = self.axial_mass.shape[0]
        on_grid = potentials.reshape(heights, len(self.radial_mass), -1)
        squares = np.repeat(self.orders**2.0, potentials[0].size)
        across = self.radial_stiffness @ on_grid + squares * (self.radial_inverse @ on_grid)
        along = self.radial_mass @ on_grid
        product = self.axial_mass @ across.reshape(heights, -1) + self.axial_stiffness @ along.reshape(heights, -1)
        return product.reshape(potentials.shape)

    @property
    def blocks(self) -> Blocks:
        """Itself, assembled."""
        mass, stiffness = _lower_diagonals(self.axial_mass), _lower_diagonals(self.axial_stiffness)
        in_plane = mass * self.radial_stiffness + stiffness * self.radial_mass
        return Blocks(in_plane, mass * self.radial_inverse)


def _lower_diagonals(matrix: csr_array) -> Array:
    """(DEGREE + 1, Z, 1, 1)."""
    return np.array([np.pad(matrix.diagonal(-below), (0, below)) for below in range(DEGREE + 1)])[..., None, None]


@dataclass(frozen=True)
class CoupledMatrix:
    """∫ ∇v · tensor ∇u of a `tensor` (3, 3, P, A) that varies round the axis. It is applied, and never assembled."""

    elements: "RevolvedElements"
    tensor: Array

    def __matmul__(self, potentials: Array) -> Array:
        if potentials.ndim > 1:
            return np.column_stack([self @ potential for potential in potentials.T])
        field = self.elements.gradient(potentials)
        polarised = np.einsum("klpa,pal->kpa", self.tensor, field)
        return self.elements.load(np.moveaxis(polarised, 0, -1))

    @property
    def blocks(self) -> Blocks:
        """Of the tensor's mean round the axis, without its entries that turn a field out of the plane."""
        return self.elements.blocks(self.tensor.mean(axis=-1))


class AxisRule(NamedTuple):
    """Gauss points along an axis, and all its splines there."""

    points: Array
    weights: Array
    values: csr_array
    slopes: csr_array

    @classmethod
    def of(cls, axis: SplineAxis, breaks: Array) -> "AxisRule":
        """On the cells between some of its `breaks`."""
        points, weights = map(np.ravel, gauss_panels(breaks, DEGREE))
        return cls(points, weights, csr_array(axis.values(points)), csr_array(axis.slopes(points)))


class RevolvedElements:
    """The cells of a rectangle in (r, z), turned about the axis. Fields are (P, A, 3), with r the quicker of P."""

    def __init__(self, radial: AxisRule, axial: AxisRule, harmonics: Harmonics) -> None:
        self.radial = radial
        self.axial = axial
        self.harmonics = harmonics
        self._shape = axial.values.shape[1], radial.values.shape[1], len(harmonics.orders)
        self.unknowns = math.prod(self._shape)  # N
        self._areas = np.outer(axial.weights, radial.weights * radial.points).ravel()  # r·dr·dz
        self.volumes = np.outer(self._areas, np.full(len(harmonics.angles), harmonics.step))
        values, slopes = radial.values.toarray(), radial.slopes.toarray()
        self._derivatives = [  # For each component of a gradient, its factors along z, r and θ.
            (axial.values, slopes, harmonics.values),
            (axial.values, values / radial.points[:, None], harmonics.slopes),
            (axial.slopes, values, harmonics.values),
        ]

    def gradient(self, potential: Array) -> Array:
        """(P, A, 3), of a `potential` (N,)."""
        on_grid = potential.reshape(self._shape)
        components = [z @ (r @ on_grid @ theta.T).reshape(len(on_grid), -1) for z, r, theta in self._derivatives]
        return np.moveaxis(np.reshape(components, (3, *self.volumes.shape)), 0, -1)

    def integral(self, first: Array, second: Array) -> float:
        """∫ first · second, of two real fields."""
        return float(np.einsum("pa,pak,pak->", self.volumes, first, second))

    def load(self, field: Array) -> Array:
        """(N,): ∫ field · ∇v, for a real `field`."""
        load = np.zeros(self._shape)
        for component, (z, r, theta) in zip(np.moveaxis(field, -1, 0), self._derivatives, strict=True):
            along = z.T @ (self.volumes * component).reshape(z.shape[0], -1)
            load += r.T @ along.reshape(len(load), len(r), -1) @ theta
        return load.ravel()

    def stiffness(self, tensor: Array) -> CoupledMatrix:
        """∫ ∇v · tensor ∇u, for a `tensor` (P, A, 3, 3)."""
        return CoupledMatrix(self, tensor.transpose(2, 3, 0, 1).copy())

    def blocks(self, tensor: Array) -> Blocks:
        """The same for a `tensor` (3, 3, P) that holds all round the axis, and has θ as a principal direction."""
        in_plane = sum(self._block(tensor[k, j], k, j) for k in (RADIAL, AXIAL) for j in (RADIAL, AXIAL))
        return Blocks(np.asarray(in_plane), self._block(tensor[AZIMUTHAL, AZIMUTHAL], AZIMUTHAL, AZIMUTHAL))

    def _block(self, weight: Array, k: int, j: int) -> Array:
        """∫ weight·∂_k v·∂_j u over the plane, stored as in `Blocks`. The radius is summed over first."""
        (test_z, test_r, _), (trial_z, trial_r, _) = self._derivatives[k], self._derivatives[j]
        heights, radii, _ = self._shape
        radial_products = (test_r[:, :, None] * trial_r[:, None]).reshape(len(test_r), -1)
        over_radius = (self._areas * weight).reshape(-1, len(test_r)) @ radial_products
        block = np.zeros((DEGREE + 1, heights, radii**2))
        for below in range(DEGREE + 1):
            columns = slice(heights - below)
            block[below, columns] = (test_z[:, below:] * trial_z[:, columns]).T @ over_radius
        return block.reshape(-1, heights, radii, radii)

    def laplacian(self) -> Laplacian:
        """∫ ∇v · ∇u."""
        radial, axial = self.radial, self.axial
        values, slopes = radial.values.toarray(), radial.slopes.toarray()
        lengths = diags_array(axial.weights)
        return Laplacian(
            axial_stiffness=csr_array(axial.slopes.T @ lengths @ axial.slopes),
            axial_mass=csr_array(axial.values.T @ lengths @ axial.values),
            radial_stiffness=slopes.T * (radial.weights * radial.points) @ slopes,
            radial_mass=values.T * (radial.weights * radial.points) @ values,
            radial_inverse=values.T * (radial.weights / radial.points) @ values,
            orders=self.harmonics.orders,
        )
