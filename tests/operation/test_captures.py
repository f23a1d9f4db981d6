"""A current means the same however it was saved."""

import numpy as np
import pytest

from emdesign import InputError
from emdesign.errors import InputWarning

LOSSES = ("winding_loss", "core_loss")


def triangle(phase):
    return np.interp(phase % 1, [0, 0.4, 1], [-1, 1, -1])


@pytest.fixture
def saved(case, tmp_path):
    """The rod's metrics under a current that is saved under a header."""

    def evaluate(header, *columns, frequency="500 kHz", **source):
        np.savetxt(tmp_path / "scope.csv", np.column_stack(columns), "%.9g", ",", header=header, comments="")
        waveform = {"file": str(tmp_path / "scope.csv"), **source}
        return case("ripple", waveform=waveform, frequency=frequency).evaluate("analytic").metrics

    return evaluate


@pytest.fixture(scope="module")
def clean(case):
    return case("ripple").evaluate("analytic").metrics


@pytest.mark.parametrize("name", ["one_period.csv", "two_periods.csv", "simulator.txt", "repeated_time.csv"])
def test_one_current_in_four_files(case, name):
    assert case("ripple", **{"waveform.file": name}).evaluate().metrics["loss"] == pytest.approx(0.1025, rel=0.005)


def test_noise_and_steps_are_not_current(case):
    noisy, clean = (
        case("ripple", **{"waveform.file": f"scope_{n}.csv"}).evaluate("analytic") for n in ("noise", "clean")
    )
    for name in LOSSES:
        assert noisy.metrics[name] == pytest.approx(clean.metrics[name], rel=0.03)


@pytest.mark.parametrize(
    ("samples", "periods", "noise", "smoothed", "step"),
    [(1000, 1.3, 0.03, 1, 0), (47.3, 400, 0.02, 1, 0.02), (20000, 2.5, 0.02, 6, 0.01), (500, 3, 0, 1, 0.08)],
)
def test_any_oscilloscope_gives_the_clean_loss(saved, clean, samples, periods, noise, smoothed, step):
    phase = np.arange(int(samples * periods)) / samples + 0.23
    hiss = np.convolve(np.random.default_rng(1).normal(size=len(phase)), np.ones(smoothed) / smoothed**0.5, "same")
    current = triangle(phase) + noise * hiss
    current = step * np.round(current / step) if step else current
    ours = saved("Time (us),CH2 (mV)", 2 * phase - 5, 100 * current, scale="100 mV/A")
    for name in LOSSES:
        assert ours[name] == pytest.approx(clean[name], rel=0.05)


def test_real_ringing_is_kept(saved):
    phase = np.arange(8000) / 4000
    ringing = triangle(phase) + 0.2 * np.exp(-15 * (phase % 1)) * np.sin(2 * np.pi * 40 * phase)
    hiss = np.random.default_rng(2).normal(0, 0.01, len(phase))
    noisy, exact = (saved("t (us),I (A)", 2 * phase, ringing + each) for each in (hiss, 0))
    assert noisy["core_loss"] == pytest.approx(exact["core_loss"], rel=0.2)  # Chords overstate a faint sine's slopes.


def test_a_start_up_is_left_out_and_one_that_has_not_ended_is_refused(saved, clean):
    phase = np.sort(np.concatenate([np.arange(201), np.arange(200) + 0.4]))
    settled = saved("time,V(out),I(L1)", 2e-6 * phase, 0 * phase + 5, triangle(phase) + 9 * np.exp(-phase / 15))
    assert settled["loss"] == pytest.approx(clean["loss"], rel=1e-3)
    with pytest.raises(InputError, match="still changing"):
        saved("time,I(L1)", 2e-6 * phase, triangle(phase) + phase / 50)


