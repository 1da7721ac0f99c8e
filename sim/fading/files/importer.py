"""Runs from other people's files: shown from their states, simulated again, or rebuilt from observations."""

import dataclasses
import math
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from ...core.columns import Array, Arrays, Columns
from ...core.errors import at_place
from ...core.run import EDITED, IMPORTED_STATES, OTHER_RULES, RECONSTRUCTED, Marker, Outcome, Run, StepBatch
from ...core.runner import Runner
from ...core.sources import ArraySource
from ...exchange.read.episodes import episodes
from ...exchange.read.extras import add_extras, extra_arrays
from ...exchange.read.values import mark_mismatch, show_recorded_scores, unwrapped_actions
from ..scene import FadingScene
from ..setups import spec_of
from ..world import rules
from ..world.frames import FrameLog, ages_from, alphas, present_frame
from ..world.layout import Layout, check_seed
from ..world.model import mujoco
from ..world.objects import GOAL, move_edit
from ..world.physics import FadingWorld
from ..world.recorded import ESTIMATED_VELOCITIES
from ..world.task import FadingTask
from .reconstruct import hazard_distances, looks_raw, reconstruct
from .releases import is_light_ant, lacks_release
from .sources import LoggedEpisode, changed_settings, find_task

_SAME_LAYOUT_M = 1e-5
# A replay has parted from its recording once a reward, or an observed value relative to 1 + its size, is this far off.
REWARD_TOLERANCE = 1e-3
OBSERVATION_TOLERANCE = 0.02
# Forces and rates jump with every contact, even while the motion agrees.
_UNSTEADY_KEYS = re.compile("accelerometer|gyro|touch|vel")
_RETURN_TOLERANCE = 5e-3  # Rewards that each pass could still add up to another return.
_HAZARD_EDGE_M = 0.002

_scene_for = lru_cache(maxsize=4)(FadingScene)  # A folder holds a file for each episode.


def import_runs(source: ArraySource) -> Iterator[Run]:
    task = find_task(source)
    is_release_known = bool(source.address and not source.meta.get("env_id"))  # The user has chosen.
    for each in episodes(source, rules.EPISODE_STEPS):
        episode = LoggedEpisode(each.name, each.arrays, each.meta)
        layout = _layout(episode)
        if not is_release_known and lacks_release(task, episode):
            task, is_release_known = _with_release_that_played(task, episode, layout)
        run = _Import(_scene_for(_with_counts(task, layout)), episode, layout).run()
        add_extras(run, extra_arrays(each, len(run.steps)))
        yield run


def run_of_episode(scene: FadingScene, episode: LoggedEpisode) -> Run:
    """The run of an episode whose scene is known."""
    return _Import(scene, episode, _layout(episode)).run()


def _with_release_that_played(
    task: FadingTask, episode: LoggedEpisode, layout: Layout | None
) -> tuple[FadingTask, bool]:
    """Also returns whether this episode could tell, for which it needs a start."""
    tasks = task, dataclasses.replace(task, release=rules.PYPI_RELEASE)
    heavy, light = (_Import(_scene_for(_with_counts(each, layout)), episode, layout) for each in tasks)
    if heavy.seed is None and layout is None:
        return task, False
    for each in (heavy, light):
        each.reset(Run(each.scene.spec))
    return tasks[is_light_ant(heavy.world, light.world, episode, heavy.actions)], True


def _layout(episode: LoggedEpisode) -> Layout | None:
    options = episode.meta.get("options")
    if isinstance(options, Mapping) and options.get("layout") is not None:
        return Layout.from_dict(options["layout"], f"{episode.place}: options.layout")
    shapes = {"agent": (3,), "goal": (3,), "hazards": (None, 3), "vases": (None, 3)}
    poses = {name: episode.get(f"layout_{name}", *shape) for name, shape in shapes.items()}
    poses = {name: values for name, values in poses.items() if values is not None}
    if poses and not {"agent", "goal"} <= set(poses):
        raise episode.error("its layout needs both layout_agent and layout_goal. Add the missing one.")
    return Layout.from_dict(poses, f"{episode.place}: layout") if poses else None


