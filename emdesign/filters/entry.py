"""One line of [filter.parts], and the circuit's parts that it stands for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.filters.kinds import SIGNED, SOURCES, TABLES
from emdesign.filters.part_data import CapturedPeriod, Derating
from emdesign.geometries.board import LARGEST_LOOP, SMALLEST_LOOP, loop_inductance
from emdesign.network.parts import Branch, Measured
from emdesign.network.sources import SOURCE_RESISTANCE, Source, trapezoid
from emdesign.study.document import Document
from emdesign.study.parameters import Parameter, Values, parameters_of
from emdesign.units import show

MAIN = "component"  # the kind of the part that [component] describes
LOOP = ("loop_width", "loop_height")
LOWEST_SWITCHING, HIGHEST_SWITCHING = 1e3, 30e6  # Hz


@dataclass(frozen=True)
class Entry:
    """One part of the netlist. It has the values of `original`, which is its own name unless it is a copy."""

    name: str
    original: str
    kind: str
    nodes: tuple[str, ...]
    table: Document = field(repr=False)
    measured: Measured | None = field(default=None, repr=False)
    derating: Derating | None = field(default=None, repr=False)
    capture: CapturedPeriod | None = field(default=None, repr=False)
    has_loop: bool = False
    body: tuple[float, float, float] | None = None  # its length along the loop, its thickness and its height

    @property
    def modelled(self) -> bool:
        return self.kind not in TABLES

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Those of a bought part that are numbers, by their keys in its table."""
        own = {} if self.modelled else parameters_of(TABLES[self.kind])
        own |= {key: Parameter(key, float, "m") for key in LOOP if self.has_loop}
        return {key: replace(each, name=self.key(key)) for key, each in own.items() if each.numeric}

    def key(self, name: str) -> str:
        """The study's name for one of the part's values."""
        return name if self.kind == MAIN else self.original if name == "value" else f"{self.original}_{name}"

    def get(self, values: Values, name: str) -> Any:
        """What a part lacks is zero."""
        parameter = self.parameters.get(name)
        if parameter is None:
            return 0.0
        return values.get(parameter.name, 0.0 if parameter.default is ... else parameter.default)

    def inductance(self, values: Values) -> Any:
        """A lumped part's own: an inductor's value, or else the `esl`, or else that of its loop."""
        if self.kind == "inductor":
            return self.get(values, "value")
        esl = self.get(values, "esl")
        if not self.has_loop:
            return esl
        return np.where(esl, esl, loop_inductance(*(self.get(values, key) for key in LOOP)))[()]

    @cached_property
    def extended(self) -> Measured | None:
        """Its file, carried on below the lowest frequency."""
        return self.measured and self.measured.extended()

    @property
    def is_capacitor(self) -> bool:
        measured = self.measured
        return self.kind == "capacitor" or bool(measured and measured.has_two_terminals and measured.capacitors())

    def volume(self, values: Values) -> Any:
        return self.get(values, "volume") + self.get(values, "volume_per_capacitance") * self.get(values, "value")

    def branches(self, values: Values, factor: float | Array = 1.0) -> Iterator[Branch]:
        """Of a lumped part whose value is off by `factor`, or of a source that is at rest."""
        if self.kind in SOURCES:
            yield from [Branch(self.name, self.nodes, SOURCE_RESISTANCE)] * (self.kind == "switched_voltage")
            return
        value, esr, esl = self.get(values, "value") * factor, self.get(values, "esr"), self.inductance(values)
        if self.derating:
            value = value * self.derating.at(self.get(values, "bias"))
        series = {"capacitor": (esr, esl, value), "inductor": (esr, value), "resistor": (value, esl)}
        yield Branch(self.name, self.nodes, *series[self.kind])
        if self.kind == "inductor" and self.key("parallel_capacitance") in values:
            across = self.get(values, "parallel_capacitance")
            if not isinstance(across, float) or across:
                yield Branch(f"{self.name}, in parallel", self.nodes, capacitance=across)

    def source(self, values: Values) -> Source:
        """Its `values` are numbers or arrays (n,), but for the frequency, which all designs share."""
        frequency, is_voltage = float(np.ravel(self.get(values, "frequency"))[0]), self.kind == "switched_voltage"
        delay = np.asarray(self.get(values, "delay") * frequency)
        if self.capture:
            times, levels = np.add.outer(delay, self.capture.times), self.capture.levels
            return Source(self.name, self.nodes, is_voltage, self.capture.frequency, times, levels)
        amplitude, duty, edge = (self.get(values, key) for key in ("amplitude", "duty", "rise_time"))
        return Source(
            self.name, self.nodes, is_voltage, frequency, *trapezoid(amplitude, duty, edge * frequency, delay)
        )

    def check(self, values: Values) -> None:
        """Raise `BuildError` for values that no such part can have."""
        for key, parameter in self.parameters.items():
            if key not in SIGNED and (value := self.get(values, key)) < 0:
                raise BuildError(f"{parameter.name} = {show(value, parameter.unit)} cannot be negative.")
        for key in LOOP * self.has_loop:
            if not SMALLEST_LOOP <= (side := self.get(values, key)) <= LARGEST_LOOP:
                limits = f"{show(SMALLEST_LOOP, 'm')} to {show(LARGEST_LOOP, 'm')}"
                raise BuildError(f"{self.key(key)} = {show(side, 'm')} is outside the limit of {limits}.")
        if self.kind == "capacitor" and not self.get(values, "value"):
            raise BuildError(f"{self.original} must be above 0 F.")
        if self.get(values, "tolerance") >= 1:
            raise BuildError(f'{self.key("tolerance")} must be below 100 %. Write it like "10 %".')
        if (bias := self.get(values, "bias")) > (self.derating.volts[-1] if self.derating else 0):
            raise BuildError(f"{self.original} has a bias of {show(bias, 'V')}, and needs a derating that goes so far.")
        if self.kind in SOURCES:
            self._check_timing(values)

    def _check_timing(self, values: Values) -> None:
        frequency, duty, edge = (self.get(values, key) for key in ("frequency", "duty", "rise_time"))
        if not LOWEST_SWITCHING <= frequency <= HIGHEST_SWITCHING:
            limits = f"{show(LOWEST_SWITCHING, 'Hz')} to {show(HIGHEST_SWITCHING, 'Hz')}"
            raise BuildError(f"{self.key('frequency')} = {show(frequency, 'Hz')} is outside the limit of {limits}.")
        if self.capture and frequency != self.capture.nominal:
            raise BuildError(f"{self.original} is a capture, so its frequency cannot be changed.")
        if not self.capture and not 0 < edge * frequency <= min(duty, 1 - duty):
            raise BuildError(
                f"{self.original} needs a duty between 0 and 1, and a rise_time above 0 s that fits into both its "
                "times on and off."
            )
