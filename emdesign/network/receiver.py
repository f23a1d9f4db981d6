"""What a measuring receiver reads of a spectrum of lines.

A line alone reads its rms value on every detector. Lines within the bandwidth beat: their envelope reaches at most
their sum, which the peak and quasi-peak detectors are taken to read, and averages at most their root sum square.
"""

from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array

_REACH = 2.0  # bandwidths, beyond which the filter has taken 96 dB off a line
MICROVOLT = 1e-6


@dataclass(frozen=True)
class Receiver:
    """Tuned to T frequencies, at each of which up to K of the lines pass its filter."""

    passed: Array  # (T, K): the lines' places
    weights: Array  # (T, K)

    @classmethod
    def tuned(cls, frequency: Array, bandwidth: Array, lines: Array) -> "Receiver":
        """With a Gaussian filter, 6 dB down at half the `bandwidth` (T,) from `frequency` (T,). The `lines` rise."""
        first = np.searchsorted(lines, frequency - _REACH * bandwidth)
        count = np.searchsorted(lines, frequency + _REACH * bandwidth) - first
        steps = np.arange(count.max(initial=1))
        passed = np.minimum(first[:, None] + steps, len(lines) - 1)
        detuning = (lines[passed] - frequency[:, None]) / bandwidth[:, None]
        gains = 2.0 ** -((2 * detuning) ** 2)
        return cls(passed, np.where(steps < count[:, None], gains, 0.0))

    def peak(self, volts: Array) -> Array:
        """(..., T) from the lines' rms voltages (..., lines)."""
        columns = zip(self.passed.T, self.weights.T, strict=True)
        return np.asarray(sum(volts[..., lines] * weight for lines, weight in columns))

    def average(self, volts: Array) -> Array:
        of_powers = Receiver(self.passed, self.weights**2)
        return np.sqrt(of_powers.peak(volts**2))
