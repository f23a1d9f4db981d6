import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from emdesign.cli.commands import app
from emdesign.constants import MU0
from emdesign.errors import InputError
from emdesign.materials import core_family, core_from, cores
from emdesign.materials.core_loss import loss_density


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("kool mµ 60", "Kool Mu 60"),
        ("Magnetics KoolMu 60u", "Kool Mu 60"),
        ("Kool Mμ Hƒ 26µ", "Kool Mu Hf 26"),
        ("MPP-125", "MPP 125"),
        ("-26", "Mix 26"),
        ("mix 52", "Mix 52"),
        ("Fair-Rite mix 52", "Fair-Rite 52"),
        ("Mix 61", "Fair-Rite 61"),
        (78, "Fair-Rite 78"),
        ("P material", "Magnetics P"),
        ("EPCOS m33", "M33"),
    ],
)
def test_names_are_read_as_people_type_them(written, name):
    assert core_from(written).name == name


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("52", "Fair-Rite 52 or Mix 52"),
        ("Kool Mu", "series.*Kool Mu 14"),
        ("Micrometals 61", "unknown"),
        ("", "unknown"),
    ],
)
def test_unclear_names_are_refused(written, cause):
    with pytest.raises(InputError, match=cause):
        core_from(written)


def test_every_core_has_its_figures():
    for name, core in cores().items():
        assert core_from(name) is core
        assert min(core.conductivity, core.density - 3000, core.thermal_conductivity, core.curie_temperature - 100) > 0
        assert core.source
        assert core.permittivity > 0 or "ferrite" not in core.family
        for celsius in (-55, 25, 110):
            warm = core.at(celsius)
            assert 0 < loss_density(replace(warm, loss=None), 1e5, 0.05) < 2.6 * loss_density(warm, 1e5, 0.05)


def test_families():
    power = core_family("power ferrite")
    assert {"N87", "N41", "3C95", "Fair-Rite 78", "Magnetics R"} <= set(power)
    assert all(cores()[name].loss.origin != "bounded" for name in power)
    assert core_family("tdk Power Ferrites") == [name for name in power if cores()[name].maker == "TDK"]
    assert "Mix 26" in core_family("powder")
    assert all(name.startswith("Kool Mu") for name in core_family("Kool Mµ"))
    with pytest.raises(InputError, match="power ferrite, EMI ferrite"):
        core_family("cheese")


def test_only_nizn_is_a_dielectric():
    assert [name for name, core in cores().items() if core.is_dielectric] == core_family("NiZn")
    # Ferroxcube's handbook: NiZn has 25 at 1 MHz, and 12 at 100 MHz.
    np.testing.assert_allclose(core_from("43").relative_permittivity(np.array([1e6, 1e8])).real, [25, 12], rtol=0.05)
    assert not core_from({"mu_r": 100}).is_dielectric
    assert core_from({"mu_r": 100, "permittivity": 12}).is_dielectric
    assert not core_from({"mu_r": 100, "permittivity": 12, "conductivity": "5 S/m"}).is_dielectric


def test_currents_within_tape_and_grains_are_not_counted_again():
    for name in ("Vitroperm", "Kool Mu 60"):
        assert core_from(name).admittivity(np.array(1e6)) == 0


def test_powders_follow_their_makers_curves(shared):
    fits = (
        pd.read_csv(shared / "measured/cores/powder_bias_fits.csv").query("shapes == 'default'").set_index("material")
    )
    for name in ("Kool Mµ 60", "High Flux 60", "MPP 125", "Mix 26", "Mix 17", "Edge 14", "MS 60"):
        fit, curve = fits.loc[name], core_from(name).magnetisation
        field = (fit.a / fit.b * 7 / 3) ** (1 / fit.c) * np.linspace(0, 1, 4001)  # down to 30 %
        incremental = fit.mu_i * 0.01 / (fit.a + fit.b * field**fit.c)
        flux_density = MU0 * np.cumsum(np.diff(field) * (incremental[1:] + incremental[:-1]) / 2)
        secant, tangent = curve.reluctivity(flux_density)
        np.testing.assert_allclose(1 / tangent, incremental[1:], rtol=0.005)
        np.testing.assert_allclose(secant * flux_density / MU0, field[1:], rtol=0.001)


