"""Pictures with no window. It needs no display, and leaves any other GL context as it was."""

import contextlib
import dataclasses
import os
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Drawing, Drawing3D
from ...sim.core.drawing.projection import HOME, Box, Projection
from ...sim.core.errors import MissingError
from ...sim.core.system import desktop
from ...sim.core.view import Orbit
from . import contexts
from .library import load_gl

if TYPE_CHECKING:
    from .target import Target

_KEPT_TARGETS = 6


def render_image(
    drawing: Drawing,
    size_px: tuple[int, int],
    *,
    samples: int = 1,
    orbit: Orbit = HOME,
    channels: int = 3,
    covered: Sequence[Box] = (),
    passing: Sequence[tuple[Drawing, Orbit]] = (),
) -> Array:
    """Renders a fresh (height, width, channels) uint8 image, top row first. A fourth channel is opaque, and quicker.

    With the drawings of other moments in `passing`, it is the mean of all, under the labels of the first.
    """
    with _studio() as studio:
        target = studio.target(size_px, samples)
        if passing:
            moments = [(drawing, orbit), *passing]
            total = np.full((*target.size_px[::-1], 4), len(moments) // 2, np.uint16)  # So that the mean is rounded.
            for moment, moment_orbit in moments:
                studio.renderer.render(moment, target, moment_orbit, layers=("scene",))
                total += target.read(4)
            target.write((total // len(moments)).astype(np.uint8))
            studio.renderer.render(drawing, target, orbit, covered, layers=("labels",))
        else:
            studio.renderer.render(drawing, target, orbit, covered)
        return target.read(channels)


def render_distances(drawing: Drawing3D, size_px: tuple[int, int]) -> Array:
    """(height, width) float32 metres along a perspective camera's axis, top row first. The sky is at infinity."""
    with _studio() as studio:
        target = studio.target(size_px, 1)
        studio.renderer.render(dataclasses.replace(drawing, depth_range_m=(0.0, 1.0)), target)
        depths = target.read_depths()
    with np.errstate(divide="ignore"):
        return (Projection(drawing, size_px).near_m / (1 - depths)).astype(np.float32)


def straight_alpha(over_black: Array, over_white: Array) -> Array:
    """An RGBA image from two of one scene. How much a pixel differs in them is how much of the backdrop shows."""
    black, white = over_black[..., :3].astype(np.float32), over_white[..., :3].astype(np.float32)
    alpha = np.clip(255 - (white - black).mean(axis=2, keepdims=True), 0, 255)
    colors = np.minimum(black * 255 / np.maximum(alpha, 1), 255)
    return np.concatenate([colors, alpha], axis=2).round().astype(np.uint8)


def gl_info() -> dict[str, str]:
    """The `renderer`, `vendor` and `version` that offscreen drawing gets, and the kind of `context`."""
    with _studio() as studio:
        from .resources import describe_driver

        return {**describe_driver(), "context": studio.kind}


class _Studio:
    """A renderer and its latest targets, in one context."""

    def __init__(self, context: Any, kind: str) -> None:
        self.context, self.kind = context, kind
        self.targets: dict[tuple[int, int, int], Target] = {}
        with context.current():
            from .renderer import Renderer

            self.renderer = Renderer()

    def target(self, size_px: tuple[int, int], samples: int) -> "Target":
        """A target of this size, which is kept for next time in place of the one unused for longest."""
        from .target import Target

        key, targets = (*size_px, samples), self.targets
        target = targets[key] = targets.pop(key, None) or Target(*key)  # The one used last comes last.
        if len(targets) > _KEPT_TARGETS:
            targets.pop(next(iter(targets))).delete()
        return target


class _HiddenWindow:
    """A GL context in a window that is never shown, for systems without EGL."""

    def __init__(self) -> None:
        self._window = contexts.make_hidden_window(self._make)

    @staticmethod
    def _make() -> Any:
        try:
            contexts.import_event_loop()
            import pyglet.window

            config = pyglet.gl.Config(major_version=3, minor_version=3, forward_compatible=True)  # pyright: ignore
            with contexts.restoring_gl_context():
                window = pyglet.window.Window(16, 16, visible=False, config=config)  # pyright: ignore
        except Exception as error:  # Each platform has errors of its own.
            reason = type(error).__name__
            raise MissingError(f"No OpenGL 3.3 context could be made ({reason}). {desktop.GL_REMEDY}") from error
        pyglet.app.windows.discard(window)  # Or pyglet's loop would draw it, and wait for it to close.
        return window

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        with contexts.restoring_gl_context():
            self._window.switch_to()
            yield


_lock = threading.RLock()
_studios: list[_Studio] = []  # One at most.
_inherited: list[_Studio] = []


@contextlib.contextmanager
def _studio() -> Iterator[_Studio]:
    """Lends the process's one studio to this thread, with its context current."""
    with _lock:
        if not _studios:
            _studios.append(_open())
        with _studios[0].context.current():
            yield _studios[0]


def _open() -> _Studio:
    """Makes a studio: through EGL on Linux if that works, and else in a hidden window."""
    load_gl()
    if not desktop.IS_LINUX:
        return _Studio(_HiddenWindow(), "hidden window")
    from .egl import EglContext

    try:
        return _Studio(EglContext(), "EGL")
    except MissingError:
        if not os.environ.get("DISPLAY"):
            raise
        return _Studio(_HiddenWindow(), "hidden window")


def _before_fork() -> None:
    """Closes the EGL context. A driver's threads do not survive a fork, and a child would wait for them for ever."""
    _lock.acquire()
    if _studios and _studios[0].kind == "EGL":
        _studios.pop().context.close()


def _in_child() -> None:
    """Forgets the parent's studio after a fork, so that the child makes its own."""
    _inherited.extend(_studios)  # Kept alive: closing the parent's window from here would break its connection.
    _studios.clear()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_lock.release, after_in_child=_in_child)
