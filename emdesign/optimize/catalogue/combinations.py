"""The values of the discrete variables: random ones, and the neighbours of good ones. Designs are (n, d)."""

import numpy as np
from scipy.spatial.distance import cdist

from emdesign.arrays import Array
from emdesign.optimize.auto.space import SearchSpace, first_rows
from emdesign.optimize.problem import Problem

_SIMILAR = 24  # options of a choice that count as an option's neighbours
# The chances that a child has a similar option of a choice, any option, and other values of an ordered variable.
_TO_SIMILAR, _TO_ANY, _TO_STEP = 0.2, 0.15, 0.6
_STEP, _STRIDE = 1.2, 0.06  # an ordered variable's usual move: in its values, and in its range


class Combinations:
    def __init__(self, problem: Problem, rng: np.random.Generator) -> None:
        self.problem, self.rng, self.space = problem, rng, SearchSpace(problem)
        self.choices = list(self.space.embeddings)
        self.discrete = np.flatnonzero(self.space.discrete).tolist()
        self.continuous = next(iter(np.flatnonzero(~self.space.discrete).tolist()), None)
        self._similar = {
            index: cdist(each, each).argsort(axis=1)[:, : _SIMILAR + 1] for index, each in self.space.embeddings.items()
        }

    def keys(self, designs: Array, variables: list[int] | None = None) -> Array:
        """A number (n,) that designs share if they agree in these variables; by default, in all discrete ones."""
        keys = np.zeros(len(designs), np.uint64)
        for index in self.discrete if variables is None else variables:
            # A multiplicative hash of the bits, which wraps around.
            keys = (keys ^ (designs[:, index] + 0.0).view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
            keys ^= keys >> np.uint64(29)
        return keys >> np.uint64(1)  # NumPy 2.0's `isin` overflows on the 64th bit.

    def random(self, count: int) -> Array:
        return self.in_stock(self.space.designs(self.space.random(count, self.rng)))

    def children(self, parents: Array, count: int) -> Array:
        """Random neighbours, which keep their parent's continuous variable to start from."""
        rng, space = self.rng, self.space
        designs = parents[rng.integers(len(parents), size=count)]
        ordered = space.discrete & ~space.categorical
        moves = ordered & (rng.random(designs.shape) < _TO_STEP)
        strides = moves * rng.normal(0, _STRIDE, designs.shape) * (rng.random((count, 1)) < 0.5)
        steps = np.round(moves * rng.normal(0, _STEP, designs.shape)).astype(int)
        designs = space.designs(space.shifted(space.unit(designs) + strides, steps))
        for index, similar in self._similar.items():
            options, luck = designs[:, index].astype(int), rng.random(count)
            near = similar[options, rng.integers(similar.shape[1], size=count)]
            far = rng.integers(len(similar), size=count)
            designs[:, index] = np.select([luck < _TO_SIMILAR, luck > 1 - _TO_ANY], [near, far], options)
        return self.in_stock(designs)

    def swaps(self, parents: Array) -> Array:
        """Each with every option of each choice in turn."""
        found = [parents]
        for index, similar in self._similar.items():
            found.append(np.repeat(parents, len(similar), axis=0))
            found[-1][:, index] = np.tile(np.arange(len(similar)), len(parents))
        return self.in_stock(np.vstack(found))

    def in_stock(self, designs: Array) -> Array:
        """Each design that is not takes a random row of the stock with the same first variable."""
        for variables, rows in self.problem.stocks:
            rows = rows[rows[:, 0].argsort(kind="stable")]
            listed = np.zeros((len(rows), designs.shape[1]))
            listed[:, variables] = rows
            absent = np.flatnonzero(~np.isin(self.keys(designs, list(variables)), self.keys(listed, list(variables))))
            first, end = (rows[:, 0].searchsorted(designs[absent, variables[0]], side) for side in ("left", "right"))
            designs[absent[:, None], variables] = rows[self.rng.integers(first, end)]
        return designs

    def firsts(self, designs: Array, variables: list[int] | None = None) -> Array:
        """The rising rows of the designs that are the first with their values of these variables."""
        return first_rows(self.keys(designs, variables))

    def varied(self, ranked: Array, count: int) -> Array:
        """Rows of ranked designs: the first `count`, and for each choice as many with other options or other rests."""
        groups = [[index] for index in self.choices]
        groups += [[other for other in self.discrete if other != index] for index in self.choices]
        rows = [np.arange(min(count, len(ranked))), *(self.firsts(ranked, group)[:count] for group in groups)]
        return np.unique(np.concatenate(rows))
