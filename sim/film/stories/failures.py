"""The clips of a failure's story: the approach, a clip for each reason, and the fix beside the original."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from ... import registry
from ...core.columns import Array
from ...core.drawing.picking import pick_ids_in
from ...core.run import Run
from ...core.scene import Scene
from ...core.telling import Beat, Callout, SideBySide, Telling, brief
from ...core.view import View
from ..cameras import center_of
from ..pace import Pace
from ..saving import held
from ..shot import SPEED_LIMITS, Clip, Note, Origin, Shot, Tile
from ..tile import Cast
from .camera_work import CLOSING_IN_S, Viewfinder
from .labelling import with_words_placed
from .staging import caption, lettered, short, slowing, speed_for

_APPROACH_S, _LEAD_UP_S, _FIX_S = 4.0, 1.8, 3.5  # For which the runs play.
_FAILURE_S, _REASON_S, _ENDING_S = 2.4, 1.3, 2.4  # For which they then stand.
_READING_S = 2.4  # The least time for which a caption stays.
_NEXT_ARROW_S, _GLANCE_S = 0.4, 0.9  # Between the opening's arrows, and after the last of them.
_ARRIVING_S = 0.75 * CLOSING_IN_S  # The camera is nearly there by the time that the arrows come.
_PULL_BACK_S = 0.7
_SLOWEST = 0.1  # The speed of a stretch that is over in a moment.
_SLOW_S = 0.5  # Of the scene, before the failure.
_AS_IT_WAS = "What happened"


class FailureFilm(NamedTuple):
    """Cuts clips from a `Telling`. `tile` shows the failed run, and `runs` gains any other that is shown."""

    scene: Scene
    run: Run
    shot: Shot
    tile: Tile
    runs: dict[Origin, Run]

    def clips(self, telling: Telling) -> tuple[Clip, ...]:
        """Cuts the whole story. It has a clip only for what the telling has to say."""
        film = self._replace(tile=replace(self.tile, overlays={**telling.overlays, **self.tile.overlays}))
        comparison = telling.comparison
        clips = [film._approach(telling)]
        clips += [film._reason(beat, comparison.run if comparison else self.run) for beat in telling.reasons]
        if comparison:
            clips.append(film._beside(comparison))
        return tuple(with_words_placed(self.shot, clip, self._cast, telling.key_ids) for clip in clips)

    @property
    def _cast(self) -> Cast:
        return {origin: (registry.build(run.spec), run) for origin, run in self.runs.items()}

    def _approach(self, telling: Telling) -> Clip:
        """Points out the goal, plays at speed, and slows down and closes in as the failure comes."""
        info, failure = self.scene.describe(), telling.failure
        goal = telling.goal or Beat(brief(info.goal, info.title), 0)
        end = min(failure.frame, self.run.last_frame)
        slow = max(end - max(round(_SLOW_S / info.frame_s), 1), 0)
        ramps = slowing([(slow, end)], (0, end), info.frame_s, speed_for(slow * info.frame_s, _APPROACH_S))
        tile = replace(self.tile, end=end, ramps=ramps)
        playing_s = Pace(tile, (0, end), info.frame_s).duration_s
        pointing_s = _GLANCE_S + _NEXT_ARROW_S * len(goal.pointers) if goal.pointers else 0.0
        set_up_s = round(max(pointing_s, _READING_S - playing_s), 2)
        failed_s = set_up_s + playing_s
        notes = [caption(goal.caption, 0.0, failed_s), caption(failure.caption, failed_s, tone="bad")]
        for index, pointer in enumerate(goal.pointers):
            notes += self._arrows([pointer], self.run, 0, start_s=index * _NEXT_ARROW_S, end_s=set_up_s)
        notes += self._arrows(failure.followed, self.run, end, start_s=set_up_s, end_s=failed_s)
        notes += self._arrows(failure.pointers, self.run, end, start_s=failed_s)
        tile = replace(tile, freezes={0: set_up_s} if set_up_s else {})
        clip = Clip((tile,), title=short(telling.title or info.title), hold=_FAILURE_S, notes=tuple(notes))
        clip = lettered(self.shot, clip)

        finder = Viewfinder(self.shot, clip, self._cast)
        whole, opening = finder.on(None), finder.on(goal.subject_world)
        closing_s = max(failed_s - _ARRIVING_S, set_up_s)
        path = finder.closing_in(whole, finder.on(failure.subject_world), closing_s)
        if opening.zoom > whole.zoom and set_up_s:  # The whole scene holds all that is to come, which may lie far off.
            path = {set_up_s: opening} | path | {0.0: finder.before(opening)}
            if set_up_s + 2 * _PULL_BACK_S < closing_s:  # At once, or the action would leave the picture.
                path[set_up_s + _PULL_BACK_S] = finder.before(whole)
        return finder.moving(clip, path)

    def _reason(self, beat: Beat, better: Run) -> Clip:
        """Plays slowly up to a beat, in one run or in both. A beat with no lead-up has the camera close in instead."""
        sides = [(better if beat.is_of_better else self.run, None, beat.pointers)]
        if beat.pointers_after:
            sides = [(self.run, _AS_IT_WAS, beat.pointers), (better, beat.title, beat.pointers_after)]
        start = beat.frame if beat.since is None else beat.since
        scene_s = (beat.frame - start) * self.scene.describe().frame_s
        speed = _speed(scene_s, _LEAD_UP_S)
        playing_s = scene_s / speed
        is_closing_in = not scene_s and beat.subject_world is not None
        shown_s = _ARRIVING_S / 2 if is_closing_in else playing_s
        tiles, arrows = [], []
        for run, label, pointers in sides:
            origin = held(run, self.runs)
            tiles.append(replace(self.tile, origin=origin, label=label, start=start, end=beat.frame, speed=speed))
            followed = self._arrows(beat.followed, run, beat.frame, start_s=0.0)
            arrows.append(followed + self._arrows(pointers, run, beat.frame, start_s=shown_s))
        hold_s = round(max(shown_s + _REASON_S, _READING_S + _ARRIVING_S * is_closing_in) - playing_s, 2)
        notes = (caption(beat.caption), *_alike(arrows))
        title = "" if beat.pointers_after else beat.title
        clip = lettered(self.shot, Clip(tuple(tiles), title=title, hold=hold_s, notes=notes))
        finder = Viewfinder(self.shot, clip, self._cast)
        near = finder.on(beat.subject_world)
        path = finder.closing_in(finder.on(None) if is_closing_in else near, near, 0.0)
        return finder.moving(clip, path)

    def _beside(self, comparison: SideBySide) -> Clip:
        """Plays both runs at one speed and through one camera. Only when they have ended does it say how."""
        runs, start = (self.run, comparison.run), comparison.start
        ends = [max(min(end, run.last_frame), start) for end, run in zip(comparison.ends, runs, strict=True)]
        frame_s = self.scene.describe().frame_s
        speed = _speed((max(ends) - start) * frame_s, _FIX_S)
        wait_s = round(max(_READING_S - (max(ends) - start) * frame_s / speed, 0.0), 2)
        ends_s = [wait_s + (end - start) * frame_s / speed for end in ends]
        tiles, arrows = [], []
        for side, label in enumerate((_AS_IT_WAS, comparison.title)):
            run, end, end_s = runs[side], ends[side], ends_s[side]
            tile = replace(self.tile, origin=held(run, self.runs), label=label, start=start, end=end, speed=speed)
            tiles.append(replace(tile, freezes={start: wait_s} if wait_s else {}))
            followed = self._arrows(comparison.followed[side], run, end, start_s=0.0, end_s=end_s)
            arrows.append(followed + self._arrows(comparison.results[side], run, end, start_s=end_s))
        outcome = caption(comparison.outcome, max(ends_s), tone=comparison.tone)
        notes = (caption(comparison.caption, 0.0, max(ends_s)), outcome, *_alike(arrows))
        clip = lettered(self.shot, Clip(tuple(tiles), hold=_ENDING_S, notes=notes))
        finder = Viewfinder(self.shot, clip, self._cast)
        both = finder.on(comparison.subject_world)
        nears = [finder.on(subject) for subject in comparison.close_ups or ()] or [both]
        return finder.moving(clip, *(finder.closing_in(both, near, max(ends_s) - _ARRIVING_S) for near in nears))

    def _arrows(
        self, pointers: Sequence[Callout], run: Run, frame: int, *, start_s: float, end_s: float | None = None
    ) -> list[Note]:
        """Makes a note of each pointer that has something to point at."""
        if not pointers:
            return []
        scene = registry.build(run.spec)
        drawing = scene.draw(run, frame, View(self.tile.camera, look=self.shot.look))
        timed = Note("arrow", start=round(start_s, 2), end=end_s and round(end_s, 2))
        notes = []
        for pointer in pointers:
            note = replace(timed, text=short(pointer.text), tone=pointer.tone, radius=round(pointer.radius_world, 3))
            if pointer.pick_id is not None and center_of(drawing, pointer.pick_id) is not None:
                notes.append(replace(note, object=str(pointer.pick_id), reveal=pointer.reveals, glow=pointer.glows))
                continue
            point = pointer.point_world
            if point is None and pointer.pick_id is None:
                point = _middle_of_motion(scene, run, frame)
            if point is not None:
                notes.append(replace(note, point=_rounded(point), line_to=_rounded(pointer.line_to_world)))
        return notes


def _speed(scene_s: float, film_s: float) -> float:
    """Returns the speed at which a stretch of the scene takes some seconds of the film, within limits."""
    return round(float(np.clip(scene_s / film_s, _SLOWEST, SPEED_LIMITS[1])), 2)


def _rounded(point_world: ArrayLike | None) -> tuple[float, ...]:
    return () if point_world is None else tuple(np.asarray(point_world, float).round(3).tolist())


def _alike(arrows_by_tile: Sequence[Sequence[Note]]) -> list[Note]:
    """Numbers the arrows of tiles side by side. If one side turns translucent all do, or that would seem the change."""
    reveals = any(arrow.reveal for arrows in arrows_by_tile for arrow in arrows)
    return [
        replace(arrow, tile=number, reveal=reveals and bool(arrow.object))
        for number, arrows in enumerate(arrows_by_tile, 1)
        for arrow in arrows
    ]


def _middle_of_motion(scene: Scene, run: Run, frame: int) -> Array | None:
    """Returns the place of the most central of the objects that have moved by a frame, or None if none has."""
    first, now = (scene.draw(run, each, View()) for each in (0, frame))
    places = [(center_of(first, each), center_of(now, each)) for each in pick_ids_in(now)]
    moved = np.array([new for old, new in places if new is not None and (old is None or not np.allclose(old, new))])
    if not len(moved):
        return None
    return moved[np.linalg.norm(moved - np.median(moved, axis=0), axis=1).argmin()]
