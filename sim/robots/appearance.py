"""What a model looks like, once its environment's changes are applied: its ground and its shapes."""

import functools
from typing import Literal

import numpy as np

from ..core.columns import Array
from ..core.drawing.surfaces import Material
from ..core.run import Run
from .model import WORLD_BODY, Model
from .outfit import BodyShape, GeomType, Outfit, primitive_of
from .poses import rotations
from .probe import CHANGEABLE_FIELDS

DEFAULT_RGBA = (0.5, 0.5, 0.5, 1.0)  # A shape of any other colour keeps it, whatever its material's is.
_FAINT_ALPHA = 0.25
_ENDLESS_HALF_SIZE_M = 50.0  # MuJoCo gives an endless plane the size 0.

Kind = Literal["geom", "site"]


def appearance_at(model: Model, run: Run, frame: int) -> "Appearance":
    """What a run's model looks like at a frame."""
    return _shared_appearance(model, run.frames["model_changes"][frame].astype(np.float32).tobytes())


@functools.lru_cache(maxsize=16)
def _shared_appearance(model: Model, changes: bytes) -> "Appearance":
    return Appearance(model, np.frombuffer(changes, np.float32))


class Appearance:
    """A model's shapes, after the changes that a frame's `model_changes` lists.

    Attributes:
        fields: The model's changeable arrays as they now are.
        ground: The first level plane that is fixed to the world, if there is one.
        shapes: The other geoms and the sites that the environment's own renderer shows.
        outfit: Those shapes, ready to be posed.
    """

    def __init__(self, model: Model, changes: Array) -> None:
        self._model = model
        self.fields: dict[str, Array] = {}
        start = 0
        for name in CHANGEABLE_FIELDS:
            at_reset = model[name]
            self.fields[name] = at_reset + changes[start : start + at_reset.size].reshape(at_reset.shape)
            start += at_reset.size
        self.fields["site_matid"] = model["site_matid"]
        self.fields["tendon_matid"] = model["tendon_matid"]
        self._geoms = [self._shape("geom", index) for index in range(model.geom_count)]
        is_in_view = model.is_in_view("geom")
        self._is_shown = [bool(is_in_view[index]) and _is_visible(shape) for index, shape in enumerate(self._geoms)]
        geoms = [shape for shape, is_shown in zip(self._geoms, self._is_shown, strict=True) if is_shown]
        shown_sites = np.flatnonzero(model.is_in_view("site")).tolist()
        sites = [self._shape("site", index) for index in shown_sites]
        self.ground = next((shape for shape in geoms if _is_ground(shape)), None)
        self.shapes = [shape for shape in geoms + sites if shape is not self.ground and _is_visible(shape)]
        self.outfit = Outfit(self.shapes)

    def hidden_shapes(self) -> list[BodyShape]:
        """The geoms that the environment's own renderer leaves out, such as those that are only for collisions."""
        hidden = (shape for shape, is_shown in zip(self._geoms, self._is_shown, strict=True) if not is_shown)
        return [shape for shape in hidden if shape.solid != "plane"]

    def _shape(self, kind: Kind, index: int) -> BodyShape:
        """A geom or a site as a shape."""
        model, fields = self._model, self.fields
        geom_type, body = int(model[f"{kind}_type"][index]), int(model[f"{kind}_bodyid"][index])
        mesh, color = None, self.color(kind, index)
        if kind == "geom" and geom_type == GeomType.HEIGHT_FIELD:
            mesh = model.height_field(int(model["geom_dataid"][index]))
        elif kind == "geom" and geom_type in (GeomType.MESH, GeomType.DISTANCE_FIELD):
            mesh = model.mesh(int(model["geom_dataid"][index]))
        elif geom_type == GeomType.MESH:  # A site's mesh is not stored, so its bounds stand for it.
            geom_type = GeomType.ELLIPSOID
        if mesh is None:
            solid, half_sizes_m = primitive_of(geom_type, fields[f"{kind}_size"][index])
        else:
            solid, half_sizes_m = "mesh", mesh.half_size_m
        if solid == "plane":
            half_sizes_m = np.where(half_sizes_m > 0, half_sizes_m, _ENDLESS_HALF_SIZE_M) * (1, 1, 1e-6)
        # Where a robot travels, what has a body of its own is a goal or a hazard. Around an arm it is furniture.
        is_prop = body != WORLD_BODY and model.robot_travels and color[3] >= _FAINT_ALPHA and solid != "plane"
        is_scenery = kind == "geom" and not model.can_move[body] and not is_prop
        return BodyShape(
            solid,
            body=body,
            half_sizes_m=half_sizes_m,
            position_body=fields[f"{kind}_pos"][index],
            quaternion_body=fields[f"{kind}_quat"][index],
            color=color,
            pick_id=int(self._pick_ids[kind][index]),
            role="scenery" if is_scenery else "body",
            mesh=mesh,
            material=self._material(int(fields[f"{kind}_matid"][index])),
        )

    @functools.cached_property
    def _pick_ids(self) -> dict[Kind, Array]:
        return {"geom": self._model.pick_ids("geom"), "site": self._model.pick_ids("site")}

    def color(self, kind: str, index: int) -> Array:
        """The colour of a geom, a site or a tendon: its own, or else its material's."""
        own, material = self.fields[f"{kind}_rgba"][index], int(self.fields[f"{kind}_matid"][index])
        if material >= 0 and tuple(own.tolist()) == DEFAULT_RGBA:
            own = self.fields["mat_rgba"][material]
        color = own.clip(0.0, 1.0)
        color[3] = 1 - (1 - color[3]) ** 2  # MuJoCo blends in both the near and the far face, and we only the near.
        return color

    def _material(self, index: int) -> Material | None:
        """One of the model's materials, or None if there is none or it has no texture."""
        model = self._model
        texture = model.texture(int(model["mat_texid"][index])) if index >= 0 else None
        if texture is None:
            return None
        along_x, along_y = (repeats if repeats > 0 else 1.0 for repeats in model["mat_texrepeat"][index].tolist())
        return Material(texture, (along_x, along_y), is_uniform=bool(model["mat_texuniform"][index]))


def _is_visible(shape: BodyShape) -> bool:
    """Whether a shape is not wholly transparent."""
    return bool(np.asarray(shape.color)[3] > 0)


def _is_ground(shape: BodyShape) -> bool:
    """Whether a shape is a plane on the world's body that faces straight up."""
    if shape.solid != "plane" or shape.body != WORLD_BODY:
        return False
    return bool(rotations(np.reshape(shape.quaternion_body, (1, 4)))[0, 2, 2] > 1 - 1e-6)
