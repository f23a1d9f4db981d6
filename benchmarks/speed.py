"""Every command and Python call, on a usual input and a tenfold one, with peak memory, beside the peer.

Each figure comes from a process of its own, on one thread. Python calls are timed warm, on a new design each time.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from harness import REFERENCE, with_shared
from speed_designs import DESIGNS

ONE_THREAD = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
EMDESIGN = (sys.executable, "-m", "emdesign")
BAND = "np.geomspace(10, 1e8, 1001)"
READ = ".metrics['resistance']"
# These wrap other people's solvers, and have benchmarks of their own.
WRAPPERS = ("femm", "ngsolve")

# The statement is given k, a number that differs from call to call. The first call is not warm.
TIMER = """
import json, sys, time
import numpy as np
{setup}
times, begun = [], time.perf_counter()
while len(times) < {least} or (len(times) < 300 and time.perf_counter() - begun < {seconds}):
    k, start = len(times), time.perf_counter()
    {statement}
    times.append(time.perf_counter() - start)
print(json.dumps(times))
"""


def measure(words, folder=None):
    """Seconds, peak megabytes and output of a process."""
    start = time.perf_counter()
    with subprocess.Popen(words, cwd=folder, env=ONE_THREAD, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        output = run.stdout.read()
        _, status, usage = os.wait4(run.pid, 0)
    if status:
        raise RuntimeError(f"{words} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024, output


def calls(setup, statement, least, seconds):
    """The time of each call in a new process, and its peak megabytes."""
    script = TIMER.format(setup=setup, statement=statement, least=least, seconds=seconds)
    _, memory, output = measure([sys.executable, "-c", script])
    return json.loads(output.splitlines()[-1]), memory


def warm(setup, statement):
    times, memory = calls(setup, statement, least=2, seconds=1.2)
    return statistics.median(times[1:]), memory


def first(setup, statement, repeats=1):
    """The first call in a process, with the imports that it causes."""
    return statistics.median(calls(setup, statement, least=1, seconds=0)[0][0] for _ in range(repeats))


def process(*words, repeats=1):
    """Each in an empty folder, so that no solve is reused."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            runs.append(measure(words, folder))
    return statistics.median(run[0] for run in runs), runs[0][1]


def loaded(study):
    return f"import emdesign; study = emdesign.load_study({study!r})"


def peer(design, tenfold=False):
    """NGSolve's seconds. A 3D solve takes so long that its first call will do."""
    setup = f"sys.path.insert(0, {str(REFERENCE)!r}); import {design.oracle} as peer"
    times, _ = calls(setup, design.on_oracle(tenfold), least=1, seconds=1.2)
    return statistics.median(times[1:] or times)


