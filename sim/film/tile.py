"""One tile of a film: a run, seen through a camera, at any moment."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..core.abilities import Marks, ShowsObservation
from ..core.address import check_number
from ..core.columns import Array
from ..core.drawing import Drawing, Drawing2D, Item2D, Item3D, Lines
from ..core.drawing.compose import (
    ghost_items,
    with_ghost,
    with_highlight,
    with_items,
    with_items_under_bodies,
    with_others_faded,
)
from ..core.drawing.picking import pick_ids_in
from ..core.drawing.projection import HOME, Projection
from ..core.errors import InputError, unknown
from ..core.run import AGENT_CAVEAT, Run
from ..core.scene import Scene
from ..core.sharing.cleaner import Cleaner
from ..core.view import Orbit, View
from .badges import INSET_SHARE, Badges, lettered
from .cameras import (
    FOLLOWING_ZOOM,
    Follower,
    action_points,
    all_round,
    along,
    cropped,
    eased,
    find_object,
    moved_left,
    outermost,
    rounded,
)
from .cameras.moves import TURNING_MOVES, Subject, moved
from .crowd.base import Crowd
from .crowd.ghosts import layout_caveat
from .crowd.member import Member
from .moments import moments
from .notes import Pointing, color_of, pointer_items, target_of
from .pace import Pace
from .page import Box, Page, Plate, Text
from .shot import NO_OVERLAYS, Note, Origin, Shot, Tile
from .strip import Strip, share_scales
from .subtitles import Subtitles, Wrap, unwrapped

Cast = Mapping[Origin, tuple[Scene, Run]]

_GHOST_OPACITY = 0.5
_KEYS_PER_MOVE = 9
_SOLID_ASPECT = 1.2
_OFF_WHITE = 0.9  # A background lighter than this is left to the paper.


def _view_of(scene: Scene, tile: Tile, shot: Shot) -> View:
    """Checks the tile's overlays and settings against the scene's."""
    info = scene.describe()
    offered = {overlay.name: overlay for overlay in info.overlays}
    overlays = {} if NO_OVERLAYS in tile.overlays else dict(info.default_view(shot.look).overlays)
    for name, opacity in tile.overlays.items():
        if name in offered:
            overlays[name] = offered[name].opacity if opacity is None else opacity
        elif name != NO_OVERLAYS:
            raise InputError(f"{info.spec.address} has no overlay {name!r}. Choose from: {', '.join(offered)}.")
    settings = {setting.name: setting for overlay in info.overlays for setting in overlay.settings}
    for name, value in tile.settings.items():
        if name not in settings:
            raise unknown("setting", name, settings)
        check_number(name, value, settings[name].low, settings[name].high, whole=True)
    if tile.camera and not info.cameras:
        raise InputError(f"{info.spec.address} has one fixed view. Leave out the camera, or use orbit to zoom and pan.")
    if tile.inset and not isinstance(scene, ShowsObservation):
        raise InputError(f"{info.spec.address} has no picture of its observation. Leave out the inset.")
    shown = {name: opacity for name, opacity in overlays.items() if opacity > 0}
    backdrop = shot.colors.backdrop
    return View(
        tile.camera,
        shown,
        tile.settings,
        backdrop=backdrop,
        colour_blind=shot.colour_blind,
        look=shot.look,
        needs_still_camera=bool(tile.exposure),
    )


class TileTimeline:
    """A tile with its runs.

    Attributes:
        span: The first and last frame shown.
        last_frame: Of the run, or of its ghost if that lasts longer.
        can_turn: Whether its camera can orbit. That of a flat scene only zooms and pans.
        aspect: The width over the height that its subject needs.
        move_s: How long its camera move lasts. Its clip sets this.
        crowd: All the runs of its clip, if this tile shows them in one world. Its clip sets this too.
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
        self._is_fine = shot.quality == "best"
        self._view = _view_of(self.scene, tile, shot)
        self._ghost, last = cast[tile.ghost] if tile.ghost else None, self.run.last_frame
        if self._ghost:
            scene, run = self._ghost
            if run.spec.simulator != self.run.spec.simulator:
                raise InputError("A ghost must come from the same simulator as its run. Put them side by side instead.")
            self._ghost_pace = self.info.frame_s / scene.describe().frame_s
            last = max(last, round(run.last_frame / self._ghost_pace))
        self.last_frame = last = max(last, round(crowd_s / self.info.frame_s))
        first_asked, last_asked = (tile.start, tile.end) if tile.frame is None else (tile.frame, tile.frame)
        latest_allowed = math.inf if tile.frame is None else longest
        end = last if last_asked is None else _within(last_asked, last, latest_allowed)
        self.span = _within(first_asked, last, longest), end
        if self.span[0] > end:
            raise InputError(f"The range starts at frame {self.span[0]}, after its end at {end}. Swap from and to.")
        self.pace = Pace(tile, self.span, self.info.frame_s)
        self.move_s = self.pace.duration_s
        self.crowd: Crowd | None = None
        self._objects: dict[str, int] = {}
        self._peers: Sequence[TileTimeline] = (self,)
        drawing = self._draw(self.span[0])
        self.is_flat = isinstance(drawing, Drawing2D)
        if isinstance(drawing, Drawing2D):
            left, bottom, right, top = drawing.bounds_world
            self.aspect = (right - left) / (top - bottom)
        else:
            self.aspect = drawing.camera.min_aspect or _SOLID_ASPECT
            # A scene may know more cameras than it lists, and may fall back on its first for one that it does not know.
            if tile.camera not in ("", *self.info.cameras):
                no_camera = dataclasses.replace(self._view, camera="")
                usual = self.scene.draw(self.run, min(self.span[0], self.run.last_frame), no_camera)
                if not isinstance(usual, Drawing2D) and usual.camera == drawing.camera:
                    raise unknown("camera", tile.camera, self.info.cameras)
        self.can_turn = not isinstance(drawing, Drawing2D) and drawing.camera.can_orbit
        is_moved = tile.orbit or tile.keyframes or tile.camera_path or tile.follow or tile.move
        if not self.can_turn and (tile.spin or tile.move in TURNING_MOVES or (is_moved and not self.is_flat)):
            raise InputError(f"This view of {self.info.spec.address} cannot be turned. Leave out the camera's moves.")
        self._follower = Follower(self.scene, self.run, tile.follow, self._draw) if tile.follow else None
        self._told = self.span if self.span[0] < end else (0, end)  # One frame's plot and trails show its past.
        self.strip = self.new_strip() if tile.strip else None
        self._subtitles = Subtitles(self.run, tile.words, self._theme, wrap) if tile.words else None

    def new_strip(self) -> Strip:
        """The run's totals over the frames that the tile tells of."""
        return Strip(self.run, self.info, self._told, self._theme)

    def drawing_at(self, frame: float) -> Drawing:
        """The scene's own drawing of a frame, with nothing added."""
        return self._draw(frame)

    def moments(self, count: int) -> list[tuple[int, str]]:
        """The frames for a filmstrip, each with what happens there."""
        events = self.scene.markers(self.run) if count and isinstance(self.scene, Marks) and not self.crowd else []
        return moments(events, self.span, count)

    @functools.cached_property
    def pick_ids(self) -> list[int]:
        """Of the objects that a note can name."""
        return pick_ids_in(*map(self._draw, {*self.span, self.run.last_frame}))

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
        drawing = self._composed(frame, time_s, width - aside_px, height)
        notes = tuple(self._notes(drawing, frame, width, height, with_verdict, is_bare))
        orbit = moved_left(self._orbit(frame, time_s, drawing, (width, height)), aside_px / 2, drawing, (width, height))
        if self.crowd:
            drawing = self.crowd.filled(drawing, time_s, Projection(drawing, (width, height), orbit))
        drawing = lettered(drawing, width - aside_px, height)
        for note, opacity in pointings:
            pick_id = self.pick_id_of(note)
            target = target_of(note, pick_id, Projection(drawing, (width, height), orbit))
            if target is None:
                continue
            if pick_id is not None and note.reveal:
                drawing = with_others_faded(drawing, pick_id, opacity)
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
        by_address: dict[str, list[TileTimeline]] = {}
        for tile in tiles:
            tile._peers = by_address.setdefault(tile.run.spec.address, [])
            by_address[tile.run.spec.address].append(tile)

    @functools.cached_property
    def _action_world(self) -> Array:
        """Around the bodies of the run and of its ghost."""
        bare = dataclasses.replace(self._view, camera="", overlays={})
        points = action_points(
            lambda frame: self.scene.draw(self.run, min(frame, self.run.last_frame), bare), self._told
        )
        if self._ghost:
            points = np.concatenate([points, action_points(lambda frame: self._draw_ghost(frame, bare), self._told)])
        return points

    @functools.cached_property
    def _framed_view(self) -> View:
        # A camera that followed the first run would lose the others.
        view = dataclasses.replace(self._view, needs_still_camera=True) if self.crowd else self._view
        if self.crowd and (view.look != "debug" or not self.is_flat):
            points = self.crowd.subject_world
        elif view.look == "debug":
            return view
        else:
            points = outermost(np.concatenate([peer._action_world for peer in self._peers]))
        points = all_round(points) if (self.tile.spin or self.tile.move == "orbit") and len(points) else points
        return dataclasses.replace(view, subject_world=tuple(map(tuple, points.tolist())))

    def _inset_room_px(self, width: int, height: int) -> int:
        """In a wide picture, the action is framed beside the inset, not under it."""
        room_px = round((INSET_SHARE + 0.03) * height)
        return room_px if self.tile.inset and self._view.look != "debug" and width - room_px >= height else 0

    def _draw(self, frame: float) -> Drawing:
        return self.scene.draw(self.run, min(frame, self.run.last_frame), self._view)

    def _draw_ghost(self, frame: float, view: View) -> Drawing:
        scene, run = self._ghost or (self.scene, self.run)
        return scene.draw(run, min(frame * self._ghost_pace, run.last_frame), view)

    def _composed(self, frame: float, time_s: float, width_px: int, height_px: int) -> Drawing:
        view = dataclasses.replace(self._framed_view, aspect=width_px / max(height_px, 1))
        drawing = self.scene.draw(self.run, min(frame, self.run.last_frame), view)
        if not isinstance(drawing, Drawing2D):
            drawing = dataclasses.replace(drawing, look=view.look, is_fine=self._is_fine)
        elif view.subject_world:
            drawing = cropped(drawing, view.subject_world, view.aspect)
        if isinstance(drawing, Drawing2D) and view.look == "paper" and min(drawing.background) > _OFF_WHITE:
            drawing = dataclasses.replace(drawing, background=view.backdrop)
        if self.tile.exposure:
            drawing = with_items_under_bodies(drawing, self._exposures(drawing, frame))
        if isinstance(drawing, Drawing2D) and drawing.background[:3] == drawing.surround[:3]:
            # White on white needs an edge.
            left, bottom, right, top = drawing.bounds_world
            edge = np.array([[(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)]])
            drawing = with_items(drawing, [Lines(edge, np.array(self._theme.faint), 5.0)])
        if self._ghost:
            drawing = with_ghost(drawing, self._draw_ghost(frame, view), _GHOST_OPACITY)
        if self.crowd:
            legend = (*(drawing.legend if self.tile.legend else ()), *self.crowd.legend_at(time_s))
            drawing = self.crowd.staged(drawing, time_s, view.aspect)
            drawing = dataclasses.replace(drawing, caption=self.crowd.tally(time_s), legend=legend)
        return drawing

    def _exposures(self, last: Drawing, last_frame: float) -> list[Item2D | Item3D]:
        """The bodies at earlier moments, the oldest faintest. One that has not moved since is left out."""
        frames = np.linspace(self.span[0], last_frame, self.tile.exposure)[-2::-1].round()
        layers, later = [], last
        for frame, opacity in zip(frames.tolist(), np.linspace(0.5, 0.2, len(frames)).tolist(), strict=True):
            earlier = self._draw(frame)
            layers.append(list(ghost_items(with_items(later, last.items), earlier, opacity, None)))
            later = earlier
        return [item for layer in reversed(layers) for item in layer]

    def keyed_orbit(self, frame: float, time_s: float) -> Orbit:
        """The camera, before it makes its move, spins or follows."""
        tile = self.tile
        if tile.camera_path:
            return along(tile.camera_path, time_s)
        orbit = eased(tile.keyframes, frame) if tile.keyframes else tile.orbit
        if orbit is None and self._follower:
            return Orbit(zoom=FOLLOWING_ZOOM * (self.crowd.spread if self.crowd else 1.0))
        return orbit or HOME

    def move_as_path(self, size_px: tuple[int, int]) -> dict[float, Orbit]:
        """The keyframes, by time, of a camera that goes about as this one does with its move."""
        path = {}
        for time_s in np.linspace(0.0, self.move_s, _KEYS_PER_MOVE).tolist():
            frame = self.pace.frame_at(time_s)
            stage = self._composed(frame, time_s, *size_px)
            path[round(time_s, 2)] = rounded(self._moved_orbit(frame, time_s, stage, size_px))
        return path

    @functools.cached_property
    def _subject(self) -> Subject:
        return Subject(self._draw, (self._told[0], min(self._told[1], self.run.last_frame)), self.info.frame_s)

    def _moved_orbit(self, frame: float, time_s: float, drawing: Drawing, size_px: tuple[int, int]) -> Orbit:
        orbit = self.keyed_orbit(frame, time_s)
        if not self.tile.move:
            return orbit
        reach = (self.crowd and self.crowd.reach(time_s)) or self._subject.reach(frame, drawing, size_px)
        return moved(orbit, self.tile.move, time_s / self.move_s if self.move_s else 1.0, reach, drawing, size_px)

    def _orbit(self, frame: float, time_s: float, drawing: Drawing, size_px: tuple[int, int]) -> Orbit:
        tile, orbit = self.tile, self._moved_orbit(frame, time_s, drawing, size_px)
        x, y, z = orbit.pan_world
        if self._follower:
            x, y, z = self._follower.pan_world(frame, drawing, orbit.zoom, size_px).tolist()
        return dataclasses.replace(orbit, yaw_deg=orbit.yaw_deg + tile.spin * time_s, pan_world=(x, y, z))

    @functools.cached_property
    def caveats(self) -> str:
        """How the agents played otherwise than they were trained, and whether ghosts had another layout."""
        runs, layouts = {"Agent": [self.run]}, ""
        if self.crowd:
            runs, layouts = self.crowd.runs_by_group, self.crowd.caveat
        if self._ghost:
            runs["Ghost"] = [self._ghost[1]]
            layouts = layout_caveat((self.scene, self.run), [self._ghost])
        said = {who: _agent_caveats(own) for who, own in runs.items()}
        if self._ghost and said["Ghost"] == said["Agent"]:
            del said["Ghost"]
        text = ". ".join(filter(None, [*(f"{who}: {words}" for who, words in said.items() if words), layouts]))
        return text and Cleaner.of(run for own in runs.values() for run in own).text(text)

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


def _agent_caveats(runs: Sequence[Run]) -> str:
    labels = dict.fromkeys(label for run in runs for label in run.labels if label.startswith(AGENT_CAVEAT))
    return "; ".join(label.removeprefix(AGENT_CAVEAT) for label in labels)


def _within(frame: int, last: int, longest: float) -> int:
    if not -last - 1 <= frame <= max(last, longest):
        raise InputError(f"The run has no frame {frame}. Choose one from 0 to {last}, or -1 for the last.")
    return min(frame, last) % (last + 1)
