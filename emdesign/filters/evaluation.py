"""One design of a filter, solved."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.filters.batch import Batch
from emdesign.filters.coupling_costs import CouplingCost, coupling_costs, small_coupling_costs, small_couplings
from emdesign.filters.emission_spectrum import EmissionSpectrum, spectrum_of
from emdesign.filters.tolerances import Spread, extremes
from emdesign.network.circuit import Circuit
from emdesign.network.parts import Mutual
from emdesign.operation.circuit_export import Design
from emdesign.operation.operation import Operation
from emdesign.study.parameters import spelling
from emdesign.study.settings import MOST_FREQUENCIES
from emdesign.study.subject import Evaluation, ModelOutput

if TYPE_CHECKING:
    from emdesign.filters.subject import FilterSubject


@dataclass
class FilterEvaluation(Evaluation):
    """The evaluation of a filter. `operations` holds the modelled parts, by name."""

    subject: "FilterSubject" = field(repr=False)
    solved: ModelOutput = field(repr=False)
    _operations: Callable[[], dict[str, Operation]] = field(repr=False)

    @property
    def operations(self) -> dict[str, Operation]:
        return self._operations()

    @cached_property
    def batch(self) -> Batch:
        """This design alone, with its parts known at the metrics' frequencies."""
        return self.subject.batch(self.values, self.solved)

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

    @cached_property
    def over_band(self) -> Batch:
        """As `batch`, with its parts known throughout [band], and at the ends of their permeability's tolerance."""
        figures = self.subject.figures
        if figures.layout.wound and not figures.permeability:
            return self.batch
        nodes, parts = figures.band_nodes(), figures.parts
        vectors = {p.name: p.vectors(self.operations[p.name], nodes, figures.permeability)[None] for p in parts}
        return self.subject.batch(self.values, self.solved, vectors, {part.name: part.layout(nodes) for part in parts})

    def under_tolerances(self, frequency: Array) -> Array | None:
        """(samples, F, ports, ports) within [band], at the tolerances' corners and between them, if there are any."""
        figures = self.subject.figures
        if not figures.has_tolerances(self.values):
            return None
        spread = Spread(self.over_band, figures.permeability, lambda _: {})
        return spread.filters(extremes(spread.parts)[None]).scattering(frequency)

    def couplings(self) -> list[CouplingCost]:
        """Between its placed parts, and those that the netlist states, with the one that costs most first."""
        return coupling_costs(self.subject.figures, self.batch)

    @cached_property
    def small_coupling_costs(self) -> dict[tuple[str, str], float]:
        """For each two parts that are taken as far apart, the decibels that a coupling of 1 % would cost."""
        return small_coupling_costs(self.subject.figures, self.batch, self._small_couplings)

    def with_small_couplings(self, frequency: Array) -> Iterator[tuple[tuple[str, str], Array]]:
        """Each such pair, and S (2, F, ports, ports) within [band] with that coupling of either sign."""
        for pair, mutual in self._small_couplings.items():
            yield pair, Circuit((*self.over_band.parts, mutual), self.batch.netlist.ports).scattering(frequency)

    @cached_property
    def _small_couplings(self) -> dict[tuple[str, str], Mutual]:
        parts = {part.name: part for part in self.over_band.parts}
        return small_couplings(self.batch.netlist, parts, self.subject.layout.placed)

    @cached_property
    def _design(self) -> Design:
        return self.subject.design(self.values, self.level, self.operations)
