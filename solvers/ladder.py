"""Windings at their terminals, with stray capacitance: the turn-by-turn network, reduced.

Winding w runs from terminal 2w to terminal 2w + 1, and the potential falls linearly along each turn. Cores float.
Unless an end is earthed, so does the whole part, and the charges on its turns add up to zero.

The nodes' potentials are split in two, as in the Craig–Bampton method. The first part is what uniform currents induce;
it is fixed by the terminals and sees the model's own impedance Z(f). The rest vanishes at the terminals and is
orthogonal to the first in magnetic energy. It is diagonalised once into inner resonances, which couple to the terminals
through capacitance alone. Without loss this is exact. Loss enters each resonance as the wire's resistance in series
with every turn and the core's conductance across it, so the result is passive and reciprocal.

Shapes: F frequencies, W windings, T turns, N = T + W nodes, K inner resonances.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import SPEED_OF_LIGHT
from emdesign.errors import BuildError
from emdesign.geometries import Assembly
from emdesign.numerics import lagrange_matrix
from emdesign.solvers.filaments import incidence
from emdesign.solvers.response import Response

Connection = Literal["single", "common", "differential"]
End = Literal["start", "finish"]

_LUMPED_SIZE = 0.1  # in wavelengths: the usual limit of a lumped element
# From, to, and how many frequencies: 50 a decade. A band is solved only if those before it hold no resonance,
# since waves within a core make the highest frequencies costly.
_SEARCH_BANDS = ((10.0, 1e8, 351), (1e8, 3e8, 25), (3e8, 1e9, 27), (1e9, 1e10, 51))
_NEAR, _NEAR_POINTS = 1.5, 19  # the band round another model's resonance, as a factor either way
_CUBIC = 4  # points of the interpolation between them
# Within the step that holds a resonance. They overlap its ends a little, so that rounding cannot lose the zero.
_SUBSTEPS = np.linspace(-1.001, 0.001, 65)


def winding_ends(windings: int) -> Array:
    """(2W, W) for so many `windings`: +1 where a winding starts, and −1 where it ends."""
    return np.kron(np.eye(windings), [[1.0], [-1.0]])


@dataclass(frozen=True)
class Terminals:
    """Coupled windings in parallel with a network of capacitances. Both are finite at 0 Hz.

    `capacitance` is a constant less Σ w·c·cᵀ over the inner resonances, the lowest of which comes first.
    """

    frequency: Array  # (F,)
    impedance: Array  # (F, W, W), of the windings without capacitance
    capacitance: Array  # (F, 2W, 2W), nodal and complex
    couplings: Array  # (K, 2W): c
    weights: Array  # (F, K): w, which goes from 0 to 1 as the frequency passes the resonance

    @cached_property
    def admittance(self) -> Array:
        """(F, 2W, 2W), nodal, of the whole part."""
        ends = winding_ends(self.impedance.shape[1])
        of_windings = ends @ np.linalg.inv(self.impedance) @ ends.T
        s = 2j * np.pi * self.frequency[:, None, None]
        return of_windings + s * self.capacitance


class Ladder:
    """A component's inner resonances.

    Args:
        response: Gives the turns' inductances and capacitances. Its frequencies do not matter.
        turn_winding: (T,), the winding that each turn belongs to.
        earthed_end: The end of the windings that is joined to the far surroundings. It becomes their second terminal.
    """

    def __init__(self, response: Response, turn_winding: Array, earthed_end: End | None = None) -> None:
        from scipy.linalg import eigh

        if response.turn_inductance is None or response.capacitance is None:
            raise BuildError("this model does not give the stray capacitance. Choose another one.")
        self._turns = np.bincount(turn_winding)
        inductance = response.turn_inductance()
        capacitance = _nodal_capacitance(response.capacitance(), turn_winding, earthed_end is not None)
        if response.inner_capacitance is not None:
            capacitance += _across_turns(response.inner_capacitance, turn_winding)

        # The voltage across each turn, and the flux-driven current in it, for a unit potential at each inner node.
        starts = _start_nodes(turn_winding)
        inner = np.intersect1d(starts, starts + 1)
        nodes = np.eye(len(capacitance))
        voltages = (nodes[starts] - nodes[starts + 1])[:, inner]
        currents = np.linalg.solve(inductance, voltages)

        reluctance = voltages.T @ currents
        self._omega_squared, shapes = eigh(reluctance, capacitance[np.ix_(inner, inner)])
        self._squared_currents = np.square(currents @ shapes).sum(axis=0)
        self._squared_voltages = np.square(voltages @ shapes).sum(axis=0)

        uniform = _uniform_potentials(inductance, turn_winding)
        if earthed_end == "start":
            uniform = uniform[:, np.arange(uniform.shape[1]) ^ 1]
        self._constant = uniform.T @ capacitance @ uniform
        self._couplings = shapes.T @ capacitance[inner] @ uniform

    def terminals(self, response: Response) -> Terminals:
        """At the frequencies of `response`, which may be any solve of the same geometry."""
        impedance = response.impedance
        s = 2j * np.pi * response.frequency[:, None]
        resistance, conductance = self._losses_per_turn(response)
        series = s * self._omega_squared + resistance[:, None] * self._squared_currents
        shunt = s + conductance[:, None] * self._squared_voltages
        # Without loss, this is s² / (s² + ω²).
        weights = s * series / (series * shunt + self._omega_squared**2)

        outer_products = self._couplings[:, :, None] * self._couplings[:, None]
        capacitance = self._constant - np.tensordot(weights, outer_products, axes=1)
        return Terminals(response.frequency, impedance, capacitance, self._couplings, weights)

    def _losses_per_turn(self, response: Response) -> tuple[Array, Array]:
        """(F,) each: the wire's resistance in series with a turn, and the core's conductance across it."""
        of_wire = response.resistance - response.core_resistance
        resistance = np.trace(of_wire, axis1=1, axis2=2) / self._turns.sum()
        # The conductance dissipates the core's loss when every winding carries an ampere.
        core_loss = response.core_resistance.sum(axis=(1, 2))
        winding_voltages = abs(response.impedance.sum(axis=2))
        squared_voltages = (winding_voltages**2 / self._turns).sum(axis=1)
        conductance = core_loss / squared_voltages
        return resistance.clip(0), conductance.clip(0)

    def self_resonance(self, solve: Callable[[Array], Response], near: float | None = None) -> float | None:
        """The first zero of Im Z in common mode, or None if there is none from 10 Hz to 10 GHz.

        Args:
            solve: Maps frequencies to a response. It is called once, or more often for a resonance above 100 MHz.
            near: A quicker model's answer, round which to look first.
        """
        first = [(near / _NEAR, near * _NEAR, _NEAR_POINTS)] if near else []
        for band in (*first, *_SEARCH_BANDS):
            response = solve(np.geomspace(*band))
            capacitive = self._susceptance(response) >= 0
            if capacitive[0] and band == _SEARCH_BANDS[0]:
                return None
            if capacitive.any() and (band in _SEARCH_BANDS or not capacitive[0]):
                refined = _refined_before(response, int(capacitive.argmax()))
                susceptance = self._susceptance(refined)
                after = max(1, int(np.argmax(susceptance >= 0)))
                bracket = slice(after - 1, after + 1)
                return float(np.interp(0, susceptance[bracket], refined.frequency[bracket]))
        return None

    def _susceptance(self, response: Response) -> Array:
        admittance = 1 / mode_impedance(self.terminals(response))
        return admittance.imag


def terminals(response: Response, turn_winding: Array) -> Terminals:
    """`Ladder.terminals` for one solve. The arguments are `Ladder`'s."""
    return Ladder(response, turn_winding).terminals(response)


