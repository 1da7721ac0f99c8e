"""Contacts: those that a frame stores, and the frames at which two bodies meet and part."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..core.abilities import Contact
from ..core.columns import Array, Arrays
from ..core.run import Run
from .model import Model

# The pairs that touch at one frame, by name, each with a point at which they do.
Touching = Mapping[tuple[str, str], Sequence[float]]

_TABLE_TYPES = {"frame": np.int64, "event": str, "body_a": str, "body_b": str, "x": float, "y": float, "z": float}


class FrameContacts(NamedTuple):
    """The contacts of one frame, a row each. The second of a pair is the robot's, or else one that can move."""

    geoms: Array  # (n, 2)
    points_world: Array  # (n, 3)
    forces_world_n: Array  # (n, 3), on the second geom


def contacts_at(model: Model, run: Run, frame: int) -> FrameContacts:
    """The contacts that bear a force at a frame, without those of props that only rest on something fixed."""
    rows = run.frames["contacts"][frame].astype(float)
    rows = rows[rows[:, 5:].any(axis=1) & (rows[:, :2] >= 0).all(axis=1) & np.isfinite(rows).all(axis=1)]
    geoms, forces_n = rows[:, :2].astype(int), rows[:, 5:]
    bodies = model["geom_bodyid"][geoms]
    ranks = model.can_move[bodies] + 2 * (model.is_robot[bodies] & model.can_move[bodies])
    is_swapped = ranks[:, 0] > ranks[:, 1]
    geoms[is_swapped] = geoms[is_swapped, ::-1]
    forces_n[is_swapped] *= -1
    is_kept = ranks.sum(axis=1) > 1
    return FrameContacts(geoms[is_kept], rows[is_kept, 2:5], forces_n[is_kept])


def touching_at(model: Model, run: Run, frame: int) -> Touching:
    """The bodies that press on each other at a frame. What is fixed to the world goes by its geom's name."""
    contacts, names = contacts_at(model, run, frame), model.pick_names
    pairs = np.sort(model.pick_ids("geom")[contacts.geoms], axis=1).tolist()
    return {
        (names[first], names[second]): point
        for (first, second), point in zip(pairs, contacts.points_world.tolist(), strict=True)
    }


def contact_table(frames: Iterable[Touching]) -> Arrays:
    """A row for each frame at which two bodies meet ("made") or part ("lost"), from what touches at every frame."""
    rows = []
    before: Touching = {}
    for frame, now in enumerate(frames):
        rows += [(frame, "made", *pair, *point) for pair, point in now.items() if pair not in before]
        rows += [(frame, "lost", *pair, *point) for pair, point in before.items() if pair not in now]
        before = now
    return {name: np.array([row[at] for row in rows], kind) for at, (name, kind) in enumerate(_TABLE_TYPES.items())}


def contact_events(table: Arrays) -> list[Contact]:
    """The rows of a `contact_table`, as `ListsContacts` gives them."""
    columns = (table["frame"], table["body_a"], table["body_b"], table["event"] == "made")
    return list(map(Contact, *(column.tolist() for column in columns)))
