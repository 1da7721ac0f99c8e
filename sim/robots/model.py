"""A MuJoCo model as a run carries it, and what follows from its structure: names, and which bodies are the robot."""

import functools
from collections.abc import Mapping
from typing import Literal

import numpy as np

from ..core import limits
from ..core.assets import Asset
from ..core.columns import Array, Arrays
from ..core.drawing.shapes import height_field_mesh
from ..core.drawing.surfaces import Mesh, Texture
from ..core.errors import InputError
from ..core.run import Run
from .probe import SKY_TEXTURE

MODEL_ASSET = "model"
WORLD_BODY = 0

_FREE_JOINT, _BALL_JOINT, SLIDE_JOINT, HINGE_JOINT = range(4)
_PART_KINDS = ("mesh/", "texture/", "hfield/")
_SHOWN_GROUPS, _LAST_GROUP = (0, 1, 2), 5
_STANDARD_GRAVITY = 9.81

# The plane in which a robot moves: upright like a hopper's, level like a swimmer's, or none.
MotionPlane = Literal["upright", "level", "none"]


def model_assets(arrays: Arrays) -> dict[str, Asset]:
    """What `Probe.model` gave, as a run's assets: the model, and one for each mesh, texture and height field."""
    grouped: dict[str, dict[str, Array]] = {}
    for key, array in arrays.items():
        if key.startswith(_PART_KINDS):
            kind, index, *part = key.split("/")
            grouped.setdefault(f"{kind}/{index}", {})[part[0] if part else "values"] = array
        else:
            grouped.setdefault(MODEL_ASSET, {})[key] = array
    return {name: Asset(members) for name, members in grouped.items()}


def model_of(run: Run) -> "Model | None":
    """The model that a run carries, or None if it has none."""
    if run.assets.at(MODEL_ASSET) is None:
        return None
    parts = (each for each in run.assets.all_at(0).items() if each[0].startswith((MODEL_ASSET, *_PART_KINDS)))
    return _shared_model(tuple(parts))


@functools.lru_cache(maxsize=16)
def _shared_model(assets: tuple[tuple[str, Asset], ...]) -> "Model":
    return Model(dict(assets))


