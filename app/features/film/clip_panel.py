"""The fields of the clip at the playhead, and of what is picked on its tracks."""

import functools
from pathlib import Path
from typing import Any

from imgui_bundle import imgui
from msgspec.structs import replace

from ....sim.core.abilities import Inspectable, ShowsObservation
from ....sim.core.run import HUMAN
from ....sim.film import editing
from ....sim.film.cameras.moves import TURNING_MOVES
from ....sim.film.checks import LONGEST_TEXT, PLACES
from ....sim.film.clip import ClipTimeline
from ....sim.film.layers.cursor import NO_CURSOR
from ....sim.film.layers.footage import VideoScene
from ....sim.film.layers.titles import USUAL_PLACES, USUAL_SIZES, as_note, ink_of
from ....sim.film.notes import color_of
from ....sim.film.shot import ALL_WORDS, FOR_ONE_RUN, MOST_TILES, MOVES, NO_OVERLAYS, TONES, Clip, Note, Place
from ....sim.film.tile import TileTimeline
from ...plugin import Context, Panel
from ...state.film import directing
from ...state.film.editor import Pick
from ...ui import widgets
from ...ui.theme import px, theme

_EXTRAS = {
    "strip": ("Score strip", "Return and cost, with a live plot"),
    "inset": ("Agent's view", "An inset of what the agent sees"),
    "status": ("Status line", "The scene's line on the state of things"),
    "legend": ("Legend", "The names of the colours"),
}
_AT_REST: dict[str, Any] = {"orbit": None, "spin": 0.0, "move": "", "follow": "", "keyframes": {}, "camera_path": {}}
_ARRANGEMENTS = {"": "Side by side", "field": "As a field", "ghosts": "As ghosts"}
_LOGARITHMIC = int(imgui.SliderFlags_.logarithmic)
_SWATCH = imgui.ColorEditFlags_.no_inputs | imgui.ColorEditFlags_.no_options | imgui.ColorEditFlags_.no_drag_drop


