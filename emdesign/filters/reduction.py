"""What the surrogates model of a filter: its modelled parts' behaviour, and those of their metrics that are needed.

The outputs are a zero, which a failed solve lacks even where nothing follows, then the metrics, each part's vectors
and a layout's correction.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError, InputError
from emdesign.filters.board import CORRECTION
from emdesign.filters.entry import LOOP
from emdesign.filters.layout import Layout
from emdesign.filters.metrics import FilterMetrics
from emdesign.study.parameters import Values
from emdesign.study.space import Space
from emdesign.study.subject import ModelOutput, Reduction, as_number

_AT_ONCE = 256  # designs
_ROUGH_SHAPES = 3  # each costs a stored field, which takes longer than a rough solve
_NANO = 1e-9  # H: the unit in which a correction is of the order of the other outputs


class SolvedShapes:
    """The placed modelled parts of the designs that have been solved.

    The quick model of a layout needs a part's field, and a search cannot wait for one at every size that it tries. So
    the nearest solved design lends its parts. Of the designs that only a rough model has solved, a few serve.
    """

    def __init__(self, layout: Layout, space: Space, solved: Collection[str]) -> None:
        self._layout, self._space = layout, space
        self._axes = {name: axis for name, axis in space.axes.items() if name in solved}
        self._spans = np.array([axis.variable.high - axis.variable.low or 1.0 for axis in self._axes.values()])
        self._known: dict[tuple[float, ...], dict[str, Any]] = {}

    def add(self, design: Values, solved: ModelOutput) -> None:
        point = tuple(axis.place(design[name]) for name, axis in self._axes.items())
        is_rough = CORRECTION not in solved.results
        if not is_rough or (point not in self._known and len(self._known) < _ROUGH_SHAPES):
            self._known[point] = self._layout.components(self._space.values(design), solved.results)

    def nearest(self, numbers: Values, size: int) -> dict[str, Any]:
        """As `Layout.components`, for designs whose variables are the `numbers`, each (size,)."""
        known = list(self._known.values())
        if len(known) == 1:
            return known[0]
        points = np.column_stack([np.broadcast_to(numbers[name], size) for name in self._axes])
        rows = np.square((points[:, None] - list(self._known)) / self._spans).sum(-1).argmin(1)
        return {key: np.array([each[key] for each in known], object)[rows] for key in known[0]}


def reduction(figures: FilterMetrics, wanted: tuple[str, ...], space: Space) -> Reduction:
    board, choices = figures.layout, figures.netlist.choices
    solving = _behind(space, (key for part in figures.parts for key in part.keys.values()))
    shaping = [entry.key(key) for entry in figures.netlist.entries if entry.name in board.placed for key in LOOP]
    moving = _behind(space, [*board.parameters, *shaping, *(key for key in choices if choices[key] in board.placed)])
    reshaped = space.axes.keys() & (solving | _behind(space, [*choices, *board.shape_keys(figures.netlist)]))
    # A move shifts no resonance that a few frequencies could miss.
    only_moves = (
        space.axes.keys() <= _behind(space, board.pose_keys) - _behind(space, figures.netlist.parameters) - reshaped
    )
    shapes = SolvedShapes(board, space, solving)
    # A search knows a word by its place among the variable's.
    worded = (key for key in (*choices, *board.parameters) if key in space.axes and space.axes[key].labels)
    words = {key: np.array(space.axes[key].labels, str) for key in worded}

    middle = space.values(space.middle)
    known = {name: each for part in figures.parts for name, each in part.metrics(middle).items()}
    needed = {*wanted, *(key for name in wanted for key in figures.sources(name))}
    names = [name for name in known if name in needed]
    logged = np.array([not known[name].signed for name in names], bool)
    variants = 3 if figures.permeability and set(wanted) & set(figures.spread) else 1
    parts = figures.parts if len(figures.nodes) else []
    layouts = [figures.layouts[part.name] for part in parts]
    ends = np.cumsum([1, len(names), *(variants * layout.size(layout.least) for layout in layouts)])
    count = board.windings if board.wound else 0

    def outputs(design: Values, solved: ModelOutput) -> Array:
        if any(part.stored not in solved.results for part in parts):
            raise InputError('auto tunes a filter on the built-in models only. Set method = "expected-improvement".')
        own = np.array([as_number(solved.results[name], known[name]) for name in names], float)
        with np.errstate(invalid="ignore"):
            own[logged] = np.log(own[logged] + 1e-30)
        stored = [(layout, solved.results[part.stored][:variants]) for part, layout in zip(parts, layouts, strict=True)]
        vectors = (layout.shortened(each) for layout, some in stored for each in some)
        correction = solved.results.get(CORRECTION, np.zeros((count, count))) / _NANO
        if board.wound:
            shapes.add(design, solved)
        return np.concatenate([[0.0], own, *vectors, correction.ravel()])

    def metrics(numbers: Values, outputs: Array, rough: bool = False) -> dict[str, Array]:
        if len(outputs) > _AT_ONCE:
            halves = [
                metrics({name: v[rows] if np.ndim(v) else v for name, v in numbers.items()}, outputs[rows], rough)
                for rows in np.array_split(np.arange(len(outputs)), 2)
            ]
            return {name: np.concatenate([half[name] for half in halves]) for name in halves[0]}
        _, own, *flat, correction = np.split(np.ascontiguousarray(outputs), ends, axis=1)
        found = {name: np.exp(value) if log else value for name, value, log in zip(names, own.T, logged, strict=True)}
        flat = [each[:1] if (each == each[:1]).all() else each for each in flat]
        vectors = {
            part.name: each.reshape(len(each), variants, each.shape[1] // variants)
            for part, each in zip(parts, flat, strict=True)
        }
        values = {**numbers, **{key: each[np.rint(numbers[key]).astype(int)] for key, each in words.items()}}
        if board.wound:
            values |= shapes.nearest(numbers, len(outputs))
            values[CORRECTION] = _NANO * correction.reshape(-1, count, count)
        batch = replace(figures.batch(len(outputs), values, vectors), at_a_glance=rough and only_moves)
        return found | figures.compute(wanted, found, batch, rough)

    unsolved = frozenset(space.axes) - solving
    size = int(ends[-1]) + count**2
    smooth = Reduction(size, outputs, metrics, unsolved, partial(metrics, rough=True), checked=unsolved & moving)
    return replace(smooth, margins=_clearances(board, space)) if board.mutuals and not reshaped else smooth


def _clearances(layout: Layout, space: Space) -> Callable[[Array], Array] | None:
    """The margins of designs (n, d) whose parts keep their shapes, if those can be built at all."""
    try:
        mounting, _ = layout.of_design(space.values(space.middle))
    except BuildError:
        return None

    def margins(designs: Array) -> Array:
        found = layout.clearances(mounting, layout.poses(space.columns(designs), len(designs)))
        return np.column_stack(np.broadcast_arrays(*found.values()))

    return margins


def _behind(space: Space, keys: Iterable[str]) -> set[str]:
    """These parameters, and all that they are linked to."""
    found = set(keys)
    for name, link in reversed(space.links.items()):
        found |= link.names if name in found else set()
    return found
