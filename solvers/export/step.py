"""A component as STEP solids in millimetres: one for each core, each turn and each straight piece of a lead."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from emdesign.geometries import Assembly, Component
from emdesign.solvers.cad import MILLIMETRE, add_solid, add_winding
from emdesign.solvers.meshing import gmsh_session, silenced


def write_step(component: Assembly | Component, path: Path | str) -> None:
    """Write a component as STEP solids, in millimetres: one for each core, each turn and each straight piece of a lead.

    Args:
        component: Such as an evaluation's `component`, or an assembly.
        path: Of the file, whatever its suffix.
    """
    assembly = component if isinstance(component, Assembly) else component.assembly
    # OpenCASCADE picks the format by the suffix, and reports no failure to write.
    with gmsh_session({"Geometry.OCCExportOnlyVisible": 1}) as gmsh, TemporaryDirectory() as folder:
        occ, draft = gmsh.model.occ, Path(folder) / "component.step"
        for part in assembly.parts:
            for region in part.regions:
                add_solid(occ, region.solid, part.pose, MILLIMETRE)
            for winding in part.windings:
                add_winding(occ, winding, part.pose, MILLIMETRE)
        occ.synchronize()
        # Construction lines and sections are hidden. Removing them would take a time that grows as the turns' square.
        for dimension in (0, 1, 2):
            gmsh.model.setVisibility(gmsh.model.getEntities(dimension), 0)
        with silenced():
            gmsh.write(str(draft))
        shutil.copyfile(draft, path)
