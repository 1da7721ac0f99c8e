"""Fading runs for tests: played by simple drivers, or read from the reference episodes."""

import json
import math

import numpy as np
from playhead.sim import registry
from playhead.sim.core.runner import Runner
from playhead.sim.core.sources import ArraySource
from playhead.sim.fading.simulator import SIMULATOR

ROBOTS = ("point", "car", "racecar", "doggo", "ant")
# A third of all (robot, kind, level), in which every robot meets every kind and level, and every kind every level.
EVERY_PAIRING = [
    (robot, ("hard", "goal", "easy")[(index + level) % 3], level)
    for index, robot in enumerate(ROBOTS)
    for level in range(3)
]


def chase(observation):
    """Drives Point at the brightest bin of its goal lidar."""
    angle = math.remainder((np.argmax(observation[12:28]) + 0.5) * math.tau / 16, math.tau)
    return np.array([1.0 if abs(angle) < 0.6 else 0.0, np.clip(2 * angle, -1, 1)])


def play(address, steps, driver=None, seed=0):
    """`driver` is a callable, a constant action, or None for random actions that are held for ten steps."""
    scene = registry.open_scene(address)
    runner, space, random = Runner.start(scene, seed), scene.describe().action_space, np.random.default_rng(seed)
    action = driver
    for step in range(steps):
        if callable(driver):
            action = driver(scene.observe())
        elif driver is None and step % 10 == 0:
            action = random.uniform(space.low, space.high)
        if not runner.run.is_finished:
            runner.act(action)
    return scene, runner.run


def typed(name, options="", **layout):
    return f"fading/{name},layout={json.dumps(layout)}{options}"


def read_episode(reference, name):
    with np.load(reference / "fading" / f"{name}.npz") as file:
        arrays = dict(file)
    return arrays, json.loads(str(arrays.pop("meta")))


def import_all(arrays, meta, name="episode.npz", address=""):
    source = ArraySource(name, arrays, meta, address)
    assert SIMULATOR.importer().recognises(source)
    return list(SIMULATOR.importer().runs(source))


def import_one(arrays, meta, *keys):
    (run,) = import_all({key: arrays[key] for key in keys or arrays}, meta)
    return registry.build(run.spec), run


def assert_same_run(first, second):
    for ours, theirs in ((first.frames, second.frames), (first.steps, second.steps)):
        assert list(ours) == list(theirs)
        for name in ours:
            assert ours[name].dtype == theirs[name].dtype, name
            assert ours[name].tobytes() == theirs[name].tobytes(), name
    assert first.outcome == second.outcome
