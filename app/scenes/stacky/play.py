"""Playing Stacky by mouse."""

import dataclasses
import functools
import hashlib
from pathlib import Path

import numpy as np
from imgui_bundle import imgui

from ....sim import registry
from ....sim.core.address import SceneSpec
from ....sim.core.drawing import Drawing
from ....sim.core.drawing.compose import with_items
from ....sim.core.run import ASSISTED, HUMAN, Run
from ....sim.core.runner import Runner
from ....sim.core.system.desktop import key_names
from ....sim.core.system.files import file_stem
from ....sim.core.system.writes import Write
from ....sim.core.view import View
from ....sim.jobs import Job
from ....sim.policies.playing import play_on
from ....sim.recordings.changes import copy_to_write
from ....sim.recordings.editable import EditableRecording
from ....sim.stacky.course import COURSE, set_challenge_of
from ....sim.stacky.drafts import envelope_of
from ....sim.stacky.files.obj_file import write_obj
from ....sim.stacky.view.drawing import ghost
from ....sim.stacky.view.stage import column_on_ray
from ....sim.stacky.world.moves import hit_ceiling, order_key, preview, tally
from ....sim.stacky.world.rules import tables_of
from ....sim.stacky.world.setups import Setup, setup_of
from ...plugin import Command, Context, Pointer, Tool
from ...state.history import Change
from ...state.keyed import kept_while
from ...state.scores import GameResult
from ...ui import widgets
from ...ui.file_dialog import ask_save
from ...ui.theme import px, theme
from ...ui.widgets import Point
from .editor import BriefEditor
from .plan import Column, plan_ui
from .standing import RIVAL, YOU, marks_ui, price_ui, winner_text

_FILLING_SPEED = 8.0


def challenge_of(spec: SceneSpec) -> str:
    """Scores compare only under the same rules, and a brief's may change while its address does not."""
    setup = setup_of(spec)
    if setup == Setup(order_name=setup.order_name) or set_challenge_of(spec):
        return spec.address
    return f"{spec.address}#{hashlib.sha256(spec.setup_json.encode()).hexdigest()[:12]}"


