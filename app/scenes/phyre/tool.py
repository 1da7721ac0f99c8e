"""Playing a PHYRE task by mouse."""

import dataclasses
import functools
from collections.abc import Hashable

import numpy as np
from imgui_bundle import imgui

from ....renderers.desktop import key_names
from ....sim.core.columns import Columns
from ....sim.core.drawing import Drawing, Item2D, Label
from ....sim.core.drawing.compose import with_items
from ....sim.core.drawing.shapes import with_alpha
from ....sim.core.errors import InputError
from ....sim.core.run import ASSISTED, HUMAN, Run
from ....sim.core.view import View
from ....sim.phyre.analysis import maps
from ....sim.phyre.analysis.misses import Miss, miss_of
from ....sim.phyre.puzzles import collection
from ....sim.phyre.scene import PhyreScene
from ....sim.phyre.view import preview
from ....sim.phyre.view.drawing import ghost_balls, invalid_balls, loose_balls
from ....sim.phyre.view.palette import FLAT, INK, palette
from ....sim.phyre.world.actions import Ball, to_action
from ....sim.phyre.world.attempt import add_ball_edit, no_ball_edit, placement_of
from ....sim.phyre.world.bodies import SCENE_PX
from ....sim.phyre.world.task import RED
from ...plugin import Command, Context, Pointer, Tool
from ...state import course
from ...state.scores import Result
from ...ui import widgets
from ...ui.keys import ARROWS
from ...ui.theme import px, theme
from ...ui.widgets import Point
from . import aids
from .controls import STARS_RULE, ball_ui, progress_text
from .draft import Draft, whole_ball
from .editor.panel import PuzzleEditor
from .editor.tool import draft_path
from .verdict import VerdictBanner

_REACH_PX = 5.0  # Of the screen: how near a press must be to take hold of a ball.
_FAULT = (0.80, 0.10, 0.12, 1.0)
_MARKS_SHOWN = 25
_FLAT_FLAG = "flat colours"
_AIDS = {"phyre.predict": "Path", "phyre.map": "Map", "phyre.standings": "Scores"}
_AIDS |= {"phyre.add": "Add ball", "phyre.empty": "No ball", "phyre.edit": "Edit"}


