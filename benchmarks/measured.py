"""Predictions against measured chokes. --plot draws the figure of docs/measurements.md."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import REFERENCE, with_shared

import emdesign
from emdesign.measurements import read_impedance

HIGHEST = 30e6  # Hz: where conducted emission ends


class Check(NamedTuple):
    """The largest error of |Z| in dB, from the files' 100 kHz to `HIGHEST`, of each turn count that is no sample."""

    core: str
    samples: tuple[int, ...]
    counts: range
    is_blind: bool


# A blind check was written down here before it was first run, and the method has not been changed since.
# Whoever changes the calibration after reading these errors must strike `is_blind`.
CHECKS = (
    Check("W452", (3, 10, 20), range(31, 51), is_blind=True),
    Check("W452", (3, 25, 50), range(31, 51), is_blind=True),
    Check("W452", (3, 10, 20), range(1, 31), is_blind=False),
    Check("W358", (3, 10, 20), range(1, 31), is_blind=False),
)
RING = {
    "component": {
        "kind": "choke",
        "windings": 1,
        "turns": 1,
        "inner_radius": "17.775 mm",
        "outer_radius": "30.5 mm",
        "height": "12.7 mm",
        "wire_radius": "0.5 mm",
        "core_clearance": "1 mm",
        "winding_span": "10 deg",
        "core": "43",
    },
    "operating_point": {"frequency": "1 MHz", "current_rms": "1 mA"},
}


def held_out(check, folder, model):
    """For each turn count that is no sample: the count, frequencies, and measured and predicted |Z|."""
    files = {turns: folder / check.core / f"{turns:02}.s2p" for turns in (*check.samples, *check.counts)}
    samples = [{"file": str(files[turns].resolve()), "turns": turns} for turns in check.samples]
    study = emdesign.load_study(
        REFERENCE / f"studies/measured_{check.core}.toml", {"calibration.measurements": samples}
    )
    for turns in check.counts:
        if turns not in check.samples:
            measured = read_impedance(files[turns], "series-through")
            frequency, impedance = measured.frequency[::4], measured.impedance[::4]
            metrics = study.evaluate(model, turns=turns, frequency=frequency).metrics
            yield turns, frequency, np.abs(impedance), metrics["common_mode_impedance"]


def summary(check, rows):
    """A row of the table: the largest errors on either side, and the median over the chokes of their largest."""
    errors = {
        turns: 20 * np.log10(predicted / measured)[frequency <= HIGHEST]
        for turns, frequency, measured, predicted in rows
    }
    largest = {turns: np.abs(error).max() for turns, error in errors.items()}
    worst = max(largest, key=largest.get)
    every = np.concatenate(list(errors.values()))
    cells = (
        check.core,
        ", ".join(map(str, check.samples)),
        f"{len(errors)}, from {min(errors)} to {max(errors)}",
        "yes" if check.is_blind else "no",
        f"{np.median(list(largest.values())):.2f} dB",
        f"{largest[worst]:.2f} dB, at {worst} turns",
        f"{every.min():+.2f} to {every.max():+.2f} dB",
    )
    return f"| {' | '.join(cells)} |"


def plot(rows, path):
    from emdesign.report import page

    with page.styled():
        made, axes = page.figure(6, 3.6)
        for colour, (turns, frequency, measured, predicted) in zip(page.COLOURS, rows, strict=False):
            axes.plot(frequency[::5], measured[::5], "o", ms=3, color=colour, alpha=0.5)
            axes.plot(frequency, predicted, color=colour, label=f"{turns} turn{'s' * (turns > 1)}")
        page.logarithmic(axes, "x", "Hz")
        page.logarithmic(axes, "y", "Ω")
        axes.legend(title="W358: measured (dots), predicted (lines)", ncols=3)
        path.write_text(page.Picture(made, "").svg, encoding="utf-8")


def main():
    parser = with_shared(__doc__)
    parser.add_argument(
        "--samples", type=Path, required=True, help="a clone of NUS-EMBench, which has every turn count"
    )
    parser.add_argument("--model", default="fe2.5d")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    print("| Core | Samples' turns | Chokes predicted | Blind | Median choke | Worst choke | Range |")
    print("|---" * 7 + "|")
    for check in CHECKS:
        rows = list(held_out(check, options.samples, options.model))
        print(summary(check, rows))
        if options.plot and check.core == "W358":
            plot([row for row in rows if row[0] in (1, 5, 30)], options.plot)

    measured = read_impedance(options.shared / "measured/instruments/nanovna_ft240-43.s1p")
    band = (measured.frequency >= 1e6) & (measured.frequency <= 30e6)
    print("\n| One turn on an FT240-43 ring, 1 to 30 MHz, uncalibrated | Error of magnitude |\n|---|---|")
    ring = emdesign.load_study(RING)
    for clearance in (0.1e-3, 1e-3, 5e-3):  # The file does not say how the wire lay.
        metrics = ring.evaluate(options.model, frequency=measured.frequency[band], core_clearance=clearance).metrics
        error = 100 * (metrics["impedance"] / np.abs(measured.impedance[band]) - 1)
        print(f"| 1 mm wire, {1e3 * clearance:g} mm off the core | {error.min():+.0f} to {error.max():+.0f} % |")


if __name__ == "__main__":
    main()
