"""Drawings to pixels, in the current GL 3.3 core context."""

import ctypes
from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import (
    Color,
    Discs,
    Drawing,
    Drawing2D,
    Drawing3D,
    Floor,
    Label,
    Lines,
    Picture,
    Polygons,
    Solids,
)
from ...sim.core.drawing.projection import HOME, REFERENCE_HEIGHT_PX, Box, Projection
from ...sim.core.view import Orbit
from .flat import PicturePainter, draw_discs, draw_lines, draw_polygons
from .labels import LabelPainter
from .resources import Device, blend_over, get_integer, gl
from .solids import PLAIN_SHADER, SolidPainter, corners_world_of, covered_px, solid_rows
from .studio import Lighting, StudioPainter
from .target import Target

__all__ = ["Renderer", "Target"]


class Renderer:
    """Holds a fixed, small set of GL objects, however many drawings it draws."""

    def __init__(self) -> None:
        self._device = Device()
        self._pictures = PicturePainter(self._device)
        self._labels = LabelPainter(self._device)
        self._solids = SolidPainter(self._device)
        self._studio = StudioPainter(self._device, self._solids)

    def render(self, drawing: Drawing, target: Target, orbit: Orbit = HOME, covered: Sequence[Box] = ()) -> None:
        """Labels keep clear of the `covered` boxes.

        Afterwards the framebuffer and viewport are as before, and depth, culling, blending and scissor are off.
        """
        framebuffer, viewport = get_integer(gl.GL_DRAW_FRAMEBUFFER_BINDING), (ctypes.c_int * 4)()
        gl.glGetIntegerv(gl.GL_VIEWPORT, viewport)
        projection = Projection(drawing, target.size_px, orbit)
        constants = np.zeros((16, 4), np.float32)
        constants[:4] = projection.clip_from_world.T
        constants[4] = (*target.size_px, target.size_px[1] / REFERENCE_HEIGHT_PX, projection.world_per_px)
        constants[5], constants[6:9, :3] = (
            (*projection.eye_world, isinstance(drawing, Drawing3D)),
            projection.view_from_world,
        )
        try:
            _switch_off()
            target.bind()
            self._device.begin(constants)
            if isinstance(drawing, Drawing2D):
                self._draw_2d(drawing, projection)
            elif drawing.depth_range_m:
                self._draw_depth(drawing, projection, constants)
            else:
                self._draw_3d(drawing, projection, target, constants)
            _switch_off()
            blend_over()
            if any(isinstance(item, Label) for item in drawing.items):
                self._labels.draw(projection, covered)
        finally:
            _switch_off()
            gl.glBindVertexArray(0)
            gl.glUseProgram(0)
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
            gl.glViewport(*viewport)

    def delete(self) -> None:
        self._device.pool.delete()

    def _draw_2d(self, drawing: Drawing2D, projection: Projection) -> None:
        corners_px = np.round(projection.to_pixel(np.reshape(drawing.bounds_world, (2, 2))))
        (left, bottom), (right, top) = np.clip(corners_px, 0, projection.size_px).astype(int).tolist()
        _clear(drawing.surround)
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(left, top, right - left, bottom - top)
        # Mesa clears part of a picture far more slowly than it fills a rectangle.
        self._device.draw("fill", np.array([*drawing.background[:3], 1.0]), 6)
        blend_over()
        for item in drawing.items:
            if isinstance(item, Discs):
                draw_discs(self._device, item)
            elif isinstance(item, Polygons):
                draw_polygons(self._device, item)
            elif isinstance(item, Lines):
                draw_lines(self._device, [item])
            elif isinstance(item, Picture):
                self._pictures.draw(item)

    def _draw_depth(self, drawing: Drawing3D, projection: Projection, constants: Array) -> None:
        solids = [_slab(item) if isinstance(item, Floor) else item for item in drawing.items if item.role != "overlay"]
        constants[13, :2] = drawing.depth_range_m
        self._device.begin(constants)
        _clear((0.0, 0.0, 0.0, 1.0), gl.GL_DEPTH_BUFFER_BIT)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glDepthFunc(gl.GL_LEQUAL)
        rows = solid_rows([item for item in solids if isinstance(item, Solids)], projection)
        self._solids.draw_opaque(rows, projection, ("depth", "PLAIN"))

    def _draw_3d(self, drawing: Drawing3D, projection: Projection, target: Target, constants: Array) -> None:
        rows = solid_rows([item for item in drawing.items if isinstance(item, Solids)], projection)
        lines = [item for item in drawing.items if isinstance(item, Lines) and not item.on_top]
        _clear(drawing.background, gl.GL_DEPTH_BUFFER_BIT)
        shader = PLAIN_SHADER
        if drawing.look != "debug":
            lighting = Lighting(drawing, rows, projection)
            constants[9:], shader = lighting.constants, lighting.shader
            self._device.begin(constants)
            self._studio.prepare(lighting, projection)
            target.bind()
            self._studio.draw_ground(lighting, projection)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glDepthFunc(gl.GL_LEQUAL)
        for item in drawing.items:
            if isinstance(item, Floor) and drawing.look == "debug" and projection.eye_world[2] > 0:
                self._solids.draw_floor(item, drawing.background, rows)
        is_smoothed = target.is_multisampled and len(rows) > 0
        patches_px = covered_px(corners_world_of(rows), projection) if is_smoothed else np.empty((0, 4))
        with target.multisampling(self._device, patches_px) if is_smoothed else nullcontext():
            self._solids.draw_opaque(rows, projection, shader)
            gl.glDepthMask(False)
            blend_over()
            draw_lines(self._device, lines)
            self._solids.draw_translucent(rows, projection, shader)
            if is_smoothed:  # The lines once more, for where there are no solids.
                target.bind()
                draw_lines(self._device, lines)
        gl.glDisable(gl.GL_DEPTH_TEST)
        blend_over()
        draw_lines(self._device, [item for item in drawing.items if isinstance(item, Lines) and item.on_top])


def _slab(floor: Floor) -> Solids:
    half_sizes_m = np.array([(floor.half_size_m, floor.half_size_m, 1e-4)])
    return Solids("box", np.array([(*floor.center_world, -1e-4)]), half_sizes_m, np.ones((1, 4)))


def _clear(color: Color, other_buffers: int = 0) -> None:
    gl.glClearColor(*color[:3], 1.0)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT | other_buffers)


def _switch_off() -> None:
    for feature in (gl.GL_DEPTH_TEST, gl.GL_CULL_FACE, gl.GL_BLEND, gl.GL_SCISSOR_TEST, gl.GL_POLYGON_OFFSET_FILL):
        gl.glDisable(feature)
    gl.glDepthMask(True)
