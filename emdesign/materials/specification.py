"""From what a study file writes for `core` and `wire` to the material."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from emdesign.errors import InputError
from emdesign.keys import Key, Within, read_value
from emdesign.materials.catalogue import named_conductor, named_core
from emdesign.materials.conductor import Conductor
from emdesign.materials.core import Core
from emdesign.materials.loss_laws import BoundedLoss, Steinmetz, SteinmetzLoss
from emdesign.materials.loss_table import TabulatedLoss, tabulated_loss
from emdesign.materials.powder import PowderCurve
from emdesign.materials.saturation import FERRITE_KNEE, SaturationCurve
from emdesign.materials.temperature import FERRITE_SATURATION_EXPONENT, ROOM, Isotherm, TemperatureLaw
from emdesign.tables import read_bytes
from emdesign.units import Unit


@dataclass(frozen=True)
class InlineSteinmetz:
    """For W/m³ from Hz and peak T."""

    k: Annotated[float, Within(0, math.inf)]
    alpha: Annotated[float, Within(0.5, 4)]
    beta: Annotated[float, Within(1, 5)]


@dataclass(frozen=True)
class InlineCore:
    """The figures are the magnetic material's own, before it is stacked. They replace those of `base`."""

    base: Any = None
    name: Any = None
    mu_r: Annotated[float, Within(1, 1e7)] | None = None
    mu_r_imag: Annotated[float, Within(0, 1e7)] | None = None
    loss_tangent: Annotated[float, Within(0, 100)] | None = None
    file: Any = None
    saturation_flux_density: Annotated[float, Unit("T"), Within(1e-3, 3)] | None = None
    knee: Annotated[float, Within(1, 30)] | None = None
    curie_temperature: Annotated[float, Unit("°C"), Within(40, 1200)] | None = None
    steinmetz: InlineSteinmetz | None = None
    loss_file: Any = None
    conductivity: Annotated[float, Unit("S/m"), Within(0, 1e8)] | None = None
    permittivity: Annotated[float, Within(1, 1e7)] | None = None
    sample_area: Annotated[float, Unit("m²"), Within(0, 1)] | None = None
    stacking_factor: Annotated[float, Within(0.01, 1)] | None = None
    spread: Annotated[float, Within(0, 0.9)] | None = None
    density: Annotated[float, Unit("kg/m³"), Within(100, 25e3)] | None = None
    thermal_conductivity: Annotated[float, Unit("W/(m·K)"), Within(0.01, 500)] | None = None


@dataclass(frozen=True)
class InlineWire:
    base: Any = None
    name: Any = None
    conductivity: Annotated[float, Unit("S/m"), Within(1e3, 1e10)] | None = None
    temperature_coefficient: Annotated[float, Within(0, 0.02)] | None = None


_CORE, _WIRE = Key.of("core", InlineCore), Key.of("wire", InlineWire)
_AS_GIVEN = ("conductivity", "permittivity", "sample_area", "spread", "density", "thermal_conductivity")
_FERRITE_SATURATION = 0.65  # T: the catalogue's ferrites saturate below it, and its powders and tape above
_RIVALS = (
    ("mu_r_imag", "loss_tangent"),
    ("file", "mu_r"),
    ("file", "mu_r_imag"),
    ("file", "loss_tangent"),
    ("steinmetz", "loss_file"),
)


def core_from(spec: Any, folder: Path | str = ".") -> Core | None:
    """A core's material, from what a study file writes for `core`.

    Args:
        spec: A name in the catalogue, such as "N87" or "Kool Mu 60"; or a dictionary, such as `{"mu_r": 5000}` or
            `{"base": "N87", "file": "measured.csv"}`.
        folder: Where the files that it names lie.

    Returns:
        The material at 25 °C, or None for "air".
    """
    if spec is None or isinstance(spec, Core):
        return spec
    if not isinstance(spec, Mapping):
        if isinstance(spec, str) or (isinstance(spec, int) and spec < 100):
            return named_core(str(spec))
        raise InputError(f'core = {spec} is no material. Write a name such as "N87", or {{ mu_r = 5000 }}.')
    if isinstance(mu_r := spec.get("mu_r"), complex):
        spec = {**spec, "mu_r": mu_r.real, "mu_r_imag": -mu_r.imag}
    return _inline_core(read_value(_CORE, dict(spec), Path(folder)), Path(folder))


def conductor_from(spec: Any) -> Conductor:
    """A wire's metal, from what a study file writes for `wire`.

    Args:
        spec: "copper", "aluminium" or "silver"; or a dictionary, such as `{"conductivity": "59.6 MS/m"}`.

    Returns:
        The metal at 20 °C.
    """
    if isinstance(spec, Conductor):
        return spec
    if not isinstance(spec, Mapping):
        return named_conductor(str(spec))
    inline = read_value(_WIRE, dict(spec), Path())
    if inline.base is None and inline.conductivity is None:
        raise InputError('wire needs a conductivity. Write { conductivity = "59.6 MS/m" }, or a name such as "copper".')
    wire = Conductor(0.0) if inline.base is None else named_conductor(str(inline.base))
    return replace(
        wire, name=str(inline.name or wire.name), **_given(inline, "conductivity", "temperature_coefficient")
    )


