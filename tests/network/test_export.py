import numpy as np
import pytest
import skrf

import emdesign
from emdesign.network.responses import decibels, mixed_mode

CHOKE = {
    "kind": "choke",
    "turns": 40,
    "inner_radius": "12 mm",
    "outer_radius": "18 mm",
    "height": "12 mm",
    "wire_radius": "0.25 mm",
    "core_clearance": "0.5 mm",
    "winding_span": "160 deg",
    "core": "Fair-Rite 61",
    "layers": 2,
}
COIL = {
    "kind": "solenoid",
    "turns": 100,
    "coil_radius": "30 mm",
    "wire_radius": "0.4 mm",
    "turn_gap": "0.2 mm",
    "core": "air",
}


def alone(component, **band):
    point = {"frequency": "100 kHz", "current_rms": "1 mA"}
    return emdesign.load_study(
        {"title": "a\n.end\n*#quit", "component": component, "operating_point": point, "band": band}
    )


def solved(study, model, frequency):
    inner = study.definition
    return inner.subject.design(inner.space.values(inner.middle), inner.level(model)).scattering(frequency)


@pytest.mark.parametrize("name", ["emc_filter", "mains_filter"])
def test_touchstone_reads_back_passive_and_reciprocal(tmp_path, name):
    study = emdesign.load_study(name)
    read, own = skrf.Network(str(study.export(tmp_path / "filter.s4p"))), study.evaluate().network
    np.testing.assert_allclose(read.s, own.s, rtol=1e-11)
    np.testing.assert_allclose(read.f, study.definition.band.frequency, rtol=1e-11)
    np.testing.assert_allclose(read.s, read.s.swapaxes(1, 2), atol=1e-9)
    assert np.linalg.svd(read.s, compute_uv=False).max() < 1 + 1e-9


def test_a_component_is_in_series_between_its_ports(tmp_path):
    study = alone(COIL)
    design = study.evaluate("analytic", frequency=study.definition.band.frequency)
    np.testing.assert_allclose(np.abs(100 / design.network.s[:, 1, 0] - 100), design.metrics["impedance"], rtol=1e-6)
    with pytest.raises(emdesign.InputError, match=r"has 2 ports. Name the file coil.s2p"):
        study.export(tmp_path / "coil.s4p", "analytic")


@pytest.mark.parametrize(
    ("study", "model", "ports"),
    [
        (lambda: emdesign.load_study("emc_filter"), None, 4),
        (lambda: emdesign.load_study("mains_filter"), None, 4),
        (lambda: alone(CHOKE), None, 4),
        (lambda: alone(COIL), "analytic", 2),
    ],
    ids=["emc_filter", "mains_filter", "two-layer choke", "air coil"],
)
def test_subcircuit_in_ngspice(ngspice, tmp_path, study, model, ports):
    study = study()
    band, text = study.definition.band, study.export(tmp_path / "1 µ.cir", model).read_text(encoding="utf-8")
    assert all(float(line.split()[3]) > 0 for line in text.splitlines() if line[0] in "RLC")
    frequency, theirs = ngspice.scattering(text, ports, band.start or 1e5, band.stop)
    ours = solved(study, model, frequency)
    assert np.abs(decibels(theirs) - decibels(ours)).max() < 0.5
    if ports == 4:
        theirs, ours = (decibels(mixed_mode(s))[:, [1, 3], [0, 2]].clip(-160) for s in (theirs, ours))
        assert np.abs(theirs - ours).max() < 0.5
    time, voltage = ngspice.pulse(text, ports, 1e-5)
    assert np.abs(voltage[time > 9e-6]).max() < 0.05 * np.abs(voltage).max()


def test_subcircuit_has_the_loss_from_direct_current_up(ngspice, tmp_path):
    study = alone(CHOKE | {"windings": 1, "layers": 1, "core": "N30"}, start="10 kHz", stop="10 MHz")
    frequency, s = ngspice.scattering(study.export(tmp_path / "l.cir").read_text(encoding="utf-8"), 2, 1, 1e5)
    expected = study.evaluate(frequency=frequency).metrics["resistance"]
    np.testing.assert_allclose((100 / s[:, 1, 0] - 100).real, expected, rtol=0.04)


def test_a_permeability_that_no_circuit_has_is_refused(tmp_path):
    study = alone(CHOKE | {"windings": 1, "layers": 1, "turns": 3, "core": {"mu_r": 5000, "loss_tangent": 0.7}})
    with pytest.raises(emdesign.SolveError, match="no passive circuit"):
        study.export(tmp_path / "l.cir", "analytic")
    assert not (tmp_path / "l.cir").exists()


def test_a_measured_choke_becomes_a_subcircuit(ngspice, tmp_path, shared):
    part = {"kind": "touchstone", "file": str(shared / "measured/instruments/rs_znb8_exam_1.s4p"), "nodes": "a b c d"}
    band = {"start": "100 kHz", "stop": "30 MHz"}
    study = emdesign.load_study({"filter": {"ports": "a b c d", "parts": {"L": part}}, "band": band})
    frequency, theirs = ngspice.scattering(study.export(tmp_path / "l.cir").read_text(encoding="utf-8"), 4, 1e5, 29e6)
    theirs, ours = (decibels(mixed_mode(s))[:, [1, 3], [0, 2]] for s in (theirs, solved(study, None, frequency)))
    assert np.abs(theirs - ours).max() < 0.5


def test_a_layout_in_ngspice_is_the_same_and_rings_down(tmp_path, ngspice):
    study = emdesign.load_study("filter_layout")
    text = study.export(tmp_path / "board.cir").read_text()
    frequency, s = ngspice.scattering(text, 4, 1e4, 3e7)
    exact = study.evaluate().scattering(frequency)
    np.testing.assert_allclose(decibels(mixed_mode(s)[:, 1, 0]), decibels(mixed_mode(exact)[:, 1, 0]), atol=0.5)
    np.testing.assert_allclose(decibels(mixed_mode(s)[:, 3, 2]), decibels(mixed_mode(exact)[:, 3, 2]), atol=0.5)
    assert np.linalg.svd(s, compute_uv=False).max() < 1 + 1e-6
    _, volts = ngspice.pulse(text, 4, 4e-4)
    assert np.abs(volts[-20:]).max() < 0.01 * np.abs(volts).max()


def test_a_placed_choke_that_saturates_is_exported(ngspice, tmp_path):
    """Saturated, it has less inductance than it gives up to its coupling with the chassis."""
    choke = CHOKE | {"core": "N30", "turns": 12, "layers": 1, "nodes": "a b c d"}
    table = {"ports": "a b c d", "chassis_distance": "1 mm", "parts": {"L": choke}}
    study = emdesign.load_study({"filter": table, "band": {"start": "10 kHz", "stop": "1 MHz"}})
    text = study.export(tmp_path / "placed.cir").read_text()
    frequency, theirs = ngspice.scattering(text, 4, 1e4, 1e6)
    ours = study.evaluate().scattering(frequency)
    assert "saturates" in text
    np.testing.assert_allclose(decibels(mixed_mode(theirs)[:, 1, 0]), decibels(mixed_mode(ours)[:, 1, 0]), atol=0.1)
