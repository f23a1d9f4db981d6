"""Symmetric matrices between the panels of a mesh of equal sectors. Each harmonic round the axis is solved alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from emdesign.arrays import Array


@dataclass(frozen=True)
class Circulant:
    """(N, N), of so many `sectors` with n panels each. With one sector it is any symmetric matrix."""

    blocks: Array  # (harmonics, n, n)
    sectors: int

    @classmethod
    def of(cls, columns: Array, sectors: int) -> "Circulant":
        """The symmetric part of the matrix whose `columns` (N, n) for the first sector are these."""
        blocks = _harmonics(columns, sectors)
        return cls((blocks + blocks.conj().mT) / 2, sectors)

    def plus(self, scales: Array, other: "Circulant") -> "Circulant":
        """With each row of the `other` added, times its scale (N,)."""
        return Circulant(self.blocks + scales[: self.blocks.shape[1], None] * other.blocks, self.sectors)

    def __matmul__(self, vectors: Array) -> Array:
        harmonics = self.blocks @ _harmonics(vectors, self.sectors)
        in_sectors = np.fft.irfft(harmonics, self.sectors, axis=0) if self.sectors > 1 else harmonics
        return np.asarray(in_sectors).reshape(vectors.shape)

    def solver(self) -> Callable[[Array], Array]:
        """The inverse, as a function of vectors (N, k)."""
        if self.sectors > 1:
            return Circulant(np.linalg.inv(self.blocks), self.sectors).__matmul__
        factors = lu_factor(self.blocks[0], check_finite=False)
        return lambda vectors: np.asarray(lu_solve(factors, vectors, check_finite=False))


def _harmonics(vectors: Array, sectors: int) -> Array:
    in_sectors = vectors.reshape(sectors, -1, vectors.shape[1])
    return np.fft.rfft(in_sectors, axis=0) if sectors > 1 else in_sectors
