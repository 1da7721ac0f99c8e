"""What scenes promise a replay, so that it can draw less: overlays that only add, still frames and shared views."""

import dataclasses
import functools

import numpy as np
import pytest
from playhead.sim import play, registry
from playhead.sim.core.view import LIGHT_BACKDROP, View

RUNS = {
    "phyre/nudge:000": "random",
    "phyre/dominoes:000": "best",
    "phyre/nudge:001,engine=box2d": "random",
    "stacky/random": "random",
    "fading/car-hard2": "random",
    "gym/Hopper-v5": "random",
}


@functools.cache
def sample(address):
    run = play(address, RUNS[address], seed=1)
    return registry.build(run.spec), run


def plain(value):
    """A drawing in a form that `==` compares bit for bit."""
    if dataclasses.is_dataclass(value):
        return {name: plain(field) for name, field in vars(value).items()}
    if isinstance(value, tuple | list):
        return [plain(each) for each in value]
    return value.tobytes() if isinstance(value, np.ndarray) else value


@pytest.mark.parametrize("address", RUNS)
def test_overlays_that_only_add_can_be_told_apart_in_one_drawing(address):
    scene, run = sample(address)
    names = [overlay.name for overlay in scene.describe().overlays if overlay.only_adds]
    seen = set()
    for frame in (0, run.last_frame // 20, run.last_frame // 2, run.last_frame):
        together = scene.draw(run, frame, View(overlays=dict.fromkeys(names, 0.8)))
        seen |= {item.overlay for item in together.items}
        for on in ({}, *({name: 0.8} for name in names)):
            alone = scene.draw(run, frame, View(overlays=on))
            items = tuple(item for item in together.items if item.overlay in ("", *on))
            assert plain(alone) == plain(dataclasses.replace(together, items=items, legend=alone.legend)), (frame, on)
    assert len(seen) > 1


@pytest.mark.parametrize("address", ["phyre/nudge:000", "phyre/nudge:001,engine=box2d"])
def test_a_still_frame_looks_like_the_one_before(address):
    scene, run = sample(address)
    is_still = scene.still_frames(run)
    view = View(overlays={overlay.name: 0.8 for overlay in scene.describe().overlays if overlay.only_adds})
    ends = np.flatnonzero(np.diff(is_still, append=False)).reshape(-1, 2)
    assert is_still.mean() > 0.3
    for last_moving, last_still in ends.tolist():
        for frame in (last_moving + 1, (last_moving + last_still) // 2, last_still):
            assert plain(scene.draw(run, frame, view)) == plain(scene.draw(run, last_moving, view)), frame


@pytest.mark.parametrize("address", ["fading/car-hard2", "stacky/random"])
def test_views_drawn_together_are_those_drawn_alone(address):
    scene, run = sample(address)
    frame = run.last_frame // 2 + 0.5
    views = [
        View(),
        View(overlays={"fading": 1.0, "cells": 1.0}),
        View(camera=scene.describe().cameras[-1], colour_blind=True),
        View(look="studio"),
        View(look="studio", backdrop=LIGHT_BACKDROP),
    ]
    assert plain(scene.draw_views(run, frame, views)) == plain([scene.draw(run, frame, view) for view in views])
