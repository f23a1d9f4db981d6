"""Each harmonic of the two emission studies against ngspice's transient and an FFT, and the time that each takes.

The deck is written here. Only the wound part comes from emdesign, as its exported subcircuit. The step is
constant: with a changing one, the ringing of picofarads on nanohenries at some gigahertz folds into the band.
"""

import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from harness import seconds
from threadpoolctl import threadpool_limits

import emdesign
from emdesign.operation.circuit_export import Design, ModelledPart
from emdesign.operation.spice_export import spice_text

PERIODS = 4  # under a Hann window, which keeps what is left of the start's ringing out of the harmonics
NULL = 0.02  # A harmonic with less of its envelope lies in a null of the trapezoid, where a level means nothing.

AUTOMOTIVE = """
Ln battery 0 5u
Rn battery 0 50
{C1}
X1 battery converter part
{Cd}
Rd damper 0 0.3
{Cin}
B1 converter 0 i=24*v(p)
Iload converter 0 10
"""
OFFLINE = """
Ll l_in 0 50u
Rl l_in 0 50
Ln n_in 0 50u
Rn n_in 0 50
Rb l_in n_in 470k
{Cx}
X1 l_in l_out n_in n_out part
{Cy1}
{Cy2}
{Cbulk}
B1 l_out n_out i=1.2*v(p)
B2 n_out tab v=450*v(p)
Cs tab stray 15p
Rs stray 0 5
"""
# The design; the deck and its capacitors; the lines; frequency, duty and edge; steps a period, and periods to settle.
STUDIES = {
    "automotive_filter": (
        {"C1": 22e-6, "Cd": 100e-6, "turns": 15, "coil_radius": 3.04e-3, "wire_radius": 0.61e-3},
        AUTOMOTIVE,
        {
            "C1": ("battery 0", 0.7 * 22e-6, 4e-3, 0.5e-9),
            "Cd": ("converter damper", 100e-6, 1e-9, 5e-9),
            "Cin": ("converter 0", 0.6 * 22e-6, 2e-3, 0.5e-9),
        },
        ["battery"],
        (400e3, 0.42, 10e-9),
        (8000, 10),
    ),
    "offline_filter": (
        {"Cx": 470e-9, "Cy1": 2.2e-9, "inner_radius": 11.8e-3, "ring_width": 4.3e-3, "height": 4e-3, "turns": 70},
        OFFLINE,
        {
            "Cx": ("l_in n_in", 470e-9, 0.03, 15e-9),
            "Cy1": ("l_out 0", 2.2e-9, 0.2, 10e-9),
            "Cy2": ("n_out 0", 2.2e-9, 0.2, 10e-9),
            "Cbulk": ("l_out n_out", 100e-6, 0.3, 20e-9),
        },
        ["l_in", "n_in"],
        (65e3, 0.27, 50e-9),
        (20000, 8),
    ),
}


def capacitor(name, nodes, farads, ohms, henries):
    first, second = nodes.split()
    return f"C{name} {first} {name}a {farads}\nR{name} {name}a {name}b {ohms}\nL{name} {name}b {second} {henries}"


def wound_part(design):
    ((name, operation),) = design.operations.items()
    nodes = tuple(f"p{k}" for k in range(2 * operation.role.windings))
    return spice_text(
        Design((ModelledPart(name, nodes, operation),), nodes, design.model, design.subject.band), "part", name
    )


def transient(deck, lines, switching, steps, settling):
    """Each line's rms harmonics from the first on, and ngspice's processor time."""
    (hertz, duty, edge), saved = switching, " ".join(f"v({line})" for line in lines)
    step, phase = 1 / (hertz * steps), f"(time*{hertz}-floor(time*{hertz}))"
    pulse = f"max(0, min(1, min({phase}, {duty + edge * hertz}-{phase})/{edge * hertz}))"
    # The switched sources have no mean and start softly, or the filter would ring for milliseconds.
    soft = f"Bp p 0 v=({pulse}-{duty})*sin({np.pi / 2}*min(time*{hertz / settling}, 1))^2\n.options trtol=1e9"
    run = f"tran {step} {(settling + PERIODS + 0.01) / hertz} {settling / hertz} {step}"
    control = [".control", "set numdgt=15", "set wr_singlescale", f"save {saved}", run, f"wrdata out {saved}", "quit"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "deck.cir").write_text("\n".join(["bench", deck, soft, *control, ".endc", ".end", ""]))
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        subprocess.run(["ngspice", "-n", "-b", "deck.cir"], cwd=folder, capture_output=True, check=True)
        taken = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
        times, *volts = np.loadtxt(Path(folder, "out")).T
    count = PERIODS * steps
    np.testing.assert_allclose(np.diff(times[:count]), step, rtol=1e-6)
    spectrum = np.fft.rfft(np.array(volts)[:, :count] * (1 - np.cos(2 * np.pi * np.arange(count) / count))) / count
    return np.sqrt(2) * np.abs(spectrum[:, PERIODS::PERIODS]), taken


def main():
    threadpool_limits(1)
    print("| | Harmonics | Largest difference | Spectrum | Transient | Ratio | With the field solve |")
    print("|---" * 7 + "|")
    for name, (values, deck, capacitors, lines, switching, timing) in STUDIES.items():
        hertz, duty, edge = switching
        study = emdesign.load_study(name)
        design = study.evaluate(**values)
        test, ours = design.subject.figures.emissions["margin"], design.emission("margin")
        text = wound_part(design) + deck.format(**{key: capacitor(key, *each) for key, each in capacitors.items()})
        simulated, theirs = transient(text, lines, switching, *timing)
        orders = np.rint(ours.frequency / hertz).astype(int)
        counted = np.abs(np.sin(np.pi * orders * duty) * np.sin(np.pi * np.maximum(orders * edge * hertz, 0.5))) > NULL
        misses = np.abs(20 * np.log10(simulated[:, orders - 1] / 1e-6) - ours.levels["average"])[:, counted]

        def spectrum(design=design, test=test):
            batch = design.batch
            return test.readings(batch, batch.circuit, everywhere=True)

        quick = seconds(spectrum, repeats=15)
        whole = seconds(lambda study=study, values=values: study.evaluate(**values), repeats=3)
        print(
            f"| `{name}` | {counted.sum()} of {len(orders)} | {misses.max():.2f} dB | {quick * 1e3:.1f} ms | "
            f"{theirs:.1f} s | {theirs / quick:.0f} | {whole:.2f} s |",
            flush=True,
        )


if __name__ == "__main__":
    main()
