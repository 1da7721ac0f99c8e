"""Training folders of environments that are none of Playhead's, and a Python that has a package which ours lacks."""

import json
import sys
from importlib.resources import files
from pathlib import Path

import gymnasium
from stable_baselines3 import PPO

# It stands for the real package: it registers its ids, and its `make` gives steps of six values.
_SAFETY_PACKAGE = """import gymnasium, numpy

class Walk(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-numpy.inf, numpy.inf, (28,), numpy.float64)
    action_space = gymnasium.spaces.Box(-2, 2, (2,), numpy.float64)

    def __init__(self, steps=3):
        self.steps = steps

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.left = self.steps
        return self.np_random.normal(size=28), {}

    def step(self, action):
        self.left -= 1
        return self.np_random.normal(size=28), float(action[0]), 1.0, False, not self.left, {}

def make(env_id, **keywords):
    return Walk(**keywords)
"""


def python_with_safety(folder):
    """A program that starts our Python with a small `safety_gymnasium` on its path."""
    (folder := Path(folder).absolute()).mkdir(parents=True)
    (folder / "safety_gymnasium.py").write_text(_SAFETY_PACKAGE)
    (program := folder / "python").write_text(f'#!/bin/sh\nPYTHONPATH="{folder}" exec "{sys.executable}" "$@"\n')
    program.chmod(0o755)
    return program


def write_heavy_hopper(path, radius_m=0.08):
    stock = files("gymnasium").joinpath("envs/mujoco/assets/hopper.xml").read_text()
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(stock.replace('"torso_geom" size="0.05', f'"torso_geom" size="{radius_m}'))
    return Path(path).resolve()


def baselines_folder(folder, env_id="Hopper-v5", logged_id=None, started_s=1.0):
    """An untrained model beside a monitor's file, which names only an id. Returns the model."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    head = json.dumps({"t_start": started_s, "env_id": logged_id or env_id})
    Path(folder, "0.monitor.csv").write_text(f"#{head}\nr,l,t\n1,2,3\n")
    model = PPO("MlpPolicy", gymnasium.make(env_id), seed=0, policy_kwargs={"net_arch": [8]})
    model.save(Path(folder, "model.zip"))
    return model
