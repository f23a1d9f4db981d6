"""The curves and losses of a study's materials at one operating point, as tables.

`core` (n,) is each design's place among the materials, and `rise` (n,) its kelvin above the point's temperature.
"""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import map_coordinates

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.materials import Core
from emdesign.materials.core import Magnetisation
from emdesign.materials.core_loss import loss_density
from emdesign.materials.saturation import SaturationCurve
from emdesign.operation.characteristic import tabulated
from emdesign.operation.sizing.drive import Drive

_RISE_STEP, _RISES = 40.0, 3  # K, and how many are tabulated for a part that warms itself
_WEAKEST, _AMPLITUDE_RATIO, _AMPLITUDES = 1e-3, 2.2, 9  # T, up to 0.55 T
_BIAS_STEP, _BIASES = 0.225, 5  # of the saturation flux density
_NEVER_SATURATED = 100.0  # T
_NEARLY_AIR = 1.001  # the least permeability of a B–H curve
_LEAST_LEFT = 0.05  # of the saturation flux density, where its trend would take a hot core's to zero
_SPAN = 100.0  # more than the logarithms of any curve cover
_ORIGIN = 1e-6  # of a curve's first step. It stands for zero on logarithmic axes, well within the linear range.


class _Curves:
    """A function for each material, straight between its points on logarithmic axes. They lie end to end."""

    def __init__(self, arguments: Array, values: Array) -> None:
        rising = np.maximum.accumulate(np.log(arguments), axis=1)
        self._ends = rising[:, 0].copy(), rising[:, -1].copy()
        self._arguments = (rising + _SPAN * np.arange(len(rising))[:, None]).ravel()
        self._values = np.log(values).ravel()

    def __call__(self, core: Array, argument: Array) -> Array:
        within = np.clip(np.log(argument + 1e-30), self._ends[0][core], self._ends[1][core])
        return np.exp(np.interp(within + _SPAN * core, self._arguments, self._values))


class CoreTables:
    """Fields are μ0·H, and slopes are relative permeabilities."""

    def __init__(self, cores: Sequence[Core], drive: Drive) -> None:
        rises = _RISE_STEP * np.arange(_RISES if drive.warms else 1)
        warmed = [[core.at(drive.temperature + rise) for rise in rises] for core in cores]
        self._saturations = np.array([[_curve(each).saturation_flux_density for each in row] for row in warmed])
        frequency = np.array(drive.frequency)
        self._permeabilities = np.array([[each.permeability(frequency) for each in row] for row in warmed])
        curves = np.array([tabulated(_curve(row[0])) for row in warmed])
        field, flux_density, slope = curves.swapaxes(0, 1)
        self.static = slope[:, 0]
        for values in field, flux_density:
            values[:, 0] = _ORIGIN * values[:, 1]
        self.flux_density = _Curves(field, flux_density)
        self.field = _Curves(flux_density, field)
        self.slope = _Curves(flux_density, slope)
        self.flux_density_at_inverse_slope = _Curves(1 / slope, flux_density)
        self._losses = np.log([[_losses(each, drive) for each in row] for row in warmed])

    def permeability(self, core: Array, rise: Array) -> Array:
        """Complex, at the point's frequency."""
        return _at_rise(self._permeabilities, core, rise)

    def saturation_left(self, core: Array, rise: Array) -> Array:
        """The share of the saturation flux density."""
        return _at_rise(self._saturations / self._saturations[:, :1], core, rise).clip(_LEAST_LEFT)

    def loss_density(self, core: Array, rise: Array, amplitude: Array, bias: Array) -> Array:
        """`amplitude` and `bias` are flux densities (…, n)."""
        size = np.log(np.maximum(amplitude, _WEAKEST) / _WEAKEST) / np.log(_AMPLITUDE_RATIO)
        places = np.broadcast_arrays(core, rise / _RISE_STEP, size, bias / self._saturations[core, 0] / _BIAS_STEP)
        return amplitude**2 * np.exp(map_coordinates(self._losses, places, order=1, mode="nearest"))


def _at_rise(table: Array, core: Array, rise: Array) -> Array:
    if table.shape[1] == 1:
        return table[core, 0]
    place = np.minimum(rise / _RISE_STEP, table.shape[1])
    below = np.minimum(place.astype(int), table.shape[1] - 2)
    return table[core, below] + (place - below) * np.diff(table)[core, below]


def _curve(core: Core) -> Magnetisation:
    return core.magnetisation or SaturationCurve(max(core.mu_r.real, _NEARLY_AIR), _NEVER_SATURATED)


def _losses(core: Core, drive: Drive) -> Array:
    """(amplitudes, biases): the loss density over the amplitude squared."""
    curve = _curve(core)
    field, flux_density, _ = tabulated(curve)
    steady = _BIAS_STEP * np.arange(_BIASES) * curve.saturation_flux_density
    biases = np.interp(steady, flux_density, field) / MU0
    amplitudes = _WEAKEST * _AMPLITUDE_RATIO ** np.arange(_AMPLITUDES)[:, None]
    densities = loss_density(core, drive.frequency, amplitudes, drive.cycle, biases)
    return np.maximum(densities / amplitudes**2, 1e-9)  # A lossless core must have a logarithm too.
