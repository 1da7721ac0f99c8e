"""Drawings of many moments at once, which cost far less than one drawing after another.

A scene that draws like this writes its drawing once: that of a single frame is a flipbook of one moment. A plain item
among the tracks is the same at every moment.
"""

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ..columns import Array
from . import Camera, Color, Discs, Drawing2D, Drawing3D, Item2D, Item3D, Lines, Picture, Polygons, Solids
from .compose import in_overlay

DrawingT_co = TypeVar("DrawingT_co", bound=Drawing2D | Drawing3D, covariant=True)
T = TypeVar("T")

Legend = tuple[tuple[Color, str], ...]

TRAIL_POINTS = 250


class Still(NamedTuple):
    """Some items of one moment, and their lines of the legend."""

    items: Sequence[Item2D | Item3D] = ()
    legend: Legend = ()


@dataclass(frozen=True, eq=False)
class Track:
    """One batch through time. It holds the shapes of all moments, and `moments` says when each is shown."""

    batch: Discs | Polygons | Lines | Solids
    moments: Array
    overlay: str = ""

    def only_still(self) -> Still:
        """What it shows, if there is one moment."""
        return Still([self.batch] if len(self.moments) else [])


@dataclass(frozen=True, eq=False)
class Stills:
    """Whatever is drawn one moment at a time. A still that is repeated, as the same object, costs nothing."""

    stills: Sequence[Still]
    overlay: str = ""

    @classmethod
    def of(cls, draw: Callable[[T], Still], states: Iterable[T]) -> "Stills":
        """Draws each moment's state, unless it is that of the moment before."""
        stills: list[Still] = []
        for state, repeats in itertools.groupby(states):
            stills += [draw(state)] * len(list(repeats))
        return cls(stills)

    def only_still(self) -> Still:
        """What it shows, if there is one moment."""
        return self.stills[0]


@dataclass(frozen=True, eq=False)
class Grids:
    """A picture through time whose pixels are classes, each with a colour and a name."""

    classes: Array  # (moments, height, width) uint8
    palette_rgba: Array  # (classes, 4) uint8
    rect_world: tuple[float, float, float, float]
    names: tuple[str, ...]
    opacity: float = 1.0
    overlay: str = ""

    def picture(self, moment: int) -> Picture:
        """The picture at a moment."""
        classes = self.classes[moment]
        # A colour as one number is ten times as quick to look up as four bytes.
        rgba = self.palette_rgba.view(np.uint32).take(classes).view(np.uint8).reshape(*classes.shape, 4)
        return Picture(rgba, self.rect_world, opacity=self.opacity, values=classes, value_names=self.names)

    def only_still(self) -> Still:
        """What it shows, if there is one moment."""
        return Still([self.picture(0)])


@dataclass(frozen=True, eq=False)
class Trails:
    """The paths that some things have come, fainter with age. renderers/html/viewer/reel.js draws them too.

    Attributes:
        paths_world: (frames, things, 2 or 3), from the run's frame 0.
        colors: (things, 4).
        heads_world: (moments, things, 2 or 3): where the trails end.
        last_frames: For each moment, the last frame of the paths that comes before the heads.
        counts: For each moment, how many of the things have a trail. The first ones do.
        fading_frames: For each moment, the age at which a trail would have faded away.
        faintest: The share of its opacity below which it fades no further.
        is_alarmed: For each frame, whether the stretch that holds it takes `alarm_color`.
    """

    paths_world: Array
    colors: Array
    heads_world: Array
    last_frames: Array
    counts: Array
    fading_frames: Array
    faintest: float
    width_px: float
    is_alarmed: Array
    alarm_color: Color = (0.0, 0.0, 0.0, 1.0)
    overlay: str = ""

    def lines(self, moment: int) -> Lines:
        """The trails at a moment."""
        frame, count = int(self.last_frames[moment]), int(self.counts[moment])
        chosen = trail_frames(frame)
        points = np.concatenate([self.paths_world[chosen, :count], self.heads_world[moment, None, :count]])
        is_alarmed = np.logical_or.reduceat(self.is_alarmed[: frame + 1], chosen)
        colors = np.where(np.append(is_alarmed, is_alarmed[-1])[:, None], self.alarm_color, self.colors[:count, None])
        ages = frame - np.append(chosen, frame)
        shares = np.maximum(self.faintest, 1 - ages / self.fading_frames[moment])
        colors[..., 3] = self.colors[:count, 3:] * shares
        return Lines(points.swapaxes(0, 1), colors, self.width_px)

    def only_still(self) -> Still:
        """What it shows, if there is one moment."""
        return Still([self.lines(0)] if self.counts[0] else [])


Changing = Track | Stills | Grids | Trails
AnyTrack = Changing | Item2D | Item3D


@dataclass(frozen=True, eq=False)
class Flipbook(Generic[DrawingT_co]):
    """A drawing for each of some moments.

    Attributes:
        blank: The first moment's, without its items and caption. Its legend is that of every moment.
        tracks: In the order of painting.
        captions: One for each moment.
        cameras: One for each moment, or none if the blank drawing's serves for all.
    """

    blank: DrawingT_co
    tracks: Sequence[AnyTrack]
    captions: Sequence[str]
    cameras: Sequence[Camera] = ()

    def only_drawing(self) -> DrawingT_co:
        """The drawing of a flipbook of one moment."""
        items: list[Item2D | Item3D] = []
        legend = self.blank.legend
        for track in self.tracks:
            if isinstance(track, Changing):
                still = track.only_still()
                items += in_overlay(track.overlay, still.items) if track.overlay else still.items
                legend += still.legend
            else:
                items.append(track)
        return replace(self.blank, items=tuple(items), caption=self.captions[0], legend=legend)


class Shared:
    """Lets the views of some moments share their tracks, so that each is drawn and stored once."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}

    def __call__(self, key: Hashable, make: Callable[[], T]) -> T:
        """What was made with this key, or else what `make` returns. The key must hold all that this depends on."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


def trail_frames(frame: int) -> Array:
    """At most `TRAIL_POINTS` evenly spaced frames from 0 up to `frame`."""
    return np.arange(0, frame + 1, trail_stride(frame))


def trail_stride(frame: int) -> int:
    """How many frames lie between the points of a trail that reaches `frame`."""
    return frame // TRAIL_POINTS + 1


def split_frames(frames: Array, last_frame: int) -> tuple[Array, Array, Array]:
    """For each frame, the two whole frames around it, and how far it lies from the first to the second."""
    frames = np.minimum(np.maximum(frames, 0), last_frame)
    before = frames.astype(int)
    return before, np.minimum(before + 1, last_frame), frames - before


def spread(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every index from each moment's start up to its stop, as the moments and the indices."""
    counts = stops - starts
    moments = np.arange(len(counts)).repeat(counts)
    return moments, np.arange(len(moments)) + (stops - counts.cumsum())[moments]