def _start_nodes(turn_winding: Array) -> Array:
    """(T,): turn t of winding w lies between the nodes t + w and t + w + 1."""
    return np.arange(len(turn_winding)) + turn_winding


def _uniform_potentials(inductance: Array, turn_winding: Array) -> Array:
    """(N, 2W): the nodes' potentials for a volt at each terminal, when all turns of a winding carry one current."""
    windings = incidence(turn_winding)
    linkage = windings.T @ inductance
    turn_voltages = np.linalg.solve(linkage @ windings, linkage).T  # (T, W), for a volt across each winding

    turns = np.bincount(turn_winding)
    node_winding = np.repeat(np.arange(len(turns)), turns + 1)
    nodes = np.arange(len(node_winding))
    earlier = _start_nodes(turn_winding) < nodes[:, None]
    same_winding = turn_winding == node_winding[:, None]
    of_ends = (earlier & same_winding) @ turn_voltages
    of_starts = incidence(node_winding) - of_ends
    return np.stack([of_starts, of_ends], axis=-1).reshape(len(nodes), -1)


def _across_turns(capacitances: Array, turn_winding: Array) -> Array:
    """(N, N), of a capacitor between the two ends of each turn."""
    starts = _start_nodes(turn_winding)
    nodes = np.eye(starts[-1] + 2)
    voltages = nodes[starts] - nodes[starts + 1]
    return capacitances * voltages.T @ voltages


