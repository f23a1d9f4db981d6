"""S-parameters by modified nodal analysis, for all frequencies and a whole batch of part values at once.

Every port is loaded by the reference impedance z0 and driven in turn by 1 A, so that S = 2·V/z0 − 1.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array
from emdesign.network.elimination import Entries, solve_nodal
from emdesign.network.parts import EARTH, REFERENCE, Block, Branch, Measured, Mutual, Part

MOST_NODES, MOST_PORTS = 100, 16
_NEAR_SHORT = 1e-6  # ohms: below this a branch gets a current of its own, as its admittance would swamp the others
MOST_ENTRIES = 4_000_000  # of the matrices that are held at one time

Stamp = tuple[int, int, float | Array]
Drive = Mapping[str, float]


@dataclass(frozen=True)
class Circuit:
    """Each port lies between its node and earth."""

    parts: tuple[Part, ...]
    ports: tuple[str, ...]

    @cached_property
    def nodes(self) -> dict[str, int]:
        """The ports' nodes come first, and earth has none."""
        of_parts = [node for part in self.parts for node in part.nodes if node != EARTH]
        names = dict.fromkeys([*self.ports, *of_parts])
        return {name: index for index, name in enumerate(names)} | {EARTH: -1}

    def scattering(self, frequency: Array) -> Array:
        """(..., F, ports, ports) at frequencies (..., F), which may hold 0."""
        count = len(self.ports)
        at_ports = self.voltages(frequency)[..., :count, :]
        return 2 / REFERENCE * at_ports - np.eye(count)

    def voltages(self, frequency: Array) -> Array:
        """(..., F, nodes, ports): for an ampere into each port in turn."""
        return self.driven(frequency, [{port: 1.0} for port in self.ports], lambda _: 1 / REFERENCE)

    def driven(self, frequency: Array, drives: Sequence[Drive], load: Callable[[Array], Array | float]) -> Array:
        """(..., F, nodes, drives): the nodes' voltages for each drive in turn.

        Args:
            frequency: (..., F).
            drives: Each holds the amperes that flow into some nodes.
            load: Gives, for the frequencies, the admittance from each port to earth.
        """
        frequency = np.asarray(frequency, float)
        size = frequency.size * len(self.nodes) ** 2
        count = min(size // MOST_ENTRIES + 1, frequency.shape[-1])
        if count > 1:
            pieces = np.array_split(frequency, count, axis=-1)
            return np.concatenate([self.driven(piece, drives, load) for piece in pieces], axis=-3)
        entries: Entries = {}
        loads = [(port, port, load(frequency)) for port in range(len(self.ports))]
        for row, column, value in (*loads, *self._stamps(frequency)):
            if row >= 0 and column >= 0:
                place = row, column
                entries[place] = entries[place] + value if place in entries else value
        nodes = [node for node in self.nodes if node != EARTH]
        currents = np.array([[drive.get(node, 0.0) for drive in drives] for node in nodes])
        return solve_nodal(entries, currents, frequency)

    @cached_property
    def mutuals(self) -> list[Mutual]:
        return [part for part in self.parts if isinstance(part, Mutual)]

    @cached_property
    def coupled(self) -> set[str]:
        """The names of the parts that a `Mutual` couples."""
        return {name for mutual in self.mutuals for name, _ in mutual.paths}

    def _stamps(self, frequency: Array) -> Iterator[Stamp]:
        spare = len(self.nodes) - 1  # the first unknown that is no node's voltage
        for part in self.parts:
            nodes = [self.nodes[node] for node in part.nodes]
            if isinstance(part, Mutual) or (isinstance(part, Branch) and part.name in self.coupled):
                continue
            if isinstance(part, Block):
                yield from _block_stamps(nodes, part.admittance(frequency))
            elif isinstance(part, Measured):
                yield from _wave_stamps(part, nodes, spare, frequency)
                spare += part.s.shape[-1]
            elif _is_near_short(part, frequency):
                yield from _current_stamps(part, nodes, spare, frequency)
                spare += 1
            else:
                yield from _path_stamps(nodes, nodes, part.admittance(frequency))
        if self.mutuals:
            paths = self.coupled_paths(frequency)
            ends = [[self.nodes[node] for node in pair] for pair in paths.nodes]
            added = paths.admittance - paths.stamped
            for i, j in np.ndindex(added.shape[-2:]):
                yield from _path_stamps(ends[i], ends[j], added[..., i, j])

    def coupled_paths(self, frequency: Array) -> "CoupledPaths":
        """Every path through the parts that a `Mutual` names. Their admittance Y becomes (1 + Y·Z)⁻¹·Y with its Z."""
        mutuals = self.mutuals
        parts = [part for part in self.parts if part.name in self.coupled and not isinstance(part, Mutual)]
        own = [_path_admittance(part, frequency) for part in parts]
        paths = [(part, k) for part, each in zip(parts, own, strict=True) for k in range(each.shape[-1])]
        names = [(part.name, k) for part, k in paths]
        impedances = [mutual.impedance(frequency) for mutual in mutuals]
        batch = np.broadcast_shapes(*(each.shape[:-2] for each in own + impedances))
        count = len(paths)

        apart = np.zeros((*batch, count, count), complex)
        between = np.zeros(apart.shape, complex)
        for part, admittance in zip(parts, own, strict=True):
            first = names.index((part.name, 0))
            block = slice(first, first + admittance.shape[-1])
            apart[..., block, block] = admittance
        for mutual, impedance in zip(mutuals, impedances, strict=True):
            places = np.array([names.index(path) for path in mutual.paths])
            between[..., places[:, None], places] += impedance
        together = np.linalg.solve(np.eye(count) + apart @ between, apart)
        is_stamped = np.array([not isinstance(part, Branch) for part, _ in paths])
        nodes = [part.nodes[2 * k : 2 * k + 2] for part, k in paths]
        return CoupledPaths(names, nodes, together, apart * is_stamped)


class CoupledPaths(NamedTuple):
    names: list[tuple[str, int]]
    nodes: list[tuple[str, ...]]
    admittance: Array  # (..., F, n, n)
    stamped: Array  # the share of it that the parts' own stamps hold


def _path_admittance(part: Branch | Block | Measured, frequency: Array) -> Array:
    """(..., F, W, W) of a part that is coupled to nothing."""
    if isinstance(part, Block):
        if part.windings is None:
            raise ValueError(f"{part.name} is coupled, so it needs the admittance of its windings.")
        return part.windings(frequency)
    if isinstance(part, Branch) and part.capacitance is None:
        part = replace(part, resistance=np.maximum(part.resistance, _NEAR_SHORT))
    return part.admittance(frequency)[..., None, None]


def _is_near_short(part: Branch, frequency: Array) -> bool:
    if part.capacitance is not None:
        return False
    lowest = part.impedance(frequency.min())
    return bool(np.abs(lowest).min() < _NEAR_SHORT)


def _block_stamps(nodes: list[int], admittance: Array) -> Iterator[Stamp]:
    for i, row in enumerate(nodes):
        for j, column in enumerate(nodes):
            yield row, column, admittance[..., i, j]


def _path_stamps(carrying: list[int], across: list[int], admittance: Array) -> Iterator[Stamp]:
    """Of a current between the nodes `carrying` that the voltage between the nodes `across` drives."""
    start, end = carrying
    plus, minus = across
    opposite = -admittance
    yield start, plus, admittance
    yield end, minus, admittance
    yield start, minus, opposite
    yield end, plus, opposite


def _current_stamps(part: Branch, nodes: list[int], row: int, frequency: Array) -> Iterator[Stamp]:
    for node, sign in zip(nodes, (1.0, -1.0), strict=True):
        yield node, row, sign
        yield row, node, sign
    yield row, row, -part.impedance(frequency)


def _wave_stamps(part: Measured, nodes: list[int], first: int, frequency: Array) -> Iterator[Stamp]:
    """The unknowns are the incident waves a, with v = (1 + S)·a and i = (1 − S)·a/z0. So neither Y nor Z need exist."""
    s = part.scattering(frequency)
    unit = np.eye(s.shape[-1])
    voltages = unit + s
    currents = (unit - s) / REFERENCE
    for terminal, port in np.argwhere(part.incidence):
        sign = part.incidence[terminal, port]
        yield first + port, nodes[terminal], sign
        for other in range(len(unit)):
            yield nodes[terminal], first + other, sign * currents[..., port, other]
    for port, other in np.ndindex(unit.shape):
        yield first + port, first + other, -voltages[..., port, other]
