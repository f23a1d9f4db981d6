"""How a current sheet, the eddy currents of its turns and a rod act on each other, by Galerkin's method.

Lengths are in units of the sheet's radius, and everything is even in z. Beside the sheet's own current, of density 1,
there are thirteen modes of magnetisation M:

- three for the turns' radial dipoles, of a density m(z) that is piecewise linear. They equal a sheet current dm/dz;
- three for the turns' axial dipoles, piecewise constant;
- seven for the rod, free of divergence: a uniform one, and six with a flux Φ(z) = max(height − |z|, 0).

With M = χ·H in each group, the amplitudes h of the field solve (∫ M_i·M_j − χ_j ∫ M_i·H_j) h = ∫ M_i·H_sheet.
Each mode is a sum of a few `poles`, which give these integrals.
"""

import math

import numpy as np

from emdesign.arrays import Array
from emdesign.solvers.rod.poles import DISC, FACE, POLES, RING, SHEET_HEIGHTS, STEP, pole_integrals

_GROUP = np.repeat([0, 1, 2], [3, 3, 7])  # of each mode
_ROD = slice(6, None)  # its modes
_NO_FIELD = [0.0] * 7  # what the rod's modes see of the fields that act on the turns alone

# The numbers of the heights. The sheet's are its end, two knots, the last turn, and one pitch past that turn.
_END, _INNER_KNOT, _OUTER_KNOT, _LAST_TURN, _PAST_IT = range(SHEET_HEIGHTS)
_ROD_KNOTS = range(SHEET_HEIGHTS, SHEET_HEIGHTS + 6)  # from its end downwards
_MIDDLE = _ROD_KNOTS.stop


def _pole(kind: int, height: int) -> Array:
    return np.eye(len(POLES))[POLES.index((kind, height))]


# The poles of the sheet's current, and then of each mode. The radial dipoles' depend on the design.
_FIXED_POLES = np.array(
    [
        _pole(DISC, _END),
        *np.zeros((3, len(POLES))),
        *(_pole(RING, height) for height in (_END, _INNER_KNOT, _OUTER_KNOT)),
        _pole(FACE, _ROD_KNOTS[0]),
        *(_pole(STEP, _MIDDLE) - _pole(STEP, height) for height in _ROD_KNOTS),
    ]
)


class RodModes:
    """The modes of one design. F counts the frequencies, and is left out if they are a scalar.

    Args:
        turns: Of a layer.
        pitch: From turn to turn.
        rod_radius: Below 1.
        overhang: Of the rod, beyond each end of the sheet.
    """

    def __init__(self, turns: int, pitch: float, rod_radius: float, overhang: float) -> None:
        self._pitch = pitch
        self._rod_area = math.pi * rod_radius**2
        self._sheet = _sheet_heights(turns, pitch)
        self._rod = _rod_heights(self._sheet[_END], rod_radius, overhang)

        # A radial mode rises to 1 at its knot, stays there up to the last turn, and falls to 0 within one pitch.
        poles = _FIXED_POLES.copy()
        for knot in (_INNER_KNOT, _OUTER_KNOT, _LAST_TURN):
            poles[knot, _LAST_TURN] = 1 / pitch
            poles[knot, _PAST_IT] = -1 / pitch
            poles[knot, knot] += 1 / self._sheet[knot]
        integrals = pole_integrals(self._sheet + self._rod, pitch, rod_radius)
        with_modes = integrals.dot(poles.T)
        coupling = poles.dot(with_modes[: len(POLES)])
        overlap = poles.dot(with_modes[len(POLES) :])
        self._sheet_alone = coupling[0, 0]
        self._in_sheets_field = coupling[0, 1:]
        self._coupling = coupling[1:, 1:]
        self._overlap = overlap[1:, 1:]

    def respond(self, susceptibilities: list[Array], end_field: float, axial_field: float) -> tuple[Array, Array]:
        """The inductance over μ0 (F,), and the field H in the rod's modes (F, 7).

        Args:
            susceptibilities: (F,) each: the radial dipoles', the axial ones' and the rod's.
            end_field: The radial field that the last turns see beyond the sheet's own.
            axial_field: The axial field that all turns see beyond it.
        """
        radial = [4 * math.pi * self._pitch * end_field] * 3
        axial = [2 * axial_field * height for height in self._sheet[:_LAST_TURN]]
        load = self._in_sheets_field + np.array(radial + axial + _NO_FIELD)
        chi = np.array(susceptibilities).T.take(_GROUP, axis=-1)
        system = -self._coupling * chi[..., None, :]
        system += self._overlap
        field = np.linalg.solve(system, load)
        magnetisation = chi * field
        return self._sheet_alone + magnetisation.dot(load), field[..., _ROD]

    def squared_field(self, rod: Array) -> Array:
        """(F,): ∫ |H|² over the rod, of the field in its modes `rod` (F, 7)."""
        return np.vecdot(rod, rod.dot(self._overlap[_ROD, _ROD])).real

    def middle_field(self, rod: Array) -> Array:
        """(F,): the mean of H over the rod's middle section."""
        fluxes = [self._rod_area, *self._rod[:-1]]
        return rod.dot(fluxes) / self._rod_area

    def field_along(self, rod: Array, slices: int) -> Array:
        """(`slices`,): the same in equal slices from the middle to the end, for one frequency's `rod` (7,)."""
        knots = np.array(self._rod[:-1])
        z = (np.arange(slices) + 0.5) / slices * knots[0]
        fluxes = np.maximum(knots[:, None] - z, 0)
        return rod[0] + rod[1:] @ fluxes / self._rod_area


# The knots crowd towards the ends, where the field changes fastest. Galerkin's method is stationary, so their exact
# places matter little. What matters is that they keep their order, and move smoothly with the dimensions.


def _softly_least(first: float, second: float) -> float:
    """Below both, and smooth in both."""
    return 1 / (1 / first + 1 / second)


def _sheet_heights(turns: int, pitch: float) -> list[float]:
    end = turns * pitch / 2
    last_turn = max(end - pitch / 2, pitch / 4)  # a single turn keeps a stretch for its modes
    outer_gap = _softly_least(last_turn / 5, math.sqrt(pitch))
    inner_gap = 1.2 * math.sqrt(outer_gap * last_turn)  # about half-way to the middle, on a logarithmic scale
    return [end, last_turn - inner_gap, last_turn - outer_gap, last_turn, last_turn + pitch]


def _rod_heights(sheet_end: float, rod_radius: float, overhang: float) -> list[float]:
    """From the rod's end to its middle. The flux has a knee at the sheet's end, or within it if the rod ends there."""
    end = sheet_end + overhang
    tip = _softly_least(sheet_end / 3, rod_radius)
    knee = sheet_end - tip**2 / (tip + overhang)
    beyond = end - knee
    near_end = end - beyond / 6
    above_knee = knee + _softly_least(beyond / 3, math.sqrt((1 + sheet_end) * beyond))
    below_knee = knee - _softly_least(knee / 4, 2)  # within one diameter of the sheet
    return [end, near_end, above_knee, knee, below_knee, 0.6 * below_knee, 0.0]
