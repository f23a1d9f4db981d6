"""A system's solution by nested static condensation.

Each element's own unknowns are eliminated first, then each wire's, and SuperLU takes the few that are left.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lu_factor, lu_solve
from scipy.sparse import csc_array, csr_array
from scipy.sparse.linalg import splu

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.solvers.fe2d.system import Coefficients, ElementGroup, System, gather, scatter
from emdesign.solvers.projection import symmetric_part

_COLUMNS_AT_ONCE = 32  # of many loads, which bounds the memory of their fields
# The matrix is symmetric and needs no pivots. Padding its small supernodes would not pay.
_SUPERLU = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "relax": 1, "options": {"SymmetricMode": True}}
# Columns that SuperLU updates together pay only in a large matrix: twelve save 30 % at 55,000 unknowns.
_UNKNOWNS_PER_COLUMN, _WIDEST_PANEL = 5000, 12

Elements = tuple[Array, Array]  # unknowns (C, E, n) and matrices (E, n, n)


@dataclass(frozen=True)
class _Elimination:
    """Of the inner unknowns of elements [[A, B], [Bᵀ, D]], which leaves A − B·D⁻¹·Bᵀ to the outer ones."""

    outer: Array  # (E, k, C)
    inner: Array  # (E, n − k, C)
    inverse: Callable[[Array], Array]  # D⁻¹
    extension: Array  # D⁻¹·Bᵀ


class Factor:
    """A system, factorised for one set of coefficients."""

    def __init__(self, system: System, coefficients: Coefficients) -> None:
        self._eliminations: list[_Elimination] = []
        blocks = [self._condensed(group, coefficients) for group in system.groups]

        is_free = np.zeros(system.size, bool)
        for dofs, _ in blocks:
            is_free[dofs] = True
        is_free[system.grounded] = False
        self._free = np.flatnonzero(is_free)
        count = len(self._free)
        numbers = np.full(system.size, count, np.int32)
        numbers[self._free] = np.arange(count)

        matrix = _assembled([(numbers[dofs], matrices) for dofs, matrices in blocks], count)
        self._dtype = matrix.dtype
        panel = min(1 + count // _UNKNOWNS_PER_COLUMN, _WIDEST_PANEL)
        try:
            self._lu = splu(matrix, panel_size=panel, **_SUPERLU)
        except RuntimeError as error:
            raise SolveError(f"the finite-element matrix cannot be factorised: {error}") from error

    def _condensed(self, group: ElementGroup, coefficients: Coefficients) -> Elements:
        terms = [_real_if_possible(coefficients[name]) * term for name, term in group.terms.items()]
        dofs, matrices = self._eliminate(group.dofs, sum(terms[1:], terms[0]), group.shared)
        if group.rim is None:
            return dofs, matrices
        return self._eliminate(*_merged(dofs, matrices, group.rim[..., : group.shared]))

    def _eliminate(self, dofs: Array, matrices: Array, kept: int) -> Elements:
        """All but the first `kept` unknowns of each element."""
        if kept == dofs.shape[-1]:
            return dofs, matrices
        outer, inner = slice(kept), slice(kept, None)
        inverse = _inverse(matrices[:, inner, inner])
        extension = inverse(matrices[:, inner, outer])
        by_element = dofs.transpose(1, 2, 0)
        self._eliminations.append(_Elimination(by_element[:, outer], by_element[:, inner], inverse, extension))
        complement = matrices[:, outer, outer] - matrices[:, outer, inner] @ extension
        return dofs[..., outer], complement

    def solve(self, loads: Array) -> Array:
        """The fields (size, R) of loads (size, R)."""
        loads = loads.astype(np.result_type(loads, self._dtype), order="C")
        for step in self._eliminations:
            passed_on = step.extension.mT @ gather(loads, step.inner)
            scatter(loads, step.outer, -passed_on)

        fields = np.zeros_like(loads)
        fields[self._free] = self._solve_condensed(loads[self._free])
        for step in reversed(self._eliminations):
            own = step.inverse(gather(loads, step.inner))
            own -= step.extension @ gather(fields, step.outer)
            fields[step.inner] = own.reshape(*step.inner.shape, -1)
        return fields

    def _solve_condensed(self, loads: Array) -> Array:
        if loads.dtype == self._dtype:
            return self._lu.solve(loads)
        # A real factor takes the real and imaginary parts as columns of their own.
        parts = self._lu.solve(loads.view(float))
        return np.ascontiguousarray(parts).view(complex)

    def compliance(self, loads: csc_array) -> Array:
        """(R, R): loadsᵀ·A⁻¹·loads, for sparse loads (size, R)."""
        columns = []
        for start in range(0, loads.shape[1], _COLUMNS_AT_ONCE):
            some = loads[:, start : start + _COLUMNS_AT_ONCE]
            columns.append(loads.T @ self.solve(some.toarray()))
        return symmetric_part(np.hstack(columns))


def _assembled(blocks: list[Elements], size: int) -> csc_array:
    """The sum of the elements' matrices, without the unknowns numbered `size`.

    It is a gathering matrix times the elements' rows, which is three times as quick as sorting the entries.
    """
    rows = _element_rows(blocks, size + 1)
    owners = np.concatenate([dofs for dofs, _ in blocks], axis=None)  # the unknown that each row belongs to
    counts = np.bincount(owners, minlength=size)[:size]
    starts = np.append(0, np.cumsum(counts)).astype(np.int32)
    by_owner = np.argsort(owners, kind="stable").astype(np.int32)
    gathered = by_owner[: starts[-1]]
    ones = np.ones(len(gathered), rows.dtype)
    gathering = csr_array((ones, gathered, starts), shape=(size, len(owners)))
    whole = (gathering @ rows).tocsc()
    without_last_column = whole.data, whole.indices, whole.indptr[:-1]
    return csc_array(without_last_column, shape=(size, size))


def _element_rows(blocks: list[Elements], width: int) -> csr_array:
    """Every row of every element's matrix, with its entries in the columns of their unknowns."""
    values, columns = [], []
    lengths = [np.zeros(1, int)]
    for dofs, matrices in blocks:
        unknowns = dofs.shape[-1]
        values.append(np.broadcast_to(matrices, (*dofs.shape, unknowns)))
        columns.append(dofs.repeat(unknowns, -2))
        lengths.append(np.full(dofs.size, unknowns))
    starts = np.cumsum(np.concatenate(lengths), dtype=np.int32)
    entries = np.concatenate(values, axis=None), np.concatenate(columns, axis=None), starts
    return csr_array(entries, shape=(len(starts) - 1, width))


