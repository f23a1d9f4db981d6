"""The wires in the eddy-current problem: what they are made of, and the elements within them."""

import math
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.constants import MU0
from emdesign.geometries.assembly import Assembly
from emdesign.geometries.wires import RoundWire, TurnBlock, Wire
from emdesign.solvers.fe2d.mesh import CutMesh
from emdesign.solvers.fe2d.profiles import profiles, skin_exponents
from emdesign.solvers.fe2d.quadrilaterals import Quadrilaterals
from emdesign.solvers.fe2d.rims import Rim
from emdesign.solvers.fe2d.round_rims import RoundRim
from emdesign.solvers.fe2d.sectors import Sectors
from emdesign.solvers.fe2d.system import ElementGroup

AIR_TERM = "air"  # the term of all that has the permeability of free space
LEAST_EDDY = 1e-7  # |k|²a² is kept above this, where it has no effect, so that u stays defined at direct current
_NODES_PER_RADIAN = 3  # of the highest angular harmonic that a rim resolves
_STRANDED_DEPTH = 0.125  # in a: it gives a block two more rings of elements at each corner
_CELLS_PER_COPY = 3  # Where a flat wire's grid has more, SuperLU is quicker at it than one dense elimination.


class WireMaterial:
    """The terms that one conductor adds to the system, at F frequencies."""

    def __init__(self, conductor: Wire, name: str, frequency: Array) -> None:
        self.passes = conductor.passes
        self.unit = math.sqrt(conductor.area / math.pi)  # a: the radius of the round wire of the same area
        stranded = _stranded(conductor)
        self.is_solid = stranded is None
        self.eddy_term = f"{name} eddy"
        self.stiffness_term = AIR_TERM if self.is_solid else name
        omega = 2 * np.pi * frequency
        conductivity = conductor.metal.conductivity if self.is_solid else 0.0
        self.k_squared = omega * MU0 * conductivity  # its magnitude
        self.skin = self.k_squared * self.unit**2  # |k|²a²
        self.coefficients: dict[str, Array] = {self.eddy_term: 1j * np.maximum(self.skin, LEAST_EDDY)}
        self.static_coefficients = {self.eddy_term: LEAST_EDDY, self.stiffness_term: 1.0}

        # Per length, for the whole current through the section: the series impedance that the field does not hold.
        self.resistance = np.full(len(frequency), 1 / (conductor.metal.conductivity * conductor.metal_area))
        self.inductance = np.zeros(len(frequency))
        if stranded is not None:
            self._homogenise(stranded, frequency)

    @property
    def least_skin_depth(self) -> float:
        """Strands have none, but their corners are mildly singular, as those of any other permeability."""
        if not self.is_solid:
            return _STRANDED_DEPTH * self.unit
        highest = self.k_squared.max()
        return math.sqrt(2 / highest) if highest else math.inf

    def _homogenise(self, conductor: RoundWire | TurnBlock, frequency: Array) -> None:
        """Strands are a medium without eddy currents, whose complex permeability holds their proximity effect."""
        from emdesign.solvers import wire

        if isinstance(conductor, RoundWire):
            permeability = wire.bundle_permeability(conductor, frequency)
            resistance, inductance = wire.internal_impedance(conductor, frequency)
            in_field = MU0 * permeability / (8 * np.pi)  # the internal inductance of an even current in that medium
            self.resistance = resistance + 2 * np.pi * frequency * in_field.imag
            self.inductance = inductance - in_field.real
        else:
            permeability = wire.bundle_permeability(conductor.as_litz, frequency)
            resistance, inductance = wire.internal_impedance(conductor.wire, frequency)
            # Each turn has its own field out to the edge of its share of the block, and not an even current's there.
            fill = conductor.passes * conductor.wire.area / conductor.area
            inductance = inductance + MU0 / (2 * np.pi) * (-math.log(fill) / 2 - 1 / 4)
            self.resistance = resistance / conductor.passes
            self.inductance = inductance / conductor.passes
        self.coefficients[self.stiffness_term] = 1 / permeability


