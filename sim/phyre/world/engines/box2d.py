"""Box2D, set up as PHYRE sets it up.

This calls the binding's compiled functions directly: its Python layer costs more than the physics of a small world.
"""

import math
import operator
import warnings
from collections import deque
from collections.abc import Sequence
from functools import lru_cache
from importlib import import_module
from itertools import cycle, repeat, starmap
from typing import Any

import numpy as np

from .. import physics
from ..actions import Ball
from ..bodies import Body, Circle, Shape
from ..physics import PX_PER_M, STEPS_PER_S, Contact

with warnings.catch_warnings():
    # Its import warns about SWIG's own types, and crashes if warnings are errors.
    warnings.simplefilter("ignore", DeprecationWarning)
    _b2: Any = import_module("Box2D")
    _c: Any = import_module("Box2D._Box2D")

_POSITION_ITERATIONS = 20
_call: Any = operator.call
_x, _y = _c.b2Vec2_x_get, _c.b2Vec2_y_get
_STATE_READERS = (_x, _y, _c.b2Body___GetAngle, _x, _y, _c.b2Body___GetAngularVelocity)
_STATE_SCALES = (PX_PER_M, PX_PER_M, 1.0) * 2


def _metres(pixels: float) -> float:
    return float(np.float32(pixels)) / PX_PER_M


def _fixture(shape: Shape) -> tuple[Any, Any]:
    """A fixture definition, and the shape that it points to but does not keep alive."""
    if isinstance(shape, Circle):
        made = _b2.b2CircleShape(radius=_metres(shape.radius))
    else:
        made = _b2.b2PolygonShape(vertices=[(_metres(x), _metres(y)) for x, y in shape.vertices])
    material = {"density": physics.DENSITY_KG_M2, "friction": physics.FRICTION, "restitution": physics.RESTITUTION}
    definition = _b2.b2FixtureDef(shape=made, **material)
    made.thisown = True  # The assignment above disowned it, and nothing else would ever free it.
    return definition, made


@lru_cache(maxsize=64)
def _ball_fixture(radius: float) -> tuple[Any, Any]:
    return _fixture(Circle(radius))


def _definition(x: float, y: float, angle: float, dynamic: bool) -> Any:
    definition = _b2.b2BodyDef()
    _c.b2BodyDef_position_set(definition, (_metres(x), _metres(y)))
    _c.b2BodyDef_angle_set(definition, angle)
    _c.b2BodyDef_angularDamping_set(definition, physics.ANGULAR_DAMPING_PER_S)
    _c.b2BodyDef_type_set(definition, _b2.b2_dynamicBody if dynamic else _b2.b2_staticBody)
    return definition


class Blueprint:
    def __init__(self, bodies: Sequence[Body]) -> None:
        self.parts = [(_definition(b.x, b.y, b.angle, b.dynamic), [_fixture(s) for s in b.shapes]) for b in bodies]
        self.moving = [index for index, body in enumerate(bodies) if body.dynamic]
        self.radii = [b.size if b.kind == "ball" else None for b in bodies]


class Box2DWorld:
    def __init__(self, blueprint: Blueprint) -> None:
        self._world = world = _b2.b2World(gravity=(0.0, -physics.GRAVITY_M_S2))
        self._step_arguments = (world, 1 / STEPS_PER_S, physics.VELOCITY_ITERATIONS, _POSITION_ITERATIONS)
        self._radii = blueprint.radii
        self._bodies: list[Any] = []
        create_body, create_fixture = _c.b2World___CreateBody, _c.b2Body___CreateFixture
        for definition, fixtures in blueprint.parts:
            body = create_body(world, definition)
            for fixture, _ in fixtures:
                create_fixture(body, fixture)
            self._bodies.append(body)
        self._moving = [self._bodies[index] for index in blueprint.moving]
        self._sources: list[Any] = []
        self._numbers: dict[int, int] = {}

    def add_ball(self, ball: Ball) -> None:
        body = _c.b2World___CreateBody(self._world, _definition(ball.x, ball.y, 0.0, True))
        _c.b2Body___CreateFixture(body, _ball_fixture(ball.radius)[0])
        self._bodies.append(body)
        self._moving.append(body)

    def push(self, row: int, change_px_s: tuple[float, float]) -> None:
        body = self._moving[row]
        body.linearVelocity += [change / PX_PER_M for change in change_px_s]
        body.awake = True

    def step(self, count: int) -> None:
        deque(starmap(_c.b2World_Step, repeat(self._step_arguments, count)), maxlen=0)

    def touching(self, first: int, second: int) -> bool:
        a, b = self._bodies[first], self._bodies[second]
        radius_a, radius_b = self._radii[first], self._radii[second]
        if radius_a and radius_b:
            at_a, at_b = _c.b2Body___GetPosition(a), _c.b2Body___GetPosition(b)
            distance = PX_PER_M * math.hypot(_x(at_a) - _x(at_b), _y(at_a) - _y(at_b))
            return distance < radius_a + radius_b + physics.BALL_TOUCH_PX
        edge = _c.b2Body___GetContactList_internal(a)
        while edge is not None:
            if _c.b2ContactEdge_other_get(edge).this == b.this and _c.b2Contact___IsTouching(
                _c.b2ContactEdge_contact_get(edge)
            ):
                return True
            edge = _c.b2ContactEdge_next_get(edge)
        return False

    def at_rest(self) -> bool:
        return not any(map(_c.b2Body___IsAwake, self._moving))

    def state(self) -> list[float]:
        for body in self._moving[len(self._sources) // 6 :]:
            # These two are live views into the body.
            at, velocity = _c.b2Body___GetPosition(body), _c.b2Body___GetLinearVelocity(body)
            self._sources += (at, at, body, velocity, velocity, body)
        return list(map(operator.mul, map(_call, cycle(_STATE_READERS), self._sources), cycle(_STATE_SCALES)))

    def step_with_contacts(self) -> list[Contact]:
        self.step(1)
        return self._contacts()

    def _contacts(self) -> list[Contact]:
        if len(self._numbers) != len(self._bodies):
            self._numbers = {int(body.this): number for number, body in enumerate(self._bodies)}
            self._manifold = _b2.b2WorldManifold()
        found: list[Contact] = []
        contact = _c.b2World___GetContactList_internal(self._world)
        while contact is not None:
            if _c.b2Contact___IsTouching(contact):
                a = self._numbers[int(_c.b2Fixture___GetBody(_c.b2Contact___GetFixtureA(contact)).this)]
                b = self._numbers[int(_c.b2Fixture___GetBody(_c.b2Contact___GetFixtureB(contact)).this)]
                _c.b2Contact___GetWorldManifold_internal(contact, self._manifold)
                count = _c.b2Manifold_pointCount_get(_c.b2Contact___GetManifold(contact))
                for x, y in self._manifold.points[:count]:
                    found.append((min(a, b), max(a, b), PX_PER_M * x, PX_PER_M * y))
            contact = _c.b2Contact___GetNext(contact)
        return found
