"""The unit box in which `auto` searches, what the surrogates see of it, and its random points.

A *combination* is one value for each discrete variable. A *family* is one value for each of those between whose values
nothing can be interpolated: the categorical ones, and those with very few values, such as the layers of a winding.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from emdesign.arrays import Array
from emdesign.optimize.problem import Problem, Variable

# An ordered variable with at most this many values marks a family.
FEW_VALUES = 4
# Options get an input each up to these counts: if features describe them, and if none do.
FEW_DESCRIBED_OPTIONS, FEW_OPTIONS = 6, 24
# Of a choice's features, the surrogates see this many principal components.
MOST_FEATURES = 6
# A component that is smaller than this share of the first is left out.
LEAST_COMPONENT = 0.02
UNIFORM_DEVIATION = 0.29  # 1/√12, the standard deviation of a variable that is spread evenly over the box
# Random points are drawn from this far beyond the box and moved onto it, which puts a seventh of them on a face.
OVERSHOOT = 0.08
# In the unit box: the least distance between two options of a choice.
OPTIONS_APART = 0.05


class Inputs(NamedTuple):
    """What the surrogates see of n points."""

    x: Array  # (n, inputs) the solved variables, about the centre
    labels: Array  # (L, n) the value of each that marks a family, and the combination


class SearchSpace:
    """Maps designs to the unit box. A positive range is taken logarithmically, since most laws are power laws."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        variables = problem.variables
        self.low, self.high = problem.bounds
        self.solved = np.array([v.solved for v in variables])
        self.discrete = np.array([v.discrete for v in variables])
        self.categorical = np.array([v.categorical for v in variables])
        # How many values each discrete variable has.
        self.counts = np.array([len(v.values) or v.high - v.low + 1 for v in variables])
        self.marks_family = self.categorical | (self.discrete & (self.counts <= FEW_VALUES))
        self.large_choice = self.categorical & (self.counts > FEW_OPTIONS // 2)
        self.stepped = self.discrete & ~self.marks_family
        self.logged = (self.low > 0) & ~self.categorical
        self._origin = self._stretch(self.low)
        self._width = self._stretch(self.high) - self._origin
        self.embeddings = {index: _embedding(variables[index]) for index in np.flatnonzero(self.categorical).tolist()}

    def _stretch(self, designs: Array) -> Array:
        return np.log(designs, out=np.array(designs, float), where=self.logged)

    def unit(self, designs: Array) -> Array:
        return (self._stretch(designs) - self._origin) / self._width

    def _unsnapped(self, unit: Array) -> Array:
        designs = self._origin + unit * self._width
        np.exp(designs, out=designs, where=self.logged)
        return np.where(unit <= 0, self.low, np.where(unit >= 1, self.high, designs))

    def designs(self, unit: Array) -> Array:
        """The nearest allowed designs. A face of the box gives the bound exactly."""
        designs = self._unsnapped(unit)
        return self.problem.snap(designs) if self.discrete.any() else designs

    def snap(self, unit: Array) -> Array:
        unit = np.clip(unit, 0, 1)
        return np.where(self.discrete, self.unit(self.designs(unit)), unit) if self.discrete.any() else unit

    def shifted(self, unit: Array, places: Array | int) -> Array:
        """The points with each discrete variable so many of its values further up, as far as its range reaches."""
        designs, places = self.designs(unit), np.broadcast_to(places, unit.shape)
        for index in np.flatnonzero(self.discrete):
            variable = self.problem.variables[index]
            if variable.values and not variable.categorical:
                reached = np.searchsorted(variable.values, designs[:, index]) + places[:, index]
                designs[:, index] = np.take(variable.values, reached, mode="clip")
            else:
                designs[:, index] = variable.snap(designs[:, index] + places[:, index])
        return np.where(self.discrete, self.unit(designs), unit)

    def options(self, unit: Array, index: int) -> Array:
        """The number (n,) of each point's option of a categorical variable."""
        return np.round(unit[:, index] * (self.counts[index] - 1)).astype(int)

    def inputs(self, unit: Array) -> Inputs:
        columns = [unit[:, self.solved & ~self.categorical] - 0.5]
        columns += [each[self.options(unit, index)] for index, each in self.embeddings.items() if self.solved[index]]
        labels = list(_whole(unit[:, self.solved & self.marks_family]).T)
        if (self.solved & self.stepped).any() or len(labels) > 1:
            labels.append(keys(unit, self.solved & self.discrete))
        return Inputs(np.hstack(columns), np.reshape(labels, (len(labels), len(unit))))

    def families(self, unit: Array) -> Array:
        """A number (n,) for each point's family, with all options of a large choice counted as one."""
        return keys(unit, self.marks_family & ~self.large_choice)

    def distances(self, unit: Array, others: Array) -> Array:
        """(n, n'), in the solved variables. Two options lie apart even if their features are alike."""
        ours, theirs = self.inputs(unit), self.inputs(others)
        choices = self.solved & self.categorical
        apart = keys(unit, choices)[:, None] != keys(others, choices)
        return np.maximum(cdist(ours.x, theirs.x), OPTIONS_APART * apart)

    def random(self, count: int, rng: np.random.Generator) -> Array:
        """Uniform but for some weight on the faces, where optima often lie. Each option is as likely as any other."""
        points = rng.uniform(-OVERSHOOT, 1 + OVERSHOOT, (count, len(self.low)))
        for index in self.embeddings:
            points[:, index] = rng.integers(int(self.counts[index]), size=count) / (self.counts[index] - 1)
        return self.snap(points)

    def around(self, centres: Array, count: int, radii: tuple[float, float], rng: np.random.Generator) -> Array:
        """`count` neighbours of each centre, at distances spread logarithmically between the radii."""
        unit = np.repeat(centres, count, axis=0)
        radius = np.exp(rng.uniform(np.log(radii[0]), np.log(radii[1]), (len(unit), 1)))
        # Moving only some variables keeps the others on their bounds.
        moves = radius * rng.standard_normal(unit.shape)
        moves *= (rng.random(unit.shape) < 0.75) & ~self.categorical
        if self.discrete.any():
            hops = self.discrete & (rng.random(unit.shape) < 1 / (1 + self.discrete.sum()))
            moves += hops * rng.standard_normal(unit.shape) * np.where(self.categorical, 0.6, 1.2 / self.counts)
        return self.snap(unit + moves)

    def buildable(self, unit: Array) -> Array:
        check = self.problem.buildable
        return np.asarray(check(self.designs(unit)), bool) if check and len(unit) else np.ones(len(unit), bool)

    def spread(self, pool: Array, taken: Array, count: int) -> Array:
        """Up to `count` points of the pool, each the farthest from those taken and chosen before it.

        The pool's first point leads, unless one near it is taken.
        """
        if not len(pool):
            return pool
        distances = self.distances(pool, taken).min(axis=1, initial=np.inf)
        if distances[0] > 0.2:
            distances[0] = np.inf
        x, chosen = self.inputs(pool).x, list[int]()
        while len(chosen) < count and distances.max() > 0:
            chosen.append(int(distances.argmax()))
            distances = np.minimum(distances, cdist(x, x[chosen[-1:]])[:, 0])
        return pool[chosen]


def keys(unit: Array, variables: Array) -> Array:
    """A number (n,) that points share if they agree in the discrete variables of this mask."""
    # A polynomial hash, which wraps around.
    return _whole(unit[:, variables]) @ np.cumprod(np.full(variables.sum(), 6364136223846793005, np.int64))


def first_rows(values: Array) -> Array:
    """The rising rows at which each different one of the `values` (n,) first stands."""
    return np.sort(np.unique(values, return_index=True)[1])


def _whole(unit: Array) -> Array:
    """Coordinates as whole numbers, so that equal values compare equal whatever their rounding."""
    return np.round(unit * 2**40).astype(np.int64)


def _embedding(variable: Variable) -> Array:
    """The inputs (options, …) that stand for each option of a choice, about as spread as a continuous variable's."""
    count = int(variable.high) + 1
    features = np.reshape(variable.features, (count, -1))
    features = features[:, np.isfinite(features).all(axis=0) & (np.ptp(features, axis=0) > 0)]
    if count <= (FEW_DESCRIBED_OPTIONS if features.size else FEW_OPTIONS):
        return 0.5 * np.eye(count)
    if not features.size:
        return features
    features = np.log(features, out=features.copy(), where=(features > 0).all(axis=0))
    scores = (features - features.mean(axis=0)) / features.std(axis=0)
    axes, sizes, _ = np.linalg.svd(scores, full_matrices=False)
    kept = min(MOST_FEATURES, int((sizes > LEAST_COMPONENT * sizes[0]).sum()))
    # The root lifts the minor components, such as a core's proportions beside its size, within the priors' reach.
    return UNIFORM_DEVIATION * count**0.5 * axes[:, :kept] * np.sqrt(sizes[:kept] / sizes[0])
