"""What the panels share."""

import abc
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from ..shell.application import App

Place = Literal["center", "left", "right", "lower right", "bottom"]


class Panel(abc.ABC):
    """A dockable window. `ui` is called only while it is visible.

    Attributes:
        place: Where it docks in the default layout.
        needs_scene: Whether it is empty without a scene, or while an editor is open.
    """

    title: str
    place: Place
    needs_scene: bool = True

    def __init__(self, app: "App") -> None:
        self.app = app
        self.workspace = app.workspace

    @abc.abstractmethod
    def ui(self) -> None: ...

    def close(self) -> None:  # noqa: B027 (most panels hold nothing)
        """Frees what the panel holds, when the window closes."""
