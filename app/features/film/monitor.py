"""The film's picture at its playhead, as the exporter paints it, and the mouse over that."""

import dataclasses
import functools
import operator
from pathlib import Path

import numpy as np
from imgui_bundle import imgui
from msgspec.structs import replace

from ....renderers.gl.target import Target, start_drawing
from ....sim.core.columns import Array
from ....sim.core.drawing import Drawing, Drawing3D, Label
from ....sim.core.drawing.print_sizes import PrintSize
from ....sim.core.drawing.projection import Projection
from ....sim.core.errors import PlayheadError
from ....sim.core.progress import finish
from ....sim.core.run import Run
from ....sim.film import editing
from ....sim.film.cameras import center_of
from ....sim.film.cast import cast
from ....sim.film.clip import ClipTimeline
from ....sim.film.layers.titles import Key
from ....sim.film.page import Bitmap, Box, Page
from ....sim.film.shot import DEFAULT_SIZE_PX, Note, Origin
from ....sim.film.timeline import Timeline
from ....sim.jobs import Job
from ...plugin import Context, Panel
from ...state.film import directing
from ...state.film.editor import Pick, whole_runs
from ...state.keyed import kept_while
from ...ui import widgets
from ...ui.canvas import mouse_from
from ...ui.orbiting import moved_by_mouse
from ...ui.theme import px, theme
from ...ui.widgets import Point

_REST_S = 0.2
_ROUGH_SHARE = 0.6
_SNAP_SHARE = 0.015  # A title that is dragged this near the middle goes there.
_LARGEST_PX = 1920  # A larger film is shown at this size, so that the window does not stall.
_CANCELLED = "Loading the film's runs was cancelled. Open the film again to load them."
_HINTS = {
    "follows": "This is what the window shows. Drag more runs onto the tracks, or drag the picture to move the camera.",
    "camera": "Drag to move the camera; the wheel zooms.",
    "keys": "Drag to move the camera: that sets a keyframe at the playhead.",
    "over": "Drag it to another place. The Clip panel has its size and colour.",
    "note": "Click an object to follow, or a place. Drag to move the note's text.",
}

_titles_of = functools.lru_cache(maxsize=1)(ClipTimeline.titles)


