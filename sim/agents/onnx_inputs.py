"""Matching an observation to a model's inputs, by name where they agree and else by shape."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.columns import Array

_TYPES = {"float": np.float32, "double": np.float64}

Feed = Callable[[Any], Array]


class Input(NamedTuple):
    """`shape` has 0 for a free dimension."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, node: Any) -> "Input":
        kind = node.type.removeprefix("tensor(").removesuffix(")")
        shape = tuple(size if isinstance(size, int) and size > 0 else 0 for size in node.shape)
        return cls(node.name, shape, np.dtype(_TYPES.get(kind, kind)))

    @property
    def single_shape(self) -> tuple[int, ...]:
        return tuple(size or 1 for size in self.shape)


def parts_of(observation: Any) -> dict[str, Array]:
    if isinstance(observation, Mapping):
        return {str(key): np.asarray(value) for key, value in observation.items()}
    return {"": np.asarray(observation)}


def bind(inputs: Sequence[Input], example: Any, *, scales_images: bool) -> dict[str, Feed] | None:
    """For each input, a function that makes it from an observation like `example`. None if they do not fit."""
    parts = parts_of(example)
    unused = [name for name in parts if all(name != each.name for each in inputs)]
    feeds: dict[str, Feed] = {}
    for each in inputs:
        for name in [each.name] if each.name in parts else unused:
            arrange = _arrangement(each, parts[name], scales_images)
            if arrange is not None:
                feeds[each.name] = lambda observation, name=name, arrange=arrange: arrange(parts_of(observation)[name])
                unused = [other for other in unused if other != name]
                break
    return feeds if len(feeds) == len(inputs) else _split_vector(inputs, example)


def _arrangement(target: Input, part: Array, scales_images: bool) -> Feed | None:
    is_image = part.ndim == 3 and part.dtype == np.uint8
    scale = 255 if is_image and scales_images else 1
    for axes in [None, (2, 0, 1)] if is_image else [None]:
        shape = _fitted(target.shape, part.shape if axes is None else part.transpose(axes).shape)
        if shape is not None:
            return lambda value, axes=axes, shape=shape: np.ascontiguousarray(
                (value if axes is None else value.transpose(axes)).reshape(shape) / scale, target.dtype
            )
    return None


def _fitted(wanted: tuple[int, ...], given: tuple[int, ...]) -> tuple[int, ...] | None:
    flat = (math.prod(given),)
    for shape in (given, (1, *given), (1, 1, *given), (1, *given, 1), flat, (1, *flat), (1, 1, 1, *flat)):
        if len(shape) == len(wanted) and all(want in (0, size) for want, size in zip(wanted, shape, strict=True)):
            return shape
    return None


def _split_vector(inputs: Sequence[Input], example: Any) -> dict[str, Feed] | None:
    """ML-Agents gives each sensor an input of its own; together they are our one vector."""
    stops = np.cumsum([math.prod(each.single_shape) for each in inputs]).tolist()
    if isinstance(example, Mapping) or len(inputs) < 2 or np.shape(example) != (stops[-1],):
        return None
    return {
        each.name: lambda vector, each=each, start=start, stop=stop: np.asarray(vector[start:stop], each.dtype).reshape(
            each.single_shape
        )
        for each, start, stop in zip(inputs, [0, *stops], stops, strict=False)
    }
