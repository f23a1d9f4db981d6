import numpy as np
import pytest

from emdesign import InputError, units
from emdesign.study.expressions import parse_constraints, parse_expression

KNOWN = {"loss": "W", "volume": "m³", "inductance": "H", "coupling": "", "CX1.value": "F", "yield": "", "margin": "dB"}
AT = {
    "loss": 2.0,
    "volume": 4e-6,
    "inductance": 3e-6,
    "coupling": -0.25,
    "CX1.value": 1e-6,
    "yield": 0.9,
    "margin": 1.0,
}


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("loss", 2, "W"),
        ("Loss / volume", 5e5, "W/m³"),
        ("abs(coupling)", 0.25, ""),
        ("|coupling|", 0.25, ""),
        ("-coupling^2 + 1", 0.9375, ""),
        ("2 W/volume", 5e5, "W/m³"),
        ("loss/2", 1, "W"),
        ("4/2*loss", 4, "W"),
        ("volume + 6 cm3/uF * cx1.value", 1e-5, "m³"),
        ("max(inductance, 2,5 µH, 0)", 3e-6, "H"),
        ("sqrt(inductance / CX1.value)", 3**0.5, "Ω"),
        ("1 - yield", 0.1, ""),
    ],
)
def test_values_and_units(text, value, unit):
    expression = parse_expression(text, KNOWN)
    assert (expression(AT), expression.unit) == (pytest.approx(value), unit)


def test_a_chain_gives_a_relative_violation_for_each_limit():
    low, high = parse_constraints("2.5 uH ≤ inductance <= 4uH", KNOWN)
    at = {"inductance": np.array([2e-6, 5e-6])}
    assert low.violation(at) == pytest.approx([0.2, -1])
    assert high.violation(at) == pytest.approx([-0.5, 0.25])
    assert (low.text, high.text) == ("inductance >= 2.5 uH", "inductance <= 4uH")


@pytest.mark.parametrize(
    ("text", "met"),
    [
        ("inductance = 3.002 uH", True),
        ("inductance == 3.01 uH", False),
        ("margin >= 0 dB", True),
        ("yield > 95 %", False),
        ("inductance <= 0", False),
    ],
)
def test_whether_a_constraint_is_met(text, met):
    assert all(each.violation(AT) <= 0 for each in parse_constraints(text, KNOWN)) == met


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("inductanse >= 1 uH", "Did you mean inductance"),
        ("inductance >= 2.5", "2.5 has no unit"),
        ("inductance >= 2.5 mm", "wrong unit"),
        ("3 uH <= inductance <= 2 uH", "reversed"),
        ("inductance", "compares"),
        ("loss + volume < 1 W", "wrong unit"),
        ("log(loss) < 1", "plain number"),
        ("inductance >= nan", "unknown metric"),
        ("inductance != 1 uH", "<="),
        ("1 < 2", "fixed"),
        ("loss <", "cannot be read"),
        ("(" * 240 + "loss" + ")" * 240, "cannot be read"),
    ],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_constraints(text, KNOWN)


@pytest.mark.parametrize(
    "text",
    ["open('{}', 'w')", "__import__('pathlib').Path('{}').touch()", "loss.__class__", "[loss][0]", "lambda: loss"],
)
def test_code_is_never_run(text, tmp_path):
    with pytest.raises(InputError):
        parse_expression(text.format(tmp_path / "x"), KNOWN)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["yield >= 2 * coupling", "yield <= 2 * coupling"])
def test_a_constraint_between_two_metrics_keeps_its_written_order(text):
    (constraint,) = parse_constraints(text, KNOWN)
    assert (constraint.text, constraint.measured(AT)) == (text, 0.9)


def test_every_unit_that_can_be_written_has_a_dimension():
    for unit in {si_unit for si_unit, _ in units._SPELLINGS.values()}:
        assert parse_expression("2 * x", {"x": unit})({"x": 3.0}) == 6


def test_air_speed_and_thermal_resistance_may_be_limited():
    known = {"air_speed": "m/s", "mounting_resistance": "K/W", "temperature_rise": "K", "loss": "W"}
    [slow] = parse_constraints("air_speed <= 2 m/s", known)
    assert slow.violation({"air_speed": 3.0}) == pytest.approx(0.5)
    [cooled] = parse_constraints("temperature_rise / loss <= 20 K/W", known)
    assert cooled.violation({"temperature_rise": 30.0, "loss": 2.0}) == pytest.approx(-0.25)


def test_a_density_is_not_mixed_with_grams():
    with pytest.raises(InputError, match="wrong unit"):
        parse_constraints("volume * 4800 kg/m3 <= 50 g", KNOWN)
