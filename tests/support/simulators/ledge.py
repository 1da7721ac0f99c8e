"""A made-up simulator whose answers can be worked out by hand, in every kind of action space.

A walker drifts 1/8 a step towards a ledge at 4, so it falls at frame 32. Braking moves it back by 1/8 instead, but not
once it is past 3, where the slope begins. Time is up after 100 steps.
"""

import numpy as np
from gymnasium import spaces
from playhead.sim import plugin, registry

# Each space, the action that does nothing, and which actions brake.
SPACES = {
    "box": (spaces.Box(-1, 1, (1,), np.float64), [0.0], lambda action: action[0] < -0.5),
    "wide": (spaces.Box(-1, 1, (3, 4), np.float64), np.zeros((3, 4)), lambda action: action[2, 1] < -0.5),
    "unbounded": (spaces.Box(-np.inf, np.inf, (2,), np.float64), [0.0, 0.0], lambda action: action[1] > 0.5),
    "discrete": (spaces.Discrete(5, start=-2), 0, lambda action: action == -2),
    "multi": (spaces.MultiDiscrete([3, 4], start=[1, 0]), [1, 0], lambda action: action[0] == 3),
    "binary": (spaces.MultiBinary(5), [0] * 5, lambda action: action[3] == 1),
}


class LedgeScene(plugin.DebuggableScene):
    def __init__(self, spec):
        self.spec, self.state = spec, np.zeros(2)
        self.space, _, self.brakes = SPACES[spec.address.removeprefix("ledge/")]

    def describe(self):
        fields = plugin.Field("place (m)", 0, 1), plugin.Field("clock", 1, 2)
        observations = spaces.Box(-np.inf, np.inf, (2,), np.float64)
        return plugin.SceneInfo(self.spec, "Ledge", "Stay.", 0.1, self.space, observations, observation_fields=fields)

    def reset(self, seed):
        self.state = np.zeros(2)
        return {"state": self.state.copy()}

    def act(self, action):
        assert action.astype(self.space.dtype) in self.space, action
        self.state += (-1 / 8 if self.brakes(action) and self.state[0] <= 3 else 1 / 8, 1)
        outcome = "truncated" if self.state[1] >= 100 else "unfinished"
        return plugin.Transition(
            {"state": self.state[None].copy()}, 1.0, 0.0, "terminated" if self.state[0] >= 4 else outcome
        )

    def failure_in(self, transition):
        return "fall" if transition.outcome == "terminated" else ""

    def restore(self, run, frame):
        self.state = self.recall(run, frame)

    def observe(self):
        return self.state.copy()

    def recall(self, run, frame):
        return run.frames["state"][frame].copy()

    def draw(self, run, frame, view):
        walker = plugin.Discs(run.frames["state"][int(frame)][None].copy(), np.ones(1), np.ones((1, 4)))
        return plugin.Drawing2D((walker,), (0, 0, 4, 100))


def install(monkeypatch, scene=LedgeScene):
    """Makes `ledge/SPACE` an address in this process."""

    class Ledge(plugin.Simulator):
        name = title = "ledge"

        def catalogue(self):
            return []

        def resolve(self, name, options):
            return plugin.SceneSpec("ledge", f"ledge/{name}")

        def build(self, spec):
            return scene(spec)

    monkeypatch.setitem(registry.simulators(), "ledge", Ledge())


def idle(space):
    return lambda observation: SPACES[space][1]
