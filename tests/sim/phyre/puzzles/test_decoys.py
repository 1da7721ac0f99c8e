"""What a player tries first on the puzzles that have a decoy is allowed, and fails."""

import numpy as np
import pytest
from playhead.sim.phyre.puzzles.build import TEMPLATES, set_file
from playhead.sim.phyre.puzzles.collection import load
from playhead.sim.phyre.world.actions import Ball, from_pixels
from playhead.sim.phyre.world.judge import verdicts
from playhead.sim.phyre.world.physics import MAX_STEPS, STEPS_PER_S
from playhead.sim.phyre.world.simulation import NOT_SOLVED, roll_out, simulate

GREEN, TARGET, SEAT = range(3)

# For each approach: the body that it is measured from, and the ball's offset and radius on an unmirrored board.
APPROACHES = {
    "musical-chairs": {"hurry green": (GREEN, 12, 50, 14)},
    "flagpole": {"topple it": (GREEN, 12, 100, 14), "use the grey ball": (GREEN, 42, 90, 12)},
    "courtyard": {"a pivot between the stones": (GREEN, 33, -29, 12), "more weight": (GREEN, 108, 40, 22)},
    "toll-road": {"a slow ball": (GREEN, 97, 62, 31), "a big backboard": (GREEN, 123, 46, 30)},
    "pier": {"push green": (GREEN, -10, 13, 7), "a run-up": (GREEN, -84, 20, 25)},
    "chimney": {"a bumper": (GREEN, 8, -100, 30), "a ball from the hill": (GREEN, -44, -50, 12)},
    "ski-jump": {"a backboard": (SEAT, -8, 56, 24), "a brake": (GREEN, 72, -58, 9)},
    "moat": {"a bridge": (TARGET, -50, 100, 23), "a backstop": (TARGET, 0, 90, 20)},
    "hillside": {
        "shoot green across": (GREEN, 14, 130, 14),
        "clip green": (GREEN, -22, 12, 12),
        "fill the hole with the stone": (GREEN, -18, 120, 16),
    },
    "canyon": {"wait on the roof": (GREEN, 32, 45, 12), "only hurry green": (GREEN, 24, 10, 10)},
}


@pytest.mark.parametrize("name", [t.name for t in TEMPLATES if set_file(t).startswith("second_thoughts/")])
def test_tempting_approaches_fail_on_every_variant(name):
    for number in range(10):
        task, side = load(f"{name}:{number:03d}"), (-1) ** number
        for approach, (index, across, up, radius) in APPROACHES[name].items():
            body = task.bodies[(*task.goal, -1)[index]]
            action = from_pixels(np.rint([[(body.x + side * across, body.y + up, radius)]]))
            assert verdicts(task, action)[0] == NOT_SOLVED, (task.id, approach)


@pytest.mark.parametrize(("name", "spare_s"), [("toll-road", 4), ("chimney", 2), ("hillside", 2.5)])
def test_stored_solutions_leave_time_for_a_slower_one(name, spare_s):
    for number in range(10):
        task = load(f"{name}:{number:03d}")
        assert simulate(task, task.solution).steps < MAX_STEPS - spare_s * STEPS_PER_S, task.id


def test_a_pebble_dropped_on_the_lip_of_the_moat_bounces():
    task = load("moat:004")
    land = task.bodies[-1]
    corners = {corner for shape in land.shapes for corner in land.to_scene(shape.vertices)}
    lip_x, lip_y = max((corner for corner in corners if 140 < corner[0] < 170), key=lambda corner: corner[1])
    for x in range(int(lip_x) - 1, int(lip_x) + 2):
        heights = roll_out(task, [Ball(x, 200, 3)]).poses[:, -1, 1]
        assert heights[np.argmax(np.diff(heights) > 0)] > lip_y, x
