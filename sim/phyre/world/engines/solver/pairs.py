"""Loose boxes, and the pairs of shapes whose boxes overlap.

The order of pairs decides the order of solving, and a new pair wakes bodies, so the boxes must be exact too. Every
walk over pairs goes from the newest to the oldest.
"""

from .compiling import compiled, inlined
from .constants import TWO, ZERO, single
from .contacts import refresh
from .motion import start_frame, stored_frame, wake
from .records import NONE, Body, Pair, Rows, Shape, World
from .vectors import Frame, greatest, least, scaled, to_world

_MARGIN_M = single(0.1)
UNKNOWN_SHARE = single(-1)


@inlined
def _tight_box(shape: Shape, frame: Frame) -> tuple[complex, complex]:
    """The low and the high corner of the box around a shape in a frame."""
    low = high = frame.origin
    if shape.corner_count > 1:
        low = high = to_world(frame, shape.corners[0])
        for index in range(1, shape.corner_count):
            corner = to_world(frame, shape.corners[index])
            low, high = least(low, corner), greatest(high, corner)
    radius = complex(shape.radius, shape.radius)
    return low - radius, high + radius


@compiled
def fit_first_box(shape: Shape, frame: Frame) -> None:
    """Gives a new shape its loose box."""
    low, high = _tight_box(shape, frame)
    shape.loose_low = shape.visited_low = low - complex(_MARGIN_M, _MARGIN_M)
    shape.loose_high = shape.visited_high = high + complex(_MARGIN_M, _MARGIN_M)
    shape.has_moved = True


@inlined
def _is_in_order(low: complex, high: complex) -> bool:
    return (low.real <= high.real) & (low.imag <= high.imag)


@inlined
def boxes_overlap(low_a: complex, high_a: complex, low_b: complex, high_b: complex) -> bool:
    """Whether two boxes overlap or touch."""
    return _is_in_order(low_a, high_b) & _is_in_order(low_b, high_a)


@inlined
def _are_near(a: Shape, b: Shape) -> bool:
    return boxes_overlap(a.loose_low, a.loose_high, b.loose_low, b.loose_high)


@inlined
def refit(world: World, body: Body) -> None:
    """Gives a new loose box, stretched the way that it is going, to each shape of the body that has left its own."""
    before, after = start_frame(body), stored_frame(body)
    for number in range(body.first_shape, body.end_shape):
        shape = world.shapes[number]
        (low_before, high_before), (low_after, high_after) = _tight_box(shape, before), _tight_box(shape, after)
        low, high = least(low_before, low_after), greatest(high_before, high_after)
        if _is_in_order(shape.loose_low, low) & _is_in_order(high, shape.loose_high):
            continue
        ahead, margin = scaled(TWO, after.origin - before.origin), complex(_MARGIN_M, _MARGIN_M)
        shape.loose_low = (low - margin) + least(ahead, complex(ZERO, ZERO))
        shape.loose_high = (high + margin) + greatest(ahead, complex(ZERO, ZERO))
        shape.visited_low = least(shape.visited_low, shape.loose_low)
        shape.visited_high = greatest(shape.visited_high, shape.loose_high)
        shape.has_moved = True
        world.tally[0].moved_count += 1


@inlined
def older_pair(pair: Pair, body_number: int) -> int:
    """The next in a body's list of pairs, or NONE."""
    return pair.older_of_a if pair.body_a == body_number else pair.older_of_b


@inlined
def other_body(pair: Pair, body_number: int) -> int:
    return pair.body_b if pair.body_a == body_number else pair.body_a


@inlined
def _link(pair: Pair, number: int, bodies: Rows[Body]) -> None:
    """Puts a pair at the head of both its bodies' lists."""
    a, b = bodies[pair.body_a], bodies[pair.body_b]
    pair.older_of_a, pair.older_of_b = a.newest_pair, b.newest_pair
    a.newest_pair = b.newest_pair = number


