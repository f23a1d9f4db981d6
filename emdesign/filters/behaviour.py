"""A modelled part at its terminals, as a vector of quantities that change smoothly with frequency and design.

The admittance is A·Y·Aᵀ + s·(C − Σ w·c·cᵀ), where Y is the windings', and each inner resonance has the couplings c
and the weight w = s²/(s² + p). Resonances arise only once these are put together, so ln Y (by modes), ln p, c·cᵀ and C
may be interpolated between frequencies, between permeabilities and between designs.

Ledgers store the vector, so its order and the constants here belong to their format. It holds a complex table, row by
row with a column for each node of frequency, and then c·cᵀ (E, K) in picofarads. The table's rows are:

- M for the upper triangle of Y between the modes: ln Y_ii on the diagonal, and Y_ij / √(Y_ii·Y_jj) beside it;
- E for the upper triangle of C, in picofarads;
- K for ln p.

Shapes: n designs, N nodes of frequency, F frequencies, W windings, K resonances; M and E as above.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.numerics import lagrange_matrix
from emdesign.solvers.ladder import Terminals, winding_ends

NODES_A_DECADE = 12
NEARLY_DIRECT = 1e-9  # hertz: it stands for zero under a logarithm
_CUBIC = 4  # nodes of each interpolating polynomial
_LEAST_SPACING = 0.4  # of a band's step: two nodes that lie closer would make the cubic ill-conditioned
_SIGNIFICANT_WEIGHT = 0.1  # from which a resonance is followed on its own
_DISTANT_POLE = 1e22  # p of a resonance that the part lacks: at 16 GHz, above any band
_PICO = 1e-12


def frequency_nodes(exact: list[float], bands: list[tuple[float, float]]) -> Array:
    """The rising frequencies at which parts are solved.

    Args:
        exact: Frequencies that become nodes themselves.
        bands: The ends of each band, between which come enough nodes to interpolate on.
    """
    wanted = [*exact, *np.ravel(bands)]
    nodes = np.unique(np.maximum(wanted, NEARLY_DIRECT))
    for low, high in bands:
        decades = np.log10(high / low)
        candidates = np.geomspace(low, high, _CUBIC + int(NODES_A_DECADE * decades))
        step = np.log(candidates[1] / low)
        spacing = np.abs(np.log(candidates[:, None] / nodes)).min(axis=1)
        nodes = np.union1d(nodes, candidates[spacing > _LEAST_SPACING * step])
    return nodes


@dataclass(frozen=True)
class _Quantities:
    """What a vector holds. Several vectors add a leading axis."""

    modal: Array  # (M, N)
    capacitance: Array  # (E, N)
    log_poles: Array  # (K, N)
    residues: Array  # (E, K): c·cᵀ

    def packed(self) -> Array:
        table = np.vstack([self.modal, self.capacitance, self.log_poles])
        return np.concatenate([table.ravel().view(float), self.residues.ravel()])


@dataclass(frozen=True)
class VectorLayout:
    """Where each quantity stands in the vector. A pair of chokes has two `cores`."""

    nodes: tuple[float, ...]
    windings: int
    cores: int = 1

    @property
    def least(self) -> int:
        """How many resonances every vector has, and so how many the surrogates follow."""
        return 2 * self.windings

    def size(self, resonances: int) -> int:
        """Of a vector with so many `resonances`."""
        entries = len(self._terminal_pairs[0])
        rows = len(self._mode_pairs[0]) + entries + resonances
        return 2 * rows * len(self.nodes) + entries * resonances

    def holds(self, size: int) -> bool:
        """Whether a vector of this `size` can have this layout."""
        return size >= self.size(self.least) and (size - self.size(0)) % (self.size(1) - self.size(0)) == 0

    def noticed(self, part: Terminals) -> int:
        """How many resonances a vector needs, to hold all that are significant at the `part`'s frequencies."""
        largest_weights = np.abs(part.weights).max(axis=0)
        last = np.flatnonzero(largest_weights > _SIGNIFICANT_WEIGHT).max(initial=0)
        return max(self.least, int(last) + 1)

    def vector(self, part: Terminals, resonances: int) -> Array:
        """The vector of one design.

        Args:
            part: Solved at the nodes.
            resonances: How many to keep apart from C. Those that the part lacks lie far away, coupled to nothing.
        """
        rows, columns = self._terminal_pairs
        couplings = part.couplings[:resonances].T
        residues = couplings[rows] * couplings[columns]
        weights = part.weights.T[:resonances]
        capacitance = part.capacitance.T[rows, columns] + residues @ weights
        s = 2j * np.pi * part.frequency
        poles = s**2 * (1 / weights - 1)

        lacking = resonances - len(weights)
        poles = np.pad(poles, ((0, lacking), (0, 0)), constant_values=_DISTANT_POLE)
        residues = np.pad(residues, ((0, 0), (0, lacking)))
        return _Quantities(self._modal(part), capacitance / _PICO, np.log(poles), residues / _PICO).packed()

    def _modal(self, part: Terminals) -> Array:
        """(M, N): the table's rows for the windings' admittance."""
        first, second = self._mode_pairs
        admittance = self._modes @ np.linalg.inv(part.impedance) @ self._modes.T
        log_diagonal = np.log(admittance.diagonal(axis1=1, axis2=2).T)
        log_scale = (log_diagonal[first] + log_diagonal[second]) / 2
        modal = admittance[:, first, second].T * np.exp(-log_scale)
        modal[first == second] = log_diagonal
        return modal

    def shortened(self, vector: Array) -> Array:
        """The `vector` with the `least` resonances. The others join C, where they are exact at the nodes only."""
        held = self._unpacked(vector)
        if len(held.log_poles) == self.least:
            return vector
        kept = slice(self.least)
        merged = slice(self.least, None)
        s = 2j * np.pi * np.array(self.nodes)
        capacitance = held.capacitance - held.residues[:, merged] @ _weights(s, held.log_poles[merged])
        return _Quantities(held.modal, capacitance, held.log_poles[kept], held.residues[:, kept]).packed()

    def admittance(self, vectors: Array, frequency: Array) -> Array:
        """(n, F, 2W, 2W), nodal.

        Args:
            vectors: (n, size).
            frequency: (F,) or (n, F), within the nodes.
        """
        held, modal = self._interpolated(vectors, frequency)
        s = 2j * np.pi * frequency[..., None, :]
        capacitance = held.capacitance - held.residues @ _weights(s, held.log_poles)
        entries = self._modes_to_terminals @ modal + _PICO * s * capacitance
        return np.moveaxis(entries[:, self._entry_numbers], -1, 1)

    def winding_admittance(self, vectors: Array, frequency: Array) -> Array:
        """(n, F, W, W), without capacitance."""
        entries = self._modes_to_terminals @ self._interpolated(vectors, frequency)[1]
        return np.moveaxis(entries[:, self._entry_numbers[::2, ::2]], -1, 1)

    def _interpolated(self, vectors: Array, frequency: Array) -> tuple[_Quantities, Array]:
        """What the vectors hold at the frequencies, and the modes' admittance (n, M, F)."""
        log_frequency = np.log(np.maximum(frequency, NEARLY_DIRECT))
        interpolation = lagrange_matrix(np.log(self.nodes), log_frequency, _CUBIC)
        held = self._unpacked(vectors, interpolation)

        first, second = self._mode_pairs
        diagonal = first == second
        roots = np.exp(held.modal[:, diagonal] / 2)
        held.modal[:, diagonal] = 1
        return held, held.modal * roots[:, first] * roots[:, second]

    def resonances(self, vectors: Array) -> Array:
        """(n, K): about where each resonance of `vectors` (n, size) lies, in hertz."""
        at_highest_node = self._unpacked(vectors).log_poles[..., -1]
        omega = np.exp(at_highest_node.real / 2)
        return np.asarray(omega / (2 * np.pi))

    def _unpacked(self, vectors: Array, interpolation: Array | None = None) -> _Quantities:
        """At the nodes, or at the frequencies that `interpolation` (…, F, N) leads to."""
        *designs, size = vectors.shape
        entries = len(self._terminal_pairs[0])
        resonances = (size - self.size(0)) // (2 * len(self.nodes) + entries)
        table_size = size - entries * resonances
        residues = vectors[..., table_size:].reshape(*designs, entries, resonances)
        table = vectors[..., :table_size].view(complex).reshape(*designs, -1, len(self.nodes))
        if interpolation is not None:
            table = table @ interpolation.mT
        modal_rows = len(self._mode_pairs[0])
        modal, capacitance, log_poles = np.split(table, [modal_rows, modal_rows + entries], axis=-2)
        return _Quantities(modal, capacitance, log_poles, residues)

    @cached_property
    def _modes(self) -> Array:
        """(W, W), orthonormal: each core's common mode, and then its differential ones."""
        from scipy.linalg import helmert

        of_one_core = helmert(self.windings // self.cores, full=True)
        return np.kron(np.eye(self.cores), of_one_core)

    @cached_property
    def _mode_pairs(self) -> tuple[Array, ...]:
        return np.triu_indices(self.windings)

    @cached_property
    def _terminal_pairs(self) -> tuple[Array, ...]:
        return np.triu_indices(2 * self.windings)

    @cached_property
    def _entry_numbers(self) -> Array:
        """(2W, 2W): where each entry of a symmetric matrix stands among the E."""
        rows, columns = self._terminal_pairs
        numbers = np.zeros((2 * self.windings, 2 * self.windings), int)
        numbers[rows, columns] = numbers[columns, rows] = np.arange(len(rows))
        return numbers

    @cached_property
    def _modes_to_terminals(self) -> Array:
        """(E, M): what each entry of the modes' admittance adds to each of the terminals'."""
        terminal_currents = winding_ends(self.windings) @ self._modes.T
        first, second = self._mode_pairs
        rows, columns = (terminal_currents[each] for each in self._terminal_pairs)
        upper = rows[:, first] * columns[:, second]
        lower = rows[:, second] * columns[:, first]
        return np.where(first == second, upper, upper + lower)


def _weights(s: Array, log_poles: Array) -> Array:
    """w = s² / (s² + p)."""
    return s**2 / (s**2 + np.exp(log_poles))


@dataclass(frozen=True)
class Behaviour:
    """Of n designs, or of one that stands for all.

    With a tolerance, `vectors` holds those at nominal, lowest and highest permeability.
    """

    layout: VectorLayout
    vectors: Array  # (n, 1 or 3, size)

    def admittance(self, frequency: Array) -> Array:
        """(n, F, 2W, 2W) at nominal permeability, for a `frequency` (F,) or (n, F)."""
        return self.layout.admittance(self.vectors[:, 0], frequency)

    def winding_admittance(self, frequency: Array) -> Array:
        """(n, F, W, W): the same of the windings alone."""
        return self.layout.winding_admittance(self.vectors[:, 0], frequency)

    def rows(self, rows: Array) -> "Behaviour":
        return self if len(self.vectors) == 1 else replace(self, vectors=self.vectors[rows])

    def take(self, rows: Array) -> "Behaviour":
        """The designs of these `rows`, at nominal permeability alone."""
        return replace(self, vectors=self.vectors[:, :1]).rows(rows)

    def deviated(self, deviations: Array, tolerance: float) -> "Behaviour":
        """Of n·S designs, from a parabola in the logarithm of the permeability.

        Args:
            deviations: (n, S), from −1 to 1: how much of the tolerance each permeability is off by.
            tolerance: Relative, as the lowest and the highest were solved with.
        """
        solved = np.log1p([-tolerance, 0, tolerance])
        weights = lagrange_matrix(solved, np.log1p(tolerance * deviations), len(solved))
        nominal_first = weights[..., [1, 0, 2]]
        vectors = nominal_first @ self.vectors
        return replace(self, vectors=vectors.reshape(deviations.size, 1, -1))
