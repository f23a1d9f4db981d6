"""Solutions at many frequencies, from a few factorisations.

The fields at a few expansion points and their first derivatives span a real basis. Projecting each term on it gives a
small system that is symmetric and passive. Its error is judged against the basis without the last derivatives, and
the worst frequency becomes a point until that is small.

Where only solid wires conduct, the system's poles lie on the negative real axis of s = jω. Points at s = ω are then
as good as those at jω, and take half the work. A conducting core has poles anywhere, and needs its points at jω.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dgeqrt

from emdesign.arrays import Array
from emdesign.errors import BuildError, SolveError
from emdesign.solvers.fe2d.factor import Factor
from emdesign.solvers.fe2d.system import System, project
from emdesign.solvers.projection import solve_reduced

# At a point: the field and its derivatives. A complex one gives the basis two columns for each load.
_REAL_MOMENTS, _COMPLEX_MOMENTS = 8, 5
_JUDGED = 2  # of each point's last columns for each load, which the error is judged by
MOST_POINTS = 40  # it only ends a search that has stalled
MOST_ENTRIES = 120_000_000  # of the basis, which with its copies needs about 3 GB
_MOST_DIRECT = 2  # frequencies that are quicker solved one by one
_REACH = 4.5  # of one point, in ln f
# Where a point lies in its share of the band: above the middle, since the loss of a thin skin is the hardest to get.
_REAL_PLACE, _COMPLEX_PLACE = 0.7, 0.6
_TRIALS = 25  # frequencies at which the error is judged: so many evenly in ln f, and as many evenly in their order
_ROUNDING_MARGIN = 3  # by which rounding may differ from one frequency to another


@dataclass(frozen=True)
class Solution:
    """The field at frequency f for load w is `basis @ weights[f, :, w]`."""

    basis: Array  # (size, B)
    weights: Array  # (F, B, W)
    linkage: Array  # (F, W, W): loadᵀ·field
    losses: dict[str, Array]  # (F, W, W), of each term that has any

    @property
    def first_fields(self) -> Array:
        """(size, W), at the first frequency. A real basis is spared a complex copy."""
        return self.basis @ self.weights[0].real + 1j * (self.basis @ self.weights[0].imag)


def term_losses(forms: dict[str, Array], coefficients: dict[str, Array], weights: Array) -> dict[str, Array]:
    """Im θ · fieldᴴ·A·field (F, W, W), which is Hermitian, of each term whose θ is complex.

    Args:
        forms: The terms A in a basis, (B, B) each.
        coefficients: Their θ, (F,) each.
        weights: (F, B, W), the fields in that basis.
    """
    rows = np.ascontiguousarray(weights.mT)
    losses = {}
    for name, form in forms.items():
        lossy = coefficients[name].imag
        if lossy.any():
            applied = rows.reshape(-1, len(form)) @ form.T
            energies = applied.reshape(rows.shape).conj() @ weights
            losses[name] = lossy[:, None, None] * energies
    return losses


@dataclass(frozen=True)
class FrequencySweep:
    """A system at F frequencies, in any order."""

    system: System
    frequency: Array  # (F,)
    coefficients: dict[str, Array]  # (F,) each
    loads: Array  # (size, W)
    own_loss: Array  # (F, W, W): what adds to the field's losses, and so eases the demand on them
    onset: float  # the frequency from which the field changes its shape. Below it, one point serves all.
    only_skin_effect: bool  # whether solid wires are all that conducts

    def solve(self, tolerance: float) -> Solution:
        """To a relative `tolerance` in inductance and loss."""
        _, rising = np.unique(self.frequency, return_index=True)
        if len(self.frequency) <= _MOST_DIRECT or len(rising) == 1:
            return self._one_by_one()
        starts, trials = self._plan(rising)
        self._check_size(len(starts))
        points = [self._moments(rising, place, on_real_axis=self.only_skin_effect) for place in starts]
        solved = [] if self.only_skin_effect else list(starts)
        while len(points) <= MOST_POINTS:
            basis = self._basis(points)
            forms = project(self.system.groups, basis)
            errors = self._errors(basis, forms, len(points), rising[trials])
            # At a frequency that was solved, what shows is rounding, which no further point will cure.
            is_solved = np.isin(trials, solved)
            rounding = _ROUNDING_MARGIN * errors[is_solved].max(initial=0)
            errors[is_solved] = 0
            if errors.max() < max(tolerance, rounding):
                return self._reduced(basis, forms, slice(None))
            self._check_size(len(points) + 1)
            worst = trials[errors.argmax()]
            if worst in solved:  # Only an error that is no number picks a point twice.
                break
            solved.append(worst)
            points.append(self._moments(rising, worst, on_real_axis=False))
        raise SolveError("the frequency sweep does not converge: the core has too many resonances. Narrow the band.")

    def _plan(self, rising: Array) -> tuple[Array, Array]:
        """Where among the `rising` frequencies to solve first, and where to judge the error."""
        frequency = self.frequency[rising]
        diffusing = np.log(frequency.clip(min(self.onset, frequency[-1])))
        span = diffusing[-1] - diffusing[0]
        count = 1 + int(span / _REACH)
        shares = np.arange(count) + (_REAL_PLACE if self.only_skin_effect else _COMPLEX_PLACE)
        wanted = diffusing[0] + span * shares / count
        nearest = diffusing[abs(diffusing - wanted[:, None]).argmin(axis=1)]
        starts = np.searchsorted(diffusing, nearest, side="right") - 1  # of all below the onset, the highest

        logs = np.log(np.maximum(frequency, frequency[1] / 2))  # The first may be 0.
        evenly = np.linspace(logs[0], logs[-1], _TRIALS)
        trials = np.searchsorted(logs, np.append(evenly, logs[:: 1 + len(logs) // _TRIALS]))
        return np.unique(starts), np.unique(trials.clip(max=len(logs) - 1))

    def _check_size(self, points: int) -> None:
        if 2 * _COMPLEX_MOMENTS * points * self.loads.size > MOST_ENTRIES:
            raise BuildError("this frequency sweep needs more than 3 GB. Narrow the band, or use fe2d:coarse.")

    def _at(self, index: int) -> dict[str, complex]:
        return {name: values[index] for name, values in self.coefficients.items()}

    def _one_by_one(self) -> Solution:
        """The fields themselves are the basis."""
        _, distinct, which = np.unique(self.frequency, return_index=True, return_inverse=True)
        fields = [Factor(self.system, self._at(index)).solve(self.loads) for index in distinct]
        basis = np.hstack(fields)
        picks = np.hsplit(np.eye(basis.shape[1]), len(fields))
        weights = np.array(picks)[which]
        losses = term_losses(project(self.system.groups, basis), self.coefficients, weights)
        return Solution(basis, weights, self.loads.T @ basis @ weights, losses)

    def _moments(self, rising: Array, place: int, on_real_axis: bool) -> Array:
        """The field and its derivatives at one of the `rising` frequencies, as real rows (n·W, size)."""
        neighbour = place - 1 if place else 1
        here, beside = self._at(rising[place]), self._at(rising[neighbour])
        if on_real_axis:
            here = {name: abs(value) for name, value in here.items()}
            beside = {name: abs(value) for name, value in beside.items()}
        slopes = {name: beside[name] - here[name] for name in here if beside[name] != here[name]}
        factor = Factor(self.system, here)
        fields = [factor.solve(self.loads)]
        while len(fields) < (_REAL_MOMENTS if on_real_axis else _COMPLEX_MOMENTS):
            scale = np.abs(fields[-1]).max() or 1
            load = self.system.apply(slopes, fields[-1] / scale)
            fields.append(factor.solve(load))
        return np.array([field.view(float).T for field in fields]).reshape(-1, self.system.size)

    def _basis(self, points: list[Array]) -> Array:
        """Orthonormal, with all the points' judged columns last."""
        judged = _JUDGED * self.loads.shape[1]
        rows = [moments[:-judged] for moments in points] + [moments[-judged:] for moments in points]
        basis = _orthonormal(np.vstack(rows).T)
        basis[self.system.grounded] = 0
        return basis

    def _reduced(self, basis: Array, forms: dict[str, Array], indices: Array | slice) -> Solution:
        """At some of the frequencies. The basis may be the first columns of the one that gave the `forms`."""
        size = basis.shape[1]
        forms = {name: form[:size, :size] for name, form in forms.items()}
        coefficients = {name: self.coefficients[name][indices] for name in forms}
        loads = basis.T @ self.loads
        terms = np.array(list(forms.values()), complex)
        weights = solve_reduced(terms, np.column_stack(list(coefficients.values())), loads)
        return Solution(basis, weights, loads.T @ weights, term_losses(forms, coefficients, weights))

    def _errors(self, basis: Array, forms: dict[str, Array], points: int, indices: Array) -> Array:
        """The largest relative change in inductance or loss without the last derivatives, for any currents."""
        judged = _JUDGED * self.loads.shape[1] * points
        better = self._reduced(basis, forms, indices)
        worse = self._reduced(basis[:, :-judged], forms, indices)
        loss = sum(better.losses.values(), self.own_loss[indices]).real
        other_loss = sum(worse.losses.values(), self.own_loss[indices]).real
        in_inductance = np.linalg.solve(better.linkage, (better.linkage - worse.linkage).real)
        in_loss = np.linalg.solve(loss, loss - other_loss)
        return np.abs([in_inductance, in_loss]).max((0, 2, 3))


def _orthonormal(columns: Array) -> Array:
    """Q of the QR factors of tall `columns`, which it overwrites.

    LAPACK's recursive form, Q = I − V·T·Vᵀ, takes a third of the time of `scipy.linalg.qr`.
    """
    count = columns.shape[1]
    # Where columns depend on each other, Q makes up for it in its first rows. Those must not be grounded unknowns.
    both_ends = np.r_[:count, -count:0]
    columns[both_ends] = columns[both_ends[::-1]]
    vectors, triangle, _ = dgeqrt(count, columns, overwrite_a=True)
    vectors[:count] = np.tril(vectors[:count], -1) + np.eye(count)
    orthonormal = vectors @ (-triangle @ vectors[:count].T)
    orthonormal[:count] += np.eye(count)
    orthonormal[both_ends] = orthonormal[both_ends[::-1]]
    return orthonormal
