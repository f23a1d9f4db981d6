"""A job's study as it was: its tables, and the files that they named, whatever has become of those since."""

import atexit
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

from emdesign.jobs.ledger import Job, Ledger, encode
from emdesign.study.changes import changed
from emdesign.study.definition import Definition
from emdesign.study.document import Document
from emdesign.writing import content_digest

# The tables that say how to work on a design, and not what it is. No file of theirs is read to report on a job.
_ABOUT_THE_WORK = ("title", "models", "optimize", "sweep", "band")
# The steps name the models that were used, and what Python gave as a function or a table is not in the ledger.
_NOT_REOPENED: list[tuple[str, Any]] = [("optimize.models", []), ("sweep.model", []), ("sweep.table", None)]
_LONGEST_PATH = 4096


def named_files(document: Document, folder: Path) -> dict[str, bytes]:
    """The contents of the files that describe a design, by their names in the study, which start from `folder`."""
    tables = [table for name, table in document.items() if name not in _ABOUT_THE_WORK]
    return {text: (folder / text).read_bytes() for text in _texts(tables) if names_file(text, folder)}


def names_file(text: str, folder: Path) -> bool:
    try:
        return len(text) < _LONGEST_PATH and bool(Path(text).suffix) and (folder / text).is_file()
    except OSError:  # such as a name that is too long
        return False


def changed_files(job: Job, folder: Path) -> list[str]:
    """Those of the job's files that are gone from `folder`, or hold something else now."""
    return [
        name
        for name, digest in (job.files or {}).items()
        if not names_file(name, folder) or content_digest((folder / name).read_bytes()) != digest
    ]


def stored_document(ledger: Ledger, job: Job, folder: Path) -> Document:
    """The job's tables. In place of each file that has changed in `folder`, they name a copy of it as it was."""
    copies = {}
    for name in changed_files(job, folder):
        assert job.files is not None
        content = ledger.contents(job.files[name])
        copy = _scratch_folder() / content_digest(content) / PureWindowsPath(name).name
        copy.parent.mkdir(exist_ok=True)
        copy.write_bytes(content)
        copies[name] = str(copy)
    return changed(_renamed(job.document, copies), _NOT_REOPENED)


def stored_study(ledger: Ledger, job: Job, like: Definition | None = None) -> Definition:
    """The job's study, which may never run the user's code. `like` is today's form of it, if that is at hand."""
    path = like.path if like else _present_path(job.path, ledger.path.parent)
    if like and encode(like.document) == encode(job.document) and not changed_files(job, path.parent):
        return like
    return Definition(stored_document(ledger, job, path.parent), path, like=like)


def _present_path(study: Path, folder: Path) -> Path:
    """Where a study has moved, its files are looked for beside a study of its name: by the output folder, or here."""
    name = PureWindowsPath(study).name  # which splits at either kind of slash
    places = (study, folder.resolve().parent / name, Path(name))
    return next((place for place in places if place.is_file()), study)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)


def _renamed(value: Any, names: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(each, names) for key, each in value.items()}
    if isinstance(value, list):
        return [_renamed(each, names) for each in value]
    return names.get(value, value) if isinstance(value, str) else value


@cache
def _scratch_folder() -> Path:
    """It lasts as long as the process, since a study may read a file late."""
    folder = tempfile.mkdtemp(prefix="emdesign-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
