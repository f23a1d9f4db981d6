"""A component at its operating point, on one model: the currents, the solves that they take, and what follows.

Shapes: F frequencies of the operating point, W windings.
"""

from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries import Component
from emdesign.materials.loss_laws import BoundedLoss
from emdesign.operation import losses
from emdesign.operation.characteristic import Characteristic
from emdesign.operation.currents import WindingCurrents, orders_to_solve
from emdesign.operation.field_model import FieldModel
from emdesign.operation.operating_point import OperatingPoint
from emdesign.operation.saturation import TOLERATED, Saturation, linear_crest, linear_linkage, load_characteristic
from emdesign.operation.small_signal import SmallSignal
from emdesign.operation.terminals import Meter
from emdesign.solvers import Response, registry
from emdesign.solvers.ladder import Terminals
from emdesign.solvers.response import in_mode

if TYPE_CHECKING:
    from emdesign.operation.cooling import Temperatures

_SLOW = 20.0  # nominal seconds for a solve, above which a quicker model seeks the resonance and follows saturation
_NOTABLE = 0.1  # of the loss: an upper estimate that makes up more is pointed out


class Operation:
    """Solves at once. Losses, and whatever takes further solves, are computed when first read.

    Args:
        component: With its materials at their temperature.
        point: Gives the frequency and the connections, and the currents unless these are given.
        model: What to solve on. The attribute names the one that was used, which saturation may have changed.
        currents: Of the windings, from a caller that knows them, such as a circuit.
    """

    def __init__(
        self, component: Component, point: OperatingPoint, model: FieldModel, currents: WindingCurrents | None = None
    ) -> None:
        self.component, self.point, self._given_currents = component, point, currents
        self.assembly, self.role = component.assembly, component.role
        self.frequency = np.array(point.frequency, float, ndmin=1)
        self.warnings: list[str] = []
        # What `heating` has found, once it has been asked.
        self.temperatures: Temperatures | None = None
        self.runs_away = False

        converter = point.circuit if currents is None else None
        if converter is not None:
            linear = SmallSignal(self.assembly, model, self.frequency, converter.orders, with_direct=True)
            currents = converter.currents(linear_linkage(linear, self.role), self.role.load.real)
        else:
            currents = currents or point.currents(self.role)
            orders = orders_to_solve(currents.alternating, self.frequency)
            linear = SmallSignal(self.assembly, model, self.frequency, orders, currents.has_bias or len(orders) > 1)
        self.linear, self.winding_currents, self.response = linear, currents, linear.response

        self.saturation: Saturation | None = None
        if any(core.material.magnetisation for core in self.assembly.cores):
            self.saturation = Saturation.of(linear, self.role, currents, self._linear_crest.max(), converter)
        if found := self.saturation:
            self.linear, self.winding_currents, self.response = found.linear, found.currents, found.response
            self.warn(*found.warnings)
        self.model = self.linear.model
        self._pass_on_warnings(self.response, self.frequency)

    def again(self, component: Component | None = None, model: FieldModel | None = None) -> "Operation":
        """The same operating point, with another component or on another model."""
        return Operation(component or self.component, self.point, model or self.model, self._given_currents)

    def warn(self, *warnings: str) -> None:
        self.warnings += [each for each in warnings if each not in self.warnings]

    def _pass_on_warnings(self, response: Response, frequency: Array) -> None:
        self.warn(*response.warnings)
        for core in self.assembly.cores:
            self.warn(*core.material.caveats(frequency.max()))

    @property
    def currents(self) -> Array:
        """(W,): the rms phasors of the first alternating current."""
        return self.winding_currents.leading.phasors

    def fundamental(self, matrix: Array, currents: Array) -> Array:
        """(F,): one of the response's matrices, as a mode sees it."""
        return in_mode(matrix[: len(self.frequency)], currents)

    def at(self, frequency: Array) -> Response:
        """The small-signal response at other frequencies, about the same bias."""
        return self.saturation.incremental(frequency) if self.saturation else self.linear.at(frequency)

    @cached_property
    def meter(self) -> Meter:
        default = self.model.seconds > _SLOW and registry.default_model(self.assembly)
        quicker = partial(self._meter_on, default) if default and default != self.model.family else None
        return Meter(self.assembly, self.response, self.point.earthed_end, self.at, self.warn, quicker)

    def _meter_on(self, name: str) -> Meter:
        return self.again(self.component, FieldModel.named(name, self.assembly)).meter

    def terminals(self, frequency: Array) -> Terminals:
        """With stray capacitance, for a circuit. It takes one more solve."""
        response = self.at(frequency)
        self._pass_on_warnings(response, frequency)
        return self.meter.terminals(response, frequency.max())

    @cached_property
    def terminal_impedance(self) -> Array:
        """(F,), complex: with stray capacitance, and with all that the first alternating current loses."""
        if rms := self.winding_currents.leading.rms:
            resistance = (self._winding_losses[0] + sum(self._core_losses[0])) / rms**2
        else:
            resistance = self.fundamental(self.response.resistance, self.role.load)
        return self.meter.loaded_impedance(self.response, resistance)

    @cached_property
    def _winding_losses(self) -> list[Array]:
        return [losses.winding_loss(self.linear, self.response, each) for each in self.winding_currents.alternating]

    @cached_property
    def _core_losses(self) -> list[list[Array]]:
        return [losses.core_losses(self.linear, self.saturation, each) for each in self.winding_currents.alternating]

    def _mean(self, of_currents: list[Array]) -> Array:
        """(F,): the sum over the alternating currents, each for its share of the time."""
        if len(of_currents) == 1:
            return self.winding_currents.leading.share * of_currents[0]
        return np.array([each.share for each in self.winding_currents.alternating]) @ of_currents

    @cached_property
    def winding_loss(self) -> Array:
        loss, direct = self._mean(self._winding_losses), self.winding_currents.direct
        return loss + in_mode(self.linear.direct.resistance[-1], direct) if np.count_nonzero(direct) else loss

    @cached_property
    def dc_loss(self) -> float:
        """What the whole current would lose in the resistance at 0 Hz."""
        resistance, currents = self.linear.direct.resistance[-1], self.winding_currents
        alternating = sum(each.share * in_mode(resistance, each.phasors) for each in currents.alternating)
        return float(in_mode(resistance, currents.direct) + alternating)

    @cached_property
    def core_loss(self) -> Array:
        counted, *excesses = (self._mean(list(part)) for part in zip(*self._core_losses, strict=True))
        loss = sum(excesses, counted)
        for region, excess in zip(self.assembly.cores, excesses, strict=True):
            core = region.material
            if isinstance(core.loss, BoundedLoss) and (excess > _NOTABLE * (loss + self.winding_loss)).any():
                self.warn(f"{core.name} has no loss data at this flux density, so core_loss is an upper estimate.")
        return loss

    @cached_property
    def _linear_crest(self) -> Array:
        first, *others = (linear_crest(self.linear, each).max(axis=1) for each in self.winding_currents.alternating)
        return np.max([first, *others], axis=0) if others else first

    @cached_property
    def peak_flux_density(self) -> Array:
        if not self.assembly.cores:
            return np.zeros(len(self.frequency))
        return self.saturation.peak_flux_density if self.saturation else self._linear_crest

    @cached_property
    def against_load(self) -> Characteristic | None:
        """The part against its direct load current, or None if no such current saturates it."""
        return load_characteristic(self.linear, self.role, self.saturation)

    @cached_property
    def saturation_current(self) -> float | None:
        """The direct load current that lowers the incremental inductance (a choke's, in common mode) by 20 %."""
        if self.against_load is None:
            return None
        current = self.against_load.saturation_current()
        if not current or self.against_load.uncertainty(current) <= TOLERATED:
            return current
        if able := self._quicker_saturating_model():
            self.warn(f"{self.model.name} is linear, so saturation_current comes from {able.name}.")
            return self.again(model=able).saturation_current
        self.warn(f"{self.model.name} is linear, so its saturation_current is an estimate from the linear flux.")
        return current

    def _quicker_saturating_model(self) -> FieldModel | None:
        """For a slow model, beside whose own solve those along the B–H curve cost little."""
        if self.model.linear or self.model.seconds <= _SLOW:
            return None
        solvers = registry.solvers_for(self.assembly).values()
        if not any(each.accurate and each.saturates for each in solvers):
            return None
        return FieldModel.named(registry.default_model(self.assembly, saturating=True), self.assembly)
