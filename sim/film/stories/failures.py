"""The clips of a failure's story: the approach, a clip for each reason, and the fix beside the original."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from ... import registry
from ...core.columns import Array
from ...core.drawing import HOME, Drawing
from ...core.drawing.picking import pick_ids_in
from ...core.run import Run
from ...core.scene import Scene
from ...core.telling import Beat, Callout, SideBySide, Telling, brief
from ...core.view import Orbit, View
from ..cameras import center_of
from ..pace import Pace
from ..saving import held
from ..shot import Clip, Note, Origin, Shot, Tile
from ..tile import Cast
from .camera_work import CLOSING_IN_S, Viewfinder
from .labelling import with_words_placed
from .pacing import Pacer
from .sightlines import best_side, is_hidden
from .staging import GLANCE_S, caption, lettered, reading_s, short

_APPROACH_S, _LEAD_UP_S, _FIX_S = 4.0, 1.8, 2.8  # For which the runs play.
_SLOWING_S = 1.5  # At least, for which they then play slowly into the failure or the ending, under its caption.
_NEXT_ARROW_S, _STILL_GAP_S = 0.55, 0.85  # Between arrows: after a run has played, and in a clip where none does.
_ARRIVING_S = 0.75 * CLOSING_IN_S  # The camera is nearly there by the time that the arrows come.
_PULL_BACK_S = 0.7
_SLOW_S = 0.5  # Of the scene, before the failure or the ending.
_AS_IT_WAS = "What happened"


class FailureFilm(NamedTuple):
    """Cuts clips from a `Telling`. `tile` shows the failed run, and `runs` gains any other that is shown.

    `side` is where the whole story is seen from, so that the viewer keeps their bearings.
    """

    scene: Scene
    run: Run
    shot: Shot
    tile: Tile
    runs: dict[Origin, Run]
    side: Orbit = HOME

    def clips(self, telling: Telling) -> tuple[Clip, ...]:
        """Cuts the whole story. It has a clip only for what the telling has to say."""
        film = self._replace(tile=replace(self.tile, overlays={**telling.overlays, **self.tile.overlays}))
        sights = [(self._drawing(run, frame), pick_id) for run, frame, pick_id in _sights(telling, self.run)]
        film, comparison = film._replace(side=best_side(sights)), telling.comparison
        clips = [film._approach(telling)]
        clips += [film._reason(beat, comparison.run if comparison else self.run) for beat in telling.reasons]
        if comparison:
            clips.append(film._beside(comparison))
        return tuple(with_words_placed(self.shot, clip, self._cast, telling.key_ids) for clip in clips)

    @property
    def _cast(self) -> Cast:
        return {origin: (registry.build(run.spec), run) for origin, run in self.runs.items()}

    def _drawing(self, run: Run, frame: int) -> Drawing:
        return registry.build(run.spec).draw(run, frame, View(self.tile.camera, look=self.shot.look))

    def _approach(self, telling: Telling) -> Clip:
        """Points out the goal, plays at speed, and slows down and closes in as the failure comes."""
        info, failure = self.scene.describe(), telling.failure
        goal = telling.goal or Beat(brief(info.goal, info.title), 0)
        end = min(failure.frame, self.run.last_frame)
        pacer = Pacer([(self.scene, self.run, end)], 0)
        set_up_s = _pointing_s(len(goal.pointers)) if goal.pointers else 0.0
        if pacer.lively_s((0, end)) > GLANCE_S:
            early, late = _early_and_late(failure.pointers)
            slowing_s = max(reading_s(failure.caption) - _pointing_s(len(late)), _SLOWING_S)
            slow = pacer.lead_in(_SLOW_S, slowing_s)
            playing_s = max(min(slow * info.frame_s, _APPROACH_S), reading_s(goal.caption) - set_up_s, GLANCE_S)
            ramps = pacer.ramps((slow, playing_s), (end, slowing_s))
        else:  # Hardly anything moves, so only the captions and the arrows take turns.
            early, late = [], failure.pointers
            set_up_s, slowing_s = max(set_up_s, reading_s(goal.caption)), GLANCE_S
            ramps = pacer.ramps((end, slowing_s))
        tile = replace(self.tile, end=end, ramps=ramps, freezes={0: round(set_up_s, 2)} if set_up_s else {})
        pace = Pace(tile, (0, end), info.frame_s)
        failed_s = max(pace.duration_s, set_up_s + slowing_s)
        said_s = failed_s - slowing_s
        notes = [caption(goal.caption, 0.0, said_s), caption(failure.caption, said_s, tone="bad")]
        notes += self._in_turn(goal.pointers, self.run, 0, start_s=0.0, end_s=set_up_s)
        notes += self._arrows(failure.followed, self.run, end, start_s=set_up_s, end_s=failed_s)
        early_s = failed_s - _NEXT_ARROW_S
        notes += self._arrows(early, self.run, end, start_s=early_s)
        notes += self._in_turn(late, self.run, end, start_s=failed_s)
        notes += _revealing(failure, failed_s - _ARRIVING_S, tiles=1)
        hold_s = round(max(failed_s + _pointing_s(len(late)), said_s + reading_s(failure.caption)) - pace.duration_s, 2)
        clip = Clip((tile,), title=short(telling.title or info.title), hold=hold_s, notes=tuple(notes))
        clip = lettered(self.shot, clip)

        finder = Viewfinder(self.shot, clip, self._cast, self.side)
        whole, opening = finder.on(None), finder.on(goal.subject_world)
        near = finder.on(failure.subject_world, failure.beyond_world)
        if failure.subjects_world is not None:
            path = finder.along(failure.subjects_world, pace, (set_up_s + _PULL_BACK_S, failed_s), near)
            return finder.moving(clip, {0.0: finder.before(opening), set_up_s: opening} | path)
        closing_s = max((early_s if early else failed_s) - CLOSING_IN_S, set_up_s)
        path = finder.closing_in(whole, near, closing_s)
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
        is_closing_in = start == beat.frame and beat.subject_world is not None
        count = sum(len(pointers) for *_, pointers in sides)
        pointing_s, gap_s = _pointing_s(count), _NEXT_ARROW_S
        shown_s = max(reading_s(beat.caption) - pointing_s, _LEAD_UP_S)
        if start == beat.frame:  # Nothing plays, so the arrows share the caption's time.
            shown_s = gap_s = max(reading_s(beat.caption) / (count + 1), _STILL_GAP_S)
            pointing_s = gap_s * count
        elif beat.close_up_world is not None:  # A close-up takes longer to read.
            gap_s, pointing_s = _STILL_GAP_S, _STILL_GAP_S * count
        pacer = Pacer([(registry.build(run.spec), run, beat.frame) for run, *_ in sides], start)
        tile = replace(self.tile, start=start, end=beat.frame, ramps=pacer.ramps((beat.frame, shown_s)))
        tiles, arrows, next_s = [], [], shown_s
        for run, label, pointers in sides:
            tiles.append(replace(tile, origin=held(run, self.runs), label=label))
            followed = self._arrows(beat.followed, run, beat.frame, start_s=0.0, end_s=next_s if pointers else None)
            arrows.append(followed + self._in_turn(pointers, run, beat.frame, start_s=next_s, gap_s=gap_s))
            next_s += gap_s * len(pointers)
        hold_s = round(pointing_s if start < beat.frame else shown_s + pointing_s, 2)
        notes = (caption(beat.caption), *_alike(arrows), *_revealing(beat, shown_s - _ARRIVING_S, tiles=len(tiles)))
        title = "" if beat.pointers_after else beat.title
        clip = lettered(self.shot, Clip(tuple(tiles), title=title, hold=hold_s, notes=notes))
        finder = Viewfinder(self.shot, clip, self._cast, self.side)
        near = finder.on(beat.subject_world)
        if beat.close_up_world is not None:
            return finder.moving(clip, finder.closing_in(near, finder.on(beat.close_up_world), shown_s - _ARRIVING_S))
        path = finder.closing_in(finder.on(None) if is_closing_in else near, near, 0.0)
        return finder.moving(clip, path)

    def _beside(self, comparison: SideBySide) -> Clip:
        """Plays both runs at one speed. Only as they slow into their ends does it say how."""
        runs, start = (self.run, comparison.run), comparison.start
        ends = [max(min(end, run.last_frame), start) for end, run in zip(comparison.ends, runs, strict=True)]
        early, late = zip(*map(_early_and_late, comparison.results), strict=True)
        pacer = Pacer([(registry.build(run.spec), run, end) for run, end in zip(runs, ends, strict=True)], start)
        slowing_s = max(reading_s(comparison.outcome) - _pointing_s(len(late[1])), _SLOWING_S)
        slow = pacer.lead_in(_SLOW_S, slowing_s) if comparison.outcome_frame is None else comparison.outcome_frame
        playing_s = max(reading_s(comparison.caption), _FIX_S if slow > start + 1 else 0.0)
        stretches = [(slow, playing_s), (pacer.end, slowing_s)]
        if comparison.deciding_frame is not None and start < comparison.deciding_frame < slow:
            stretches[:1] = (comparison.deciding_frame, _LEAD_UP_S), (slow, max(playing_s - _LEAD_UP_S, _SLOWING_S))
        ramps = pacer.ramps(*stretches)
        pace = Pace(replace(self.tile, ramps=ramps), (start, pacer.end), pacer.frame_s)
        said_s = max(pace.time_s(slow), playing_s)
        tiles, arrows, next_s = [], [], 0.0
        for side, label in enumerate((_AS_IT_WAS, comparison.title)):
            run, end, origin = runs[side], ends[side], held(runs[side], self.runs)
            tiles.append(replace(self.tile, origin=origin, label=label, start=start, end=end, ramps=ramps))
            shown_s = max(pace.time_s(end), next_s)
            notes = self._arrows(comparison.followed[side], run, end, start_s=0.0, end_s=shown_s)
            notes += self._arrows(early[side], run, end, start_s=max(pace.time_s(min(ends)) - slowing_s, 0.0))
            arrows.append(notes + self._in_turn(late[side], run, end, start_s=shown_s))
            next_s = min(shown_s + _NEXT_ARROW_S * len(late[side]), pace.duration_s + _NEXT_ARROW_S)
        last_s = max([pace.duration_s, *(arrow.start for side in arrows for arrow in side)])
        hold_s = round(max(last_s + GLANCE_S, said_s + reading_s(comparison.outcome)) - pace.duration_s, 2)
        outcome = caption(comparison.outcome, said_s, tone=comparison.tone)
        notes = (caption(comparison.caption, 0.0, said_s), outcome, *_alike(arrows))
        clip = lettered(self.shot, Clip(tuple(tiles), hold=hold_s, notes=notes))
        return self._watched_apart(clip, comparison, pace, ends, said_s)

    def _watched_apart(
        self, clip: Clip, comparison: SideBySide, pace: Pace, ends: Sequence[int], said_s: float
    ) -> Clip:
        """Gives each side its camera, which closes in as the outcome is said, or goes along with its run."""
        finder = Viewfinder(self.shot, clip, self._cast, self.side)
        both = finder.on(comparison.subject_world)
        nears = [both, both]
        if comparison.close_ups:
            nears = [finder.on(each) for each in comparison.close_ups]
        if comparison.subjects_world is None:
            closing_s = max(said_s - _ARRIVING_S / 2, 0.0)
            return finder.moving(clip, *(finder.closing_in(both, near, closing_s) for near in nears))
        if comparison.close_ups and (beyond := comparison.beyond_world) is not None:
            ways = zip(comparison.subjects_world, ends, comparison.close_ups, strict=True)
            paths = (finder.facing(subjects, pace, pace.time_s(end), last, beyond) for subjects, end, last in ways)
            return finder.moving(clip, *paths)
        sides = zip(comparison.subjects_world, ends, nears, strict=True)
        paths = (finder.along(subjects, pace, (0.0, pace.time_s(end)), near) for subjects, end, near in sides)
        return finder.moving(clip, *paths)

    def _in_turn(
        self,
        pointers: Sequence[Callout],
        run: Run,
        frame: int,
        *,
        start_s: float,
        end_s: float | None = None,
        gap_s: float = _NEXT_ARROW_S,
    ) -> list[Note]:
        """Makes the notes of some pointers, which arrive one after another."""
        return [
            note
            for index, pointer in enumerate(pointers)
            for note in self._arrows([pointer], run, frame, start_s=start_s + index * gap_s, end_s=end_s)
        ]

    def _arrows(
        self, pointers: Sequence[Callout], run: Run, frame: int, *, start_s: float, end_s: float | None = None
    ) -> list[Note]:
        """Makes a note of each pointer that has something to point at."""
        if not pointers:
            return []
        scene, drawing = registry.build(run.spec), self._drawing(run, frame)
        timed = Note("arrow", start=round(start_s, 2), end=end_s and round(end_s, 2))
        notes = []
        for pointer in pointers:
            note = replace(timed, text=short(pointer.text), tone=pointer.tone, radius=round(pointer.radius_world, 3))
            if pointer.pick_id is not None and center_of(drawing, pointer.pick_id) is not None:
                reveal = pointer.must_show and is_hidden(drawing, pointer.pick_id, self.side)
                note = replace(note, object=str(pointer.pick_id), glow=pointer.glows)
                notes.append(replace(note, pale=pointer.must_show, reveal=reveal))
                continue
            point = pointer.point_world
            if point is None and pointer.pick_id is None:
                point = _middle_of_motion(scene, run, frame)
            if point is not None:
                notes.append(replace(note, point=_rounded(point), line_to=_rounded(pointer.line_to_world)))
        return notes


def _sights(telling: Telling, run: Run) -> list[tuple[Run, int, int]]:
    """Lists the objects that must show, each with its run and the frame at which that stops."""
    comparison, stops = telling.comparison, []
    better = comparison.run if comparison else run
    for beat in (telling.failure, *telling.reasons):
        stops.append((better if beat.is_of_better else run, beat.frame, beat.pointers or beat.followed))
        stops.append((better, beat.frame, beat.pointers_after))
    if comparison:
        stops += zip((run, better), comparison.ends, comparison.results, strict=True)
    return [
        (shown, frame, each.pick_id)
        for shown, frame, pointers in stops
        for each in pointers
        if each.must_show and each.pick_id is not None
    ]


def _revealing(beat: Beat, start_s: float, *, tiles: int) -> list[Note]:
    """Makes for each tile a note that draws nothing, but turns all else pale around a beat's revealed object."""
    if beat.revealed_id is None:
        return []
    note = Note("label", start=round(max(start_s, 0.0), 2), object=str(beat.revealed_id), offset=(0, 0), reveal=True)
    return [replace(note, tile=number + 1) for number in range(tiles)]


def _early_and_late(pointers: Sequence[Callout]) -> tuple[list[Callout], list[Callout]]:
    return [each for each in pointers if each.is_early], [each for each in pointers if not each.is_early]


def _pointing_s(count: int) -> float:
    """Returns for how long a run stands still while some arrows arrive, and are read. With none, it only pauses."""
    return _NEXT_ARROW_S * (count - 1) + GLANCE_S if count else _NEXT_ARROW_S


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
