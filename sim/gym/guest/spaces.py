"""Spaces as plain descriptions, and the values in them as lists of parts. Both ends of the pipe use this.

A description is JSON. Its `kind` is a space's class, or "Other" for one that holds no fixed numbers, such as text.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

NESTED_KINDS = ("Dict", "Tuple")
_KINDS = ("Box", "Discrete", "MultiDiscrete", "MultiBinary", *NESTED_KINDS)


def describe_space(space: Any) -> dict[str, Any]:
    """A space's description. It goes by the names of classes, so it reads those of any version of Gymnasium."""
    kind = next((base.__name__ for base in type(space).__mro__ if base.__name__ in _KINDS), "Other")
    if kind == "Other":
        return {"kind": kind, "name": type(space).__name__}
    if kind == "Dict":
        parts = [describe_space(part) for part in space.spaces.values()]
        return {"kind": kind, "keys": [str(key) for key in space.spaces], "parts": parts}
    if kind == "Tuple":
        return {"kind": kind, "parts": [describe_space(part) for part in space.spaces]}
    description = {"kind": kind, "shape": [int(size) for size in space.shape], "dtype": np.dtype(space.dtype).name}
    if kind == "Box":
        description.update(low=_listed(space.low), high=_listed(space.high))
    elif kind != "MultiBinary":
        counts = space.n if kind == "Discrete" else space.nvec
        description.update(counts=_listed(counts), start=_listed(getattr(space, "start", 0)))
    return description


def _listed(values: Any) -> list[Any]:
    """An array as a flat list, of one number if all are the same. Infinity, which JSON lacks, is written as text."""
    flat = np.ravel(values)
    if (flat == flat[:1]).all():
        flat = flat[:1]
    return [number if math.isfinite(number) else str(number) for number in flat.tolist()]


def leaves_of(space: Mapping[str, Any], path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """The parts of a space that hold numbers, in order, each with the keys and indices that lead to it."""
    if space["kind"] in NESTED_KINDS:
        for index, part in enumerate(space["parts"]):
            key = space["keys"][index] if space["kind"] == "Dict" else index
            yield from leaves_of(part, (*path, key))
    elif space["kind"] != "Other":
        yield path, space


def size_of(leaf: Mapping[str, Any]) -> int:
    """How many numbers a part holds. A Discrete one holds one."""
    return math.prod(leaf["shape"])


def part_at(value: Any, path: tuple[Any, ...]) -> Any:
    """The part of an observation or an action that a path of `leaves_of` leads to."""
    for key in path:
        value = value[key]
    return value


def assembled(space: Mapping[str, Any], parts: Iterator[Any]) -> Any:
    """A value of a space, from its parts in the order of `leaves_of`. What holds no numbers is the empty text."""
    if space["kind"] not in NESTED_KINDS:
        return "" if space["kind"] == "Other" else next(parts)
    members = [assembled(part, parts) for part in space["parts"]]
    return dict(zip(space["keys"], members)) if space["kind"] == "Dict" else tuple(members)


def unpacked_action(space: Mapping[str, Any], packed: np.ndarray) -> Any:
    """The action that an environment is given, from the one array that a run stores. Nothing is clipped."""
    if space["kind"] not in NESTED_KINDS:
        return _action_part(space, packed)
    parts, start = [], 0
    for _, leaf in leaves_of(space):
        stop = start + size_of(leaf)
        parts.append(_action_part(leaf, packed[start:stop].reshape(leaf["shape"])))
        start = stop
    return assembled(space, iter(parts))


def _action_part(leaf: Mapping[str, Any], numbers: np.ndarray) -> Any:
    """Fractions keep the precision that they were given in. Whole numbers get the space's type, if they fit it."""
    if leaf["dtype"].startswith("float"):
        return numbers.copy()
    if leaf["kind"] == "Discrete":
        return int(numbers)
    typed = numbers.astype(leaf["dtype"])
    return typed if np.array_equal(typed, numbers) else numbers.astype(np.int64)
