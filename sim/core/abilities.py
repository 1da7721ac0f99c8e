"""What only some scenes offer. Shared code asks with `isinstance(scene, Protocol)`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, runtime_checkable

from .assets import Asset
from .columns import Array, Arrays
from .drawing import Drawing, Drawing2D
from .run import Edit, Marker, Outcome, Run, Transition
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


class Verdict(NamedTuple):
    outcome: Outcome
    reward: float
    end_frame: int


class Difference(NamedTuple):
    """Where two runs, or a run and its replay, first part."""

    frame: int
    quantity: str
    size: float


@runtime_checkable
class Editable(Protocol):
    def edit(self, edit: Edit) -> Transition:
        """Changes the live state. The first frame returned replaces the present one."""
        ...


@runtime_checkable
class HasAssets(Protocol):
    """A scene whose runs carry what `draw` needs besides their frames: a model, meshes, textures or pictures."""

    def assets(self) -> Mapping[str, Asset]:
        """The assets of the live state, by name. A run asks after the reset and each step, and keeps what is new."""
        ...


@runtime_checkable
class PacksActions(Protocol):
    """A scene whose actions have parts, or whose steps depend on the precision in which an action is given."""

    def pack_action(self, action: Any) -> Array:
        """An agent's action as one array in the scene's action space. One given in float32 stays in float32."""
        ...


@runtime_checkable
class DoubtsRestores(Protocol):
    """A scene that cannot promise to restore every run exactly, since it plays somebody else's code."""

    def restore_labels(self) -> Sequence[str]:
        """The labels that a future played on from the last `restore` must carry. An exact one gets none."""
        ...


@runtime_checkable
class Marks(Protocol):
    def markers(self, run: Run) -> list[Marker]:
        """The run's events in frame order, within a few milliseconds."""
        ...


@runtime_checkable
class LocatesFailure(Protocol):
    def failure_frame(self, run: Run) -> int:
        """The frame that best shows how the run failed, or 0 if it did not, within a few milliseconds."""
        ...


@runtime_checkable
class ListsContacts(Protocol):
    def contacts(self, run: Run) -> list[Contact]:
        """In frame order. It may take seconds, so the window calls this in a job."""
        ...


@runtime_checkable
class Explains(Protocol):
    def explain(self, run: Run) -> Iterator[Finding]:
        """Findings, the quick ones first. The rest may take seconds, so the window calls this in a job."""
        ...

    def failure(self, run: Run) -> str:
        """The run's main kind of failure in two or three words, or "" for none, within a few milliseconds."""
        ...


@runtime_checkable
class ListsFailures(Protocol):
    def failures(self, run: Run) -> Sequence[str]:
        """For scenes whose runs can fail in several ways at once: every kind, starting with `Explains.failure`."""
        ...


@runtime_checkable
class Inspectable(Protocol):
    def history(self, run: Run, pick_id: int) -> ObjectHistory | None: ...


@runtime_checkable
class ShowsObservation(Protocol):
    def draw_observation(self, run: Run, frame: int, view: View) -> Drawing:
        """A picture of what the agent saw, for a square panel or an inset."""
        ...


@runtime_checkable
class Judges(Protocol):
    def judge(self, action: Array) -> Verdict:
        """For scenes whose runs are one step: what `act` would give after `reset`, without making the frames."""
        ...


@runtime_checkable
class OffersAttempts(Protocol):
    """A scene that serves the optional methods `rank` and `feedback`."""

    def candidates(self) -> Array:
        """The actions that an agent's `rank` is given, one per row."""
        ...

    def accepts(self, action: Array) -> bool:
        """Whether an action is valid."""
        ...

    def feedback(self, run: Run) -> tuple[int, Any]:
        """The status and the frames that an agent's `feedback` is given after a finished attempt."""
        ...


@runtime_checkable
class MapsAttempts(Protocol):
    def map_attempts(self, runs: Iterable[Run]) -> Drawing2D:
        """A picture of where actions solve the scene, with these attempts marked. It may take seconds."""
        ...


@runtime_checkable
class ChangedEngine(Protocol):
    def engine_change(self, run: Run) -> str:
        """A sentence that says which other engine made the run, or "" if the scene's present one did."""
        ...


@runtime_checkable
class ChecksStates(Protocol):
    def check_states(self, run: Run) -> Difference | None:
        """For imported states: the first step that is further from our physics than the known tolerance."""
        ...


@runtime_checkable
class Tabulates(Protocol):
    def tables(self, run: Run) -> Mapping[str, Arrays]:
        """Tables for export, such as "poses" and "contacts". Each is a set of 1-D columns, `frame` first."""
        ...
