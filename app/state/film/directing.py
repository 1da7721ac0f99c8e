"""What a director does to the film, at its playhead."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from ....sim.core.run import Run
from ....sim.film import editing
from ....sim.film.layers.footage import VideoScene
from ....sim.film.saving import held
from ....sim.film.shot import DEFAULT_SIZE_PX, Clip, Note, Origin, Tile
from ....sim.film.shot_file import CARD_S
from .editor import NEW_SHOT, Pick, ShotEditor

_FREEZE_S, _NOTE_S = 2.0, 3.0
_FIRST_TEXTS = {"caption": "Caption", "label": "Label", "title": "Title"}


def insert_clips(editor: ShotEditor, clips: Sequence[Clip], number: int | None = None) -> None:
    """Before the clip with this number, or else at the end. A scene that was opened but not played makes way."""
    shown = editor.timeline.clips if editor.timeline else []
    is_empty = not editor.is_own and not any(len(tile.run.steps) for clip in shown for tile in clip.tiles)
    if is_empty:
        number = 0
    elif number is None:
        number = len(shown)
    editor.splice(number, len(editor.shot.clips) if is_empty else 0, *clips)
    editor.seek(number)


def insert_run(editor: ShotEditor, run: Run, number: int | None = None) -> None:
    insert_clips(editor, [Clip((Tile(held(run, editor.at_hand)),))], number)


def insert_video(editor: ShotEditor, path: Path, *, keeps_shown: bool) -> None:
    """Adds a video file at the end. A film that only follows the window makes way for it, unless it `keeps_shown`."""
    origin = Origin(str(path.absolute()))
    run, clip = VideoScene(origin.source).run, Clip((Tile(origin),))
    editor.refresh()
    if editor.is_own or (keeps_shown and editor.timeline is not None):
        editor.at_hand[origin] = run
        insert_clips(editor, [clip])
    else:
        editor.open(replace(NEW_SHOT, clips=(clip,)), {origin: run})


def add_picture(editor: ShotEditor, path: Path) -> None:
    """Lays a picture over the whole of the clip at the playhead."""
    editor.refresh()
    number, timed, _ = editor.here()
    editor.put(editing.with_note(timed.clip, len(timed.clip.notes), Note("picture", file=str(path.absolute()))))
    editor.picked = Pick(number, "notes", len(timed.clip.notes))


def copy_to_every_clip(editor: ShotEditor) -> None:
    """Lays the picked note, such as a logo, over the whole film, in place of any earlier copies."""
    (number, timed, clip_s), pick = editor.here(), editor.pick_here()
    if pick is None or editor.timeline is None:
        return
    note = replace(timed.clip.notes[int(pick.key)], start=0.0, end=None, tile=1)

    def with_copy(clip: Clip) -> Clip:
        others = (each for each in clip.notes if (each.kind, each.text, each.file) != (note.kind, note.text, note.file))
        return replace(clip, notes=(*others, note))

    clips = [with_copy(each.clip) for each in editor.timeline.clips]
    editor.splice(0, len(clips), *clips)
    editor.seek(number, clip_s)
    editor.picked = Pick(number, "notes", len(clips[number].notes) - 1)


def add_beside(editor: ShotEditor, run: Run, number: int) -> None:
    """A run of the same scene is timed and seen as the first tile is."""
    editor.seek(number)
    _, timed, _ = editor.here()
    if not timed.tiles:
        insert_run(editor, run, number + 1)
        return
    lead, origin = timed.tiles[0], held(run, editor.at_hand)
    is_alike = lead.run.spec.address == run.spec.address
    tile = replace(lead.tile, origin=origin, ghost=None, label=None, follow="") if is_alike else Tile(origin)
    editor.put(replace(timed.clip, tiles=(*timed.clip.tiles, tile)))


def move_tile(editor: ShotEditor) -> None:
    """One place to the left."""
    clip, index = editor.here()[1].clip, editor.tile_index
    tiles = (*clip.tiles[: index - 1], clip.tiles[index], clip.tiles[index - 1], *clip.tiles[index + 1 :])
    notes = (replace(note, tile={index: index + 1, index + 1: index}.get(note.tile, note.tile)) for note in clip.notes)
    editor.put(replace(clip, tiles=tiles, notes=tuple(notes)))
    editor.tile_index = index - 1


def make_ghost(editor: ShotEditor) -> None:
    """Of the tile before."""
    timed, index = editor.here()[1], editor.tile_index
    ghost = {"ghost": timed.clip.tiles[index].origin}
    editor.put(editing.each_tile(timed, lambda each: ghost if each is timed.tiles[index - 1] else {}))
    remove_tile(editor)


def remove_tile(editor: ShotEditor) -> None:
    clip, index = editor.here()[1].clip, editor.tile_index
    notes = (
        replace(note, tile=note.tile - (note.tile > index + 1))
        for note in clip.notes
        if note.tile != index + 1 or note.kind == "caption" or note.lies_over
    )
    tiles = (*clip.tiles[:index], *clip.tiles[index + 1 :])
    editor.picked = None
    editor.put(
        replace(clip, tiles=tiles, notes=tuple(replace(note, tile=min(note.tile, len(tiles))) for note in notes))
    )


def add_card(editor: ShotEditor) -> None:
    """At the nearer end of the clip."""
    number, timed, clip_s = editor.here()
    number += clip_s > (timed.action_s + timed.clip.hold) / 2
    editor.splice(number, 0, Clip((), title="Title", hold=CARD_S, card=True))
    editor.seek(number)
    editor.field_to_type_in = "Title"


def move_clip(editor: ShotEditor, number: int, before: int) -> None:
    clips = [each.clip for each in editor.timeline.clips] if editor.timeline else []
    moved, before = clips[number], before - (before > number)
    if before != number:
        del clips[number]
        editor.splice(0, len(clips) + 1, *clips[:before], moved, *clips[before:])
        editor.seek(before)


def split(editor: ShotEditor) -> None:
    number, timed, clip_s = editor.here()
    editor.splice(number, 1, *editing.split(timed, clip_s, editor.shot.size_px or DEFAULT_SIZE_PX))
    editor.seek(number + 1)


def start_here(editor: ShotEditor) -> None:
    number, timed, clip_s = editor.here()
    editor.put(editing.trimmed_start(timed, clip_s))
    editor.seek(number)


def end_here(editor: ShotEditor) -> None:
    number, timed, clip_s = editor.here()
    editor.put(editing.trimmed_end(timed, clip_s - timed.action_s - timed.clip.hold))
    editor.seek(number, clip_s)


def add_ramp(editor: ShotEditor) -> None:
    number, timed, clip_s = editor.here()
    editor.put(clip := editing.with_ramp(timed, clip_s))
    frame = round(timed.tiles[0].pace.frame_at(clip_s))
    editor.picked = Pick(number, "ramps", min(at for at in clip.tiles[0].ramps if at > frame))


def add_freeze(editor: ShotEditor) -> None:
    number, timed, clip_s = editor.here()
    frame = round(timed.tiles[0].pace.frame_at(clip_s))
    editor.put(editing.with_mark(timed, "freezes", frame, frame, timed.clip.tiles[0].freezes.get(frame) or _FREEZE_S))
    editor.picked = Pick(number, "freezes", frame)


def add_keyframe(editor: ShotEditor) -> None:
    number, timed, clip_s = editor.here()
    tile = timed.tiles[editor.tile_index]
    editor.put(
        editing.with_key(timed, editor.tile_index, None, clip_s, tile.keyed_orbit(tile.pace.frame_at(clip_s), clip_s))
    )
    editor.picked = Pick(number, "camera_path", round(clip_s, 2))


def add_note(editor: ShotEditor, kind: str) -> None:
    """It starts just before the playhead, so that it has faded in there."""
    number, timed, clip_s = editor.here()
    start_s = round(max(clip_s - 0.25, 0.0), 2)
    note = Note(
        kind, _FIRST_TEXTS.get(kind, ""), start_s, None if kind == "words" else start_s + _NOTE_S, editor.tile_index + 1
    )
    if not timed.tiles and kind == "caption":  # A card has no band for it.
        note = replace(note, place="bottom")
    editor.put(editing.with_note(timed.clip, len(timed.clip.notes), note))
    editor.picked = Pick(number, "notes", len(timed.clip.notes))
    editor.field_to_type_in = "Text" if note.text else ""


def delete(editor: ShotEditor) -> None:
    """What is picked, or else the clip."""
    number, timed, _ = editor.here()
    pick, editor.picked = editor.pick_here(), None
    if pick is None:
        editor.splice(number, 1)
    elif pick.track == "notes":
        editor.put(editing.with_note(timed.clip, int(pick.key), None))
    elif pick.track == "camera_path":
        editor.put(editing.with_key(timed, editor.tile_index, pick.key, None, timed.tiles[0].keyed_orbit(0, 0)))
    else:
        editor.put(editing.with_mark(timed, pick.track, pick.key, None))