@inlined
def _pair_up(world: World, number_a: int, number_b: int) -> bool:
    """Makes a pair of two near shapes, unless they are one or cannot collide. Returns whether a sleeper woke."""
    if world.shapes[number_a].corner_count == 1 and world.shapes[number_b].corner_count > 1:
        number_a, number_b = number_b, number_a
    shape_a, shape_b = world.shapes[number_a], world.shapes[number_b]
    a, b = world.bodies[shape_a.body], world.bodies[shape_b.body]
    if shape_a.body == shape_b.body or not (a.is_dynamic or b.is_dynamic):
        return False
    listed = shape_a.body if a.is_dynamic else shape_b.body  # A floor's list can be long.
    number = world.bodies[listed].newest_pair
    while number != NONE:
        if world.pairs[number].shape_a == number_a and world.pairs[number].shape_b == number_b:
            return False
        number = older_pair(world.pairs[number], listed)
    tally = world.tally[0]
    pair = world.pairs[tally.pair_count]
    pair.shape_a, pair.body_a, pair.radius_a = number_a, shape_a.body, shape_a.radius
    pair.shape_b, pair.body_b, pair.radius_b = number_b, shape_b.body, shape_b.radius
    pair.point_count = pair.impact_count = pair.parting_face = 0
    pair.impact_share = UNKNOWN_SHARE
    pair.is_two_circles, pair.is_enabled = shape_a.corner_count == 1, True
    pair.b_owns_face = pair.is_grouped = False
    _link(pair, tally.pair_count, world.bodies)
    tally.pair_count += 1
    was_asleep = a.is_awake != a.is_dynamic or b.is_awake != b.is_dynamic
    wake(a)
    wake(b)
    return was_asleep


@inlined
def look_for_pairs(world: World) -> bool:
    """Makes the new pairs of shapes that have moved, in the order of their numbers. Returns whether a sleeper woke."""
    tally, shapes, moved = world.tally[0], world.shapes, world.pending
    if not tally.moved_count:
        return False
    moved_count = 0
    for number in range(tally.shape_count):
        moved[moved_count] = number
        moved_count += shapes[number].has_moved
    first_later, has_woken = 0, False
    for lower in range(moved[moved_count - 1] + 1):
        shape = shapes[lower]
        # A shape that has moved may meet any later one. A shape that has not can only meet one that has.
        first_later += shape.has_moved
        start, end = (lower + 1, tally.shape_count) if shape.has_moved else (first_later, moved_count)
        for place in range(start, end):
            higher = place if shape.has_moved else moved[place]
            if _are_near(shape, shapes[higher]):
                has_woken |= _pair_up(world, lower, higher)
        shape.has_moved = False
    tally.moved_count = 0
    return has_woken


@inlined
def update_pairs(world: World) -> None:
    """Refreshes the points of each pair with an awake body, or removes it if its boxes have parted."""
    tally, bodies, pairs = world.tally[0], world.bodies, world.pairs
    has_removed = False
    for number in range(tally.pair_count - 1, -1, -1):
        pair = pairs[number]
        a, b = bodies[pair.body_a], bodies[pair.body_b]
        if not (a.is_awake or b.is_awake):
            continue
        shape_a, shape_b = world.shapes[pair.shape_a], world.shapes[pair.shape_b]
        if _are_near(shape_a, shape_b):
            refresh(pair, a, shape_a, b, shape_b)
            continue
        if pair.point_count:
            wake(a)
            wake(b)
        pair.shape_a, has_removed = NONE, True
    if has_removed:
        for number in range(tally.pair_count):
            bodies[pairs[number].body_a].newest_pair = bodies[pairs[number].body_b].newest_pair = NONE
        kept = 0
        for number in range(tally.pair_count):
            if pairs[number].shape_a != NONE:
                pairs[kept] = pairs[number]
                _link(pairs[kept], kept, bodies)
                kept += 1
        tally.pair_count = kept
