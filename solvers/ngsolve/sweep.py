"""Many frequencies for few factorisations.

Each band of two decades is factorised once, near its middle. The field there starts a real basis (see `projection`),
which grows by the corrections that the same factors give at frequencies across the band, until these change nothing.

Shapes: F frequencies, Q terms, N numbers of a field, B basis vectors, W windings.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.solvers.ngsolve.system import FieldSystem, Inverse
from emdesign.solvers.projection import real_times, solve_reduced, symmetric_part

_BAND = 101  # the highest frequency of a band over its lowest: two decades, whatever their rounding
_PROBES = 5  # frequencies of a band at which corrections are made
_SETTLED = (
    2e-4  # the change of the matrices R and L in a round, relative to themselves, below which the basis is complete
)
_MOST_ROUNDS = 8  # A band that needs more is halved.
_NEW = 1e-7  # of a vector's norm: a smaller part outside the basis is rounding


@dataclass(frozen=True)
class BandSolution:
    """The field at the k-th of its frequencies is `basis @ mixes[k]`."""

    members: Array  # (F,): its frequencies' numbers
    basis: Array  # (N, B)
    mixes: Array  # (F, B, W)
    forms: Array  # (Q, F, W, W), Hermitian: each term between the fields of an ampere in each winding


def bands(system: FieldSystem, frequency: Array, coefficients: Array) -> Iterator[BandSolution]:
    """For distinct, rising frequencies (F,), at which the terms have these `coefficients` (F, Q)."""
    end = len(frequency)
    while end:
        start = int(np.searchsorted(frequency, frequency[end - 1] / _BAND))
        yield from _solved(system, np.arange(start, end), frequency, coefficients)
        end = start


def _solved(system: FieldSystem, members: Array, frequency: Array, coefficients: Array) -> Iterator[BandSolution]:
    own = frequency[members]
    shares = np.linspace(0, 1, _PROBES)
    spread = own[0] ** (1 - shares) * own[-1] ** shares  # geometric, and defined at 0 Hz
    nearest = members[abs(own[:, None] - spread).argmin(axis=0)]
    middle = nearest[_PROBES // 2]
    inverse = system.inverse(coefficients[middle])
    reduced = _Reduced(system, system.solve(coefficients[middle], inverse))
    is_settled = reduced.settle(coefficients[np.setdiff1d(nearest, middle)], inverse)
    del inverse
    if is_settled:
        yield reduced.band(members, coefficients[members])
        return
    del reduced
    for half in np.array_split(members, 2):
        yield from _solved(system, half, frequency, coefficients)


class _Reduced:
    """The system on a basis. Its first W vectors carry the windings' currents, and the others none."""

    def __init__(self, system: FieldSystem, fields: Array) -> None:
        self._system, self._windings = system, fields.shape[1]
        self._basis = np.zeros((len(fields), 0))
        self._terms = np.zeros((len(system.terms), 0, 0))
        self._append(fields.real)
        self._extend(fields.imag)

    def _append(self, vectors: Array) -> None:
        old, new = self._basis.shape[1], vectors.shape[1]
        self._basis = np.hstack([self._basis, vectors])
        self._terms = np.pad(self._terms, ((0, 0), (0, new), (0, new)))
        for small, term in zip(self._terms, self._system.terms, strict=True):
            small[:, old:] = self._basis.T @ term.matrix.times(vectors)
            small[old:] = small[:, old:].T.copy()

    def _extend(self, vectors: Array) -> None:
        """By what is new in some `vectors` (N, n) that carry no current."""
        known = self._basis[:, self._windings :]
        norms = np.linalg.norm(vectors, axis=0)
        vectors = vectors[:, norms > 0] / norms[norms > 0]
        for _ in range(2):  # The second pass takes out what rounding left of the first.
            vectors = vectors - known @ (known.T @ vectors)
        directions, sizes, _ = np.linalg.svd(vectors, full_matrices=False)
        self._append(directions[:, sizes > _NEW])

    def _mixes(self, coefficients: Array) -> Array:
        """(F, B, W)."""
        count = self._windings
        loads = -np.tensordot(coefficients, self._terms[:, count:, :count], axes=1)
        others = solve_reduced(self._terms[:, count:, count:], coefficients, loads)
        driven = np.broadcast_to(np.eye(count), (len(loads), count, count))
        return np.concatenate([driven, others], axis=1)

    def _inductance(self, coefficients: Array) -> Array:
        """(F, W, W), complex and in the terms' own unit."""
        rows = np.tensordot(coefficients, self._terms[:, : self._windings], axes=1)
        return symmetric_part(rows @ self._mixes(coefficients))

    def settle(self, probes: Array, inverse: Inverse) -> bool:
        """Grow until the impedance holds still at the coefficients `probes` (n, Q), and say whether it came to that."""
        for _ in range(_MOST_ROUNDS):
            if not len(probes):
                break
            before = self._inductance(probes)
            for coefficients in probes:
                fields = real_times(self._basis, self._mixes(coefficients[None])[0])
                correction = inverse(self._system.times(coefficients, fields))
                self._extend(np.hstack([correction.real, correction.imag]))
            after = self._inductance(probes)
            changes = [np.linalg.solve(part(after), part(after - before)) for part in (np.real, np.imag)]
            probes = probes[abs(np.array(changes)).max(axis=(0, 2, 3)) > _SETTLED]
        return not len(probes)

    def band(self, members: Array, coefficients: Array) -> BandSolution:
        mixes = self._mixes(coefficients)
        forms = np.array([mixes.conj().mT @ (term @ mixes) for term in self._terms])
        return BandSolution(members, self._basis, mixes, forms)
