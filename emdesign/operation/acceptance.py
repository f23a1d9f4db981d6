"""The limits by which a winder accepts a finished part: what a meter should read, and under which conditions."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from emdesign.geometries import Component
from emdesign.operation.duties import Operations
from emdesign.operation.field_model import FieldModel
from emdesign.operation.heating import operate
from emdesign.operation.operating_point import OperatingPoint
from emdesign.operation.tolerances import CoreTolerances, Corners

TEST_TEMPERATURE = 25.0  # °C
# Beyond the core's tolerances. They are our own choice: for the placing of the turns, the model and the meter;
# and for the wire's diameter and its stretching in the winding.
INDUCTANCE_ALLOWANCE, RESISTANCE_ALLOWANCE = 0.03, 0.10
LEAKAGE_ALLOWANCE = 0.20  # Leakage hangs on where the turns lie, which the hand decides.
_METER_FREQUENCIES = (1e5, 1e4, 1e3, 1e2)  # Hz: what every LCR meter offers
_METER_VOLTAGES = (0.1, 0.05, 0.02, 0.01, 0.005)  # V rms, likewise
_MOST_REACTANCE = 100.0  # Ω: a higher one lets the fixture's capacitance show
_BELOW_RESONANCE = 10  # the stray capacitance then raises the reading by 1 % at most
_SMALL_FLUX_DENSITY = 1e-3  # T at the crest: up to it, a core shows its initial permeability
_PROBE = 1e-6  # A rms: a current that no core notices


@dataclass(frozen=True)
class AcceptanceLimit:
    """One test, at `TEST_TEMPERATURE`. `least` or `most` is None where the reading is free on that side."""

    quantity: str  # a metric, or a winding's name with `dc_resistance`
    unit: str
    nominal: float
    least: float | None
    most: float | None
    frequency: float = 0.0
    voltage: float = 0.0  # rms, across the winding
    bias: float = 0.0  # the direct load current


def acceptance_limits(
    component: Component, tolerances: CoreTolerances, model: FieldModel, peak_current: float
) -> list[AcceptanceLimit]:
    """Each inductance without current, the first of them at the peak current, and each winding's resistance.

    Args:
        component: One part, with its materials as the study gives them.
        tolerances: Of its core and gap.
        model: To solve it on.
        peak_current: The largest in service. A core that cannot saturate is not tested at it.
    """

    def solved(point: OperatingPoint) -> Corners:
        nominal = Operations([operate(component, point, model)])
        return Corners(nominal, component, tolerances, partial(operate, model=model))

    point = OperatingPoint(_METER_FREQUENCIES[-1], current_rms=_PROBE, temperature=TEST_TEMPERATURE)
    slow = solved(point)
    names = [name for name in component.role.metrics if name.endswith("inductance") and name != "terminal_inductance"]
    names = [name for name in names if not slow.known[name].signed]
    point = replace(point, frequency=_test_frequency(slow, names[0]))
    unbiased = solved(point)
    limits = [_inductance_limit(unbiased, name) for name in names]
    if peak_current and any(core.material.magnetisation for core in component.assembly.cores):
        loaded = _inductance_limit(solved(replace(point, dc_bias=peak_current)), names[0])
        limits.append(replace(loaded, most=None, voltage=limits[0].voltage, bias=peak_current))
    resistances = np.diag(slow.nominal.hardest.linear.direct.resistance[-1]).tolist()
    for winding, ohms in zip(component.assembly.windings, resistances, strict=True):
        quantity = f"{winding.name}_dc_resistance" if len(resistances) > 1 else "dc_resistance"
        limits.append(AcceptanceLimit(quantity, "Ω", ohms, None, ohms * (1 + RESISTANCE_ALLOWANCE)))
    return limits


def _test_frequency(slow: Corners, inductance: str) -> float:
    """The highest at which the reading is still the low-frequency inductance."""
    resonance = slow.value("self_resonance") if "self_resonance" in slow.known else None
    by_reactance = _MOST_REACTANCE / (2 * math.pi * slow.value(inductance))
    by_resonance = (resonance or math.inf) / _BELOW_RESONANCE
    highest = min(by_reactance, by_resonance)
    return next((each for each in _METER_FREQUENCIES if each <= highest), _METER_FREQUENCIES[-1])


def _inductance_limit(corners: Corners, name: str) -> AcceptanceLimit:
    at, nominal = corners.nominal.hardest, corners.value(name)
    frequency = float(at.frequency[0])
    least, most = corners.extremes(name)
    allowance = LEAKAGE_ALLOWANCE if "leakage" in name else INDUCTANCE_ALLOWANCE
    least *= 1 - allowance
    most *= 1 + allowance

    flux_densities = at.response.section_flux_density[0] @ at.role.magnetising
    per_ampere = math.sqrt(2) * np.abs(flux_densities).max()
    inductance = at.fundamental(at.response.inductance, at.role.magnetising)[0]
    per_volt = per_ampere / (2 * math.pi * frequency * inductance)
    small = [voltage for voltage in _METER_VOLTAGES if voltage * per_volt <= _SMALL_FLUX_DENSITY]
    voltage = max(small, default=min(_METER_VOLTAGES))
    return AcceptanceLimit(name, "H", nominal, least, most, frequency, voltage)
