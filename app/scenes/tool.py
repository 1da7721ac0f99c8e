"""How a simulator plugs into the window."""

import functools
import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...sim.core.columns import Array
from ...sim.core.drawing import Drawing
from ...sim.core.drawing.projection import Projection
from ...sim.core.run import Run
from ..state.history import History
from ..state.scores import Result
from ..ui.command import Command
from ..ui.widgets import Point

if TYPE_CHECKING:
    from ..shell.application import App

_BUILT_IN = ("phyre", "stacky", "fading")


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


class Tool:
    """Plays one scene by mouse and keys. As it stands, it serves simulators that have no tool of their own.

    A tool lives as long as its scene is open. An editor is a tool too: `App.open_editor` puts it in the scene's place,
    where it returns its own drawing and gets Undo and Redo through `history`.
    """

    history: History | None = None
    uses_seed: bool = True  # Whether the Play panel offers a choice of seed.

    def __init__(self, app: "App") -> None:
        self.app = app
        self.workspace = app.workspace

    def title(self) -> str:
        """The line at the top of the viewport."""
        return self.workspace.info.goal

    def hint(self) -> str:
        """What to do next, at the bottom of the viewport."""
        return ""

    def update(self, elapsed_s: float) -> None:
        """Called before each frame is drawn. Call `app.wake()` to get another one while nothing else moves."""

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

    def result(self, run: Run) -> Result | None:
        """What a game that the player has just finished adds to their progress."""
        return None

    def may_reveal(self) -> bool:
        """False while help, such as findings, would spoil a score. `note_assistance` then accepts that."""
        return True

    def note_assistance(self) -> None:
        """The player has asked for findings, or for an agent."""

    def has_unsaved_work(self) -> bool:
        return False

    def close(self) -> None:
        """Cancels the tool's jobs."""


@dataclass(frozen=True)
class Kit:
    """A simulator's part of the window. Its module is imported at start-up, so it imports its tools late.

    Attributes:
        commands: Rows for the command table.
        gestures: What the mouse and the held keys do, for the help: gesture to effect.
        new_scene: A command that opens an empty editor. The library offers it beside the simulator's scenes.
    """

    make_tool: Callable[["App"], Tool] = Tool
    commands: Sequence[Command] = ()
    gestures: Mapping[str, str] = field(default_factory=dict)
    new_scene: Command | None = None

    @property
    def all_commands(self) -> list[Command]:
        return [*self.commands, *filter(None, [self.new_scene])]


def tool_command(
    simulator: str, title: str, method: str, keys: str = "", icon: str = "", *, when: str = "", toggles: str = ""
) -> Command:
    """A command that applies only while a simulator's own tool is in use.

    `method`, `when` and `toggles` name attributes of that tool, whose module need not be loaded yet.
    """

    def read(app: "App", name: str) -> Any:
        tool = own_tool(app, simulator)
        return tool is not None and (not name or getattr(tool, name, None))

    def run(app: "App") -> None:
        if function := read(app, method):
            function()

    return Command(
        title,
        "Scene",
        run,
        keys,
        icon,
        group=simulator,
        is_enabled=lambda app: read(app, when),
        is_listed=lambda app: read(app, ""),
        is_on=(lambda app: read(app, toggles)) if toggles else None,
    )


def own_tool(app: "App", simulator: str) -> Any:
    """The scene's tool, if it is that simulator's and no editor covers it."""
    workspace = app.workspace
    return (
        app.tool if workspace.has_scene and app.editor is None and workspace.run.spec.simulator == simulator else None
    )


@functools.cache
def kits() -> Mapping[str, Kit]:
    """By the simulator's name."""
    return {name: importlib.import_module(f".{name}", __package__).KIT for name in _BUILT_IN}
