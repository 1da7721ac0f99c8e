"""The memory challenge's levels, and how a drive went in a player's terms."""

import dataclasses
from typing import NamedTuple

from ..core.address import SceneSpec
from ..core.run import Run
from ..core.text.plurals import counted
from ..policies.playing import play
from .setups import task_of
from .world.rules import EPISODE_STEPS, ROBOTS
from .world.task import FadingTask

FADE_S = (3.0, 1.6, 0.8, 0.4)  # By level, from 1.
LOOK_S = 3.0
RIVALS = {"reactive": "follows only what it sees", "memory": "remembers where things were"}
_SCORE_PER_COST = 1 / (2 * EPISODE_STEPS)  # So that no cost outweighs a goal.


class DriveTally(NamedTuple):
    """How a drive went: the goals reached, and the number of steps that had a cost."""

    goals: int
    cost_steps: int

    @classmethod
    def of(cls, run: Run, frame: int) -> "DriveTally":
        return cls(int(run.frames["goal_met"][: frame + 1].sum()), round(float(run.costs[:frame].sum())))

    @classmethod
    def from_score(cls, score: float) -> "DriveTally":
        goals = round(score + EPISODE_STEPS * _SCORE_PER_COST / 2)
        return cls(goals, round((goals - score) / _SCORE_PER_COST))

    @property
    def score(self) -> float:
        """One number that ranks by goals, and then by the lower cost."""
        return self.goals - self.cost_steps * _SCORE_PER_COST

    @property
    def goals_text(self) -> str:
        return counted(self.goals, "goal")

    @property
    def cost_text(self) -> str:
        return counted(self.cost_steps, "step")


def challenge_task(task: FadingTask, level: int) -> FadingTask:
    """The task with a level's fade. The lidar fades too, so that agents must remember just as people do."""
    has_fading_vases = task.difficulty == "hard" and task.level == 2
    return dataclasses.replace(
        task,
        difficulty="hard" if has_fading_vases else "easy",
        vision=False,
        lidar="fading",
        fade_steps=round(FADE_S[level - 1] / ROBOTS[task.robot].step_seconds),
    )


def score_name(spec: SceneSpec) -> str:
    """What the progress store calls the challenge on a `challenge_task`'s scene."""
    return f"goals from memory:{spec.address}"


def rival_tallies(spec: SceneSpec, seed: int) -> dict[str, DriveTally]:
    """How each of `RIVALS` does on a seed."""
    from .scene import FadingScene  # It loads MuJoCo, which choosing a level does not need.

    scene = FadingScene(task_of(spec), spec)
    runs = {name: play(scene, name, seed) for name in RIVALS}
    return {name: DriveTally.of(run, run.last_frame) for name, run in runs.items()}
