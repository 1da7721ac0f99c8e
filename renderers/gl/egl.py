"""A GL 3.3 context with no display, on Linux.

pyglet's own headless mode is a switch for the whole process, so it would rule out opening a window later.
"""

import contextlib
import ctypes
from collections.abc import Iterator
from ctypes import CFUNCTYPE, byref, c_char_p, c_int, c_uint, c_ulong, c_void_p
from typing import Any

from ...sim.core.errors import MissingError
from ...sim.core.system.desktop import GL_REMEDY

_NONE, _EXTENSIONS, _DRAW, _READ = 0x3038, 0x3055, 0x3059, 0x305A
_OPENGL_API, _PLATFORM_DEVICE, _PLATFORM_SURFACELESS = 0x30A2, 0x313F, 0x31DD
_CONFIG = (0x3033, 0x0001, 0x3040, 0x0008, _NONE)  # For pixel buffers, and desktop GL.
_CONTEXT = (0x3098, 3, 0x30FB, 3, 0x30FD, 0x0001, _NONE)  # Version 3.3, core profile.

_EGL_FUNCTIONS = {
    "eglGetProcAddress": (c_void_p, c_char_p),
    "eglGetDisplay": (c_void_p, c_void_p),
    "eglInitialize": (c_uint, c_void_p, c_void_p, c_void_p),
    "eglTerminate": (c_uint, c_void_p),
    "eglBindAPI": (c_uint, c_uint),
    "eglChooseConfig": (c_uint, c_void_p, c_void_p, c_void_p, c_int, c_void_p),
    "eglCreateContext": (c_void_p, c_void_p, c_void_p, c_void_p, c_void_p),
    "eglDestroyContext": (c_uint, c_void_p, c_void_p),
    "eglMakeCurrent": (c_uint, c_void_p, c_void_p, c_void_p, c_void_p),
    "eglGetCurrentContext": (c_void_p,),
    "eglGetCurrentDisplay": (c_void_p,),
    "eglGetCurrentSurface": (c_void_p, c_int),
}
_GLX_FUNCTIONS = {
    "glXGetCurrentContext": (c_void_p,),
    "glXGetCurrentDisplay": (c_void_p,),
    "glXGetCurrentDrawable": (c_ulong,),
    "glXMakeCurrent": (c_int, c_void_p, c_ulong, c_void_p),
}


class EglContext:
    """A context on the first GPU that gives one, or else on Mesa's software renderer."""

    def __init__(self) -> None:
        self._egl = egl = _load("libEGL.so.1", _EGL_FUNCTIONS)
        self._glx = _load("libGL.so.1", _GLX_FUNCTIONS)
        for display in self._displays():
            if not display or not egl.eglInitialize(display, None, None):
                continue
            config, count = c_void_p(), c_int()
            egl.eglBindAPI(_OPENGL_API)
            egl.eglChooseConfig(display, (c_int * len(_CONFIG))(*_CONFIG), byref(config), 1, byref(count))
            self._display = display
            self._context = egl.eglCreateContext(display, config, None, (c_int * len(_CONTEXT))(*_CONTEXT))
            if self._context:
                return
        raise MissingError(f"No OpenGL 3.3 context could be made through EGL. {GL_REMEDY}")

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        """Makes the context current, and afterwards gives the thread back to whichever context had it."""
        egl, glx = self._egl, self._glx
        with contextlib.ExitStack() as restore:
            if other := glx.glXGetCurrentContext():  # A thread cannot hold a GLX and an EGL context at once.
                display = glx.glXGetCurrentDisplay()
                restore.callback(glx.glXMakeCurrent, display, glx.glXGetCurrentDrawable(), other)
                glx.glXMakeCurrent(display, 0, None)
            if other := egl.eglGetCurrentContext():
                surfaces = egl.eglGetCurrentSurface(_DRAW), egl.eglGetCurrentSurface(_READ)
                restore.callback(egl.eglMakeCurrent, egl.eglGetCurrentDisplay(), *surfaces, other)
            else:
                restore.callback(egl.eglMakeCurrent, self._display, None, None, None)
            if not egl.eglMakeCurrent(self._display, None, None, self._context):
                raise MissingError(f"The OpenGL context could not be made current. {GL_REMEDY}")
            yield

    def close(self) -> None:
        """Also ends the driver's threads."""
        self._egl.eglDestroyContext(self._display, self._context)
        self._egl.eglTerminate(self._display)

    def _displays(self) -> Iterator[int | None]:
        get_display = self._extension("eglGetPlatformDisplayEXT", c_void_p, c_uint, c_void_p, c_void_p)
        query_devices = self._extension("eglQueryDevicesEXT", c_uint, c_int, c_void_p, c_void_p)
        query_string = self._extension("eglQueryDeviceStringEXT", c_char_p, c_void_p, c_int)
        devices, count = (c_void_p * 32)(), c_int()
        if get_display and query_devices and query_string:
            query_devices(len(devices), devices, byref(count))
            for device in devices[: count.value]:
                if b"software" not in (query_string(device, _EXTENSIONS) or b""):
                    yield get_display(_PLATFORM_DEVICE, device, None)
        if get_display:
            yield get_display(_PLATFORM_SURFACELESS, None, None)
        yield self._egl.eglGetDisplay(None)

    def _extension(self, name: str, *types: Any) -> Any:
        address = self._egl.eglGetProcAddress(name.encode())
        return CFUNCTYPE(*types)(address) if address else None


def _load(file_name: str, functions: dict[str, Any]) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(file_name)
        for name, (result, *arguments) in functions.items():
            function = getattr(library, name)
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as error:
        raise MissingError(f"The library {file_name} could not be loaded. {GL_REMEDY}") from error
    return library
