"""The loop's records: the cache of solves, the budget and the growing history."""

import numpy as np

from emdesign.arrays import Array
from emdesign.optimize.history import History
from emdesign.optimize.problem import Problem, Solver


class SolveCache:
    """Calls the solver at most once for a design, within the budget, and keeps the history."""

    def __init__(self, problem: Problem, solver: Solver, budget: int) -> None:
        self.problem, self.solver, self.left = problem, solver, budget
        self.count = 0
        self._solved = np.array([variable.solved for variable in problem.variables], bool)
        self._cache: dict[tuple[int, bytes], Array] = {}
        self._recorded: set[tuple[int, bytes]] = set()
        none = np.empty((0, 1))
        designs, outputs = np.empty((0, len(problem.variables))), np.empty((0, problem.outputs))
        self._columns = History(np.empty(0, int), designs, outputs, none, none, np.empty(0, bool)).columns()

    @property
    def history(self) -> History:
        return History(*(column[: len(self._recorded)] for column in self._columns))

    def solve(self, level: int, designs: Array) -> tuple[Array, Array]:
        """The leading designs that the budget allows, and their outputs."""
        buildable = self.problem.buildable(designs) if self.problem.buildable else np.ones(len(designs), bool)
        keys = _keys(level, designs[:, self._solved])
        new: dict[tuple[int, bytes], int] = {}
        for row, key in enumerate(keys):
            if buildable[row] and key not in self._cache and key not in new:
                if level == self.problem.last and len(new) == self.left:
                    designs, keys = designs[:row], keys[:row]
                    break
                new[key] = row
        rows = list(new.values())
        if rows:
            self._cache.update(zip(new, _blank_failures(self.solver(level, designs[rows])), strict=True))
            self.count += len(rows)
            self.left -= len(rows) * (level == self.problem.last)
        outputs = np.full((len(designs), self.problem.outputs), np.nan)
        for row in np.flatnonzero(buildable[: len(designs)]).tolist():
            outputs[row] = self._cache[keys[row]]
        paid = np.zeros(len(designs), bool)
        paid[rows] = True
        self._record(level, designs, outputs, paid)
        return designs, outputs

    def adopt(self, level: int, designs: Array, outputs: Array) -> tuple[Array, Array]:
        outputs = _blank_failures(outputs)
        self._cache.update(zip(_keys(level, designs[:, self._solved]), outputs, strict=True))
        self._record(level, designs, outputs, np.zeros(len(designs), bool))
        return designs, outputs

    def _record(self, level: int, designs: Array, outputs: Array, paid: Array) -> None:
        start, rows = len(self._recorded), []
        for row, key in enumerate(_keys(level, designs)):
            if key not in self._recorded:
                self._recorded.add(key)
                rows.append(row)
        if not rows:
            return
        designs, outputs = designs[rows], outputs[rows]
        good = ~np.isnan(outputs).any(axis=1)
        # A failed design has no criteria, so they are not asked for; before the first success their widths are unknown.
        found = self.problem.criteria(designs[good], outputs[good]) if good.any() else None
        criteria = [np.full((len(rows), each.shape[1]), np.nan) for each in found or self._columns[3:5]]
        for whole, part in zip(criteria, found or (), strict=False):
            whole[good] = part
        block = [np.full(len(rows), level), designs, outputs, *criteria, paid[rows]]
        self._columns = [_append(column, start, new) for column, new in zip(self._columns, block, strict=True)]


def _append(buffer: Array, used: int, rows: Array) -> Array:
    """Write rows after the used ones. The buffer doubles when full, so that a long run stays linear in time."""
    if buffer.shape[1:] != rows.shape[1:]:
        buffer = np.full((used, *rows.shape[1:]), np.nan)
    if used + len(rows) > len(buffer):
        buffer = np.concatenate([buffer[:used], np.empty((used + len(rows), *rows.shape[1:]), buffer.dtype)])
    buffer[used : used + len(rows)] = rows
    return buffer


def _keys(level: int, designs: Array) -> list[tuple[int, bytes]]:
    # Adding zero turns −0.0 into 0.0.
    return [(level, design.tobytes()) for design in designs + 0.0]


def _blank_failures(outputs: Array) -> Array:
    return np.where(np.isfinite(outputs).all(axis=1, keepdims=True), outputs, np.nan)
