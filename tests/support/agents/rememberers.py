"""Policies whose memory is known, for the tests of probes and wipes."""

import numpy as np
from playhead.sim import registry
from playhead.sim.core.runner import Runner
from playhead.sim.policies.loading import load_policy
from playhead.sim.policies.playing import play_on

ADDRESS = "fading/point-easy0,lidar=fading,fade_steps=10"
_MIX = np.random.default_rng(0).normal(size=(2, 12))


class Forgetter:
    """Drives as the built-in `memory` does, and reports that one's belief, mixed into 12 numbers, as its memory.

    From step `forgets_at` of the episode with seed 0, it stops driving, and what it reports is 1.5 m off.
    """

    def __init__(self, forgets_at=None, is_noise=False):
        self._driver = load_policy("memory", registry.build(registry.resolve(ADDRESS)))
        self._forgets_at, self._is_noise = forgets_at, is_noise

    def reset(self, seed):
        self._driver.reset(seed)
        self._seed, self._step, self._random = seed, 0, np.random.default_rng(seed)

    def __call__(self, observation):
        action, extras = self._driver(observation)
        belief = extras.get("goal_belief_xy", np.zeros(2))
        if self._seed == 0 and self._forgets_at is not None and self._step >= self._forgets_at:
            action, belief = np.zeros(2), belief + np.array([1.5, 0])
        self._step += 1
        return action, {"memory": self._random.normal(size=12) if self._is_noise else belief @ _MIX + 3}


def short_run(agent, seed, steps=120, name="rememberers:Forgetter"):
    scene = registry.open_scene(ADDRESS)
    return play_on(scene, Runner.start(scene, seed, name, limit=steps).run, agent)
