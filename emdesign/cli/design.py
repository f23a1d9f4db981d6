"""The commands that work on a study."""

import os
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from emdesign.cli import options, output
from emdesign.cli.options import PATH, Texts, folder, opened
from emdesign.cli.results import print_result, whole_result
from emdesign.errors import InputError

if TYPE_CHECKING:
    from emdesign.api import Study

INFEASIBLE = 3

_best = click.option("--best", type=PATH, metavar="DIR", help="Take the best design of the run in this folder.")


def _chosen(
    study: str, changes: Texts, allow_code: bool, best: Path | None
) -> tuple["Study", dict[str, Any], list[str]]:
    """The study, what is left to set in it, and warnings. With --best, that is the run's answer."""
    loaded = opened(study, changes, allow_code)
    if best is None:
        return loaded, {}, []
    from emdesign.api import Study
    from emdesign.jobs.answer import answer
    from emdesign.study.changes import parse_change

    found = answer(loaded.definition, best, [parse_change(each) for each in changes])
    return Study(found.study), found.design, found.warnings


@click.command()
@click.argument("name", required=False)
@click.argument("file", type=PATH, required=False)
@options.out("The folder for the copy.")
@options.force
def new(name: str | None, file: Path | None, out: Path | None, force: bool) -> None:
    """Copy a bundled study to edit, or list them."""
    from emdesign.study.document import bundled, read_document
    from emdesign.study.parameters import spelling
    from emdesign.writing import write_file

    studies = bundled()
    if name is None:
        output.print_rows("Bundled studies", [(key, read_document(path)["title"]) for key, path in studies.items()])
        return
    source = studies[spelling("bundled study", name.removesuffix(".toml"), studies)]
    target = (out or Path()) / (file or source.name)
    if target.exists() and not force:
        advice = f"Give another name, as in emdesign new {name} mine.toml, or replace it with --force."
        raise InputError(f"{target} exists already, and was left as it is. {advice}")
    write_file(target, source.read_bytes(), force)
    print(f"Wrote {target}. Edit it, then: emdesign run {target}")


@click.command("eval")
@options.study
@options.model
@click.option("--metric", multiple=True, metavar="NAME", help="Compute only these metrics (repeatable).")
@_best
@options.out("Write a report of the design into this folder.")
@options.force
@options.unused("--jobs")
def evaluate(
    study: str,
    changes: Texts,
    allow_code: bool,
    as_json: bool,
    model: str | None,
    metric: Texts,
    best: Path | None,
    out: Path | None,
    force: bool,
) -> None:
    """Solve one design and print its metrics. Nothing is written, unless --out asks for a report."""
    from emdesign.report import FILE, FinishedDesign, write_report
    from emdesign.report.values import stated
    from emdesign.study.document import naming

    loaded, design, warnings = _chosen(study, changes, allow_code, best)
    definition, start = loaded.definition, time.perf_counter()
    with naming(definition.path):
        asked = definition.metric_names(word for each in metric for word in each.split(","))
        evaluation = loaded.evaluate(model, **design)
        costly = definition.subject.costly(evaluation.level)
        usual = [name for name in evaluation.metrics if costly.get(name, True) or name in definition.wanted]
        metrics = {name: evaluation.metrics.get(name) for name in asked or usual}
    seconds = time.perf_counter() - start
    report = out and write_report(FinishedDesign(definition, evaluation, metrics, warnings), out / FILE, force)
    warnings += evaluation.warnings
    output.print_warnings(warnings)
    if as_json:
        content = {"model": evaluation.model, "design": evaluation.design, "metrics": metrics}
        facts: dict[str, Any] = {"warnings": warnings, "seconds": seconds}
        if report:
            facts["report"] = report
        output.print_json(content | facts)
        return
    output.print_values(definition.title, stated(evaluation.values), definition.space.units)
    output.print_values(f"Metrics on {evaluation.model}", metrics, definition.metrics)
    if not asked and (skipped := [name for name in evaluation.metrics if name not in metrics]):
        names = dict.fromkeys("worst_case_…" if name.startswith("worst_case_") else name for name in skipped)
        print(f"These take further solves, and come with --metric NAME: {', '.join(names)}")
    if report:
        print(f"Report: {report}")


