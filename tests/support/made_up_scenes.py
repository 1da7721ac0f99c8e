"""Seeded PHYRE scenes that no template has: polygons of 3 to 8 corners, bodies of many parts, piles and overlaps."""

import math
import random

from playhead.sim.phyre import Ball, Task, ball, bar, jar
from playhead.sim.phyre.world.bodies import Polygon, make_body, standing_sticks


def _polygon(rng, size_px, offset_px=(0, 0)):
    """Corners on a circle, rounded, so that no platform's sine changes the scene."""
    count = rng.randint(3, 8)
    angles = [math.tau * (index + rng.uniform(-0.2, 0.2)) / count for index in range(count)]
    corners = ((offset_px[0] + size_px * math.cos(a), offset_px[1] + size_px * math.sin(a)) for a in angles)
    return Polygon(tuple((round(x, 2), round(y, 2)) for x, y in corners))


def _body(rng, size_px, dynamic):
    x, y, angle = rng.uniform(10, 246), rng.uniform(10, 246), rng.choice([0.0, rng.uniform(-7, 7)])
    size_px *= rng.uniform(0.4, 1)
    kind = rng.randrange(6)
    if kind == 0:
        return ball(x, y, size_px, dynamic=dynamic)
    if kind == 1:
        return bar(x, y, 5 * size_px, angle=angle, dynamic=dynamic)
    if kind in (2, 3):
        made = (jar if kind == 2 else standing_sticks)(x, y, 3 * size_px)
        shapes = tuple(Polygon(tuple((round(a, 2), round(b, 2)) for a, b in s.vertices)) for s in made.shapes)
        return make_body("polygon", x, y, angle, dynamic, shapes)
    offsets = [(rng.uniform(-size_px, size_px), rng.uniform(-size_px, size_px)) for _ in range(rng.randint(1, 4))]
    return make_body("polygon", x, y, angle, dynamic, tuple(_polygon(rng, size_px, offset) for offset in offsets))


def made_up_task(seed, count=None):
    """A task of `count` bodies, or a few. They may start inside one another."""
    rng = random.Random(seed)
    count = count or rng.randint(2, 12)
    size_px = 16 if count < 50 else 5
    bodies = [_body(rng, size_px, index == 0 or rng.random() < 0.6) for index in range(count)]
    return Task.build(f"made-up:{seed}", bodies, (0, 1), engine="box2d")


def made_up_balls(seed, count):
    rng = random.Random(-seed - 1)
    return [Ball(rng.randint(20, 236), rng.randint(20, 236), rng.randint(2, 20)) for _ in range(count)]
