"""What only some scenes offer. Shared code asks with `isinstance(scene, Protocol)`.

A scene lists the protocols that it meets as its bases. One that misspells a method then cannot be built.
"""

import abc
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from .assets import Asset
from .columns import Array, Arrays
from .drawing import Drawing, Drawing2D
from .drawing.tracks import Flipbook
from .run import Edit, Marker, Run, Transition, Verdict
from .view import View

TOTAL = -1.0  # The severity of a finding that only sums a run up.


@dataclass(frozen=True)
class Finding:
    """One sentence, with numbers, on why a run went as it did.

    `better_action`, if there is one, is worth trying at `run.decision_frame(frame)`; the window opens it as a branch.
    Findings are shown by `severity`, the highest first.
    """

    kind: str
    frame: int
    text: str
    better_action: tuple[float, ...] | None = None
    severity: float = 0.0


@dataclass(frozen=True, eq=False)
class ObjectHistory:
    """One object through a run. Each series has a value per frame, and its name carries the unit: "speed (m/s)"."""

    name: str
    facts: Mapping[str, str]
    series: Mapping[str, Array]


class Contact(NamedTuple):
    """Two bodies, by name, begin to touch at a frame, or are apart again."""

    frame: int
    first: str
    second: str
    begins: bool


class Difference(NamedTuple):
    """Where two runs, or a run and its replay, first part."""

    frame: int
    quantity: str
    size: float


@runtime_checkable
class Editable(Protocol):
    """A scene whose world can be changed in the middle of a run, other than by an action."""

    @abc.abstractmethod
    def edit(self, edit: Edit) -> Transition:
        """Changes the live state. The first frame returned replaces the present one."""
        ...


@runtime_checkable
class HasAssets(Protocol):
    """A scene whose runs carry what `draw` needs besides their frames: a model, meshes, textures or pictures."""

    @abc.abstractmethod
    def assets(self) -> Mapping[str, Asset]:
        """The assets of the live state, by name. A run asks after the reset and each step, and keeps what is new."""
        ...


@runtime_checkable
class TakesPictures(Protocol):
    """A scene whose runs keep a picture of each frame. Making one takes far longer than a step."""

    @abc.abstractmethod
    def skip_pictures(self) -> None:
        """From here on, the scene's runs get no pictures. It draws such a run by playing it again."""
        ...

    @abc.abstractmethod
    def add_pictures(self, run: Run) -> None:
        """Gives a run the pictures that it lacks, so that it stands alone. This changes the live state."""
        ...


@runtime_checkable
class HoldsGuest(Protocol):
    """A scene whose live state is in a process of its own, which is too large to hold while nobody plays."""

    @abc.abstractmethod
    def let_go(self) -> None:
        """Gives up the live state and its process. The next `reset` or `restore` gets one again."""
        ...

    @abc.abstractmethod
    def is_slow_to_restore(self, run: Run) -> bool:
        """Whether `restore` would first have to start the process, or to try it out on much of this run."""
        ...


@runtime_checkable
class PacksActions(Protocol):
    """A scene whose actions have parts, or whose steps depend on the precision in which an action is given."""

    @abc.abstractmethod
    def pack_action(self, action: Any) -> Array:
        """An agent's action as one array in the scene's action space. One given in float32 stays in float32."""
        ...


@runtime_checkable
class DoubtsRestores(Protocol):
    """A scene that cannot promise to restore every run exactly, since it plays somebody else's code."""

    @abc.abstractmethod
    def restore_labels(self) -> Sequence[str]:
        """The labels that a future played on from the last `restore` must carry. An exact one gets none."""
        ...


@runtime_checkable
class Marks(Protocol):
    """A scene that finds the events of a run, for the timeline."""

    @abc.abstractmethod
    def markers(self, run: Run) -> list[Marker]:
        """The run's events in frame order, for its timeline. Finding them must take only a few milliseconds."""
        ...


@runtime_checkable
class LocatesFailure(Protocol):
    """A scene that can say at which frame a run failed."""

    @abc.abstractmethod
    def failure_frame(self, run: Run) -> int:
        """The frame that best shows how the run failed, or 0 if it did not, within a few milliseconds."""
        ...


@runtime_checkable
class ListsContacts(Protocol):
    """A scene that can list when its bodies touch."""

    @abc.abstractmethod
    def contacts(self, run: Run) -> list[Contact]:
        """Every start and end of a touch in a run, in frame order.

        It may take seconds, so the window calls it in a job.
        """
        ...


