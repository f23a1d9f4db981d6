"""A solved field as a VTK unstructured grid, in metres and SI units."""

from pathlib import Path

import numpy as np

from emdesign.arrays import Array
from emdesign.errors import InputError
from emdesign.geometries import Component
from emdesign.solvers import FieldMesh, Response

_CELLS = 32  # along the longest side of a sampled box
_MARGIN = 0.6  # round the component, over its largest part's radius
_LEAST_CELLS = 12  # along any side
_HEXAHEDRON = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])
_KINDS = {3: "triangle", 4: "tetra", 8: "hexahedron"}


def write_vtu(component: Component, response: Response, currents: Array, path: Path | str) -> None:
    """Write the field at the first frequency for ParaView, in SI units.

    Each phasor `name` comes with `name_imaginary` and `name_magnitude`.

    Args:
        component: What was solved.
        response: Its solution, on a finite-element model.
        currents: One for each winding, in amperes rms.
        path: Of the file.
    """
    import meshio

    field = _field(component, response, np.asarray(currents))
    values = {}
    for name, phasor in field.values.items():
        values[name], values[f"{name}_imaginary"] = _spatial(phasor.real), _spatial(phasor.imag)
        values[f"{name}_magnitude"] = np.linalg.norm(phasor.reshape(len(phasor), -1), axis=1)
    cells = [(_KINDS[field.cells.shape[1]], field.cells)]
    meshio.write(path, meshio.Mesh(_spatial(field.points), cells, point_data=values), file_format="vtu")


def _field(component: Component, response: Response, currents: Array) -> FieldMesh:
    if response.field_mesh is not None:
        return response.field_mesh(currents)
    if response.field_at is None:
        raise InputError("this model computes no field to export. Choose a finite-element one, such as fe3d.")
    margin = _MARGIN * max(part.extent.outer for part in component.assembly.parts)
    low, high = component.assembly.bounds
    low, size = low - margin, high - low + 2 * margin
    counts = np.ceil(_CELLS * size / size.max()).astype(int).clip(_LEAST_CELLS)
    points = low + np.indices(counts + 1).reshape(3, -1).T * size / counts
    corners = np.indices(counts).reshape(3, -1, 1) + _HEXAHEDRON.T[:, None]
    cells = np.ravel_multi_index(tuple(corners), counts + 1)
    return FieldMesh(points, cells, {"flux_density": response.field_at(currents, points)})


def _spatial(values: Array) -> Array:
    """VTK's points and vectors have three components."""
    return values if values.ndim == 1 else np.pad(values, ((0, 0), (0, 3 - values.shape[1])))
