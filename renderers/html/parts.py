"""A drawing as a flat list of parts, so that two drawings can be compared and only their difference stored."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...sim.core.columns import Array
from ...sim.core.drawing import (
    Color,
    Discs,
    Drawing,
    Drawing2D,
    Floor,
    Item2D,
    Item3D,
    Lines,
    Picture,
    Polygons,
    Solids,
)

Style = tuple[tuple[str, str | float | bool], ...]

_UPRIGHT = np.eye(3)


class Part(NamedTuple):
    """An item of a drawing, or its camera, ground, caption or a line of its legend. viewer/types.d.ts lists the kinds.

    Attributes:
        style: What seldom changes, starting with the kind.
        arrays: Each has a row per shape.
        identity: Equal for parts that look the same.
    """

    style: Style
    arrays: dict[str, Array]
    text: str
    identity: tuple[object, ...]


def parts_of(drawing: Drawing, backdrop: Color) -> list[Part]:
    """The `backdrop` is left for the viewer to fill in, so that most scenes are the same in both themes."""
    if isinstance(drawing, Drawing2D):
        parts = [_part({"kind": "bounds"}, 1, points=drawing.bounds_world)]
        grounds = {"background": drawing.background, "surround": drawing.surround}
    else:
        camera = drawing.camera
        lens = {"fovyDeg": round(camera.fovy_deg, 1), "minAspect": round(camera.min_aspect, 2)}
        style = {"kind": "camera", "canOrbit": camera.can_orbit, "isOrthographic": camera.is_orthographic, **lens}
        parts = [_part(style, 1, points=(*camera.eye_world, *camera.target_world), axes=camera.up_world)]
        grounds = {"background": drawing.background}
    parts += [_part({"kind": kind}, 1, colors=color) for kind, color in grounds.items() if tuple(color) != backdrop]
    parts.append(_part({"kind": "caption"}, 1, drawing.caption))
    parts += filter(None, map(_item_part, drawing.items))
    return parts + [_part({"kind": "legend"}, 1, name, colors=color) for color, name in drawing.legend]


def _item_part(item: Item2D | Item3D) -> Part | None:
    if isinstance(item, Solids):
        count = len(item.positions_world)
        flags = {"isLit": item.is_lit, "castsShadow": item.casts_shadow, "hasEdges": item.has_edges}
        style = {"kind": "solids", "isBody": item.role == "body", "shape": item.shape, **flags}
        sizes, colors = _each(item.half_sizes_m, count, 3), _each(item.colors, count, 4)
        turns = {} if item.world_from_local is None else {"axes": _seen_axes(item, sizes)}
        return _part(style, count, **turns, points=item.positions_world, sizes=sizes, colors=colors) if count else None
    if isinstance(item, Lines):
        if not np.size(item.points_world):
            return None
        count, length, dimensions = np.shape(item.points_world)
        colors = _each(item.colors, count, length, 4) if np.ndim(item.colors) == 3 else _each(item.colors, count, 4)
        style = {"kind": "lines", "widthPx": round(item.width_px, 1), "onTop": item.on_top, "dimensions": dimensions}
        return _part(style | {"isShaded": colors.ndim == 3}, count, points=item.points_world, colors=colors)
    if isinstance(item, Discs):
        count, style = len(item.centers_world), {"kind": "discs", "isBody": item.role == "body"}
        radii, colors = _each(item.radii_world, count), _each(item.colors, count, 4)
        return _part(style, count, points=item.centers_world, sizes=radii, colors=colors) if count else None
    if isinstance(item, Polygons):
        count, style = len(item.vertices_world), {"kind": "polygons", "isBody": item.role == "body"}
        return _part(style, count, points=item.vertices_world, colors=_each(item.colors, count, 4)) if count else None
    if isinstance(item, Floor):
        style = {"kind": "floor", "squareM": item.square_m}
        return _part(style, 1, points=item.center_world, sizes=item.half_size_m, colors=item.colors)
    if isinstance(item, Picture):
        rgba = np.ascontiguousarray(item.rgba, np.uint8)
        style = {"kind": "picture", "height": rgba.shape[0], "width": rgba.shape[1]}
        part = _part(style, 1, points=item.rect_world, colors=item.opacity)
        pixels = rgba.view("<u4").ravel()
        return part._replace(arrays=part.arrays | {"pixels": pixels}, identity=(*part.identity, pixels.tobytes()))
    style = {"kind": "label", "sizePx": round(item.size_px, 1), "hasPlate": item.backdrop is not None}
    colors = (item.color, item.backdrop or item.color)
    return _part(style, 1, item.text, points=(*item.position_world, 0.0)[:3], colors=colors)


def _seen_axes(solids: Solids, sizes: Array) -> Array:
    """A turn that cannot be seen is not stored: a capsule keeps only its z axis, and a round ball stays upright."""
    axes = _each(np.asarray(solids.world_from_local), len(sizes), 3, 3)
    if solids.shape == "sphere":
        return np.where((sizes == sizes[:, :1]).all(axis=1)[:, None, None], _UPRIGHT, axes)
    return axes[..., 2] if solids.shape == "capsule" else axes


def _each(values: ArrayLike, *shape: int) -> Array:
    array = np.asarray(values)
    return array if array.shape == shape else np.broadcast_to(array, shape)


def _part(style: dict[str, str | float | bool], count: int, text: str = "", /, **values: ArrayLike) -> Part:
    arrays = {name: np.array(value, np.float32).reshape(count, -1) for name, value in values.items()}
    pairs = tuple(style.items())
    return Part(pairs, arrays, text, (pairs, text, count, *[array.tobytes() for array in arrays.values()]))
