"""The light of the studio and paper looks: a sun with a shadow map, contact shading, and an endless floor and sky."""

import math

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Drawing3D, Floor
from ...sim.core.drawing.framing import camera_axes
from ...sim.core.drawing.projection import REFERENCE_HEIGHT_PX, Projection
from .cells import rectangles_px, touched_cells
from .crowding import crowding_among_many, crowding_volume
from .resources import Device, Shader, gl
from .solid_table import MANY_SOLIDS, SolidTable
from .solids import SolidPainter
from .target import Target

_SUN_AXES = camera_axes(-48.0, 55.0)  # Over the left shoulder of a camera that stands towards -y.
_GROUND_FILES = ("light", "ground")
_MAP_PX = 1024
_SHARP_MAP_PX = 1536  # A shadow that is not softened shows its texels, so they must be about as small as a pixel.
_COARSEST_TEXEL_PX = 4.0  # At the camera's target. A scene too wide for that has shadows only around there.
_UNSEEN_TEXEL_PX = 5.0  # Among many solids, the shadows on them are not softened if their texels are this small.
_NO_FLOOR_Z_M = -1e4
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
        shader: The program for solids.
        map_px: The side of the shadow map.
        has_floor_and_sky: Whether those fill the picture behind the solids.
        reach_m: How far from a solid its contact shading reaches.
    """

    def __init__(self, drawing: Drawing3D, floor: Floor | None, table: SolidTable, projection: Projection) -> None:
        self.drawing, self.floor = drawing, floor
        is_above_floor = floor is not None and projection.eye_world[2] > floor.height_m
        self.has_floor_and_sky = is_above_floor and _shows_floor(drawing)
        square_m = floor.square_m if floor else 50 * projection.world_per_px
        defines, texel_m, self.map_px = [], _TEXEL * square_m, _MAP_PX
        if drawing.is_fine:
            defines.append("FINE")
        elif table.is_mesh().any():  # Meshes have finer parts, and a sharp shadow makes up for their cost.
            defines.append("SHARP")
            texel_m = min(texel_m / 2, _doubled_up_to(texel_m / 16, 0.8 * _reference_px_m(projection)))
            self.map_px = _SHARP_MAP_PX
        defines.insert(0, f"SUN_MAP_PX {self.map_px}.0")
        self.casters = table.casters()
        self.corners_world = self.casters.corners_world()
        self.reach_m = _CONTACT_REACH * square_m
        self.constants = np.zeros((7, 4), np.float32)
        region_world = self._aim_sun(texel_m, projection)
        if len(self.casters.rows) > MANY_SOLIDS:
            self.crowding, low_world, size_m = crowding_among_many(self.casters, self.reach_m, region_world, projection)
            if not self.crowding.any():
                defines.append("UNCROWDED")
            nearest_px_m = self.casters.distances_m(projection).min() / projection.focal_px
            nearest_px_m *= projection.size_px[1] / REFERENCE_HEIGHT_PX
            if not drawing.is_fine and self.constants[4, 3] < _UNSEEN_TEXEL_PX * nearest_px_m:
                defines.append("DISTANT")
        else:
            self.crowding, low_world, size_m = crowding_volume(
                self.casters, self.reach_m, region_world, is_coarse="SHARP" in defines
            )
        self.shader = Shader(("material", "place", "light", "studio"), tuple(defines))
        self.constants[5] = (*low_world, self.reach_m)
        self.constants[6] = (*size_m, floor.height_m if floor else _NO_FLOOR_Z_M)

    def _aim_sun(self, finest_m: float, projection: Projection) -> tuple[Array, Array] | None:
        """Fits the shadow map around the casters. If it holds only some, returns the corners of that region.

        Its texels keep their size and place in the world, so that the edges of still shadows do not crawl.
        """
        axes = _SUN_AXES * (1, -1, -1)  # Mirrored as the camera's picture is, so that the same faces are culled.
        points = self.corners_world.reshape(-1, 3) @ axes if len(self.corners_world) else np.zeros((1, 3))
        low, high = points.min(axis=0), points.max(axis=0)
        texel_m = _doubled_up_to(finest_m, 1.05 * (high - low).max() / self.map_px)
        coarsest_px = _COARSEST_TEXEL_PX / (2 if len(self.corners_world) > MANY_SOLIDS else 1)  # Those are small.
        coarsest_m = _doubled_up_to(finest_m, coarsest_px * _reference_px_m(projection))
        middle, region_world = (low + high) / 2, None
        if texel_m > coarsest_m:
            distance_m = projection.world_per_px * projection.focal_px
            target_world = projection.eye_world + distance_m * projection.view_from_world[2]
            texel_m, middle = coarsest_m, target_world @ axes
            region_world = target_world - texel_m * self.map_px / 4, target_world + texel_m * self.map_px / 4
        side_m, middle = texel_m * self.map_px, np.round(middle / texel_m) * texel_m
        self.constants[:3, :3], self.constants[3] = axes / side_m, (*(0.5 - middle / side_m), 1.0)
        self.constants[4] = (*_SUN_AXES[:, 2], texel_m)
        return region_world


def _reference_px_m(projection: Projection) -> float:
    """The size at the camera's target of a pixel of a picture 720 high."""
    return projection.world_per_px * projection.size_px[1] / REFERENCE_HEIGHT_PX


