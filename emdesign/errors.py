"""What can go wrong, and how to say it."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches

_SLIP = 0.7  # the likeness of a word and a slip in typing it. That of "position" and "rotation" is 0.63


class InputError(ValueError):
    """The user asked for something wrong. The message names the cause and the right form."""


class BuildError(InputError):
    """This design cannot be built, or this model cannot take it. Other designs of the study may be fine."""


class SolveError(RuntimeError):
    """A solve failed or did not pass its own checks, so it has no number to give."""


class InputWarning(UserWarning):
    """A user's file was read, but something in it was passed over or had to be interpreted."""


def warn(message: str) -> None:
    """Issue an `InputWarning`. The command line prints it, and lists it under "warnings" in its JSON."""
    warnings.warn(message, InputWarning, stacklevel=2)


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest known one."""
    spellings = {each.casefold(): each for each in known}
    meant = [spellings[each] for each in _meant(name.casefold(), list(spellings))]
    advice = f"Did you mean {meant[0]}?" if len(meant) == 1 else f"Choose from {', '.join(meant)}."
    return InputError(f"unknown {what} {name!r}. {advice}")


def _meant(name: str, known: list[str]) -> list[str]:
    """The nearest name, or all if none is near. If it only shares the first word, as a part's name, all that do."""
    nearest = get_close_matches(name, known, n=1)
    if not nearest:
        return known
    first, _, rest = name.replace(".", "_").partition("_")
    endings = {each.removeprefix(f"{first}_"): each for each in known if each.startswith(f"{first}_")}
    is_chance = rest and nearest[0] in endings.values() and not get_close_matches(rest, endings, cutoff=_SLIP)
    return list(endings.values()) if is_chance else nearest
