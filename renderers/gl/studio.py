"""The light of the studio and paper looks: a sun with a shadow map, contact shading, and an endless floor and sky."""

import math

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Drawing3D, Floor
from ...sim.core.drawing.framing import camera_axes
from ...sim.core.drawing.projection import Projection
from .resources import Device, gl
from .solids import Shader, SolidPainter, casters_of, corners_world_of, covered_px

_SUN_AXES = camera_axes(-48.0, 55.0)  # Over the left shoulder of a camera that stands towards -y.
_MAP_PX = 1024
_MOST_VOXELS = 96
# The shadow map's texel, and the reach of contact shading, in squares of the floor.
_TEXEL, _CONTACT_REACH = 0.028, 0.42
# The floor where it is lit and far from there, the horizon, and the top of the sky.
_NIGHT = (0.35, 0.395, 0.5), (0.07, 0.09, 0.15), (0.17, 0.21, 0.32), (0.055, 0.07, 0.125)
_DAY = (0.985, 0.98, 0.97), (0.8, 0.83, 0.88), (0.93, 0.95, 0.98), (0.62, 0.75, 0.92)
# What a shadow, and a solid close by, leave of the floor's colour.
_NIGHT_SHADE = (0.56, 0.58, 0.66), (0.42, 0.42, 0.47)
_DAY_SHADE = (0.8, 0.82, 0.87), (0.62, 0.62, 0.66)
_PAPER_SHADE = (1.0, 1.0, 1.0), (0.8, 0.8, 0.82)  # A long shadow would end at the figure's invisible edge.


class Lighting:
    """Where a drawing's shadows and contact shading lie.

    Attributes:
        constants: The last seven rows of the block `Frame` of common.glsl.
        crowding: A (z, y, x) volume: the share of the space around each voxel that solids fill.
    """

    def __init__(self, drawing: Drawing3D, rows: Array, projection: Projection) -> None:
        self.drawing = drawing
        self.floor = next((item for item in drawing.items if isinstance(item, Floor)), None)
        self.shader: Shader = "light,studio", f"SUN_MAP_PX {_MAP_PX}.0" + ",FINE" * drawing.is_fine
        self.casters = casters_of(rows)
        self.corners_world = corners_world_of(self.casters)
        square_m = self.floor.square_m if self.floor else 50 * projection.world_per_px
        self.reach_m = _CONTACT_REACH * square_m
        self.constants = np.zeros((7, 4), np.float32)
        corners_world = self.corners_world if len(self.casters) else np.zeros((1, 8, 3))
        self._aim_sun(corners_world.reshape(-1, 3), _TEXEL * square_m)
        self.crowding = self._crowd(corners_world)

    def _aim_sun(self, points_world: Array, finest_m: float) -> None:
        """The map's texels keep their size and place in the world, so that the edges of still shadows do not crawl."""
        axes = _SUN_AXES * (1, -1, -1)  # Mirrored as the camera's picture is, so that the same faces are culled.
        points = points_world @ axes
        low, high = points.min(axis=0), points.max(axis=0)
        doublings = math.ceil(math.log2(max(1.05 * (high - low).max() / (_MAP_PX * finest_m), 1.0)))
        texel_m = finest_m * 2**doublings
        side_m, middle = texel_m * _MAP_PX, np.round((low + high) / 2 / texel_m) * texel_m
        self.constants[:3, :3], self.constants[3] = axes / side_m, (*(0.5 - middle / side_m), 1.0)
        self.constants[4] = (*_SUN_AXES[:, 2], texel_m)

    def _crowd(self, corners_world: Array) -> Array:
        """Each solid counts as an upright box. A blurred box is a product of three curves, so the sum is quick."""
        centers, halves, reach_m = corners_world.mean(axis=1), corners_world.std(axis=1), self.reach_m
        low, high = (centers - halves).min(axis=0) - reach_m, (centers + halves).max(axis=0) + reach_m
        voxel_m = reach_m / 2.5 * np.ceil((high - low) / (reach_m / 2.5) / _MOST_VOXELS)
        low = (np.floor(low / voxel_m) - 1) * voxel_m  # The outer voxels are empty, and stand for all beyond.
        counts = np.ceil((high - low) / voxel_m).astype(int) + 1
        self.constants[5], self.constants[6, :3] = (*low, reach_m), counts * voxel_m
        curves = []
        for axis, count in enumerate(counts):
            offsets = low[axis] + (np.arange(count) + 0.5) * voxel_m[axis] - centers[:, axis, None]
            ends = np.clip((offsets + np.multiply.outer((1, -1), halves[:, axis, None])) / reach_m, -1, 1)
            curves.append(np.subtract(*np.sin(ends * np.pi / 2), dtype=np.float32) / 2)
        x, y, z = curves
        filled = (z[:, :, None] * y[:, None]).reshape(len(x), -1).T @ x
        return (np.minimum(filled, 1) * 255).astype(np.uint8).reshape(counts[::-1])