class Model:
    """A model's arrays, by MuJoCo's names for them.

    A pick id is a body's index. What is fixed to the world itself has no body of its own, so after the bodies come
    ids for the geoms, and then for the sites.

    Attributes:
        roots: For each body, the root of its tree: the one that hangs from the world.
        robot_bodies: The bodies of the tree that has the most joints, its root first.
        is_robot: For each body, whether it is one of those.
        tip_body: The one of them that is the most links away from the root.
        can_move: For each body, whether joints or motion capture move it. The others can only be put elsewhere.
        is_pushable: For each body, whether a force can move it.
        robot_travels: Whether the robot is free to leave its place.
    """

    def __init__(self, assets: Mapping[str, Asset]) -> None:
        self._assets = assets
        self.arrays = arrays = assets[MODEL_ASSET].arrays
        part_count = max(len(array) for name, array in arrays.items() if not name.endswith("_names"))
        _check_count("bodies, geoms or other parts", part_count, limits.MAX_MODEL_PARTS)
        self.body_count, self.geom_count = len(arrays["body_parentid"]), len(arrays["geom_type"])
        roots, depths = np.arange(self.body_count), np.zeros(self.body_count, int)
        for body, parent in enumerate(arrays["body_parentid"].tolist()):
            if parent != WORLD_BODY:
                roots[body], depths[body] = roots[parent], depths[parent] + 1
        self.roots = roots
        joint_roots = roots[arrays["jnt_bodyid"]]
        robot_root = np.bincount(joint_roots).argmax() if len(joint_roots) else roots[-1]
        self.is_robot = roots == robot_root
        self.robot_bodies = np.flatnonzero(self.is_robot)
        self.tip_body = int(self.robot_bodies[depths[self.robot_bodies].argmax()])
        is_mocap = arrays["body_mocapid"] >= 0
        self.can_move = (arrays["body_weldid"] != WORLD_BODY) | is_mocap[roots]
        self.is_pushable = self.can_move & ~is_mocap[arrays["body_weldid"]] & (arrays["body_weldid"] != WORLD_BODY)
        of_robot = joint_roots == robot_root
        types = arrays["jnt_type"][of_robot]
        is_tethered = ((arrays["jnt_limited"] != 0) | (arrays["jnt_stiffness"] > 0))[of_robot]
        self.robot_travels = bool(((types == _FREE_JOINT) | ((types == SLIDE_JOINT) & ~is_tethered)).any())
        self.motion_plane = _motion_plane(types, arrays["jnt_axis"][of_robot])

    def __getitem__(self, field: str) -> Array:
        return self.arrays[field]

    @functools.cached_property
    def _names(self) -> dict[str, list[str]]:
        kinds = (key.removesuffix("_names") for key in self.arrays if key.endswith("_names"))
        return {kind: self[f"{kind}_names"].tobytes().decode(errors="replace").split("\0")[:-1] for kind in kinds}

    def names(self, kind: str) -> list[str]:
        """The name of each body, geom, site, camera or actuator. One that has none is called "geom 3", or the like."""
        return [name or f"{kind} {index}" for index, name in enumerate(self._names[kind])]

    @functools.cached_property
    def pick_names(self) -> list[str]:
        """The name for each pick id. A body without one borrows that of a geom on it."""
        bodies = self.names("body")
        for body, name in reversed(list(zip(self["geom_bodyid"].tolist(), self._names["geom"], strict=True))):
            if name and not self._names["body"][body]:
                bodies[body] = name
        return bodies + self.names("geom") + self.names("site")

    def is_in_view(self, kind: Literal["geom", "site", "tendon"]) -> Array:
        """Whether each is in a group that the environment's renderer shows. Groups past the last count as the last."""
        groups = self["visible_geom_groups"] if kind == "geom" else _SHOWN_GROUPS
        return np.isin(self[f"{kind}_group"].clip(0, _LAST_GROUP), groups)

    def pick_ids(self, kind: Literal["geom", "site"]) -> Array:
        """The pick id of each geom or site."""
        bodies = self[f"{kind}_bodyid"]
        first = self.body_count if kind == "geom" else self.body_count + self.geom_count
        return np.where(bodies == WORLD_BODY, first + np.arange(len(bodies)), bodies)

    def subtree_of(self, root: int) -> Array:
        """A body and all that hang from it."""
        is_inside = np.arange(self.body_count) == root
        for body in range(root + 1, self.body_count):
            is_inside[body] = is_inside[self["body_parentid"][body]]
        return np.flatnonzero(is_inside)

    def mass_shares(self, bodies: Array) -> Array:
        """Each body's share of the mass of them all. They sum to 1, also for bodies that have no mass."""
        masses_kg = self["body_mass"][bodies].astype(float) + 1e-12
        return masses_kg / masses_kg.sum()

    def weight_n(self, body: int) -> float:
        """The weight of the whole tree that a body belongs to. Without gravity, what it would weigh on Earth."""
        gravity = float(np.linalg.norm(self["gravity"])) or _STANDARD_GRAVITY
        return max(float(self["body_mass"][self.roots == self.roots[body]].sum()), 1e-9) * gravity

    @functools.cached_property
    def _triangle_count(self) -> int:
        """How many its meshes and height fields have together. A few kilobytes of a file can unpack to millions."""
        count = 0
        for name, asset in self._assets.items():
            if name.startswith("mesh/"):
                count += asset["face"].size // 3
            elif name.startswith("hfield/"):
                count += 2 * asset["values"].size
        return count

    def mesh(self, index: int) -> Mesh:
        """One of the model's meshes."""
        _check_count("triangles", self._triangle_count, limits.MAX_MODEL_TRIANGLES)
        return _mesh_of(self._assets[f"mesh/{index}"])

    def height_field(self, index: int) -> Mesh:
        """One of the model's height fields, as a mesh."""
        _check_count("triangles", self._triangle_count, limits.MAX_MODEL_TRIANGLES)
        return _height_field_of(self._assets[f"hfield/{index}"], tuple(self["hfield_size"][index].tolist()))

    def texture(self, index: int) -> Texture | None:
        """One of the model's textures. None for one that no shape had at the reset, since only those are stored."""
        asset = self._assets.get(f"texture/{index}")
        return None if asset is None else _texture_of(asset, is_cube=bool(self["tex_type"][index]))

    @functools.cached_property
    def sky(self) -> Texture | None:
        """The model's skybox, if it has one."""
        skies = np.flatnonzero(self["tex_type"] == SKY_TEXTURE).tolist()
        texture = self.texture(skies[0]) if skies else None
        return texture if texture is not None and texture.is_cube else None


