"""Where the two shapes of a pair touch, from their bodies' stored frames."""

from typing import NamedTuple

from ...bodies import MAX_VERTICES
from .compiling import compiled, inlined
from .constants import EPSILON, INFINITY, SLOP_M, X_AXIS, ZERO, ZERO_VECTOR, single
from .motion import stored_frame, wake
from .records import NONE, Body, Pair, Point, Shape
from .vectors import Frame, dot, midpoint, right_of, scaled, to_body, to_world, turned, unit, unturned

_PREFERENCE_FOR_A_M = single(0.1) * SLOP_M  # Keeps the face from changing hands at every step.


class _Candidate(NamedTuple):
    """An end of the face that lies against the owner's, as it is cut to the owner's width."""

    point_world: complex
    owner_corner: int
    other_corner: int
    is_cut: bool


@inlined
def refresh(pair: Pair, a: Body, shape_a: Shape, b: Body, shape_b: Shape) -> None:
    """Works out a pair's points anew, and wakes both bodies if they have begun or ceased to touch."""
    pair.is_enabled = True
    radius = pair.radius_a + pair.radius_b
    if shape_b.corner_count > 1:
        count = _touch_polygons(pair, shape_a, stored_frame(a), shape_b, stored_frame(b))
    else:
        if pair.is_two_circles:
            apart = b.origin - a.origin
            count = int(dot(apart, apart) <= radius * radius)
        else:
            count = int(_touches_circle(pair, shape_a, to_body(stored_frame(a), b.origin), radius))
        if not pair.point_count:
            point = pair.points[0]
            point.spot, point.normal_impulse, point.tangent_impulse = ZERO_VECTOR, ZERO, ZERO
    if (count > 0) != (pair.point_count > 0):
        wake(a)
        wake(b)
    pair.point_count = count


@inlined
def _next_corner(shape: Shape, corner: int) -> int:
    return corner + 1 if corner + 1 < shape.corner_count else 0


@inlined
def _touches_circle(pair: Pair, polygon: Shape, centre: complex, radius: float) -> bool:
    """Whether a circle, whose centre is given in the polygon's frame, touches a face or a corner. Stores which."""
    face, gap = 0, -INFINITY
    for index in range(polygon.corner_count):
        height = dot(polygon.normals[index], centre - polygon.corners[index])
        if height > radius:
            return False
        if height > gap:
            face, gap = index, height
    start, end = polygon.corners[face], polygon.corners[_next_corner(polygon, face)]
    pair.face_normal, pair.face_anchor = polygon.normals[face], midpoint(start, end)
    if gap < EPSILON:
        return True
    if dot(centre - start, end - start) <= ZERO:
        corner = start
    elif dot(centre - end, start - end) <= ZERO:
        corner = end
    else:
        return dot(centre - pair.face_anchor, pair.face_normal) <= radius
    pair.face_normal, pair.face_anchor = unit(centre - corner), corner
    return dot(centre - corner, centre - corner) <= radius * radius


@inlined
def _widest_gap(own: Shape, own_frame: Frame, other: Shape, other_frame: Frame, radius: float) -> tuple[int, float]:
    """The face of `own` that `other` lies farthest in front of, and how far. It stops at any gap beyond `radius`."""
    frame = Frame(to_body(other_frame, own_frame.origin), unturned(other_frame.rotation, own_frame.rotation))
    best_face, best_gap = 0, -INFINITY
    for face in range(own.corner_count):
        normal, anchor = turned(frame.rotation, own.normals[face]), to_world(frame, own.corners[face])
        gap = INFINITY
        for corner in range(other.corner_count):
            gap = min(gap, dot(normal, other.corners[corner] - anchor))
        if gap > best_gap:
            best_face, best_gap = face, gap
            if gap > radius:
                break
    return best_face, best_gap


@inlined
def _cut(
    first: _Candidate, second: _Candidate, direction: complex, limit: float, corner: int
) -> tuple[bool, _Candidate, _Candidate]:
    """Cuts off what lies beyond `limit` in a direction. Returns whether two candidates are left, and those."""
    excess_first = dot(direction, first.point_world) - limit
    excess_second = dot(direction, second.point_world) - limit
    if excess_first <= ZERO and excess_second <= ZERO:
        return True, first, second
    share = excess_first / (excess_first - excess_second)
    crossing = first.point_world + scaled(share, second.point_world - first.point_world)
    inside = first if excess_first < ZERO else second
    return excess_first * excess_second < ZERO, inside, _Candidate(crossing, corner, first.other_corner, True)


