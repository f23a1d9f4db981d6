"""Metrics against closed forms. A toroid with a thin ring has a nearly uniform field, so most have one."""

import math

import numpy as np
import pytest

from emdesign import BuildError, load_study
from emdesign.materials import core_from

MU0 = 4e-7 * math.pi
AREA, PATH, TURNS = 1e-3 * 5e-3, 2 * math.pi * 20e-3, 20
RING = {
    "kind": "choke", "windings": 1, "turns": TURNS, "inner_radius": "19.5 mm", "outer_radius": "20.5 mm",
    "height": "5 mm", "wire_radius": "0.2 mm", "core_clearance": "0.1 mm", "winding_span": "360 deg", "core": "n87",
}  # fmt: skip


@pytest.fixture(scope="module")
def toroid():
    return load_study({"component": RING, "operating_point": {"frequency": "1 kHz", "current_rms": "1 mA"}})


@pytest.fixture(scope="module")
def coil():
    return load_study("solenoid")


def flux_density(core, current):
    """Ampère's law round the ring, through the B–H curve."""
    table = np.linspace(0, 0.7, 70001)
    strength = core.magnetisation.reluctivity(table)[0] * table / MU0
    return np.sign(current) * np.interp(TURNS * np.abs(current) / PATH, strength, table)


def test_loss_is_resistance_times_the_square_of_the_rms_current(coil):
    metrics = coil.evaluate("fe2d:coarse", current_rms=3.0, core={"mu_r": 100, "mu_r_imag": 5}).metrics
    assert metrics["loss"] == pytest.approx(9 * metrics["resistance"], rel=1e-12)
    assert 0 < metrics["core_loss"] < metrics["loss"] == pytest.approx(metrics["winding_loss"] + metrics["core_loss"])
    assert metrics["quality"] == pytest.approx(2e5 * math.pi * metrics["inductance"] / metrics["resistance"], rel=1e-4)


def test_a_bias_adds_its_loss_in_the_resistance_of_thick_rings(coil):
    rings = 10 / (59.6e6 * (8.87e-3 - math.sqrt(8.87e-3**2 - 3e-3**2)))
    metrics = coil.evaluate(dc_bias=-5.0).metrics
    assert metrics["dc_resistance"] == pytest.approx(rings, rel=1e-4)
    assert metrics["loss"] == pytest.approx(25 * rings + metrics["resistance"], rel=1e-4)


@pytest.mark.parametrize("duty", [0.5, 0.1])
def test_a_triangle_loses_the_sum_over_its_fourier_series(coil, duty):
    order = np.arange(1, 3001)
    amplitudes = 2.0 * np.sin(np.pi * order * duty) / (np.pi**2 * order**2 * duty * (1 - duty))
    resistance = coil.evaluate("analytic", frequency=1e5 * order).metrics["resistance"]
    ripple = coil.evaluate("analytic", waveform="triangle", duty=duty, current_rms=2 / math.sqrt(12)).metrics
    assert ripple["loss"] == pytest.approx(resistance @ amplitudes**2 / 2, rel=2e-4)


def test_a_sampled_sine_with_an_offset_is_a_sine_with_a_bias(edited, tmp_path):
    times = np.linspace(0, 10, 401)
    rows = "".join(f"{t};{2 + math.sqrt(2) * math.sin(0.2 * math.pi * t):.9f}\n".replace(".", ",") for t in times)
    (tmp_path / "strom.csv").write_text("time (us);current (A)\n" + rows)
    sampled = (
        load_study(edited(('current_rms = "1 A"', 'waveform = { file = "strom.csv" }'))).evaluate("analytic").metrics
    )
    sine = load_study("solenoid").evaluate("analytic", dc_bias=2.0).metrics
    for name in ("loss", "peak_flux_density"):
        assert sampled[name] == pytest.approx(sine[name], rel=1e-4)


def test_peak_flux_density_is_at_the_crest_with_the_bias(toroid):
    found = toroid.evaluate(core={"mu_r": 2000}, current_rms=0.1, dc_bias=0.2).metrics["peak_flux_density"]
    assert found == pytest.approx(MU0 * 2000 * TURNS * (0.2 + 0.1 * math.sqrt(2)) / PATH, rel=0.01)


def test_the_temperature_balances_the_loss_of_the_warm_wire(coil):
    thin = {"wire": "copper", "wire_radius": 3e-4, "frequency": 10.0, "current_rms": 4.0}
    cold, warm = coil.evaluate("analytic", **thin), coil.evaluate("analytic", ambient_temperature=20.0, **thin)
    rise = warm.metrics["temperature_rise"]
    assert rise > 20
    assert rise == pytest.approx(cold.metrics["temperature_rise"], rel=1e-3)
    assert warm.metrics["loss"] == pytest.approx(cold.metrics["loss"] * (1 + 0.00393 * rise), rel=1e-4)
    in_field = coil.evaluate("fe2d:coarse", ambient_temperature=20.0, **thin).metrics["temperature_rise"]
    assert rise == pytest.approx(in_field, rel=0.1)


