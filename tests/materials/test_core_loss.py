from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emdesign.constants import MU0
from emdesign.errors import InputError
from emdesign.materials import Core, core_from, cores
from emdesign.materials.core_loss import excess_loss_density, loss_density, triangle
from emdesign.materials.dispersion import Term
from emdesign.materials.loops import FluxCycle

TIMES = np.linspace(0, 1, 2001)
SINE = TIMES, np.sin(2 * np.pi * TIMES)
ONE_OF_EACH_LAW = ["N49", "3E6", "N87", "N97", "3C95", "43", "61", "Kool Mu 60", "Mix 26", "Vitroperm"]


def steinmetz(k, alpha, beta, **more):
    return core_from({"mu_r": 1000, "steinmetz": {"k": k, "alpha": alpha, "beta": beta}, **more})


def test_small_signals_lose_by_the_imaginary_permeability():
    field = 2.0  # A/m, crest
    core = Core(1000 - 30j)
    amplitude = abs(core.mu_r) * MU0 * field
    assert loss_density(core, 1e5, amplitude) == pytest.approx(np.pi * 1e5 * MU0 * 30 * field**2)
    for core in map(core_from, ONE_OF_EACH_LAW):
        assert loss_density(core, 1e5, 1e-7) == pytest.approx(linear_loss_density(core, 1e5, 1e-7), rel=0.01)


def linear_loss_density(core, frequency, amplitude):
    """Of a sine: π f B̂² μ″ / (μ0 |μ|²)."""
    mu = core.permeability(np.asarray(frequency, float))
    return np.pi * frequency * amplitude**2 * -mu.imag / (MU0 * abs(mu) ** 2)


def test_large_signals_lose_by_the_law_alone():
    core = steinmetz(3, 1.5, 2.9, mu_r_imag=1)
    whole = 3 * 1e5**1.5 * 0.2**2.9
    assert loss_density(core, 1e5, 0.2) == pytest.approx(whole, rel=1e-5)
    assert linear_loss_density(core, 1e5, 0.2) + excess_loss_density(core, 1e5, 0.2) == pytest.approx(whole, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "celsius", "frequency", "amplitude", "loss"),
    [("N97", 100, 1e5, 0.2, 300e3), ("Kool Mu 60", 25, 1e5, 0.1, 550e3), ("Mix 26", 25, 1e5, 0.014, 83e3)],
)
def test_makers_terms_give_the_data_sheets_loss(name, celsius, frequency, amplitude, loss):
    assert loss_density(core_from(name).at(celsius), frequency, amplitude) == pytest.approx(loss, rel=0.05)


@pytest.mark.parametrize("name", ["3E6", "3F4", "77", "78", "N27", "N30", "N49"])
def test_measured_ferrites_meet_triangles_that_the_fit_did_not_see(name, unseen_triangles):
    rows = unseen_triangles[unseen_triangles.material == name].sample(150, random_state=0)
    found = [
        core_from(name).loss_density(
            np.array([0, row.duty_p, 1]) / row.f_Hz, row.B_peak_T * np.array([-1, 1, -1]), row.T_C, row.H_dc_A_per_m
        )
        for row in rows.itertuples()
    ]
    assert np.percentile(np.abs(found / rows.P_W_per_m3 - 1), 95) < 0.1


@pytest.fixture(scope="module")
def unseen_triangles(shared):
    import pandas as pd

    rows = pd.read_csv(shared / "measured/core_loss/magnet.csv.xz", dtype={"material": str})
    return rows[(rows.wave == "t") & rows.f_Hz.between(240e3, 290e3)]


@pytest.mark.parametrize("name", ONE_OF_EACH_LAW)
@pytest.mark.parametrize(("celsius", "duty", "bias"), [(25, 0.5, 0), (115, 0.04, 200)])
def test_loss_rises_smoothly_far_beyond_the_data(name, celsius, duty, bias):
    core, cycle = core_from(name).at(celsius), FluxCycle.through(*triangle(duty))
    frequency, amplitude = np.geomspace(50, 2e7, 50), np.geomspace(1e-6, 0.4, 100)
    table = np.log([loss_density(core, each, amplitude, cycle, bias) for each in frequency])
    alpha = np.diff(table, axis=0) / np.log(frequency[1] / frequency[0])
    beta = np.diff(table) / np.log(amplitude[1] / amplitude[0])
    assert 0.5 < alpha.min() < alpha.max() < 5
    assert 1.2 < beta.min() < beta.max() < 5


def test_a_ferrite_without_data_is_given_more_loss_than_any_like_it_with_data():
    with_data = [core for core in cores().values() if core.family == "power ferrite"]
    for bias in (0, 40):
        losses = [loss_density(core.at(80), 5e5, 0.046, bias=bias) for core in with_data]
        assert loss_density(core_from("43").at(80), 5e5, 0.046, bias=bias) > max(losses)