class BallTool(Tool):
    """Every attempt counts towards the player's score. Any help before the first solution marks the puzzle assisted."""

    uses_seed = False

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        scene = self.viewer.scene
        assert isinstance(scene, PhyreScene)
        self.scene, self.task, self.address = scene, scene.task, self.viewer.run.spec.address
        self.draft = Draft(self.task)
        self.hints, self.map = aids.Hints(self.bench, self.task), aids.LiveMap(self.bench, self.task)
        self.shows_map = self.predicts = self.is_adding = False
        self._blank = Run(self.viewer.run.spec, frames=Columns(self.viewer.run.frames.arrays(stop=1)))
        self._banner = VerdictBanner(ctx)
        self._misses: dict[str, Miss] = {}  # By the run's uid.
        self._run: Run | None = None
        self._run_balls: list[Ball] = []
        self._hover: tuple[int, int] | None = None
        self._pressed: Point | None = None
        self._added: Ball | None = None
        self._is_draft = self._is_debugging = self.address == str(draft_path())
        self._is_retrying = False
        self._attempts: list[aids.Attempt] = []
        self._attempts_key: Hashable = None
        self._drawing: tuple[Hashable, Drawing] | None = None
        self._follow_run()
        if self.bench.settings.flags.get(_FLAT_FLAG):
            self.viewer.set_overlay(FLAT, 1.0)

    @classmethod
    def commands(cls) -> list[Command]:
        move = functools.partial(Command, is_fair=True)
        nudge = functools.partial(move, when=lambda tool: tool.can_nudge, menu="", repeats=True)

        def nudging(name: str, title: str, keys: str, *change: int) -> Command:
            return nudge(f"phyre.{name}", title, lambda tool: tool.nudge(*change), keys)

        return [
            move("phyre.run", "Run the attempt", cls.run_attempt, "Enter", "play", when=lambda tool: tool.can_run),
            move("phyre.retry", "Retry", cls.retry, "R", "rotate-left"),
            Command("phyre.next", "Next puzzle", cls.open_next, "N", "forward"),
            Command("phyre.hint", "Hint", cls.next_hint, "H", "lightbulb"),
            Command("phyre.map", "Solution map", cls.toggle_map, "M", "map", is_on=lambda tool: tool.shows_map),
            Command(
                "phyre.predict",
                "Predict the path",
                cls.toggle_prediction,
                "P",
                "route",
                is_on=lambda tool: tool.predicts,
            ),
            Command(
                "phyre.add",
                "Add a ball mid-run",
                cls.toggle_adding,
                "",
                "circle-plus",
                is_on=lambda tool: tool.is_adding,
            ),
            Command("phyre.empty", "Run with no ball", cls.run_empty, icon="ban"),
            Command("phyre.edit", "Edit the puzzle", cls.edit, "E", "pen-ruler"),
            Command(
                "phyre.flat",
                "PHYRE's flat colours",
                cls.toggle_flat,
                is_on=lambda tool: tool.is_flat,
                menu="View",
                group="look",
            ),
            *(
                nudging(name, f"Nudge the ball {name}", name.capitalize(), dx, dy, 0)
                for name, (dx, dy) in ARROWS.items()
            ),
            nudging("larger", "Make the ball larger", "Shift+Up", 0, 0, 1),
            nudging("smaller", "Make the ball smaller", "Shift+Down", 0, 0, -1),
        ]

    @property
    def is_at_start(self) -> bool:
        return self.viewer.playback.position == 0

    @property
    def is_changed(self) -> bool:
        """Whether the balls in hand differ from the shown attempt's."""
        return self.draft.balls != self._run_balls

    @property
    def can_run(self) -> bool:
        return self.draft.is_complete

    @property
    def can_nudge(self) -> bool:
        """Stepping back to frame 0 leaves the arrow keys to the timeline. Retry gives them to the ball."""
        return self.is_at_start and bool(self.draft.balls) and (self.is_changed or self._is_retrying)

    @property
    def is_flat(self) -> bool:
        return bool(self.viewer.view.opacity(FLAT))

    @property
    def verdict(self) -> str:
        """The outcome of the player's own attempt, once the playhead has seen it decided."""
        viewer, run = self.viewer, self.viewer.run
        is_own = run.agent == HUMAN and run.outcome in ("solved", "unsolved") and viewer.comparison is None
        return run.outcome or "" if is_own and viewer.frame >= self.decided_frame(run) else ""

    @property
    def results(self) -> list[Result]:
        return self.bench.scores.results(self.address)

    @property
    def is_assisted(self) -> bool:
        return self._is_debugging or any(result.is_assisted for result in self.results)

    def may_reveal(self) -> bool:
        return self.is_assisted or self.bench.scores.is_solved(self.address)

    def note_assistance(self) -> None:
        if not self.may_reveal():
            self.ctx.guard(self.bench.scores.add, Result(self.address, 0.0, is_assisted=True))

    def result(self, run: Run) -> Result | None:
        is_game = self.viewer.recording is self.bench.documents.playground and not self._is_draft
        if run.edits or run.outcome == "invalid" or not is_game:
            return None
        if self.is_assisted:
            run.add_label(ASSISTED)
            self.viewer.note_change(run, self.viewer.recording)
        return Result(self.address, run.total_reward, run.outcome == "solved", self.is_assisted, run_uid=run.uid)

    def decided_frame(self, run: Run) -> int:
        return self._miss(run).frame if run.outcome == "unsolved" else run.last_frame

    def thumbnail(self, run: Run) -> tuple[Drawing, str]:
        view = View(overlays={"trails": 1.0}, colour_blind=self.viewer.view.colour_blind)
        placement, red = placement_of(self.task, run), with_alpha(palette(view.colour_blind)[RED], 1.0)
        start = ghost_balls(placement.balls if placement else (), with_alpha(red, 0.35), red)
        is_measured = run.outcome == "unsolved" and not self.bench.is_study
        text = self._miss(run).brief if is_measured else (run.outcome or "").capitalize()
        return with_items(self.scene.draw(run, self.decided_frame(run), view), start), text

    def run_attempt(self) -> None:
        if not self.draft.is_complete:
            return
        if not self.is_changed:
            self.viewer.playback.seek(0)
            self.viewer.playback.play()
        elif (placement := self.draft.placement()).valid:
            self.bench.pilot.act(to_action(self.draft.balls), frame=0)
            self._follow_run()
        else:
            raise InputError(f"{placement.text} Move it, or make it smaller.")

    def run_empty(self) -> None:
        self.bench.pilot.edit(no_ball_edit(), frame=0)

    def retry(self) -> None:
        self.viewer.playback.seek(0)
        self.is_adding, self._is_retrying = False, True

    def nudge(self, dx: int, dy: int, growth: int) -> None:
        if self.draft.balls:
            self.retry()
            self.draft.nudge(dx, dy, growth)

    def open_next(self) -> None:
        """The next idea's first unsolved variant, so that the collection is a course and not ten of each."""
        entries, is_solved = self.bench.catalogue.entries("phyre"), self.bench.scores.is_solved
        index = next((index for index, entry in enumerate(entries) if entry.address == self.address), -1)
        here, rotated = entries[index], [*entries[index + 1 :], *entries[: max(index, 0)]]
        others = [entry for entry in rotated if not is_solved(entry.address)] or rotated
        alike = [entry for entry in others if index < 0 or entry.collection == here.collection] or others
        self.ctx.open_scene(next((e for e in alike if not e.family or e.family != here.family), alike[0]).address)

    def edit(self) -> None:
        self.ctx.open_editor(PuzzleEditor.of(self.ctx, self.task, self.address))

    def next_hint(self) -> None:
        self.note_assistance()
        self.retry()
        self.hints.advance()
        if (hint := self.hints.shown) is not None and hint.balls:
            self.draft.set_balls(list(hint.balls))
        elif hint is not None and not self.draft.is_complete:
            self.draft.radius_px = hint.radii_px[len(self.draft.balls)]

    def toggle_map(self) -> None:
        self.shows_map = not self.shows_map
        if self.shows_map:
            self.note_assistance()
            self.retry()
        else:
            self.map.cancel()

    def toggle_prediction(self) -> None:
        self.predicts = not self.predicts
        if self.predicts:
            self.note_assistance()

    def toggle_flat(self) -> None:
        is_flat = self.bench.settings.flags[_FLAT_FLAG] = not self.is_flat
        self.viewer.set_overlay(FLAT, 1.0 if is_flat else None)

    def toggle_adding(self) -> None:
        self.is_adding = not self.is_adding
        self.viewer.playback.pause()

    def hint(self) -> str:
        if self.is_adding:
            return "Press and drag to add a ball at this frame. That is outside the benchmark's rules."
        if self.verdict == "solved":
            return "Go on to the next puzzle, or look for another way."
        if not self.is_at_start:
            return "Drag the ball from where it started to try again, or press anywhere free for a new one."
        if not self.draft.is_complete:
            which = "a ball" if self.task.balls == 1 else ("the first ball", "the second ball")[len(self.draft.balls)]
            return f"Press to place {which}, drag to size it, and let go."
        return key_names("Drag the ball to move it, or its rim to resize it. Enter runs it.")

    def update(self, elapsed_s: float) -> None:
        self._follow_run()
        viewer, draft = self.viewer, self.draft
        if not self.is_at_start and draft.grip is None:
            self._is_retrying = False
            if self.is_changed:  # Playing the shown attempt puts aside the balls in hand.
                draft.set_balls(self._run_balls)
        if (key := (id(viewer.recording), len(viewer.recording), len(self.bench.pilot.agents))) != self._attempts_key:
            self._attempts_key, self._attempts = key, aids.attempts_on_task(viewer)
        if self.shows_map and not viewer.playback.is_playing and not imgui.is_any_mouse_down():
            self._ask_map()

    def pointer(self, pointer: Pointer | None) -> bool:
        point = pointer.world() if pointer else None
        self._hover = None
        if pointer is None or point is None:
            self.draft.grip = self._added = self._pressed = None
            return False
        x, y = point[:2].tolist()
        is_inside = 0 <= x <= SCENE_PX and 0 <= y <= SCENE_PX
        reach_px = _REACH_PX * pointer.projection.world_per_px
        if is_inside and not pointer.is_down and (self.is_adding or self.draft.ball_at(x, y, reach_px) is None):
            self._hover = round(x), round(y)
        if self.is_adding:
            return self._add_ball(pointer, x, y, is_inside)
        if pointer.is_pressed:
            self._pressed = (x, y) if is_inside else None
        if self._pressed is not None:
            # A click on a body of an attempt selects it. A drag from there places a ball, as anywhere else.
            is_on_body = self.viewer.run_number is not None and pointer.pick() is not None
            if pointer.has_moved or (
                pointer.is_pressed and (not is_on_body or self.draft.ball_at(x, y, reach_px) is not None)
            ):
                self.retry()
                self.draft.press(*self._pressed, reach_px)
            if self.draft.grip is not None or not pointer.is_down:
                self._pressed = None
        if self.draft.grip is None:
            return False
        if pointer.has_moved:
            self.draft.drag(x, y)
        if not pointer.is_down:
            self.draft.grip = None
            is_ready = self.draft.is_complete and self.is_changed and self.draft.placement().valid
            if is_ready and self.bench.settings.flags.get("run on release", True):
                self.run_attempt()
        return True

    def drawing(self, drawing: Drawing) -> Drawing:
        draft, hover = self.draft, self._hover if self.is_at_start or self.is_adding else None
        key = (drawing, tuple(draft.balls), draft.radius_px, draft.grip, hover, self._added, self.predicts)
        key = (*key, self.is_adding, self.hints.shown, self.map.picture, self._attempts_key, self.can_nudge)
        if self._drawing is None or self._drawing[0] != key:
            shown = self._compose(drawing, hover)
            # The goal and the verdict are on show already.
            is_repeat = shown.caption == self.task.description or (self.verdict and not self.viewer.run.edits)
            self._drawing = key, dataclasses.replace(shown, caption="") if is_repeat else shown
        return self._drawing[1]

    def hud_ui(self, origin: Point, size: Point) -> None:
        if self.is_adding:
            return
        if (verdict := self.verdict) == "solved":
            self._banner.solved_ui(origin, size, course.stars(self.results))
        elif verdict:
            is_ball_high = any(ball.y + ball.radius > 0.85 * SCENE_PX for ball in self.draft.balls)
            text = "Not solved." if self.bench.is_study else f"Not yet. {self._miss(self.viewer.run).text}"
            self._banner.miss_ui(origin, size, text, is_low=is_ball_high)

    def stage_ui(self) -> None:
        verdict, is_ready = self.verdict, self.can_run and self.is_changed and self.draft.grip is None
        moves = {"phyre.retry": "Retry", "phyre.hint": "Hint", "phyre.next": "Next"}
        suggested = "phyre.run" if is_ready else "phyre.next" if verdict == "solved" else ""
        self.ctx.moves(moves | ({"phyre.run": "Run"} if is_ready else {}), suggested=suggested)
        if self.hints.text:
            widgets.paragraph(self.hints.text, theme.colors.accent)
        elif self._story and self.ctx.applies("phyre.hint"):
            widgets.paragraph(self._story)
        if self.shows_map and self.map.picture:
            widgets.faint(self.map.picture.text)
        # The attempt under way has been judged already, which the stars must not give away.
        is_suspense = self.viewer.playback.is_playing and not verdict
        results = [each for each in self.results if not (is_suspense and each.run_uid == self.viewer.run.uid)]
        if self.ctx.applies("phyre.standings") and not self._is_draft:
            imgui.dummy((0, px(6)))
            with widgets.font(18.0):
                widgets.stars(course.stars(results))
            widgets.tooltip(STARS_RULE)
            widgets.faint(progress_text(results, self.is_assisted))

    def panel_ui(self) -> None:
        widgets.faint(progress_text(self.results, self.is_assisted))
        self.ctx.button("phyre.run", "Run", is_primary=self.can_run and self.is_changed)
        widgets.flow("     Retry")
        self.ctx.buttons({"phyre.retry": "Retry", "phyre.hint": "Hint", "phyre.next": "Next"})
        if self.hints.text:
            widgets.paragraph(self.hints.text, theme.colors.accent)
        ball_ui(self.draft, self._resize, self.nudge)
        self.ctx.buttons(_AIDS)
        if self.shows_map:
            waiting = "Place the ball to hold, then choose the other's size." if self.task.balls == 2 else "Starting…"
            widgets.faint(self.map.picture.text if self.map.picture else waiting)
        flags = self.bench.settings.flags
        is_changed, is_on = imgui.checkbox("Run when I let go", flags.get("run on release", True))
        if is_changed:
            flags["run on release"] = is_on

    def close(self) -> None:
        self.bench.jobs.cancel(self.hints)
        self.map.cancel()

    @functools.cached_property
    def _story(self) -> str:
        """A built-in puzzle's description says what a still picture cannot, such as what is about to fall."""
        entry = next((each for each in collection.entries() if each.address == self.address), None)
        return entry.description if entry else ""

    def _miss(self, run: Run) -> Miss:
        if run.uid not in self._misses:
            self._misses[run.uid] = miss_of(self.task, run)
        return self._misses[run.uid]

    def _resize(self, radius_px: int) -> None:
        if not self.is_adding:
            self.retry()
        self.draft.resize(radius_px)

    def _follow_run(self) -> None:
        """The balls in hand are those of the shown attempt, whoever made it."""
        run = self.viewer.run
        placement = placement_of(self.task, run)
        balls = [whole_ball(*ball) for ball in placement.balls] if placement else []
        if run is self._run and balls == self._run_balls:
            return
        self._run, self._run_balls, self._is_retrying = run, balls, False
        self.draft.set_balls(balls)
        if run.agent != HUMAN or self.viewer.recording is not self.bench.documents.playground:
            self.predicts |= not self._is_debugging
            self._is_debugging = True

    def _ask_map(self) -> None:
        draft = self.draft
        if self.task.balls == 1:
            self.map.ask(draft.radius_px, None, False)
            return
        held = 1 - draft.chosen if draft.is_complete else 0
        if draft.balls and draft.placement([draft.balls[held]]).valid:
            self.map.ask(draft.radius_px, draft.balls[held], held == 0)

    def _add_ball(self, pointer: Pointer, x: float, y: float, is_inside: bool) -> bool:
        if pointer.is_pressed and is_inside:
            self.viewer.playback.pause()
            self._added = whole_ball(x, y, self.draft.radius_px)
        if self._added is None:
            return False
        if pointer.has_moved:
            self._added = whole_ball(*self._added[:2], np.hypot(x - self._added.x, y - self._added.y))
        if not pointer.is_down:
            ball, self._added = self._added, None
            self.is_adding = not self.ctx.guard(self.bench.pilot.edit, add_ball_edit(*ball))
        return True

    def _compose(self, drawing: Drawing, hover: tuple[int, int] | None) -> Drawing:
        draft, view = self.draft, self.viewer.view
        red = with_alpha(palette(view.colour_blind)[RED], 1.0)
        if self.is_adding:
            ball = self._added or (whole_ball(*hover, draft.radius_px) if hover else None)
            return with_items(drawing, self._added_items(ball)) if ball else drawing
        if not self.is_at_start:
            fill, edge = (
                (0.45, 1.0) if self.verdict == "unsolved" else (0.08, 0.55)
            )  # After a miss it asks to be moved.
            return with_items(drawing, ghost_balls(draft.balls, with_alpha(red, fill), with_alpha(red, edge)))
        items = [*self.map.items, *aids.faint_marks(self._attempts[-_MARKS_SHOWN:]), *self.hints.items()]
        if self.is_changed:
            drawing = self.scene.draw(self._blank, 0, view)
            items += self._draft_items(draft.balls, red)
        if self.predicts and draft.is_complete and (draft.grip or self.is_changed) and draft.placement().valid:
            rollout = preview.predict(self.task, draft.balls)
            items += preview.path_items(rollout, view)
            drawing = dataclasses.replace(
                drawing, caption="This solves it." if rollout.solved else "This does not solve it."
            )
        if hover is not None:
            balls, index = draft.with_ball_at(*hover)
            placement = draft.placement(balls)
            faint = ghost_balls([balls[index]], with_alpha(red, 0.25), with_alpha(red, 0.7))
            items += faint if placement.valid else invalid_balls(self.task, placement, view)
        if self.map.picture is not None:
            items += aids.map_marks(self._attempts, draft.chosen)
            drawing = dataclasses.replace(drawing, legend=maps.LEGEND)
        if draft.balls and (draft.grip or self.can_nudge):
            items.append(_size_label(draft.balls[draft.chosen]))
        return with_items(drawing, items)

    def _draft_items(self, balls: list[Ball], red: tuple[float, ...]) -> list[Item2D]:
        if not balls:
            return []
        if not (placement := self.draft.placement()).valid:
            return invalid_balls(self.task, placement, self.viewer.view)
        rows = np.array(balls, float)
        return loose_balls(rows * (1, 1, 0), rows[:, 2], np.tile(red, (len(rows), 1)), is_flat=self.is_flat)

    def _added_items(self, ball: Ball) -> list[Item2D]:
        run, frame, view = self.viewer.run, self.viewer.frame, self.viewer.view
        red = with_alpha(palette(view.colour_blind)[RED], 1.0)
        if reason := preview.obstacle(self.task, run, frame, ball):
            label = Label((SCENE_PX / 2, _label_height(ball)), reason, size_px=17.0, backdrop=_FAULT)
            return [*ghost_balls([ball], with_alpha(red, 0.3), _FAULT), label]
        items = ghost_balls([ball], with_alpha(red, 0.5), red)
        if self.predicts and frame < run.last_frame:
            items += preview.path_items(preview.predict_added(self.task, run, frame, ball), view, start_frame=frame)
        return items


def _label_height(ball: Ball) -> float:
    return ball.y + ball.radius + 9 if ball.y + ball.radius < SCENE_PX - 18 else ball.y - ball.radius - 9


def _size_label(ball: Ball) -> Label:
    """On the side of the ball where the reason for an invalid place is not."""
    y = ball.y - ball.radius - 9 if ball.y < SCENE_PX / 2 else ball.y + ball.radius + 9
    position = (min(max(ball.x, 34), SCENE_PX - 34), min(max(y, 7), SCENE_PX - 7))
    return Label(position, f"({ball.x}, {ball.y}), radius {ball.radius}", backdrop=with_alpha(INK, 0.75))
