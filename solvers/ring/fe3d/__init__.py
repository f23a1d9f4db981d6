"""`fe3d` for a choke: its turns in empty space, and its ring on tetrahedra."""
