"""What placing parts together, and above a plane, adds to their inductances.

The whole and each part alone are solved on one mesh, whose error then cancels. For a part alone, the others are made
air. A perfectly conducting plane is a half-space of no permeability, which flux cannot enter either.
A round wire is given an even current and the permeability that has its eddy currents' dipole moment: how the current
is spread within it changes the part's own impedance, and hardly its neighbours'.
"""

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import SolveError
from emdesign.geometries import Assembly
from emdesign.solvers.model import Resolution
from emdesign.solvers.ngsolve.media import Medium, media_of
from emdesign.solvers.ngsolve.problem import EddyCurrentProblem
from emdesign.solvers.ngsolve.sweep import bands
from emdesign.solvers.projection import symmetric_part

_IMPERMEABLE = 1e-6  # relative: it lets through a millionth of the flux, and keeps the system regular


def interaction_of(assembly: Assembly, frequency: Array, plane: float | None, resolution: Resolution) -> Array:
    """(F, W, W), complex henries."""
    distinct, index = np.unique(frequency, return_inverse=True)
    media = media_of(assembly, distinct, even_currents=True)
    problem = EddyCurrentProblem(assembly, media, distinct, resolution, plane)
    air, count = Medium.air(distinct), len(assembly.windings)

    def inductance(present: list[Medium], beneath: Medium) -> Array:
        coefficients = problem.coefficients([*present, beneath, air])
        found = np.zeros((len(distinct), count, count), complex)
        for band in bands(problem.system, distinct, coefficients):
            found[band.members] = np.einsum("dq,qdij->dij", coefficients[band.members], band.forms)
        return problem.henries * symmetric_part(found)

    numbers = np.arange(len(assembly.parts))
    of_regions = numbers.repeat([len(part.regions) for part in assembly.parts])
    of_windings = numbers.repeat([len(part.windings) for part in assembly.parts])
    added = inductance(media, Medium(_IMPERMEABLE * air.permeability))
    for part in np.unique(of_windings):
        is_own = np.append(of_regions, of_windings) == part
        alone = [medium if own else air for medium, own in zip(media, is_own, strict=True)]
        own_windings = of_windings == part
        added -= inductance(alone, air) * np.outer(own_windings, own_windings)
    added[distinct == 0] = added[distinct == 0].real  # What stands for direct current leaves a trace of loss.
    if not np.isfinite(added).all():
        raise SolveError("ngsolve found no finite inductances. Try another resolution.")
    return added[index]
