"""A core's small-signal susceptibility χ over a band, as a short sum of fixed tensors times coefficients.

Shapes: F frequencies, R terms, E elements with Q quadrature points each, L levels of saturation.
"""

import numpy as np
from scipy.sparse import csr_array

from emdesign.arrays import Array
from emdesign.solvers.core_eddy import image_strength
from emdesign.solvers.fe3d.domain import MeshedCore

# (L,): the shares of the static susceptibility that a bias may leave. They lie 1 % apart, down to where even
# μr = 100,000 has become air.
_LEVELS = np.r_[0, np.geomspace(1e-7, 1, 1500)]
_NEGLIGIBLE = 1e-5  # of the largest singular value: far below the mesh's error
_TINY = np.finfo(float).tiny


class Susceptibility:
    """Of a `core` without bias: `unbiased` (F,) everywhere and in all directions."""

    is_uniform = True
    remaining = 1.0  # the mean share of the static susceptibility that a bias leaves

    def __init__(self, core: MeshedCore, unbiased: Array) -> None:
        self.core = core
        self.unbiased = unbiased
        self.coefficients = unbiased[:, None]  # (F, R)

    @property
    def terms(self) -> Array:
        """(R, R): the weights that pick each term alone."""
        return np.eye(self.coefficients.shape[1])

    def times(self, weights: Array, field: Array) -> Array:
        """The terms' sum with `weights` (R,), times a `field` (E, Q, 3)."""
        return weights[0] * field

    def matrices(self) -> list[csr_array]:
        """∫ ∇v·χ∇u of each term."""
        return [self.core.stiffness]

    def magnitude(self, row: int) -> csr_array:
        """∫ ∇v·|χ|∇u at the frequency of this `row`: a positive matrix that is like the true one."""
        return abs(self.unbiased[row]) * self.core.stiffness

    def image(self, weights: Array) -> Array:
        """(F,): the strength of a wire's image in a flat face, averaged over the core with `weights` (E, Q)."""
        return image_strength(1 + self.unbiased)


class IncrementalSusceptibility(Susceptibility):
    """Of a core under bias.

    Saturation and dispersion act in series, as in the 2D model: each scales 1 − 1/μ by its own factor.
    The resulting function of share and frequency is separated by a singular value decomposition.

    Args:
        core: Where it holds.
        unbiased: (F,), the susceptibility without bias.
        static: That of the B–H curve at its origin.
        direction: (E, Q, 3), the bias field's unit vectors.
        shares: (2, E, Q), what the bias leaves of `static` along itself and across.
    """

    is_uniform = False

    def __init__(self, core: MeshedCore, unbiased: Array, static: float, direction: Array, shares: Array) -> None:
        super().__init__(core, unbiased)
        self._static = static
        self._direction = direction
        self._shares = shares
        along, across = shares.mean(axis=(1, 2))
        self.remaining = float(along + 2 * across) / 3

        dynamic = unbiased[:, None]
        self._per_share = (1 + static) * dynamic / (1 + dynamic + (static - dynamic) * _LEVELS)  # (F, L): χ / share
        samples = np.vstack([self._per_share.real, self._per_share.imag])
        samples /= abs(samples).max(axis=1, keepdims=True) + _TINY
        _, singular_values, profiles = np.linalg.svd(samples, full_matrices=False)
        self._profiles = profiles[singular_values >= _NEGLIGIBLE * singular_values[0]]  # (R, L)
        self.coefficients = self._per_share @ self._profiles.T

    def _principal_values(self, per_share: Array) -> Array:
        """(2, E, Q, 1): χ along the bias and across it, from χ / share (L,)."""
        values = self._shares * np.interp(self._shares, _LEVELS, per_share)
        return values[..., None]

    def _matrix(self, per_share: Array) -> csr_array:
        along, across = self._principal_values(per_share)
        return self.core.elements.stiffness(uniaxial(self._direction, along, across))

    def times(self, weights: Array, field: Array) -> Array:
        along, across = self._principal_values(weights @ self._profiles)
        parallel = np.vecdot(self._direction, field)[..., None] * self._direction
        return across * field + (along - across) * parallel

    def matrices(self) -> list[csr_array]:
        return [self._matrix(profile) for profile in self._profiles]

    def magnitude(self, row: int) -> csr_array:
        return self._matrix(abs(self._per_share[row]))

    def image(self, weights: Array) -> Array:
        # An anisotropic half-space mirrors like one of the geometric mean permeability.
        along, across = 1 + self._static * self._shares
        share = (np.sqrt(along * across) - 1) / self._static
        level = np.searchsorted(_LEVELS, share).clip(max=len(_LEVELS) - 1)
        histogram = np.bincount(level.ravel(), weights.ravel(), len(_LEVELS))
        return image_strength(1 + self._per_share * _LEVELS) @ histogram / weights.sum()


def uniaxial(axis: Array, along: Array, across: Array) -> Array:
    """(…, 3, 3): the tensor with the principal values `along` and `across` (…, 1) the unit vectors `axis` (…, 3)."""
    isotropic = across[..., None] * np.eye(3)
    excess = (along - across) * axis
    return isotropic + excess[..., None] * axis[..., None, :]
