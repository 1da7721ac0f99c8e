"""Editing a puzzle by mouse."""

import contextlib
import dataclasses
import functools
import math
from pathlib import Path
from typing import ClassVar, NamedTuple

from .....sim.core.drawing import Drawing
from .....sim.core.drawing.compose import with_items
from .....sim.core.errors import InputError
from .....sim.jobs import Job
from .....sim.phyre.puzzles.checking import CheckReport, check
from .....sim.phyre.simulator import puzzles_dir
from .....sim.phyre.tasks.puzzle_file import load_puzzle, save_puzzle
from .....sim.phyre.view.drawing import outline
from .....sim.phyre.world.bodies import MAX_VERTICES, SCENE_PX, WALLS, Body, Point
from .....sim.phyre.world.task import Task
from .....sim.registry import is_scene_file
from ....plugin import Command, Context, Pointer
from ....plugin.editor import Editor
from ....state.keyed import kept_while
from ....ui.file_dialog import ask_save
from . import canvas, changes

SELECT, POLYGON = "Select", "Polygon"
_FINE_PX = 0.5
_DRAFT_PREFIX = "Last draft: "


def draft_path() -> Path:
    """Every change is written here at once, so an unsaved puzzle outlives a kill, and is in the library."""
    return puzzles_dir() / "last-draft.json"


class _Grip(NamedTuple):
    handle: str  # "move", "size" or "turn"
    body: Body
    pressed: Point


