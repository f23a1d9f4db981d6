"""The current in a lossless converter's inductor, from the part's own inductance against current.

Each switch holds a constant voltage across the part, so its flux linkage λ rises and falls in straight lines, and the
current follows i(λ). While current flows, it therefore spends equal times in equal steps of λ: its mean is
∫ i dλ / Δλ, with Δλ the volt-seconds of continuous conduction (Erickson and Maksimović, *Fundamentals of Power
Electronics*, chapters 2 and 5, treat the linear case).

Shapes: M moments of the line cycle (one, for a direct input), N points of a ramp.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError, SolveError
from emdesign.operation.currents import AlternatingCurrent, WindingCurrents, within_reach
from emdesign.operation.waveform import Waveform, triangle
from emdesign.units import show

Topology = Literal["buck", "boost", "buck-boost", "pfc"]
Rectifier = Literal["synchronous", "diode"]

# Where a model is solved, before the ripple is known. Harmonics between them are interpolated.
_ORDERS = np.array([2, 3, 4, 5, 7, 10, 16, 32, 80, 256.0])
_RAMP = np.linspace(0, 1, 25)
_RAMP_WEIGHTS = np.convolve(np.diff(_RAMP), [0.5, 0.5])  # the trapezoidal rule
_STRAIGHT = 5e-4  # of the ripple: a ramp that bows less is a straight line
_NEWTON_STEPS, _MOST_STEPS = 8, 80  # Newton's method needs fewer unless a knee traps it. Bisection then takes over.
_SETTLED = 3e-5  # relative: well within what a ramp's points resolve
# A quarter of the line cycle is searched for the largest ripple at 48 moments, and its loss is taken at every sixth.
_LINE_ANGLES, _LOSS_STRIDE = np.linspace(np.pi / 2, 0, 48, endpoint=False), 6
_HALF_SINE = np.linspace(0, 1, 65)
_RECTIFIED = Waveform.through(_HALF_SINE, np.sin(np.pi * _HALF_SINE))


@dataclass(frozen=True)
class Linkage:
    """A part's flux linkage in V·s against its current, straight between the points. Both rise, through zero."""

    current: Array
    linkage: Array

    @classmethod
    def linear(cls, inductance: float) -> "Linkage":
        far = np.array([-1.0, 0.0, 1.0]) * 2**20  # amperes: beyond any part, and near enough to keep nine digits
        return cls(far, inductance * far)


@dataclass(frozen=True)
class Converter:
    """`input_voltage` is the line's rms for a PFC, which is a boost converter behind a rectifier bridge."""

    topology: Topology
    input_voltage: float
    output_voltage: float
    output_power: float
    frequency: float
    line_frequency: float
    rectifier: Rectifier

    def __post_init__(self) -> None:
        if min(self.input_voltage, self.output_voltage, self.frequency) <= 0 or self.output_power < 0:
            raise BuildError("a converter's voltages and frequency must be above zero, and its power at least zero.")
        if self.rectifier == "diode" and not self.output_power:
            raise BuildError("with a diode, no current flows at output_power = 0 W. Give the lightest load.")
        highest = self.input_voltage * (math.sqrt(2) if self.topology == "pfc" else 1)
        output = f"output_voltage = {show(self.output_voltage, 'V')}"
        if self.topology == "buck" and self.output_voltage >= highest:
            raise BuildError(f"a buck converter needs {output} to be below its input of {show(highest, 'V')}.")
        if self.topology in ("boost", "pfc") and self.output_voltage <= highest:
            raise BuildError(
                f"a {self.topology} converter needs {output} to be above its input's {show(highest, 'V')}."
            )
        if self.topology == "pfc" and not 0 < self.line_frequency <= self.frequency / 20:
            raise BuildError("line_frequency must be above 0 Hz, and at most a twentieth of the switching frequency.")

    @cached_property
    def moments(self) -> tuple[Array, Array, Array]:
        """(M,) each: the mean current, the share of continuous conduction in which it rises, and Δλ."""
        line = math.sqrt(2) * np.sin(_LINE_ANGLES) if self.topology == "pfc" else np.ones(1)
        supply = self.input_voltage * line
        output = self.output_voltage
        drawn = self.output_power / self.input_voltage * line
        delivered = self.output_power / output
        # The mean current, and the voltages across the part while that rises and while it falls
        if self.topology == "buck":
            mean, rising, falling = delivered * line, supply - output, output * line
        elif self.topology == "buck-boost":
            mean, rising, falling = drawn + delivered, supply, output * line
        else:
            mean, rising, falling = drawn, supply, output - supply
        duty = falling / (rising + falling)
        return mean, duty, rising * duty / self.frequency

    @property
    def orders(self) -> Array:
        """At which to solve a model."""
        of_line = self._line_order * np.array([1.0, 8.0]) if self.topology == "pfc" else []
        return within_reach(np.concatenate([of_line, _ORDERS]), np.array(self.frequency))

    @property
    def _line_order(self) -> float:
        return 2 * self.line_frequency / self.frequency

    def span(self, part: Linkage) -> tuple[float, float]:
        """The least and the greatest current."""
        ramps = self._ramps(part)[0]
        return float(ramps.min()), float(ramps.max())

    def currents(self, part: Linkage, pattern: Array) -> WindingCurrents:
        """In windings that carry the converter's current in the `pattern` (W,)."""
        ramps, conduction = self._ramps(part)
        mean, duty, _ = self.moments
        moments = range(0, len(mean), _LOSS_STRIDE)
        # The trapezoidal rule from the crest to the zero crossing, where there is no ripple.
        shares = [(1 if moment else 0.5) / len(moments) for moment in moments] if len(mean) > 1 else [1.0]
        alternating = []
        for moment, share in zip(moments, shares, strict=True):
            shape, rms, flux = _cycle(ramps[moment], float(duty[moment]), float(conduction[moment]))
            alternating.append(AlternatingCurrent(pattern, rms, mean[moment] * pattern, shape, share=share, flux=flux))
        if self.topology != "pfc":
            return WindingCurrents(mean[0] * pattern, tuple(alternating))
        direct = 2 / math.pi * mean[0]
        rms = math.sqrt(mean[0] ** 2 / 2 - direct**2)
        line = AlternatingCurrent(pattern, rms, direct * pattern, _RECTIFIED, self._line_order)
        ripples = ramps[:, -1] - ramps[:, 0]
        return WindingCurrents(direct * pattern, (*alternating, line), float(ripples.max()), float(ramps.max()))

    def _ramps(self, part: Linkage) -> tuple[Array, Array]:
        """The current (M, N) at equal steps of the rise, and the share (M,) of the period in which it flows."""
        mean, _, swing = self.moments
        middle = np.interp(mean, part.current, part.linkage)

        def continuous(below: Array) -> tuple[Array, Array]:
            """The ramps with this share of Δλ below the mean's linkage, and a step from d(mean)/d(share) = −ripple."""
            linkage = middle[:, None] + swing[:, None] * (_RAMP - below[:, None])
            ramps = np.interp(linkage, part.linkage, part.current)
            ripple = ramps[:, -1] - ramps[:, 0]
            return ramps, (ramps @ _RAMP_WEIGHTS - mean) / ripple

        ramps, _ = _newton(continuous, np.full(len(mean), 0.5))
        conduction = np.ones(len(mean))
        if self.rectifier == "diode" and (stops := ramps[:, 0] < 0).any():
            ramps[stops], conduction[stops] = _discontinuous(part, mean[stops], swing[stops])
        return ramps, conduction