def test_steinmetz_loss_replaces_that_of_the_imaginary_permeability(toroid):
    from emdesign.materials.core_loss import loss_density

    core = core_from("n87", None)
    metrics = toroid.evaluate(frequency=1e5, current_rms=0.12).metrics
    expected = loss_density(core, 1e5, np.array(metrics["peak_flux_density"])) * AREA * PATH
    assert metrics["core_loss"] == pytest.approx(expected, rel=0.03)


def test_a_bias_gives_the_slope_of_the_curve(toroid):
    core = core_from("n87", None)
    metrics = toroid.evaluate("fe2d", dc_bias=1.0, current_rms=1e-5).metrics
    slope = (flux_density(core, 1.01) - flux_density(core, 0.99)) / 0.02
    assert metrics["peak_flux_density"] == pytest.approx(flux_density(core, 1.0), rel=0.01)
    assert metrics["inductance"] == pytest.approx(TURNS * AREA * slope, rel=0.02)


def test_a_large_sine_sees_the_fundamental_of_its_flux(toroid):
    phase = np.linspace(0, 2 * math.pi, 2000, endpoint=False)
    flux = flux_density(core_from("n87", None), 2.0 * np.sin(phase))
    metrics = toroid.evaluate("fe2d:coarse", current_rms=math.sqrt(2)).metrics
    assert metrics["inductance"] == pytest.approx(TURNS * AREA * 2 * np.mean(flux * np.sin(phase)) / 2.0, rel=0.03)
    assert metrics["peak_flux_density"] == pytest.approx(flux.max(), rel=0.02)


def test_the_saturation_current_takes_a_fifth_of_the_inductance(coil):
    small = {"core": "n87", "current_rms": 1e-3, "frequency": 1.0, "wire_radius": 1e-3, "coil_radius": 4e-3}
    unbiased = coil.evaluate("fe2d:coarse", **small).metrics
    biased = coil.evaluate("fe2d:coarse", dc_bias=unbiased["saturation_current"], **small).metrics
    assert biased["inductance"] == pytest.approx(0.8 * unbiased["inductance"], rel=5e-3)
    assert coil.evaluate("analytic", **small).metrics["saturation_current"] == pytest.approx(
        unbiased["saturation_current"], rel=0.2
    )


def test_a_model_that_is_told_to_be_linear_refuses_a_saturated_core(toroid):
    with pytest.raises(BuildError, match="saturates"):
        toroid.evaluate("fe2d:linear", dc_bias=3.0)


def test_impedance_starts_as_the_inductance_and_peaks_at_the_resonance(toroid):
    core = {"mu_r": 100}
    metrics = toroid.evaluate(core=core, frequency=1e4).metrics
    assert metrics["impedance"] == pytest.approx(
        math.hypot(metrics["resistance"], 2e4 * math.pi * metrics["inductance"]), rel=1e-4
    )
    near = toroid.evaluate(core=core, frequency=metrics["self_resonance"] * np.linspace(0.9, 1.1, 21))
    assert np.argmax(near.metrics["impedance"]) == 10


def test_a_chokes_modes_and_a_pairs_sum():
    pair = load_study("choke_pair").evaluate("analytic", distance=0.1, angle=0.0).metrics
    assert pair["total_inductance"] == pytest.approx(2 * pair["leakage_inductance"] * (1 + pair["coupling"]), rel=1e-9)
    one = load_study({"component": RING | {"core": {"mu_r": 5000}}, "operating_point": {"frequency": "1 Hz"}})
    three = one.evaluate(windings=3, winding_span=2.0).metrics
    assert three["common_mode_inductance"] == pytest.approx(MU0 * 5000 * TURNS**2 * AREA / PATH, rel=0.01)
    assert three["loss"] == pytest.approx(3 * one.evaluate().metrics["resistance"], rel=1e-6)


@pytest.mark.parametrize("shape", ["P 18/11", "DR2W 8.0x10.0 (SW)"])
def test_a_linear_mesh_does_not_saturate_early_at_its_corners(shape):
    part = {"kind": "core_set", "shape": shape, "core": "N87", "gap": "0.3 mm", "turns": 8, "wire_radius": "0.2 mm"}
    study = load_study({"component": part, "operating_point": {"frequency": "1 kHz", "current_rms": "1 mA"}})
    estimated, solved = (study.evaluate(model).metrics["saturation_current"] for model in ("fe2d:linear", "fe2d"))
    assert estimated == pytest.approx(solved, rel=0.06)
