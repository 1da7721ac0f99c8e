"""Playing a PHYRE task: the balls in hand, the attempts, and what counts as help."""

import functools
from collections.abc import Hashable
from pathlib import Path

import numpy as np
from imgui_bundle import imgui

from ....sim.core.address import split_options
from ....sim.core.errors import InputError
from ....sim.core.run import ASSISTED, HUMAN, Run
from ....sim.phyre.analysis.misses import Miss, miss_of
from ....sim.phyre.puzzles import collection
from ....sim.phyre.scene import PhyreScene
from ....sim.phyre.simulator import puzzles_dir
from ....sim.phyre.specs import NAME, is_official
from ....sim.phyre.tasks.pack_file import PACKS_FOLDER
from ....sim.phyre.world.actions import Ball, to_action
from ....sim.phyre.world.attempt import add_ball_edit, no_ball_edit, placement_of
from ....sim.phyre.world.bodies import SCENE_PX
from ...plugin import Context, Pointer, Tool
from ...state.playback import FAST_SPEED
from ...state.scores import GameResult
from ...ui.widgets import Point
from . import aids
from .draft import Draft, whole_ball
from .editor.panel import PuzzleEditor
from .editor.tool import draft_path
from .medals import Medals

_REACH_PX = 5.0  # Of the screen: how near a press must be to take hold of a ball.


class BallGame(Tool):
    """Every attempt counts towards the player's score. Any help before the first solution marks the puzzle assisted."""

    uses_seed = False

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        scene = self.viewer.scene
        assert isinstance(scene, PhyreScene)
        self.scene, self.task, self.address = scene, scene.task, self.viewer.run.spec.address
        self.draft = Draft(self.task)
        self.hints, self.map = aids.Hints(self.bench, self.task), aids.LiveMap(self.bench, self.task)
        self.medals = Medals(ctx, self.task, self.address)
        self.shows_map = self.predicts = self.is_adding = False
        self._misses: dict[str, Miss] = {}  # By the run's uid.
        self._run: Run | None = None
        self._run_balls: list[Ball] = []
        self._hover: tuple[int, int] | None = None
        self._pressed: Point | None = None
        self._added: Ball | None = None
        self._is_draft = self._is_debugging = self.address == str(draft_path())
        self._is_retrying = False
        self._attempts: list[aids.PastAttempt] = []
        self._attempts_key: Hashable = None
        self._follow_run()
        if self.bench.scores.is_solved(self.address) and not self.bench.is_study:
            ctx.later(self.medals.settle)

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
    def verdict(self) -> str:
        """The outcome of the player's own attempt, once the playhead has seen it decided."""
        viewer, run = self.viewer, self.viewer.run
        is_own = run.agent == HUMAN and run.outcome in ("solved", "unsolved") and viewer.comparison is None
        return run.outcome or "" if is_own and viewer.frame >= self.decided_frame(run) else ""

    @property
    def results(self) -> list[GameResult]:
        return self.bench.scores.results(self.address)

    @property
    def is_assisted(self) -> bool:
        return self._is_debugging or any(result.is_assisted for result in self.results)

    @functools.cached_property
    def is_own_puzzle(self) -> bool:
        """Whether the player may have made it: it is neither built in, nor official, nor from someone's pack."""
        name = split_options(self.address)[0]
        if name.startswith(f"{NAME}/"):
            name = name.removeprefix(f"{NAME}/")
            return not is_official(name) and collection.load(name) is None
        return not Path(name).resolve().is_relative_to((puzzles_dir() / PACKS_FOLDER).resolve())

    def may_reveal(self) -> bool:
        return self.is_assisted or self.bench.scores.is_solved(self.address)

    def note_assistance(self) -> None:
        """Takes note of help that gives an answer away: a solution, a map, a predicted path, a finding or an agent."""
        if not self._is_draft:
            self.medals.bar()
        self._mark_assisted()

    def _mark_assisted(self) -> None:
        if not self.may_reveal():
            self.bench.scores.add(GameResult(self.address, 0.0, is_assisted=True))

    def result(self, run: Run) -> GameResult | None:
        is_game = self.viewer.recording is self.bench.documents.playground and not self._is_draft
        if run.edits or run.outcome == "invalid" or not is_game:
            return None
        if self.is_assisted:
            run.add_label(ASSISTED)
            self.viewer.note_change(run, self.viewer.recording)
        if run.outcome == "solved" and not self.bench.is_study and (placement := placement_of(self.task, run)):
            counts = not self._is_debugging
            self.ctx.later(lambda: self.medals.note_solution(run, placement.balls, counts=counts))
        return GameResult(self.address, run.total_reward, run.outcome == "solved", self.is_assisted, run_uid=run.uid)

    def decided_frame(self, run: Run) -> int:
        return self._miss(run).frame if run.outcome == "unsolved" else run.last_frame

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
        """Opening the editor counts as help, since any draft that it leaves can be tried and solved for nothing."""
        if not self.is_own_puzzle:
            self.note_assistance()
        self.ctx.open_editor(PuzzleEditor.of(self.ctx, self.task, self.address))

    def next_hint(self) -> None:
        self._mark_assisted()
        self.retry()
        self.hints.advance()
        if (hint := self.hints.shown) is not None and hint.balls:
            self.note_assistance()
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

    def toggle_adding(self) -> None:
        self.is_adding = not self.is_adding
        self.viewer.playback.pause()

    def update(self, elapsed_s: float) -> None:
        self._follow_run()
        viewer, draft = self.viewer, self.draft
        if not self.is_at_start and draft.grip is None:
            self._is_retrying = False
            if self.is_changed:  # Playing the shown attempt puts aside the balls in hand.
                draft.set_balls(self._run_balls)
        if (key := (id(viewer.recording), len(viewer.recording), len(self.bench.pilot.agents))) != self._attempts_key:
            self._attempts_key, self._attempts = key, aids.attempts_on_task(viewer)
        if self.shows_map and not viewer.playback.is_playing and (self.map.is_quick or not imgui.is_any_mouse_down()):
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

    def close(self) -> None:
        self.bench.jobs.cancel(self.hints)
        self.map.cancel()
        if self.viewer.playback.speed == FAST_SPEED and not (self.viewer.has_scene and self.viewer.info.is_puzzle):
            self.viewer.playback.speed = 1.0  # Fast-forward lasts from puzzle to puzzle, but not into another game.

    def _miss(self, run: Run) -> Miss:
        if run.uid not in self._misses:
            self._misses[run.uid] = miss_of(self.task, run)
        return self._misses[run.uid]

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
