"""A region's solid from a STEP file."""

from pathlib import Path

import numpy as np

from emdesign.errors import InputError, SolveError
from emdesign.geometries.component import LARGEST
from emdesign.geometries.imported import Imported
from emdesign.geometries.pose import UNMOVED
from emdesign.solvers.cad import MILLIMETRE, add_step
from emdesign.solvers.meshing import gmsh_session

MOST_BYTES, MOST_FACES = 20_000_000, 2000  # A part with more detail than that has no mesh that can be solved.
_FACETS_ACROSS, _FACETS_ROUND = 40, 36  # along its diagonal, and round a circle: they lie within 0.4 % of its radius
_TRIANGLE = 2  # gmsh's type of element


def read_step(path: Path | str) -> Imported:
    """All solids of a STEP file as one, for a region of an assembly. Only the model `ngsolve` solves it.

    Args:
        path: Of the file. Its own unit of length counts, and its origin and axes become the part's.

    Returns:
        The solid, with its `volume` in m³. It holds the file's content, so the file may change or go afterwards.
    """
    path = Path(path)
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is above the limit of {MOST_BYTES // 10**6} MB. Export the one part alone.")
        step = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    if b"ISO-10303-21" not in step[:1000]:
        raise InputError(f"{path} is no STEP file. Export the part as STEP (AP203, AP214 or AP242).")
    with gmsh_session({"Mesh.MeshSizeFromCurvature": _FACETS_ROUND, "Mesh.MeshSizeExtendFromBoundary": 0}) as gmsh:
        try:
            volumes = add_step(gmsh.model.occ, step, UNMOVED, MILLIMETRE)
        except SolveError as error:
            raise InputError(f"{path}: {error}") from None
        gmsh.model.occ.synchronize()
        faces = gmsh.model.getBoundary([(3, tag) for tag in volumes], oriented=False)
        diagonal = np.linalg.norm(np.ptp(np.reshape(gmsh.model.getBoundingBox(-1, -1), (2, 3)), axis=0))
        if len(faces) > MOST_FACES:
            raise InputError(
                f"{path} has {len(faces)} faces, above the limit of {MOST_FACES}. Leave out small details."
            )
        if diagonal * MILLIMETRE > LARGEST:
            raise InputError(f"{path} is {diagonal * MILLIMETRE:.3g} m across, above {LARGEST:g} m. Check its unit.")
        gmsh.option.setNumber("Mesh.MeshSizeMax", diagonal / _FACETS_ACROSS)
        gmsh.model.mesh.generate(2)
        corners = [gmsh.model.mesh.getNodesByElementType(_TRIANGLE, tag)[1] for _, tag in faces]
        volume = sum(gmsh.model.occ.getMass(3, tag) for tag in volumes)
    return Imported(step, volume * MILLIMETRE**3, np.concatenate(corners).reshape(-1, 3, 3) * MILLIMETRE)
