"""The metrics of the filter as a whole."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.filters import safety
from emdesign.filters.batch import Batch
from emdesign.filters.behaviour import Behaviour, VectorLayout, frequency_nodes
from emdesign.filters.board import CORRECTION
from emdesign.filters.emission import Emission
from emdesign.filters.emission_tables import pair_modes, read_emission
from emdesign.filters.entry import LOWEST_SWITCHING
from emdesign.filters.layout import SIZES, Layout
from emdesign.filters.measured_noise import MeasuredNoise
from emdesign.filters.measures import FEW_CORNERS, Measure, MeasureTable, read_measure
from emdesign.filters.modelled import Modelled
from emdesign.filters.netlist import Netlist
from emdesign.filters.part_tables import check_name
from emdesign.filters.settings import LOWEST_CONTROLLED, FilterTable
from emdesign.filters.stresses import Stresses, mains_currents
from emdesign.filters.tolerances import Spread
from emdesign.network.coupled import COUPLING_FREQUENCY
from emdesign.network.responses import OutputImpedance, decibels, transfer
from emdesign.network.standards import BAND_B_STOP, STIFF_SUPPLY
from emdesign.operation.tolerances import WORST
from emdesign.study.parameters import Values, read_settings
from emdesign.study.settings import Band

DISCHARGE, IMPEDANCE, STABILITY = "discharge_time", "output_impedance", "stability_margin"
# The currents to earth, and how many lines may be open in each.
_TO_EARTH = {"leakage_current": 0, "touch_current": safety.MOST_LINES, "touch_current_one_open": 1}
_ROUGH_REACH = 12.0  # decibels
_FRAGILE = 3.0  # decibels that the tolerances of a placement may cost without a warning
_USUAL_HARMONICS = 300  # that are solved for, in sizing the pieces of a batch
_TOTALS = {"volume": "envelope_volume", "total_loss": "loss"}  # and the metric that each modelled part adds


class FilterMetrics:
    def __init__(
        self, table: FilterTable, netlist: Netlist, parts: list[Modelled], layout: Layout, folder: Path, band: Band
    ) -> None:
        self.table, self.netlist, self.parts, self.permeability = table, netlist, parts, table.permeability_tolerance
        self.layout, self._band = layout, band
        self.measures: dict[str, Measure] = {}
        self.emissions: dict[str, Emission | MeasuredNoise] = {}
        for name, written in (table.metrics or {}).items():
            self._read(name, written, folder)
        pair_modes(self.emissions)
        self.readings = [name for name, each in self.emissions.items() if isinstance(each, Emission) and each.at]
        self.margins = [name for name, measure in self.measures.items() if measure.mask]
        self.margins += [name for name in self.emissions if name not in self.readings]
        self.impedance = self._impedance() if table.converter_power else None
        self.stresses = self._stresses() if netlist.has_sources else None

        # What the circuit gives: each with its unit, and the sign that makes higher better.
        self._given = {name: ("dB", measure.sign) for name, measure in self.measures.items()}
        self._given |= {name: ("dBµV", -1.0) if name in self.readings else ("dB", 1.0) for name in self.emissions}
        self._of_supply = self._supply_metrics()
        self.spread = [WORST + name for name in self._given | self._of_supply]
        if self.margins:
            self.spread += ["yield"] if "margin" in self._given else ["worst_case_margin", "yield"]
        capacitors = [entry.name for entry in netlist.entries if entry.is_capacitor and self.stresses]
        self._ripples = {f"{name}_ripple_current": name for name in capacitors}
        self.nodes = self._nodes()
        self.layouts = {part.name: part.layout(self.nodes) for part in parts}

    def _read(self, name: str, written: Any, folder: Path) -> None:
        check_name("metric", name)
        label = f"[filter.metrics] {name}"
        table = read_settings(MeasureTable, label, written, folder)
        try:
            if table.emission is None and table.noise is None:
                self.measures[name] = read_measure(name, table, len(self.netlist.ports))
            else:
                self.emissions[name] = read_emission(name, table, self.netlist, folder)
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
        if name in self.measures:
            self.netlist.check_files_cover(self.measures[name].grid)

    def _impedance(self) -> Measure:
        """On a stiff supply, and on the networks of the emission test, in which the converter must be stable too."""
        ports, cases = len(self.netlist.ports), []
        for each in self.emissions.values():
            cases += [each.network] if isinstance(each, Emission) else [case.network for case in each.cases]
        supplies = tuple(network.admittance for network in dict.fromkeys([STIFF_SUPPLY, *cases]))
        path = OutputImpedance(transfer("S21" if ports <= 2 else "Sdd21", ports), supplies)
        return Measure(path, (LOWEST_CONTROLLED, self.table.control_bandwidth), continuous=True)

    def _stresses(self) -> Stresses:
        tests = [each for each in self.emissions.values() if isinstance(each, Emission)]
        highest = max((each.span[1] for each in tests if not each.at), default=BAND_B_STOP)
        return Stresses(tests[0].network if tests else STIFF_SUPPLY, highest)

    def _supply_metrics(self) -> dict[str, tuple[str, float]]:
        """A metric of the user's own keeps its name."""
        found, lines = {}, len(self.netlist.inputs)
        if self.table.line_voltage is not None:
            count = 1 if lines == 1 or lines > safety.MOST_LINES else 2 if lines == 2 else 3
            found = dict.fromkeys(list(_TO_EARTH)[:count], ("A", -1.0)) | (
                {DISCHARGE: ("s", -1.0)} if count > 1 else {}
            )
        if self.impedance:
            found |= {IMPEDANCE: ("Ω", -1.0), STABILITY: ("dB", 1.0)}
        return {name: each for name, each in found.items() if name not in self._given}

    def layouts_of(self, vectors: Mapping[str, Array]) -> dict[str, VectorLayout]:
        """Of stored vectors. Those in a ledger of format 1 end at a noise envelope's last corners within the limit."""
        if all(self.layouts[name].holds(each.shape[-1]) for name, each in vectors.items() if each.size):
            return self.layouts
        return {part.name: part.layout(self._nodes(to_corners=True)) for part in self.parts}

    def _nodes(self, to_corners: bool = False) -> Array:
        """The frequencies at which the modelled parts are solved."""
        measures = [*self.measures.values(), *filter(None, [self.impedance])]
        exact = [f for each in measures for f in each.corners]
        bands = [(each.grid[each.grid > 0][0], each.grid[-1]) for each in measures if each.continuous]
        for each in self.emissions.values():
            if isinstance(each, MeasuredNoise):
                corners = each.spectrum.corners
                solved = corners if to_corners else each.spectrum.frequency
                exact += corners if len(corners) <= FEW_CORNERS else each.span
                bands += [(solved[0], solved[-1])] * (len(solved) > 1)
        if self.stresses:
            heard = (each.span[1] for each in self.emissions.values() if isinstance(each, Emission))
            bands.append((LOWEST_SWITCHING, max(BAND_B_STOP, *heard, 0)))
        if any(part.modelled for pair in self.netlist.couplings for part in pair.parts):
            exact.append(COUPLING_FREQUENCY)
        if self.layout.wound:  # Its check takes seconds, so that solve serves the plots too.
            return self.band_nodes(exact, bands)
        return frequency_nodes(exact, bands)

    def band_nodes(self, exact: Sequence[float] = (), bands: Sequence[tuple[float, float]] = ()) -> Array:
        """Frequencies between which parts can be interpolated over [band], and over those given too."""
        own = self._band.frequency
        return frequency_nodes([*exact, own[0], COUPLING_FREQUENCY], [*bands, (own[own > 0][0], own[-1])])

    def units(self, values: Values) -> list[tuple[str, str]]:
        judged = [(name, unit) for name, (unit, _) in (self._given | self._of_supply).items()]
        listed = [*judged, *((name, "A") for name in self._ripples), ("volume", "m³")]
        listed += [("total_loss", "W")] * bool(self.parts)
        listed += self.layout.units.items()
        if self.has_tolerances(values):
            known = {WORST + name: unit for name, unit in judged} | {"yield": ""}
            listed += [(name, known.get(name, "dB")) for name in self.spread]
        return listed

    def has_tolerances(self, values: Values) -> bool:
        return bool(self.permeability or len(self.layout.tolerances)) or self.netlist.has_tolerances(values)

    def sources(self, name: str) -> Counter[str]:
        """The modelled parts' metrics that a total adds up, and how often each."""
        originals = Counter(entry.original for entry in self.netlist.entries)
        return Counter({part.metric_key(_TOTALS[name]): originals[part.name] for part in self.parts if name in _TOTALS})

    def batch(
        self, size: int, values: Values, vectors: Mapping[str, Array], layouts: Mapping[str, Any] | None = None
    ) -> Batch:
        """`vectors` (size, 1 or 3, …) go by the modelled parts' names. `values` hold a layout's `components`."""
        layouts = layouts or self.layouts
        copies = [entry for entry in self.netlist.entries if entry.original in vectors]
        behaviours = {entry.name: Behaviour(layouts[entry.original], vectors[entry.original]) for entry in copies}
        keys = (*self.netlist.parameters, *self.layout.parameters, *self.layout.component_keys, CORRECTION)
        own = {key: values[key] for key in keys if key in values}
        return Batch(self.netlist, size, own, behaviours, layout=self.layout or None)

    def compute(self, names: Collection[str], numbers: Values, batch: Batch, rough: bool = False) -> dict[str, Array]:
        """Each (size,). `numbers` holds the modelled parts' own metrics. `rough` is for a search's first look."""
        found: dict[str, Array] = {}
        for rows, alike in batch.alike():
            own = {name: value[rows] if np.ndim(value) else value for name, value in numbers.items()}
            for name, value in self._of_alike(names, own, alike, rough).items():
                found.setdefault(name, np.empty(batch.size))[rows] = value
        return {name: found[name] for name in names if name in found}

    def notes(self, batch: Batch) -> list[str]:
        """Warnings about one design's emission and layout."""
        alike = batch.sole
        if alike.board and not alike.inductances.is_passive[0]:
            return [alike.inductances.fault()]
        return [f"{name}: {note}" for name, each in self.emissions.items() for note in each.notes(alike)]

    def fragility(self, batch: Batch) -> list[str]:
        """A warning if one design's least margin rests on a cancellation that no built board holds."""
        if not (self.margins and len(self.layout.tolerances)):
            return []
        spread = Spread(batch.sole, self.permeability, lambda filters: self.judge(filters, self.margins, rough=True))
        nominal, moved = (np.min(list(each.values())) for each in (spread.judge(spread.batch), spread.estimates(())[0]))
        if not moved < nominal - _FRAGILE:
            return []
        return [
            f"Within the tolerances, those of position and rotation too, the margin falls by about "
            f"{nominal - moved:.0f} dB. For a board that can be built, judge worst_case_margin."
        ]

    def _of_alike(self, names: Collection[str], numbers: Values, batch: Batch, rough: bool) -> dict[str, Array]:
        found = {name: self._sign(name) * value for name, value in self.judge(batch, names, rough).items()}
        for name in _TOTALS.keys() & names:
            bought = sum(entry.volume(batch.values) for entry in batch.netlist.entries) if name == "volume" else 0
            found[name] = np.full(batch.size, bought + sum(n * numbers[key] for key, n in self.sources(name).items()))
        if self.stresses and (ripples := [name for name in self._ripples if name in names]):
            capacitors = [self._ripples[name] for name in ripples]
            currents = batch.in_pieces(_USUAL_HARMONICS, partial(self.stresses.ripple_currents, names=capacitors))
            if self.table.line_voltage:
                mains = mains_currents(batch, capacitors, self.table.line_voltage, self.table.line_frequency)
                currents = np.hypot(currents, mains)
            found |= dict(zip(ripples, currents.T, strict=True))
        if spread := [name for name in names if name in self.spread]:
            found |= self._under_tolerances(spread, batch, rough)
        if batch.board:
            found |= {
                name: batch.inductances.between(*self.layout.mutuals[name])
                for name in self.layout.mutuals.keys() & names
            }
            found |= batch.board.sizes() if self.layout.placed and SIZES.keys() & names else {}
            found = {name: np.where(batch.inductances.is_passive, value, np.nan) for name, value in found.items()}
        return found

    def _sign(self, name: str) -> float:
        return (self._given.get(name) or self._of_supply[name])[1]

    def judge(self, batch: Batch, names: Collection[str], rough: bool) -> dict[str, Array]:
        """Each (size,), with the sign that makes higher better."""
        measures = {name: measure for name, measure in self.measures.items() if name in names}
        found = batch.measured(measures, _ROUGH_REACH if rough else np.inf)
        for name in self.emissions.keys() & names:
            count = _USUAL_HARMONICS // (4 if rough else 1)
            found[name] = batch.in_pieces(count, partial(self.emissions[name].judged, rough=rough))
        table, wanted = self.table, self._of_supply.keys() & names
        if table.line_voltage is not None and wanted & _TO_EARTH.keys():
            currents = safety.earth_currents(batch, table.line_voltage, table.line_frequency)
            found |= {name: -currents[: _TO_EARTH[name] + 1][-1] for name in wanted & _TO_EARTH.keys()}
        if table.line_voltage is not None and DISCHARGE in wanted:
            found[DISCHARGE] = -safety.discharge_time(batch, table.line_voltage, table.safe_voltage)
        if self.impedance and wanted & {IMPEDANCE, STABILITY}:
            below_an_ohm = batch.measured({IMPEDANCE: self.impedance})[IMPEDANCE]
            both = {
                IMPEDANCE: -(10 ** (-below_an_ohm / 20)),
                STABILITY: below_an_ohm + decibels(self.converter_resistance),
            }
            found |= {name: both[name] for name in wanted & both.keys()}
        return found

    @property
    def converter_resistance(self) -> Array:
        """V²/P. Each of three phases draws a third of the power, and the impedance is that between two of them."""
        table, is_three_phase = self.table, len(self.netlist.inputs) > 2 and not self.table.supply_voltage
        voltage = table.supply_voltage or table.line_voltage or 0.0
        return np.array((6 if is_three_phase else 1) * voltage**2 / (table.converter_power or np.nan))

    def _under_tolerances(self, names: list[str], batch: Batch, rough: bool) -> dict[str, Array]:
        needed = {name.removeprefix(WORST) for name in names}
        is_overall = "worst_case_margin" in names and "margin" not in self._given
        needed |= set(self.margins) if is_overall or "yield" in names else set()
        spread = Spread(batch, self.permeability, lambda filters: self.judge(filters, needed, rough))
        if rough:
            worst, passing = spread.estimates(self.margins if "yield" in names else ())
        else:
            worst = spread.worst() if names != ["yield"] else {}
            margins = Spread(batch, self.permeability, lambda filters: self.judge(filters, self.margins, rough))
            passing = margins.share_passing(self.margins) if "yield" in names else None
        found = {WORST + name: self._sign(name) * value for name, value in worst.items()}
        if is_overall:
            found["worst_case_margin"] = np.min([worst[name] for name in self.margins], axis=0)
        return found if passing is None else found | {"yield": passing}
