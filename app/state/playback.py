"""The playhead."""

import math
from dataclasses import dataclass

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0)
FAST_SPEED = 4.0


@dataclass
class Playback:
    """Moves by elapsed time, so `position` lies between frames while it plays, and on a whole frame when paused."""

    frame_s: float = 1 / 60
    last_frame: int = 0
    position: float = 0.0
    is_playing: bool = False
    speed: float = 1.0
    loops: bool = False
    in_frame: int | None = None
    out_frame: int | None = None

    @property
    def frame(self) -> int:
        """The frame that the playhead is on, or is moving into."""
        return min(math.ceil(self.position - 1e-9), self.last_frame)

    @property
    def span(self) -> tuple[int, int]:
        """The first and last frame to play: the in and out points, or the whole run."""
        last = self.last_frame if self.out_frame is None else min(self.out_frame, self.last_frame)
        return min(self.in_frame or 0, last), last

    @property
    def has_span(self) -> bool:
        return self.in_frame is not None or self.out_frame is not None

    @property
    def is_at_end(self) -> bool:
        return self.position >= self.last_frame

    def play(self, *, rewind: bool = True) -> None:
        first, last = self.span
        if rewind and self.position >= last:
            self.position = float(first)
        self.is_playing = True

    def pause(self) -> None:
        self.seek(self.frame)

    def toggle(self) -> None:
        if self.is_playing:
            self.pause()
        else:
            self.play()

    def toggle_loop(self) -> None:
        self.loops = not self.loops

    def toggle_fast(self) -> None:
        self.speed = 1.0 if self.speed > 1 else FAST_SPEED

    def seek_end(self) -> None:
        self.seek(self.last_frame)

    def seek(self, frame: float) -> None:
        self.position = float(min(max(round(frame), 0), self.last_frame))
        self.is_playing = False

    def step(self, frames: int) -> None:
        self.seek(self.frame + frames)

    def change_speed(self, notches: int) -> None:
        nearest = min(range(len(SPEEDS)), key=lambda index: abs(SPEEDS[index] - self.speed))
        self.speed = SPEEDS[min(max(nearest + notches, 0), len(SPEEDS) - 1)]

    def mark_in(self) -> None:
        self.in_frame = self.frame
        if self.out_frame is not None and self.out_frame <= self.frame:
            self.out_frame = None

    def mark_out(self) -> None:
        self.out_frame = self.frame
        if self.in_frame is not None and self.in_frame >= self.frame:
            self.in_frame = None

    def clear_span(self) -> None:
        self.in_frame = self.out_frame = None

    def position_after(self, elapsed_s: float) -> float:
        return self.position + elapsed_s * self.speed / self.frame_s

    def advance(self, elapsed_s: float, *, is_growing: bool = False) -> None:
        """Plays on. At the end of a run that `is_growing` it waits for more frames; otherwise it loops or stops."""
        if not self.is_playing:
            return
        position = self.position_after(elapsed_s)
        first, last = self.span
        if is_growing or self.position > last:
            last = self.last_frame
        if position < last or is_growing:
            self.position = min(position, float(last))
        elif self.loops and last > first:
            # The last frame is shown once before the jump back.
            self.position = float(first if self.position >= last else last)
        else:
            self.seek(last)
