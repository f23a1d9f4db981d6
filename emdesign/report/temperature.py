"""The picture of a part's temperature field."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator
from matplotlib.tri import Triangulation

from emdesign.operation.heating import temperatures_of
from emdesign.operation.operation import Operation
from emdesign.report.drawing import MM, is_slender
from emdesign.report.page import INK, Picture, colour_scale, figure

_BANDS = 16  # of colour, at most
_LEAST_SPAN = 0.1  # K, of the colour scale
_MARGIN = 0.06  # round the part, over its size


def temperature_map(at: Operation) -> Picture | None:
    """The section through the first part's axis. None if the part has no field of temperature."""
    found = temperatures_of(at)
    if found is None or found.field is None:
        return None
    problem = found.field.problem
    # Quadratic elements, each drawn as four flat ones.
    corner, middle = problem.basis.element_dofs[:3], problem.basis.element_dofs[3:]
    cells = np.hstack([middle, *([corner[k], middle[k], middle[k - 1]] for k in range(3))]).T
    points = MM * problem.basis.doflocs.T
    outlines = MM * problem.mesh.p.T[problem.mesh.facets[:, problem.outlines].T]

    made, axes = figure(scale=True)
    order = [1, 0] if is_slender(at.assembly) else [0, 1]  # of r and z
    low, high = found.field.values.min(), found.field.values.max()
    levels = MaxNLocator(_BANDS, steps=[1, 2, 5, 10]).tick_values(low, max(high, low + _LEAST_SPAN))
    for side in (1, -1):
        across, up = (points * [side, 1]).T[order]
        triangles = Triangulation(across, up, cells)
        shaded = axes.tricontourf(triangles, found.field.values, levels, cmap="YlOrRd", rasterized=True)
        lines = (outlines * [side, 1])[..., order]
        axes.add_collection(LineCollection(list(lines), colors=INK, linewidths=0.5, rasterized=True))
    axes.set(xlabel=f"{'rz'[order[0]]} (mm)", ylabel=f"{'rz'[order[1]]} (mm)")
    axes.use_sticky_edges = False
    axes.margins(_MARGIN)
    axes.set_aspect("equal", adjustable="datalim")
    colour_scale(axes, shaded, "temperature (°C)")

    of_core = f" and the core's is {found.hot_spots[1]:.0f} °C" if at.assembly.cores else ""
    words = [f"In air of {found.air:g} °C, the winding's hot spot is {found.hot_spots[0]:.0f} °C{of_core}."]
    if round(found.hot_spots.max()) > round(high):
        words.append("The picture is an average round the axis, and so a little cooler.")
    return Picture(made, " ".join([*words, "Each layer of turns is drawn as one sheet."]))
