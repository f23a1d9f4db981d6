"""The turns one by one: their places, their capacitances and their inductances. Wires in parallel follow each other."""

import math

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import EPSILON0, MU0
from emdesign.geometries import CoreSet
from emdesign.geometries.wires import RoundWire
from emdesign.materials.dielectric import COATING_OR_BOBBIN
from emdesign.numerics import gauss
from emdesign.solvers.core_set.analytic.layout import WindowLayout
from emdesign.solvers.line_capacitance import maxwell_matrix

_POINTS = 24  # across a round wire's face, drawn together where it touches
_MEAN_DISTANCE = 0.2235  # of a rectangle from itself, over the sum of its sides (Maxwell)


def places(coil: CoreSet) -> Array:
    """(T,): the centres x + jz of a `coil`'s turns."""
    rows = [row for wire in range(coil.parallel) for row in coil.rings[wire :: coil.parallel]]
    return np.concatenate([row.centres for row in rows])


def turn_inductance(coil: CoreSet, layout: WindowLayout, total: float) -> Array:
    """(T, T): all turns share the main flux, and differ as wires beside their images in the leg do.

    Args:
        coil: Whose turns they are.
        layout: Its window.
        total: The inductance of all turns in series, in henries.
    """
    centres, wire = places(coil), coil.conductor
    own = _MEAN_DISTANCE * (wire.width + wire.height)

    def softened(distance: Array) -> Array:
        """A foil's field is that of a band: it falls off only beyond its own height."""
        return distance + own * np.exp(-distance / own)

    to_wires = softened(np.abs(centres[:, None] - centres))
    to_images = softened(np.abs(centres[:, None] + centres.conj()))
    leakage = -MU0 / (2 * math.pi) * np.log(to_wires * to_images)
    # With each row and column summing to zero, the leakage adds nothing to the total.
    column_means = leakage.mean(axis=0)
    row_means = leakage.mean(axis=1)[:, None]
    leakage -= column_means + row_means - leakage.mean()
    mean_length = layout.perimeter(centres.real).mean()
    return leakage * mean_length + total / len(centres) ** 2


def capacitance(coil: CoreSet, layout: WindowLayout) -> Array:
    """Maxwell's matrix of the turns and then the core, from the flux between each wire and its four neighbours.

    Args:
        coil: Whose turns they are.
        layout: Its window.
    """
    centres, wire = places(coil), coil.conductor
    across, along = coil.pitches
    x, z = centres.real, centres.imag
    column = np.rint((x - layout.first) / across).astype(int)
    columns_apart = np.abs(column[:, None] - column)
    rise = np.abs(z[:, None] - z)
    lengths = layout.perimeter((x[:, None] + x) / 2)
    in_column = (columns_apart == 0) & (np.abs(rise - along) < along / 2)
    overlap = (columns_apart == 1) * (1 - rise / along).clip(0)

    def radially(distance: Array | float) -> Array:
        return _facing(coil, distance, wire.width, wire.height, along)

    def axially(distance: Array | float) -> Array:
        return _facing(coil, distance, wire.height, wire.width, across)

    count = len(centres)
    partial = np.zeros((count + 1, count + 1))
    turn_to_turn = in_column * axially(along)
    layer_to_layer = overlap * radially(across)
    partial[:count, :count] = lengths * (turn_to_turn + layer_to_layer)

    # A wire faces the core as it would its own image, at half the voltage.
    is_further_out = column > column[:, None]
    covered = (overlap * is_further_out).sum(axis=1)
    uncovered = (1 - covered).clip(0)
    open_ends = 2 - in_column.sum(axis=1)
    tube = coil.assembly.parts[0].tube
    saved_by_tube = COATING_OR_BOBBIN.beyond_air(tube.width if tube else 0.0)
    to_leg = (column == 0) * radially(2 * (x - saved_by_tube))
    to_wall = uncovered * radially(2 * (layout.width - x))
    to_yokes = open_ends * axially(layout.height - 2 * np.abs(z))
    to_core = 2 * (to_leg + to_wall + to_yokes) * layout.perimeter(x)
    partial[count, :count] = partial[:count, count] = to_core

    maxwell = maxwell_matrix(partial)
    # To the surroundings, the core is about the sphere that has the volume of its envelope.
    radius = np.cbrt(3 * coil.halves.envelope_volume / (4 * math.pi))
    maxwell[count, count] += 4 * math.pi * EPSILON0 * radius
    if coil.core is not None and coil.core.is_dielectric:
        # Such a core is no node. As a floating conductor it errs towards too much capacitance.
        coupling = maxwell[-1, :-1]
        through_core = np.outer(coupling, coupling) / maxwell[-1, -1]
        return maxwell[:-1, :-1] - through_core
    return maxwell


def _facing(coil: CoreSet, distance: Array | float, depth: float, face: float, pitch: float) -> Array:
    """The capacitance per length of two wires in rows, with straight lines of flux from one to the other.

    Args:
        coil: Whose wire they are.
        distance: Between their centres.
        depth: The wire's size in that direction.
        face: Its size across it.
        pitch: Of the rows.
    """
    wire = coil.conductor
    saved_by_enamel = 2 * wire.enamel * (1 - 1 / wire.enamel_permittivity)
    nearest = np.asarray(distance) - depth - saved_by_enamel
    beside = min(pitch - face, face) / distance
    if not isinstance(wire, RoundWire):
        return EPSILON0 * (face / nearest + beside)
    points, weights = gauss(_POINTS)
    angles = math.pi / 2 * points**2
    strips = face * np.cos(angles) * math.pi * points * weights
    paths = nearest[..., None] + depth * (1 - np.cos(angles))
    return EPSILON0 * ((strips / paths).sum(axis=-1) + beside)