def test_a_powder_ends_as_air():
    curve = core_from("Kool Mu 60").magnetisation
    assert curve.reluctivity(np.array([0, curve.linear_limit, 50]))[1] == pytest.approx([1 / 60, 1 / 57, 1], rel=1e-3)


def test_n87_follows_tdks_curves_over_temperature():
    core = core_from("N87")
    assert [core.at(celsius).mu_r for celsius in (-40, 25, 100)] == pytest.approx([1365, 2200, 3983], rel=0.08)
    # TDK's loop at 100 °C, midway between its branches: 330 mT at 86 A/m, 374 mT at 260 A/m.
    flux_density = core.at(100).magnetisation.flux_density(MU0 * np.array([86, 260]))[0]
    assert flux_density == pytest.approx([0.33, 0.374], rel=0.06)


def test_a_higher_permeability_falls_off_sooner():
    frequency = np.geomspace(1e5, 1e7, 300)
    cold, hot = (frequency[np.argmin(core_from("N87").at(t).permeability(frequency).imag)] for t in (25, 100))
    assert hot / cold == pytest.approx(2300 / 3983 * 390 / 495, rel=0.05)  # Snoek: χ·f goes as Jₛ.
    # Eddy currents in 18 µm tape of 1.15 µΩ·m leave μ·tanh(x)/x, of which the stacked ring has 0.8.
    x = 9e-6 * np.sqrt(2j * np.pi * 150e3 * MU0 * 80000 / 1.15e-6)
    limit = 0.8 * 80000 * abs(np.tanh(x) / x)
    assert 0.8 * limit < abs(core_from({"base": "Vitroperm 500F", "mu_r": 80000}).permeability(150e3)) < limit


@pytest.mark.parametrize(
    "spec", ["N30", {"mu_r": 4000, "saturation_flux_density": "0.4 T", "curie_temperature": "130 degC"}]
)
def test_past_its_curie_point_a_core_is_air_and_recovers(spec):
    core = core_from(spec)
    hot = core.at(143)
    assert hot.permeability(np.array([0, 1e6])) == pytest.approx(1, rel=1e-3)
    assert "Curie point of 130 °C" in hot.caveats(50)[0]
    assert hot.at(25).permeability(1e6) == pytest.approx(core.permeability(1e6))
    saturation = [core.at(t).magnetisation.saturation_flux_density for t in (-40, 25, 100, 125, 129.9)]
    assert saturation == sorted(saturation, reverse=True)


def test_a_table_of_several_temperatures(tmp_path):
    def mu(frequency, celsius):
        return 1 + 10 * (celsius + 75) / (1 + 1j * frequency / 1e6)

    rows = [f"{f},{t},{mu(f, t).real},{-mu(f, t).imag}" for t in (0, 100) for f in np.geomspace(1e4, 1e8, 17)]
    (tmp_path / "mu.csv").write_text("\n".join(["f (Hz),T (°C),mu',mu''", *rows]), encoding="utf-8")
    for spec in ({"file": "mu.csv"}, {"file": "mu.csv", "base": "N87"}):
        core = core_from(spec, tmp_path)
        for celsius in (25, 60, 100):
            assert core.at(celsius).permeability(3e5) == pytest.approx(mu(3e5, celsius), rel=0.01)
        assert core.scaled(0.5).at(60).permeability(3e5) == pytest.approx(mu(3e5, 60) / 2, rel=0.01)
        assert "ends at 100 °C" in core.at(120).caveats(1e5)[0]


def test_the_command_filters_and_compares(tmp_path):
    words = ["materials", "--family", "TDK power", "--temperature", "100degC", "--flux-density", "200mT"]
    listed = json.loads(CliRunner().invoke(app, [*words, "--sort", "loss", "--json"]).stdout)["cores"]
    assert set(listed) == set(core_family("TDK power"))
    losses = [facts["loss"] for facts in listed.values()]
    assert losses == sorted(losses)
    assert listed["N97"]["loss"] == pytest.approx(300e3, rel=0.05)  # TDK's data sheet

    shown = CliRunner().invoke(app, ["materials", "43", "Mix 26", "--bias", "50 Oe", "--out", str(tmp_path)]).stdout
    assert "saturates" in shown
    assert " 41 " in shown  # Micrometals: 55 % of 75 at 50 Oe
    assert "Mix 26" in (tmp_path / "materials.html").read_text(encoding="utf-8")
