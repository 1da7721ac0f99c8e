"""A drawing as a flat list of parts, so that two drawings can be compared and only their difference stored."""

import functools
from typing import Any, assert_never

import numpy as np
from numpy.typing import ArrayLike

from ...sim.core.columns import Array
from ...sim.core.drawing import (
    Camera,
    Color,
    Discs,
    Drawing,
    Drawing2D,
    Drawing3D,
    Floor,
    Item2D,
    Item3D,
    Label,
    Lines,
    Picture,
    Polygons,
    Solids,
)
from ...sim.core.drawing.kinds import misplaced
from ...sim.core.drawing.surfaces import Material, Mesh
from ..gl.solid_table import material_row

_UPRIGHT = np.eye(3)


class Style:
    """What seldom changes in a part. `style_of` gives one object for equal styles, so they compare quickly.

    Attributes:
        fields: The names of the part's arrays.
        entries: A `Style` of viewer/types.d.ts, with the meshes and textures themselves in place of their blocks.
    """

    def __init__(self, fields: tuple[str, ...], entries: dict[str, Any]) -> None:
        self.fields, self.entries = fields, entries


@functools.lru_cache(maxsize=4096)
def style_of(kind: str, fields: tuple[str, ...], **entries: Any) -> Style:
    """The shared style of a kind of part that has these arrays."""
    return Style(fields, {"kind": kind} | {name: value for name, value in entries.items() if value is not None})


class DrawingPart:
    """An item of a drawing, or its camera, ground, caption or a line of its legend. viewer/types.d.ts lists the kinds.

    Attributes:
        count: The number of shapes.
        arrays: For each of the style's fields, the bytes of `count` rows of float32.
        rgba: A picture's pixels.
    """

    __slots__ = ("_identity", "arrays", "count", "rgba", "style", "text")

    def __init__(
        self, style: Style, count: int, arrays: tuple[bytes, ...], text: str = "", rgba: Array | None = None
    ) -> None:
        self.style, self.count, self.arrays, self.text, self.rgba = style, count, arrays, text, rgba
        self._identity: int | None = None

    @property
    def identity(self) -> int:
        """A hash that is equal for parts that look the same."""
        if self._identity is None:
            pixels = b"" if self.rgba is None else self.rgba.tobytes()
            self._identity = hash((self.style, self.count, self.arrays, self.text, pixels))
        return self._identity


def ground_parts(drawing: Drawing, backdrop: Color, *, has_camera: bool = True) -> list[DrawingPart]:
    """The parts that come before a drawing's caption and items: its bounds or camera, and its grounds.

    A ground in the `backdrop`'s colour is left for the viewer to fill in, so most scenes are the same in both themes.
    """
    grounds = {"background": drawing.background}
    match drawing:
        case Drawing2D():
            parts = [DrawingPart(style_of("bounds", ("points",)), 1, (_floats(drawing.bounds_world),))]
            grounds["surround"] = drawing.surround
        case Drawing3D():
            parts = [camera_part(drawing.camera)] if has_camera else []
            if drawing.sky is not None:
                parts.append(DrawingPart(style_of("sky", (), texture=drawing.sky), 1, ()))
        case _:
            assert_never(drawing)
    for kind, color in grounds.items():
        if tuple(color) != backdrop:
            parts.append(DrawingPart(style_of(kind, ("colors",)), 1, (_floats(color),)))
    return parts


def caption_part(caption: str) -> DrawingPart:
    """The part for a drawing's caption."""
    return DrawingPart(style_of("caption", ()), 1, (), caption)


def legend_part(color: Color, name: str) -> DrawingPart:
    """The part for a line of a legend."""
    return DrawingPart(style_of("legend", ("colors",)), 1, (_floats(color),), name)


def item_part(item: Item2D | Item3D, *, is_3d: bool) -> DrawingPart | None:
    """The part for an item of a 2D or a 3D drawing, or None if it has no shapes."""
    match item:
        case Lines():
            return _lines_part(item)
        case Label():
            return _label_part(item)
        case Solids() | Floor():
            if not is_3d:
                raise misplaced(item)
            return _solids_part(item) if isinstance(item, Solids) else _floor_part(item)
        case Discs() | Polygons() | Picture():
            if is_3d:
                raise misplaced(item)
            return _picture_part(item) if isinstance(item, Picture) else _flat_shapes_part(item)
        case _:
            assert_never(item)


def camera_part(camera: Camera) -> DrawingPart:
    """The part for a camera: its points are the eye and the target, and its axes the up direction."""
    style = style_of(
        "camera",
        ("points", "axes"),
        canOrbit=camera.can_orbit,
        isOrthographic=camera.is_orthographic,
        fovyDeg=round(camera.fovy_deg, 1),
        minAspect=round(camera.min_aspect, 2),
    )
    return DrawingPart(style, 1, (_floats((*camera.eye_world, *camera.target_world)), _floats(camera.up_world)))