class MonitorPanel(Panel):
    """At rest it paints the file's own picture. In motion its scenes get the pixels shown, or fewer on software GL.

    Attributes:
        picture: The file's own picture, or None while in motion.
        place: Of the picture on the screen.
    """

    id = "monitor"
    title = "Film"

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self.editor = self.bench.shot
        self.editor.wrap = _wrapped
        self.picture: Array | None = None
        self.place = Box(0, 0, 1, 1)
        self._target: Target | None = None
        self._shown: object = None
        self._changed_at_s = 0.0
        self._drawn_at = -2  # Dear ImGui's count of frames.
        self._given_position = -1.0
        self._casting: tuple[object, Job] | None = None
        self._has_moved = False
        self._held: tuple[Key, Box] | None = None  # A title or a picture under the button, and where it was.

    def ui(self) -> None:
        editor = self.editor
        self._keep_up()
        corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        footer_px, margin = imgui.get_frame_height(), px(8)
        width, height = room.x - 2 * margin, room.y - footer_px - margin
        if min(width, height) < 16:
            imgui.dummy((0, 0))
            return
        try:
            size_px, page = self._still() if self._shows_still() else self._moment()
        except PlayheadError as error:
            self._problem_ui(error, (corner.x + 2 * margin, corner.y + 2 * margin))
            return
        scale = min(width / size_px[0], height / size_px[1])
        size = max(int(size_px[0] * scale), 1), max(int(size_px[1] * scale), 1)
        x, y = round(corner.x + (room.x - size[0]) / 2), round(corner.y + margin + (height - size[1]) / 2)
        self.place = Box(x, y, *size)
        assert editor.timeline is not None
        if (shown := (editor.timeline, editor.time_s, page, size)) != self._shown:
            self._shown, self._changed_at_s = shown, imgui.get_time()
        is_at_rest = page is not None or imgui.get_time() - self._changed_at_s > _REST_S
        if not is_at_rest:
            self.ctx.wake()
        try:
            target, top_px = self._painted(shown, size_px, is_at_rest), int(imgui.get_io().display_size.y) - y
        except PlayheadError as error:  # A video may be damaged in its middle, or be taken away.
            self._problem_ui(error, (corner.x + 2 * margin, corner.y + 2 * margin))
            return
        self.ctx.screen.underlays.append(lambda: target.copy_to_window(x, top_px, size))
        imgui.get_window_draw_list().add_rect(
            (x - 1, y - 1), (x + size[0] + 1, y + size[1] + 1), widgets.packed(theme.colors.line)
        )
        hint = self._mouse_ui() if page is None else ""
        imgui.set_cursor_screen_pos((corner.x + px(10), corner.y + room.y - footer_px + px(4)))
        with widgets.font(13.0):
            imgui.text_disabled(widgets.shortened(hint, room.x - px(20)))

    def close(self) -> None:
        if self._target is not None:
            self._target.delete()

    def _problem_ui(self, error: PlayheadError, corner: Point) -> None:
        """Says why there is no picture."""
        imgui.set_cursor_screen_pos(corner)
        text = str(error).encode(errors="replace").decode()
        widgets.paragraph(text, theme.colors.faint if self.editor.is_loading else theme.colors.bad)
        self.picture = None

    def _keep_up(self) -> None:
        """The film and the window share their playhead, wherever the film shows the window's run."""
        editor, has_returned = self.editor, imgui.get_frame_count() - self._drawn_at > 1
        self._drawn_at = imgui.get_frame_count()
        if not imgui.is_any_item_active() and not imgui.is_any_mouse_down():
            editor.commit()
        self._load_missing_runs()
        editor.refresh()
        if has_returned and not editor.playback.is_playing:
            self.viewer.playback.pause()
            editor.take_playhead()
        elif editor.playback.position != self._given_position:
            editor.give_playhead()
        self._given_position = editor.playback.position

    def _load_missing_runs(self) -> None:
        """Starts the job that gets the runs of an opened film, and tells the film if that fails or is cancelled."""
        editor = self.editor

        def take(runs: dict[Origin, Run]) -> None:
            self._casting = None
            for edit in editor.take_runs(runs):
                self.ctx.later(edit)

        if not editor.is_loading:
            self._casting = None
        elif self._casting is None or self._casting[0] != editor.shot.origins:
            job = Job("Getting the film's runs", whole_runs, editor.missing)
            self._casting = editor.shot.origins, self.bench.jobs.start(job, on_result=take, owner=self)
        elif (job := self._casting[1]).error is not None or job.is_cancelled:
            self._casting = None
            editor.give_up_loading(_CANCELLED if job.error is None else str(job.error))

    def _shows_still(self) -> bool:
        """Whether the export has a layout of its own. While the film plays, a figure of one moment gives way to it."""
        editor = self.editor
        is_figure = isinstance(editor.shot.size, PrintSize) and not editor.playback.is_playing
        return not editor.is_moving and bool(editor.stills or is_figure)

    def _moment(self) -> tuple[tuple[int, int], None]:
        self.editor.here()
        return self.editor.shot.size_px or DEFAULT_SIZE_PX, None

    @kept_while(
        lambda self: (
            self.editor.timeline,
            self.editor.state,
            self.editor.here()[0] if self.editor.stills else self.editor.time_s,
        )
    )
    def _still(self) -> tuple[tuple[int, int], Page]:
        """A filmstrip, a multiple exposure or a figure for print."""
        from ....renderers.video.export import timeline_for
        from ....renderers.video.writers import format_of

        shot, runs = self.editor.filming()
        timeline = timeline_for(shot, finish(cast(shot, runs)), format_of(Path("still.png")))
        timeline.size_px = _within(timeline.size_px, _LARGEST_PX)
        page = timeline.at(0.0)
        return (page.box.width, page.box.height), page

    @kept_while(lambda self: None)
    def _painted(
        self, shown: tuple[Timeline, float, Page | None, tuple[int, int]], size_px: tuple[int, int], is_at_rest: bool
    ) -> Target:
        from PIL import Image

        from ....renderers.video.paint import paint, reduced

        timeline, time_s, page, size = shown
        is_rough = not is_at_rest and self.ctx.screen.is_software_gl
        if page is None:
            timeline.size_px = _within(size_px, _LARGEST_PX)  # Even in motion, since text is laid out by the size.
            page = timeline.at(time_s)
        if not is_at_rest:
            detail = max(size) / max(timeline.size_px) * (_ROUGH_SHARE if is_rough else 1.0)
            page = _coarse(page, min(detail, 1.0), is_smooth=not is_rough)
        self.picture = None
        target = self._target = self._target or Target(*size)
        if is_at_rest:
            self.picture = paint(page)
            target.write(np.asarray(Image.fromarray(self.picture).resize(size, Image.Resampling.LANCZOS)))
        elif not isinstance(scene := page.ground, tuple) and _is_only_a_scene(page, scene):
            # Its pixels need not leave GL, which draws them while the other panels are made.
            target.resize(round(page.box.width * page.detail), round(page.box.height * page.detail), page.samples)
            self.ctx.screen.renderer.render(scene, target, page.orbit)
            start_drawing()
        else:
            target.write(reduced(paint(page), size))
        return target

    def _mouse_ui(self) -> str:
        """Returns a hint."""
        editor, (x, y, width, height) = self.editor, self.place
        number, timed, clip_s = editor.here()
        imgui.set_cursor_screen_pos((x, y))
        imgui.invisible_button("monitor", (width, height), imgui.ButtonFlags_.mouse_button_mask_)
        is_active, is_released = imgui.is_item_active(), imgui.is_item_deactivated() and imgui.is_mouse_released(0)
        if imgui.is_item_activated():
            self._has_moved = False
        self._has_moved |= is_active and any(imgui.is_mouse_dragging(button, px(4)) for button in range(3))
        is_used = is_active or is_released or (imgui.is_item_hovered() and imgui.get_io().mouse_wheel)
        is_pressed = imgui.is_item_activated() or (is_used and not is_active and not is_released)
        if imgui.begin_drag_drop_target():
            if payload := imgui.accept_drag_drop_payload_py_id(widgets.RUN_PAYLOAD):
                self.ctx.later(directing.add_beside, editor, self.viewer.recording.load(payload.data_id), number)
            imgui.end_drag_drop_target()
        if self._titles_ui():
            return _HINTS["over"]
        if not timed.tiles or editor.timeline is None:
            return ""
        pick = editor.pick_here()
        note = timed.clip.notes[int(pick.key)] if pick and pick.track == "notes" else None
        note = note if note and note.is_pointer else None
        if is_used and imgui.is_mouse_pos_valid():
            editor.playback.pause()
            scale, mouse = width / editor.timeline.size_px[0], mouse_from((x, y))
            scenes = [
                (Box(*(round(side * scale) for side in box)), page)
                for box, page in editor.timeline.scenes_at(editor.time_s)
            ]
            if is_pressed:
                editor.tile_index = min(range(len(scenes)), key=lambda index: _distance(scenes[index][0], mouse))
            box, page = scenes[editor.tile_index]
            pixel = mouse[0] - box.x, mouse[1] - box.y
            if not isinstance(page.ground, tuple):
                projection = Projection(page.ground, box[2:], page.orbit)
                if pick and note and (is_released or imgui.is_mouse_down(0)):
                    placed = self._placed(note, projection, pixel, is_released)
                    self.ctx.later(editor.put, editing.with_note(timed.clip, int(pick.key), placed))
                else:
                    tile = timed.tiles[editor.tile_index]
                    orbit = tile.keyed_orbit(tile.pace.frame_at(clip_s), clip_s)
                    is_turning = is_active and self._has_moved
                    if (
                        moved := moved_by_mouse(orbit, projection, pixel, is_turning=is_turning, is_active=is_active)
                    ) is not orbit:
                        self.ctx.later(editor.put, editing.with_view(timed, editor.tile_index, clip_s, moved))
        has_keys = editing.camera_keys(timed.tiles[editor.tile_index])
        if note:
            return _HINTS["note"]
        if has_keys:
            return _HINTS["keys"]
        return _HINTS["camera" if editor.is_own else "follows"]

    def _titles_ui(self) -> bool:
        """Picks and drags what lies over the picture. Returns whether the mouse is busy with that."""
        editor, (x, y, width, _) = self.editor, self.place
        if editor.timeline is None or not imgui.is_mouse_pos_valid():
            return False
        (number, timed, clip_s), size_px = editor.here(), editor.timeline.size_px
        scale = width / size_px[0]
        if not imgui.is_item_active() or imgui.is_item_activated():
            is_let_go, self._held = self._held is not None and imgui.is_item_deactivated(), None
            under = self._title_under(np.divide(mouse_from((x, y)), scale)) if imgui.is_item_hovered() else None
            if under and imgui.is_item_activated() and imgui.is_mouse_clicked(0):
                self._held = under
                editor.playback.pause()
                editor.picked = Pick(number, "notes", under[0]) if isinstance(under[0], int) else None
                self.ctx.reveal("clip")
            if under:
                imgui.set_mouse_cursor(imgui.MouseCursor_.resize_all)
            is_only_hovering = not imgui.is_any_mouse_down() and not imgui.get_io().mouse_wheel
            return is_let_go or self._held is not None or (under is not None and is_only_hovering)
        # A key may have moved the playhead meanwhile, or undone the note.
        if self._held is not None and self._has_moved and self._held[0] in _titles_of(timed, size_px).at(clip_s):
            (key, box), drag = self._held, imgui.get_mouse_drag_delta(0, 0.0)
            corner_px = np.add(box[:2], np.divide((drag.x, drag.y), scale))
            shares = np.clip(corner_px / np.maximum(np.subtract(size_px, box[2:]), 1), 0, 1)
            across, down = np.where(np.abs(shares - 0.5) < _SNAP_SHARE, 0.5, shares).round(3).tolist()
            if (moved := editing.with_place(timed.clip, key, (across, down))) != timed.clip:
                self.ctx.later(editor.put, moved)
        return self._held is not None

    def _title_under(self, pixel: Array) -> tuple[Key, Box] | None:
        """The frontmost title, caption or picture at a pixel of the film, with its box."""
        from ....renderers.page_text import set_text

        assert self.editor.timeline is not None
        _, timed, clip_s = self.editor.here()
        for key, item in reversed(_titles_of(timed, self.editor.timeline.size_px).at(clip_s).items()):
            box = item.box if isinstance(item, Bitmap) else set_text(item)[1]
            if box.x <= pixel[0] < box.x + box.width and box.y <= pixel[1] < box.y + box.height:
                return key, box
        return None

    def _placed(self, note: Note, projection: Projection, pixel: Point, is_released: bool) -> Note:
        """A click says what it points at, and a drag where its text stands."""
        editor, size_px = self.editor, projection.size_px
        if self._has_moved and note.tile == editor.tile_index + 1:
            pick_id = editor.here()[1].tiles[editor.tile_index].pick_id_of(note)
            center_world = None if pick_id is None else center_of(projection.drawing, pick_id)
            if note.point:
                center_world = np.array(note.point)
            target_px = np.multiply(note.at, size_px) if center_world is None else projection.to_pixel(center_world)
            x, y = np.clip(np.nan_to_num((pixel - target_px) / size_px[1]), -10, 10).round(3).tolist()
            return replace(note, offset=(x, y))
        if self._has_moved or not is_released:
            return note
        pick_id, (x, y) = projection.pick(pixel), np.clip(np.divide(pixel, size_px), 0, 1).round(3).tolist()
        if pick_id is None:
            return replace(note, tile=editor.tile_index + 1, object="", at=(x, y), point=())
        return replace(note, tile=editor.tile_index + 1, object=str(pick_id), at=Note().at, point=())


