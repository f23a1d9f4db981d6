"""`fe3d` for placed parts of any shape: all their cores in one mesh, and their wires as filaments.

wires       the windings' potentials where they lie, and Neumann's integral
sizing      the mesh, for which `gaps` widens what is too thin
sources     the windings' field within the cores
meshed      those three, for one layout
model       the parts together, less each alone on the same mesh
"""
