"""What the spread of part values, permeability and placement does to a filter.

Every part deviates on its own, copies too, and evenly within its tolerance. A deviation runs from −1 to 1.
Shapes: n designs, S samples, k tolerances: of values, of cores, and then of each placed part's x, y and rotation.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from emdesign.arrays import Array
from emdesign.filters.batch import Batch

YIELD_SAMPLES = 512
_INNER_SAMPLES = 32  # which join the corners, since a resonance may be at its worst between them
_ALL_CORNERS = 6  # parts, up to which every corner is tried
_ALL_SIGNS, _SOME_SIGNS = 3, 8  # couplings up to which a search tries every set of signs, and how many it tries beyond
_CLIMBS = 2
_AT_ONCE, _GLANCED_AT_ONCE = 128, 1024  # filters

# filters → numbers (size,) by name, the higher the better
Judge = Callable[[Batch], dict[str, Array]]


@cache
def samples(count: int, parts: int) -> Array:
    """(count, k): the same Sobol points every time, so that a yield is a function of the design."""
    from emdesign.sampling import plan

    return 2 * plan("sobol", count, parts) - 1 if parts else np.zeros((1, 0))


@cache
def extremes(parts: int) -> Array:
    """(S, k): the nominal values, corners and some points between."""
    many = parts > _ALL_CORNERS
    corners = np.sign(samples(2**_ALL_CORNERS, parts)) if many else np.array(list(product((-1, 1), repeat=parts)))
    return np.vstack([np.zeros(parts), corners, samples(_INNER_SAMPLES, parts)])


@cache
def _signs(couplings: int) -> Array:
    """(S, couplings)."""
    if couplings <= _ALL_SIGNS:
        return np.array(list(product((-1.0, 1.0), repeat=couplings)))
    some = np.sign(samples(_SOME_SIGNS, couplings))
    return np.vstack([some, -some])


class Spread:
    def __init__(self, batch: Batch, permeability: float, judge: Judge) -> None:
        self.batch, self.permeability, self.judge = batch, permeability, judge
        self.tolerances = {
            entry.name: np.reshape(entry.get(batch.values, "tolerance"), (-1, 1))
            for entry in batch.netlist.entries
            if np.any(entry.get(batch.values, "tolerance"))
        }
        self.cores = [name for name, each in batch.behaviours.items() if each.vectors.shape[1] > 1]
        self.moves = len(batch.board.layout.tolerances) if batch.board else 0
        self.parts = len(self.tolerances) + len(self.cores) + self.moves

    def filters(self, deviations: Array) -> Batch:
        """n·S of them, from deviations (n, S, k)."""
        many = self.batch.take(np.repeat(np.arange(self.batch.size), deviations.shape[1]))
        columns = dict(zip([*self.tolerances, *self.cores], np.moveaxis(deviations, -1, 0), strict=False))
        factors = {name: (1 + tolerance * columns[name]).ravel() for name, tolerance in self.tolerances.items()}
        cores = {name: self.batch.behaviours[name].deviated(columns[name], self.permeability) for name in self.cores}
        board = many.board
        if board and self.moves:
            board = board.deviated(deviations[..., -self.moves :].reshape(many.size, -1))
        return replace(many, factors=factors, behaviours={**many.behaviours, **cores}, board=board)

    def judged(self, deviations: Array) -> dict[str, Array]:
        """Each (n, S), for deviations (S, k) or (n, S, k)."""
        deviations = np.broadcast_to(deviations, (self.batch.size, *deviations.shape[-2:]))
        at_once = _GLANCED_AT_ONCE if self.batch.at_a_glance else _AT_ONCE
        pieces = np.array_split(deviations, min(deviations.shape[1], 1 + deviations[..., :1].size // at_once), axis=1)
        found = [self.judge(self.filters(piece)) for piece in pieces]
        return {name: np.hstack([each[name].reshape(self.batch.size, -1) for each in found]) for name in found[0]}

    def linearised(self) -> dict[str, tuple[Array, Array]]:
        """The nominal values (n, 1), and the slopes (n, k) towards each part's lowest value."""
        found = self.judged(np.vstack([np.zeros(self.parts), -np.eye(self.parts)]))
        return {name: (values[:, :1], values[:, :1] - values[:, 1:]) for name, values in found.items()}

    def worst(self) -> dict[str, Array]:
        """Each (n,). Where the corners are too many, those that the slopes point to are among the ones tried."""
        deviations = np.tile(extremes(self.parts), (self.batch.size, 1, 1))
        if self.parts > _ALL_CORNERS and self.moves:
            return self._climbed(deviations, _CLIMBS)
        if self.parts > _ALL_CORNERS:
            deviations = np.hstack(
                [deviations, *(-np.sign(slopes)[:, None] for _, slopes in self.linearised().values())]
            )
        return {name: values.min(1) for name, values in self.judged(deviations).items()}

    def _climbed(self, tried: Array, rounds: int) -> dict[str, Array]:
        """The worst of the deviations `tried` (n, S, k), and of the corners to which its worse neighbours lead."""
        worst, designs = {}, np.arange(self.batch.size)
        for name, values in self.judged(tried).items():
            worst[name], corners = values.min(1), np.where(tried[designs, values.argmin(1), None] < 0, -1.0, 1.0)
            for _ in range(rounds):
                # Half-way back, since the other end may lie beyond a null.
                nearby = self.judged(corners * (1 - np.eye(self.parts + 1, self.parts, -1) / 2))[name]
                corners = corners * np.where(nearby[:, 1:] < nearby[:, :1], -1, 1)[:, None]
                ends = self.judged(np.hstack([corners, -corners]))[name]
                worst[name] = np.minimum(worst[name], np.hstack([nearby, ends]).min(1))
        return worst

    def share_passing(self, margins: Collection[str]) -> Array:
        found = self.judged(samples(YIELD_SAMPLES, self.parts))
        return np.asarray((np.min([found[name] for name in margins], axis=0) >= 0).mean(1))

    def estimates(self, margins: Collection[str]) -> tuple[dict[str, Array], Array | None]:
        """`worst` and `share_passing` from the slopes alone, which is quick and continuous."""
        if self.moves:
            return self._estimates_when_moving(margins)
        lines = self.linearised()
        worst = {name: nominal[:, 0] - np.abs(slopes).sum(1) for name, (nominal, slopes) in lines.items()}
        if not margins:
            return worst, None
        least = np.min([lines[name][0] + lines[name][1] @ samples(YIELD_SAMPLES, self.parts).T for name in margins], 0)
        return worst, np.clip(0.5 + least / 0.05, 0, 1).mean(1)

    def _estimates_when_moving(self, margins: Collection[str]) -> tuple[dict[str, Array], Array | None]:
        """A coupling that cancels gets worse both ways, so here the couplings are linearised, and not the metrics."""
        assert self.batch.board
        board = self.batch.board.linearised()
        corners = board.corners(_signs(len(board.layout.mutuals) // 2))
        tried = np.pad(corners, ((0, 0), (0, 0), (self.parts - self.moves, 0)))
        glance = Spread(replace(self.batch, board=board, at_a_glance=True), self.permeability, self.judge)
        # The nominal design counts too, for the resonances that a glance misses.
        nominal = self.judge(self.batch)
        worst = {name: np.minimum(values, nominal[name]) for name, values in glance._climbed(tried, 1).items()}
        if not margins:
            return worst, None
        # As if each margin were spread evenly about its nominal value.
        shares = [0.5 + 0.5 * nominal[name] / (nominal[name] - worst[name] + 0.05) for name in margins]
        return worst, np.clip(np.min(shares, axis=0), 0, 1)
