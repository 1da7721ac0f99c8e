"""The set of a flat scene in the studio look: the wall and the floor, their shadows, and the sides of its solids."""

from contextlib import nullcontext

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Board, Discs, Drawing2D
from ...sim.core.drawing.projection import Projection
from ..relief import SHADOW_SLANT, SHADOW_TINT, Relief
from .cells import touched_cells
from .flat import draw_discs, draw_polygons
from .resources import Device, Shader, blend_over, gl
from .target import Target

_MASK_SIDE_PX = 400  # Shadows are soft, so a small picture of them will do.
_MOST_SHADING_BALLS = 12  # Smaller ones shade only the wall and, through its mask, the floor.
_SHADE_SHADER, _WALL_SHADER, _SIDE_SHADER = (
    Shader(("board/view", f"board/{name}"), (f"BALLS {_MOST_SHADING_BALLS}",)) for name in ("shade", "wall", "side")
)
_DAY_SHADOW_TINT = (0.76, 0.785, 0.85)


class BoardPainter:
    """Draws all of a board that lies behind its drawing's items."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._framebuffer = self._mask = 0

    def draw(self, drawing: Drawing2D, board: Board, projection: Projection, target: Target) -> None:
        """Fills the target, and leaves it bound."""
        relief = Relief(drawing, board, projection)
        view = _view_rows(relief)
        self._draw_mask(relief, view)
        target.bind()
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._mask)
        rows = np.concatenate([view, _wall_rows(drawing, board)])
        self._device.draw(_WALL_SHADER, rows, 6)
        self._device.draw(_WALL_SHADER.defining("FLOOR"), rows, 6)
        self._draw_sides(relief, view, projection, target)
        blend_over()
        draw_polygons(self._device, relief.frames)

    def draw_balls(self, balls: Discs, board: Board, projection: Projection) -> None:
        """Draws discs as lit balls. One that is sunk into the floor ends there."""
        floor_y_px = projection.to_pixel((0.0, min(rect[1] for rect in board.rects_world)))[1]
        width_px, height_px = map(int, projection.size_px)
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(0, 0, width_px, int(np.clip(floor_y_px + 2, 0, height_px)))
        draw_discs(self._device, balls, as_balls=True)
        gl.glDisable(gl.GL_SCISSOR_TEST)

    def _draw_mask(self, relief: Relief, view: Array) -> None:
        """Draws how much shadow, in red, and how much contact shading, in green, each part of the wall takes."""
        if not self._framebuffer:
            self._mask, size = self._device.pool.texture(gl.GL_LINEAR), (_MASK_SIDE_PX, _MASK_SIDE_PX)
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, *size, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, None)
            self._framebuffer = self._device.pool.make("Framebuffers")
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._framebuffer)
            gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, self._mask, 0)
        gl.glBindTexture(gl.GL_TEXTURE_2D, 0)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._framebuffer)
        gl.glViewport(0, 0, _MASK_SIDE_PX, _MASK_SIDE_PX)
        gl.glClearColor(0.0, 0.0, 0.0, 0.0)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendEquation(gl.GL_MAX)  # Shadows that overlap must not darken twice.
        casters = _casters(relief)
        self._device.draw(_SHADE_SHADER, np.concatenate([view.ravel(), casters.ravel()]), 6 * len(casters))
        gl.glDisable(gl.GL_BLEND)

    def _draw_sides(self, relief: Relief, view: Array, projection: Projection, target: Target) -> None:
        """Draws the prisms' sides, the opaque ones first, with the shadows that the largest balls cast on them."""
        sides = relief.sides()
        if not len(sides.colors):
            return
        side_rows = np.column_stack([sides.vertices_world[:, :2].reshape(-1, 4), sides.colors])
        side_rows = side_rows[np.argsort(-sides.colors[:, 3], kind="stable")]
        rows = np.concatenate([view.ravel(), side_rows.ravel()])
        cells = touched_cells(sides.vertices_world, projection)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glDepthFunc(gl.GL_LEQUAL)
        with target.multisampling(self._device, cells) if target.is_multisampled else nullcontext():
            blend_over()
            self._device.draw(_SIDE_SHADER, rows, 6 * len(side_rows))
        gl.glDisable(gl.GL_DEPTH_TEST)


def _view_rows(relief: Relief) -> Array:
    """The rows of board/view.glsl."""
    rows, balls = np.zeros((2 + _MOST_SHADING_BALLS, 4)), relief.balls
    rows[0] = *relief.eye_world, relief.distance_world, relief.depth_world
    rows[1] = *SHADOW_SLANT, relief.wall_scale, relief.floor_y_world
    largest = np.argsort(-balls.radii_world, kind="stable")[:_MOST_SHADING_BALLS]
    rows[2 : 2 + len(largest)] = np.column_stack([balls.centers_world, balls.radii_world, balls.colors[:, 3]])[largest]
    return rows


def _casters(relief: Relief) -> Array:
    """The rows of board/shade.glsl. A polygon with over four corners is cut into a fan."""
    balls = relief.balls
    spare = np.zeros((len(balls.colors), 2))
    parts = [np.column_stack([np.tile(balls.centers_world, 4), balls.radii_world, balls.colors[:, 3], spare])]
    for prisms in relief.prisms:
        count, corners, _ = prisms.vertices_world.shape
        for first in range(1, corners - 1, 2):
            quads = prisms.vertices_world[:, [0, first, first + 1, min(first + 2, corners - 1)]].reshape(count, 8)
            rows = np.column_stack([quads, np.zeros(count), prisms.colors[:, 3], np.zeros((count, 2))])
            parts.append(rows[(quads[:, 2:4] != quads[:, 4:6]).any(axis=1)])
    return np.concatenate(parts)


def _wall_rows(drawing: Drawing2D, board: Board) -> Array:
    """The rows of board/wall.glsl. On a transparent backdrop only the shade shows."""
    rects = np.array(board.rects_world)
    near, is_day = np.array(drawing.background[:3]), sum(drawing.background[:3]) > 1.5
    far = near * ((0.8, 0.83, 0.88) if is_day else (0.17, 0.2, 0.27))
    grid = 1.0
    if not drawing.surround[3]:
        near, far, grid = drawing.surround[:3], drawing.surround[:3], 0.0
    around = (*rects[:, :2].min(axis=0), *rects[:, 2:].max(axis=0))
    square_world = (rects[0, 2] - rects[0, 0]) / 16
    return np.array([around, (*near, grid), (*far, square_world), (*(_DAY_SHADOW_TINT if is_day else SHADOW_TINT), 0)])
