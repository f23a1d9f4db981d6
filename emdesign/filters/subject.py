"""A study of a filter."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.filters.batch import Batch
from emdesign.filters.behaviour import frequency_nodes
from emdesign.filters.couplings import COUPLING_FREQUENCY
from emdesign.filters.emission_spectrum import EmissionSpectrum, spectrum_of
from emdesign.filters.entry import MAIN
from emdesign.filters.kinds import SOURCES
from emdesign.filters.level import DEFAULT, FilterLevel, warnings_of
from emdesign.filters.metrics import DISCHARGE, WORST, FilterMetrics
from emdesign.filters.modelled import Modelled
from emdesign.filters.netlist import Netlist
from emdesign.filters.reduction import reduction
from emdesign.filters.safety import NEVER
from emdesign.filters.settings import FilterTable
from emdesign.filters.tolerances import Spread, extremes
from emdesign.network.parts import Block
from emdesign.operation import metrics
from emdesign.operation.circuit_export import Design, ModelledPart, circuit_exporters
from emdesign.operation.operation import Operation
from emdesign.operation.subject import SLOW, check_saturation_known
from emdesign.study.document import Document
from emdesign.study.parameters import Values, read_settings, spelling
from emdesign.study.settings import MOST_FREQUENCIES, Band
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
        self.figures = FilterMetrics(table, self.netlist, self.parts, folder)
        self.parameters, self.given = dict(self.netlist.parameters), dict(self.netlist.given)
        for part in self.parts:
            self.parameters |= part.parameters
            self.given |= {part.keys[name]: value for name, value in part.subject.given.items()}
            self.calibration = self.calibration or part.subject.calibration
        defaults = {part.subject.default_model for part in self.parts}
        self.default_model = defaults.pop() if len(defaults) == 1 else DEFAULT
        has_analytic = any("analytic" in part.subject.models for part in self.parts)
        self.default_levels = ("analytic", self.default_model) if has_analytic else (self.default_model,)

    def metrics(self, values: Values) -> dict[str, str]:
        for part in self.parts:
            part.check_nodes(values)
        own = [(name, each.unit) for part in self.parts for name, each in part.metrics(values).items()]
        listed = [*self.figures.units(values), *own]
        of_parts = {key for part in self.parts for key in part.keys.values()}
        seen = set[str]()
        for name in (*self.netlist.parameters, *of_parts, *(name for name, _ in listed)):
            if name.casefold() in seen:
                raise InputError(f"the name {name} would mean two things. Rename the part or the metric.")
            seen.add(name.casefold())
        return dict(listed)

    def traits(self, values: Values) -> Mapping[str, MetricTraits]:
        own = dict.fromkeys([DISCHARGE, WORST + DISCHARGE], CircuitTraits(ceiling=NEVER))
        own |= {prefix + name: CircuitTraits(signed=True) for name in self.figures.readings for prefix in ("", WORST)}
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

    def margins(self, values: Values) -> dict[str, float]:
        return {name: margin for part in self.parts for name, margin in part.margins(values).items()}

    def finish(self, values: Values, solved: ModelOutput) -> ModelOutput:
        results = solved.results
        bought_only = not self.parts and any(value is not None for value in results.values())
        if bought_only or any(part.stored not in results for part in self.parts):
            return solved  # A model of the user's own gave the metrics themselves.
        names = [name for name, _ in self.figures.units(values) if name in results or name not in self.figures.spread]
        vectors = {part.name: results[part.stored][None] for part in self.parts}
        batch = self.figures.batch(1, values, vectors, self.figures.layouts_of(vectors))
        found = self.figures.compute(names, {**values, **results}, batch)
        own = {
            name: value for name, value in results.items() if not isinstance(value, np.ndarray) and name not in found
        }
        numbers = {name: float(value[0]) if abs(value[0]) < NEVER else None for name, value in found.items()}
        return ModelOutput(numbers | own, tuple(dict.fromkeys([*solved.warnings, *self.figures.notes(batch)])))

    def evaluate(self, values: Values, level: Level) -> Evaluation:
        self.check(values)
        if not isinstance(level, FilterLevel):
            return super().evaluate(values, level)
        if np.ndim(values.get("frequency", 0)):
            raise InputError(
                "a filter's operating point has one frequency. For its response over [band], read .network."
            )
        operations = level.operations(values)
        nominal = level.solved(values, (), operations)
        finished = self.finish(values, nominal)
        results, warnings = dict(finished.results), list(finished.warnings)
        spread = cache(lambda: self.finish(values, level.solved(values, self.figures.spread, operations)).results)

        def compute(name: str) -> Any:
            if name in self.figures.spread:
                return spread()[name]
            part = next(part for part in self.parts if name in part.metrics(values))
            value = metrics.value(part.metrics(values)[name], operations[part.name])
            warnings[:] = dict.fromkeys([*warnings, *warnings_of(operations)])
            return value

        return FilterEvaluation(
            self, values, level, Metrics(self.metrics(values), compute, results), warnings, operations, nominal
        )

    def design(self, values: Values, level: Level, operations: dict[str, Operation] | None = None) -> Design:
        if not isinstance(level, FilterLevel):
            raise InputError(f"{level.name} gives no S-parameters. Choose a built-in model.")
        self.check(values)
        netlist, own = self.netlist.chosen(values)
        solved = operations or level.operations(values)
        modelled = (entry for entry in netlist.entries if entry.modelled)
        placed = {entry.name: ModelledPart(entry.name, entry.nodes, solved[entry.original]) for entry in modelled}
        parts = netlist.parts(own, lambda entry: placed[entry.name].block)
        listed = (placed[part.name] if isinstance(part, Block) else part for part in parts)
        sources = tuple(entry.source(own) for entry in netlist.entries if entry.kind in SOURCES)
        return Design(tuple(listed), netlist.ports, level.name, self.band, sources=sources)

    def network(self, values: Values, level: Level) -> Any:
        return self.design(values, level).network()

    def exporters(self) -> dict[str, Callable[[Values, Any, Path, str], None]]:
        return circuit_exporters(self.design)

    def reduction(self, wanted: tuple[str, ...], space: Any) -> Reduction:
        solving = {key for part in self.parts for key in part.keys.values()}
        for name, link in reversed(space.links.items()):
            solving |= link.names if name in solving else set()
        smooth = reduction(self.figures, wanted, space.values(space.middle), frozenset(space.axes) - solving)
        plain = super().reduction(wanted, space)

        def finished(design: Values, solved: ModelOutput) -> Any:
            return plain.outputs(design, self.finish(space.values(design), solved))

        def with_part_numbers(compute: Callable[[Values, Array], dict[str, Array]]) -> Any:
            """A search knows a part number by its place among the variable's."""
            labels = {key: np.array(space.axes[key].labels, str) for key in self.netlist.choices if key in space.axes}
            return lambda numbers, outputs: compute(
                {**numbers, **{key: each[np.rint(numbers[key]).astype(int)] for key, each in labels.items()}}, outputs
            )

        return replace(
            smooth,
            metrics=with_part_numbers(smooth.metrics),
            rough_metrics=smooth.rough_metrics and with_part_numbers(smooth.rough_metrics),
            otherwise=replace(plain, outputs=finished),
        )


