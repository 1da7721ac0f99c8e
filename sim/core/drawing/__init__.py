"""Drawings: plain data that says what a frame looks like.

Shapes come in batches, one array row per shape, so a frame costs few Python objects. Colours are sRGB with straight
alpha, in 0..1. Sizes ending in `_px` are pixels of a picture 720 high, and scale with the picture.

An item's `overlay` is the name of the overlay that it belongs to, or "" if it is always drawn.
"""

from dataclasses import dataclass
from typing import Literal

from ..columns import Array
from .surfaces import Material, Mesh, Texture

Color = tuple[float, float, float, float]

# Only bodies appear in ghosts and multiple exposures; only scenery and bodies appear in image observations.
Role = Literal["scenery", "body", "overlay"]

# debug is plain and quick. studio has a sky, fog and soft light. paper has no floor, and outlines that print well.
LOOKS = ("studio", "paper", "debug")

SolidShape = Literal["box", "sphere", "cylinder", "capsule", "plane", "mesh"]

NO_PICK = -1

LINE_SPACING = 1.25  # The distance between lines of text, in font sizes.


@dataclass(frozen=True, eq=False)
class Discs:
    """Filled circles."""

    centers_world: Array  # (n, 2)
    radii_world: Array  # (n,)
    colors: Array  # (n, 4)
    pick_ids: Array | None = None  # (n,), NO_PICK for none
    role: Role = "body"
    overlay: str = ""


@dataclass(frozen=True, eq=False)
class Polygons:
    """Convex polygons. One with fewer than k corners repeats its last."""

    vertices_world: Array  # (n, k, 2)
    colors: Array  # (n, 4)
    pick_ids: Array | None = None
    role: Role = "body"
    overlay: str = ""


@dataclass(frozen=True, eq=False)
class Picture:
    """An image lying in a 2D drawing. Row 0 is the bottom.

    With `values`, the window shows the value under the cursor, named by `value_names` if there are any.
    """

    rgba: Array  # (h, w, 4) uint8
    rect_world: tuple[float, float, float, float]  # left, bottom, right, top
    opacity: float = 1.0
    values: Array | None = None  # (h, w)
    value_names: tuple[str, ...] = ()
    role: Role = "overlay"
    overlay: str = ""
    is_smooth: bool = False  # Blend between its pixels, as suits a photograph and not a grid of cells.


@dataclass(frozen=True, eq=False)
class Lines:
    """Polylines of equal length, in 2D or 3D. Separate segments are polylines of two points."""

    points_world: Array  # (n, k, 2 or 3)
    colors: Array  # (4,), (n, 4), or (n, k, 4) for a colour per point
    width_px: float = 2.0
    on_top: bool = False  # In 3D: never hidden behind solids.
    role: Role = "overlay"
    overlay: str = ""


@dataclass(frozen=True, eq=False)
class Label:
    """Text that faces the viewer, centred on a point, over everything else."""

    position_world: tuple[float, ...]
    text: str
    color: Color = (1.0, 1.0, 1.0, 1.0)
    size_px: float = 15.0
    backdrop: Color | None = None  # A rounded plate behind the text.
    role: Role = "overlay"
    overlay: str = ""


@dataclass(frozen=True, eq=False)
class Solids:
    """3D shapes of one kind.

    `half_sizes_m` are half-extents along the local axes, so a sphere can be an ellipsoid. Cylinders and capsules lie
    along local z; a capsule's are (radius, radius, half the distance between its cap centres). A plane is a
    rectangle in local x and y, seen only from +z. A mesh is stretched from its own `half_size_m` to these.
    """

    shape: SolidShape
    positions_world: Array  # (n, 3)
    half_sizes_m: Array  # (n, 3)
    colors: Array  # (n, 4); translucent ones are drawn last
    world_from_local: Array | None = None  # (n, 3, 3) rotations, None for upright
    pick_ids: Array | None = None
    is_lit: bool = True
    casts_shadow: bool = True  # Onto the floor; only opaque solids do.
    has_edges: bool = False  # Boxes: darken the edges, so that neighbours of one colour stay apart.
    role: Role = "body"
    overlay: str = ""
    mesh: Mesh | None = None  # For the shape "mesh".
    material: Material | None = None

    def __post_init__(self) -> None:
        if (self.shape == "mesh") != (self.mesh is not None):
            raise ValueError('Solids take a mesh if their shape is "mesh", and only then. Give both or neither.')


