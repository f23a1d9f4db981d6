"""The model `fe2d`: from a cut to the windings' terminals."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache, partial

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0, SPEED_OF_LIGHT
from emdesign.errors import SolveError
from emdesign.geometries.cut import AxialCut, Cut, PlanarCut
from emdesign.materials.core import Core, Magnetisation
from emdesign.solvers.fe2d import electrostatics, fields
from emdesign.solvers.fe2d.eddy import EddyProblem
from emdesign.solvers.fe2d.factor import Factor
from emdesign.solvers.fe2d.geometry import geometry_of
from emdesign.solvers.fe2d.grades import GRADES, TURN_BY_TURN, Grade
from emdesign.solvers.fe2d.guides import layering
from emdesign.solvers.fe2d.mesh import CutMesh, build_mesh
from emdesign.solvers.fe2d.regions import RegionMaterial, region_materials
from emdesign.solvers.fe2d.saturation import Magnetiser
from emdesign.solvers.fe2d.sweep import FrequencySweep, Solution, term_losses
from emdesign.solvers.fe2d.system import ElementGroup, project
from emdesign.solvers.fe2d.wires import wire_materials
from emdesign.solvers.model import Resolution
from emdesign.solvers.projection import symmetric_part
from emdesign.solvers.response import Response

_NEAR_AXIS = 2.5  # in a wire's radii. Nearer the axis, the weight 1/r varies as fast as the field does.
_GROWTH_NEAR_AXIS = 0.8  # times that of the grade, for a cut with such a wire
_POWER_TOLERANCE = 1e-5  # of the largest flux linkage: far above rounding, and far below any fault
_LEAST_OMEGA = 1e-9  # rad/s, which stands for direct current in a quotient


def solve(cut: Cut, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None) -> Response:
    """The windings' response.

    Args:
        cut: Through the assembly.
        frequency: (F,), in hertz and in any order.
        resolution: Of the mesh.
        bias: (W,), direct currents about which the cores follow their B–H curves.
    """
    return solve_to_grade(cut, frequency, GRADES[resolution], bias)


def solve_to_grade(cut: Cut, frequency: Array, grade: Grade, bias: Array | None = None) -> Response:
    """As `solve`, for a model that has a `grade` of its own."""
    curves = {} if bias is None else _curves(cut)
    eddy = _problem(cut, region_materials(cut, frequency), frequency, grade, curves)
    return _response(cut, eddy, Magnetiser(eddy, curves) if curves else None, bias)


def _response(cut: Cut, eddy: EddyProblem, magnetiser: Magnetiser | None, bias: Array | None) -> Response:
    loads = eddy.loads(cut.wires.windings).toarray()
    flux_densities = _SectionFlux(eddy.mesh)

    regions, bias_flux_density = eddy.regions, None
    if magnetiser:
        bias_field, regions = magnetiser.about(loads @ bias)
        bias_flux_density = flux_densities(bias_field[:, None]).ravel()

    terminals = _SmallSignal(eddy, regions, loads)
    basis, weights = terminals.solution.basis, terminals.solution.weights
    first_fields = terminals.solution.first_fields
    return Response(
        eddy.frequency,
        resistance=terminals.resistance,
        inductance=terminals.inductance,
        core_resistance=terminals.core_resistance,
        section_flux_density=flux_densities(basis) @ weights,
        bias_flux_density=bias_flux_density,
        warnings=(cut.warning,) if isinstance(cut, PlanarCut) else (),
        split_resistance=cache(terminals.split_resistance),
        turn_losses=partial(fields.turn_losses, eddy, first_fields),
        core_field=partial(fields.core_field, eddy, first_fields) if cut.assembly.cores else None,
        turn_inductance=cache(partial(_turn_inductance, cut)),
        capacitance=cache(partial(electrostatics.capacitance, cut)) if isinstance(cut, AxialCut) else None,
        inner_capacitance=electrostatics.inner_capacitance(cut.assembly),
        field_mesh=partial(fields.field_mesh, eddy, first_fields),
        rebiased=partial(_response, cut, eddy, magnetiser) if magnetiser else None,
    )


def _curves(cut: Cut) -> dict[int, Magnetisation]:
    """The B–H curve of each region that has one."""
    materials = enumerate(region.material for region in cut.assembly.regions)
    return {number: core.magnetisation for number, core in materials if isinstance(core, Core) and core.magnetisation}


def _problem(
    cut: Cut,
    materials: list[RegionMaterial],
    frequency: Array,
    grade: Grade,
    saturating: Collection[int] = (),
    by_windings: bool = True,
) -> EddyProblem:
    """Meshed for these frequencies and `saturating` regions. Only whole windings drive a symmetric field."""
    conductors = wire_materials(cut.assembly, frequency)
    if isinstance(cut, PlanarCut):
        geometry = geometry_of(cut, grade, by_windings and cut.symmetric)
    else:
        cut = cut.without_dielectrics()
        layerings = []
        for number, region in enumerate(cut.assembly.regions):
            front = grade.front if number in saturating else None
            layerings.append(layering(region, materials[number].propagation, grade.order, front))
        skin_depths = np.array([conductor.least_skin_depth for conductor in conductors])[cut.wires.windings]
        geometry = geometry_of(cut, grade, by_windings and cut.symmetric, layerings, skin_depths)
        if (cut.wires.centres.real < _NEAR_AXIS * cut.wires.radii).any():
            grade = replace(grade, growth=_GROWTH_NEAR_AXIS * grade.growth)
    return EddyProblem(build_mesh(geometry, grade), materials, conductors, frequency)


class _SectionFlux:
    """The mean flux density in each of the cut's S sections. Without a core there is one, and it has none."""

    def __init__(self, mesh: CutMesh) -> None:
        self._dofs = np.zeros((1, 1), int)
        self._weights = np.zeros((1, 1))
        if not mesh.geometry.cut.assembly.cores:
            return
        sections = mesh.geometry.cut.sections
        points = np.column_stack([sections.starts, sections.ends]).ravel()
        dofs, weights = mesh.trace(points)
        if not mesh.geometry.is_planar:
            weights[points.real == 0] = 0  # ψ vanishes on the axis
        signs = np.tile([1, -1], len(sections.areas))
        falls = (signs[:, None] * weights).reshape(len(sections.areas), -1)
        self._dofs = dofs.reshape(falls.shape)
        self._weights = MU0 * falls / sections.areas[:, None]

    def __call__(self, fields: Array) -> Array:
        """(S, R), for fields (size, R)."""
        return np.einsum("sn,snr->sr", self._weights, fields[self._dofs])


