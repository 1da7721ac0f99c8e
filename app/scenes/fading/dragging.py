"""Taking hold of an object, and showing where it would go."""

from dataclasses import dataclass

import numpy as np

from ....sim.core.drawing import Color, Lines
from ....sim.core.drawing.shapes import arcs
from ....sim.fading.world import rules
from ....sim.fading.world.objects import identify
from ...plugin import Pointer

REACH_M = 20.0
_RADII_M = {"robot": 0.22, "goal": rules.GOAL_RADIUS, "hazard": rules.HAZARD_RADIUS, "vase": 0.15}
_LIFT_M = 0.01

XY = tuple[float, float]


def floor_point(pointer: Pointer, height_m: float = 0.0) -> XY | None:
    """None towards the horizon, where a pixel is many metres."""
    point = pointer.world(height_m)
    return None if point is None or np.abs(point).max() > REACH_M else (float(point[0]), float(point[1]))


def ring(xy_world: XY, radius_m: float, color: Color) -> Lines:
    return Lines(arcs((*xy_world, _LIFT_M), radius_m), np.array(color), 3.0, on_top=True)


@dataclass
class Grip:
    """An object under the mouse button. It moves in the level plane through the point that was pressed."""

    pick_id: int
    from_xy: XY
    to_xy: XY
    _pressed_world: np.ndarray

    @classmethod
    def take(cls, pointer: Pointer, pick_id: int, xy_world: XY) -> "Grip":
        hit = pointer.projection.hit(pointer.pixel)
        return cls(pick_id, xy_world, xy_world, np.array([*xy_world, 0.0]) if hit is None else hit)

    def follow(self, pointer: Pointer) -> None:
        if pointer.has_moved and (point := floor_point(pointer, float(self._pressed_world[2]))) is not None:
            x, y = np.add(self.from_xy, point) - self._pressed_world[:2]
            self.to_xy = round(float(x), 3), round(float(y), 3)

    def items(self, color: Color) -> list[Lines]:
        path = np.array([[(*self.from_xy, _LIFT_M), (*self.to_xy, _LIFT_M)]])
        return [Lines(path, np.array(color), on_top=True), ring(self.to_xy, _RADII_M[identify(self.pick_id)[0]], color)]