def _wrapped(text: str, size_px: float, room_px: float, is_bold: bool) -> list[str]:
    from ....renderers.text import wrapped  # Pillow is slow to import, and most windows make no film.

    return wrapped(text, size_px, room_px, is_bold)


def _within(size_px: tuple[int, int], side_px: float) -> tuple[int, int]:
    shrink = max(max(size_px) / side_px, 1.0)
    return max(round(size_px[0] / shrink), 1), max(round(size_px[1] / shrink), 1)


def _distance(box: Box, point: Point) -> float:
    return max(
        abs(point[0] - box.x - box.width / 2) / max(box.width, 1),
        abs(point[1] - box.y - box.height / 2) / max(box.height, 1),
    )


def _is_only_a_scene(page: Page, scene: Drawing) -> bool:
    """Whether a page has no text and nothing else over its scene."""
    return not page.items and not any(isinstance(item, Label) for item in scene.items)


def _coarse(page: Page, detail: float, *, is_smooth: bool) -> Page:
    """The page with less detail in its scenes. On software GL, smooth edges would double a picture's time.

    A part that holds no scene stays the same object, and so is not painted again.
    """
    items = tuple(_coarse(item, detail, is_smooth=is_smooth) if isinstance(item, Page) else item for item in page.items)
    is_scene = isinstance(page.ground, Drawing3D) or page.samples > 1
    if not is_scene:
        return page if all(map(operator.is_, items, page.items)) else dataclasses.replace(page, items=items)
    return dataclasses.replace(page, items=items, detail=detail, samples=page.samples if is_smooth else 1)
