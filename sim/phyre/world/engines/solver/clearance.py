"""A quick proof that a moving shape stays clear of a static one, which spares most searches for a meeting.

It need not be exact. Its margin is far above rounding, and a pair that it cannot clear is searched in full.
"""

from .compiling import inlined
from .constants import HALF, TWO, ZERO, single
from .meeting import TOLERANCE_M, meeting_distance
from .motion import start_frame, stored_frame
from .records import Body, Pair, Shape
from .vectors import Frame, dot, length, to_body, to_world, turned

_MARGIN_M = single(0.002)
_EIGHTH = single(0.125)  # A path strays from its chord by at most an eighth of its greatest acceleration.


@inlined
def _lies_beyond(owner: Shape, face: int, owner_frame: Frame, other: Shape, other_frame: Frame, gap: float) -> bool:
    """Whether all corners of `other` lie more than `gap` in front of a face of `owner`."""
    normal = turned(owner_frame.rotation, owner.normals[face])
    anchor = to_world(owner_frame, owner.corners[face])
    for index in range(other.corner_count):
        if dot(normal, to_world(other_frame, other.corners[index]) - anchor) <= gap:
            return False
    return True


@inlined
def stays_clear(pair: Pair, moving_body: Body, moving: Shape, fixed_body: Body, fixed: Shape) -> bool:
    """Whether two shapes surely stay too far apart to meet on the rest of the moving body's path."""
    needed = meeting_distance(moving, fixed) + TOLERANCE_M + _MARGIN_M
    if moving_body.is_round:
        start, end = moving_body.start_centre, moving_body.centre
        if fixed.corner_count == 1:
            nearer = min(length(start - fixed_body.origin), length(end - fixed_body.origin))
            return nearer > needed + HALF * length(end - start)
        start, end = to_body(stored_frame(fixed_body), start), to_body(stored_frame(fixed_body), end)
        for face in range(fixed.corner_count):
            normal, anchor = fixed.normals[face], fixed.corners[face]
            if min(dot(normal, start - anchor), dot(normal, end - anchor)) > needed:
                return True
        return False
    if moving_body.start_share != ZERO:
        return False  # Its rotation at the start of its path is not at hand.

    before, after, still = start_frame(moving_body), stored_frame(moving_body), stored_frame(fixed_body)
    turn = abs(moving_body.angle - moving_body.start_angle)
    fixed_faces = fixed.corner_count if fixed.corner_count > 1 else 0
    face_count = fixed_faces + (moving.corner_count if moving.corner_count > 1 else 0)
    for _ in range(face_count):
        face = pair.parting_face
        if face < fixed_faces:
            gap = needed + _EIGHTH * moving_body.reach * turn * turn
            if _lies_beyond(fixed, face, still, moving, before, gap) and _lies_beyond(
                fixed, face, still, moving, after, gap
            ):
                return True
        else:
            # Seen from the turning body, it is the static corners whose paths bend.
            travel, reach = length(moving_body.centre - moving_body.start_centre), ZERO
            for index in range(fixed.corner_count):
                reach = max(reach, length(to_world(still, fixed.corners[index]) - moving_body.centre) + travel)
            gap, face = needed + _EIGHTH * (reach * turn + TWO * travel) * turn, face - fixed_faces
            if _lies_beyond(moving, face, before, fixed, still, gap) and _lies_beyond(
                moving, face, after, fixed, still, gap
            ):
                return True
        pair.parting_face = (pair.parting_face + 1) % face_count
    return False
