"""A study file as plain tables."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from emdesign.errors import InputError, unknown
from emdesign.study.parameters import spelling
from emdesign.tables import read_text

Document = dict[str, Any]

TABLES = (
    *("title", "component", "operating_point", "calibration", "filter", "table"),
    *("variables", "links", "models", "optimize", "sweep", "band"),
)

# What is likely wrong with a line that TOML refuses: the first that matches the error and the line.
_SLIPS = {
    "overwrite|twice|Duplicate": "This stands twice. Keep one.",
    "[“”„‘’]": 'Use straight quotation marks (").',
    "\xa0": "Type the no-break space again as a plain one.",
    r"\\": "Write a path with forward slashes.",
    r"= *\d+,\d+ *(}|,|#|$)": "Write a plain number with a decimal point.",
    r"=\s*(\[\s*)?[^\s\"'\[{]": 'Texts and quantities stand in quotation marks: wire_radius = "3 mm".',
}


def bundled() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(str(files("emdesign.studies"))).glob("*.toml"))}


def load(study: str) -> tuple[Path, Document]:
    """The file at a path, or else the bundled study of that name, which then counts as lying in the current folder."""
    path = Path(study)
    if path.is_file() or path.suffix or path.name != study:
        return path, read_document(path)
    if (source := bundled().get(study.strip().casefold())) is None:
        if Path(f"{study}.toml").is_file():
            raise InputError(f"{study} is not a file. Did you mean {study}.toml?")
        raise InputError(f"{study} is not a file, and is an {unknown('bundled study', study, bundled())}")
    # Our own files are UTF-8, and detecting that would cost the import of a library.
    return Path(source.name), as_document(tomllib.loads(source.read_text(encoding="utf-8")))


def read_document(path: Path) -> Document:
    text = read_text(path)
    with naming(path):
        try:
            written = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(_syntax_message(str(error), text)) from None
        return as_document(written)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the study's name before any complaint about it."""
    try:
        yield
    except InputError as error:
        raise named(error, path) from None


def named(error: InputError, path: Path) -> InputError:
    if str(error).startswith(f"{path.name}: "):
        return error
    return type(error)(f"{path.name}: {error}")


def as_document(written: Mapping[str, Any]) -> Document:
    """The tables under their own spellings, checked for their outer form."""
    if not written:
        raise InputError("the file is empty. Start from a bundled study: emdesign new solenoid")
    document = {spelling("table", key.replace(" ", "_"), TABLES): value for key, value in written.items()}
    if len(document) < len(written):
        raise InputError("a table stands twice, in different letter case. Merge the two.")
    if isinstance(document.get("operating_point"), list):
        document["operating_point"] = {"points": document["operating_point"]}
    _check_twins({name: table for name, table in document.items() if name != "models"})
    for name, table in document.items():
        if name == "title" and not isinstance(table, str):
            raise InputError('title must be a text, as in title = "My choke".')
        if name != "title" and not isinstance(table, dict):
            raise InputError(f"write {name} as a table, under [{name}].")
    return document


def _check_twins(table: Document, *path: str) -> None:
    seen: dict[str, str] = {}
    for key, value in table.items():
        if (twin := seen.setdefault(str(key).casefold(), key)) != key:
            raise InputError(f"[{'.'.join(path)}] gives {twin} twice, once as {key}. Keep one.")
        if isinstance(value, dict):
            _check_twins(value, *path, key)


def _syntax_message(error: str, text: str) -> str:
    number = re.search(r"at line (\d+)", error)
    line = text.rstrip().split("\n")[-1] if number is None else text.split("\n")[int(number[1]) - 1]
    said = f"{error.partition('(at ')[0].replace('=', '')} {line}"
    advice = next((f". {advice}" for pattern, advice in _SLIPS.items() if re.search(pattern, said)), "")
    return f"this is not valid TOML: {error}: {line.strip()[:80]}{advice}"
