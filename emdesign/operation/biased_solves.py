"""Saturation from a model that follows the B–H curve, solved at a few direct currents and interpolated between them.

Shapes: F frequencies, B solved currents, Q pieces of a core.
"""

import math
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.roles import Role
from emdesign.numerics import hat_functions, subdivided
from emdesign.operation.characteristic import BiasTable, cycle_points
from emdesign.operation.magnetic_circuit import SATURATED, MagneticCircuit
from emdesign.operation.small_signal import SmallSignal, gathered, ratio_of_fluxes
from emdesign.solvers import Response
from emdesign.solvers.response import in_mode

MOST_BIASES = 15
_MOST_CHANGE = 0.012  # of the inductance over a step, times the step's share of the swing. With more, it is halved.
_WITHIN, _BEYOND = 0.03, 0.15  # of the swing: a solved current this near to its end stands for that end
_STEADY = 1e-3  # of the current: a smaller swing needs one solve
_SUBSTEPS = 8  # of the table, between two solved currents
_FAR = 1e6  # times the greatest current. The table goes on straight to there.
_ROOT_TOLERANCE = 2e-4  # of the saturation current: well within what a mesh gives
# The bracket round the saturation current starts about as wide as its estimate errs, and widens by this power.
_FIRST_RATIO, _WIDENING, _MOST_WIDENINGS = 1.05, 1.6, 10
_LEAST_FALL = 1e-4  # of the inductance: less is the difference between two meshes


