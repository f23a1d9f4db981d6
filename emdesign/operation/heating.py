"""An operation at the temperature that its operating point gives, or that its own loss leads to.

The losses set the temperatures, and the temperatures the losses. The part settles at the first balance that it meets
as it warms up. That is sought on a forecast of the losses, which each magnetic solve corrects.
A pair (2,) is of the windings and of the cores, in °C or watts.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import ZERO_CELSIUS
from emdesign.errors import BuildError, SolveError
from emdesign.geometries import Component
from emdesign.operation.cooling import Cooling, Temperatures
from emdesign.operation.currents import WindingCurrents
from emdesign.operation.field_model import FieldModel
from emdesign.operation.heat_sources import BELOW_CURIE, CoreLossTrend, HeatSources
from emdesign.operation.operating_point import ROOM_TEMPERATURE, OperatingPoint
from emdesign.operation.operation import Operation
from emdesign.solvers import registry

HOT = 150.0  # °C: about where enamel and ferrite give out
MELTING = 1000.0  # °C: copper's, nearly
# K, between the materials' temperatures and the balance. Half a kelvin moves a resistance by 0.2 %.
SETTLED_FIELD, SETTLED_LUMPED = 0.5, 0.1
_BALANCED = 2e-3  # K, on the forecast
_STRIDE = 0.06  # of the absolute temperature, or 20 K: a longer step could pass a ferrite's valley of loss
_STEEPEST_DRIFT = 0.03  # 1/K, of a loss from its forecast
_FADING = 15.0  # K below the Curie point. A core that gets so near is held only by the loss of its magnetism.
_CLEAR_MISS = 3.0  # K, which the windings and the cores must both miss by
_NEARLY = 0.8  # of the way to a bracket's end. Longer steps would swing from end to end.
_MOST_SOLVES, _MOST_FORECASTS = 60, 100  # They only end an iteration that does not settle.
_AIR_STEPS = 4  # The air's temperature moves the rise by under half of its own change, so each step halves the error.


class ThermalRunawayError(BuildError):
    """The loss outgrows the cooling."""


class _Bracket:
    """Temperatures that were clearly too cold and too hot. They guard against losses that no forecast foresees."""

    def __init__(self) -> None:
        self._ends: dict[bool, Array] = {}

    def note(self, assumed: Array, caused: Array) -> None:
        miss = caused - assumed
        if miss.min() > _CLEAR_MISS or miss.max() < -_CLEAR_MISS:
            self._ends[bool(miss[0] > 0)] = assumed

    def kept_within(self, proposed: Array, present: Array) -> Array:
        """Half way to the end that lies ahead, if the step would take it nearly there or beyond."""
        step = (proposed - present).sum()
        ahead = self._ends.get(bool(step < 0))
        if ahead is None or abs(step) < _NEARLY * abs((ahead - present).sum()):
            return proposed
        return (present + ahead) / 2


def operate(
    component: Component, point: OperatingPoint, model: FieldModel, currents: WindingCurrents | None = None
) -> Operation:
    """An `Operation`, with the component's materials at their temperature."""
    if point.temperature is None and point.ambient_temperature is None:
        return Operation(component, point, model, currents)
    start = np.full(2, point.ambient)
    if point.ambient_temperature is None:
        return Operation(_warmed(component, start), point, model, currents)
    cooling, trend = Cooling(component.assembly, point.surroundings, model), None
    if not cooling.is_lumped and "analytic" in registry.solvers_for(component.assembly):
        with suppress(BuildError, SolveError):  # A guess that fails is no verdict on the design.
            cheap = FieldModel.named("analytic", component.assembly)
            sources = HeatSources(Operation(_warmed(component, start), point, cheap, currents))
            start, trend = _first_guess(sources, cooling), sources.trend
    return _self_heated(Operation(_warmed(component, start), point, model, currents), start, cooling, trend)