class PuzzleTool(Editor[Task]):
    _under_test: ClassVar["PuzzleTool | None"] = None

    def __init__(self, ctx: Context, task: Task, path: Path | None = None) -> None:
        super().__init__(ctx, task)
        self.path = path
        self.mode = SELECT
        self.chosen: int | None = None
        self.corners: list[Point] = []
        self.snaps = True
        self.report: CheckReport | None = None
        self.check_job: Job | None = None
        self._checked_key = ""
        self._own_keys = {task.key}  # Of the puzzles that it has written, or started from.
        self._grip: _Grip | None = None
        self._hover: Point | None = None

    @classmethod
    def of(cls, ctx: Context, task: Task, address: str) -> "PuzzleTool":
        """Coming back from a test finds the editor as it was, with its history."""
        editor = cls._under_test
        if editor is not None and editor.ctx is ctx and editor.draft.key == task.key:
            return editor
        path = Path(address)
        if path.suffix == ".json" and path != draft_path():
            return cls(ctx, task, path)
        return cls(
            ctx,
            dataclasses.replace(task, id="puzzle", title=task.title.removeprefix(_DRAFT_PREFIX) or f"After {task.id}"),
        )

    @classmethod
    def commands(cls) -> list[Command]:
        command = functools.partial(Command, menu="Edit")
        return [
            command("phyre.test", "Test the puzzle", cls.test, "Enter", "play"),
            command("phyre.check", "Check the puzzle", cls.start_check, icon="clipboard-check"),
            command("phyre.save", "Save the puzzle…", cls.ask_save, "Ctrl+S", "floppy-disk"),
            command("phyre.duplicate", "Duplicate the body", cls.duplicate, "Ctrl+D", "clone"),
            command("phyre.delete", "Delete the body", cls.delete, "Delete", "trash"),
        ]

    def title(self) -> str:
        return f"Editing: {self.draft.description}"

    def hint(self) -> str:
        if self.mode == POLYGON:
            return f"Click 3 to {MAX_VERTICES} corners, then the first one again."
        if self.mode != SELECT:
            return "Click to put it there."
        return "Drag a body to move it. Its blue handle resizes it, and the orange one turns it."

    def change(self, body: Body) -> None:
        if self.chosen is not None:
            self.draft = changes.with_body(self.draft, self.chosen, body)

    def add(self, body: Body) -> None:
        self.draft = changes.with_body(self.draft, len(self.draft.bodies), body)
        self.chosen, self.mode, self.corners = len(self.draft.bodies) - 1, SELECT, []

    def duplicate(self) -> None:
        if self.chosen is not None:
            body = self.draft.bodies[self.chosen]
            self.add(changes.moved(body, body.x + 3 * changes.SNAP_PX, body.y + 3 * changes.SNAP_PX))

    def delete(self) -> None:
        if self.chosen is not None:
            self.draft, self.chosen = changes.without_body(self.draft, self.chosen), None

    def finish_polygon(self) -> None:
        corners, self.corners = self.corners, []
        self.add(changes.new_polygon(corners))

    def start_check(self) -> None:
        self.close()
        self._checked_key = self.draft.key
        job = Job("Checking the puzzle", check, self.draft)
        self.check_job = self.bench.jobs.start(job, on_partial=self._take_report, on_result=self._take_report)

    def test(self) -> None:
        """Plays the puzzle as it stands."""
        self._write(draft_path())
        PuzzleTool._under_test = self
        self.ctx.leave_editor(asks=False)
        self.ctx.open_scene(str(draft_path()))

    def ask_save(self) -> None:
        name = "".join(letter if letter.isalnum() else "-" for letter in self.draft.title.lower()).strip("-")[:60]
        suggestion = self.path or puzzles_dir() / f"{name or 'puzzle'}.json"
        ask_save(self.ctx, "Save the puzzle", suggestion, self._save, is_own=is_scene_file)

    def update(self, elapsed_s: float) -> None:
        if self.report is not None and self.draft.key != self._checked_key:
            self.close()
        super().update(elapsed_s)

    def pointer(self, pointer: Pointer | None) -> bool:
        point = pointer.world() if pointer else None
        if pointer is None or point is None:
            self._grip = self._hover = None
            return False
        x, y = point[:2].tolist()
        if self.mode != SELECT:
            self._hover = (self._snap(x), self._snap(y)) if 0 <= x <= SCENE_PX and 0 <= y <= SCENE_PX else None
            if pointer.is_pressed and self._hover is not None:
                self.ctx.guard(self._place, self._hover)
            return True
        if pointer.is_pressed:
            self._take_hold(pointer, (x, y))
        if self._grip is None:
            return False
        if pointer.has_moved:
            self.change(self._dragged(self._grip, x, y))
        self._grip = self._grip if pointer.is_down else None
        return True

    def drawing(self, drawing: Drawing) -> Drawing:
        return self._with_marks(self._task_drawing(), self._hover if self.mode != SELECT else None)

    @kept_while(lambda self: (self.draft.key, self.snaps, self.viewer.view.backdrop, self.viewer.view.colour_blind))
    def _task_drawing(self) -> Drawing:
        return canvas.task_drawing(self.draft, self.viewer.view, shows_grid=self.snaps)

    def close(self) -> None:
        if self.check_job is not None:
            self.check_job.cancel()
        self.report = self.check_job = None

    @kept_while(lambda self: (self.mode, self.chosen, tuple(self.corners)))
    def _with_marks(self, drawing: Drawing, hover: Point | None) -> Drawing:
        if self.mode == SELECT:
            marks = [] if self.chosen is None else canvas.handle_items(self.draft.bodies[self.chosen])
        elif self.mode == POLYGON:
            corners = [*self.corners, *filter(None, [hover])]
            marks = canvas.corner_items(corners) if corners else []
        else:
            marks = outline(changes.new_body(self.mode, hover), canvas.CHOSEN) if hover else []
        return with_items(drawing, marks)

    def _snap(self, value_px: float) -> float:
        return changes.snapped(value_px, changes.SNAP_PX if self.snaps else _FINE_PX)

    def _place(self, at: Point) -> None:
        if self.mode != POLYGON:
            self.add(changes.new_body(self.mode, at))
            return
        is_repeat = any(math.dist(at, corner) <= canvas.HANDLE_PX for corner in self.corners)
        if not is_repeat:
            self.corners.append(at)
        if (is_repeat and len(self.corners) >= 3) or len(self.corners) == MAX_VERTICES:
            self.finish_polygon()

    def _take_hold(self, pointer: Pointer, at: Point) -> None:
        if self.chosen is not None:
            body = self.draft.bodies[self.chosen]
            for name, point in canvas.handles(body).items():
                if math.dist(at, point) <= canvas.HANDLE_PX + 1.5:
                    self._grip = _Grip(name, body, at)
                    return
        picked = pointer.pick()
        self.chosen = picked if picked is not None and len(WALLS) <= picked < len(self.draft.bodies) else None
        self._grip = None if self.chosen is None else _Grip("move", self.draft.bodies[self.chosen], at)

    def _dragged(self, grip: _Grip, x: float, y: float) -> Body:
        body, (from_x, from_y) = grip.body, grip.pressed
        if grip.handle == "move":
            return changes.moved(body, self._snap(body.x + x - from_x), self._snap(body.y + y - from_y))
        before, after = complex(from_x - body.x, from_y - body.y), complex(x - body.x, y - body.y)
        if grip.handle == "size":
            return changes.resized(body, changes.snapped(body.size * abs(after) / max(abs(before), 1.0), 1.0))
        angle = body.angle + math.atan2(after.imag, after.real) - math.atan2(before.imag, before.real)
        return changes.turned(body, changes.snapped(math.degrees(angle), changes.SNAP_DEG if self.snaps else 1.0))

    def settle_on(self, draft: Task) -> None:
        super().settle_on(draft)
        self._grip = None
        self.chosen = self.chosen if self.chosen is not None and self.chosen < len(draft.bodies) else None
        self._write(draft_path())

    def _take_report(self, report: CheckReport) -> None:
        self.report = report

    def _write(self, path: Path) -> None:
        """With the solution that Check found, which then gives the hints."""
        task = self.draft
        self._set_aside_other_draft()
        self._own_keys.add(task.key)
        if self.report is not None and self.report.solution is not None and task.key == self._checked_key:
            task = dataclasses.replace(task, solution=tuple(self.report.solution.action))
        title = _DRAFT_PREFIX + task.title if path == draft_path() else task.title
        save_puzzle(dataclasses.replace(task, id=path.stem, title=title), path)

    def _set_aside_other_draft(self) -> None:
        """The last draft of another puzzle may be its only copy, so it gets a file of its own."""
        other = None
        with contextlib.suppress(InputError):  # There is none, or nothing in it can be kept.
            other = load_puzzle(draft_path())
        if other is not None and other.key not in self._own_keys:
            name, title = f"draft-{other.key[:8]}", f"Draft: {other.title.removeprefix(_DRAFT_PREFIX)}"
            save_puzzle(dataclasses.replace(other, id=name, title=title), puzzles_dir() / f"{name}.json")
            self.bench.catalogue.reload()

    def _save(self, path: Path) -> None:
        self._write(path)
        if path != draft_path():
            draft_path().unlink(missing_ok=True)
        self.path = path
        self.note_saved(path)
        self.ctx.leave_editor(asks=False)
        self.ctx.open_scene(str(path))
