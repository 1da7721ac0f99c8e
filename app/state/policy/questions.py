"""A question to the policy that follows the playhead, such as which inputs sway it."""

import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from ....sim.core.errors import PlayheadError
from ....sim.core.progress import Work
from ....sim.core.run import Run
from ....sim.debug.workers import SharedPolicy
from ....sim.jobs import Failure, Job
from ....sim.jobs.resident import Residence, ResidentJob
from ....sim.policies.host import PolicySpec
from ..jobs import JobBoard
from ..pilot import Pilot
from ..viewer import Viewer
from .subject import AskedPolicy

T = TypeVar("T")
Asking = Callable[[Run, int, SharedPolicy], Work[T]]

_REST_S = 0.15  # How long the playhead must stay put, so that a drag does not ask at every frame.


class PolicyQuestion(Generic[T]):
    """It is answered in a process that keeps the policy loaded. An answer is dropped once it no longer applies.

    Attributes:
        is_on: Whether the user wants it answered. It starts off, since a user's policy may be slow or cost money.
        answer: The answer so far, for the run and the frame on show, or None.
        refusal: Why the policy gave no answer, or "".
    """

    def __init__(
        self, title: str, asking: Asking[T], *, subject: AskedPolicy, viewer: Viewer, pilot: Pilot, jobs: JobBoard
    ) -> None:
        self._title, self._asking = title, asking
        self._subject, self._viewer, self._pilot, self._jobs = subject, viewer, pilot, jobs
        self._residence = Residence()
        self._policy: SharedPolicy | None = None
        self._job: Job | None = None
        self._key: Hashable = None
        self._due_at_s: float | None = None
        self.is_on = False
        self.answer: T | None = None
        self.refusal = ""

    @property
    def is_moving(self) -> bool:
        """Whether the playhead or the run is on the move, so that no answer would last."""
        is_playing = self._viewer.playback.is_playing and not self._viewer.info.is_puzzle
        return is_playing or self._pilot.agent_at_work is not None

    @property
    def is_due(self) -> bool:
        """Whether it is about to be asked, for which `follow` must be called again."""
        return self._due_at_s is not None

    @property
    def job(self) -> Job | None:
        """The job that is working on the answer."""
        return None if self._job is None or self._job.is_done else self._job

    def switch(self, is_on: bool) -> None:
        """Turns it on or off. Either frees the policy, so that code which has been edited is loaded afresh."""
        self._forget()
        self._residence.close()
        self.is_on, self._policy, self._key = is_on, None, None

    def follow(self) -> None:
        """Asks anew if the playhead has come to rest elsewhere. Call it before each use of `answer`."""
        viewer = self._viewer
        name = self._subject.find().policy if self.is_on else None
        key = None
        if name is not None and not self.is_moving:
            key = (viewer.showings, viewer.run.frame_count, len(viewer.run.edits), self._subject.frame, name)
        if key != self._key:
            self._forget()
            self._key = key
            self._due_at_s = None if key is None else time.monotonic() + _REST_S
        if name is not None and self._due_at_s is not None and time.monotonic() >= self._due_at_s:
            self._ask(name)

    def _ask(self, name: str) -> None:
        if self._policy is None or self._policy.policy.name != name:
            self._policy = SharedPolicy(PolicySpec(name))
        self._due_at_s = None
        question = (self._asking, self._viewer.run, self._subject.frame, self._policy)
        self._job = ResidentJob(self._residence, self._title, _answering, *question)
        self._jobs.start(self._job, on_partial=self._take, on_result=self._take, is_listed=False, owner=self)

    def _take(self, news: T | Failure) -> None:
        if isinstance(news, Failure):
            self.answer, self.refusal = None, news.reason
        else:
            self.answer = news

    def _forget(self) -> None:
        self._jobs.cancel(self)
        self.answer, self.refusal, self._due_at_s = None, "", None


def _answering(asking: Asking[T], run: Run, frame: int, policy: SharedPolicy) -> Work[T | Failure]:
    """Gives a refusal as the result, to be shown in the answer's place and not as a message at every frame."""
    try:
        return (yield from asking(run, frame, policy))
    except PlayheadError as error:
        return Failure(str(error))
