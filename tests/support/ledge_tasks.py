"""A tiny PHYRE problem: a green ball on a ledge must be knocked towards whichever side of the floor is purple."""

from playhead.sim.phyre.world.bodies import ball, bar
from playhead.sim.phyre.world.task import Task


def ledge_task(index):
    x, y, side = 80 + 37 * index % 96, 50 + 23 * index % 50, (-1, 1)[index % 2]
    green = ball(x, y + 2.56 + 12, 12)
    left, right = bar(x / 2, 2.56, x), bar((256 + x) / 2, 2.56, 256 - x)
    bodies = [green, left, right, bar(x, y, 16), bar(x, y / 2, y, angle=1.5708)]
    return Task.build(f"ledge:{index:03}", bodies, (green, left if side < 0 else right), engine="box2d")