def temperatures_of(operation: Operation) -> Temperatures | None:
    """Those that the part settles at, or None, with a warning, if it runs away.

    Without `ambient_temperature` they take further solves. A part with a given `temperature` stays at it, and the air
    is as much cooler as it must be.
    """
    if operation.temperatures is None and not operation.runs_away:
        point = operation.point
        cooling = Cooling(operation.assembly, point.surroundings, operation.model)
        if point.temperature is not None:
            operation.temperatures = _held_at(point.temperature, HeatSources(operation), cooling)
            return operation.temperatures
        try:
            heated = _self_heated(operation, _of_materials(operation), cooling)
        except ThermalRunawayError as error:
            operation.runs_away = True
            operation.warn(f"Left to warm up in air of {point.ambient:g} °C, {error}")
        else:
            operation.temperatures = heated.temperatures
            operation.warn(*heated.warnings)
    return operation.temperatures


def _of_materials(at: Operation) -> Array:
    """(2,): the temperatures that an operation was solved for."""
    if at.point.ambient_temperature is None:
        return np.full(2, at.point.ambient)
    of_windings = at.assembly.windings[0].conductor.metal.temperature
    return np.array([of_windings, next((core.material.temperature for core in at.assembly.cores), of_windings)])


def _held_at(temperature: float, sources: HeatSources, cooling: Cooling) -> Temperatures:
    """For a part at room temperature or below, the rise is that in air of the same."""
    coolest, rise = min(temperature, ROOM_TEMPERATURE), 0.0
    for _ in range(_AIR_STEPS):
        air = max(temperature - rise, coolest)
        cooling = replace(cooling, surroundings=replace(cooling.surroundings, air=air))
        found = cooling.temperatures(sources, sources.losses)
        rise = found.hot_spots.max() - air
    return Temperatures(sources.losses, temperature - rise, np.full(2, temperature), np.full(2, temperature))


def _first_guess(sources: HeatSources, cooling: Cooling) -> Array:
    """The balance of a cheap model's losses, or the air's temperature if they have none."""
    start = np.full(2, cooling.surroundings.air)
    limits = _limits(sources.operation, start)

    def caused_if_even(temperatures: Array) -> Array:
        return np.full(2, cooling.even_temperature(sources.forecast(temperatures)))

    even = _balance(caused_if_even, start, limits)
    if even is None:
        return start
    found = cooling.temperatures(sources, sources.forecast(even))
    guess = _balance(_following(found, sources.forecast, cooling), even, limits)
    return start if guess is None else guess


def _self_heated(
    operation: Operation, assumed: Array, cooling: Cooling, trend: CoreLossTrend | None = None
) -> Operation:
    """From an operation whose materials are at the `assumed` temperatures."""
    tolerance = SETTLED_LUMPED if cooling.is_lumped else SETTLED_FIELD
    limits = _limits(operation, np.full(2, cooling.surroundings.air))
    curie = _curie_temperature(operation)
    last: tuple[Array, Array] | None = None
    bracket, has_passed_curie = _Bracket(), False
    for _ in range(_MOST_SOLVES):
        sources = HeatSources(operation, trend)
        found, trend = cooling.temperatures(sources, sources.losses), sources.trend
        if (has_passed_curie and found.means[1] < curie) or _is_fading(found, assumed[1], curie):
            cause = f"the core heats itself to its Curie point of {curie:g} °C"
            raise ThermalRunawayError(f"the part runs away thermally: {cause}.")
        forecast = _corrected(sources, assumed, last)
        balance = _balance(_following(found, forecast, cooling), assumed, limits)
        is_beyond_limit = (assumed >= limits) & (found.means > limits)
        last = assumed, sources.losses
        bracket.note(assumed, found.means)
        if balance is not None and abs(balance - assumed).max() <= tolerance:
            return _settled(operation, found)
        if balance is not None:
            assumed = bracket.kept_within(balance, assumed)
        elif not is_beyond_limit.any():
            further = np.minimum(_stepped(assumed, found.means - assumed, strides=2), limits)
            assumed = bracket.kept_within(further, assumed)
        elif limits[1] < MELTING and assumed[0] < MELTING:
            # The winding's loss alone may hold the core there, which is no runaway.
            assumed = np.clip(found.means, [assumed[0], curie], MELTING)
            limits[1] = MELTING
            has_passed_curie, last, trend = True, None, None
        else:
            raise ThermalRunawayError("the part runs away thermally: its loss outgrows its cooling until it melts.")
        if (warm := _warmed(operation.component, assumed)) != operation.component:
            operation = operation.again(warm)
    raise ThermalRunawayError("the temperature does not settle: the part is on the edge of a thermal runaway.")


