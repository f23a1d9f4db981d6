import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emdesign.errors import InputError
from emdesign.materials import COPPER, Core, conductor_from, core_from, cores
from emdesign.materials.dispersion import fit_error
from emdesign.materials.permeability_table import read_permeabilities
from emdesign.materials.saturation import SaturationCurve

SOME = list(cores())[::6]
SOME_CORES = pytest.mark.parametrize("core", [cores()[name] for name in SOME], ids=SOME)
# Nominal initial permeabilities, from the makers' data sheets.
NOMINAL = {"n87": 2200, "TDK N30": 4300, "t38": 1e4, "3c90": 2300, "mix 31": 1500, 43: 800, "#61": 125}
NOMINAL |= {"fair-rite 75": 5000, "FairRite_77": 2000}


@pytest.mark.parametrize(("name", "mu_r"), NOMINAL.items())
def test_static_permeability_is_the_data_sheets(name, mu_r):
    assert core_from(name).permeability(0.0) == pytest.approx(mu_r, rel=0.08)


def test_vitroperm_gives_a_solid_ring_its_data_sheet_inductance():
    core = core_from("vitroperm 500f")
    assert core == core_from("Vitroperm") == core_from("VITROPERM500F")
    assert core.permeability(1e4).real * 2e-7 * 10e-3 * np.log(30 / 20) == pytest.approx(15.5e-6, rel=0.1)
    assert core.magnetisation.saturation_flux_density == pytest.approx(0.8 * 1.2)
    assert core.magnetisation.linear_limit > 0.6


@SOME_CORES
def test_catalogue_is_passive_and_causal(core):
    frequency = np.geomspace(1e-2, 1e17, 6000)
    loss = -core.permeability(frequency).imag
    assert (loss > 0).all()
    assert (core.admittivity(frequency).real >= 0).all()
    # Kramers and Kronig: the static susceptibility is 2/π·∫μ″ d ln f.
    assert 2 / np.pi * np.trapezoid(loss, np.log(frequency)) == pytest.approx(core.mu_r - 1, rel=1e-3)


@SOME_CORES
def test_cores_serve_as_keys(core):
    assert hash(pickle.loads(pickle.dumps(core))) == hash(core)
    assert len({repr(core), repr(core.scaled(1.01)), repr(core.at(80))}) == 3
    assert core.magnetisation.reluctivity(np.zeros(1))[1] == pytest.approx(1 / core.mu_r)


def test_catalogue_follows_a_vendors_table(shared):
    frequency, real, loss = read_permeabilities(shared / "measured/materials/43-Material-publish.csv")[None]
    assert (frequency[0], real[0], loss[0]) == pytest.approx((1e4, 816.0434, 10.1128), rel=1e-5)
    assert np.median(fit_error(core_from("43").permeability(frequency), frequency, real, loss)) < 0.05


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.floats(0, 6), st.floats(0.01, 2.5), st.floats(1, 30))
def test_reluctivity_inverts_a_monotone_curve(decades, saturation, knee):
    curve = SaturationCurve(10**decades, saturation, knee)
    field = np.geomspace(1e-10, 1e3, 400)
    flux_density, slope = curve.flux_density(field)
    secant, tangent = curve.reluctivity(flux_density)
    np.testing.assert_allclose(secant * flux_density, field, rtol=1e-6)
    np.testing.assert_allclose(tangent * slope, 1, rtol=1e-5)
    np.testing.assert_allclose((curve.flux_density(field * 1.00001)[0] - flux_density) / field / 1e-5, slope, rtol=1e-3)
    assert (np.diff(tangent) > -1e-9).all()


def test_curve_is_linear_up_to_its_limit_and_ends_as_air():
    curve = core_from("N87").magnetisation
    tangent = curve.reluctivity(np.array([curve.linear_limit, 5.0]))[1]
    assert tangent == pytest.approx([1 / (0.95 * curve.mu_r), 1], rel=1e-3)
    # TDK: 490 mT at 1200 A/m and 25 °C, and 390 mT at 100 °C.
    assert curve.flux_density(1200 * 4e-7 * np.pi)[0] == pytest.approx(0.49, rel=0.02)
    assert core_from("N87").at(60).at(100).magnetisation.saturation_flux_density == pytest.approx(0.39)


def test_a_core_of_the_samples_size_gets_no_second_eddy_loss():
    core = core_from("N87")
    assert core.admittivity(1e6, core.sample_area) == 0
    # Guillod, Roberts and Sullivan at 1 MHz: 1.105 S/m and a relative permittivity of 77,949.
    assert core.admittivity(1e6) == pytest.approx(1.105 + 2j * np.pi * 1e6 * 8.854e-12 * 77949, rel=0.01)


