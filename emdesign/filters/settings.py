"""[filter]."""

import math
from dataclasses import dataclass
from typing import Annotated, Any

from emdesign.errors import InputError
from emdesign.filters.kinds import Volts
from emdesign.keys import Within
from emdesign.units import Frequency, Length, Unit

MOST_MEASURES = 50
LOWEST_CONTROLLED = 10.0  # Hz, from which the output impedance counts


@dataclass(frozen=True)
class FilterTable:
    ports: Any
    parts: Any
    metrics: Any = None
    catalogue: Any = None
    converter: Any = None
    line_voltage: Volts | None = None
    line_frequency: Frequency = 50.0
    safe_voltage: Volts = 34.0  # as IEC 60335-1 has it, and the lowest of the usual ones
    supply_voltage: Volts | None = None
    converter_power: Annotated[float, Unit("W")] | None = None
    control_bandwidth: Frequency = 100e3
    permeability_tolerance: float = 0.0
    chassis_distance: Length | None = None
    # Leads have play in their holes, and wound parts lean.
    position_tolerance: Annotated[float, Unit("m"), Within(0.0, 0.01)] = 0.5e-3
    rotation_tolerance: Annotated[float, Unit("rad"), Within(0.0, math.pi / 4)] = math.radians(3)

    def __post_init__(self) -> None:
        if not 0 <= self.permeability_tolerance < 1:
            raise InputError('permeability_tolerance must be from 0 to below 100 %. Write it like "25 %".')
        if self.line_frequency <= 0 or (self.line_voltage or 0) < 0:
            raise InputError("line_voltage and line_frequency must be positive.")
        for key in ("safe_voltage", "supply_voltage", "converter_power"):
            if getattr(self, key) is not None and getattr(self, key) <= 0:
                raise InputError(f"{key} must be above zero.")
        if not 10 * LOWEST_CONTROLLED <= self.control_bandwidth <= 30e6:
            raise InputError("control_bandwidth must be from 100 Hz to 30 MHz.")
        if self.converter_power and not (self.supply_voltage or self.line_voltage):
            raise InputError('converter_power needs the lowest voltage at which it is drawn: supply_voltage = "9 V".')
        if not isinstance(self.metrics or {}, dict) or len(self.metrics or ()) > MOST_MEASURES:
            raise InputError(f"[filter.metrics] must be a table of at most {MOST_MEASURES} named metrics.")
