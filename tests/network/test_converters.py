import runpy
from pathlib import Path

import numpy as np
import pytest

import emdesign
from emdesign.network.circuit import Circuit
from emdesign.network.equivalent import impedance_modes, modal_block
from emdesign.network.parts import Block, Branch
from emdesign.network.responses import decibels
from emdesign.network.subcircuit import subcircuit
from emdesign.operation.spice_export import spice_text
from emdesign.solvers.ladder import winding_ends

BENCHES = runpy.run_path(str(Path(__file__).with_name("converters.py")))
design_of, inductance, simulate = (BENCHES[name] for name in ("design_of", "inductance", "simulate"))
ROD = Path(__file__).parents[1] / "operation/cases/rod_inductor.toml"
X = {"kind": "capacitor", "value": "1 uF", "esl": "15 nH", "esr": "30 mOhm"}


@pytest.fixture(scope="module")
def exported():
    studies = {"rod": (ROD, "fe2d:coarse"), "mains_filter": ("mains_filter", None)}
    designs = {name: design_of(emdesign.load_study(study), model) for name, (study, model) in studies.items()}
    return {name: (design, spice_text(design, "part", name)) for name, design in designs.items()}


@pytest.mark.parametrize(("name", "converter"), [("rod", "buck"), ("mains_filter", "rectifier")])
def test_it_runs_in_few_steps(ngspice, exported, name, converter):
    design, text = exported[name]
    ours, plain = (
        BENCHES["steps_and_output"](ngspice.folder, each, converter) for each in (text, BENCHES["plain"](design))
    )
    assert ours[0] <= 3 * plain[0]
    if converter == "rectifier":  # The buck's inrush saturates its inductor.
        assert ours[1] == pytest.approx(plain[1], rel=1e-3)


def test_the_inductance_falls_as_in_the_field_model(ngspice, exported):
    design, text = exported["rod"]
    at, currents, frequency = design.parts[0].operation, [0, 11.7, -12.6, 14, 40], np.array([1e3, 5e5])
    solved = [at.model.solve(at.assembly, frequency, np.array([float(i)])).inductance[:, 0, 0] for i in currents]
    found = [inductance(ngspice.folder, text, "Ib 0 in 0\nX1 in 0 part", currents, each) for each in frequency]
    np.testing.assert_allclose(np.transpose(found), solved, rtol=0.03)


@pytest.mark.parametrize("start", ["", "uic"])
def test_a_ramp_of_flux_drives_the_field_model_s_current(ngspice, exported, start):
    design, text = exported["rod"]
    at = design.parts[0].operation
    commands = f"tran 1u 1m {start}", "let flux = integ(v(in) + i(Vs) * " + f"{at.at(np.zeros(1)).resistance.item()})"
    circuit = "Is 0 top pwl(0 0 1m 20)\nVs in top 0\nX1 in 0 part"
    (flux,) = simulate(ngspice.folder, text, circuit, *commands, "let last = flux[length(flux) - 1]", "print last")
    currents = np.array([0, 8, 11, 12, 12.5, 13, 14, 16, 20])
    solved = [at.model.solve(at.assembly, np.zeros(1), np.array([i])).inductance.item() for i in currents]
    assert flux == pytest.approx(np.trapezoid(solved, currents), rel=0.02)


def test_a_choke_saturates_in_common_mode_and_under_load(ngspice, exported):
    design, _ = exported["mains_filter"]
    at = design.parts[1].operation
    text = spice_text(design.of_component(at, design.band), "part", "choke")
    loaded = inductance(ngspice.folder, text, "Ib b in 0\nX1 in 0 b 0 part", [0, at.saturation_current], 1e4)
    assert loaded[1] / loaded[0] == pytest.approx(0.8, abs=0.03)
    # Ampère's law: this current takes even the ring's outer edge to five times the field Bs/μ.
    core, part = at.assembly.cores[0].material, at.component
    field = 5 * core.magnetisation.saturation_flux_density / (4e-7 * np.pi * core.mu_r.real)
    current = field * 2 * np.pi * part.outer_radius / part.turns
    common = inductance(ngspice.folder, text, "Ib 0 in 0\nX1 in 0 in 0 part", [0, current], 1e4)
    assert common[1] < 0.1 * common[0]


