"""Work that a scene needs once before it can play, such as compiling its physics. The window goes on meanwhile."""

from collections.abc import Callable

from ...sim import registry
from ...sim.core.address import SceneSpec
from ...sim.core.simulator import Preparation
from ...sim.jobs import Job, ThreadJob, keep_ready
from .jobs import JobBoard


class Preparations:
    """Holds back the showing of a scene until its preparation is done."""

    def __init__(self, jobs: JobBoard) -> None:
        self._jobs = jobs
        self.notices: list[str] = []  # For the window to show.
        self._done: set[str] = set()
        self._waiting: dict[object, Callable[[], object]] = {}

    def postpones(self, spec: SceneSpec, again: Callable[[], object], slot: str = "shown") -> bool:
        """Whether the scene has to wait. If so, `again` is called when it is ready, unless `slot` is asked for anew."""
        self._waiting.pop(slot, None)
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
