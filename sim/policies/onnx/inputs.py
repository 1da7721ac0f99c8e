"""Matching an observation to a model's inputs: by name, and else by shape where only one choice fits."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.errors import InputError
from ...core.scene import Field
from .names import keys_in

_TYPES = {"float": np.float32, "double": np.float64}
STATE_REMEDY = "and name each state's input and output alike, as h_in and h_out, or recurrent_in and recurrent_out"

Feed = Callable[[Any], Array]


class GraphInput(NamedTuple):
    """`shape` has 0 for a free dimension."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @classmethod
    def of(cls, node: Any) -> "GraphInput":
        kind = node.type.removeprefix("tensor(").removesuffix(")")
        shape = tuple(size if isinstance(size, int) and size > 0 else 0 for size in node.shape)
        return cls(node.name, shape, np.dtype(_TYPES.get(kind, kind)))

    @property
    def single_shape(self) -> tuple[int, ...]:
        return tuple(size or 1 for size in self.shape)

    def __str__(self) -> str:
        return f"{self.name} {list(self.single_shape)}"


class Binding(NamedTuple):
    """`feeds` make inputs from an observation. `by_shape` has the key given to each input that names none."""

    feeds: dict[str, Feed]
    by_shape: dict[str, str]


def parts_of(observation: Any) -> dict[str, Array]:
    if isinstance(observation, Mapping):
        return {str(key): np.asarray(value) for key, value in observation.items()}
    return {"": np.asarray(observation)}


def bind(inputs: Sequence[GraphInput], example: Any, fields: Sequence[Field], *, scales_images: bool) -> Binding:
    """Binds those inputs that fit an observation like `example`. A vector's `fields` serve as its keys.

    Raises:
        InputError: There is more than one way. The text follows the model's name.
    """
    if isinstance(example, Mapping):
        takers = {str(key): lambda observation, key=key: np.asarray(observation[key]) for key in example}
        return _bind_keys(inputs, example, takers, scales_images)
    whole = {each.name: feed for each in inputs if (feed := _arrangement(each, np.asarray(example), scales_images))}
    if len(whole) > 1:
        raise InputError(
            f"has several inputs that fit the observation: {', '.join(whole)}. Export it with one, {STATE_REMEDY}"
        )
    takers = {f.name: lambda vector, f=f: np.ravel(vector)[f.start : f.stop] for f in fields}
    if not whole and any(keys_in(each.name, takers) for each in inputs):
        return _bind_keys(inputs, example, takers, scales_images)
    return Binding(whole or _split_vector(inputs, example), {})


def _bind_keys(inputs: Sequence[GraphInput], example: Any, takers: Mapping[str, Feed], scales_images: bool) -> Binding:
    named = {each.name: keys_in(each.name, takers) for each in inputs}
    free = [key for key in takers if [key] not in named.values()]
    feeds: dict[str, Feed] = {}
    keys: dict[str, str] = {}
    for each in inputs:
        fits = {
            key: arrange
            for key in named[each.name] or free
            if (arrange := _arrangement(each, takers[key](example), scales_images, is_named=bool(named[each.name])))
        }
        remedy = "Export it with each input named after its key, as in input_names=list(observation)"
        if len(fits) > 1:
            raise InputError(f"has the input {each}, which could be {' or '.join(fits)}. {remedy}")
        for key, arrange in fits.items():
            if key in keys.values():
                raise InputError(f"has several inputs that could be {key}, {each.name} among them. {remedy}")
            keys[each.name] = key
            feeds[each.name] = lambda observation, take=takers[key], arrange=arrange: arrange(take(observation))
    return Binding(
        feeds, {name: key for name, key in keys.items() if not named[name] and takers[key](example).ndim < 3}
    )


def _arrangement(target: GraphInput, part: Array, scales_images: bool, *, is_named: bool = False) -> Feed | None:
    is_image = part.ndim == 3 and part.dtype == np.uint8
    scale = 255 if is_image and scales_images else 1
    for axes in [None, (2, 0, 1)] if is_image else [None]:
        shape = _fitted(target.shape, part.shape if axes is None else part.transpose(axes).shape)
        if is_named and part.shape == (math.prod(target.single_shape),):
            shape = target.single_shape  # A matrix that lies flat in a vector.
        if shape is not None:
            return lambda value, axes=axes, shape=shape: np.ascontiguousarray(
                np.transpose(value, axes or range(np.ndim(value))).reshape(shape) / scale, target.dtype
            )
    return None


def _fitted(wanted: tuple[int, ...], given: tuple[int, ...]) -> tuple[int, ...] | None:
    flat = (math.prod(given),)
    for shape in (given, (1, *given), (1, 1, *given), (1, *given, 1), flat, (1, *flat), (1, 1, 1, *flat)):
        if len(shape) == len(wanted) and all(want in (0, size) for want, size in zip(wanted, shape, strict=True)):
            return shape
    return None


def _split_vector(inputs: Sequence[GraphInput], example: Any) -> dict[str, Feed]:
    """ML-Agents gives each sensor an input of its own; together they are our one vector."""
    stops = np.cumsum([math.prod(each.single_shape) for each in inputs]).tolist()
    if len(inputs) < 2 or np.shape(example) != (stops[-1],):
        return {}
    return {
        each.name: lambda vector, each=each, start=start, stop=stop: np.asarray(vector[start:stop], each.dtype).reshape(
            each.single_shape
        )
        for each, start, stop in zip(inputs, [0, *stops], stops, strict=False)
    }
