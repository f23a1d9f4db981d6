"""Subcircuits, ceramics under bias and part numbers."""

import numpy as np
import pytest

from emdesign import InputError
from emdesign.network.responses import decibels

R = {"R": {"kind": "resistor", "nodes": "in out", "value": "10 Ohm"}}
AT = {"loss": {"attenuation": "S21", "at": "1 MHz"}}
CERAMIC = {"kind": "capacitor", "nodes": "out earth", "value": "10 uF"}
CURVE = [["6 V", "80 %"], ["16 V", "40 %"]]
LIBRARY = """* A maker's library, in µF and Ω
.SUBCKT CAP Port1 Port2 PARAMS: Cs=1n
C1 port1 11 {Cs} ; the capacitance
L2 11 12
+ 1.5nH
R3 12 PORT2 {2 * 5m}
R100 port1 11 10Meg
.ENDS
.subckt TWICE a b
Xa a b CAP params: Cs = 2.2uF
Xb b a cap Cs=2.2u
.ends TWICE
.subckt CHOKE 1 2 3 4
L1 1 2 1m Rser=0.1
L2 3 4 1mH rser=100m
K1 L1 L2 0.99
.ends
.subckt DIODE 1 2
D1 1 2 fast
.ends
"""


@pytest.fixture
def model(tmp_path):
    (tmp_path / "parts.lib").write_text(LIBRARY, "cp1252", "replace", newline="\r\n")
    return lambda name, nodes: {"kind": "subcircuit", "file": str(tmp_path / "parts.lib"), "name": name, "nodes": nodes}


def test_a_subcircuit_is_its_elements(load, model):
    plain = CERAMIC | {"value": "4.4 uF", "esr": "5 mOhm", "esl": "0.75 nH"}
    lumped, read = (load("in out", R | {"C": part}, AT).evaluate() for part in (plain, model("Twice", "out earth")))
    assert read.metrics["loss"] == pytest.approx(lumped.metrics["loss"], abs=1e-6)
    np.testing.assert_allclose(read.scattering([0, 1e8]), lumped.scattering([0, 1e8]), rtol=1e-4)


def test_a_subcircuit_with_coupled_windings(load, model):
    metrics = {name: {"attenuation": name, "at": "100 kHz"} for name in ("Scc21", "Sdd21")}
    found = load("a b c d", {"CM": model("choke", "a b c d")}, metrics).evaluate().metrics
    winding = 0.1 + 2e5j * np.pi * np.array([1.99e-3, 0.01e-3])
    assert [found["Scc21"], found["Sdd21"]] == pytest.approx(decibels(1 + winding / 100), abs=1e-6)


def series_impedance(load, tmp_path, lines):
    (tmp_path / "z.cir").write_text(f".subckt Z a b\n{lines}\n.ends\n", "utf-8")
    design = load("in out", {"Z": {"kind": "subcircuit", "file": str(tmp_path / "z.cir"), "nodes": "in out"}})
    return 100 / design.evaluate().scattering([1e6])[0, 1, 0] - 100


@pytest.mark.parametrize(
    ("lines", "ohms"),
    [
        ("R1 a b 4k7", 4700),
        ("R1 a b 0R33", 0.33),
        ("R1 a b 1Meg5", 1.5e6),
        ("R1 a b 1.5kOhm tc=1m,2u", 1500),
        ("L1 a b 2u2", 4.4j * np.pi),
        ("L1 a b 2µ2H Rser = 1 + 2", 3 + 4.4j * np.pi),
        ("C1 a b 4n7", 1 / (9.4e-3j * np.pi)),
        (".param r1k5 = 2 * 50 twice = 2 * r1k5\nR1 a b {twice}", 200),
        (".param r = '10 + 5'\nR1 a b 'r * 2'", 30),
        ("G1 (a b) (a,b) 25m", 40),
        ("X1 (a b) half\n.subckt half (1 2)\nR1 1 2 5\n.ends", 5),
    ],
)
def test_a_subcircuits_values_as_people_write_them(load, tmp_path, lines, ohms):
    assert series_impedance(load, tmp_path, lines) == pytest.approx(ohms, rel=1e-6)


