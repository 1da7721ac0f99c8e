"""A video file in the place of a scene, so that it is trimmed, timed, zoomed and laid out as a run is."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NoReturn

from ...core.address import SceneSpec
from ...core.columns import Array, Columns
from ...core.drawing import Drawing2D
from ...core.drawing.projection import Projection
from ...core.errors import InputError
from ...core.run import Run
from ...core.scene import Scene, SceneInfo
from ...core.view import View
from ..notes import Pointing
from ..page import Bitmap, Box, Page
from ..tile import TileTimeline
from .videos import open_video

_SNAP_PX = 2  # A video that fits this nearly keeps its own pixels, which scaling would blur.


class VideoScene(Scene):
    """A flat scene that cannot be played. Its drawing is an empty frame, which `VideoTile` puts the video into.

    Attributes:
        run: It has no frames, only their number.
    """

    def __init__(self, name: str) -> None:
        self.video = open_video(name)
        steps = Columns()
        steps.append({"action": 0.0, "reward": 0.0, "cost": 0.0, "end_frame": self.video.frame_count - 1})
        self.run = Run(SceneSpec("video", self.video.file.path.name, "{}"), agent="", steps=steps)

    def describe(self) -> SceneInfo:
        from gymnasium.spaces import Space

        spec = self.run.spec
        return SceneInfo(spec, spec.address, "", 1 / self.video.fps, Space(), Space())

    def draw(self, run: Run, frame: float, view: View) -> Drawing2D:
        return Drawing2D((), (0, 0, *self.video.size_px), view.backdrop, view.backdrop)

    def reset(self, seed: int) -> NoReturn:
        self._refuse()

    def act(self, action: Array) -> NoReturn:
        self._refuse()

    def restore(self, run: Run, frame: int) -> NoReturn:
        self._refuse()

    def observe(self) -> Any:
        self._refuse()

    def recall(self, run: Run, frame: int) -> Any:
        self._refuse()

    def _refuse(self) -> NoReturn:
        raise InputError(f"{self.run.spec.address} is a video, which nobody can play on. Give a run or a scene.")


class VideoTile(TileTimeline):
    """A tile whose scene is `VideoScene`."""

    def page(self, frame: float, time_s: float, box: Box, pointings: Sequence[Pointing] = (), **options: bool) -> Page:
        """The empty scene's page, with the video's frame under its notes."""
        assert isinstance(self.scene, VideoScene)
        page, video = super().page(frame, time_s, box, pointings, **options), self.scene.video
        ground, (width, height) = self.scene.draw(self.run, frame, self._view), video.size_px
        corners = Projection(ground, box[2:], page.orbit).to_pixel([(0, height), (width, 0)])
        (left, top), (right, bottom) = corners.round().astype(int).tolist()
        if max(abs(right - left - width), abs(bottom - top - height)) > _SNAP_PX:
            width, height = max(right - left, 1), max(bottom - top, 1)
        bitmap = Bitmap(video.pixels_at(frame / video.fps), Box(left, top, width, height))
        return dataclasses.replace(page, ground=ground, items=(bitmap, *page.items))
