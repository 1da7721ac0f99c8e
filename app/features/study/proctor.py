"""Keeps the window to a study's rules: it opens the scenes, runs the clock, and hands each attempt to the sitting."""

import functools
import math
import time

from imgui_bundle import imgui

from ....sim.studies.sitting import Sitting
from ...plugin import Command, Context
from ...plugin.parts import Part
from ...ui.dialogs import Question

_RETRY_SAVE_S = 1.0


class Proctor(Part):
    """Between scenes none is open, and no clock runs.

    Attributes:
        is_watching: Whether the last attempt is still playing out. Its result is not told until then.
        has_begun: Whether a scene has been opened in this window.
    """

    def __init__(self, ctx: Context, sitting: Sitting) -> None:
        super().__init__(ctx)
        self.sitting = sitting
        self.is_watching = self.has_begun = self.has_quit = False
        self._updated_at_s = self._retried_at_s = time.monotonic()

    @classmethod
    def commands(cls) -> list[Command]:
        command = functools.partial(Command, menu="")
        return [
            command("study.begin", "Start", cls.begin, icon="play", when=lambda proctor: proctor.may_begin),
            command("study.next", "Go on", cls.go_on, icon="forward", when=lambda proctor: proctor.may_go_on),
            command("study.instructions", "Read the instructions", cls.instruct, icon="circle-info"),
            command("scene.restart", "Try again", cls.retry, icon="rotate-left", when=lambda each: each.may_retry),
            command("study.copy", "Copy the folder's path", cls.copy_folder, icon="copy"),
            command("file.quit", "Close the window", cls.quit, icon="xmark"),
        ]

    @property
    def is_playing(self) -> bool:
        return self.viewer.has_scene and not self.sitting.problem

    @property
    def folder_text(self) -> str:
        """Where this participant's results are."""
        return str(self.sitting.folder.absolute()).encode(errors="replace").decode()

    @property
    def known_ending(self) -> str:
        """The sitting's ending, as far as the participant may know it. All that they see and can do goes by this."""
        return self.sitting.spent_limit if self.is_watching else self.sitting.ending

    @property
    def is_locked(self) -> bool:
        """Whether the scene's buttons, keys and mouse tool are out of use."""
        return not self.is_playing or bool(self.known_ending)

    @property
    def may_begin(self) -> bool:
        return not (self.viewer.has_scene or self.sitting.is_complete or self.sitting.problem)

    @property
    def may_go_on(self) -> bool:
        return self.is_playing and self.sitting.may_leave and not self.is_watching

    @property
    def may_retry(self) -> bool:
        return not self.is_locked and self.viewer.run.is_finished

    def begin(self) -> None:
        """The attempts made before a kill are there again."""
        item, playground = self.sitting.item, self.bench.documents.playground
        for run in self.sitting.runs:
            playground.add(run)
        self.viewer.start(item.spec, item.seed, playground)
        self.viewer.change_view(overlays={})  # The scene's tool turns on those that the game needs.
        self.has_begun, self._updated_at_s = True, time.monotonic()

    def retry(self) -> None:
        self.viewer.start(self.sitting.item.spec, self.sitting.item.seed)

    def go_on(self) -> None:
        """Stops at a card after the practice, and after the last scene."""
        sitting, was_practice = self.sitting, self.sitting.item.is_practice
        self.keep_attempt_under_way()
        sitting.leave_scene()
        self.bench.close_recording(self.bench.documents.playground)
        if self.may_begin and sitting.item.is_practice == was_practice:
            self.ctx.run("study.begin")

    def instruct(self) -> None:
        self.ctx.ask(Question("Instructions", self.sitting.study.design.instructions, {"Close": None}))

    def copy_folder(self) -> None:
        imgui.set_clipboard_text(self.folder_text)
        self.ctx.notify("Copied.", "good")

    def quit(self) -> None:
        self.sitting.save()
        self._ask_to_quit()

    def _ask_to_quit(self) -> None:
        def end() -> None:
            self.has_quit = True

        if self.bench.saves:
            self.bench.saves.after(self._ask_to_quit)
            return
        if self.sitting.unwritten_count:
            answers = {"Keep waiting": None, "Close, and lose it": end}
            self.ctx.ask(Question("Close the study?", "The last attempt is not saved yet.", answers))
        elif self.viewer.has_scene:
            warning = " The game under way ends, and counts." if self.sitting.is_under_way else ""
            text = f"You can go on from here later.{warning}"
            self.ctx.ask(Question("Close the study?", text, {"Keep playing": None, "Close": end}))
        else:
            end()

    def update(self) -> None:
        """Call after anything that may have made a move."""
        sitting, pilot, now_s = self.sitting, self.bench.pilot, time.monotonic()
        before = self._shown_state()
        elapsed_s, self._updated_at_s = now_s - self._updated_at_s, now_s
        if self.is_playing:
            sitting.pass_time(elapsed_s, is_watching=self.is_watching)
        elif sitting.problem and now_s - self._retried_at_s > _RETRY_SAVE_S:
            self._retried_at_s = now_s
            sitting.save()
        if self.viewer.has_scene:
            self._take_moves()
        pilot.is_locked = self.is_locked or bool(sitting.ending)
        if pilot.is_locked and pilot.is_driving:
            self.viewer.playback.pause()
        if self._shown_state() != before:
            self.ctx.wake()

    def keep_attempt_under_way(self) -> None:
        """A game that is cut short counts as far as it went."""
        if self.sitting.is_under_way:
            self.sitting.end_attempt(self.viewer.run)

    def _take_moves(self) -> None:
        sitting, run, finished = self.sitting, self.viewer.run, self.bench.pilot.finished_games
        if self.is_watching and not self.viewer.playback.is_playing:
            self.is_watching = False
            if sitting.ending == "solved":  # They may have cut it short, to try again.
                self.viewer.show(sitting.runs[-1])
                self.viewer.playback.seek_end()
        if finished or (len(run.steps) and run not in sitting.runs):
            sitting.begin_attempt()
        while finished:
            sitting.end_attempt(finished.pop(0))
            self.is_watching = self.viewer.playback.is_playing
        if sitting.ending:
            self.keep_attempt_under_way()

    def _shown_state(self) -> tuple[object, ...]:
        sitting = self.sitting
        return math.ceil(sitting.left_s or 0), len(sitting.runs), sitting.problem, self.is_watching
