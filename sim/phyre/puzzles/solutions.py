"""Solutions that a hand can repeat. Balls are arrays of whole pixels here: (balls, 3), or (n, balls, 3) for many."""

from typing import NamedTuple

import numpy as np

from ...core.progress import Progress, Work
from ..world.actions import from_pixels, to_pixels
from ..world.judge import verdicts
from ..world.search import search
from ..world.simulation import INVALID, SOLVED, STABLY_SOLVED
from ..world.task import Task

SLIP_PX = (2, 2, 1)  # How far a careful hand misses in x, y and radius.
_CLOUD_PX = np.array([4.0, 6.0, 1.5])
_CLOUD_SIZE = 24
_SLIPS = 16
_SEARCH_ROUND = 500
_UNSTABLE_FINDS = 3


class Solution(NamedTuple):
    """`forgiveness` is the share of placements within `SLIP_PX` of it that solve too."""

    action: tuple[float, ...]
    stable: bool
    forgiveness: float


def solving_near(task: Task, balls: np.ndarray, rng: np.random.Generator, *, spread: float = 1.0) -> np.ndarray:
    """Those of a small cloud of placements around `balls` that solve."""
    cloud = np.rint(balls + spread * _CLOUD_PX * rng.normal(size=(_CLOUD_SIZE, *balls.shape)))
    return cloud[verdicts(task, from_pixels(cloud)) == SOLVED]


def centred(task: Task, known: np.ndarray, rng: np.random.Generator) -> Solution:
    """From (n, balls, 3) solving placements of one region, a solution near its middle: a stable one, if any is."""
    for _ in range(2):
        known = np.concatenate([known, solving_near(task, known[-_CLOUD_SIZE // 2 :].mean(axis=0), rng)])
    middle = np.rint(known.mean(axis=0))
    candidates = np.unique(np.concatenate([middle[None], known]), axis=0)
    distances = (((candidates - middle) / _CLOUD_PX) ** 2).sum(axis=(1, 2))
    found: list[Solution] = []
    for balls in candidates[np.argsort(distances, kind="stable")]:
        action = from_pixels(balls[None])
        status = verdicts(task, action, stability=True)[0]
        if status > INVALID:
            stable = bool(status == STABLY_SOLVED)
            found.append(Solution(tuple(action[0].tolist()), stable, _forgiveness(task, balls, rng) if stable else 0.0))
            if found[-1].forgiveness > 0.9 or sum(solution.stable for solution in found) == 4:
                break
    return max(found, key=lambda solution: (solution.stable, solution.forgiveness))


def find_solution(task: Task, tries: int, rng: np.random.Generator) -> Work[Solution | None]:
    """Searches afresh, in rounds, until it has a stable solution. None means that `tries` tries found none."""
    finds: list[Solution] = []
    for done in range(0, tries, _SEARCH_ROUND):
        yield Progress(done, tries, "Looking for a solution")
        found = search(task, seed=int(rng.integers(2**32)), budget=min(_SEARCH_ROUND, tries - done))
        if found.solved:
            finds.append(centred(task, to_pixels(found.actions[:1]), rng))
            if finds[-1].stable or len(finds) == _UNSTABLE_FINDS:
                break
    return finds[-1] if finds else None


def _forgiveness(task: Task, balls: np.ndarray, rng: np.random.Generator) -> float:
    slips = rng.integers(np.negative(SLIP_PX), SLIP_PX, size=(_SLIPS, *balls.shape), endpoint=True)
    statuses = verdicts(task, from_pixels(balls + slips))
    return float((statuses == SOLVED).sum() / max((statuses != INVALID).sum(), 1))
