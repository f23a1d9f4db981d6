import pytest

import emdesign
from emdesign.geometries import Choke, ChokePair, Solenoid
from emdesign.materials import Core, core_from
from emdesign.materials.wire_sizes import wire_radius
from emdesign.report.headline import Headline, vouched_digits
from emdesign.report.wording import component_words

DESIGN = {"wire_radius": 2e-3, "coil_radius": 8e-3}


def headline(inductance, model="fe2d"):
    study = emdesign.load_study("solenoid").definition
    return Headline(study, DESIGN, {"loss": 0.0941876, "core_loss": 0.0, "inductance": inductance}, model)


def test_a_design_that_will_do():
    found = headline(2.71828e-6)
    assert found.verdict(searched=True) == "This design meets both constraints, with the least loss found, 94.2 mW."
    assert found.deciding[1] == ("inductance", "2.72 µH", "at least 2.5 µH", "met")
    assert found.chosen == [("wire radius", "2 mm (IEC 4 mm)"), ("coil radius", "8 mm")]


def test_rounding_never_hides_a_miss():
    found = headline(2.49996e-6)
    assert found.verdict(searched=False) == "This design misses the limit on inductance."
    assert found.deciding[1] == ("inductance", "2.49996 µH", "at least 2.5 µH", "NOT MET")


def test_a_rough_model_gets_fewer_digits():
    assert headline(2.71828e-6, "analytic").deciding[0][1] == "94 mW"


@pytest.mark.parametrize(("core_loss", "digits"), [(0.01, 3), (0.5, 2)])
def test_a_loss_that_is_much_the_cores_is_an_estimate(core_loss, digits):
    assert vouched_digits("loss", {"loss": 1.0, "core_loss": core_loss}, "fe2d") == digits


def test_parts_in_words():
    sizes = {"turn_gap": 1e-4, "coil_radius": 5e-3}
    rod = Solenoid(turns=12, layers=2, wire_radius=wire_radius("AWG 18"), core=core_from("N87"), **sizes)
    wound, core = component_words(rod).split(", on ")
    assert wound == "12 turns of AWG 18 (Ø 1.02 mm) copper wire in 2 layers"
    assert core == "a Ø 7.98 × 6.74 mm core of N87."  # 0.5 mm within the wire, and six pitches long
    litz = Solenoid(turns=1, wire_radius=5e-4, strands=60, strand_radius=5e-5, core=None, **sizes)
    assert component_words(litz) == "1 turn of 60 × 0.1 mm copper litz, without a core, Ø 11/9 × 1 mm in all."
    ring = {"inner_radius": 8e-3, "outer_radius": 13e-3, "height": 6e-3, "core_clearance": 3e-4, "winding_span": 2}
    pair = ChokePair(choke=Choke(turns=7, wire_radius=4e-4, core=Core(100), **ring), distance=0.05)
    assert component_words(pair).startswith("2 parts, each with 2 windings of 7 turns of Ø 0.8 mm copper wire, on")


def test_a_temperature_is_in_celsius_and_a_rise_in_kelvin():
    limits = ["hot_spot_temperature <= 110 degC", "temperature_rise <= 70 K"]
    study = emdesign.load_study("solenoid", {"optimize.subject_to": limits}).definition
    metrics = {"loss": 1.0, "hot_spot_temperature": 104.6, "temperature_rise": 64.6}
    rows = Headline(study, DESIGN, metrics, "fe2d").deciding[1:]
    assert [row[1:3] for row in rows] == [("105 °C", "at most 110 °C"), ("65 K", "at most 70 K")]


def test_rounding_does_not_make_a_limit_that_is_met_look_missed():
    study = emdesign.load_study("solenoid", {"optimize.subject_to": ["saturation_current >= 26.16 A"]}).definition
    rows = [Headline(study, DESIGN, {"loss": 1.0, "saturation_current": i}, "fe2d").deciding[1] for i in (26.2, 31.4)]
    assert [row[1:3] for row in rows] == [("26.2 A", "at least 26.16 A"), ("31 A", "at least 26.16 A")]
