"""The bundled studies' subcircuits in ngspice, at its default options: steps in converters, accuracy, and L(I).

Name studies or study files to check those instead. `--all` adds the other converters to the buck and the rectifier.
"""

import runpy
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import emdesign
from emdesign.network.responses import decibels, mixed_mode
from emdesign.operation.circuit_export import ModelledPart
from emdesign.operation.spice_export import spice_text

TESTS = Path(__file__).parents[1] / "tests" / "network"
BENCHES = runpy.run_path(str(TESTS / "converters.py"))
BUNDLED = sorted(path.stem for path in (Path(emdesign.__file__).parent / "studies").glob("*.toml"))
SHARES = np.array([0.3, 0.8, 0.95, 1.0, 1.03, 1.1, 1.3, 2, 5])  # of the saturation current


def in_converters(folder, design, text):
    """For each converter that it fits: the steps, and those of the plain parts."""
    for converter, (pins, *_) in BENCHES["CONVERTERS"].items():
        is_wanted = "--all" in sys.argv or converter in ("buck", "rectifier", "three-phase rectifier")
        if is_wanted and pins == len(design.ports):
            runs = (BENCHES["steps_and_output"](folder, each, converter) for each in (text, BENCHES["plain"](design)))
            ours, plain = (f"{run[0]:,.0f}" if run else "fails" for run in runs)
            yield f"{converter} {ours} ({plain})"


def miss(folder, design, text):
    """Decibels, of the transmissions. An inductor carries its operating point's direct current."""
    ports, band = len(design.ports), design.band
    placed = [part.operation for part in design.parts if isinstance(part, ModelledPart)]
    if ports == 2 and placed[0].saturation:
        # Between ports of 50 Ω nearly all of it flows through the part.
        middle = placed[0].saturation.swing(placed[0].winding_currents.leading).mean()
        text += f"Ib p1 p0 {middle}\n"
    ngspice = runpy.run_path(str(TESTS / "conftest.py"))["Ngspice"](folder)
    frequency, s = ngspice.scattering(text, ports, band.start or 1e5, band.stop)
    both = np.array([s, design.scattering(frequency)])
    along = [both[..., range(1, ports, 2), range(0, ports, 2)]]
    entries = np.concatenate(along + ([mixed_mode(both)[..., [1, 3], [0, 2]]] if ports == 4 else []), -1)
    return np.abs(np.diff(decibels(entries).clip(-160), axis=0)).max()


def inductance_misses(folder, design, text):
    """Of a lone inductor, at 1 kHz and at its operating frequency, against a field solve at each current."""
    at = design.parts[0].operation
    currents, frequency = SHARES * at.saturation_current, np.array([1e3, at.frequency[0]])
    solved = np.array([at.against_load.incremental(current, frequency).inductance[:, 0, 0] for current in currents])
    found = [BENCHES["inductance"](folder, text, "Ib 0 in 0\nX1 in 0 part", currents, each) for each in frequency]
    return np.abs(np.transpose(found) / solved - 1).max(axis=0)


def main():
    threadpool_limits(1)
    print("| Study | Steps (of plain R, L and C) | Transmission | L(I) at 1 kHz, and in operation | Written in |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for study in [word for word in sys.argv[1:] if word != "--all"] or BUNDLED:
            design = BENCHES["design_of"](emdesign.load_study(study))
            start = time.process_time()
            text = spice_text(design, "part", study)
            taken = time.process_time() - start
            steps = "; ".join(in_converters(folder, design, text))
            is_inductor = len(design.parts) == 1 and len(design.ports) == 2 and "saturates" in text
            curve = ", ".join(f"{each:.1%}" for each in inductance_misses(folder, design, text)) if is_inductor else ""
            row = f"`{study}`", steps, f"{miss(folder, design, text):.2f} dB", curve, f"{taken:.1f} s"
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
