"""The solution map: where a ball of one size solves a task. It sharpens level by level, and is cached."""

import contextlib
import hashlib
import time
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.address import check_number
from ...core.drawing import Color, Discs, Item2D, Picture
from ...core.drawing.shapes import with_alpha
from ...core.errors import InputError, unknown
from ...core.progress import Progress, Work, finish
from ...core.run import library_versions
from ...core.system.files import make_folder, replacing
from ...core.system.folders import cache_dir
from ..view.drawing import ghost_balls
from ..view.palette import BOUNDS, INK, palette
from ..world import engines
from ..world.actions import MAX_RADIUS_PX, MIN_RADIUS_PX, Ball, from_pixels, place, to_action
from ..world.bodies import SCENE_PX
from ..world.simulation import INVALID, NOT_SOLVED, SOLVED
from ..world.sweep import sweep
from ..world.task import RED, Task

RESOLUTIONS = (32, 64, 128, 256)
UNTRIED = -2
_VERSION = 1
_REPORT_EVERY_S = 0.2
_FRAGILE: Color = (1.0, 0.86, 0.35, 0.9)
_ROBUST: Color = (0.96, 0.50, 0.05, 0.9)
_NO_ROOM: Color = (0.45, 0.48, 0.55, 0.16)
_SOLVED_MARK: Color = (0.10, 0.62, 0.36, 1.0)
LEGEND = ((_ROBUST, "solves, as do its neighbours"), (_FRAGILE, "solves narrowly"), (_NO_ROOM, "no room for the ball"))


