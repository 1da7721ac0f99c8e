"""Errors that a user can act on."""

import contextlib
import difflib
import json
from collections.abc import Iterable, Iterator
from typing import Any


class PlayheadError(Exception):
    """The root of every error that Playhead raises on purpose. Its text names the cause and the remedy."""


class InputError(PlayheadError, ValueError):
    """A bad address, option, action or file."""


class NotReplayableError(InputError):
    """A recorded run cannot be played again. `frame` is where a replay parts from it, or None if none can be tried."""

    def __init__(self, text: str, frame: int | None = None) -> None:
        super().__init__(text)
        self.frame = frame


class MissingError(PlayheadError):
    """Something that this machine lacks: a display, a GL library, a download or an optional package."""


def unknown(kind: str, name: str, choices: Iterable[str], *, hint: str = "") -> InputError:
    """Returns the error for a name that is not among `choices`, listing the nearest ones."""
    valid = list(choices)
    if len(valid) <= 8:
        advice = f"Choose from: {', '.join(valid)}." if valid else f"There is no {kind} to choose here."
    else:
        advice = f"Nearest: {', '.join(difflib.get_close_matches(name, valid, n=4, cutoff=0.0))}."
    return InputError(f"Unknown {kind} {name!r}. {advice} {hint}".strip())


@contextlib.contextmanager
def at_place(name: object, place: str = "") -> Iterator[None]:
    """Puts the file and the place in front of any error in the block."""
    try:
        yield
    except (InputError, MissingError) as error:
        raise type(error)(f"{name}, {place}: {error}" if place else f"{name}: {error}") from error


def object_of(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object from its pairs, for `json.loads`. Raises `InputError` for a key that is given twice.

    By itself, `json.loads` takes the last of two values, and says nothing.
    """
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            both = " and as ".join(f"{json.dumps(each, ensure_ascii=False):.40}" for each in (found[key], value))
            raise InputError(f"The key {json.dumps(key, ensure_ascii=False):.80} is given twice, as {both}. Keep one.")
        found[key] = value
    return found
