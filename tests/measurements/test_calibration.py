import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import emdesign
from emdesign.cli.commands import app
from emdesign.errors import InputError
from emdesign.materials import core_from
from emdesign.measurements import read_impedance
from emdesign.solvers.ladder import mode_impedance, terminals

FREQUENCY = np.geomspace(1e5, 1e8, 91)
POINT = {"frequency": "1 MHz", "current_rms": "1 mA"}
WIRE = {"turns": 12, "wire_radius": "0.3 mm", "core_clearance": "0.5 mm"}
RING = {"kind": "choke", "inner_radius": "9 mm", "outer_radius": "14 mm", "height": "8 mm", **WIRE}
RING["winding_span"] = "160 deg"
ROD = {"kind": "solenoid", "coil_radius": "5 mm", "turn_gap": "0.1 mm", "core_overhang": "5 mm", "core": "61", **WIRE}
# The permeability of material 61, on a core that is a conductor to the electric field.
# Its sample is as large as any core here, so no eddy currents are added.
CONDUCTING_61 = {"base": "61", "conductivity": "1 S/m", "sample_area": "100 mm2"}


def truth(component, turns):
    """Of a part that has 1.7 times the model's capacitance."""
    evaluation = emdesign.load_study({"component": component, "operating_point": POINT}).evaluate(
        turns=turns, frequency=FREQUENCY
    )
    maxwell = 1.7 * evaluation.response.capacitance()
    response = replace(evaluation.response, capacitance=lambda: maxwell)
    return mode_impedance(terminals(response, evaluation.component.turn_winding))


def samples(folder, component, counts):
    for turns in counts:
        impedance = truth(component, turns)
        rows = np.column_stack([FREQUENCY, impedance.real, impedance.imag])
        np.savetxt(folder / f"{turns}.csv", rows, delimiter=",", header="f (Hz),R,X")
    return [{"file": str(folder / f"{turns}.csv"), "turns": turns} for turns in counts]


def calibrated(component, measurements, **tables):
    study = {"component": component, "operating_point": POINT, "calibration": {"measurements": measurements}}
    return emdesign.load_study(study | tables)


@pytest.mark.parametrize(
    ("core", "counts"),
    [("75", (4, 16)), (CONDUCTING_61, (25, 32)), ("61", (25, 32)), ({"mu_r": 10, "loss_tangent": 0.005}, (5, 30))],
)
def test_a_known_core_and_capacitance_are_recovered(tmp_path, core, counts):
    study = calibrated(RING, samples(tmp_path, RING | {"core": core}, counts))
    found, band = study.definition.subject.calibration, FREQUENCY <= 2e7
    assert found.stray(found.model).scale(10) == pytest.approx(1.7, rel=0.01)
    np.testing.assert_allclose(*(c.permeability(FREQUENCY[band]) for c in (found.core, core_from(core))), rtol=0.03)
    predicted = study.evaluate(turns=24, frequency=FREQUENCY[band]).metrics["common_mode_impedance"]
    np.testing.assert_allclose(predicted, np.abs(truth(RING | {"core": core}, 24))[band], rtol=0.05)


def test_a_sample_whose_leads_matter_counts_for_less(tmp_path):
    """30 nH is a sixth of what two turns have on this core. With an equal say, it would put μ 8 % too high."""
    ring = RING | {"core": {"mu_r": 60, "loss_tangent": 0.005}}
    measurements = samples(tmp_path, ring, (2, 20, 30))
    impedance = truth(ring, 2) + 2j * np.pi * FREQUENCY * 30e-9
    rows = np.column_stack([FREQUENCY, impedance.real, impedance.imag])
    np.savetxt(measurements[0]["file"], rows, delimiter=",", header="f (Hz),R,X")
    core = calibrated(ring, measurements).definition.subject.calibration.core
    assert core.permeability(np.array(1e6)).real == pytest.approx(60, rel=0.05)


def test_one_sample_tells_the_permeability_below_its_resonance(tmp_path):
    core = calibrated(RING, samples(tmp_path, RING | {"core": "43"}, (20,))).definition.subject.calibration.core
    known = FREQUENCY[core.valid_range[1] >= FREQUENCY]
    np.testing.assert_allclose(core.permeability(known), core_from("43").permeability(known), rtol=0.08)


def test_a_rod_keeps_its_core_and_learns_its_capacitance(tmp_path):
    found = calibrated(ROD, samples(tmp_path, ROD, (12,))).definition.subject.calibration
    assert found.core == core_from("61")
    assert found.stray(found.model).scale(12) == pytest.approx(1.7, rel=0.02)


def test_the_design_varies_and_the_samples_stay(tmp_path):
    measurements = samples(tmp_path, RING | {"core": "43"}, (4, 16))
    study = calibrated(RING | {"core": "N87"}, measurements)
    taller = emdesign.load_study(study.definition.document, {"height": "16 mm"})
    own, doubled = (each.evaluate().metrics["common_mode_inductance"] for each in (study, taller))
    assert doubled / own == pytest.approx(2, rel=0.03)
    assert study.evaluate().component.core.loss == core_from("N87").loss

    values = study.definition.space.values({})
    level = pickle.loads(pickle.dumps(study.definition.level()))
    assert level.identity(values) != calibrated(RING, measurements[:1]).definition.level().identity(values)


