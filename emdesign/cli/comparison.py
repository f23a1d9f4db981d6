"""The command that compares a study's models."""

from pathlib import Path
from typing import Any

import click

from emdesign.cli import options, output
from emdesign.cli.options import Texts, folder, opened


@click.command()
@options.study
@click.option("--model", multiple=True, metavar="NAME", help="A model (repeatable); the last is the judge.")
@click.option("--points", type=int, metavar="N", help="Designs to solve. Default: 10 a variable, and 10 more.")
@options.work
def compare(
    study: str,
    changes: Texts,
    allow_code: bool,
    as_json: bool,
    model: Texts,
    points: int | None,
    out: Path | None,
    **workers: Any,
) -> None:
    """Show each model's cost and error, and which variables matter."""
    from emdesign.report.comparison import grids

    loaded = opened(study, changes, allow_code)
    with output.progress("Comparing") as update:
        done = loaded.compare(model, points, out=folder(loaded, out), progress=update, **workers)
    output.print_warnings(done.warnings)
    if as_json:
        tables = {"models": done.models.to_dict("records"), "variables": done.variables.to_dict("records")}
        output.print_json(tables | output.job_facts(done))
        return
    for grid in grids(done):
        output.print_rows(grid.caption, [grid.header, *grid.rows])
    print(f"Report: {done.report}")
