"""The turns as tetrahedra: a section with thin layers, swept in long steps along a path."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError
from emdesign.geometries import Assembly, Part, Winding
from emdesign.geometries.turns import Loops
from emdesign.materials import Dielectric
from emdesign.solvers.ngsolve import paths
from emdesign.solvers.ngsolve.grades import MeshGrade, Skin
from emdesign.solvers.ngsolve.paths import TurnPath
from emdesign.solvers.ngsolve.tetrahedra import EDGES, Tetrahedra, distinct, split_prisms
from emdesign.solvers.ngsolve.wire_sections import SectionMesh, section_mesh

_SAGITTA = 0.4  # of the clearance to a region: how far the chord of a bent element may lie from its arc
_PROBES = 8  # elements in a bend, where the clearance is measured
_ROUNDING = 0.01  # of an element: an angle that fits a whole number of times gets no further one


@dataclass(frozen=True)
class Tube:
    """One closed turn, or a whole helix with its leads."""

    winding: int
    first_turn: int  # among the assembly's loops
    path: TurnPath
    section: SectionMesh

    @property
    def cell_count(self) -> int:
        return 3 * len(self.section.triangles) * len(self.path.turns)

    def surface(self, stations: Array, offset: float = 0.0) -> Array:
        """(stations, rim, 3): the points of the rim, or those that lie `offset` outside it."""
        rim = self.section.points[self.section.rim] + offset * self.section.normals
        return self.path.place(stations[:, None], rim)

    @property
    def ends(self) -> Array:
        """The stations at the ends of elements."""
        return np.arange(0, len(self.path.origins), 2)

    @property
    def rims(self) -> Array:
        """(ends, rim, 3): the mesh's points on its surface."""
        return self.surface(self.ends)

    @property
    def points(self) -> Array:
        """(ends, n, 3): all of the mesh's points in it."""
        return self.path.place(self.ends[:, None], self.section.points)

    def tetrahedra(self, body: int, unit: float) -> Tetrahedra:
        section, count = self.section, len(self.section.points)
        points = self.points.reshape(-1, 3)
        steps = np.arange(len(self.path.turns))
        lower = section.triangles + count * steps[:, None, None]
        cells = split_prisms(lower, lower + count).reshape(-1, 4)
        edges, _ = distinct(cells[:, EDGES])
        ends, within = np.divmod(edges, count)
        halfway = section.halfway(*section.points[within].T)
        # The k-th end is station 2k, so an edge's middle is at the sum of its ends.
        middles = self.path.place(ends.sum(axis=1), halfway)
        bulges = middles - points[edges].mean(axis=1)
        turns = self.first_turn + np.repeat(self.path.turns, 3 * len(section.triangles))
        return Tetrahedra(points / unit, cells, np.full(len(cells), body), turns, edges, bulges / unit)


def tubes_in_space(assembly: Assembly, skins: list[Skin], grade: MeshGrade) -> list[Tube]:
    """The turns of one part have their stations side by side, so that the thin air between them bends as they do."""
    tubes: list[Tube] = []
    number = first_turn = 0
    for part in assembly.parts:
        if not part.windings:
            continue
        loops = Loops.joined([winding.loops() for winding in part.windings])
        lengths = 2 * loops.sides.sum(axis=1) + math.tau * loops.bends
        step = float(lengths.min()) / grade.along_turn
        room = clearance(assembly, part, grade)
        in_bend = _elements_in_a_bend(float(loops.bends.max()), step, room, grade)
        for winding in part.windings:
            section = section_mesh(winding.conductor, skins[number], grade, step)
            own = _paths(part, winding, in_bend, step)
            tubes += [Tube(number, first_turn + turn, path, section) for turn, path in enumerate(own)]
            number, first_turn = number + 1, first_turn + winding.loop_count
    return tubes


def tubes_in_slab(assembly: Assembly, skins: list[Skin], grade: MeshGrade, thickness: float) -> list[Tube]:
    """Of a body of revolution: one straight element for each turn."""
    tubes: list[Tube] = []
    for number, (winding, skin) in enumerate(zip(assembly.windings, skins, strict=True)):
        wire = winding.conductor
        widest = max(wire.width, wire.height) / (2 * grade.round_wire)
        section = section_mesh(wire, skin, grade, widest)
        loops = winding.loops()
        for centre in loops.bends + 1j * loops.centres[:, 2]:
            tubes.append(Tube(number, len(tubes), paths.across_slab(centre, thickness), section))
    return tubes


def _paths(part: Part, winding: Winding, in_bend: int, step: float) -> Iterator[TurnPath]:
    if winding.helix is not None:
        yield paths.along_helix(winding.helix, winding.conductor.width / 2, 4 * in_bend, step).placed(part.pose)
        return
    loops = winding.loops().placed(part.pose)
    for turn in range(winding.loop_count):
        is_sharp = loops.bends[turn] <= winding.conductor.width / 2
        yield paths.round_rectangle(loops, turn, step) if is_sharp else paths.round_loop(loops, turn, in_bend, step)


def _elements_in_a_bend(radius: float, step: float, clearance: float, grade: MeshGrade) -> int:
    clearing = 2 * math.acos(max(1 - _SAGITTA * clearance / radius, 0))
    angle = min(grade.bend, step / radius, clearing)
    return math.ceil(math.pi / 2 / angle - _ROUNDING)


def clearance(assembly: Assembly, part: Part, grade: MeshGrade) -> float:
    """From the metal of a part's windings to the nearest region, or `BuildError` if they run into one."""
    least = math.inf
    for winding in part.windings:
        step = part.extent.outer / _PROBES
        section = section_mesh(winding.conductor, Skin(), grade, step)
        tubes = [Tube(0, 0, path, section) for path in _paths(part, winding, _PROBES, step)]
        points = np.concatenate([tube.rims.reshape(-1, 3) for tube in tubes])
        for name, distances in distances_to_regions(assembly, points):
            if distances.min() <= 0:
                raise BuildError(f"the winding {winding.name} touches or runs into the region {name}. Leave room.")
            least = min(least, distances.min())
    return least


def distances_to_regions(assembly: Assembly, points: Array) -> Iterator[tuple[str, Array]]:
    """For each region that the magnetic field notices: its name, and the distances (n,) of `points` (n, 3) from it."""
    for part in assembly.parts:
        own = (points - part.pose.centre) @ part.pose.frame
        for region in part.regions:
            if not isinstance(region.material, Dielectric):
                yield region.name, region.solid.distance(own)
