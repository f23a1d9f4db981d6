"""The loss that each alternating current causes in the windings and in the cores.

The model gives the loss of μ″ and of eddy currents. The material adds whatever its loss law has above that, at each
piece's own swing and bias. A core loses by its flux, so where it saturates, the flux is followed along the B–H curve.

Shapes: F frequencies of the operating point, Q pieces of a core.
"""

from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.materials import Core
from emdesign.materials.core_loss import excess_loss_density
from emdesign.materials.loops import FluxCycle
from emdesign.operation.characteristic import tabulated
from emdesign.operation.currents import AlternatingCurrent
from emdesign.operation.saturation import Saturation
from emdesign.operation.small_signal import SmallSignal, gathered, ratio_of_fluxes
from emdesign.operation.waveform import Waveform
from emdesign.solvers import Response

_STEPS = np.linspace(0, 1, 129)  # of a period, at which the flux of a saturating core is found
_SINE = Waveform.through(_STEPS, -np.cos(2 * np.pi * _STEPS))
_STRAIGHT = 0.005  # of its amplitude: a flux that departs less from the current has the current's shape
TYPICAL_BETA = 2.5  # Steinmetz's exponent of the flux density. Real ones lie between 2 and 3.

# For each core: its pieces' volumes (Q,), half their swings (F, Q) and the middles of those (F, Q), in tesla.
Swings = list[tuple[Array, Array, Array]]


def winding_loss(linear: SmallSignal, response: Response, current: AlternatingCurrent) -> Array:
    """(F,), while the current flows."""
    resistance = response.resistance - response.core_resistance
    return current.rms**2 * linear.over_harmonics(resistance, current.pattern, *current.harmonics)


def core_losses(linear: SmallSignal, saturation: Saturation | None, current: AlternatingCurrent) -> list[Array]:
    """(F,) each, while the current flows: what the model counts, and then what each core's loss law adds."""
    cores = [region.material for region in linear.assembly.cores]
    if not (cores and current.rms):
        return [np.zeros(len(linear.frequency))] * (1 + len(cores))
    followed = saturation if saturation and saturation.follows_cycle else None
    flux, size = _as_linear(linear, followed, current) if followed else (current, current.rms)
    counted = size**2 * linear.over_harmonics(linear.response.core_resistance, flux.pattern, *flux.harmonics)
    if not any(core.loss for core in cores):
        return [counted, *[0 * counted] * len(cores)]
    swings = _saturated_swings(followed, current) if followed else _linear_swings(linear, current)
    cycle = None if flux.shape is None else flux.shape.cycle
    frequency = current.order * linear.frequency
    excesses = [_excess(core, frequency, cycle, *swing) for core, swing in zip(cores, swings, strict=True)]
    if (order := current.lossiest_order) != current.order:
        # Eddy currents leave a fast ripple less flux for each ampere than the slow current under it.
        slow, fast = (linear.direct_equivalent(current.pattern, each) for each in (current.order, order))
        excesses = [excess * (fast / slow) ** TYPICAL_BETA for excess in excesses]
    return [counted, *excesses]


def _as_linear(
    linear: SmallSignal, saturation: Saturation, current: AlternatingCurrent
) -> tuple[AlternatingCurrent, Array]:
    """The current that would drive the same flux through a linear core: its shape, and its rms (F,)."""
    swing = saturation.swing(current)
    trough, crest = saturation.table.as_linear(swing)
    widest = np.argmax(swing[1] - swing[0])
    shape = current.flux or _flux_shape(saturation, current.shape, *swing[:, widest])
    flux = replace(current, shape=shape, rms=1.0)
    lowest, highest = flux.extremes
    return flux, (crest - trough) / (highest - lowest) / linear.direct_equivalent(current.pattern, current.order)


def _flux_shape(saturation: Saturation, shape: Waveform | None, trough: float, crest: float) -> Waveform | None:
    corners = shape or _SINE
    times, levels = corners.times, corners.cycle.levels
    if len(times) < len(_STEPS):
        times = np.union1d(times, _STEPS)
        levels = np.interp(times, corners.times, levels)
    linear_current = saturation.table.as_linear((crest + trough) / 2 + (crest - trough) / 2 * levels)
    if np.ptp(linear_current) == 0:
        return shape
    flux = Waveform.through(times, linear_current)
    return shape if abs(flux.cycle.levels - levels).max() < _STRAIGHT else flux


def _saturated_swings(saturation: Saturation, current: AlternatingCurrent) -> Swings:
    fields = saturation.characteristic.flux_density(saturation.table, saturation.swing(current))
    return [(volumes, (crest - trough) / 2, (crest + trough) / 2) for volumes, (trough, crest) in fields]


def _linear_swings(linear: SmallSignal, current: AlternatingCurrent) -> Swings:
    """The field is that of the first frequency. At the others it keeps its shape."""
    trough, crest = current.extremes
    sections = linear.section_flux(current.pattern, current.order)
    first = linear.section_flux(current.pattern)[0]
    gain = ratio_of_fluxes(sections, first)[:, None]
    alternating = linear.core_field(current.pattern)
    has_bias = np.count_nonzero(current.bias)
    pieces: list[tuple[Array, ...]]
    if len(current.pattern) == 1 or not has_bias:
        # The direct field then has the alternating one's shape.
        steady = ratio_of_fluxes(linear.direct_flux(current.bias), first) if has_bias else 0.0
        fewer = [gathered(*field) for field in alternating]
        pieces = [(volumes, b, steady * b) for volumes, b in fewer]
    else:
        direct = linear.direct_field(current.bias)
        pieces = [gathered(volumes, b, bias) for (volumes, b), (_, bias) in zip(alternating, direct, strict=True)]
    sense = 1 if current.bias @ current.pattern.real >= 0 else -1
    amplitude = (crest - trough) / 2 * gain
    middle = (crest + trough) / 2 * gain
    return [(volumes, amplitude * b, middle * b + sense * bias) for volumes, b, bias in pieces]


def _excess(
    core: Core, frequency: Array, cycle: FluxCycle | None, volumes: Array, amplitude: Array, middle: Array
) -> Array:
    if core.loss is None:
        return np.zeros(len(frequency))
    if core.magnetisation is None or not np.count_nonzero(middle):
        bias = middle / (MU0 * core.mu_r.real)
    else:
        field, flux_density, _ = tabulated(core.magnetisation)
        bias = np.copysign(np.interp(abs(middle), flux_density, field), middle) / MU0
    cases = zip(frequency.tolist(), amplitude, bias, strict=True)
    return np.array([volumes @ excess_loss_density(core, each, swing, cycle, field) for each, swing, field in cases])