def test_bias_raises_a_ferrites_loss_and_not_a_powders():
    def ratio(name, bias):
        return loss_density(core_from(name), 1e5, 0.05, bias=bias) / loss_density(core_from(name), 1e5, 0.05)

    assert 2 < ratio("N97", 45) < 6  # MagNet's N27, N49 and 78 rise two to four times.
    assert ratio("77", 100) > ratio("77", 30) > 2
    assert ratio("Kool Mu 60", 5000) == 1


def test_turning_waveform_and_bias_upside_down_changes_nothing():
    times, levels = np.array([0, 2, 3, 4, 10]) * 1e-6, np.array([-0.1, 0.06, 0.02, 0.1, -0.1])
    core = core_from("N27")
    assert core.loss_density(times, levels, 50, 30) == pytest.approx(core.loss_density(times, -levels, 50, -30))


@pytest.mark.parametrize("name", ["N87", "N97", "Mix 26"])
def test_a_sampled_sine_is_a_sine(name):
    core, amplitude = core_from(name), np.array([0, 1e-4, 0.02, 0.2])
    np.testing.assert_allclose(loss_density(core, 1e5, amplitude, SINE), loss_density(core, 1e5, amplitude), rtol=1e-3)


@pytest.mark.parametrize("duty", [0.5, 0.1])
def test_a_triangle_obeys_the_eddy_current_law(duty):
    """With α = β = 2 the loss is ⟨(dB/dt)²⟩, which for a triangle is 2/(π²·D·(1 − D)) times a sine's."""
    ratio = 2 / (np.pi**2 * duty * (1 - duty))
    for core in (steinmetz(1, 2, 2), Core(1000, dispersion=(Term(1, 1e6),))):
        assert loss_density(core, 100, 0.1, triangle(duty)) / loss_density(core, 100, 0.1) == pytest.approx(ratio, 0.01)


def test_minor_loops_count_with_their_own_swing():
    """With α = 1 each loop loses k·B̂^β, however fast."""
    waveform = np.arange(7.0), np.array([0.5, 0.1, 1, 0, 0.2, -1, 0.5])
    assert loss_density(steinmetz(1, 1, 3), 1, 1.0, waveform) == pytest.approx(1 + 0.2**3 + 0.1**3)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(1, 9), st.integers(-5, 5)), min_size=2, max_size=30))
def test_the_loops_share_out_the_whole_waveform(corners):
    """With α = β = 2 the loss is k·⟨(dB/dt)²⟩/(2π²), however the waveform is split, and with ties and pauses too."""
    durations, levels = np.array(corners, float).T
    times, levels = np.cumsum([0, *durations]), np.append(levels, levels[0]) / 10
    mean_square = np.sum(np.diff(levels) ** 2 / durations) / times[-1]
    assert steinmetz(1, 2, 2).loss_density(times, levels) == pytest.approx(mean_square / (2 * np.pi**2), rel=1e-6)


@pytest.mark.parametrize("name", ["N49", "N97"])
def test_a_ripple_on_a_slow_swing_is_taken_cycle_by_cycle(name):
    core, count, switching = core_from(name), 1200, 1e5
    times = np.arange(2 * count + 1) / (2 * switching)
    slow = 0.12 * np.sin(2 * np.pi * times / times[-1])
    ripple = 0.03 * (-1.0) ** np.arange(len(times))
    each_cycle = loss_density(core, switching, 0.03, triangle(), slow[::2] / (MU0 * core.mu_r))
    # The outer loop is crossed at the ripple's slope, which is that of a triangle a fifth as fast.
    outer_loop = loss_density(core, switching / 5, 0.15, triangle()) * 5 / count
    assert core.loss_density(times, slow + ripple) == pytest.approx(each_cycle.mean() + outer_loop, rel=0.03)

    rng = np.random.default_rng(0)
    cycle, amplitude, bias = (
        FluxCycle.through(times, slow + ripple),
        rng.uniform(0.02, 0.2, 600),
        rng.uniform(0, 60, 600),
    )
    together = loss_density(core, 1 / times[-1], amplitude, cycle, bias)[:20]
    np.testing.assert_allclose(together, loss_density(core, 1 / times[-1], amplitude[:20], cycle, bias[:20]), rtol=0.02)


def test_repeated_periods_and_steps_are_read():
    core, (times, levels) = core_from("N49"), triangle(0.3)
    twice = core.loss_density(np.append(times, times[1:] + 1) / 1e5, 0.1 * np.append(levels, levels[1:]))
    assert twice == pytest.approx(core.loss_density(times / 1e5, 0.1 * levels), rel=1e-3)
    assert twice < core.loss_density([0, 0, 1e-5], [-0.1, 0.1, -0.1]) < np.inf
    assert core.loss_density([0, 1, 2], [0, 0, 0]) == 0


