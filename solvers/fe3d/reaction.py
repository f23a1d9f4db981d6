"""What the cores add to the windings' inductance, at any permeability.

The wires' field in empty space is free of curl within a core, so there it is ∇ψ + c·h. Here h = θ̂ / 2πr is the field
that circles a ring, and c the current through its hole. The whole field is ∇u + c·h in a core, and the wires' own plus
∇(u − ψ) in the air. No large terms cancel, however high the permeability.

Let K be the stiffness matrix of empty space, and χ the susceptibility. With X = ∫ ∇v·χ∇u and x = ∫ ∇v·χh in the cores,

    (K + X) u = f = Kψ − c·x,        ΔL / μ0 = ψᵀKψ − fᵀu + c² ∫ h·χh.

ΔL is stationary in u, so its error is the square of the field's. A sweep projects on a few real solutions, which keeps
it symmetric and passive.

Shapes: N nodes, S sources, F frequencies, C cores, R terms of χ in all cores, J basis vectors.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import SolveError
from emdesign.solvers.fe3d.domain import Domain
from emdesign.solvers.fe3d.multigrid import Multigrid
from emdesign.solvers.fe3d.susceptibility import Susceptibility
from emdesign.solvers.projection import real_times, solve_reduced, symmetric_part

_RESIDUAL = 3e-4  # of the load, that a projected solution may leave: ΔL is then good to 1e-7
_FIRST_RESIDUAL = 0.1  # the same for a source that is added later, and is refined once its amplitude is known
_SOLVED = 1e-5  # the same for the solve of a new basis vector
_CHECKED_FREQUENCIES = 24  # two to an octave, where the permeability falls by 4,000 times
_MOST_ROUNDS = 40  # it only ends an iteration that has stalled
_DEPENDENT = 1e-20  # the share of its energy, below which a vector adds only rounding to the basis
# No source's load counts as less than this share of the largest, or of an ampere times the cores' size.
_LEAST_SHARE, _LEAST_LOAD = 1e-6, 1e-9
_LEAST_VARIANCE = 1e-30  # leaves equal weights where a field is uniform

Frequencies = slice | list[int]  # rows of the arrays over frequency
ALL = slice(None)


class Reaction:
    """The solution for some sources, at all frequencies.

    Args:
        domain: The meshed cores and air.
        potential: (N, S), the sources' ψ.
        linked: (C, S), their currents c through each core's hole.
        susceptibilities: One for each core.
    """

    def __init__(
        self, domain: Domain, potential: Array, linked: Array, susceptibilities: Sequence[Susceptibility]
    ) -> None:
        self.domain = domain
        self.potential = potential
        self.linked = linked
        self.susceptibilities = susceptibilities
        self._load = domain.stiffness @ potential  # Kψ
        self._unbiased = np.column_stack([each.unbiased for each in susceptibilities])  # (F, C)

        self._coefficients = np.hstack([each.coefficients for each in susceptibilities])  # (F, R)
        self._matrices = [matrix for each in susceptibilities for matrix in each.matrices()]  # X
        term_counts = [len(each.terms) for each in susceptibilities]
        self._term_core = np.repeat(np.arange(len(susceptibilities)), term_counts)  # (R,)
        loop_terms = [term for each in susceptibilities for term in _loop_terms(each)]
        self._loop_loads, self._loop_energies = map(np.array, zip(*loop_terms, strict=True))  # x (R, N), ∫ h·χh (R,)

        self.basis = np.zeros((len(potential), 0))  # (N, J), orthonormal in K
        self._projected = np.zeros((len(self._matrices), 0, 0))  # (R, J, J): X on the basis
        self._solver: tuple[Array, Multigrid] | None = None
        self.converge(_representative(self._unbiased), np.eye(potential.shape[1]))

    def add_sources(self, potential: Array, row: int) -> None:
        """Add sources with a `potential` (N, n) and no linked current, solved roughly at the frequency of a `row`."""
        count = potential.shape[1]
        self.potential = np.hstack([self.potential, potential])
        self.linked = np.pad(self.linked, ((0, 0), (0, count)))
        self._load = np.hstack([self._load, self.domain.stiffness @ potential])
        each_source = np.eye(self.potential.shape[1])
        self.converge([row], each_source[:, -count:], _FIRST_RESIDUAL)

    @property
    def _term_currents(self) -> Array:
        """(R, S): c in each term's core."""
        return self.linked[self._term_core]

    def _projected_load(self, rows: Frequencies) -> Array:
        """(F, J, S): f on the basis."""
        loop_loads = (self._loop_loads @ self.basis)[..., None] * self._term_currents[:, None]
        return self.basis.T @ self._load - np.tensordot(self._coefficients[rows], loop_loads, 1)

    def amplitudes(self, rows: Frequencies = ALL) -> Array:
        """(F, J, S): u is `basis` times these, at the frequencies of some `rows`."""
        identity = np.eye(self.basis.shape[1])
        terms = np.concatenate([identity[None], self._projected])
        coefficients = np.insert(self._coefficients[rows], 0, 1, axis=1)
        return solve_reduced(terms, coefficients, self._projected_load(rows))

    def permeance(self, rows: Frequencies = ALL) -> Array:
        """(F, S, S): ΔL / μ0 at the frequencies of some `rows`. It is complex in a lossy core."""
        of_sources = self.potential.T @ self._load
        of_solution = self._projected_load(rows).mT @ self.amplitudes(rows)
        currents = self._term_currents
        loop_energies = self._coefficients[rows] * self._loop_energies
        of_loops = currents.T * loop_energies[:, None] @ currents
        return symmetric_part(of_sources - of_solution + of_loops)

    def loss_permeances(self) -> Array:
        """(C, F, S, S): Re ∫ H*·(Im χ) H over each core. They sum to the imaginary part of `permeance`."""
        amplitudes = self.amplitudes()
        shares = np.zeros((len(self.linked), *self.permeance().shape))
        for term, core in enumerate(self._term_core):
            currents = self.linked[core]
            of_gradients = amplitudes.conj().mT @ self._projected[term] @ amplitudes
            overlaps = self._loop_loads[term] @ self.basis @ amplitudes
            mixed = overlaps[..., None] * currents
            of_loop = self._loop_energies[term] * np.outer(currents, currents)
            energy = (of_gradients + mixed + mixed.mT + of_loop).real
            shares[core] += self._coefficients[:, term, None, None].imag * energy
        return shares

    def flux(self, index: int, direction: Array, integrals: Callable[[Array], Array]) -> Array:
        """(F, K, S): some integrals of the flux density in one core.

        Args:
            index: Of the core.
            direction: (E, Q, 3), which B is multiplied by.
            integrals: A real, linear map of such products, from (E, Q, n) to (K, n).
        """
        core, susceptibility = self.domain.cores[index], self.susceptibilities[index]
        polarised = [susceptibility.times(term, direction) for term in susceptibility.terms]
        directions = np.stack([direction, *polarised], axis=-1)
        fields = chain(map(core.elements.gradient, self.basis.T), [core.loop_field])
        products = (np.einsum("eqk,eqkd->eqd", field, directions) for field in fields)
        values = np.array([integrals(product) for product in products]).T  # (1 + terms, K, J + 1)
        per_amplitude = values[0] + np.tensordot(susceptibility.coefficients, values[1:], 1)
        of_gradients = per_amplitude[..., :-1] @ self.amplitudes()
        of_loop = per_amplitude[..., -1:] * self.linked[index]
        return MU0 * (of_gradients + of_loop)

    @cached_property
    def images(self) -> Array:
        """(F, C): the strength of a wire's image in each core, taken where the sources' field varies the most."""
        strengths = []
        for susceptibility in self.susceptibilities:
            elements = susceptibility.core.elements
            variance = np.full(len(elements.cells), _LEAST_VARIANCE)
            for potential in self.potential.T:
                variance += elements.gradient(potential).var(axis=1).sum(axis=1)
            strengths.append(susceptibility.image(elements.volumes * variance[:, None]))
        return np.column_stack(strengths)

    def converge(self, rows: list[int], mixes: Array, tolerance: float = _RESIDUAL) -> None:
        """Grow the basis by the correction of the worst solution, until all are good enough.

        Args:
            rows: Of the frequencies to check.
            mixes: (S, n), the combinations of sources to check.
            tolerance: Of each residual, relative to its load.
        """
        mixes = mixes / self._load_norms(rows, mixes)
        for _ in range(_MOST_ROUNDS):
            residuals = ((self._residual(row, mixes), row) for row in rows)
            residual, row = max(residuals, key=lambda each: _norms(each[0]).max())
            errors = _norms(residual)
            if errors.max() < tolerance:
                return
            for mix in np.flatnonzero(errors >= tolerance):
                load = _largest_real_part(residual[:, mix])
                correction = self._solver_near(row).solve(load, _SOLVED / min(errors[mix], 1))
                self._extend_basis(correction)
        raise SolveError("the core's response did not converge over the band. Is its permeability passive?")

    def _load_norms(self, rows: list[int], mixes: Array) -> Array:
        """(n,). A source with next to no potential is measured by its c·x, or against the other sources."""
        loop_norms = _norms(self._loop_loads.T)[:, None] * abs(self._term_currents @ mixes)
        of_loops = abs(self._coefficients[rows]) @ loop_norms
        norms = _norms(self._load @ mixes) + of_loops.max(axis=0)
        return norms + _LEAST_SHARE * norms.max() + _LEAST_LOAD * self.domain.unit

    def _residual(self, row: int, mixes: Array) -> Array:
        """(N, n): f − (K + X)u."""
        coefficients = self._coefficients[row]
        solution = real_times(self.basis, self.amplitudes([row])[0] @ mixes)
        loop_weights = coefficients[:, None] * self._term_currents @ mixes
        residual = real_times(self._load, mixes) - real_times(self._loop_loads.T, loop_weights)
        residual -= real_times(self.domain.stiffness, solution)
        for coefficient, matrix in zip(coefficients, self._matrices, strict=True):
            residual -= coefficient * real_times(matrix, solution)
        return residual

    def _solver_near(self, row: int) -> Multigrid:
        """The solver of a real problem that is like the one at this frequency."""
        unbiased = self._unbiased[row]
        if self._solver is None or (self._solver[0] != unbiased).any():
            magnetic = [each.magnitude(row) for each in self.susceptibilities]
            self._solver = unbiased, self.domain.solver(magnetic)
        return self._solver[1]

    def _extend_basis(self, solution: Array) -> None:
        """By Gram and Schmidt's method, applied twice against rounding."""
        stiffness = self.domain.stiffness
        fresh = solution
        for _ in range(2):
            overlaps = self.basis.T @ (stiffness @ fresh)
            fresh = fresh - self.basis @ overlaps
        energy = fresh @ (stiffness @ fresh)
        if energy <= _DEPENDENT * solution @ (stiffness @ solution):
            return
        fresh = fresh / np.sqrt(energy)
        self.basis = np.column_stack([self.basis, fresh])
        border = np.array([matrix @ fresh for matrix in self._matrices]) @ self.basis
        self._projected = np.pad(self._projected, ((0, 0), (0, 1), (0, 1)))
        self._projected[:, -1, :] = border
        self._projected[:, :, -1] = border


