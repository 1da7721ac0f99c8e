"""What the window shows of a PHYRE game: its commands, its panels and the marks on the board."""

import dataclasses
import functools
from collections.abc import Hashable

from imgui_bundle import imgui

from ....sim.core.columns import Columns
from ....sim.core.drawing import Drawing, Item2D
from ....sim.core.drawing.compose import with_items
from ....sim.core.run import Run
from ....sim.core.system.desktop import key_names
from ....sim.core.view import View
from ....sim.phyre.analysis import maps
from ....sim.phyre.puzzles import collection
from ....sim.phyre.view import preview
from ....sim.phyre.view.palette import FLAT
from ....sim.phyre.world.attempt import placement_of
from ...plugin import Command, Context
from ...state import course
from ...state.keyed import kept_while
from ...state.scores import GameResult
from ...ui import widgets
from ...ui.keys import ARROWS
from ...ui.theme import px, theme
from ...ui.widgets import Point
from . import aids, marks, verdict
from .controls import answer_cost, ball_ui, hint_cost, hint_label, moves_ui, progress_text
from .draft import whole_ball
from .game import BallGame

_MARKS_SHOWN = 25
_FLAT_FLAG = "flat colours"
_AIDS = {"phyre.predict": "Path", "phyre.map": "Map", "phyre.standings": "Scores"}
_AIDS |= {"phyre.add": "Add ball", "phyre.empty": "No ball", "phyre.edit": "Edit"}


