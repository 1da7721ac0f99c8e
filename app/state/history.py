"""Undo and redo."""

from collections.abc import Callable
from typing import NamedTuple

MAX_CHANGES = 200


class Change(NamedTuple):
    title: str
    undo: Callable[[], object]
    redo: Callable[[], object]


class History:
    def __init__(self) -> None:
        self._done: list[Change] = []
        self._undone: list[Change] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def note(self, change: Change) -> None:
        """Remembers a change that has just been made."""
        self._done = [*self._done[1 - MAX_CHANGES :], change]
        self._undone.clear()

    def do(self, change: Change) -> None:
        change.redo()
        self.note(change)

    def undo(self) -> str:
        change = self._done.pop()
        change.undo()
        self._undone.append(change)
        return change.title

    def redo(self) -> str:
        change = self._undone.pop()
        change.redo()
        self._done.append(change)
        return change.title

    def clear(self) -> None:
        self._done.clear()
        self._undone.clear()
