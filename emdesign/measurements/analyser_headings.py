"""What a column of an analyser's table holds, from every word of its heading."""

import re
import unicodedata
from dataclasses import dataclass

from emdesign.tables.headings import is_heading_unit, read_heading
from emdesign.tables.numbers import PREFIXES

# What is measured. Each pattern is for one whole word, in lower case.
_SUBJECTS = {
    "impedance": r"z|z11|zs|zp|zin|impedan[cz]e?",
    "admittance": r"y|y11|admittance",
    "gain": r"gain|s21|s12|transmission|transfer|attenuation|insertion|il|ratio|vout",
    "reflection": r"s11|s22|reflection|gamma|rho|γ|return|rl|v?swr",
}
# Which part of a complex subject.
_PARTS = {
    "real": r"re|real",
    "imaginary": r"im|imag|imaginary",
    "magnitude": r"mag|magn|magnitude|abs|absolute?|mod|modulus|amplitude|betrag",
    "phase": r"phase|phz|angle|ang|arg|theta|th|phi|θd?|φ|winkel",
}
# Quantities with a name of their own. A letter may carry s or p, for series or parallel.
_NAMED = {
    "frequency": r"f|freq|frequency|frequenz|frequencies|stimulus|omega|ω",
    "R": r"r[sp]?|rac|esr|resistance",
    "X": r"j?x[spl]?|reactance",
    "L": r"l[sp]?|esl|inductance",
    "C": r"c[sp]?|capacitance",
    "G": r"gp?|conductance",
    "B": r"bp?|susceptance",
    "Q": r"q|quality",
    "D": r"d|df|dissipation|tan|tand|tanδ|tangent",
}
# What each is measured in.
SI_UNITS = {"frequency": "Hz", "phase": "rad", "L": "H", "C": "F", "Q": "", "D": ""}
SI_UNITS |= dict.fromkeys(("R", "X", "|Z|"), "Ω") | dict.fromkeys(("G", "B", "|Y|"), "S")

_OF_IMPEDANCE = {"real": "R", "imaginary": "X", "magnitude": "|Z|", "phase": "phase", None: "|Z|"}
_OF_ADMITTANCE = {"real": "G", "imaginary": "B", "magnitude": "|Y|", "phase": "phase", None: "|Y|"}
_BY_UNIT = {"hz": "frequency", "rad/s": "frequency", "deg": "phase", "°": "phase", "rad": "phase"}

_HARMLESS = re.compile(
    r"(trace|tr|ch|channel|point)?\d*|data|dut|part|meas(ured)?|value|of|the|in|lin(ear)?|factor|equivalent|delta|δ|loss|ac"
    r"|test|sweep|angular|input|j|a|b|series|ser|s|parallel|par|p|minus|neg(ative)?"
)
# With one of these, a column is no longer the measured quantity itself.
_ALTERING = re.compile(
    r"mem\w*|log\w*|ln|norm\w*|z0|ref\w*|std\w*|err\w*|limit|dc|rdc|per|rel\w*|x10+|fit\w*|unc\w*|inv\w*|lag|conj\w*"
    r"|[pnuμmkg](hz|ohms?|ω)|[pnuμm][hfs]|db\w*"  # units that the heading's form or letter case leaves in doubt
)
_RUN_TOGETHER = re.compile(
    r"([zy])(re|real|im|imag|mag|mod|abs|phase|phz)|(re|real|im|imag|mag|abs|phase|arg|θ|φ)([zy])"
)
_OHMS = re.compile(r"([mkM]?)[O?]")  # what is left of Ω in Windows-1252
_SIEMENS = re.compile(r"([pnuμmk]?)S|(?i:siemens)")
_MINUS = re.compile(r"(^|[:(\[]\s*|\s)[-−–]\s?(?=j?\w)(?!data|mem)|^[-−–]|(?i:\b(minus|neg(ative)?)(\b|_))")


@dataclass(frozen=True)
class AnalyserColumn:
    """`quantity` is a key of `SI_UNITS`, "gain", "reflection", or "" for a column that is of no use."""

    quantity: str
    unit: str = ""  # as written
    sign: int = 1
    circuit: str = ""  # "series" or "parallel", where the heading says
    subject: str = ""  # a key of `_SUBJECTS`, where the heading says
    strange_words: tuple[str, ...] = ()