class _SmallSignal:
    """The solution at all frequencies, and the matrices (F, W, W) that follow from it."""

    def __init__(self, eddy: EddyProblem, regions: dict[int, ElementGroup], loads: Array) -> None:
        self._eddy = eddy
        self._regions = regions
        cut = eddy.geometry.cut
        self._whole_turn = eddy.geometry.whole_turn
        self._henries = MU0 * eddy.geometry.copies  # for a unit of linkage
        omega = 2 * np.pi * eddy.frequency[:, None, None]
        self._ohms = self._henries * omega  # for a unit of loss

        resistance, inductance = eddy.series_impedance(cut.wires.windings)
        self._identity = np.eye(loads.shape[1])
        self._series_resistance = resistance[:, None] * self._identity
        own_loss = self._series_resistance / (self._henries * np.maximum(omega, _LEAST_OMEGA))
        system = eddy.system(regions.values())
        sweep = FrequencySweep(
            system, eddy.frequency, eddy.coefficients, loads, own_loss, eddy.onset, eddy.only_skin_effect
        )
        self.solution = sweep.solve(eddy.mesh.grade.sweep)
        _check_power(self.solution)

        losses = self.solution.losses
        of_cores = {name for material in eddy.materials if material.is_core for name in material.coefficients}
        in_cores = self._resistance([losses[name] for name in losses if name in of_cores])
        in_metal = self._resistance([losses[name] for name in losses if name not in of_cores])
        self.core_resistance = in_cores.real
        self.resistance = in_cores.real + self._whole_turn * (self._series_resistance + in_metal.real)
        of_field = self._henries * symmetric_part(self.solution.linkage.real)
        self.inductance = of_field + inductance[:, None] * self._identity

    def _resistance(self, losses: list[Array]) -> Array:
        total = sum(losses, np.zeros_like(self._series_resistance))
        hermitian = (total + total.mT.conj()) / 2
        return self._ohms * hermitian

    def _resistance_in(self, groups: list[ElementGroup]) -> Array:
        forms = project(groups, self.solution.basis)
        losses = term_losses(forms, self._eddy.coefficients, self.solution.weights)
        return self._resistance(list(losses.values()))

    def split_resistance(self) -> Array:
        """(R + W, F, W, W), Hermitian: of each region, and then of each winding."""
        parts = [self._resistance([])] * len(self._eddy.materials)
        for number, elements in self._regions.items():
            parts[number] = self._resistance_in([elements])
        for winding, alone in enumerate(self._identity):
            induced = self._resistance_in(self._eddy.elements_of(winding))
            parts.append(self._whole_turn * (self._series_resistance * alone + induced))
        return np.array(parts)


def _check_power(solution: Solution) -> None:
    imbalance = sum(solution.losses.values(), solution.linkage.imag)
    scale = np.abs(solution.linkage).max((1, 2), keepdims=True)
    if not (np.abs(imbalance) <= _POWER_TOLERANCE * scale).all():
        raise SolveError("the power that enters the windings differs from the power that the field dissipates.")


def _turn_inductance(cut: Cut) -> Array:
    """(T, T), real, as at the winding's inner resonances: the field has left the metal, and the cores are static.

    The frequency is that at which the wire is a quarter wave long. A real k² = 2·|k|² gives a surface the inductance
    that the imaginary one does, and keeps the arithmetic real. A planar cut is too rough to gain by it.
    """
    quarter_wave = SPEED_OF_LIGHT / (4 * cut.assembly.wire_length)
    frequency = np.array([quarter_wave if isinstance(cut, AxialCut) else 0.0])
    of_metal = region_materials(cut, frequency)
    of_cores = region_materials(cut, np.zeros(1))
    materials = [static if static.is_core else metal for static, metal in zip(of_cores, of_metal, strict=True)]
    eddy = _problem(cut, materials, frequency, TURN_BY_TURN, by_windings=False)

    coefficients = {name: abs(values[0]) for name, values in eddy.coefficients.items()}
    for name in eddy.eddy_terms:
        coefficients[name] *= 2
    factor = Factor(eddy.system(eddy.regions.values()), coefficients)
    of_field = MU0 * factor.compliance(eddy.loads(cut.wires.turns).tocsc())
    _, series_inductance = eddy.series_impedance(cut.wires.turns)
    return of_field + np.diag(series_inductance[0])
