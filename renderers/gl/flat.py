"""Discs, polygons, lines and pictures. Their shaders work out each pixel's coverage, so edges need no multisampling."""

from collections.abc import Sequence

import numpy as np

from ...sim.core.drawing import Discs, Lines, Picture, Polygons
from .resources import Device, Shader, gl

_DISC_SHADER, _POLYGON_SHADER = Shader(("disc",)), Shader(("polygon",))
_LINE_SHADER, _PICTURE_SHADER = Shader(("line",)), Shader(("picture",))


def draw_discs(device: Device, discs: Discs, *, as_balls: bool = False) -> None:
    """Draws a batch of discs in one call, flat or lit as balls."""
    rows = np.zeros((len(discs.centers_world), 8), np.float32)
    if len(rows):
        rows[:, :2], rows[:, 2], rows[:, 4:] = discs.centers_world, discs.radii_world, discs.colors
        device.draw(_DISC_SHADER.defining("BALL") if as_balls else _DISC_SHADER, rows, 6 * len(rows))


def draw_polygons(device: Device, polygons: Polygons) -> None:
    """Draws a batch of polygons in one call, with a row for each edge."""
    vertices = np.asarray(polygons.vertices_world, np.float32)
    if not vertices.size:
        return
    count, corners, _ = vertices.shape
    edges = np.zeros((count, corners, 12), np.float32)
    edges[..., :2], edges[:, :-1, 2:4], edges[:, -1, 2:4] = vertices, vertices[:, 1:], vertices[:, 0]
    edges[..., 4:6] = vertices.sum(axis=1, keepdims=True) / corners
    edges[..., 8:] = np.reshape(polygons.colors, (-1, 1, 4))
    device.draw(_POLYGON_SHADER, edges, 9 * count * corners)


def draw_lines(device: Device, batches: Sequence[Lines]) -> None:
    """Draws several batches of lines in one call, with a row for each point."""
    parts = []
    for lines in batches:
        points, colors = np.asarray(lines.points_world), np.asarray(lines.colors)
        if not points.size:
            continue
        rows = np.zeros((*points.shape[:2], 8), np.float32)
        rows[..., : points.shape[2]] = points
        rows[:, :-1, 3] = lines.width_px  # A width of 0 ends a polyline.
        rows[..., 4:] = colors[:, None] if colors.ndim == 2 else colors
        parts.append(rows.reshape(-1, 8))
    if parts:
        margin = np.zeros((1, 8), np.float32)  # The shader looks at each segment's neighbours.
        rows = np.concatenate([margin, *parts, margin])
        device.draw(_LINE_SHADER, rows, 6 * (len(rows) - 3))


class PicturePainter:
    """Draws pictures, each through the same texture."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._texture = device.pool.texture(gl.GL_NEAREST)

    def draw(self, picture: Picture, world_per_px: float) -> None:
        """Uploads and draws a picture. A smooth one that is shown much smaller than it is gets averaged."""
        rgba = np.ascontiguousarray(picture.rgba, np.uint8)
        height, width, channels = rgba.shape
        if channels != 4:
            raise ValueError(f"A picture needs four channels, not {channels}.")
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, width, height, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, rgba.ctypes.data
        )
        enlarging = shrinking = gl.GL_LINEAR if picture.is_smooth else gl.GL_NEAREST
        shown_width_px = (picture.rect_world[2] - picture.rect_world[0]) / world_per_px
        if picture.is_smooth and shown_width_px < width / 2:
            gl.glGenerateMipmap(gl.GL_TEXTURE_2D)
            shrinking = gl.GL_LINEAR_MIPMAP_LINEAR
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MAG_FILTER, enlarging)
        gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, shrinking)
        self._device.draw(_PICTURE_SHADER, np.array([*picture.rect_world, picture.opacity, 0, 0, 0]), 6)
