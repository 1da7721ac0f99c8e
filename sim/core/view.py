"""The options of a view. A picture is a pure function of run, frame and these."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .drawing import HOME, Color, Orbit

DARK_BACKDROP: Color = (0.09, 0.10, 0.12, 1.0)
LIGHT_BACKDROP: Color = (0.87, 0.89, 0.92, 1.0)


@dataclass(frozen=True)
class Setting:
    """A whole number that tunes an overlay, such as the layer of a slice."""

    name: str
    title: str
    low: int
    high: int
    default: int
    low_text: str = ""  # Shown in place of the lowest number, such as "all".


@dataclass(frozen=True)
class Overlay:
    """Something that a scene can draw over itself. `name` is what `--overlay` takes.

    `is_default` turns it on in the window and the debug look, and `tells_story` in the other looks.
    `only_adds` promises that it changes nothing in a drawing but to add items that name it. A replay that goes frame
    by frame draws all such overlays at once, and each of the others by itself, which takes longer.
    """

    name: str
    title: str
    description: str
    is_default: bool = False
    opacity: float = 1.0
    settings: tuple[Setting, ...] = ()
    tells_story: bool = False
    only_adds: bool = False


@dataclass(frozen=True)
class View:
    """How to show a frame.

    Attributes:
        camera: One of the scene's cameras, or "" for its first.
        overlays: The opacity of each overlay that is on, by name.
        settings: The value of each `Setting` that is not at its default, by name.
        backdrop: The colour around the scene.
        colour_blind: Use a palette that people with any common colour blindness can tell apart.
        look: One of `LOOKS`. In any but debug, a scene leaves out its aids and frames the action.
        aspect: The width over the height of the picture that the camera is to fill.
        subject_world: Points around all the action of a clip, for the camera to hold. Without any, the whole scene.
        needs_still_camera: Several moments share the picture. With no camera named, use one that does not follow.
        is_played: A person plays in it. In any look it keeps the window's cameras, and its words are a player's.
        is_in_crowd: Many runs share the picture, which takes only the items. A scene may save itself the rest.
    """

    camera: str = ""
    overlays: Mapping[str, float] = field(default_factory=dict)
    settings: Mapping[str, int] = field(default_factory=dict)
    orbit: Orbit = HOME
    backdrop: Color = DARK_BACKDROP
    colour_blind: bool = False
    look: str = "debug"
    aspect: float = 16 / 9
    subject_world: tuple[tuple[float, float, float], ...] = ()
    needs_still_camera: bool = False
    is_played: bool = False
    is_in_crowd: bool = False

    @property
    def is_dark(self) -> bool:
        """Whether the backdrop is dark, so that what is drawn on it should be light."""
        return sum(self.backdrop[:3]) <= 1.5

    def opacity(self, overlay: str) -> float:
        """The opacity of an overlay, which is 0 if it is off."""
        return self.overlays.get(overlay, 0.0)
