"""A tile's camera at any moment: its keyframes, then its move, then its spin and the object that it follows."""

import dataclasses
import functools
from collections.abc import Callable

from ...core.drawing import Drawing
from ...core.drawing.projection import HOME
from ...core.run import Run
from ...core.scene import Scene
from ...core.view import Orbit
from ..cameras import FOLLOWING_ZOOM, Follower, along, eased
from ..cameras.moves import Subject, moved
from ..crowd.base import Crowd
from ..shot import Tile


class Rig:
    """The orbits that a tile's keys ask for. `move_s` is how long its move lasts, which its clip sets."""

    def __init__(
        self, tile: Tile, scene: Scene, run: Run, draw: Callable[[float], Drawing], told: tuple[int, int], move_s: float
    ) -> None:
        """A move closes in on what moves within the frames `told`."""
        self._tile, self._draw, self._frame_s = tile, draw, scene.describe().frame_s
        self._told = told[0], min(told[1], run.last_frame)
        self._follower = Follower(scene, run, tile.follow, draw) if tile.follow else None
        self.move_s = move_s

    def keyed(self, frame: float, time_s: float, crowd: Crowd | None) -> Orbit:
        """Returns the camera before it makes its move, spins or follows."""
        tile = self._tile
        if tile.camera_path:
            return along(tile.camera_path, time_s)
        orbit = eased(tile.keyframes, frame) if tile.keyframes else tile.orbit
        if orbit is None and self._follower:
            return Orbit(zoom=FOLLOWING_ZOOM * (crowd.spread if crowd else 1.0))
        return orbit or HOME

    def moved(
        self, frame: float, time_s: float, crowd: Crowd | None, drawing: Drawing, size_px: tuple[int, int]
    ) -> Orbit:
        """Returns the camera with its move, before it spins or follows."""
        orbit = self.keyed(frame, time_s, crowd)
        if not self._tile.move:
            return orbit
        reach = (crowd and crowd.reach(time_s)) or self._subject.reach(frame, drawing, size_px)
        return moved(orbit, self._tile.move, time_s / self.move_s if self.move_s else 1.0, reach, drawing, size_px)

    def orbit(
        self, frame: float, time_s: float, crowd: Crowd | None, drawing: Drawing, size_px: tuple[int, int]
    ) -> Orbit:
        """Returns the camera through which a drawing is seen."""
        orbit = self.moved(frame, time_s, crowd, drawing, size_px)
        x, y, z = orbit.pan_world
        if self._follower:
            x, y, z = self._follower.pan_world(frame, drawing, orbit.zoom, size_px).tolist()
        return dataclasses.replace(orbit, yaw_deg=orbit.yaw_deg + self._tile.spin * time_s, pan_world=(x, y, z))

    @functools.cached_property
    def _subject(self) -> Subject:
        return Subject(self._draw, self._told, self._frame_s)
