import numpy as np
import pytest

import emdesign
from emdesign.constants import MU0
from emdesign.errors import InputError
from emdesign.materials import core_from
from emdesign.materials.permeability_table import read_permeabilities

pytestmark = pytest.mark.filterwarnings("error::emdesign.errors.InputWarning")

F = np.geomspace(1e4, 1e7, 7)
MU, HOT = 1 + 2000 / (1 + 1j * F / 2e6), 1 + 4000 / (1 + 1j * F / 1e6)
REAL, LOSS = MU.real, -MU.imag
PARALLEL_REAL, PARALLEL_LOSS = 1 / (1 / MU).real, 1 / (1 / MU).imag
BOTH = ([*F, *F], [*REAL, *HOT.real], [*LOSS, *-HOT.imag])


@pytest.mark.parametrize(("temperature", "mu_r"), [(25, 2000), (62.5, 3000), (100, 4000)])
def test_a_table_follows_the_studys_temperature(cases, temperature, mu_r):
    study = emdesign.load_study(cases / "ring.toml", {"temperature": f"{temperature} degC"})
    ideal = MU0 * mu_r * 10**2 * 0.01 * np.log(15 / 10) / (2 * np.pi)  # 162 µH at 25 °C
    assert study.evaluate().metrics["inductance"] == pytest.approx(ideal, rel=0.01)


def test_parallel_values_are_converted(cases):
    frequency, real, loss = read_permeabilities(cases / "mu_parallel.csv")[None]
    np.testing.assert_allclose(real - 1j * loss, 1 + 2300 / (1 + 1j * frequency / 1.5e6), rtol=2e-3)
    mu = core_from({"file": "mu_parallel.csv"}, cases).permeability(frequency)
    np.testing.assert_allclose(-mu.imag, loss, rtol=0.1)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("MHz,µs',µs''", (F / 1e6, REAL, LOSS)),
        ("f (Hz),mu_p,mu_pp", (F, REAL, LOSS)),
        ("f (Hz),u1,u2", (F, REAL, LOSS)),
        ("f (Hz),Re(mu_r),Im(mu_r)", (F, REAL, -LOSS)),
        ("f (Hz),µp′,µp″", (F, PARALLEL_REAL, PARALLEL_LOSS)),
        ("f (Hz),mu' (parallel),mu'' (parallel)", (F, PARALLEL_REAL, PARALLEL_LOSS)),
        ("Parallel permeability\nf (Hz),mu',mu''", (F, PARALLEL_REAL, PARALLEL_LOSS)),
        ("f (Hz),mu_p_real,mu_p_imag", (F, PARALLEL_REAL, PARALLEL_LOSS)),
        ("f (Hz),µ'p,tan δ", (F, PARALLEL_REAL, LOSS / REAL)),
        ("f (Hz),µp',µp'',µs',µs''", (F, F, F, REAL, LOSS)),
        ("f (Hz),mu',tan delta (%)", (F, REAL, 100 * LOSS / REAL)),
        ("f (Hz),µi,tanδ/µi (10⁻⁶)", (F, REAL, 1e6 * LOSS / REAL**2)),
        ("f (Hz),mu',loss factor x 1e-6", (F, REAL, 1e6 * LOSS / REAL**2)),
        ("f (Hz),mu',Q", (F, REAL, REAL / LOSS)),
        ("f (Hz),|mu|,phase (deg)", (F, abs(MU), np.angle(MU, deg=True))),
        ("f (Hz),mu' (H/m),mu'' (µH/m)", (F, MU0 * REAL, 1e6 * MU0 * LOSS)),
        ("f (Hz),mu' (x10^3),mu''", (F, REAL / 1e3, LOSS)),
        ("f (Hz),eps',eps'',mu',mu''", (F, F, F, REAL, LOSS)),
        ("f (Hz),mu',mu'',T (°C)", (F, REAL, LOSS, 25 + np.arange(7) / 10)),
    ],
)
def test_headings(saved, header, columns):
    (curve,) = read_permeabilities(saved("mu.csv", header, *columns)).values()
    np.testing.assert_allclose(curve, [F, REAL, LOSS], rtol=1e-9)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("f (Hz),mu',mu'',Temperature", (*BOTH, [25] * 7 + [100] * 7)),
        ("f (Hz),mu',mu'',T [K]", (*BOTH, [298.15] * 7 + [373.15] * 7)),
        ("f (Hz),mu',mu'',Temp (°F)", (*BOTH, [77] * 7 + [212] * 7)),
        ("f (Hz),mu',mu'',T_C", (*BOTH, [25, *[""] * 6, 100, *[""] * 6])),
        ("f (Hz),mu' (100 °C),mu'' (100 °C),mu' 25C,mu'' 25C", (F, HOT.real, -HOT.imag, REAL, LOSS)),
        ("f (Hz),mu_real_25C,mu_imag_25C,mu_real_100C,mu_imag_100C", (F, REAL, LOSS, HOT.real, -HOT.imag)),
        (
            "3C90 at T = 25 °C\nf (Hz),mu',mu''",
            ([*F[:-1], F[-1], "100 °C hot\nf (Hz)", *F], [*REAL, "mu'", *HOT.real], [*LOSS, "mu''", *-HOT.imag]),
        ),
    ],
)
def test_temperatures(saved, header, columns):
    curves = read_permeabilities(saved("mu.csv", header, *columns))
    assert list(curves) == [25, 100]
    np.testing.assert_allclose(list(curves.values()), [[F, REAL, LOSS], [F, HOT.real, -HOT.imag]], rtol=1e-9)


@pytest.mark.parametrize(
    ("header", "columns", "cause"),
    [
        ("f (Hz),mu',mu''", BOTH, "different values at 10 kHz"),
        ("f (Hz),mu',mu'',Material", (*BOTH, ["N87"] * 7 + ["N30"] * 7), "Material changes from N87 to N30"),
        ("f (Hz),mu',mu'',H (A/m)", (*BOTH, [0] * 7 + [50] * 7), r"H \(A/m\) changes"),
        ("f (Hz),mu',mu'',T", (*BOTH, [298] * 7 + [373] * 7), "needs its unit"),
        ("f (Hz),mu' (dB),mu''", (F, REAL, LOSS), "scaled"),
        ("f (Hz),eps',eps''", (F, REAL, LOSS), "needs the columns"),
        ("f (Hz),mu_s',mu_p''", (F, REAL, LOSS), "needs the columns"),
        ("f (Hz),mu',mu'',mu_real", (F, REAL, LOSS, REAL), "same thing"),
    ],
)
def test_refusals(saved, header, columns, cause):
    with pytest.raises(InputError, match=cause):
        read_permeabilities(saved("mu.csv", header, *columns))


def test_makers_files(shared):
    folder = shared / "measured/materials"
    first_rows = {"31-Material-Fair-Rite": 1423.52, "61-Material-Fair-Rite": 123.625, "mu_N87": 2150}
    for name, real in first_rows.items():
        assert read_permeabilities(folder / f"{name}.csv")[None].real[0] == pytest.approx(real, rel=1e-5)
