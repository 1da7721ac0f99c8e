"""PHYRE's actions: numbers in 0..1 to balls in pixels and back, and when a ball may not be placed."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...core.errors import InputError
from .bodies import SCENE_PX
from .geometry import Outlines
from .task import KEPT_TASKS, Task, ball_count

UNREADABLE_ANSWER = "unreadable answer"  # The label of an attempt that names no ball. Its action is all NaN.
MIN_RADIUS_PX = 2
MAX_RADIUS_PX = 32
_POSITION_SCALE = SCENE_PX - 1
_RADIUS_SCALE = MAX_RADIUS_PX - MIN_RADIUS_PX
_INSIDE_PX = 1e-4  # Keeps a whole number from rounding down, even after a trip through float32.

Reason = Literal["out_of_range", "out_of_scene", "balls_too_close", "occlusion"]
REASONS: tuple[Reason | None, ...] = (None, "out_of_range", "out_of_scene", "balls_too_close", "occlusion")


class Ball(NamedTuple):
    """A player's ball, in scene pixels."""

    x: float
    y: float
    radius: float


class Placement(NamedTuple):
    """What an action means on a task. An invalid one still has its balls, unless a number is not finite."""

    balls: tuple[Ball, ...]
    reason: Reason | None
    text: str
    blocker: int | None = None

    @property
    def valid(self) -> bool:
        return self.reason is None


def as_actions(actions: ArrayLike, balls: int) -> np.ndarray:
    """Many actions as float64 (n, 3 x balls)."""
    try:
        array = np.asarray(actions, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"actions must be rows of {3 * balls} numbers: x, y and radius in 0..1 per ball") from None
    if array.shape == (0,):
        return array.reshape(0, 3 * balls)
    if array.ndim != 2 or array.shape[1] != 3 * balls:
        raise InputError(f"actions have shape {array.shape}; this task takes (n, {3 * balls}): x, y, radius per ball")
    return array


def as_action(action: ArrayLike, balls: int) -> np.ndarray:
    """One action as a fresh float64 array."""
    remedy = f"this task takes {3 * balls} numbers: x, y and radius in 0..1 per ball"
    try:
        array = np.array(action, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"the action is not numeric; {remedy}") from None
    if array.shape != (3 * balls,):
        raise InputError(f"the action has shape {array.shape}; {remedy}")
    return array


