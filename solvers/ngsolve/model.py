"""The `ngsolve` model's response.

Shapes: F frequencies, D distinct ones, Q terms, W windings, S sections of the cores. Bodies are numbered as in `mesh`.
"""

import math
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.errors import SolveError
from emdesign.geometries import Assembly, Winding
from emdesign.materials import Core
from emdesign.solvers.model import Resolution
from emdesign.solvers.ngsolve import fields
from emdesign.solvers.ngsolve.core_sections import CoreSections
from emdesign.solvers.ngsolve.media import Medium, media_of
from emdesign.solvers.ngsolve.problem import EddyCurrentProblem
from emdesign.solvers.ngsolve.space import FieldSpace
from emdesign.solvers.ngsolve.sweep import bands
from emdesign.solvers.projection import real_times, symmetric_part
from emdesign.solvers.response import Response


def response_of(assembly: Assembly, frequency: Array, resolution: Resolution) -> Response:
    """The magnetic problem, in linear cores. The registry borrows the stray capacitance from another model."""
    distinct, index = np.unique(frequency, return_inverse=True)
    media = media_of(assembly, distinct)
    problem = EddyCurrentProblem(assembly, media, distinct, resolution, plane=None)
    media += 2 * [Medium.air(distinct)]  # where a plane would be, and the air
    coefficients = problem.coefficients(media)
    sections = CoreSections(problem.space, assembly)

    count = len(assembly.windings)
    forms = np.zeros((len(problem.system.terms), len(distinct), count, count), complex)
    in_sections = np.zeros((len(distinct), len(sections.bodies), count), complex)
    for band in bands(problem.system, distinct, coefficients):
        forms[:, band.members] = band.forms
        in_sections[band.members] = sections.field_strength(band.basis) @ band.mixes
        if index[0] in band.members:
            at_first = real_times(band.basis, band.mixes[index[0] - band.members[0]])

    inductance, by_body = _impedance(problem, media, coefficients, forms)
    resistance = symmetric_part(by_body.sum(axis=0).real)
    if not (np.isfinite(resistance + inductance).all() and np.linalg.eigvalsh(resistance).min() > 0):
        raise SolveError("ngsolve's impedance is not that of a passive part. Try another resolution.")
    cores = [body for body, region in enumerate(assembly.regions) if isinstance(region.material, Core)]
    permeabilities = np.array([medium.permeability for medium in media])
    flux_density = MU0 * permeabilities[sections.bodies].T[..., None] * in_sections
    field = _Field(problem.space, assembly, at_first, media, index[0], float(frequency[0]))
    return Response(
        frequency,
        resistance[index],
        inductance[index],
        core_resistance=by_body[cores].sum(axis=0).real[index],
        section_flux_density=flux_density[index],
        split_resistance=lambda: by_body[:, index],
        turn_losses=field.turn_losses,
        core_field=lambda currents: [field.in_core(body, currents) for body in cores],
        field_at=field.at,
    )


def _impedance(
    problem: EddyCurrentProblem, media: list[Medium], coefficients: Array, forms: Array
) -> tuple[Array, Array]:
    """The inductance (D, W, W), and the resistance (bodies, D, W, W) of each region and each winding."""
    assembly, omega = problem.assembly, math.tau * problem.frequency
    windings = dict(enumerate(assembly.windings, len(assembly.regions)))
    inductance = problem.henries * np.einsum("dq,qdij->dij", coefficients.real, forms).real
    by_body = np.zeros((len(media), *forms.shape[1:]), complex)
    for term, coefficient, form in zip(problem.system.terms, coefficients.T, forms, strict=True):
        ohms = -omega * coefficient.imag
        if not term.is_energy and term.body in windings:  # A winding's loss does not vanish at 0 Hz.
            metal = windings[term.body].conductor.metal
            ohms = np.full(len(omega), 1 / (MU0 * problem.mesh.unit**2 * metal.conductivity))
        by_body[term.body] += problem.henries * ohms[:, None, None] * form
    for number, (body, winding) in enumerate(windings.items()):
        if strands := media[body].strands:
            ohms, henries = _length(winding) * np.array(strands)
            by_body[body, :, number, number] += ohms
            inductance[:, number, number] += henries
    return symmetric_part(inductance), by_body[: len(assembly.names)]


def _length(winding: Winding) -> float:
    """Of its loops, or of its helix with the leads."""
    if (helix := winding.helix) is None:
        return winding.length / winding.conductor.passes
    leads = np.linalg.norm(np.diff(helix.leads, axis=0), axis=1).sum()
    return float(helix.turns * math.tau * math.hypot(helix.radius, helix.rise) + leads)


@dataclass(frozen=True)
class _Field:
    """At one frequency, which stands at `index` in the `media`."""

    space: FieldSpace
    assembly: Assembly
    of_amperes: Array  # (N, W)
    media: list[Medium]
    index: int
    frequency: float

    def at(self, currents: Array, points: Array) -> Array:
        permeabilities = np.array([medium.permeability[self.index] for medium in self.media])
        return fields.flux_density(self.space, self.of_amperes @ currents, permeabilities, points)

    def in_core(self, body: int, currents: Array) -> tuple[Array, Array]:
        volumes, squares, _ = fields.squares_in(self.space, self.of_amperes @ currents, body)
        flux_density = MU0 * abs(self.media[body].permeability[self.index]) * np.sqrt(squares)
        return self.space.mesh.cell.copies * volumes.ravel(), flux_density.ravel()

    def turn_losses(self, currents: Array) -> Array:
        losses = np.zeros(len(self.assembly.loop_winding))
        field = self.of_amperes @ currents
        for number, winding in enumerate(self.assembly.windings):
            body = len(self.assembly.regions) + number
            medium, conductor = self.media[body], winding.conductor
            volumes, of_field, of_current = fields.squares_in(self.space, field, body)
            if medium.strands:
                resistance = medium.strands[0][self.index]
                of_skin = resistance * abs(currents[number]) ** 2 / conductor.area
                loss_factor = -medium.permeability[self.index].imag
                density = of_skin + math.tau * self.frequency * MU0 * loss_factor * of_field
            else:
                density = of_current / conductor.metal.conductivity
            in_cells = (volumes * density).sum(axis=1)
            losses += fields.by_turn(self.space, in_cells, body, len(losses))
        return losses
