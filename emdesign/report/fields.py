"""Pictures of a component's magnetic field and current density."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, PowerNorm
from matplotlib.figure import Figure
from matplotlib.tri import Triangulation

from emdesign.arrays import Array
from emdesign.geometries import Assembly
from emdesign.geometries.cut import AxialCut, window_cut
from emdesign.operation.operation import Operation
from emdesign.report.drawing import CORE_FILL, MM, WIRE_FILL, is_slender, outline
from emdesign.report.page import BLUE, INK, Picture, colour_scale, figure
from emdesign.solvers import FieldMesh
from emdesign.units import show

_ASPECT = 1.03  # of a frame with a colour scale
_MARGIN = 0.3  # round a part, over its radius or half its length
_PALE_CORE = "#dde1e6"  # beneath field lines
_FIELD_LINES = 14
_SAMPLES = 5000  # of a field that has no mesh, in a picture
_ARROWS = np.s_[2::4, 2::4]  # the samples that get one
_DECADES = (2, 5)  # of flux density, that a colour scale spans at least and at most
_TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class _Window:
    """What a picture shows of a plane, in metres. The plane is named by its coordinates across and up."""

    plane: str  # "xy", "rz" or "zr"
    left: float
    right: float
    bottom: float
    top: float

    @classmethod
    def around(cls, plane: str, middle: complex, half_size: complex) -> "_Window":
        """Widened to the frame's proportions. Points are x + jy, or r + jz."""
        if plane == "zr":
            middle, half_size = complex(middle.imag, middle.real), complex(half_size.imag, half_size.real)
        across = max(half_size.real, half_size.imag * _ASPECT)
        up = across / _ASPECT
        return cls(plane, middle.real - across, middle.real + across, middle.imag - up, middle.imag + up)

    def frame(self) -> tuple[Figure, Any]:
        made, axes = figure(scale=True)
        axes.set(xlim=(MM * self.left, MM * self.right), xlabel=f"{self.plane[0]} (mm)")
        axes.set(ylim=(MM * self.bottom, MM * self.top), ylabel=f"{self.plane[1]} (mm)")
        return made, axes

    def visible(self, points: Array, cells: Array) -> Array:
        x, y = np.moveaxis(points[cells], -1, 0)
        is_across = (x.max(1) >= self.left) & (x.min(1) <= self.right)
        is_up = (y.max(1) >= self.bottom) & (y.min(1) <= self.top)
        return cells[is_across & is_up]


def field_pictures(at: Operation) -> list[Picture]:
    """Of turns about z at the operating point, or else of each mode of the role in the plane z = 0."""
    if cut := window_cut(at.assembly):
        return _through_the_axis(at, cut)
    low, high = (complex(*corner[:2]) for corner in at.assembly.bounds)
    margin = _MARGIN * max(part.extent.outer for part in at.assembly.parts)
    window = _Window.around("xy", (low + high) / 2, (high - low) / 2 + margin * (1 + 1j))
    caption = f"small-signal flux density per ampere, at {show(at.frequency[0], 'Hz')} in the mid-plane."
    return [
        Picture(
            _flux_density(at, currents, window, "flux density per ampere"),
            f"{mode.capitalize() + ':' if mode else 'The'} {caption}",
        )
        for mode, currents in at.role.modes.items()
    ]


def _through_the_axis(at: Operation, cut: AxialCut) -> list[Picture]:
    (_, _, bottom), (radius, _, top) = at.assembly.bounds
    plane = "zr" if is_slender(at.assembly) else "rz"
    whole = _Window.around(plane, 1j * (bottom + top) / 2, (1 + _MARGIN) * complex(radius, (top - bottom) / 2))
    source = f"the AC current, {show(abs(at.currents[0]), 'A', 3)} rms at {show(at.frequency[0], 'Hz')}"
    if at.response.field_mesh is None or at.response.field_at is not None:
        picture = _flux_density(at, at.currents, whole, "flux density")
        return [Picture(picture, f"Cross-section, with the rms flux density of {source}.")]
    mesh = at.response.field_mesh(at.currents)
    close_up = _Window.around(plane, *_round_densest(cut, mesh))
    caption = f"Cross-section, with the field lines and the rms current density of {source}."
    return [
        Picture(_current_density(at.assembly, mesh, whole), caption),
        Picture(_current_density(at.assembly, mesh, close_up), "Close-up of the highest current density."),
    ]


def _round_densest(cut: AxialCut, mesh: FieldMesh) -> tuple[complex, complex]:
    """The middle and the half size of what holds the wire with the densest current, and its nearest neighbours."""
    densest = mesh.points[np.abs(mesh.values["current_density"]).argmax()] @ [1, 1j]
    nearest = np.argsort(np.abs(cut.wires.centres - densest))[:2]
    centre, neighbour = cut.wires.centres[nearest[[0, -1]]]
    wire = cut.assembly.windings[cut.wires.windings[nearest[0]]].conductor
    radius = min(wire.width, wire.height) / 2
    if not cut.wires.radii[nearest[0]] or abs(densest - centre) > 2 * radius:  # at an edge of flat wire, or in a shield
        centre, neighbour = densest, densest + 4 * radius
    reach = (1 + _MARGIN) * np.clip(abs(neighbour - centre), 2 * radius, 6 * radius)
    return centre, reach * (1 + 1j)


