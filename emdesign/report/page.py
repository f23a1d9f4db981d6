"""A report as sections of figures and tables, and those as one HTML file that needs no network."""

import base64
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Any

import matplotlib as mpl
from jinja2 import Environment, PackageLoader, Template
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullLocator

from emdesign import units
from emdesign.errors import InputError, SolveError

INK, BLUE, ORANGE, GREEN, RED, GREY = "#1f2933", "#1769aa", "#d9730d", "#2e8540", "#c62828", "#8793a0"
DPI = 150  # of what is drawn in pixels
WIDE_RANGE = 20  # the ratio of values from which an axis is logarithmic
COLOURS = (BLUE, ORANGE, GREEN, RED, "#7b4fa6", "#00838f", GREY)
_NARROW_COLUMNS = 4  # the most that fit in half a row
_METADATA = ("Creator", "Date", "Format", "Type")  # of an SVG file, which is left out
_STYLE: Any = {
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.formatter.useoffset": False,
    "font.size": 9.5,
    "grid.color": "#e3e7eb",
    "legend.fontsize": 8.5,
    "legend.framealpha": 0.9,
    "legend.edgecolor": "none",
    "svg.fonttype": "none",
    "svg.hashsalt": "emdesign",
    # A dollar sign in a user's text stays one.
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Picture:
    figure: Figure
    caption: str
    wide: bool = False
    portrait: bool = False  # whether it shows the design as a whole, and so leads the report

    @property
    def svg(self) -> str:
        self.figure.savefig(text := io.StringIO(), format="svg", dpi=DPI, metadata=dict.fromkeys(_METADATA))
        return text.getvalue()[text.getvalue().index("<svg") :]

    @property
    def inches(self) -> float:
        return float(self.figure.get_figwidth())

    @property
    def source(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode(errors="replace")).decode()


@dataclass(frozen=True)
class Grid:
    """A table of texts. Its header may be empty."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    @property
    def wide(self) -> bool:
        return len(self.header) > _NARROW_COLUMNS


@dataclass(frozen=True)
class Stack:
    """Tables that stand one above the other, in the place of one."""

    grids: Sequence[Grid]
    wide: bool = False


Item = Picture | Grid | Stack


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Item] = ()
    notes: Sequence[str] = ()

    @property
    def shown(self) -> list[Item]:
        return [item for item in self.items if not isinstance(item, Grid) or item.rows]

    @property
    def thirds(self) -> int:
        """How many items at its start take a third of a row, and not half, so that none is left alone in a row."""
        count = len(list(takewhile(lambda item: not item.wide, self.shown)))
        return 3 if count >= 3 and count % 2 else 0


def joined(title: str, sections: Sequence[Section]) -> Section:
    items = [item for section in sections for item in section.items]
    return Section(title, items, [note for section in sections for note in section.notes])


@contextmanager
def styled() -> Iterator[None]:
    """Figures are to be made and rendered within this."""
    with mpl.rc_context(_STYLE):
        yield


def figure(width: float = 4.6, height: float = 3.3, scale: bool = False, **subplot: Any) -> tuple[Figure, Any]:
    """One pair of axes, with room for a colour `scale`. Margins are fixed: a layout engine would draw it all twice."""
    made = Figure((width, height))
    made.subplots_adjust(0.86 / width, 0.5 / height, 1 - (1.0 if scale else 0.36) / width, 1 - 0.14 / height)
    return made, made.add_subplot(**subplot)


def colour_scale(axes: Axes, shaded: Any, text: str, logarithmic_unit: str = "") -> None:
    made: Any = axes.figure
    width, height = made.get_size_inches()
    bar = made.colorbar(shaded, made.add_axes((1 - 0.88 / width, 0.6 / height, 0.11 / width, 1 - 0.85 / height)))
    bar.set_label(text, labelpad=3)
    bar.outline.set_visible(False)
    bar.minorticks_off()
    bar.ax.tick_params(labelsize=8.5, pad=2, length=2)
    if logarithmic_unit:
        bar.formatter = EngFormatter(logarithmic_unit)


def attempted(title: str, items: Callable[[], Sequence[Item]]) -> Section:
    """A section that needs solves of its own. If one fails, the rest of the report is still worth having."""
    try:
        return Section(title, items())
    except (InputError, SolveError) as error:
        return Section(title, notes=[f"This could not be computed: {error}"])


def label(name: str, unit: str, magnitude: float) -> tuple[float, str]:
    """The size of the unit in which to plot values of about this magnitude, and the axis's label."""
    size, symbol = units.readable(magnitude, unit)
    words = name.replace("_", " ")
    return size, f"{words} ({symbol})" if symbol else words


def logarithmic(axes: Axes, which: str, unit: str = "") -> None:
    """A logarithmic x or y axis, labelled with SI prefixes."""
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    low, high = axis.get_view_interval()
    steps: Any = (1.0,) if high > 200 * low else (1.0, 2.0, 5.0) if high > 4 * low else "all"
    is_crowded = which == "x" and high >= 2e5 * low  # More than six labels do not fit side by side.
    axis.set_major_locator(LogLocator(subs=steps, numticks=5 if is_crowded else 7))
    axis.set_major_formatter(EngFormatter(unit) if unit else "{x:g}")
    axis.set_minor_locator(NullLocator())
    axes.grid(True)


def render(
    title: str,
    sections: Sequence[Section],
    summary: str = "",
    warnings: Sequence[str] = (),
    whole: bool = True,
    verdict: str = "",
) -> str:
    """A whole page, or a fragment for a notebook. The `verdict` stands out above the rest. Every text is escaped."""
    texts = {"title": title, "verdict": verdict, "summary": summary, "warnings": warnings}
    return template("page.html").render(texts, sections=sections, whole=whole)


def template(name: str) -> Template:
    return _environment().get_template(name)


@cache
def _environment() -> Environment:
    loader = PackageLoader("emdesign.report", ".")
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
