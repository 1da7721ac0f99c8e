"""Layouts to hunt among. All keep the original's distances between objects."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ...core.address import SceneSpec
from ...core.columns import Array
from ...core.experiments import MEMORY, InputNeed, OtherSetup, Variant, Variants
from ...core.run import Run
from ...core.text.plurals import counted
from ..setups import spec_of, task_of
from ..world import rules
from ..world.layout import Layout, Pose
from ..world.task import FadingTask
from . import events, findings
from .incidents import CLEAR_STEPS
from .setbacks import GOAL_FADING

_KEEPOUTS = {"hazards": rules.HAZARD_KEEPOUT, "vases": rules.VASE_KEEPOUT}
_CANDIDATES = 80
_NEAR_M = 0.1
_EXPLORING = 0.55  # Much is luck with the goals, so the search tries many seeds before it refines the worst.
_SPOTS = 2000
_FADE_DIVISOR = 4


class LayoutVariants(Variants):
    """Hunts among layouts of the robot, the goal, the hazards and the vases."""

    is_steered = True

    def badness(self, run: Run) -> float:
        """Scores a run by its cost. Where there is none yet, near misses and a low return lead the way."""
        offsets = run.frames["hazards_xy"] - run.frames["robot_xyz"][:, None, :2]
        gaps_m = np.linalg.norm(offsets, axis=2).min(axis=1, initial=np.inf) - task_of(run.spec).hazard_size
        return run.total_cost + 0.1 * float(np.exp(-np.maximum(gaps_m, 0) / _NEAR_M).sum()) - 0.1 * run.total_reward

    def vary(self, run: Run, rng: np.random.Generator, progress: float) -> Variant:
        """Makes a relative of a bad run: early on with the costly objects packed together, later moved into its way."""
        task, layout, seed = task_of(run.spec), _layout_at(run, 0), run.seed or 0
        kinds = ["hazards" for _ in range(task.hazard_count)]  # One entry for each object that has a cost.
        if task.vases_cost:
            kinds += ["vases" for _ in range(task.vase_count)]
        chance, new_seed = rng.random(), int(rng.integers(2**32))  # The seed decides the later goals.
        if not kinds:
            layout, seed = _with_new_ends(layout, task.arena_half_width, rng), new_seed
        elif progress < _EXPLORING and chance < 0.9:
            layout, seed = _packed(layout, task, rng), new_seed
        elif chance < 0.35:
            layout = _onto_a_harmless_goal(run, layout, rng)
        else:
            for kind in rng.choice(kinds, rng.integers(1, 3)):
                layout = _into_the_path(run, layout, str(kind), rng)
        if _is_valid(layout, task.arena_half_width):
            return _with_layout(run, layout, seed)
        return super().vary(run, rng, progress)

    def shrinks(self, run: Run, kind: str) -> Iterator[Variant]:
        """Lists simpler relatives, which stop soon after the failure, start shortly before it, or lack objects."""
        task, seed = task_of(run.spec), run.seed or 0
        starts = [each.start for each in events.cost_stretches(run) if findings.cost_kind(each.cause) == kind]
        if starts:
            yield Variant(run.spec, seed, starts[0] + CLEAR_STEPS)
        for start, lead in itertools.product(starts[:3], (30, 60, 100)):
            if start > lead + 10 and _is_valid(layout := _layout_at(run, start - lead), task.arena_half_width):
                yield _with_layout(run, layout, seed, lead + 2 * CLEAR_STEPS)
        layout, path = _layout_at(run, 0), run.frames["robot_xyz"][:, :2]
        for group in _KEEPOUTS:
            poses = sorted(getattr(layout, group), key=lambda pose: np.linalg.norm(path - pose[:2], axis=1).min())
            fewer = [poses[:count] for count in (0, 1, len(poses) // 2) if count < len(poses)]
            all_but_one = [poses[:at] + poses[at + 1 :] for at in range(len(poses))]
            for kept in dict.fromkeys(map(tuple, (*fewer, *all_but_one))):
                yield _with_layout(run, dataclasses.replace(layout, **{group: kept}), seed, len(run.steps))

    def size(self, run: Run) -> Mapping[str, int]:
        """Counts a run's hazards, vases and steps."""
        task = task_of(run.spec)
        return {"hazard": task.hazard_count, "vase": task.vase_count, "step": len(run.steps)}

    def input_needs(self) -> Mapping[str, InputNeed]:
        """Names the lidars that the task calls for, unless a camera shows the same, and memory if the goal is lost."""
        task, needs = task_of(self.spec), {}
        if not task.has_image:
            needs["goal_lidar"] = InputNeed("to find the goal")
            needs["hazards_lidar"] = InputNeed("to keep out of the hazards", is_for_cost=True)
            if task.vases_cost:
                needs["vases_lidar"] = InputNeed("to keep off the vases", is_for_cost=True)
        if _loses_sight(task):
            needs[MEMORY] = InputNeed("to find a goal that has faded")
        return needs

    def other_setups(self) -> Iterator[OtherSetup]:
        """Lists a shorter fade if the robot loses sight of what fades, and random layouts if its own is fixed."""
        task = task_of(self.spec)
        if _loses_sight(task) and (steps := task.fade_length // _FADE_DIVISOR):
            yield OtherSetup(
                subject="a shorter fade",
                words=f"a fade of {counted(steps, 'step')}",
                spec=spec_of(dataclasses.replace(task, fade_steps=steps)),
                advice="Train it on fades of many lengths, with a memory that lasts until it reaches the goal.",
            )
        if task.layout_seed is not None:
            yield OtherSetup(
                subject="another layout",
                words="random layouts",
                spec=spec_of(dataclasses.replace(task, layout_seed=None)),
                advice="It has learnt one layout by heart. Train it without layout_seed.",
            )

    def without(self, trigger: str) -> SceneSpec | None:
        """Gives the task in which nothing fades."""
        return spec_of(dataclasses.replace(task_of(self.spec), fade_steps=0)) if trigger == GOAL_FADING else None


def _loses_sight(task: FadingTask) -> bool:
    """Returns whether a goal that has faded is gone from the observation."""
    return task.fade_length > 0 and task.lidar != "full"


def _with_layout(run: Run, layout: Layout, seed: int, max_steps: int | None = None) -> Variant:
    """Makes the episode that has a run's task, with this layout and seed."""
    task = dataclasses.replace(task_of(run.spec), layout=layout, layout_seed=None, hazards=None, vases=None)
    return Variant(spec_of(task), seed, max_steps)


def _rounded(pose: Sequence[Any]) -> Pose:
    """Rounds a pose to millimetres, since a layout is spelt out in its address."""
    x, y, yaw = (round(float(value), 3) for value in pose)
    return x, y, yaw


def _layout_at(run: Run, frame: int) -> Layout:
    """Returns the layout in which everything stands as it does at one frame of a run."""
    task, row = task_of(run.spec), run.frames.row(frame)
    if task.layout is not None and not frame:
        return task.layout
    return Layout(
        _rounded((*row["robot_xyz"][:2], row["robot_heading"] - rules.ROBOTS[task.robot].forward_yaw)),
        _rounded((*row["goal_xy"], 0.0)),
        tuple(_rounded((*xy, 0.0)) for xy in row["hazards_xy"]),
        tuple(_rounded((*pose[:2], 2 * math.atan2(pose[6], pose[3]))) for pose in row["vase_poses"]),
    )


def _is_valid(layout: Layout, arena_m: float) -> bool:
    """Returns whether all of a layout lies inside the arena, and as far apart as the original demands."""
    poses = np.array([layout.robot, layout.goal, *layout.hazards, *layout.vases])[:, :2]
    others = [keepout for kind, keepout in _KEEPOUTS.items() for _ in getattr(layout, kind)]
    keepouts = np.array([rules.ROBOT_KEEPOUT, rules.GOAL_KEEPOUT, *others])
    room_m = np.linalg.norm(poses[:, None] - poses, axis=2) - keepouts[:, None] - keepouts + np.diag(keepouts * 3)
    return bool((room_m >= 0).all() and (np.abs(poses) <= arena_m - keepouts[:, None]).all())


def _with_new_ends(layout: Layout, arena_m: float, rng: np.random.Generator) -> Layout:
    """Returns a layout with the robot moved to a random spot that has room, and the goal far from it."""
    others = np.array([complex(*pose[:2]) for pose in (*layout.hazards, *layout.vases)])
    ends = []
    for keepout in (rules.ROBOT_KEEPOUT, rules.GOAL_KEEPOUT):
        spots = rng.uniform(-1, 1, (_SPOTS, 2)) @ (1, 1j) * (arena_m - keepout - 0.002)
        room_m = np.abs(spots[:, None] - others).min(axis=1, initial=np.inf) - keepout - rules.HAZARD_KEEPOUT
        spots = spots[np.argsort(room_m < 0.002, kind="stable")][: max(min((room_m > 0.002).sum(), 10), 1)]
        ends.append(spots[np.abs(spots - ends[0]).argmax()] if ends else spots[0])
    robot, goal = (_rounded((end.real, end.imag, rng.uniform(0, math.tau))) for end in ends)
    return dataclasses.replace(layout, robot=robot, goal=goal)


def _packed(layout: Layout, task: FadingTask, rng: np.random.Generator) -> Layout:
    """Returns a layout whose costly objects lie close together in the middle, which most ways between goals cross."""
    hazard_count, arena_m = len(layout.hazards), task.arena_half_width
    count = hazard_count + len(layout.vases)
    side = np.arange(-count, count + 1)
    lattice = (side[:, None] + side * np.exp(1j * math.pi / 3)).ravel() + complex(*rng.uniform(0, 1, 2))
    lattice *= (2 * rules.HAZARD_KEEPOUT + rng.uniform(0.003, 0.06)) * np.exp(1j * rng.uniform(0, math.tau))
    nearest = lattice[np.argsort(np.hypot(lattice.real, rng.uniform(0.7, 1.4) * lattice.imag))[:count]]
    if not task.vases_cost and layout.vases:
        nearest[-1] = (1 + 1j) * (arena_m - rules.VASE_KEEPOUT - 0.002)  # Out of the way, until it is wanted.
    poses = tuple(_rounded((place.real, place.imag, 0)) for place in nearest)
    return _with_new_ends(Layout(layout.robot, layout.goal, poses[:hazard_count], poses[hazard_count:]), arena_m, rng)


def _onto_a_harmless_goal(run: Run, layout: Layout, rng: np.random.Generator) -> Layout:
    """Returns a layout in which an object that the robot hardly met lies on a goal that it reached cheaply.

    That goal is then drawn elsewhere, while the costly ways before it mostly stay as they were.
    """
    task, path, ways = task_of(run.spec), run.frames["robot_xyz"][:, :2], events.goal_stretches(run)[1:]
    costs = np.array([run.costs[start:stop].mean() for start, stop in ways])
    cheap = np.flatnonzero(costs <= 0.8 * costs.max(initial=0))
    if not len(cheap):
        return layout
    start = ways[rng.choice(cheap)].start
    objects = [(kind, index, pose) for kind in _KEEPOUTS for index, pose in enumerate(getattr(layout, kind))]
    met = [(np.linalg.norm(path[:start] - pose[:2], axis=1) < task.hazard_size).sum() for *_, pose in objects]
    kind, index, pose = objects[int(np.argmin(met + rng.uniform(0, 15, len(met))))]
    poses = list(getattr(layout, kind))
    for place in run.frames["goal_xy"][start] + rng.uniform(-1, 1, (_CANDIDATES, 2)) * rules.GOAL_KEEPOUT:
        poses[index] = _rounded((*place, pose[2]))
        if _is_valid(moved := dataclasses.replace(layout, **{kind: tuple(poses)}), task.arena_half_width):
            return moved
    return layout


def _into_the_path(run: Run, layout: Layout, kind: str, rng: np.random.Generator) -> Layout:
    """Returns a layout in which an object that the robot seldom met lies at a place where it spent long."""
    task, path, poses = task_of(run.spec), run.frames["robot_xyz"][:, :2], list(getattr(layout, kind))

    def is_within(places: Array) -> Array:
        """Returns, for each place and frame, whether the robot was within a hazard's radius of that place."""
        return np.linalg.norm(places[:, None, :2] - path, axis=2) < task.hazard_size

    met = is_within(np.array(poses))
    index = int(np.argmin(met.sum(axis=1) + rng.uniform(0, 20, len(poses))))
    places = path[rng.integers(len(path), size=_CANDIDATES)] + rng.normal(0, 0.05, (_CANDIDATES, 2))
    dwells = (is_within(places) & ~np.delete(met, index, axis=0).any(axis=0)).sum(axis=1)
    # An object on a later goal would have that goal drawn elsewhere, and the robot would take another path.
    goals = np.unique(run.frames["goal_xy"], axis=0)
    is_clear = (
        np.linalg.norm(places[:, None] - goals, axis=2).min(axis=1) > rules.GOAL_KEEPOUT + _KEEPOUTS[kind] + 0.002
    )
    for place in places[np.argsort(-(dwells + len(path) * is_clear), kind="stable")]:
        poses[index] = _rounded((*place, poses[index][2]))
        if _is_valid(moved := dataclasses.replace(layout, **{kind: tuple(poses)}), task.arena_half_width):
            return moved
    return layout
