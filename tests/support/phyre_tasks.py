"""Small PHYRE tasks whose outcomes can be worked out on paper, and readers of the reference data."""

import json
from functools import cache

from playhead.sim.core.runner import Runner
from playhead.sim.phyre import Task, ball, bar, to_action
from playhead.sim.phyre.scene import PhyreScene
from playhead.sim.phyre.specs import spec_of
from playhead.sim.phyre.world.bodies import WALLS, Body, Circle, Polygon

ENGINES = ["box2d", "pymunk"]
KNOCK = (108, 160, 10)  # Knocks the shelf's ball off to the right.
MISS = (30, 100, 10)


def shelf(engine="pymunk", tier="ball"):
    """A green ball (body 6) rests on a short shelf (5), above a purple floor (4)."""
    floor, green = bar(128, 2.56, 256), ball(120, 110.6, 8)
    return Task.build("shelf", [floor, bar(120, 100, 16), green], (green, floor), engine=engine, tier=tier)


def drop(engine, height_px):
    """A green ball that falls `height_px` onto the purple floor by itself."""
    floor, green = bar(128, 2.56, 256), ball(128, 13.12 + height_px, 8)
    return Task.build("drop", [floor, green], (green, floor), engine=engine)


def sealed(engine="pymunk"):
    """A wall from floor to ceiling parts the goal bodies."""
    green, purple = ball(40, 8, 8), bar(220, 2.56, 40)
    return Task.build(
        "sealed", [bar(2.56, 128, 5), bar(128, 128, 20, thickness=256), green, purple], (2, 3), engine=engine
    )


def ledge_task(index):
    """A green ball on a ledge must be knocked towards whichever side of the floor is purple."""
    x, y, side = 80 + 37 * index % 96, 50 + 23 * index % 50, (-1, 1)[index % 2]
    green = ball(x, y + 2.56 + 12, 12)
    left, right = bar(x / 2, 2.56, x), bar((256 + x) / 2, 2.56, 256 - x)
    bodies = [green, left, right, bar(x, y, 16), bar(x, y / 2, y, angle=1.5708)]
    return Task.build(f"ledge:{index:03}", bodies, (green, left if side < 0 else right), engine="box2d")


def attempt(task, *balls):
    """A scene and the run of one attempt, with balls in pixels."""
    runner = Runner.start(PhyreScene(spec_of(task)))
    runner.act(to_action(balls))
    return runner.scene, runner.run


@cache
def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@cache
def reference_tasks(reference, engine="box2d"):
    """By id, read without our archive."""
    kinds = {"ball": "ball", "bar": "bar", "jar": "jar"}
    tasks = {}
    for row in lines(reference / "phyre/tasks.jsonl"):
        bodies = [
            Body(
                kinds.get(b["kind"], "sticks"),
                *(b[key] for key in ("x", "y", "angle", "dynamic")),
                tuple(
                    Circle(s["radius"]) if "radius" in s else Polygon(tuple(map(tuple, s["vertices"])))
                    for s in b["shapes"]
                ),
                b["diameter"],
            )
            for b in row["bodies"][4:]
        ]
        goal = row["goal"]["body1"], row["goal"]["body2"]
        tasks[row["task_id"]] = Task(row["task_id"], WALLS + tuple(bodies), goal, row["tier"], engine)
    return tasks