def test_a_star_point_and_a_loop_of_inductors_have_an_operating_point(ngspice):
    parts = [Branch(f"C{line}", (line, "star"), 0.02, 2e-8, 1e-6) for line in "ab"]
    parts += [Branch(name, ("a", "b"), inductance=1e-4) for name in ("L1", "L2")]
    text = subcircuit("part", Circuit(tuple(parts), ("a", "b")), {}).text()
    found = simulate(ngspice.folder, text, "V1 a 0 1\nX1 a b part\nR1 b 0 1", "op", "print v(b)")
    assert found == pytest.approx([1], rel=1e-5)


def test_couplings_between_any_parts(ngspice, tmp_path):
    omega = 2 * np.pi * np.geomspace(1e3, 1e8, 200)
    z = 0.02 + 8e-9j * omega + 1 / (1e-6j * omega)
    rows = np.column_stack([omega / (2 * np.pi), ((z - 50) / (z + 50)).real, ((z - 50) / (z + 50)).imag])
    np.savetxt(tmp_path / "c.s1p", rows, header="Hz S RI R 50")
    coil = {"turns": 20, "coil_radius": "5 mm", "wire_radius": "0.4 mm", "turn_gap": "0.1 mm", "core": "air"}
    parts = {
        "C1": X | {"nodes": "in earth"},
        "L": {"kind": "solenoid", "nodes": "in out"} | coil,
        "C2": {"kind": "touchstone", "nodes": "out earth", "file": str(tmp_path / "c.s1p")},
        "K1": {"kind": "coupling", "parts": "C1 L", "k": 0.1},
        "K2": {"kind": "coupling", "parts": "C1 C2", "mutual_inductance": "-0.5 nH"},
    }
    point, band = {"frequency": "1 MHz", "current_rms": "1 A"}, {"start": "10 kHz", "stop": "30 MHz"}
    study = emdesign.load_study({"filter": {"ports": "in out", "parts": parts}, "operating_point": point, "band": band})
    design = design_of(study, "analytic")
    frequency, theirs = ngspice.scattering(spice_text(design, "part", "coupled"), 2, 1e4, 29e6)
    assert np.abs(decibels(theirs) - decibels(design.scattering(frequency))).max() < 0.5


def test_unlike_windings():
    frequency, ports = np.geomspace(0.01, 1e7, 200), ("a", "b", "c", "d")
    s = 2j * np.pi * frequency[:, None, None]
    own = np.diag([0.01, 0.2]) * np.sqrt(1 + s / np.array([2e5, 3e6]))
    impedance, ends = own + s * np.array([[5e-6, 6e-6], [6e-6, 60e-6]]), winding_ends(2)
    exact = Circuit((Block("coils", ports, lambda _: ends @ np.linalg.inv(impedance) @ ends.T),), ports)
    fitted = Circuit((modal_block("coils", ports, impedance_modes(frequency, impedance, ends)),), ports)
    misses = decibels(fitted.scattering(frequency)) - decibels(exact.scattering(frequency))
    assert np.abs(misses[frequency > 100]).max() < 0.5


def test_the_second_subcircuit_has_the_sources_running(ngspice):
    switch = {"kind": "switched_current", "amplitude": "5 A", "frequency": "400 kHz", "duty": 0.4, "rise_time": "10 ns"}
    parts = {
        "R": {"kind": "resistor", "nodes": "in out", "value": "1 Ohm"},
        "C": X | {"nodes": "out earth"},
        "switch": switch | {"nodes": "out earth"},
    }
    text = spice_text(
        design_of(emdesign.load_study({"filter": {"ports": "in out", "parts": parts}})), "part", "switched"
    )
    commands = "tran 5n 25u", "meas tran drop avg v(b) from=20u to=25u", "print drop"
    for name, mean in (("part", 0), ("noisy_part", -5 * 0.4)):
        found = simulate(ngspice.folder, text, f"X1 0 b {name}", *commands)
        assert found[-1] == pytest.approx(mean, abs=0.01)
