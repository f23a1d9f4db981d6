"""The filter's parts that field models solve."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError, InputError
from emdesign.filters.behaviour import VectorLayout
from emdesign.filters.entry import MAIN, Entry
from emdesign.filters.places import PlaceTable
from emdesign.operation import metrics
from emdesign.operation.biased_permeability import permeability_share
from emdesign.operation.field_model import FieldModel
from emdesign.operation.operating_point import OperatingPoint
from emdesign.operation.operation import Operation
from emdesign.operation.subject import ComponentSubject
from emdesign.operation.tolerances import KEYS, with_deviated_permeability
from emdesign.study.document import Document
from emdesign.study.parameters import Values, parameters_of
from emdesign.study.settings import Band

# For as long as a part's operation lives, by the nodes and the tolerance.
_vectors: WeakKeyDictionary[Operation, dict[tuple[bytes, float], Array]] = WeakKeyDictionary()
_shares: WeakKeyDictionary[Operation, float] = WeakKeyDictionary()


class Modelled:
    """One design of component, however many copies of it the filter has. All share the operating point."""

    def __init__(self, entry: Entry, document: Document, folder: Path, band: Band) -> None:
        self.entry, self.name = entry, entry.name
        point = document.get("operating_point", {})
        if not any(key.casefold() == "frequency" for key in point):
            point = {"frequency": "50 Hz", **point}
        if entry.kind == MAIN and "component" not in document:
            raise InputError(f'[filter.parts] {entry.name} is of the kind "component", but there is no [component].')
        if entry.kind == MAIN and (misplaced := document["component"].keys() & parameters_of(PlaceTable)):
            raise InputError(f"{misplaced.pop()} belongs on the line of {entry.name} in [filter.parts].")
        own = document if entry.kind == MAIN else {"component": {"kind": entry.kind, **entry.table}}
        try:
            self.subject = ComponentSubject(own | {"operating_point": point}, folder, band)
        except InputError as error:
            raise InputError(str(error).replace("[component]", self.label)) from None
        self.subject.builder.label = self.label
        if len(self.subject.builder.points) > 1:
            raise InputError("a filter has one [operating_point]. Give the one with the most current.")
        if stated := [key for key in KEYS if key in self.subject.given]:
            raise InputError(f"a filter has no {stated[0]} here. Its cores take permeability_tolerance under [filter].")
        self.shared = parameters_of(OperatingPoint)
        # The study's name for each of the component's parameters.
        names = [name for name in self.subject.parameters if name not in KEYS]
        self.keys = {name: name if name in self.shared else entry.key(name) for name in names}
        self.parameters = {key: replace(self.subject.parameters[name], name=key) for name, key in self.keys.items()}
        # The keys of its results. No user's name holds a space.
        self.stored, self.stored_share = f"{entry.original} behaviour", f"{entry.original} permeability share"

    @property
    def label(self) -> str:
        return "[component]" if self.entry.kind == MAIN else f"[filter.parts] {self.name}"

    def own(self, values: Values) -> Values:
        own = {name: values[key] for name, key in self.keys.items() if key in values}
        if self.subject.builder.role(own).common_load is None:
            own.pop("common_mode_current_rms", None)
        return own

    def metric_key(self, name: str) -> str:
        return "component_volume" if self.entry.key(name) == "volume" else self.entry.key(name)

    def metrics(self, values: Values) -> dict[str, metrics.Metric]:
        """By the study's names for them."""
        known = metrics.metrics_of(self.subject.builder.role(self.own(values)))
        return {self.metric_key(name): each for name, each in known.items()}

    def check(self, values: Values) -> None:
        try:
            self.subject.check(self.own(values))
        except BuildError as error:
            raise error if self.entry.kind == MAIN else BuildError(f"{self.name}: {error}") from None
        self.check_nodes(values)

    def margins(self, values: Values) -> dict[str, float]:
        return {self.entry.key(name): margin for name, margin in self.subject.margins(self.own(values)).items()}

    def check_nodes(self, values: Values) -> None:
        needed = 2 * self.subject.builder.role(self.own(values)).windings
        if len(self.entry.nodes) != needed:
            raise BuildError(
                f"[filter.parts] {self.name} needs {needed} nodes, the start and the end of each winding in turn, "
                f"but has {len(self.entry.nodes)}."
            )

    @cached_property
    def quickest(self) -> FieldModel:
        """The model that estimates what the circuit drives through it."""
        return self.subject.level(self.subject.default_levels[0]).model

    @property
    def cores(self) -> int:
        return len(self.subject.builder.typical.parts)

    def layout(self, nodes: Array) -> VectorLayout:
        return VectorLayout(tuple(nodes.tolist()), len(self.entry.nodes) // 2, self.cores)

    def vectors(self, at: Operation, nodes: Array, tolerance: float = 0.0) -> Array:
        """(1 or 3, size): the behaviour at nominal permeability and, given a tolerance, at its two ends."""
        known = _vectors.setdefault(at, {})
        if (key := (nodes.tobytes(), tolerance)) not in known:
            known[key] = self._solved_vectors(at, nodes, tolerance)
        return known[key]

    def permeability_share(self, at: Operation) -> float:
        """What its currents leave of its cores' permeability, for a layout."""
        if at not in _shares:
            _shares[at] = permeability_share(at, self.quickest)
        return _shares[at]

    def _solved_vectors(self, at: Operation, nodes: Array, tolerance: float) -> Array:
        ends = [at.again(with_deviated_permeability(at.component, way, tolerance)) for way in (-1, 1) if tolerance]
        layout, parts = self.layout(nodes), [each.terminals(nodes) for each in (at, *ends)]
        return np.array([layout.vector(part, max(map(layout.noticed, parts))) for part in parts])