def _inverse(matrices: Array) -> Callable[[Array], Array]:
    """What solves with a stack of matrices. Many small ones are quickest inverted, and one large one factorised."""
    if len(matrices) > 1:
        return np.linalg.inv(matrices).__matmul__
    factors = lu_factor(matrices[0], check_finite=False)
    return lambda loads: lu_solve(factors, loads[0], check_finite=False)[None]


def _merged(dofs: Array, matrices: Array, rim: Array) -> tuple[Array, Array, int]:
    """A copy's elements as one, with the unknowns on its rim first; and how many those are."""
    rim_first = dofs[0] + np.where(rim, 0, dofs.max() + 1)
    _, firsts, local = np.unique(rim_first, return_index=True, return_inverse=True)
    size = len(firsts)
    entries = local[:, :, None] * size + local[:, None]
    merged = np.zeros(size**2, matrices.dtype)
    np.add.at(merged, entries.ravel(), matrices.ravel())
    merged_dofs = dofs.reshape(len(dofs), 1, -1)[..., firsts]
    on_rim = np.broadcast_to(rim, local.shape).ravel()[firsts]
    return merged_dofs, merged.reshape(1, size, size), int(on_rim.sum())


def _real_if_possible(value: complex) -> complex:
    """So that the arithmetic is real too."""
    return value if value.imag else value.real
