"""Tune all the elements of a circuit's equivalents together, to match its S-parameters.

One-ports that are each fitted well may still miss the depth of a notch, where their admittances cancel. A change dy
of a mode's admittance changes S by −(2/z0)·u·uᵀ·dy, where u holds the mode's voltage for an ampere into each port.
"""

from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.network.circuit import Circuit
from emdesign.network.equivalent import Mode, Modes, with_modes
from emdesign.network.least_squares import refined
from emdesign.network.parts import REFERENCE
from emdesign.network.responses import decibels, transfer

DEEPEST = 1e-8  # a magnitude of S, below which a miss does not count
_WORST, _OTHERS = 1000, 2000  # misses that are fitted: the largest, and a random sample that keeps the rest in place
_LEAST_WEIGHT = 0.3  # of an entry that does not miss. The worst has one more.
_STEPS = 18  # in one round, after which the misses are weighted anew


class Match:
    """The entries that count are all of S and, of two lines, the transmission in each mode."""

    def __init__(self, exact: Circuit, circuit: Circuit, frequency: Array) -> None:
        """`circuit` is the one whose parts the modes stand for."""
        self.circuit, self.frequency = circuit, frequency
        ports = len(circuit.ports)
        columns, rows = np.triu_indices(ports)
        single = np.eye(ports)
        modal = [transfer(name, ports) for name in ("Sdd21", "Scc21") if ports == 4]
        self._leaving = np.vstack([single[rows], *(each.leaving for each in modal)])
        self._entering = np.vstack([single[columns], *(each.entering for each in modal)])
        # Which of the entries run along a line, from an even port to the next.
        far_ends = np.minimum(columns + 1, ports - 1)
        along_line = (columns % 2 == 0) & (rows == far_ends)
        self.through = np.append(along_line, np.ones(len(modal), bool))
        self._exact = self._entries(exact)
        self._sizes = np.abs(self._exact).clip(DEEPEST)

    def misses(self, modes: Modes) -> Array:
        """(F, entries), in decibels."""
        found = self._entries(with_modes(self.circuit, modes))
        sizes = np.abs(found).clip(DEEPEST)
        return np.abs(decibels(sizes / self._sizes))

    def improved(self, modes: Modes) -> Modes:
        """By least squares, on the worst misses and a share of the others."""
        misses = self.misses(modes)
        worst = np.argsort(-misses, axis=None)[:_WORST]
        others = np.random.default_rng(0).permutation(misses.size)[:_OTHERS]
        chosen = np.unravel_index(np.union1d(worst, others), misses.shape)
        frequencies, _ = chosen
        emphasis = _LEAST_WEIGHT + misses / misses.max()
        weights = emphasis[chosen] / self._sizes[chosen]
        tuned = [(part, mode) for part in self.circuit.parts for mode in modes.get(part.name, ())]
        start = [mode.network.values for _, mode in tuned]
        borders = np.cumsum([len(values) for values in start[:-1]], dtype=int)

        def changed(values: Array) -> Modes:
            found: dict[str, list[Mode]] = {name: [] for name in modes}
            for (part, mode), own in zip(tuned, np.split(values, borders), strict=True):
                network = mode.network.with_values(own)
                found[part.name].append(replace(mode, network=network))
            return found

        def residual(values: Array) -> Array:
            circuit = with_modes(self.circuit, changed(values))
            errors = self._entries(circuit) - self._exact
            return np.asarray(weights * errors[chosen]).view(float)

        def jacobian(values: Array) -> Array:
            circuit = with_modes(self.circuit, changed(values))
            voltages = circuit.voltages(self.frequency)
            voltages = np.pad(voltages, ((0, 0), (0, 1), (0, 0)))  # The last node is earth.
            slopes = []
            for (part, mode), own in zip(tuned, np.split(values, borders), strict=True):
                nodes = [self.circuit.nodes[node] for node in part.nodes]
                across = mode.ratios @ voltages[:, nodes]
                gains = (across @ self._leaving.T) * (across @ self._entering.T)
                network = mode.network.with_values(own)
                by_value = network.sensitivities(self.frequency) / network.impedance(self.frequency)
                slopes.append(2 / REFERENCE * weights * gains[chosen] * by_value[:, frequencies])
            return np.ascontiguousarray(np.vstack(slopes)).view(float)

        return changed(refined(np.concatenate(start), residual, jacobian, _STEPS))

    def _entries(self, circuit: Circuit) -> Array:
        leaving = self._leaving @ circuit.scattering(self.frequency)
        return np.sum(leaving * self._entering, axis=-1)
