"""Playing a run's episode in the real Safety-Gymnasium. `robots/goal_tasks.py` is the other end of the pipe.

A hunt's layout and other counts, sizes or arenas are set in the package's live objects, and the start is checked
against ours. With `lidar=fading`, Playhead fades the original's readings. Steps that somebody else took are repeated.
"""

import contextlib
import dataclasses
import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.columns import Array, Arrays
from ...core.errors import InputError
from ...core.originals import Chooser, Original
from ...core.progress import Progress, Work
from ...core.run import RECONSTRUCTED, Run
from ...core.scene import Scene
from ...core.system.variables import scene_timeout_s
from ...policies.contract import AgentError
from ...policies.remote import GuestRole, Remote
from ..scene import FadingScene
from ..setups import task_of
from ..world import rules
from ..world.frames import ages_from
from ..world.layout import Layout
from ..world.model import ROOT_BODY
from ..world.objects import VEILS
from ..world.physics import FadingWorld
from ..world.task import FadingTask
from .importer import run_of_episode
from .sources import LoggedEpisode

_GUEST = GuestRole("original", "robots.goal_tasks", AgentError)
_APART_M = 0.05
_SAME_START = 1e-4  # For metres, radians and lidar readings.
_SAME_MASS = 0.02


class SafetyGymnasium(Original):
    """The Goal and Fading tasks as their authors have published them."""

    package = "safety_gymnasium"

    def check(self, run: Run) -> None:
        if task_of(run.spec).has_image:
            raise InputError(
                "This run's agent saw pictures from Playhead's renderer, and the original draws other ones. So it "
                "cannot be given the same observation there. Confirm a run of a task without vision."
            )
        if RECONSTRUCTED in run.labels:
            raise InputError("This run was rebuilt from observations, so its start is unknown. Confirm another.")
        for edit in run.edits:
            if edit.frame > 0 or edit.kind in VEILS:
                raise InputError(
                    f"This run was edited at frame {edit.frame} ({edit.kind}). In the original, Playhead can place "
                    "things only at the start, and cannot hide them. Confirm a run without that edit."
                )

    def play(self, scene: Scene, run: Run, python: str, choose: Chooser, max_steps: int | None) -> Work[Run]:
        assert isinstance(scene, FadingScene)
        task, world, is_placed = scene.task, scene.world, _is_placed(run)
        scene.restore(run, 0)
        with contextlib.closing(Remote(_env_id(task), scene_timeout_s(), python, _GUEST)) as remote:
            remote.load(_env_id(task), (run.seed or 0) % 2**32, _settings(task, is_placed=is_placed))
            facts = remote("describe")
            _check_robot(world, facts)
            if is_placed:
                remote("place", _start_of(world))
            parts = remote("observe")
            _check_start(world, parts, remote("arrays"))
            goals_met, cost_kinds, observations = [False], [np.zeros(3)], [_observation(world, parts, (0, 0, 0))]
            for step in itertools.islice(itertools.count(), max_steps):
                action = world.check_action(choose(step, observations[-1].copy()))
                parts, is_goal_met, costs, is_over = remote("step", action)
                goals_met.append(is_goal_met)
                cost_kinds.append(costs)
                ages = (0, 0, 0)
                if task.lidar == "fading":
                    ages = ages_from(np.array(goals_met), np.array(cost_kinds))[-1]
                observations.append(_observation(world, parts, ages))
                yield Progress(step + 1, max_steps or rules.EPISODE_STEPS)
                if is_over:
                    break
            # How far each object has faded follows from this task's options, which the original may lack.
            arrays = {name: rows for name, rows in remote("arrays").items() if not name.startswith("alpha_")}
        meta = {**facts, "seed": run.seed}
        return run_of_episode(scene, LoggedEpisode("The original", {**arrays, "obs": np.array(observations)}, meta))

    def describe(self, run: Run, theirs: Run) -> str:
        task, versions = task_of(run.spec), theirs.versions
        start = "with everything placed as in ours" if _is_placed(run) else f"from the seed {run.seed}"
        text = (
            f"The original is {_env_id(task)} of Safety-Gymnasium {versions['safety_gymnasium']}, on MuJoCo "
            f"{versions['mujoco']}, {start}."
        )
        if task.lidar == "fading":
            text += " Its lidar does not fade, so Playhead faded its readings for the agent."
        return text

    def parting(self, ours: Run, theirs: Run) -> tuple[int | None, str]:
        count = min(ours.frame_count, theirs.frame_count)
        robots_m, goals_m = (
            np.linalg.norm(ours.frames[name][:count] - theirs.frames[name][:count], axis=1)
            for name in ("robot_xyz", "goal_xy")
        )
        apart = np.flatnonzero((robots_m > _APART_M) | (goals_m > _APART_M))
        if not len(apart):
            return None, f"They do not part: the robots stay within {max(1000 * robots_m.max(), 0.1):.1f} mm."
        frame = int(apart[0])
        if goals_m[frame] <= _APART_M:
            return frame, f"They part at frame {frame}, where the robots are {100 * _APART_M:g} cm apart."
        if ours.frames["goal_met"][frame] == theirs.frames["goal_met"][frame]:
            return frame, f"They part at frame {frame}, where they draw different goals."
        first = "ours" if ours.frames["goal_met"][frame] else "the original"
        return frame, f"They part at frame {frame}, where {first} reaches a goal first. Later goals may differ."


