"""`--best`: a run's whole answer, as a study of that one design."""

from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from emdesign.errors import InputError
from emdesign.jobs.ledger import Job, Ledger
from emdesign.jobs.result import Result
from emdesign.jobs.statement import differences, kind, statement
from emdesign.jobs.stored import UNFINISHED, reportable, stored_result
from emdesign.jobs.stored_study import changed_files, stored_study
from emdesign.study.changes import changed
from emdesign.study.definition import Definition
from emdesign.study.document import Document, naming
from emdesign.study.parameters import as_written

# These tables say how to look at a design, so they come from today's study. No code is ever taken from a ledger.
_TODAYS = ("title", "band", "models")


class Answer(NamedTuple):
    study: Definition
    design: dict[str, Any]  # what is left to vary: choices that are written as tables
    warnings: list[str]


def answer(study: Definition, folder: Path, changes: Sequence[tuple[str, Any]] = ()) -> Answer:
    """The part and the operating point of the study's latest run in a folder, or of its best told result.

    Args:
        study: As it is now, with `changes` made.
        folder: The run's output folder.
        changes: What `--set` gives. They are made on top of the answer.
    """
    with closing(Ledger(folder, read_only=True)) as ledger:
        jobs = [job for job in reportable(ledger) if job.kind != "sweep"]
        if not jobs:
            raise InputError(f"{folder} holds only a sweep, which has no best design. Use emdesign run first.")
        own = next((job for job in jobs if _is_of(job, study)), None)
        job = own or jobs[0]
        result = stored_result(ledger, job, stored_study(ledger, job, study if own else None))
    foreign = f"{folder} holds the results of another study, {PureWindowsPath(job.path).name}"
    if kind(result.study) != kind(study):
        raise InputError(f"{foreign}, which designs a {kind(result.study)}. Give that study, or another folder.")

    design = result.best.step.design
    units = result.study.space.units
    tables = {name: value for name, value in design.items() if isinstance(value, dict) and name != "core"}
    fixed = [(name, as_written(value, units.get(name, ""))) for name, value in design.items() if name not in tables]
    with naming(study.path):
        merged = _merged(result.study.document, study.document)
        document = changed(changed(merged, fixed), changes)
    found = Definition(document, study.path if own else result.study.path, study.allow_code)
    left = {name: value for name, value in tables.items() if name in found.space.axes}

    just_set = {key.split(".")[0].casefold() for key, _ in changes}
    edits = _edits(found, found.middle | left, study, just_set)
    if edits and not own:
        raise InputError(f"{foreign}: {'; '.join(edits)}. Give that study, or another folder.")
    warnings = _warnings(result, folder)
    if edits:
        warnings.append(f"The run's own values are used, and only --set changes them. In the run, {'; '.join(edits)}.")
    stale = changed_files(job, result.study.space.folder)
    warnings += [f"{name} has changed or gone since the run. It is used as it was." for name in stale]
    return Answer(found, left, warnings)


def _edits(run: Definition, design: dict[str, Any], study: Definition, just_set: Collection[str]) -> list[str]:
    """Where today's study, with its variables as in the run's design, says something else."""
    values = run.space.values(design)
    variables = {name: values[name] for name in study.space.axes if name in values}
    then, now = statement(run, design), statement(study, study.middle | variables)
    now |= {name: then[name] for name in just_set if name in then and name != "kind"}
    return differences(then, now, run.space.units)


def _is_of(job: Job, study: Definition) -> bool:
    """A study stays itself through a new file name or a new title, but not through both."""
    titled_alike = "title" in job.document and job.document["title"] == study.document.get("title")
    return titled_alike or PureWindowsPath(job.path).name == study.path.name


def _merged(then: Document, now: Document) -> Document:
    document = {name: table for name, table in then.items() if name not in (*_TODAYS, "sweep")}
    document |= {name: now[name] for name in _TODAYS if name in now}
    if "filter" in then and now["filter"].get("metrics"):
        metrics = then["filter"].get("metrics", {}) | now["filter"]["metrics"]
        document["filter"] = then["filter"] | {"metrics": metrics}
    return changed(document, [("optimize.models", [])])


def _warnings(result: Result, folder: Path) -> list[str]:
    warnings = []
    if not result.feasible:
        missed = ", ".join(result.violated)
        warnings.append(f"The run in {folder} found no feasible design. This is the closest, and it misses {missed}.")
    if result.reason == UNFINISHED:
        warnings.append(f"The run in {folder} has not finished. This is its best so far, on {result.models[-1]}.")
    if result.files_unproven:
        warnings.append(
            "An earlier release made this run, and kept no copy of its files. They are read as they are now."
        )
    return warnings
