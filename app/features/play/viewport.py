"""The scene itself: its picture, the camera, and the mouse."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from imgui_bundle import imgui

from ....sim.core.drawing import Drawing
from ....sim.core.drawing.compose import in_look, with_ghost, with_highlight
from ....sim.core.drawing.projection import Projection
from ....sim.core.drawing.shapes import with_alpha
from ....sim.core.extras.questioning import MapsPolicy, PolicyMap
from ....sim.core.view import Orbit, View
from ....sim.film.page import Box
from ...plugin import Context, Panel, Pointer, Tool, asking
from ...state.film.mouse_trail import Mouse
from ...state.keyed import kept_while
from ...state.viewer import Comparison
from ...ui import widgets
from ...ui.canvas import Canvas, mouse_from, value_under
from ...ui.orbiting import moved_by_mouse
from ...ui.theme import px, theme
from ...ui.widgets import Point
from .words import WordsColumn

_DRAG_THRESHOLD_PX = 4.0
_GHOST_OPACITY = 0.45
_PLACE_REACH_PX = 24
_STILL_S = 0.15
_MOST_CAMERA_BUTTONS = 4
_CAMERA_LIST_PX = 130
_ANY_BUTTON = (
    imgui.ButtonFlags_.mouse_button_left
    | imgui.ButtonFlags_.mouse_button_right
    | imgui.ButtonFlags_.mouse_button_middle
)


class ViewportPanel(Panel):
    id = "scene"
    title = "Scene"
    needs_scene = False

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._canvas, self._second_canvas = (
            Canvas(ctx.screen.renderer, underlays=ctx.screen.underlays) for _ in range(2)
        )
        self._words = WordsColumn(ctx)
        self._picture: Hashable = None
        self._changed_at_s = 0.0
        self._has_moved = False
        self.origin: Point = (0.0, 0.0)
        self.projection: Projection | None = None

    def ui(self) -> None:
        tool = self.ctx.tool
        self._header_ui(tool)
        corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        footer_height = imgui.get_frame_height() + px(2)
        words_width = self._words.width(room.x)
        origin, size = (corner.x, corner.y), (room.x - words_width, room.y - footer_height)
        if min(size) < 16:
            imgui.dummy((0, 0))  # Dear ImGui wants an item after the header has moved the cursor.
            return
        if words_width:
            self._words.ui((origin[0] + size[0], origin[1]), (words_width, size[1]))
        self._footer_ui(self._picture_ui(tool, origin, size) or tool.hint(), (origin[0], origin[1] + size[1]), room.x)

    def _picture_ui(self, tool: Tool, origin: Point, size: Point) -> str:
        """Returns the value under the mouse, where the picture has values."""
        drawing, beside = self._scene_drawings()
        if beside is not None:
            size = ((size[0] - px(4)) // 2, size[1])
        pointer = self._mouse_ui(tool, drawing, origin, size)
        drawing, beside = self._scene_drawings()  # The tool may have acted.
        shown, orbit = tool.drawing(drawing), self.viewer.view.orbit
        self.origin, self.projection = origin, Projection(shown, (int(size[0]), int(size[1])), orbit)
        samples = self._samples((shown, orbit, size))
        comparison = self.viewer.comparison
        if beside is not None:
            second_origin = (origin[0] + size[0] + px(4), origin[1])
            title = tool.name_of(comparison.run) if comparison else ""
            covered = self._plates_ui(beside, second_origin, size, title)
            self._second_canvas.paint(beside, second_origin, size, orbit, samples=samples, covered=covered)
        is_compared = comparison is not None and self.ctx.editor is None
        covered = self._plates_ui(shown, origin, size, tool.name_of(self.viewer.run) if is_compared else "")
        self._canvas.paint(shown, origin, size, orbit, samples=samples, covered=covered)
        tool.hud_ui(origin, size)
        if pointer is None:
            return ""
        return self._place_under(self.projection, pointer.pixel) or value_under(shown, self.projection, pointer.pixel)

    def _policy_map(self) -> PolicyMap | None:
        """What the policy would do from elsewhere, if that overlay is on and has an answer for this frame."""
        if self.ctx.editor is not None or not isinstance(self.viewer.scene, MapsPolicy):
            return None
        asking.follow(self.ctx, self.bench.policy_map)
        return self.bench.policy_map.answer

    def _place_under(self, projection: Projection, pixel: Point) -> str:
        """What the policy would do from the place of its map under a pixel, or "" if there is none."""
        if (found := self._policy_map()) is None:
            return ""
        distances_px = np.nan_to_num(
            np.linalg.norm(projection.to_pixel(found.places_world) - pixel, axis=1), nan=np.inf
        )
        return found.texts[int(distances_px.argmin())] if distances_px.min() < px(_PLACE_REACH_PX) else ""

    def close(self) -> None:
        self._canvas.delete()
        self._second_canvas.delete()

    def _samples(self, picture: Hashable) -> int:
        """On software GL smooth edges would double a frame's time, so they wait until the picture is still."""
        if picture != self._picture:
            self._picture, self._changed_at_s = picture, imgui.get_time()
        if self.ctx.screen.is_software_gl and imgui.get_time() - self._changed_at_s < _STILL_S:
            self.ctx.wake()
            return 1
        return 4

    def _view(self) -> View:
        return self.viewer.view

    def _view_key(self) -> View:
        """What a drawing depends on. Most scenes need no new one while the camera moves."""
        view = self._view()
        return view if self.ctx.tool.faces_camera else replace(view, orbit=Orbit())

    def _scene_drawings(self) -> tuple[Drawing, Drawing | None]:
        """The picture, and the one beside it when two runs are side by side."""
        comparison = self.viewer.comparison if self.ctx.editor is None else None
        position, bench = self.viewer.playback.position, self.bench
        return self._draw(position, comparison, bench.inquiry.revision, self._policy_map(), bench.policy_map_opacity)

    @kept_while(lambda self: (self.viewer.revision, self.viewer.picked_id, self._view_key()))
    def _draw(
        self,
        position: float,
        comparison: Comparison | None,
        answer_revision: int,
        policy_map: PolicyMap | None,
        map_opacity: float,
    ) -> tuple[Drawing, Drawing | None]:
        viewer, view = self.viewer, self._view()
        drawing, beside = viewer.scene.draw(viewer.run, min(position, viewer.run.last_frame), view), None
        if comparison is not None:
            beside = in_look(comparison.draw(position * viewer.info.frame_s, view), view.look)
            if comparison.is_ghost:
                drawing, beside = (
                    with_ghost(drawing, beside, _GHOST_OPACITY, with_alpha(theme.colors.second, 0.6)),
                    None,
                )
        if policy_map is not None and isinstance(viewer.scene, MapsPolicy):
            drawing = viewer.scene.with_policy_map(drawing, policy_map, map_opacity)
        drawing = in_look(self.bench.inquiry.decorated(drawing, viewer.frame), view.look)
        return drawing if viewer.picked_id is None else with_highlight(drawing, viewer.picked_id), beside

    def _header_ui(self, tool: Tool) -> None:
        viewer, start, width = self.viewer, imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
        cameras = viewer.info.cameras if len(viewer.info.cameras) > 1 else ()
        names = [camera.capitalize() for camera in cameras]
        buttons_width = sum(imgui.calc_text_size(name).x + px(23) for name in names) + px(36)
        # A model may have any number of cameras, by any names. "##" would hide the rest of a button's.
        is_listed = len(cameras) > _MOST_CAMERA_BUTTONS or any("##" in name or len(name) > 12 for name in names)
        if is_listed:
            buttons_width = px(_CAMERA_LIST_PX + 44)
        top = start.y + px(5)
        with widgets.font(bold=True):
            text = widgets.shortened(tool.title(), width - buttons_width - px(20))
            imgui.set_cursor_screen_pos((start.x + px(10), top))
            imgui.align_text_to_frame_padding()
            imgui.text_unformatted(text)
        widgets.tooltip(tool.title() if text != tool.title() else "")
        imgui.set_cursor_screen_pos((start.x + width - buttons_width, top))
        shown = cameras.index(viewer.view.camera) if viewer.view.camera in cameras else 0
        if is_listed:
            if (chosen := widgets.combo("Camera", names, shown, px(_CAMERA_LIST_PX))) != shown:
                viewer.change_view(camera=cameras[chosen], orbit=Orbit())
            widgets.tooltip("Camera", "[  ]")
            imgui.same_line()
        else:
            for index, name in enumerate(names):
                if widgets.button(name, f"{name} camera", keys="[  ]", is_primary=index == shown):
                    viewer.change_view(camera=cameras[index], orbit=Orbit())
                imgui.same_line()
        self.ctx.button("camera.reset")
        imgui.set_cursor_screen_pos((start.x, top + imgui.get_frame_height() + px(5)))

    def _footer_ui(self, text: str, origin: Point, width: float) -> None:
        imgui.set_cursor_screen_pos((origin[0] + px(10), origin[1] + px(6)))
        shown = widgets.shortened(text, width - px(20))
        imgui.text_disabled(shown)
        widgets.tooltip(text if shown != text else "")

    def _plates_ui(self, drawing: Drawing, origin: Point, size: Point, title: str) -> list[Box]:
        """Returns the parts of the picture that they cover."""
        x, y, wrap = origin[0] + px(10), origin[1] + px(10), size[0] - px(40)
        covered = []
        for text in filter(None, (title, drawing.caption)):
            width, height = widgets.plate(text, (x, y), wrap=wrap)
            covered.append((px(10), y - origin[1], width, height))
            y += height + px(4)
        y = origin[1] + size[1] - px(10)
        with widgets.font(13.0):
            for color, text in reversed(drawing.legend):
                width, height = widgets.plate(f"      {text}", (x, y), pivot=(0.0, 1.0))
                covered.append((px(10), y - height - origin[1], width, height))
                low, high = (x + px(8), y - height + px(6)), (x + px(19), y - px(6))
                imgui.get_window_draw_list().add_rect_filled(low, high, widgets.packed(color), px(2))
                imgui.get_window_draw_list().add_rect(low, high, widgets.packed((1, 1, 1, 0.5)), px(2))
                y -= height + px(2)
        return [Box(*map(round, each)) for each in covered]

    def _mouse_ui(self, tool: Tool, drawing: Drawing, origin: Point, size: Point) -> Pointer | None:
        imgui.set_next_item_allow_overlap()
        imgui.invisible_button("viewport", size, _ANY_BUTTON)
        is_active, was_active = imgui.is_item_active(), imgui.is_item_deactivated()
        projection = self.projection
        if (
            projection is None
            or not (imgui.is_item_hovered() or is_active or was_active)
            or not imgui.is_mouse_pos_valid()
        ):
            self._note_mouse(None)
            tool.pointer(None)
            return None
        if imgui.is_item_activated():
            self._has_moved = False
        self._has_moved |= imgui.is_mouse_dragging(0, px(_DRAG_THRESHOLD_PX))
        pointer = Pointer(
            projection,
            mouse_from(origin),
            is_pressed=imgui.is_item_activated() and imgui.is_mouse_clicked(0),
            is_down=is_active and imgui.is_mouse_down(0),
            is_released=was_active and imgui.is_mouse_released(0),
            has_moved=self._has_moved,
        )
        self._note_mouse(Mouse(projection, pointer.pixel, pointer.is_down))
        is_selecting = imgui.get_io().key_ctrl or self.bench.is_selecting
        is_taken = tool.pointer(None if is_selecting and self.ctx.editor is None else pointer)
        if pointer.is_clicked and not is_taken and self.ctx.editor is None and self._may_select():
            self.viewer.picked_id = pointer.pick()
            if self.viewer.picked_id is not None:
                self.ctx.reveal("inspect")
        self._move_camera(pointer, is_active, is_left_free=pointer.has_moved and not is_taken)
        return pointer

    def _note_mouse(self, mouse: Mouse | None) -> None:
        """Keeps the mouse for a film of the run. A study's participants have not agreed to that."""
        if self.viewer.has_scene and self.ctx.editor is None and not self.bench.is_study:
            self.bench.pilot.mouse_trail.note(self.viewer.run, self.viewer.playback.position, mouse)

    def _may_select(self) -> bool:
        return True

    def _move_camera(self, pointer: Pointer, is_active: bool, *, is_left_free: bool) -> None:
        is_turning = is_active and (imgui.is_mouse_down(1) or (pointer.is_down and is_left_free))
        orbit = moved_by_mouse(
            self.viewer.view.orbit, pointer.projection, pointer.pixel, is_turning=is_turning, is_active=is_active
        )
        if orbit is not self.viewer.view.orbit:
            self.viewer.change_view(orbit=orbit)
