"""How a scene's observations became a model's: which parts it takes, and how they were transposed and stacked.

A zip names no wrappers, but it keeps the space that they made.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from ...core.columns import Array
from ...core.errors import InputError
from ...core.scene import SceneInfo

WHOLE = ""  # The key of an observation that is no dict.
Parts = dict[str, Array]


def space_from(described: Mapping[str, Any]) -> spaces.Space[Any]:
    """Rebuilds a space that the guest has described."""
    match described["kind"]:
        case "Dict":
            return spaces.Dict({key: space_from(part) for key, part in described["parts"].items()})
        case "Box":
            return spaces.Box(described["low"], described["high"], dtype=described["low"].dtype.type)
        case "Discrete":
            return spaces.Discrete(int(described["counts"]))
        case "MultiDiscrete":
            return spaces.MultiDiscrete(described["counts"])
    return spaces.MultiBinary(described["counts"].tolist())


def is_alike(own: spaces.Space[Any], scenes: spaces.Space[Any]) -> bool:
    """Whether two spaces that are no dicts have one kind, one shape, and the same numbers of choices."""
    if not isinstance(scenes, type(own)) or own.shape != scenes.shape:
        return False
    return all(np.array_equal(getattr(own, name, 0), getattr(scenes, name, 0)) for name in ("n", "nvec"))


def shown(space: spaces.Space[Any]) -> str:
    """A space in a few words, without its bounds."""
    if isinstance(space, spaces.Dict):
        return "a dict of " + ", ".join(f"{key} {list(part.shape or ())}" for key, part in space.items())
    if isinstance(space, spaces.Box):
        return f"{' x '.join(map(str, space.shape)) or 1} numbers"
    return f"{space!s:.80}"


@dataclass(frozen=True, eq=False)
class ModelPart:
    """One array that a model takes.

    Attributes:
        key, scene_key: Its place in the model's observation, and in the scene's.
        own, scenes: Its space for the model, and in the scene.
        is_transposed: Whether an image's channels were moved to the front.
        count, axis: How many observations are stacked, the oldest first, and along which axis.
    """

    key: str
    scene_key: str
    own: Any
    scenes: Any
    is_transposed: bool = False
    count: int = 1
    axis: int = -1

    @property
    def shape(self) -> tuple[int, ...]:
        """That of one observation, as the model gets it."""
        shape = self.scenes.shape
        return (shape[2], *shape[:2]) if self.is_transposed else shape

    @property
    def may_be_normalised(self) -> bool:
        """`VecNormalize` takes only boxes, and gives an image that it has changed a space of floats."""
        return isinstance(self.own, spaces.Box) and not _is_image(self.own)

    def arranged(self, array: Any) -> Array:
        """One of the scene's arrays, in the model's order of axes."""
        array = np.array(array, self.scenes.dtype)
        return array.transpose(2, 0, 1) if self.is_transposed else array

    def pushed(self, stack: Array | None, newest: Array) -> Array:
        """A new stack that ends in `newest`. `VecFrameStack` starts an episode with zeros."""
        if self.count == 1:
            return newest
        before = np.zeros(self.own.shape, newest.dtype) if stack is None else stack
        earlier = np.split(before, [newest.shape[self.axis]], self.axis)[1]
        return np.concatenate([earlier, newest], self.axis)

    def newest_in(self, stack: Array) -> Array:
        """The last observation of a stack, which may be a stack of one."""
        if self.count > 1:
            stack = np.split(stack, [-self.shape[self.axis]], self.axis)[1]
        return stack.reshape(self.shape)

    def own_bounds(self) -> list[Array]:
        """The model's low and high for one observation. `VecFrameStack` repeats each bound in its place."""
        if self.count == 1:
            return [self.own.low, self.own.high]
        firsts = range(0, self.own.shape[self.axis], self.count)
        return [bound.take(firsts, self.axis) for bound in (self.own.low, self.own.high)]

    def scene_bounds(self) -> list[Array]:
        return [self.arranged(bound) for bound in (self.scenes.low, self.scenes.high)]


