"""Maxwell's capacitance matrix of the conductors of an axial cut, from ∫ ε·∇φ·∇v·2πr = Σ Q·v."""

import math
from dataclasses import replace

import numpy as np
from scipy.sparse import eye_array

from emdesign.arrays import Array
from emdesign.constants import EPSILON0
from emdesign.geometries.assembly import Assembly, Material, Region, Winding
from emdesign.geometries.cut import AxialCut, CutWires, axial_cut
from emdesign.geometries.solids import Revolved
from emdesign.geometries.wires import RectangularWire, RoundWire, TurnBlock
from emdesign.materials import Core, Dielectric
from emdesign.materials.dielectric import COATING_OR_BOBBIN
from emdesign.solvers.fe2d import triangles
from emdesign.solvers.fe2d.factor import Factor
from emdesign.solvers.fe2d.geometry import geometry_of
from emdesign.solvers.fe2d.grades import TURN_BY_TURN
from emdesign.solvers.fe2d.mesh import CutMesh, build_mesh
from emdesign.solvers.fe2d.profiles import profiles
from emdesign.solvers.fe2d.round_rims import RoundRim
from emdesign.solvers.fe2d.sectors import Sectors
from emdesign.solvers.fe2d.system import ElementGroup, System

_TERM = "field"
# Where enamel would touch something, a film of air is left that drops this share of the enamel's voltage.
_AIR_FILM = 0.05
_OFF_THE_WIRE = 0.01  # of a bobbin's wall
_ENAMEL_EXPONENTS = np.array([2, 3, 4], complex)  # With the two linear profiles, a quartic across the coat.
_RAYLEIGH = 0.3058  # of the octupoles in a square array of cylinders (Phil. Mag. 34, 1892)


def capacitance(cut: AxialCut) -> Array:
    """Of the turns, and then of the regions that conduct. Those that touch are one conductor."""
    cut = _with_bobbin(cut)
    mesh = build_mesh(geometry_of(replace(cut, wires=_coated(cut)), TURN_BY_TURN), TURN_BY_TURN, charged=True)
    of_regions = [_permittivity(region.material) for region in cut.assembly.regions]
    conducting = np.isinf(of_regions)
    bodies = cut.tiling.bodies(conducting)
    turns = len(cut.wires.centres)
    count = turns + len(set(bodies))

    # All unknowns on a conductor are replaced by one, its potential. Those follow the mesh's own.
    potentials = mesh.size + np.arange(count)
    replaced = np.arange(mesh.size)
    for region, body in zip(np.flatnonzero(conducting), bodies, strict=True):
        replaced[mesh.dofs[mesh.cell_regions == region]] = potentials[turns + body]
    size = mesh.size + count
    groups = []
    for number, rim in enumerate(mesh.rims):
        if isinstance(rim, RoundRim) and mesh.geometry.conductor(rim.wires[0]).enamel:
            coats, size = _enamel(mesh, number, potentials[rim.wires], size)
            groups.append(coats)
        else:
            replaced[mesh.rim_dofs(number)] = potentials[rim.wires, None, None]

    permittivity = np.array([*of_regions, 1.0])[mesh.cell_regions]  # The air's number is −1.
    cells = np.flatnonzero(np.isfinite(permittivity))
    weight = permittivity[cells, None] * mesh.geometry.line_length(mesh.quadrature_points[cells])
    stiffness = triangles.stiffness(mesh, cells, weight)
    groups.append(ElementGroup(replaced[mesh.dofs[None, cells]], {_TERM: stiffness}, shared=3 * mesh.order))

    system = System(groups, size, grounded=mesh.triangulation.dofs_on(mesh.far_chains))
    unit_charges = eye_array(size, count, k=-mesh.size, format="csc")
    elastance = Factor(system, {_TERM: EPSILON0}).compliance(unit_charges)
    return np.linalg.inv(elastance)


def _with_bobbin(cut: AxialCut) -> AxialCut:
    """With the tube of its bobbin as one more region. It ends just short of the wires, which may be bare."""
    assembly, tube = cut.assembly, cut.assembly.parts[0].tube
    if tube is None:
        return cut
    wall = Revolved((replace(tube, outer=tube.outer - _OFF_THE_WIRE * tube.width),))
    whole = axial_cut(Assembly.of([*assembly.regions, Region("bobbin", wall, COATING_OR_BOBBIN)], assembly.windings))
    assert whole is not None
    return whole