@pytest.mark.parametrize(
    ("time", "flux_density", "cause"),
    [
        ([0, 1], [0, 1, 0], "as many times"),
        ([0, 2, 1], [0, 1, 0], "must rise"),
        ([0, 1, 2], [0, np.nan, 0], "finite"),
        ([0, 1, 2], [0, 1, 0.5], "end where it begins"),
    ],
)
def test_bad_waveforms_are_refused(time, flux_density, cause):
    with pytest.raises(InputError, match=cause):
        core_from("N87").loss_density(time, flux_density)


def test_an_inline_ferrite_loses_more_under_bias_and_an_inline_powder_does_not():
    def growth(core):
        biased, unbiased = (loss_density(core, 1e5, 0.05, triangle(), bias) for bias in (50.0, 0.0))
        return biased / unbiased

    measured = growth(core_from("N27"))  # MagNet's rows, through the network that is fitted to them
    like_n27 = steinmetz(3, 1.5, 2.9, mu_r=2000, saturation_flux_density="0.5 T")
    assert growth(like_n27) == pytest.approx(measured, rel=0.25)
    assert growth(steinmetz(3, 1.5, 2.9, mu_r=60, saturation_flux_density="1 T")) == 1


def test_a_stacked_core_loses_as_its_metal_does():
    assert loss_density(steinmetz(2, 1.5, 3, stacking_factor=0.5), 100, 0.1) == pytest.approx(1e3 * 0.2**3, rel=1e-5)


def two_terms(frequency, amplitude, celsius):
    return 40 * (2 - celsius / 80) * frequency * amplitude**2.6 + 2e-4 * frequency**2 * amplitude**2


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("f (Hz),B (T),T (°C),loss (W/m3)", lambda f, b, t, p: f"{f},{b},{t},{p}"),
        (
            "Temperature;Pv [mW/cm³];B pk-pk [mT];Frequency [kHz]",
            lambda f, b, t, p: f"{t};{p / 1e3:.3f};{2e3 * b:.0f};{f / 1e3:.0f}",
        ),
    ],
)
def test_a_users_loss_table(tmp_path, header, row):
    points = [(f, b, t) for f in (5e4, 1e5, 2e5, 4e5) for b in (0.025, 0.05, 0.1, 0.2) for t in (25, 100)]
    (tmp_path / "loss.csv").write_text("\n".join([header, *(row(*p, two_terms(*p)) for p in points)]), encoding="utf-8")
    core = core_from({"mu_r": 2000, "loss_file": "loss.csv"}, tmp_path)
    assert loss_density(core.at(60), 1.5e5, 0.07) == pytest.approx(two_terms(1.5e5, 0.07, 60), rel=0.01)
    for frequency, celsius in ((1e3, 25), (2e6, 100), (1e5, 140), (1e5, -20)):
        assert loss_density(core.at(celsius), frequency, 0.07) > two_terms(frequency, 0.07, celsius)


def test_a_data_sheets_charts_as_a_loss_table(tmp_path):
    """Loss against f and B when hot, and against temperature at one f and B."""

    def loss(frequency, amplitude, celsius):
        return 3 * frequency**1.5 * amplitude**2.75 * (1 + ((celsius - 90) / 50) ** 2)

    points = [(f, b, 100) for f in (5e4, 1e5, 3e5) for b in (0.05, 0.1, 0.2)] + [
        (1e5, 0.2, t) for t in range(20, 121, 10)
    ]
    rows = [",".join(map(str, [*point, loss(*point)])) for point in points]
    (tmp_path / "loss.csv").write_text("\n".join(["f (Hz),B (T),T,Pv (W/m3)", *rows]))
    core = core_from({"mu_r": 2000, "loss_file": "loss.csv"}, tmp_path)
    assert loss_density(core.at(40), 2.5e5, 0.06) == pytest.approx(loss(2.5e5, 0.06, 40), rel=0.03)


def test_a_loss_table_of_several_biases_is_refused(tmp_path):
    (tmp_path / "loss.csv").write_text("f (kHz),B (mT),H_dc (A/m),loss (kW/m3)\n100,50,0,10\n200,50,0,30\n100,90,20,99")
    with pytest.raises(InputError, match="differ in H_dc"):
        core_from({"mu_r": 2000, "loss_file": "loss.csv"}, tmp_path)


def test_a_loss_table_of_one_frequency_is_refused(tmp_path):
    (tmp_path / "loss.csv").write_text("f (kHz),B (mT),loss (kW/m3)\n100,50,10\n100,100,60\n100,200,400")
    with pytest.raises(InputError, match="two frequencies"):
        core_from({"mu_r": 2000, "loss_file": "loss.csv"}, tmp_path)


def test_no_loss_law_leaves_the_linear_loss():
    core = replace(core_from("N87"), loss=None)
    assert excess_loss_density(core, 1e5, 0.1, triangle()) == 0
    odd = np.arange(1, 20001, 2)
    of_harmonics = linear_loss_density(core, 1e5 * odd, 0.8 / (np.pi * odd) ** 2)
    assert loss_density(core, 1e5, 0.1, triangle()) == pytest.approx(of_harmonics.sum(), rel=0.01)
