"""A page: one moment of a film as placed drawings and text. Each kind of output draws pages in its own way.

Places are in pixels from the top left of the page that holds them.
"""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from ..core.drawing import LINE_SPACING, Color, Drawing
from ..core.drawing.projection import HOME, Box
from ..core.view import DARK_BACKDROP, Orbit

if TYPE_CHECKING:
    from PIL import Image

WHITE: Color = (1.0, 1.0, 1.0, 1.0)
SMALLEST_TEXT_PX = 9.0


class Plate(NamedTuple):
    """A filled rectangle with round corners."""

    box: Box
    color: Color
    radius_px: int


class FilledPolygon(NamedTuple):
    """A filled polygon."""

    points: tuple[tuple[float, float], ...]
    color: Color


@dataclass(frozen=True, eq=False)
class Pixels:
    """An RGB or RGBA image that never changes, so that what is made of it can be kept."""

    image: "Image.Image"


class Bitmap(NamedTuple):
    """A picture or a video's frame, stretched over a box that may reach beyond its page."""

    pixels: Pixels
    box: Box
    opacity: float = 1.0


class Text(NamedTuple):
    """Centred lines, cut to fit `room_px`. The point `pivot` (0..1) of their box lies at `at`.

    A `plate` lies behind them, and a `halo` is a rim and a soft shadow around each letter.
    """

    text: str
    at: tuple[float, float]
    size_px: float
    color: Color
    pivot: tuple[float, float] = (0.0, 0.0)
    room_px: float = math.inf
    is_bold: bool = False
    plate: Color | None = None
    halo: Color | None = None

    @property
    def font_px(self) -> float:
        return max(self.size_px, SMALLEST_TEXT_PX)

    @property
    def padding_px(self) -> tuple[int, int]:
        return (round(0.55 * self.font_px), round(0.25 * self.font_px)) if self.plate else (0, 0)

    @property
    def height_px(self) -> int:
        return math.ceil(LINE_SPACING * round(self.font_px)) * (self.text.count("\n") + 1) + 2 * self.padding_px[1]


@dataclass(frozen=True, eq=False)
class Page:
    """A box filled with a colour or a drawing, and items over that, in order and cut off at its edges.

    A part that has not changed since the previous moment is the same object, so it need not be drawn again.
    `orbit` and `samples` say how a drawing is seen and smoothed. An `opacity` below 1 makes a cross-fade.
    With a `detail` below 1, a preview draws the drawing with that share of the pixels along a side, and stretches it.
    For motion blur, the drawing is averaged with those of the pages in `passing`. Its labels stay sharp.
    """

    box: Box
    ground: Color | Drawing
    items: tuple["Page | Text | Plate | FilledPolygon | Bitmap", ...] = ()
    orbit: Orbit = HOME
    samples: int = 1
    opacity: float = 1.0
    detail: float = 1.0
    passing: tuple["Page", ...] = ()


@dataclass(frozen=True)
class Theme:
    backdrop: Color
    panel: Color
    ink: Color
    faint: Color
    score: Color
    cost: Color


THEMES = {
    "dark": Theme(
        DARK_BACKDROP,
        panel=(0.14, 0.155, 0.185, 1.0),
        ink=(0.94, 0.95, 0.97, 1.0),
        faint=(0.63, 0.66, 0.72, 1.0),
        score=(0.35, 0.7, 1.0, 1.0),
        cost=(1.0, 0.55, 0.25, 1.0),
    ),
    "light": Theme(  # For paper, so the backdrop is white.
        WHITE,
        panel=(0.93, 0.94, 0.96, 1.0),
        ink=(0.1, 0.11, 0.13, 1.0),
        faint=(0.38, 0.41, 0.46, 1.0),
        score=(0.0, 0.42, 0.75, 1.0),
        cost=(0.82, 0.35, 0.0, 1.0),
    ),
}
# The dark theme in the studio look, whose sky is navy.
STUDIO_NIGHT = replace(THEMES["dark"], backdrop=(0.055, 0.07, 0.12, 1.0), panel=(0.09, 0.11, 0.175, 1.0))
