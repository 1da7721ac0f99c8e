"""Thin wrappers over GL objects. pyglet's own need one of its windows, which offscreen drawing does not have."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.errors import MissingError
from ...sim.core.system.desktop import GL_REMEDY
from .library import load_gl

load_gl()

import pyglet.gl  # noqa: E402

gl: Any = pyglet.gl  # Its signatures ask for ctypes values, where plain numbers do.

_SHADERS = Path(__file__).with_name("shaders")


def get_integer(name: int) -> int:
    value = ctypes.c_int()
    gl.glGetIntegerv(name, value)
    return value.value


def describe_driver() -> dict[str, str]:
    names = {"renderer": gl.GL_RENDERER, "vendor": gl.GL_VENDOR, "version": gl.GL_VERSION}
    return {key: ctypes.string_at(gl.glGetString(name)).decode(errors="replace") for key, name in names.items()}


class Pool:
    """Makes GL objects, and deletes them all together."""

    def __init__(self) -> None:
        self._deletions: list[Callable[[], object]] = []

    def make(self, kind: str) -> int:
        """`kind` is what follows `glGen`: "Buffers", "Textures" and so on."""
        name = ctypes.c_uint()
        getattr(gl, f"glGen{kind}")(1, name)
        self._deletions.append(functools.partial(getattr(gl, f"glDelete{kind}"), 1, name))
        return name.value

    def texture(self, sampling: int) -> int:
        """A new 2D texture, bound."""
        texture = self.make("Textures")
        gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
        for name in (gl.GL_TEXTURE_MIN_FILTER, gl.GL_TEXTURE_MAG_FILTER):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, name, sampling)
        for name in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(gl.GL_TEXTURE_2D, name, gl.GL_CLAMP_TO_EDGE)
        return texture

    def program(self, name: str, define: str) -> int:
        """Links shaders/<name>.glsl, which holds both stages. A name or a define may list several, with commas."""
        files = (_SHADERS / f"{part}.glsl" for part in ("common", *name.split(",")))
        source = "".join(f"#define {each}\n" for each in define.split(","))
        source += "".join(file.read_text(encoding="utf-8") for file in files)
        program = gl.glCreateProgram()
        self._deletions.append(functools.partial(gl.glDeleteProgram, program))
        log, is_linked = ctypes.create_string_buffer(400), ctypes.c_int()
        for stage, kind in (("VERTEX", gl.GL_VERTEX_SHADER), ("FRAGMENT", gl.GL_FRAGMENT_SHADER)):
            text = ctypes.create_string_buffer(f"#version 330 core\n#define {stage}\n{source}".encode())
            shader = gl.glCreateShader(kind)
            gl.glShaderSource(shader, 1, ctypes.cast(text, ctypes.POINTER(ctypes.c_char)), None)
            gl.glCompileShader(shader)
            if not log.value:
                gl.glGetShaderInfoLog(shader, len(log), None, log)
            gl.glAttachShader(program, shader)
            gl.glDeleteShader(shader)
        gl.glLinkProgram(program)
        gl.glGetProgramiv(program, gl.GL_LINK_STATUS, is_linked)
        if not is_linked.value:
            reason = " ".join(log.value.decode(errors="replace").split())
            raise MissingError(f"The driver refused the {name} shader ({reason}). {GL_REMEDY}")
        return program

    def delete(self) -> None:
        while self._deletions:
            self._deletions.pop()()


class Device:
    """Draws batches. A batch is rows of floats in a buffer texture, from which a shader builds its own vertices.

    That costs one upload and one call per batch, and on a software renderer it beats instancing for small shapes.
    """

    def __init__(self) -> None:
        self.pool = Pool()
        self._programs: dict[tuple[str, str], int] = {}
        self._no_vertices = self.pool.make("VertexArrays")
        self._frame_buffer, self._row_buffer = self.pool.make("Buffers"), self.pool.make("Buffers")
        self._row_texture = self.pool.make("Textures")

    def begin(self, constants: Array) -> None:
        """Sets the block `Frame` of common.glsl."""
        gl.glBindBufferBase(gl.GL_UNIFORM_BUFFER, 0, self._frame_buffer)
        gl.glBufferData(gl.GL_UNIFORM_BUFFER, constants.nbytes, constants.ctypes.data, gl.GL_STREAM_DRAW)
        gl.glBindBuffer(gl.GL_TEXTURE_BUFFER, self._row_buffer)
        gl.glActiveTexture(gl.GL_TEXTURE1)
        gl.glBindTexture(gl.GL_TEXTURE_BUFFER, self._row_texture)
        gl.glTexBuffer(gl.GL_TEXTURE_BUFFER, gl.GL_RGBA32F, self._row_buffer)
        gl.glActiveTexture(gl.GL_TEXTURE0)

    def load(self, name: str, rows: Array, define: str = "PLAIN") -> None:
        """Selects a shader, compiling it on first use, and uploads its rows."""
        program = self._programs.get((name, define))
        if program is None:
            program = self._programs[name, define] = self.pool.program(name, define)
            gl.glUseProgram(program)
            for unit, sampler in enumerate((b"rows", b"depths", b"sun_depths", b"crowding"), start=1):
                gl.glUniform1i(gl.glGetUniformLocation(program, sampler), unit)
        gl.glUseProgram(program)
        rows = np.ascontiguousarray(rows, np.float32)
        gl.glBufferData(gl.GL_TEXTURE_BUFFER, rows.nbytes, rows.ctypes.data, gl.GL_STREAM_DRAW)

    def draw(self, name: str, rows: Array, vertex_count: int, define: str = "PLAIN") -> None:
        if vertex_count > 0:
            self.load(name, rows, define)
            gl.glBindVertexArray(self._no_vertices)
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, vertex_count)


def blend_over() -> None:
    """Paints over what is there, and keeps the picture opaque."""
    gl.glEnable(gl.GL_BLEND)
    gl.glBlendEquation(gl.GL_FUNC_ADD)
    gl.glBlendFuncSeparate(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ZERO, gl.GL_ONE)
