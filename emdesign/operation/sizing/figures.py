"""The metrics of many designs at one operating point, from a magnetic circuit of one loop.

Shapes: M moments of the line cycle, n designs.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.materials import Conductor
from emdesign.operation.magnetic_circuit import SATURATED
from emdesign.operation.sizing.cores import CoreTables
from emdesign.operation.sizing.drive import Drive
from emdesign.solvers.heat.network import HeatPaths, Rises
from emdesign.solvers.sizing import Sizing

# W/(m²·K) of a small part in still air, by convection and radiation, and the kelvin in which that doubles.
_COOLING, _COOLING_DOUBLES = 15.0, 110.0
_HOTTEST = 400.0  # K of rise
_STRAY = 1e-10  # F for each metre of the envelope's radius: a picofarad for a part of 20 mm


class Losses(NamedTuple):
    direct: Array
    eddy: Array
    core: Array


class Figures:
    """Each metric is the attribute of its name, (n,). `core` is each design's place in the `tables`."""

    def __init__(
        self, size: Sizing, turns: Array, core: Array, metal: Conductor, drive: Drive, tables: CoreTables
    ) -> None:
        self.size, self.turns, self.core, self.drive, self.tables = size, turns, core, drive, tables
        self._is_choke = drive.role.common_load is not None
        self._length = size.core_factor * size.area
        self._metal_area = np.pi * size.wire.strand_radius**2 * size.wire.strands * size.wires
        self._wire_length = turns * size.turn_length * float((abs(drive.role.load) ** 2).sum())
        self._conductivity = metal.at(drive.temperature).conductivity
        self._warming = self._conductivity / metal.at(drive.temperature + 1).conductivity - 1
        self.leakage_inductance = MU0 * turns**2 * size.leakage_permeance

        self._operate(*np.zeros((2, len(core))))
        if drive.warms:
            of_winding, _, of_core = self._rises
            self._operate(of_winding, of_core)

    def _operate(self, winding_rise: Array, rise: Array) -> None:
        """With the winding and the core so many kelvin above the operating point's temperature."""
        size, turns, core, drive, tables = self.size, self.turns, self.core, self.drive, self.tables
        self._left = tables.saturation_left(core, rise)
        permeability = tables.permeability(core, rise)
        self._reluctance = size.core_factor / abs(permeability) + size.gap_reluctance
        # The flux of one ampere of the load, while the core is linear.
        self._flux = self.leakage_inductance / (2 * turns) if self._is_choke else MU0 * turns / self._reluctance

        bias = self._flux_density(drive.mean)
        is_alternating = drive.point.circuit is None and (self._is_choke or not drive.mean.any())
        seen = bias
        if is_alternating:
            # A choke is taken at its crest. An inductor sees about the mean of its cycle, at half of that.
            crest = drive.given.peak
            seen = self._flux_density(crest if self._is_choke else crest / 2)
        added = 1 / tables.slope(core, seen / self._left) - 1 / tables.static[core]
        reluctance = size.core_factor * (1 / permeability + added) + size.gap_reluctance
        inductance = MU0 * turns**2 * (1 / reluctance + size.air_permeance)
        self._complex_inductance, magnitude = inductance[0], abs(inductance)
        self._ripple = ripple = drive.ripple(magnitude)

        self._common_flux = np.sqrt(2) * drive.point.common_mode_current_rms * magnitude[0] / turns
        swing = self._flux * ripple.swing if self._is_choke else magnitude * ripple.swing / turns
        amplitude = (swing / 2 + self._common_flux) / size.area
        in_core = drive.shares @ tables.loss_density(core, rise, amplitude, bias) * size.area * self._length

        conductivity = self._conductivity / (1 + self._warming * winding_rise)
        self.dc_resistance = self._wire_length / (conductivity * self._metal_area)
        depths = size.wire.strand_radius * np.sqrt(np.pi * drive.frequency * MU0 * conductivity)
        skin, proximity = drive.eddy_factors(depths)
        # A litz bundle's strands lie in its own field too.
        of_bundle = (1 - 1 / size.wire.strands) / (8 * (np.pi * size.wire.radius * size.wires) ** 2)
        field_square = turns**2 * size.field_square + of_bundle
        strands_length = self._wire_length * size.wire.strands * size.wires
        self._eddy = self.dc_resistance * (skin - 1) + strands_length * proximity * field_square / conductivity
        self._square = drive.shares @ ripple.square
        self.rms_current = np.sqrt(drive.shares @ drive.mean**2 + self._square)
        self.losses = Losses(self.dc_resistance * self.rms_current**2, self._eddy * self._square, in_core)

    def _flux_density(self, current: Array) -> Array:
        """(M, n), in the narrow pieces: that of a linear core, or of all the ampere-turns in the core if it is less."""
        linear = self._flux * current / self.size.saturating_area
        if self._is_choke:
            return linear
        closed = self.tables.flux_density(self.core, MU0 * self.turns * current / self._length)
        return np.where(self.size.gap_reluctance > 0, np.minimum(linear, closed * self._left), closed * self._left)

    @property
    def inductance(self) -> Array:
        return abs(self._complex_inductance.real)

    @property
    def impedance(self) -> Array:
        return np.hypot(2 * np.pi * self.drive.frequency * abs(self._complex_inductance), self.dc_resistance)

    @property
    def differential_mode_impedance(self) -> Array:
        return np.hypot(2 * np.pi * self.drive.frequency * self.leakage_inductance, self.dc_resistance)

    @property
    def self_resonance(self) -> Array:
        return 1 / (2 * np.pi * np.sqrt(self.inductance * _STRAY * self.size.radius))

    @property
    def resistance(self) -> Array:
        return self.dc_resistance + self._eddy + self.losses.core / (self._square + 1e-30)

    @property
    def quality(self) -> Array:
        return 2 * np.pi * self.drive.frequency * self.inductance / self.resistance

    @property
    def loss(self) -> Array:
        return self.losses.direct + self.losses.eddy + self.losses.core

    @property
    def winding_loss(self) -> Array:
        return self.losses.direct + self.losses.eddy

    @property
    def core_loss(self) -> Array:
        return self.losses.core

    @property
    def dc_loss(self) -> Array:
        return self.losses.direct

    @cached_property
    def _heat_paths(self) -> HeatPaths:
        return self.size.heat_paths()

    @property
    def _rises(self) -> Rises:
        """The surface's is about the root of rise · (1 + rise / `_COOLING_DOUBLES`) = loss / (`_COOLING` · area)."""
        paths, surroundings = self._heat_paths, self.drive.point.surroundings
        root = np.sqrt(1 + 4 * self.loss / (_COOLING * paths.cooled_area * _COOLING_DOUBLES))
        surface = surroundings.air + np.minimum(_COOLING_DOUBLES / 2 * (root - 1), _HOTTEST)
        rises = paths.rises(self.winding_loss, self.core_loss, surroundings, surface)
        return Rises(*(np.clip(np.nan_to_num(each, nan=_HOTTEST), 0, _HOTTEST) for each in rises))

    @property
    def temperature_rise(self) -> Array:
        _, hot_spot, core = self._rises
        return np.maximum(hot_spot, core)

    def _temperature(self, rise: Array) -> Array:
        return self.drive.temperature + rise * (self.drive.point.temperature is None)

    @property
    def hot_spot_temperature(self) -> Array:
        return self._temperature(self.temperature_rise)

    @property
    def winding_temperature(self) -> Array:
        return self._temperature(self._rises.hot_spot)

    @property
    def core_temperature(self) -> Array:
        return self._temperature(self._rises.core)

    @property
    def envelope_volume(self) -> Array:
        return np.pi * self.size.radius**2 * self.size.height

    @property
    def volume(self) -> Array:
        return self.size.area * self._length + self._metal_area * self._wire_length

    @property
    def window_fill(self) -> Array:
        return self.turns * self._metal_area / self.size.window_area

    @property
    def inductance_factor(self) -> Array:
        return self.inductance / self.turns**2

    @property
    def ripple_current(self) -> Array:
        return self._ripple.swing.max(axis=0)

    @property
    def peak_current(self) -> Array:
        return self._ripple.peak.max(axis=0)

    @property
    def peak_flux_density(self) -> Array:
        return self._flux_density(self.peak_current) + self._common_flux / self.size.area

    @property
    def saturation_current(self) -> Array:
        size, core, tables = self.size, self.core, self.tables
        added = SATURATED / (1 - SATURATED) * self._reluctance / size.core_factor
        flux_density = tables.flux_density_at_inverse_slope(core, 1 / tables.static[core] + added)
        flux = self._left * flux_density * size.saturating_area
        if self._is_choke:
            return flux / self._flux
        in_core = self._left * tables.field(core, flux_density) * self._length
        return (in_core + flux * size.gap_reluctance) / (MU0 * self.turns)

    common_mode_inductance = terminal_inductance = inductance
    common_mode_impedance = impedance
