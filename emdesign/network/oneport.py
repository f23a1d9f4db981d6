"""A two-terminal network of positive resistors, inductors and capacitors, which is therefore passive."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array

UNITS = {"R": "Ω", "L": "H", "C": "F"}


class Element(NamedTuple):
    kind: str  # R, L or C
    first: str
    second: str
    value: float


def powers(frequency: Array) -> Array:
    """(3, F): 1, 1/s and s, for frequencies above 0 Hz."""
    omega = 2 * np.pi * np.asarray(frequency, float)
    basis = np.zeros((3, *omega.shape), complex)
    basis.real[0] = 1
    basis.imag[1] = -1 / omega
    basis.imag[2] = omega
    return basis


@dataclass(frozen=True)
class OnePort:
    """A chain of sections in series (Foster's first form), bridged by branches in parallel (his second).

    A row of `sections` holds 1/R, 1/L and C of elements in parallel, and a row of `branches` R, 1/C and L of elements
    in series. A zero leaves the element out.
    """

    sections: Array  # (n, 3)
    branches: Array = field(default_factory=lambda: np.zeros((0, 3)))

    def impedance(self, frequency: Array) -> Array:
        """(F,), for frequencies above 0 Hz."""
        basis = powers(frequency)
        of_chain = 1 / self._chain(basis) if len(self.sections) else 0
        of_branches = 1 / (self.branches @ basis)
        return 1 / (of_chain + of_branches.sum(axis=0))

    def _chain(self, basis: Array) -> Array:
        """The impedance of the sections alone."""
        admittances = self.sections @ basis
        return np.sum(1 / admittances, axis=0)

    @property
    def rows(self) -> Array:
        """The sections, and then the branches."""
        return np.vstack([self.sections, self.branches])

    @property
    def values(self) -> Array:
        """The entries of `rows` that are not zero."""
        return self.rows[self.rows > 0]

    def with_rows(self, rows: Array) -> "OnePort":
        count = len(self.sections)
        return OnePort(rows[:count], rows[count:])

    def without_empty_rows(self) -> "OnePort":
        sections, branches = self.sections, self.branches
        return OnePort(sections[sections.any(axis=1)], branches[branches.any(axis=1)])

    def with_values(self, values: Array) -> "OnePort":
        rows = self.rows
        rows[rows > 0] = values
        return self.with_rows(rows)

    def scaled(self, factor: float) -> "OnePort":
        """With so many times the impedance."""
        return OnePort(self.sections / factor, self.branches * factor)

    def leverage(self, frequency: Array) -> tuple[Array, Array]:
        """The change of ln Z with an impedance added to the chain, and with an admittance added across it."""
        whole = self.impedance(frequency)
        chain = self._chain(powers(frequency))
        return whole / chain**2, -whole

    def sensitivities(self, frequency: Array) -> Array:
        """(values, F): the change of ln Z with the logarithm of each value."""
        rows, basis = self.rows, powers(frequency)
        count = len(self.sections)
        inverses = 1 / (rows @ basis)  # each section's impedance, and each branch's admittance
        chain = inverses[:count].sum(0)
        whole = 1 / (1 / chain + inverses[count:].sum(0))
        by_row = inverses**2 * whole
        by_row[:count] *= -1 / chain**2
        row, column = np.nonzero(rows)
        return np.asarray(by_row[row] * rows[row, column, None] * basis[column])

    def elements(self, first: str = "1", second: str = "2", prefix: str = "n") -> Iterator[Element]:
        """The netlist between two nodes. Inner nodes' names start with `prefix`."""
        inner = [f"{prefix}{k}" for k in range(1, len(self.sections))]
        for ends, row in zip(pairwise([first, *inner, second]), self.sections, strict=False):
            for kind, value in zip("RLC", row, strict=True):
                if value:
                    yield Element(kind, *ends, value if kind == "C" else 1 / value)
        for k, row in enumerate(self.branches):
            present = [(kind, value) for kind, value in zip("RCL", row, strict=True) if value]
            inner = [f"{prefix}b{k}_{j}" for j in range(1, len(present))]
            for ends, (kind, value) in zip(pairwise([first, *inner, second]), present, strict=False):
                yield Element(kind, *ends, 1 / value if kind == "C" else value)
