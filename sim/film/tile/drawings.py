"""A tile's scene as it is drawn: framed around the action, and with a ghost, earlier moments or a crowd's stage."""

import dataclasses
import functools
from collections.abc import Sequence

import numpy as np

from ...core.columns import Array
from ...core.drawing import Drawing, Drawing2D, Item2D, Item3D, Lines
from ...core.drawing.compose import ghost_items, with_ghost, with_items, with_items_under_bodies
from ...core.run import Run
from ...core.scene import Scene
from ...core.view import View
from ..cameras import action_points, all_round, cropped, outermost
from ..crowd.base import Crowd
from ..shot import Shot, Tile

_GHOST_OPACITY = 0.5
_OFF_WHITE = 0.9  # A background lighter than this is left to the paper.


class TileDrawings:
    """Draws the frames of one tile.

    Attributes:
        peers: Those that share its framing, itself among them.
        crowd: All the runs of its clip, if this tile shows them in one world. Its clip sets this.
    """

    def __init__(
        self,
        tile: Tile,
        shot: Shot,
        shown: tuple[Scene, Run],
        view: View,
        *,
        ghost: tuple[Scene, Run] | None,
        span: tuple[int, int],
        told: tuple[int, int],
    ) -> None:
        """`span` is the first and last frame shown, and the camera holds all that happens within `told`."""
        (self.scene, self.run), self.view, self.ghost = shown, view, ghost
        self._tile, self._span, self._told = tile, span, told
        self._theme, self._is_fine = shot.colors, shot.quality == "best"
        self._pace_of_ghost = ghost_pace(self.scene, ghost[0]) if ghost else 1.0
        self.peers: Sequence[TileDrawings] = (self,)
        self.crowd: Crowd | None = None

    def draw(self, frame: float) -> Drawing:
        """Draws a frame with nothing added, or the last one for any beyond it."""
        return self.scene.draw(self.run, min(frame, self.run.last_frame), self.view)

    @functools.cached_property
    def _action_world(self) -> Array:
        """Around the bodies of the run and of its ghost."""
        bare = dataclasses.replace(self.view, camera="", overlays={})
        points = action_points(
            lambda frame: self.scene.draw(self.run, min(frame, self.run.last_frame), bare), self._told
        )
        if self.ghost:
            points = np.concatenate([points, action_points(lambda frame: self._draw_ghost(frame, bare), self._told)])
        return points

    @functools.cached_property
    def framed_view(self) -> View:
        """The view, with the points that the camera is to hold."""
        # A camera that followed the first run would lose the others.
        view = dataclasses.replace(self.view, needs_still_camera=True) if self.crowd else self.view
        if self.crowd and (view.look != "debug" or not isinstance(self.draw(self._span[0]), Drawing2D)):
            points = self.crowd.subject_world
        elif view.look == "debug":
            return view
        else:
            points = outermost(np.concatenate([peer._action_world for peer in self.peers]))
        points = all_round(points) if (self._tile.spin or self._tile.move == "orbit") and len(points) else points
        return dataclasses.replace(view, subject_world=tuple(map(tuple, points.tolist())))

    def _draw_ghost(self, frame: float, view: View) -> Drawing:
        scene, run = self.ghost or (self.scene, self.run)
        return scene.draw(run, min(frame * self._pace_of_ghost, run.last_frame), view)

    def composed(self, frame: float, time_s: float, width_px: int, height_px: int) -> Drawing:
        """Draws a frame for a picture of some size, with the ghost, the exposures and the crowd's stage."""
        view = dataclasses.replace(self.framed_view, aspect=width_px / max(height_px, 1))
        drawing = self.scene.draw(self.run, min(frame, self.run.last_frame), view)
        if not isinstance(drawing, Drawing2D):
            drawing = dataclasses.replace(drawing, look=view.look, is_fine=self._is_fine)
        elif view.subject_world:
            drawing = cropped(drawing, view.subject_world, view.aspect)
        if isinstance(drawing, Drawing2D) and view.look == "paper" and min(drawing.background) > _OFF_WHITE:
            drawing = dataclasses.replace(drawing, background=view.backdrop)
        if self._tile.exposure:
            drawing = with_items_under_bodies(drawing, self._exposures(drawing, frame))
        if isinstance(drawing, Drawing2D) and drawing.background[:3] == drawing.surround[:3]:
            # White on white needs an edge.
            left, bottom, right, top = drawing.bounds_world
            edge = np.array([[(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]])
            drawing = with_items(drawing, [Lines(edge, np.array(self._theme.faint), 5.0)])
        if self.ghost:
            drawing = with_ghost(drawing, self._draw_ghost(frame, view), _GHOST_OPACITY)
        if self.crowd:
            legend = (*(drawing.legend if self._tile.legend else ()), *self.crowd.legend_at(time_s))
            drawing = self.crowd.staged(drawing, time_s, view.aspect)
            drawing = dataclasses.replace(drawing, caption=self.crowd.tally(time_s), legend=legend)
        return drawing

    def _exposures(self, last: Drawing, last_frame: float) -> list[Item2D | Item3D]:
        """The bodies at earlier moments, the oldest faintest. One that has not moved since is left out."""
        frames = np.linspace(self._span[0], last_frame, self._tile.exposure)[-2::-1].round()
        layers, later = [], last
        for frame, opacity in zip(frames.tolist(), np.linspace(0.5, 0.2, len(frames)).tolist(), strict=True):
            earlier = self.draw(frame)
            layers.append(list(ghost_items(with_items(later, last.items), earlier, opacity, None)))
            later = earlier
        return [item for layer in reversed(layers) for item in layer]


def ghost_pace(scene: Scene, ghost_scene: Scene) -> float:
    """Returns how many of a ghost's frames pass in one of the scene's."""
    return scene.describe().frame_s / ghost_scene.describe().frame_s
