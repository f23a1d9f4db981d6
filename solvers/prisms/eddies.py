"""The wires' eddy currents, from `fe2d`'s solutions of the cuts. Each stands for its share of the turns' length.

The proximity effect goes with ∫ H² along the wires, their exposure. So the cuts are driven by the currents that give
them the exposure of the real, three-dimensional field, both taken without eddy currents. That brings in the corners
of a rectangular leg, the true shape of the outer legs, and a permeability that bias or frequency has changed.

Shapes: F frequencies, W windings, T turns.
"""

import math

import numpy as np

from emdesign.arrays import Array
from emdesign.geometries.assembly import Winding
from emdesign.geometries.wires import RoundWire
from emdesign.solvers.fe2d.grades import Grade
from emdesign.solvers.prisms.cuts import TurnCut
from emdesign.solvers.prisms.wound_core import WoundCore
from emdesign.solvers.wire import internal_impedance


class WireEddies:
    """What the wires of a `core` add to the impedance of their static field, in the `cuts` and at `frequency` (F,)."""

    def __init__(self, core: WoundCore, cuts: list[TurnCut], frequency: Array, grade: Grade) -> None:
        self._core = core
        self._shares = [cut.share for cut in cuts]
        solved_at = np.append(frequency, 0.0)
        self.responses = [cut.response(solved_at, grade) for cut in cuts]
        resistance = np.tensordot(self._shares, [each.resistance for each in self.responses], 1)
        inductance = np.tensordot(self._shares, [each.inductance for each in self.responses], 1)
        skin = np.array([_skin_effect(winding, frequency) for winding in core.windings])
        skin_resistance, skin_inductance = np.moveaxis(skin, 0, -1)[..., None] * np.eye(len(skin))

        # (F, W, W) each: of the wires alone in space, and what the field adds. The static inductance is left out.
        self.own_resistance = resistance[-1] + skin_resistance
        self.own_inductance = skin_inductance
        self.proximity_resistance = resistance[:-1] - self.own_resistance
        self.proximity_inductance = inductance[:-1] - inductance[-1] - self.own_inductance

    def by_winding(self, matching: Array) -> Array:
        """(W, F, W, W): the resistance that each winding dissipates, for the `matching` currents (F, W, W)."""
        count = len(self._core.windings)
        of_cuts = [each.split_resistance()[-count:, :-1] for each in self.responses if each.split_resistance]
        own_entry = np.eye(count)[:, None, :, None]
        own = own_entry * self.own_resistance * own_entry.mT
        proximity = np.tensordot(self._shares, of_cuts, 1) - own
        return own + matching.mT @ proximity @ matching

    def turn_losses(self, matching: Array, currents: Array) -> Array:
        """(T,) at the first frequency, for `currents` (W,) and the matrix (W, W) of `matching_currents`."""
        in_cuts = matching @ currents
        of_cuts = [response.turn_losses(in_cuts) for response in self.responses if response.turn_losses]
        # The wires' own loss is that of the real currents.
        own_excess = np.diag(self.own_resistance[0]) * (np.abs(currents) ** 2 - np.abs(in_cuts) ** 2)
        windings = np.repeat(np.arange(len(currents)), [winding.loop_count for winding in self._core.windings])
        lengths = self._core.ring_radius(0.0) + self._core.turn_offsets
        shares = lengths / np.bincount(windings, lengths)[windings]
        return np.dot(self._shares, of_cuts) + shares * own_excess[windings]


def _skin_effect(winding: Winding, frequency: Array) -> Array:
    """(2, F): the change of R and L from 0 Hz. Only round wires have a closed form: others' counts as proximity."""
    if not isinstance(winding.conductor, RoundWire):
        return np.zeros((2, len(frequency)))
    of_a_metre = np.array(internal_impedance(winding.conductor, np.append(frequency, 0.0)))
    return winding.length * (of_a_metre[:, :-1] - of_a_metre[:, -1:])


def own_exposure(core: WoundCore) -> Array:
    """(W, W): the exposure that would cause as much loss as the wires' skin effect does at low frequency.

    For a round wire that is 1 / 48π²a² for each length, or 1/12 over the square of its perimeter.
    It counts with the blocks' exposure, which alone cannot tell wires apart that lie side by side.
    """
    wires = [winding.conductor for winding in core.windings]
    perimeters = np.array([math.pi * (wire.width + wire.height) / 2 for wire in wires])
    lengths = np.array([winding.length for winding in core.windings])
    return np.diag(lengths / (12 * perimeters**2))


def matching_currents(real: Array, in_cuts: Array) -> Array:
    """(F, W, W): the currents D that give the wires their `real` exposure (F, W, W) in the cuts: Dᵀ·G·D = G_real.

    G (W, W) is the exposure `in_cuts`. Of all such matrices, this is the nearest to the identity in the metric G.
    """
    root = np.linalg.cholesky(in_cuts).T
    inverse = np.linalg.inv(root)
    values, vectors = np.linalg.eigh(inverse.T @ real @ inverse)
    return inverse @ (vectors * np.sqrt(values)[:, None]) @ vectors.mT @ root
