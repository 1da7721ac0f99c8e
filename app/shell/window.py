"""The pyglet window and its loop. It draws only while something moves or has just happened."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import pyglet
from imgui_bundle import imgui, implot
from pyglet import gl

from ...renderers.gl import contexts
from ...renderers.gl.renderer import Renderer
from ...sim.core.errors import MissingError
from ...sim.core.system import desktop
from ..ui import event_loop
from ..ui.file_drops import mend_x11_drops
from ..ui.fonts import Fonts
from ..ui.input import Input
from ..ui.theme import theme
from .application import App

_SIZE_PT, _LEAST_SIZE_PT = (1440, 900), (640, 400)
_MOST_OF_SCREEN = 0.85  # Leaves room for the title bar, and for a task bar or dock.
FRAME_S = 1 / 60
_BUSY_POLL_S = 0.05
_IDLE_POLL_S = 0.25
_TOOLTIP_FRAMES_S = (0.25, 0.5, 0.75)  # After the last event, so that a tooltip can appear.
_LONGEST_STEP_S = 0.25


def create_window() -> pyglet.window.BaseWindow:
    """Raises `MissingError` if there is no display, or no GL 3.3 on it."""
    try:
        contexts.import_event_loop()
        screen = pyglet.display.get_display().get_default_screen()
    except Exception as error:
        where = f"The display {os.environ['DISPLAY']} cannot be opened" if os.environ.get("DISPLAY") else "No display"
        raise MissingError(
            f"{where}, so the window cannot open. Use a desktop session or `ssh -X`; `playhead render` needs neither."
        ) from error
    scale, room = event_loop.window_units_per_point(screen), (screen.width, screen.height)

    def fitted(size_pt: tuple[int, int]) -> list[int]:
        return [int(min(side * scale, most * _MOST_OF_SCREEN)) for side, most in zip(size_pt, room, strict=True)]

    width, height = fitted(_SIZE_PT)
    config = gl.Config(major_version=3, minor_version=3, forward_compatible=True, double_buffer=True)
    try:
        window = pyglet.window.Window(
            width, height, "Playhead", resizable=True, visible=False, file_drops=True, config=config
        )
    except Exception as error:
        reason = " ".join(str(error).split()).rstrip(".") or type(error).__name__
        raise MissingError(f"An OpenGL 3.3 window could not be made ({reason}). {desktop.GL_REMEDY}") from error
    window.set_minimum_size(*fitted(_LEAST_SIZE_PT))
    window.set_location(screen.x + (screen.width - width) // 2, screen.y + (screen.height - height) // 2)
    window.set_visible(True)
    window.activate()
    mend_x11_drops(window)
    return window


def start_imgui() -> None:
    imgui.create_context()
    implot.create_context()
    io = imgui.get_io()
    io.set_ini_filename("")
    io.config_flags |= imgui.ConfigFlags_.docking_enable
    io.config_windows_move_from_title_bar_only = True
    io.config_error_recovery_enable_assert = io.config_error_recovery_enable_tooltip = False
    io.config_error_recovery_enable_debug_log = True
    io.config_debug_highlight_id_conflicts = io.config_input_text_cursor_blink = False
    imgui.backends.opengl3_init("#version 330")


class Window:
    def __init__(self, make_app: Callable[[Renderer], App] = App) -> None:
        self.native = create_window()
        start_imgui()
        self._fonts = theme.fonts = Fonts()
        self.app = make_app(Renderer())
        self._input = Input(self.native, self._wake)
        self._updated_at_s = self._drawn_at_s = self._woken_at_s = time.perf_counter()
        self._is_tick_due = False
        self.native.push_handlers(
            on_close=self._on_close,
            on_file_drop=self._on_file_drop,
            on_resize=lambda *_: self._wake() or True,
            on_expose=self._wake,
            on_scale=lambda *_: self._wake(),
        )

    def run(self) -> None:
        """Returns when the user has quit. Ctrl+C and SIGTERM autosave on their way out."""
        try:
            self._schedule(0.0)
            event_loop.run_event_loop(self.native)
        finally:
            self.app.close(is_clean=self.app.has_quit)
            self.native.close()

    def tick(self) -> None:
        """Updates the application, and draws a frame if one is due."""
        app, now_s = self.app, time.perf_counter()
        app.screen_scale = max(self.native.scale, 1.0)
        self.native.switch_to()
        app.update(min(now_s - self._updated_at_s, _LONGEST_STEP_S) if app.screen.frames_due else 0.0)
        self._updated_at_s = now_s
        is_tooltip_due = any(self._drawn_at_s < self._woken_at_s + wait_s <= now_s for wait_s in _TOOLTIP_FRAMES_S)
        is_held = imgui.is_any_mouse_down() or self._input.is_key_held or self._input.has_backlog
        if (
            app.screen.frames_due
            or is_tooltip_due
            or is_held
            or (app.bench.jobs.listed and now_s - self._drawn_at_s > 0.2)
        ):
            app.screen.frames_due = max(app.screen.frames_due - 1, int(is_held))
            self._draw(now_s - self._drawn_at_s)
            self._drawn_at_s = now_s

    def _draw(self, elapsed_s: float) -> None:
        app = self.app
        self._input.begin_frame(elapsed_s)
        # Smooth edges triple the triangles, and software GL pays for each.
        style, is_smooth = imgui.get_style(), not (app.screen.is_software_gl and app.bench.playback.is_playing)
        style.anti_aliased_fill = style.anti_aliased_lines = is_smooth
        imgui.backends.opengl3_new_frame()
        imgui.new_frame()
        self._fonts.note_use()
        app.ui(self._input)
        imgui.render()
        gl.glViewport(0, 0, *self.native.get_framebuffer_size())
        gl.glClearColor(*theme.colors.panel)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        while app.screen.underlays:
            app.screen.underlays.pop()()
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())
        for callback in list(app.screen.after_frame):
            app.guard(callback)
        self.native.flip()
        app.guard(self._add_missing_fonts)
        recording = app.viewer.recording
        is_named = recording.path or recording.source
        unsaved_mark = " *" if recording.is_dirty else ""
        caption = f"{recording.title}{unsaved_mark} – Playhead" if is_named else "Playhead"
        if (caption := caption.encode(errors="replace").decode()) != self.native.caption:
            self.native.set_caption(caption)

    def _add_missing_fonts(self) -> None:
        had_told = self._fonts.needs_install
        if self._fonts.add_missing():
            self.app.wake()
        if self._fonts.needs_install and not had_told:
            problem = "Some Chinese, Japanese or Korean text has no font here."
            self.app.messages.show(f"{problem} {desktop.FONT_REMEDY}", "warning")

    def _on_tick(self, _: float) -> None:
        started_s = time.perf_counter()
        self.tick()
        if self.app.has_quit:
            pyglet.app.exit()
        elif self.app.screen.frames_due:
            self._schedule(max(FRAME_S - (time.perf_counter() - started_s), 0.0))
        else:
            self._schedule(_BUSY_POLL_S if self.app.bench.jobs or self.app.bench.saves else _IDLE_POLL_S)

    def _schedule(self, wait_s: float) -> None:
        self._is_tick_due = wait_s <= FRAME_S
        pyglet.clock.unschedule(self._on_tick)
        pyglet.clock.schedule_once(self._on_tick, wait_s)

    def _wake(self) -> None:
        if not self._is_tick_due:
            self._updated_at_s = time.perf_counter()
            self._schedule(0.0)
        self._woken_at_s = time.perf_counter()
        self.app.wake()

    def _on_file_drop(self, x: int, y: int, names: list[str]) -> None:
        for name in names:
            self.app.run("file.open_path", Path(name))
        self._wake()

    def _on_close(self) -> bool:
        self.app.run("file.quit")
        self._wake()
        return True
