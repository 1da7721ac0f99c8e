"""Adding bodies to a world: their shapes, and the mass that follows from those. Lengths arrive in pixels."""

from typing import Any, NamedTuple

import numpy as np

from ... import physics
from ...sine import rotation_by
from .compiling import compiled, inlined
from .constants import HALF, ONE, PI, PX_PER_M, SKIN_M, X_AXIS, ZERO, ZERO_VECTOR, single
from .motion import start_path, stored_frame
from .pairs import fit_first_box
from .records import NONE, Body, Rows, Shape, World
from .vectors import cross, dot, length, right_of, scaled, to_world, unit

_as_single: Any = np.float32
_DENSITY_KG_M2 = single(physics.DENSITY_KG_M2)
_THIRD, _QUARTER = ONE / single(3), single(0.25)


class _Mass(NamedTuple):
    kilograms: float
    centre: complex
    inertia: float  # About the body's origin.


@inlined
def _in_metres(point_px: complex) -> complex:
    return complex(point_px.real / PX_PER_M, point_px.imag / PX_PER_M)


@inlined
def begin_body(world: World, position_px: complex, angle: float, is_dynamic: bool) -> None:
    """Adds a body at rest. Its shapes come next, and then `finish_body`."""
    tally = world.tally[0]
    body = world.bodies[tally.body_count]
    body.origin = _in_metres(position_px)
    body.angle = body.rotation_angle = angle
    body.rotation = rotation_by(angle)
    body.velocity = body.local_centre = ZERO_VECTOR
    body.spin = body.inverse_mass = body.inverse_inertia = body.start_share = body.rest_s = body.reach = ZERO
    body.first_shape = body.end_shape = tally.shape_count
    body.newest_pair = NONE
    body.is_dynamic = body.is_awake = is_dynamic
    body.is_round, body.is_grouped = True, False
    if is_dynamic:
        world.dynamic[tally.dynamic_count] = tally.body_count
        tally.dynamic_count += 1
    tally.body_count += 1


@inlined
def _next_shape(world: World) -> Shape:
    """A new shape of the newest body."""
    tally = world.tally[0]
    shape = world.shapes[tally.shape_count]
    shape.body = tally.body_count - 1
    tally.shape_count += 1
    tally.moved_count += 1
    world.bodies[shape.body].end_shape = tally.shape_count
    return shape


@inlined
def add_circle(world: World, radius_px: float) -> None:
    """Gives the newest body a circle around its origin."""
    shape = _next_shape(world)
    shape.corner_count, shape.radius = 1, radius_px / PX_PER_M
    shape.corners[0] = ZERO_VECTOR


@inlined
def add_polygon(world: World, corners_px: Rows[complex]) -> None:
    """Gives the newest body a convex polygon, whose corners run counter-clockwise."""
    shape, count = _next_shape(world), len(corners_px)
    shape.corner_count, shape.radius = count, SKIN_M
    world.bodies[shape.body].is_round = False
    first = 0  # The rightmost corner, and the lowest of those.
    for index in range(1, count):
        corner, best = _in_metres(corners_px[index]), _in_metres(corners_px[first])
        if corner.real > best.real or (corner.real == best.real and corner.imag < best.imag):
            first = index
    for index in range(count):
        shape.corners[index] = _in_metres(corners_px[(first + index) % count])
    for index in range(count):
        shape.normals[index] = unit(right_of(shape.corners[(index + 1) % count] - shape.corners[index]))


@compiled
def _mass_of(shape: Shape) -> _Mass:
    """A shape's mass. A polygon's is summed over triangles around the mean of its corners; its skin has none."""
    count = shape.corner_count
    if count == 1:
        kilograms = _DENSITY_KG_M2 * PI * shape.radius * shape.radius
        return _Mass(kilograms, ZERO_VECTOR, kilograms * (HALF * shape.radius * shape.radius))
    hub = ZERO_VECTOR
    for index in range(count):
        hub += shape.corners[index]
    hub = scaled(ONE / _as_single(count), hub)
    area, first_moment, second_moment = ZERO, ZERO_VECTOR, ZERO
    for index in range(count):
        p, q = shape.corners[index] - hub, shape.corners[(index + 1) % count] - hub
        twice_area = cross(p, q)
        area += HALF * twice_area
        first_moment += scaled(HALF * twice_area * _THIRD, p + q)
        along_x = p.real * p.real + q.real * p.real + q.real * q.real
        along_y = p.imag * p.imag + q.imag * p.imag + q.imag * q.imag
        second_moment += (_QUARTER * _THIRD * twice_area) * (along_x + along_y)
    kilograms, offset = _DENSITY_KG_M2 * area, scaled(ONE / area, first_moment)
    centre = offset + hub
    inertia = _DENSITY_KG_M2 * second_moment + kilograms * (dot(centre, centre) - dot(offset, offset))
    return _Mass(kilograms, centre, inertia)


@compiled
def _weigh(body: Body, shapes: Rows[Shape]) -> None:
    """Gives a dynamic body the mass, centre, inertia and reach of its shapes."""
    kilograms, moment, inertia = ZERO, ZERO_VECTOR, ZERO
    for number in range(body.end_shape - 1, body.first_shape - 1, -1):
        mass = _mass_of(shapes[number])
        kilograms += mass.kilograms
        moment += scaled(mass.kilograms, mass.centre)
        inertia += mass.inertia
    body.inverse_mass = ONE / kilograms
    body.local_centre = scaled(body.inverse_mass, moment)
    body.inverse_inertia = ONE / (inertia - kilograms * dot(body.local_centre, body.local_centre))
    for number in range(body.first_shape, body.end_shape):
        for index in range(shapes[number].corner_count):
            body.reach = max(body.reach, length(shapes[number].corners[index] - body.local_centre))


@inlined
def finish_body(world: World) -> None:
    """Gives the newest body its mass, and its shapes their boxes."""
    body = world.bodies[world.tally[0].body_count - 1]
    if body.is_dynamic:
        _weigh(body, world.shapes)
    if body.is_round:
        body.rotation = X_AXIS
    body.centre = to_world(stored_frame(body), body.local_centre)
    start_path(body)
    for number in range(body.first_shape, body.end_shape):
        fit_first_box(world.shapes[number], stored_frame(body))


@inlined
def add_ball(world: World, centre_px: complex, radius_px: float) -> None:
    """Adds one of the player's balls."""
    begin_body(world, centre_px, ZERO, True)
    add_circle(world, radius_px)
    finish_body(world)