def _doubled_up_to(size: float, least: float) -> float:
    """The size, doubled as often as it takes to reach `least`."""
    return size * 2 ** math.ceil(math.log2(max(least / size, 1.0)))


class StudioPainter:
    """Draws the shadow map and the ground of the studio and paper looks."""

    def __init__(self, device: Device, solids: SolidPainter) -> None:
        self._device, self._solids = device, solids
        self._framebuffer = self._sun_depths = self._crowding = self._map_px = 0
        self._kept_floor: Target | None = None
        self._kept_floor_key = self._last_floor_key = None

    def prepare(self, lighting: Lighting, projection: Projection) -> None:
        """Draws the shadow map and uploads the volume. It leaves its own framebuffer bound."""
        if not self._framebuffer:
            self._allocate()
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._framebuffer)
        if lighting.map_px != self._map_px:
            self._resize_map(lighting.map_px)
        gl.glViewport(0, 0, self._map_px, self._map_px)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glDepthFunc(gl.GL_LEQUAL)
        self._solids.draw_opaque(lighting.casters, projection, lighting.shader.defining("DEPTH"), in_color=False)
        gl.glDisable(gl.GL_DEPTH_TEST)
        gl.glActiveTexture(gl.GL_TEXTURE3)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._sun_depths)
        gl.glActiveTexture(gl.GL_TEXTURE4)
        gl.glBindTexture(gl.GL_TEXTURE_3D, self._crowding)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        size, voxels = lighting.crowding.shape[::-1], lighting.crowding.ctypes.data
        gl.glTexImage3D(gl.GL_TEXTURE_3D, 0, gl.GL_R8, *size, 0, gl.GL_RED, gl.GL_UNSIGNED_BYTE, voxels)
        gl.glActiveTexture(gl.GL_TEXTURE0)

    def draw_ground(self, lighting: Lighting, projection: Projection, target: Target, open_cells: Array) -> None:
        """Draws the floor and the sky in some cells. On paper and on a transparent backdrop, only the shade shows."""
        floor = lighting.floor
        if floor is None or projection.eye_world[2] <= floor.height_m:
            return
        shader, rows = Shader(_GROUND_FILES, lighting.shader.defines), _ground_rows(lighting.drawing, floor)
        if lighting.has_floor_and_sky:
            view = projection.clip_from_world.tobytes(), projection.size_px
            key = rows.tobytes(), floor.height_m, lighting.drawing.is_fine, view
            self._draw_floor(key, shader.defining("FLOOR"), rows, target, open_cells)
        if not len(lighting.corners_world):
            return
        # Only the pixels near a solid or in its shadow pay for looking them up.
        corners = lighting.corners_world
        shadows = corners - (corners[..., 2:] - floor.height_m) * _SUN_AXES[:, 2] / _SUN_AXES[2, 2]
        # In a wide scene the texels are large, and a shadow's soft edge reaches further.
        blur_m = max(lighting.reach_m / 3, (4.5 if lighting.drawing.is_fine else 2.0) * lighting.constants[4, 3])
        low = np.minimum(corners.min(axis=1) - lighting.reach_m, shadows.min(axis=1) - blur_m)
        high = np.maximum(corners.max(axis=1) + lighting.reach_m, shadows.max(axis=1) + blur_m)
        around = np.stack([low, high, np.where((1, 0, 0), low, high), np.where((1, 0, 0), high, low)], axis=1)
        around[..., 2] = floor.height_m
        patches_px = rectangles_px(touched_cells(around, projection) & open_cells)
        rows[1] = 1.0  # The shade alone, as a factor for what is there.
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendEquation(gl.GL_FUNC_ADD)
        gl.glBlendFunc(gl.GL_ZERO, gl.GL_SRC_COLOR)
        self._device.draw(shader.defining("SHADE"), np.concatenate([rows, patches_px]), 6 * len(patches_px))
        gl.glDisable(gl.GL_BLEND)

    def draw_ground_behind(self, lighting: Lighting, projection: Projection) -> None:
        """Draws what `draw_ground` would, but behind the layer that `Target.multisampling_layer` left."""
        floor, drawing = lighting.floor, lighting.drawing
        shader, rows = Shader(_GROUND_FILES, lighting.shader.defines), _ground_rows(drawing, floor)
        if floor is not None and projection.eye_world[2] > floor.height_m:
            shader = shader.defining("SHADE")
            if _shows_floor(drawing):
                shader = shader.defining("FLOOR")
        else:
            rows[1] = drawing.background
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendFunc(gl.GL_ONE_MINUS_DST_ALPHA, gl.GL_ONE)
        self._device.draw(shader, np.vstack([rows, (0, 0, *projection.size_px)]), 6)
        gl.glDisable(gl.GL_BLEND)

    def delete(self) -> None:
        """Frees the GL objects that are not the device's."""
        if self._kept_floor:
            self._kept_floor.delete()

    def _draw_floor(self, key: object, shader: Shader, rows: Array, target: Target, open_cells: Array) -> None:
        """Draws the unshaded floor and the sky. Once the same `key` comes twice running, they are kept and copied."""
        if key == self._last_floor_key and key != self._kept_floor_key:
            self._kept_floor = self._kept_floor or Target(*target.size_px)
            self._kept_floor.resize(*target.size_px)
            self._kept_floor.bind()
            self._device.draw(shader, np.vstack([rows, (0, 0, *target.size_px)]), 6)
            self._kept_floor_key = key
        self._last_floor_key = key
        if self._kept_floor and key == self._kept_floor_key:
            target.copy_from(self._kept_floor)
        else:
            open_px = np.array([(0, 0, *target.size_px)]) if open_cells.all() else rectangles_px(open_cells)
            self._device.draw(shader, np.concatenate([rows, open_px]), 6 * len(open_px))

    def _resize_map(self, side_px: int) -> None:
        self._map_px, flat, size = side_px, gl.GL_TEXTURE_2D, (side_px, side_px)
        gl.glBindTexture(flat, self._sun_depths)
        gl.glTexImage2D(flat, 0, gl.GL_DEPTH_COMPONENT16, *size, 0, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT, None)
        gl.glBindTexture(flat, 0)

    def _allocate(self) -> None:
        """Makes the shadow map with its framebuffer, and the texture for the volume."""
        pool, flat, volume = self._device.pool, gl.GL_TEXTURE_2D, gl.GL_TEXTURE_3D
        self._sun_depths = pool.texture(gl.GL_LINEAR)
        gl.glTexParameteri(flat, gl.GL_TEXTURE_COMPARE_MODE, gl.GL_COMPARE_REF_TO_TEXTURE)
        # Beyond the map there is no shadow.
        gl.glTexParameterfv(flat, gl.GL_TEXTURE_BORDER_COLOR, (gl.GLfloat * 4)(1.0, 1.0, 1.0, 1.0))
        for name in (gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T):
            gl.glTexParameteri(flat, name, gl.GL_CLAMP_TO_BORDER)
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


def _shows_floor(drawing: Drawing3D) -> bool:
    """Whether the floor and the sky are drawn, and not only the shade on the backdrop."""
    return drawing.look == "studio" and drawing.background[3] > 0


def _ground_rows(drawing: Drawing3D, floor: Floor | None) -> Array:
    """The rows of ground.glsl that come before its rectangles."""
    rows = np.zeros((7, 4), np.float32)
    if floor is not None:
        rows[0] = (*floor.center_world, floor.half_size_m, floor.square_m)
    if not _shows_floor(drawing):
        rows[1], rows[5:, :3] = drawing.background, _PAPER_SHADE
    elif sum(drawing.background[:3]) > 1.5:
        rows[1:, :3] = *_DAY, *_DAY_SHADE
    else:
        rows[1:, :3] = *_NIGHT, *_NIGHT_SHADE
    return rows
