"""Passive equivalents of parts with several terminals: one-ports behind ideal transformers.

With real turns ratios t and passive impedances z, the admittance is Σ t·tᵀ / z, which is passive and reciprocal.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from emdesign.arrays import Array
from emdesign.network.circuit import Circuit
from emdesign.network.fit import fit_impedance
from emdesign.network.oneport import OnePort
from emdesign.network.parts import REFERENCE, Block, Measured
from emdesign.network.saturable import SaturationLaw

TOLERANCE = 5e-3  # of each one-port's fit
_OPEN = 1e9  # ohms: a mode above this carries no current worth modelling
_CANDIDATES = 12  # frequencies whose inductance may fix the windings' modes
# A winding's loss is fitted on its own up to this Q, which takes many sections of the skin effect's √f.
_WINDING_QUALITY, _WINDING_ELEMENTS = 300, 80
_ROUNDING = 1e-9  # of the largest capacitance
_NOT_SHORT, _NOT_OPEN = 1e-9, 1e-12  # added to 1 ± Γ, which keeps an ideal short's or open's impedance finite
_TINY = 1e-300


@dataclass(frozen=True)
class Mode:
    """A one-port that sees Σ ratio·v of the terminals, each of which gives its ratio times the current."""

    ratios: Array  # (terminals,)
    network: OnePort
    inductance: float = 0.0  # at 0 Hz, if it is a mode of windings
    saturation: SaturationLaw | None = None

    def admittance(self, frequency: Array) -> Array:
        """(F, terminals, terminals)."""
        impedance = self.network.impedance(frequency)
        return np.outer(self.ratios, self.ratios) / impedance[:, None, None]


Modes = Mapping[str, Sequence[Mode]]  # by the name of their part


def modal_block(name: str, nodes: tuple[str, ...], modes: Sequence[Mode]) -> Block:
    def admittance(frequency: Array) -> Array:
        return np.sum([mode.admittance(frequency) for mode in modes], axis=0)

    return Block(name, nodes, admittance)


def with_modes(circuit: Circuit, modes: Modes) -> Circuit:
    """With the parts that `modes` names replaced by them."""
    parts = (
        modal_block(part.name, part.nodes, modes[part.name]) if part.name in modes else part for part in circuit.parts
    )
    return replace(circuit, parts=tuple(parts))


def principal_axes(matrices: Array) -> Array:
    """(n, n): real orthonormal rows that make all of the symmetric `matrices` (F, n, n) as near diagonal as may be.

    This is exact if the matrices commute, as those of a symmetric part do.
    """
    n = matrices.shape[-1]
    sizes = np.abs(matrices).max(axis=(1, 2), keepdims=True)
    scaled = (matrices + matrices.mT) / (sizes + _TINY)
    traces = np.trace(scaled, axis1=1, axis2=2)
    scaled -= traces[:, None, None] * np.eye(n) / n  # The identity has no axes of its own.
    rows = np.vstack([scaled.real, scaled.imag]).reshape(-1, n * n)
    _, weights, patterns = np.linalg.svd(rows, full_matrices=False)
    mixture = (weights @ patterns).reshape(n, n)
    return np.linalg.eigh(mixture).eigenvectors.T


def winding_patterns(impedance: Array) -> Array:
    """(W, W): rows of currents, each of length 1, between which windings (F, W, W) have the least mutual impedance.

    They leave none in the resistance at the first frequency, so no direct current passes between windings, and none in
    the inductance at one other. For like windings that leaves none at any.
    """
    whitening = np.linalg.inv(np.linalg.cholesky(impedance[0].real))
    whitened = whitening @ impedance @ whitening.T

    def remainder(axes: Array) -> float:
        modal = np.abs(axes @ whitened @ axes.T)
        own = np.sqrt(np.einsum("fkk->fk", modal))
        coefficients = modal / own[:, :, None] / own[:, None]
        return float(np.abs(coefficients - np.eye(len(axes))).max())

    reactances = whitened.imag[:: 1 + len(impedance) // _CANDIDATES]
    candidates = [principal_axes(whitened), *np.linalg.eigh(reactances).eigenvectors.mT]
    axes = min(candidates, key=remainder)
    patterns = axes @ whitening
    return np.asarray(patterns / np.linalg.norm(patterns, axis=1, keepdims=True))


def impedance_modes(frequency: Array, impedance: Array, incidence: Array) -> list[Mode]:
    """For coupled windings (F, W, W), whose ends `incidence` (terminals, W) marks with +1 and −1.

    The first frequency stands for 0 Hz. The modes are in the order of `winding_patterns`.
    """
    modes = []
    for pattern in winding_patterns(impedance):
        own = pattern @ impedance @ pattern
        network = fit_impedance(
            frequency, own, tolerance=TOLERANCE, most_quality=_WINDING_QUALITY, most_elements=_WINDING_ELEMENTS
        )
        inductance = float(own[0].imag / (2 * np.pi * frequency[0]))
        modes.append(Mode(incidence @ pattern, network, inductance))
    return modes


def capacitor_modes(capacitance: Array) -> list[Mode]:
    """For a nodal matrix (n, n). What rounding leaves at or below zero is left out."""
    values, axes = np.linalg.eigh(capacitance)
    present = values > _ROUNDING * values.max()
    capacitors = (OnePort(np.array([[0, 0, value]])) for value in values[present])
    return [Mode(axis, capacitor) for axis, capacitor in zip(axes.T[present], capacitors, strict=True)]


def measured_modes(part: Measured, frequency: Array) -> list[Mode]:
    s = part.scattering(frequency)
    modes = []
    for axis in principal_axes(s):
        reflection = axis @ s @ axis
        if np.abs(1 - reflection).max() > 2 * REFERENCE / _OPEN:
            impedance = REFERENCE * (1 + reflection + _NOT_SHORT) / (1 - reflection + _NOT_OPEN)
            network = fit_impedance(frequency, impedance, tolerance=TOLERANCE)
            modes.append(Mode(part.incidence @ axis, network))
    return modes