@dataclass(frozen=True, eq=False)
class SolutionMap:
    """Where a ball of one radius solves a task.

    `statuses[y, x]` is PHYRE's status for a ball centred on that pixel, or `UNTRIED`.

    `resolution` is the number of places per side of the finest level that is complete; 0 before the first. In a
    two-ball task, `held` is the ball that stays put, and it is the action's second ball unless `held_first`.
    """

    radius: int
    held: Ball | None
    held_first: bool
    statuses: np.ndarray
    resolution: int

    @property
    def solving(self) -> np.ndarray:
        """The (n, 2) centres, as x and y, that were found to solve."""
        return np.argwhere(self.statuses == SOLVED)[:, ::-1]

    @property
    def text(self) -> str:
        """A sentence on how many of the places tried solve the task."""
        if not self.resolution:
            return f"Radius {self.radius} px: trying the first places."
        solved, tried = len(self.solving), int(np.isin(self.statuses, (SOLVED, NOT_SOLVED)).sum())
        size = f"{self.resolution} x {self.resolution}"
        if not solved:
            return f"Radius {self.radius} px: none found at this resolution ({size}, {tried:,} valid places)."
        return f"Radius {self.radius} px: {solved:,} of {tried:,} valid places solve ({solved / tried:.1%}, {size})."

    def actions(self, centres: np.ndarray) -> np.ndarray:
        """The actions that put this map's ball at each of (n, 2) centres, with any held ball."""
        balls = [np.column_stack([centres, np.full(len(centres), self.radius)])]
        if self.held is not None:
            balls.insert(0 if self.held_first else 1, np.tile(self.held, (len(centres), 1)))
        return from_pixels(np.stack(balls, axis=1).astype(float))

    def filled(self) -> np.ndarray:
        """A copy of `statuses` in which each untried pixel has the status of the nearest place that was tried."""
        filled = np.full_like(self.statuses, UNTRIED)
        for resolution in RESOLUTIONS:
            spacing = SCENE_PX // resolution
            nearest = np.minimum((np.arange(SCENE_PX) + spacing // 2) // spacing * spacing, SCENE_PX - spacing)
            level = self.statuses[np.ix_(nearest, nearest)]
            filled = np.where(level == UNTRIED, filled, level)
        return filled

    def items(self, opacity: float = 1.0, colour_blind: bool = False) -> list[Item2D]:
        """The drawing items of the heat map and the held ball, to draw over the scene."""
        filled = self.filled()
        solved = filled == SOLVED
        share = np.pad(solved.astype(np.float32), 4, mode="edge")
        for axis in (0, 1):
            share = sliding_window_view(share, 9, axis).mean(axis=-1)
        heat = np.clip(2 * share[solved, None] - 1, 0, 1)
        rgba = np.zeros((SCENE_PX, SCENE_PX, 4), np.uint8)
        rgba[solved] = 255 * (np.array(_FRAGILE) * (1 - heat) + np.array(_ROBUST) * heat)
        rgba[filled == INVALID] = 255 * np.array(_NO_ROOM)
        names = ("not tried", "does not solve", "no room for the ball", "solves")
        red = palette(colour_blind)[RED]
        held = ghost_balls([self.held] if self.held else [], with_alpha(red, 0.6), with_alpha(red, 1.0))
        return [Picture(rgba, BOUNDS, opacity, values=filled - UNTRIED, value_names=names), *held]


def attempt_marks(centres: Sequence[Sequence[float]], solved: Sequence[bool]) -> list[Item2D]:
    """Dots for attempts, to draw over a map: green for those that solved, dark for the rest."""
    if not len(centres):
        return []
    points, ones = np.array(centres, float)[:, :2], np.ones(len(centres))
    return [
        Discs(points, 2.2 * ones, np.ones((len(points), 4)), role="overlay"),
        Discs(points, 1.5 * ones, np.where(np.array(solved)[:, None], _SOLVED_MARK, INK), role="overlay"),
    ]


def solution_map(
    task: Task, radius: int, *, held: Sequence[float] | None = None, held_first: bool = False, resolution: int = 128
) -> SolutionMap:
    """Tries a ball of `radius` pixels at `resolution` places per side, on all cores.

    A two-ball task needs `held`: the x, y and radius of the other ball.
    """
    return finish(mapping(task, radius, held=held, held_first=held_first, resolution=resolution))


def mapping(
    task: Task, radius: int, *, held: Sequence[float] | None = None, held_first: bool = False, resolution: int = 128
) -> Work[SolutionMap]:
    """Makes a solution map as work for a job, coarse levels first. Each `Progress.partial` is the map so far."""
    radius = check_number("The radius", radius, MIN_RADIUS_PX, MAX_RADIUS_PX, whole=True)
    if resolution not in RESOLUTIONS:
        raise unknown("resolution", str(resolution), map(str, RESOLUTIONS))
    held_ball = _checked_held(task, held)
    path = _cache_path(task, radius, held_ball, held_first)
    statuses = _read_cache(path)
    current = SolutionMap(radius, held=held_ball, held_first=held_first, statuses=statuses, resolution=0)
    final_spacing = SCENE_PX // resolution

    def so_far() -> SolutionMap:
        """The map so far, with only the places asked for, so that what the cache holds does not change the answer."""
        asked = np.full_like(statuses, UNTRIED)
        asked[::final_spacing, ::final_spacing] = statuses[::final_spacing, ::final_spacing]
        return replace(current, statuses=asked)

    def report() -> Progress:
        """The progress to yield: how many places are tried, and the map so far."""
        shown = so_far()
        return Progress(int((shown.statuses != UNTRIED).sum()), resolution**2, shown.text, shown)

    for level in RESOLUTIONS[: RESOLUTIONS.index(resolution) + 1]:
        spacing = SCENE_PX // level
        centres = np.argwhere(statuses[::spacing, ::spacing] == UNTRIED)[::-1, ::-1] * spacing
        reported_at = time.monotonic()
        try:
            with contextlib.closing(sweep(task, current.actions(centres))) as results:
                for places, found in results:
                    statuses[centres[places, 1], centres[places, 0]] = found
                    if time.monotonic() - reported_at > _REPORT_EVERY_S:
                        reported_at = time.monotonic()
                        yield report()
        finally:
            if len(centres):
                _write_cache(path, statuses)
        current = replace(current, resolution=level)
        yield report()
    return so_far()


def _checked_held(task: Task, held: Sequence[float] | None) -> Ball | None:
    """The ball that stays put in a two-ball task's map, or None for one ball.

    Raises `InputError` if it does not fit.
    """
    if held is None:
        if task.balls == 2:
            raise InputError(f"{task.id} takes two balls. Give the x, y and radius of the one to hold.")
        return None
    if task.balls == 1:
        raise InputError(f"{task.id} takes one ball, so there is none to hold. Leave the held ball out.")
    if len(held) != 3:
        raise InputError(f"The held ball has {len(held)} numbers. Give its x, y and radius in pixels.")
    x, y = (check_number("The held ball's position", value, 0, SCENE_PX - 1, whole=True) for value in held[:2])
    ball = Ball(x, y, check_number("The held ball's radius", held[2], MIN_RADIUS_PX, MAX_RADIUS_PX, whole=True))
    placement = place(replace(task, tier="ball", solution=None), to_action([ball]))
    if not placement.valid:
        raise InputError(f"{placement.text.replace('The ball', 'The held ball')} Hold it somewhere else.")
    return ball


def _cache_path(task: Task, radius: int, held: Ball | None, held_first: bool) -> Path:
    """The file in which the map of this task, engine and ball is cached."""
    versions = library_versions()
    physics = versions.get(task.engine), engines.REVISION, versions["machine"]
    key = (_VERSION, task.key, physics, radius, held, bool(held) and held_first)
    return cache_dir() / "solution-maps" / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.npz"


def _read_cache(path: Path) -> np.ndarray:
    """The cached statuses of a map, or all `UNTRIED` if the file is missing or damaged."""
    with (
        contextlib.suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error),
        path.open("rb") as file,
    ):
        statuses = np.load(file, allow_pickle=False)["statuses"]
        if statuses.shape == (SCENE_PX, SCENE_PX) and statuses.dtype == np.int8:
            return statuses
    return np.full((SCENE_PX, SCENE_PX), UNTRIED, np.int8)


def _write_cache(path: Path, statuses: np.ndarray) -> None:
    """Caches the statuses of a map, if the folder can be written."""
    with contextlib.suppress(InputError):  # A map that cannot be kept is still worth showing.
        make_folder(path.parent)
        with replacing(path) as scratch:
            np.savez_compressed(scratch, statuses=statuses)
