"""The arguments and options that commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from emdesign.cli.output import print_warnings
from emdesign.cli.startup import defer_numpys_tools

if TYPE_CHECKING:
    from emdesign.api import Study

Decorator = Callable[[Any], Any]
Texts = tuple[str, ...]

PATH = click.Path(path_type=Path)


def _all(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, decorator: decorator(inner), reversed(decorators), command)


def out(purpose: str = "The output folder. Default: ./STUDY-results.") -> Decorator:
    return click.option("--out", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", help=purpose)


def unused(*names: str) -> Decorator:
    """Common options that mean nothing to this command, so that a script may pass the same ones to all."""
    return _all(*(click.option(name, hidden=True, expose_value=False) for name in names))


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object, in SI units.")
force = click.option("--force", is_flag=True, help="Replace files that emdesign did not write, or that were edited.")
model = click.option("--model", metavar="NAME", help="Such as analytic, fe2d or fe2d:fine.")
study = _all(
    click.argument("study"),
    click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Such as wire_radius=2mm (repeatable)."),
    click.option("--allow-code", is_flag=True, help="Let the study run the commands and Python code that it names."),
    as_json,
)
work = _all(
    out(),
    click.option("--jobs", type=int, metavar="N", help="Worker processes. Default: as many as pay."),
    click.option("--scheduler", metavar="ADDRESS", help="Solve on the Dask cluster with this scheduler."),
    force,
)


def opened(name: str, changes: Texts, allow_code: bool) -> "Study":
    from emdesign.api import load_study
    from emdesign.study.changes import parse_change

    defer_numpys_tools()
    loaded = load_study(name, [parse_change(each) for each in changes], allow_code=allow_code)
    if not Path(name).is_file() and (own := loaded.definition.path).is_file():
        print_warnings([f"This is the bundled study, and not your {own}. For that, write {own}."])
    return loaded


def folder(loaded: "Study", given: Path | None) -> Path:
    return Path(f"{loaded.definition.path.stem}-results") if given is None else given
