"""The question "why?" that the window has put about one failure, and the answer so far."""

import numpy as np

from ...sim.core.drawing import Color, Drawing, Lines
from ...sim.core.drawing.compose import HIGHLIGHT, with_highlight, with_items
from ...sim.core.run import Run
from ...sim.debug.whatif import Answer, answer_in, answering, evidence_in
from ...sim.debug.whatif.claims import StoredAnswer, stored_answers
from ...sim.jobs import Job
from ...sim.policies.host import PolicySpec
from .annotations import note_addition
from .jobs import JobBoard
from .keyed import kept_while
from .viewer import Viewer

STILL_FAILS: Color = (0.93, 0.27, 0.25, 1.0)
AVOIDS: Color = (0.10, 0.62, 0.95, 1.0)
_LEAD_IN_S = 0.6


class Inquiry:
    """The question that is open, if any.

    Attributes:
        agent: Who was named to play on in its experiments, or None to leave that to the run.
        expect: What the user said should have held, or None.
        is_saved: Whether the answer was read from the recording, and not searched for just now.
        is_finished: Whether the answer is whole.
        revision: Changes whenever what it adds to the scene does.
    """

    def __init__(self, viewer: Viewer, jobs: JobBoard) -> None:
        self._viewer, self._jobs = viewer, jobs
        self._run: Run | None = None
        self._answer: Answer | None = None
        self._trusted: str | None = None
        self._asked: tuple[int, str | None] = 0, None  # The frame, and the agent that was named.
        self.agent: str | None = None
        self.expect: str | None = None
        self.is_saved = self.is_finished = False
        self.revision = 0

    @property
    def answer(self) -> Answer | None:
        """The answer so far, while the run that was asked about is on show."""
        return self._answer if self._viewer.has_scene and self._viewer.run is self._run else None

    @property
    def is_working(self) -> bool:
        return self._viewer.has_scene and self._viewer.run is self._run and self._jobs.is_running(self)

    @kept_while(lambda self: (self._viewer.run, self._viewer.recording, self._viewer.recording.revision))
    def evidence(self) -> list[Run]:
        """The branches in the recording that back answers about the run on show."""
        return evidence_in(self._viewer.recording, self._viewer.run)

    @kept_while(lambda self: self.evidence())
    def stored_answers(self) -> list[StoredAnswer]:
        """All that those branches say, whoever played on."""
        return stored_answers(self.evidence())

    def ask(self, frame: int, agent: str | None, trusted: str | None = None, expect: str | None = None) -> None:
        """Shows the saved answer about the failure at a frame of the run on show, or else starts the experiments.

        Args:
            agent: Plays on after each change in any case.
            trusted: Plays on only if it is the one that acted at the failure.
            expect: What should have held, or None for the run's own failures.
        """
        self.close()
        self._run, self.agent, self._trusted = self._viewer.run, agent, trusted
        self.expect, self._asked = expect, (frame, agent)
        scene = self._viewer.scene
        if saved := answer_in(self.evidence(), scene, self._run, frame, agent, expect=expect, trusted=trusted):
            self._take(saved)
            self.is_saved = self.is_finished = True
        else:
            self.search()

    def search(self) -> None:
        """Starts the experiments on the question that was last asked, whatever the recording holds."""
        self.close()
        run, path, (frame, agent) = self._run, self._viewer.recording.path, self._asked
        policy = PolicySpec(agent) if agent else None
        folder = None if path is None else path.parent
        job = Job(
            "Asking why",
            answering,
            run,
            frame,
            policy,
            expect=self.expect,
            with_futures=True,
            folder=folder,
            trusted=self._trusted,
        )
        self._jobs.start(job, on_partial=self._take, on_result=self._finish, owner=self)

    def close(self) -> None:
        self._jobs.cancel(self)
        self._take(None)
        self.is_saved = self.is_finished = False

    def keep_evidence(self) -> None:
        """Adds the branches of the answer so far to the recording. Their notes hold its sentences."""
        if self.answer is not None:
            for evidence in self.answer.evidence:
                self._keep(evidence)

    def play_as_ghost(self, evidence: Run) -> None:
        """Adds a branch to the recording once, and plays it over the run from just before the two part."""
        viewer = self._viewer
        self._keep(evidence)
        branch = viewer.recording.load(viewer.recording.index_of(evidence.uid) or 0)
        # A task with a body removed or moved is another scene, and a ghost would not show how it differs.
        viewer.compare(branch, is_ghost=evidence.spec == viewer.run.spec)
        viewer.playback.seek((evidence.branch_frame or 0) - _LEAD_IN_S / viewer.info.frame_s)
        viewer.playback.play(rewind=False)

    def decorated(self, drawing: Drawing, frame: int) -> Drawing:
        """Lights up the causes, and draws the futures. Those that part nearest to the playhead stand out."""
        if (answer := self.answer) is None or self._viewer.comparison is not None:
            return drawing
        strengths = {cause.pick_id: cause.strength for cause in reversed(answer.causes)}
        for pick_id, strength in strengths.items():
            drawing = with_highlight(drawing, pick_id, (*HIGHLIGHT[:3], 0.25 + 0.75 * strength))
        if not answer.futures:
            return drawing
        starts, paths, fails = zip(*answer.futures, strict=True)
        length = max(2, *map(len, paths))
        points = np.array([path[np.minimum(np.arange(length), len(path) - 1)] for path in paths])
        colors = np.where(np.array(fails)[:, None], STILL_FAILS, AVOIDS)
        colors[:, 3] = np.where(np.array(starts) == min(starts, key=lambda start: abs(start - frame)), 0.95, 0.3)
        return with_items(drawing, [Lines(points, colors, 2.2, on_top=True)])

    def _keep(self, evidence: Run) -> None:
        from ..operations.debug.answering import add_evidence

        if add_evidence(self._viewer.recording, evidence):
            note_addition(self._viewer, evidence, self._viewer.run)

    def _finish(self, _: object) -> None:
        self.is_finished = True

    def _take(self, answer: Answer | None) -> None:
        self._answer, self.revision = answer, self.revision + 1
        if answer is not None and self._trusted == answer.actor:
            self.agent = self._trusted