class StackyTool(Tool):
    suits_studio = faces_camera = True

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._setup = setup_of(self.viewer.run.spec)
        self._rules, self._challenge = self._setup.rules, challenge_of(self.viewer.run.spec)
        self._set_challenge = set_challenge_of(self.viewer.run.spec)
        self._scene_aim: Column | None = None
        self._plan_aim: Column | None = None
        self._rival: Run | None = None
        self._is_hurried = False
        self.viewer.set_overlay("envelope", None if self._rules.envelope is None else 1.0)

    @classmethod
    def commands(cls) -> list[Command]:
        of_blocks = functools.partial(Command, when=lambda tool: tool.viewer.frame > 0)
        return [
            of_blocks("stacky.take_back", "Take back the block", cls.take_back, "U", "rotate-left"),
            Command(
                "stacky.hint",
                "Hint: the value of each move",
                cls.toggle_hint,
                "H",
                "lightbulb",
                is_on=lambda tool: tool.viewer.view.opacity("values"),
            ),
            Command("stacky.duel", "Play this order against the computer", cls.challenge_best, icon="flag-checkered"),
            Command("stacky.next", "Next challenge", cls.go_on, icon="forward", when=lambda tool: tool._set_challenge),
            Command("stacky.design", "Design a brief", cls.design, "E", "compass-drafting"),
            Command("stacky.fill", "Let best fill it", cls.let_best_fill, icon="robot"),
            of_blocks("stacky.export", "Export the blocks as OBJ…", cls.export, icon="cube", menu="File"),
        ]

    @property
    def _can_drop(self) -> bool:
        """A click during an agent's playback would land on a board that has moved on."""
        playback = self.viewer.playback
        is_own_fall = self.viewer.run.agent == HUMAN and self.viewer.frame == self.viewer.run.last_frame
        return self.bench.pilot.can_act and (not playback.is_playing or is_own_fall)

    @property
    def _aim(self) -> Column | None:
        return (self._plan_aim or self._scene_aim) if self._can_drop else None

    @property
    def _is_duel(self) -> bool:
        return self.viewer.comparison is not None and self.viewer.comparison.run is self._rival

    def title(self) -> str:
        if self._set_challenge is None:
            return super().title()
        return "Fill the blue shape. A cell inside earns 1, one outside loses 4, and one over a gap loses 1."

    def name_of(self, run: Run) -> str:
        if not self._is_duel:
            return super().name_of(run)
        return RIVAL if run is self._rival else YOU

    def thumbnail(self, run: Run) -> tuple[Drawing, str]:
        return super().thumbnail(run)[0], f"Score {tally(self._rules, run, run.last_frame).score:g}"

    def stage_view(self, view: View) -> View:
        """Marks the holes, unless a study forbids aids. A duel leaves out the chances of the rival's moves."""
        if self.bench.is_study:
            return view
        overlays = {"holes": 1.0, **view.overlays}
        if self._is_duel:
            overlays.pop("probabilities", None)
        return dataclasses.replace(view, overlays=overlays)

    def hint(self) -> str:
        run = self.viewer.run
        if self.bench.is_study and not self._can_drop:
            return ""
        if not self.bench.pilot.can_act and run.agent != HUMAN:
            return "The game is over. Move the playhead back and click a column to take over."
        if not self.bench.pilot.can_act and self.viewer.is_on_stage:  # The verdict and the buttons say it all.
            return ""
        if not self.bench.pilot.can_act:
            return key_names("The game is over. Backspace starts it again, and U takes the last block back.")
        if self._is_duel and not self._can_drop:
            return ""
        if not self._can_drop:
            return "Pause with Space, then click a column to take over."
        if run.agent != HUMAN or self.viewer.frame < run.last_frame:
            return "Click a column to play on from here. What came after is kept."
        if self.viewer.is_on_stage and self.viewer.view.opacity("values"):
            return "The colours rate each column, seen from above. Click the same square of the plan in the corner."
        return "Click a column to drop the block. Drag to turn, and scroll to zoom."

    def update(self, elapsed_s: float) -> None:
        viewer, playback = self.viewer, self.viewer.playback
        if viewer.is_on_stage and viewer.view.opacity("values") and not self.may_reveal():
            viewer.set_overlay("values", None)  # Left on from the last game, it would cost this one its stars.
        if not self._is_duel or self._rival is None:
            return
        if order_key(self._rival) != order_key(viewer.run):
            viewer.compare(None)
        elif viewer.run.is_finished and playback.is_playing and playback.position >= viewer.run.last_frame:
            playback.speed, self._is_hurried = _FILLING_SPEED, True  # The player is only waiting for the rival now.
        elif viewer.run.is_finished:
            self._slow_down()
        elif playback.position_after(elapsed_s) >= viewer.run.last_frame:
            # The rival shows a move only once the player has made theirs.
            is_waiting = viewer.run.agent == HUMAN and playback.is_playing
            if is_waiting or playback.position > viewer.run.last_frame:
                playback.seek(viewer.run.last_frame)
                self.ctx.wake()

    def pointer(self, pointer: Pointer | None) -> bool:
        self._scene_aim = None
        if pointer is None or (pointer.has_moved and (pointer.is_down or pointer.is_released)):
            return False
        heights = self.viewer.run.frames["heights"][self.viewer.frame]
        self._scene_aim = column_on_ray(heights, *pointer.projection.ray(pointer.pixel))
        if pointer.is_clicked and self._scene_aim is not None and self._can_drop:
            self.drop(self._scene_aim)
            return True
        return False

    def drawing(self, drawing: Drawing) -> Drawing:
        return drawing if self._aim is None or self.viewer.playback.is_playing else self._with_ghost(drawing)

    @kept_while(lambda self: self._aim)
    def _with_ghost(self, drawing: Drawing) -> Drawing:
        assert self._aim is not None
        move = preview(self._rules, self.viewer.run, self.viewer.frame, self._aim)
        return with_items(drawing, ghost(self._rules, move, self.viewer.view, foretells=not self.bench.is_study))

    def hud_ui(self, origin: Point, size: Point) -> None:
        viewer, side = self.viewer, min(px(130), size[0] * 0.3, size[1] * 0.3)
        imgui.set_cursor_screen_pos((origin[0] + size[0] - side - px(8), origin[1] + size[1] - side - px(8)))
        marked = []
        if (aim := self._aim) is not None:
            block = viewer.run.frames["next_block"][viewer.frame]
            covered = tables_of(self._rules).covers[block].reshape(*self._rules.grid[:2] * 2)[aim]
            marked = [(x, z) for x, z in np.argwhere(covered).tolist()]
        heights = viewer.run.frames["heights"][viewer.frame]
        mouse = plan_ui(heights, self._rules.layers, side, theme.colors.accent, marked, envelope_of(self._rules))
        if mouse.column != self._plan_aim:
            self._plan_aim = mouse.column
            self.ctx.wake()
        if mouse.is_clicked and mouse.column is not None and self._can_drop:
            self.ctx.later(self.drop, mouse.column)
        if not viewer.is_on_stage and (verdict := self._verdict()):  # The stage has room for it beside the picture.
            with widgets.font(18.0, bold=True):
                foot = (origin[0] + (size[0] - side) / 2, origin[1] + size[1] - px(10))
                widgets.plate(verdict, foot, pivot=(0.5, 1.0), wrap=size[0] - side - px(40))

    def panel_ui(self) -> None:
        ctx, is_brief = self.ctx, bool(self._setup.title)
        duel = {"compare.stop": "End the duel"} if self._is_duel else {"stacky.duel": "Against best"}
        ctx.buttons({"stacky.take_back": "Undo", **duel})
        widgets.section("Design")
        design = {"stacky.design": "Edit the brief", "stacky.fill": "Let best fill it"}
        ctx.buttons({**(design if is_brief else {"stacky.design": "Design a brief"}), "stacky.export": "Export OBJ"})
        self._scores_ui()

    def stage_ui(self) -> None:
        viewer, verdict, challenge = self.viewer, self._verdict(), self._set_challenge
        if verdict:
            widgets.heading(verdict, 17.0)
        result = self.result(viewer.run)
        if verdict and challenge is not None and not self.bench.is_study:
            with widgets.font(24.0):
                widgets.stars(challenge.stars(result.score, is_assisted=result.is_assisted))
        if challenge is not None and not self.bench.is_study:
            marks_ui(challenge, is_assisted=result.is_assisted)
        elif not self.bench.is_study:
            price_ui(is_assisted=result.is_assisted)
        onward = "scene.reseed" if challenge is None else "stacky.next"
        moves = {"scene.restart": "Retry", "stacky.hint": "Hint", onward: "Next"}
        moves |= {"compare.stop": "End the duel"} if self._is_duel else {"stacky.duel": "Duel"}
        moves["stacky.take_back"] = "Undo"  # It comes and goes, so no other button may take its place.
        suggested = onward if challenge is None or result.is_solved else "scene.restart"
        self.ctx.moves(moves, suggested=suggested if verdict else "")
        if (best := self.bench.scores.best(self._challenge, 1)) and best[0].score > 0:
            widgets.faint(f"Your best: {round(best[0].score, 1):g}")

    def result(self, run: Run) -> GameResult:
        """Going back shows the blocks to come, so a branch counts as helped."""
        is_assisted = run.parent_uid is not None or ASSISTED in run.labels
        is_solved = self._set_challenge is not None and self._set_challenge.stars(run.total_reward) > 0
        return GameResult(self._challenge, run.total_reward, is_solved, is_assisted, run.seed, run.uid)

    def may_reveal(self) -> bool:
        run = self.viewer.run
        return run.agent != HUMAN or run.is_finished or run.parent_uid is not None or ASSISTED in run.labels

    def note_assistance(self) -> None:
        if not self.may_reveal():
            self.viewer.run.add_label(ASSISTED)

    def close(self) -> None:
        self.bench.jobs.cancel(self)
        if self._is_duel:
            self.viewer.compare(None)
        self._slow_down()

    def drop(self, column: Column) -> None:
        viewer, frame = self.viewer, self.viewer.frame
        if viewer.view.opacity("values"):
            self.note_assistance()
        self._slow_down()
        self.bench.pilot.act(column)
        show = functools.partial(self._show, viewer.run, viewer.recording)
        viewer.history.note(Change("the block", lambda: show(frame), lambda: show(frame + 1)))

    def take_back(self) -> None:
        self.viewer.playback.seek(self.viewer.frame - 1)

    def toggle_hint(self) -> None:
        self.viewer.set_overlay("values", None if self.viewer.view.opacity("values") else 1.0)
        if self.viewer.view.opacity("values"):  # Or one could look, and put it away before the drop.
            self.note_assistance()

    def challenge_best(self) -> None:
        viewer, run = self.viewer, self.viewer.run
        scene = registry.build(run.spec)
        rival = Runner.branch(scene, run, 0, "best").run
        rival.parent_uid = rival.branch_frame = None
        if run.agent != HUMAN and run.seed is not None:
            self.ctx.open_scene(run.spec, run.seed)
        self.close()
        on_result = functools.partial(self._meet, viewer.recording)
        self.bench.jobs.start(Job("best is playing", play_on, scene, rival, "best"), on_result=on_result, owner=self)

    def go_on(self) -> None:
        """Opens the next challenge, or after the last one the open game."""
        addresses = [*(challenge.address for challenge in COURSE), "stacky/random"]
        self.ctx.open_scene(addresses[addresses.index(self.viewer.run.spec.address) + 1])

    def design(self) -> None:
        self.ctx.open_editor(BriefEditor(self.ctx, self.viewer.run.spec))

    def let_best_fill(self) -> None:
        """From the playhead, or afresh if the game is over there."""
        self.note_assistance()
        self.bench.pilot.hand_to("best", from_start=not self.bench.pilot.can_act)
        self.viewer.playback.speed, self._is_hurried = _FILLING_SPEED, True

    def export(self) -> None:
        run, frame = copy_to_write(self.viewer.run), self.viewer.frame

        def write(path: Path) -> None:
            def report(colours: Path) -> None:
                self.ctx.notify(f"Wrote {path.name}, and its colours in {colours.name}.", "good")

            self.bench.saves.write(Write(lambda: write_obj(path, run, frame), report))

        ask_save(self.ctx, "Export the blocks as OBJ", f"{file_stem(self._setup.title, 'stack')}.obj", write)

    def _slow_down(self) -> None:
        if self._is_hurried and self.viewer.playback.speed == _FILLING_SPEED:
            self.viewer.playback.speed = 1.0
        self._is_hurried = False

    def _show(self, run: Run, recording: EditableRecording, frame: int) -> None:
        if recording.index_of(run.uid) is not None:
            self.viewer.show(run, recording)
            self.viewer.playback.seek(frame)

    def _meet(self, recording: EditableRecording, rival: Run) -> None:
        if self.viewer.recording is recording:
            self._rival = rival
            recording.add(rival)
            self.viewer.compare(rival)
            if self.viewer.run.is_finished:
                self.viewer.playback.play(rewind=False)

    def _verdict(self) -> str:
        """For the end of the player's own game."""
        viewer, run = self.viewer, self.viewer.run
        if run.agent != HUMAN or not run.is_finished or viewer.playback.position < run.last_frame:
            return ""
        built = tally(self._rules, run, run.last_frame)
        score = built.score
        if self._is_duel and self._rival is not None:
            if not viewer.playback.is_at_end:
                return "You have finished. The computer is still building."
            return winner_text(score, tally(self._rules, self._rival, self._rival.last_frame).score)
        if hit_ceiling(self._rules, run, run.last_frame):
            ending = "You hit the height limit"
        else:
            ending = "You filled it all" if built.filled == built.target else "No block fits now"
        is_best = any(result.run_uid == run.uid for result in self.bench.scores.best(self._challenge, 1))
        return f"{ending}. You scored {score:g}" + (", your best so far!" if is_best and score > 0 else ".")

    def _scores_ui(self) -> None:
        scores = self.bench.scores
        widgets.section("Your best scores")
        best = scores.best(self._challenge, 3)
        for place, result in enumerate(best, 1):
            text = f"{place}.   {result.score:.1f}" + ("" if result.seed is None else f"   on seed {result.seed}")
            if widgets.row(text, key=place) and result.seed is not None:
                self.ctx.later(self.ctx.open_scene, self.viewer.run.spec, result.seed)
            widgets.tooltip("Play this order again")
        helped = [result.score for result in scores.results(self._challenge) if result.is_assisted]
        if helped:
            widgets.faint(f"With undo or help: {max(helped):.1f}")
        elif not best:
            widgets.faint("Finish a game to set one.")
