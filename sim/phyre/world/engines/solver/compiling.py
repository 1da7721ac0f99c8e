"""The decorators that hand the solver's inner functions to numba. `program.py` has those that Python calls."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Nothing here allocates, so numba's reference counts are off: they cost more than the physics of a small world.
OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
_INNER: dict[str, Any] = {**OPTIONS, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def compiled(function: _Function) -> _Function:
    """Compiles a function that only other compiled functions call."""
    return cast(_Function, numba.njit(**_INNER)(function))


def inlined(function: _Function) -> _Function:
    """Like `compiled`, but copies the function into its callers. Passing a whole world would cost 60 words a call."""
    return cast(_Function, numba.njit(forceinline=True, **_INNER)(function))


def merged(function: _Function) -> _Function:
    """Makes a function part of its callers before compiling. Each level of calls compiles all below it anew."""
    return cast(_Function, numba.njit(inline="always", **_INNER)(function))
