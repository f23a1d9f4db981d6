"""A job of an output folder, finished or not, as its ledger has it. No model of the user's is ever run."""

from contextlib import closing
from pathlib import Path

from emdesign.errors import InputError
from emdesign.jobs.frames import frame
from emdesign.jobs.ledger import Job, Ledger, TriedDesign
from emdesign.jobs.prospects import Prospects
from emdesign.jobs.result import Result
from emdesign.jobs.stored_study import changed_files, named_files, stored_study
from emdesign.jobs.sweep import Sweep
from emdesign.jobs.told import told_results
from emdesign.study.definition import Definition

UNFINISHED = "it has not finished yet"


def latest(folder: Path) -> Result | Sweep:
    """The folder's latest run, sweep or told results."""
    with closing(Ledger(folder, read_only=True)) as ledger:
        job = reportable(ledger)[0]
        study = stored_study(ledger, job)
        if job.kind != "sweep":
            result = stored_result(ledger, job, study)
            result.warnings += _provenance(job, study)
            return result
        table = frame(study, (step for _, step in ledger.steps(job)))
        return Sweep(study, table, finished=job.ending is not None, notes=_provenance(job, study))


def reportable(ledger: Ledger) -> list[Job]:
    """The jobs that have something to show, the latest first."""
    jobs = [job for job in ledger.jobs() if job.kind != "ask" and next(ledger.steps(job), None)]
    if not jobs:
        raise InputError(f"{ledger.path} holds no solve yet.")
    return jobs


def stored_result(ledger: Ledger, job: Job, study: Definition) -> Result:
    """Of a run, or of the told results that hold for a `tell`'s study. `study` is the job's own."""
    steps = [step for _, step in ledger.steps(job)]
    warnings: list[str] = []
    reason = job.ending or UNFINISHED
    if job.kind == "told":
        steps, warnings = told_results(study, ledger, steps[-1].model)
        reason = "these are all the results told so far"
    models = _models(job, study, steps)
    if not models:
        first = "".join(f" The first: {step.attempt.failure}" for step in steps[:1])
        raise InputError(f"{ledger.path.parent}: every design so far has failed.{first}")
    result = Result.of(study, steps, models, reason)
    result.warnings += warnings
    result.prospects = Prospects.from_table(job.prospects) if job.prospects else None
    result.files_unproven = job.files is None and bool(named_files(job.document, study.space.folder))
    return result


def _models(job: Job, study: Definition, steps: list[TriedDesign]) -> list[str]:
    """Those that have solved anything, cheapest first."""
    listed = job.document.get("optimize", {}).get("models") or study.subject.default_levels
    order = [name.casefold() for name in ([listed] if isinstance(listed, str) else listed)]
    models = dict.fromkeys(step.model for step in steps if step.attempt.solved)
    return sorted(models, key=lambda name: order.index(name.casefold()) if name.casefold() in order else len(order))


def _provenance(job: Job, study: Definition) -> list[str]:
    """What a reader must know about files that have changed, and about what format 1 did not keep."""
    folder = study.space.folder
    notes = [
        f"{name} has changed or gone. This report is of the file as it was." for name in changed_files(job, folder)
    ]
    if job.files is None:
        names = named_files(job.document, folder)
        notes += [
            f"An earlier release solved this, and kept no copy of {name}. It is read as it is now." for name in names
        ]
        if "filter" in job.document and job.kind != "told":
            notes.append(
                "An earlier release solved this. The filter's metrics are worked out now from the parts that it stored."
            )
    return notes
