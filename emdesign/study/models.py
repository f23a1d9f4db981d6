"""[models]: the user's own levels, beside the subject's built-in ones."""

from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from emdesign import units
from emdesign.errors import InputError, unknown
from emdesign.study.document import Document
from emdesign.study.parameters import Values
from emdesign.study.settings import Band
from emdesign.study.space import Space
from emdesign.study.subject import Level, Subject

MANUAL = "manual"
# The key that marks each kind of model, and what makes it: (name, table, models) → Level.
KINDS = {
    "command": "command:CommandLevel",
    "python": "function:ScriptLevel",
    "by_hand": "external:ManualLevel",
    "map": "composed:MappedLevel",
    "correct": "composed:CorrectedLevel",
    "surrogate": "surrogate:SurrogateLevel",
}
FUNCTION = "function:FunctionLevel"  # for a function that a Python program passes as a model


class Models:
    def __init__(self, tables: Document, subject: Subject, space: Space, allow_code: bool) -> None:
        self.subject, self.space, self.folder, self.allow_code = subject, space, space.folder, allow_code
        self.tables: Document = {}
        self.metrics: dict[str, str] = {}
        self._made: dict[str, Level] = {}
        self._being_made: set[str] = set()
        for name, written in tables.items():
            table = {key.casefold(): value for key, value in written.items()} if isinstance(written, dict) else {}
            if len(KINDS.keys() & table) != 1:
                raise InputError(f"[models.{name}] needs exactly one of the keys {', '.join(KINDS)}.")
            self.tables[name] = {key: value for key, value in table.items() if key != "metrics"}
            self.metrics |= _declared(name, table.get("metrics", {}))
        self.tables.setdefault(MANUAL, {"by_hand": True})

    def check(self, model: Any) -> None:
        """That a model exists, without asking for consent to run it."""
        if isinstance(model, str) and model not in self.tables:
            self.level(model)

    def level(self, model: Any, cheap: bool = False) -> Level:
        """From a name, a `Level` or a function of the design."""
        if isinstance(model, Level):
            return model
        if callable(model):
            return _load(FUNCTION)(model, cheap)
        if not isinstance(model, str):
            raise InputError(f'the model {model!r} must be a name, such as "fe2d".')
        if model not in self._made:
            self._made[model] = self._make(model)
        return self._made[model]

    def recipes(self) -> list[str]:
        """What the user's scripts and commands that are in use depend on, besides the design."""
        return sorted(level.recipe for level in self._made.values() if hasattr(level, "recipe"))

    def hierarchy(self, models: Iterable[Any]) -> list[Level]:
        *cheaper, last = models
        levels = [*(self.level(model, cheap=True) for model in cheaper), self.level(last)]
        for rank, level in enumerate(levels):
            if level.name in (each.name for each in levels[:rank]):
                if level.name != "function":
                    raise InputError(f"the model {level.name} is listed twice.")
                level.name = f"function_{rank + 1}"
        return levels

    def _make(self, name: str) -> Level:
        if name not in self.tables:
            return self.subject.level(name)
        if name in self._being_made:
            raise InputError(f"[models.{name}] is made from itself.")
        (kind,) = KINDS.keys() & self.tables[name]
        self._being_made.add(name)
        try:
            return _load(KINDS[kind])(name, self.tables[name], self)
        finally:
            self._being_made.remove(name)


def _load(kind: str) -> type[Any]:
    """A kind of model is imported only by the studies that use it."""
    return resolve_name(f"emdesign.user_models.{kind}")


class OutsideSubject(Subject):
    """Something that only the user's own models know. Its variables take their units from their ranges."""

    def __init__(self, document: Document, folder: Path, band: Band) -> None:
        super().__init__(document, folder, band)
        self.parameters, self.given = {}, {}
        self._names = tuple(document["models"]) or (MANUAL,)
        self.default_model, self.default_levels = self._names[-1], self._names

    def metrics(self, values: Values) -> dict[str, str]:
        return {}

    def level(self, name: str) -> Level:
        raise unknown("model", name, self._names)


def _declared(name: str, metrics: Any) -> dict[str, str]:
    if not isinstance(metrics, dict) or not all(isinstance(unit, str) for unit in metrics.values()):
        raise InputError(f'[models.{name}] metrics must give each its unit, as in metrics = {{ loss = "W", k = "" }}.')
    declared = {}
    for metric, unit in metrics.items():
        size, si_unit = units.split(f"1 {unit}") if unit.isprintable() else (0, "")
        if size != 1:
            raise InputError(f'[models.{name}] metrics: declare {metric} in its SI unit, "{si_unit}".')
        declared[metric] = si_unit
    return declared
