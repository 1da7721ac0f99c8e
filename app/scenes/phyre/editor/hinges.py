"""Hinges in the editor. A hinge is two bodies, a beam with a hole and a fixed pin in it, which must stay together."""

import math
from dataclasses import replace

from .....sim.core.errors import InputError
from .....sim.phyre.puzzles.parts import ARM_HALF_PX, HUB_HALF_PX, PIN_RADIUS_PX, block, hinged
from .....sim.phyre.world.bodies import Body, Point, Polygon, ball, convex, make_body
from .....sim.phyre.world.nouns import pin_of
from .....sim.phyre.world.task import Task

_LEAST_STRETCH = 0.05


def pin_index(task: Task, index: int) -> int | None:
    """Where the pin of a body is among the task's, if the body is a hinged beam."""
    pin = pin_of(task.bodies[index], task.bodies) if index < len(task.bodies) else None
    return None if pin is None else task.bodies.index(pin)


def beam_index(task: Task, index: int) -> int:
    """The beam that turns on a body, if that is a pin. Any other body stands for itself."""
    return next((beam for beam in task.moving if pin_index(task, beam) == index), index)


def pin_for(beam: Body) -> Body:
    return ball(beam.x, beam.y, PIN_RADIUS_PX, dynamic=False)


def beam_from(bar: Body, near: Point) -> Body:
    """A bar as a beam that turns on the point of its middle line which is nearest to `near`."""
    if bar.kind != "bar":
        raise InputError("Only a bar takes a hinge. Click a bar, or drag on free ground to draw a hinged one.")
    half_length, half_thickness = bar.size / 2, bar.thickness / 2
    along = (near[0] - bar.x) * math.cos(bar.angle) + (near[1] - bar.y) * math.sin(bar.angle)
    reach = max(half_length - HUB_HALF_PX, 0.0)
    along = min(max(along, -reach), reach)
    ((x, y),) = bar.to_scene([(along, 0.0)])
    pivot, left, right = (round(x, 3), round(y, 3)), half_length + along, half_length - along
    if half_thickness <= HUB_HALF_PX:
        return hinged(pivot, left, right, degrees=math.degrees(bar.angle))[0]
    hole = ARM_HALF_PX
    pieces = (
        block(-max(left, HUB_HALF_PX), -half_thickness, -hole, half_thickness),
        block(hole, -half_thickness, max(right, HUB_HALF_PX), half_thickness),
        block(-hole, hole, hole, half_thickness),
        block(-hole, -half_thickness, hole, -hole),
    )
    shapes = tuple(convex(piece.to_scene(_corners(piece))) for piece in pieces)
    return make_body("polygon", *pivot, bar.angle, True, shapes)


def stretched(beam: Body, size_px: float) -> Body:
    """A beam with longer or shorter arms. Its hub keeps its size, so that the pin still fits."""
    arm_px = max(abs(x) for x, _ in _corners(beam)) - HUB_HALF_PX
    if arm_px <= 0:
        return beam
    scale = max(1 + (size_px - beam.size) / 2 / arm_px, _LEAST_STRETCH)

    def moved(x: float) -> float:
        return x if abs(x) <= HUB_HALF_PX else math.copysign(HUB_HALF_PX + (abs(x) - HUB_HALF_PX) * scale, x)

    parts = [shape for shape in beam.shapes if isinstance(shape, Polygon)]
    shapes = tuple(convex((round(moved(x), 3), y) for x, y in part.vertices) for part in parts)
    return make_body("polygon", beam.x, beam.y, beam.angle, True, shapes)


def with_pin_following(before: Task, after: Task, index: int) -> Task:
    """`after`, in which the body at `index` has changed, with its pin moved along if it had one."""
    if (at := pin_index(before, index)) is None:
        return after
    old, new, pin = before.bodies[index], after.bodies[index], before.bodies[at]
    pin = replace(pin, x=new.x + (pin.x - old.x), y=new.y + (pin.y - old.y))
    return replace(after, bodies=(*after.bodies[:at], pin, *after.bodies[at + 1 :]))


def _corners(body: Body) -> list[Point]:
    return [corner for shape in body.shapes if isinstance(shape, Polygon) for corner in shape.vertices]
