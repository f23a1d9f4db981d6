"""A winding's saturation, as a current that is drawn beside its linear network.

The network draws the current j. A plain R and L beside it, with the network's values at 0 Hz, draw y, so L·y is the
flux linkage, and j − y is what eddy currents and the core's dispersion add. The whole current is

    i = ∫ S(y) dy + A(y)·(j − y) + D(q²)·y

S is the network's inductance over the incremental one. A is 1 for a closed core, whose reluctance adds to the
dispersive one, and near S for a rod, whose whole impedance shrinks. D is what a choke's load current q adds to S, by
the leakage flux that it drives through the core. S + D and A are positive, so it is passive at any direct current.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array

# Of S, and of A and D, between the corners that are kept. A simulator's time grows with their number.
_TOLERANCE, _ROUGH_TOLERANCE = 0.008, 0.02


class InductanceCurve(NamedTuple):
    """Each is (N,), from 0 A upwards. Beyond the last current the values stay."""

    current: Array
    reluctance: Array  # S
    dispersion: Array  # A


@dataclass(frozen=True)
class SaturationLaw:
    """Against the mode's own current, and against the length of the vector of the part's other modes' currents."""

    own: InductanceCurve
    load: InductanceCurve | None = None

    def voltages(self, prefix: str, j: str, others: list[str]) -> dict[str, list[str]]:
        """The terms of some nodes' voltages. That of `prefix` + "extra" is i − j, and that of `prefix` + "y" is y.

        Each long sum has one variable and a node of its own, as a simulator works through it once for each variable.

        Args:
            prefix: Of the mode's nodes.
            j: An expression for the network's current.
            others: Expressions for the y of the part's other modes.
        """
        current, reluctance, dispersion = self.own
        # Where S is straight in y, its square is straight in the current.
        kept = _corners(current, reluctance**2, 2 * _TOLERANCE)
        current, reluctance, dispersion = current[kept], reluctance[kept], dispersion[kept]
        mean_reluctance = (reluctance[1:] + reluctance[:-1]) / 2
        linear = np.append(0, np.cumsum(np.diff(current) / mean_reluctance))  # y at each corner
        y = f"v({prefix}y)"
        size = f"abs({y})"
        extra = [f"{reluctance[0] - 1:.12g}*{y}+sgn({y})*v({prefix}s)"]
        nodes = {"extra": extra, "s": ["0", *_ramps(size, linear, reluctance / 2, "**2")]}
        if np.abs(dispersion - 1).max() > _ROUGH_TOLERANCE:
            kept = _corners(linear, dispersion, _ROUGH_TOLERANCE)
            nodes["a"] = [f"{dispersion[0]:.12g}", *_ramps(size, linear[kept], dispersion[kept])]
            extra.append(f"+({j}-{y})*(v({prefix}a)-1)")
        if self.load is not None:
            squares, reluctance = self.load.current**2, self.load.reluctance
            kept = _corners(squares, reluctance, _ROUGH_TOLERANCE)
            nodes["q"] = ["+".join(f"{other}*{other}" for other in others)]
            nodes["d"] = ["1", *_ramps(f"v({prefix}q)", squares[kept], reluctance[kept])]
            extra.append(f"+{y}*(v({prefix}d)-1)")
        return {prefix + name: terms for name, terms in nodes.items()}


def _corners(x: Array, values: Array, tolerance: float) -> list[int]:
    """Few points between which straight lines are within a relative `tolerance` of all (Douglas–Peucker)."""
    kept = [0, len(x) - 1]
    while True:
        straight = np.interp(x, x[kept], values[kept])
        misses = np.abs(straight / values - 1)
        if not misses.max() > tolerance:
            return kept
        kept = sorted([*kept, int(misses.argmax())])


def _ramps(variable: str, corners: Array, values: Array, power: str = "") -> list[str]:
    """Terms whose sum is straight between the `values`, less the first. ngspice and LTspice share no table function."""
    slopes = np.diff(values) / np.diff(corners)
    bends = np.diff(slopes, prepend=0, append=0)
    return [f"{bend:+.15g}*uramp({variable}-{corner:.15g}){power}" for bend, corner in zip(bends, corners, strict=True)]
