"""A filter's parts that are known by a Touchstone file, and how their ports meet the netlist's nodes.

The data show what a file holds (`measurements.ports`). The netlist shows what is meant by it: a capacitor measured in
shunt lies between its two nodes, unless a line runs through it, and a choke's windings run along the lines.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from emdesign.errors import InputError, warn
from emdesign.measurements.fixtures import REFLECTION, SHUNT, read_fixture
from emdesign.measurements.pins import Pins, read_pins, shown_pins
from emdesign.measurements.ports import MeasuredNetwork, read_network
from emdesign.network.connections import shortest_route
from emdesign.network.parts import EARTH, REFERENCE, Measured

TWO_PORT = "two-port"  # the fixture of a file that is to be used as it stands
_IN_FILE_ORDER = (0, 1, 2, 3)
_MOST_UNSETTLED = 8  # chokes, each of which doubles the wirings to try

Link = tuple[str, ...]  # two nodes that a line's current can flow between


@dataclass(frozen=True)
class PartFile:
    """A file, with the keys `fixture` and `pins` that the study gives for it."""

    network: MeasuredNetwork
    fixture: str | None
    pins: Pins | None

    @classmethod
    def read(cls, path: Path, fixture: str, pins: str) -> "PartFile":
        """`fixture` and `pins` are as written, or ""."""
        named = read_fixture(fixture, TWO_PORT) if fixture else None
        network = read_network(path, None if named == TWO_PORT else named)
        if pins and network.ports != 4:
            raise InputError(f"{path} is no four-port, so it takes no pins.")
        return cls(network, named, read_pins(pins) if pins else None)

    @property
    def node_count(self) -> int:
        return max(self.network.ports, 2)

    @property
    def is_capacitor(self) -> bool:
        """Whether it is a two-terminal part that would block a line's current."""
        network = self.network
        if network.ports > 2 or (network.ports == 2 and network.fixture is None):
            return False
        lowest = network.impedance()[np.argmax(network.frequency > 0)]
        return bool(-lowest.imag > abs(lowest.real))


def measured_parts(
    files: Mapping[str, tuple[PartFile, tuple[str, ...]]], links: Sequence[Link], filter_ports: tuple[str, ...]
) -> dict[str, Measured]:
    """The circuit's part for each file.

    Args:
        files: By the part's name, its file and its nodes.
        links: The paths through the filter's other parts, but for its capacitors.
        filter_ports: Line by line, the input and then the output.
    """
    two_ended = [(file, nodes) for file, nodes in files.values() if len(nodes) == 2]
    links = [*links, *(nodes for file, nodes in two_ended if not file.is_capacitor)]
    capacitors: list[Link] = [nodes for file, nodes in two_ended if file.is_capacitor]
    links += [pair for _, nodes in files.values() if len(nodes) > 4 for pair in node_pairs(nodes)]
    four_ports = {name: (file, nodes) for name, (file, nodes) in files.items() if len(nodes) == 4}
    wired, steps = _wired_four_ports(four_ports, links, capacitors, filter_ports)

    parts = {}
    for name, (file, nodes) in files.items():
        network = file.network
        is_in_line = nodes in steps or nodes[::-1] in steps
        if _is_two_terminal(name, file, is_in_line):
            parts[name] = one_port(name, nodes, network)
        else:
            order = list(wired.get(name, range(network.ports)))
            parts[name] = Measured(name, nodes, network.frequency, network.s[:, order][:, :, order])
    return parts


def node_pairs(nodes: tuple[str, ...]) -> list[Link]:
    """The first node with the second, the third with the fourth, and so on."""
    return list(zip(nodes[::2], nodes[1::2], strict=False))


def _is_two_terminal(name: str, file: PartFile, is_in_line: bool) -> bool:
    """Whether a two-port stands for a part between its nodes. One in series needs no change to be that."""
    network = file.network
    if network.ports != 2 or file.fixture == TWO_PORT:
        return False
    if file.fixture is not None:
        return True
    if network.fixture == SHUNT and is_in_line:
        meaning = "a feed-through capacitor to earth" if file.is_capacitor else "a part in series"
        warn(
            f"{name} was measured in shunt and lies in a line, so it is taken as {meaning}. Write "
            f'fixture = "{SHUNT}" for a part between its nodes, or "{TWO_PORT}" for one from the line to earth.'
        )
        return not file.is_capacitor
    return network.fixture in (SHUNT, REFLECTION)


def one_port(name: str, nodes: tuple[str, ...], network: MeasuredNetwork) -> Measured:
    """The part that a file of any fixture shows, between two nodes."""
    impedance = network.impedance()
    with np.errstate(invalid="ignore"):
        reflection = np.where(np.isfinite(impedance), (impedance - REFERENCE) / (impedance + REFERENCE), 1)
    return Measured(name, nodes, network.frequency, reflection[:, None, None])


def _wired_four_ports(
    files: Mapping[str, tuple[PartFile, tuple[str, ...]]],
    links: list[Link],
    capacitors: list[Link],
    filter_ports: tuple[str, ...],
) -> tuple[dict[str, Pins], set[Link]]:
    """The file's port at each node of each four-port, and the steps from node to node that the lines then take.

    Nodes follow the file's ports if that makes a choke of it. Otherwise they are the windings' starts and ends in turn.
    """
    windings = {name: file.pins or file.network.choke_pins() or _IN_FILE_ORDER for name, (file, _) in files.items()}
    choices = [
        [windings[name]] if file.pins else list(dict.fromkeys([_IN_FILE_ORDER, windings[name]]))
        for name, (file, _) in files.items()
    ]
    if sum(len(each) > 1 for each in choices) > _MOST_UNSETTLED:
        raise InputError(f"more than the limit of {_MOST_UNSETTLED} measured chokes lack their pins. Give them.")

    def tried(orders: tuple[Pins, ...]) -> tuple[int, set[Link]]:
        """How many are then chokes, whose windings both run with the lines or both against them."""
        paths = [
            node_pairs(tuple(nodes[order.index(port)] for port in windings[name]))
            for (name, (_, nodes)), order in zip(files.items(), orders, strict=True)
        ]
        steps = _line_steps([*links, *(path for pair in paths for path in pair)], capacitors, filter_ports)
        both_ways = (steps, {step[::-1] for step in steps})
        return sum(any(set(pair) <= way for way in both_ways) for pair in paths), steps

    best = max(product(*choices), key=lambda orders: tried(orders)[0])
    for (name, (file, _)), order in zip(files.items(), best, strict=True):
        if order != _IN_FILE_ORDER and not file.pins:
            pins, source = shown_pins(order), file.network.path.name
            warn(f'{name}: its nodes meet the windings that {source} shows. To say so, write pins = "{pins}".')
    return dict(zip(files, best, strict=True)), tried(best)[1]


def _line_steps(links: list[Link], capacitors: list[Link], filter_ports: tuple[str, ...]) -> set[Link]:
    """Along the shortest way from each line's input to its output, through capacitors only if there is no other."""
    steps: set[Link] = set()
    for start, end in node_pairs(filter_ports):
        barred = {EARTH, *filter_ports} - {start, end}
        route = shortest_route(links, start, end, barred) or shortest_route([*links, *capacitors], start, end, barred)
        steps.update(pairwise(route))
    return steps