def read_column(heading: str) -> AnalyserColumn:
    """From "MHz", "Trace Rs (Ohm)", "-Im(Z)/kΩ", "Z''", "Trace 1: Gain: Phase (°)" and their like."""
    text = unicodedata.normalize("NFKC", heading)
    text, unit = _without_unit(text)
    words = _words(text)
    subject = _kind(_SUBJECTS, words)
    if subject in ("gain", "reflection"):
        return AnalyserColumn(subject)
    part = _kind(_PARTS, words) or _part_by_marks(text)
    # Beside other words, B is the name of a trace, and no susceptance.
    named = _kind(_NAMED, [word for word in words if word != "b" or len(words) == 1])
    if named and part in ("magnitude", "phase", "imaginary") and (named, part) != ("X", "imaginary"):
        return AnalyserColumn("")  # such as |X|, which has lost its sign
    bare_unit = re.sub(r"^[kmg](?=hz)|(?<=deg)rees?|(?<=rad)ians?", "", unit.casefold())
    quantity = named or _BY_UNIT.get(bare_unit)
    if not quantity and (subject or part):
        quantity = (_OF_ADMITTANCE if subject == "admittance" else _OF_IMPEDANCE)[part]
    is_scaled = re.search(r"[/*×^]\s*\S", text) and quantity != "D"
    if not quantity or is_scaled or any(map(_ALTERING.fullmatch, words)):
        return AnalyserColumn("")
    known = [*_SUBJECTS.values(), *_PARTS.values(), *_NAMED.values(), _HARMLESS.pattern]
    strange = tuple(word for word in words if not any(re.fullmatch(pattern, word) for pattern in known))
    has_dash = re.search(r"\w\s[-−–]\s\w", text)  # as in "Trace 1 - Phase"
    sign = -1 if _MINUS.search(text) and not has_dash else 1
    return AnalyserColumn(quantity, unit, sign, _circuit(words), subject or "", strange)


def siemens(unit: str) -> float | None:
    """The size of a unit of admittance, such as "mS"."""
    match = _SIEMENS.fullmatch(unit or "S")
    return match and PREFIXES.get(match[1], 1.0)


def _without_unit(text: str) -> tuple[str, str]:
    """The heading without its unit, and that unit. A bracket such as "(Real)" holds none."""
    text = text.replace("θr", "θ (rad)")
    text = re.sub(r"(?<![(\[])mhz", "MHz", text)  # In a name in lower case, as "freq_mhz", nobody means millihertz.
    unit = read_heading(text).unit
    if ohms := _OHMS.fullmatch(unit):
        return _without_last(text, unit), f"{ohms[1]}Ω"
    if trailing := re.search(r"(?i)(?<=[a-z_])[kmg]?hz$|^[kmg]?hz(?=[ _])|^(deg(rees?)?|rad(ians?)?|°)$|°$", text):
        unit = unit or trailing[0]
    is_subscript = unit.casefold() in ("s", "p", "c") and unit != "S"
    if not unit or is_subscript or not (is_heading_unit(unit) or re.fullmatch(r"(?i)radians?|siemens|-", unit)):
        return text, ""
    text = re.sub(r"(?i)dB\s*[(\[](Ω|ohms?)[)\]]", unit, text)
    return _without_last(text, unit), "rad" if unit.casefold().startswith("radian") else unit.strip("-")


def _without_last(text: str, unit: str) -> str:
    before, _, after = text.rpartition(unit)
    return f"{before.rstrip(' /([')} {after.lstrip(' )]')}"


def _words(text: str) -> list[str]:
    words: list[str] = []
    for word in re.findall(r"[^\W_]+", text.casefold()):
        joined = _RUN_TOGETHER.fullmatch(word)
        words += filter(None, joined.groups()) if joined else [word]
    return words


def _kind(patterns: dict[str, str], words: list[str]) -> str | None:
    """The last kind for which there is a word: in "Impedance: Gain", the gain counts."""
    found = [kind for kind, pattern in patterns.items() if any(re.fullmatch(pattern, word) for word in words)]
    return found[-1] if found else None


def _part_by_marks(text: str) -> str | None:
    if re.search(r"['′’´]{2}|[\"″”]", text):
        return "imaginary"
    if re.search(r"['′’´]", text):
        return "real"
    if "∠" in text:
        return "phase"
    return "magnitude" if re.search(r"\|\w+\|", text) else None


def _circuit(words: list[str]) -> str:
    if any(re.fullmatch(r"[rxlcgbz]?p|par|parallel", word) for word in words):
        return "parallel"
    return "series" if any(re.fullmatch(r"[rxlcz]?s|es[rl]|ser|series", word) for word in words) else ""
