"""Observations of any space: as one row of numbers, or as the arrays that they are made of."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from ...core.scene import Scene

LeafPath: TypeAlias = tuple[str | int, ...]  # The keys that lead to one array in a nested observation.

MOST_WHOLE_NUMBERS = 1024  # More than this are a picture.

_LEAST_IMAGE_SIDE = 16
_SAMPLED_FRAMES = 50


def flat_observation(scene: Scene, observation: Any) -> Array:
    """Returns an observation as the row of numbers that a scene's fields index. It is empty if there is none such."""
    if isinstance(observation, np.ndarray | np.generic | int | float):
        return np.ravel(observation)
    space = scene.describe().observation_space
    if not has_only_numbers(space):
        return np.empty(0)
    return np.concatenate([np.ravel(part) for _, part in arrays_in(space, observation)])


def observation_from(space: Any, flat: Array) -> Any:
    """Turns a row of numbers back into an observation. It is the inverse of `flat_observation`."""
    taken = 0

    def build(inner: Any) -> Any:
        nonlocal taken
        parts = getattr(inner, "spaces", None)
        if isinstance(parts, dict):
            return {key: build(part) for key, part in parts.items()}
        if parts is not None:
            return tuple(map(build, parts))
        start, taken = taken, taken + math.prod(inner.shape)
        array = flat[start:taken].astype(inner.dtype).reshape(inner.shape)
        return array if hasattr(inner, "low") else array[()]

    return build(space)


def has_only_numbers(space: Any) -> bool:
    """Returns whether all the parts of a space are numbers, or arrays of a fixed size."""
    from gymnasium import spaces  # It is slow to import.

    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.values() if isinstance(space, spaces.Dict) else space.spaces
        return bool(parts) and all(map(has_only_numbers, parts))
    return isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary)


def arrays_in(space: Any, observation: Any) -> Iterator[tuple[Any, Array]]:
    """Yields each part's space and numbers. A choice stays one number, where Gymnasium would flatten it to flags."""
    for path, part in leaves_of(space):
        yield part, np.asarray(leaf_at(observation, path), part.dtype)


def leaves_of(space: Any, path: LeafPath = ()) -> Iterator[tuple[LeafPath, Any]]:
    """Yields the path and the space of each array of numbers in a space. Texts and the like are left out."""
    from gymnasium import spaces  # It is slow to import.

    if isinstance(space, spaces.Dict):
        for key, inner in space.spaces.items():
            yield from leaves_of(inner, (*path, key))
    elif isinstance(space, spaces.Tuple):
        for position, inner in enumerate(space.spaces):
            yield from leaves_of(inner, (*path, position))
    elif isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        yield path, space


def leaf_at(observation: Any, path: LeafPath) -> Any:
    """Returns one array of a nested observation."""
    for key in path:
        observation = observation[key]
    return observation


def with_leaf(observation: Any, path: LeafPath, leaf: Any) -> Any:
    """Returns a copy of a nested observation in which one array is replaced."""
    if not path:
        return leaf
    key = path[0]
    inner = with_leaf(observation[key], path[1:], leaf)
    if isinstance(observation, Mapping):
        return {**observation, key: inner}
    return tuple(inner if position == key else each for position, each in enumerate(observation))


def image_axes(shape: tuple[int, ...]) -> tuple[int, int] | None:
    """Returns the axes of the rows and the columns if an array of this shape is an image, and otherwise None."""
    fitting = [axis for axis in range(len(shape) - 1) if min(shape[axis : axis + 2]) >= _LEAST_IMAGE_SIDE]
    return (fitting[-1], fitting[-1] + 1) if fitting else None


def sampled_observations(scene: Scene, run: Run) -> Array:
    """Returns the flat observations at some frames that are spread over a run, a row for each."""
    frames = np.unique(np.linspace(0, run.last_frame, _SAMPLED_FRAMES).astype(int)).tolist()
    return np.array([flat_observation(scene, scene.recall(run, frame)) for frame in frames], np.float64)


def usual_row(rows: Array) -> tuple[float, ...]:
    """Returns the values at which an input is held to hide it, from a row of its numbers for each of some frames.

    That is their mean. Whole numbers may be codes, unless they are a picture, so for those it is a row that did occur:
    of the commonest ones, the nearest to the mean.
    """
    mean = rows.mean(axis=0)
    if not (rows == rows.round()).all():
        return tuple(mean.tolist())
    if len(mean) > MOST_WHOLE_NUMBERS:
        return tuple(mean.round().tolist())
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    commonest = distinct[counts == counts.max()]
    return tuple(commonest[np.linalg.norm(commonest - mean, axis=1).argmin()].tolist())