def _nodal_capacitance(maxwell: Array, turn_winding: Array, earthed: bool) -> Array:
    """(N, N). A turn's mean potential acts through the floating system, and its slope through the turns' own matrix."""
    turns = slice(len(turn_winding))
    cores = slice(len(turn_winding), None)
    # Eliminate infinity, which takes no charge unless it is earth, and then the cores, which take none either.
    to_infinity = maxwell.sum(axis=1)
    neutral = maxwell if earthed else maxwell - np.outer(to_infinity, to_infinity) / to_infinity.sum()
    to_cores = neutral[cores, turns]
    through_cores = to_cores.T @ np.linalg.solve(neutral[cores, cores], to_cores)
    floating = neutral[turns, turns] - through_cores

    of_means = floating / 4  # the mean is half the sum of the ends
    of_slopes = maxwell[turns, turns] / 12  # ∫ (x − ½)² dx along a turn
    starts = _start_nodes(turn_winding)
    ends = starts + 1
    size = ends[-1] + 1
    nodal = np.zeros((size, size))
    for same, other in ((starts, ends), (ends, starts)):
        nodal[np.ix_(same, same)] += of_means + of_slopes
        nodal[np.ix_(same, other)] += of_means - of_slopes
    return nodal


def mode_impedance(part: Terminals, mode: Connection = "common") -> Array:
    """(F,), complex. Windings that a mode does not connect are open and float.

    Args:
        part: The windings with their capacitances.
        mode: `single` is the first winding. `common` is all windings in parallel. `differential` is the first two in
            series with their far ends joined, so that their fluxes oppose. With one winding the three are the same.
    """
    windings = part.impedance.shape[1]
    wanted = {"single": 1, "differential": 2, "common": windings}[mode]
    connected = min(windings, wanted)
    s = 2j * np.pi * part.frequency[:, None, None]
    admittance = np.linalg.inv(part.impedance) + s * _across_windings(part.capacitance, connected)
    if mode == "common":
        return 1 / admittance.sum(axis=(1, 2))
    currents = np.zeros(windings)
    currents[:connected] = (1, -1)[:connected]
    return np.linalg.solve(admittance, currents) @ currents


def _across_windings(nodal: Array, connected: int) -> Array:
    """(F, W, W): capacitances between the windings' voltages, with the far ends of the first `connected` joined."""
    windings = nodal.shape[1] // 2
    across = nodal[:, ::2, ::2]
    if connected == windings:
        return across
    # An open winding's potential, which both its terminals share, settles where it has no net charge.
    open_windings = abs(winding_ends(windings))[:, connected:]
    charges = open_windings.T @ nodal
    mutual = charges[..., ::2]
    return across - mutual.mT @ np.linalg.pinv(charges @ open_windings) @ mutual


def _refined_before(response: Response, index: int) -> Response:
    """The step before a frequency of a logarithmic sweep, finely. Without capacitance, a cubic serves."""
    first = np.clip(index - _CUBIC // 2, 0, len(response.frequency) - _CUBIC)
    nearest = first + np.arange(_CUBIC)
    weights = lagrange_matrix(nearest, index + _SUBSTEPS, _CUBIC)

    def interpolated(values: Array) -> Array:
        return np.tensordot(weights, values[nearest], axes=1)

    return replace(
        response,
        frequency=np.exp(interpolated(np.log(response.frequency))),
        resistance=interpolated(response.resistance),
        inductance=interpolated(response.inductance),
        core_resistance=interpolated(response.core_resistance),
    )


def quasi_static_limit(assembly: Assembly) -> float:
    """The frequency at which a turn, or the `assembly`'s diagonal, is a tenth of a wavelength in air.

    The ladder follows waves along the winding, but neither a current that varies within a turn nor radiation.
    """
    mean_turn = assembly.wire_length / len(assembly.turn_winding)
    longest = max(mean_turn, assembly.diameter)
    return _LUMPED_SIZE * SPEED_OF_LIGHT / longest
