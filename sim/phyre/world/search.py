"""Looking for solutions with the simulator. Every search is bounded, so finding none proves nothing."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...core.trials import ActionOverride, Proposal, Proposals, Proposing, Trial
from .actions import MAX_RADIUS_PX, MIN_RADIUS_PX, Ball, from_pixels, random_actions, to_action, to_pixels, valid
from .bodies import SCENE_PX
from .engines import physics_of
from .geometry import gaps
from .judge import is_stable, solves
from .simulation import MAX_STEPS, TOUCH_STEPS, roll_out
from .task import Task

BUDGET_PER_BALL = 2000
_ROUND = 48
_PARENTS = 8
_SAMPLE_STEPS = 20
_TRIES_FOR_STABLE = 150
_NEAR_SCALES_PX = (1.5, 3, 5, 8, 13, 20, 32, 50)
_TRIES_PER_SCALE = 60

Balls = tuple[Ball, ...]


class ScoredActions(NamedTuple):
    """What a search tried, best first. A score is 2 for a stable solution, 1 for another, and less for a miss."""

    actions: np.ndarray
    scores: np.ndarray

    @property
    def solved(self) -> bool:
        return bool(self.scores[0] >= 1)


def promise(task: Task, balls: Sequence[Ball]) -> float:
    """1 for a solution. Otherwise up to 0.9 for the time that the goal bodies touched, or below 0 for their gap."""
    world, states, touching, streak, longest = physics_of(task).new_world(balls), [], 0, 0, 0
    for _ in range(MAX_STEPS // _SAMPLE_STEPS):
        world.step(_SAMPLE_STEPS)
        states.append(world.state())
        streak = streak + 1 if world.touching(*task.goal) else 0
        touching, longest = touching + bool(streak), max(longest, streak)
        if world.at_rest():
            longest += bool(streak) * TOUCH_STEPS
            break
        if streak * _SAMPLE_STEPS > 2 * TOUCH_STEPS:
            break
    if longest >= TOUCH_STEPS // _SAMPLE_STEPS and solves(task, balls):
        return 1.0
    if touching:
        return 0.9 * min(longest * _SAMPLE_STEPS / TOUCH_STEPS, 1.0)
    poses = np.array(states).reshape(len(states), -1, 6)[..., :3]
    tracks = []
    for index in task.goal:
        body = task.bodies[index]
        still = np.tile((body.x, body.y, body.angle), (len(poses), 1))
        tracks += [body, poses[:, task.moving.index(index)] if body.dynamic else still]
    apart = gaps(*tracks)
    return -float(apart.min() + apart[-1]) / (2 * SCENE_PX)


def _playable(task: Task, pixels: np.ndarray, seen: set[Balls]) -> Iterator[Balls]:
    """The valid and untried among (n, balls, 3) candidates, rounded to pixels."""
    pixels = np.rint(pixels)
    pixels[..., 2] = np.clip(pixels[..., 2], MIN_RADIUS_PX, MAX_RADIUS_PX)
    pixels[..., :2] = np.clip(pixels[..., :2], pixels[..., 2:], SCENE_PX - pixels[..., 2:])
    for rows in pixels[valid(task, from_pixels(pixels))].astype(int).tolist():
        balls = tuple(Ball(*row) for row in rows)
        if balls not in seen:
            seen.add(balls)
            yield balls


@lru_cache(maxsize=8)
def _targets(task: Task) -> np.ndarray:
    """Rows of x, y and reach: where dynamic bodies are in the first seconds, with the goal bodies counted more."""
    poses = roll_out(task, (), steps=240).poses[::10]
    rows = [
        np.column_stack([poses[:, row, :2], np.full(len(poses), task.bodies[index].diameter / 2)])
        for row, index in enumerate(task.moving)
        for _ in range(max(2, len(task.moving) // 2) if index in task.goal else 1)
    ]
    return np.concatenate(rows)


def _aimed(task: Task, count: int, rng: np.random.Generator) -> np.ndarray:
    """Balls in line with something that moves, since most others touch nothing."""
    x, y, reach = np.moveaxis(rng.choice(_targets(task), (count, task.balls)), -1, 0)
    radius = rng.uniform(MIN_RADIUS_PX, MAX_RADIUS_PX, x.shape)
    height = np.where(
        rng.random(x.shape) < 0.7, rng.uniform(np.minimum(y, SCENE_PX), SCENE_PX), rng.uniform(0, SCENE_PX, x.shape)
    )
    return np.stack([x + rng.uniform(-1, 1, x.shape) * (radius + reach), height, radius], axis=-1)


def _varied(task: Task, parents: Sequence[Balls], count: int, rng: np.random.Generator) -> np.ndarray:
    """Small and large changes to promising attempts. With two balls, one is sometimes drawn afresh."""
    pixels = rng.choice(np.array(parents, float), count)
    pixels += rng.normal(size=pixels.shape) * rng.choice([1.0, 3.0, 9.0], (count, task.balls, 1)) * (1, 2, 0.7)
    if task.balls == 2:
        rows = np.flatnonzero(rng.random(count) < 0.5)
        pixels[rows, rng.integers(2, size=len(rows))] = _aimed(task, len(rows), rng)[:, 0]
    return pixels


def search(task: Task, *, seed: int = 0, budget: int | None = None) -> ScoredActions:
    """Tries up to `budget` valid attempts, led by how close each came. It stops soon after the first solution."""
    rng, seen = np.random.default_rng(seed), set[Balls]()
    limit = max(BUDGET_PER_BALL * task.balls if budget is None else budget, 1)
    scores: dict[Balls, float] = {}
    for _ in range(limit):
        parents = sorted(scores, key=scores.__getitem__, reverse=True)[:_PARENTS]
        solutions = [balls for balls in parents if scores[balls] >= 1]
        if solutions:
            candidates = _varied(task, solutions, _ROUND, rng)
        else:
            uniform = to_pixels(random_actions(task, _ROUND // 8, rng))
            varied = [_varied(task, parents, _ROUND // 2, rng)] if parents else []
            candidates = np.concatenate([*varied, _aimed(task, _ROUND // 2, rng), uniform])
        for balls in _playable(task, candidates, seen):
            scores[balls] = promise(task, balls)
            if scores[balls] == 1:
                scores[balls] += is_stable(task, balls)
                limit = min(limit, len(scores) + (0 if scores[balls] == 2 else _TRIES_FOR_STABLE))
            if len(scores) >= limit:
                break
        if len(scores) >= limit:
            break
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return ScoredActions(from_pixels(np.array(ranked, float)), np.array([scores[balls] for balls in ranked]))


@lru_cache(maxsize=16)
def any_solution(task: Task) -> tuple[Balls | None, int]:
    """A solution, the stored one if it holds, and how many attempts it took to find."""
    if task.solution is not None and valid(task, [task.solution])[0]:
        stored = tuple(Ball(*row) for row in to_pixels(np.array([task.solution]))[0].astype(int).tolist())
        if solves(task, stored):
            return stored, 1
    found = search(task, budget=BUDGET_PER_BALL * task.balls // 2)
    best = tuple(Ball(*row) for row in to_pixels(found.actions[:1])[0].astype(int).tolist())
    return best if found.solved else None, len(found.scores)


def nearer_solutions(task: Task, start: np.ndarray, hints: np.ndarray) -> Proposals:
    """Proposes solutions ever nearer to (balls, 3) pixels. Their size is the Euclidean distance over x, y and radius.

    The search widens from `start`, then walks back from its first find. It judges the many misses by itself.

    Args:
        hints: (n, balls, 3) pixels that may solve the task. They are tried before a search of the whole scene.
    """
    rng, seen, misses = np.random.default_rng(0), set[Balls](), 0

    def distance(balls: Balls) -> float:
        return float(np.linalg.norm(np.array(balls) - start))

    def first_solution(candidates: np.ndarray, within: float = np.inf) -> Proposing[Balls | None]:
        nonlocal misses
        order = np.linalg.norm((np.rint(candidates) - start).reshape(len(candidates), start.size), axis=1)
        for balls in _playable(task, candidates[np.argsort(order, kind="stable")][: int((order < within).sum())], seen):
            if (size := distance(balls)) >= within:
                continue
            if not solves(task, balls):
                misses += 1
            elif (yield Proposal(Trial(0, (ActionOverride(to_action(balls)[None]),)), size)):
                return balls
        return None

    def around(centre: np.ndarray, scale: float) -> np.ndarray:
        return centre + rng.normal(size=(_TRIES_PER_SCALE, *start.shape)) * scale / np.sqrt(start.size)

    single_steps = np.concatenate([np.eye(start.size), -np.eye(start.size)]).reshape(-1, *start.shape)
    best = yield from first_solution(start + single_steps)
    for scale in _NEAR_SCALES_PX:
        best = best or (yield from first_solution(around(start, scale)))
    # Two balls solve a task in either order, and one order is nearer.
    within = np.inf if best is None else distance(best)
    best = (yield from first_solution(np.concatenate([hints, hints[:, ::-1]]), within)) or best
    if best is None:
        far, elsewhere = any_solution(task)
        misses += elsewhere
        if far is not None:
            best = yield from first_solution(np.array([far, far[::-1]], float))
    for _ in range(12):
        if best is None or distance(best) <= 1:
            break
        here, gap = np.array(best, float), distance(best)
        towards = here + rng.random((_TRIES_PER_SCALE // 2, *start.shape)) ** 2 * (start - here)
        best = yield from first_solution(np.concatenate([towards, around(here, 1 + gap / 8), here + single_steps]), gap)
    return misses