@pytest.mark.parametrize("value", ["4.7k5", "4x7", "1e3k5", "{" + "1+" * 249 + "100}"])
def test_a_value_is_never_read_in_part(load, tmp_path, value):
    with pytest.raises(InputError, match=r"is no number|500 characters"):
        series_impedance(load, tmp_path, f"R1 a b {value}")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("L1 a c 1u\nL1 c b 1u", "2 elements of the name l1"),
        ("X1 a b half m=2\n.subckt half 1 2\nR1 1 2 5\n.ends", "multiplier"),
        (".if (1)\nR1 a b 1\n.else\nR2 a b 2\n.endif", "no linear element"),
        ("R1 a b 1\n.include rest.lib", "no linear element"),
    ],
)
def test_a_line_that_changes_a_subcircuit_is_never_skipped(load, tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        series_impedance(load, tmp_path, lines)


def test_controlled_sources_make_an_ideal_transformer(load, tmp_path):
    text = ".subckt T p s\nE1 m 0 p 0 2\nV1 m s 0\nF1 p 0 V1 2\nG1 s 0 s 0 10m\nR1 p 0 1T\n.ends\n"
    (tmp_path / "t.cir").write_text(text)
    design = load(
        "in out", {"T": {"kind": "subcircuit", "file": str(tmp_path / "t.cir"), "nodes": "in out"}}
    ).evaluate()
    seen = 100 / 3 / 4
    assert design.scattering([1e6])[0, :, 0] == pytest.approx([(seen - 50) / (seen + 50), 4 * seen / (seen + 50)])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("", "twice, choke, diode"),
        ("diode", "no linear element"),
        ("choke", "needs 4 nodes"),
        ("chok", "Did you mean choke"),
    ],
)
def test_a_subcircuit_is_refused(load, model, name, message):
    with pytest.raises(InputError, match=message):
        load("in out", R | {"C": model(name, "out earth")})


@pytest.mark.parametrize(
    "text",
    [None, "DC Bias[V],Capacitance[F]\n0,1e-5\n6,8e-6\n16,4e-6\n", "Bias (V);Change (%)\n0;0\n6;-20\n16;-60\n"],
)
def test_a_ceramic_under_bias(load, tmp_path, text):
    (tmp_path / "bias.csv").write_text(text or "")
    parts = R | {"C": CERAMIC | {"derating": str(tmp_path / "bias.csv") if text else CURVE}}
    study, plain = load("in out", parts, AT, {"supply_voltage": "11 V"}), load("in out", R | {"C": CERAMIC}, AT)
    assert study.evaluate().metrics["loss"] == pytest.approx(plain.evaluate(C=6e-6).metrics["loss"])
    assert study.evaluate(C_bias=3.0).metrics["loss"] == pytest.approx(plain.evaluate(C=9e-6).metrics["loss"])
    with pytest.raises(InputError, match="a derating that goes so far"):
        study.evaluate(C_bias=24.0)
    with pytest.raises(InputError, match="needs a bias"):
        load("in out", parts, AT).evaluate()


def test_the_smallest_part_number_that_will_do(load, model):
    catalogue = {
        "100n/0603": {"kind": "capacitor", "value": "100 nF", "volume": "1 mm3"},
        "10u-0805": {"kind": "capacitor", "value": "10 uF", "derating": [["12 V", "10 %"]], "volume": "3 mm3"},
        "2x2u2": {key: value for key, value in model("twice", "").items() if key != "nodes"} | {"volume": "8 mm3"},
        "22u-1210": {"kind": "capacitor", "value": "22 uF", "tolerance": "20 %", "volume": "20 mm3"},
    }
    parts = R | {"C": {"part": "100n/0603", "nodes": "out earth"}, "C2": {"same_as": "C", "nodes": "earth out"}}
    tables = {
        "variables": {"C_part": list(catalogue)[::-1]},
        "optimize": {"minimize": "volume", "subject_to": ["loss >= 60 dB"]},
    }
    study = load("in out", parts, AT, {"catalogue": catalogue, "supply_voltage": "12 V"}, **tables)
    result = study.run()
    assert result.design == {"C_part": "2x2u2"}
    assert result.metrics["volume"] == pytest.approx(16e-9)
    assert (
        study.evaluate(C_part="22u-1210").metrics["worst_case_loss"] < study.evaluate(C_part="22u-1210").metrics["loss"]
    )


def test_a_file_is_carried_below_its_band_for_stability(load, tmp_path):
    coil = {"L": {"kind": "inductor", "nodes": "in out", "value": "10 uH", "esr": "0.2 Ohm"}}
    path = load("in out", coil, band={"start": "300 kHz", "stop": "30 MHz"}).export(tmp_path / "coil.s2p")
    keys = {"supply_voltage": "12 V", "converter_power": "20 W"}
    read = {"L": {"kind": "touchstone", "file": str(path), "nodes": "in out"}}
    lumped, measured = (load("in out", each | {"C": CERAMIC}, filter=keys).evaluate().metrics for each in (coil, read))
    assert measured["output_impedance"] == pytest.approx(lumped["output_impedance"], rel=1e-3)


def test_a_feed_through_subcircuit_leaks_by_its_capacitance(load, tmp_path):
    (tmp_path / "f.mod").write_text(".subckt F in case out\nR1 in out 5m\nC1 out case 22n\n.ends\n")
    parts = {"F": {"kind": "subcircuit", "file": str(tmp_path / "f.mod"), "nodes": "in earth out"}}
    found = load("in out", parts, filter={"line_voltage": "230 V"}).evaluate().metrics
    assert found["leakage_current"] == pytest.approx(100 * np.pi * 230 * 22e-9, rel=1e-6)