@dataclass
class FilterEvaluation(Evaluation):
    """The evaluation of a filter. `operations` holds the modelled parts, by name."""

    subject: FilterSubject = field(repr=False)
    operations: dict[str, Operation] = field(repr=False)
    solved: ModelOutput = field(repr=False)

    @property
    def batch(self) -> Batch:
        """This design alone, with its parts known at the metrics' frequencies."""
        vectors = {part.name: self.solved.results[part.stored][None] for part in self.subject.parts}
        return next(self.subject.figures.batch(1, self.values, vectors).alike())[1]

    def emission(self, metric: str) -> EmissionSpectrum:
        """The spectra behind one of the study's metrics of emission, by that metric's name."""
        emissions = self.subject.figures.emissions
        return spectrum_of(emissions[spelling("metric of emission", metric, emissions)], self.batch)

    def scattering(self, frequency: Array) -> Array:
        """The S-parameters for 50 Ω, as (frequencies, ports, ports), at each `frequency` in hertz."""
        frequency = np.array(frequency, float, ndmin=1)
        if (
            frequency.ndim > 1
            or not 0 < len(frequency) <= MOST_FREQUENCIES
            or not np.all((frequency >= 0) & (frequency < np.inf))
        ):
            raise InputError(f"frequency must be a flat array of 1 to {MOST_FREQUENCIES:,} finite values from 0 Hz up.")
        return self._design.scattering(frequency)

    @property
    def network(self) -> Any:
        return self._design.network()

    def under_tolerances(self, frequency: Array) -> Array | None:
        """(samples, F, ports, ports) at the tolerances' corners and between them, if there are any."""
        figures = self.subject.figures
        nodes = frequency_nodes([frequency[0], COUPLING_FREQUENCY], [(frequency[frequency > 0][0], frequency[-1])])
        if not figures.has_tolerances(self.values):
            return None
        vectors = {p.name: p.vectors(self.operations[p.name], nodes, figures.permeability)[None] for p in figures.parts}
        batch = figures.batch(1, self.values, vectors, {part.name: part.layout(nodes) for part in figures.parts})
        spread = Spread(next(batch.alike())[1], figures.permeability, lambda _: {})
        return spread.filters(extremes(spread.parts)[None]).scattering(frequency)

    @property
    def _design(self) -> Design:
        return self.subject.design(self.values, self.level, self.operations)
