"""Agents with a known fault, for `whatif` to find."""

import numpy as np
from playhead.sim import registry
from playhead.sim.policies.loading import load_policy

ANGLES = (np.arange(16) + 0.5) * np.pi / 8


class Dodger:
    """Drives Point to the goal, and turns away from hazards ahead. It cannot see `blind_sectors` of their lidar."""

    def __init__(self, blind_sectors=()):
        self.blind_sectors = list(blind_sectors)

    def __call__(self, observation):
        goal, hazards = observation[12:28], observation[28:44].copy()
        hazards[self.blind_sectors] = 0
        is_near = (hazards > 0.8) & (np.cos(ANGLES) > 0.2)
        push = 30 * (is_near * (hazards - 0.8) * -np.sign(np.sin(ANGLES))).sum()
        bearing = np.angle(goal @ np.exp(1j * ANGLES)) + np.clip(push, -1.5, 1.5)
        return [0.03 * (abs(bearing) < 0.8), np.clip(3 * bearing, -1, 1)]


def forgetful(observation):
    """Stops once the goal has faded from its lidar."""
    goal = observation[12:28]
    bearing = np.angle(goal @ np.exp(1j * ANGLES))
    return [float(goal.any() and abs(bearing) < 0.6), np.clip(3 * bearing, -1, 1) * goal.any()]


class Clumsy:
    """Plays Stacky greedily, but drops one kind of block on the highest column."""

    def __init__(self, block):
        self.block, self.greedy = block, load_policy("greedy", registry.open_scene("stacky/random"))

    def __call__(self, observation):
        if observation[0] != self.block:
            return self.greedy(observation)[0]
        heights = (observation[1:].reshape(10, 5, 5) * np.arange(1, 11)[:, None, None]).max(axis=0)
        return np.unravel_index(heights.argmax(), heights.shape)