def _loop_terms(susceptibility: Susceptibility) -> list[tuple[Array, float]]:
    """x (N,) and ∫ h·χh of each term."""
    core = susceptibility.core
    terms = []
    for weights in susceptibility.terms:
        polarised = susceptibility.times(weights, core.loop_field)
        energy = core.elements.integral(polarised, core.loop_field)
        # In a uniform body of revolution x is 0. The mesh's own error in it would be multiplied by χ.
        load = np.zeros(core.elements.unknowns) if susceptibility.is_uniform else core.elements.load(polarised)
        terms.append((load, energy))
    return terms


def _norms(columns: Array) -> Array:
    return np.linalg.norm(columns, axis=0)


def _largest_real_part(vector: Array) -> Array:
    """The real part of a complex vector, once it is turned to the phase at which that is largest."""
    phase = np.angle(vector @ vector) / 2
    return (vector * np.exp(-1j * phase)).real.copy()


def _representative(susceptibilities: Array) -> list[int]:
    """The first row of the susceptibilities (F, C), and others that lie evenly along their path in ln μ."""
    order = np.argsort(abs(susceptibilities).sum(axis=1))
    log_permeabilities = np.log(susceptibilities[order] + 1)
    steps = abs(np.diff(log_permeabilities, axis=0)).max(axis=1)
    path = np.r_[0, np.cumsum(steps)]
    stops = np.searchsorted(path, np.linspace(0, path[-1], _CHECKED_FREQUENCIES))
    rows = np.r_[0, order[stops.clip(max=len(path) - 1)]]
    _, distinct = np.unique(susceptibilities[rows], axis=0, return_index=True)
    return list(rows[distinct])
