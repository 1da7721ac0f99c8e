"""New drawings from old ones. It needs no GL."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ..columns import Array
from . import Color, Discs, Drawing, Drawing2D, Drawing3D, Item2D, Item3D, Lines, Polygons, Solids
from .shapes import arcs

D = TypeVar("D", Drawing2D, Drawing3D, Drawing)

HIGHLIGHT: Color = (1.0, 0.72, 0.15, 1.0)
GHOST_TINT: Color = (1.0, 0.62, 0.2, 0.45)


def with_items(drawing: D, items: Iterable[Item2D | Item3D]) -> D:
    return replace(drawing, items=(*drawing.items, *items))


def with_ghost(drawing: D, other: Drawing, opacity: float = 0.4, tint: Color | None = GHOST_TINT) -> D:
    """Adds the bodies of `other` that are not where `drawing` has them. The tint's alpha is its strength."""
    return with_items(drawing, ghost_items(drawing, other, opacity, tint))


def ghost_items(drawing: Drawing, other: Drawing, opacity: float, tint: Color | None) -> Iterator[Item2D | Item3D]:
    shown = {row.tobytes() for item in _bodies(drawing) for row in _geometry(item)}
    for item in _bodies(other):
        ghost = _select(item, np.array([row.tobytes() not in shown for row in _geometry(item)]))
        colors = np.array(ghost.colors, float)
        if tint is not None:
            colors[:, :3] += (np.array(tint[:3]) - colors[:, :3]) * tint[3]
        colors[:, 3] *= opacity
        if len(colors):
            yield replace(ghost, colors=colors, pick_ids=None, role="overlay")


def with_highlight(drawing: D, pick_id: int | None, color: Color = HIGHLIGHT) -> D:
    """Marks the shapes that have a pick id: an outline in 2D, a glowing shell in 3D."""
    marks: list[Item2D | Item3D] = []
    for item in drawing.items:
        if pick_id is None or not isinstance(item, Discs | Polygons | Solids) or item.pick_ids is None:
            continue
        is_chosen = np.asarray(item.pick_ids) == pick_id
        if is_chosen.any():
            marks.append(_mark(_select(item, is_chosen), color))
    return with_items(drawing, marks) if marks else drawing


def _mark(item: Discs | Polygons | Solids, color: Color) -> Lines | Solids:
    if isinstance(item, Discs):
        return Lines(arcs(item.centers_world, item.radii_world), np.array(color), 3.5)
    if isinstance(item, Polygons):
        return Lines(np.concatenate([item.vertices_world, item.vertices_world[:, :1]], axis=1), np.array(color), 3.5)
    grown_m = item.half_sizes_m + 0.06 * item.half_sizes_m.max(axis=1, keepdims=True)
    colors = np.tile((*color[:3], 0.45 * color[3]), (len(grown_m), 1))
    return replace(item, half_sizes_m=grown_m, colors=colors, pick_ids=None, is_lit=False, role="overlay")


def _bodies(drawing: Drawing) -> list[Discs | Polygons | Solids]:
    shapes = (item for item in drawing.items if isinstance(item, Discs | Polygons | Solids))
    return [item for item in shapes if item.role == "body" and _count(item)]


def _count(item: Discs | Polygons | Solids) -> int:
    if isinstance(item, Solids):
        return len(item.positions_world)
    return len(item.centers_world if isinstance(item, Discs) else item.vertices_world)


def _columns(item: Discs | Polygons | Solids) -> dict[str, Array]:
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


def _per_shape(item: Discs | Polygons | Solids, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    return np.broadcast_to(values, (_count(item), *shape))


def _geometry(item: Discs | Polygons | Solids) -> Array:
    """Rows that are equal for shapes that coincide to within a thousandth of a unit."""
    rows = np.concatenate([column.reshape(len(column), -1) for column in _columns(item).values()], axis=1)
    return np.round(rows.astype(float), 3) + 0.0  # Adding 0 turns -0 into 0.


def _select(item: Discs | Polygons | Solids, is_kept: Array) -> Discs | Polygons | Solids:
    changes: dict[str, Any] = {name: column[is_kept] for name, column in _columns(item).items()}
    return replace(item, colors=_per_shape(item, item.colors, (4,))[is_kept], pick_ids=None, **changes)