def _settled(operation: Operation, found: Temperatures) -> Operation:
    operation.temperatures = found
    if found.hot_spots.max() > HOT:
        operation.warn(f"The part would run above {HOT:g} °C, where enamel and core materials fail.")
    return operation


def _is_fading(found: Temperatures, assumed: float, curie: float) -> bool:
    """Whether a core that is nearly at its Curie point gets there chiefly by its own loss."""
    onset = curie - _FADING
    starts_well_below = found.air + _FADING < onset
    is_near = onset <= assumed < curie and onset <= found.hot_spots[1]
    of_windings, of_cores = found.losses
    return bool(starts_well_below and is_near and of_cores > of_windings)


def _corrected(sources: HeatSources, assumed: Array, last: tuple[Array, Array] | None) -> Callable[[Array], Array]:
    """The forecast of the losses, tilted so that it also meets the `last` temperatures and losses that were solved."""
    if last is None:
        return sources.forecast
    temperatures, losses = last
    foreseen = sources.forecast(temperatures)
    is_known = (losses > 0) & (foreseen > 0) & (temperatures != assumed)
    drift = np.zeros(2)
    drift[is_known] = np.log(losses[is_known] / foreseen[is_known]) / (temperatures - assumed)[is_known]
    drift = np.clip(drift, -_STEEPEST_DRIFT, _STEEPEST_DRIFT)
    return lambda at: sources.forecast(at) * np.exp(drift * (at - assumed))


def _following(found: Temperatures, forecast: Callable[[Array], Array], cooling: Cooling) -> Callable[[Array], Array]:
    """From temperatures to those that they cause. What `found` has above an even temperature grows as the loss."""
    inner = (found.means - cooling.even_temperature(found.losses)) / (found.losses.sum() or 1.0)

    def caused(temperatures: Array) -> Array:
        losses = forecast(temperatures)
        return cooling.even_temperature(losses) + inner * losses.sum()

    return caused


def _balance(caused: Callable[[Array], Array], start: Array, limits: Array) -> Array | None:
    """The temperatures that cause themselves, nearest to `start` the way that they drift. None if beyond `limits`."""
    at, miss, gain = start, caused(start) - start, 1.0
    for _ in range(_MOST_FORECASTS):
        if abs(gain * miss).max() < _BALANCED:
            return at
        if ((at >= limits) & (miss > 0)).any():
            return None
        step = np.minimum(_stepped(at, gain * miss), limits) - at
        at, before = at + step, miss
        miss = caused(at) - at
        # The secant method along the step, while the miss shrinks along it.
        shrinkage = step @ (before - miss)
        gain = min(step @ step / shrinkage, 1 / _STRIDE) if shrinkage > 0 else 2.0
    return None


def _stepped(temperatures: Array, step: Array, strides: int = 1) -> Array:
    longest = strides * _STRIDE * (temperatures.max() + ZERO_CELSIUS)
    return temperatures + step * min(longest / (abs(step).max() or 1.0), 1.0)


def _limits(at: Operation, start: Array) -> Array:
    """(2,): up to which the losses change smoothly."""
    magnetic = _curie_temperature(at) - BELOW_CURIE
    return np.array([MELTING, min(magnetic, MELTING) if start[1] < magnetic else MELTING])


def _curie_temperature(at: Operation) -> float:
    return min((core.material.curie_temperature for core in at.assembly.cores), default=np.inf)


def _warmed(component: Component, temperatures: Array) -> Component:
    of_windings, of_cores = temperatures.tolist()
    return component.with_materials(core=lambda core: core.at(of_cores), metal=lambda metal: metal.at(of_windings))
