import json
import re

import pytest

import emdesign
from emdesign.jobs.stored import latest
from emdesign.report import prospects


def test_a_choke_reaches_its_best_known_design_and_keeps_its_prospects(reference, tmp_path):
    folder = reference / "studies/search"
    best = json.loads((folder / "best.json").read_text())["choke_5mH"]
    result = emdesign.load_study(folder / "choke_5mH.toml").run(out=tmp_path, jobs=1)
    volume = result.metrics["envelope_volume"]
    assert volume == pytest.approx(best["value"], rel=0.005)
    assert result.evaluations["fe2.5d"] <= 10
    assert 0.995 * volume < result.bound <= volume
    turns = [each.design["turns"] for each in result.runners_up]
    assert len({result.design["turns"], *turns}) == 1 + len(turns) >= 4
    assert result.easing["loss <= 0.3 W"] > 0.01 * volume

    for each in result.runners_up:
        solved = emdesign.load_study(folder / "choke_5mH.toml").evaluate(**each.design).metrics
        assert solved["envelope_volume"] == pytest.approx(each.objective, rel=1e-3)
        assert solved["loss"] <= 0.3 * (1 if each.solved else 1.01)

    stored = latest(tmp_path)
    assert stored.prospects == result.prospects
    assert re.fullmatch(r"No design is likely to be better by more than 0\.[1-5] %\.", prospects.verdict(stored))
    assert len(prospects.runners_up(stored)) == 1 + len(turns)
    assert any(each.startswith('Relaxing "loss <= 0.3 W" by 5 %') for each in prospects.easing(stored))


def test_a_maximum_is_bounded_from_above():
    changes = {"optimize": {"maximize": "inductance", "subject_to": ["loss <= 0.1 W"]}}
    result = emdesign.load_study("solenoid", changes).run(jobs=1)
    assert 1 <= result.bound / result.metrics["inductance"] < 1.01
    assert result.easing["loss <= 0.1 W"] > 0


def test_cores_are_described_by_their_figures():
    changes = {"variables": {"core": ["air", {"mu_r": 60}, {"mu_r": 2000, "loss_tangent": 0.01}]}}
    air, powder, ferrite = emdesign.load_study("solenoid", changes).definition.space.described("core").features
    assert (air[0], powder[0]) == (1, 60)
    assert ferrite[:2] == pytest.approx((2000, 0.01), rel=1e-3)


def test_a_magnitude_that_changes_sign_could_be_zero():
    result = emdesign.load_study("choke_placement").run(models=["analytic"], budget=4, jobs=1)
    assert abs(result.metrics["coupling"]) > 0
    assert result.bound == 0
