"""The clips of a failure's story: the approach, a still for each reason, and the fix beside the original."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ... import registry
from ...core.columns import Array
from ...core.drawing import Drawing2D
from ...core.drawing.picking import pick_ids_in
from ...core.drawing.projection import Projection
from ...core.run import Run
from ...core.scene import Scene
from ...core.telling import Beat, Comparison, Pointer, Telling, brief
from ...core.view import View
from ..cameras import center_of
from ..pace import Pace
from ..saving import held
from ..shot import SPEED_LIMITS, Clip, Note, Origin, Shot, Tile
from ..tile import Cast
from .camera_work import CLOSING_IN_S, Viewfinder, drifting
from .staging import FADE_S, caption, short, slowing, speed_for

_SET_UP_S, _APPROACH_S, _FAILURE_S, _REASON_S, _FIX_S, _ENDING_S = 2.5, 4.0, 3.2, 3.2, 3.5, 3.0
_READING_S = 2.4  # The least time for which a comparison's first caption stays.
_SLOWEST = 0.2  # The speed of a comparison that is over in a moment.
_SLOW_S = 0.6  # Of the scene, before the failure.
_SIDES = ("What happened", "With the change")
_PROBE_PX = 720  # The side of the picture in which arrows are laid out.
_ARROW_DELAY_S = 0.4
_ARROW_ASIDE, _ARROW_UP = 0.2, 0.17  # From an arrow's tip to its words, in heights of the tile.


class FailureFilm(NamedTuple):
    """Cuts clips from a `Telling`. `tile` shows the failed run, and `runs` gains any other that is shown."""

    scene: Scene
    run: Run
    shot: Shot
    tile: Tile
    runs: dict[Origin, Run]

    def clips(self, telling: Telling) -> tuple[Clip, ...]:
        """Cuts the whole story. It has a clip only for what the telling has to say."""
        overlays = dict.fromkeys(telling.overlays) | dict(self.tile.overlays)
        film = self._replace(tile=replace(self.tile, overlays=overlays))
        comparison = telling.comparison
        clips = [film._approach(telling)]
        for beat in telling.reasons:
            clips.append(
                film._change(beat, comparison.run) if comparison and beat.pointers_after else film._still(beat)
            )
        if comparison:
            clips.append(film._beside(comparison))
        return tuple(clips)

    @property
    def _cast(self) -> Cast:
        return {origin: (registry.build(run.spec), run) for origin, run in self.runs.items()}

    def _approach(self, telling: Telling) -> Clip:
        """Shows the goal, plays at speed, and slows down and closes in as the failure comes."""
        info, failure = self.scene.describe(), telling.failure
        goal = telling.goal or Beat(brief(info.goal, info.title), 0)
        end = min(failure.frame, self.run.last_frame)
        slow = max(end - max(round(_SLOW_S / info.frame_s), 1), 0)
        ramps = slowing([(slow, end)], (0, end), info.frame_s, speed_for(slow * info.frame_s, _APPROACH_S))
        tile = replace(self.tile, end=end, ramps=ramps, freezes={0: _SET_UP_S})
        failed_s = Pace(tile, (0, end), info.frame_s).duration_s
        captions = caption(goal.caption, 0.0, failed_s), caption(failure.caption, failed_s, tone="bad")
        clip = Clip((tile,), title=short(info.title), hold=_FAILURE_S, notes=captions)

        finder = Viewfinder(self.shot, clip, self._cast)
        start_s = max(failed_s - CLOSING_IN_S / 2, _SET_UP_S)
        whole, opening = finder.on(None), finder.on(goal.subject_world)
        path = finder.closing_in(whole, finder.on(failure.subject_world), start_s)
        if opening.zoom > whole.zoom:  # The whole scene holds all that is to come, which may lie far off.
            path = {_SET_UP_S: opening} | path | {0.0: finder.before(opening)}
        arrows = (
            *self._arrows(goal.pointers, self.run, 0, start_s=_ARROW_DELAY_S, end_s=_SET_UP_S),
            *self._arrows(failure.pointers, self.run, end, start_s=failed_s + _ARROW_DELAY_S),
        )
        return finder.moving(replace(clip, notes=(*captions, *arrows)), path)

    def _still(self, beat: Beat) -> Clip:
        """Holds one frame, while the camera drifts in."""
        tile = replace(self.tile, start=beat.frame, end=beat.frame)
        arrows = self._arrows(beat.pointers, self.run, beat.frame, start_s=FADE_S + _ARROW_DELAY_S)
        notes = (caption(beat.caption), *arrows)
        clip = Clip((tile,), title=beat.title, hold=_REASON_S + FADE_S, fade=FADE_S, notes=notes)
        return drifting(self.shot, clip, self._cast, beat.subject_world)

    def _change(self, beat: Beat, better: Run) -> Clip:
        """Holds one frame of both runs side by side, since laid over each other they would merge."""
        tiles, arrows = [], []
        start_s = FADE_S + _ARROW_DELAY_S + (0 if beat.subject_world is None else CLOSING_IN_S / 2)
        for label, run, pointers in zip(_SIDES, (self.run, better), (beat.pointers, beat.pointers_after), strict=True):
            tiles.append(replace(self.tile, origin=held(run, self.runs), label=label, start=beat.frame, end=beat.frame))
            arrows.append(self._arrows(pointers, run, beat.frame, start_s=start_s))
        notes = (caption(beat.caption), *_alike(arrows))
        clip = Clip(tuple(tiles), title=beat.title, hold=_REASON_S + start_s, fade=FADE_S, notes=notes)
        finder = Viewfinder(self.shot, clip, self._cast)
        return finder.moving(clip, finder.closing_in(finder.on(None), finder.on(beat.subject_world), FADE_S))

    def _beside(self, comparison: Comparison) -> Clip:
        """Plays both runs at one speed and through one camera. Only when they have ended does it say how."""
        runs, start = (self.run, comparison.run), comparison.start
        ends = [max(min(end, run.last_frame), start) for end, run in zip(comparison.ends, runs, strict=True)]
        frame_s = self.scene.describe().frame_s
        speed = round(float(np.clip((max(ends) - start) * frame_s / _FIX_S, _SLOWEST, SPEED_LIMITS[1])), 2)
        wait_s = round(max(_READING_S - (max(ends) - start) * frame_s / speed, 0.0), 2)
        ends_s = [wait_s + (end - start) * frame_s / speed for end in ends]
        tiles, arrows = [], []
        for label, run, end, end_s, result in zip(_SIDES, runs, ends, ends_s, comparison.results, strict=True):
            tile = replace(self.tile, origin=held(run, self.runs), label=label, start=start, end=end, speed=speed)
            tiles.append(replace(tile, freezes={start: wait_s} if wait_s else {}))
            arrows.append(self._arrows([result], run, end, start_s=end_s))
        captions = caption(comparison.caption, 0.0, max(ends_s)), caption(comparison.outcome, max(ends_s), tone="good")
        notes = (*captions, *_alike(arrows))
        clip = Clip(tuple(tiles), title=comparison.title, hold=_ENDING_S, fade=FADE_S, notes=notes)
        finder = Viewfinder(self.shot, clip, self._cast)
        both = finder.on(comparison.subject_world, is_from_above=True)
        nears = [finder.on(subject, is_from_above=True) for subject in comparison.close_ups or ()] or [both]
        return finder.moving(clip, *(finder.closing_in(both, near, max(ends_s) - CLOSING_IN_S / 2) for near in nears))

    def _arrows(
        self, pointers: Sequence[Pointer], run: Run, frame: int, *, start_s: float, end_s: float | None = None
    ) -> list[Note]:
        """Makes a note of each pointer that has something to point at."""
        scene = registry.build(run.spec)
        drawing = scene.draw(run, frame, View(self.tile.camera, look=self.shot.look))
        projection = Projection(drawing, (_PROBE_PX, _PROBE_PX))
        notes, places_world = [], []
        for pointer in pointers:
            center = None if pointer.pick_id is None else center_of(drawing, pointer.pick_id)
            point = pointer.point_world
            if point is None and pointer.pick_id is None:
                point = _middle_of_motion(scene, run, frame)
            place = center if point is None else np.asarray(point, float)
            if place is None:
                continue
            note = Note("arrow", short(pointer.text), round(start_s, 2), end_s, tone=pointer.tone)
            if center is not None:
                note = replace(note, object=str(pointer.pick_id), reveal=pointer.reveals)
            notes.append(note if point is None else replace(note, point=tuple(place.round(3).tolist())))
            places_world.append(place)
        if not notes or (len(notes) == 1 and isinstance(drawing, Drawing2D)):
            return notes
        offsets = _fanned_out(np.nan_to_num([projection.to_pixel(place) for place in places_world]) / _PROBE_PX)
        return [replace(note, offset=offset) for note, offset in zip(notes, offsets, strict=True)]


def _alike(arrows_by_tile: Sequence[Sequence[Note]]) -> list[Note]:
    """Numbers the arrows of tiles side by side. If one side turns translucent all do, or that would seem the change."""
    reveals = any(arrow.reveal for arrows in arrows_by_tile for arrow in arrows)
    return [
        replace(arrow, tile=number, reveal=reveals and bool(arrow.object))
        for number, arrows in enumerate(arrows_by_tile, 1)
        for arrow in arrows
    ]


def _fanned_out(places: Array) -> list[tuple[float, float]]:
    """Returns an offset for the words of each arrow, from the tips' places as shares of the picture.

    They lean away from each other, and from the top and bottom edges.
    """
    if len(places) == 1:  # Beside the subject, where they hide the least of it.
        x, y = places[0].tolist()
        return [(1.6 * _ARROW_ASIDE * (1 if x < 0.85 else -1), _ARROW_UP / 2 * (-1 if y > 0.3 else 1))]
    across, down = (np.argsort(np.argsort(places[:, axis], kind="stable")).tolist() for axis in (0, 1))
    offsets = []
    for column, row, (_, y) in zip(across, down, places.tolist(), strict=True):
        is_up = y > 0.8 or (y > 0.15 and row < len(places) / 2)
        offsets.append(
            (_ARROW_ASIDE if column >= len(places) / 2 else -_ARROW_ASIDE, -_ARROW_UP if is_up else _ARROW_UP)
        )
    return offsets


def _middle_of_motion(scene: Scene, run: Run, frame: int) -> Array | None:
    """Returns the place of the most central of the objects that have moved by a frame, or None if none has."""
    first, now = (scene.draw(run, each, View()) for each in (0, frame))
    places = [(center_of(first, each), center_of(now, each)) for each in pick_ids_in(now)]
    moved = np.array([new for old, new in places if new is not None and (old is None or not np.allclose(old, new))])
    if not len(moved):
        return None
    return moved[np.linalg.norm(moved - np.median(moved, axis=0), axis=1).argmin()]
