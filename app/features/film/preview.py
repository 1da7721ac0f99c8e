"""The export panel's preview: the exporter's own picture for the playhead's frame."""

import functools
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from imgui_bundle import imgui

from ....sim import registry
from ....sim.core.columns import Array
from ....sim.core.drawing import Drawing2D, Picture
from ....sim.core.errors import PlayheadError
from ....sim.core.progress import finish
from ....sim.film.cast import cast
from ....sim.film.timeline import Timeline
from ...plugin import Context
from ...state.shot_editor import Filming
from ...ui import widgets
from ...ui.canvas import Canvas
from ...ui.dialogs import Dialog, Host, buttons_ui
from ...ui.theme import px, theme

_REST_S = 0.15
_LARGEST_PX = 1920  # A larger film is previewed at this size, so that the window does not stall.


class Preview:
    """It is drawn again only once the window has come to rest.

    Attributes:
        filming: What the picture shows, or None while there is a `problem`.
        summary: The size and length of the file.
        time_s: The moment to show, or None for the playhead's frame.
    """

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self.filming: Filming | None = None
        self.time_s: float | None = None
        self.picture: Array | None = None
        self.summary = self.problem = ""
        self.is_stale = True
        self.timeline: Timeline | None = None
        self._scene_of = functools.lru_cache(maxsize=32)(registry.build)  # Filling frames would disturb the window's.
        self._wanted: object = None
        self._filmed: object = None
        self._changed_s = 0.0
        self._views: dict[str, tuple[Canvas, object, Drawing2D]] = {}

    def update(self, key: object, make_filming: Callable[[], Filming], suffix: str) -> None:
        """`key` changes whenever the filming would."""
        frame = self._ctx.bench.viewer.playback.frame
        if (wanted := (key, frame, self.time_s)) != self._wanted:
            self._wanted, self._changed_s, self.is_stale = wanted, time.monotonic(), True
        if not self.is_stale:
            return
        self._ctx.wake()
        is_in_motion = self._ctx.bench.viewer.playback.is_playing or imgui.is_any_mouse_down()
        if self.picture is not None and (is_in_motion or time.monotonic() - self._changed_s < _REST_S):
            return
        from ....renderers.video.paint import paint

        self.is_stale = False
        try:
            if key != self._filmed or self.timeline is None:
                filming = make_filming()
                self.timeline, self._filmed, self.filming = self._timeline_of(filming, suffix), key, filming
            time_s = self.timeline.time_of(frame) if self.time_s is None else self.time_s
            self.picture, self.problem = paint(self.timeline.at(time_s)), ""
        except PlayheadError as error:
            self.problem, self.filming, self.timeline = str(error), None, None

    def ui(self, name: str, width: float, height: float) -> bool:
        """Shows the picture within a box, and returns whether it was clicked."""
        corner, canvas = imgui.get_cursor_screen_pos(), imgui.get_window_draw_list()
        is_clicked = imgui.invisible_button(name, (max(width, 1), max(height, 1)))
        canvas.add_rect_filled(corner, imgui.get_item_rect_max(), widgets.packed(theme.colors.bar), px(4))
        if self.problem:  # In the picture's place, so that the controls stay put while the user types.
            at, color = (corner.x + px(10), corner.y + px(10)), widgets.packed(theme.colors.bad)
            text = self.problem.encode(errors="replace").decode()
            canvas.add_text(imgui.get_font(), imgui.get_font_size(), at, color, text, wrap_width=width - px(20))
        if self.picture is None or self.problem:
            return False
        scale = min((width - 2) / self.picture.shape[1], (height - 2) / self.picture.shape[0], 1.0)
        size = max(int(self.picture.shape[1] * scale), 1), max(int(self.picture.shape[0] * scale), 1)
        x, y = round(corner.x + (width - size[0]) / 2), round(corner.y + (height - size[1]) / 2)
        view, source, drawing = self._views.get(name) or (Canvas(self._ctx.screen.renderer), None, None)
        if drawing is None or source is not self.picture or drawing.bounds_world[2:] != size:
            drawing = _scaled(self.picture, size)
            self._views[name] = view, self.picture, drawing
        view.paint(drawing, (x, y), size)
        canvas.add_rect((x - 1, y - 1), (x + size[0] + 1, y + size[1] + 1), widgets.packed(theme.colors.hovered))
        return is_clicked

    def close(self) -> None:
        for view, _, _ in self._views.values():
            view.delete()

    def _timeline_of(self, filming: Filming, suffix: str) -> Timeline:
        from ....renderers.video.export import check_fits, summary_of, timeline_for
        from ....renderers.video.writers import format_of

        shot, kind = filming.shot, format_of(Path(f"preview{suffix}"))
        check_fits(shot, kind)
        shown = shot.changed(clips=shot.clips[:1]) if self.time_s is None else shot  # The playhead is in the first.
        timeline = timeline_for(shown, finish(cast(shown, filming.runs, build=self._scene_of)), kind)
        self.summary = summary_of(timeline) + ("" if shown == shot else f" (1 of {len(shot.clips)})")
        (width, height), shrink = timeline.size_px, max(max(timeline.size_px) / _LARGEST_PX, 1.0)
        timeline.size_px = max(round(width / shrink), 1), max(round(height / shrink), 1)
        return timeline


class LargePreview(Dialog):
    title = "Preview"

    def __init__(self, preview: Preview) -> None:
        self._preview = preview
        self.width_px = 0.8 * imgui.get_io().display_size.x / px(1)

    def ui(self, host: Host) -> None:
        self._preview.ui("Large preview", imgui.get_content_region_avail().x, 0.7 * imgui.get_io().display_size.y)
        widgets.faint(self._preview.summary)
        if buttons_ui("Close"):
            self.close()


def _scaled(picture: Array, size: tuple[int, int]) -> Drawing2D:
    from PIL import Image

    small = Image.fromarray(picture).convert("RGB").resize(size, Image.Resampling.LANCZOS, reducing_gap=2.0)
    bounds = (0, 0, *size)
    return Drawing2D((Picture(np.asarray(small.convert("RGBA"))[::-1], bounds),), bounds)
