"""Draws solids, the sky, and the debug look's floor with the shadows on it."""

import itertools

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Color, Floor
from ...sim.core.drawing.projection import Projection
from ...sim.core.drawing.surfaces import Texture
from . import meshes, solid_table
from .resources import Device, Shader, gl
from .solid_table import (
    ALPHA,
    COLOR,
    HALF_SIZES,
    HALF_X,
    HALF_Z,
    HEIGHT,
    KEY,
    SHAPE,
    SHAPE_CODES,
    SolidTable,
    material_row,
)
from .uploads import Geometry, Uploads, upload_geometry

PLAIN_SHADER = Shader(("material", "place", "solid"))
DEPTH_SHADER = Shader(("material", "place", "depth"))
_FLOOR_SHADER = Shader(("material", "floor"))
_SHADOW_SHADER = Shader(("shadow",))
_SILHOUETTE_SHADER = Shader(("material", "place", "silhouette"))
_SKY_SHADER = Shader(("sky",))


class SolidPainter:
    """Draws the solids of a table with a given shader, one call for each stretch of rows that share a key."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._primitives: dict[int, Geometry] = {}
        self.uploads = Uploads()

    def draw_opaque(self, table: SolidTable, projection: Projection, shader: Shader, *, in_color: bool = True) -> None:
        """Draws the opaque solids. Textures are left out unless it is `in_color`."""
        table = table.opaque()
        table.rows[:, ALPHA] = 1.0
        # Front to back within a key, so that hidden pixels are never shaded.
        keys = table.rows[:, KEY].astype(int)
        criteria = [table.distances_m(projection), keys]
        if len(table.surfaces) > 1:  # Textures are dear to shade, and large things mostly lie behind small ones.
            largest_m = np.zeros(keys.max(initial=0) + 1)
            np.maximum.at(largest_m, keys, table.rows[:, HALF_SIZES].max(axis=1))
            criteria.append(largest_m[keys])
        order = np.lexsort(criteria)
        self._draw(table.rows[order], table, shader, in_color=in_color)

    def draw_translucent(self, table: SolidTable, projection: Projection, shader: Shader, floor_z_m: float) -> None:
        """Draws the other solids from back to front, over what is there."""
        table = table.translucent()
        rows = table.rows
        if not len(rows):
            return
        # Markings on the floor lie under everything else, wherever their centres are.
        is_standing = rows[:, HEIGHT] + rows[:, HALF_Z] - floor_z_m > 0.25 * rows[:, HALF_X]
        gl.glEnable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glPolygonOffset(-0.5, -4.0)  # A ghost wins against a face that it shares with a solid.
        order = np.lexsort((-table.distances_m(projection), is_standing))
        self._draw(rows[order], table, shader.defining("GLASS"), in_color=True)
        gl.glDisable(gl.GL_POLYGON_OFFSET_FILL)

    def draw_sky(self, sky: Texture) -> None:
        """Fills whatever the depth test finds empty."""
        self.uploads.bind(sky)
        self._device.draw(_SKY_SHADER, np.zeros(4), 6)

    def draw_floor(self, floor: Floor, background: Color, table: SolidTable, *, has_sky: bool) -> None:
        """Draws the debug look's floor, and the shadows that the table's solids cast on it."""
        rectangle = (*floor.center_world, *floor.half_sizes_m)
        rows = [rectangle, (floor.height_m, floor.square_m, 0.0, 0.0), *floor.colors, background]
        shader = _FLOOR_SHADER.defining("BEFORE_SKY") if has_sky else _FLOOR_SHADER
        if floor.material is not None:
            rows.insert(0, material_row(floor.material))
            shader = shader.defining(self.uploads.bind(floor.material.texture))
        gl.glEnable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glPolygonOffset(1.0, 4.0)
        self._device.draw(shader, np.array(rows, np.float32), 6)
        gl.glDisable(gl.GL_POLYGON_OFFSET_FILL)
        casters = table.casters()
        if len(casters.rows):
            self._draw_shadows(casters, rectangle, floor.height_m)

    def _draw_shadows(self, casters: SolidTable, rectangle: tuple[float, ...], floor_z_m: float) -> None:
        """Darkens a rectangle of floor under the casters.

        Shadows that overlap must not darken twice. So the first pass keeps the least light in the alpha channel;
        the second multiplies the colour by it and sets it back to 1.
        """
        rows, is_mesh = casters.rows.copy(), casters.is_mesh()
        rows[:, COLOR], rows[:, KEY] = rectangle, floor_z_m
        gl.glDisable(gl.GL_DEPTH_TEST)
        gl.glEnable(gl.GL_BLEND)
        gl.glBlendEquation(gl.GL_MIN)
        primitives = rows[~is_mesh]
        self._device.draw(_SHADOW_SHADER.defining("MEASURE"), primitives, 6 * len(primitives))
        if is_mesh.any():
            self._draw(rows[is_mesh], casters, _SILHOUETTE_SHADER, in_color=False, keys=casters.rows[is_mesh, KEY])
            rows[is_mesh, SHAPE] = SHAPE_CODES["box"]  # The second pass needs only something around the shadow.
        gl.glBlendEquation(gl.GL_FUNC_ADD)
        gl.glBlendFuncSeparate(gl.GL_ZERO, gl.GL_DST_ALPHA, gl.GL_ONE, gl.GL_ZERO)
        self._device.draw(_SHADOW_SHADER, rows, 6 * len(rows))
        gl.glDisable(gl.GL_BLEND)
        gl.glEnable(gl.GL_DEPTH_TEST)

    def _draw(
        self, rows: Array, table: SolidTable, shader: Shader, *, in_color: bool, keys: Array | None = None
    ) -> None:
        """Draws rows of the table in their order. `keys` are needed only if the rows no longer hold them."""
        gl.glEnable(gl.GL_CULL_FACE)
        gl.glCullFace(gl.GL_FRONT)  # Clip y points down, which mirrors the winding.
        start = 0
        for key, stretch in itertools.groupby((rows[:, KEY] if keys is None else keys).astype(int).tolist()):
            count = len(list(stretch))
            surface_index, code = divmod(key, solid_table.GEOMETRY_COUNT)
            mesh, material, _ = table.surfaces[surface_index]
            geometry = self._primitive(code) if mesh is None else self.uploads.geometry(mesh)
            loaded, variant = rows[start : start + count], shader
            if in_color and code == solid_table.EDGED_BOX:
                variant = variant.defining("EDGES")
            if in_color and mesh is not None:
                variant = variant.defining("MESH")
            if in_color and material is not None:
                loaded = np.concatenate([material_row(material, mesh), loaded.ravel()])
                is_box = code in (solid_table.BOX, solid_table.EDGED_BOX)
                as_faces = is_box and not material.is_uniform and "studio" in shader.files
                variant = variant.defining(self.uploads.bind(material.texture, as_faces=as_faces))
            self._device.load(variant, loaded)
            gl.glBindVertexArray(geometry.vertex_array)
            gl.glDrawElementsInstanced(gl.GL_TRIANGLES, geometry.index_count, gl.GL_UNSIGNED_INT, None, count)
            start += count
        gl.glDisable(gl.GL_CULL_FACE)

    def _primitive(self, code: int) -> Geometry:
        """The unit mesh of one of `solid_table`'s geometries, uploaded on first use."""
        if code not in self._primitives:
            if code >= solid_table.FIRST_DISC:
                mesh = meshes.disc(solid_table.SIDES[code - solid_table.FIRST_DISC])
            elif code >= solid_table.FIRST_BALL:
                mesh = meshes.ball(solid_table.SIDES[code - solid_table.FIRST_BALL])
            elif code >= solid_table.FIRST_CYLINDER:
                mesh = meshes.cylinder(solid_table.SIDES[code - solid_table.FIRST_CYLINDER])
            elif code == solid_table.PLANE:
                mesh = meshes.plane()
            else:
                mesh = meshes.box()
            self._primitives[code] = upload_geometry(self._device.pool, *mesh)
        return self._primitives[code]
