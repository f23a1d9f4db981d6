"""The bundled cores and wires, by name and by family. benchmarks/materials_catalogue.py writes the cores' figures."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from emdesign.errors import InputError, unknown
from emdesign.materials.conductor import ALUMINIUM, COPPER, SILVER, Conductor
from emdesign.materials.core import Core
from emdesign.materials.dispersion import Term
from emdesign.materials.loss_laws import BoundedLoss, LossLaw, MeasuredLoss, MicrometalsLoss, Steinmetz, SteinmetzLoss
from emdesign.materials.powder import PowderCurve
from emdesign.materials.saturation import FERRITE_KNEE, SaturationCurve
from emdesign.materials.temperature import TemperatureLaw

CORES = Path(__file__).parent / "data" / "cores.json"
CONDUCTORS = {wire.name: wire for wire in (COPPER, ALUMINIUM, SILVER)}
_SYMBOLS = {"cu": "copper", "al": "aluminium", "aluminum": "aluminium", "ag": "silver"}
_FILLER = re.compile(r"fairrite|ferroxcube|magnetics|micrometals|tdk|epcos|vac|vitroperm|ferrite|material|mix|type")
_SHARING_NUMBERS = ("fairrite", "micrometals")  # Both makers' grades are numbers, so the maker's name decides.
_FAINT_CHARTS = 1e-3  # T: where the loss charts of powders and of ferrites for radio frequencies begin


class CoreCatalogue(Mapping[str, Core]):
    """The cores by their full names. Each is built when it is first asked for."""

    def __getitem__(self, name: str) -> Core:
        return _core(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_sheets())

    def __len__(self) -> int:
        return len(_sheets())


def cores() -> Mapping[str, Core]:
    """Every core material in the catalogue, by its full name."""
    return CoreCatalogue()


def named_core(name: str) -> Core | None:
    """By a name in any letter case, with or without its maker's. "air" is no core."""
    plain = _plain(name)
    grade = _FILLER.sub("", plain) or ("500f" if plain.endswith("vitroperm") else "")
    if grade in ("air", "none"):
        return None
    found = _by_grade().get(grade, [])
    found = [each for each in found if _plain(each) == plain] or found
    for maker in _SHARING_NUMBERS:
        if maker in plain and grade.isdigit():
            found = [each for each in found if _plain(_sheets()[each]["maker"]) == maker]
    if len(found) > 1:
        raise InputError(f"core {name!r} is ambiguous. Write {' or '.join(found)}.")
    if not found:
        raise _unknown_core(name)
    return _core(found[0])


def core_family(words: str) -> list[str]:
    """Look up core materials by what they are.

    Args:
        words: A family ("power ferrite"), a maker, a composition or a series ("Kool Mu"), or several of those.

    Returns:
        The names of the catalogue's materials that every word describes.
    """
    wanted = _words(words)
    found = [name for name, tags in _tags().items() if wanted and wanted <= tags]
    if not found:
        families = dict.fromkeys(sheet["family"] for sheet in _sheets().values())
        raise InputError(
            f"no core in the catalogue is {words!r}. Choose from {', '.join(families)}, "
            'or name a maker or a series, as in "TDK power ferrite" or "Kool Mu".'
        )
    return found


def named_conductor(name: str) -> Conductor:
    key = name.strip().casefold()
    if (wire := CONDUCTORS.get(_SYMBOLS.get(key, key))) is None:
        raise unknown("wire", name, CONDUCTORS)
    return wire


def _unknown_core(name: str) -> InputError:
    if len(series := [each for each in _sheets() if _plain(each.rpartition(" ")[0]) == _plain(name) != ""]) > 1:
        return InputError(f"core {name!r} is a series. Choose from {', '.join(series)}.")
    swapped = [each for each in _sheets() if sorted(_plain(each)) == sorted(_plain(name))]
    message = str(unknown("core", name, swapped or [*_sheets(), "air"]))
    return InputError(message.partition("Choose from")[0].strip() + " To list the cores: emdesign materials")


def _folded(text: str) -> str:
    """In lower case, with Magnetics' "Mµ" and "Hƒ" in plain letters."""
    return unicodedata.normalize("NFKC", text).casefold().replace("μ", "u").replace("ƒ", "f")


def _plain(name: str) -> str:
    """Without spaces and signs, or the µ after a powder's permeability."""
    return re.sub(r"(?<=\d)m?u$", "", re.sub(r"[\W_]+", "", _folded(name)))


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") if len(word) > 3 else word for word in re.findall(r"[^\W_]+", _folded(text))}


@cache
def _sheets() -> dict[str, dict[str, Any]]:
    return json.loads(CORES.read_text(encoding="utf-8"))


@cache
def _by_grade() -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name in _sheets():
        names.setdefault(_FILLER.sub("", _plain(name)), []).append(name)
    return names


@cache
def _tags() -> dict[str, set[str]]:
    keys = "family", "maker", "composition"
    return {name: _words(" ".join([name, *(sheet[key] for key in keys)])) for name, sheet in _sheets().items()}


@cache
def _core(name: str) -> Core:
    sheet = _sheets()[name]
    mu_r, saturation, fill = sheet["mu_r"], sheet["saturation"], sheet.get("stacking_factor", 1.0)
    core = Core(
        mu_r,
        name,
        # A tape's μ(f) is that of a whole ring, and its saturation the metal's.
        SaturationCurve(mu_r, fill * saturation, sheet.get("knee", FERRITE_KNEE)),
        dispersion=tuple(Term(*term) for term in sheet["dispersion"]),
        loss=_loss_law(sheet),
        conductivity=sheet["conductivity"],
        permittivity=sheet.get("permittivity", 0.0),
        polarisation=tuple(Term(*term) for term in sheet.get("polarisation", ())),
        bulk_currents="sample_area" in sheet,
        sample_area=sheet.get("sample_area", 0.0),
        stacking_factor=fill,
        warming=TemperatureLaw(sheet["curie"], sheet.get("saturation_exponent", 0.0), *map(tuple, sheet["course"])),
        density=fill * sheet["density"],
        valid_range=tuple(sheet["valid_range"]),
        **{key: sheet[key] for key in ("thermal_conductivity", "spread", "family", "maker", "source")},
    )
    return replace(core, magnetisation=PowderCurve(mu_r, saturation, *sheet["bias"])) if "bias" in sheet else core


def _loss_law(sheet: dict[str, Any]) -> LossLaw:
    if "micrometals" in sheet:
        a, b, c, d, (low, high) = sheet["micrometals"]
        return MicrometalsLoss(a, b, c, d, (low, high))
    if not sheet["steinmetz"]:
        return BoundedLoss()
    terms = SteinmetzLoss(tuple(Steinmetz(*row) for row in sheet["steinmetz"]), ferrite="ferrite" in sheet["family"])
    if "bias" in sheet or sheet["composition"] == "NiZn":
        return replace(terms, lowest_flux=_FAINT_CHARTS)
    return MeasuredLoss(sheet["measured"], terms) if "measured" in sheet else terms
