"""The command for measured parts."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from emdesign.cli import options, output
from emdesign.cli.options import PATH
from emdesign.units import parse, show
from emdesign.writing import write_files

if TYPE_CHECKING:
    from emdesign.measurements import CircuitFit, Measurement

_PHASE_NOISE = 0.02  # of |Z|: a negative resistance within this is an error of about a degree in the phase


@click.command()
@click.argument("file", type=PATH)
@click.option("--fixture", metavar="NAME", help="If unclear: series-through, shunt-through or reflection.")
@click.option("--pins", metavar="PORTS", help='If unclear: the ends of each winding, as "1-4 2-3".')
@click.option("--start", metavar="FREQUENCY", help="Fit from here, such as 100kHz.")
@click.option("--stop", metavar="FREQUENCY", help="Fit up to here.")
@options.out("Write SPICE circuits and a plot here.")
@options.force
@options.as_json
@options.unused("--jobs")
def fit(
    file: Path,
    fixture: str | None,
    pins: str | None,
    start: str | None,
    stop: str | None,
    out: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """Fit equivalent circuits to a Touchstone file or an analyser's table."""
    from emdesign.measurements import fit_circuits, read_impedance

    lowest = parse("--start", start, "Hz") if start else 0.0
    highest = parse("--stop", stop, "Hz") if stop else math.inf
    measured = read_impedance(file, fixture, pins).within(lowest, highest)
    fits = fit_circuits(measured.frequency, measured.impedance)
    band = f"{show(measured.frequency[0], 'Hz')} to {show(measured.frequency[-1], 'Hz')}"
    report = out and _write(out, file, band, measured, fits, force)
    warnings = []
    if active := int((measured.impedance.real < -_PHASE_NOISE * abs(measured.impedance)).sum()):
        warnings.append(f"The resistance is negative at {active} points, which no passive circuit can follow.")
    output.print_warnings(warnings)
    if as_json:
        circuits = {
            each.name: {key: getattr(each, key) for key in ("values", "rms_error", "max_error", "max_error_db")}
            | {"elements": [element._asdict() for element in each.network.elements()]}
            for each in fits
        }
        impedance = measured.impedance
        read = {"frequency": measured.frequency, "resistance": impedance.real, "reactance": impedance.imag}
        output.print_json({"circuits": circuits, "measured": read, "warnings": warnings, "report": report})
        return
    rows = [(each.name, f"{100 * each.rms_error:.3g} %", f"{each.max_error_db:.2f} dB", each.summary) for each in fits]
    output.print_rows(f"{file.name}, {band}", [("circuit", "rms error", "largest", "elements"), *rows])
    print(f"SPICE circuits and a plot: {report}" if report else "For SPICE circuits and a plot, add --out DIR.")


def _write(out: Path, source: Path, band: str, measured: "Measurement", fits: "list[CircuitFit]", force: bool) -> Path:
    """A SPICE file for each circuit, and the page with the plot, whose path is returned."""
    from emdesign.network.spice import one_port_subcircuit
    from emdesign.report.measurement import fit_page

    texts = {}
    for each in fits:
        name = f"{source.stem}_{each.name}"
        note = f"Fitted to {source.name}, {band}, within {each.max_error_db:.2g} dB"
        texts[out / f"{name}.cir"] = one_port_subcircuit(name, each.network, note)
    page = out / f"{source.stem}.html"
    write_files(texts | {page: fit_page(source.name, measured, fits)}, force)
    return page
