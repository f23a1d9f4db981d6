"""The decibels that each coupling of one design costs, and that a small one would cost where none is known."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from emdesign.arrays import Array
from emdesign.filters.batch import Batch
from emdesign.filters.couplings import coupled_inductance, mutual_between
from emdesign.filters.kinds import LUMPED
from emdesign.filters.metrics import FilterMetrics
from emdesign.filters.netlist import Netlist
from emdesign.network.parts import Mutual, Part

SMALL_COUPLING = 0.01  # as between two film capacitors that stand face to face, some 25 mm apart
_USUAL_ESL = 10e-9  # H, for a capacitor that is given none
_MOST_TRIED = 16  # parts, those on a port first: 120 pairs


@dataclass(frozen=True)
class CouplingCost:
    """One coupling of a design. The costs are in decibels of its least margin, or else of its first metric.

    Attributes:
        parts: The names of the two.
        mutual_inductance: In henries, at 1 MHz.
        cost: What the design would gain without it. It is negative where it cancels another, or a part's ESL.
        alone: What it would cost if it were the only coupling.
    """

    parts: tuple[str, str]
    mutual_inductance: float
    cost: float
    alone: float


def judged_metrics(figures: FilterMetrics) -> list[str]:
    """The metrics of which the least is what a coupling is judged by."""
    return figures.margins or [*figures.measures, *figures.emissions][:1]


def coupling_costs(figures: FilterMetrics, batch: Batch) -> list[CouplingCost]:
    """Of the placed parts and the netlist's own couplings in a `batch` of one design, the dearest first."""
    placed, stated = list(combinations(figures.layout.placed, 2)), batch.netlist.couplings
    count, named = len(placed) + len(stated), {part.name: part for part in batch.parts}
    if not count:
        return []
    pairs = placed + [(pair.parts[0].name, pair.parts[1].name) for pair in stated]
    inductances = [batch.inductances.of_layout(*pair) for pair in placed]
    inductances += [pair.inductance(batch.values, named) for pair in stated]

    # (designs, couplings): with all, with none, with all but each one, and with each alone.
    present = np.vstack([np.ones(count), np.zeros(count), 1 - np.eye(count), np.eye(count)])
    varied = batch.take(np.zeros(len(present), int))
    values = dict(varied.values)
    for pair, is_present in zip(stated, present.T[len(placed) :], strict=True):
        values |= {pair.entry.key(key): is_present * pair.entry.get(values, key) for key in pair.entry.parameters}
    board = varied.board and varied.board.scaled(dict(zip(placed, present.T, strict=False)))
    margins = _least(figures, replace(varied, values=values, board=board))
    (with_all, with_none), without_each, each_alone = np.split(margins, [2, 2 + count])
    columns = zip(pairs, inductances, without_each - with_all, with_none - each_alone, strict=True)
    found = [
        CouplingCost(pair, np.ravel(mutual).item(), float(cost), float(alone)) for pair, mutual, cost, alone in columns
    ]
    return sorted(found, key=lambda each: (-round(each.cost, 1), -round(each.alone, 1), -abs(each.mutual_inductance)))


def small_couplings(
    netlist: Netlist, parts: Mapping[str, Part], placed: Collection[str]
) -> dict[tuple[str, str], Mutual]:
    """One for each two parts whose coupling is not known, as a batch of two designs: of either sign."""
    inductances = {}
    for entry in sorted(netlist.entries, key=lambda entry: not set(entry.nodes) & set(netlist.ports)):
        if entry.modelled or entry.kind in LUMPED or (entry.measured and entry.measured.has_two_terminals):
            inductances[entry.name] = coupled_inductance(parts[entry.name]).item() or _USUAL_ESL * entry.is_capacitor
    tried = [name for name, inductance in inductances.items() if inductance][:_MOST_TRIED]
    known = [{entry.name for entry in pair.parts} for pair in netlist.couplings]
    known.append(set(placed))
    found = {}
    for one, other in combinations([entry.name for entry in netlist.entries if entry.name in tried], 2):
        if not any({one, other} <= each for each in known):
            size = SMALL_COUPLING * np.sqrt(inductances[one] * inductances[other])
            found[one, other] = mutual_between("", parts[one], parts[other], size * np.array([[1.0], [-1.0]]))
    return found


def small_coupling_costs(
    figures: FilterMetrics, batch: Batch, trials: Mapping[tuple[str, str], Mutual]
) -> dict[tuple[str, str], float]:
    """What each of the `small_couplings` would cost a `batch` of one design, at its worse sign, the dearest first."""
    nominal = _least(figures, batch)[0]
    costs = {}
    for pair, mutual in trials.items():
        assert isinstance(mutual.inductance, np.ndarray)
        signs = (replace(batch, added=(replace(mutual, inductance=each),)) for each in mutual.inductance)
        costs[pair] = float(nominal - min(_least(figures, each)[0] for each in signs))
    return dict(sorted(costs.items(), key=lambda item: -item[1]))


def _least(figures: FilterMetrics, batch: Batch) -> Array:
    """(n,), the higher the better. It is NaN if there is nothing to judge by."""
    found = list(figures.judge(batch, judged_metrics(figures), rough=False).values())
    return np.min(found, axis=0) if found else np.full(batch.size, np.nan)
