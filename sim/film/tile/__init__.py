"""One tile of a film: a run, seen through a camera, at any moment."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...core.abilities import Marks, ShowsObservation
from ...core.drawing import Drawing, Drawing2D
from ...core.drawing.compose import with_highlight, with_others_faded
from ...core.drawing.picking import pick_ids_in
from ...core.drawing.projection import Projection
from ...core.errors import InputError
from ...core.run import Run
from ...core.scene import Scene
from ...core.view import Orbit
from ..cameras import find_object, moved_left, rounded
from ..cameras.moves import TURNING_MOVES
from ..crowd.base import Crowd
from ..crowd.member import Member
from ..moments import moments
from ..notes import Pointing, color_of, pointer_items, target_of
from ..pace import Pace
from ..page import Box, Page, Plate, Text
from ..shot import Note, Origin, Shot, Tile
from ..strip import Strip, share_scales
from ..subtitles import Subtitles, Wrap, unwrapped
from .badges import INSET_SHARE, Badges, lettered
from .caveats import caveats_of
from .drawings import TileDrawings, ghost_pace
from .rig import Rig
from .view import check_camera, view_of

Cast = Mapping[Origin, tuple[Scene, Run]]

_KEYS_PER_MOVE = 9
_SOLID_ASPECT = 1.2


class TileTimeline:
    """A tile with its runs.

    Attributes:
        span: The first and last frame shown.
        last_frame: Of the run, or of its ghost if that lasts longer.
        can_turn: Whether its camera can orbit. That of a flat scene only zooms and pans.
        aspect: The width over the height that its subject needs.
    """

    def __init__(
        self, tile: Tile, shot: Shot, cast: Cast, longest: int = 0, wrap: Wrap = unwrapped, *, crowd_s: float = 0.0
    ) -> None:
        """`longest` is the last frame of the longest run beside it. Up to there, a shorter one stays on its last.

        In a crowd, its frames count on for `crowd_s`, the length of the longest run, so that all share one clock.
        """
        self.tile, (self.scene, self.run) = tile, cast[tile.origin]
        self.info = self.scene.describe()
        self._samples, self._theme, self._wrap = shot.samples, shot.colors, wrap
        self._view = view_of(self.scene, tile, shot)
        ghost, last = cast[tile.ghost] if tile.ghost else None, self.run.last_frame
        if ghost:
            scene, run = ghost
            if run.spec.simulator != self.run.spec.simulator:
                raise InputError("A ghost must come from the same simulator as its run. Put them side by side instead.")
            last = max(last, round(run.last_frame / ghost_pace(self.scene, scene)))
        self.last_frame = last = max(last, round(crowd_s / self.info.frame_s))
        first_asked, last_asked = (tile.start, tile.end) if tile.frame is None else (tile.frame, tile.frame)
        latest_allowed = math.inf if tile.frame is None else longest
        end = last if last_asked is None else _within(last_asked, last, latest_allowed)
        self.span = _within(first_asked, last, longest), end
        if self.span[0] > end:
            raise InputError(f"The range starts at frame {self.span[0]}, after its end at {end}. Swap from and to.")
        self.pace = Pace(tile, self.span, self.info.frame_s)
        self._told = self.span if self.span[0] < end else (0, end)  # One frame's plot and trails show its past.
        self._objects: dict[str, int] = {}
        self.drawings = TileDrawings(
            tile, shot, cast[tile.origin], self._view, ghost=ghost, span=self.span, told=self._told
        )
        drawing = self.drawing_at(self.span[0])
        self.is_flat = isinstance(drawing, Drawing2D)
        if isinstance(drawing, Drawing2D):
            left, bottom, right, top = drawing.bounds_world
            self.aspect = (right - left) / (top - bottom)
        else:
            self.aspect = drawing.camera.min_aspect or _SOLID_ASPECT
            check_camera(self.scene, self.run, self._view, self.span[0], drawing)
        self.can_turn = not isinstance(drawing, Drawing2D) and drawing.camera.can_orbit
        is_moved = tile.orbit or tile.keyframes or tile.camera_path or tile.follow or tile.move
        if not self.can_turn and (tile.spin or tile.move in TURNING_MOVES or (is_moved and not self.is_flat)):
            raise InputError(f"This view of {self.info.spec.address} cannot be turned. Leave out the camera's moves.")
        self.rig = Rig(tile, self.scene, self.run, self.drawing_at, self._told, self.pace.duration_s)
        self.strip = self.new_strip() if tile.strip else None
        self._subtitles = Subtitles(self.run, tile.words, self._theme, wrap) if tile.words else None

    @property
    def crowd(self) -> Crowd | None:
        """All the runs of its clip, if this tile shows them in one world."""
        return self.drawings.crowd

    def new_strip(self) -> Strip:
        """The run's totals over the frames that the tile tells of."""
        return Strip(self.run, self.info, self._told, self._theme)

    def drawing_at(self, frame: float) -> Drawing:
        """The scene's own drawing of a frame, with nothing added."""
        return self.drawings.draw(frame)

    def moments(self, count: int) -> list[tuple[int, str]]:
        """The frames for a filmstrip, each with what happens there."""
        events = self.scene.markers(self.run) if count and isinstance(self.scene, Marks) and not self.crowd else []
        return moments(events, self.span, count)

    @functools.cached_property
    def pick_ids(self) -> list[int]:
        """Of the objects that a note can name."""
        return pick_ids_in(*map(self.drawing_at, {*self.span, self.run.last_frame}))

    def as_member(self, crowd_size: int) -> Member:
        """Its run as one of a crowd."""
        view = dataclasses.replace(self._view, is_in_crowd=True)
        return Member(self.scene, self.run, view, self.span, self.pace, self.tile.label or "", crowd_size)

    def camera_time_s(self, time_s: float) -> float:
        """The earliest time at which the picture of a frame is the same as at this time, so that it can be kept."""
        if self.crowd or self.tile.spin or self.tile.move:
            return time_s
        path = self.tile.camera_path or [0.0]
        return min(max(time_s, min(path)), max(path))

    def pick_id_of(self, note: Note) -> int | None:
        if note.object and note.object not in self._objects:
            self._objects[note.object] = find_object(
                self.scene, self.run, note.object, self.pick_ids, "object of a note"
            )
        return self._objects.get(note.object)

    def page(
        self,
        frame: float,
        time_s: float,
        box: Box,
        pointings: Sequence[Pointing] = (),
        *,
        with_verdict: bool = False,
        is_bare: bool = False,
    ) -> Page:
        """Makes the page of a frame. `time_s` moves the camera, even while the run is frozen or has ended.

        A page that `is_bare` has no caveats, legend or verdict. The caller must show those.
        """
        words_px, strip_px = self._band_heights(box.width, box.height)
        width, height = box.width, box.height - words_px - strip_px
        aside_px = self._inset_room_px(width, height)
        drawing = self.drawings.composed(frame, time_s, width - aside_px, height)
        notes = tuple(self._notes(drawing, frame, width, height, with_verdict, is_bare))
        orbit = self.rig.orbit(frame, time_s, self.crowd, drawing, (width, height))
        orbit = moved_left(orbit, aside_px / 2, drawing, (width, height))
        if self.crowd:
            drawing = self.crowd.filled(drawing, time_s, Projection(drawing, (width, height), orbit))
        drawing = lettered(drawing, width - aside_px, height)
        for note, opacity in pointings:
            pick_id = self.pick_id_of(note)
            target = target_of(note, pick_id, Projection(drawing, (width, height), orbit))
            if target is None:
                continue
            if pick_id is not None and (note.reveal or note.pale):
                drawing = with_others_faded(drawing, pick_id, opacity, is_see_through=note.reveal)
            if note.tone != "neutral" and note.glow:
                drawing = with_highlight(drawing, pick_id, color_of(note, opacity))
            notes += tuple(pointer_items(note, opacity, target, (width, height), self._wrap))
        page = Page(box, drawing, notes, orbit, self._samples)
        if height == box.height:
            return page
        parts = [dataclasses.replace(page, box=Box(0, 0, width, height))]
        if self._subtitles and words_px:
            parts.append(self._subtitles.page(int(frame), Box(0, height, width, words_px)))
        if self.strip and strip_px:
            parts.append(self.strip.page(frame, Box(0, height + words_px, width, strip_px)))
        return Page(box, self._theme.backdrop, tuple(parts))

    def bands_height(self, width: float, height: float) -> int:
        """Of all that lies below the scene."""
        return sum(self._band_heights(width, height))

    def _band_heights(self, width: float, height: float) -> tuple[int, int]:
        strip_px = round(min(max(0.11 * min(height, width), 30), height / 3)) if self.strip else 0
        return Subtitles.height_px(width, height) if self._subtitles else 0, strip_px

    @staticmethod
    def compare(tiles: Sequence["TileTimeline"]) -> None:
        """Tiles side by side share their plots' scales, and those of one scene share their framing."""
        share_scales([tile.strip for tile in tiles if tile.strip])
        by_address: dict[str, list[TileDrawings]] = {}
        for tile in tiles:
            tile.drawings.peers = by_address.setdefault(tile.run.spec.address, [])
            by_address[tile.run.spec.address].append(tile.drawings)

    def _inset_room_px(self, width: int, height: int) -> int:
        """In a wide picture, the action is framed beside the inset, not under it."""
        room_px = round((INSET_SHARE + 0.03) * height)
        return room_px if self.tile.inset and self._view.look != "debug" and width - room_px >= height else 0

    def keyed_orbit(self, frame: float, time_s: float) -> Orbit:
        """The camera, before it makes its move, spins or follows."""
        return self.rig.keyed(frame, time_s, self.crowd)

    def move_as_path(self, size_px: tuple[int, int]) -> dict[float, Orbit]:
        """The keyframes, by time, of a camera that goes about as this one does with its move."""
        path = {}
        for time_s in np.linspace(0.0, self.rig.move_s, _KEYS_PER_MOVE).tolist():
            frame = self.pace.frame_at(time_s)
            stage = self.drawings.composed(frame, time_s, *size_px)
            path[round(time_s, 2)] = rounded(self.rig.moved(frame, time_s, self.crowd, stage, size_px))
        return path

    @functools.cached_property
    def caveats(self) -> str:
        """How the agents played otherwise than they were trained, and whether ghosts had another layout."""
        return caveats_of(self.scene, self.run, self.drawings.ghost, self.crowd)

    def _notes(
        self, drawing: Drawing, frame: float, width: int, height: int, with_verdict: bool, is_bare: bool
    ) -> Iterator[Page | Text | Plate]:
        """What lies over the scene: the inset, the status line, the agent's caveats, the legend and the verdict."""
        badges = Badges(width, height, self._view.look)
        if self.tile.inset and isinstance(scene := self.scene, ShowsObservation):

            def observed() -> Drawing:
                step = max(min(self.run.step_at(int(frame)), len(self.run.steps) - 1), 0)  # It looks only to act.
                return scene.draw_observation(self.run, self.run.start_frame(step), self._view)

            yield from badges.inset(observed, self._samples)
        if self.tile.status and drawing.caption:
            yield badges.status(drawing.caption)
        if is_bare:
            return
        if caveats := self.caveats:  # No option hides them, since the film would then mislead.
            yield badges.caveats(caveats, self._wrap)
        if self.tile.legend or self.crowd:
            yield from badges.legend(drawing.legend)
        if with_verdict and frame >= self.run.last_frame:
            yield from badges.verdict(self.run.outcome or "", drawing, is_under_status=self.tile.status)


def _within(frame: int, last: int, longest: float) -> int:
    if not -last - 1 <= frame <= max(last, longest):
        raise InputError(f"The run has no frame {frame}. Choose one from 0 to {last}, or -1 for the last.")
    return min(frame, last) % (last + 1)