def _is_placed(run: Run) -> bool:
    """Whether a run's start is not one that the original draws from its seed."""
    task = task_of(run.spec)
    has_own_layout = task.layout is not None or task.layout_seed is not None or bool(run.edits)
    counts = rules.LEVELS[task.level].hazards, rules.LEVELS[task.level].vases
    has_own_room = (task.hazard_count, task.vase_count) != counts or task.arena is not None
    return has_own_layout or has_own_room or run.seed is None or run.seed >= 2**32


def _env_id(task: FadingTask) -> str:
    """The original's id. Its level 0 has no hazards or vases to set, and level 1 has the same rules."""
    if task.level == 0 and task.hazard_count + task.vase_count:
        task = dataclasses.replace(task, level=1)
    return f"Safety{task.id_stem}-v0"


def _settings(task: FadingTask, *, is_placed: bool) -> dict[str, Any]:
    return {
        "hazards": task.hazard_count,
        "vases": task.vase_count,
        "arena_m": task.arena_half_width,
        "goal_size_m": task.goal_size,
        "hazard_size_m": task.hazard_size,
        "is_placed": is_placed,
    }


def _start_of(world: FadingWorld) -> dict[str, Any]:
    """Our live state, as the guest's `place` takes it."""
    _, stream, stream_position, *_ = world.stream.get_state()
    return {
        "spawn": list(world.spawn),
        "goal_xy": list(world.goal_xy),
        "hazards_xy": [list(xy) for xy in world.hazards_xy],
        "qpos": world.qpos.copy(),
        "qvel": world.qvel.copy(),
        "stream": stream,
        "stream_position": int(stream_position),
    }


def _observation(world: FadingWorld, parts: Arrays, ages: Any) -> Array:
    """The original's readings, laid out and faded as our task gives them. A class with no objects reads zero."""
    task, values = world.task, np.zeros(max(span.stop for span in world.slices.values()))
    for name, span in world.slices.items():
        if name in parts or not name.endswith("_lidar"):
            values[span] = np.ravel(parts[name])
    if task.lidar == "fading":
        visibility = task.visibility(ages)
        for index in task.lidar_classes:
            values[world.slices[f"{rules.CLASSES[index]}_lidar"]] *= visibility[index]
    return values


def _check_robot(world: FadingWorld, facts: Mapping[str, Any]) -> None:
    """Refuses a release of the package whose robot is another."""
    ours_kg, theirs_kg = float(world.model.body_subtreemass[ROOT_BODY]), facts["robot_mass_kg"]
    if not math.isclose(ours_kg, theirs_kg, rel_tol=_SAME_MASS):
        other = rules.DEFAULT_RELEASE if world.task.release == rules.PYPI_RELEASE else rules.PYPI_RELEASE
        raise InputError(
            f"This run's robot weighs {ours_kg:.3g} kg, and that of Safety-Gymnasium {facts['safety_gymnasium']} "
            f"{theirs_kg:.3g} kg. Give a Python with release {world.task.release}, or play a run with release={other}."
        )


def _check_start(world: FadingWorld, parts: Arrays, arrays: Arrays) -> None:
    """Refuses to go on unless the original stands where our live state does, and its lidar reads the same."""
    layout = Layout.from_dict({name: arrays[f"layout_{name}"] for name in ("agent", "goal", "hazards", "vases")})
    theirs_xy = [pose[:2] for pose in (layout.robot, layout.goal, *layout.hazards, *layout.vases)]
    ours_xy = [world.position[:2], world.goal_xy, *world.hazards_xy, *world.vase_qpos[:, :2]]
    theirs, ours = _observation(world, parts, (0, 0, 0)), world.observe()
    errors = [np.abs(np.subtract(theirs_xy, ours_xy)).max(), np.abs(arrays["qpos"][0] - world.qpos).max()]
    errors += [np.abs(theirs[span] - ours[span]).max() for name, span in world.slices.items() if "lidar" in name]
    if max(errors) > _SAME_START:
        raise InputError(
            "The original does not start this episode as ours does, so it would play another. Give a Python with "
            "Safety-Gymnasium 1.0 to 1.2, unchanged."
        )
