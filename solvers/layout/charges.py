"""The electric charges on a part's wires and regions, in open space or above an earthed plane."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial import KDTree
from scipy.special import exp1

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries.assembly import Material, Part, Region, Winding
from emdesign.geometries.solids import Rectangle, Revolved
from emdesign.materials import Core, Dielectric
from emdesign.solvers.layout.bodies import Bodies
from emdesign.solvers.layout.cages import Cages, Division, cages_of
from emdesign.solvers.layout.mesh import mesh_of
from emdesign.solvers.layout.panels import Panels

MOST_UNKNOWNS = 9000  # whose dense matrix takes 650 MB
_SECTORS, _PANELS = 24, 900  # as `mesh_of` takes them: they give a core's capacitance to the plane within 2 %
_PANEL_LENGTH = 1.3  # of the largest panel, over the root of its area
_CONDUCTOR = 1e5  # as a susceptibility. A finite one keeps apart the charges on two faces that touch


class Charges:
    """The unknowns are those of each row's cages, and then the panels'. Capacitances are over ε0."""

    def __init__(
        self, regions: tuple[Region[Any], ...], windings: tuple[Winding, ...], chords: int, lines: int
    ) -> None:
        polarised = [region for region in regions if _susceptibility(region.material)]
        self._bodies = None
        longest = Part(regions, windings).extent.outer / 2
        if polarised:
            solids, ends = [region.solid for region in polarised], [winding.extent for winding in windings]
            self._bodies = Bodies(mesh_of(solids, _SECTORS, _PANELS, ends))
            # A segment meets a panel at its middle alone, and so must be no longer than one.
            chords = max(chords, _SECTORS // 4)
            longest = _PANEL_LENGTH * math.sqrt(self._bodies.panels.areas.max())
        self._cages = list(cages_of(windings, Division(chords, lines, longest)))
        on_wires = sum(each.unknowns for each in self._cages)
        count = on_wires + (len(self._bodies.panels) if self._bodies else 0)
        if count > MOST_UNKNOWNS:
            raise BuildError(
                f"the capacitance to the chassis needs {count} unknowns, and the limit is {MOST_UNKNOWNS}. "
                "Use fewer layers or windings."
            )
        rest = ((0, count - on_wires), (0, 0))
        self._volts = np.pad(np.vstack([each.volts for each in self._cages]), rest)
        self._to_ends = np.pad(np.vstack([each.to_ends for each in self._cages]), rest)

        self._matrix = self._potentials(np.eye(3), np.zeros(3))
        if bodies := self._bodies:
            susceptibilities = np.array([_susceptibility(region.material) for region in polarised])
            within = bodies.interior @ np.diag(1 / susceptibilities[bodies.mesh.panel_regions])
            self._matrix[on_wires:, on_wires:] += within + bodies.neutrality(len(within))
            on_axis = [
                (rectangle, susceptibility / (susceptibility + 2))
                for region, susceptibility in zip(polarised, susceptibilities, strict=True)
                for rectangle in (region.solid.rectangles if isinstance(region.solid, Revolved) else ())
            ]
            if on_axis:
                missed = [_unresolved_images(each, bodies.panels, on_axis) for each in self._cages]
                self._matrix[:on_wires, :on_wires] -= block_diag(*missed)
        alone = self._capacitance(self._matrix)
        self.to_infinity = alone.sum()
        self.floating = alone - np.outer(alone.sum(axis=1), alone.sum(axis=0)) / alone.sum()

    def above(self, up: Array, height: float) -> Array:
        """(2W, 2W), at a `height` above an earthed plane that is normal to `up`."""
        images = self._potentials(np.eye(3) - 2 * np.outer(up, up), -2 * height * up)
        return self._capacitance(np.subtract(self._matrix, images, out=images))

    def _capacitance(self, matrix: Array) -> Array:
        return np.asarray(self._to_ends.T @ np.linalg.solve(matrix, self._volts))

    def _potentials(self, reflection: Array, shift: Array) -> Array:
        """Of each unknown, at the points where the potential is matched, once those are reflected and shifted."""
        matching = np.vstack([each.matching for each in self._cages])
        matching[:, :3] = matching[:, :3] @ reflection + shift
        of_wires = np.hstack([each.potentials(matching) for each in self._cages])
        if self._bodies is None:
            return of_wires
        # A panel's mean potential of a segment is the segment's of the panel, which is the smoother to integrate.
        panels = self._bodies.panels
        on_wires, on_panels = [], []
        for each in self._cages:
            at_middles = panels.potentials(each.middles.reshape(-1, 3) @ reflection + shift)
            on_wires.append(at_middles.reshape(len(each.ends), -1, len(panels))[each.solved].reshape(-1, len(panels)))
            on_panels.append(each.gathered(at_middles).T)
        of_panels = panels.potentials(panels.centres @ reflection + shift)
        return np.block([[of_wires, np.vstack(on_wires)], [np.hstack(on_panels), of_panels]])


def _unresolved_images(cages: Cages, panels: Panels, rectangles: Sequence[tuple[Rectangle, float]]) -> Array:
    """(unknowns, unknowns): the potential of a wire's image in a body close by, as far as the panels miss it.

    At a distance d, the image's waves across the wire with wavenumbers above k give E1(2dk) / 2π for a unit charge on
    a unit length. Panels of width h hold those below π/h, and a row of pitch p has none between 0 and 2π/p.

    Args:
        cages: The wires.
        panels: Of the bodies.
        rectangles: Their sections, each with the strength (ε − 1) / (ε + 1) of an image in it.
    """
    lines, centres = cages.vertices.shape[1], cages.middles.mean(axis=1)
    middles = centres[cages.solved]
    vertices = cages.vertices[cages.solved].mean(axis=1)
    steps = np.roll(vertices, -1, axis=1) - vertices
    lengths = np.linalg.norm(steps, axis=-1)

    r, z = np.hypot(middles[..., 0], middles[..., 1]), middles[..., 2]
    beyond = [
        (np.maximum(box.inner - r, r - box.outer), np.maximum(box.bottom - z, z - box.top)) for box, _ in rectangles
    ]
    distances = np.linalg.norm(np.clip(beyond, 0, None), axis=1)
    strengths = np.array([strength for _, strength in rectangles])[distances.argmin(axis=0)]

    nearest = KDTree(panels.centres).query(middles)[1]
    along = np.einsum("usvi,usi->usv", panels.corners[nearest], steps) / lengths[..., None]
    widths = panels.areas[nearest] / np.maximum(np.ptp(along, axis=-1), np.finfo(float).eps)
    apart = np.linalg.norm(np.diff(centres, axis=0), axis=-1)
    pitches = apart[np.minimum(cages.solved, len(apart) - 1)] if len(apart) else np.inf
    # The sum over a row's waves is the integral from exp(−γ) times the first.
    lowest = np.maximum(math.pi / widths, math.exp(-np.euler_gamma) * 2 * math.pi / pitches)
    potentials = strengths * exp1(2 * distances.min(axis=0) * lowest) / (2 * math.pi * lengths)
    return np.asarray(block_diag(*(np.kron(np.ones((lines, lines)), np.diag(each)) for each in potentials)))


def _susceptibility(material: Material) -> float:
    if isinstance(material, Dielectric) or (isinstance(material, Core) and material.is_dielectric):
        return material.permittivity - 1
    return _CONDUCTOR
