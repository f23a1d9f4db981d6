import math
import re

import pytest

import emdesign
from emdesign.constants import MU0
from emdesign.operation.acceptance import acceptance_limits

TOROID = {
    "title": "<script>alert(1)</script>",
    "component": {
        "kind": "choke",
        "windings": 1,
        "turns": 31,
        "layers": 2,
        "wire_radius": "0.4 mm",
        "core_clearance": "0.3 mm",
        "inner_radius": "8 mm",
        "outer_radius": "13 mm",
        "height": "10 mm",
        "winding_span": "340 deg",
        "core": {"mu_r": 2000, "saturation_flux_density": "0.4 T", "density": "5000 kg/m3"},
        "permeability_tolerance": 0.25,
    },
    "operating_point": {"frequency": "50 Hz", "current_rms": "0.2 A"},
}
# By hand: 16 and 15 turns, whose centre lines lie 0.7 mm and 1.6 mm from a section of 5 by 10 mm.
LENGTH = 16 * (0.03 + 2 * math.pi * 0.7e-3) + 15 * (0.03 + 2 * math.pi * 1.6e-3)
INDUCTANCE = MU0 * 2000 * 31**2 * 0.01 * math.log(13 / 8) / (2 * math.pi)


def test_the_limits_of_a_toroid():
    design = emdesign.load_study(TOROID).evaluate()
    unbiased, loaded, resistance = acceptance_limits(
        design.component, design.corners.tolerances, design.operation.model, peak_current=0.28
    )
    assert (unbiased.frequency, unbiased.nominal) == (1e3, pytest.approx(INDUCTANCE, rel=0.005))
    assert unbiased.least == pytest.approx(0.75 * 0.97 * INDUCTANCE, rel=0.005)
    assert unbiased.most == pytest.approx(1.25 * 1.03 * INDUCTANCE, rel=0.005)
    # Faraday's law: the test voltage keeps the core below a millitesla.
    assert math.sqrt(2) * unbiased.voltage / (2 * math.pi * 1e3 * 31 * 50e-6) < 1e-3
    assert loaded.bias == 0.28 and loaded.most is None
    assert loaded.least < loaded.nominal < 0.95 * unbiased.nominal
    assert resistance.most == pytest.approx(1.1 * LENGTH * (1 + 5 * 0.00393) / (58e6 * math.pi * 0.4e-3**2), rel=0.005)


def test_the_sheet_says_what_to_wind(tmp_path):
    page = emdesign.load_study(TOROID).export(tmp_path / "sheet.html").read_text(encoding="utf-8")
    cells = dict(re.findall(r"<tr><td>([^<]*)</td><td>([^<]*)</td></tr>", page))
    assert cells["layers"] == "16 + 15 turns, first to last"
    assert cells["length"] == f"{LENGTH:.3g} m; cut 1.3 m"
    grams = 5e6 * math.pi * (13**2 - 8**2) * 10e-9 + 8.89e6 * LENGTH * math.pi * 0.4e-3**2
    assert cells["mass of core and metal"] == f"{grams:.3g} g"
    assert "<script>" not in page


def test_a_filter_has_a_page_for_each_wound_part(tmp_path):
    page = emdesign.load_study("mains_filter").export(tmp_path / "sheet.html", "analytic").read_text(encoding="utf-8")
    assert page.count("<article>") == 1
    assert "leakage inductance" in page


def test_what_has_no_winding_has_no_sheet(tmp_path):
    parts = {"C": {"kind": "capacitor", "nodes": "a b", "value": "1 uF"}}
    with pytest.raises(emdesign.InputError, match="no wound part"):
        emdesign.load_study({"filter": {"ports": "a b", "parts": parts}}).export(tmp_path / "sheet.html")
    assert not list(tmp_path.iterdir())
