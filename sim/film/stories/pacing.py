"""The speeds at which a story plays, so that something moves in every second of it."""

import itertools
from collections.abc import Sequence

import numpy as np

from ...core.columns import Array
from ...core.drawing import Discs, Drawing, Polygons, Solids
from ...core.run import Run
from ...core.scene import Scene
from ...core.view import View
from ..notes import outlines_world
from ..pace import Pace
from ..shot import SPEED_LIMITS, Tile

_SAMPLES, _KEYS_PER_STRETCH = 48, 24
_LEAST_TRAVEL = 0.04  # Of the scene's size, in a second of the film. Anything slower is hardly seen to move.
_MOST_HURRY = 30.0  # How many times as fast as the rest of its stretch a lull is played.
_MOST_SCENERY = 3.0  # A scene counts as at most this many times as large as the space that its bodies use.
_FITTINGS = 3


class Pacer:
    """Knows how much moves in a span of some runs, which play side by side."""

    def __init__(self, shown: Sequence[tuple[Scene, Run, int]], start: int) -> None:
        """`shown` has each run with its scene, and its last frame to show."""
        self.start, self.end = start, max(end for _, _, end in shown)
        self.frame_s = shown[0][0].describe().frame_s
        self._frames = np.unique(np.linspace(start, self.end, _SAMPLES + 1).round())
        steps = [_travels(scene, run, np.minimum(self._frames, end)) for scene, run, end in shown]
        self._travelled = np.append(0.0, np.cumsum(np.max(steps, axis=0)))

    def lead_in(self, scene_s: float, film_s: float) -> int:
        """Returns the frame from which to play slowly to the end, in `film_s`.

        It lies `scene_s` before the end, or further back if too little moves after that, but in the second half.
        """
        is_enough = self._travelled[-1] - self._travelled >= _LEAST_TRAVEL * film_s
        frame = min(self._frames[is_enough].max(initial=self.start), self.end - max(round(scene_s / self.frame_s), 1))
        return int(max(frame, (self.start + self.end) // 2))

    def lively_s(self, span: tuple[int, int]) -> float:
        """Returns the longest time that a span can take, and still be seen to move."""
        return float(np.ptp(np.interp(span, self._frames, self._travelled))) / _LEAST_TRAVEL

    def ramps(self, *stretches: tuple[int, float]) -> dict[int, float]:
        """Returns the ramps with which each stretch, given by its last frame, takes some seconds. Lulls pass quickly.

        A stretch of no frames leaves its seconds to the next.
        """
        parts, first, spare_s = [], self.start, 0.0
        for last, seconds in stretches:
            spare_s += seconds
            if last > first:
                parts.append(((first, last), spare_s, self._speeds((first, last), spare_s)))
                first, spare_s = last, 0.0
        for _ in range(_FITTINGS):  # The speed eases from key to key, so each stretch's time depends on the next.
            ramps = {frame: speed for *_, speeds in parts for frame, speed in speeds.items()}
            pace = Pace(Tile(ramps=ramps), (self.start, self.end), self.frame_s)
            for (first, last), seconds, speeds in parts:
                excess = (pace.time_s(last) - pace.time_s(first)) / seconds
                speeds.update({frame: speed * excess for frame, speed in speeds.items()})
        limited = ((frame, np.clip(speed, *SPEED_LIMITS)) for *_, speeds in parts for frame, speed in speeds.items())
        return {frame: float(f"{speed:.3g}") for frame, speed in limited}

    def _speeds(self, span: tuple[int, int], seconds: float) -> dict[int, float]:
        """Returns speeds by frame that are even over a span, but for its lulls."""
        keys = np.unique(np.linspace(*span, _KEYS_PER_STRETCH + 1).round()).astype(int)
        even = (span[1] - span[0]) * self.frame_s / seconds
        rates = np.diff(np.interp(keys, self._frames, self._travelled)) / (np.diff(keys) * self.frame_s / even)
        hurry = np.clip(_LEAST_TRAVEL / np.maximum(rates, 1e-9), 1.0, _MOST_HURRY)
        hurry = np.minimum(hurry, np.append(hurry[0], hurry[:-1]))  # A key sets the speed on both its sides.
        is_needed = np.ones(len(hurry), bool)
        is_needed[1:-1] = (hurry[1:-1] != hurry[:-2]) | (hurry[1:-1] != hurry[2:])
        return dict(zip(keys[:-1][is_needed].tolist(), (even * hurry[is_needed]).tolist(), strict=True))


def _travels(scene: Scene, run: Run, frames: Array) -> Array:
    """Returns how far any body goes from each frame to the next, as a share of the scene's size.

    It is 1 where a body comes or goes, and throughout a scene that is only a picture.
    """
    drawings = [scene.draw(run, frame, View(look="studio")) for frame in frames.tolist()]
    points = [_points(drawing, "body") for drawing in drawings]
    size = min(_size(*points, _points(drawings[0], "scenery")), _MOST_SCENERY * _size(*points))
    travels = np.ones(len(frames) - 1)
    for index, (before, after) in enumerate(itertools.pairwise(points)):
        if size and before.shape == after.shape:
            travels[index] = np.linalg.norm(after - before, axis=1).max(initial=0.0) / size
    return travels


def _size(*parts: Array) -> float:
    """Returns the longest side of the box around some arrays of points, or 0 if they have none."""
    points = np.concatenate(parts)
    return float(np.ptp(points, axis=0).max()) if len(points) else 0.0


def _points(drawing: Drawing, role: str) -> Array:
    """Returns (n, 3) points around the shapes of a drawing that have a role."""
    shapes = (item for item in drawing.items if isinstance(item, Discs | Polygons | Solids) and item.role == role)
    outlines = [each.reshape(-1, each.shape[-1]) @ np.eye(each.shape[-1], 3) for each in map(outlines_world, shapes)]
    return np.nan_to_num(np.concatenate([np.empty((0, 3)), *outlines]))
