"""A periodic voltage or current that is straight between its corners, and its harmonics."""

from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array

SOURCE_RESISTANCE = 1e-5  # ohms: a voltage source is solved as this resistor, with a current source across it
_AT_ONCE = 1_000_000  # corners times harmonics


@dataclass(frozen=True)
class Source:
    """A voltage is the first node's over the second's. A current flows through the source from the first to the second.

    Attributes:
        times: (..., K), in periods. The last is one after the first, and has the same level.
        levels: (..., K), in volts or amperes.
    """

    name: str
    nodes: tuple[str, ...]
    is_voltage: bool
    frequency: float
    times: Array
    levels: Array

    @property
    def drive(self) -> dict[str, float]:
        """The currents into its nodes, for one volt or one ampere."""
        size = 1 / SOURCE_RESISTANCE if self.is_voltage else -1.0
        return {self.nodes[0]: size, self.nodes[1]: -size}

    def phasors(self, orders: Array) -> Array:
        """(..., H), rms: √2·Σ Δy·sinc(n·Δt)·exp(−j2πn·t) / (j2πn) over the segments, each with its middle at t."""
        durations = np.diff(self.times)[..., None, :]
        rises = np.diff(self.levels)[..., None, :]
        middles = self.times[..., None, :-1] + durations / 2
        pieces = 1 + len(orders) * durations.size // _AT_ONCE
        sums = []
        for n in np.array_split(orders[:, None], pieces):
            delays = np.exp(-2j * np.pi * n * middles)
            terms = rises * np.sinc(n * durations) * delays
            sums.append(terms.sum(axis=-1))
        return np.asarray(np.sqrt(2) * np.concatenate(sums, axis=-1) / (2j * np.pi * orders))


def trapezoid(amplitude: Array, duty: Array, edge: Array, delay: Array) -> tuple[Array, Array]:
    """Its times and levels, from 0 to `amplitude`. The `duty` is taken at half height, and all times are in periods."""
    fall = delay + duty
    corners = np.broadcast_arrays(delay, delay + edge, fall, fall + edge, delay + 1)
    times = np.stack(corners, axis=-1)
    return times, np.multiply.outer(amplitude, [0, 1, 1, 0, 0])