def _given(inline: InlineCore | InlineWire, *keys: str) -> dict[str, Any]:
    return {key: value for key in keys if (value := getattr(inline, key)) is not None}


def _inline_core(inline: InlineCore, folder: Path) -> Core:
    for first, second in _RIVALS:
        if len(_given(inline, first, second)) == 2:
            raise InputError(f"core has both {first} and {second}. Keep one.")
    base = None if inline.base is None else named_core(str(inline.base))
    core = _with_permeability(base and base.stacked(1.0), inline, folder)
    core = _with_loss(_with_saturation(core, inline), inline, folder)
    if inline.permittivity is not None:
        core = replace(core, polarisation=())
    if _given(inline, "conductivity", "permittivity", "sample_area"):
        # A base whose currents stay within tape or grains lends no conductivity to a solid core.
        core = replace(core, bulk_currents=True, conductivity=core.conductivity * (core.permittivity > 0))
    if inline.curie_temperature is not None:
        law = core.warming or TemperatureLaw(math.inf, FERRITE_SATURATION_EXPONENT)
        core = replace(core, warming=replace(law, curie=inline.curie_temperature))
    core = replace(core, name=str(inline.name or core.name), **_given(inline, *_AS_GIVEN))
    return core.stacked(inline.stacking_factor or (base.stacking_factor if base else 1.0))


def _with_permeability(base: Core | None, inline: InlineCore, folder: Path) -> Core:
    if inline.file is not None:
        return _with_table(base, folder / str(inline.file))
    if base and not _given(inline, "mu_r_imag", "loss_tangent"):
        return base if inline.mu_r is None else base.regraded(inline.mu_r)
    if inline.mu_r is None:
        raise InputError('core needs mu_r, file or base, as in { mu_r = 5000 } or { file = "vendor.csv" }.')
    loss = inline.mu_r_imag or inline.mu_r * (inline.loss_tangent or 0)
    mu_r = complex(inline.mu_r, -loss) if loss else inline.mu_r
    return replace(base.with_permeability(mu_r), valid_range=(0.0, math.inf)) if base else Core(mu_r)


def _with_table(base: Core | None, path: Path) -> Core:
    tables = _table_cores(path, read_bytes(path))
    nearest = min(tables.values(), key=lambda table: abs(table.temperature - ROOM))
    core = base or Core(1.0)
    if None in tables or (len(tables) == 1 and core.warming):
        # The base's course over temperature leads from the table's to any other.
        core = core.at(nearest.temperature).with_permeability(nearest.mu_r, nearest.dispersion).at(ROOM)
    else:
        core = core.with_isotherms(tuple(Isotherm(table.temperature, table.dispersion) for table in tables.values()))
    return replace(core, name=path.stem, valid_range=nearest.valid_range, source=f"Fitted to {path.name}")


def _with_saturation(core: Core, inline: InlineCore) -> Core:
    shape = _given(inline, "saturation_flux_density", "knee")
    if isinstance(core.magnetisation, SaturationCurve | PowderCurve):
        return replace(core, magnetisation=replace(core.magnetisation, **shape))
    if inline.saturation_flux_density is not None:
        curve = SaturationCurve(core.mu_r.real, inline.saturation_flux_density, inline.knee or FERRITE_KNEE)
        return replace(core, magnetisation=curve)
    if shape:
        raise InputError('core.knee shapes the saturation, and needs saturation_flux_density = "0.4 T" or the like.')
    return core


def _with_loss(core: Core, inline: InlineCore, folder: Path) -> Core:
    ferrite = _is_ferrite(core)
    if terms := inline.steinmetz:
        return replace(core, loss=SteinmetzLoss((Steinmetz(terms.k, terms.alpha, terms.beta),), ferrite=ferrite))
    if inline.loss_file is not None:
        path = folder / str(inline.loss_file)
        return replace(core, loss=replace(_loss_table(path, read_bytes(path)), ferrite=ferrite))
    # A table of μ″ describes a real material, which has hysteresis too. A bare mu_r is an ideal one.
    return replace(core, loss=BoundedLoss()) if inline.file is not None and core.loss is None else core


def _is_ferrite(core: Core) -> bool:
    """By its family or, for a core without a `base`, by where it saturates."""
    if core.family or core.magnetisation is None:
        return "ferrite" in core.family
    return core.magnetisation.saturation_flux_density < _FERRITE_SATURATION


# In both, `content` only keys the cache, so that an edited file is fitted anew.
@lru_cache(maxsize=16)
def _table_cores(path: Path, content: bytes) -> dict[float | None, Core]:
    from emdesign.materials.permeability_table import table_cores  # Its patterns take a while to compile.

    return table_cores(path)


@lru_cache(maxsize=16)
def _loss_table(path: Path, content: bytes) -> TabulatedLoss:
    return tabulated_loss(path)
