"""Editing a puzzle by mouse."""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Callable, Container
from pathlib import Path
from typing import ClassVar, NamedTuple

from .....sim.core.drawing import Drawing
from .....sim.core.drawing.compose import with_items
from .....sim.core.errors import InputError
from .....sim.core.system.writes import Write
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
from ..packs import DRAFT_PREFIX, OLDER_DRAFT_PREFIX
from . import canvas, changes, hinges

SELECT, POLYGON, HINGE = "Select", "Polygon", "Hinge"
_FINE_PX = 0.5
_SHORTEST_DRAG_PX = 4.0
_HOW_TO_DRAW = {
    "Ball": "Drag from its centre to its rim, or just click.",
    "Bar": "Drag from one end to the other, or just click.",
    "Jar": "Drag from its base to its mouth, or just click.",
    "Sticks": "Drag from their foot to their top, or just click.",
    POLYGON: f"Drag for a box. Or click 3 to {MAX_VERTICES} corners, then the first one again.",
    HINGE: "Click a bar where it should turn. Or drag from end to end for a new seesaw.",
}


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
        self._drawn_from: Point | None = None  # Where the button went down, while a shape is chosen.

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
            dataclasses.replace(task, id="puzzle", title=task.title.removeprefix(DRAFT_PREFIX) or f"After {task.id}"),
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
        if self.mode != SELECT:
            return _HOW_TO_DRAW[self.mode]
        return "Drag a body to move it. Its blue handle resizes it, and the orange one turns it."

    @property
    def is_hinged(self) -> bool:
        """Whether the chosen body is a beam on a pin."""
        return self.chosen is not None and hinges.pin_index(self.draft, self.chosen) is not None

    def change(self, body: Body) -> None:
        if self.chosen is not None:
            self.draft = changes.with_body(self.draft, self.chosen, body)

    def add(self, body: Body, *, is_hinged: bool = False, in_place_of: int | None = None) -> None:
        index = len(self.draft.bodies) if in_place_of is None else in_place_of
        self.draft = (changes.with_hinged if is_hinged else changes.with_body)(self.draft, index, body)
        self.chosen, self.mode, self.corners = index, SELECT, []

    def duplicate(self) -> None:
        if self.chosen is not None:
            body = self.draft.bodies[self.chosen]
            copy = changes.moved(body, body.x + 3 * changes.SNAP_PX, body.y + 3 * changes.SNAP_PX)
            self.add(copy, is_hinged=self.is_hinged)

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
        draft = self.draft

        def play(_: object) -> None:
            if self.ctx.editor is self and self.draft == draft:
                PuzzleTool._under_test = self
                self.ctx.leave_editor(asks=False)
                self.ctx.open_scene(str(draft_path()))

        self.bench.saves.write(Write(self._writing(draft_path()), play))

    def ask_save(self) -> None:
        name = "".join(letter if letter.isalnum() else "-" for letter in self.draft.title.lower()).strip("-")[:60]
        suggestion = self.path or puzzles_dir() / f"{name or 'puzzle'}.json"
        ask_save(self.ctx, "Save the puzzle", suggestion, self._save, is_own=is_scene_file)

    def update(self, elapsed_s: float) -> None:
        if self.check_job is not None and self.draft.key != self._checked_key:
            self.close()
        super().update(elapsed_s)

    def pointer(self, pointer: Pointer | None) -> bool:
        """The left button never pans the board here. The other two do."""
        point = pointer.world() if pointer else None
        if pointer is None or point is None:
            self._grip = self._hover = self._drawn_from = None
            return False
        x, y = point[:2].tolist()
        if self.mode != SELECT:
            self._draw(pointer, x, y)
            return True
        self._drawn_from = None
        if pointer.is_pressed:
            self._take_hold(pointer, (x, y))
        if self._grip is None:
            return True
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

    @kept_while(lambda self: (self.mode, self.chosen, tuple(self.corners), self._drawn_from))
    def _with_marks(self, drawing: Drawing, hover: Point | None) -> Drawing:
        if self.mode == SELECT:
            marks = [] if self.chosen is None else canvas.handle_items(self.draft.bodies[self.chosen])
        elif hover is not None and (drawn := self._drawn(hover)) is not None:
            marks = outline(drawn, canvas.CHOSEN)
        elif self.mode == HINGE:
            marks = canvas.corner_items([hover]) if hover else []
        elif self.mode == POLYGON:
            corners = [*self.corners, *filter(None, [hover])]
            marks = canvas.corner_items(corners) if corners else []
        else:
            marks = outline(changes.new_body(self.mode, hover), canvas.CHOSEN) if hover else []
        return with_items(drawing, marks)

    def _snap(self, value_px: float) -> float:
        return changes.snapped(value_px, changes.SNAP_PX if self.snaps else _FINE_PX)

    def _draw(self, pointer: Pointer, x: float, y: float) -> None:
        """A shape is added when the button comes up: as it was dragged out, or else at its usual size."""
        at = self._snap(min(max(x, 0.0), SCENE_PX)), self._snap(min(max(y, 0.0), SCENE_PX))
        is_inside = 0 <= x <= SCENE_PX and 0 <= y <= SCENE_PX
        if pointer.is_pressed and is_inside:
            self._drawn_from = at
        self._hover = at if is_inside or self._drawn_from is not None else None
        if self._drawn_from is None or pointer.is_down:
            return
        drawn, self._drawn_from = self._drawn(at) if pointer.has_moved else None, None
        if drawn is not None:
            self.ctx.guard(lambda: self.add(drawn, is_hinged=self.mode == HINGE))
        elif self.mode == HINGE:
            self.ctx.guard(self._hinge, self._picked(pointer), at)
        else:
            self.ctx.guard(self._place, at)

    def _drawn(self, end: Point) -> Body | None:
        """What the present drag draws if it ends here, or None if it is no more than a click."""
        start = self._drawn_from
        if start is None or self.corners or math.dist(start, end) < _SHORTEST_DRAG_PX:
            return None
        if self.mode == POLYGON:
            return changes.drawn_box(start, end)
        if self.mode == HINGE:
            bar = changes.drawn_body("Bar", start, end)
            return hinges.beam_from(bar, (bar.x, bar.y))
        return changes.drawn_body(self.mode, start, end)

    def _hinge(self, index: int | None, at: Point) -> None:
        bar = changes.new_body("Bar", at) if index is None else self.draft.bodies[index]
        self.add(hinges.beam_from(bar, at), is_hinged=True, in_place_of=index)

    def _picked(self, pointer: Pointer) -> int | None:
        picked = pointer.pick()
        if picked is None or not len(WALLS) <= picked < len(self.draft.bodies):
            return None
        return hinges.beam_index(self.draft, picked)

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
        self.chosen = self._picked(pointer)
        self._grip = None if self.chosen is None else _Grip("move", self.draft.bodies[self.chosen], at)

    def _dragged(self, grip: _Grip, x: float, y: float) -> Body:
        body, (from_x, from_y) = grip.body, grip.pressed
        if grip.handle == "move":
            return changes.moved(body, self._snap(body.x + x - from_x), self._snap(body.y + y - from_y))
        before, after = complex(from_x - body.x, from_y - body.y), complex(x - body.x, y - body.y)
        if grip.handle == "size":
            size_px = changes.snapped(body.size * abs(after) / max(abs(before), 1.0), 1.0)
            return changes.resized(body, size_px, is_hinged=self.is_hinged)
        angle = body.angle + math.atan2(after.imag, after.real) - math.atan2(before.imag, before.real)
        return changes.turned(body, changes.snapped(math.degrees(angle), changes.SNAP_DEG if self.snaps else 1.0))

    def settle_on(self, draft: Task) -> None:
        super().settle_on(draft)
        self._grip = None
        self.chosen = self.chosen if self.chosen is not None and self.chosen < len(draft.bodies) else None
        self.bench.saves.keep(draft_path(), Write(self._writing(draft_path()), self._note_draft))

    def _take_report(self, report: CheckReport) -> None:
        self.report = report

    def _note_draft(self, has_set_aside: bool) -> None:
        if has_set_aside or self.ctx.editor is not self:
            self.bench.catalogue.reload()

    def _writing(self, path: Path) -> Callable[[], bool]:
        """The work of writing the draft as it is now, with the solution that Check found, which gives the hints."""
        task = self.draft
        self._own_keys.add(task.key)
        if self.report is not None and self.report.solution is not None and task.key == self._checked_key:
            task = dataclasses.replace(task, solution=tuple(self.report.solution.action))
        title = DRAFT_PREFIX + task.title if path == draft_path() else task.title
        task = dataclasses.replace(task, id=path.stem, title=title)
        return functools.partial(_write_puzzle, task, path, frozenset(self._own_keys))

    def _save(self, path: Path) -> None:
        def play() -> None:
            self.path = path
            if not self.has_unsaved_work():
                self.bench.saves.forget(draft_path())
                if self.ctx.editor is self:
                    self.ctx.leave_editor(asks=False)
                    self.ctx.open_scene(str(path))

        self.save_draft(path, self._writing(path), play)


def _write_puzzle(task: Task, path: Path, own_keys: Container[str]) -> bool:
    """Writes a puzzle, whose draft is then no longer needed. Returns whether another puzzle's draft was set aside."""
    has_set_aside = _set_aside_other_draft(own_keys)
    save_puzzle(task, path)
    if path != draft_path():
        with contextlib.suppress(OSError):
            draft_path().unlink()
    return has_set_aside


def _set_aside_other_draft(own_keys: Container[str]) -> bool:
    """Gives the last draft a file of its own if it is of another puzzle, since it may be that one's only copy."""
    try:
        other = load_puzzle(draft_path())
    except InputError:  # There is none, or nothing in it can be kept.
        return False
    if other.key in own_keys:
        return False
    name, title = f"draft-{other.key[:8]}", OLDER_DRAFT_PREFIX + other.title.removeprefix(DRAFT_PREFIX)
    save_puzzle(dataclasses.replace(other, id=name, title=title), puzzles_dir() / f"{name}.json")
    return True
