"""All outputs of a solve, predicted together, and their uncertainty carried through to the criteria.

Shapes: q points, m outputs, k criteria, p probes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.auto.emulator import Emulator
from emdesign.optimize.auto.space import Inputs, SearchSpace
from emdesign.surrogates.interpolant import Interpolant
from emdesign.surrogates.warps import Warp

# points (q, d), outputs (p, q, m) → criteria (p, q, k)
Judge = Callable[[Array, Array], Array]
# The criteria are differenced over this fraction of an output's standard deviation.
PROBE = 0.1
# Of each level, the newest solves by whose leave-one-out errors a shared kernel's amplitudes are judged.
JUDGED_SOLVES = 8
# The amplitude of a correction, in standard deviations of the output over the box, from which a cheap model is crude.
CRUDE = 0.25


class Predictor(Protocol):
    @property
    def depths(self) -> Sequence[int]:
        """For each output, how many levels inform it, counted from the top. Zero if it is known."""

    @property
    def warps(self) -> Sequence[Warp]: ...

    @property
    def crude(self) -> bool:
        """Whether the top level differs from the one below so much that basins may be missing there."""

    def outputs(self, points: Array) -> Array:
        """(q, m)"""

    def criteria(self, points: Array, judge: Judge) -> tuple[Array, Array]:
        """Their means (q, k), and the variance (levels, q, k) that comes from each level."""

    def believing(self, points: Array) -> "Predictor":
        """As if the points had been solved on every level, and found as predicted."""


@dataclass(frozen=True)
class SeparateKernels:
    """An emulator for each output. Their uncertainties go through the criteria to first order, all in one call."""

    space: SearchSpace
    emulators: Sequence[Emulator]

    @property
    def depths(self) -> Sequence[int]:
        return [len(each.processes) for each in self.emulators]

    @property
    def warps(self) -> Sequence[Warp]:
        return [each.warp for each in self.emulators]

    @property
    def crude(self) -> bool:
        return any(each.processes[-1].signal > CRUDE**2 for each in self.emulators)

    def outputs(self, points: Array) -> Array:
        inputs = self.space.inputs(points)
        return np.column_stack([each.warp.invert(each.predict(inputs)[0]) for each in self.emulators])

    def criteria(self, points: Array, judge: Judge) -> tuple[Array, Array]:
        inputs, count = self.space.inputs(points), len(self.emulators)
        outputs = np.empty((1 + count, len(points), count))
        shares = np.zeros((max(self.depths), count, len(points)))
        for index, emulator in enumerate(self.emulators):
            mean, variances = emulator.predict(inputs)
            variance = variances.sum(axis=0)
            outputs[:, :, index] = emulator.warp.invert(mean)
            outputs[1 + index, :, index] = emulator.warp.invert(mean + PROBE * np.sqrt(variance))
            shares[-len(variances) :, index] = variances / (variance + 1e-300)
        values = judge(points, outputs)
        return values[0], np.einsum("lmq,mqk->lqk", shares, ((values[1:] - values[0]) / PROBE) ** 2)

    def believing(self, points: Array) -> "SeparateKernels":
        return replace(self, emulators=[each.believing(self.space.inputs(points)) for each in self.emulators])


class SharedKernel:
    """For hundreds of smooth outputs, such as a part's admittance over frequency. Each level adds to the one below.

    `levels` holds each level's solved points and their outputs. A criterion's variance is the kernel's, times an
    amplitude that is found by leaving solves out.
    """

    crude = False

    def __init__(self, space: SearchSpace, levels: Sequence[tuple[Array, Array]]) -> None:
        self.space, self.levels = space, levels
        self.depths, self.warps = [len(levels)], list[Warp]()
        self._interpolants: list[Interpolant] = []
        self._amplitudes: Array | None = None
        for points, outputs in levels:
            inputs = space.inputs(points)
            first_degree = 2 if len(points) > 3 * inputs.x.shape[1] else 1
            degree = 0 if self._interpolants else first_degree
            self._interpolants.append(Interpolant(inputs.x, outputs - self._sum(inputs)[0], degree, inputs.labels))

    def _sum(self, inputs: Inputs) -> tuple[Array, Array]:
        parts = [each(*inputs) for each in self._interpolants]
        return sum((mean for mean, _ in parts), np.zeros(1)), np.array([variance for _, variance in parts])

    def outputs(self, points: Array) -> Array:
        return self._sum(self.space.inputs(points))[0]

    def criteria(self, points: Array, judge: Judge) -> tuple[Array, Array]:
        if self._amplitudes is None:
            self._amplitudes = np.array([self._amplitude(level, judge) for level in range(len(self.levels))])
        outputs, variances = self._sum(self.space.inputs(points))
        return judge(points, outputs[None])[0], variances[:, :, None] * self._amplitudes[:, None] ** 2

    def _amplitude(self, level: int, judge: Judge) -> Array:
        (points, outputs), interpolant = self.levels[level], self._interpolants[level]
        newest = slice(-JUDGED_SOLVES, None)
        # A single solve has no other to be predicted from: all that it adds to the level below was unforeseen.
        errors = interpolant.process.left_out_errors()[newest] if len(points) > 1 else interpolant.mean
        found, foreseen = judge(points[newest], np.stack([outputs[newest], outputs[newest] - PROBE * errors]))
        scores = np.abs(found - foreseen) / PROBE / np.sqrt(interpolant.process.left_out_variances()[newest, None])
        # The median of a normal variable's magnitude is 0.674 standard deviations.
        return np.median(scores, axis=0) / 0.674

    def believing(self, points: Array) -> "SharedKernel":
        inputs, below, levels = self.space.inputs(points), np.zeros(1), []
        for (solved, outputs), interpolant in zip(self.levels, self._interpolants, strict=True):
            below = below + interpolant(*inputs)[0]
            levels.append((np.vstack([solved, points]), np.vstack([outputs, below])))
        return SharedKernel(self.space, levels)


@dataclass(frozen=True)
class KnownOutputs:
    """Of one solve, for variables that it does not depend on."""

    known: Array  # (m,)
    depths: Sequence[int] = (0,)
    warps: Sequence[Warp] = ()
    crude: bool = False

    def outputs(self, points: Array) -> Array:
        return np.tile(self.known, (len(points), 1))

    def criteria(self, points: Array, judge: Judge) -> tuple[Array, Array]:
        values = judge(points, self.outputs(points)[None])
        return values[0], np.zeros_like(values)

    def believing(self, points: Array) -> "KnownOutputs":
        return self