def _solids_part(solids: Solids) -> DrawingPart | None:
    """The part for a batch of solids. Upright ones have no axes."""
    count = len(solids.positions_world)
    if not count:
        return None
    sizes = _each(solids.half_sizes_m, count, 3)
    fields = ("points", "sizes", "colors")
    arrays = (_floats(solids.positions_world), sizes.tobytes(), _each(solids.colors, count, 4).tobytes())
    axes = _seen_axes(solids, sizes)
    if axes is not None:  # They come first, since other columns are often sums of them.
        fields, arrays = ("axes", *fields), (_floats(axes), *arrays)
    style = style_of(
        "solids",
        fields,
        isBody=solids.role == "body",
        shape=solids.shape,
        isLit=solids.is_lit,
        castsShadow=solids.casts_shadow,
        hasEdges=solids.has_edges,
        mesh=solids.mesh,
        **_material_entries(solids.material, solids.mesh),
    )
    return DrawingPart(style, count, arrays)


def _seen_axes(solids: Solids, sizes: Array) -> Array | None:
    """The solids' rotations, less what cannot be seen: a plain capsule's spin, and all of a plain round ball's."""
    if solids.world_from_local is None:
        return None
    axes = _each(solids.world_from_local, len(sizes), 3, 3)
    if solids.material is None and solids.shape == "capsule":
        return axes[..., 2]
    if solids.material is None and solids.shape == "sphere":
        return np.where((sizes == sizes[:, :1]).all(axis=1)[:, None, None], _UPRIGHT, axes)
    return axes


def _material_entries(material: Material | None, mesh: Mesh | None) -> dict[str, Any]:
    """What a style says of a material: its texture, and the row that the shader reads."""
    return {} if material is None else {"texture": material.texture, "material": material_row(material, mesh)}


def _floor_part(floor: Floor) -> DrawingPart:
    """The part for a floor. Its height is in the style, since even a tolerance's error would bury what lies on it."""
    style = style_of(
        "floor",
        ("points", "sizes", "colors"),
        squareM=floor.square_m,
        heightM=floor.height_m,
        **_material_entries(floor.material, None),
    )
    return DrawingPart(style, 1, (_floats(floor.center_world), _floats(floor.half_sizes_m), _floats(floor.colors)))


def _lines_part(lines: Lines) -> DrawingPart | None:
    """The part for a batch of lines. `isShaded` says that each point has a colour."""
    points, colors = np.asarray(lines.points_world, np.float32), np.asarray(lines.colors)
    if not points.size:
        return None
    count, length, dimensions = points.shape
    is_shaded = colors.ndim == 3
    style = style_of(
        "lines",
        ("points", "colors"),
        widthPx=round(lines.width_px, 1),
        onTop=lines.on_top,
        dimensions=dimensions,
        isShaded=is_shaded,
    )
    colors = _each(colors, count, length, 4) if is_shaded else _each(colors, count, 4)
    return DrawingPart(style, count, (points.tobytes(), colors.tobytes()))


def _flat_shapes_part(shapes: Discs | Polygons) -> DrawingPart | None:
    """The part for a batch of discs or of polygons."""
    if isinstance(shapes, Discs):
        kind, fields, count = "discs", ("points", "sizes", "colors"), len(shapes.centers_world)
        geometry = (_floats(shapes.centers_world), _each(shapes.radii_world, count).tobytes())
    else:
        kind, fields, count = "polygons", ("points", "colors"), len(shapes.vertices_world)
        geometry = (_floats(shapes.vertices_world),)
    if not count:
        return None
    style = style_of(kind, fields, isBody=shapes.role == "body")
    return DrawingPart(style, count, (*geometry, _each(shapes.colors, count, 4).tobytes()))


def _picture_part(picture: Picture) -> DrawingPart:
    """The part for a picture: its points are its rectangle, and its colour is its opacity."""
    rgba = np.ascontiguousarray(picture.rgba, np.uint8)
    height, width, _ = rgba.shape
    style = style_of(
        "picture",
        ("points", "colors"),
        height=height,
        width=width,
        isSmooth=picture.is_smooth,
        isBody=picture.role == "body",
    )
    return DrawingPart(style, 1, (_floats(picture.rect_world), _floats(picture.opacity)), rgba=rgba)


def _label_part(label: Label) -> DrawingPart:
    """The part for a label: its colours are those of its text and its plate."""
    style = style_of("label", ("points", "colors"), sizePx=round(label.size_px, 1), hasPlate=label.backdrop is not None)
    position, colors = (*label.position_world, 0.0)[:3], (*label.color, *(label.backdrop or label.color))
    return DrawingPart(style, 1, (_floats(position), _floats(colors)), label.text)


def _each(values: ArrayLike, *shape: int) -> Array:
    """The values as float32 of this shape, repeated if they were given once for all shapes."""
    array = np.asarray(values, np.float32)
    return array if array.shape == shape else np.full(shape, array)


def _floats(values: ArrayLike) -> bytes:
    """The bytes of the values as float32."""
    return np.asarray(values, np.float32).tobytes()
