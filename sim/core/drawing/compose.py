"""New drawings from old ones. It needs no GL."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..columns import Array
from . import Color, Discs, Drawing, Drawing2D, Drawing3D, Item2D, Item3D, Lines, Picture, Polygons, Solids
from .shapes import arcs

D = TypeVar("D", Drawing2D, Drawing3D, Drawing)
ItemT = TypeVar("ItemT")  # An item, or a track of tracks.py.
Shapes = Discs | Polygons | Solids

HIGHLIGHT: Color = (1.0, 0.72, 0.15, 1.0)
GHOST_TINT: Color = (1.0, 0.62, 0.2, 0.45)
_FROST: Color = (0.7, 0.76, 0.86, 0.13)


def changed(item: ItemT, **fields: Any) -> ItemT:
    """A copy of an item with other values for some fields. `dataclasses.replace` takes five times as long."""
    copy = object.__new__(type(item))
    vars(copy).update(vars(item), **fields)
    return copy


def in_overlay(name: str, items: Iterable[ItemT]) -> list[ItemT]:
    """Copies of the items that name this overlay as theirs."""
    return [changed(item, overlay=name) for item in items]


def with_items(drawing: D, items: Iterable[Item2D | Item3D]) -> D:
    """The drawing with more items, painted after its own."""
    return replace(drawing, items=(*drawing.items, *items))


def with_items_under_bodies(drawing: D, items: Iterable[Item2D | Item3D]) -> D:
    """The drawing with more items, painted after its scenery and before its bodies."""
    place = next((index for index, item in enumerate(drawing.items) if item.role == "body"), 0)
    if drawing.items and isinstance(drawing.items[place], Picture):  # It would hide whatever lay under it.
        place += 1
    return replace(drawing, items=(*drawing.items[:place], *items, *drawing.items[place:]))


def with_ghost(drawing: D, other: Drawing, opacity: float = 0.4, tint: Color | None = GHOST_TINT) -> D:
    """Adds the bodies of `other` that are not where `drawing` has them. The tint's alpha is its strength."""
    return with_items(drawing, ghost_items(drawing, other, opacity, tint))


def ghost_items(drawing: Drawing, other: Drawing, opacity: float, tint: Color | None) -> Iterator[Item2D | Item3D]:
    """The items that `with_ghost` adds: translucent copies of the bodies of `other` that differ in `drawing`."""
    yield from _ghost_pictures(drawing, other, opacity, tint)
    shown = {row.tobytes() for item in _bodies(drawing) for row in rounded_geometry(item)}
    for item in _bodies(other):
        ghost = _select(item, np.array([row.tobytes() not in shown for row in rounded_geometry(item)]))
        colors = np.array(ghost.colors, float)
        if tint is not None:
            colors[:, :3] += (np.array(tint[:3]) - colors[:, :3]) * tint[3]
        colors[:, 3] *= opacity
        if len(colors):
            yield replace(ghost, colors=colors, pick_ids=None, role="overlay")


def _ghost_pictures(drawing: Drawing, other: Drawing, opacity: float, tint: Color | None) -> Iterator[Picture]:
    """The pixels of `other` that differ from those of `drawing`, for scenes whose bodies are only in a picture."""
    shown, others = (
        [item for item in each.items if isinstance(item, Picture) and item.role == "body"] for each in (drawing, other)
    )
    for picture, ghost in zip(shown, others, strict=False):
        rgba = np.array(ghost.rgba, np.uint8)
        if rgba.shape == picture.rgba.shape:
            rgba[(rgba == picture.rgba).all(axis=2), 3] = 0
        if tint is not None:
            rgba[..., :3] = rgba[..., :3] * (1 - tint[3]) + 255 * tint[3] * np.array(tint[:3])
        yield replace(ghost, rgba=rgba, opacity=opacity * ghost.opacity, values=None, role="overlay")


def with_highlight(drawing: D, pick_id: int | None, color: Color = HIGHLIGHT) -> D:
    """Marks the shapes that have a pick id: an outline in 2D, a glowing shell in 3D."""
    marks: list[Item2D | Item3D] = []
    for item in drawing.items:
        if pick_id is None or not isinstance(item, Shapes) or item.pick_ids is None:
            continue
        is_chosen = np.asarray(item.pick_ids) == pick_id
        if is_chosen.any():
            marks.append(_mark(_select(item, is_chosen), color))
    return with_items(drawing, marks) if marks else drawing


