"""Core loss density in W/m³, for one waveform at many amplitudes and biases.

A material's loss law gives the whole loss, of which a linear field model has counted the part due to μ″. So the loss
is that part plus an excess, and nothing is counted twice. Below the law's data the excess falls as B̂³, as Rayleigh's
hysteresis does, and leaves μ″ alone.

`amplitude` is half the flux density's swing, in T. `bias` is the direct field at the middle of that swing, in A/m,
positive where it adds to the waveform's highest value. `waveform` is one period, of which only the shape matters:
corners as (times, values), or a FluxCycle, which keeps its loops from call to call. None is a sine.
"""

from typing import TYPE_CHECKING

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.materials.loops import FluxCycle, sine_cycle
from emdesign.materials.loss_laws import Excitation
from emdesign.numerics import hat_functions

if TYPE_CHECKING:
    from emdesign.materials.core import Core

FluxShape = FluxCycle | tuple[Array, Array] | None

_FAINTEST = 1e-12  # T
# Beyond this many pairs of a loop and a point, the loss is interpolated on a grid of amplitudes and biases.
_MOST_PAIRS, _GRID = 8000, (32, 13)
_GRID_DEPTH = 1e-3  # of the largest amplitude. Weaker points hold a millionth of the loss density.


def triangle(duty: float = 0.5) -> tuple[Array, Array]:
    """The `waveform` of a ripple that rises for the share `duty` of the period."""
    return np.array([0, duty, 1.0]), np.array([-1, 1, -1.0])


def loss_density(
    core: "Core", frequency: float, amplitude: Array | float, waveform: FluxShape = None, bias: Array | float = 0.0
) -> Array:
    """The core loss under one waveform, at many amplitudes and biases.

    Args:
        core: The material, at its own temperature. `core.at(100)` is that at 100 °C.
        frequency: Of the waveform, in hertz.
        amplitude: Half the flux density's swing, in tesla.
        waveform: The corners of one period as (times, values), of which only the shape matters. By default, a sine.
        bias: The direct field at the middle of the swing, in A/m.

    Returns:
        The whole loss in W/m³, in the shape of `amplitude` and `bias` broadcast together.
    """
    linear, excess = _per_square_tesla(core, frequency, amplitude, waveform, bias)
    return (linear + excess) * np.square(amplitude)


def excess_loss_density(
    core: "Core", frequency: float, amplitude: Array | float, waveform: FluxShape = None, bias: Array | float = 0.0
) -> Array:
    """What to add to a linear model's loss. It is negative where measurements show less than the data sheet's μ″."""
    return _per_square_tesla(core, frequency, amplitude, waveform, bias)[1] * np.square(amplitude)


def _cycle(waveform: FluxShape) -> FluxCycle:
    if waveform is None:
        return sine_cycle()
    return waveform if isinstance(waveform, FluxCycle) else FluxCycle.through(*waveform)


def _linear(core: "Core", frequency: float, cycle: FluxCycle) -> float:
    """π f μ″ / (μ0 |μ|²), summed over the harmonics."""
    orders, squares = (np.ones(1), np.ones(1)) if cycle is sine_cycle() else cycle.harmonics
    harmonics = frequency * orders
    return float(np.pi / MU0 * (harmonics * squares) @ (1 / core.permeability(harmonics)).imag)


def _per_square_tesla(
    core: "Core", frequency: float, amplitude: Array | float, waveform: FluxShape, bias: Array | float
) -> tuple[float, Array]:
    """The linear loss density and the excess, each over the amplitude squared."""
    cycle = _cycle(waveform)
    linear = _linear(core, frequency, cycle)
    amplitude, bias = np.broadcast_arrays(np.maximum(np.abs(amplitude), _FAINTEST), bias)
    if core.loss is None or core.is_past_curie or frequency == 0 or not amplitude.size:
        return linear, np.zeros(amplitude.shape)
    loops = len(cycle.loops.amplitude)
    many = amplitude.size > np.prod(_GRID) and loops > 1 and loops * amplitude.size > _MOST_PAIRS
    excess = (_interpolated if many else _excess)(core, frequency, cycle, linear, amplitude.ravel(), bias.ravel())
    return linear, excess.reshape(amplitude.shape)


def _excess(core: "Core", frequency: float, cycle: FluxCycle, linear: float, amplitude: Array, bias: Array) -> Array:
    """(N,), over the amplitude squared: the sum over the loops, each at its own swing, frequency and bias."""
    assert core.loss is not None
    loops, fill, static = cycle.loops, core.stacking_factor, core.mu_r.real
    mu = core.permeability(frequency * loops.sine_frequency(2))
    # The loops share the linear loss as sines of their own frequencies would.
    small_signal = (1 / mu).imag
    if linear:
        small_signal = small_signal * linear / frequency / (small_signal @ loops.amplitude**2)
    small_signal = fill * small_signal[:, None]

    swing = np.outer(loops.amplitude, amplitude / fill)
    level = np.maximum(swing, core.loss.lowest_flux) if linear else swing
    saturation = core.magnetisation.saturation_flux_density if core.magnetisation else np.inf
    at = Excitation(
        loops,
        frequency,
        core.temperature,
        amplitude=level,
        bias=_loop_biases(core, bias, np.outer(loops.middle, amplitude)),
        saturation_field=saturation / (MU0 * static),
        permeability=np.abs(mu)[:, None] / fill,
        small_signal=small_signal,
    )
    excess, below = core.loss.energy(at) - small_signal * level**2, swing / level
    # A deficit fades more slowly than Rayleigh's B̂³, so that the whole loss still rises well with the flux.
    excess *= below**2 * np.where(excess > 0, below, np.sqrt(below))
    return fill * frequency * excess.sum(axis=0) / amplitude**2


def _loop_biases(core: "Core", bias: Array, offsets: Array) -> Array:
    """(L, N): the direct field of loops whose flux densities lie by `offsets` from that of the field `bias` (N,)."""
    curve = core.magnetisation
    if curve is None or len(offsets) == 1:
        return bias + offsets / (MU0 * core.mu_r.real)
    middle = np.copysign(curve.flux_density(MU0 * np.abs(bias))[0], bias) + offsets
    return curve.reluctivity(middle)[0] * middle / MU0


def _interpolated(
    core: "Core", frequency: float, cycle: FluxCycle, linear: float, amplitude: Array, bias: Array
) -> Array:
    """`_excess`, with the logarithm of the whole loss taken as bilinear in ln(amplitude) and the bias."""
    log_amplitude = np.log(amplitude)
    highest = log_amplitude.max()
    lowest = max(log_amplitude.min(), highest + np.log(_GRID_DEPTH))
    rows = np.linspace(lowest, highest, _GRID[0])
    columns = np.unique(np.linspace(bias.min(), bias.max(), _GRID[1]))
    table = [
        linear + _excess(core, frequency, cycle, linear, np.exp(rows), np.full(len(rows), each)) for each in columns
    ]
    along_rows = np.array([np.interp(log_amplitude, rows, column) for column in np.log(table)])
    shares = hat_functions(columns, bias)
    return np.exp(np.sum(shares * along_rows, axis=0)) - linear
