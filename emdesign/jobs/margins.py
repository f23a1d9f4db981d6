"""A study's build limits, as the optimiser's known constraints."""

import numpy as np

from emdesign.arrays import Array
from emdesign.study.definition import Definition

# Designs that are asked for the limits' names, since some limits belong to some designs only.
SAMPLED_DESIGNS = 24
# Stands for a margin that is infinite.
AMPLE = 1e3
# Designs whose margins are kept. Each search of a forecast starts from the optima of the last.
REMEMBERED = 20_000


class BuildMargins:
    """Designs (n, d) → margins (n, limits), for the limits that the variables move. NaN where there is no answer."""

    def __init__(self, study: Definition) -> None:
        self.study = study
        self._known: dict[tuple[float, ...], list[float]] = {}
        unit = np.random.default_rng(0).random((SAMPLED_DESIGNS, len(study.space.axes)))
        sample = [found for found in self._by_name(study.space.spread(unit)) if found]
        names = dict.fromkeys(name for found in sample for name in found)
        self.names = [name for name in names if len({found.get(name) for found in sample}) > 1]

    def __call__(self, designs: Array) -> Array:
        if len(self._known) > REMEMBERED:
            self._known.clear()
        rows = list(map(tuple, designs.tolist()))
        if new := list(set(rows).difference(self._known)):
            for row, found in zip(new, self._by_name(np.array(new)), strict=True):
                # A limit that a design does not have is amply met. One that has none is too far gone to tell.
                self._known[row] = [found.get(name, 1.0 if found else np.nan) for name in self.names]
        return np.minimum(np.reshape([self._known[row] for row in rows], (len(rows), len(self.names))), AMPLE)

    def _by_name(self, designs: Array) -> list[dict[str, float]]:
        return [self.study.subject.margins(values) for values in self.study.space.values_of_rows(designs)]
