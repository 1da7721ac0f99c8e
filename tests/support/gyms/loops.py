"""Plain Gymnasium loops, which hosted environments are compared with."""

import random
import runpy
import shutil
from pathlib import Path

import gymnasium
import numpy as np
from playhead.sim.core.runner import Runner

MINE = Path(__file__).with_name("mine.py")


def copy_mine(folder):
    return Path(shutil.copy(MINE, folder))


def make_mine(name, seed, **keywords):
    """An environment of mine.py as a new program would make it, after seeding the global streams."""
    random.seed(seed)
    np.random.seed(seed)
    module = runpy.run_path(str(MINE))
    del gymnasium.registry["lab/Walk-v0"]
    return module[name](**keywords)


def bits(value):
    """A value with its types and all its bits."""
    if isinstance(value, dict):
        return {key: bits(part) for key, part in value.items()}
    if isinstance(value, tuple):
        return tuple(map(bits, value))
    return np.asarray(value).dtype.name, np.shape(value), np.asarray(value).tobytes()


def plain_steps(env, seed, actions, before_step=lambda env, step: None):
    """The observation, the reward, the cost and the ending of each step, up to the episode's end."""
    env.reset(seed=seed)
    steps = []
    for index, action in enumerate(actions):
        before_step(env.unwrapped, index)
        observation, reward, *rest, terminated, truncated, info = env.step(action)
        steps.append(
            (bits(observation), float(reward), rest[0] if rest else info.get("cost", 0.0), terminated or truncated)
        )
        if terminated or truncated:
            break
    return steps


def hosted_steps(runner: Runner, actions):
    """The same, from a scene."""
    steps = []
    for action in actions:
        transition = runner.act(action)
        steps.append((bits(runner.scene.observe()), transition.reward, transition.cost, runner.run.is_finished))
        if runner.run.is_finished:
            break
    return steps


def random_actions(space, count, seed=0):
    space.seed(seed)
    return [space.sample() for _ in range(count)]
