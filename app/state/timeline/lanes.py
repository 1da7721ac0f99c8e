"""Which quantities the timeline can plot, and which it does."""

import numpy as np

from ....sim.core.abilities import Contact, Inspectable, ListsContacts, ObjectHistory
from ....sim.core.extras.predictions import review
from ....sim.core.run import Run
from ....sim.core.scene import Scene
from ....sim.debug.contacts import finding_contacts
from ....sim.debug.series import CONTACT, Series, contact_series, error_series, run_series
from ....sim.jobs import Job
from ..jobs import JobBoard
from ..keyed import kept_while
from ..viewer import Viewer

_DEFAULT_COUNT = 4


class Lanes:
    """Choices are kept by name, so they hold for the next run too."""

    def __init__(self, viewer: Viewer, jobs: JobBoard) -> None:
        self._viewer, self._jobs = viewer, jobs
        self._choices: dict[str, bool] = {}  # The latest last.
        self._pick_ids: frozenset[int] = frozenset()  # The objects that were selected when a lane was added.
        self._contacts: dict[tuple[str, int], dict[str, Series]] = {}  # By `_contacts_key`.
        self._revision = 0

    @property
    @kept_while(lambda self: (self._viewer.settled_revision, self._viewer.picked_id, self._revision))
    def offered(self) -> dict[str, Series]:
        """By name. Contacts are among them once `find_contacts` has finished."""
        viewer = self._viewer
        objects = self._object_series(viewer.scene, viewer.run, self._pick_ids | {viewer.picked_id})
        return self._run_series | objects | self._contacts.get(_contacts_key(viewer.run), {})

    @property
    @kept_while(lambda self: (self._viewer.settled_revision, self._viewer.comparison, self._revision))
    def compared(self) -> dict[str, Series]:
        """The compared run's, on the shown run's frames."""
        viewer, other = self._viewer, self._viewer.comparison
        if other is None:
            return {}
        info = other.scene.describe()
        found = run_series(other.run, info) | self._contacts.get(_contacts_key(other.run), {})
        found |= error_series(review(other.scene, other.run)[0])
        found |= self._object_series(other.scene, other.run, self._pick_ids)
        rate = info.frame_s / viewer.info.frame_s
        return {name: Series(series.frames * rate, series.values) for name, series in found.items()}

    @property
    @kept_while(lambda self: (self._viewer.settled_revision, self._revision))
    def shown(self) -> list[str]:
        """The one added last comes first, where it is seen without scrolling."""
        added = [name for name, is_on in reversed(self._choices.items()) if is_on and name in self.offered]
        defaults = [name for name, series in self.offered.items() if series.is_default]
        defaults = sorted(defaults, key=lambda name: name == "Reward")[:_DEFAULT_COUNT]  # The return shows it too.
        return added + [name for name in defaults if name not in self._choices]

    @property
    def is_finding_contacts(self) -> bool:
        return self._jobs.is_running(self)

    def toggle(self, name: str) -> None:
        is_on = name not in self.shown
        self._choices.pop(name, None)
        self._choices[name] = is_on
        if is_on and self._viewer.picked_id is not None:
            self._pick_ids |= {self._viewer.picked_id}
        self._revision += 1

    def find_contacts(self) -> None:
        """Of the shown and the compared run. It can take seconds, so it waits until someone asks."""
        viewer = self._viewer
        runs = [each.run for each in (viewer, viewer.comparison) if each and isinstance(each.scene, ListsContacts)]
        keys = [_contacts_key(run) for run in runs]
        if self.is_finding_contacts or viewer.playback.is_playing or all(key in self._contacts for key in keys):
            return

        def take(found: list[list[Contact]]) -> None:
            self._contacts = {key: contact_series(each, key[1]) for key, each in zip(keys, found, strict=True)}
            self._revision += 1

        self._contacts = {key: {} for key in keys}  # So that a job that fails is not started again.
        self._jobs.start(Job("Finding contacts", finding_contacts, runs), on_result=take, owner=self)

    def keep_contacts_current(self) -> None:
        if any(is_on and name.startswith(CONTACT) for name, is_on in self._choices.items()):
            self.find_contacts()

    @property
    @kept_while(lambda self: self._viewer.settled_revision)
    def _run_series(self) -> dict[str, Series]:
        return error_series(self._viewer.predictions[0]) | run_series(self._viewer.run, self._viewer.info)

    @staticmethod
    def _object_series(scene: Scene, run: Run, pick_ids: frozenset[int | None]) -> dict[str, Series]:
        if not isinstance(scene, Inspectable):
            return {}
        histories = (scene.history(run, pick_id) for pick_id in pick_ids if pick_id is not None)
        return {
            lane_name(history, quantity): Series(np.arange(len(values)), values)
            for history in filter(None, histories)
            for quantity, values in history.series.items()
        }


def lane_name(history: ObjectHistory, quantity: str) -> str:
    return f"{history.name[:1].upper()}{history.name[1:]}: {quantity}"


def _contacts_key(run: Run) -> tuple[str, int]:
    return run.uid, run.last_frame