def with_others_faded(drawing: D, pick_id: int, strength: float, *, is_see_through: bool = True) -> D:
    """Makes all bodies that have another pick id pale, so that this one stands out, or shows through them.

    At a `strength` of 1 they share one colour, since many would mix to mud.
    """
    items = []
    for item in drawing.items:
        if isinstance(item, Shapes) and item.role == "body" and item.pick_ids is not None:
            colors = np.array(_per_shape(item, item.colors, (4,)), float)
            is_other = np.asarray(item.pick_ids) != pick_id
            colors[is_other, :3] += strength * (_FROST[:3] - colors[is_other, :3])
            if not is_see_through:
                items.append(replace(item, colors=colors))
                continue
            colors[is_other, 3] *= 1 - strength * (1 - _FROST[3])
            faded = replace(item, colors=colors)
            # One shadow without the others would lie on the floor by itself.
            items.append(replace(faded, casts_shadow=False) if isinstance(faded, Solids) else faded)
        else:
            items.append(item)
    return replace(drawing, items=tuple(items))


def _mark(item: Shapes, color: Color) -> Lines | Solids:
    """The outlines of flat shapes, or translucent shells around solids."""
    if isinstance(item, Discs):
        return Lines(arcs(item.centers_world, item.radii_world), np.array(color), 3.5)
    if isinstance(item, Polygons):
        return Lines(np.concatenate([item.vertices_world, item.vertices_world[:, :1]], axis=1), np.array(color), 3.5)
    grown_m = item.half_sizes_m + 0.06 * item.half_sizes_m.max(axis=1, keepdims=True)
    colors = np.tile((*color[:3], 0.45 * color[3]), (len(grown_m), 1))
    return replace(
        item, half_sizes_m=grown_m, colors=colors, pick_ids=None, is_lit=False, role="overlay", material=None
    )


def _bodies(drawing: Drawing) -> list[Shapes]:
    """The drawing's batches of shapes whose role is "body", without the empty ones."""
    shapes = (item for item in drawing.items if isinstance(item, Shapes))
    return [item for item in shapes if item.role == "body" and count_of(item)]


def count_of(item: Shapes) -> int:
    """The number of shapes in a batch."""
    if isinstance(item, Solids):
        return len(item.positions_world)
    return len(item.centers_world if isinstance(item, Discs) else item.vertices_world)


def _columns(item: Shapes) -> dict[str, Array]:
    """The item's geometry, a row per shape."""
    columns: dict[str, tuple[int, ...]]
    if isinstance(item, Discs):
        columns = {"centers_world": (2,), "radii_world": ()}
    elif isinstance(item, Polygons):
        columns = {"vertices_world": np.shape(item.vertices_world)[1:]}
    else:
        columns = {"positions_world": (3,), "half_sizes_m": (3,)}
        if item.world_from_local is not None:
            columns["world_from_local"] = (3, 3)
    return {name: _per_shape(item, getattr(item, name), shape) for name, shape in columns.items()}


def _per_shape(item: Shapes, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    """The values with a row for each shape, even if the batch gave one for all."""
    return np.broadcast_to(values, (count_of(item), *shape))


def rounded_geometry(item: Shapes) -> Array:
    """Rows that are equal for shapes that coincide to within a thousandth of a unit."""
    return np.round(exact_geometry(item), 3) + 0.0  # Adding 0 turns -0 into 0.


def exact_geometry(item: Shapes) -> Array:
    """A row of numbers for each shape: its place, size and turn."""
    return np.concatenate([column.reshape(len(column), -1) for column in _columns(item).values()], axis=1, dtype=float)


def _select(item: Shapes, is_kept: Array) -> Shapes:
    """A batch of only the kept shapes, without pick ids."""
    changes: dict[str, Any] = {name: column[is_kept] for name, column in _columns(item).items()}
    return replace(item, colors=_per_shape(item, item.colors, (4,))[is_kept], pick_ids=None, **changes)


def in_look(drawing: Drawing, look: str) -> Drawing:
    """The drawing as one of `LOOKS` lights it. A flat one has no light."""
    return replace(drawing, look=look) if isinstance(drawing, Drawing3D) and drawing.look != look else drawing
