"""A fourth simulator. It gets the timeline, branches, experiments, recordings and video with no change to Playhead.

pip install ./examples/fourth_simulator
playhead lander/moon --agent best
playhead hunt lander/moon --agent random -o crashes.playhead
playhead whatif crashes.playhead
python -c "from playhead.sim import plugin; plugin.check_contract('lander/moon')"
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray
from playhead.sim import InputError, Run, plugin

Array = NDArray[np.float64]

STEP_S = 1 / 20
GRAVITY_M_S2 = np.array([0.0, -1.6])
THRUST_M_S2 = 4.0
GOAL = "Land on the green pad at under 1 m/s."
HULL_M = np.array([(-0.5, 0.0), (0.5, 0.0), (0.3, 0.9), (-0.3, 0.9)])
GROUND_AND_PAD_M = np.array([[(-half, -1), (half, -1), (half, 0), (-half, 0)] for half in (12.0, 1.5)])
TRAIL = plugin.Overlay("trail", "Trail", "The path so far.", is_default=True, tells_story=True, only_adds=True)


class LanderScene(plugin.DebuggableScene):
    """The state is x, y and their speeds. A frame holds all of it exactly, so no checkpoint is needed."""

    def __init__(self, spec: plugin.SceneSpec) -> None:
        self.spec = spec
        self.state = np.zeros(4)

    def describe(self) -> plugin.SceneInfo:
        spaces = Box(-1.0, 1.0, (2,), np.float64), Box(-np.inf, np.inf, (4,), np.float64)
        fields = plugin.Field("position (m)", 0, 2), plugin.Field("velocity (m/s)", 2, 4)
        return plugin.SceneInfo(
            self.spec,
            "Moon lander",
            GOAL,
            STEP_S,
            *spaces,
            action_names=("thrust x", "thrust y"),
            observation_fields=fields,
            overlays=(TRAIL,),
        )

    def reset(self, seed: int) -> dict[str, Array]:
        self.state = np.random.default_rng(seed).uniform((-8, 8, -1, -1), (8, 10, 1, 0))
        return {"state": self.state.copy()}

    def act(self, action: Array) -> plugin.Transition:
        if not np.isfinite(action).all():
            raise InputError(f"The thrust is {action}. Give two numbers from -1 to 1.")
        self.state[2:] += (THRUST_M_S2 * np.clip(action, -1, 1) + GRAVITY_M_S2) * STEP_S
        self.state[:2] += self.state[2:] * STEP_S
        x, y, *velocity = self.state
        frames = {"state": self.state[None].copy()}
        if 0 < y < 12.5 and abs(x) < 12:
            return plugin.Transition(frames)
        has_landed = y <= 0 and abs(x) < 1.5 and np.hypot(*velocity) < 1
        return plugin.Transition(frames, float(has_landed), outcome="solved" if has_landed else "unsolved")

    def failure_in(self, transition: plugin.Transition) -> str:
        """This is all that `whatif` and `hunt` need."""
        if transition.outcome != "unsolved":
            return ""
        _, y, *_ = transition.frames["state"][-1]
        return "crash" if y <= 0 else "out of bounds"

    def restore(self, run: Run, frame: int) -> None:
        self.state = self.recall(run, frame)

    def observe(self) -> Array:
        return self.state.copy()

    def recall(self, run: Run, frame: int) -> Array:
        return run.frames["state"][frame].copy()

    def draw(self, run: Run, frame: float, view: plugin.View) -> plugin.Drawing2D:
        before, after, share = plugin.split_frame(frame, run.last_frame)
        states = run.frames["state"]
        state = (1 - share) * states[before] + share * states[after]
        ground = plugin.Polygons(GROUND_AND_PAD_M, np.array([(0.4, 0.4, 0.45, 1), (0.2, 0.75, 0.4, 1)]), role="scenery")
        path_m = np.vstack([states[: before + 1, :2], state[:2]])
        items: list[plugin.Polygons | plugin.Lines] = [ground]
        if opacity := view.opacity(TRAIL.name):
            items.append(plugin.Lines(path_m[None], np.array((0.5, 0.7, 1.0, 0.6 * opacity)), overlay=TRAIL.name))
        hull = plugin.Polygons((HULL_M + state[:2])[None], np.array([(0.95, 0.8, 0.3, 1)]))
        speed = f"{np.hypot(*state[2:]):.1f} m/s"
        return plugin.Drawing2D((*items, hull), (-12, -1, 12, 12.5), (0.03, 0.04, 0.1, 1), view.backdrop, speed)


def autopilot(observation: Array) -> Array:
    x, y = observation[:2]
    wanted_velocity = np.array([-0.7 * x, -0.4 - 0.25 * y])
    return np.clip((2 * (wanted_velocity - observation[2:]) - GRAVITY_M_S2) / THRUST_M_S2, -1, 1)


class Lander(plugin.Simulator):
    name = "lander"
    title = "Lander"
    kit = "playhead_lander_kit:KIT"

    def catalogue(self) -> list[plugin.SceneEntry]:
        return [plugin.SceneEntry("lander/moon", "Moon lander", GOAL)]

    def resolve(self, name: str, options: Mapping[str, Any]) -> plugin.SceneSpec | None:
        return plugin.SceneSpec("lander", "lander/moon") if name == "moon" and not options else None

    def build(self, spec: plugin.SceneSpec) -> plugin.Scene:
        return LanderScene(spec)

    def agents(self) -> list[plugin.AgentEntry]:
        return [
            plugin.AgentEntry("best", "Steers for the pad, and slows as it nears the ground.", lambda scene: autopilot)
        ]