def cell(figure):
    seconds, memory = figure
    return f"{duration(seconds)}, {memory:.0f} MB"


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def header(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def start_up():
    def ratio(name, ours, other, theirs):
        row(name, duration(ours), f"{other}: {duration(theirs)}", f"{ours / theirs:.2f}")

    def importing(modules):
        return process(sys.executable, "-c", f"import {modules}", repeats=7)[0]

    header("", "Time", "Against", "Ratio")
    ratio("`emdesign --help`", process(*EMDESIGN, "--help", repeats=7)[0], "importing NumPy", importing("numpy"))
    whole = process(*EMDESIGN, "eval", "solenoid", repeats=7)[0]
    ratio("`emdesign eval solenoid`", whole, "importing scikit-fem and gmsh", importing("skfem, gmsh"))
    baseline, solenoid = peer(DESIGNS["Rod"]), loaded("solenoid")
    cold = first(solenoid, "study.run()", repeats=5)
    ratio("`study.run()` on `solenoid`, first call", cold, "one NGSolve solve", baseline)
    ratio("The same, later calls", warm(solenoid, "study.run(seed=k)")[0], "the same", baseline)


def models():
    import emdesign

    header("Part", "Model", "Usual", "Ten times the turns", "1,001 frequencies, over one", "Times as fast as NGSolve")
    for name, design in DESIGNS.items():
        subject = emdesign.load_study(design.study()).definition.subject
        for model in (each for each in subject.models if each not in WRAPPERS + design.skipped):
            usual, large, sweep = (
                warm(loaded(design.study(tenfold)), f"study.evaluate({model!r}, {design.changes}{more}){READ}")
                for tenfold, more in ((False, ""), (True, ""), (False, f", frequency={BAND}"))
            )
            ratios = []
            if model == subject.default_model and design.oracle:
                ratios = [peer(design) / usual[0]] + ([peer(design, True) / large[0]] if design.large_oracle else [])
            label = f"**`{model}`**" if model == subject.default_model else f"`{model}`"
            band = f"{sweep[0] / usual[0]:.1f}"
            row(name, label, cell(usual), cell(large), band, " and ".join(f"{each:.3g}" for each in ratios))


def studies():
    from emdesign.study.document import bundled

    header("`emdesign run …`", "With its report", "Over `solenoid`")
    unit = process(*EMDESIGN, "run", "solenoid", repeats=5)
    for name in bundled():
        figure = unit if name == "solenoid" else process(*EMDESIGN, "run", name)
        row(f"`{name}`", cell(figure), f"{figure[0] / unit[0]:.1f}")


def settings(*assignments):
    return tuple(word for each in assignments for word in ("--set", each))


def exports():
    """The usual and the tenfold: for Touchstone in frequencies, and else in turns."""
    larger = {
        "solenoid": settings("turns=100"),
        "choke": settings("turns=200", "wire_radius=0.04mm"),
        "buck_catalogue": settings("turns=80", "layers=4", "wire_radius=0.2mm", "output_power=6W", "frequency=20kHz"),
        "wireless_pad": (),
        "mains_filter": (),
    }
    header("`emdesign export …`", "Touchstone", "SPICE", "Build sheet", "STEP", "VTU", "Lua")
    for study, turns in larger.items():
        touchstone = "s2p" if study in ("solenoid", "buck_catalogue") else "s4p"
        # A filter without a layout has no solids, and FEMM takes no PQ core.
        suffixes = (touchstone, "cir", "html", "step", "vtu", "lua")[
            : {"mains_filter": 3, "buck_catalogue": 5}.get(study)
        ]
        cells = []
        for suffix in suffixes:
            more = settings("band.points=2001") if suffix == touchstone else turns
            words = (*EMDESIGN, "export", study, f"part.{suffix}")
            figures = [process(*words)] + ([process(*words, *more)] if more else [])
            cells.append("; ".join(map(cell, figures)))
        row(f"`{study}`", *cells, *[""] * (6 - len(cells)))


def commands(shared):
    turns, samples = settings("turns=100"), shared / "measured"
    cases = [
        (("new", "solenoid"), ()),
        (("eval", "solenoid"), turns),
        (("eval", "solenoid", "--out", "report"), turns),
        (("eval", "choke"), settings("turns=200", "wire_radius=0.04mm")),
        (("eval", "buck_catalogue"), ()),
        (("eval", "offline_filter"), settings("switch_frequency=6.5kHz", "drain_frequency=6.5kHz")),
        (("run", "solenoid"), (*turns, *settings("optimize.subject_to=inductance >= 80 uH"))),
        (("sweep", "solenoid", "--jobs", "1"), settings("sweep.points=1000")),
        (("compare", "solenoid"), turns),
        (("ask", "solenoid"), ("--count", "10")),
        (("tell", "solenoid", "wire_radius=3mm", "coil_radius=9mm", "loss=96mW", "inductance=2.5uH"), ()),
        (("eval", shared / "studies/measured_W358.toml"), ()),
        (("fit", samples / "W358/10.s2p"), ()),
        *(((name,), ()) for name in ("materials", "shapes", "schema", "doctor")),
    ]
    header("`emdesign …`", "Usual", "Tenfold")
    for words, more in cases:
        name = " ".join(getattr(word, "name", word) for word in words if "=" not in str(word))
        row(f"`{name}`", cell(process(*EMDESIGN, *words)), cell(process(*EMDESIGN, *words, *more)) if more else "")


def functions():
    """Each with a size n, and with ten times that."""
    points = "x = np.random.default_rng(0).random((n, 4)); y = np.sin(3 * x).sum(1)"
    cases = {
        "`study.sweep` on `analytic`, {} designs": (
            1000,
            loaded("solenoid"),
            "study.sweep(plan='sobol', points=n, model='analytic', seed=k)",
        ),
        "`emdesign.minimize`, in {} variables": (
            2,
            "import emdesign",
            "emdesign.minimize(lambda x: ((x - 0.3) ** 2).sum(), [(0, 1)] * n, budget=40, seed=k)",
        ),
        "`Kriging().fit`, on {} points": (
            100,
            f"from emdesign.surrogates import Kriging; {points}",
            "Kriging().fit(x, y)",
        ),
        "`loss_density` of N87, {} samples": (
            1000,
            "from emdesign.materials import core_from; core = core_from('N87'); t = np.linspace(0, 1e-5, n)",
            "core.loss_density(t, 0.1 * np.sin(2e5 * np.pi * t))",
        ),
        "A filter's `scattering`, at {} frequencies": (
            1000,
            f"{loaded('mains_filter')}; design = study.evaluate()",
            "design.scattering(np.geomspace(1e4 + k, 3e7, n))",
        ),
    }
    header("Python", "Usual", "Tenfold")
    for name, (size, setup, statement) in cases.items():
        row(name.format(f"{size:,}"), *(cell(warm(f"n = {n}; {setup}", statement)) for n in (size, 10 * size)))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start_up, models, studies, exports, functions)}
    parts["commands"] = lambda: commands(arguments.shared.resolve())
    parser = with_shared(__doc__)
    parser.add_argument("--only", choices=parts, action="append")
    arguments = parser.parse_args()
    for name in arguments.only or parts:
        parts[name]()
