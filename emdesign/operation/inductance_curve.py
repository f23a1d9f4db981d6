"""A part's incremental inductance from no current to deep saturation, in the form that a subcircuit needs.

Shapes: W windings, B solved currents.
"""

from functools import cache

import numpy as np

from emdesign.arrays import Array
from emdesign.network.saturable import InductanceCurve, SaturationLaw
from emdesign.numerics import subdivided
from emdesign.operation.biased_solves import BiasedSolves
from emdesign.operation.characteristic import Characteristic
from emdesign.operation.magnetic_circuit import MagneticCircuit
from emdesign.operation.operation import Operation
from emdesign.operation.saturation import linear_limit
from emdesign.solvers import Response

# Hz: dispersion is matched at the operating frequency, but where eddy currents show and below the core's resonances.
_DISPERSIVE = 1e5, 1e6
_FIRST_CURRENTS = 0, 0.6, 1, 1.7, 4, 15, 100  # times the estimated saturation current
_MISS = 0.05  # A step is halved again if its middle was foreseen worse than this. Halving cuts a cubic's error tenfold.
_FLAT = 0.04  # A step over which the inductance changes less is not halved.
_STEEP = 0.4  # One over which its logarithm changes more always is.
_MOST_SOLVES, _SUBSTEPS = 40, 12
_NO_DISPERSION = 1e-4  # of the reluctance
# Of its inductance, the network keeps this much: a saturated part may have less than it has given up to its couplings.
_LEAST_KEPT = 0.05


def can_saturate(at: Operation) -> bool:
    """Whether the part is a single one whose core has a B–H curve, on a model that follows or estimates it."""
    model = at.model
    is_able = model.saturates or (not model.linear and at.linear.response.core_field is not None)
    return is_able and len(at.assembly.parts) == 1 and linear_limit(at.linear) < np.inf


def saturation_law(at: Operation, pattern: Array, fitted: Response, outside: float) -> SaturationLaw | None:
    """None if no current takes a fifth of the inductance.

    Args:
        at: The part.
        pattern: (W,), the currents of the mode that magnetises the core.
        fitted: The state that the linear network was fitted to, at `matched_frequencies`.
        outside: Inductance in that mode which the network does not hold.
    """
    own = _curve(at, pattern, pattern, fitted, outside)
    if own is None or at.role.common_load is None:
        return own and SaturationLaw(own)
    load = at.role.load.real
    return SaturationLaw(own, _curve(at, load / np.linalg.norm(load), pattern, fitted, outside))


def matched_frequencies(at: Operation) -> Array:
    return np.array([0, np.clip(at.frequency[0], *_DISPERSIVE)])


def _curve(at: Operation, bias: Array, pattern: Array, fitted: Response, outside: float) -> InductanceCurve | None:
    """Of the mode `pattern` against direct currents in the pattern `bias`."""
    from scipy.interpolate import PchipInterpolator

    estimate = MagneticCircuit(at.linear, at.role, bias)
    knee = estimate.saturation_current()
    if knee is None:
        return None
    # A choke's nonlinear solves are in 3D, and two curves of them would take minutes.
    is_solved = at.model.saturates and at.role.common_load is None
    part: Characteristic = BiasedSolves(at.linear, at.role, bias) if is_solved else estimate
    static, dispersive = _reluctances(fitted, pattern, outside)

    @cache
    def solved(place: float) -> Array:
        """ln S and ln A, at the current knee·sinh(place)."""
        response = part.incremental(knee * np.sinh(place), fitted.frequency)
        own_static, own_dispersive = _reluctances(response, pattern, outside)
        has_dispersion = abs(dispersive) > _NO_DISPERSION * static
        return np.log([own_static / static, abs(own_dispersive / dispersive) if has_dispersion else 1])

    def curve(places: Array) -> PchipInterpolator:
        return PchipInterpolator(places, [solved(place) for place in places])

    def changes(places: Array) -> Array:
        """Of ln S, over each step."""
        return np.abs(np.diff([solved(place)[0] for place in places]))

    places = np.arcsinh(_FIRST_CURRENTS)
    errors = np.full(len(places) - 1, np.inf)  # that each step is thought to have
    while len(places) < _MOST_SOLVES:
        counted = np.where(changes(places) > _FLAT, errors, 0)
        step = int(counted.argmax())
        if counted[step] < _MISS:
            break
        middle = places[step : step + 2].mean()
        miss = abs(curve(places)(middle)[0] - solved(middle)[0])
        places = np.insert(places, step + 1, middle)
        # A steep step may hide a knee, however well its middle was foreseen.
        of_halves = np.maximum(miss, changes(places[step : step + 3]) * _MISS / _STEEP)
        errors = np.concatenate([errors[:step], of_halves, errors[step + 1 :]])
    dense = subdivided(places, _SUBSTEPS)
    reluctance, dispersion = np.exp(curve(places)(dense)).T
    return InductanceCurve(knee * np.sinh(dense), reluctance, dispersion)


def _reluctances(response: Response, pattern: Array, outside: float) -> tuple[float, complex]:
    """1/L at 0 Hz, and what is added to it at the second frequency. Loss beyond that of 0 Hz is its imaginary part."""
    direct_resistance, resistance = pattern @ response.resistance @ pattern
    whole = pattern @ response.inductance @ pattern
    static, inductance = np.maximum(whole - outside, _LEAST_KEPT * whole)
    lossy = inductance + (resistance - direct_resistance) / (2j * np.pi * response.frequency[1])
    return 1 / static, 1 / lossy - 1 / static