def scale(actions: np.ndarray) -> np.ndarray:
    """(n, 3 x balls) actions as (n, balls, 3) pixels, before rounding."""
    triples = actions.reshape(len(actions), actions.shape[1] // 3, 3)
    with np.errstate(over="ignore"):
        return triples * (_POSITION_SCALE, _POSITION_SCALE, _RADIUS_SCALE) + (0, 0, MIN_RADIUS_PX)


def to_pixels(actions: np.ndarray) -> np.ndarray:
    """(n, 3 x balls) actions as (n, balls, 3) whole pixels: x and y rounded down, the radius to nearest."""
    pixels = scale(actions)
    return np.concatenate([np.floor(pixels[..., :2]), np.rint(pixels[..., 2:])], axis=-1)


def to_action(balls: Iterable[Sequence[float]]) -> np.ndarray:
    """The action that places balls of (x, y, radius) whole pixels; valid if any action for those pixels is."""
    pixels = np.array(list(balls), dtype=np.float64).reshape(-1, 3)
    pixels = np.concatenate([np.floor(pixels[:, :2]), np.rint(pixels[:, 2:])], axis=1)
    return from_pixels(pixels[None])[0]


def from_pixels(pixels: np.ndarray) -> np.ndarray:
    """`to_action` for (n, balls, 3) whole pixels."""
    # Bounds and spacing are checked before rounding, so take the smallest radius that still rounds to the one asked.
    inner = pixels + np.array([_INSIDE_PX, _INSIDE_PX, -0.49])
    inner[..., 2] = np.where(pixels[..., 2] == MIN_RADIUS_PX, MIN_RADIUS_PX, inner[..., 2])
    if pixels.shape[1] == 2:
        # Likewise, move two balls apart within their pixels, as far as the scene's edge allows.
        room = np.clip(SCENE_PX - inner[..., 2:] - inner[..., :2] - _INSIDE_PX, 0.0, 0.99)
        tight = np.linalg.norm(inner[:, 0, :2] - inner[:, 1, :2], axis=1) < inner[..., 2].sum(axis=1) + 1.01
        inner[..., :2] += room * (pixels[..., :2] > pixels[:, ::-1, :2]) * tight[:, None, None]
    # The smallest ball, against the far edge, has no room to spare.
    is_flush = pixels[..., :2] + inner[..., 2:] == SCENE_PX
    is_last = pixels[..., :2] == SCENE_PX - 1  # Nor has the last pixel: it is 1 exactly.
    inner[..., :2] = np.where(is_flush | is_last, pixels[..., :2], inner[..., :2])
    actions = (inner - (0, 0, MIN_RADIUS_PX)) / (_POSITION_SCALE, _POSITION_SCALE, _RADIUS_SCALE)
    return actions.reshape(len(pixels), 3 * pixels.shape[1])


def _geometric_faults(actions: np.ndarray) -> np.ndarray:
    """Indices into REASONS by the rules that need no task."""
    pixels = scale(actions)
    centres, radii = pixels[..., :2], pixels[..., 2:]
    faults = np.zeros(len(actions), np.int8)
    with np.errstate(invalid="ignore", over="ignore"):
        if pixels.shape[1] == 2:
            distance = np.sqrt(((centres[:, 0] - centres[:, 1]) ** 2).sum(axis=1))
            faults[distance < radii.sum(axis=(1, 2)) + 1] = REASONS.index("balls_too_close")
        faults[((centres < radii) | (centres > SCENE_PX - radii)).any(axis=(1, 2))] = REASONS.index("out_of_scene")
    faults[~((actions >= 0) & (actions <= 1)).all(axis=1)] = REASONS.index("out_of_range")
    return faults


@lru_cache(maxsize=KEPT_TASKS)
def outlines(task: Task) -> Outlines:
    return Outlines(task.bodies)


def blockers(obstacles: Outlines, pixels: np.ndarray) -> np.ndarray:
    """For (..., 3) balls: the index of the body that each overlaps, or -1."""
    flat = pixels.reshape(-1, 3)
    _, owners = obstacles.nearest(flat[:, :2])
    return np.where(obstacles.overlapped(flat), owners, -1).reshape(pixels.shape[:-1])


def faults(task: Task, actions: ArrayLike) -> np.ndarray:
    """For each action, an index into REASONS; 0 where it is valid."""
    array = as_actions(actions, task.balls)
    found = _geometric_faults(array)
    rest = np.flatnonzero(found == 0)
    is_blocked = outlines(task).overlapped(to_pixels(array[rest]).reshape(-1, 3))
    found[rest[is_blocked.reshape(-1, task.balls).any(axis=1)]] = REASONS.index("occlusion")
    return found


def valid(task: Task, actions: ArrayLike) -> np.ndarray:
    """Which of many actions are valid on a task."""
    return faults(task, actions) == 0


def fits_scene(values: Sequence[float]) -> list[tuple[float, float, float]]:
    """One action's balls in pixels, before rounding. There are none if it breaks a rule that needs no task."""
    exact = [
        (x * _POSITION_SCALE, y * _POSITION_SCALE, radius * _RADIUS_SCALE + MIN_RADIUS_PX)
        for x, y, radius in (values[start : start + 3] for start in range(0, len(values), 3))
    ]
    (x0, y0, r0), (x1, y1, r1) = exact[0], exact[-1]
    fits = (
        all(0 <= value <= 1 for value in values)
        and all(r <= min(x, y) and max(x, y) <= SCENE_PX - r for x, y, r in exact)
        and (len(exact) == 1 or math.sqrt((x0 - x1) ** 2 + (y0 - y1) ** 2) >= r0 + r1 + 1)
    )
    return exact if fits else []


def playable_balls(task: Task, action: ArrayLike) -> tuple[Ball, ...] | None:
    """The balls of one action, or None if it is invalid. In plain Python, it is several times as quick as `place`."""
    balls = tuple(Ball(int(x), int(y), round(r)) for x, y, r in fits_scene(as_action(action, task.balls).tolist()))
    return None if not balls or any(outlines(task).overlap_disc(*ball) for ball in balls) else balls


def place(task: Task, action: ArrayLike) -> Placement:
    """The balls that one action places, and if it is invalid, why, in a sentence."""
    array = as_action(action, task.balls)[None]
    reason = REASONS[faults(task, array)[0]]
    pixels, exact = to_pixels(array)[0], scale(array)[0]
    balls = tuple(Ball(*map(int, row)) for row in pixels) if (np.abs(pixels) < 1e6).all() else ()
    subjects = ("The ball",) if task.balls == 1 else ("The first ball", "The second ball")
    if np.isnan(array).all():
        return Placement(balls, reason, "The answer names no ball.")
    if reason == "out_of_range":
        index = int(np.argmin((array[0] >= 0) & (array[0] <= 1)))
        part = ("x", "y", "radius")[index % 3]
        return Placement(balls, reason, f"{subjects[index // 3]}'s {part} is {array[0, index]:g}, outside 0..1.")
    if reason == "out_of_scene":
        excess = np.concatenate([exact[:, 2:] - exact[:, :2], exact[:, :2] + exact[:, 2:] - SCENE_PX], axis=1)
        which, side = divmod(int(excess.argmax()), 4)
        edge = ("left", "bottom", "right", "top")[side]
        return Placement(balls, reason, f"{subjects[which]} crosses the scene's {edge} edge by {excess.max():.3g} px.")
    if reason == "balls_too_close":
        distance, needed = np.linalg.norm(exact[0, :2] - exact[1, :2]), exact[:, 2].sum() + 1
        return Placement(balls, reason, f"The balls' centres are {distance:.1f} px apart and need {needed:.1f} px.")
    if reason == "occlusion":
        distances, owners = outlines(task).nearest(pixels[:, :2])
        which = int((pixels[:, 2] - distances).argmax())
        depth, blocker = pixels[which, 2] - distances[which], int(owners[which])
        amount = f"{depth:.3g} px" + (" or more" if distances[which] == 0 else "")
        return Placement(balls, reason, f"{subjects[which]} overlaps the {task.name(blocker)} by {amount}.", blocker)
    return Placement(balls, None, "")


def default_actions(tier: str, count: int = 100_000, *, seed: int = 42) -> np.ndarray:
    """The first `count` of the candidates that PHYRE's baselines rank, as float32 (count, 3 x balls)."""
    return exact_default_actions(tier, count, seed).astype(np.float32)


def exact_default_actions(tier: str, count: int, seed: int) -> np.ndarray:
    size = 3 * ball_count(tier)
    if count < 0:
        raise InputError(f"cannot list {count} actions; ask for 0 or more")
    random = np.random.RandomState(seed)
    kept = np.empty((0, size))
    while len(kept) < count:
        drawn = random.uniform(size=(2 * (count - len(kept)) + 16, size))
        kept = np.concatenate([kept, drawn[_geometric_faults(drawn) == 0]])
    return kept[:count]


def random_actions(task: Task, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` actions drawn uniformly from those that are valid on the task."""
    kept, drawn_so_far = np.empty((0, 3 * task.balls)), 0
    while len(kept) < count:
        if drawn_so_far > 100_000 and not len(kept):
            raise InputError(f"found no room for a ball in {task.id}; remove or shrink some of its bodies")
        drawn = rng.random((max(3 * task.balls * (count - len(kept)), 32), 3 * task.balls))
        drawn_so_far += len(drawn)
        kept = np.concatenate([kept, drawn[valid(task, drawn)]])
    return kept[:count]
