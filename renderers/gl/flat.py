"""Discs, polygons, lines and pictures. Their shaders work out each pixel's coverage, so edges need no multisampling."""

from collections.abc import Sequence

import numpy as np

from ...sim.core.drawing import Discs, Lines, Picture, Polygons
from .resources import Device, gl


def draw_discs(device: Device, discs: Discs) -> None:
    rows = np.zeros((len(discs.centers_world), 8), np.float32)
    if len(rows):
        rows[:, :2], rows[:, 2], rows[:, 4:] = discs.centers_world, discs.radii_world, discs.colors
        device.draw("disc", rows, 6 * len(rows))


def draw_polygons(device: Device, polygons: Polygons) -> None:
    vertices = np.asarray(polygons.vertices_world, np.float32)
    if not vertices.size:
        return
    count, corners, _ = vertices.shape
    edges = np.zeros((count, corners, 12), np.float32)
    edges[..., :2], edges[:, :-1, 2:4], edges[:, -1, 2:4] = vertices, vertices[:, 1:], vertices[:, 0]
    edges[..., 4:6] = vertices.sum(axis=1, keepdims=True) / corners
    edges[..., 8:] = np.reshape(polygons.colors, (-1, 1, 4))
    device.draw("polygon", edges, 9 * count * corners)


def draw_lines(device: Device, batches: Sequence[Lines]) -> None:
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
        device.draw("line", rows, 6 * (len(rows) - 3))


class PicturePainter:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._texture = device.pool.texture(gl.GL_NEAREST)

    def draw(self, picture: Picture) -> None:
        rgba = np.ascontiguousarray(picture.rgba, np.uint8)
        height, width, channels = rgba.shape
        if channels != 4:
            raise ValueError(f"A picture needs four channels, not {channels}.")
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D, 0, gl.GL_RGBA8, width, height, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, rgba.ctypes.data
        )
        self._device.draw("picture", np.array([*picture.rect_world, picture.opacity, 0, 0, 0]), 6)
