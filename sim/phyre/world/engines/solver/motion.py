"""One body's frames and motion."""

from ...sine import rotation_by
from .compiling import inlined
from .constants import HALF, ONE, PI, TWO, ZERO
from .records import Body
from .vectors import Frame, dot, length, scaled, turned

_MOST_TRAVEL_M = TWO  # In one step.
_MOST_TURN = HALF * PI


@inlined
def stored_frame(body: Body) -> Frame:
    """The body's frame when it was last settled."""
    return Frame(body.origin, body.rotation)


@inlined
def frame_around(body: Body, centre: complex, rotation: complex) -> Frame:
    """The frame in which the body has this centre of mass and this rotation."""
    return Frame(centre - turned(rotation, body.local_centre), rotation)


@inlined
def start_frame(body: Body) -> Frame:
    """The body's frame where its path through the step starts."""
    return frame_around(body, body.start_centre, body.start_rotation)


@inlined
def present_frame(body: Body) -> Frame:
    """The frame that follows from the body's centre and angle. The rotation is kept until the angle changes."""
    if body.is_round:
        return Frame(body.centre, body.rotation)
    if body.rotation_angle != body.angle:
        body.rotation_angle = body.angle
        body.rotation = rotation_by(body.angle)
    return frame_around(body, body.centre, body.rotation)


@inlined
def settle(body: Body) -> None:
    """Makes the present frame the stored one."""
    body.origin = present_frame(body).origin


@inlined
def start_path(body: Body) -> None:
    """Lets the body's path through the step start where it is now."""
    body.start_centre = body.centre
    body.start_angle = body.angle
    body.start_rotation = present_frame(body).rotation


@inlined
def advance(body: Body, share: float) -> None:
    """Moves the start of the body's path on to a later share of the step."""
    # The equal sum of two weighted ends rounds differently, and changes nine attempts in ten.
    weight = (share - body.start_share) / (ONE - body.start_share)
    body.start_centre += scaled(weight, body.centre - body.start_centre)
    body.start_angle += weight * (body.angle - body.start_angle)
    body.start_share = share


@inlined
def wake(body: Body) -> None:
    """Wakes a dynamic body. Its time at rest starts again even if it was awake."""
    body.is_awake = body.is_dynamic
    body.rest_s = ZERO


@inlined
def move(body: Body, duration_s: float) -> None:
    """Moves the body at its velocity and spin, after slowing either if it is beyond the limit."""
    travel = scaled(duration_s, body.velocity)
    if dot(travel, travel) > _MOST_TRAVEL_M * _MOST_TRAVEL_M:
        body.velocity = scaled(_MOST_TRAVEL_M / length(travel), body.velocity)
    turn = duration_s * body.spin
    if turn * turn > _MOST_TURN * _MOST_TURN:
        body.spin *= _MOST_TURN / abs(turn)
    body.centre += scaled(duration_s, body.velocity)
    body.angle += duration_s * body.spin
