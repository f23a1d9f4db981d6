"""The commands for solvers run by hand, and for the lab bench."""

from pathlib import Path

import click

from emdesign.cli import options, output
from emdesign.cli.options import Texts, folder, opened
from emdesign.cli.results import best_design, print_result
from emdesign.errors import InputError


@click.command()
@options.study
@click.option("--count", default=1, metavar="N", help="How many designs to propose at once.")
@options.out()
def ask(study: str, changes: Texts, allow_code: bool, as_json: bool, count: int, out: Path | None) -> None:
    """Propose the next designs to build or to solve by hand."""
    loaded = opened(study, changes, allow_code)
    proposal = loaded.ask(folder(loaded, out), count)
    best = proposal.best
    output.print_warnings(proposal.warnings)
    if as_json:
        found = best and best_design(best)
        output.print_json(
            {"designs": proposal.designs, "form": proposal.form, "best": found, "warnings": proposal.warnings}
        )
        return
    if best is not None:
        print_result(best)
    for number, design in enumerate(proposal.designs, 1):
        output.print_values(f"Next design {number}", design, loaded.definition.space.units)
    if proposal.form is None:
        print("There is nothing more to try.")
    else:
        print(f"Fill in {proposal.form}, then give that file to emdesign tell.")


@click.command()
@options.study
@click.argument("results", nargs=-1, required=True, metavar="FILE | KEY=VALUE...")
@options.out()
def tell(study: str, changes: Texts, allow_code: bool, as_json: bool, results: Texts, out: Path | None) -> None:
    """Record results that were measured, or solved by hand."""
    from emdesign.jobs import bench

    loaded = opened(study, changes, allow_code)
    if all("=" in each and not Path(each).is_file() for each in results):
        written = dict(each.split("=", 1) for each in results)
        if "out" in written:
            raise InputError("out is no variable or metric. The output folder is given with --out DIR.")
        told = [bench.told_by_name(loaded.definition, written)]
    else:
        told = [each for form in results for each in bench.told_in_table(loaded.definition, Path(form))]
    bench.tell(loaded.definition, folder(loaded, out), told)
    failures = [attempt.failure for _, attempt in told if attempt.failure]
    if as_json:
        output.print_json({"told": len(told), "failures": failures})
        return
    output.print_rows("Recorded as failures, with no metrics", [(failure,) for failure in failures])
    print(f"Results recorded: {len(told)}. Next: emdesign ask")
