"""pymunk, tuned to follow PHYRE's Box2D as closely as it can. It works in pixels.

This calls pymunk's compiled library directly: its Python objects cost more than the physics of a small world.
"""

import math
from collections import deque
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise, repeat, starmap
from typing import Any, NamedTuple

from .. import bodies, physics
from ..actions import Ball
from ..bodies import Body, Circle, Point, area_and_centroid
from ..physics import PX_PER_M, STEPS_PER_S, Contact

# A private module, so pyproject.toml allows only the minor version of pymunk that this was tested with.
_binding: Any = import_module("pymunk._chipmunk_cffi")
_c, _ffi = _binding.lib, _binding.ffi

_SUBSTEPS = 4  # They stand in for continuous collision.
_SUBSTEP_S = 1 / (STEPS_PER_S * _SUBSTEPS)
_GRAVITY_PX_S2 = physics.GRAVITY_M_S2 * PX_PER_M
_SKIN_PX = 0.06
_SLOP_PX = 0.03
_SLEEP_AFTER_S = 0.5
_IDLE_SPEED_PX_S = 0.2
_DAMP_EVERY_STEPS = 5
_DAMPING = 1 / (1 + physics.ANGULAR_DAMPING_PER_S * _DAMP_EVERY_STEPS / STEPS_PER_S)
_UNDAMPED_SPIN = 0.035  # Writing a velocity keeps a body awake, so slow spins are left alone.
_IN_LINE_PX, _OUT_OF_LINE_PX = 1e-10, 1e-9  # Both are lost in a frame's float32.


class _Part(NamedTuple):
    body: Body
    mass: float
    moment: float
    centre_of_mass: Point
    outlines: list[Any]  # Per shape: a radius, or an array of vertices.
    upright_tops: list[Point]  # The upper end of each upright edge, in the scene at the start.


def part_of(body: Body) -> _Part:
    cx, cy = body.centre_of_mass
    mass = moment = 0.0
    outlines, upright_tops = [], []
    for shape in body.shapes:
        share = area_and_centroid(shape)[0] * physics.DENSITY_KG_M2 / PX_PER_M**2
        mass += share
        if isinstance(shape, Circle):
            outlines.append(shape.radius)
            moment += _c.cpMomentForCircle(share, 0.0, shape.radius, (-cx, -cy))
        else:
            outlines.append(_ffi.new("cpVect[]", shape.vertices))
            moment += _c.cpMomentForPoly(share, len(shape.vertices), outlines[-1], (-cx, -cy), 0.0)
            corners = body.to_scene(shape.vertices)
            for (x0, y0), (x1, y1) in pairwise((*corners, corners[0])):
                if abs(x1 - x0) < _IN_LINE_PX:
                    upright_tops.append((x0, max(y0, y1)))
    return _Part(body, mass, moment, (cx, cy), outlines, upright_tops)


def _is_loose_ball(body: Body) -> bool:
    return body.kind == "ball" and body.dynamic


