"""Work that a scene needs before it can play, such as compiling or starting a guest. The window goes on meanwhile."""

import contextlib
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import TypeVar

from ...sim import registry
from ...sim.core.abilities import HoldsGuest
from ...sim.core.address import SceneSpec, short_scene_name
from ...sim.core.errors import PlayheadError
from ...sim.core.progress import Progress, Work
from ...sim.core.run import Run
from ...sim.core.scene import Scene
from ...sim.core.simulator import Preparation
from ...sim.core.system.trust import UntrustedError
from ...sim.jobs import Job, ThreadJob, keep_ready
from ...sim.policies.interpreters import InterpreterNeededError
from ...sim.recordings.changes import copy_to_write
from .jobs import Errands, JobBoard

T = TypeVar("T")
SHOWN = "shown"  # The slot of the scene that is to be shown.


class Preparations:
    """Holds back the showing of a scene until its preparation is done, or its guest has started.

    Attributes:
        resume: Calls a function once a guest has started, and reports its error. After a question to the user it calls
            it again. While this is None, the caller waits for guests.
    """

    def __init__(self, jobs: JobBoard) -> None:
        self._jobs = jobs
        self.notices: list[str] = []  # For the window to show.
        self._done: set[str] = set()
        self._waiting: dict[Hashable, Callable[[], object]] = {}
        self._openings: dict[Hashable, Job] = {}
        self.resume: Callable[[Callable[[], object]], object] | None = None

    def postpones(self, spec: SceneSpec, again: Callable[[], object], slot: str = SHOWN) -> bool:
        """Whether the scene has to wait. If so, `again` is called when it is ready, unless `slot` is asked for anew."""
        self.cancel(slot)
        preparation = registry.simulator(spec.simulator).preparation(spec)
        if preparation is None or preparation.title in self._done:
            return False
        if preparation.is_done():
            self._load(preparation)
            return False
        self._waiting[slot] = again
        if not self._jobs.is_running(self):
            self.notices.append(f"{preparation.title}. This happens once, and the scene opens when it is done.")
            job = Job(preparation.title, preparation.work)
            self._jobs.start(job, on_result=lambda _: self._finish(preparation), owner=self)
        return True

    def cancel(self, slot: Hashable = SHOWN) -> None:
        """Gives up what waits in a slot."""
        self._waiting.pop(slot, None)
        if (job := self._openings.pop(slot, None)) is not None:
            job.cancel()

    def opens_aside(self, spec: SceneSpec, scene: Scene) -> bool:
        """Whether a scene has yet to start its guest, and the window is to go on meanwhile."""
        return self.resume is not None and isinstance(scene, HoldsGuest) and scene.is_slow_to_restore(Run(spec))

    def open_aside(
        self, spec: SceneSpec, work: Callable[[Scene], T], take: Callable[[T], object], slot: Hashable = SHOWN
    ) -> None:
        """Does `work` on a new scene in a thread, and gives `take` the result, unless `slot` is asked for anew."""
        outcomes: list[T | Exception] = []

        def deliver() -> None:
            if not outcomes:  # Its error was a question, which the user has now answered.
                self.open_aside(spec, work, take, slot)
            elif isinstance(outcome := outcomes.pop(), Exception):
                raise outcome
            else:
                take(outcome)

        def end(outcome: T | Exception) -> None:
            assert self.resume is not None
            del self._openings[slot]
            outcomes.append(outcome)
            self.resume(deliver)

        self.cancel(slot)
        job = ThreadJob(f"Opening {short_scene_name(spec.address)}", _opening, spec, work)
        self._openings[slot] = self._jobs.start(job, on_result=end)

    def describe(self, spec: SceneSpec, take: Callable[[SceneSpec], object], slot: Hashable) -> None:
        """Gives `take` a scene's whole spec, once any guest has started. So no question comes later, from a job."""
        if self.opens_aside(spec, scene := registry.build(spec)):
            self.open_aside(spec, _whole_spec, take, slot)
        else:
            take(_whole_spec(scene))

    def _finish(self, preparation: Preparation) -> None:
        self._load(preparation)
        waiting, self._waiting = self._waiting, {}
        for again in waiting.values():
            again()

    def _load(self, preparation: Preparation) -> None:
        """Loads what was prepared, here and for the next job, before anyone has to wait for it."""
        self._done.add(preparation.title)
        self._jobs.start(ThreadJob(preparation.title, preparation.work), is_listed=False)
        keep_ready(preparation.work)


def _opening(spec: SceneSpec, work: Callable[[Scene], T]) -> Work[T | Exception]:
    """Gives an error as the result, to be raised where the window can ask its question and try again."""
    yield Progress(text="Starting the environment")
    try:
        return work(registry.build(spec))
    except Exception as error:
        return error


def _whole_spec(scene: Scene) -> SceneSpec:
    """Describes a scene, whose guest is then left for the next borrower."""
    spec = scene.describe().spec
    if isinstance(scene, HoldsGuest):
        scene.let_go()
    return spec


class NotReadyError(PlayheadError):
    """A fork has to wait for a `WarmUp`, which has begun."""

    def __init__(self) -> None:
        super().__init__("Starting the environment. That takes a few seconds.")


class WarmUp:
    """Starts a scene's guest and tries it out on a run, in a thread. The first fork then finds it idle and ready.

    Attributes:
        then: Called once that is done.
    """

    def __init__(self) -> None:
        self.errands = Errands()
        self.then: Callable[[], object] = lambda: None
        self._just_warmed: Scene | None = None

    def require(self, scene: Scene, run: Run, frame: int | None) -> None:
        """Raises `NotReadyError` if going to a frame of a run would take long, and starts to prepare for that.

        Args:
            frame: None for a new episode on the run's seed.
        """
        if self.errands:
            raise NotReadyError
        past = Run(run.spec, run.seed) if frame is None else run
        if self._just_warmed is scene or not isinstance(scene, HoldsGuest) or not scene.is_slow_to_restore(past):
            return
        scene.let_go()
        copy, self.then = copy_to_write(past), lambda: None

        def end(outcome: Future[None]) -> None:
            outcome.result()
            self._just_warmed = scene
            self.then()

        self.errands.start(lambda: _try_out(copy, frame), end)
        raise NotReadyError

    def note_restored(self) -> None:
        """Call after a fork, since its guest may have gone by the next one."""
        self._just_warmed = None


def _try_out(run: Run, frame: int | None) -> None:
    """Goes to a frame in a scene of its own, whose guest is then left for the next borrower."""
    scene = registry.build(run.spec)
    try:
        with contextlib.suppress(UntrustedError, InterpreterNeededError):  # The fork itself will ask the user.
            if frame is None:
                scene.reset(run.seed or 0)
            else:
                scene.restore(run, frame)
    finally:
        if isinstance(scene, HoldsGuest):
            scene.let_go()
