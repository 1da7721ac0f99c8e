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
        parents = actions[np.argsort(-logits)[:_PARENTS]].reshape(-1, task.balls, 3)
        parents = np.take_along_axis(parents, parents[..., :1].argsort(axis=1), axis=1)  # The left ball first.
        children = parents[rng.integers(len(parents), size=_CHILDREN)]
        if task.balls == 2:
            children[::2, 1] = parents[rng.integers(len(parents), size=len(children[::2])), 1]
        children += rng.normal(0, _JITTER, children.shape) * rng.choice(_JITTER_SCALES, (*children.shape[:2], 1))
        children = from_pixels(to_pixels(children.reshape(_CHILDREN, -1).clip(0, 1)))
        if len(children := children[valid(task, children)]):
            actions, logits = np.concatenate([actions, children]), np.concatenate([logits, logits_of(children)])
    distinct = np.sort(np.unique(to_pixels(actions), axis=0, return_index=True)[1])
    return actions[distinct], logits[distinct]
