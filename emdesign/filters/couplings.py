"""Parts of the kind "coupling": a mutual inductance between two others."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError, InputError
from emdesign.filters.entry import Entry
from emdesign.filters.kinds import LUMPED
from emdesign.network.coupled import own_inductance
from emdesign.network.parts import Mutual, Part
from emdesign.study.parameters import Values, spelling


@dataclass(frozen=True)
class CoupledPair:
    entry: Entry
    parts: tuple[Entry, Entry]

    @classmethod
    def read(cls, entry: Entry, others: Sequence[Entry]) -> "CoupledPair":
        label, written = f"[filter.parts] {entry.name}", entry.table["parts"]
        words = re.findall(r"[^\s,;]+", written) if isinstance(written, str) else written
        if not isinstance(words, list) or len(words) != 2:
            raise InputError(f'{label} needs two parts, as in parts = "C1 C2".')
        known = {other.name: other for other in others}
        first, second = (known[spelling(f"part for {entry.name} to couple:", str(word), known)] for word in words)
        if first is second:
            raise InputError(f"{label} couples {first.name} with itself.")
        if "k" in entry.table and "mutual_inductance" in entry.table:
            raise InputError(f"{label} has both k and mutual_inductance. Keep one.")
        for part in (first, second):
            if not (part.modelled or part.kind in LUMPED or (part.measured and part.measured.has_two_terminals)):
                raise InputError(f"{label}: {part.name} is no part of two terminals, so it cannot be coupled.")
        return cls(entry, (first, second))

    def inductance(self, values: Values, parts: Mapping[str, Part]) -> Any:
        mutual = self.entry.get(values, "mutual_inductance")
        if np.any(k := self.entry.get(values, "k")):
            first, second = (coupled_inductance(parts[entry.name]) for entry in self.parts)
            return mutual + k * np.sqrt(first * second)
        return mutual

    def mutual(self, values: Values, parts: Mapping[str, Part]) -> Mutual:
        first, second = (parts[entry.name] for entry in self.parts)
        return mutual_between(self.entry.name, first, second, self.inductance(values, parts))


def current_pattern(windings: int) -> Array:
    """A part of several `windings` couples by its leakage: through the first, and back through the second."""
    return np.array([1.0, -1.0, *[0.0] * windings])[:windings]


def as_coupling(block: Array) -> Array:
    """The one mutual inductance of two parts, from that between their windings (…, w, v)."""
    return np.asarray(current_pattern(block.shape[-2]) @ block @ current_pattern(block.shape[-1]))


def mutual_between(name: str, first: Part, second: Part, inductance: Array | float) -> Mutual:
    """A mutual `inductance` between the two parts' `current_pattern`s."""
    patterns = [current_pattern(min(len(part.nodes) // 2, 2)) for part in (first, second)]
    ours, theirs = (pattern / len(pattern) for pattern in patterns)
    across = np.outer(np.append(ours, 0 * theirs), np.append(0 * ours, theirs))
    paths = tuple(
        (part.name, k) for part, each in zip((first, second), patterns, strict=True) for k in range(len(each))
    )
    return Mutual(name, paths, np.asarray(inductance)[..., None, None] * (across + across.T))


def coupled_inductance(part: Part) -> Array:
    """The inductance that a coupling factor refers to."""
    inductance = np.maximum(as_coupling(own_inductance(part)), 0)
    return np.asarray(inductance.reshape(()) if inductance.size == 1 else inductance)


def check_couplings(pairs: Sequence[CoupledPair], values: Values) -> None:
    """Raise `BuildError` for couplings that no parts could have, since they would store a negative energy."""
    names = list(dict.fromkeys(part.name for pair in pairs for part in pair.parts))
    factors = np.eye(len(names))
    for pair, k in _factors(pairs, values):
        first, second = (names.index(part.name) for part in pair.parts)
        factors[[first, second], [second, first]] += k
    if names and np.linalg.eigvalsh(factors)[0] < -1e-12:
        listed = ", ".join(pair.entry.name for pair in pairs)
        raise BuildError(f"no parts can be coupled as tightly as by {listed}. Each k must lie well within −1 to 1.")


def _factors(pairs: Sequence[CoupledPair], values: Values) -> Iterator[tuple[CoupledPair, float]]:
    for pair in pairs:
        k, mutual = (pair.entry.get(values, key) for key in ("k", "mutual_inductance"))
        own = [part.inductance(values) for part in pair.parts]
        for part, inductance in zip(pair.parts, own, strict=True):
            if (k or mutual) and part.kind in LUMPED and not inductance:
                raise BuildError(
                    f"{pair.entry.name} couples {part.name}, which has no inductance. Give it an esl or a loop."
                )
            if k and part.measured:
                raise BuildError(f"{part.name} is a file, so {pair.entry.name} needs mutual_inductance in place of k.")
        yield pair, k + (mutual / np.sqrt(own[0] * own[1]) if all(own) else 0.0)
