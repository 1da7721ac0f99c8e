"""What a world is made of: plain arrays of records, so that a snapshot is a copy. This file needs no numba.

Each class gives the fields of one kind of record. A float is a float32, and a complex is a vector or a rotation.
"""

from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar, get_args, get_origin

import numpy as np

from ...bodies import MAX_VERTICES

NONE = -1  # In place of an index.
STEPS_PER_TRAIL_ROW = 4
_Row = TypeVar("_Row")
Rows: TypeAlias = list[_Row]  # An array, of which compiled code reads one row at a time.


class Body:
    """A rigid body. A static one has no inverse mass or inertia, and is never awake."""

    origin: complex  # The position that PHYRE reports. It lags behind `centre` until the body is settled.
    rotation: complex
    rotation_angle: float  # The angle that `rotation` was worked out for.
    centre: complex  # Of mass.
    angle: float  # Never wrapped.
    velocity: complex
    spin: float
    inverse_mass: float
    inverse_inertia: float
    local_centre: complex
    # Where its path through the present step starts, and the share of the step that is over there.
    start_centre: complex
    start_angle: float
    start_rotation: complex
    start_share: float
    rest_s: float
    reach: float  # From its centre to its farthest corner.
    first_shape: int
    end_shape: int
    newest_pair: int
    is_dynamic: bool
    is_round: bool  # It is all circles, so its rotation only ever multiplies zero.
    is_awake: bool
    is_grouped: bool


class Shape:
    """A circle, which has one corner at its body's origin, or a convex polygon."""

    loose_low: complex  # A box that the shape stays within for a while.
    loose_high: complex
    visited_low: complex  # The box around every loose box that it has had in this step.
    visited_high: complex
    body: int
    corner_count: int
    radius: float
    has_moved: bool  # It has a new loose box, and may have new pairs.
    corners: Annotated[list[complex], MAX_VERTICES]
    normals: Annotated[list[complex], MAX_VERTICES]


class Point:
    """Where two shapes touch."""

    spot: complex  # In the frame of the body that does not own the face.
    label: int  # Which corner and face made it. A point inherits the impulses of the last one with its label.
    normal_impulse: float
    tangent_impulse: float


class Pair:
    """Two shapes whose loose boxes overlap. Of a polygon and a circle, the polygon is always A."""

    shape_a: int
    shape_b: int
    body_a: int
    body_b: int
    older_of_a: int  # The next in each body's list of pairs.
    older_of_b: int
    point_count: int
    radius_a: float
    radius_b: float
    face_normal: complex  # The face that the points lie against, in its owner's frame.
    face_anchor: complex
    points: Annotated[list[Point], 2]
    impact_share: float  # When in this step the shapes first meet. Negative while that is not known.
    impact_count: int
    parting_face: int  # The face that last showed them to be clear of each other, which is tried first.
    is_two_circles: bool
    b_owns_face: bool
    is_enabled: bool
    is_grouped: bool


class Lever:
    """One point of a constraint."""

    arm_a: complex
    arm_b: complex
    normal_mass: float
    tangent_mass: float
    bounce_speed: float
    normal_impulse: float
    tangent_impulse: float


class Constraint:
    """A touching pair, prepared for the sweeps. If one body is static it is A, whichever it is in the pair."""

    pair: int
    body_a: int
    body_b: int
    lever_count: int
    a_moves: bool
    normal: complex
    levers: Annotated[list[Lever], 2]
    # With two levers: how an impulse at each changes the speed at each, and the inverse of that matrix.
    response_11: float
    response_12: float
    response_22: float
    inverse_11: float
    inverse_12: float
    inverse_22: float


class Group:
    """Dynamic bodies that touch one another, as stretches of `World.members` and `World.constraints`."""

    first_member: int
    end_member: int
    first_constraint: int
    end_constraint: int
    has_converged: bool


class Tally:
    """How much of each array is in use, and how far the attempt has come."""

    body_count: int
    dynamic_count: int
    shape_count: int
    moved_count: int
    pair_count: int
    group_count: int
    member_count: int
    constraint_count: int
    frame: int
    goal_a: int
    goal_b: int
    touch_steps: int  # For how many steps in a row the goal bodies have touched.
    had_impact: bool  # In the last step.
    woke_after_impact: bool


class World(NamedTuple):
    """Bodies in motion. The first five arrays are its whole state, and the rest is room to work in."""

    tally: Rows[Tally]  # One row.
    bodies: Rows[Body]
    dynamic: Rows[int]  # The dynamic bodies' numbers.
    shapes: Rows[Shape]
    pairs: Rows[Pair]  # From the oldest to the newest.
    constraints: Rows[Constraint]
    groups: Rows[Group]
    members: Rows[int]
    pending: Rows[int]  # Bodies that wait to join a group, or shapes that wait for their pairs.


class Plan(NamedTuple):
    """Bodies to build a world from, in pixels. Each body's shapes follow the last one's, and so do their corners."""

    positions_px: Rows[complex]
    angles: Rows[float]
    are_dynamic: Rows[bool]
    shape_counts: Rows[int]
    radii_px: Rows[float]  # For each shape. A polygon's means nothing.
    corner_counts: Rows[int]  # A circle has none.
    corners_px: Rows[complex]


class Trail(NamedTuple):
    """Where a task's dynamic shapes go when no ball is placed, with a row for each few steps."""

    boxes: Any  # complex64 (rows, shapes, 2): the low and the high corner of all that a shape's loose box covered.
    had_impact: Rows[bool]
    woke_after_impact: Rows[bool]


_PLAIN_TYPES = {float: np.float32, complex: np.complex64, int: np.int32, bool: np.bool_}


def _dtype_of(kind: Any) -> np.dtype:
    if kind in _PLAIN_TYPES:
        return np.dtype(_PLAIN_TYPES[kind])
    if get_origin(kind) is Annotated:
        rows, count = get_args(kind)
        return np.dtype((_dtype_of(get_args(rows)[0]), count))
    return np.dtype([(name, _dtype_of(field)) for name, field in kind.__annotations__.items()], align=True)


_DTYPES = [_dtype_of(kind) for kind in (Tally, Body, int, Shape, Pair, Constraint, Group, int, int)]


def empty_world(*, bodies: int, shapes: int, pairs: int) -> World:
    """A world with nothing in it, and room for so many of each thing. Room that is never used takes no memory."""
    sizes = (1, bodies, bodies, shapes, pairs, pairs, bodies, bodies, shapes)
    arrays: list[Any] = [np.empty(size, dtype) for size, dtype in zip(sizes, _DTYPES, strict=True)]
    arrays[0].view(np.uint8).fill(0)
    return World(*arrays)
