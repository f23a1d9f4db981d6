"""Frequency sweeps by Galerkin projection (the reduced-basis method).

A system Σ θ_q(f)·A_q·x = b has real symmetric terms A_q, and only their coefficients θ_q depend on frequency.
Projected on a *real* basis V, the terms Vᵀ·A_q·V stay symmetric and definite, so the small system is reciprocal and
passive as the large one is. Each solver finds its own basis, and solves the small system here.

Shapes: F frequencies, Q terms, B basis vectors, W loads.
"""

import math

import numpy as np
from scipy.sparse import csr_array

from emdesign.arrays import Array

_ENTRIES_AT_ONCE = 2**17  # of the matrices that are formed together: 2 MB, which stays in the processor's cache
_SOLVES_PER_EIGENVECTOR = 10  # an eigendecomposition pays from about so many frequencies for each unknown


def solve_reduced(terms: Array, coefficients: Array, loads: Array) -> Array:
    """(F, B, W): the solution of Σ θ_q·A_q·x = b at every frequency.

    Args:
        terms: (Q, B, B), the projected matrices A_q.
        coefficients: (F, Q), the θ_q. A constant term has a column of ones.
        loads: (B, W), or (F, B, W) if they depend on frequency.
    """
    frequencies = len(coefficients)
    if loads.ndim == 2 and frequencies > _SOLVES_PER_EIGENVECTOR * len(loads):
        varying = np.flatnonzero((coefficients != coefficients[0]).any(axis=0))
        if len(varying) == 1 and coefficients[:, varying].all():
            return _by_eigenvectors(terms, coefficients, loads, varying[0])

    step = max(1, _ENTRIES_AT_ONCE // max(1, terms[0].size))
    solutions = []
    for start in range(0, frequencies, step):
        rows = slice(start, start + step)
        matrices = np.tensordot(coefficients[rows], terms, axes=1)
        solutions.append(np.linalg.solve(matrices, loads if loads.ndim == 2 else loads[rows]))
    return np.concatenate(solutions)


def _by_eigenvectors(terms: Array, coefficients: Array, loads: Array, varying: int) -> Array:
    """When one term A alone varies, the system is M + (θ − θ₀)·A, which the eigenvectors of M⁻¹A make diagonal."""
    theta = coefficients[:, varying]
    # Expanding about the geometric middle of θ keeps the rounding small at both ends of the band.
    logs = np.log(np.abs(theta))
    middle = np.abs(logs - (logs.min() + logs.max()) / 2).argmin()
    matrix = np.tensordot(coefficients[middle], terms, axes=1)
    eigenvalues, eigenvectors = np.linalg.eig(np.linalg.solve(matrix, terms[varying]))
    modal_loads = np.linalg.solve(matrix @ eigenvectors, loads)
    diagonal = 1 + np.outer(theta - theta[middle], eigenvalues)
    amplitudes = modal_loads / diagonal[..., None]
    return np.tensordot(amplitudes, eigenvectors, axes=(1, 1)).mT


def real_times(matrix: Array | csr_array, vectors: Array) -> Array:
    """A real `matrix` times complex `vectors`, without the complex copy of the matrix that `@` would make."""
    columns = np.ascontiguousarray(vectors, complex).reshape(len(vectors), math.prod(vectors.shape[1:]))
    product = np.ascontiguousarray(matrix @ columns.view(float)).view(complex)
    return product.reshape(len(product), *vectors.shape[1:])


def symmetric_part(matrices: Array) -> Array:
    """(M + Mᵀ)/2 of `matrices` (…, n, n): reciprocity, restored where rounding or truncation has broken it."""
    return (matrices + matrices.mT) / 2


def at_least(matrices: Array, least: Array | float) -> Array:
    """The symmetric matrices nearest to `matrices` that have no eigenvalue below `least`."""
    values, vectors = np.linalg.eigh(matrices)
    shortfall = np.maximum(least - values, 0)
    return matrices + (vectors * shortfall[..., None, :]) @ vectors.mT
