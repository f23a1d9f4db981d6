"""What all models share that are not ours, and the one whose results come by hand."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from emdesign.errors import InputError, SolveError
from emdesign.study.models import Models
from emdesign.study.parameters import Values
from emdesign.study.subject import Level, ModelOutput

LEAST_SECONDS = 1e-6  # stands for a stated `time` of zero, since a search divides by it


class OutsideLevel(Level):
    """Gives metrics directly. `recipe` stands for all that it depends on besides the design."""

    recipe = ""

    def identity(self, values: Values) -> str:
        return f"{self.recipe} {sorted(values.items())!r}"

    def checked(self, results: Any, wanted: Collection[str]) -> ModelOutput:
        if not isinstance(results, Mapping):
            raise SolveError(f'{self.name} must give its metrics by name, as in {{"loss": 0.1}}.')
        if missing := [name for name in wanted if name not in results]:
            raise SolveError(f"{self.name} gave no {', '.join(missing)}.")
        return ModelOutput({name: None if value is None else float(value) for name, value in results.items()})


class ManualLevel(OutsideLevel):
    """Its results are measured, or solved by hand, and come in through `emdesign tell`."""

    seconds = 3600.0  # dearer than any solver, which is all that a search needs to know

    def __init__(self, name: str, table: dict[str, Any], models: Models) -> None:
        if table != {"by_hand": True}:
            raise InputError(f"[models.{name}] takes only by_hand = true and metrics.")
        self.name = self.recipe = name

    def solve(self, values: Values, wanted: Collection[str]) -> ModelOutput:
        raise InputError(f"the results of {self.name} come by hand. Use emdesign ask and emdesign tell.")


def check_consent(name: str, what: str, models: Models) -> None:
    """Raise `InputError` unless the user lets this study run code."""
    if not models.allow_code:
        raise InputError(
            f"the model {name} would run {what}. "
            "If you trust this study, add --allow-code (in Python, allow_code=True)."
        )


def files_digest(paths: Iterable[Path]) -> str:
    """Of the files' contents, so that no solve is reused after an edit."""
    digest = hashlib.sha256()
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path} does not exist.")
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