class BiasedSolves:
    """A `Characteristic`. The B–H curve is odd, so a current and its opposite give the same."""

    def __init__(self, linear: SmallSignal, role: Role, pattern: Array) -> None:
        self.linear, self.role, self.pattern = linear, role, pattern
        self._solved = {0.0: linear.response}
        self._latest: dict[bytes, Response] = {}  # of the biased solves at each set of frequencies

    def _at(self, current: float) -> Response:
        if current not in self._solved:
            self._solved[current] = self.incremental(current, self.linear.solved_at)
        return self._solved[current]

    def incremental(self, current: float, frequency: Array) -> Response:
        if not current:
            return self.linear.at(frequency)
        model, assembly, key = self.linear.model, self.linear.assembly, frequency.tobytes()
        self._latest[key] = model.solve(assembly, frequency, current * self.pattern, self._latest.get(key))
        return self._latest[key]

    def _covering(self, least: float, greatest: float) -> Array:
        """(B,): solved sizes of current that span a swing, closest where the inductance changes most."""
        low, high = max(least, -greatest, 0.0), max(greatest, -least)
        if high - low <= _STEADY * high:
            self._at(high)
            return np.array([high])
        within, beyond = _WITHIN * (high - low), _BEYOND * (high - low)
        biases = sorted(each for each in self._solved if low - beyond <= each <= high + beyond)
        if not biases or biases[0] > low + within:
            biases.insert(0, low)
        if biases[-1] < high - within:
            biases.append(high)
        while len(biases) < MOST_BIASES:
            inductance = self._inductances(biases, self.role.magnetising)
            shares = np.diff(biases) / (high - low)
            mean = shares @ (inductance[1:] + inductance[:-1]) / 2
            # The flux feels a change against the mean, and a converter's current one against the inductance itself.
            changes = shares * np.maximum(abs(np.diff(inductance)) / mean, abs(np.diff(np.log(inductance))))
            if changes.max() < _MOST_CHANGE and len(biases) > 2:
                break
            worst = int(changes.argmax())
            biases.insert(worst + 1, (biases[worst] + biases[worst + 1]) / 2)
        return np.array(biases)

    def _inductances(self, biases: list[float], currents: Array) -> Array:
        """(B,): incremental, at the first frequency, for small `currents` (W,)."""
        return np.array([abs(in_mode(self._at(each).inductance[0], currents)) for each in biases])

    def _flux_gain(self, bias: float) -> Array:
        """The cores' flux for a small current about a bias, over that without it."""
        biased = abs(self._at(bias).section_flux_density[0] @ self.pattern)
        return ratio_of_fluxes(biased, self.linear.section_flux(self.pattern)[0])

    def _bias_flux(self, bias: float) -> Array:
        """(S,): the size of the flux density that the bias itself drives."""
        response = self._at(bias)
        sections = response.section_flux_density.shape[1]
        return np.zeros(sections) if response.bias_flux_density is None else abs(response.bias_flux_density)

    def table(self, least: float, greatest: float) -> BiasTable:
        from scipy.interpolate import PchipInterpolator

        biases = self._covering(least, greatest).tolist()
        current = subdivided(np.array(biases), _SUBSTEPS)
        solved = np.array([self._inductances(biases, self.pattern), [self._flux_gain(each) for each in biases]])
        inductance, gain = np.exp(PchipInterpolator(biases, np.log(solved), axis=1)(current)) if biases[1:] else solved
        peak = np.interp(current, biases, [self._bias_flux(each).max() for each in biases])

        # The linear current is the integral of the gain, from what the first bias drives.
        per_ampere = self.linear.direct_flux(self.pattern)
        first = float(ratio_of_fluxes(self._bias_flux(biases[0]), per_ampere)) if biases[0] else 0.0
        steps = np.diff(current) * np.sqrt(gain[1:] * gain[:-1])
        linear_current = first + np.append(0, steps.cumsum())

        # Beyond the solved currents the flux goes on with the same slope, and from half the first it falls to zero.
        rows = np.array([current, inductance, linear_current, peak])
        slopes = np.array([np.ones_like(current), np.zeros_like(current), gain, gain * per_ampere.max()])
        after = rows[:, -1] + _FAR * current[-1] * slopes[:, -1]
        before = [[0, inductance[0], 0, 0], rows[:, 0] - current[0] / 2 * slopes[:, 0]] if current[0] else []
        return BiasTable(*np.column_stack([*before, rows, after]))

    def mean_response(self, trough: Array, crest: Array) -> Response:
        biases = self._covering(float(trough.min()), float(crest.max()))
        responses = [self._at(each) for each in biases.tolist()]
        if len(responses) == 1:
            return responses[0]
        currents, weights = cycle_points(trough, crest)
        shares = (hat_functions(biases, currents) @ weights)[:, self.linear.fundamentals]
        means = {
            name: np.einsum("bf,bf...->f...", shares, [getattr(each, name) for each in responses])
            for name in ("resistance", "inductance", "core_resistance", "section_flux_density")
        }

        def split_resistance() -> Array:
            return np.einsum("bf,brf...->rf...", shares, [list(each.resistances.values()) for each in responses])

        middle = abs(trough.min() + crest.max()) / 2
        nearest = responses[int(abs(biases - middle).argmin())]
        return replace(nearest, split_resistance=split_resistance, **means)

    @cached_property
    def _pieces(self) -> list[tuple[Array, ...]]:
        return [gathered(*field) for field in self.linear.direct_field(self.pattern)]

    def flux_density(self, table: BiasTable, current: Array) -> list[tuple[Array, Array]]:
        return [(volumes, table.as_linear(current)[..., None] * b) for volumes, b in self._pieces]

    def uncertainty(self, current: float) -> float:
        return 0.0

    def saturation_current(self) -> float | None:
        from scipy.optimize import brentq

        unbiased = float(in_mode(self.linear.direct.inductance[-1], self.role.magnetising))

        @cache
        def excess(current: float) -> float:
            """Of the added reluctance, whose logarithm rises far more evenly than the inductance falls."""
            inductance = in_mode(self.incremental(current, np.zeros(1)).inductance[0], self.role.magnetising)
            added = max(unbiased / float(inductance) - 1, _LEAST_FALL)
            return math.log(added * (1 - SATURATED) / SATURATED)

        guess = MagneticCircuit(self.linear, self.role, self.pattern).saturation_current()
        if guess is None:
            return None
        ratio = _FIRST_RATIO if excess(guess) < 0 else 1 / _FIRST_RATIO
        for _ in range(_MOST_WIDENINGS):
            if (excess(guess * ratio) < 0) != (excess(guess) < 0):
                return float(brentq(excess, guess, guess * ratio, rtol=_ROOT_TOLERANCE))
            guess, ratio = guess * ratio, ratio**_WIDENING
        return None
