"""The parts that the window is made of, and the `Context` through which they reach the rest of it."""

import abc
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from ...sim.core.address import SceneSpec
from ...sim.core.columns import Array
from ...sim.core.drawing import Drawing
from ...sim.core.drawing.projection import Projection
from ...sim.core.run import Run
from ...sim.core.view import View
from ...sim.recordings.editable import EditableRecording
from ..state.history import History
from ..state.scores import GameResult
from ..state.workbench import Workbench
from ..ui.dialogs import Host
from ..ui.widgets import Point
from .command import BoundCommand, Command

if TYPE_CHECKING:  # It loads GL, and a kit can be imported with no display.
    from ..ui.screen import Screen


class Context(Host, Protocol):
    """All that a panel or a tool sees of the window. `editor` stands in for the scene's tool while it is open."""

    bench: Workbench
    screen: "Screen"
    editor: "Tool | None"

    @property
    def tool(self) -> "Tool":
        """The editor, or else the open scene's tool."""
        ...

    def run(self, command_id: str, *args: object) -> None:
        """Runs a command before the next frame, if it applies then."""

    def button(self, command_id: str, text: str = "", *, is_primary: bool = False, width: float = 0.0) -> None:
        """A button for a command: its icon, then `text`."""

    def buttons(self, texts: Mapping[str, str]) -> None:
        """A row of buttons that wraps like words. `texts` is by command id."""

    def applies(self, command_id: str) -> bool:
        """Whether the command exists, and could be run now."""
        ...

    def moves(self, texts: Mapping[str, str], *, suggested: str = "") -> None:
        """Play's buttons: as `buttons`, but only for the commands that apply. The `suggested` one is lit."""

    def notify(self, text: str, tone: str = "neutral") -> None:
        """Shows a message. `tone` is good, neutral, warning or bad."""

    def reveal(self, panel_id: str) -> None:
        """Opens a panel and brings it to the front of its tabs, in another workspace if this one lacks it."""

    def open_scene(self, scene: str | SceneSpec, seed: int = 0) -> None:
        """Starts a new run in the playground, from an address or a spec."""

    def show(self, recording: EditableRecording, number: int = 0) -> None:
        """Shows one of a recording's runs; -1 is the last."""

    def open_editor(self, editor: "Tool") -> None:
        """A scene must be open."""

    def leave_editor(self, then: Callable[[], object] = ..., *, asks: bool = True) -> None:
        """Closes any editor and goes on, unless it has unsaved work and the user, if asked, wants to keep that."""


class Part:
    """Something in the window that has commands of its own."""

    def __init__(self, ctx: Context) -> None:
        self.ctx, self.bench, self.viewer = ctx, ctx.bench, ctx.bench.viewer

    @classmethod
    def commands(cls) -> Sequence[Command]:
        """Their functions are given this part, so a method serves as one. The help lists them from the class alone."""
        return ()

    @functools.cached_property
    def bound_commands(self) -> dict[str, BoundCommand]:
        return {command.id: BoundCommand(command, self) for command in self.commands()}

    def close(self) -> None:
        """Frees what it holds."""


class Panel(Part, abc.ABC):
    """A dockable window. `ui` is called only while it is visible.

    Attributes:
        id: Its name in workspaces and in the settings, so it never changes.
        needs_scene: Whether it is empty without a scene, or while an editor is open.
    """

    id: str
    title: str
    needs_scene: bool = True

    @abc.abstractmethod
    def ui(self) -> None: ...


@dataclass(frozen=True)
class Pointer:
    """The mouse over the viewport, and its left button. A drag that began inside goes on outside.

    Attributes:
        pixel: From the viewport's top left corner.
        has_moved: Whether the mouse has travelled, since the button went down, far enough to be a drag.
    """

    projection: Projection
    pixel: Point
    is_pressed: bool
    is_down: bool
    is_released: bool
    has_moved: bool

    @property
    def is_clicked(self) -> bool:
        return self.is_released and not self.has_moved

    def world(self, height_m: float = 0.0) -> Array | None:
        """The 2D point under the mouse, or in 3D where its ray meets a level plane."""
        return self.projection.to_world(self.pixel, height_m)

    def pick(self) -> int | None:
        return self.projection.pick(self.pixel)


class Tool(Part):
    """Plays one scene by mouse and keys, and lives as long as that scene is open.

    As it stands, it serves simulators that have no tool of their own.
    """

    history: History | None = None  # An editor's own, for Undo and Redo.
    uses_seed: bool = True  # Whether the Play panel offers a choice of seed.
    suits_studio: bool = False  # Whether its scene can be played in the studio look; see `View.is_played`.
    faces_camera: bool = False  # Whether its scene's drawing depends on how `View.orbit` has turned the camera.

    def heading(self) -> str:
        """What Play calls the game."""
        return self.viewer.info.title

    def title(self) -> str:
        """The line at the top of the viewport."""
        return self.viewer.info.goal

    def hint(self) -> str:
        """What to do next, at the bottom of the viewport."""
        return ""

    def update(self, elapsed_s: float) -> None:
        """Called before each frame is drawn. Call `ctx.wake()` to get another one while nothing else moves."""

    def pointer(self, pointer: Pointer | None) -> bool:
        """Handles the mouse, or its absence. True keeps a click from selecting and a drag from turning the camera."""
        return False

    def drawing(self, drawing: Drawing) -> Drawing:
        """Adds ghosts and handles. The viewport renders again only when this gives a new object."""
        return drawing

    def hud_ui(self, origin: Point, size: Point) -> None:
        """Widgets over the viewport, whose place on the screen is given."""

    def panel_ui(self) -> None:
        """The simulator's part of the Play panel. An editor has the whole panel."""

    def stage_ui(self) -> None:
        """The simulator's buttons and words under the goal, in the Play workspace."""
        self.ctx.moves({"scene.restart": "Retry", "scene.reseed": "Next"})
        self.panel_ui()

    def stage_view(self, view: View) -> View:
        """How Play shows the scene, given how the user has set it up."""
        return view

    def name_of(self, run: Run) -> str:
        """What one of two runs side by side is called."""
        return self.viewer.title_of(run)

    def toggle_play(self) -> None:
        """What Space does. A game in real time goes on with it."""
        self.viewer.playback.toggle()

    def permits(self, command: Command) -> bool:
        """False for what the game under way forbids. The command then does not apply, by any route."""
        return True

    def decided_frame(self, run: Run) -> int:
        """Where Play stops showing a run, since nothing after it matters."""
        return run.last_frame

    def thumbnail(self, run: Run) -> tuple[Drawing, str]:
        """A finished attempt in Play's list: its picture, and its result in a word or two."""
        return self.viewer.scene.draw(
            run, run.last_frame, View(backdrop=self.viewer.view.backdrop)
        ), f"{run.total_reward:.1f}"

    def result(self, run: Run) -> GameResult | None:
        """What a game that the player has just finished adds to their progress."""
        return None

    def may_reveal(self) -> bool:
        """False while help, such as findings, would spoil a score. `note_assistance` then accepts that."""
        return True

    def note_assistance(self) -> None:
        """The player has asked for findings, or for an agent."""

    def help_cost(self, command_id: str = "") -> str:
        """What a command that `is_help`, or else `note_assistance`, would cost now, such as "2 stars". "" if free."""
        return ""

    def has_unsaved_work(self) -> bool:
        return False


def has_run(ctx: Context) -> bool:
    """A scene is open, and no editor covers it."""
    return ctx.bench.viewer.has_scene and ctx.editor is None
