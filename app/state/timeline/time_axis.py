"""Which frames the timeline shows."""

_FEWEST_FRAMES = 8


class TimeAxis:
    """Shows the whole run, even while it grows, until it is zoomed."""

    def __init__(self) -> None:
        self._length = 1.0
        self._zoomed: tuple[float, float] | None = None
        self._playhead = 0.0

    @property
    def shown(self) -> tuple[float, float]:
        """The frames at the left and right edge."""
        return self._zoomed or (0.0, self._length)

    @property
    def is_zoomed(self) -> bool:
        return self._zoomed is not None

    def follow(self, playhead: float, last_frame: int) -> None:
        """Turns the page when the playhead moves out of sight. A playhead that stands still may be panned away from."""
        self._length = float(max(last_frame, 1))
        if self._zoomed is not None:
            first, last = self._zoomed
            is_lost = playhead != self._playhead and not first <= playhead <= last
            share_before = 0.1 if playhead > last else 0.9
            self.pan(playhead - first - (last - first) * share_before if is_lost else 0.0)
        self._playhead = playhead

    def show(self, first: float, last: float) -> None:
        width = max(last - first, _FEWEST_FRAMES)
        first = min(max((first + last - width) / 2, 0.0), self._length - width)
        self._zoomed = (first, first + width) if width < self._length else None

    def show_all(self) -> None:
        self._zoomed = None

    def pan(self, frames: float) -> None:
        first, last = self.shown
        self.show(first + frames, last + frames)

    def zoom(self, factor: float, about_frame: float) -> None:
        """A factor above 1 zooms in. `about_frame` keeps its place on the screen."""
        first, last = self.shown
        factor = min(factor, (last - first) / _FEWEST_FRAMES)
        self.show(about_frame + (first - about_frame) / factor, about_frame + (last - about_frame) / factor)
