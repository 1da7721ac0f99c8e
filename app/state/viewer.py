"""What the window shows: a scene, one of its runs, the playhead, and perhaps a second run beside it."""

import dataclasses
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from ...sim import registry
from ...sim.core.address import SceneSpec
from ...sim.core.columns import Columns
from ...sim.core.drawing import Drawing
from ...sim.core.extras.predictions import Prediction, review
from ...sim.core.run import Marker, Run
from ...sim.core.runner import Runner, fill_frames, note_failure
from ...sim.core.scene import Scene, SceneInfo
from ...sim.core.view import Orbit, View
from ...sim.debug.markers import markers_of
from ...sim.recordings.editable import EditableRecording
from .history import History
from .jobs import Errands
from .keyed import kept_while
from .names import RunNames
from .playback import Playback
from .preparations import SHOWN, Preparations

SETTLE_S = 0.25
_FRAMES_PER_SETTLE = 2000  # The costlier views go over the whole run, so a longer one settles less often.


@dataclass(frozen=True)
class Comparison:
    run: Run
    scene: Scene
    is_ghost: bool

    def draw(self, time_s: float, view: View) -> Drawing:
        """Both runs share one clock, so scenes with different steps stay together."""
        info = self.scene.describe()
        camera = view.camera if view.camera in info.cameras else ""
        frame = min(round(time_s / info.frame_s, 6), self.run.last_frame)
        return self.scene.draw(self.run, frame, dataclasses.replace(view, camera=camera))