def test_the_files_own_time_counts(saved, case):
    phase = np.arange(700) / 200
    ours = saved("time (s),current (A)", phase / 506e3, triangle(phase))
    given = {"waveform": "triangle", "duty": 0.4, "current_peak_to_peak": "2 A", "frequency": "506 kHz"}
    assert ours["core_loss"] == pytest.approx(
        case("ripple", **given).evaluate("analytic").metrics["core_loss"], rel=5e-3
    )
    for wrong in ("400 kHz", "550 kHz", "1 MHz", "50 kHz"):
        with pytest.raises(InputError, match="but at 506 kHz"):
            saved("time (s),current (A)", phase / 506e3, triangle(phase), frequency=wrong)
    with pytest.raises(InputError, match="it has 500 kHz"):
        case("ripple", frequency="400 kHz").evaluate("analytic")


@pytest.mark.parametrize("scale", ["10 A/V", "1 A/100 mV", "1 V / 10 A", "100mV/A"])
def test_a_probes_scale_as_its_label_gives_it(saved, scale):
    volts = np.array([0.1, 0.3, 0.1])
    assert saved("time,V(sense)", np.array([0, 0.8e-6, 2e-6]), volts, scale=scale)["peak_current"] == pytest.approx(3)


def test_columns_scales_and_signs(saved):
    time, current = np.array([0, 0.8e-6, 2e-6]), np.array([1, 3, 1])
    assert saved("time,-I(V1)", time, -current)["peak_current"] == pytest.approx(3)
    assert saved("time,I(L1),I(L2)", time, current, 2 * current, column="i(l2)")["peak_current"] == pytest.approx(6)
    with pytest.raises(InputError, match="in volts"):
        saved("time,V(sense)", time, current)
    with pytest.warns(InputWarning, match="read in amperes"):
        saved("Time,Ampl", time, current)


@pytest.mark.parametrize(("name", "switching"), [("pfc_65kHz", 65e3), ("pfc_130kHz", 130e3)])
def test_a_line_cycle_loses_the_mean_of_its_switching_cycles(case, name, switching):
    """The converter's ripple, over the same inductance, has the cycles of the file."""
    captured = case(name).evaluate("analytic")
    times, currents = captured.operation.point.waveform.times, captured.operation.point.waveform.currents
    one = {"waveform": "triangle", "frequency": switching, "current_rms": None}
    study, losses = case(name), []
    for start in range(16, len(times) - 2, 2 * 16):
        (first, turn, last), rise = times[start : start + 3], currents[start : start + 3]
        swing, duty = abs(rise[1] - (rise[0] + rise[2]) / 2), np.clip((turn - first) / (last - first), 0.001, 0.999)
        bias = (rise[0] + 2 * rise[1] + rise[2]) / 4 * np.sign(rise[1] - rise[0])
        metrics = study.evaluate("analytic", **one, duty=duty, current_peak_to_peak=swing, dc_bias=bias).metrics
        losses.append([metrics[each] for each in LOSSES])
    winding, core = np.mean(losses, axis=0)
    assert captured.metrics["winding_loss"] == pytest.approx(winding, rel=0.02)
    assert captured.metrics["core_loss"] == pytest.approx(core, rel=0.05)  # The line's own loop is in no cycle.


@pytest.mark.parametrize(
    ("name", "source", "frequency", "peak"),
    [
        ("lecroy_HDO8108A", {"scale": "0.01 A/V"}, 200e3, 2.35),
        ("ltspice_flyback", {"column": "I(L1)"}, 152e3, 1.72),
        ("plecs_transformer", {"column": "I_trafo_HV"}, 920e3, 1.5),
        ("rigol_DS1054Z", {"column": "CH1", "scale": "1 A/V"}, 4.55e6, 4.08),
        ("simba_flyback", {"column": "TX1 - W2 - Current"}, 100e3, 5.35),
        ("tektronix_MSO4104", {"column": "CH3"}, 200e3, 4.7),
    ],
)
def test_instruments_own_files(case, shared, name, source, frequency, peak):
    """The peaks are read off the last periods, without the oscilloscopes' ringing above 20 MHz."""
    waveform = {"file": str(shared / "measured" / "captures" / f"{name}.csv"), **source}
    metrics = case("ripple", waveform=waveform).evaluate("analytic", frequency=frequency).metrics
    assert metrics["peak_current"] == pytest.approx(peak, rel=0.04)
