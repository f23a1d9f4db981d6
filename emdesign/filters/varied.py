"""What [variables] and [links] say of a filter, and advice on the names that users guess for its placement."""

from collections.abc import Collection, Iterable

from emdesign.errors import InputError
from emdesign.filters.layout import POSE
from emdesign.filters.settings import FilterTable
from emdesign.study.document import Document
from emdesign.study.parameters import parameters_of
from emdesign.study.space import names_in


def varied_names(document: Document) -> set[str]:
    """In lower case. TOML reads `C1.x = …` as a table C1, whose keys stand here as "c1.x"."""
    names = set()
    for key, written in (document.get("variables", {}) | document.get("links", {})).items():
        names.add(key)
        if isinstance(written, dict):
            names |= {f"{key}.{inner}" for inner in written}
    return {name.casefold() for name in names}


def check_varied(document: Document, parts: Iterable[str], parameters: Collection[str]) -> None:
    """Raise `InputError` for a name that is none of the `parameters`, where it is plain what was meant."""
    known = {name.casefold() for name in parameters} | names_in(document.get("links", {}))
    unknown = varied_names(document) - known
    for part in parts:
        own = part.casefold()
        if unknown & {f"{own}_position", *(f"{own}.{key}" for key in ("position", *POSE))}:
            raise InputError(
                f"the variables that move {part} are {part}_x, {part}_y and {part}_rotation, "
                f'as in {part}_x = ["0 mm", "30 mm"].'
            )
        if moved := [key for key in POSE if f"{own}_{key}" in unknown]:
            raise InputError(f'{part}_{moved[0]} needs a position on {part}, such as position = ["20 mm", "0 mm"].')
    if fixed := unknown & parameters_of(FilterTable).keys():
        raise InputError(f"{min(fixed)} is no variable. Write it under [filter], or set filter.{min(fixed)}.")
