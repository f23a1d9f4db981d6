"""What flows in the windings: direct currents, and any number of alternating ones on top of them.

Shapes: W windings, K orders. An order is a frequency over the operating point's.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.operation.waveform import Waveform

FUNDAMENTAL = np.ones(1)
# A model is solved once in each band of harmonics. Up to the eighth, every harmonic has a band of its own.
_SINGLE_HARMONICS, _NARROW_BAND, _WIDE_BAND = 8.2, 1.125, 1.5
_ABOVE_FUNDAMENTAL = 1.5  # times its order: half way to the second harmonic
_NEGLIGIBLE = 1e-6  # of the loss. A band with less is interpolated between the others.
_HIGHEST_SOLVED = 1e8  # Hz: as far as the models are checked. Above it, resistance follows its trend.


@dataclass(frozen=True, eq=False)
class AlternatingCurrent:
    """One waveform, which all windings carry in fixed proportions.

    Attributes:
        pattern: (W,), the phasors for one ampere.
        rms: In amperes, without the mean.
        bias: (W,), the slower currents on which it rides, at their worst. They decide saturation and core loss.
        shape: None for a sine. Its own size and mean do not count.
        order: Its frequency over the operating point's.
        share: Of the time, during which it flows.
        flux: The shape of the flux, where the voltage sets it, as in a converter.
    """

    pattern: Array
    rms: float
    bias: Array
    shape: Waveform | None = None
    order: float = 1.0
    share: float = 1.0
    flux: Waveform | None = None

    @property
    def phasors(self) -> Array:
        return self.rms * self.pattern

    @property
    def extremes(self) -> tuple[float, float]:
        """The trough and the crest, in amperes from the mean."""
        trough, crest = (-math.sqrt(2), math.sqrt(2)) if self.shape is None else self.shape.extremes
        return trough * self.rms, crest * self.rms

    @property
    def harmonics(self) -> tuple[Array, Array]:
        """Orders, and each one's share of the mean square."""
        orders, shares = (FUNDAMENTAL, FUNDAMENTAL) if self.shape is None else self.shape.harmonics
        return self.order * orders, shares

    @property
    def lossiest_order(self) -> float:
        """Where most of the flux's travel is: the ripple's, if it rides on a line current."""
        if self.shape is None:
            return self.order
        orders, shares = self.harmonics
        lossiest = float(orders[np.argmax(shares * orders)])
        return lossiest if lossiest > _ABOVE_FUNDAMENTAL * self.order else self.order


@dataclass(frozen=True, eq=False)
class WindingCurrents:
    """The alternating currents' losses add, so no two of them may share both a frequency and a moment.

    Attributes:
        direct: (W,).
        alternating: The first is the one that `inductance`, `quality` and the pictures are for. It should be the one
            whose crest, with its bias, drives the core hardest.
        ripple: The largest swing in any winding, where that is not the first current's.
        peak: The largest current in any winding, where the currents' crests miss it.
    """

    direct: Array
    alternating: tuple[AlternatingCurrent, ...]
    ripple: float = 0.0
    peak: float = 0.0

    @property
    def leading(self) -> AlternatingCurrent:
        return self.alternating[0]

    @cached_property
    def has_bias(self) -> bool:
        return any(np.count_nonzero(each.bias) for each in self.alternating)

    @property
    def ripple_current(self) -> float:
        trough, crest = self.leading.extremes
        return max(self.ripple, (crest - trough) * max(map(abs, self.leading.pattern.tolist())))

    @property
    def peak_current(self) -> float:
        peaks = [self.peak]
        for each in self.alternating:
            for bias, phasor in zip(each.bias.tolist(), each.pattern.tolist(), strict=True):
                size = math.copysign(abs(phasor), phasor.real)
                peaks += [abs(bias + size * extreme) for extreme in each.extremes]
        return max(peaks)

    @property
    def rms_current(self) -> float:
        """In the winding that carries the most, with the direct current."""
        squares = self.direct**2
        for each in self.alternating:
            squares = squares + each.share * abs(each.phasors) ** 2
        return math.sqrt(squares.max())


def orders_to_solve(alternating: Iterable[AlternatingCurrent], frequency: Array) -> Array:
    """(K,): one in each band of harmonics that adds to the loss. The first is 1, and the rest rise."""
    currents = list(alternating)
    if len(currents) == 1 and currents[0].shape is None and currents[0].order == 1:
        return FUNDAMENTAL
    orders = np.concatenate([each.harmonics[0] for each in currents])
    # Resistance grows roughly as the frequency does.
    squares = [each.harmonics[1] * each.share * (each.rms**2 or 1.0) for each in currents]
    weights = np.concatenate(squares) * orders
    narrow = np.log(np.minimum(orders, _SINGLE_HARMONICS)) / math.log(_NARROW_BAND)
    wide = np.log(np.maximum(orders / _SINGLE_HARMONICS, 1)) / math.log(_WIDE_BAND)
    bands, band = np.unique(np.round(narrow + wide), return_inverse=True)
    totals = np.bincount(band, weights)
    centres = np.bincount(band, weights * orders) / totals
    adds_loss = totals > _NEGLIGIBLE * totals.sum()
    return within_reach(centres[adds_loss & (bands != 0)], frequency)


def within_reach(orders: Array, frequency: Array) -> Array:
    """1, and then those of the rising `orders` at which a model can be trusted."""
    highest = max(_HIGHEST_SOLVED / max(frequency.min(), 1e-30), _SINGLE_HARMONICS)
    return np.concatenate([FUNDAMENTAL, orders[orders <= highest]])
