"""The Laplace problem of each harmonic on a rectangle in r and z, solved by separation of variables."""

import numpy as np

from emdesign.arrays import Array
from emdesign.solvers.splines import SplineAxis


def eigenpairs(matrix: Array, metric: Array) -> tuple[Array, Array]:
    """`matrix` · v = λ · `metric` · v with vᵀ · `metric` · v = 1, for stacks of symmetric matrices."""
    whitening = np.linalg.inv(np.linalg.cholesky(metric))
    values, vectors = np.linalg.eigh(whitening @ matrix @ whitening.mT)
    return values, whitening.mT @ vectors


def _axis_modes(stiffness: Array, mass: Array, grounded: bool) -> tuple[Array, Array]:
    """The squared wavenumbers and the shapes along one axis. A grounded axis lacks its last spline."""
    free = slice(-1 if grounded else None)
    values, vectors = eigenpairs(stiffness[free, free], mass[free, free])
    shapes = np.zeros((len(mass), len(values)))
    shapes[free] = vectors
    return values, shapes


class SeparableLaplacian:
    """The form ∫ (∇φ·∇v + m² φ v / r²) r dr dz for K harmonics. Coefficients have the shape (K, …, radial, axial).

    With s = ln r it is (A_s + m² M_s) ⊗ M_z + R_s ⊗ A_z, where A is a stiffness matrix, M a mass matrix and R one that
    is weighted by r². The eigenvectors of the two axes diagonalise it (Lynch, Rice and Thomas, Numerische Mathematik
    6, 1964).

    Args:
        radial: The splines in s.
        axial: The splines in z ≥ 0.
        harmonics: (K,), m.
        grounded: Whether the potential is 0 on the two far boundaries. Otherwise all are natural, which needs m ≥ 1.
    """

    def __init__(self, radial: SplineAxis, axial: SplineAxis, harmonics: Array, grounded: bool = False) -> None:
        self.radial = radial
        self.axial = axial
        stiffness, mass, weighted = radial.matrices(rate=2)
        radial_values, shapes = _axis_modes(stiffness, mass, grounded)
        # These scales turn A_s + m² M_s into the identity, which leaves R_s to be diagonalised.
        scales = (radial_values + harmonics[:, None] ** 2) ** -0.5
        weighted = scales[:, :, None] * (shapes.T @ weighted @ shapes) * scales[:, None]
        squared_radii, rotations = np.linalg.eigh(weighted)
        self._radial_modes = shapes @ (scales[:, :, None] * rotations)

        stiffness, mass, _ = axial.matrices()
        squared_wavenumbers, self._axial_modes = _axis_modes(stiffness, mass, grounded)
        # Rounding may leave the smallest of either below 0.
        diagonal = 1 + np.multiply.outer(squared_radii.clip(0), squared_wavenumbers.clip(0))
        self._inverse_diagonal = 1 / diagonal[:, None]

    def solve(self, loads: Array) -> Array:
        """The coefficients for `loads` (K, n, radial, axial)."""
        radial = self._radial_modes[:, None]
        modal_loads = radial.mT @ loads @ self._axial_modes
        return radial @ (modal_loads * self._inverse_diagonal) @ self._axial_modes.T

    def green(self, rows: Array, columns: Array) -> Array:
        """(K, B, B): the inverse matrix among B splines, of the radial numbers `rows` and the axial ones `columns`."""
        modes = self._radial_modes[:, rows, :, None] * self._axial_modes[columns, None]
        modes *= np.sqrt(self._inverse_diagonal)
        modes = modes.reshape(len(modes), len(rows), -1)
        return modes @ modes.mT

    def gradient(self, coefficients: Array, r: Array, z: Array) -> Array:
        """(3, …, n): ∂φ/∂r, φ/r and ∂φ/∂z at the points `r`, `z` (n,), of a potential that is even in z."""
        r = np.maximum(r, np.exp(self.radial.breaks[0]))
        s = np.log(r)
        radial_values = self.radial.values(s).T
        radial_slopes = self.radial.slopes(s).T
        at_heights = coefficients @ self.axial.values(abs(z)).T
        slopes_at_heights = coefficients @ self.axial.slopes(abs(z)).T
        value = (at_heights * radial_values).sum(axis=-2)
        by_s = (at_heights * radial_slopes).sum(axis=-2)
        by_z = (slopes_at_heights * radial_values).sum(axis=-2)
        return np.array([by_s / r, value / r, by_z * np.sign(z)])