class Viewer:
    """`scene`, `info` and `run` exist once `has_scene` is true.

    Attributes:
        recording: The open recording that `run` belongs to. A run joins it at its first action.
        revision: Changes whenever `run` is replaced or altered.
        showings: Counts changes of run. Each may have disturbed the scene's live state.
        settled_revision: Follows `revision`, but only a few times a second while a run grows. For costlier views.
        fillings: Simulate the frames of a run that is to be shown, or compared. Poll them.
        is_on_stage: Whether the Play workspace shows it.
    """

    scene: Scene
    info: SceneInfo
    run: Run

    def __init__(self, recording: EditableRecording, preparations: Preparations | None = None) -> None:
        self.recording = recording
        self._preparations = preparations
        self.has_scene = self.is_on_stage = False
        self.playback = Playback()
        self.history = History()
        self.fillings, self.compared_fillings = Errands(), Errands()
        self.view = View()
        self.comparison: Comparison | None = None
        self.picked_id: int | None = None
        self.revision = self.settled_revision = self.showings = 0
        self._settled_at_s = 0.0
        self._views: dict[str, View] = {}

    @property
    def frame(self) -> int:
        """The playhead's frame, within this run even where the compared one is longer."""
        return min(self.playback.frame, self.run.last_frame)

    @property
    def run_number(self) -> int | None:
        return self.recording.index_of(self.run.uid) if self.has_scene else None

    @property
    @kept_while(lambda self: self.settled_revision)
    def markers(self) -> list[Marker]:
        return markers_of(self.scene, self.run, self.predictions[1])

    @property
    @kept_while(lambda self: self.settled_revision)
    def predictions(self) -> tuple[list[Prediction], list[Marker]]:
        """How far the agent's predictions were off, and where they part from the run."""
        return review(self.scene, self.run)

    @property
    @kept_while(lambda self: (self.recording, bool(len(self.recording))))
    def names(self) -> RunNames:
        """Short names for the agents and scenes of the recording on show."""
        return RunNames(self.recording)

    def title_of(self, run: Run) -> str:
        number, agent = self.recording.index_of(run.uid), self.names.agent(run.agent)
        return run.name or (agent if number is None else f"Run {number}, {agent}")

    def start(
        self,
        spec: SceneSpec,
        seed: int,
        recording: EditableRecording | None = None,
        *,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        """Shows a new run at frame 0, as soon as its scene is ready, and then calls `then`."""

        def show(runner: Runner) -> None:
            self._show(runner.scene, runner.run, recording)
            self.playback.seek(0)
            then()

        if self.must_wait(spec, lambda: self.start(spec, seed, recording, then=then)):
            return
        scene = self._scene_for(spec)
        if self._preparations is not None and self._preparations.opens_aside(spec, scene):
            self._preparations.open_aside(spec, lambda new_scene: Runner.start(new_scene, seed), show)
        else:
            show(Runner.start(scene, seed))

    def show(
        self, run: Run, recording: EditableRecording | None = None, *, then: Callable[[], object] = lambda: None
    ) -> None:
        """Shows a run, as soon as it has frames. Within one tree of branches the playhead stays where it is."""
        owner = self.recording if recording is None else recording

        def show_if_still_there() -> None:
            if owner.index_of(run.uid) is not None:  # It may have been deleted meanwhile.
                self.show(run, owner, then=then)

        def show_filled() -> None:
            if owner.index_of(run.uid) is not None:
                owner.update(run)
            show_if_still_there()

        if self.must_wait(run.spec, show_if_still_there):
            return
        if not run.has_frames:
            _fill_later(self.fillings, run, show_filled)
            return
        scene = self._scene_for(run.spec)
        is_related = self.has_scene and (run.spec, run.seed) == (self.run.spec, self.run.seed)
        is_related = is_related and bool(run.parent_uid or self.run.parent_uid)
        self._show(scene, run, owner)
        self.playback.seek(self.playback.frame if is_related else 0)
        then()

    def must_wait(self, spec: SceneSpec, again: Callable[[], object], slot: str = SHOWN) -> bool:
        """Whether a scene is still being prepared. If so, `again` is called when it is ready."""
        return self._preparations is not None and self._preparations.postpones(spec, again, slot)

    def close_scene(self) -> None:
        self.settle()
        self.fillings.cancel()
        self.compared_fillings.cancel()
        self.has_scene, self.comparison = False, None
        self.playback.pause()

    def compare(self, run: Run | None, *, is_ghost: bool = False) -> None:
        """A ghost needs a scene of the same simulator; any other run goes side by side."""
        self.compared_fillings.cancel()
        if run is None:
            self.comparison = None
        elif self.must_wait(run.spec, lambda: self.has_scene and self.compare(run, is_ghost=is_ghost), "compared"):
            return
        elif not run.has_frames:
            _fill_later(self.compared_fillings, run, lambda: self.compare(run, is_ghost=is_ghost))
        else:
            scene = registry.build(run.spec)
            self.comparison = Comparison(run, scene, is_ghost and run.spec.simulator == self.run.spec.simulator)
        self._fit_playback()

    def change_view(self, **changes: Any) -> None:
        self.view = dataclasses.replace(self.view, **changes)

    def set_overlay(self, name: str, opacity: float | None) -> None:
        """None turns it off."""
        others = {key: value for key, value in self.view.overlays.items() if key != name}
        self.change_view(overlays=others if opacity is None else {**others, name: opacity})

    def note_growth(self) -> None:
        """Call when the shown run has gained frames."""
        self.revision += 1
        self._fit_playback()
        if self.run.is_finished:
            self.settle()

    def note_change(self, run: Run, recording: EditableRecording) -> None:
        """Call when any run's name, note or markers have changed."""
        recording.update(run)
        self.revision += 1
        self.settle()

    def update(self) -> None:
        frame_count = self.run.frame_count if self.has_scene else 0
        if time.monotonic() - self._settled_at_s > SETTLE_S * max(frame_count / _FRAMES_PER_SETTLE, 1):
            self.settle()

    def settle(self) -> None:
        if self.settled_revision == self.revision or not self.has_scene:
            return
        self.settled_revision, self._settled_at_s = self.revision, time.monotonic()
        if self.run_number is not None:
            note_failure(self.scene, self.run)
            self.recording.update(self.run)

    def _scene_for(self, spec: SceneSpec) -> Scene:
        return self.scene if self.has_scene and spec == self.run.spec else registry.build(spec)

    def _show(self, scene: Scene, run: Run, recording: EditableRecording | None) -> None:
        self.settle()
        self.fillings.cancel()
        if not self.has_scene or scene is not self.scene:
            self._adopt_view(scene.describe())
            self.picked_id = None
            self.playback.clear_span()
        if self.comparison is not None and self.comparison.run.spec.simulator != run.spec.simulator:
            self.comparison = None
        if self.comparison is not None and self.comparison.run is run:  # Choosing the other run swaps the two.
            self.comparison = (
                Comparison(self.run, self.scene, self.comparison.is_ghost) if run is not self.run else None
            )
        self.scene, self.info, self.run, self.has_scene = scene, scene.describe(), run, True
        self.recording = self.recording if recording is None else recording
        self.showings += 1
        self.playback.frame_s = self.info.frame_s
        self.note_growth()
        self.settle()

    def _adopt_view(self, info: SceneInfo) -> None:
        """Each simulator keeps its own choice of camera and overlays."""
        if hasattr(self, "info"):
            self._views[self.info.spec.simulator] = self.view
        kept = self._views.get(info.spec.simulator) or info.default_view()
        camera = kept.camera if kept.camera in info.cameras else ""
        self.change_view(camera=camera, overlays=kept.overlays, settings={}, orbit=Orbit())

    def _fit_playback(self) -> None:
        last_frame = self.run.last_frame
        if (other := self.comparison) is not None:
            last_frame = max(
                last_frame, round(other.run.last_frame * other.scene.describe().frame_s / self.info.frame_s)
            )
        self.playback.last_frame = last_frame
        self.playback.position = min(self.playback.position, float(last_frame))


def _fill_later(errands: Errands, run: Run, then: Callable[[], object]) -> None:
    """Simulates a run that holds only its actions, in place of any that was asked for before."""
    played = dataclasses.replace(run, frames=Columns())

    def take(outcome: Future[None]) -> None:
        outcome.result()
        run.adopt_filled_copy(played)
        then()

    errands.cancel()
    errands.start(lambda: fill_frames(registry.build(run.spec), played), take)