@dataclass(frozen=True, eq=False)
class Floor:
    """The level ground, which takes shadows: a chequered square, or with a material a textured one.

    In the studio look it is the lit part of an endless floor with a grid, and on paper only its shade shows. In both,
    `square_m` also sets how fine the shadows are.
    """

    half_size_m: float
    square_m: float
    colors: tuple[Color, Color]
    center_world: tuple[float, float] = (0.0, 0.0)
    role: Role = "scenery"
    overlay: str = ""
    height_m: float = 0.0
    half_size_y_m: float | None = None  # Makes it a rectangle, whose half size along x is `half_size_m`.
    material: Material | None = None  # Takes the place of the squares, and multiplies the first colour.

    @property
    def half_sizes_m(self) -> tuple[float, float]:
        """Half its extent along x and y."""
        return self.half_size_m, self.half_size_m if self.half_size_y_m is None else self.half_size_y_m


@dataclass(frozen=True)
class Camera:
    """A perspective camera in a world whose z is up.

    In a picture narrower than `min_aspect` (width over height) the view widens, so that its subject still fits.
    """

    eye_world: tuple[float, float, float]
    target_world: tuple[float, float, float]
    up_world: tuple[float, float, float] = (0.0, 0.0, 1.0)
    fovy_deg: float = 45.0
    min_aspect: float = 0.0
    can_orbit: bool = True  # False for a camera fixed to a body.
    is_orthographic: bool = False  # Everything has the size that it would have at the target.


@dataclass(frozen=True)
class Orbit:
    """How the user has moved the scene's camera. Renderers apply it; scenes need not. 2D uses zoom and pan only."""

    yaw_deg: float = 0.0
    pitch_deg: float = 0.0
    zoom: float = 1.0
    pan_world: tuple[float, float, float] = (0.0, 0.0, 0.0)


HOME = Orbit()
NO_CAMERA = Camera((0.0, -1.0, 1.0), (0.0, 0.0, 0.0))  # For a drawing of which only the items are wanted.

Item2D = Discs | Polygons | Picture | Lines | Label
Item3D = Solids | Floor | Lines | Label


@dataclass(frozen=True)
class Board:
    """The set of a flat scene in the studio look: a lit wall, a floor, and a frame around each play area.

    Discs and polygons that are no overlays get depth, and cast shadows. Their fronts stay in their places.
    """

    rects_world: tuple[tuple[float, float, float, float], ...]  # left, bottom, right, top
    depth_world: float  # From the fronts to the wall.


@dataclass(frozen=True, eq=False)
class Drawing2D:
    """Items painted in order, later over earlier, clipped to `bounds_world`. y is up.

    `background` fills the bounds, and `surround` what is left of the picture. `caption` is a short line on the state
    of things, and `legend` names the colours; the window and videos lay these two out themselves.
    With a `board`, that fills the picture in the colour of `background`, and the bounds frame the items but cut none.
    """

    items: tuple[Item2D, ...]
    bounds_world: tuple[float, float, float, float]  # left, bottom, right, top
    background: Color = (1.0, 1.0, 1.0, 1.0)
    surround: Color = (0.09, 0.10, 0.12, 1.0)
    caption: str = ""
    legend: tuple[tuple[Color, str], ...] = ()
    board: Board | None = None


@dataclass(frozen=True, eq=False)
class Drawing3D:
    """Lit solids seen through a camera. `caption` and `legend` are as in `Drawing2D`.

    `look` is one of `LOOKS`, and says how to light them. `is_fine` asks for the effects that take long.
    With `depth_range_m`, it shows what a depth camera would: opaque scenery and bodies, from white at the first
    distance to black at the second. `sky` is a cube that the debug look shows in place of the background, with its
    +y face at the zenith.
    """

    items: tuple[Item3D, ...]
    camera: Camera
    background: Color = (0.09, 0.10, 0.12, 1.0)
    caption: str = ""
    legend: tuple[tuple[Color, str], ...] = ()
    look: str = "debug"
    is_fine: bool = False
    depth_range_m: tuple[float, float] | None = None
    sky: Texture | None = None

    def __post_init__(self) -> None:
        if self.sky is not None and not self.sky.is_cube:
            raise ValueError("A sky is a texture with six faces. Give it pixels of shape (6, side, side, 3).")


Drawing = Drawing2D | Drawing3D
