"""The keys of many designs, as arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.study.space import Space

_NODES = 40  # at which a figure of a continuous variable is tabulated

Tables = dict[tuple[str, Callable[[Any], Any]], tuple[Array, Array]]


class DesignColumns:
    """The `Columns` of designs (n, d). `tables` keeps the figures of each variable's values from call to call."""

    def __init__(self, space: Space, designs: Array, tables: Tables) -> None:
        self.space, self.count, self._tables = space, len(designs), tables
        self._values = space.columns(designs)

    def get(self, name: str, default: Any = None) -> Any:
        space = self.space
        return self._values[name] if name in space.axes or name in space.links or name in space.fixed else default

    def places(self, name: str) -> Array:
        """(n,): of each design's value among a key's options."""
        return self._values[name].astype(int) if name in self.space.axes else np.zeros(self.count, int)

    def of(self, name: str, figures: Callable[[Any], Any]) -> Any:
        if (value := self.get(name)) is None:
            return None
        if name not in self.space.axes:
            return np.vectorize(figures)(value) if name in self.space.links else figures(value)
        axis = self.space.axes[name]
        if (name, figures) not in self._tables:
            variable = axis.variable
            nodes = np.array(variable.values or np.linspace(variable.low, variable.high, _NODES))
            rows = np.array([figures(each) for each in axis.options or nodes])
            self._tables[name, figures] = nodes, rows.T.copy()
        nodes, table = self._tables[name, figures]
        return table.take(self.places(name), axis=-1) if axis.labels else np.interp(value, nodes, table)