@click.command()
@options.study
@options.work
def run(study: str, changes: Texts, allow_code: bool, as_json: bool, out: Path | None, **workers: Any) -> None:
    """Find the best design, and write a ledger and a report."""
    loaded = opened(study, changes, allow_code)
    with output.progress("Optimising") as update:
        result = loaded.run(out=folder(loaded, out), progress=update, **workers)
    output.print_warnings(result.warnings)
    if as_json:
        output.print_json(whole_result(result))
    else:
        from emdesign.report.values import counted

        print_result(result)
        counts = counted(result.evaluations, "{} {}") if any(result.evaluations.values()) else "all from the ledger"
        print(f"Solves: {counts}, in {result.seconds:.2f} s. Stopped because {result.reason}.")
        print(f"Full report: {result.report}")
    if not result.feasible:
        raise SystemExit(INFEASIBLE)


@click.command()
@options.study
@click.option("--table", type=PATH, metavar="FILE", help="A CSV file of designs, in place of a plan.")
@click.option("--model", multiple=True, metavar="NAME", help="The model (repeatable).")
@options.work
def sweep(
    study: str,
    changes: Texts,
    allow_code: bool,
    as_json: bool,
    table: Path | None,
    model: Texts,
    out: Path | None,
    **workers: Any,
) -> None:
    """Solve many designs, and write results.csv, a ledger and a report."""
    loaded = opened(study, changes, allow_code)
    out, source = folder(loaded, out), table and str(table.resolve())
    with output.progress("Sweeping") as update:
        done = loaded.swept(out=out, progress=update, table=source, model=model or None, **workers)
    output.print_warnings(done.warnings)
    if as_json:
        content = {"table": done.file, "points": len(done.table), "failed": done.failed}
        output.print_json(content | output.job_facts(done))
        return
    solves = sum(done.evaluations.values())
    print(f"{len(done.table)} rows, {done.failed} failed; {solves} new solves in {done.seconds:.2f} s.")
    print(f"Table: {done.file}\nReport: {done.report}")


@click.command()
@options.study
@click.argument("file", type=PATH)
@_best
@options.model
@options.out("The folder for the file.")
@options.force
@options.unused("--jobs")
def export(
    study: str,
    changes: Texts,
    allow_code: bool,
    as_json: bool,
    file: Path,
    best: Path | None,
    model: str | None,
    out: Path | None,
    force: bool,
) -> None:
    """Write one design as .s2p, .s4p, .cir, .step, .vtu, .lua, or .html for a build sheet."""
    loaded, design, warnings = _chosen(study, changes, allow_code, best)
    if best is None and loaded.definition.middle:
        unset = ", ".join(loaded.definition.middle)
        warnings.append(f"The middle of the range is used for {unset}. For a run's answer, add --best DIR.")
    output.print_warnings(warnings)
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)
    written = loaded.export((out or Path()) / file, model, force=force, **design)
    if as_json:
        output.print_json({"file": written, "warnings": warnings})
    else:
        print(f"Wrote {written}")


@click.command()
@click.argument("directory", type=PATH, metavar="DIR")
@options.out("The folder for the report. Default: DIR.")
@options.force
@options.as_json
def report(directory: Path, out: Path | None, force: bool, as_json: bool) -> None:
    """Write the report again from a ledger, of a job in progress too."""
    from emdesign.jobs.stored import latest
    from emdesign.report import FILE, write_report

    done = latest(directory)
    path, warnings = (out or directory) / FILE, list(done.warnings)
    if out is None and not os.access(directory, os.W_OK):
        elsewhere = Path() if os.access(Path(), os.W_OK) else Path(tempfile.mkdtemp(prefix="emdesign-"))
        path = elsewhere / f"{directory.resolve().name}-{FILE}"
        warnings.append(f"{directory} is read-only, so the report is {path}. To choose its folder, add --out DIR.")
    write_report(done, path, force)
    output.print_warnings(warnings)
    if as_json:
        output.print_json({"report": path, "warnings": warnings})
    else:
        print(f"Report: {path}")
