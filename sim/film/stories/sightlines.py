"""From which side a story's objects can be seen, among the others that stand around them."""

import itertools
from collections.abc import Sequence

import numpy as np

from ...core.drawing import HOME, Drawing, Drawing3D, Orbit
from ...core.drawing.picking import pick_solid, pickable_items
from ...core.drawing.projection import Projection
from ..notes import outlines_world

_YAWS_DEG, _PITCHES_DEG = range(-180, 180, 30), (0.0, 20.0)
_COST_PER_YAW_DEG, _COST_PER_PITCH_DEG = 0.0008, 0.003  # In shares of an object that a turn must bring into view.
_INSET = 0.8  # Of the way from an object's middle to its outline, at which it is looked for.
_LEAST_SHARE = 0.2
_LEAST_SLANT_DEG = 20.0


def best_side(sights: Sequence[tuple[Drawing, int]]) -> Orbit:
    """Returns the turn from which the most shows of some objects, each in its drawing. The most hidden counts most."""
    if not sights or not all(isinstance(each, Drawing3D) and each.camera.can_orbit for each, _ in sights):
        return HOME

    def worth(side: Orbit) -> float:
        shares = [_share_seen(drawing, pick_id, side) for drawing, pick_id in sights]
        cost = _COST_PER_YAW_DEG * abs(side.yaw_deg) + _COST_PER_PITCH_DEG * side.pitch_deg
        return (min(shares) + sum(shares) / len(shares)) / 2 - cost

    sides = (Orbit(float(yaw), pitch) for yaw, pitch in itertools.product(_YAWS_DEG, _PITCHES_DEG))
    return max((side for side in sides if side == HOME or _is_oblique(sights[0][0], side)), key=worth)


def _is_oblique(drawing: Drawing, side: Orbit) -> bool:
    """Returns whether a side is well off the world's axes. Along one, what stands behind seems to stand above."""
    x, y, _ = np.abs(Projection(drawing, (1, 1), side).view_from_world[2])
    return bool(np.degrees(np.arctan2(min(x, y), max(x, y))) > _LEAST_SLANT_DEG)


def is_hidden(drawing: Drawing, pick_id: int, side: Orbit) -> bool:
    """Returns whether too little of an object shows from a side for an arrow to be understood."""
    return _share_seen(drawing, pick_id, side) < _LEAST_SHARE


def _share_seen(drawing: Drawing, pick_id: int, side: Orbit) -> float:
    """Returns the share of some points all over an object that no other object hides."""
    outlines = [outlines_world(item)[np.asarray(item.pick_ids) == pick_id] for item in pickable_items(drawing)]
    if not isinstance(drawing, Drawing3D) or not any(map(len, outlines)):
        return 1.0
    points = np.concatenate([each.reshape(-1, 3) for each in outlines])
    middle, eye = points.mean(axis=0), Projection(drawing, (1, 1), side).eye_world
    ways = middle + _INSET * (points - middle) - eye
    hits = (pick_solid(drawing, eye, way / np.linalg.norm(way)) for way in ways)
    return sum(hit is not None and hit[0] == pick_id for hit in hits) / len(ways)