class ClipPanel(Panel):
    id = "clip"
    title = "Clip"

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self.editor = self.bench.shot
        self._shows_following = False

    def ui(self) -> None:
        editor = self.editor
        # The first edit ends the following. Its fields stay until the mouse leaves, or all else would jump under it.
        self._shows_following = not editor.is_own or (self._shows_following and _is_in_use())
        if self._shows_following:
            imgui.begin_disabled(editor.is_own)
            self._following_ui()
            imgui.end_disabled()
        if editor.timeline is None:
            return
        number, timed, _ = editor.here()
        if pick := editor.pick_here():
            self._pick_ui(timed, pick)
        widgets.section(f"{'Clip' if timed.tiles else 'Title card'} {number + 1} of {len(editor.timeline.clips)}")
        clip = timed.clip
        for name in ("title", "caption"):
            if (text := self._text(name.capitalize(), getattr(clip, name))) is not None:
                self._put(replace(clip, **{name: text}))
            self._own_style_ui(clip, name)
        if clip.logo:
            with widgets.field("Logo"):
                if widgets.button(f"Remove {Path(clip.logo).name}###Remove the logo", width=-1):
                    self._put(replace(clip, logo=""))
            self._own_style_ui(clip, "logo")
        if timed.tiles and (speed := _slider("Speed", clip.tiles[0].speed, 0.05, 20, "%.2f x", flags=_LOGARITHMIC)):
            self._put(
                editing.each_tile(
                    timed, lambda each: {"speed": round(each.tile.speed * speed / clip.tiles[0].speed, 3) or speed}
                )
            )
        hold = _slider("Hold" if timed.tiles else "Length", clip.hold, 0, 8, "%.1f s", "Stay on the last frame")
        if hold is not None:
            self._put(replace(clip, hold=hold))
        if number:
            text = "%.1f s" if clip.fade else "Cut"
            fade = _slider("Fade", clip.fade, 0, 2, text, "A cross-fade from the clip before")
            if fade is not None:
                self._put(replace(clip, fade=fade))
        if timed.tiles:
            self._tile_ui(timed, timed.tiles[editor.tile_index])

    def _put(self, clip: Clip) -> None:
        """The playhead stays in the clip, whose length may change."""
        number, _, clip_s = self.editor.here()
        self.ctx.later(lambda: (self.editor.splice(number, 1, clip), self.editor.seek(number, clip_s)))

    def _text(self, label: str, text: str) -> str | None:
        """None while it is not edited."""
        with widgets.field(label):
            if self.editor.field_to_type_in == label:
                self.editor.field_to_type_in = ""
                imgui.set_keyboard_focus_here()
            is_changed, text = imgui.input_text(f"##{label}", text, imgui.InputTextFlags_.auto_select_all)
        return text[:LONGEST_TEXT] if is_changed else None

    def _own_style_ui(self, clip: Clip, part: str) -> None:
        """The style of a clip's own title, caption or logo. Its row is there with no text too, so that none jumps."""
        with widgets.disabled(not getattr(clip, part)):
            changes = self._style_ui(part, as_note(clip, part), has_band=part != "logo")
        if changes:
            self._put(replace(clip, **{f"{part}_{name}": value for name, value in changes.items()}))

    def _style_ui(self, name: str, note: Note, *, has_band: bool) -> dict[str, Any]:
        """A row with a note's place, size and colour. Returns the fields that were changed."""
        changes: dict[str, Any] = {}
        gap, swatch_px = px(4), imgui.get_frame_height()
        with widgets.field("Style", "Its place, its size and its colour. In the picture, you can drag it"):
            width = imgui.get_content_region_avail().x - (0 if note.file else swatch_px + gap)
            if note.kind in USUAL_PLACES:
                places: list[Place | None] = [None, *PLACES] if has_band else list(PLACES)
                now = note.place or (None if has_band else USUAL_PLACES[note.kind])
                places = places if now in places else [*places, now]
                names = [_place_name(place) for place in places]
                if (chosen := places[widgets.combo(f"{name} place", names, places.index(now), 0.6 * width)]) != now:
                    changes["place"] = chosen
                imgui.same_line(0, gap)
                width = 0.4 * width - gap
            is_over = note.lies_over and (note.place is not None or not has_band)
            usual = USUAL_SIZES[note.kind if is_over else "caption"]
            imgui.set_next_item_width(width)
            is_changed, percent = widgets.sliding(
                imgui.slider_float,
                f"##{name} size",
                100 * (note.size or usual),
                1,
                100 if note.file else 30,
                "%.0f%%" if note.size else "Size",
                _LOGARITHMIC | imgui.SliderFlags_.always_clamp | imgui.SliderFlags_.no_round_to_format,
            )
            widgets.tooltip("Its size, as a share of the picture's height")
            if is_changed:
                changes["size"] = round(percent / 100, 3)
            if not note.file:
                imgui.same_line(0, gap)
                color = color_of(note, 1.0) if note.is_pointer else ink_of(note, self.editor.shot.colors)
                is_changed, rgb = imgui.color_edit3(f"##{name} colour", list(color[:3]), _SWATCH)
                if is_changed:
                    changes["colour"] = "#" + bytes(round(255 * min(max(level, 0), 1)) for level in rgb).hex()
        return changes

    def _following_ui(self) -> None:
        editor, other = self.editor, self.viewer.comparison
        with widgets.field(
            "Runs", "Numbers in this recording. Left empty, it films the run shown, with any comparison."
        ):
            imgui.set_next_item_width(imgui.get_content_region_avail().x - px(44))
            editor.runs = imgui.input_text_with_hint("##Runs to film", "as shown, or 0-24", editor.runs)[1]
            imgui.same_line(0, px(4))
            if widgets.button("All###Film all runs", "Every run of this recording", width=-1):
                editor.runs = "all"
        together = editor.shot.clips[0].together
        if editor.runs or together or (other and not other.is_ghost):
            if not editor.is_sequence and (chosen := _together_combo(together)) != together:
                editor.shot = replace(
                    editor.shot, clips=tuple(editing.with_together(each, chosen) for each in editor.shot.clips)
                )
            if not together:
                editor.is_sequence = imgui.checkbox("One after another", editor.is_sequence)[1]
        with widgets.font(13.0):
            self.ctx.buttons({"film.story": "Story", "film.open": "Open…", "film.reopen": "Last film"})

    def _pick_ui(self, timed: ClipTimeline, pick: Pick) -> None:
        if pick.track == "notes":
            self._note_ui(timed, int(pick.key), timed.clip.notes[int(pick.key)])
        elif pick.track == "camera_path":
            widgets.section(f"Keyframe at {pick.key:.1f} s")
            widgets.faint("Drag the picture to aim it, and the diamond to time it.")
        else:
            is_ramp, value = pick.track == "ramps", getattr(timed.clip.tiles[0], pick.track)[pick.key]
            widgets.section(f"{'Ramp' if is_ramp else 'Freeze'} at frame {pick.key:,}")
            if is_ramp:
                value = _slider("Reaches", value, 0.05, 20, "%.2f x", flags=_LOGARITHMIC)
            else:
                value = _slider("Lasts", value, editing.SHORTEST_S, 10, "%.1f s")
            if value:
                self._put(editing.with_mark(timed, pick.track, pick.key, pick.key, value))

    def _note_ui(self, timed: ClipTimeline, index: int, note: Note) -> None:
        widgets.section("The agent's words" if note.kind == "words" else note.kind)
        changed = note
        if note.file:
            with widgets.field("File"):
                imgui.text_unformatted(widgets.shortened(Path(note.file).name, imgui.get_content_region_avail().x))
        elif note.kind != "words" and (text := self._text("Text", note.text)) is not None:
            changed = replace(note, text=text)
        has_band = note.kind == "caption" and bool(timed.tiles)
        changed = replace(changed, **self._style_ui("note", note, has_band=has_band))
        if note.kind in ("title", "picture"):
            if widgets.button("Show all through the film", "Copies it to every clip"):
                self.ctx.later(directing.copy_to_every_clip, self.editor)
        else:
            with widgets.field("Tone"):
                tone = widgets.choices("tone", [each.capitalize() for each in TONES], note.tone.capitalize()).lower()
            if tone != note.tone:
                changed = replace(changed, tone=tone, colour="")
        if note.is_pointer:
            with widgets.field("Points at"):
                tile = timed.tiles[note.tile - 1]
                imgui.text_unformatted(
                    "a place" if (pick_id := tile.pick_id_of(note)) is None else _name_of(tile, pick_id)
                )
        if changed != note:
            self._put(editing.with_note(timed.clip, index, changed))

    def _tile_ui(self, timed: ClipTimeline, each: TileTimeline) -> None:
        tile, info, index = each.tile, each.info, self.editor.tile_index

        def change(**changes: Any) -> None:
            self._put(editing.each_tile(timed, lambda other: changes if other is each else {}))

        def change_view(**changes: Any) -> None:
            self._put(editing.with_camera(timed, index, **changes))

        clip = timed.clip
        has_choice = (len(clip.tiles) > 1 or clip.together) and not self._shows_following
        if has_choice and (chosen := _together_combo(clip.together)) != clip.together:
            self._put(editing.with_together(clip, chosen))
        if clip.together == "field":
            self._columns_ui(clip)
        if len(timed.pictured) > 1:
            self._grid_ui(timed)
            if (text := self._text("Label", tile.label or "")) is not None:
                change(label=text or None)
        widgets.section("View")
        if isinstance(each.scene, VideoScene):
            video = each.scene.video
            widgets.faint("{} x {}, at {:.4g} frames a second. The wheel zooms in.".format(*video.size_px, video.fps))
        if len(info.cameras) > 1:
            with widgets.field("Camera"):
                now = info.cameras.index(tile.camera) if tile.camera in info.cameras else 0
                if (chosen := widgets.combo("Film camera", [name.capitalize() for name in info.cameras], now)) != now:
                    change_view(camera=info.cameras[chosen], **_AT_REST)
        if each.can_turn and (spin := _slider("Circle", tile.spin, -60, 60, "%.0f°/s", "Circle the scene")) is not None:
            change_view(spin=float(round(spin)))
        if each.can_turn or each.is_flat:
            moves = ["", *(move for move in MOVES if each.can_turn or move not in TURNING_MOVES)]
            with widgets.field("Move", "A camera move that lasts the whole clip"):
                names = [move.replace("-", " ").capitalize() or "None" for move in moves]
                if (move := moves[widgets.combo("Camera move", names, moves.index(tile.move))]) != tile.move:
                    change_view(move=move)
        if isinstance(each.scene, VideoScene):  # It has no objects and no overlays.
            self._reset_ui(timed, each)
            return
        if each.can_turn or each.is_flat:
            with widgets.field("Follow", "Keep an object in the middle"):
                if imgui.begin_combo(
                    "##Follow",
                    _name_of(each, int(tile.follow)) if tile.follow.isdecimal() else tile.follow or "Nothing",
                ):
                    for pick_id in (None, *each.pick_ids):
                        if widgets.row("Nothing" if pick_id is None else _name_of(each, pick_id), key=pick_id):
                            change(follow="" if pick_id is None else str(pick_id))
                    imgui.end_combo()
            self._reset_ui(timed, each)
        self._shown_ui(timed, each)

    def _reset_ui(self, timed: ClipTimeline, each: TileTimeline) -> None:
        is_moved = any(getattr(each.tile, name) for name in _AT_REST)
        if is_moved and widgets.button("Reset the camera###Reset the film's camera"):
            self._put(editing.with_camera(timed, self.editor.tile_index, **_AT_REST))

    def _shown_ui(self, timed: ClipTimeline, each: TileTimeline) -> None:
        """A tick applies to all of the clip's runs of that simulator."""
        tile, half = each.tile, imgui.get_content_region_avail().x / 2
        usual = {} if NO_OVERLAYS in tile.overlays else each.info.default_view(self.editor.shot.look).overlays
        ticks: list[tuple[str, str, bool, dict[str, Any]]] = [  # The last is what a click changes.
            (*words, getattr(tile, key), {key: not getattr(tile, key)})
            for key, words in _EXTRAS.items()
            if key != "inset" or isinstance(each.scene, ShowsObservation)
        ]
        words = {"words": "" if tile.words else ALL_WORDS}
        ticks.append(("Agent's words", "What the agent reported, in a band", bool(tile.words), words))
        if tile.cursor or each.run.cursor is not None or any(turn.agent == HUMAN for turn in each.run.turns):
            ticks.append(
                (
                    "Cursor",
                    "The player's mouse. The film waits while they aim",
                    tile.cursor,
                    {"cursor": not tile.cursor},
                )
            )
        if timed.clip.together:
            ticks = [tick for tick in ticks if not tick[3].keys() & FOR_ONE_RUN]
        for overlay in each.info.overlays:
            is_on = tile.overlays.get(overlay.name, usual.get(overlay.name, 0)) != 0
            overlays = {**tile.overlays, overlay.name: 0.0 if is_on else None}
            ticks.append((overlay.title, overlay.description, is_on, {"overlays": overlays}))
        widgets.section("Show")
        with widgets.font(13.0):
            for order, (label, tip, is_on, changes) in enumerate(ticks):
                if order % 2 and imgui.get_item_rect_size().x < half and imgui.calc_text_size(label).x + px(30) < half:
                    imgui.same_line(half + px(8))
                if imgui.checkbox(label, is_on)[0]:
                    alike = {
                        other: changes for other in timed.tiles if other.run.spec.simulator == each.run.spec.simulator
                    }
                    self._put(editing.each_tile(timed, lambda other, alike=alike: alike.get(other, {})))
                widgets.tooltip(tip)
            if tile.cursor and each.run.cursor is None:
                widgets.paragraph(f"This run has no cursor to show. {NO_CURSOR}", theme.colors.warning)

    def _grid_ui(self, timed: ClipTimeline) -> None:
        editor, clip, index = self.editor, timed.clip, self.editor.tile_index
        widgets.section(f"Run {index + 1} of {len(clip.tiles)} side by side")
        with widgets.font(13.0):
            if widgets.button("Next###Next tile", "Or click a run in the picture"):
                editor.tile_index = (index + 1) % len(clip.tiles)
            for label, tip, edit in (
                ("Move left", "Swap it with the one before", directing.move_tile),
                ("As a ghost", "Lay it over the one before", directing.make_ghost),
                ("Remove", "Take it out of the clip", directing.remove_tile),
            ):
                widgets.flow(label)
                if widgets.button(label, tip, is_enabled=index > 0 or label == "Remove"):
                    self.ctx.later(edit, editor)
        self._columns_ui(clip)

    def _columns_ui(self, clip: Clip) -> None:
        with widgets.field("Columns"):
            most = min(len(clip.tiles), MOST_TILES)
            columns = widgets.slider("Columns", clip.columns, 0, most, "%d" if clip.columns else "As they fit")
            if columns != clip.columns:
                self._put(replace(clip, columns=columns))