class BallTool(BallGame):
    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._blank = Run(self.viewer.run.spec, frames=Columns(self.viewer.run.frames.arrays(stop=1)))
        self._confetti = verdict.Confetti(ctx)
        self._drawing: tuple[Hashable, Drawing] | None = None
        if self.bench.settings.flags.get(_FLAT_FLAG):
            self.viewer.set_overlay(FLAT, 1.0)

    @classmethod
    def commands(cls) -> list[Command]:
        move = functools.partial(Command, is_fair=True)
        aid = functools.partial(Command, is_help=True)
        nudge = functools.partial(move, when=lambda tool: tool.can_nudge, menu="", repeats=True)

        def nudging(name: str, title: str, keys: str, *change: int) -> Command:
            return nudge(f"phyre.{name}", title, lambda tool: tool.nudge(*change), keys)

        return [
            move("phyre.run", "Run the attempt", cls.run_attempt, "Enter", "play", when=lambda tool: tool.can_run),
            move("phyre.retry", "Retry", cls.retry, "R", "rotate-left"),
            Command("phyre.next", "Next puzzle", cls.open_next, "N", "arrow-right"),
            aid("phyre.hint", "Hint", cls.next_hint, "H", "lightbulb"),
            aid("phyre.map", "Solution map", cls.toggle_map, "M", "map", is_on=lambda tool: tool.shows_map),
            aid(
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
            aid("phyre.edit", "Edit the puzzle", cls.edit, "E", "pen-ruler"),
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
    def is_flat(self) -> bool:
        return bool(self.viewer.view.opacity(FLAT))

    def thumbnail(self, run: Run) -> tuple[Drawing, str]:
        view = View(overlays={"trails": 1.0}, colour_blind=self.viewer.view.colour_blind)
        placement = placement_of(self.task, run)
        start = marks.ghosts(placement.balls if placement else (), view, fill=0.35)
        is_measured = run.outcome == "unsolved" and not self.bench.is_study
        text = self._miss(run).brief if is_measured else (run.outcome or "").capitalize()
        return with_items(self.scene.draw(run, self.decided_frame(run), view), start), text

    def toggle_flat(self) -> None:
        is_flat = self.bench.settings.flags[_FLAT_FLAG] = not self.is_flat
        self.viewer.set_overlay(FLAT, 1.0 if is_flat else None)

    def help_cost(self, command_id: str = "") -> str:
        if command_id == "phyre.hint":
            return hint_cost(self.hints.taken, self._results_seen, self.is_assisted, offers_medals=self._offers_medals)
        if command_id == "phyre.edit" and self.is_own_puzzle:
            return ""
        return answer_cost(self._results_seen, self.is_assisted, offers_medals=self._offers_medals)

    def hint(self) -> str:
        if self.is_adding:
            return "Press and drag to add a ball at this frame. That is outside the benchmark's rules."
        if self.verdict == "solved":
            return "Go on to the next puzzle, or drag your ball to try another way."
        if not self.is_at_start:
            return "Drag the ball from where it started to try again, or press anywhere free for a new one."
        if not self.draft.is_complete:
            which = "a ball" if self.task.balls == 1 else ("the first ball", "the second ball")[len(self.draft.balls)]
            return f"Press to place {which}, drag to size it, and let go."
        if not self.draft.placement().valid:
            return "The ball does not fit there. Drag it to move it, or its rim to resize it."
        return key_names("Drag the ball to move it, or its rim to resize it. Enter runs it.")

    def drawing(self, drawing: Drawing) -> Drawing:
        draft, hover = self.draft, self._hover if self.is_at_start or self.is_adding or self.verdict else None
        is_staged = self.viewer.is_on_stage
        hand = tuple(draft.balls), draft.radius_px, draft.grip, hover, self._added, self.is_adding, self.can_nudge
        help_shown = self.predicts, self.hints.shown, self.map.picture, self._attempts_key, self._is_retrying
        key = drawing, hand, help_shown, is_staged
        if self._drawing is None or self._drawing[0] != key:
            shown = self._compose(drawing, hover)
            # The goal and the verdict are on show already.
            is_repeat = shown.caption == self.task.description or (
                is_staged and self.verdict and not self.viewer.run.edits
            )
            self._drawing = key, dataclasses.replace(shown, caption="") if is_repeat else shown
        return self._drawing[1]

    def hud_ui(self, origin: Point, size: Point) -> None:
        if self.verdict == "solved" and not self.is_adding:
            self._confetti.ui(self.viewer.run, origin, size)

    def stage_ui(self) -> None:
        is_ready = self.can_run and self.is_changed and self.draft.grip is None and self.draft.placement().valid
        moves = {"phyre.retry": "Retry", "phyre.next": "Next"}
        if self._is_draft:
            moves = {"phyre.retry": "Retry", "phyre.edit": "Edit"}
        suggested = "phyre.next" if self.verdict == "solved" else ""
        if is_ready:
            moves["phyre.run"], suggested = "Run", "phyre.run"
        imgui.push_style_var(imgui.StyleVar_.frame_padding, (px(10), px(7)))
        moves_ui(self.ctx, self.bound_commands, moves, suggested)
        moves_ui(self.ctx, self.bound_commands, {"phyre.hint": self._hint_label()})
        imgui.pop_style_var()
        imgui.dummy((0, px(2)))
        self._verdict_ui()
        if self.verdict != "solved":  # Its medals need the room.
            self._hints_ui()
        if self._story and self.ctx.applies("phyre.hint") and not (self.hints.texts or self.verdict):
            widgets.paragraph(self._story)
        if self.shows_map and self.map.picture:
            widgets.faint(self.map.picture.text)
        if self.ctx.applies("phyre.standings") and not self._is_draft:
            self._standing_ui()

    def panel_ui(self) -> None:
        widgets.faint(progress_text(self.results, self.is_assisted))
        moves = {"phyre.retry": "Retry", "phyre.next": "Next", "phyre.hint": self._hint_label()}
        self.ctx.button("phyre.run", "Run", is_primary=self.can_run and self.is_changed)
        widgets.flow("     Retry")
        moves_ui(self.ctx, self.bound_commands, moves)
        self._hints_ui()
        ball_ui(self.draft, self._resize, self.nudge)
        self.ctx.buttons(_AIDS)
        if not self._is_debugging and (cost := self.help_cost()):
            priced = "Path and Map" if self.is_own_puzzle else "Path, Map and Edit"
            widgets.faint(f"{priced} cost {cost}.")
        if self.shows_map:
            waiting = "Place the ball to hold, then choose the other's size." if self.task.balls == 2 else "Starting…"
            widgets.faint(self.map.picture.text if self.map.picture else waiting)
        flags = self.bench.settings.flags
        is_changed, is_on = imgui.checkbox("Run when I let go", flags.get("run on release", True))
        if is_changed:
            flags["run on release"] = is_on
        self._verdict_ui()

    @property
    def _uid_in_suspense(self) -> str:
        """The uid of the attempt under way, or "". No stars, medal or price may give its verdict away."""
        return self.viewer.run.uid if self.viewer.playback.is_playing and not self.verdict else ""

    @property
    def _results_seen(self) -> list[GameResult]:
        hidden = self._uid_in_suspense
        return [each for each in self.results if not hidden or each.run_uid != hidden]

    @property
    def _has_medals(self) -> bool:
        return not self.bench.is_study and not self._is_draft

    @property
    def _offers_medals(self) -> bool:
        return self._has_medals and not self.medals.is_barred

    def _hint_label(self) -> str:
        return hint_label(self.hints.taken, self._results_seen, self.is_assisted, offers_medals=self._offers_medals)

    def _verdict_ui(self) -> None:
        run = self.viewer.run
        if self.verdict == "solved":
            text = self.medals.attempt_text(run, self._run_balls) if self._has_medals and not run.edits else ""
            verdict.solved_ui(0 if self._is_draft else course.stars(self.results), text)
        elif self.verdict:
            verdict.miss_ui("Not solved." if self.bench.is_study else f"Not yet. {self._miss(run).text}")

    def _hints_ui(self) -> None:
        for text in self.hints.texts:
            widgets.paragraph(text, theme.colors.accent)

    def _standing_ui(self) -> None:
        results = self._results_seen
        imgui.dummy((0, px(2)))
        if self.verdict != "solved":
            if stars := course.stars(results):
                with widgets.font(18.0):
                    widgets.stars(stars)
            widgets.faint(progress_text(results, self.is_assisted))
        if course.stars(results) and self._has_medals:
            self.medals.ui(hidden_uid=self._uid_in_suspense)

    @kept_while(lambda self: (self.viewer.run.outcome, self.viewer.run.last_frame, self.viewer.view.colour_blind))
    def _aim_marks(self, run: Run) -> tuple[list[Item2D], list[Item2D]]:
        """The paths of a finished attempt, and the ghosts of where its bodies started. A study's rules have neither."""
        if run.outcome not in ("solved", "unsolved") or self.bench.is_study:
            return [], []
        frame, view = self.decided_frame(run), self.viewer.view
        return marks.paths(self.task, run, frame, view), marks.starts(self.task, run, frame, view)

    @functools.cached_property
    def _story(self) -> str:
        """A built-in puzzle's description says what a still picture cannot, such as what is about to fall."""
        entry = next((each for each in collection.entries() if each.address == self.address), None)
        return entry.description if entry else ""

    def _resize(self, radius_px: int) -> None:
        if not self.is_adding:
            self.retry()
        self.draft.resize(radius_px)

    def _compose(self, drawing: Drawing, hover: tuple[int, int] | None) -> Drawing:
        draft, run, frame, view = self.draft, self.viewer.run, self.viewer.frame, self.viewer.view
        if self.is_adding:
            ball = self._added or (whole_ball(*hover, draft.radius_px) if hover else None)
            if ball is None:
                return drawing
            return with_items(drawing, marks.added(self.task, run, frame, ball, view, predicts=self.predicts))
        if not self.is_at_start:
            # After a miss the ball is bolder, to show that it can be moved.
            fill, edge = (0.45, 1.0) if self.verdict == "unsolved" else (0.08, 0.55)
            items = marks.ghosts(draft.balls, view, fill=fill, edge=edge)
            if self.verdict:
                paths, starts = self._aim_marks(run)
                items = [*starts, *paths, *self.hints.items(), *items]
            # The reason why a ball does not fit would cover the result.
            if hover is not None and draft.placement(draft.with_ball_at(*hover)[0]).valid:
                items += marks.hovered(draft, hover, view)
            return with_items(drawing, items)
        items = [*self.map.items, *aids.faint_marks(self._attempts[-_MARKS_SHOWN:]), *self.hints.items()]
        if self._is_retrying:
            items += self._aim_marks(run)[0]
        if self.is_changed:
            drawing = self.scene.draw(self._blank, 0, view)
            items += marks.held(draft, view)
        if self.predicts and draft.is_complete and (draft.grip or self.is_changed) and draft.placement().valid:
            rollout = preview.predict(self.task, draft.balls)
            items += preview.path_items(rollout, view)
            drawing = dataclasses.replace(
                drawing, caption="This solves it." if rollout.solved else "This does not solve it."
            )
        if hover is not None:
            items += marks.hovered(draft, hover, view)
        if self.map.picture is not None:
            items += aids.map_marks(self._attempts, draft.chosen)
            drawing = dataclasses.replace(drawing, legend=maps.LEGEND)
        if draft.balls and (draft.grip or self.can_nudge):
            boxes = self.hints.shown.regions_px if self.hints.shown else ()
            items.append(marks.size_label(draft.balls[draft.chosen], boxes, fits=draft.placement().valid))
        return with_items(drawing, items)
