"""Many filters of one netlist, solved together."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.filters.behaviour import Behaviour
from emdesign.filters.board import Board
from emdesign.filters.entry import Entry
from emdesign.filters.inductances import Inductances
from emdesign.filters.kinds import SOURCES
from emdesign.filters.layout import Layout
from emdesign.filters.measures import POINTS_A_DECADE, Measure
from emdesign.filters.netlist import Netlist
from emdesign.network.circuit import MOST_ENTRIES, Circuit
from emdesign.network.parts import Block, Mutual, Part
from emdesign.network.sources import Source
from emdesign.study.parameters import Values

_STEP = np.log(10) / POINTS_A_DECADE
_ZOOM = np.linspace(-1, 1, 17)
_POINTS_AT_ONCE = 20_000  # designs times frequencies: more would not stay in the cache


@dataclass(frozen=True)
class Batch:
    """A value is a number or an array (size,). `factors` and `behaviours` go by the entries' own names."""

    netlist: Netlist
    size: int
    values: Values
    behaviours: Mapping[str, Behaviour]
    factors: Mapping[str, Array] = field(default_factory=dict)
    layout: Layout | None = None
    board: Board | None = None  # which `alike` makes of the layout
    added: tuple[Mutual, ...] = ()  # couplings that are tried on all designs
    at_a_glance: bool = False  # whether bands are solved at a few frequencies alone

    def take(self, rows: Array) -> "Batch":
        """The designs of these rows, at nominal permeability alone."""
        return replace(self.rows(rows), behaviours={name: each.take(rows) for name, each in self.behaviours.items()})

    def rows(self, rows: Array) -> "Batch":
        values = {name: value[rows] if np.ndim(value) else value for name, value in self.values.items()}
        behaviours = {name: each.rows(rows) for name, each in self.behaviours.items()}
        factors = {name: factor[rows] for name, factor in self.factors.items()}
        board = self.board and self.board.rows(rows)
        return replace(self, size=len(rows), values=values, behaviours=behaviours, factors=factors, board=board)

    def alike(self) -> Iterator[tuple[Array, "Batch"]]:
        """Rows whose part numbers and switching frequencies are the same, each with its own netlist and board."""
        if self.board:
            yield np.arange(self.size), self
            return
        keys = [
            *self.netlist.choices,
            *(each.key("frequency") for each in self.netlist.entries if each.kind in SOURCES),
        ]
        varied = [np.unique(self.values[key], return_inverse=True)[1] for key in keys if np.ndim(self.values[key])]
        groups = np.unique(varied, axis=1, return_inverse=True)[1] if varied else np.zeros(self.size, int)
        for group in range(groups.max() + 1):
            rows = np.flatnonzero(groups == group)
            some = self if len(rows) == self.size else self.rows(rows)
            netlist, values = self.netlist.chosen(some.values)
            board = Board.of(self.layout, netlist, values, some.size) if self.layout else None
            yield rows, replace(some, netlist=netlist, values=values, board=board)

    @property
    def sole(self) -> "Batch":
        """As `alike` gives it, if it has one design."""
        return next(self.alike())[1]

    def in_pieces(self, frequencies: int, compute: Callable[["Batch"], Array]) -> Array:
        """(size, ...): what `compute` gives, at about so many `frequencies`, a few designs at a time."""
        count = min(1 + self.size * frequencies // _POINTS_AT_ONCE, self.size)
        pieces = [self] if count == 1 else map(self.take, np.array_split(np.arange(self.size), count))
        return np.concatenate([compute(piece) for piece in pieces])

    @property
    def circuit(self) -> Circuit:
        """With a port on each input line, and the outputs open."""
        return Circuit(self.parts, self.netlist.inputs)

    @property
    def sources(self) -> list[Source]:
        return [entry.source(self.values) for entry in self.netlist.entries if entry.kind in SOURCES]

    @property
    def factor_columns(self) -> dict[str, Array]:
        return {name: factor[:, None] for name, factor in self.factors.items()}

    @cached_property
    def columns(self) -> Values:
        """The values, with an axis for the frequencies."""
        return {name: value[:, None] if np.ndim(value) else value for name, value in self.values.items()}

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        def modelled(entry: Entry) -> Block:
            behaviour = self.behaviours[entry.name]
            return Block(entry.name, entry.nodes, behaviour.admittance, behaviour.winding_admittance)

        own = self.netlist.parts(self.columns, modelled, self.factor_columns, extended=True)
        of_layout: list[Part] = [self.board.mutual, *self.board.capacitances(self.netlist)] if self.board else []
        return (*own, *of_layout, *self.added)

    @cached_property
    def inductances(self) -> Inductances:
        """Of the parts on its board."""
        assert self.board
        return Inductances(self.board, {part.name: part for part in self.parts})

    def scattering(self, frequency: Array) -> Array:
        """(size, F, ports, ports) at frequencies (F,) or (size, F)."""
        if self.size > 1 and self.size * frequency.shape[-1] * self.netlist.node_count**2 > MOST_ENTRIES:
            halves = np.array_split(np.arange(self.size), 2)
            return np.vstack(
                [self.take(rows).scattering(frequency[rows] if frequency.ndim > 1 else frequency) for rows in halves]
            )
        s = Circuit(self.parts, self.netlist.ports).scattering(frequency)
        return np.broadcast_to(s, (self.size, *s.shape[-3:]))

    def measured(self, measures: Mapping[str, Measure], reach: float = np.inf) -> dict[str, Array]:
        """Each (size,), as a margin or an attenuation, so that higher is better.

        Resonances are followed between the grid's points, where the grid shows them within `reach` dB of the worst.
        """
        if not measures:
            return {}
        measures = {name: each.thinned if self.at_a_glance else each for name, each in measures.items()}
        grid = np.unique(np.concatenate([measure.grid for measure in measures.values()]))
        s, found = self.scattering(grid), {}
        for name, measure in measures.items():
            own = s if len(measure.grid) == len(grid) else s[:, np.searchsorted(grid, measure.grid)]
            margins = measure.margins(own, measure.grid)
            found[name] = measure.over_grid(margins)
            if measure.continuous and not (measure.mean or self.at_a_glance):
                rows, centres = self._suspects(measure, margins)
                nearest = np.searchsorted(measure.grid, centres).clip(max=len(measure.grid) - 1)
                near = margins[rows, nearest] < found[name][rows] + reach
                rows, centres = rows[near], centres[near]
                if len(rows):
                    np.minimum.at(found[name], rows, self.take(rows)._least_near(measure, centres))
        return found

    def _suspects(self, measure: Measure, margins: Array) -> tuple[Array, Array]:
        """Designs and frequencies near which a resonance may hide a smaller margin than the grid shows.

        Between two points a lone pole can rise by any amount, but it then bends its neighbours by 9.5 dB or more.
        """
        padded = np.pad(margins, ((0, 0), (1, 1)), "reflect")
        before, after = padded[:, :-2] - margins, padded[:, 2:] - margins
        bend = before + after
        bend[:, [0, -1]] = np.abs(np.diff(margins, 2)[:, [0, -1]])
        hope = np.where(bend > 6, np.inf, bend)
        hope[:, [0, -1]] = np.where(bend[:, [0, -1]] > 0.5, np.inf, 0)
        within = margins - hope < margins.min(1, keepdims=True) - 0.01
        rows, columns = np.nonzero((before >= 0) & (after >= 0) & within & (measure.grid > 0))
        centres = measure.grid[columns]
        for behaviour in self.behaviours.values():
            own = behaviour.layout.resonances(behaviour.vectors[:, 0])
            inner = np.broadcast_to(own, (self.size, own.shape[1]))
            inside = (inner > measure.grid[0] / 1.05) & (inner < measure.grid[-1] * 1.05)
            rows, centres = np.append(rows, np.nonzero(inside)[0]), np.append(centres, inner[inside])
        return rows, centres

    def _least_near(self, measure: Measure, centres: Array) -> Array:
        """(size,): the least margin within a step of the grid from each design's centre."""
        for width in _STEP / 8 ** np.arange(3):
            frequency = np.clip(centres[:, None] * np.exp(width * _ZOOM), measure.grid[0], measure.grid[-1])
            margins = measure.margins(self.scattering(frequency), frequency)
            centres = frequency[np.arange(self.size), margins.argmin(1)]
            if np.ptp(margins, axis=1).max() < 0.2:
                break
        return np.asarray(margins.min(1))
