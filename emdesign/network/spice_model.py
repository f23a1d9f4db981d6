"""A maker's linear SPICE subcircuit as a part, solved by modified nodal analysis."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.network.parts import REFERENCE, Measured
from emdesign.network.spice_library import GROUND, SpiceElement, flattened_subcircuit

MOST_BYTES = 20_000_000
_LEAK = 1e-15  # siemens from each node to earth, and ohms in each branch, so that none is left undetermined at 0 Hz
_AT_ONCE = 2_000_000  # entries of the matrices that are solved together
_KEPT_GRIDS = 8  # of frequencies: a search asks for the same few again and again


@dataclass(frozen=True)
class SpiceModel(Measured):
    """`scattering` is exact at any frequency. The table holds only the lowest, from which its nature is told."""

    solve: Callable[[Array], Array] = field(kw_only=True)

    def check_covers(self, frequency: Array) -> None:
        pass

    def extended(self) -> "SpiceModel":
        return self

    def scattering(self, frequency: Array) -> Array:
        return self.solve(frequency)


class SpiceEquations:
    """(G + s·C)·x = b, where x holds the nodes' voltages and the currents of L, V, E and H.

    Each voltage or current is held as the row that picks it from x, so an element's stamp is an outer product.
    """

    def __init__(self, pins: list[str], elements: list[SpiceElement]) -> None:
        self.pins = pins
        named = pins + [node for element in elements for node in element.nodes]
        nodes = [node for node in dict.fromkeys(named) if node != GROUND]
        self._branches = {element.name: element for element in elements if _has_own_current(element)}
        size = len(nodes) + len(self._branches)
        of_nodes, of_branches = np.split(np.eye(size), [len(nodes)])
        self._voltage = dict(zip(nodes, of_nodes, strict=True))
        self._voltage[GROUND] = np.zeros(size)
        self._current = dict(zip(self._branches, of_branches, strict=True))

        signs = of_nodes.sum(axis=0) - of_branches.sum(axis=0)
        self._real = _LEAK * np.diag(signs)
        self._reactive = np.zeros((size, size))
        for element in elements:
            for name in set(element.refers_to) - self._current.keys():
                raise InputError(f"{element.name} refers to {name}, which is no inductor or voltage source.")
            if element.kind == "k":
                self._stamp_coupling(element)
            else:
                self._stamp(element)

        is_earthed = any(GROUND in element.nodes for element in elements if element.kind in "rlc")
        if len(pins) == 2 and not is_earthed:
            self._ports = self._between(*pins)[:, None]
            second = self._voltage[pins[1]]
            self._real += np.outer(second, second)  # It floats, so a pin may be tied to earth.
        else:
            self._ports = np.transpose([self._voltage[pin] for pin in pins])
        self._real += self._ports @ self._ports.T / REFERENCE
        self._solved: dict[bytes, Array] = {}

    def _between(self, first: str, second: str) -> Array:
        return self._voltage[first] - self._voltage[second]

    def _stamp_coupling(self, coupling: SpiceElement) -> None:
        first, second = coupling.refers_to
        product = self._branches[first].value * self._branches[second].value
        mutual = coupling.value * np.sqrt(abs(product))
        one_way = np.outer(self._current[first], self._current[second])
        self._reactive -= mutual * (one_way + one_way.T)

    def _stamp(self, element: SpiceElement) -> None:
        across = self._between(*element.nodes[:2])
        # F and H follow a current, E and G another voltage, and any other element its own.
        control = self._current[element.refers_to[0]] if element.refers_to else self._between(*element.nodes[-2:])
        current = self._current.get(element.name)
        if current is None:
            matrix = self._reactive if element.kind == "c" else self._real
            gain = 1 / element.value if element.kind == "r" else element.value
            matrix += gain * np.outer(across, control)
            return
        self._real += np.outer(across, current) + np.outer(current, across)
        if element.kind == "l":
            self._reactive -= element.value * np.outer(current, current)
        elif element.kind in "eh":
            self._real -= element.value * np.outer(current, control)

    def __call__(self, frequency: Array) -> Array:
        """S (..., F, ports, ports)."""
        key = frequency.tobytes()
        if key not in self._solved:
            self._solved = dict(list(self._solved.items())[-_KEPT_GRIDS:])
            entries = frequency.size * self._real.size
            pieces = np.array_split(frequency.ravel(), 1 + entries // _AT_ONCE)
            self._solved[key] = np.concatenate([self._scattering(piece) for piece in pieces])
        s = self._solved[key]
        return s.reshape(*frequency.shape, *s.shape[1:])

    def _scattering(self, frequency: Array) -> Array:
        matrix = self._real + 2j * np.pi * frequency[:, None, None] * self._reactive
        try:
            voltages = self._ports.T @ np.linalg.solve(matrix, self._ports)
        except np.linalg.LinAlgError:
            raise InputError("a subcircuit's equations have no solution. Is there a loop of voltage sources?") from None
        return np.asarray(2 / REFERENCE * voltages - np.eye(self._ports.shape[1]))


def _has_own_current(element: SpiceElement) -> bool:
    is_short = element.kind == "r" and not element.value
    return is_short or element.kind in "lveh"


def read_subcircuit(path: Path, name: str = "") -> SpiceEquations:
    """The subcircuit of that `name`, or the only one in the file that no other uses."""
    if not path.is_file() or path.stat().st_size > MOST_BYTES:
        raise InputError(f"{path} does not exist, or is beyond the limit of {MOST_BYTES // 10**6} MB.")
    text = path.read_text("utf-8-sig", errors="replace")
    try:
        return SpiceEquations(*flattened_subcircuit(text, name))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
