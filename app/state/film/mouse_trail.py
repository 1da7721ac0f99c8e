"""What the mouse has done over the scene since the user's last move, which joins the run at the next."""

import collections
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ....sim.core.columns import Array
from ....sim.core.drawing import Drawing2D
from ....sim.core.drawing.projection import Projection
from ....sim.core.run import Run
from ....sim.core.run.cursor import FRAME, TIME_S

LONGEST_REST_S = 0.5  # A longer one is kept as this long.
LONGEST_AIM_S = 10.0  # Of what came before a move, this much is kept.

_SAMPLE_S = 1 / 40
_MOST_SAMPLES = 1000
_OUTSIDE = (np.nan, np.nan, np.nan)


class Mouse(NamedTuple):
    """The mouse over the scene, with its left button."""

    projection: Projection
    pixel: tuple[float, float]
    is_down: bool


class _Sample(NamedTuple):
    run_uid: str
    frame: float
    time_s: float
    place_world: tuple[float, ...]
    is_down: bool
    is_resting: bool  # Only the camera has moved.


class MouseTrail:
    """Samples are taken only when something has changed."""

    def __init__(self, clock_s: Callable[[], float] = time.monotonic) -> None:
        self._clock_s = clock_s
        self._samples = collections.deque[_Sample](maxlen=_MOST_SAMPLES)
        self._seen: tuple[object, bytes] | None = None
        self._layout: object = None
        self._was_down = False
        self._sampled_at_s = self._joined_up_to_s = -np.inf

    def note(self, run: Run, frame: float, mouse: Mouse | None) -> None:
        """Takes note of the mouse, or of its absence, while the playhead is at a frame of a run."""
        if self._layout != (layout := (run.spec, run.seed)):  # What they did in another world is no part of this one.
            self._layout, self._seen = layout, None
            self._samples.clear()
            return  # The picture under the mouse is still that world's.
        now_s, is_down = self._clock_s(), mouse is not None and mouse.is_down
        seen = mouse and ((mouse.pixel, is_down), mouse.projection.clip_from_world.tobytes())
        is_due = now_s - self._sampled_at_s >= _SAMPLE_S or is_down != self._was_down or mouse is None
        if seen == self._seen or not is_due:
            return
        is_resting = seen is not None and self._seen is not None and seen[0] == self._seen[0]
        self._seen, self._was_down, self._sampled_at_s = seen, is_down, now_s
        place_world = _OUTSIDE if mouse is None else _place_of(mouse)
        self._samples.append(_Sample(run.uid, frame, now_s, place_world, is_down, is_resting))

    def join(self, run: Run, frame: int, shown: Run) -> None:
        """Adds the samples to the track of a run, in which the user has just moved at a frame.

        Those that were taken while the `shown` run played up to that frame keep their own. All others belong to
        the move, such as the placing of a ball over the end of the attempt before.
        """
        samples = list(self._samples) if self._layout == (shown.spec, shown.seed) else []
        # Where the film will not show the camera's motion, a resting mouse must not seem to move.
        samples = [
            each for each in samples if not each.is_resting or (each.run_uid == shown.uid and each.frame <= frame)
        ]
        track = run.cursor
        self._samples.clear()
        if not samples or (track is None and all(each.place_world is _OUTSIDE for each in samples)):
            return
        rows = np.array([(each.frame, each.time_s, *each.place_world, each.is_down) for each in samples])
        rows[[each.run_uid != shown.uid for each in samples], FRAME] = frame
        last_frame, last_s = (0.0, 0.0) if track is None else track[-1, [FRAME, TIME_S]].tolist()
        rows[:, FRAME] = np.maximum.accumulate(np.clip(rows[:, FRAME], min(last_frame, frame), frame))
        gaps_s = np.minimum(np.diff(rows[:, TIME_S], prepend=self._joined_up_to_s), LONGEST_REST_S)
        self._joined_up_to_s = samples[-1].time_s
        is_kept = gaps_s.sum() - gaps_s.cumsum() <= LONGEST_AIM_S
        rows = rows[is_kept]
        rows[:, TIME_S] = last_s + gaps_s[is_kept].cumsum()
        run.cursor = (rows if track is None else np.concatenate([track, rows])).astype(np.float32)


def _place_of(mouse: Mouse) -> tuple[float, ...]:
    """The point of the world under the mouse: on an object, or else on the floor, or else in the air."""
    projection = mouse.projection
    origin, direction = projection.ray(mouse.pixel)
    if isinstance(projection.drawing, Drawing2D):
        return (*origin[:2].tolist(), 0.0)
    point: Array | None = projection.hit(mouse.pixel)
    if point is None:
        target_m = projection.world_per_px * projection.focal_px  # From the camera to what it looks at.
        point = projection.to_world(mouse.pixel)
        if point is None or np.linalg.norm(point - origin) > 2 * target_m:
            return tuple(origin + direction * target_m / (direction @ projection.view_from_world[2]))
    return tuple(point.tolist())