class ChipmunkWorld:
    def __init__(self, parts: Sequence[_Part]) -> None:
        self._library = _c  # Still reachable when the interpreter shuts down.
        self._space = space = _c.cpSpaceNew()
        self._parts: list[_Part] = []
        self._bodies: list[Any] = []
        self._shapes: list[list[Any]] = []
        self._moving: list[Any] = []
        self._static_boxes: list[tuple[Any, ...]] = []
        self._steps_done = 0
        _c.cpSpaceSetIterations(space, physics.VELOCITY_ITERATIONS)
        _c.cpSpaceSetCollisionBias(space, 0.0)
        _c.cpSpaceSetCollisionSlop(space, _SLOP_PX)
        _c.cpSpaceSetSleepTimeThreshold(space, _SLEEP_AFTER_S)
        _c.cpSpaceSetIdleSpeedThreshold(space, _IDLE_SPEED_PX_S)
        for part in parts:
            self._add(part)
        for number in range(len(parts)):
            self._keep_out_of_line(number)

    def __del__(self) -> None:
        self._library.cpSpaceFree(self._space)
        for body, shapes in zip(self._bodies, self._shapes, strict=True):
            for shape in shapes:
                self._library.cpShapeFree(shape)
            self._library.cpBodyFree(body)

    def _add(self, part: _Part) -> None:
        if part.body.dynamic:
            body = _c.cpBodyNew(part.mass, part.moment)
            _c.cpBodySetCenterOfGravity(body, part.centre_of_mass)
            self._moving.append(body)
        else:
            body = _c.cpBodyNewStatic()
        _c.cpBodySetAngle(body, part.body.angle)
        _c.cpBodySetPosition(body, (part.body.x, part.body.y))
        _c.cpSpaceAddBody(self._space, body)
        shapes = []
        for outline in part.outlines:
            if isinstance(outline, float):
                shape = _c.cpCircleShapeNew(body, outline, (0.0, 0.0))
            else:
                shape = _c.cpPolyShapeNewRaw(body, len(outline), outline, _SKIN_PX)
            # pymunk multiplies the values of the two shapes.
            _c.cpShapeSetFriction(shape, math.sqrt(physics.FRICTION))
            _c.cpShapeSetElasticity(shape, math.sqrt(physics.RESTITUTION))
            shapes.append(_c.cpSpaceAddShape(self._space, shape))
        self._parts.append(part)
        self._bodies.append(body)
        self._shapes.append(shapes)

    def add_ball(self, ball: Ball) -> None:
        self._add(part_of(bodies.ball(*ball)))
        self._keep_out_of_line(len(self._parts) - 1)

    def _keep_out_of_line(self, number: int) -> None:
        """Moves a ball aside by a hair, if it would fall exactly along an upright edge and onto its corner.

        pymunk can take that touch for an overlap with the edge, and then throws the ball sideways by its whole radius.
        Every other ball stays where it is, so that its stored attempts replay to the bit.
        """
        ball = self._parts[number].body
        if not _is_loose_ball(ball):
            return
        tops = [y for part in self._parts for x, y in part.upright_tops if abs(x - ball.x) < _IN_LINE_PX and y < ball.y]
        if tops and not self._is_blocked((ball.x, ball.y), (ball.x, max(tops) + 2 * _SKIN_PX)):
            _c.cpBodySetPosition(self._bodies[number], (ball.x + _OUT_OF_LINE_PX, ball.y))

    def _is_blocked(self, start: Point, end: Point) -> bool:
        """Whether any body but a loose ball lies on the straight line between two points."""
        return any(
            _c.cpShapeSegmentQuery(shape, start, end, 0.0, _ffi.NULL)
            for part, shapes in zip(self._parts, self._shapes, strict=True)
            if not _is_loose_ball(part.body)
            for shape in shapes
        )

    def push(self, row: int, change_px_s: tuple[float, float]) -> None:
        body = self._moving[row]
        velocity = _c.cpBodyGetVelocity(body)
        _c.cpBodySetVelocity(body, (velocity.x + change_px_s[0], velocity.y + change_px_s[1]))

    def step(self, count: int) -> None:
        while count:
            self._prime()
            batch = min(count, _DAMP_EVERY_STEPS - self._steps_done % _DAMP_EVERY_STEPS)
            deque(starmap(_c.cpSpaceStep, repeat((self._space, _SUBSTEP_S), batch * _SUBSTEPS)), maxlen=0)
            self._count_and_damp(batch)
            count -= batch

    def step_with_contacts(self) -> list[Contact]:
        self._prime()
        # A bounce can begin and end between two steps, so look after every substep.
        latest: dict[tuple[int, int], list[Any]] = {}
        for _ in range(_SUBSTEPS):
            _c.cpSpaceStep(self._space, _SUBSTEP_S)
            latest |= self._hits()
        self._count_and_damp(1)
        contacts = []
        for pair, hits in latest.items():
            for hit in hits:
                contacts += [(*pair, point.pointA.x, point.pointA.y) for point in hit.points[0 : hit.count]]
        return contacts

    def _prime(self) -> None:
        """pymunk moves bodies before it applies gravity; this head start makes free fall match Box2D's."""
        if not self._steps_done:
            _c.cpSpaceSetGravity(self._space, (0.0, -_GRAVITY_PX_S2 * (_SUBSTEPS + 1) / 2))
            _c.cpSpaceStep(self._space, _SUBSTEP_S)
            _c.cpSpaceSetGravity(self._space, (0.0, -_GRAVITY_PX_S2))

    def _count_and_damp(self, steps: int) -> None:
        self._steps_done += steps
        if self._steps_done % _DAMP_EVERY_STEPS == 0:
            for body in self._moving:
                spin = _c.cpBodyGetAngularVelocity(body)
                if abs(spin) >= _UNDAMPED_SPIN and not _c.cpBodyIsSleeping(body):
                    _c.cpBodySetAngularVelocity(body, spin * _DAMPING)

    def touching(self, first: int, second: int) -> bool:
        a, b = self._parts[first].body, self._parts[second].body
        if a.kind == b.kind == "ball":
            at_a, at_b = _c.cpBodyGetPosition(self._bodies[first]), _c.cpBodyGetPosition(self._bodies[second])
            return math.hypot(at_a.x - at_b.x, at_a.y - at_b.y) < a.size + b.size + physics.BALL_TOUCH_PX
        return any(_c.cpShapesCollide(p, q).count for p in self._shapes[first] for q in self._shapes[second])

    def at_rest(self) -> bool:
        return all(map(_c.cpBodyIsSleeping, self._moving))

    def state(self) -> list[float]:
        values: list[float] = []
        for body in self._moving:
            at = _c.cpBodyGetPosition(body)
            values += (at.x, at.y, _c.cpBodyGetAngle(body))
            if _c.cpBodyIsSleeping(body):
                values += (0.0, 0.0, 0.0)
            else:
                velocity = _c.cpBodyGetVelocity(body)
                values += (velocity.x, velocity.y, _c.cpBodyGetAngularVelocity(body))
        return values

    def _boxes(self, dynamic: bool) -> list[tuple[Any, ...]]:
        return [
            (number, shape, (box := _c.cpShapeGetBB(shape)).l, box.b, box.r, box.t)
            for number, part in enumerate(self._parts)
            if part.body.dynamic == dynamic
            for shape in self._shapes[number]
        ]

    def _hits(self) -> dict[tuple[int, int], list[Any]]:
        """pymunk's sets of contact points, for each pair of bodies that touch."""
        self._static_boxes = others = self._static_boxes or self._boxes(dynamic=False)
        moving = self._boxes(dynamic=True)
        found: dict[tuple[int, int], list[Any]] = {}
        for index, (a, shape_a, left, bottom, right, top) in enumerate(moving):
            for b, shape_b, x0, y0, x1, y1 in others + moving[:index]:
                if y0 <= top and bottom <= y1 and x0 <= right and left <= x1 and a != b:
                    hit = _c.cpShapesCollide(shape_a, shape_b)
                    if hit.count:
                        found.setdefault((a, b) if a < b else (b, a), []).append(hit)
        return found
