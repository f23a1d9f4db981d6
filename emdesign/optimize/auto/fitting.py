"""From the solves so far to a forecast."""

from collections.abc import Sequence

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.evidence import Evidence
from emdesign.optimize.auto.forecast import Forecast
from emdesign.optimize.auto.goal import set_goal
from emdesign.optimize.auto.learner import Learner
from emdesign.optimize.auto.predictors import KnownOutputs, Predictor, SeparateKernels, SharedKernel
from emdesign.optimize.auto.space import SearchSpace

# More outputs than this share one kernel.
MOST_EMULATORS = 20
# Of a cheap level's solves, this many are kriged at a time.
MOST_CHEAP_POINTS = 300
# A ratio that spreads less than this is as linear as its logarithm.
LEAST_SPREAD = 0.5


class Forecaster:
    """Each fit starts from the parameters of the one before."""

    def __init__(self, space: SearchSpace) -> None:
        self.space = space
        self.shares_kernel = space.problem.outputs > MOST_EMULATORS
        logarithmic = bool((space.logged | space.categorical)[space.solved].all())
        self._learners = [] if self.shares_kernel else [Learner(logarithmic) for _ in range(space.problem.outputs)]

    def __call__(self, levels: Sequence[Evidence], *, truth: bool = True, focus: Array | None = None) -> Forecast:
        """Of the last of the levels, which is the `truth` or a cheap one. It is most accurate near the `focus`."""
        first, top = levels[0], levels[-1]
        near = top.anchors if focus is None else np.vstack([focus, top.unit if truth else top.anchors])
        samples = []
        for level in levels:
            rows = level.rows_near(near, len(level.unit) if truth and level is top else MOST_CHEAP_POINTS)
            samples.append((level.unit[rows], level.outputs[rows]))
        predictor = self._predictor(samples, truth)
        goal = set_goal(top, first if predictor.depths[0] > 1 else top, predictor.warps)
        sizes = typical_sizes(first.constraints)
        worked, failed = top.unit, top.failed
        # Once the truth too has failed where a cheap level did, that level's failures are believed.
        if len(levels) > 1 and self._meet(first.failed, top.failed) > self._meet(first.failed, top.unit):
            worked = np.vstack([worked, samples[0][0]])
            failed = np.vstack([failed, first.failed[-MOST_CHEAP_POINTS:]])
        return Forecast(
            self.space,
            predictor,
            goal,
            sizes,
            bends=sizes * ratio_senses(first.constraints),
            room=room_inside(first.constraints / sizes),
            solved=top.unit,
            worked=worked,
            failed=failed,
            refinements=self._refinements(top, truth),
        )

    def _predictor(self, levels: list[tuple[Array, Array]], truth: bool) -> Predictor:
        if not self.space.solved.any():
            return KnownOutputs(levels[-1][1][0])
        if self.shares_kernel:
            return SharedKernel(self.space, levels)
        inputs, emulators = [self.space.inputs(points) for points, _ in levels], []
        for index, learner in enumerate(self._learners):
            samples = [(each, outputs[:, index]) for each, (_, outputs) in zip(inputs, levels, strict=True)]
            emulators.append(learner.fit(samples) if truth else learner.chain(samples))
        return SeparateKernels(self.space, emulators)

    def _meet(self, points: Array, others: Array) -> int:
        """How many points the two have in common."""
        return int((self.space.distances(points, others) < 1e-9).sum())

    def _refinements(self, solved: Evidence, truth: bool) -> Array | None:
        rough = self.space.problem.rough_criteria
        if rough is None or not truth:
            return None
        exact = np.hstack([solved.objectives, solved.constraints])
        return np.nan_to_num(exact - np.hstack(rough(solved.designs, solved.outputs)), posinf=0, neginf=0)


def typical_sizes(constraints: Array) -> Array:
    """The magnitude (c,) that each constraint has over a sample (n, c): the median, or failing that the largest."""
    magnitudes = np.abs(np.nan_to_num(constraints, posinf=0, neginf=0))
    sizes = np.maximum(np.median(magnitudes[: len(magnitudes) // 2 + 1], axis=0), 0.01 * magnitudes.max(axis=0))
    return np.where(sizes > 0, sizes, 1.0)


def ratio_senses(constraints: Array) -> Array:
    """For each constraint of a sample (n, c): 1 if it looks like y / limit − 1, −1 if like 1 − y / limit, or else 0."""
    sample = np.nan_to_num(constraints)
    low, high = sample.min(axis=0), sample.max(axis=0)
    # A positive quantity that spreads widely has its long tail upwards.
    leaning = np.where(sample.mean(axis=0) > np.median(sample, axis=0), 1, -1)
    senses = np.select([(low > -1) & (high < 1), low > -1, high < 1], [leaning, 1, -1])
    return senses * (high - low > LEAST_SPREAD)


def room_inside(constraints: Array) -> Array:
    """For each constraint of the sample (n, c), how far inside it the middle of its band lies; infinite if it has none.

    Two constraints form a band, or an equality, if one falls exactly as the other rises.
    """
    room = np.full(constraints.shape[1], np.inf)
    constraints = constraints[np.isfinite(constraints).all(axis=1)]
    if len(constraints) > 2:
        mean, deviation = constraints.mean(axis=0), constraints.std(axis=0) + 1e-100
        scores = (constraints - mean) / deviation
        for one, other in np.argwhere(scores.T @ scores / len(scores) < -1 + 1e-9):
            width = -(mean[one] + mean[other] * deviation[one] / deviation[other])
            # A little under half, so that the two sides' aims never cross.
            room[one] = min(room[one], max(0.49 * width, 0))
    return room
