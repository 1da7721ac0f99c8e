"""The distance between two shapes' bare corners, by the search of Gilbert, Johnson and Keerthi."""

from typing import NamedTuple

from .compiling import compiled, inlined
from .constants import EPSILON, HALF, ONE, TWO, ZERO
from .records import Shape
from .vectors import Frame, cross, dot, length, right_of, scaled, to_world, unturned

_MOST_ROUNDS = 20


class Couple(NamedTuple):
    """A corner of each shape, by number and in the world."""

    corner_a: int
    corner_b: int
    point_a: complex
    point_b: complex


class Nearest(NamedTuple):
    """The one or two couples between which the shapes are nearest. With one, `second` means nothing."""

    couples: int
    first: Couple
    second: Couple


@inlined
def farthest_corner(shape: Shape, direction_body: complex) -> int:
    """The first of the corners that lie farthest along a direction."""
    best, best_reach = 0, dot(shape.corners[0], direction_body)
    for index in range(1, shape.corner_count):
        reach = dot(shape.corners[index], direction_body)
        if reach > best_reach:
            best, best_reach = index, reach
    return best


@inlined
def offset_of(couple: Couple) -> complex:
    return couple.point_b - couple.point_a


@inlined
def _couple(a: Shape, frame_a: Frame, corner_a: int, b: Shape, frame_b: Frame, corner_b: int) -> Couple:
    return Couple(corner_a, corner_b, to_world(frame_a, a.corners[corner_a]), to_world(frame_b, b.corners[corner_b]))


@inlined
def _is_among(couple: Couple, nearest: Nearest) -> bool:
    is_first = couple.corner_a == nearest.first.corner_a and couple.corner_b == nearest.first.corner_b
    is_second = couple.corner_a == nearest.second.corner_a and couple.corner_b == nearest.second.corner_b
    return is_first or (is_second and nearest.couples == 2)


@inlined
def _weights(first: Couple, second: Couple) -> tuple[float, float]:
    """How much each end counts for at the point of their line that is nearest to the origin, before scaling to 1."""
    edge = offset_of(second) - offset_of(first)
    return dot(offset_of(second), edge), -dot(offset_of(first), edge)


@inlined
def _nearest_of_two(first: Couple, second: Couple) -> Nearest:
    of_first, of_second = _weights(first, second)
    if of_second <= ZERO:
        return Nearest(1, first, first)
    if of_first <= ZERO:
        return Nearest(1, second, second)
    return Nearest(2, first, second)


@inlined
def _nearest_of_three(one: Couple, two: Couple, three: Couple) -> Nearest:
    """The corner or side of a triangle of offsets that is nearest to the origin. None is, if the origin is inside."""
    one_on_12, two_on_12 = _weights(one, two)
    one_on_13, three_on_13 = _weights(one, three)
    two_on_23, three_on_23 = _weights(two, three)
    winding = cross(offset_of(two) - offset_of(one), offset_of(three) - offset_of(one))
    if two_on_12 <= ZERO and three_on_13 <= ZERO:
        return Nearest(1, one, one)
    if one_on_12 > ZERO and two_on_12 > ZERO and winding * cross(offset_of(one), offset_of(two)) <= ZERO:
        return Nearest(2, one, two)
    if one_on_13 > ZERO and three_on_13 > ZERO and winding * cross(offset_of(three), offset_of(one)) <= ZERO:
        return Nearest(2, one, three)
    if one_on_12 <= ZERO and three_on_23 <= ZERO:
        return Nearest(1, two, two)
    if one_on_13 <= ZERO and two_on_23 <= ZERO:
        return Nearest(1, three, three)
    if two_on_23 > ZERO and three_on_23 > ZERO and winding * cross(offset_of(two), offset_of(three)) <= ZERO:
        return Nearest(2, three, two)
    return Nearest(0, one, one)


@inlined
def _resumed(last: Nearest, a: Shape, frame_a: Frame, b: Shape, frame_b: Frame) -> Nearest:
    """The last search's couples in new frames, or the first corners if there were none or they have changed much."""
    first = _couple(a, frame_a, last.first.corner_a, b, frame_b, last.first.corner_b)
    if last.couples == 1:
        return Nearest(1, first, first)
    if last.couples == 2:
        second = _couple(a, frame_a, last.second.corner_a, b, frame_b, last.second.corner_b)
        old_size = length(offset_of(last.first) - offset_of(last.second))
        size = length(offset_of(first) - offset_of(second))
        if HALF * old_size <= size <= TWO * old_size and size >= EPSILON:
            return Nearest(2, first, second)
    first = _couple(a, frame_a, 0, b, frame_b, 0)
    return Nearest(1, first, first)


@compiled
def find_nearest(a: Shape, frame_a: Frame, b: Shape, frame_b: Frame, last: Nearest) -> Nearest:
    """Where two shapes are nearest, starting from the last search's answer. It has no couples if they overlap."""
    before = _resumed(last, a, frame_a, b, frame_b)
    nearest = _nearest_of_two(before.first, before.second) if before.couples == 2 else before
    latest = before.first  # With `before`, the couples that this round began with. Coming back to one ends the search.
    for _ in range(_MOST_ROUNDS):
        if nearest.couples == 0:
            break
        direction = -offset_of(nearest.first)
        if nearest.couples == 2:
            edge = offset_of(nearest.second) - offset_of(nearest.first)
            direction = -right_of(edge) if cross(edge, direction) > ZERO else right_of(edge)
        if dot(direction, direction) < EPSILON * EPSILON:
            break
        corner_a = farthest_corner(a, unturned(frame_a.rotation, -direction))
        corner_b = farthest_corner(b, unturned(frame_b.rotation, direction))
        added = _couple(a, frame_a, corner_a, b, frame_b, corner_b)
        if _is_among(added, before) or _is_among(added, Nearest(1, latest, latest)):
            break
        before, latest = nearest, added
        if nearest.couples == 1:
            nearest = _nearest_of_two(nearest.first, added)
        else:
            nearest = _nearest_of_three(nearest.first, nearest.second, added)
    return nearest


@inlined
def distance_at(nearest: Nearest) -> float:
    """The distance between the shapes at the place that `find_nearest` found."""
    first, second = nearest.first, nearest.second
    if nearest.couples == 0:
        return ZERO
    if nearest.couples == 1:
        return length(offset_of(first))
    of_first, of_second = _weights(first, second)
    scale = ONE / (of_first + of_second)
    of_first, of_second = of_first * scale, of_second * scale
    on_a = scaled(of_first, first.point_a) + scaled(of_second, second.point_a)
    on_b = scaled(of_first, first.point_b) + scaled(of_second, second.point_b)
    return length(on_a - on_b)
