import re
from itertools import pairwise

import numpy as np
import pytest

from emdesign import load_study
from emdesign.report import component, curves, run, sweep
from emdesign.report.accuracy import agreement
from emdesign.report.headline import Headline
from emdesign.report.objective_map import objective_map
from emdesign.report.page import figure, logarithmic, styled
from emdesign.report.values import counted, percent, written


@pytest.mark.parametrize(
    ("name", "value", "unit", "text"),
    [
        ("wire_radius", 0.127e-3 / 2, "m", "0.0635 mm (AWG 36)"),
        ("L2_wire_radius", 0.355e-3, "m", "0.355 mm (IEC 0.71 mm)"),
        ("wire_radius", 0.356e-3, "m", "0.356 mm"),
        ("coil_radius", 0.355e-3, "m", "0.355 mm"),
        ("Cy_tolerance", 0.2, "", "20 %"),
        ("yield", 1.0, "", "100 %"),
        ("Cx_volume_per_capacitance", 6.0, "m³/F", "6 cm³/µF"),
    ],
)
def test_values_read_as_an_engineer_writes_them(name, value, unit, text):
    assert written(name, value, unit) == text


def test_differences_have_no_exponents():
    assert [percent(each) for each in (-1e-9, 2e-5, -0.0123, 3.28)] == ["+0.000 %", "+0.002 %", "-1.23 %", "+328 %"]


def test_a_model_that_was_passed_over_is_not_counted():
    assert counted({"analytic": 49, "fe2d:coarse": 0, "fe2d": 4}, "{} {}") == "49 analytic, 4 fe2d"


def test_failures_of_one_kind_share_a_row():
    reasons = ["317 mT is above 141 mT", None, "1.2 T is above 133 mT", "317 mT is above 141 mT", "does not fit"]
    assert run.failures(reasons).rows == [("3", "317 mT is above 141 mT"), ("1", "does not fit")]


def test_a_front_is_not_called_one_best_design():
    result = load_study("solenoid").run(models=["analytic"], minimize=["loss", "volume"])
    assert "This is the end with the least loss" in Headline.of(result).verdict(searched=True)
    assert [row[1] for row in run.front(result)[1].rows] == ["front"] * len(result.front)


def test_models_differ_in_decibels_and_not_in_shares_of_them():
    grid = agreement(load_study("emc_filter").run())
    assert grid.rows and all(cell.endswith(" dB") for row in grid.rows for cell in row[1:])


def test_the_map_covers_an_answer_that_saturates():
    coil = {"kind": "solenoid", "core": "N87", "turns": 8, "wire_radius": "0.3 mm", "turn_gap": "0.1 mm"}
    point = {"frequency": "10 kHz", "current_rms": "10 mA", "dc_bias": "22 A"}
    study = load_study(
        {
            "component": coil,
            "operating_point": point,
            "variables": {"coil_radius": {"values": ["1.5 mm", "1.6 mm", "1.7 mm", "1.8 mm"]}},
        }
    )
    result = study.run(minimize="volume", models=["fe2d:coarse"], budget=4)
    assert "saturating" in result.evaluation("analytic").warnings[0]
    (picture,) = objective_map(result)
    assert "blank" not in picture.caption


def test_a_pair_is_drawn_over_frequency_without_sweeping_both_chokes():
    sections = component.sections(load_study("choke_pair").evaluate("analytic"), None)
    assert sections[1].title.startswith("One part alone") and len(sections[1].items) == 3
    assert not any("dotted" in each.caption for each in sections[1].items)  # 50 Hz is below the band


def test_a_sweep_draws_every_curve_on_every_model_with_the_legend_beside():
    table = load_study("solenoid").sweep(points=[3, 2], model=["analytic", "fe2d:coarse"])
    with styled():
        made = sweep._curves(table, "wire_radius", ["wire_radius", "coil_radius"], "loss", table.attrs["units"]).figure
        made.draw_without_rendering()
    (axes,) = made.axes
    legend = axes.get_legend().get_window_extent()
    assert sorted(line.get_linestyle() for line in axes.lines) == ["-", "-", "--", "--"]
    assert axes.bbox.x1 <= legend.x0 and legend.x1 <= made.bbox.x1


@pytest.mark.parametrize("low", [1.0, 50.0, 1e3, 1.5e5])
def test_frequency_labels_stand_apart(low):
    with styled():
        made, axes = figure()
        axes.set_xlim(low, 1e8)
        logarithmic(axes, "x", "Hz")
        made.draw_without_rendering()
        boxes = [each.get_window_extent() for each in axes.get_xticklabels() if low <= each.get_position()[0] <= 1e8]
    assert len(boxes) >= 3
    assert all(left.x1 + 3 < right.x0 for left, right in pairwise(boxes))


def test_an_array_of_frequencies_draws_its_curves():
    html = load_study("power_inductor").evaluate("analytic")._repr_html_()
    assert "N87" in html and re.search(r"\(AWG \d+\)", html)
    band = load_study("solenoid").evaluate("analytic", frequency=np.geomspace(1e6, 1e3, 7))
    inductance, _ = curves.over_its_frequencies(band)
    x, y = inductance.figure.axes[0].lines[0].get_data()
    assert x == pytest.approx(np.geomspace(1e3, 1e6, 7))
    assert y == pytest.approx(1e6 * band.metrics["inductance"][::-1])


def test_eval_takes_the_answer_of_a_run(command):
    found = command("run", "solenoid", "--set", 'optimize.models=["analytic"]', "--json").json
    again = command("eval", "solenoid", "--best", "solenoid-results", "--model", "analytic", "--json").json
    assert again["metrics"]["loss"] == pytest.approx(found["metrics"]["loss"])


def test_fit_takes_the_whole_band_by_default(command, tmp_path):
    (tmp_path / "coil.csv").write_text("f (kHz),R (Ohm),X (Ohm)\n1,0.5,0.0628\n10,0.5,0.628\n100,0.5,6.28\n")
    assert "1 kHz to 100 kHz" in command("fit", "coil.csv", "--out", "fitted").stdout
    assert "L0 = 9.99" in (tmp_path / "fitted" / "coil.html").read_text(encoding="utf-8")
