"""`fe3d` for a solenoid: the wire in empty space, and its rod on splines and azimuthal harmonics."""
