"""A region's solid from a STEP file."""

import math
from pathlib import Path

import numpy as np

from emdesign.errors import InputError, SolveError
from emdesign.geometries.component import LARGEST
from emdesign.geometries.imported import Imported
from emdesign.geometries.pose import UNMOVED
from emdesign.solvers.cad import MILLIMETRE, add_step
from emdesign.solvers.meshing import TRIANGLE, gmsh_session

MOST_BYTES, MOST_FACES = 20_000_000, 2000  # A part with more detail than that has no mesh that can be solved.
_FACETS_ACROSS, _FACETS_ROUND = 40, 36  # along its diagonal, and round a circle: they lie within 0.4 % of its radius
_SIGNATURE, _HEAD = b"ISO-10303-21", 1000  # A STEP file opens with it, in so many bytes if a comment comes first.


def read_step(path: Path | str) -> Imported:
    """All solids of a STEP file as one, for a region of an assembly. Only the model `ngsolve` solves it.

    Args:
        path: Of the file. Its own unit of length counts, and its origin and axes become the part's.

    Returns:
        The solid, with its `volume` in m³. It holds the file's content, so the file may change or go afterwards.
    """
    path = Path(path)
    step = _content(path)
    with gmsh_session({"Mesh.MeshSizeFromCurvature": _FACETS_ROUND, "Mesh.MeshSizeExtendFromBoundary": 0}) as gmsh:
        model = gmsh.model
        try:
            volumes = add_step(model.occ, step, UNMOVED, MILLIMETRE)
        except SolveError as error:
            raise InputError(f"{path}: {error}") from None
        model.occ.synchronize()
        faces = model.getBoundary([(3, tag) for tag in volumes], oriented=False)
        low, high = np.reshape(model.getBoundingBox(-1, -1), (2, 3))
        diagonal = math.dist(low, high)
        _check_size(path, len(faces), diagonal * MILLIMETRE)
        gmsh.option.setNumber("Mesh.MeshSizeMax", diagonal / _FACETS_ACROSS)
        model.mesh.generate(2)
        corners = [model.mesh.getNodesByElementType(TRIANGLE, tag)[1] for _, tag in faces]
        volume = sum(model.occ.getMass(3, tag) for tag in volumes)
    facets = np.concatenate(corners).reshape(-1, 3, 3)
    return Imported(step, volume * MILLIMETRE**3, facets * MILLIMETRE)


def _content(path: Path) -> bytes:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is above the limit of {MOST_BYTES // 10**6} MB. Export the one part alone.")
        step = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if _SIGNATURE not in step[:_HEAD]:
        raise InputError(f"{path} is no STEP file. Export the part as STEP (AP203, AP214 or AP242).")
    return step


def _check_size(path: Path, faces: int, diagonal: float) -> None:
    if faces > MOST_FACES:
        raise InputError(f"{path} has {faces} faces, above the limit of {MOST_FACES}. Leave out small details.")
    if diagonal > LARGEST:
        raise InputError(f"{path} is {diagonal:.3g} m across, above {LARGEST:g} m. Check its unit.")
