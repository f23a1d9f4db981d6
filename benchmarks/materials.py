"""The catalogue against the tables it was fitted to."""

import numpy as np
from harness import with_shared

import emdesign
from emdesign import materials
from emdesign.constants import EPSILON0, MU0
from emdesign.materials.dispersion import fit_error
from emdesign.materials.permeability_table import fitted_core, read_permeabilities
from emdesign.measurements import read_impedance
from emdesign.tables import read_table
from emdesign.units import show

TABLES = {
    **{name: f"mu_{name}.csv" for name in ("N87", "N30", "T38", "3C90")},
    **{f"Fair-Rite {mix}": f"{mix}-Material-Fair-Rite.csv" for mix in (31, 61, 75, 77)},
    "Fair-Rite 43": "43-Material-publish.csv",
}
W358 = MU0 / (2 * np.pi) * 10e-3 * np.log(30 / 20)  # one turn on the solid ring, for μr = 1


def vitroperm(measured):
    """μ of the solid W358 ring, read off three turns up to 30 MHz, where their capacitance is still small."""
    sample = read_impedance(measured / "W358/03.s2p", "series-through").within(0, 30e6)
    mu = sample.impedance / (9 * 2j * np.pi * sample.frequency * W358)
    return sample.frequency, mu.real, -mu.imag


def calibrated(measured):
    """The same ring's μ with the capacitance taken out, and by relaxations alone, as befits eddy currents in tape."""
    core = emdesign.load_study(measured.parent / "studies/measured_W358.toml").definition.subject.calibration.core
    frequency = np.geomspace(1e5, 1e8, 91)
    mu = core.permeability(frequency)
    return fitted_core(frequency, mu.real, -mu.imag, "W358", resonances=False)


def tables(measured):
    for name, file in TABLES.items():
        yield name, read_permeabilities(measured / "materials" / file)[None]
    yield "Vitroperm 500F", vitroperm(measured)


def dielectric(measured):
    table = read_table(measured / "materials/N87_dielectric.csv")
    return table.numbers("frequency", "Hz"), table.numbers(1), table.numbers("conductivity", "S/m")


def main():
    measured = with_shared(__doc__).parse_args().shared / "measured"
    print("| Core | Static μr | Valid | Terms | Median error in μ (target ≤ 5 %) | 90th centile | Median error in μ″ |")
    print("|---|---|---|---|---|---|---|")
    for name, (frequency, real, loss) in tables(measured):
        core = materials.core_from(name)
        mu = core.permeability(frequency)
        error, in_loss = (
            fit_error(mu, frequency, real, loss),
            np.nanmedian(np.abs(mu.imag[loss > 0] / loss[loss > 0] + 1)),
        )
        span = " to ".join(show(limit, "Hz", 2 if limit < 1e5 else 3) for limit in core.valid_range)
        figures = " | ".join(f"{100 * x:.1f} %" for x in (np.median(error), np.percentile(error, 90), in_loss))
        print(f"| {name} | {core.mu_r:.0f} | {span} | {len(core.dispersion)} | {figures} |")
    frequency, permittivity, conductivity = dielectric(measured)
    table = conductivity + 2j * np.pi * frequency * EPSILON0 * permittivity
    error = np.abs(materials.core_from("N87").admittivity(frequency) / table - 1)
    print(f"\nN87's σ + jωε is within {100 * error.max():.1f} % of its table.")
    inductance = materials.core_from("Vitroperm 500F").permeability(1e4).real * W358
    print(f"A W358 ring has {show(inductance, 'H', 3)} a turn at 10 kHz; its data sheet gives 15.5 µH.")


if __name__ == "__main__":
    main()
