"""What a circuit is made of.

Values may be arrays over a batch of designs. They are broadcast against the frequencies, whose axis comes last.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from emdesign import units
from emdesign.arrays import Array
from emdesign.errors import InputError

EARTH = "earth"
REFERENCE = 50.0  # ohms, of every port
_IN_SERIES = 0.1  # S11 + S21 is 1 for a part in series, to within this
_MODAL = 0.02  # the most that modes may miss an entry of S by
_NO_SHORT = 1e-12  # keeps the admittance of an ideal short finite
_ADDED_PER_DECADE = 40  # points below a file's own, between which the cubic then follows a capacitor
_ROUNDING = 1e-9  # relative: a frequency so near to a file's end lies within it


@dataclass(frozen=True)
class Branch:
    """R, L and perhaps C in series: a resistor, an inductor with its ESR, a capacitor with its ESR and ESL."""

    name: str
    nodes: tuple[str, ...]
    resistance: float | Array = 0.0
    inductance: float | Array = 0.0
    capacitance: float | Array | None = None

    def impedance(self, frequency: Array) -> Array:
        """Of the resistance and inductance alone."""
        return self.resistance + 2j * np.pi * frequency * self.inductance

    def admittance(self, frequency: Array) -> Array:
        if self.capacitance is None:
            return 1 / self.impedance(frequency)
        ideal = 2j * np.pi * frequency * self.capacitance
        return ideal / (1 + ideal * self.impedance(frequency))


@dataclass(frozen=True)
class Block:
    """A part of n terminals. `admittance` (..., F, n, n) gives the currents into them from their voltages to earth.

    `windings` (..., F, W, W) is the admittance of its windings alone, which a `Mutual` needs. Winding k runs from
    node 2k to node 2k + 1.
    """

    name: str
    nodes: tuple[str, ...]
    admittance: Callable[[Array], Array]
    windings: Callable[[Array], Array] | None = None


@dataclass(frozen=True)
class StrayCapacitance(Block):
    """Capacitors between its nodes, and from them to earth, as one nodal `matrix` (..., n, n)."""

    matrix: Array = field(kw_only=True)

    @classmethod
    def of(cls, name: str, nodes: tuple[str, ...], matrix: Array) -> "StrayCapacitance":
        return cls(name, nodes, lambda frequency: 2j * np.pi * frequency[..., None, None] * matrix, matrix=matrix)

    def to_earth(self) -> list[Branch]:
        """What it is while all its nodes are at one potential."""
        shares = np.moveaxis(self.matrix.sum(-1), -1, 0)
        return [Branch(self.name, (node, EARTH), capacitance=c) for node, c in zip(self.nodes, shares, strict=True)]


@dataclass(frozen=True)
class Mutual:
    """Inductance that is added between current paths: path i gains the voltage jω·Σ M_ij·I_j. Several add up.

    Attributes:
        paths: Each is a part's name and a winding's number, which is 0 for a part of two terminals. Its current is
            counted from its first node to its second.
        inductance: M (..., n, n), symmetric, whose leading axes are broadcast against the frequencies; or a function
            that gives it for them. The diagonal adds to a path's own inductance, and an imaginary part is loss.
    """

    name: str
    paths: tuple[tuple[str, int], ...]
    inductance: Array | Callable[[Array], Array]
    nodes: tuple[str, ...] = ()  # It has none of its own.

    def impedance(self, frequency: Array) -> Array:
        """(..., F, n, n)."""
        inductance = self.inductance(frequency) if callable(self.inductance) else self.inductance
        return 2j * np.pi * frequency[..., None, None] * inductance


@dataclass(frozen=True)
class Measured:
    """A part known by its S-parameters (F, n, n) for `REFERENCE`. Each of its ports lies between a node and earth.

    A one-port lies between two nodes.
    """

    name: str
    nodes: tuple[str, ...]
    frequency: Array
    s: Array

    def __post_init__(self) -> None:
        ports = self.s.shape[-1]
        if len(self.nodes) != max(ports, 2):
            raise InputError(f"{self.name} has {len(self.nodes)} nodes, but its file needs {max(ports, 2)}.")

    @property
    def incidence(self) -> Array:
        """(nodes, ports)."""
        return np.array([[1.0], [-1.0]]) if self.s.shape[-1] == 1 else np.eye(len(self.nodes))

    @property
    def has_two_terminals(self) -> bool:
        """Whether it is a one-port, or a two-port in series."""
        ports = self.s.shape[-1]
        is_in_series = np.abs(self.s[0].sum(axis=-1) - 1).max() < _IN_SERIES
        return ports == 1 or (ports == 2 and is_in_series)

    def capacitors(self) -> list[Branch]:
        """What a part of one or two ports is at low frequencies, if its lowest above zero shows a capacitor."""
        if self.s.shape[-1] > 2:
            return []
        row = 1 if self.frequency[0] == 0 and len(self.frequency) > 1 else 0
        lowest = self.frequency[row]
        (admittance,) = self.admittance(np.array([lowest]))
        if admittance.imag <= abs(admittance.real):
            return []
        reactance = (1 / admittance).imag
        return [Branch(self.name, self.nodes, capacitance=-1 / (2 * np.pi * lowest * reactance))]

    def extended(self) -> "Measured":
        """Down to 1 Hz, with each mode as the resistor and inductor or capacitor that its lowest frequency shows.

        A part that has no such modes, as one that is not symmetric, stays as it is.
        """
        lowest, s = self.frequency[0], self.s[0]
        symmetric = s + s.T
        mixture = symmetric.real + np.pi * symmetric.imag  # Any mixture has the modes' own axes.
        axes = np.linalg.eigh(mixture).eigenvectors
        reflections = np.diag(axes.T @ s @ axes)
        is_modal = np.abs(axes * reflections @ axes.T - s).max() <= _MODAL
        if lowest <= 1 or len(self.frequency) < 2 or not is_modal:
            return self
        count = 2 + int(_ADDED_PER_DECADE * np.log10(lowest))
        below = np.geomspace(1, lowest, count)[:-1]
        z = (1 + reflections) / (1 - reflections + _NO_SHORT)
        # An inductor's reactance goes as f, and a capacitor's as 1/f.
        trend = (below[:, None] / lowest) ** np.sign(z.imag)
        z = np.abs(z.real) + 1j * z.imag * trend
        reflections = (z - 1) / (z + 1)
        added = axes * reflections[:, None, :] @ axes.T
        return replace(self, frequency=np.append(below, self.frequency), s=np.concatenate([added, self.s]))

    def check_covers(self, frequency: Array) -> None:
        low, high = self.frequency[0], self.frequency[-1]
        if frequency.min() < low * (1 - _ROUNDING) or frequency.max() > high * (1 + _ROUNDING):
            covered, needed = (_span(each) for each in (self.frequency, frequency))
            raise InputError(
                f"the file of {self.name} covers {covered}, but {needed} is needed. "
                "Narrow [band] and the filter's limits, or measure further."
            )

    def scattering(self, frequency: Array) -> Array:
        """(..., F, n, n), interpolated by a cubic that is local, and never extrapolated."""
        self.check_covers(frequency)
        if len(self.frequency) == 1:
            return np.broadcast_to(self.s[0], (*frequency.shape, *self.s.shape[1:]))
        within = np.clip(frequency, self.frequency[0], self.frequency[-1])
        return np.asarray(self._curve(within) @ [1, 1j])

    def admittance(self, frequency: Array) -> Array:
        """(..., F) of a part of two terminals, from one to the other."""
        s = self.scattering(frequency)
        s11 = s[..., 0, 0]
        if s.shape[-1] == 1:
            return np.asarray((1 - s11) / (1 + s11 + _NO_SHORT) / REFERENCE)
        s12, s21, s22 = s[..., 0, 1], s[..., 1, 0], s[..., 1, 1]
        determinant = (1 + s11) * (1 + s22) - s12 * s21
        return np.asarray(2 * s21 / (determinant + _NO_SHORT) / REFERENCE)

    @cached_property
    def _curve(self) -> Callable[[Array], Array]:
        from scipy.interpolate import Akima1DInterpolator

        return Akima1DInterpolator(self.frequency, np.stack([self.s.real, self.s.imag], -1))


Part = Branch | Block | Measured | Mutual


def _span(frequency: Array) -> str:
    return " to ".join(dict.fromkeys(units.show(float(each), "Hz") for each in (frequency.min(), frequency.max())))
