"""The eddy-current problem for given currents in the windings, and its direct solution.

Faraday's law, divided by jωμ0, is ∫ μ·H·H′ + 1/(jωμ0·σ)·curl H·curl H′ = 0 for all H′ that change no winding's current.
Each body adds these two real matrices, and only their coefficients depend on frequency.

Shapes: N numbers of a field, Q terms, W windings, K rings.
"""

from dataclasses import dataclass
from typing import Any

import ngsolve as ng
import numpy as np

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.solvers.ngsolve import memory
from emdesign.solvers.ngsolve.space import FieldSpace, SymmetricMatrix

_BALANCE = 1e-3  # how far the real or the reactive power at the terminals may be from that in the field
_ROUNDING = 1e-9  # of the apparent power: the most that rounding may add to either


@dataclass(frozen=True)
class BodyTerm:
    """One body's magnetic energy, or the dissipation by its currents."""

    body: int
    is_energy: bool
    matrix: SymmetricMatrix


class FieldSystem:
    """The terms on a `space`.

    Args:
        space: Of the fields.
        conductors: The bodies in which currents are free to flow.
        bundles: The winding of each body whose current is even over its section.
        passes: (W,), how often each winding's current passes through each of its loops.

    Attributes:
        terms: The Q matrices.
        drives: (N, W), fields that have an ampere in one winding, and meet no other condition.
    """

    def __init__(self, space: FieldSpace, conductors: list[int], bundles: dict[int, int], passes: Array) -> None:
        self.space = space
        present = np.unique(space.mesh.tetrahedra.bodies).tolist()
        self.terms = [BodyTerm(body, True, space.energy(body)) for body in present]
        self.terms += [BodyTerm(body, False, space.dissipation(body)) for body in conductors]
        self.drives = space.drives * passes
        self._rings = space.rings.copy()
        self._is_free = space.is_free.copy()
        for body, winding in bundles.items():
            self._spread_evenly(body, winding)

    def _spread_evenly(self, body: int, winding: int) -> None:
        """Within a bundle, T is no unknown. Its curl is the nearest that the elements have to a uniform current."""
        dissipation = self.space.dissipation(body)
        is_within = self._is_free & (dissipation.diagonal > 0)
        within = _Factors(self.space, [(1.0, dissipation)], is_within)
        # This leaves the current of least loss: none for the other fields, and for its own the direct current.
        for fields in (self.drives, self._rings):
            fields -= within.solve(dissipation.times(fields)).real
        # That crowds to the inside of a bend, and eddies even it out. Its ∫ J² over its ∫ J·t is its mean density.
        along = self.space.along_turns(body)[:, None]
        drive = self.drives[:, winding, None]
        density = (drive * dissipation.times(drive)).sum() / (drive * along).sum()
        drive += density * within.solve(along).real
        self._is_free &= ~is_within

    def times(self, coefficients: Array, fields: Array) -> Array:
        """(N, n): the sum of the terms with these `coefficients` (Q,), times complex `fields` (N, n)."""
        count, parts = fields.shape[1], np.hstack([fields.real, fields.imag])
        total = np.zeros(parts.shape, complex)
        for coefficient, term in zip(coefficients, self.terms, strict=True):
            total += coefficient * term.matrix.times(parts)
        return total[:, :count] + 1j * total[:, count:]

    def inverse(self, coefficients: Array) -> "Inverse":
        """For these `coefficients` (Q,)."""
        terms = [(each, term.matrix) for each, term in zip(coefficients, self.terms, strict=True)]
        factors = _Factors(self.space, terms, self._is_free)
        loads = self.times(coefficients, self._rings)
        rings = self._rings - factors.solve(loads)
        return Inverse(factors, rings, loads.T @ rings)

    def solve(self, coefficients: Array, inverse: "Inverse") -> Array:
        """(N, W): the field of an ampere in each winding. Raises `SolveError` unless the power balances."""
        fields = self.drives - inverse(self.times(coefficients, self.drives))
        fields -= inverse(self.times(coefficients, fields))  # once more, against rounding
        loads = self.times(coefficients, fields)
        at_terminals = (self.drives * loads).sum(axis=0)
        in_field = (fields.conj() * loads).sum(axis=0)
        for part in (np.real, np.imag):
            allowed = _BALANCE * abs(part(in_field)) + _ROUNDING * abs(in_field)
            if not (abs(part(at_terminals - in_field)) <= allowed).all():
                raise SolveError("ngsolve's power at the terminals is not that in the field. Try another resolution.")
        return fields


class _Factors:
    """NGSolve's sparse LDLᵀ of a sum of matrices with complex coefficients, for the unknowns that are free."""

    def __init__(self, space: FieldSpace, terms: list[tuple[complex, SymmetricMatrix]], is_free: Array) -> None:
        self._matrix = space.workspace
        entries = self._matrix.AsVector().FV().NumPy()
        entries[:] = 0
        for coefficient, matrix in terms:
            entries[matrix.places] += coefficient * matrix.lower.data
        self._inverse = self._matrix.Inverse(ng.BitArray(is_free.tolist()), **_factorisation())

    def solve(self, loads: Array) -> Array:
        solutions = np.zeros(loads.shape, complex)
        load, solution = self._matrix.CreateColVector(), self._matrix.CreateColVector()
        for column in range(loads.shape[1]):
            load.FV().NumPy()[:] = loads[:, column]
            self._inverse.Mult(load, solution)
            solutions[:, column] = solution.FV().NumPy()
        return solutions


@dataclass(frozen=True)
class Inverse:
    """Of the sparse system, bordered by the currents round the rings."""

    factors: _Factors
    rings: Array  # (N, K): the field of each ring's current, with the sparse unknowns solved for
    between_rings: Array  # (K, K)

    def __call__(self, loads: Array) -> Array:
        """(N, n): the fields without current in any winding that answer `loads` (N, n)."""
        currents = np.linalg.solve(self.between_rings, self.rings.T @ loads)
        return self.factors.solve(loads) + self.rings @ currents


def _factorisation() -> dict[str, Any]:
    """Intel's PARDISO, if it is installed, orders by nested dissection and is several times as fast."""
    if memory.has_pardiso():
        # iparm9 keeps it from replacing small pivots: near direct current, those of the air are 1e-14 of the largest.
        return {"inverse": "pardiso", "flags": {"ordering": "metis", "refinement": 0, "iparm9": 30}}
    return {"inverse": "sparsecholesky"}
