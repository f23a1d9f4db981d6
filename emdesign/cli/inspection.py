"""The commands that look at this installation."""

from importlib.util import find_spec
from shutil import which

import click

from emdesign.cli import options, output

_EXTRAS = {"cluster": "distributed", "trees": "xgboost", "bench": "egobox"}


@click.command()
@options.as_json
def doctor(as_json: bool) -> None:
    """Say which solvers and extras work here, and how to install the rest."""
    from emdesign.api import load_study

    checks: dict[str, tuple[bool, str]] = {}
    trials = [
        ("solenoid", "analytic"),
        ("solenoid", "fe2d"),
        ("choke", "fe2.5d"),
        ("choke", "fe3d"),
        ("solenoid", "femm"),
        ("solenoid", "ngsolve"),
    ]
    for study, model in trials:
        try:
            load_study(study, {"winding": "rings"} if model == "ngsolve" else {}).evaluate(f"{model}:coarse")
            checks[model] = True, "solved a test design"
        except Exception as error:
            checks[model] = False, str(error).removeprefix(f"{study}.toml: ")
    for extra, module in _EXTRAS.items():
        found = find_spec(module) is not None
        checks[extra] = found, f"{module} is installed" if found else f'In the clone, run: pip install ".[{extra}]"'
    checks["ngspice"] = bool(which("ngspice")), which("ngspice") or "To simulate exports: sudo apt-get install ngspice"
    if as_json:
        output.print_json({name: {"works": works, "detail": detail} for name, (works, detail) in checks.items()})
    else:
        rows = [(name, "works" if works else "missing", detail) for name, (works, detail) in checks.items()]
        output.print_rows("Solvers and extras", rows)


@click.command()
def schema() -> None:
    """Print the JSON Schema of study files, for an editor."""
    from emdesign import schema

    output.print_json(schema.schema())
