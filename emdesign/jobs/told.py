"""Results that a person told: which of them hold for a study as it is now, and why the others do not."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from emdesign.errors import InputError
from emdesign.jobs import format1
from emdesign.jobs.ledger import Ledger, TriedDesign
from emdesign.jobs.statement import differences, kind, same, statement
from emdesign.jobs.stored_study import stored_study
from emdesign.study.definition import Definition
from emdesign.study.models import MANUAL
from emdesign.study.parameters import Values

# A design that is typed again from the terminal's five digits, or saved again by a spreadsheet, is the same design.
RETYPED_WITHIN = 1e-4
_LOST = "they were told for an earlier form of the study. Undo its edits, or tell them again"


def told_results(study: Definition, ledger: Ledger, model: str) -> tuple[list[TriedDesign], list[str]]:
    """The last word on each design that was told to the by-hand `model`, and a warning for each reason to omit some."""
    steps: list[TriedDesign] = []
    omitted: dict[tuple[int, str], str] = {}
    for then, step in _with_studies(study, ledger):
        try:
            step = _carried_over(step, then, study, model)
        except InputError as reason:
            omitted[id(then), repr(step.design)] = str(reason).rstrip(".")
            continue
        steps = [*(each for each in steps if not _same_design(each.design, step.design)), step]
    reasons, complete = Counter(omitted.values()), []
    for step in steps:
        lacking = [name for name in study.wanted if step.attempt.solved and name not in step.attempt.solved.results]
        if lacking:
            reasons[f"{', '.join(lacking)} was not told. Tell it again with all that the study asks for"] += 1
        else:
            complete.append(step)
    total = len(complete) + reasons.total()
    return complete, [
        f"{count} of the {total} told results {'does' if count == 1 else 'do'} not count for this study: {reason}. "
        "Nothing is lost from the ledger."
        for reason, count in reasons.items()
    ]


def _with_studies(study: Definition, ledger: Ledger) -> Iterator[tuple[Definition | None, TriedDesign]]:
    """Each told result in order, with the study for which it was told."""
    jobs, told = {job.id: job for job in ledger.jobs()}, ledger.told()
    old = [(key, step) for job, key, step in told if jobs[job].files is None]
    studies: dict[int, Definition] = {}
    for job in jobs.values():
        if job.kind == "told" or (old and job.files is None):
            with suppress(InputError):
                studies[job.id] = stored_study(ledger, job, study)
    if old:
        owners = format1.told_studies(old, studies.get(told[0][0]), [study, *studies.values()])
        yield from zip(owners, (step for _, step in old), strict=True)
    yield from ((studies.get(job), step) for job, _, step in told[len(old) :])


def _carried_over(step: TriedDesign, then: Definition | None, now: Definition, model: str) -> TriedDesign:
    """The step in terms of today's variables. Raises `InputError` with the reason, if it means something else now."""
    if then is None:
        raise InputError(_LOST)
    if kind(then) != kind(now):
        raise InputError(f"it designs a {kind(now)}, and that was a {kind(then)}")
    renamed = not _declares(now, step.model) and not _declares(then, model)
    if step.model != model and not renamed:
        raise InputError(f"its last model is {model}, and that was {step.model}")
    results = step.attempt.solved.results if step.attempt.solved else {}
    metrics = [name for name in now.wanted if name in results]
    said = statement(then, step.design, metrics)
    # A dimension that has become a variable since was told at the study's own value.
    design = _variables(now, said | then.space.with_defaults(then.space.values(step.design)))
    # A fixed dimension may have been told as it was really built.
    design |= {name: value for name, value in step.design.items() if name not in design | then.space.axes}
    if changes := differences(said, statement(now, design, metrics), now.space.units):
        raise InputError("; ".join(changes))
    return replace(step, design=design, model=model)


def _declares(study: Definition, model: str) -> bool:
    return model in study.models.tables and (model != MANUAL or MANUAL in study.document.get("models", {}))


def _variables(study: Definition, values: Values) -> dict[str, Any]:
    """The values of the study's variables, with each material or word as the study spells it."""
    design = {}
    for name, axis in study.space.axes.items():
        value = values.get(name, ...)
        if axis.labels:
            read = ((label, axis.parameter.read(label, study.space.folder)) for label in axis.labels)
            value = next((label for label, meant in read if same(meant, value)), ...)
        if value is ... or value is None:
            raise InputError(f"{name} was none of the values that it can now take")
        design[name] = value
    return design


def _same_design(one: Values, other: Values) -> bool:
    return one.keys() == other.keys() and all(same(one[name], other[name], RETYPED_WITHIN) for name in one)
