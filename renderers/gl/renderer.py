"""Drawings to pixels, in the current GL 3.3 core context."""

import ctypes
import itertools
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Literal, assert_never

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
from ...sim.core.drawing.kinds import misplaced, sorted_3d
from ...sim.core.drawing.projection import HOME, REFERENCE_HEIGHT_PX, Box, Projection
from ...sim.core.view import Orbit
from ..relief import is_solid
from .board import BoardPainter
from .cells import Sight, cover_of, touched_cells
from .flat import PicturePainter, draw_discs, draw_lines, draw_polygons
from .labels import LabelPainter
from .resources import Device, Shader, blend_over, get_integer, gl
from .solid_table import MANY_SOLIDS, SolidTable, solid_table
from .solids import DEPTH_SHADER, PLAIN_SHADER, SolidPainter
from .studio import Lighting, StudioPainter
from .target import Target

__all__ = ["Renderer", "Target"]

Layer = Literal["scene", "labels"]

_FILL_SHADER = Shader(("fill",))
_FLOOR_LINE_SQUARES = 0.15  # A line no higher than this share of the floor's squares lies on the floor.
_MOSTLY_COVERED = 0.6  # Beyond this share of the picture, smoothing all of it is quicker than smoothing patches.


class Renderer:
    """Draws drawings into targets. The GL objects that it holds stay within a bound, however many it draws."""

    def __init__(self) -> None:
        self._device = Device()
        self._pictures = PicturePainter(self._device)
        self._board = BoardPainter(self._device)
        self._labels = LabelPainter(self._device)
        self._solids = SolidPainter(self._device)
        self._studio = StudioPainter(self._device, self._solids)

    def render(
        self,
        drawing: Drawing,
        target: Target,
        orbit: Orbit = HOME,
        covered: Sequence[Box] = (),
        *,
        layers: Sequence[Layer] = ("scene", "labels"),
    ) -> None:
        """Draws a drawing over the whole target, or only one of its `layers`. Labels keep clear of the `covered` boxes.

        Afterwards the framebuffer and viewport are as before, and depth, culling, blending and scissor are off.
        """
        framebuffer, viewport = get_integer(gl.GL_DRAW_FRAMEBUFFER_BINDING), (ctypes.c_int * 4)()
        gl.glGetIntegerv(gl.GL_VIEWPORT, viewport)
        projection = Projection(drawing, target.size_px, orbit)
        constants = np.zeros((16, 4), np.float32)
        constants[:4] = projection.clip_from_world.T
        constants[4] = (*target.size_px, target.size_px[1] / REFERENCE_HEIGHT_PX, projection.world_per_px)
        constants[5] = (*projection.eye_world, isinstance(drawing, Drawing3D))
        constants[6:9, :3] = projection.view_from_world
        try:
            _switch_off()
            target.bind()
            self._device.begin(constants)
            if "scene" in layers:
                self._draw_scene(drawing, projection, target, constants)
            _switch_off()
            blend_over()
            if "labels" in layers and any(isinstance(item, Label) for item in drawing.items):
                self._labels.draw(projection, covered)
        finally:
            _switch_off()
            gl.glBindVertexArray(0)
            gl.glUseProgram(0)
            self._solids.uploads.end_drawing()
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
            gl.glViewport(*viewport)

    def delete(self) -> None:
        """Frees its GL objects."""
        self._solids.uploads.delete()
        self._studio.delete()
        self._device.pool.delete()

    def _draw_scene(self, drawing: Drawing, projection: Projection, target: Target, constants: Array) -> None:
        """Draws all but the labels."""
        if isinstance(drawing, Drawing2D):
            self._draw_2d(drawing, projection, target)
        elif drawing.depth_range_m:
            self._draw_depth(drawing, projection, constants)
        else:
            self._draw_3d(drawing, projection, target, constants)

    def _draw_2d(self, drawing: Drawing2D, projection: Projection, target: Target) -> None:
        """Draws the grounds, and all items but the labels in their order."""
        if drawing.board:
            self._board.draw(drawing, drawing.board, projection, target)
        else:
            self._draw_sheet(drawing, projection)
        blend_over()
        for item in drawing.items:
            match item:
                case Discs() if drawing.board and is_solid(item):
                    self._board.draw_balls(item, drawing.board, projection)
                case Discs():
                    draw_discs(self._device, item)
                case Polygons():
                    draw_polygons(self._device, item)
                case Lines():
                    draw_lines(self._device, [item])
                case Picture():
                    self._pictures.draw(item, projection.world_per_px)
                case Label():
                    pass  # They go over everything, and `render` draws them together.
                case Solids() | Floor():
                    raise misplaced(item)
                case _:
                    assert_never(item)

    def _draw_sheet(self, drawing: Drawing2D, projection: Projection) -> None:
        """Draws the surround and the background, and leaves the scissor around the bounds."""
        corners_px = np.round(projection.to_pixel(np.reshape(drawing.bounds_world, (2, 2))))
        (left, bottom), (right, top) = np.clip(corners_px, 0, projection.size_px).astype(int).tolist()
        _clear(drawing.surround)
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(left, top, right - left, bottom - top)
        # Mesa clears part of a picture far more slowly than it fills a rectangle.
        self._device.draw(_FILL_SHADER, np.array([*drawing.background[:3], 1.0]), 6)

    def _draw_depth(self, drawing: Drawing3D, projection: Projection, constants: Array) -> None:
        """Draws the opaque scenery and bodies in grey, by their distance."""
        items = sorted_3d(item for item in drawing.items if item.role != "overlay")
        constants[13, :2] = drawing.depth_range_m
        self._device.begin(constants)
        _clear((0.0, 0.0, 0.0, 1.0), gl.GL_DEPTH_BUFFER_BIT)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glDepthFunc(gl.GL_LEQUAL)
        table = solid_table([*map(_slab, items.floors), *items.solids], projection)
        self._solids.draw_opaque(table, projection, DEPTH_SHADER, in_color=False)

    def _draw_3d(self, drawing: Drawing3D, projection: Projection, target: Target, constants: Array) -> None:
        """Draws the ground, and all items but the labels, in the drawing's look."""
        items = sorted_3d(drawing.items)
        floor = items.floors[0] if items.floors else None
        table = solid_table(items.solids, projection, may_simplify=drawing.look == "studio" and not drawing.is_fine)
        lighting, shader = None, PLAIN_SHADER
        if drawing.look != "debug":
            lighting = Lighting(drawing, floor, table, projection)
            constants[9:], shader = lighting.constants, lighting.shader
            self._device.begin(constants)
            self._studio.prepare(lighting, projection)
            target.bind()
        gl.glDepthFunc(gl.GL_LEQUAL)
        # The debug look's floor may hide a block. In the others, the ground is behind all solids.
        cover = cover_of(table, projection) if lighting else None
        sights = cover.sights if cover and target.is_multisampled else [Sight(table)]

        def draw_solids_and_lines(lines: Sequence[Lines], *, is_on_opaque: bool) -> None:
            self._draw_sights(sights, projection, shader)
            gl.glDepthMask(False)
            blend_over(is_on_opaque=is_on_opaque)
            draw_lines(self._device, lines)
            self._solids.draw_translucent(table, projection, shader, floor_z_m=floor.height_m if floor else 0.0)

        touched, copied_share = None, 0.0
        if target.is_multisampled and len(table.rows):
            touched = touched_cells(table.corners_world(), projection)
            copied_share = (touched & cover.open_cells if cover else touched).mean()
        if lighting and copied_share > _MOSTLY_COVERED:
            # The solids come first, so that the ground that they hide is never shaded, nor copied to the samples.
            gl.glEnable(gl.GL_DEPTH_TEST)
            with target.multisampling_layer(self._device):
                draw_solids_and_lines(items.lines, is_on_opaque=False)
            self._studio.draw_ground_behind(lighting, projection)
        else:
            needs_depths = not cover or touched is None  # Else only the samples have any.
            if needs_depths:
                gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
            if not (lighting and lighting.has_floor_and_sky):
                _clear(drawing.background)
            if lighting and cover:
                self._studio.draw_ground(lighting, projection, target, cover.open_cells)
            else:
                self._draw_debug_ground(drawing, items.floors, table, projection)
            lines = items.lines
            if lighting and floor and len(table.rows) > MANY_SOLIDS:
                lines = self._draw_floor_lines(lines, floor)
            gl.glEnable(gl.GL_DEPTH_TEST)
            with nullcontext() if touched is None else target.multisampling(self._device, touched, cover):
                draw_solids_and_lines(lines, is_on_opaque=True)
                if touched is not None:  # The lines once more, for where there are no solids.
                    target.bind()
                    if not needs_depths:
                        gl.glDisable(gl.GL_DEPTH_TEST)
                    draw_lines(self._device, lines)
        gl.glDisable(gl.GL_DEPTH_TEST)
        blend_over()
        draw_lines(self._device, items.lines_on_top)

    def _draw_sights(self, sights: Sequence[Sight], projection: Projection, shader: Shader) -> None:
        """Draws the opaque solids of each, within its window."""
        for table, window, is_first in sights:
            if window:
                gl.glEnable(gl.GL_SCISSOR_TEST)
                gl.glScissor(*window)
            if is_first:
                gl.glDepthFunc(gl.GL_ALWAYS)
            self._solids.draw_opaque(table, projection, shader)
            gl.glDepthFunc(gl.GL_LEQUAL)
            gl.glDisable(gl.GL_SCISSOR_TEST)

    def _draw_floor_lines(self, batches: Sequence[Lines], floor: Floor) -> list[Lines]:
        """Draws the lines that lie on the floor, and returns the rest. They hide no solid, so one pass will do."""
        top_m = floor.height_m + _FLOOR_LINE_SQUARES * floor.square_m
        is_low = [np.asarray(lines.points_world)[..., 2:].max(initial=-np.inf) <= top_m for lines in batches]
        blend_over()
        draw_lines(self._device, list(itertools.compress(batches, is_low)))
        gl.glDisable(gl.GL_BLEND)
        return [lines for lines, is_drawn in zip(batches, is_low, strict=True) if not is_drawn]

    def _draw_debug_ground(
        self, drawing: Drawing3D, floors: Sequence[Floor], table: SolidTable, projection: Projection
    ) -> None:
        """Draws the floors that the camera is above, and the sky unless the backdrop is transparent."""
        gl.glEnable(gl.GL_DEPTH_TEST)
        sky = drawing.sky if drawing.background[3] else None
        for floor in floors:
            if projection.eye_world[2] > floor.height_m:
                self._solids.draw_floor(floor, drawing.background, table, has_sky=sky is not None)
        if sky is not None:
            self._solids.draw_sky(sky)


def _slab(floor: Floor) -> Solids:
    """A thin box whose top is the floor."""
    position_world = np.array([(*floor.center_world, floor.height_m - 1e-4)])
    return Solids("box", position_world, half_sizes_m=np.array([(*floor.half_sizes_m, 1e-4)]), colors=np.ones((1, 4)))


def _clear(color: Color, other_buffers: int = 0) -> None:
    """Fills the picture with an opaque colour, and clears any other buffers named."""
    gl.glClearColor(*color[:3], 1.0)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT | other_buffers)


def _switch_off() -> None:
    """Puts GL's tests and blending back to their defaults."""
    for feature in (gl.GL_DEPTH_TEST, gl.GL_CULL_FACE, gl.GL_BLEND, gl.GL_SCISSOR_TEST, gl.GL_POLYGON_OFFSET_FILL):
        gl.glDisable(feature)
    gl.glDepthMask(True)
