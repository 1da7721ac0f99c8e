"""Screenshots and recordings of the whole window."""

import functools
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs
from imgui_bundle import imgui

from ....renderers.gl.target import Target, read_pixels
from ....sim.core.columns import Array
from ....sim.core.drawing import Drawing2D, Label
from ....sim.core.drawing.projection import REFERENCE_HEIGHT_PX
from ....sim.core.system.files import make_folder, replacing
from ....sim.core.system.folders import data_dir
from ....sim.core.system.writes import Write
from ...plugin import Context
from ...ui.theme import px

if TYPE_CHECKING:
    from ....renderers.video.live import LiveFilm

RECORDING_KEYS = "Shift+F12"
_CLOSING_FRAMES = 2  # The menu or palette that gave the command is gone by then.
_BADGE_PX = (250, 22)
_BADGE_RED = (0.75, 0.13, 0.12, 1.0)


class Capture:
    """Reads each frame after it is drawn, and only while it has something to do."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._film: LiveFilm | None = None
        self._finishing: list[LiveFilm] = []
        self._badge: Target | None = None
        self._frames_to_skip = 0
        self._wants_screenshot = False

    @property
    def is_recording(self) -> bool:
        return self._film is not None

    def take_screenshot(self) -> None:
        self._wants_screenshot = True
        self._watch()

    def toggle_recording(self) -> None:
        if self._film is not None:
            self._stop()
            return
        from ....renderers.video.live import LiveFilm

        self._film = LiveFilm(_new_path(".mp4"), _window_size_px())
        self._watch()

    def close(self) -> None:
        """A recording that is under way is finished and kept."""
        self._stop()
        for film in self._finishing:
            film.wait()
        if self._badge is not None:
            self._badge.delete()

    def _watch(self) -> None:
        self._frames_to_skip = _CLOSING_FRAMES
        if self._after_frame not in self._ctx.screen.after_frame:
            self._ctx.screen.after_frame.append(self._after_frame)

    def _stop(self) -> None:
        if self._film is not None:
            self._film.stop()
            self._finishing.append(self._film)
            self._film = None

    def _after_frame(self) -> None:
        if self._frames_to_skip:
            self._frames_to_skip -= 1
            self._ctx.wake()
            return
        if self._wants_screenshot:
            self._wants_screenshot = False
            self._ctx.wake()
            self._save_screenshot()
        if self._film is not None and self._film.has_ended:
            self._stop()
        if self._film is not None:
            self._record(self._film)
        for film in [film for film in self._finishing if film.has_ended]:
            self._finishing.remove(film)
            self._ctx.wake()
            if film.error is not None:
                raise film.error
            self._ctx.notify(f"Saved the recording of the window as {film.path}", "good")
        if self._finishing:
            self._ctx.wake()
        elif self._film is None:
            self._ctx.screen.after_frame.remove(self._after_frame)

    def _save_screenshot(self) -> None:
        def report(path: Path) -> None:
            self._ctx.notify(f"Saved the screenshot as {path}", "good")

        self._ctx.bench.saves.write(Write(functools.partial(_write_screenshot, _window_pixels()), report))

    def _record(self, film: "LiveFilm") -> None:
        from ....renderers.video.live import Cursor

        if film.wants_picture:
            mouse = imgui.get_io().mouse_pos
            cursor = Cursor(mouse.x, mouse.y, imgui.is_any_mouse_down(), px(1)) if imgui.is_mouse_pos_valid() else None
            film.add(_window_pixels(), cursor)
        elif not self._ctx.screen.frames_due:
            self._ctx.screen.frames_due = 1  # The last picture before the window idles must get into the film.
        self._show_badge()

    def _show_badge(self) -> None:
        """It is drawn after the picture is read, so it is not in the film."""
        width, height = (round(px(side)) for side in _BADGE_PX)
        if self._badge is None or self._badge.size_px != (width, height):
            self._badge = self._badge or Target(width, height)
            self._badge.resize(width, height)
            text, size_px = f"Recording. {RECORDING_KEYS} stops it.", 0.62 * REFERENCE_HEIGHT_PX
            drawing = Drawing2D((Label((0, 0), text, size_px=size_px),), (-1, -1, 1, 1), _BADGE_RED, _BADGE_RED)
            self._ctx.screen.renderer.render(drawing, self._badge)
        window_width, window_height = _window_size_px()
        self._badge.copy_to_window((window_width - width) // 2, window_height - round(px(2)))


def captures_dir() -> Path:
    return (
        data_dir() / "captures" if os.environ.get("PLAYHEAD_HOME") else platformdirs.user_pictures_path() / "Playhead"
    )


def _write_screenshot(pixels: Array) -> Path:
    from ....renderers.video.writers import save_png

    path = _new_path(".png")
    with replacing(path) as scratch:
        save_png(pixels[..., :3], scratch, compression=2)
    return path


def _new_path(suffix: str) -> Path:
    folder, stem = captures_dir(), time.strftime("playhead-%Y-%m-%d-%H%M%S")
    make_folder(folder)
    path, number = folder / f"{stem}{suffix}", 1
    # A recording that is still being finished has only its scratch file.
    while path.exists() or any(folder.glob(f".{path.stem}.*{suffix}")):
        number += 1
        path = folder / f"{stem}-{number}{suffix}"
    return path


def _window_size_px() -> tuple[int, int]:
    size = imgui.get_io().display_size
    return max(int(size.x), 1), max(int(size.y), 1)


def _window_pixels() -> Array:
    return read_pixels(0, _window_size_px(), 4)[::-1]
