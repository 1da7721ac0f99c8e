"""How a recorded episode was reset, as JSON text, and resetting a new environment in the same way.

A training loop seeds only its first reset. A later episode starts from wherever the environment's random streams
stood, so their states take the place of a seed.
"""

from __future__ import annotations

import contextlib
import json
import random
from collections.abc import Iterator
from typing import Any

import numpy as np


def start_before_reset(env: Any, seed: Any, options: Any) -> str:
    """Describes the reset that is about to happen. Gives the empty text if its options cannot be stored."""
    start: dict[str, Any] = {}
    if seed is None:
        start["streams"] = [_stream_state(stream) for stream in _streams_of(env)]
    else:
        start["seed"] = seed
    if options is not None:
        start["options"] = options
    return as_json(start)


def reset_as(env: Any, start: str) -> Any:
    """Resets a new environment as `start_before_reset` has described, and gives what its `reset` does."""
    described = json.loads(start)
    for stream, state in zip(_streams_of(env), described.get("streams", ())):
        if isinstance(stream, np.random.RandomState):
            stream.set_state(state)
        else:
            stream.bit_generator.state = state
    return env.reset(**{name: described[name] for name in ("seed", "options") if name in described})


def seed_in(start: int | str) -> int:
    """The seed of a start that is one, or that holds one. Else 0."""
    return json.loads(start).get("seed", 0) if isinstance(start, str) else start


def as_json(value: Any) -> str:
    """A value as JSON, with arrays as lists. Gives the empty text if it holds anything else."""
    try:
        return json.dumps(value, default=_as_plain, allow_nan=False)
    except (TypeError, ValueError):
        return ""


@contextlib.contextmanager
def keeping_streams(env: Any) -> Iterator[None]:
    """Puts the environment's random streams, and the global ones, back as they were before the block."""
    generators = [stream.bit_generator for stream in _streams_of(env) if hasattr(stream, "bit_generator")]
    states = [generator.state for generator in generators]
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        yield
    finally:
        for generator, state in zip(generators, states):
            generator.state = state
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def _as_plain(value: Any) -> Any:
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    raise TypeError(type(value).__name__)


def _streams_of(env: Any) -> list[Any]:
    """Gymnasium's stream, and the one that Safety-Gymnasium's navigation tasks keep for their layouts."""
    inner = getattr(env, "unwrapped", env)
    layouts = getattr(getattr(inner, "task", None), "random_generator", None)
    streams = [getattr(inner, "np_random", None), getattr(layouts, "random_generator", None)]
    return [stream for stream in streams if isinstance(stream, (np.random.Generator, np.random.RandomState))]


def _stream_state(stream: Any) -> Any:
    if isinstance(stream, np.random.RandomState):
        return stream.get_state(legacy=False)
    return stream.bit_generator.state
