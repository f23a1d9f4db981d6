"""Write Touchstone 1: hertz, real and imaginary parts, 50 Ω, 12 digits."""

from collections.abc import Iterable

import numpy as np

from emdesign.arrays import Array
from emdesign.network.parts import REFERENCE

_VALUES_A_LINE = 4  # the most that the format allows


def touchstone_text(frequency: Array, s: Array, notes: Iterable[str] = ()) -> str:
    """The file for S-parameters (F, n, n)."""
    ports = s.shape[-1]
    # Readers take comments that start with "Port" or "Gamma" for data, so none starts with a user's word.
    in_ascii = [note.encode("ascii", "backslashreplace").decode() for note in notes]
    lines = ["! - " + " ".join(note.split()) for note in in_ascii]
    lines.append(f"# Hz S RI R {REFERENCE:g}")
    if ports == 2:  # It alone goes column by column, on one line.
        s = s.mT
        widths = [_VALUES_A_LINE]
    else:
        of_row = [min(_VALUES_A_LINE, ports - start) for start in range(0, ports, _VALUES_A_LINE)]
        widths = of_row * ports
    form = "%.12g" + "\n".join(" % .12e % .12e" * width for width in widths)
    entries = np.ascontiguousarray(s.reshape(len(s), -1), complex)
    numbers = np.column_stack([frequency, entries.view(float)])
    lines += [form % tuple(row) for row in numbers.tolist()]
    return "\n".join(lines) + "\n"
