"""Matrices between the panels of a mesh that is several copies of one piece, turned or mirrored.

Such a matrix does not mix the harmonics round an axis, nor the even and odd fields of a mirror. Each is solved alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import hadamard

from emdesign.arrays import Array


@dataclass(frozen=True)
class Symmetry:
    """From values on each copy to harmonics, and back."""

    forward: Array  # (harmonics, copies)
    backward: Array  # (copies, harmonics), of whose product the real part counts

    @classmethod
    def of_sectors(cls, count: int) -> "Symmetry":
        identity = np.eye(count // 2 + 1)
        backward = np.fft.irfft(identity, count, axis=0) - 1j * np.fft.irfft(1j * identity, count, axis=0)
        return cls(np.fft.rfft(np.eye(count), axis=0), backward)

    @classmethod
    def of_mirrors(cls, count: int) -> "Symmetry":
        """Each binary digit of a copy's number says whether it lies beyond one of the mirrors."""
        signs = hadamard(2**count, float)
        return cls(signs, signs / 2**count)

    @property
    def copies(self) -> int:
        return len(self.backward)

    def harmonics(self, vectors: Array) -> Array:
        """(harmonics, n, k), of `vectors` (N, k)."""
        return np.tensordot(self.forward, vectors.reshape(self.copies, -1, vectors.shape[1]), axes=1)


@dataclass(frozen=True)
class BlockMatrix:
    """(N, N), real and symmetric, with n panels in each copy."""

    blocks: Array  # (harmonics, n, n)
    symmetry: Symmetry

    @classmethod
    def of(cls, columns: Array, symmetry: Symmetry) -> "BlockMatrix":
        """The symmetric part of the matrix whose `columns` (N, n) for the first copy are these."""
        blocks = symmetry.harmonics(columns)
        return cls((blocks + blocks.conj().mT) / 2, symmetry)

    def __add__(self, other: "BlockMatrix") -> "BlockMatrix":
        return BlockMatrix(self.blocks + other.blocks, self.symmetry)

    def scaled(self, scales: Array) -> "BlockMatrix":
        """With each row times its scale (N,), which must keep it symmetric."""
        return BlockMatrix(scales[: self.blocks.shape[1], None] * self.blocks, self.symmetry)

    def among(self, is_kept: Array) -> "BlockMatrix":
        """With zeros in the rows and columns of the other panels (N,)."""
        own = is_kept[: self.blocks.shape[1]]
        return BlockMatrix(np.outer(own, own) * self.blocks, self.symmetry)

    def inverse(self) -> "BlockMatrix":
        return BlockMatrix(np.linalg.inv(self.blocks), self.symmetry)

    def __matmul__(self, vectors: Array) -> Array:
        harmonics = self.blocks @ self.symmetry.harmonics(vectors)
        return np.tensordot(self.symmetry.backward, harmonics, axes=1).real.reshape(vectors.shape)
