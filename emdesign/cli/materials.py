"""The command that lists, filters and compares materials."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from emdesign.cli import options, output
from emdesign.cli.options import Texts
from emdesign.errors import InputError
from emdesign.units import parse, show
from emdesign.writing import write_file

if TYPE_CHECKING:
    from emdesign.materials import Core

_SORTS = {"loss": 1, "mu_r": -1, "saturation_flux_density": -1, "curie_temperature": -1}  # 1 puts the least first


@click.command()
@click.argument("names", nargs=-1, metavar="[CORE or FILE]...")
@click.option("--family", metavar="WORDS", help='Such as "power ferrite", "TDK EMI", "powder" or "Kool Mu".')
@click.option("--frequency", default="100 kHz", show_default=True, help="Of the sine whose loss is shown.")
@click.option("--flux-density", default="100 mT", show_default=True, help="Its amplitude.")
@click.option("--temperature", default="25 degC", show_default=True, help="Of the core.")
@click.option("--bias", default="0 A/m", show_default=True, help="The direct field.")
@click.option("--sort", type=click.Choice(list(_SORTS)), help="Put the best first.")
@options.out("Plot the cores in DIR/materials.html.")
@options.force
@options.as_json
def materials(
    names: Texts,
    family: str | None,
    frequency: str,
    flux_density: str,
    temperature: str,
    bias: str,
    sort: str | None,
    out: Path | None,
    force: bool,
    as_json: bool,
) -> None:
    """List, compare and plot the cores and wires."""
    from emdesign.materials import CONDUCTORS, core_family, core_from, cores

    sine = parse("--frequency", frequency, "Hz"), parse("--flux-density", flux_density, "T")
    celsius, field = parse("--temperature", temperature, "°C"), parse("--bias", bias, "A/m")
    if min(sine) <= 0:
        raise InputError("--frequency and --flux-density must be above zero.")
    wanted = [*names, *(core_family(family) if family is not None else ())]
    chosen = (core_from({"file": name} if Path(name).suffix else name) for name in dict.fromkeys(wanted or cores()))
    found = [core.at(celsius) for core in chosen if core is not None]
    wires = [] if wanted else list(CONDUCTORS.values())
    facts = {core: _facts(core, *sine, field) for core in found}
    if sort:
        found.sort(key=lambda core: (facts[core][sort] is None, _SORTS[sort] * (facts[core][sort] or 0)))
    report = None
    if out is not None:
        from emdesign.report.materials import materials_page

        report = write_file(out / "materials.html", materials_page(found, sine[0]), force)
    if as_json:
        metals = {
            wire.name: {"conductivity": wire.conductivity, "temperature_coefficient": wire.temperature_coefficient}
            for wire in wires
        }
        listed = {core.name: facts[core] | {"permeability": _spectrum(core)} for core in found}
        output.print_json({"cores": listed, "wires": metals, "report": report})
        return
    heading = f"Cores at {celsius:g} °C{f' and {field:g} A/m' if field else ''}"
    heading += f", with the loss at {show(sine[0], 'Hz')} and {show(sine[1], 'T')}"
    columns = "name", "family", "mu_r", "saturation", "Curie", "μ known to", "loss", "loss data"
    output.print_rows(heading, [columns, *(_row(core.name, facts[core]) for core in found)])
    output.print_rows("Sources", [(core.name, core.source) for core in found if names])
    output.print_rows("Wires at 20 °C", [(wire.name, show(wire.conductivity, "S/m")) for wire in wires])
    print(f"Plots: {report}" if report else "To plot the cores, add --out DIR.")


def _facts(core: "Core", frequency: float, amplitude: float, bias: float) -> dict[str, Any]:
    """`mu_r` is the incremental permeability under the bias. A core that the sine would saturate has no `loss`."""
    import numpy as np

    from emdesign.constants import MU0
    from emdesign.materials.core_loss import loss_density
    from emdesign.materials.loss_laws import MeasuredLoss, SteinmetzLoss

    curve, law = core.magnetisation, core.loss
    steady, mu_r = curve.flux_density(np.array(MU0 * abs(bias))) if curve and bias else (0.0, core.mu_r.real)
    saturates = curve is not None and steady + amplitude > curve.saturation_flux_density
    terms = law.terms if isinstance(law, MeasuredLoss) else law
    plain = "family", "maker", "conductivity", "is_dielectric", "density", "thermal_conductivity", "stacking_factor"
    return {
        "mu_r": float(mu_r),
        "saturation_flux_density": curve and curve.saturation_flux_density,
        "curie_temperature": core.warming and core.warming.curie,
        "loss": None if saturates else float(loss_density(core, frequency, amplitude, bias=bias)),
        "loss_data": law.origin if law else "μ″",
        "loss_range": law.band if law and law.band[1] else None,
        "steinmetz": [each.as_table() for each in terms.ranges] if isinstance(terms, SteinmetzLoss) else [],
        "permittivity": float(core.relative_permittivity(np.array(frequency)).real) or None,
        **{key: getattr(core, key) for key in (*plain, "spread", "valid_range", "source")},
    }


def _row(name: str, facts: dict[str, Any]) -> tuple[str, ...]:
    saturation, curie = facts["saturation_flux_density"], facts["curie_temperature"]
    loss, band = facts["loss"], facts["loss_range"]
    bound = "≤ " if facts["loss_data"] == "bounded" else ""
    return (
        name,
        facts["family"],
        f"{facts['mu_r']:.0f}",
        show(saturation, "T", 3) if saturation else "",
        f"{curie:g} °C" if curie else "",
        show(facts["valid_range"][1], "Hz", 3),
        "saturates" if loss is None else f"{bound}{show(loss / 1e3, '', 3)} kW/m³",
        f"{facts['loss_data']}, {' to '.join(show(limit, 'Hz', 3) for limit in band)}" if band else "none",
    )


def _spectrum(core: "Core") -> dict[str, Any]:
    import numpy as np

    frequency = np.geomspace(1e3, 1e9, 121)
    mu = core.permeability(frequency)
    return {"frequency": frequency, "mu_r": mu.real, "mu_r_imag": -mu.imag}
