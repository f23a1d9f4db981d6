"""Models made of models, with mapped inputs or with corrected outputs. Each is a model again.

This is the idea of chapter 4 of Hadžiefendić (2022): every surrogate of space mapping is a composition R ∘ K ∘ P.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from emdesign.errors import BuildError, InputError
from emdesign.study.expressions import Expression, dimension, parse_expression
from emdesign.study.models import Models
from emdesign.study.parameters import Values, read_settings, spelling
from emdesign.study.subject import Level, ModelOutput, SolveAll, Subject


@dataclass(frozen=True)
class Map:
    map: str
    inputs: Any


@dataclass(frozen=True)
class Correct:
    correct: str
    outputs: Any


class _Wrapper(Level):
    """Stands for `base`, with some names replaced by expressions."""

    def __init__(self, name: str, base: Level, models: Models) -> None:
        self.name, self.base, self.space = name, base, models.space
        self.seconds, self.isolated, self.local = base.seconds, base.isolated, base.local
        self.formulas: dict[str, Expression] = {}

    def prepare(self, solve: SolveAll, wanted: Collection[str]) -> None:
        self.base.prepare(solve, self._needs(wanted))

    def _needs(self, wanted: Collection[str]) -> Collection[str]:
        return wanted

    def _read(self, key: str, written: Any, targets: Mapping[str, str], known: Mapping[str, str]) -> None:
        label = f"[models.{self.name}] {key}"
        if not isinstance(written, dict) or not written:
            example = next(iter(targets), "x")
            raise InputError(f'{label} must be like {{ {example} = "1.02 * {example}" }}.')
        for target, text in written.items():
            name = spelling(f"name in {label}:", target, targets)
            formula = self.formulas[name] = parse_expression(str(text), known)
            if formula.dimension != dimension(targets[name]):
                raise InputError(f'{label}: {name} = "{text}" has the wrong unit.')

    def _value(self, name: str, numbers: Values) -> float | None:
        formula = self.formulas[name]
        return None if any(numbers.get(each) is None for each in formula.names) else float(formula(numbers))

    def _recipe(self) -> str:
        return str({name: formula.text for name, formula in self.formulas.items()})


class MappedLevel(_Wrapper):
    """K ∘ P: the base model, solved at other dimensions."""

    def __init__(self, name: str, table: dict[str, Any], models: Models) -> None:
        settings = read_settings(Map, f"[models.{name}]", table, models.folder)
        super().__init__(name, models.level(settings.map), models)
        self._read("inputs", settings.inputs, self.space.units, self.space.units)

    def identity(self, values: Values) -> str:
        return f"{self.name} {self.base.identity(self._mapped(values))}"

    def solve(self, values: Values, wanted: Collection[str]) -> ModelOutput:
        return self.base.solve(self._mapped(values), wanted)

    def covers(self, solved: ModelOutput, wanted: Collection[str]) -> bool:
        return self.base.covers(solved, wanted)

    def _mapped(self, values: Values) -> Values:
        mapped, numbers = dict(values), self.space.with_defaults(values)
        for name, formula in self.formulas.items():
            value = self._value(name, numbers)
            if value is None or not np.isfinite(value):
                raise BuildError(f'{self.name} maps {name} to "{formula.text}", which has no value.')
            mapped[name] = round(value) if self.space.parameters[name].kind is int else value
        return mapped


class CorrectedLevel(_Wrapper):
    """R ∘ K: some metrics of the base model, changed. The others stay as they are."""

    def __init__(self, name: str, table: dict[str, Any], models: Models) -> None:
        settings = read_settings(Correct, f"[models.{name}]", table, models.folder)
        super().__init__(name, models.level(settings.correct), models)
        self.metrics = direct_metrics(name, models)
        self._read("outputs", settings.outputs, self.metrics, self.space.units | self.metrics)

    def identity(self, values: Values) -> str:
        numbers = self.space.with_defaults(values)
        used = sorted({name for formula in self.formulas.values() for name in formula.names} - {*self.metrics})
        return f"{self.name} {self._recipe()} {[numbers.get(name) for name in used]} {self.base.identity(values)}"

    def solve(self, values: Values, wanted: Collection[str]) -> ModelOutput:
        solved = self.base.solve(values, self._needs(wanted))
        numbers = self.space.with_defaults(values) | solved.results
        corrected = {name: self._value(name, numbers) for name in self.formulas}
        return ModelOutput(solved.results | corrected, solved.warnings)

    def _needs(self, wanted: Collection[str]) -> Collection[str]:
        used = {*wanted, *(name for formula in self.formulas.values() for name in formula.names)}
        return [name for name in self.metrics if name in used]


def direct_metrics(name: str, models: Models) -> dict[str, str]:
    """The metrics' units, for the model `name`, which needs the solves to give the metrics themselves."""
    if type(models.subject).finish is not Subject.finish:
        raise InputError(f"[models.{name}] cannot be used here: this study's metrics follow from its circuit. Use map.")
    return models.subject.metrics(models.space.values(models.space.middle)) | models.metrics