def _discontinuous(part: Linkage, mean: Array, swing: Array) -> tuple[Array, Array]:
    """As `Converter._ramps`, for a current that starts from zero in every cycle."""

    def from_zero(conduction: Array) -> tuple[Array, Array]:
        """The step is taken in logarithms, which makes it exact for a linear part."""
        linkage = (conduction * swing)[:, None] * _RAMP
        ramps = np.interp(linkage, part.linkage, part.current)
        while_flowing = ramps @ _RAMP_WEIGHTS
        shortfall = mean / (conduction * while_flowing)
        exponent = while_flowing / ramps[:, -1]
        return ramps, conduction * (shortfall**exponent - 1)

    return _newton(from_zero, np.full(len(mean), 0.5))


def _newton(stepped: Callable[[Array], tuple[Array, Array]], share: Array) -> tuple[Array, Array]:
    """The ramps and the shares (M,) from 0 to 1 at which Newton's steps vanish. Bisection guards against a knee."""
    low, high = np.zeros(len(share)), np.ones(len(share))
    for count in range(_MOST_STEPS):
        ramps, step = stepped(share)
        settled = np.minimum(abs(step), high - low) < _SETTLED * share
        if settled.all():
            return ramps, share
        is_short = step > 0
        low = np.where(is_short, share, low)
        high = np.where(is_short, high, share)
        proposed = share + step
        trusted = (low < proposed) & (proposed < high) & (count < _NEWTON_STEPS)
        following = np.where(trusted, proposed, (low + high) / 2)
        share = np.where(settled, share, following)
    raise SolveError("the converter's current does not settle.")


def _cycle(ramp: Array, duty: float, conduction: float) -> tuple[Waveform, float, Waveform]:
    """One switching cycle's current, the rms of its ripple, and its flux."""
    ripple = float(ramp[-1] - ramp[0])
    if conduction == 1:
        straight = triangle(duty)
    else:
        corners = np.array([0, duty * conduction, conduction, 1])
        straight = Waveform.through(corners, np.array([-1, 1, -1, -1.0]))
    if abs(ramp - ramp[0] - ripple * _RAMP).max() < _STRAIGHT * ripple:
        return straight, straight.rms * ripple / 2, straight
    times = conduction * np.concatenate([duty * _RAMP, duty + (1 - duty) * _RAMP[1:]])
    times = np.append(times, max(times[-1], 1))
    up_and_down = np.concatenate([ramp, ramp[-2::-1], ramp[:1]])
    bowed = Waveform.through(times, up_and_down)
    return bowed, bowed.rms, straight
