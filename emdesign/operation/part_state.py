"""A modelled part as the modes of a subcircuit: its windings, their saturation, and its stray capacitance.

Shapes: W windings.
"""

from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.network.equivalent import TOLERANCE, Mode, capacitor_modes, impedance_modes
from emdesign.network.fit import fit_impedance
from emdesign.network.oneport import OnePort
from emdesign.operation.inductance_curve import can_saturate, matched_frequencies, saturation_law
from emdesign.operation.operation import Operation
from emdesign.operation.saturation import linear_limit
from emdesign.solvers.ladder import winding_ends
from emdesign.solvers.response import in_mode

_MOST_RESONANCES = 60  # which bounds the time of the fits, and a simulator's
_RESONANCE_QUALITY = 30  # up to which a resonator's loss is fitted on its own too
# Of the inductance. Where the operating point leaves less, the part is fitted without its bias: to undo so much
# saturation would magnify the fit's error.
_LEAST_LEFT = 0.5


class PartState:
    """The part for small signals about its operating point, at frequencies whose first stands for 0 Hz.

    Attributes:
        notes: On its core, for the head of the file. They are there once `winding_modes` has been called.
    """

    def __init__(self, at: Operation, frequency: Array) -> None:
        self.at, self.notes = at, list[str]()
        self._windings: dict[tuple[float, ...], list[Mode]] = {}
        self._resonators: dict[int, OnePort] = {}
        self._matched = at.at(matched_frequencies(at)) if can_saturate(at) else None
        if at.saturation and self._matched:
            unbiased = at.linear.at(self._matched.frequency)
            left, whole = (in_mode(each.inductance[0], at.role.magnetising) for each in (self._matched, unbiased))
            if left < _LEAST_LEFT * whole:
                self.notes.append("is saturated at its operating point, so it is fitted without its current.")
                self._matched = unbiased
                self.terminals = at.meter.terminals(at.linear.at(frequency), frequency.max())
                return
        self.terminals = at.terminals(frequency)

    @property
    def spare_inductance(self) -> float:
        """The most that could stand in series with each winding: the least that any currents see in the band."""
        least = np.linalg.svd(self.terminals.impedance, compute_uv=False)[:, -1]
        return float((least / (2 * np.pi * self.terminals.frequency)).min())

    def winding_modes(self, outside: tuple[float, ...]) -> list[Mode]:
        """Without an inductance (W,) of each winding. The mode of the greatest inductance is the one that saturates."""
        if outside in self._windings:
            return self._windings[outside]
        frequency = self.terminals.frequency
        impedance = self.terminals.impedance - 2j * np.pi * frequency[:, None, None] * np.diag(outside)
        modes = self._windings[outside] = impedance_modes(frequency, impedance, winding_ends(len(outside)))
        if self._matched:
            main = int(np.argmax([mode.inductance for mode in modes]))
            pattern = modes[main].ratios[::2]
            if law := saturation_law(self.at, pattern, self._matched, float(pattern**2 @ outside)):
                modes[main] = replace(modes[main], saturation=law)
                self.notes.append("saturates with the current that the simulator finds in it.")
        elif linear_limit(self.at.linear) < np.inf:
            self.notes.append("is linear here, though its core can saturate.")
        return modes

    def capacitance_modes(self, faintest: float) -> list[Mode]:
        """A resonator for each inner resonance that changes the capacitance by this share, and what is left of that."""
        part = self.terminals
        capacitance = part.capacitance[0].real
        sizes = np.sum(part.couplings**2, axis=1)
        effects = np.abs(part.weights).max(axis=0) * sizes / np.abs(capacitance).max()
        count = min(np.count_nonzero(effects > faintest), _MOST_RESONANCES)
        modes = []
        for k in np.argsort(-effects)[:count]:
            if k not in self._resonators:
                admittance = 2j * np.pi * part.frequency * sizes[k] * (1 - part.weights[:, k])
                tolerance = TOLERANCE / min(effects[k], 1)
                self._resonators[k] = fit_impedance(
                    part.frequency, 1 / admittance, tolerance=tolerance, most_quality=_RESONANCE_QUALITY
                )
            coupling = part.couplings[k]
            modes.append(Mode(coupling / np.sqrt(sizes[k]), self._resonators[k]))
            capacitance = capacitance - np.outer(coupling, coupling)
        return modes + capacitor_modes(capacitance)
