"""Filming the window as it is used. Each picture keeps its time, so a slow machine loses none of that."""

import functools
import queue
import threading
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ...sim.core.columns import Array
from ...sim.film.page import WHITE
from .paint import rounded, stamp
from .writers import MP4, check_output, writing

FPS = 30
_WAITING_PICTURES = 8
_IDLE_S = 0.2
_ARROW = ((1, 1), (1, 18), (5, 14.2), (8, 21), (11, 19.7), (8.1, 13.2), (13.4, 13.2))


class Cursor(NamedTuple):
    x: float
    y: float
    is_down: bool = False
    scale: float = 1.0


class LiveFilm:
    """An MP4 that lasts as long as the filming did. Nothing here waits for the encoder but `wait`.

    Attributes:
        error: Why no file was written, once `has_ended`.
    """

    def __init__(self, path: Path, size_px: tuple[int, int]) -> None:
        check_output(path)
        self.path = path
        self.error: Exception | None = None
        self._size_px = MP4.size_px(size_px)
        self._started_s: float | None = None
        self._latest_index = -1
        self._waiting: queue.SimpleQueue[tuple[int, Array | None, Cursor | None]] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, name="live film", daemon=True)
        self._thread.start()

    @property
    def has_ended(self) -> bool:
        return not self._thread.is_alive()

    @property
    def wants_picture(self) -> bool:
        """False while the present frame has one, or the encoder is behind."""
        return self._index() > self._latest_index and self._waiting.qsize() < _WAITING_PICTURES

    def add(self, picture: Array, cursor: Cursor | None) -> None:
        """The film shows this (height, width, 4) picture from now on."""
        self._started_s = self._started_s or time.monotonic()
        self._latest_index = self._index()
        self._waiting.put((self._latest_index, picture, cursor))

    def stop(self) -> None:
        self._waiting.put((self._index(), None, None))

    def wait(self) -> None:
        self._thread.join()

    def _index(self) -> int:
        return int((time.monotonic() - self._started_s) * FPS) if self._started_s else 0

    def _work(self) -> None:
        shown, latest = np.zeros((self._size_px[1], self._size_px[0], 4), np.uint8), -1
        try:
            with writing(self.path, self._size_px, FPS) as write:
                is_last = False
                while not is_last:
                    try:
                        index, picture, cursor = self._waiting.get(timeout=_IDLE_S)
                        is_last = picture is None
                    except queue.Empty:  # An idle window draws nothing, and players seek badly across long gaps.
                        if latest < 0:
                            continue
                        index, picture, cursor = self._index() - 1, None, None
                    if picture is not None:
                        shown = _fitted(_with_cursor(picture, cursor), self._size_px)
                    latest = max(index, latest + 1)
                    write(latest, shown)
        except Exception as error:
            self.error = error


def _with_cursor(picture: Array, cursor: Cursor | None) -> Array:
    picture = picture.copy()
    if cursor is not None:
        x, y, radius = round(cursor.x), round(cursor.y), round(17 * cursor.scale)
        if cursor.is_down:
            stamp(picture, rounded(2 * radius, 2 * radius, radius), x - radius, y - radius, (1.0, 0.8, 0.1, 0.55))
        for mask, color in zip(_arrow(cursor.scale), ((0.0, 0.0, 0.0, 1.0), WHITE), strict=True):
            stamp(picture, mask, x - 1, y - 1, color)
    return picture


@functools.lru_cache(maxsize=2)
def _arrow(scale: float) -> tuple[Array, Array]:
    """The whole arrow, and its inside."""
    fine, masks = 8 * scale, []
    for edge in (255, 0):
        image = Image.new("L", (round(16 * fine), round(24 * fine)))
        ImageDraw.Draw(image).polygon([(x * fine, y * fine) for x, y in _ARROW], 255, edge, round(1.1 * fine))
        masks.append(np.asarray(image.reduce(8)))
    return masks[0], masks[1]


def _fitted(picture: Array, size_px: tuple[int, int]) -> Array:
    """An odd side gains a pixel. A window that has been resized is scaled to fit."""
    spare_x, spare_y = size_px[0] - picture.shape[1], size_px[1] - picture.shape[0]
    if {spare_x, spare_y} <= {0, 1}:
        return np.pad(picture, ((0, spare_y), (0, spare_x), (0, 0)), "edge") if spare_x or spare_y else picture
    return np.asarray(ImageOps.pad(Image.fromarray(picture).convert("RGB"), size_px, Image.Resampling.BILINEAR))