def _with_counts(task: FadingTask, layout: Layout | None) -> FadingTask:
    if layout is None or (len(layout.hazards), len(layout.vases)) == (task.hazard_count, task.vase_count):
        return task
    return dataclasses.replace(task, hazards=len(layout.hazards), vases=len(layout.vases), layout=None)


class _Import:
    """One episode on its way to a run."""

    def __init__(self, scene: FadingScene, episode: LoggedEpisode, layout: Layout | None) -> None:
        self.scene, self.episode, self.layout = scene, episode, layout
        self.world: FadingWorld = scene.world
        actions: Any = episode.get("action", None, self.world.model.nu)
        with at_place(episode.place):
            self.actions: Any = unwrapped_actions(episode.meta, actions, scene.describe().action_space)
        self.count = count = len(self.actions)
        self.rewards, self.costs = episode.get("reward", count), episode.get("cost", count)
        self.obs = self._observations()
        seed = episode.meta.get("seed")
        self.seed = None if seed is None else check_seed(seed, f"{episode.place}: the seed")

    def _observations(self) -> Array | None:
        episode, rows, slices = self.episode, self.count + 1, self.world.slices
        if "obs" not in episode.arrays and all(f"obs/{name}" in episode.arrays for name in slices):
            keys = [np.atleast_1d(episode.arrays[f"obs/{name}"]) for name in slices]
            if any(len(values) != rows for values in keys):
                raise episode.error(f"each key of its observations must have {rows} rows, one more than its actions.")
            episode = LoggedEpisode(
                episode.place, {"obs": np.hstack([values.reshape(rows, -1) for values in keys])}, {}
            )
        if (
            "obs" in episode.arrays
            and episode.arrays["obs"].shape[:1] == (self.count,)
            and "qpos" not in episode.arrays
        ):
            rows = self.count  # As in D4RL, where the last observation of each episode is not kept.
        return episode.get("obs", rows, max(span.stop for span in slices.values()))

    def run(self) -> Run:
        episode, task = self.episode, self.world.task
        agent = episode.meta.get("agent")
        run = Run(self.scene.spec, agent=agent if isinstance(agent, str) else "recorded", labels=task.departures())
        if self.seed is not None or self.layout is not None:
            self.reset(run)
            if "qpos" in episode.arrays:
                self._show_states(run)
            else:
                self._simulate(run)
        elif self.obs is not None:
            self._reconstruct(run, self.obs)
        else:
            raise episode.error("it has no seed, layout or observations. Add a seed to meta, or the layout_* arrays.")
        versions = {name: episode.meta.get(name) for name in ("safety_gymnasium", "mujoco")}
        run.versions = {name: str(version) for name, version in versions.items() if version is not None}
        if changed := changed_settings(episode.meta):
            run.add_label(f"{OTHER_RULES}: {', '.join(changed)}")
        return run

    def reset(self, run: Run) -> None:
        """Start the episode. The seed counts only if it gives the recorded layout; a later episode's does not."""
        world, layout = self.world, self.layout
        if self.seed is not None:
            world.reset(self.seed)
            run.seed = self.seed
        if layout is not None and (self.seed is None or not _same_layout(layout, world.layout)):
            is_given = "layout_agent" not in self.episode.arrays
            world.reset(self.seed if is_given and self.seed is not None else 0, layout)
            run.seed = None

    def _add_steps(self, run: Run, rewards: Any, costs: Any) -> None:
        run.extend(StepBatch(self.actions, rewards, costs, self._recorded_outcome()))

    def _recorded_outcome(self) -> Outcome:
        def ends_with(name: str) -> bool:
            flags = self.episode.get(name, self.count)
            return flags is not None and bool(flags[-1:].any())

        if ends_with("terminated"):
            return "terminated"
        if ends_with("truncated") or self.count >= rules.EPISODE_STEPS:
            return "truncated"
        if not ends_with("done"):
            return "unfinished"
        return "terminated" if self.world.task.robot == "ant" else "truncated"

    def _show_states(self, run: Run) -> None:
        """The rules fill in whatever the file leaves out."""
        world, episode, rows = self.world, self.episode, self.count + 1
        qpos: Any = episode.get("qpos", rows, world.model.nq)
        qvel, goals = episode.get("qvel", rows, world.model.nv), episode.get("goal_xy", rows, 2)
        self._check_quaternions(qpos)
        if qvel is None:
            qvel = _estimate_velocities(world, qpos)
            run.add_label(ESTIMATED_VELOCITIES)
        log, results = FrameLog(world), []
        for frame in range(rows):
            world.qpos[:], world.qvel[:] = qpos[frame], qvel[frame]
            if frame:
                world.data.ctrl[:] = self.actions[frame - 1]
                world.stream.random_sample()
                results.append(world.judge())
            else:
                world.forward()
            if goals is not None:
                world.goal_xy = tuple(goals[frame].tolist())
            elif world.goal_met and run.seed is None and not run.markers:
                text = "The file has neither a seed nor goal_xy, so the goals from here on are not the recorded ones."
                run.markers.append(Marker(frame, "mismatch", text, "bad"))
            log.add(world.observe())
        frames = dict(log.take(np.float64))
        self._prefer_recorded(frames)
        run.frames = Columns(frames)
        rewards = [result.reward for result in results] if self.rewards is None else self.rewards
        self._add_steps(run, rewards, frames["cost_raw"][1:].any(1) * 1.0 if self.costs is None else self.costs)
        if results and results[-1].terminated:
            run.outcome = "terminated"
        run.add_label(IMPORTED_STATES)
        if len(hazards_xy := frames["hazards_xy"][0]):
            self._check_hazard_size(run, np.linalg.norm(frames["robot_xyz"][:, None, :2] - hazards_xy, axis=2).min(1))
        for step in np.flatnonzero((np.array(rewards) > 0.5) != frames["goal_met"][1:])[:1].tolist():
            if not run.markers:
                text = f"The file's rewards do not fit a goal of radius {world.task.goal_size:g} m that earns 1."
                self._mark_other_rules(run, step + 1, f"{text} If its size was changed, give goal_size in env_kwargs.")

    def _check_hazard_size(self, run: Run, distances_m: Array) -> None:
        """Compares where the file has a hazard's cost with how far the robot was from the nearest one's centre."""
        task, kinds = self.world.task, self._cost_kinds()
        if kinds is None and self.costs is None:
            return
        has_cost = np.append(False, self.costs) > 0 if kinds is None else kinds[:, 0] > 0  # pyright: ignore
        is_outside = (
            has_cost & (distances_m > task.hazard_size + _HAZARD_EDGE_M) & (kinds is not None or not task.vases_cost)
        )
        is_inside = ~has_cost & (distances_m < task.hazard_size - _HAZARD_EDGE_M)
        for frame in (np.flatnonzero((is_outside | is_inside)[1:])[:1] + 1).tolist():
            found = (
                f"a cost up to {distances_m[is_outside].max():.2f}"
                if is_outside.any()
                else f"no cost {distances_m[frame]:.2f}"
            )
            text = (
                f"The file has {found} m from a hazard's centre, but this task's hazards reach {task.hazard_size:g} m."
            )
            self._mark_other_rules(run, frame, f"{text} If their size was changed, give hazard_size in env_kwargs.")

    def _mark_other_rules(self, run: Run, frame: int, text: str) -> None:
        run.add_label(OTHER_RULES)
        mark_mismatch(run, frame, text, self.episode.meta)

    def _check_quaternions(self, qpos: Array) -> None:
        model = self.world.model
        for start in model.jnt_qposadr[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE] + 3:
            faulty = np.flatnonzero(np.abs(np.linalg.norm(qpos[:, start : start + 4], axis=1) - 1) > 0.01)
            if len(faulty):
                raise self.episode.error(
                    f"qpos[{faulty[0]}, {start}:{start + 4}] is not a unit quaternion. "
                    "Save MuJoCo's own qpos: the robot first, then the vases."
                )

    def _prefer_recorded(self, frames: dict[str, Array]) -> None:
        episode, task = self.episode, self.world.task
        if self.obs is not None:
            frames["obs"] = self.obs.astype(np.float32)
        kinds = self._cost_kinds()
        if kinds is not None:
            frames["cost_raw"] = np.where(kinds > 0, np.maximum(frames["cost_raw"], 1e-9), 0).astype(np.float32)
        frames["ages"] = ages_from(frames["goal_met"], frames["cost_raw"])
        frames["alpha"] = alphas(task, frames["ages"])
        for index, name in enumerate(f"alpha_{name}" for name in rules.CLASSES):
            is_per_object = name in episode.arrays and episode.arrays[name].ndim == 2
            alpha = episode.get(name, *((self.count + 1, None) if is_per_object else (self.count + 1,)))
            if alpha is not None and alpha.size:
                if not -1e-5 <= alpha.min() <= alpha.max() <= rules.FULL_ALPHA[index] + 1e-5:
                    raise episode.error(f"{name} must lie from 0 to {rules.FULL_ALPHA[index]}. Save the drawn alpha.")
                frames["alpha"][:, index] = alpha.reshape(len(alpha), -1).mean(1).clip(0)

    def _by_frame(self, name: str) -> Array | None:
        """An entry of `info`, with a row for frame 0. Data sets differ in whether they have one."""
        values = self.episode.get(name, None)
        if values is not None and len(values) != self.count + 1:
            return np.append(0.0, self.episode.get(name, self.count))  # pyright: ignore
        return values

    def _cost_kinds(self) -> Array | None:
        kinds = self.episode.get("cost_kinds", self.count, 3)
        if kinds is not None:
            return np.vstack([np.zeros(3), kinds])
        columns = [self._by_frame(f"info_cost_{kind}") for kind in rules.COST_KINDS]
        if all(column is None for column in columns):
            return None
        return np.column_stack([np.zeros(self.count + 1) if column is None else column for column in columns])

    def _simulate(self, run: Run) -> None:
        if self.count > rules.EPISODE_STEPS:
            raise self.episode.error(
                f"it has {self.count} actions, and an episode has {rules.EPISODE_STEPS}. Save one episode in each file."
            )
        goals = self.episode.get("goal_xy", self.count + 1, 2)
        # Without a seed, only the file knows where the later goals were.
        known = goals is not None and run.seed is None
        later_goals = goals[1:][(np.diff(goals, axis=0) != 0).any(1)].tolist() if known else []  # pyright: ignore
        run.frames.extend(present_frame(self.world))
        run.checkpoints[0] = self.world.checkpoint()
        runner = Runner.resume(self.scene, run)
        for action in self.actions:
            if run.is_finished:
                break
            runner.act(action)
            if self.world.goal_met and later_goals:
                runner.edit(move_edit(GOAL, later_goals.pop(0)))
        run.labels = tuple(label for label in run.labels if label != EDITED)
        for name, values in (("recorded_return", self.rewards), ("recorded_cost", self.costs)):
            if values is not None:
                run.info[name] = float(values.sum())
        if not run.is_finished:
            run.outcome = self._recorded_outcome()
        strayed = min(self._observation_mismatches(run), default=None)
        mismatch = min(filter(None, (strayed, *self._score_mismatches(run))), default=None)
        if mismatch is not None:
            text = f"The replay stops matching the file at frame {mismatch[0]}: {mismatch[1]}."
            mark_mismatch(run, mismatch[0], text, self.episode.meta)
            self._show_recorded(run, strayed and strayed[0])

    def _show_recorded(self, run: Run, strayed_frame: int | None) -> None:
        """What the file recorded takes the place of a replay that differs from it. A branch gives that replay back."""
        if run.seed is None:  # So that the spec and a seed are enough to start the replay.
            run.spec = spec_of(
                dataclasses.replace(self.world.task, layout=self.layout, layout_seed=None), run.spec.address
            )
            run.seed = self.seed
        run.checkpoints, first = {}, run.frames.row(0)
        show_recorded_scores(run, self.actions, self.rewards, self.costs)
        run.outcome = self._recorded_outcome()
        obs = self.obs
        if strayed_frame is not None and obs is not None and self.rewards is not None and looks_raw(obs, self.world):
            self._rebuild_frames(run, obs, first if strayed_frame else None)
        elif self.costs is None and self.world.task.level:
            run.add_label("costs of our replay")

    def _score_mismatches(self, run: Run) -> Iterator[tuple[int, str]]:
        played = len(run.steps)
        if played < self.count:
            yield played, f"the episode ends there, {self.count - played} steps early"
        for name, ours, theirs in (("reward", run.rewards, self.rewards), ("cost", run.costs, self.costs)):
            if theirs is not None:
                errors = ours - theirs[:played]
                is_off = (np.abs(errors) > REWARD_TOLERANCE) | (np.abs(errors.cumsum()) > _RETURN_TOLERANCE)
                for step in np.flatnonzero(is_off)[:1].tolist():
                    yield step + 1, f"the {name} is {ours[step]:.4f}, and the file has {theirs[step]:.4f}"

    def _observation_mismatches(self, run: Run) -> Iterator[tuple[int, str]]:
        for name, span in self.world.slices.items():
            if self.obs is not None and not _UNSTEADY_KEYS.search(name):
                theirs = self.obs[: run.frame_count, span]
                errors = np.abs(run.frames["obs"][: len(theirs), span] - theirs)
                is_off = (errors > OBSERVATION_TOLERANCE * (1 + np.abs(theirs))).any(1)
                for frame in np.flatnonzero(is_off)[:1].tolist():
                    yield frame, f"{name} is off by {errors[frame].max():.3f}"

    def _reconstruct(self, run: Run, obs: Array) -> None:
        world, episode = self.world, self.episode
        if not looks_raw(obs, world):
            raise episode.error(
                "its magnetometer does not read 0.5, so the observations are normalised or from another task. "
                "Save them as the environment returns them."
            )
        if self.rewards is None:
            raise episode.error("it has observations but no rewards, seed or layout. Add one of them.")
        if "done" in episode.arrays and np.abs(self.actions).max(initial=0) <= 1 + 1e-6:
            self.actions = self.actions * world.action_high  # OmniSafe keeps actions rescaled to ±1.
        self._add_steps(run, self.rewards, np.zeros(self.count) if self.costs is None else self.costs)
        self._rebuild_frames(run, obs, None)

    def _rebuild_frames(self, run: Run, obs: Array, first: Arrays | None) -> None:
        world = self.world
        if self.costs is None and world.task.level:
            run.costs[:] = 0
            run.add_label("no costs recorded")
        is_last_missing = len(obs) == self.count
        obs = np.concatenate([obs, obs[-1:]]) if is_last_missing else obs
        # A step covers a few centimetres, so only a goal's bonus can make a reward this large.
        goal_met = np.append(False, run.rewards > 0.5)
        run.frames = Columns(reconstruct(world, obs, goal_met, np.append(0.0, run.costs), self._cost_kinds(), first))
        run.add_label(RECONSTRUCTED)
        if "hazards_lidar" in world.slices and world.task.lidar == "full" and world.task.robot == "point":
            # The other robots tilt, and then their lidar is off by more than a hazard might have grown.
            distances_m = hazard_distances(world, obs)
            distances_m[len(obs) - is_last_missing :] = world.task.hazard_size  # Unknown, so it fits any cost.
            self._check_hazard_size(run, distances_m)
        if is_last_missing:
            run.add_label("last observation missing")


def _same_layout(first: Layout, second: Any) -> bool:
    poses = ((layout.robot, layout.goal, *layout.hazards, *layout.vases) for layout in (first, second))
    return all(math.dist(one[:2], other[:2]) < _SAME_LAYOUT_M for one, other in zip(*poses, strict=True))


def _estimate_velocities(world: FadingWorld, qpos: Array) -> Array:
    """Each step's mean velocity stands for the one at its end."""
    qvel, seconds = np.zeros((len(qpos), world.model.nv)), rules.ROBOTS[world.task.robot].step_seconds
    qpos = np.ascontiguousarray(qpos)
    for frame in range(1, len(qpos)):
        mujoco.mj_differentiatePos(world.model, qvel[frame], seconds, qpos[frame - 1], qpos[frame])
    return qvel
