"""A Python function as a model: one that a program passes, or one that a study names in a file."""

import hashlib
import inspect
import os
import pickle
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emdesign.errors import InputError
from emdesign.study.models import Models
from emdesign.study.parameters import Values, read_settings
from emdesign.study.settings import Seconds
from emdesign.study.subject import ModelOutput
from emdesign.user_models.external import LEAST_SECONDS, OutsideLevel, check_consent, files_digest
from emdesign.user_models.python_file import PythonFile

# The nominal seconds of a function as the last model of a search, and as one before it.
_LAST_SECONDS, _CHEAP_SECONDS = 1.0, 0.003


@dataclass(frozen=True)
class Script:
    python: str
    depends_on: tuple[str, ...] = ()
    time: Seconds = 1.0


class FunctionLevel(OutsideLevel):
    """A function from a design, as a dictionary in SI units, to a dictionary of metrics."""

    local = True

    def __init__(self, function: Callable[[dict[str, Any]], Any], cheap: bool = False) -> None:
        name = getattr(function, "__name__", "")
        self.function = function
        self.name = name if name.isidentifier() else "function"
        self.seconds = _CHEAP_SECONDS if cheap else _LAST_SECONDS

    def identity(self, values: Values) -> str:
        if not self.recipe:
            import cloudpickle

            # The pickle holds a closure's values, but only the name of a function that a module defines.
            source = Path(getattr(inspect.getmodule(self.function), "__file__", None) or "")
            by_name = getattr(self.function, "__module__", "") != "__main__" and source.is_file()
            try:
                state = cloudpickle.dumps(self.function)
            except (TypeError, pickle.PicklingError):
                state = os.urandom(16)  # unknowable, so never reused
            self.recipe = hashlib.sha256(state).hexdigest() + files_digest([source] if by_name else [])
        return super().identity(values)

    def solve(self, values: Values, wanted: Collection[str]) -> ModelOutput:
        return self.checked(self.function(dict(values)), wanted)


class ScriptLevel(OutsideLevel):
    """`python = "file.py:function"`. The file is run afresh in the worker that needs it."""

    isolated = True

    def __init__(self, name: str, table: dict[str, Any], models: Models) -> None:
        script = read_settings(Script, f"[models.{name}]", table, models.folder)
        file, _, self.function = script.python.rpartition(":")
        if not file:
            raise InputError(f'[models.{name}] python = "{script.python}" must be like "solver.py:solve".')
        check_consent(name, f"the Python function {script.python}", models)
        self.name = name
        self.seconds = max(script.time, LEAST_SECONDS)
        self.file = PythonFile(models.folder / file)
        declared = [self.file.path, *(models.folder / each for each in script.depends_on)]
        imported = [source for source in self.file.imported if source not in declared]
        self.recipe = self.function + files_digest([*declared, *imported])

    def solve(self, values: Values, wanted: Collection[str]) -> ModelOutput:
        return self.checked(self.file.call(self.function, dict(values)), wanted)