def _check_count(what: str, count: int, limit: int) -> None:
    """Raises `InputError` if a model has more of something than Playhead shows."""
    if count > limit:
        raise InputError(
            f"This run's model has {count:,} {what}, over the limit of {limit:,}. Record it again with a simpler model."
        )


def _motion_plane(joint_types: Array, joint_axes: Array) -> MotionPlane:
    """The plane to which these joints keep a robot, judged by the axes of its hinges."""
    hinge_axes = np.abs(joint_axes[joint_types == HINGE_JOINT])
    slide_axes = np.abs(joint_axes[joint_types == SLIDE_JOINT])
    if np.isin(joint_types, (_FREE_JOINT, _BALL_JOINT)).any():
        return "none"
    if (hinge_axes[:, 2] > 0.99).all() and (slide_axes[:, 2] < 0.01).all():
        return "level"
    if (hinge_axes[:, 1] > 0.99).all() and (slide_axes[:, 1] < 0.01).all():
        return "upright"
    return "none"


@functools.lru_cache(maxsize=256)
def _mesh_of(asset: Asset) -> Mesh:
    """A mesh with one index for each corner. MuJoCo's have three: of the vertex, the normal and the texture's point."""
    has_uvs = "texcoord" in asset.arrays
    kinds = ("face", "facenormal", "facetexcoord") if has_uvs else ("face", "facenormal")
    corners = np.column_stack([asset[kind].ravel() for kind in kinds]).astype(np.int64)
    codes = np.ravel_multi_index(tuple(corners.T), corners.max(axis=0) + 1)
    _, firsts, triangles = np.unique(codes, return_index=True, return_inverse=True)
    distinct = corners[firsts]
    return Mesh(
        vertices_m=asset["vert"][distinct[:, 0]],
        triangles=triangles.reshape(-1, 3),
        normals=asset["normal"][distinct[:, 1]] if has_uvs else None,
        uvs=asset["texcoord"][distinct[:, 2]] if has_uvs else None,
    )


@functools.lru_cache(maxsize=16)
def _height_field_of(asset: Asset, size_m: tuple[float, ...]) -> Mesh:
    return height_field_mesh(asset["values"], size_m)


@functools.lru_cache(maxsize=128)
def _texture_of(asset: Asset, *, is_cube: bool) -> Texture:
    """A texture from its (faces, height, width, channels) bytes. A cube with one face has it on all six sides."""
    faces = asset["values"]
    pixel_count = (6 if is_cube else 1) * faces.shape[1] * faces.shape[2]
    _check_count("pixels in one texture", pixel_count, limits.MAX_PICTURE_PIXELS)
    rgb = faces[..., :3] if faces.shape[-1] >= 3 else faces[..., :1].repeat(3, axis=-1)
    if is_cube and rgb.shape[1] == rgb.shape[2]:
        return Texture(np.broadcast_to(rgb, (6, *rgb.shape[1:])))
    return Texture(rgb[0])
