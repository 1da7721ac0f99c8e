"""Parts for templates, in scene pixels: 256 x 256, origin bottom left, y up. Angles are in degrees."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from ...core.errors import InputError
from ..world.bodies import SCENE_PX, Body, Point, Polygon, ball, bar, convex, make_body, polygon

PIN_RADIUS_PX = 3.0
ARM_HALF_PX = 3.2  # Half an arm's thickness, and of the hub's hole: just clear of the pin.
HUB_HALF_PX = 6.5
_CLEARANCE_PX = 0.1


def block(left: float, bottom: float, right: float, top: float, *, dynamic: bool = False) -> Body:
    """An upright rectangle."""
    return bar((left + right) / 2, (bottom + top) / 2, right - left, thickness=top - bottom, dynamic=dynamic)


def ramp(start: Point, end: Point, *, thickness: float = 5.0) -> Body:
    """A fixed bar whose upper face runs from `start`, on the left, to `end`."""
    angle = math.atan2(end[1] - start[1], end[0] - start[0])
    x = (start[0] + end[0] + thickness * math.sin(angle)) / 2
    y = (start[1] + end[1] - thickness * math.cos(angle)) / 2
    return bar(round(x, 3), round(y, 3), round(math.dist(start, end), 3), angle=round(angle, 5), thickness=thickness)


def ground(*surface: Point) -> Body:
    """Solid ground under a line of points that runs from left to right. Two points with one x make a cliff."""
    pieces = [polygon([(x0, -1), (x1, -1), (x1, y1), (x0, y0)]) for (x0, y0), (x1, y1) in pairwise(surface) if x1 > x0]
    return weld(*pieces)


def weld(*bodies: Body, dynamic: bool = False) -> Body:
    """One rigid body made of several bars or polygons."""
    outlines = _outlines(bodies)
    xs, ys = zip(*(corner for outline in outlines for corner in outline), strict=True)
    x, y = round((min(xs) + max(xs)) / 2, 3), round((min(ys) + max(ys)) / 2, 3)
    shapes = tuple(_rounded([(px - x, py - y) for px, py in outline]) for outline in outlines)
    return make_body("polygon", x, y, 0.0, dynamic, shapes)


def hinged(pivot: Point, left: float, right: float, *fittings: Body, degrees: float = 0.0) -> tuple[Body, Body]:
    """A beam and the fixed pin that it turns on. PHYRE has no joints, so the beam has a hub with a hole for the pin.

    Args:
        left, right: The lengths of the two arms.
        fittings: Bars or polygons to weld on, placed as if the beam lay level with its pivot at (0, 0).
    """
    arm, hub = ARM_HALF_PX, HUB_HALF_PX
    pieces = (
        block(-max(left, hub), -arm, -arm, arm),
        block(arm, -arm, max(right, hub), arm),
        block(-hub, arm, hub, hub),
        block(-hub, -hub, hub, -arm),
    )
    shapes = tuple(_rounded(outline) for outline in _outlines(pieces + fittings))
    beam = make_body("polygon", *pivot, math.radians(degrees), True, shapes)
    return beam, ball(*pivot, PIN_RADIUS_PX, dynamic=False)


def post(x: float, height: float) -> Body:
    """A fitting for `hinged`: an upright on top of an arm. Two make a pan."""
    return block(x - 1.5, ARM_HALF_PX, x + 1.5, ARM_HALF_PX + height)


def stop_under(beam: Body, along: float, *, degrees: float | None = None) -> Body:
    """A fixed peg that a hinged beam rests on, `along` its arm, as it lies now or once it has turned to `degrees`."""
    turned = beam if degrees is None else replace(beam, angle=math.radians(degrees))
    ((x, y),) = turned.to_scene([(along, -ARM_HALF_PX - PIN_RADIUS_PX - _CLEARANCE_PX)])
    return ball(round(x, 3), round(y, 3), PIN_RADIUS_PX, dynamic=False)


def ball_on(start: Point, end: Point, x: float, radius: float) -> Body:
    """A loose ball at `x`, resting on the line through two points."""
    slope = (end[1] - start[1]) / (end[0] - start[0])
    return ball(x, round(start[1] + slope * (x - start[0]) + radius * math.hypot(1, slope) + _CLEARANCE_PX, 3), radius)


def mirrored(body: Body) -> Body:
    """The body with left and right exchanged."""
    shapes = body.shapes
    if body.kind == "polygon":
        shapes = tuple(convex((0.0 - x, y) for x, y in s.vertices) if isinstance(s, Polygon) else s for s in shapes)
    return replace(body, x=round(SCENE_PX - body.x, 6), angle=0.0 - body.angle, shapes=shapes)


def _outlines(bodies: tuple[Body, ...]) -> list[tuple[Point, ...]]:
    shapes = [(body, shape) for body in bodies for shape in body.shapes]
    outlines = [body.to_scene(shape.vertices) for body, shape in shapes if isinstance(shape, Polygon)]
    if not shapes or len(outlines) < len(shapes):
        raise InputError("Only bars and polygons can be welded. Give at least one, and no ball.")
    return outlines


def _rounded(outline: Sequence[Point]) -> Polygon:
    return convex((round(x, 3), round(y, 3)) for x, y in outline)