@inlined
def _label(candidate: _Candidate, b_owns_face: bool) -> int:
    """A number for the corners and faces that made a point, as seen from A, so that it outlives a change of owner."""
    of_a, of_b = candidate.owner_corner, candidate.other_corner
    if b_owns_face:
        of_a, of_b = of_b, of_a
    return 2 * (of_a * MAX_VERTICES + of_b) + (candidate.is_cut != b_owns_face)


@inlined
def _remembered(point: Point, is_in_use: bool) -> tuple[int, float, float]:
    return point.label if is_in_use else NONE, point.normal_impulse, point.tangent_impulse


@compiled
def _touch_polygons(pair: Pair, shape_a: Shape, frame_a: Frame, shape_b: Shape, frame_b: Frame) -> int:
    """Stores the face and the points at which two polygons touch, and returns how many points there are."""
    radius = pair.radius_a + pair.radius_b
    face_a, gap_a = _widest_gap(shape_a, frame_a, shape_b, frame_b, radius)
    if gap_a > radius:
        return 0
    face_b, gap_b = _widest_gap(shape_b, frame_b, shape_a, frame_a, radius)
    if gap_b > radius:
        return 0
    pair.b_owns_face = gap_b > gap_a + _PREFERENCE_FOR_A_M
    if pair.b_owns_face:
        owner, owner_frame, face, other, other_frame = shape_b, frame_b, face_b, shape_a, frame_a
    else:
        owner, owner_frame, face, other, other_frame = shape_a, frame_a, face_a, shape_b, frame_b

    normal_other = unturned(other_frame.rotation, turned(owner_frame.rotation, owner.normals[face]))
    opposing, least_alignment = 0, INFINITY
    for index in range(other.corner_count):
        alignment = dot(normal_other, other.normals[index])
        if alignment < least_alignment:
            opposing, least_alignment = index, alignment
    face_end, opposing_end = _next_corner(owner, face), _next_corner(other, opposing)
    first = _Candidate(to_world(other_frame, other.corners[opposing]), face, opposing, False)
    second = _Candidate(to_world(other_frame, other.corners[opposing_end]), face, opposing_end, False)

    # The face's direction is its normal turned back, so there is no need to find its length again.
    along = turned(owner_frame.rotation, -right_of(owner.normals[face]))
    start_world, end_world = to_world(owner_frame, owner.corners[face]), to_world(owner_frame, owner.corners[face_end])
    has_two, first, second = _cut(first, second, -along, -dot(along, start_world) + radius, face)
    if has_two:
        has_two, first, second = _cut(first, second, along, dot(along, end_world) + radius, face_end)
    if not has_two:
        return 0

    pair.face_normal, pair.face_anchor = owner.normals[face], midpoint(owner.corners[face], owner.corners[face_end])
    old_first = _remembered(pair.points[0], pair.point_count > 0)
    old_second = _remembered(pair.points[1], pair.point_count > 1)
    normal_world, count = right_of(along), 0
    for candidate in (first, second):
        if dot(normal_world, candidate.point_world) - dot(normal_world, start_world) <= radius:
            point = pair.points[count]
            point.spot, point.label = to_body(other_frame, candidate.point_world), _label(candidate, pair.b_owns_face)
            if point.label == old_first[0]:
                _, point.normal_impulse, point.tangent_impulse = old_first
            elif point.label == old_second[0]:
                _, point.normal_impulse, point.tangent_impulse = old_second
            else:
                point.normal_impulse = point.tangent_impulse = ZERO
            count += 1
    return count


@inlined
def place_in_world(pair: Pair, index: int, frame_a: Frame, frame_b: Frame) -> tuple[complex, complex]:
    """The pair's normal, from A to B, and the place of one of its points, midway between the two surfaces."""
    if pair.is_two_circles:
        apart = frame_b.origin - frame_a.origin
        normal = unit(apart) if dot(apart, apart) > EPSILON * EPSILON else X_AXIS
        on_a, on_b = frame_a.origin + scaled(pair.radius_a, normal), frame_b.origin - scaled(pair.radius_b, normal)
        return normal, midpoint(on_a, on_b)
    if pair.b_owns_face:
        owner, owner_radius, other, other_radius = frame_b, pair.radius_b, frame_a, pair.radius_a
    else:
        owner, owner_radius, other, other_radius = frame_a, pair.radius_a, frame_b, pair.radius_b
    normal, spot = turned(owner.rotation, pair.face_normal), to_world(other, pair.points[index].spot)
    on_owner = spot + scaled(owner_radius - dot(spot - to_world(owner, pair.face_anchor), normal), normal)
    return -normal if pair.b_owns_face else normal, midpoint(on_owner, spot - scaled(other_radius, normal))