def _current_density(assembly: Assembly, mesh: FieldMesh, window: _Window) -> Figure:
    """With field lines, on both sides of the axis."""
    made, axes = window.frame()
    is_level = window.plane == "zr"
    density = np.abs(mesh.values["current_density"]) / MM**2
    # Equal steps of √flux are equal steps of radius where the field is uniform.
    flux = np.sqrt(np.abs(_in_phase(mesh.values["flux_function"])))
    halves = [(mesh.points * [side, 1])[:, :: -1 if is_level else 1] for side in (1, -1)]
    in_view = flux[window.visible(halves[0], mesh.cells)]
    levels = np.linspace(in_view.min(), in_view.max(), _FIELD_LINES + 2)[1:-1]
    colours = {"shading": "gouraud", "cmap": "YlOrRd", "norm": PowerNorm(0.5, 0, density.max() or 1.0)}
    shaded = None
    for points in halves:
        cells = window.visible(points, mesh.cells)
        metal = cells[(density[cells] > 0).all(axis=1)]
        if len(metal):
            shaded = axes.tripcolor(_triangles(points, metal), density, rasterized=True, zorder=2, **colours)
        if len(cells) and levels[-1] > levels[0]:
            axes.tricontour(_triangles(points, cells), flux, levels, colors=BLUE, linewidths=0.6, zorder=2.5)
    outline(axes, assembly, core_fill=_PALE_CORE, level=is_level)
    if shaded:
        colour_scale(axes, shaded, "current density (A/mm²)")
    return made


def _flux_density(at: Operation, currents: Array, window: _Window, text: str) -> Figure:
    """Or the bare section, on a model that gives no field."""
    made, axes = window.frame()
    response, is_level = at.response, window.plane == "zr"
    if response.field_at is not None:
        shaded = _sampled_field(axes, partial(response.field_at, currents), window)
    elif response.field_mesh is not None:
        shaded = _meshed_field(axes, response.field_mesh(currents), window)
    else:
        outline(axes, at.assembly, CORE_FILL, WIRE_FILL, is_level)
        return made
    colour_scale(axes, shaded, text, "T")
    outline(axes, at.assembly, level=is_level)
    return made


def _sampled_field(axes: Axes, field_at: Callable[[Array], Array], window: _Window) -> Any:
    """Its size in colour, and its direction as arrows."""
    step = np.sqrt((window.right - window.left) * (window.top - window.bottom) / _SAMPLES)
    across = np.arange(window.left, window.right + step, step)
    up = np.arange(window.bottom, window.top + step, step)
    in_plane = ["xyz".index(name) for name in window.plane.replace("r", "x")]
    grid = np.stack(np.meshgrid(across, up), -1)
    points = np.zeros((len(up), len(across), 3))
    points[..., in_plane] = grid
    field = field_at(points.reshape(-1, 3)).reshape(points.shape)
    size = np.linalg.norm(field, axis=-1)

    extent = MM * (np.concatenate([across[[0, -1]], up[[0, -1]]]) + step / 2 * np.array([-1, 1, -1, 1]))
    shaded = axes.imshow(size, origin="lower", extent=tuple(extent), interpolation="bilinear", **_flux_colours(size))
    directions = _in_phase(field[_ARROWS][..., in_plane]) / (size[_ARROWS][..., None] + _TINY)
    style: Any = {"color": INK, "pivot": "mid", "width": 0.003, "scale": 32, "alpha": 0.7, "rasterized": True}
    axes.quiver(*(MM * grid[_ARROWS]).T, *directions.T, **style)
    return shaded


def _meshed_field(axes: Axes, mesh: FieldMesh, window: _Window) -> Any:
    """Its size in colour, and field lines."""
    cells = window.visible(mesh.points, mesh.cells)
    triangles = _triangles(mesh.points, cells)
    size = np.linalg.norm(mesh.values["flux_density"], axis=1) + _TINY
    shaded = axes.tripcolor(triangles, size, shading="gouraud", rasterized=True, **_flux_colours(size[cells]))
    flux = _in_phase(mesh.values["flux_function"])
    axes.tricontour(triangles, flux, _FIELD_LINES, colors=INK, linewidths=0.5, linestyles="solid", rasterized=True)
    return shaded


def _triangles(points: Array, cells: Array) -> Triangulation:
    return Triangulation(MM * points[:, 0], MM * points[:, 1], cells)


def _flux_colours(size: Array) -> dict[str, Any]:
    """A logarithmic scale, which leaves the weakest tenth of the field out."""
    top = np.nanmax(size) or 1.0
    bottom = np.clip(np.nanquantile(size, 0.1), top / 10 ** _DECADES[1], top / 10 ** _DECADES[0])
    return {"cmap": "YlOrRd", "norm": LogNorm(bottom, top, clip=True)}


def _in_phase(values: Array) -> Array:
    """Phasors at the instant when the largest of them peaks, within a quarter period of the current's peak."""
    largest = values.ravel()[np.nanargmax(np.abs(values))]
    return np.real(values * np.exp(-1j * np.angle(largest * np.sign(largest.real))))
