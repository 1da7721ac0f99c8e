"""The scene interface. Timelines, branches, recordings and videos are written against this alone."""

import abc
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .address import SceneSpec
from .columns import Array, Arrays
from .drawing import Drawing
from .run import Run, Transition
from .view import Overlay, View

if TYPE_CHECKING:
    import gymnasium


@dataclass(frozen=True)
class Field:
    """A named stretch of a flattened observation."""

    name: str
    start: int
    stop: int


@dataclass(frozen=True)
class SceneInfo:
    """What stays the same through all of a scene's runs.

    Attributes:
        goal: What the player is to do, in a sentence.
        frame_s: How long a frame lasts at normal speed.
        cameras: The names that `View.camera` takes. The first is the default.
        labels: Departures from the original that this spec has. Every run carries them.
        warning: Something that the user must see, such as a feature that this machine lacks.
        has_cost: Whether a cost is worth plotting.
        is_puzzle: Whether a run is an attempt: one action, which solves the scene or does not. A puzzle is scored by
            how many attempts it takes, and any other scene by its return.
        action_meaning, observation_meaning: What their numbers stand for, where their names do not tell.
        frame_noun: What a frame is called where time has no meaning, as in "move". Pictures then count those.
    """

    spec: SceneSpec
    title: str
    goal: str
    frame_s: float
    action_space: "gymnasium.Space[Any]"
    observation_space: "gymnasium.Space[Any]"
    action_names: tuple[str, ...] = ()
    observation_fields: tuple[Field, ...] = ()
    cameras: tuple[str, ...] = ()
    overlays: tuple[Overlay, ...] = ()
    labels: tuple[str, ...] = ()
    warning: str = ""
    has_cost: bool = False
    is_puzzle: bool = False
    action_meaning: str = ""
    observation_meaning: str = ""
    frame_noun: str = ""

    def describe_actions(self) -> str:
        """The action space in words, with what its numbers stand for."""
        return f"{self.action_space}. {self.action_meaning}" if self.action_meaning else str(self.action_space)

    def default_view(self, look: str = "debug") -> View:
        """The view that a look starts with: the default camera, and the overlays that suit that look."""
        if look == "debug":
            shown = [overlay for overlay in self.overlays if overlay.is_default]
        else:
            shown = [overlay for overlay in self.overlays if overlay.tells_story]
        return View(overlays={overlay.name: overlay.opacity for overlay in shown}, look=look)


class Scene(abc.ABC):
    """One simulator, set up for one task.

    `reset`, `act`, `checkpoint`, `restore` and `observe` work on the live state. `describe`, `recall` and `draw`, and
    every optional protocol that takes a run, neither read nor disturb it. Returned arrays belong to the caller.
    """

    @abc.abstractmethod
    def describe(self) -> SceneInfo:
        """What stays the same through all the scene's runs, such as its spec, spaces and overlays."""
        ...

    @abc.abstractmethod
    def reset(self, seed: int) -> Arrays:
        """Starts afresh, and returns frame 0 as one row (with no leading dimension)."""

    @abc.abstractmethod
    def act(self, action: Array) -> Transition:
        """Takes one step. A bad action raises `InputError` and leaves the state untouched."""

    def checkpoint(self) -> Arrays | None:
        """The full live state, or None if `restore` needs none. Runs keep one at frame 0, at edits, and at times."""
        return None

    @abc.abstractmethod
    def restore(self, run: Run, frame: int) -> None:
        """Makes a frame of `run` the live state, so that the same actions from there give the same frames."""

    @abc.abstractmethod
    def observe(self) -> Any:
        """What an agent sees of the live state, as the scene's Gymnasium environment gives it."""

    @abc.abstractmethod
    def recall(self, run: Run, frame: int) -> Any:
        """What an agent saw at a frame of `run`, to the precision stored."""

    @abc.abstractmethod
    def draw(self, run: Run, frame: float, view: View) -> Drawing:
        """What a frame looks like. Between two whole frames, poses are interpolated."""