def test_inline_tables():
    assert core_from("Air") is None
    assert core_from({"mu_r": 5000}) == Core(5000)
    lossy = [{"mu_r": 100, "mu_r_imag": 2}, {"mu_r": 100, "loss_tangent": "2 %"}, {"mu_r": 100 - 2j}]
    assert {core_from(spec).mu_r for spec in lossy} == {100 - 2j}
    tape = core_from({"mu_r": 1001, "saturation_flux_density": "1.5 T", "stacking_factor": 0.5})
    assert (tape.mu_r, tape.magnetisation) == (501, SaturationCurve(501, 0.75))
    lot = core_from({"base": "N87", "mu_r": 2500, "saturation_flux_density": "450 mT"})
    assert (lot.permeability(0.0), lot.magnetisation) == (pytest.approx(2500), SaturationCurve(2500, 0.45))
    assert lot.loss == core_from("N87").loss
    assert core_from({"base": "vitroperm"}).mu_r == pytest.approx(core_from("vitroperm").mu_r)
    assert Core(5000).scaled(0.75).mu_r == 3750


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("N78", "Did you mean N87"),
        (5000, "mu_r = 5000"),
        ({}, "needs mu_r"),
        ({"mur": 5}, "Did you mean mu_r"),
        ({"mu_r": 0}, "outside"),
        ({"mu_r": True}, "not a finite number"),
        ({"mu_r": 100 + 2j}, "outside"),
        ({"mu_r": 5, "saturation_flux_density": 0.4}, "no unit"),
        ({"mu_r": 5, "mu_r_imag": 1, "loss_tangent": 1}, "both mu_r_imag and loss_tangent"),
        ({"mu_r": 5, "file": "a.csv"}, "both file and mu_r"),
        ({"mu_r": 5, "steinmetz": {"k": 1}}, "alpha"),
        ({"file": "absent.csv"}, "does not exist"),
    ],
)
def test_bad_cores_are_refused(spec, cause):
    with pytest.raises(InputError, match=cause):
        core_from(spec)


def debye(frequency):
    return 1 + 900 / (1 + 1j * frequency / 3.3e6)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Frequency(Hz),µ',µ''", "{f},{real},{loss}"),
        ("f [Hz];μs″;μs′", "{f};{loss};{real}"),
        ("f_Hz,mu_real,mu_imag", "{f},{real},-{loss}"),
        ("f (Hz),mu_r,tan delta", "{f},{real},{tangent}"),
        ("f (Hz),u',f (Hz),u''", "{f},{real},{f},{loss}"),
        ("part,f_Hz,value", "real,{f},{real}\nimag,{f},{loss}"),
    ],
)
def test_a_users_table_is_fitted(tmp_path, header, row):
    frequency = np.geomspace(1e4, 1e8, 25)
    rows = [
        row.format(f=f, real=mu.real, loss=-mu.imag, tangent=-mu.imag / mu.real)
        for f, mu in zip(frequency, debye(frequency), strict=True)
    ]
    (tmp_path / "mu.csv").write_text("\n".join([header, *rows[::-1]]), encoding="utf-8")
    core = core_from({"file": "mu.csv"}, tmp_path)
    wider = np.array([0, 3e4, 5e6, 1.5e8])
    np.testing.assert_allclose(core.permeability(wider), debye(wider), rtol=0.03)
    assert core.valid_range == pytest.approx((1e4, 1e8))


def test_swapped_columns_are_refused(tmp_path):
    frequency = np.geomspace(1e4, 1e8, 25)
    rows = [f"{f},{-debye(f).imag},{debye(f).real}" for f in frequency]
    (tmp_path / "mu.csv").write_text("\n".join(["f (Hz),mu',mu''", *rows]))
    with pytest.raises(InputError, match="no passive material"):
        core_from({"file": "mu.csv"}, tmp_path)


def test_conductors():
    assert conductor_from("Cu") == COPPER
    assert 1 / COPPER.at(60).at(100).conductivity == pytest.approx(2.266e-8, rel=1e-3)  # IACS copper at 100 °C
    assert conductor_from({"conductivity": "59.6 MS/m"}).at(100).conductivity == 59.6e6
    with pytest.raises(InputError, match="no unit"):
        conductor_from({"conductivity": 5.96e7})


def test_the_catalogue_needs_numpy_alone():
    code = "import sys, emdesign.materials as m; m.core_from('N87'); sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