def _stranded(conductor: Wire) -> RoundWire | TurnBlock | None:
    """The conductor, unless it is solid."""
    if isinstance(conductor, TurnBlock) or (isinstance(conductor, RoundWire) and conductor.strands > 1):
        return conductor
    return None


def wire_materials(assembly: Assembly, frequency: Array) -> list[WireMaterial]:
    """One for each winding of an assembly, at frequencies (F,). Equal conductors share theirs."""
    conductors = [winding.conductor for winding in assembly.windings]
    distinct = {each: WireMaterial(each, f"wire {k}", frequency) for k, each in enumerate(dict.fromkeys(conductors))}
    return [distinct[conductor] for conductor in conductors]


@dataclass(frozen=True)
class WireGroup:
    """C wires that are copies of each other."""

    rim: Rim
    material: WireMaterial
    interior: Sectors | Quadrilaterals  # in the material's unit of length
    elements: ElementGroup  # whose first unknown is u
    mean: Array  # (E, n): ⟨v⟩, of the other unknowns
    length: float  # ℓ, averaged as the direct current is spread


def wire_group(mesh: CutMesh, number: int, material: WireMaterial, first: int) -> tuple[WireGroup, int]:
    """The elements within a rim, and the next free unknown.

    Args:
        mesh: Of the cut.
        number: Which of its rims.
        material: Of those wires.
        first: The first free unknown.
    """
    rim = mesh.rims[number]
    centre = mesh.geometry.wires.centres[rim.wires[0]]
    is_round = isinstance(rim, RoundRim)
    interior = (
        _sectors(mesh, rim, material) if isinstance(rim, RoundRim) else Quadrilaterals(rim, mesh.order, material.unit)
    )
    lengths = mesh.geometry.line_length(centre + material.unit * interior.points)
    weight = 1 / lengths

    means = first + np.arange(len(rim.wires))
    dofs, free = interior.number(mesh.rim_dofs(number), first + len(means))
    dofs = np.insert(dofs, 0, means[:, None], axis=-1)

    # ∫ w·(ψ − u)·(v − t), with u and t first.
    # The row of u is summed from the others, so that a constant field gives nothing down to the last digit.
    products = interior.mass(weight)
    load: Array = products @ interior.in_constant
    conductances = load @ interior.in_constant
    mass = _bordered(products)
    mass[:, 0, 0] = conductances
    mass[:, 0, 1:] = mass[:, 1:, 0] = -load
    condensed = is_round or len(mass) <= _CELLS_PER_COPY * len(rim.wires)
    elements = ElementGroup(
        dofs,
        {material.stiffness_term: _bordered(interior.stiffness(weight)), material.eddy_term: mass},
        shared=1 + interior.shared,
        rim=np.insert(interior.on_rim, 0, False, axis=-1) if condensed else None,
        constant=np.append(True, interior.in_constant),
    )

    area = np.pi if rim.closed else np.pi / 2  # in the material's unit
    if material.is_solid:  # Direct current takes the shortest way, and goes as 1/ℓ.
        mean = load / conductances.sum()
        length = area / conductances.sum()
    else:
        mean = interior.load(np.ones(1)) / area
        length = interior.load(lengths).sum(0) @ interior.in_constant / area
    return WireGroup(rim, material, interior, elements, mean, length), free


def _sectors(mesh: CutMesh, rim: RoundRim, material: WireMaterial) -> Sectors:
    harmonic = mesh.order / (_NODES_PER_RADIAN * rim.bends.min())
    rates = np.sqrt(material.skin)
    exponents = skin_exponents(rates.min(), rates.max(), harmonic, mesh.grade.skin)
    # The weight 1/r has its pole on the axis, which may lie just outside the rim.
    r = mesh.geometry.wires.centres[rim.wires[0]].real
    to_axis = 1.0 if mesh.geometry.is_planar else r / rim.radius - 1
    return Sectors(rim.angles, mesh.order, profiles(exponents, finest=2 * to_axis))


def _bordered(matrices: Array) -> Array:
    """With a first row and column of zeros."""
    count, size, _ = matrices.shape
    larger = np.zeros((count, size + 1, size + 1))
    larger[:, 1:, 1:] = matrices
    return larger
