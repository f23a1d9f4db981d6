"""Fit a passive one-port to an impedance.

The network grows by one section or branch at a time: the one from a dictionary that best explains what is left
(orthogonal matching pursuit). All values are then refined by Levenberg–Marquardt in their logarithms, so they stay
positive. The residual is ln(Z_model / Z), whose parts are the errors of magnitude and of phase.
"""

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.network.least_squares import refined
from emdesign.network.oneport import OnePort, powers

MOST_POINTS = 400
_LEAST_POINTS = 3

# The dictionary
_DAMPINGS = (1.4, 0.5, 0.15, 0.04, 0.01)  # 1/Q of its resonances, from overdamped to a Q of 100
_BROAD = 0.3  # a resonance that is damped more is wide enough to be found from the corners alone
_CORNERS_A_DECADE = 4  # A relaxation is about a decade wide, so one of these lies close to any.
_OVERHANG = 3  # the factor by which the corners reach beyond each end of the band
_BEYOND = 1.03, 1.1, 1.25, 1.5  # times the highest frequency: resonances whose skirt is in the band

# Growth. Costs are sums of squared residuals.
_CANDIDATES, _TRIAL_STEPS = 4, 12  # So many grown networks are refined by so many steps, and only the best to the end.
_FULL_STEPS = 90
_WORTHWHILE = 0.85  # of the best cost, below which a larger network replaces the best one
_PATIENCE = 3  # growths in a row that are not worthwhile, after which the data hold nothing more
# A value with less effect than this has run off to where no step brings it back, so a new element must do its work.
_LEAST_SLOPE = 1e-4
_LEAST_NOVELTY = 1e-6  # keeps the amount of an atom that the network already has finite
_FIRST_CHANGE = 0.3  # of ln Z, at most, by a new atom: it starts small, since the others have yet to make room
_PRUNING_ALLOWANCE, _EXACT = 1.02, 1e-8  # Pruning may raise the cost by this factor, and by what is mere rounding.


def fit_impedance(
    frequency: Array, impedance: Array, *, tolerance: float = 0.01, most_elements: int = 40, most_quality: float = 1.0
) -> OnePort:
    """The smallest network found whose relative error is within `tolerance`, or else the best one found.

    Growth also stops once more elements no longer help, as on noise or on data that is not passive. Up to a quality
    factor of `most_quality`, the tolerance holds for the resistance on its own too.
    """
    frequency, impedance = np.asarray(frequency, float), np.asarray(impedance, complex)
    usable = np.flatnonzero((frequency > 0) & np.isfinite(impedance) & (impedance != 0))
    if len(usable) < _LEAST_POINTS:
        raise InputError("a circuit needs an impedance at three or more frequencies above 0 Hz to be fitted to.")
    usable = usable[np.argsort(frequency[usable])]
    kept = usable[_spread_points(frequency[usable], impedance[usable])]
    fit = _Fit(frequency[kept], impedance[kept], most_quality)
    best = latest = min((fit.refine(start) for start in fit.starts()), key=fit.cost)
    idle = 0
    while idle < _PATIENCE and np.abs(fit.residual(best)).max() > tolerance:
        grown = [each for each in fit.growths(latest) if len(each.values) <= most_elements]
        if not grown:
            break
        trials = [fit.refine(each, _TRIAL_STEPS) for each in grown]
        latest = fit.refine(min(trials, key=fit.cost))
        if fit.cost(latest) < _WORTHWHILE * fit.cost(best):
            best, idle = latest, 0
        else:
            idle += 1
    return fit.prune(best)


def _spread_points(frequency: Array, impedance: Array) -> Array:
    """At most `MOST_POINTS` indices, evenly spread along the curve of ln Z over ln f, so that peaks are kept."""
    if len(frequency) <= MOST_POINTS:
        return np.arange(len(frequency))
    changes = np.log(impedance[1:] / impedance[:-1])
    steps = np.abs(changes) / 2 + np.diff(np.log(frequency))
    length = np.append(0, np.cumsum(steps))
    even = np.linspace(0, length[-1], MOST_POINTS)
    return np.unique(np.searchsorted(length, even))


