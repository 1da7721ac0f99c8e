"""When two shapes first meet on their bodies' paths through a step.

The search advances along an axis that parts the shapes, so it never steps past the first meeting.
"""

from typing import NamedTuple

import numpy as np

from ...sine import rotation_by
from .compiling import compiled, inlined
from .constants import HALF, ONE, PI, SLOP_M, TWO, X_AXIS, ZERO, ZERO_VECTOR, single
from .distance import Couple, Nearest, distance_at, farthest_corner, find_nearest, offset_of
from .motion import frame_around
from .records import Body, Shape
from .vectors import Frame, dot, midpoint, right_of, scaled, to_world, turned, unit, unturned

NEVER = ONE  # A meeting at the very end of a step is none.
TOLERANCE_M = single(0.25) * SLOP_M
_MOST_ROUNDS, _MOST_CORNERS_TRIED, _MOST_GUESSES = 20, 8, 50
_FULL_TURN = TWO * PI
_SKIN_OVERLAP_M = single(3) * SLOP_M


class _Axis(NamedTuple):
    """A line along which the gap between two shapes is measured: a face of one, or else a direction in the world."""

    is_face: bool
    direction: complex  # From the near shape to the far one. A face's is in the near shape's frame.
    anchor: complex


@inlined
def meeting_distance(a: Shape, b: Shape) -> float:
    """How near the bare corners are when the shapes count as meeting. Their skins then overlap a little."""
    return max(SLOP_M, a.radius + b.radius - _SKIN_OVERLAP_M)


@compiled
def _frame_at(body: Body, share: float) -> Frame:
    """The body's frame at a share of its path. A static body's is worked out too, since the rounding counts."""
    centre = scaled(ONE - share, body.start_centre) + scaled(share, body.centre)
    if body.is_round:
        return Frame(centre, X_AXIS)
    whole_turns = _FULL_TURN * np.floor(body.start_angle / _FULL_TURN)
    angle = (ONE - share) * (body.start_angle - whole_turns) + share * (body.angle - whole_turns)
    return frame_around(body, centre, X_AXIS if angle == ZERO else rotation_by(angle))


@inlined
def _gap(axis: _Axis, near: Frame, near_corner: complex, far: Frame, far_corner: complex) -> float:
    """How far a corner of the far shape lies along the axis, from the face or from a corner of the near shape."""
    if axis.is_face:
        return dot(to_world(far, far_corner) - to_world(near, axis.anchor), turned(near.rotation, axis.direction))
    return dot(to_world(far, far_corner) - to_world(near, near_corner), axis.direction)


@inlined
def _face_axis(near: Frame, start: complex, end: complex, far: Frame, far_corner: complex) -> _Axis:
    """The axis through the face from `start` to `end`, pointing to the side on which the far shape lies."""
    axis = _Axis(True, unit(right_of(end - start)), midpoint(start, end))
    if _gap(axis, near, ZERO_VECTOR, far, far_corner) < ZERO:
        return _Axis(True, -axis.direction, axis.anchor)
    return axis


@compiled
def _advance_along(
    axis: _Axis, near_body: Body, near: Shape, far_body: Body, far: Shape, earliest: float
) -> tuple[bool, float]:
    """Follows an axis on from `earliest`. Returns whether that settles the search, and the share reached or NEVER."""
    goal, latest = meeting_distance(near, far), ONE
    for _ in range(_MOST_CORNERS_TRIED):
        near_frame, far_frame = _frame_at(near_body, latest), _frame_at(far_body, latest)
        direction_world = turned(near_frame.rotation, axis.direction) if axis.is_face else axis.direction
        near_corner = near.corners[farthest_corner(near, unturned(near_frame.rotation, direction_world))]
        far_corner = far.corners[farthest_corner(far, unturned(far_frame.rotation, -direction_world))]
        late_gap = _gap(axis, near_frame, near_corner, far_frame, far_corner)
        if late_gap > goal + TOLERANCE_M:
            return True, NEVER
        if late_gap > goal - TOLERANCE_M:
            return False, latest
        early_gap = _gap(axis, _frame_at(near_body, earliest), near_corner, _frame_at(far_body, earliest), far_corner)
        if early_gap < goal - TOLERANCE_M:
            return True, NEVER
        if early_gap <= goal + TOLERANCE_M:
            return True, earliest
        early, late = earliest, latest
        for guess in range(_MOST_GUESSES):
            # Halving is sure and a straight line is quick, so they take turns.
            if guess & 1:
                share = early + (goal - early_gap) * (late - early) / (late_gap - early_gap)
            else:
                share = HALF * (early + late)
            gap = _gap(axis, _frame_at(near_body, share), near_corner, _frame_at(far_body, share), far_corner)
            if abs(gap - goal) < TOLERANCE_M:
                latest = share
                break
            if gap > goal:
                early, early_gap = share, gap
            else:
                late, late_gap = share, gap
    return False, earliest


@compiled
def first_meeting(body_a: Body, a: Shape, body_b: Body, b: Shape) -> float:
    """The share of their bodies' paths at which two shapes first meet, or NEVER. Shapes that overlap never do."""
    no_couple = Couple(0, 0, ZERO_VECTOR, ZERO_VECTOR)
    share, nearest = ZERO, Nearest(0, no_couple, no_couple)
    for _ in range(_MOST_ROUNDS):
        frame_a, frame_b = _frame_at(body_a, share), _frame_at(body_b, share)
        nearest = find_nearest(a, frame_a, b, frame_b, nearest)
        distance, first, second = distance_at(nearest), nearest.first, nearest.second
        if distance <= ZERO:
            return NEVER
        if distance < meeting_distance(a, b) + TOLERANCE_M:
            return share
        corner_a, corner_b = a.corners[first.corner_a], b.corners[first.corner_b]
        if nearest.couples == 1:
            axis = _Axis(False, unit(offset_of(first)), ZERO_VECTOR)
            is_settled, share = _advance_along(axis, body_a, a, body_b, b, share)
        elif first.corner_a == second.corner_a:
            axis = _face_axis(frame_b, corner_b, b.corners[second.corner_b], frame_a, corner_a)
            is_settled, share = _advance_along(axis, body_b, b, body_a, a, share)
        else:
            axis = _face_axis(frame_a, corner_a, a.corners[second.corner_a], frame_b, corner_b)
            is_settled, share = _advance_along(axis, body_a, a, body_b, b, share)
        if is_settled:
            return share
    return NEVER
