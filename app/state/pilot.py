"""Who extends the run: the user or an agent. Acting anywhere but at the end of one's own run makes a branch."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from ...sim.core.errors import InputError
from ...sim.core.run import HUMAN, IMPORTED_STATES, RECONSTRUCTED, Edit, Run, Transition
from ...sim.core.runner import Runner, time_limit
from ...sim.jobs import Failure
from ...sim.policies.background import AgentPlay
from ...sim.policies.host import PolicySpec
from ...sim.policies.playing import check_wipeable
from ...sim.recordings.editable import EditableRecording
from ...sim.studies.results import is_attempt
from .annotations import note_addition
from .film.mouse_trail import MouseTrail
from .preparations import WarmUp
from .viewer import Viewer

_DRIVING_BUDGET_S = 0.02


@dataclass(frozen=True)
class AgentAtWork:
    play: AgentPlay
    run: Run
    recording: EditableRecording


class Pilot:
    """Agents play ahead in their own processes, while the playhead follows at the chosen speed.

    Attributes:
        finished_games: The user's runs that have just ended, for the window to take.
        game_uids: The user's runs that were made in Play alone. They are games, and no work to ask about.
        notices: Messages about agents, each with its tone, for the window to take.
        failures: Why an agent stopped early, by the run's uid.
        is_locked: Whether the user may make no move, as when a study's time is up.
        mouse_trail: What the mouse has done since the user's last move.
        warm_up: If there is one, a fork that would take long raises `NotReadyError`, and is prepared meanwhile.
    """

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._runner: Runner | None = None
        self._runner_showing = 0
        self._driver: Callable[[], ArrayLike | None] | None = None
        self.agents: list[AgentAtWork] = []
        self.finished_games: list[Run] = []
        self.game_uids: set[str] = set()
        self.notices: list[tuple[str, str]] = []
        self.failures: dict[str, Failure] = {}
        self.is_locked = False
        self.mouse_trail = MouseTrail()
        self.warm_up: WarmUp | None = None

    @property
    def can_act(self) -> bool:
        run, frame = self._viewer.run, self._viewer.frame
        is_over = run.is_finished and 0 < frame == run.last_frame
        return not is_over and not self.is_locked and RECONSTRUCTED not in run.labels

    @property
    def is_driving(self) -> bool:
        return self._driver is not None

    @property
    def agent_at_work(self) -> AgentAtWork | None:
        """The agent that is writing the shown run."""
        return next((each for each in self.agents if each.run is self._viewer.run), None)

    def act(self, action: ArrayLike, *, frame: int | None = None) -> Transition:
        """Takes a step from `frame`, or from the playhead, and plays it."""
        start = self._viewer.run.decision_frame(self._viewer.frame if frame is None else frame)
        transition = self._apply(start, lambda runner: runner.act(action))
        self._play_from(start)
        return transition

    def edit(self, edit: Edit, *, frame: int | None = None) -> Transition:
        """Changes the world at `frame`, or at the playhead, and plays whatever follows by itself."""
        start = self._viewer.frame if frame is None else frame
        transition = self._apply(start, lambda runner: runner.edit(edit))
        self._play_from(start)
        return transition

    def drive(self, driver: Callable[[], ArrayLike | None]) -> None:
        """Takes over at the playhead, and steps in real time with `driver`'s actions until it gives None or a pause."""
        if not self.is_driving and (action := driver()) is not None:
            self.act(action)
        elif not self.is_driving:
            return
        self._driver = driver

    def hand_to(
        self, agent: str, *, from_start: bool = False, edit: Edit | None = None, wipes_memory: bool = False
    ) -> None:
        """Lets an agent play on from the playhead, or afresh on the same seed, after any edit or wipe of its memory."""
        viewer = self._viewer
        if from_start or viewer.run_number is None:
            frame, runner = 0, self._restart(agent)
        else:
            frame = viewer.run.decision_frame(viewer.frame)
            runner = self._branch(frame, agent)
        self._runner = self._driver = None
        if edit is not None:
            runner.edit(edit)
            self.mouse_trail.join(runner.run, frame, shown=viewer.run)
        if wipes_memory:
            check_wipeable(len(runner.run.steps))
            runner.run.note_memory_wipe(len(runner.run.steps))
        self.agents.append(AgentAtWork(AgentPlay(runner.run, PolicySpec(agent)), runner.run, viewer.recording))
        self._adopt(runner.run)
        viewer.playback.seek(frame)
        viewer.playback.play(rewind=False)

    def stop_agents(self, recording: EditableRecording | None = None) -> None:
        for each in self.agents:
            if recording is None or each.recording is recording:
                each.play.cancel()
                each.recording.update(each.run)
        self.agents = [each for each in self.agents if recording is not None and each.recording is not recording]

    def update(self, elapsed_s: float) -> None:
        """Takes in the agents' steps, drives, and moves the playhead."""
        viewer = self._viewer
        self._poll_agents()
        if not viewer.has_scene:
            self._driver = self._runner = None
            return
        if not viewer.playback.is_playing or self._runner_showing != viewer.showings:
            self._driver = None
        self._drive_on(elapsed_s)
        viewer.playback.advance(elapsed_s, is_growing=self.is_driving or self.agent_at_work is not None)
        viewer.update()

    def _drive_on(self, elapsed_s: float) -> None:
        viewer, deadline_s = self._viewer, time.monotonic() + _DRIVING_BUDGET_S
        wanted = viewer.playback.position_after(elapsed_s)
        while self._driver is not None and viewer.run.last_frame < wanted and time.monotonic() < deadline_s:
            if viewer.run.is_finished or (action := self._driver()) is None:
                self._driver = None
            else:
                self._apply(viewer.run.last_frame, lambda runner, action=action: runner.act(action))

    def _poll_agents(self) -> None:
        viewer = self._viewer
        for each in list(self.agents):
            was_loaded, has_grown = each.play.is_loaded, each.play.poll()
            if each.play.warning and not was_loaded:
                self.notices.append((each.play.warning, "warning"))
            if each.play.is_done:
                self.agents.remove(each)
                each.recording.update(each.run)
            is_shown = viewer.has_scene and each.run is viewer.run
            if is_shown and has_grown:
                viewer.note_growth()
            if each.play.error is not None:
                self.failures[each.run.uid] = each.play.error
                self.notices.append((each.play.error.reason, "bad"))
                if is_shown:
                    viewer.playback.seek(each.run.last_frame)

    def _apply(self, frame: int, change: Callable[[Runner], Transition]) -> Transition:
        """A change that raises leaves no branch behind."""
        if self.is_locked:
            raise InputError("This scene takes no more moves. Go on to the next.")
        viewer = self._viewer
        runner = self._runner_at(frame)
        self._runner = None
        transition = change(runner)
        self.mouse_trail.join(runner.run, frame, shown=viewer.run)
        if runner.run is not viewer.run or viewer.run_number is None:
            self._adopt(runner.run)
            self.game_uids.add(runner.run.uid)
        if not viewer.is_on_stage:
            self.game_uids.discard(runner.run.uid)
        self._runner, self._runner_showing = runner, viewer.showings
        viewer.note_growth()
        if runner.run.is_finished:
            self.finished_games.append(runner.run)
        return transition

    def _runner_at(self, frame: int) -> Runner:
        viewer, run = self._viewer, self._viewer.run
        is_own = run.agent == HUMAN and not {IMPORTED_STATES, RECONSTRUCTED} & set(run.labels)
        # A study's attempt that time cut short is a result, which playing on would change.
        if not is_own or is_attempt(run.info) or run.is_finished or frame != run.last_frame:
            return self._branch(frame, HUMAN)
        if self._runner is not None and self._runner_showing == viewer.showings:
            return self._runner
        return self._restored(frame, lambda: Runner.resume(viewer.scene, run))

    def _branch(self, frame: int, agent: str) -> Runner:
        viewer, parent = self._viewer, self._viewer.run
        if parent.is_finished and 0 < frame == parent.last_frame:
            raise InputError("The run ends here. Move the playhead back, or start a new run.")
        runner = self._restored(frame, lambda: Runner.branch(viewer.scene, parent, frame, agent))
        if parent.branch_frame == frame and not any(edit.frame == frame for edit in parent.edits):
            runner.run.parent_uid = parent.parent_uid  # Tries from one frame are siblings, not a chain.
        return runner

    def _restored(self, frame: int | None, restore: Callable[[], Runner]) -> Runner:
        if self.warm_up is None:
            return restore()
        self._runner = None  # The scene may have to give up its live state.
        self.warm_up.require(self._viewer.scene, self._viewer.run, frame)
        try:
            return restore()
        finally:
            self.warm_up.note_restored()

    def _restart(self, agent: str) -> Runner:
        viewer = self._viewer
        if viewer.run.seed is None:  # Only its first frame says how an unseeded run began.
            return self._branch(0, agent)
        seed, limit = viewer.run.seed, time_limit(viewer.run)
        return self._restored(None, lambda: Runner.start(viewer.scene, seed, agent, limit=limit))

    def _adopt(self, run: Run) -> None:
        viewer, before = self._viewer, self._viewer.run
        viewer.recording.add(run)
        note_addition(viewer, run, before)
        if run is not before:
            viewer.show(run)

    def _play_from(self, frame: int) -> None:
        playback = self._viewer.playback
        playback.clear_span()
        playback.seek(frame)
        if self._viewer.run.last_frame > frame:
            playback.play(rewind=False)
