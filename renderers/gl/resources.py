"""Thin wrappers over GL objects. pyglet's own need one of its windows, which offscreen drawing does not have."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.errors import MissingError
from ...sim.core.system.desktop import GL_REMEDY
from .library import load_gl

load_gl()

import pyglet.gl  # noqa: E402

gl: Any = pyglet.gl  # Its signatures ask for ctypes values, where plain numbers do.

_SHADERS = Path(__file__).with_name("shaders")
# The samplers that shaders may declare, by their texture unit. Any other uses unit 0.
_SAMPLERS = {1: b"rows", 2: b"depths", 3: b"sun_depths", 4: b"crowding", 5: b"skin"}
SKIN_UNIT = 5


class Shader(NamedTuple):
    """A program: files of shaders/, which follow common.glsl and hold both stages, and what is defined for them."""

    files: tuple[str, ...]
    defines: tuple[str, ...] = ()

    def defining(self, define: str) -> "Shader":
        """The same program with one more define, which may have a value after a space."""
        return Shader(self.files, (*self.defines, define))


def get_integer(name: int) -> int:
    """The value of one of GL's integer states or limits."""
    value = ctypes.c_int()
    gl.glGetIntegerv(name, value)
    return value.value


def describe_driver() -> dict[str, str]:
    """The `renderer`, `vendor` and `version` of the current context."""
    names = {"renderer": gl.GL_RENDERER, "vendor": gl.GL_VENDOR, "version": gl.GL_VERSION}
    return {key: ctypes.string_at(gl.glGetString(name)).decode(errors="replace") for key, name in names.items()}


class Pool:
    """Makes GL objects, and deletes them all together."""

    def __init__(self) -> None:
        self._deletions: list[Callable[[], object]] = []

    def make(self, kind: str) -> int:
        """Makes an object and returns its name. `kind` is what follows `glGen`: "Buffers", "Textures" and so on."""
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

    def program(self, shader: Shader) -> int:
        """Compiles and links a program. A driver that refuses it is a `MissingError`."""
        files = (_SHADERS / f"{name}.glsl" for name in ("common", *shader.files))
        source = "".join(f"#define {each}\n" for each in shader.defines)
        source += "".join(file.read_text(encoding="utf-8") for file in files)
        program = gl.glCreateProgram()
        self._deletions.append(functools.partial(gl.glDeleteProgram, program))
        log, is_linked = ctypes.create_string_buffer(400), ctypes.c_int()
        for stage, kind in (("VERTEX", gl.GL_VERTEX_SHADER), ("FRAGMENT", gl.GL_FRAGMENT_SHADER)):
            text = ctypes.create_string_buffer(f"#version 330 core\n#define {stage}\n{source}".encode())
            compiled = gl.glCreateShader(kind)
            gl.glShaderSource(compiled, 1, ctypes.cast(text, ctypes.POINTER(ctypes.c_char)), None)
            gl.glCompileShader(compiled)
            if not log.value:
                gl.glGetShaderInfoLog(compiled, len(log), None, log)
            gl.glAttachShader(program, compiled)
            gl.glDeleteShader(compiled)
        gl.glLinkProgram(program)
        gl.glGetProgramiv(program, gl.GL_LINK_STATUS, is_linked)
        if not is_linked.value:
            reason = " ".join(log.value.decode(errors="replace").split())
            raise MissingError(f"The driver refused the {shader.files[-1]} shader ({reason}). {GL_REMEDY}")
        return program

    def delete(self) -> None:
        """Deletes all that it has made."""
        while self._deletions:
            self._deletions.pop()()


class Device:
    """Draws batches. A batch is rows of floats in a buffer texture, from which a shader builds its own vertices.

    That costs one upload and one call per batch, and on a software renderer it beats instancing for small shapes.
    """

    def __init__(self) -> None:
        self.pool = Pool()
        self._programs: dict[Shader, int] = {}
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

    def load(self, shader: Shader, rows: Array) -> None:
        """Selects a shader, compiling it on first use, and uploads its rows."""
        program = self._programs.get(shader)
        if program is None:
            program = self._programs[shader] = self.pool.program(shader)
            gl.glUseProgram(program)
            for unit, sampler in _SAMPLERS.items():
                gl.glUniform1i(gl.glGetUniformLocation(program, sampler), unit)
        gl.glUseProgram(program)
        rows = np.ascontiguousarray(rows, np.float32)
        gl.glBufferData(gl.GL_TEXTURE_BUFFER, rows.nbytes, rows.ctypes.data, gl.GL_STREAM_DRAW)

    def draw(self, shader: Shader, rows: Array, vertex_count: int) -> None:
        """Draws triangles whose vertices the shader makes from the rows."""
        if vertex_count > 0:
            self.load(shader, rows)
            gl.glBindVertexArray(self._no_vertices)
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, vertex_count)


def blend_over(*, is_on_opaque: bool = True) -> None:
    """Paints over what is there. An opaque picture stays so, and any other gains alpha."""
    gl.glEnable(gl.GL_BLEND)
    gl.glBlendEquation(gl.GL_FUNC_ADD)
    alpha_factors = (gl.GL_ZERO, gl.GL_ONE) if is_on_opaque else (gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
    gl.glBlendFuncSeparate(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA, *alpha_factors)
