"""Small environments, as a user might write them. Tests copy this file into their folder."""

import itertools
import os
import random
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium import spaces

with Path("pids").open("a") as pids:  # So that a test can tell whether this file has been run, and where.
    print(os.getpid(), file=pids)

WIND = np.random.default_rng(7)


class Walk(gymnasium.Env):
    """A point on a line, which every kind of random stream disturbs. `noise` adds one more."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012
    action_space = spaces.Box(-1, 1, (2,), np.float32)
    observation_space = spaces.Box(-np.inf, np.inf, (3,), np.float64)
    steps_ever = 0

    def __init__(self, noise="none", fault="none", render_mode=None):
        self.noise, self.fault, self.render_mode = noise, fault, render_mode
        self.state = np.zeros(3)
        self.counter = itertools.count() if noise == "iterator" else None

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state[:], self.steps = self.np_random.normal(size=3), 0
        os.environ["HIDDEN_COUNT"] = "0"
        return self.state, {}

    def step(self, action):
        self.steps += 1
        Walk.steps_ever += 1
        if self.steps == 4:
            self.fail()
        streams = self.np_random.normal() + np.random.normal() + random.random() + WIND.normal()
        self.state += [action[0] + 0.1 * streams, action[1] + self.more_noise(), 0.01 * Walk.steps_ever]
        info = {"cost": float(self.state[0] > 0), "speed": {"x": action[0]}, "name": "text"}
        if self.steps == 3:
            info["is_success"] = True
        return self.state, 0.1 * np.sum(np.square(action)), False, False, info

    def more_noise(self):
        if self.noise == "iterator":
            return next(self.counter) / 100
        if self.noise == "hidden":  # State that no walk of the objects can find.
            os.environ["HIDDEN_COUNT"] = str(int(os.environ["HIDDEN_COUNT"]) + 1)
            return int(os.environ["HIDDEN_COUNT"]) / 100
        return os.urandom(4)[0] / 255 if self.noise == "unseeded" and self.steps > 12 else 0.0

    def fail(self):
        print("about to fail:", self.fault) if self.fault != "none" else None
        if self.fault == "raise":
            raise ValueError("the wheel came off")
        if self.fault == "exit":
            sys.exit(3)
        if self.fault == "crash":
            os.abort()
        if self.fault == "hang":
            time.sleep(60)

    def render(self):
        """Its top left pixel is the step. Rendering uses up random numbers, and counts as a step."""
        with Path("renders").open("a") as renders:
            renders.write(".")
        picture = np.full((20, 30, 3), self.steps, np.uint8)
        picture[-1] = self.np_random.integers(255), np.random.randint(255), 0
        Walk.steps_ever += 1
        return picture


def wrapped(**keywords):
    env = gymnasium.wrappers.NormalizeReward(gymnasium.wrappers.TimeLimit(Walk(**keywords), 30))
    return gymnasium.wrappers.FrameStackObservation(gymnasium.wrappers.NormalizeObservation(env), 2)


gymnasium.register("lab/Walk-v0", Walk, max_episode_steps=30)


class Parts(gymnasium.Env):
    """Every kind of space, six values a step, and no rendering. Its observation holds the action that it was given."""

    action_space = spaces.Dict(
        move=spaces.Box(-1, 1, (2,), np.float32),
        rest=spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiDiscrete([2, 5]), spaces.MultiBinary(3)]),
    )
    observation_space = spaces.Dict(last=action_space, steps=spaces.Discrete(99), mission=spaces.Text(9))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        last = {"move": np.zeros(2, np.float32), "rest": (0, np.zeros(2, np.int64), np.zeros(3, np.int8))}
        return {"last": last, "steps": 0, "mission": "go"}, {}

    def step(self, action):
        self.steps += 1
        choice, *others = action["rest"]
        last = {"move": action["move"], "rest": (int(choice), *others)}
        reward, cost = action["move"].sum() * 0.1, self.np_random.random()
        return {"last": last, "steps": self.steps, "mission": "go"}, reward, cost, self.steps == 12, False, {}
