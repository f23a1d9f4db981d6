"""Another program as a model."""

import json
import re
import shlex
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emdesign import units
from emdesign.errors import InputError, SolveError
from emdesign.programs import find_program, run_program
from emdesign.study.models import Models
from emdesign.study.parameters import Values, read_settings, spelling
from emdesign.study.settings import Seconds
from emdesign.study.subject import ModelOutput
from emdesign.tables import read_table, read_text
from emdesign.user_models.external import LEAST_SECONDS, OutsideLevel, check_consent, files_digest

_LONGEST_NAME = 255  # characters of a file's name. To look for a longer one is an error on most systems.
_QUOTED = 300  # characters, from the end of what a failed program printed

_PLACEHOLDER = re.compile(r"\$\{\s*([\w.]+)(?:\s+in\s+([^}]+?))?\s*\}")


@dataclass(frozen=True)
class Command:
    command: tuple[str, ...]
    output: str
    template: str | None = None
    depends_on: tuple[str, ...] = ()
    time: Seconds = 60.0


class CommandLevel(OutsideLevel):
    """Fills a template, runs a program on it without a shell in a folder of its own, and reads the file it writes."""

    def __init__(self, name: str, table: dict[str, Any], models: Models) -> None:
        label, folder = f"[models.{name}]", models.folder
        if isinstance(table["command"], str):
            raise InputError(f'{label} command must be a list of words, as in ["solver", "${{input}}"].')
        self.settings = settings = read_settings(Command, label, table, folder)
        if not settings.command or Path(settings.output).name != settings.output:
            raise InputError(f"{label} needs a command, and an output that is a plain file name.")
        check_consent(name, f"the command `{shlex.join(settings.command)}`", models)
        self.name = name
        self.seconds = max(settings.time, LEAST_SECONDS)
        self.input = Path(settings.template or "design.json").name
        self.template = None if settings.template is None else read_text(folder / settings.template)
        self.units = models.subject.metrics(models.subject.given) | models.metrics
        for text in (self.template or "", *settings.command):
            _check_units(label, text, models.space.units)
        self.words, named = self._resolved(folder)
        files = [*named, *(folder / each for each in settings.depends_on)]
        self.recipe = f"{settings.command} {settings.output} {self.template!r} {files_digest(files)}"

    def _resolved(self, folder: Path) -> tuple[list[str], list[Path]]:
        """The command's words with whole paths, since it runs elsewhere, and the files beside the study among them."""
        command = self.settings.command
        candidates = [word for word in command if word not in (self.input, self.settings.output)]
        files = {word: folder / word for word in candidates if len(word) <= _LONGEST_NAME and (folder / word).is_file()}
        first, *arguments = (str(files.get(word, word)) for word in command)
        program = find_program(first, folder)
        if program is None:
            raise InputError(f"[models.{self.name}] the program {command[0]} is not found, or cannot be run.")
        if Path(program).parent == folder.absolute() and command[0] not in files:
            files[program] = Path(program)  # `solver` has named solver.bat
        return [program, *arguments], list(files.values())

    def solve(self, values: Values, wanted: Collection[str]) -> ModelOutput:
        with tempfile.TemporaryDirectory(prefix="emdesign-", ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch)
            plain = {name: getattr(value, "name", value) for name, value in values.items()}
            known: dict[str, Any] = plain | {"input": folder / self.input, "output": folder / self.settings.output}
            text = json.dumps(plain, default=repr) if self.template is None else _filled(self.template, known)
            known["input"].write_text(text, encoding="utf-8")
            status, printed = run_program([_filled(word, known) for word in self.words], folder)
            if status or not known["output"].is_file():
                fault = f"ended with status {status}" if status else f"wrote no {self.settings.output}"
                raise SolveError(f"{self.name} {fault}. {printed.strip()[-_QUOTED:]}".strip())
            return self.checked(self._results(known["output"]), wanted)

    def _results(self, path: Path) -> dict[str, float]:
        """From JSON, a table's last row, or lines of `name = value`. A number without a unit is in SI units."""
        if path.suffix.casefold() in (".csv", ".tsv"):
            table = read_table(path)
            names = [name for name in self.units if name.casefold() in table.names]
            return {name: table.numbers(name, self.units[name], assume=self.units[name])[-1] for name in names}
        if path.suffix.casefold() == ".json":
            written = self._object_in(path)
        else:
            written = dict(re.findall(r"(?m)^\s*([\w.]+)\s*[=:]\s*(.+?)\s*$", read_text(path)))
        lower = {name.casefold(): value for name, value in written.items() if value is not None}
        return {
            name: _in_si(name, lower[name.casefold()], unit)
            for name, unit in self.units.items()
            if name.casefold() in lower
        }

    def _object_in(self, path: Path) -> dict[str, Any]:
        text = read_text(path)
        try:
            return dict(json.loads(text))
        except (ValueError, TypeError):
            raise SolveError(f'{self.name} wrote a {path.name} that is no JSON object like {{"loss": 0.1}}.') from None


def _check_units(label: str, template: str, known: Mapping[str, str]) -> None:
    """Refuse `${frequency in mm}`, and `${temperature in K}` of a value in °C. A plain number may be in any unit."""
    unit_of = {name.casefold(): unit for name, unit in known.items()}
    for match in _PLACEHOLDER.finditer(template):
        name, asked = match.groups()
        if asked and (unit := unit_of.get(name.casefold())):
            try:
                units.parse(match[0], f"1 {asked}", unit)
            except InputError:
                raise InputError(f"{label} cannot fill in {match[0]}: {name} is a quantity in {unit}.") from None


def _filled(template: str, values: Values) -> str:
    """`${name}` is a value in SI units, and `${name in mm}` in another."""

    def value(match: re.Match[str]) -> str:
        found = values[spelling("placeholder", match[1], values)]
        return str(found) if match[2] is None else f"{found / units.split(f'1 {match[2]}')[0]:.15g}"

    return _PLACEHOLDER.sub(value, template)


def _in_si(name: str, written: Any, unit: str) -> float:
    bare = re.fullmatch(r"[-+\d.,eE]+", str(written))
    return units.parse(name, written, "" if bare else unit)
