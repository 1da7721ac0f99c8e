"""Edits of one clip. Each gives a new clip, and times are in seconds since the clip's start."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from ..core.view import Orbit
from .cameras import rounded
from .clip import ClipTimeline
from .layers.titles import Key
from .shot import DEFAULT_SIZE_PX, FOR_ONE_RUN, LONGEST_PAUSE_S, Clip, Note, Tile
from .tile import TileTimeline

SLOW_MOTION = 0.25
SHORTEST_S = 0.2
_RAMP_S = 0.5
_SAME_S = 0.05  # Keyframes closer than this are one.


def each_tile(timed: ClipTimeline, change: Callable[[TileTimeline], Mapping[str, Any]]) -> Clip:
    return replace(timed.clip, tiles=tuple(replace(each.tile, **change(each)) for each in timed.tiles))


def split(timed: ClipTimeline, at_s: float, size_px: tuple[int, int] = DEFAULT_SIZE_PX) -> tuple[Clip, Clip]:
    """Cuts a clip in two. The frames, the camera and the notes carry on from the first half into the second."""
    clip = timed.clip
    # A move would start again in the second half, so it becomes keyframes.
    paths = {each: each.move_as_path(size_px) for each in timed.pictured if each.tile.move}

    def half(each: TileTimeline, is_first: bool) -> dict[str, Any]:
        frame, freezes = round(each.pace.frame_at(at_s)), dict(each.tile.freezes)
        if frame in freezes:
            before_s = float(np.clip(at_s - each.pace.time_s(frame), 0, freezes[frame]))
            freezes[frame] = round(before_s if is_first else freezes[frame] - before_s, 2)
        first, last = (each.span[0], frame) if is_first else (frame, each.span[1])
        kept = {at: seconds for at, seconds in freezes.items() if seconds and first <= at <= last}
        camera = {"camera_path": paths[each], "keyframes": {}} if each in paths else {}
        return {"start": first, "end": last, "frame": None, "freezes": kept, "move": "", **camera}

    held_s = round(min(max(at_s - timed.action_s, 0.0), clip.hold), 2)
    first = replace(each_tile(timed, lambda each: half(each, True)), hold=held_s)
    second = replace(each_tile(timed, lambda each: half(each, False)), hold=round(clip.hold - held_s, 2), fade=0.0)
    earlier = tuple(note for note in clip.notes if note.start < at_s)
    return replace(first, notes=earlier), _later(second, timed, at_s)


def trimmed_start(timed: ClipTimeline, by_s: float) -> Clip:
    """Below 0 it brings earlier frames back. Notes and the camera stay with their frames."""
    if not timed.tiles:
        return trimmed_end(timed, -by_s)

    def start_of(each: TileTimeline) -> int:
        before = min(by_s, 0.0) * float(each.pace.speed_at(each.span[0])) / each.info.frame_s
        return max(round(each.pace.frame_at(min(by_s, timed.action_s - SHORTEST_S)) + before), 0)

    lead, start = timed.tiles[0], start_of(timed.tiles[0])
    cut_s = lead.pace.time_s(start) + min(start - lead.span[0], 0) * lead.info.frame_s / float(
        lead.pace.speed_at(lead.span[0])
    )
    clip = each_tile(timed, lambda each: {"start": start_of(each), "end": each.span[1], "frame": None})
    return _later(clip, timed, cut_s)


def trimmed_end(timed: ClipTimeline, by_s: float) -> Clip:
    """Above 0 it brings later frames back, and past a run's end it holds. Below 0 the hold goes first."""
    if not timed.tiles:
        return replace(timed.clip, hold=round(min(max(timed.clip.hold + by_s, SHORTEST_S), LONGEST_PAUSE_S), 2))
    seconds_per_frame = {each: each.info.frame_s / float(each.pace.speed_at(each.span[1])) for each in timed.tiles}
    spare_s = max((each.last_frame - each.span[1]) * seconds_per_frame[each] for each in timed.tiles)
    played_s = min(by_s, spare_s) if by_s > 0 else min(by_s + timed.clip.hold, 0.0)
    end_s = max(timed.action_s + played_s, min(SHORTEST_S, timed.action_s))

    def change(each: TileTimeline) -> dict[str, Any]:
        end = each.pace.frame_at(end_s) + max(played_s, 0.0) / seconds_per_frame[each]
        return {"start": each.span[0], "end": min(round(end), each.last_frame), "frame": None}

    hold_s = min(max(timed.clip.hold + by_s - played_s, 0.0), LONGEST_PAUSE_S)
    return replace(each_tile(timed, change), hold=round(hold_s, 2))