def test_wrong_samples_are_refused(tmp_path):
    few, many = samples(tmp_path, RING | {"core": "43"}, (4, 16))
    for measurements, cause in (
        ([], "1 to 100 samples"),
        ([{"file": few["file"]}], "measurement 1 lacks turns"),
        ([few, many | {"turns": 160}], "measurement 2: turns = 160 do not fit"),
        ([few | {"turns": 16}, many | {"turns": 4}], "Check"),
    ):
        with pytest.raises(InputError, match=cause):
            calibrated(RING, measurements)


def test_the_report_lays_the_prediction_over_the_samples(tmp_path):
    study = calibrated(RING, samples(tmp_path, RING | {"core": "43"}, (4, 16)), variables={"turns": [3, 20]})
    result = study.run(out=tmp_path, models=["fe2.5d"], budget=4, maximize="common_mode_impedance")
    assert "capacitance factor" in result.report.read_text(encoding="utf-8")


@pytest.mark.parametrize("turns", [5, 30])
def test_measured_chokes_that_are_no_samples(shared, reference, turns):
    measured = read_impedance(shared / f"measured/W358/{turns:02}.s2p", "series-through").within(0, 30e6)
    study = emdesign.load_study(reference / "studies/measured_W358.toml")
    predicted = study.evaluate(turns=turns, frequency=measured.frequency).metrics["common_mode_impedance"]
    assert np.abs(20 * np.log10(predicted / np.abs(measured.impedance))).max() <= 1


def test_the_fit_command(tmp_path):
    rows = [f"{f},0.5,{2 * np.pi * f * 1e-5}" for f in np.geomspace(1e3, 1e6, 20)]
    (tmp_path / "coil.csv").write_text("\n".join(["f (Hz),R,X", *rows]))
    done = CliRunner().invoke(app, ["fit", str(tmp_path / "coil.csv"), "--json", "--stop=100kHz", f"--out={tmp_path}"])
    found = json.loads(done.stdout)
    assert found["circuits"]["parallel"]["values"] == pytest.approx({"L0": 1e-5, "Rw": 0.5}, rel=1e-3)
    assert max(found["measured"]["frequency"]) <= 1e5
    assert ".subckt coil_ladder 1 2" in (tmp_path / "coil_ladder.cir").read_text()


def test_the_materials_command(tmp_path):
    found = json.loads(CliRunner().invoke(app, ["materials", "n87", "--json", f"--out={tmp_path}"]).stdout)
    assert found["cores"]["N87"]["saturation_flux_density"] == 0.495
    assert (tmp_path / "materials.html").read_text(encoding="utf-8").count("<img") == 4


def test_samples_take_what_a_catalogue_ring_and_an_enamel_grade_bring(tmp_path):
    ring = {"kind": "choke", "shape": "T 25/15/10", "turns": 12, "wire_radius": "0.3 mm", "enamel_grade": 2}
    ring["winding_span"] = "160 deg"
    found = calibrated(ring, samples(tmp_path, ring | {"core": "75"}, (4, 16))).definition.subject.calibration
    assert found.stray(found.model).scale(10) == pytest.approx(1.7, rel=0.01)


def test_a_calibrated_core_without_loss_data_cannot_beat_the_real_one(tmp_path):
    ring = RING | {"windings": 1}
    study = calibrated(ring, samples(tmp_path, ring | {"core": "N87"}, (4, 16)))
    hard = {"frequency": 1e5, "current_rms": 0.2}
    assert study.evaluate(**hard).metrics["core_loss"] >= study.evaluate(core="N87", **hard).metrics["core_loss"]


@pytest.mark.parametrize("stated", [{}, {"core": {"mu_r": 2, "permittivity": 12}}])
def test_a_dielectric_core_is_predicted_within_a_decibel(tmp_path, stated):
    """Also at the peak of its sharp resonance. If the study calls it a dielectric, the factor is the true one."""
    study, band = calibrated(RING | stated, samples(tmp_path, RING | {"core": "61"}, (25, 32))), FREQUENCY <= 2e7
    predicted = study.evaluate(turns=24, frequency=FREQUENCY[band]).metrics["common_mode_impedance"]
    assert np.abs(20 * np.log10(predicted / np.abs(truth(RING | {"core": "61"}, 24))[band])).max() < 1
    if stated:
        found = study.definition.subject.calibration
        assert found.stray(found.model).scale(10) == pytest.approx(1.7, rel=0.01)


def test_a_search_cannot_profit_from_a_core_whose_saturation_is_unknown(tmp_path):
    study = calibrated(RING, samples(tmp_path, RING | {"core": "43"}, (4, 16)), variables={"turns": [3, 20]})
    with pytest.raises(InputError, match="saturation_flux_density"):
        study.run(minimize="loss", subject_to=["saturation_current >= 10 A"])