def _together_combo(together: str) -> str:
    """Offers the ways to show several runs, and returns the one that is chosen."""
    keys = list(_ARRANGEMENTS)
    with widgets.field("Arrange", "A field puts the runs on one floor. Ghosts lie over the first run's layout"):
        return keys[widgets.combo("Runs together", list(_ARRANGEMENTS.values()), keys.index(together))]


def _place_name(place: Place | None) -> str:
    if place is None:
        return "Own band"
    return place.replace("-", " ").capitalize() if isinstance(place, str) else "As dragged"


def _is_in_use() -> bool:
    """Whether the mouse is over the panel, or is busy with a field or a list that may be the panel's."""
    corner, size = imgui.get_window_pos(), imgui.get_window_size()
    is_over = imgui.is_mouse_hovering_rect(corner, (corner.x + size.x, corner.y + size.y), False)
    is_editing = imgui.is_window_focused() and imgui.is_any_item_active()
    return is_over or is_editing or imgui.is_popup_open("", imgui.PopupFlags_.any_popup)


def _slider(
    label: str, value: float, low: float, high: float, text: str, tip: str = "", flags: int = 0
) -> float | None:
    with widgets.field(label, tip):
        is_changed, value = widgets.sliding(
            imgui.slider_float, f"##Film {label.lower()}", value, low, high, text, flags
        )
    return round(value, 2) if is_changed else None


@functools.lru_cache(maxsize=256)
def _name_of(tile: TileTimeline, pick_id: int) -> str:
    history = tile.scene.history(tile.run, pick_id) if isinstance(tile.scene, Inspectable) else None
    return history.name.replace("##", "# #") if history else f"Object {pick_id}"
