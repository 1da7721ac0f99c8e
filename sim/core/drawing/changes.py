"""What moves between two drawings and what stays, and colouring one or the other. It needs no GL."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..columns import Array
from . import NO_PICK, Color, Drawing, Item2D, Item3D, Lines
from .compose import Shapes, changed, count_of, exact_geometry, rounded_geometry


class Layout(NamedTuple):
    """What stands still as a run begins. Two runs have the same shapes if their sets are equal.

    Attributes:
        props: The bodies that stand still, such as goals and hazards.
        prop_ids: Their pick ids.
    """

    scenery: frozenset[bytes]
    props: frozenset[bytes]
    prop_ids: frozenset[int]


def layout_of(first: Drawing, second: Drawing) -> Layout:
    """Finds a run's layout from the drawings of its first two frames."""
    scenery = {row.tobytes() for item in _shapes(first, "scenery") for row in rounded_geometry(item)}
    lines = (item for item in first.items if isinstance(item, Lines) and item.role == "scenery")
    scenery |= {np.asarray(item.points_world, float).tobytes() for item in lines}
    later = {row.tobytes() for item in _shapes(second, "body") for row in exact_geometry(item)}
    props: set[bytes] = set()
    prop_ids: set[int] = set()
    for item in _shapes(first, "body"):
        is_still = np.array([row.tobytes() in later for row in exact_geometry(item)], bool)
        props.update(row.tobytes() for row in rounded_geometry(item)[is_still])
        prop_ids.update(_pick_ids(item)[is_still].tolist())
    return Layout(frozenset(scenery), frozenset(props), frozenset(prop_ids - {NO_PICK}))


def moved_ids(earlier: Drawing, later: Drawing) -> frozenset[int]:
    """The pick ids of the bodies that are in both drawings, and not in the same place."""
    rows = {row.tobytes() for item in _shapes(earlier, "body") for row in rounded_geometry(item)}
    known = {pick_id for item in _shapes(earlier, "body") for pick_id in _pick_ids(item).tolist()} - {NO_PICK}
    return frozenset(
        pick_id
        for item in _shapes(later, "body")
        for pick_id, row in zip(_pick_ids(item).tolist(), rounded_geometry(item), strict=True)
        if pick_id in known and row.tobytes() not in rows
    )


def with_tint(
    items: Iterable[Item2D | Item3D],
    tint: Color,
    *,
    only: Collection[int] | None = None,
    but_for: Collection[int] = (),
) -> list[Item2D | Item3D]:
    """Tints the bodies, or some of them by their pick ids. The tint's alpha is its strength."""
    tinted = []
    for item in items:
        if not isinstance(item, Shapes) or item.role != "body":
            tinted.append(item)
            continue
        is_chosen = [(only is None or each in only) and each not in but_for for each in _pick_ids(item).tolist()]
        shares = np.multiply.outer(is_chosen, (tint[3], tint[3], tint[3], 0.0))
        tinted.append(changed(item, colors=item.colors + shares * np.subtract(tint, item.colors)))
    return tinted


def _shapes(drawing: Drawing, role: str) -> Iterator[Shapes]:
    return (item for item in drawing.items if isinstance(item, Shapes) and item.role == role and count_of(item))


def _pick_ids(item: Shapes) -> Array:
    return np.full(count_of(item), NO_PICK) if item.pick_ids is None else np.asarray(item.pick_ids)