class StudioPainter:
    def __init__(self, device: Device, solids: SolidPainter) -> None:
        self._device, self._solids = device, solids
        self._framebuffer = self._sun_depths = self._crowding = 0

    def prepare(self, lighting: Lighting, projection: Projection) -> None:
        """Draws the shadow map and uploads the volume. It leaves its own framebuffer bound."""
        if not self._framebuffer:
            self._allocate()
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._framebuffer)
        gl.glViewport(0, 0, _MAP_PX, _MAP_PX)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glDepthFunc(gl.GL_LEQUAL)
        self._solids.draw_opaque(lighting.casters, projection, ("light,studio", f"{lighting.shader[1]},DEPTH"))
        gl.glDisable(gl.GL_DEPTH_TEST)
        gl.glActiveTexture(gl.GL_TEXTURE3)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._sun_depths)
        gl.glActiveTexture(gl.GL_TEXTURE4)
        gl.glBindTexture(gl.GL_TEXTURE_3D, self._crowding)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        size, voxels = lighting.crowding.shape[::-1], lighting.crowding.ctypes.data
        gl.glTexImage3D(gl.GL_TEXTURE_3D, 0, gl.GL_R8, *size, 0, gl.GL_RED, gl.GL_UNSIGNED_BYTE, voxels)
        gl.glActiveTexture(gl.GL_TEXTURE0)

    def draw_ground(self, lighting: Lighting, projection: Projection) -> None:
        """On paper and on a transparent backdrop, the floor shows only in the shade around what stands on it."""
        floor, drawing = lighting.floor, lighting.drawing
        if floor is None or projection.eye_world[2] <= 0:
            return
        rows = np.zeros((6, 4), np.float32)
        rows[0] = (*floor.center_world, floor.half_size_m, floor.square_m)
        shade = _PAPER_SHADE
        if drawing.look == "studio" and drawing.background[3]:
            colors, shade = (_DAY, _DAY_SHADE) if sum(drawing.background[:3]) > 1.5 else (_NIGHT, _NIGHT_SHADE)
            rows[1:5, :3], rows[5, 2:] = colors, projection.size_px
            self._device.draw("light,ground", rows, 6, lighting.shader[1])
        if not len(lighting.casters):
            return
        # Only the pixels near a solid or in its shadow pay for looking them up.
        corners = lighting.corners_world
        shadows = corners - corners[..., 2:] * _SUN_AXES[:, 2] / _SUN_AXES[2, 2]
        low = np.minimum(corners.min(axis=1) - lighting.reach_m, shadows.min(axis=1) - lighting.reach_m / 3)
        high = np.maximum(corners.max(axis=1) + lighting.reach_m, shadows.max(axis=1) + lighting.reach_m / 3)
        around = np.stack([low, high, np.where((1, 0, 0), low, high), np.where((1, 0, 0), high, low)], axis=1)
        patches_px = covered_px(around * (1, 1, 0), projection)
        rows[1:3, :3] = shade
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendEquation(gl.GL_FUNC_ADD)
        gl.glBlendFunc(gl.GL_ZERO, gl.GL_SRC_COLOR)
        defines = f"{lighting.shader[1]},SHADE"
        self._device.draw("light,ground", np.concatenate([rows[:5], patches_px]), 6 * len(patches_px), defines)
        gl.glDisable(gl.GL_BLEND)

    def _allocate(self) -> None:
        pool, flat, volume = self._device.pool, gl.GL_TEXTURE_2D, gl.GL_TEXTURE_3D
        self._sun_depths, size = pool.texture(gl.GL_LINEAR), (_MAP_PX, _MAP_PX)
        gl.glTexImage2D(flat, 0, gl.GL_DEPTH_COMPONENT32F, *size, 0, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT, None)
        gl.glTexParameteri(flat, gl.GL_TEXTURE_COMPARE_MODE, gl.GL_COMPARE_REF_TO_TEXTURE)
        gl.glBindTexture(flat, 0)
        self._framebuffer = pool.make("Framebuffers")
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._framebuffer)
        gl.glFramebufferTexture2D(gl.GL_FRAMEBUFFER, gl.GL_DEPTH_ATTACHMENT, flat, self._sun_depths, 0)
        gl.glDrawBuffer(gl.GL_NONE)
        gl.glReadBuffer(gl.GL_NONE)
        self._crowding = pool.make("Textures")
        gl.glBindTexture(volume, self._crowding)
        gl.glTexParameteri(volume, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR)
        for name in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T, gl.GL_TEXTURE_WRAP_R):
            gl.glTexParameteri(volume, name, gl.GL_CLAMP_TO_EDGE)
