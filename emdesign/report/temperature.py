"""The picture of a part's temperature field."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.ticker import FormatStrFormatter
from matplotlib.tri import Triangulation

from emdesign.operation.heating import temperatures_of
from emdesign.operation.operation import Operation
from emdesign.report.drawing import MM
from emdesign.report.page import INK, Picture, colour_scale, figure

_BANDS = 14  # of colour
_MARGIN = 0.06  # round the part, over its size


def temperature_map(at: Operation) -> Picture | None:
    """The section through the first part's axis. None if the part has no field of temperature."""
    found = temperatures_of(at)
    if found is None or found.field is None:
        return None
    problem = found.field.problem
    # Quadratic elements, each drawn as four flat ones.
    corner, side = problem.basis.element_dofs[:3], problem.basis.element_dofs[3:]
    cells = np.hstack([side, *([corner[k], side[k], side[k - 1]] for k in range(3))]).T
    r, z = MM * problem.basis.doflocs
    outlines = MM * problem.mesh.p.T[problem.mesh.facets[:, problem.outlines].T]

    made, axes = figure(scale=True)
    low, high = found.field.values.min(), found.field.values.max()
    levels = np.linspace(low, max(high, low + 0.1), _BANDS + 1)
    for way in (1, -1):
        shaded = axes.tricontourf(Triangulation(way * r, z, cells), found.field.values, levels, cmap="YlOrRd")
        axes.add_collection(LineCollection(list(outlines * [way, 1]), colors=INK, linewidths=0.5))
    axes.set(xlabel="from the axis (mm)", ylabel="z (mm)")
    axes.use_sticky_edges = False
    axes.margins(_MARGIN)
    axes.set_aspect("equal", adjustable="datalim")
    colour_scale(axes, shaded, "temperature (°C)")
    shaded.colorbar.formatter = FormatStrFormatter("%.0f" if high - low > _BANDS else "%.1f")

    of_core = f" and the core's is {found.hot_spots[1]:.0f} °C" * bool(at.assembly.cores)
    hot_spots = f"In air of {found.air:g} °C, the winding's hot spot is {found.hot_spots[0]:.0f} °C{of_core}."
    return Picture(made, f"{hot_spots} Each layer of turns is drawn as one sheet.")
