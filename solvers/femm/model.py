"""The `femm` model: one job for each frequency, and in it one solve for each pattern of currents.

FEMM solves the magnetic problem alone. Shapes: W windings, P patterns, B bodies or sets of them.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import BuildError, SolveError
from emdesign.geometries.cut import Cut, PlanarCut
from emdesign.materials import Conductor
from emdesign.solvers.femm import job, script
from emdesign.solvers.femm.drawing import Drawing
from emdesign.solvers.model import Resolution
from emdesign.solvers.response import Response

MOST_FREQUENCIES = 50  # a few minutes' work


def solve(cut: Cut, frequency: Array, *, resolution: Resolution = "normal", bias: Array | None = None) -> Response:
    distinct, index = np.unique(frequency, return_inverse=True)
    if len(distinct) > MOST_FREQUENCIES:
        raise BuildError(
            f"femm solves each frequency anew, and takes up to {MOST_FREQUENCIES}, not {len(distinct)}. "
            "Use fe2d, or fewer points in [band]."
        )
    drawing = Drawing.of(cut)
    # The highest frequency goes first, since it is the one that may be refused.
    solved = [_at(drawing, float(each), resolution) for each in distinct[::-1]][::-1]
    by_quantity = zip(*solved, strict=True)
    in_windings, in_cores, inductance, potentials = (np.array(each)[index] for each in by_quantity)

    def split_resistance() -> Array:
        split = np.stack([_by_body(drawing, float(each), resolution) for each in distinct], 1)[:, index]
        cores, metals = drawing.core_numbers, _metal_numbers(drawing)
        split[cores] = _summing_to(split[cores], in_cores)
        split[metals] = _summing_to(split[metals], in_windings)
        return split

    return Response(
        frequency,
        in_windings + in_cores,
        inductance,
        in_cores,
        np.array([drawing.section_flux_density(each) for each in potentials]),
        warnings=(cut.warning,) if isinstance(cut, PlanarCut) else (),
        split_resistance=split_resistance,
        core_field=lambda currents: drawing.core_field(potentials[0] @ currents),
    )


def _at(drawing: Drawing, frequency: float, resolution: Resolution) -> tuple[Array, Array, Array, Array]:
    """The resistance of all metal, the cores' and the inductance, each (W, W), and the potentials (probes, W)."""
    count = len(drawing.conductors)
    lossy = any(permeability.imag for permeability in drawing.permeabilities(frequency))
    patterns = _patterns(count) if lossy else np.eye(count)
    cores = drawing.core_numbers if lossy else []
    answers = _answers(drawing, frequency, resolution, patterns, [cores])
    losses, voltages, potentials = np.split(answers, [1, 1 + count], axis=1)

    impedance = (voltages[:count] + voltages[:count].T) / 2
    if min(np.linalg.eigvalsh(part).min() for part in (impedance.real, impedance.imag)) <= 0:
        raise SolveError("FEMM's impedance is not that of a passive inductor, so its mesh or its solver has failed.")
    in_cores = _resistances(losses.real, count)[0]
    solved = drawing.solved_frequency(frequency)
    in_windings = _whole_turn(drawing) * (impedance.real - in_cores)
    inductance = impedance.imag / (2 * math.pi * solved)
    return in_windings, in_cores * frequency / solved, inductance, potentials[:count].T


def _by_body(drawing: Drawing, frequency: float, resolution: Resolution) -> Array:
    """(B, W, W): the resistance of each region and then each winding, by a job of its own."""
    regions, count = len(drawing.cut.assembly.regions), len(drawing.conductors)
    lossy = drawing.core_numbers + _metal_numbers(drawing)
    bodies = [[body] if body in lossy else [] for body in range(regions + count)]
    answers = _answers(drawing, frequency, resolution, _patterns(count), bodies)
    resistances = _resistances(answers[:, : len(bodies)].real, count)
    resistances[drawing.core_numbers] *= frequency / drawing.solved_frequency(frequency)
    resistances[regions:] *= _whole_turn(drawing)
    return resistances


def _metal_numbers(drawing: Drawing) -> list[int]:
    """Among the regions and then the windings."""
    materials = [*drawing.materials, *(wire.metal for wire in drawing.conductors)]
    return [number for number, material in enumerate(materials) if isinstance(material, Conductor)]


def _summing_to(shares: Array, total: Array) -> Array:
    """FEMM's integrals of loss differ from its terminal values by the mesh's error, which is shared out evenly."""
    return shares + (total - shares.sum(0)) / max(len(shares), 1)


def _whole_turn(drawing: Drawing) -> float:
    return drawing.cut.whole_turn if isinstance(drawing.cut, PlanarCut) else 1.0


def _patterns(count: int) -> Array:
    """(P, W): each winding alone, and then each two opposed. FEMM gives a loss as one number, and not as a matrix."""
    alone = np.eye(count)
    return np.array([*alone, *(first - second for first, second in combinations(alone, 2))])


def _resistances(losses: Array, count: int) -> Array:
    """(B, W, W), from the `losses` (P, B) of the first or of all `_patterns`. A peak current of 1 A loses R/2."""
    alone, opposed = np.split(2 * losses, [count])
    matrices = alone.T[:, :, None] * np.eye(count)
    for (i, j), loss in zip(combinations(range(count), 2), opposed, strict=False):
        matrices[:, i, j] = matrices[:, j, i] = (alone[i] + alone[j] - loss) / 2
    return matrices


def _answers(
    drawing: Drawing, frequency: float, resolution: Resolution, patterns: Array, bodies: Sequence[Sequence[int]]
) -> Array:
    """(P, B + W + probes), complex: what `script.measure` writes."""
    commands = [*script.build(drawing, frequency, resolution), *script.measure(drawing, patterns, bodies)]
    text = job.run("\n".join(commands) + "\n")
    columns = len(bodies) + patterns.shape[1] + len(drawing.probes)
    try:
        numbers = np.array(text.split(), float).reshape(len(patterns), columns, 2)
        return np.asarray_chkfinite(numbers) @ [1, 1j]
    except ValueError:
        raise SolveError("FEMM's results are incomplete, or are not finite numbers.") from None
