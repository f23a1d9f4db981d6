"""An assembly drawn in three dimensions, as shaded facets."""

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from emdesign.arrays import Array
from emdesign.geometries import Assembly, Part
from emdesign.geometries.imported import Imported
from emdesign.geometries.solids import Extruded, Solid
from emdesign.materials import Conductor, Core, Dielectric
from emdesign.report.depth_buffer import NO_FACET, nearest_facets, normals
from emdesign.report.drawing import is_slender, winding_colour
from emdesign.report.facets import prism_facets, revolved_facets, winding_facets
from emdesign.report.page import DPI

MATERIALS = {Core: "#6b7480", Conductor: "#c3c8cf", Dielectric: "#d9d2b0"}

_TILT, _SWING = np.radians(38), np.radians(-28)  # of the view: above the plane z = 0, and about z
_LIGHT = np.array([-0.35, 0.5, 0.79])  # from the viewer's upper left
_SHADOW, _LIT = 0.5, 0.7  # a facet's brightness without that light, and what the light adds at most
_MANY_TURNS = 80  # from which each turn gets fewer facets
_FILL = 0.94  # of the picture's width or height
_WEDGE = np.radians(-68), np.radians(52)  # what is left out of a core that hides a winding, from the viewer's azimuth


def perspective(assembly: Assembly, width: float = 4.6, height: float = 3.3) -> Figure:
    """The picture, `width` by `height` inches."""
    view = _view(assembly)
    pieces = [piece for part in assembly.parts for piece in _pieces(part, view, is_slender(assembly))]
    facets = np.concatenate([quads for quads, _ in pieces]) @ view.T
    colours = np.concatenate([np.tile(to_rgb(colour), (len(quads), 1)) for quads, colour in pieces])
    colours = (255 * np.clip(colours * _brightness(facets)[:, None], 0, 1)).astype(np.uint8)
    columns, rows = round(DPI * width), round(DPI * height)
    seen = nearest_facets(_in_pixels(facets, columns, rows), columns, rows)
    image = colours.take(seen, axis=0)
    image[seen == NO_FACET] = 255
    made = Figure((width, height))
    axes = made.add_axes((0, 0, 1, 1))
    axes.imshow(image, origin="lower", interpolation="none")
    axes.set_axis_off()
    return made


def is_cut_away(assembly: Assembly) -> bool:
    """Whether the picture leaves some of a region out, to show a winding."""
    return any(_hides(region.solid, part, is_slender(assembly)) for part in assembly.parts for region in part.regions)


def _view(assembly: Assembly) -> Array:
    """(3, 3): from the assembly's frame to right, up, and towards the viewer."""
    tilted = np.array([[1, 0, 0], [0, np.sin(_TILT), np.cos(_TILT)], [0, -np.cos(_TILT), np.sin(_TILT)]])
    swung = np.array([[np.cos(_SWING), -np.sin(_SWING), 0], [np.sin(_SWING), np.cos(_SWING), 0], [0, 0, 1]])
    on_its_side = np.array([[0, 0, 1], [0, 1, 0], [-1, 0, 0]])
    return tilted @ swung @ (on_its_side if is_slender(assembly) else np.eye(3))


def _in_pixels(facets: Array, columns: int, rows: int) -> Array:
    """Scaled to fill the picture, and in its middle."""
    coordinates = np.ascontiguousarray(facets.reshape(-1, 3).T)
    low, high = coordinates.min(axis=1), coordinates.max(axis=1)
    size = high - low
    scale = _FILL * min(columns / size[0], rows / size[1])
    middle = np.array([columns / 2, rows / 2, scale * size[2]])
    return middle + scale * (facets - (low + high) / 2)


def _brightness(facets: Array) -> Array:
    normal = normals(facets)
    facing = normal * np.sign(normal[:, 2:])
    lit = facing @ _LIGHT / (np.linalg.norm(normal, axis=1) + np.finfo(float).tiny)
    return _SHADOW + _LIT * np.clip(lit, 0, 1)


def _pieces(part: Part, view: Array, on_its_side: bool) -> list[tuple[Array, str]]:
    """Each region's and each winding's facets where the part lies, with its colour."""
    x, y, _ = view[2] @ part.pose.frame
    azimuth = np.arctan2(y, x)
    pieces = []
    for region in part.regions:
        solid, opened = region.solid, _hides(region.solid, part, on_its_side)
        if isinstance(solid, Extruded):
            quads = np.concatenate([prism_facets(each, halved=each.top > 0) for each in solid.prisms])
        elif isinstance(solid, Imported):
            quads = solid.facets[:, [0, 1, 2, 2]]
        else:
            quads = revolved_facets(solid, (azimuth + _WEDGE[0], azimuth + _WEDGE[1]) if opened else None)
        pieces.append((quads, MATERIALS[type(region.material)]))
    coarse = sum(winding.loop_count for winding in part.windings) > _MANY_TURNS
    pieces += [(winding_facets(each, coarse), winding_colour(k)) for k, each in enumerate(part.windings)]
    return [(part.pose.place(quads), colour) for quads, colour in pieces]


def _hides(solid: Solid, part: Part, on_its_side: bool) -> bool:
    """Whether it stands round a winding, as a pot core or a can does, or lies on top of one."""
    for winding in part.windings:
        turns = winding.extent
        for box in solid.section:
            is_round = box.outer > turns.outer and box.bottom < (turns.bottom + turns.top) / 2 < box.top
            is_on_top = box.bottom >= turns.top and box.outer > turns.inner
            if is_round or (is_on_top and not on_its_side):
                return True
    return False
