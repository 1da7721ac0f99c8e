"""What a kind of vector file must be able to draw. Places are in pixels, and y points down."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from PIL import Image

from ...sim.core.columns import Array
from ...sim.core.drawing import Color
from ...sim.core.drawing.projection import Box


class Pen(Protocol):
    px_per_in: int

    def window(self, box: Box) -> AbstractContextManager[None]:
        """Inside it, places count from the box's corner, and nothing shows beyond the box."""
        ...

    def clipped(self, rings: Sequence[Array]) -> AbstractContextManager[None]:
        """Inside it, only what lies within an odd number of the polygons shows."""
        ...

    def polygon(self, points: Array, fill: Color, edge: Color | None = None, edge_px: float = 0.0) -> None: ...

    def line(self, points: Array, color: Color, width_px: float, *, has_caps: bool = True) -> None: ...

    def disc(self, x: float, y: float, radius_px: float, fill: Color) -> None: ...

    def plate(self, box: Box, fill: Color, radius_px: float = 0.0) -> None: ...

    def text(self, line: str, at: tuple[float, float], pivot: float, size_px: int, color: Color, is_bold: bool) -> None:
        """`at` is on the baseline: at its start, middle or end for a `pivot` of 0, 0.5 or 1."""
        ...

    def image(self, image: Image.Image, left: float, top: float, width: float, height: float) -> None: ...

    def save(self, path: Path) -> None: ...
