"""The window makes every frame afresh, so costly results are kept until what they came from changes."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


def kept_while(key: Callable[[Any], object]) -> Callable[[F], F]:
    """A method gives its last result again while `key(self)` and its arguments stay equal."""

    def decorate(method: Any) -> Any:
        slot = f"_kept_{method.__name__}"

        @functools.wraps(method)
        def keeping(self: Any, *args: Any) -> Any:
            inputs, kept = (key(self), args), vars(self).get(slot)
            if kept is None or kept[0] != inputs:
                kept = vars(self)[slot] = inputs, method(self, *args)
            return kept[1]

        return keeping

    return decorate