class _Fit:
    """The data, and the dictionary. Each of its atoms is a row of `OnePort`, to be scaled and added."""

    def __init__(self, frequency: Array, impedance: Array, most_quality: float) -> None:
        self.frequency, self.impedance = frequency, impedance
        power_factor = impedance.real / np.abs(impedance)
        phase_weight = 1 / np.maximum(power_factor, 1 / most_quality)
        self.weights = np.column_stack([np.ones(len(frequency)), phase_weight]).ravel()
        self.atoms = _dictionary(2 * np.pi * frequency)
        self.atom_values = 1 / (self.atoms @ powers(frequency))

    def _real(self, values: Array) -> Array:
        """(..., 2·F) from (..., F): the weighted errors of magnitude and of phase in turn."""
        return np.ascontiguousarray(values).view(float) * self.weights

    def residual(self, network: OnePort) -> Array:
        ratio = network.impedance(self.frequency) / self.impedance
        return self._real(np.log(np.abs(ratio)) + 1j * np.angle(ratio))  # NumPy's complex logarithm is far slower.

    def cost(self, network: OnePort) -> float:
        return float(np.sum(self.residual(network) ** 2))

    def _jacobian(self, network: OnePort) -> Array:
        return self._real(network.sensitivities(self.frequency))

    def starts(self) -> list[OnePort]:
        """A coil with its own capacitance, and a capacitor with its leads."""
        size = np.abs(self.impedance)
        omega = 2 * np.pi * self.frequency
        peak, dip = size.argmax(), size.argmin()
        as_inductance = size / omega
        as_elastance = size * omega

        # Half of the lowest frequency's impedance is taken for the wire, and twice the peak's for the core.
        wire = [2 / size[0], 0, 0]
        core = [0.5 / size[peak], 1 / np.median(as_inductance[: peak + 1]), 0]
        coil = np.array([wire, core])
        elastance = np.median(as_elastance[peak:])
        if peak == len(size) - 1:
            elastance *= 3  # The resonance lies somewhere above the band.
        across = np.array([[0, elastance, 0]])

        lead = np.median(as_inductance[dip:])
        capacitance = np.median(1 / as_elastance[: dip + 1])
        capacitor = np.diag([1 / size[dip], 1 / lead, capacitance])
        return [OnePort(coil), OnePort(coil, across), OnePort(capacitor)]

    def refine(self, network: OnePort, steps: int = _FULL_STEPS) -> OnePort:
        def residual(values: Array) -> Array:
            return self.residual(network.with_values(values))

        def jacobian(values: Array) -> Array:
            return self._jacobian(network.with_values(values))

        return network.with_values(refined(network.values, residual, jacobian, steps))

    def growths(self, network: OnePort) -> list[OnePort]:
        """The network with one more section, or one more branch: the most promising of each size."""
        residual = self.residual(network)
        slopes = self._jacobian(network)
        is_effective = np.abs(slopes).max(axis=1) > _LEAST_SLOPE
        known, _ = np.linalg.qr(slopes[is_effective].T)
        unexplained = residual - known @ (residual @ known)
        sizes = np.count_nonzero(self.atoms, axis=1)
        options = []
        for place, leverage in enumerate(network.leverage(self.frequency)):
            effect = self._real(self.atom_values * leverage)
            scale = np.sqrt(np.einsum("ij,ij->i", effect, effect))
            # The share of each atom's effect that the present elements could not have by changing their values.
            overlap = effect @ known / scale[:, None]
            novelty = np.maximum(1 - np.sum(overlap**2, axis=1), 0) + _LEAST_NOVELTY
            alignment = -(effect @ unexplained) / scale
            amount = np.maximum(alignment, 0) / novelty
            gain = amount**2 * novelty
            for size in (1, 2, 3):
                k = np.argmax(gain * (sizes == size))
                if amount[k] > 0 and sizes[k] == size:
                    reach = np.abs(effect[k]).max() / scale[k]
                    first_amount = min(amount[k], _FIRST_CHANGE / reach)
                    row = self.atoms[k] * scale[k] / first_amount
                    parts = [network.sections, network.branches]
                    parts[place] = np.vstack([parts[place], row])
                    options.append((gain[k] / size**0.5, OnePort(*parts)))
        options.sort(key=lambda option: -option[0])
        return [grown for _, grown in options[:_CANDIDATES]]

    def prune(self, network: OnePort) -> OnePort:
        """Without the elements, sections and branches that make no difference."""
        allowed = _PRUNING_ALLOWANCE * self.cost(network) + _EXACT
        whole_row = slice(None)
        for row in reversed(range(len(network.rows))):
            for columns in (whole_row, 0, 1, 2):
                rows = network.rows
                rows[row, columns] = 0
                smaller = network.with_rows(rows).without_empty_rows()
                if len(smaller.sections) and self.cost(smaller) <= allowed:
                    network = smaller
                    if not rows[row].any():
                        break
        return network


def _dictionary(omega: Array) -> Array:
    """(atoms, 3): single elements, relaxations and resonances, as coefficients of 1, 1/s and s."""
    low, high = omega[0], omega[-1]
    count = int(_CORNERS_A_DECADE * np.log10(high / low)) + _CORNERS_A_DECADE + 1  # The overhangs add a decade.
    corners = np.geomspace(low / _OVERHANG, high * _OVERHANG, count)
    atoms = np.eye(3).tolist()
    atoms += [[1, corner, 0] for corner in corners]
    atoms += [[1, 0, 1 / corner] for corner in corners]
    for damping in _DAMPINGS:
        # Sharp resonances can be seen only where there are points: 8·Q of them are tried.
        step = max(1, round(len(omega) * damping / 8))
        seen = np.append(omega[::step], high * np.array(_BEYOND))
        centres = corners if damping > _BROAD else seen
        atoms += [[damping, centre, 1 / centre] for centre in centres]
    return np.array(atoms, float)
