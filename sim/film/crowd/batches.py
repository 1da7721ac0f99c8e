"""The items of many runs as a few large batches, without what is too small to see.

A renderer pays for each batch and for each triangle, so this is what makes a hundred runs cost little more than one.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from ...core.columns import Array
from ...core.drawing import Item2D, Item3D, Lines, Solids
from ...core.drawing.compose import changed

_SMALLEST_SOLID_PX = 0.7  # From a solid's centre to its furthest side.
_SMALLEST_TEXTURED_PX = 6.0
_SEGMENT_PX = 10.0  # Lines lose points until their segments are about this long.
_SHORTEST_SEGMENT_PX = 5.0  # A line fades out as even its fewest segments shrink to this.
_FEWEST_SEGMENTS = 8


def merged(
    parts: Iterable[tuple[int, Sequence[Item2D | Item3D]]], offsets_world: Array, px_per_unit: Array
) -> list[Item2D | Item3D]:
    """Joins the solids and the lines that are drawn alike. Other items stay as they are, and are not moved.

    Args:
        parts: A run's index and its items, for each run to show. Only run 0 keeps its pick ids.
        offsets_world: For every run, where its origin lies.
        px_per_unit: For every run, how large it is in the picture.
    """
    groups: dict[Hashable, tuple[list, list[int]]] = {}
    items: list[Item2D | Item3D] = []
    for index, own in parts:
        for item in own:
            if isinstance(item, Solids):
                style = item.is_lit, item.casts_shadow, item.has_edges, item.world_from_local is None
                key = item.shape, item.role, item.mesh, item.material, style, id(item) if index == 0 else None
            elif isinstance(item, Lines):
                key = item.points_world.shape[1:], item.colors.ndim, item.width_px, item.on_top, item.role
            else:
                items.append(item)
                continue
            batches, owners = groups.setdefault(key, ([], []))
            batches.append(item)
            owners.append(index)
    for batches, owners in groups.values():
        if isinstance(batches[0], Solids):
            items += _joined_solids(batches, owners, offsets_world, px_per_unit)
        else:
            items += _joined_lines(batches, owners, offsets_world, px_per_unit)
    return items


def _joined_solids(
    batches: Sequence[Solids], owners: list[int], offsets_world: Array, px_per_unit: Array
) -> Iterator[Solids]:
    """One batch, and a second without the texture for solids on which that would be a blur."""
    first, counts = batches[0], [len(batch.positions_world) for batch in batches]
    row_owners = np.repeat(owners, counts)
    columns = {
        "positions_world": np.concatenate([batch.positions_world for batch in batches]) + offsets_world[row_owners],
        "half_sizes_m": _rows([batch.half_sizes_m for batch in batches], counts, (3,)),
        "colors": _rows([batch.colors for batch in batches], counts, (4,)),
    }
    if first.world_from_local is not None:
        columns["world_from_local"] = _rows([batch.world_from_local for batch in batches], counts, (3, 3))
    _, widths_px, lengths_px = np.sort(columns["half_sizes_m"], axis=1).T * px_per_unit[row_owners]
    is_kept = lengths_px >= _SMALLEST_SOLID_PX
    if owners == [0] and first.pick_ids is not None:
        columns["pick_ids"], is_kept[:] = np.asarray(first.pick_ids), True  # A note may point at any of them.

    def only(rows: Array) -> Solids:
        return changed(first, **{"pick_ids": None} | {name: column[rows] for name, column in columns.items()})

    if first.material is not None:
        is_blurred = widths_px < _SMALLEST_TEXTURED_PX
        plain = only(is_kept & is_blurred)
        yield changed(plain, material=None, colors=plain.colors * (*first.material.texture.mean_color, 1.0))
        is_kept &= ~is_blurred
    yield only(is_kept)


def _joined_lines(
    batches: Sequence[Lines], owners: list[int], offsets_world: Array, px_per_unit: Array
) -> Iterator[Lines]:
    """A batch for each stride. Strides are powers of two, so that a line keeps the points that it had."""
    first, counts = batches[0], [len(batch.points_world) for batch in batches]
    _, length, dimensions = first.points_world.shape
    if length < 2:
        return
    row_owners = np.repeat(owners, counts)
    points = np.concatenate([batch.points_world for batch in batches]) + offsets_world[row_owners, None, :dimensions]
    if first.colors.ndim == 1:
        colors = np.repeat([batch.colors for batch in batches], counts, axis=0)
    else:
        colors = _rows([batch.colors for batch in batches], counts, first.colors.shape[1:])
    coarse = points[:, :: max((length - 1) // (2 * _FEWEST_SEGMENTS), 1)]
    lengths_px = np.nansum(np.linalg.norm(np.diff(coarse, axis=1), axis=2), axis=1) * px_per_unit[row_owners]
    shortest_px = _SHORTEST_SEGMENT_PX * min(length - 1, _FEWEST_SEGMENTS)
    strengths = np.clip(2 * lengths_px / shortest_px - 2, 0.0, 1.0)
    colors = colors.astype(float)
    colors[..., 3] *= strengths[:, None] if colors.ndim == 3 else strengths
    segments = np.minimum(np.maximum(lengths_px / _SEGMENT_PX, _FEWEST_SEGMENTS), length - 1)
    strides = np.where(strengths > 0, 2 ** np.log2((length - 1) / segments).astype(int), 0)
    for stride in sorted(set(strides.tolist()) - {0}):
        rows, kept = strides == stride, np.append(np.arange(0, length - 1, stride), length - 1)
        own_colors = colors[rows][:, kept] if colors.ndim == 3 else colors[rows]
        yield changed(first, points_world=points[rows][:, kept], colors=own_colors)


def _rows(values: Sequence, counts: Sequence[int], shape: tuple[int, ...]) -> Array:
    """The batches' values one after another, with a row for each shape even where a batch gave one for all."""
    full_shapes = [(count, *shape) for count in counts]
    pairs = zip(values, full_shapes, strict=True)
    return np.concatenate([each if each.shape == full else np.broadcast_to(each, full) for each, full in pairs])
