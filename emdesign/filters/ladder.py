"""A netlist as a ladder, for drawing: each line runs along a rail from its input port to its output port."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from emdesign.filters.entry import Entry
from emdesign.filters.kinds import SOURCES
from emdesign.filters.netlist import Netlist
from emdesign.network.connections import shortest_route
from emdesign.network.parts import EARTH

_UNPLACED = -1  # earth's rail, until it is known how many lie above it


@dataclass(frozen=True)
class Symbol:
    """A part, or one choke of a pair, as the paths through it."""

    entry: Entry
    paths: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class Column:
    """`rails` holds the rail of each path of a part in series, and of each end of one across.

    Below the lines come short rails for the nodes beside them, such as star points, and then earth.
    """

    symbol: Symbol
    rails: tuple[int, ...]
    in_series: bool


def ladder(netlist: Netlist, cores: Mapping[str, int]) -> tuple[list[list[str]], list[Column], list[Symbol]]:
    """The nodes along each rail, the columns from left to right, and the parts that have no place among them.

    A modelled part gets a symbol for each of its `cores`.
    """
    left = [symbol for entry in netlist.entries for symbol in _symbols(entry, cores.get(entry.original, 1))]
    routes = [_route(left, netlist.ports[k : k + 2], netlist.ports) for k in range(0, len(netlist.ports), 2)]
    rails, columns = [route[:1] for route in routes], []
    beside = {node for entry in netlist.entries for node in entry.nodes} - {EARTH, *(n for r in routes for n in r)}
    short: dict[str, int] = {}  # the rail of each node beside the lines that has parts still to come
    while True:
        front = {rail[-1]: row for row, rail in enumerate(rails)} | {EARTH: _UNPLACED}
        ahead = {
            frozenset(route[len(rail) - 1 :][:2]): row
            for row, (route, rail) in enumerate(zip(routes, rails, strict=True))
        }
        across = [each for each in left if len(each.paths) == 1 and _fits(each.paths[0], {*front, *short}, beside)]
        along = [each for each in left if all(frozenset(path) in ahead for path in each.paths)]
        if across:
            symbol = max(across, key=lambda each: bool(short.keys() & each.paths[0]))
            for node in (node for node in symbol.paths[0] if node in beside and node not in short):
                short[node] = min(set(range(len(rails), len(rails) + len(beside))) - set(short.values()))
            columns.append(Column(symbol, tuple((front | short)[node] for node in symbol.paths[0]), False))
        elif along:
            columns.append(Column(along[0], tuple(ahead[frozenset(path)] for path in along[0].paths), True))
            for row in set(columns[-1].rails):
                rails[row] = routes[row][: len(rails[row]) + 1]
        else:
            return rails, _earthed(columns, len(rails)), left
        left.remove(columns[-1].symbol)
        short = {node: row for node, row in short.items() if any(node in each.entry.nodes for each in left)}


def _fits(path: tuple[str, ...], reached: set[str], beside: set[str]) -> bool:
    """Whether a part can be drawn across here. A new rail starts from a line or from another rail, not from earth."""
    return set(path) <= reached | beside and bool(set(path) & (reached - {EARTH}))


def _earthed(columns: list[Column], lines: int) -> list[Column]:
    earth = max([lines - 1, *(rail for column in columns for rail in column.rails)]) + 1
    return [replace(each, rails=tuple(earth if rail == _UNPLACED else rail for rail in each.rails)) for each in columns]


def _symbols(entry: Entry, count: int) -> list[Symbol]:
    paths = tuple(entry.nodes[k : k + 2] for k in range(0, len(entry.nodes), 2))
    size = len(paths) // count
    return [Symbol(entry, paths[k : k + size]) for k in range(0, len(paths), size)]


def _route(symbols: list[Symbol], ends: tuple[str, ...], ports: tuple[str, ...]) -> list[str]:
    """The shortest chain of nodes between a line's ends, without capacitors if there is one."""
    for usable in ([each for each in symbols if not each.entry.is_capacitor], symbols):
        links = {frozenset(path) for each in usable if each.entry.kind not in SOURCES for path in each.paths}
        if route := shortest_route(links, ends[0], ends[-1], {EARTH, *ports} - set(ends)):
            return route
    return [ends[0]]