def _permittivity(material: Material) -> float:
    """Relative, and infinite for a conductor."""
    if isinstance(material, Dielectric):
        return material.permittivity
    if isinstance(material, Core) and material.is_dielectric:
        return material.permittivity
    return math.inf


def _coated(cut: AxialCut) -> CutWires:
    """The wires as they are meshed.

    A round wire's rim lies on its enamel. A flat coat of thickness t drops the voltage that t/ε of air does, so a flat
    wire is bare and thicker by the rest.
    """
    bare = cut.wires
    conductors = [winding.conductor for winding in cut.assembly.windings]
    enamel = np.array([conductor.enamel for conductor in conductors])[bare.windings]
    radii, half_sizes = bare.radii.copy(), bare.half_sizes.copy()
    for number, conductor in enumerate(conductors):
        own = np.flatnonzero(bare.windings == number)
        if isinstance(conductor, RectangularWire):
            half_sizes[own] += (1 + 1j) * conductor.enamel * (1 - 1 / conductor.enamel_permittivity)
        elif isinstance(conductor, RoundWire) and conductor.enamel:
            own_shares = conductor.enamel / (conductor.enamel + enamel)
            to_wires = (bare.gaps(own) * own_shares).min()
            to_axis = bare.centres[own].real.min() - conductor.radius
            to_regions = [bare.gaps_to(*edge)[own].min() for edge in cut.tiling.edges]
            room = min(to_wires, to_axis, *to_regions)
            radii[own] += min(conductor.enamel, room * (1 - _AIR_FILM / conductor.enamel_permittivity))
    return replace(bare, radii=radii, half_sizes=half_sizes)


def _enamel(mesh: CutMesh, number: int, potentials: Array, first: int) -> tuple[ElementGroup, int]:
    """The coats within one of the mesh's round rims, given their metal's unknowns; and the next free unknown."""
    rim = mesh.rims[number]
    conductor = mesh.geometry.conductor(rim.wires[0])
    assert isinstance(rim, RoundRim)
    assert isinstance(conductor, RoundWire)
    sectors = Sectors(rim.angles, mesh.order, profiles(_ENAMEL_EXPONENTS, hub=conductor.radius / rim.radius))
    dofs, free = sectors.number(mesh.rim_dofs(number), first, hubs=potentials)

    # The coat as it is meshed, with the air beyond it, drops the voltage that the whole enamel does.
    of_enamel = math.log(conductor.outside_radius / conductor.radius) / conductor.enamel_permittivity
    of_air = math.log(conductor.outside_radius / rim.radius)
    permittivity = math.log(rim.radius / conductor.radius) / (of_enamel - of_air)

    points = mesh.geometry.wires.centres[rim.wires[0]] + rim.radius * sectors.points
    weight = permittivity * mesh.geometry.line_length(points)
    return ElementGroup(dofs, {_TERM: sectors.stiffness(weight)}, sectors.shared), free


def inner_capacitance(assembly: Assembly) -> Array | None:
    """(T,): across each block of fine turns, and 0 for any other turn. None if the assembly has no block."""
    if not any(isinstance(winding.conductor, TurnBlock) for winding in assembly.windings):
        return None
    return np.concatenate([_across_blocks(winding) for winding in assembly.windings])


def _across_blocks(winding: Winding) -> Array:
    """The turns lie in a square array, in layers along the block's height that are each wound back over the last.

    Between two of m layers the voltage rises evenly from 0 to 2V/m, so they store as 4/(3m²) of their capacitance does.
    """
    block = winding.conductor
    if not isinstance(block, TurnBlock):
        return np.zeros(winding.loop_count)
    wire = block.wire
    pitch = math.sqrt(block.area / block.passes)
    layers = max(block.width / pitch, 1)

    # The array is a medium whose permittivity is the capacitance per length between two neighbours (Rayleigh).
    bare_share = (wire.radius / wire.outside_radius) ** 2
    coated = wire.enamel_permittivity * (1 + bare_share), 1 - bare_share  # a coated wire's ε, as a fraction
    contrast = (coated[0] - coated[1]) / (coated[0] + coated[1])
    fill = min(math.pi * (wire.outside_radius / pitch) ** 2, math.pi / 4)
    permittivity = 1 + 2 * contrast * fill / (1 - contrast * fill - _RAYLEIGH * contrast**2 * fill**4)

    lengths = math.tau * winding.loops().bends
    between_layers = EPSILON0 * permittivity * lengths * block.passes / layers
    return 4 / 3 * (layers - 1) / layers**2 * between_layers
