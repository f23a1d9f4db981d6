"""Redraws the pictures beside this file: the dimensioned drawings, and those of reports, which need Chromium."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from emdesign import load_study
from emdesign.geometries import Choke, ChokePair, CoreSet, Solenoid
from emdesign.geometries.catalogue import core_shape
from emdesign.materials import Core
from emdesign.report.drawing import CORE_FILL, WIRE_FILL, outline
from emdesign.report.page import BLUE, Picture, styled

Point = tuple[float, float]


def dimension(axes: Axes, start: Point, end: Point, text: str, at: Point) -> None:
    arrow = {"arrowstyle": "<|-|>", "color": BLUE, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 6, "lw": 0.8}
    axes.annotate("", start, end, arrowprops=arrow, zorder=5)
    remark(axes, tuple(np.add(start, end) / 2), text, at)


def remark(axes: Axes, point: Point, text: str, at: Point) -> None:
    leader = {"arrowstyle": "-", "color": BLUE, "lw": 0.4, "shrinkB": 0}
    axes.annotate(
        text, point, at, color=BLUE, ha="center", va="center", family="monospace", arrowprops=leader, zorder=6
    )


def arc(axes: Axes, radius: float, start: float, end: float) -> None:
    rim = radius * np.exp(1j * np.radians(np.linspace(start, end, 50)))
    axes.plot(rim.real, rim.imag, color=BLUE, lw=0.8)
    axes.plot([rim[0].real, 0, rim[-1].real], [rim[0].imag, 0, rim[-1].imag], ":", color=BLUE, lw=0.6)


def sheet(left: float, right: float, bottom: float, top: float) -> Axes:
    axes = Figure((6.4, 6.4 * (top - bottom) / (right - left))).add_axes((0, 0, 1, 1))
    axes.set(xlim=(left, right), ylim=(bottom, top))
    axes.set_axis_off()
    return axes


def solenoid() -> Axes:
    axes = sheet(-36, 36, -15, 19)
    sizes = {
        "wire_radius": 2.5e-3,
        "coil_radius": 10e-3,
        "turn_gap": 2e-3,
        "core_clearance": 2e-3,
        "core_overhang": 5e-3,
    }
    outline(axes, Solenoid(turns=5, core=Core(1), **sizes).assembly, CORE_FILL, WIRE_FILL)
    axes.plot([-28, 28], [0, 0], "-.", color="black", lw=0.5)
    axes.plot([17.5, 17.5], [0, 12], ":", color=BLUE, lw=0.6)
    dimension(axes, (-14, 0), (-14, 10), "coil_radius", (-28, 9))
    dimension(axes, (-7, 10), (-7, 12.5), "wire_radius", (-14, 16.5))
    dimension(axes, (2.5, 10), (4.5, 10), "turn_gap", (3.5, 16.5))
    dimension(axes, (14, -5.5), (14, -7.5), "core_clearance", (27.5, -10))
    dimension(axes, (17.5, 3), (22.5, 3), "core_overhang", (27.5, 10))
    return axes


def ring(turns: int = 6) -> Choke:
    sizes = {"inner_radius": 0.018, "outer_radius": 0.03, "height": 0.022, "wire_radius": 2e-3, "core_clearance": 2e-3}
    return Choke(turns=turns, core=Core(1), winding_span=np.radians(130), **sizes)


def choke() -> Axes:
    axes, part = sheet(-42, 135, -44, 46), ring()
    outline(axes, part.assembly, CORE_FILL, WIRE_FILL)
    arc(axes, 40, -65, 65)
    remark(axes, (34.6, 20), "winding_span", (48, 40))
    dimension(axes, (0, 0), (0, 18), "inner_radius", (-12, 41))
    dimension(axes, (0, 0), (0, -30), "outer_radius", (-12, -40))
    for offset, colour in ((6e-3, "#efc39c"), (2e-3, "white"), (0, "#c5cbd3")):
        r, z = 1e3 * part.outline(offset, 12).T
        axes.fill(r + 56, z, fc=colour, ec="black", lw=0.6)
    dimension(axes, (80, -11), (80, 11), "height", (108, 0))
    dimension(axes, (80, 11), (80, 13), "core_clearance", (108, 25))
    dimension(axes, (80, -13), (80, -17), "2*wire_radius", (108, -25))
    return axes


def choke_pair() -> Axes:
    axes = sheet(-60, 150, -42, 92)
    outline(
        axes,
        ChokePair(choke=ring(), distance=0.1, angle=np.radians(30), second_rotation=np.radians(45)).assembly,
        CORE_FILL,
        WIRE_FILL,
    )
    arc(axes, 52, 0, 30)
    remark(axes, (50.2, 13.5), "angle", (68, -5))
    dimension(axes, (0, 0), (86.6, 50), "distance", (22, 52))
    remark(axes, (111, 74), "second_rotation = 45°", (35, 82))
    return axes


def core_set() -> Axes:
    """The section has its axis level, as every cut through an axis has."""
    axes = sheet(-34, 110, -34, 30)
    winding = {"turns": 14, "layers": 2, "wire_radius": 1.2e-3, "turn_gap": 1e-3, "layer_gap": 0.6e-3}
    coil = CoreSet.of(shape=core_shape("E 42/21/15"), core=Core(1), gap=2e-3, core_clearance=1.8e-3, **winding)
    outline(axes, coil.assembly, CORE_FILL, WIRE_FILL)
    dimension(axes, (-24, -21), (-24, 21), "A", (-28, 0))
    dimension(axes, (-21, 23), (0, 23), "B", (-10, 27))
    dimension(axes, (0, 18), (15.15, 18), "D", (8, 27))
    dimension(axes, (18, -15), (18, 15), "E", (25, 6))
    dimension(axes, (-10, -6), (-10, 6), "F", (-6, 0))
    dimension(axes, (-1, 0), (1, 0), "gap", (8, 0))
    remark(axes, (-6.8, -6.9), "core_clearance", (-12, -28))
    for number, name in enumerate(["E 42/21/15", "ETD34", "PQ 32/30", "EP 20", "RM 12/I", "P 30/19"]):
        shape, centre = core_shape(name), complex(44 + 26 * (number % 3), 14 - 30 * (number // 3))
        scale = 19 / shape.A
        for face in (shape.plan.yoke, shape.plan.leg, *shape.plan.walls):
            points = centre + scale * face.polygon()
            axes.fill(
                points.real, points.imag, fc="white" if face is shape.plan.yoke else CORE_FILL, ec="black", lw=0.6
            )
        axes.text(centre.real, centre.imag - 13, shape.family, ha="center")
        x, y = centre.real, centre.imag
        if shape.family == "E":
            dimension(axes, (x + 5, y - scale * shape.C / 2), (x + 5, y + scale * shape.C / 2), "C", (x + 5, y + 9))
        if shape.family == "PQ":
            dimension(axes, (x - scale * shape.G / 2, y + 8), (x + scale * shape.G / 2, y + 8), "G", (x, y + 12))
    return axes


def flow() -> Axes:
    """What happens between a study and its results."""
    axes = sheet(0, 128, -20, 15)
    steps = {
        "Study": "The part or filter,\nits currents, variables\nand limits",
        "Search": "Hundreds of designs\non a quick model",
        "Field solve": "The few best, on\nfinite elements, with\nsaturation and heat",
        "Answer": "Report, build sheet,\nSPICE, Touchstone,\nSTEP",
    }
    arrow = {"arrowstyle": "-|>", "color": BLUE, "shrinkA": 0, "shrinkB": 0}
    for number, (title, text) in enumerate(steps.items()):
        left = 1 + 33 * number
        axes.add_patch(Rectangle((left, -8), 27, 21, fc="#eef4fa", ec=BLUE, lw=0.8))
        axes.text(left + 13.5, 9, title, ha="center", va="center", weight="bold")
        axes.text(left + 13.5, 5, text, ha="center", va="top", size=8)
        if number:
            axes.annotate("", (left, 2.5), (left - 6, 2.5), arrowprops=arrow)
    axes.annotate("", (47.5, -8), (80.5, -8), arrowprops=arrow | {"connectionstyle": "bar,fraction=-0.15"})
    axes.text(64, -17, "Each solve corrects the quick model", ha="center", size=8, color=BLUE)
    return axes


def photograph(page: Path, name: str, width: int, height: int) -> None:
    """The top of a page. Its content policy allows it no script and no request."""
    target = Path(__file__).with_name(name)
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--disable-lcd-text", "--hide-scrollbars"]
    flags += [f"--user-data-dir={page.parent / 'profile'}", f"--window-size={width},{2 * height}"]
    subprocess.run(["chromium", *flags, f"--screenshot={target}", page.as_uri()], check=True, capture_output=True)
    top = Image.open(target).crop((0, 0, width, height)).convert("RGB")
    top.quantize(dither=Image.Dither.NONE).save(target, optimize=True)


def pages() -> None:
    """The first screen of a report, and the build sheet of its answer."""
    with tempfile.TemporaryDirectory() as folder:
        study = load_study("buck_catalogue")
        result = study.run(out=folder)
        photograph(result.report, "first-screen.png", 1100, 520)
        photograph(study.export(Path(folder, "sheet.html"), **result.design), "build-sheet.png", 730, 930)


if __name__ == "__main__":
    pages()
    with styled():
        for draw in (solenoid, choke, choke_pair, core_set, flow):
            Path(__file__).with_name(f"{draw.__name__}.svg").write_text(
                Picture(draw().figure, "").svg, encoding="utf-8"
            )