def _later(clip: Clip, timed: ClipTimeline, by_s: float) -> Clip:
    """For a clip that now starts `by_s` later in its story."""

    def moved(tile: Tile, each: TileTimeline) -> Tile:
        def turned(orbit: Orbit) -> Orbit:
            return Orbit(round(orbit.yaw_deg + tile.spin * by_s, 1), orbit.pitch_deg, orbit.zoom, orbit.pan_world)

        tile = replace(tile, camera_path={round(at - by_s, 2): orbit for at, orbit in tile.camera_path.items()})
        if not tile.spin:
            return tile
        keys = {
            name: {at: turned(orbit) for at, orbit in getattr(tile, name).items()}
            for name in ("keyframes", "camera_path")
        }
        return replace(tile, **keys, orbit=turned(each.keyed_orbit(0, 0)))

    notes = (moved_note(note, -by_s) for note in clip.notes if note.end is None or note.end > by_s)
    return replace(clip, tiles=tuple(map(moved, clip.tiles, timed.tiles)), notes=tuple(notes))


def moved_note(note: Note, by_s: float) -> Note:
    return replace(note, start=round(note.start + by_s, 2), end=None if note.end is None else round(note.end + by_s, 2))


def with_note(clip: Clip, index: int, note: Note | None) -> Clip:
    """None removes it."""
    return replace(clip, notes=(*clip.notes[:index], *([note] if note else []), *clip.notes[index + 1 :]))


def with_place(clip: Clip, key: Key, place: tuple[float, float]) -> Clip:
    """Moves a note, or the clip's own title, caption or logo."""
    if isinstance(key, str):
        return replace(clip, **{f"{key}_place": place})
    return with_note(clip, key, replace(clip.notes[key], place=place))


def with_together(clip: Clip, together: str) -> Clip:
    """Shows the runs in one of `TOGETHER`, without what is for one run alone, or with "" side by side."""
    if not together:
        return replace(clip, together="")
    plain = {name: getattr(Tile(), name) for name in FOR_ONE_RUN}
    notes = tuple(note for note in clip.notes if not note.is_pointer or note.tile == 1)
    return replace(clip, together=together, tiles=tuple(replace(tile, **plain) for tile in clip.tiles), notes=notes)


def with_ramp(timed: ClipTimeline, at_s: float) -> Clip:
    """From here it eases into slow motion, or out of it."""

    def change(each: TileTimeline) -> dict[str, Any]:
        frame = round(each.pace.frame_at(at_s))
        now = round(float(each.pace.speed_at(frame)) / each.tile.speed, 2)
        later = frame + max(round(_RAMP_S * each.tile.speed * SLOW_MOTION**0.5 / each.info.frame_s), 1)
        return {"ramps": {**each.tile.ramps, frame: now, later: 1.0 if now < 1 else SLOW_MOTION}}

    return each_tile(timed, change)


def with_mark(timed: ClipTimeline, name: str, old: float | None, new: float | None, value: float = 0.0) -> Clip:
    """Adds, moves, changes or removes one of the `ramps` or `freezes`, by the first tile's frames.

    The other tiles have theirs at the same moment of the scene.
    """
    lead = timed.tiles[0]

    def change(each: TileTimeline) -> dict[str, Any]:
        def own(frame: float) -> int:
            scale = lead.info.frame_s / lead.tile.speed * each.tile.speed / each.info.frame_s
            return max(round(each.span[0] + (frame - lead.span[0]) * scale), 0)

        marks = {
            at: kept
            for at, kept in getattr(each.tile, name).items()
            if old is None or abs(at - own(old)) > (each is not lead)
        }
        return {name: marks if new is None else {**marks, own(new): value}}

    return each_tile(timed, change)


def camera_keys(each: TileTimeline) -> dict[float, Orbit]:
    """By time, even where the tile has them by frame."""
    by_frame = {round(each.pace.time_s(frame), 2): orbit for frame, orbit in each.tile.keyframes.items()}
    return dict(each.tile.camera_path) or by_frame


def with_camera(timed: ClipTimeline, index: int, **changes: Any) -> Clip:
    """Tiles that show the same scene through the same camera move together, so that they stay comparable."""
    chosen = timed.tiles[index]

    def is_twin(each: TileTimeline) -> bool:
        return (each.run.spec.address, each.tile.camera) == (chosen.run.spec.address, chosen.tile.camera)

    return each_tile(timed, lambda each: changes if is_twin(each) else {})


def with_key(timed: ClipTimeline, index: int, old_s: float | None, new_s: float | None, orbit: Orbit) -> Clip:
    """Adds, moves, changes or removes a camera keyframe."""
    gone = [at for at in (old_s, new_s) if at is not None]
    keys = {
        at: each
        for at, each in camera_keys(timed.tiles[index]).items()
        if all(abs(at - other) > _SAME_S for other in gone)
    }
    keys |= {} if new_s is None else {round(new_s, 2): rounded(orbit)}
    return with_camera(timed, index, keyframes={}, camera_path=keys)


def with_view(timed: ClipTimeline, index: int, at_s: float, orbit: Orbit) -> Clip:
    """A camera that has keyframes gains one. Any other is simply moved."""
    if camera_keys(timed.tiles[index]):
        return with_key(timed, index, None, at_s, orbit)
    return with_camera(timed, index, orbit=rounded(orbit))