@dataclass(frozen=True, eq=False)
class ObservationLayout:
    """The parts of a model's observation, in the order of their keys."""

    parts: tuple[ModelPart, ...]

    @classmethod
    def between(cls, path: Path, own: spaces.Space[Any], info: SceneInfo) -> Self:
        """Works out the layout from the two spaces.

        Raises:
            InputError: No selection of keys, transposition and stack makes the one from the other.
        """
        offered = _parts_of(info.observation_space)
        parts = []
        for key, space in sorted(_parts_of(own).items()):
            # A model of one image may have been given only that part of a dict.
            keys = list(offered) if key == WHOLE and _is_image(space) else offered.keys() & {key}
            fits = [part for each in keys if (part := next(_fits(key, each, space, offered[each]), None))]
            if len(fits) == 1:
                parts.append(fits[0])
        if len(parts) != len(_parts_of(own)) or len({part.count for part in parts}) > 1:
            raise InputError(
                f"{path} takes {shown(own)}, but {info.spec.address} offers {shown(info.observation_space)}. It was "
                "trained on another task, or with other options. If wrappers other than VecFrameStack changed its "
                "observations, do what they did in a class of your own, and give --agent module:Class,python=PATH."
            )
        return cls(tuple(parts))

    @property
    def stack_size(self) -> int:
        return self.parts[0].count

    @property
    def normalisable(self) -> list[ModelPart]:
        return [part for part in self.parts if part.may_be_normalised]

    @property
    def normalisable_size(self) -> int:
        """How many numbers of one observation a normaliser could cover."""
        return sum(math.prod(part.shape) for part in self.normalisable)

    def split(self, observation: Any) -> Parts:
        """The parts of a scene's observation that the model takes."""
        return {
            part.key: part.arranged(observation if part.scene_key == WHOLE else observation[part.scene_key])
            for part in self.parts
        }

    def pushed(self, stacks: Parts, newest: Parts) -> Parts:
        """New stacks, which end in the newest observation."""
        return {part.key: part.pushed(stacks.get(part.key), newest[part.key]) for part in self.parts}


def _parts_of(space: spaces.Space[Any]) -> dict[str, spaces.Space[Any]]:
    return dict(space.spaces) if isinstance(space, spaces.Dict) else {WHOLE: space}


def _is_image(space: spaces.Space[Any]) -> bool:
    if not isinstance(space, spaces.Box) or len(space.shape) != 3 or space.dtype != np.uint8:
        return False
    return bool((space.low == 0).all() and (space.high == 255).all())


def _fits(key: str, scene_key: str, own: Any, scenes: Any) -> Iterator[ModelPart]:
    """Yields the ways in which a part of the scene's observation can have become the model's, the plainest first."""
    if not isinstance(own, spaces.Box) or not isinstance(scenes, spaces.Box):
        if is_alike(own, scenes):
            yield ModelPart(key, scene_key, own, scenes)
        return
    if len(own.shape) != len(scenes.shape) or (_is_image(own) and not _is_image(scenes)):
        return
    for is_transposed in (False, True) if _is_image(scenes) else (False,):
        single = ModelPart(key, scene_key, own, scenes, is_transposed)
        if single.shape == own.shape:
            yield single
        for axis in (-1, 0) if own.shape else ():
            count = own.shape[axis] // single.shape[axis]
            if count > 1 and _is_stack(single, count, axis):
                yield ModelPart(key, scene_key, own, scenes, is_transposed, count, axis)


def _is_stack(single: ModelPart, count: int, axis: int) -> bool:
    """Whether the model's space is the one that `VecFrameStack` makes. A task that is only as wide has other bounds."""
    low, high = (np.repeat(bound, count, axis) for bound in single.scene_bounds())
    if low.shape != single.own.shape:
        return False
    is_normalised_image = _is_image(single.scenes) and not _is_image(single.own)
    return is_normalised_image or (np.allclose(low, single.own.low) and np.allclose(high, single.own.high))
