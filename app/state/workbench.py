"""Everything that the window works on, with no window."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

from ...sim.core.address import SceneSpec
from ...sim.core.run import Run
from ...sim.core.simulator import SceneEntry
from ...sim.core.system.inputs import note_input
from ...sim.core.system.named_files import note_address, note_agent, note_origin
from ...sim.core.view import View
from ...sim.debug.questioning import mapping_policy, weighing_inputs
from ...sim.jobs import Job
from ...sim.policies.loading import agent_entries, default_agent
from ...sim.recordings.editable import EditableRecording
from .catalogue import Catalogue
from .documents import Documents
from .film.editor import ShotEditor
from .inquiry import Inquiry
from .jobs import JobBoard
from .pilot import Pilot
from .playback import Playback
from .policy.diagnosis import OpenDiagnosis
from .policy.questions import PolicyQuestion
from .policy.subject import AskedPolicy
from .preparations import Preparations
from .previews import preview_drawings
from .scores import Scores
from .settings import MAX_OWN_AGENTS, Settings
from .timeline.lanes import Lanes
from .trainings import Trainings
from .viewer import Viewer


class Workbench:
    """Panels and tools share this.

    Attributes:
        saves: Does every write to the disk, so that the window's thread makes none.
        agent: The agent that Watch and Hand over use.
        policy_map, dependence: What the policy would do from elsewhere, and how much each input sways it.
        is_selecting: Whether a click selects an object, and does not play.
        is_filming: Whether the Film workspace is on show. The playback commands then move the film's playhead.
        is_study: Whether a study's participant plays. A tool then shows no aid, and offers only the game's own moves.
    """

    is_study = is_filming = False

    def __init__(self, settings: Settings, report_failure: Callable[[Job], None], scores: Scores | None = None) -> None:
        self.settings = settings
        self.jobs = JobBoard(report_failure)
        self.documents = Documents(self.jobs)
        self.saves = self.documents.saves
        self.trainings = Trainings(self.jobs)
        self.preparations = Preparations(self.jobs)
        self.viewer = Viewer(self.documents.playground, self.preparations)
        self.history = self.viewer.history
        self.shot = ShotEditor(self.viewer, self.saves)
        self.pilot = Pilot(self.viewer)
        self.inquiry = Inquiry(self.viewer, self.jobs)
        self.diagnosis = OpenDiagnosis(self.viewer, self.jobs, self.documents, self.trainings)
        self.asked_policy = AskedPolicy(self.viewer, self.agent_for)
        shared: dict[str, Any] = {
            "subject": self.asked_policy,
            "viewer": self.viewer,
            "pilot": self.pilot,
            "jobs": self.jobs,
        }
        self.policy_map = PolicyQuestion("Mapping the policy", mapping_policy, **shared)
        self.policy_map_opacity = 1.0
        self.dependence = PolicyQuestion("Weighing the inputs", weighing_inputs, **shared)
        self.scores, self.catalogue = scores or Scores(submit=self.saves.chore), Catalogue()
        self.lanes = Lanes(self.viewer, self.jobs)
        self.agent = ""
        self.is_selecting = False

    @property
    def playback(self) -> Playback:
        return self.shot.playback if self.is_filming else self.viewer.playback

    def choose_agent(self, name: str) -> None:
        """Chooses one of the user's own policies, and keeps it in the list."""
        if name := name.strip():
            others = [each for each in self.settings.own_agents if each != name]
            self.settings.own_agents = [*others, name][-MAX_OWN_AGENTS:]
            self.pick_agent(name)

    def pick_agent(self, name: str) -> None:
        """The next window starts with this choice too, for the shown scene's simulator."""
        self.agent = name
        if self.viewer.has_scene:
            self.settings.agents[self.viewer.run.spec.simulator] = name

    def agent_for(self, spec: SceneSpec) -> str:
        """The chosen agent, or the one last chosen for this simulator, or its default: the first that can play."""
        usable = (*self.settings.own_agents, *(entry.name for entry in agent_entries(spec)))
        wanted = (self.agent, self.settings.agents.get(spec.simulator, ""))
        self.agent = next((name for name in wanted if name in usable), None) or default_agent(spec)
        return self.agent

    def show(self, recording: EditableRecording, number: int) -> None:
        """Shows one of a recording's runs; -1 is the last."""

        def show_if_open() -> None:
            if recording in self.documents.recordings:
                self.show(recording, number)

        if not len(recording):
            self.viewer.close_scene()
            self.viewer.recording = recording
        elif not self.viewer.must_wait(recording.spec_of(number % len(recording)), show_if_open):
            self.viewer.show(recording.load(number % len(recording)), recording)

    def follow(self) -> None:
        """Moves on to the newest episode, unless the user has turned to an older one or has paused this one."""
        viewer, recording = self.viewer, self.viewer.recording
        seen_count = self.documents.followed.get(recording, len(recording))
        if len(recording) > seen_count and (not viewer.has_scene or viewer.playback.is_at_end):
            self.documents.followed[recording] = len(recording)
            viewer.show(recording.load(len(recording) - 1), recording, then=viewer.playback.play)

    def close_recording(self, recording: EditableRecording) -> None:
        """Without asking about unsaved work."""
        self.pilot.stop_agents(recording)
        self.preparations.cancel()
        self.viewer.close_scene()
        self.history.clear()
        self.trainings.close(recording)
        self.documents.close(recording)
        self.viewer.recording = self.documents.playground

    def note_inputs(self) -> None:
        """Protects the open files, the chosen agent, the scene on show and the film's sources from an output."""
        for recording in self.documents.recordings:
            if named := recording.path or recording.source:
                note_origin(str(named), recording.address, None)
        note_agent(self.agent)
        if self.viewer.has_scene:
            note_address(self.viewer.run.spec.address)
        for origin in self.shot.shot.origins:
            note_origin(origin.source, origin.scene, origin.agent)
        for picture in self.shot.shot.pictures:
            note_input(Path(picture))

    def autosave_now(self) -> None:
        self.viewer.settle()
        self.documents.autosave(at_once=True)
        self.shot.autosave()

    def start_previews(
        self, subjects: dict[Hashable, SceneEntry | Run], view: View, take: Callable[..., object]
    ) -> Job:
        return self.jobs.start(Job("Thumbnails", preview_drawings, subjects, view), on_partial=take, is_listed=False)
