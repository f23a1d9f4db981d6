"""A limit over frequency, on attenuation or on emission."""

from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError

_BESIDE = np.array([-1e-12, 1e-12])  # in ln f: just beyond rounding, to either side of a step


@dataclass(frozen=True)
class Mask:
    """Levels in decibels, joined by straight lines over log frequency. A frequency that stands twice is a step."""

    frequency: tuple[float, ...]
    level: tuple[float, ...]

    def __post_init__(self) -> None:
        if not self.frequency or self.frequency[0] <= 0 or np.any(np.diff(self.frequency) < 0):
            raise InputError("a mask's frequencies must be above 0 Hz and in rising order.")

    def _either_side(self, frequency: Array) -> Array:
        """(2, ...): the levels just below and just above."""
        places = np.add.outer(_BESIDE, np.log(frequency))
        return np.interp(places, np.log(self.frequency), self.level)

    def highest(self, frequency: Array) -> Array:
        """The level within the mask's range; at a step, the higher one."""
        return np.asarray(self._either_side(frequency).max(0))

    def lowest(self, frequency: Array) -> Array:
        return np.asarray(self._either_side(frequency).min(0))

    def within(self, low: float, high: float) -> "Mask | None":
        """The part of it from `low` to `high`, if it has one."""
        low = max(low, self.frequency[0])
        high = min(high, self.frequency[-1])
        if low >= high:
            return None
        inner = [(f, level) for f, level in zip(self.frequency, self.level, strict=True) if low < f < high]
        below, above = self._either_side(np.array([low, high])).tolist()
        corners = (low, above[0]), *inner, (high, below[1])
        return Mask(*zip(*corners, strict=True))
