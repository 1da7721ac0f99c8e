"""Line charts, as items of a flat drawing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..columns import Array
from . import Color, Discs, Lines


@dataclass(frozen=True, kw_only=True)
class LineChart:
    """A rectangle of a drawing, and the values at its edges. A value beyond an edge is drawn on that edge.

    Its methods take the chart's values, and give places and items in the drawing's units.
    """

    left: float
    bottom: float
    right: float
    top: float
    x_range: tuple[float, float]
    y_range: tuple[float, float]

    def place_x(self, x: ArrayLike) -> Array:
        """Where values lie across the drawing."""
        return np.interp(np.asarray(x, float), self.x_range, (self.left, self.right))

    def place_y(self, y: ArrayLike) -> Array:
        """Where values lie up the drawing."""
        return np.interp(np.asarray(y, float), self.y_range, (self.bottom, self.top))

    def curve(self, x: ArrayLike, y: ArrayLike, color: Color, width_px: float) -> Lines:
        """A line through points, of which there may be just one."""
        points = np.column_stack([self.place_x(x), self.place_y(y)])
        if len(points) == 1:
            points = np.repeat(points, 2, axis=0)
        return Lines(points[None], np.array(color), width_px)

    def dot(self, x: float, y: float, color: Color, radius: float) -> Discs:
        """A disc at one point."""
        return Discs(np.array([(self.place_x(x), self.place_y(y))]), np.array([radius]), np.array([color]))

    def level(self, y: float, color: Color, width_px: float) -> Lines:
        """A line across the whole chart at one value."""
        height = self.place_y(y)
        return Lines(np.array([[(self.left, height), (self.right, height)]]), np.array(color), width_px)

    def axes(self, color: Color, width_px: float) -> Lines:
        """The left and the bottom edge."""
        corners = [(self.left, self.top), (self.left, self.bottom), (self.right, self.bottom)]
        return Lines(np.array([corners]), np.array(color), width_px)
