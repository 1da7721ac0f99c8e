"""The actions that a network which has practised ranks beside the default ones.

Of the default actions, only a few in 100,000 solve a hard task. Those that solved the template's training tasks are far
likelier to, and so are variations of the best of them.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ...core.columns import Array, Arrays
from ..world.actions import from_pixels, to_pixels, valid
from ..world.task import Task

_MOST_PER_TEMPLATE = 2000
_PARENTS, _CHILDREN = 16, 96
_ALIKE_PX = (4.0, 13.0, 2.7)  # In x, y and radius.
_LOGITS_LOST_TO_A_MISS = 3.0
_JITTER, _JITTER_SCALES = (0.02, 0.02, 0.06), (0.0, 0.5, 1.0, 2.0)


def remember(solutions: Mapping[str, Array]) -> Arrays:
    """The arrays of an agent's file, from each template's solving actions. The latest are kept, as whole pixels."""
    kept = [np.unique(to_pixels(actions[-_MOST_PER_TEMPLATE:]), axis=0) for actions in solutions.values()]
    return {"solutions_px": np.concatenate(kept).astype(np.uint8), "solution_counts": np.array(list(map(len, kept)))}


def recall(arrays: Arrays, templates: Sequence[str]) -> dict[str, Array]:
    """Each template's remembered actions. An agent that did not practise has none."""
    if "solutions_px" not in arrays:
        return {}
    actions = from_pixels(arrays["solutions_px"].astype(float))
    return dict(zip(templates, np.split(actions, np.cumsum(arrays["solution_counts"])[:-1]), strict=True))


def refined(
    task: Task, actions: Array, logits_of: Callable[[Array], Array], rng: np.random.Generator, generations: int
) -> tuple[Array, Array]:
    """Valid `actions`, then variations of those that a network rates best, and the logits of all. Nothing is simulated.

    A variation moves the balls a little. With two balls it may also take one from each of two parents, since each ball
    often has a job of its own.
    """
    logits = logits_of(actions)
    for _ in range(generations):
        parents = _left_first(actions[np.argsort(-logits)[:_PARENTS]].reshape(-1, task.balls, 3))
        children = parents[rng.integers(len(parents), size=_CHILDREN)]
        if task.balls == 2:
            children[::2, 1] = parents[rng.integers(len(parents), size=len(children[::2])), 1]
        children += rng.normal(0, _JITTER, children.shape) * rng.choice(_JITTER_SCALES, (*children.shape[:2], 1))
        children = from_pixels(to_pixels(children.reshape(_CHILDREN, -1).clip(0, 1)))
        if len(children := children[valid(task, children)]):
            actions, logits = np.concatenate([actions, children]), np.concatenate([logits, logits_of(children)])
    distinct = np.sort(np.unique(to_pixels(actions), axis=0, return_index=True)[1])
    return actions[distinct], logits[distinct]


def spread_out(actions: Array, logits: Array, count: int) -> tuple[Array, Array]:
    """The indices of some actions in the order to try them, and their logits by then. The first `count` are spread.

    An attempt is made only if those before it missed, and a miss makes a nearly equal action less likely to solve.
    """
    places = (_left_first(to_pixels(actions)) / _ALIKE_PX).reshape(len(actions), -1)
    logits, is_chosen, order = logits.astype(float), np.zeros(len(actions), bool), []
    for _ in range(min(count, len(actions))):
        best = int(np.where(is_chosen, -np.inf, logits).argmax())
        order.append(best)
        is_chosen[best] = True
        likeness = np.exp(-((places[~is_chosen] - places[best]) ** 2).sum(axis=1) / 2)
        logits[~is_chosen] -= _LOGITS_LOST_TO_A_MISS * likeness
    rest = np.flatnonzero(~is_chosen)
    order = np.concatenate([order, rest[np.argsort(-logits[rest], kind="stable")]]).astype(int)
    return order, logits[order]


def _left_first(balls: Array) -> Array:
    """(n, balls, 3) with each action's balls in order from the left."""
    return np.take_along_axis(balls, balls[..., :1].argsort(axis=1), axis=1)