@runtime_checkable
class Explains(Protocol):
    """A scene that can say why a run went as it did."""

    @abc.abstractmethod
    def explain(self, run: Run) -> Iterator[Finding]:
        """Findings, the quick ones first. The rest may take seconds, so the window calls this in a job."""
        ...

    @abc.abstractmethod
    def failure(self, run: Run) -> str:
        """The run's main kind of failure in two or three words, or "" for none, within a few milliseconds."""
        ...


@runtime_checkable
class ListsFailures(Protocol):
    """A scene whose runs can fail in several ways at once."""

    @abc.abstractmethod
    def failures(self, run: Run) -> Sequence[str]:
        """Every kind of failure that a run has, starting with `Explains.failure`."""
        ...


@runtime_checkable
class Inspectable(Protocol):
    """A scene whose objects can be picked and followed through a run."""

    @abc.abstractmethod
    def history(self, run: Run, pick_id: int) -> ObjectHistory | None:
        """The facts and series of the object with this `pick_id` in drawings, or None if there is no such object."""
        ...


@runtime_checkable
class ReusesSolutions(Protocol):
    """A scene whose `explain` searches for a solution, and can make do with those that are known."""

    @abc.abstractmethod
    def explain_with(self, run: Run, known_actions: Sequence[ArrayLike]) -> Iterator[Finding]:
        """What `explain` finds with no search. It offers one of the actions or of its own, if any solves it."""
        ...


@runtime_checkable
class DrawsManyFrames(Protocol):
    """A scene that can draw many frames in several views for far less than one at a time costs, as replays ask."""

    @abc.abstractmethod
    def draw_frames(self, run: Run, frames: Array, views: Sequence[View]) -> Sequence[Flipbook[Drawing]]:
        """For each view, what `draw` gives at these rising frames. Flipbooks may share tracks, which never change."""
        ...


@runtime_checkable
class HoldsStill(Protocol):
    """A scene whose runs often come to rest, so that a replay need not draw every frame."""

    @abc.abstractmethod
    def still_frames(self, run: Run) -> Array:
        """For each frame, whether it looks just like the frame before, in every view."""
        ...


@runtime_checkable
class ShowsObservation(Protocol):
    """A scene that can draw what its agent saw."""

    @abc.abstractmethod
    def draw_observation(self, run: Run, frame: int, view: View) -> Drawing:
        """A picture of what the agent saw, for a square panel or an inset."""
        ...


@runtime_checkable
class Judges(Protocol):
    """A puzzle that can tell how an attempt ends more quickly than by playing it."""

    @abc.abstractmethod
    def judge(self, action: Array) -> Verdict:
        """What `act` would give after `reset`, without making the frames."""
        ...


@runtime_checkable
class OffersAttempts(Protocol):
    """A puzzle that serves an agent's optional methods `rank` and `feedback`."""

    @abc.abstractmethod
    def candidates(self) -> Array:
        """The actions that an agent's `rank` is given, one per row."""
        ...

    @abc.abstractmethod
    def accepts(self, action: Array) -> bool:
        """Whether an action is valid."""
        ...

    @abc.abstractmethod
    def feedback(self, run: Run) -> tuple[int, Any]:
        """The status and the frames that an agent's `feedback` is given after a finished attempt."""
        ...


@runtime_checkable
class MapsAttempts(Protocol):
    """A puzzle that can draw which actions solve it."""

    @abc.abstractmethod
    def map_attempts(self, runs: Iterable[Run]) -> Drawing2D:
        """A picture of where actions solve the scene, with these attempts marked. It may take seconds."""
        ...


@runtime_checkable
class ChangedEngine(Protocol):
    """A scene whose older runs may come from another physics engine."""

    @abc.abstractmethod
    def engine_change(self, run: Run) -> str:
        """A sentence that says which other engine made the run, or "" if the scene's present one did."""
        ...


@runtime_checkable
class ChecksStates(Protocol):
    """A scene that can check another simulator's recorded states against its own physics."""

    @abc.abstractmethod
    def check_states(self, run: Run) -> Difference | None:
        """The first step of an imported run that is further from our physics than the known tolerance, or None."""
        ...


@runtime_checkable
class Tabulates(Protocol):
    """A scene that has tables of its own for a CSV export."""

    @abc.abstractmethod
    def tables(self, run: Run) -> Mapping[str, Arrays]:
        """Tables for export, such as "poses" and "contacts". Each is a set of 1-D columns, `frame` first."""
        ...
