"""The solver's functions that Python calls, compiled for the one set of types that each takes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import config
from numba.extending import register_jitable

from .....core.progress import Progress, Work
from ... import painting
from ...sine import rotation_by
from . import attempts, stepping
from .compiling import OPTIONS
from .records import Plan, Trail, empty_world


class Program(NamedTuple):
    """Compiled functions, named as in `attempts.py`, `stepping.py` and `painting.py`. Other threads run meanwhile."""

    build: Callable[..., None]
    restart: Callable[..., None]
    push: Callable[..., None]
    read_state: Callable[..., None]
    are_touching: Callable[..., bool]
    is_at_rest: Callable[..., bool]
    paint: Callable[..., None]
    play: Callable[..., tuple[int, int]]
    judge: Callable[..., None]


# These are plain Python, since they also run without numba or are called from Python too.
for _plain in (rotation_by, *painting.HELPERS, attempts.restart, attempts.read_state):
    register_jitable(**OPTIONS)(_plain)
for _plain in (stepping.are_touching, stepping.is_at_rest):
    register_jitable(forceinline=True, **OPTIONS)(_plain)


# How long each takes to compile, beside the small ones.
_EFFORTS = {attempts.build: 6, attempts.restart: 3, painting.paint: 4, attempts.play: 32, attempts.judge: 10}


def _array(dtype: Any, axes: int = 1) -> Any:
    return np.empty((0,) * axes, dtype)


def _examples() -> dict[Callable[..., Any], tuple[Any, ...]]:
    """Arguments of the right types for each function, in the order of `Program`."""
    world, flags, counts = empty_world(bodies=0, shapes=0, pairs=0), _array(bool), _array(np.int32)
    points, singles, table, tables = _array(np.complex64), *(_array(np.float32, axes) for axes in (1, 2, 3))
    plan, trail = (
        Plan(points, singles, flags, counts, singles, counts, points),
        Trail(_array(np.complex64, 3), flags, flags),
    )
    return {
        attempts.build: (world, plan, 0, 0),
        attempts.restart: (world, world, table),
        attempts.push: (world, 0, np.complex64(), np.float32()),
        attempts.read_state: (world, table),
        stepping.are_touching: (world, 0, 0),
        stepping.is_at_rest: (world,),
        painting.paint: (_array(np.uint8, 3), painting.Figures.of([], []), _array(float, 3), flags),
        attempts.play: (world, 0, 0, 0, tables, _array(np.int16), table, trail),
        attempts.judge: (world, world, world, world, trail, 0, False, tables, _array(np.int8)),
    }


def compiling(cache_folder: Path | None) -> Work[Program]:
    """Compiles each function, or loads it from the folder if it is there."""
    examples, functions = _examples(), []
    settings: Any = config  # numba reads its folder from there when a function is decorated.
    efforts = [_EFFORTS.get(function, 1) for function in examples]
    for index, (function, arguments) in enumerate(examples.items()):
        yield Progress(sum(efforts[:index]), sum(efforts), "This happens once")
        users_folder, settings.CACHE_DIR = settings.CACHE_DIR, str(cache_folder or "")
        try:
            dispatcher: Any = numba.njit(cache=cache_folder is not None, nogil=True, **OPTIONS)(function)
        finally:
            settings.CACHE_DIR = users_folder
        dispatcher.compile(tuple(map(numba.typeof, arguments)))
        dispatcher.disable_compile()
        functions.append(dispatcher)
    return Program(*functions)
