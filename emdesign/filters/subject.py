"""A study of a filter."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from emdesign.errors import BuildError, InputError
from emdesign.filters.batch import Batch
from emdesign.filters.board import CORRECTION, Board
from emdesign.filters.entry import MAIN
from emdesign.filters.evaluation import FilterEvaluation
from emdesign.filters.kinds import SOURCES
from emdesign.filters.layout import Layout
from emdesign.filters.level import CHECK, DEFAULT, FilterLevel, warnings_of
from emdesign.filters.metrics import DISCHARGE, WORST, FilterMetrics
from emdesign.filters.modelled import Modelled
from emdesign.filters.netlist import Netlist
from emdesign.filters.reduction import reduction
from emdesign.filters.safety import NEVER
from emdesign.filters.settings import FilterTable
from emdesign.filters.varied import check_varied, varied_names
from emdesign.network.parts import Block
from emdesign.operation import metrics
from emdesign.operation.circuit_export import Design, ModelledPart, circuit_exporters
from emdesign.operation.operation import Operation
from emdesign.operation.subject import SLOW, check_saturation_known
from emdesign.study.document import Document
from emdesign.study.parameters import Values, read_settings
from emdesign.study.settings import Band
from emdesign.study.subject import Evaluation, Level, Metrics, MetricTraits, ModelOutput, Reduction, Subject


@dataclass(frozen=True)
class CircuitTraits:
    """The `MetricTraits` of a metric of the whole filter."""

    signed: bool = False
    ceiling: float | None = None


class FilterSubject(Subject):
    def __init__(self, document: Document, folder: Path, band: Band) -> None:
        super().__init__(document, folder, band)
        table = read_settings(FilterTable, "[filter]", document["filter"], folder)
        self.netlist = Netlist(table, folder)
        originals = [entry for entry in self.netlist.entries if entry.modelled and entry.name == entry.original]
        if "component" in document and not any(entry.kind == MAIN for entry in originals):
            raise InputError(
                'no part uses [component]. Under [filter.parts], write L1 = { kind = "component", nodes = … }.'
            )
        self.parts = [Modelled(entry, document, folder, band) for entry in originals]
        self.layout = Layout(table, self.netlist, self.parts, varied_names(document))
        self.figures = FilterMetrics(table, self.netlist, self.parts, self.layout, folder, band)
        self.parameters = self.netlist.parameters | self.layout.parameters
        self.given = self.netlist.given | self.layout.given
        for part in self.parts:
            self.parameters |= part.parameters
            self.given |= {part.keys[name]: value for name, value in part.subject.given.items()}
            self.calibration = self.calibration or part.subject.calibration
        check_varied(document, self.netlist.places, self.parameters)
        defaults = {part.subject.default_model for part in self.parts}
        is_checked = bool(self.layout.wound) and self.layout.couples
        # A layout's default is the quick model, which a part's own default of "fe3d" would not stand for.
        self.default_model = (
            defaults.pop() if len(defaults) == 1 and not (is_checked and CHECK in defaults) else DEFAULT
        )
        has_analytic = any("analytic" in part.subject.models for part in self.parts)
        self.default_levels = ("analytic", self.default_model) if has_analytic else (self.default_model,)
        self.default_levels += (CHECK,) * (is_checked and bool(self.layout.mutuals) and not self.layout.has_metal)

    def metrics(self, values: Values) -> dict[str, str]:
        for part in self.parts:
            part.check_nodes(values)
        own = [(name, each.unit) for part in self.parts for name, each in part.metrics(values).items()]
        listed = [*self.figures.units(values), *own]
        of_parts = {key for part in self.parts for key in part.keys.values()}
        seen = set[str]()
        for name in (*self.netlist.parameters, *self.layout.parameters, *of_parts, *(name for name, _ in listed)):
            if name.casefold() in seen:
                raise InputError(f"the name {name} would mean two things. Rename the part or the metric.")
            seen.add(name.casefold())
        return dict(listed)

    def traits(self, values: Values) -> Mapping[str, MetricTraits]:
        own = dict.fromkeys([DISCHARGE, WORST + DISCHARGE], CircuitTraits(ceiling=NEVER))
        own |= {prefix + name: CircuitTraits(signed=True) for name in self.figures.readings for prefix in ("", WORST)}
        own |= dict.fromkeys(self.layout.mutuals, CircuitTraits(signed=True))
        return own | {name: each for part in self.parts for name, each in part.metrics(values).items()}

    def implied(self, values: Values) -> dict[str, Any]:
        of_parts = ((part, part.subject.implied(part.own(values))) for part in self.parts)
        return {part.keys[name]: value for part, implied in of_parts for name, value in implied.items()}

    def level(self, name: str) -> FilterLevel:
        return FilterLevel(name, self.figures)

    def costly(self, level: Level) -> dict[str, bool]:
        """Those of the parts are printed only when asked for."""
        of_parts = {part.metric_key(name): False for part in self.parts for name in metrics.COSTLY}
        return of_parts | dict.fromkeys(self.figures.spread, level.seconds < SLOW)

    def complete(self, given: Collection[str]) -> None:
        self.netlist.complete(given)
        for part in self.parts:
            part.subject.complete([name for name, key in part.keys.items() if key in given])

    def check_goals(self, wanted: Collection[str], level: Level, space: Any) -> None:
        for part in self.parts:
            if isinstance(level, FilterLevel) and part.metric_key("saturation_current") in wanted:
                check_saturation_known(space, part.parameters)

    def check(self, values: Values) -> None:
        self.netlist.check(values)
        for part in self.parts:
            part.check(values)
        self.layout.check(values)

    def margins(self, values: Values) -> dict[str, float]:
        own = {name: margin for part in self.parts for name, margin in part.margins(values).items()}
        return own | self.layout.margins(values)

    def finish(self, values: Values, solved: ModelOutput) -> ModelOutput:
        results = solved.results
        bought_only = not self.parts and any(value is not None for value in results.values())
        if bought_only or any(part.stored not in results for part in self.parts):
            return solved  # A model of the user's own gave the metrics themselves.
        names = [name for name, _ in self.figures.units(values) if name in results or name not in self.figures.spread]
        batch = self.batch(values, solved)
        found = self.figures.compute(names, {**values, **results}, batch)
        own = {
            name: value for name, value in results.items() if not isinstance(value, np.ndarray) and name not in found
        }
        numbers = {name: float(value[0]) if abs(value[0]) < NEVER else None for name, value in found.items()}
        notes = self.figures.notes(batch)
        if not results.keys() & self.figures.spread:
            notes += self.figures.fragility(batch)
        return ModelOutput(numbers | own, tuple(dict.fromkeys([*solved.warnings, *notes])))

    def batch(self, values: Values, solved: ModelOutput, vectors: Values | None = None, layouts: Any = None) -> Batch:
        """One design alone. Its parts are as `solved`, unless other `vectors` and their `layouts` are given."""
        vectors = vectors or {part.name: solved.results[part.stored][None] for part in self.parts}
        values = {**values, **self.layout.components(values, solved.results)}
        if CORRECTION in solved.results:
            values[CORRECTION] = solved.results[CORRECTION][None]
        return self.figures.batch(1, values, vectors, layouts or self.figures.layouts_of(vectors)).sole

    def _passive_board(self, values: Values, solved: ModelOutput) -> Board | None:
        """The design's board, if it has a layout. Raises `BuildError` if that is not passive."""
        if not self.layout:
            return None
        batch = self.batch(values, solved)
        if not batch.inductances.is_passive[0]:
            raise BuildError(batch.inductances.fault())
        return batch.board

    def evaluate(self, values: Values, level: Level) -> Evaluation:
        self.check(values)
        if not isinstance(level, FilterLevel):
            return super().evaluate(values, level)
        if np.ndim(values.get("frequency", 0)):
            raise InputError(
                "a filter's operating point has one frequency. For its response over [band], read .network."
            )
        operations = level.operations(values)
        return self._evaluation(values, level, level.solved(values, (), operations), lambda: operations)

    def evaluate_again(self, values: Values, level: Level, solved: ModelOutput) -> Evaluation:
        if not (isinstance(level, FilterLevel) and level.checks):
            return self.evaluate(values, level)
        return self._evaluation(values, level, solved, cache(lambda: level.operations(values)))

    def _evaluation(
        self, values: Values, level: FilterLevel, solved: ModelOutput, operations: Callable[[], dict[str, Operation]]
    ) -> FilterEvaluation:
        self._passive_board(values, solved)
        finished, names = self.finish(values, solved), self.figures.spread
        results, warnings = dict(finished.results), list(finished.warnings)

        @cache
        def spread() -> Values:
            if self.figures.permeability:
                return self.finish(values, level.solved(values, names, operations())).results
            return self.finish(values, ModelOutput(solved.results | dict.fromkeys(names))).results

        def compute(name: str) -> Any:
            if name in names:
                return spread()[name]
            part = next(part for part in self.parts if name in part.metrics(values))
            value = metrics.value(part.metrics(values)[name], operations()[part.name])
            warnings[:] = dict.fromkeys([*warnings, *warnings_of(operations())])
            return value

        known = Metrics(self.metrics(values), compute, results)
        return FilterEvaluation(self, values, level, known, warnings, solved, operations)

    def design(self, values: Values, level: Level, operations: dict[str, Operation] | None = None) -> Design:
        if not isinstance(level, FilterLevel):
            raise InputError(f"{level.name} gives no S-parameters. Choose a built-in model.")
        self.check(values)
        netlist, own = self.netlist.chosen(values)
        solved = operations or level.operations(values)
        modelled = (entry for entry in netlist.entries if entry.modelled)
        placed = {entry.name: ModelledPart(entry.name, entry.nodes, solved[entry.original]) for entry in modelled}
        parts = netlist.parts(own, lambda entry: placed[entry.name].block)
        listed: list[Any] = [placed[part.name] if isinstance(part, Block) else part for part in parts]
        sources = tuple(entry.source(own) for entry in netlist.entries if entry.kind in SOURCES)
        if self.layout and (board := self._passive_board(values, level.solved(values, (), solved))):
            listed += [board.of_one, *board.capacitances(netlist)]
        return Design(tuple(listed), netlist.ports, level.name, self.band, sources=sources)

    def network(self, values: Values, level: Level) -> Any:
        return self.design(values, level).network()

    def exporters(self) -> dict[str, Callable[[Values, Any, Path, str], None]]:
        solids = dict.fromkeys((".step", ".stp"), self._step) if self.layout.placed else {}
        return circuit_exporters(self.design) | solids

    def _step(self, values: Values, level: Level, path: Path, title: str) -> None:
        from emdesign.solvers.export import write_step

        self.check(values)
        mounting, poses = self.layout.of_design(values)
        write_step(mounting.solids(poses), path)

    def reduction(self, wanted: tuple[str, ...], space: Any) -> Reduction:
        plain = super().reduction(wanted, space)

        def finished(design: Values, solved: ModelOutput) -> Any:
            return plain.outputs(design, self.finish(space.values(design), solved))

        return replace(reduction(self.figures, wanted, space), otherwise=replace(plain, outputs=finished))
