"""What the scenes' editors share: a draft with undo."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from imgui_bundle import imgui

from ...sim.core.system.writes import Write
from ..state.history import Change, History
from .parts import Context, Tool

T = TypeVar("T")


class Editor(Tool, Generic[T]):
    """A tool that edits an immutable `draft`. `settled` is the draft as it was before the present drag."""

    def __init__(self, ctx: Context, draft: T) -> None:
        super().__init__(ctx)
        self.history = self._history = History()
        self.draft = self.settled = self._saved = draft

    def has_unsaved_work(self) -> bool:
        return self.draft != self._saved

    def update(self, elapsed_s: float) -> None:
        """A whole drag, or a whole name typed, is one step of the history."""
        if self.draft != self.settled and not imgui.is_any_mouse_down() and not imgui.is_any_item_active():
            undo, redo = (functools.partial(self.settle_on, each) for each in (self.settled, self.draft))
            self._history.do(Change("the change", undo, redo))

    def settle_on(self, draft: T) -> None:
        """Called at each step of the history: a new one, an undo or a redo."""
        self.draft = self.settled = draft

    def save_draft(self, path: Path, work: Callable[[], object], then: Callable[[], object] = lambda: None) -> None:
        """Has `work` write the draft to a file in the background, which the library and the recent files then show.

        `then` is called if that works. What changes meanwhile stays unsaved.
        """
        draft = self.draft

        def done(_: object) -> None:
            self._saved = draft
            self.bench.catalogue.reload()
            self.bench.settings.remember_file(path)
            self.ctx.later(self.ctx.screen.thumbnails.clear)
            self.ctx.notify(f"Saved {path.name}.", "good")
            then()

        self.bench.saves.write(Write(work, done))
