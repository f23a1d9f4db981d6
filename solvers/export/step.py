"""A component as STEP solids in millimetres: one for each core, each turn and each straight piece of a lead."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from emdesign.geometries import Assembly, Component
from emdesign.solvers.cad import add_solid, add_winding
from emdesign.solvers.meshing import gmsh_session

MILLIMETRE = 1e-3


def write_step(component: Component | Assembly, path: Path | str) -> None:
    """Write a component as STEP solids, in millimetres: one for each core, each turn and each straight piece of a lead.

    Args:
        component: Such as an evaluation's `component`, or an assembly.
        path: Of the file, whatever its suffix.
    """
    # OpenCASCADE picks the format by the suffix, and reports no failure to write.
    with gmsh_session() as gmsh, TemporaryDirectory() as folder:
        occ, draft = gmsh.model.occ, Path(folder) / "component.step"
        for part in (component if isinstance(component, Assembly) else component.assembly).parts:
            for region in part.regions:
                add_solid(occ, region.solid, part.pose, MILLIMETRE)
            for winding in part.windings:
                add_winding(occ, winding, part.pose, MILLIMETRE)
        occ.synchronize()
        for dimension in (2, 1, 0):  # construction lines and sections; those that bound a solid stay
            occ.remove(occ.getEntities(dimension))
        occ.synchronize()
        with _silenced():
            gmsh.write(str(draft))
        shutil.copyfile(draft, path)


@contextmanager
def _silenced() -> Iterator[None]:
    """OpenCASCADE prints its statistics to the process's standard output, where they would spoil JSON."""
    sys.stdout.flush()
    saved = os.dup(1)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 1)
            yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
