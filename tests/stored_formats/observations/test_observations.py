"""Agents see the same pixels as in release 1.0.0, whose `images()` and `grids()` are in the stored file."""

from pathlib import Path

import gymnasium
import numpy as np
from films import render
from playhead.renderers.gl.offscreen import gl_info
from playhead.sim import registry

STORED = Path(__file__).with_name("observations-v1.npz")


def driver():
    return "{renderer} {version}".format(**gl_info())


def images():
    for robot in ("Point", "Car", "Racecar", "Doggo", "Ant"):
        with gymnasium.make(f"playhead/{robot}FadingHard2Vision-v0") as env:
            env.reset(seed=3)
            for _ in range(12):  # By now the objects have begun to fade.
                observation = env.step(np.zeros(env.action_space.shape))[0]
            yield robot, observation["vision"]


def grids():
    for name in ("lever", "nudge"):
        scene = registry.open_scene(f"phyre/{name}:000")
        scene.reset(0)
        yield name, scene.observe()


def test_image_observations_are_unchanged_after_a_film_was_drawn(tmp_path):
    render("fading/car-easy2", "--look", "studio", "--size", "256x256", "--samples", 1, "-o", tmp_path / "film.png")
    with np.load(STORED) as stored:
        # Another driver may round differently, and fill an edge's pixels differently.
        allowed = 0.0 if stored["driver"] == driver() else 0.5
        for name, image in images():
            assert np.abs(image.astype(int) - stored[name]).mean() <= allowed, name


def test_phyre_grids_are_unchanged():
    with np.load(STORED) as stored:
        for name, grid in grids():
            np.testing.assert_array_equal(grid, stored[name], strict=True)
