"""What hand formulas need to know of many wound cores at once, to shortlist a catalogue before any model solves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from emdesign.arrays import Array
from emdesign.materials.wire_catalogue import enamel_thickness
from emdesign.solvers.heat.network import HeatPaths, WireSection


class Columns(Protocol):
    """The keys of n designs. Each is an array (n,), or one value for all."""

    def get(self, name: str, default: Any = None) -> Any:
        """A number, or the `default` if the study gives none."""

    def of(self, name: str, figures: Callable[[Any], Any]) -> Any:
        """The `figures` of a key's value, such as a shape, or None if it has none. They are kept for each value."""


@dataclass(frozen=True)
class SizedWire:
    radius: Array
    enamel: Array
    strands: Array
    strand_radius: Array

    @property
    def section(self) -> WireSection:
        return WireSection.round(self.radius, self.enamel, self.strands * (self.strand_radius / self.radius) ** 2)


@dataclass(frozen=True)
class Sizing:
    """Each is (n,), or one value for all. Permeances and reluctances are without μ0."""

    margins: tuple[Array, ...]  # of fit, negative where it is broken
    wire: SizedWire
    wires: Array  # in parallel
    turn_length: Array
    field_square: Array  # the mean square field at the wires, for one ampere-turn
    core_factor: Array  # Σ l/A
    area: Array  # effective, for the core's loss
    saturating_area: Array
    gap_reluctance: Array
    air_permeance: Array  # beside the core's path
    radius: Array  # of the envelope
    height: Array
    window_area: Array
    heat_paths: Callable[[], HeatPaths]
    leakage_permeance: Array | float = 0.0  # of two windings in series, whose fluxes oppose


def sized_wire(keys: Columns, usual_grade: int = 0) -> SizedWire:
    """Solid or litz. Without an enamel or a grade of its own, it has that of `usual_grade`, or none."""
    if (litz := keys.of("litz", _of_litz)) is not None:
        radius, serving, strands, strand_radius = litz
        return SizedWire(radius, keys.get("enamel", serving), strands, strand_radius)
    radius, grade = keys.get("wire_radius"), keys.get("enamel_grade", usual_grade)
    enamel = keys.get("enamel")
    if enamel is None:
        enamel = sum((grade == each) * keys.of("wire_radius", of_grade) for each, of_grade in _ENAMELS.items())
    return SizedWire(radius, enamel, keys.get("strands", 1), keys.get("strand_radius", radius))


def layering(keys: Columns) -> tuple[Array, Array, Array]:
    """The turns of a full layer, the mean turn's layer counted from 0, and a margin for a last layer that is empty."""
    turns, layers = keys.get("turns"), keys.get("layers", 1)
    per_layer = np.ceil(turns / layers)
    last = turns - (layers - 1) * per_layer
    mean_layer = (layers - 1) * (per_layer * (layers - 2) / 2 + last) / turns
    return per_layer, mean_layer, np.where(last > 0, 1.0, -1.0)


def _of_litz(litz: Any) -> tuple[float, ...]:
    return litz.radius, litz.serving, litz.strands, litz.strand_radius


_ENAMELS = {grade: lambda radius, grade=grade: enamel_thickness(radius, grade) for grade in (1, 2, 3)}
