"""Cores that are stacks of prisms, such as E, ETD, PQ and RM, with windings round the centre leg.

The magnetic field is solved in 3D without eddy currents, and these are added from two cuts across the turns.
Points of the plan are complex numbers, x + jy. A solve goes through these modules in turn:

    wound_core, coil                the legs, yokes and gaps, and the windings as blocks of current
    grades, spacing                 the sizes of the elements
    arrangement, plan               triangles in the plan
    space, layers                   the elements and their matrices
    static, meshed_core             the field of a linear core
    correction, saturation          how that field changes with the permeability, and along the B–H curve
    small_signal                    the core's response at each frequency
    cuts, eddies                    the wires' response
    model, fields                   what is read from them

`equivalent` holds the pot core that stands for such a core in the two-dimensional models.
"""
