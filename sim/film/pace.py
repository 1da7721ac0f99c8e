"""Between a clip's seconds and a run's frames, through speed ramps and freezes."""

from collections.abc import Mapping

import numpy as np

from ..core.columns import Array
from .shot import Tile

_KNOTS_PER_RAMP = 32


class Pace:
    """The speed eases from each ramp's to the next one's, and multiplies the tile's own.

    Attributes:
        freezes: Those within the span, in order: each one's frame, and when it starts and ends.
    """

    def __init__(self, tile: Tile, span: tuple[int, int], frame_s: float, waits: Mapping[int, float] = {}) -> None:
        """`waits` are further seconds to stand still, by frame. Each follows any freeze there."""
        self._tile, self.frame_s = tile, frame_s
        ramps = sorted(tile.ramps)
        pauses = {frame: tile.freezes.get(frame, 0.0) + waits.get(frame, 0.0) for frame in (*tile.freezes, *waits)}
        paused = sorted(frame for frame, seconds in pauses.items() if seconds and span[0] <= frame <= span[1])
        knots = np.linspace(ramps[:-1], ramps[1:], _KNOTS_PER_RAMP + 1).ravel()
        frames = np.unique(np.concatenate([span, paused, np.clip([*knots, *ramps], *span)]))
        steps_s = np.diff(frames) * frame_s / self.speed_at((frames[1:] + frames[:-1]) / 2)
        self._frames, self._moving_s = frames, np.concatenate([[0.0], np.cumsum(steps_s)])
        self._frozen_s = np.cumsum([0.0, *(pauses[frame] for frame in paused)])
        self._paused = paused
        frozen = [frame for frame in paused if tile.freezes.get(frame)]
        self.freezes = [(frame, self.time_s(frame), self.time_s(frame) + tile.freezes[frame]) for frame in frozen]
        self.duration_s = float(self._moving_s[-1] + self._frozen_s[-1])
        ends_s = [self.time_s(frame) + pauses[frame] for frame in paused]
        times_s = np.concatenate([self._moving_s + self._frozen_s[np.searchsorted(paused, frames)], ends_s])
        order = np.argsort(times_s, kind="stable")
        self._curve = times_s[order], np.concatenate([frames, paused])[order]

    def speed_at(self, frames: Array | float) -> Array:
        keys = sorted(self._tile.ramps)
        if not keys:
            return np.full(np.shape(frames), self._tile.speed)
        indices = np.arange(len(keys))
        before, linear = np.divmod(np.interp(frames, keys, indices), 1)
        log_speeds = np.log([self._tile.ramps[key] for key in keys])
        return self._tile.speed * np.exp(np.interp(before + linear * linear * (3 - 2 * linear), indices, log_speeds))

    def time_s(self, frame: float) -> float:
        """When the frame is first reached."""
        frozen_s = self._frozen_s[np.searchsorted(self._paused, frame)]
        return float(np.interp(frame, self._frames, self._moving_s) + frozen_s)

    def frame_at(self, time_s: float) -> float:
        # Rounding keeps a whole frame from turning into the instant before it.
        return round(float(np.interp(time_s, *self._curve)), 6)
