"""Reads a live MuJoCo environment as plain arrays: its model after each reset, and a row for each frame.

This file stands alone. It needs Python 3.8, NumPy and the environment's own `mujoco` (2.3 or later), so it runs in
interpreters that lack Playhead. It writes to neither the environment's model nor its data.
"""

from __future__ import annotations

import sys
import zlib
from typing import Any

import numpy as np

# The model's fields that an environment may write to during an episode. A frame's `model_changes` holds the change in
# each since the reset, flattened and joined in this order. Bodies that it moves show in `body_poses`.
CHANGEABLE_FIELDS = (
    *("geom_pos", "geom_quat", "geom_size", "geom_rgba", "geom_matid"),
    *("site_pos", "site_quat", "site_size", "site_rgba"),
    *("mat_rgba", "tendon_rgba"),
)
MAX_TEXTURE_SIDE = 512
MAX_SKY_SIDE = 128

_FIXED_FIELDS = (
    *("body_parentid", "body_weldid", "body_mocapid", "body_mass", "body_ipos"),
    *("jnt_type", "jnt_bodyid", "jnt_axis", "jnt_limited", "jnt_stiffness"),
    *("geom_type", "geom_bodyid", "geom_dataid", "geom_group", "site_type", "site_bodyid", "site_group", "site_matid"),
    *("mat_texrepeat", "mat_texuniform", "tex_type", "hfield_size"),
    *("tendon_width", "tendon_group", "tendon_matid"),
    *("cam_mode", "cam_bodyid", "cam_targetbodyid", "cam_pos", "cam_quat", "cam_fovy"),
    *("cam_pos0", "cam_poscom0", "cam_mat0"),
)
_COUNTS_OF_NAMED = {"body": "nbody", "geom": "ngeom", "site": "nsite", "camera": "ncam", "actuator": "nu"}
_MESH_GEOM_TYPES = (7, 8)  # mjGEOM_MESH and mjGEOM_SDF
_JOINT_WRAP = 1  # mjWRAP_JOINT, of which tendons without a path are made
_COLOUR_ROLE = 1  # mjTEXROLE_RGB
_FLAT_TEXTURE = 0  # mjTEXTURE_2D
SKY_TEXTURE = 2  # mjTEXTURE_SKYBOX
_CONTACT_SLOTS = (16, 64)  # The fewest and the most that a frame has.
_STATE_FIELDS = ("qvel", "act", "ctrl", "qfrc_applied", "xfrc_applied", "qacc_warmstart", "eq_active")


def find_physics(env: Any) -> tuple[Any, Any] | None:
    """The environment's `MjModel` and `MjData`, or None. Ask after each reset, which may make new ones."""
    holder = _find_holder(env)
    return None if holder is None else _physics_of(holder)


class Probe:
    """Reads one environment through all its episodes. Call `model` after each reset, and then `frame` at will."""

    def __init__(self, env: Any) -> None:
        self._env = env
        self._reader: _FrameReader | None = None
        self._textures: dict[tuple[int, ...], np.ndarray] = {}  # By checksum and shape, since shrinking one is slow.

    def model(self) -> dict[str, np.ndarray] | None:
        """The model as it is now, or None for an environment without MuJoCo.

        Keys are MuJoCo's own field names, `KIND_names` (UTF-8, each ended by a zero), and `mesh/N/PART`, `texture/N`
        and `hfield/N` for each one that is used. All are numeric arrays of their own.
        """
        holder = _find_holder(self._env)
        if holder is None:
            self._reader = None
            return None
        self._reader = _FrameReader(holder)
        model = self._reader.model
        arrays = {name: _compact(getattr(model, name)) for name in CHANGEABLE_FIELDS + _FIXED_FIELDS}
        arrays.update(_names(model))
        arrays["mat_texid"] = _compact(
            model.mat_texid if model.mat_texid.ndim == 1 else model.mat_texid[:, _COLOUR_ROLE]
        )
        arrays["cam_is_orthographic"] = _compact(_orthographic_cameras(model))
        arrays["visible_geom_groups"] = np.array(_visible_geom_groups(holder), np.int32)
        arrays["soft_body_count"] = np.array([model.nskin + getattr(model, "nflex", 0)], np.int32)
        arrays["gravity"] = _compact(model.opt.gravity)
        for index in np.unique(model.geom_dataid[np.isin(model.geom_type, _MESH_GEOM_TYPES)]).tolist():
            arrays.update(_mesh(model, index))
        for index in range(model.nhfield):
            shape = (model.hfield_nrow[index], model.hfield_ncol[index])
            heights = _rows(model.hfield_data, model.hfield_adr[index], shape[0] * shape[1])
            arrays[f"hfield/{index}"] = heights.reshape(shape)
        materials = np.unique(np.concatenate([model.geom_matid, model.site_matid]))
        textures = np.unique(arrays["mat_texid"][materials[materials >= 0]])
        first_sky = np.flatnonzero(model.tex_type == SKY_TEXTURE)[:1]
        for index in np.union1d(textures[textures >= 0], first_sky).tolist():
            arrays[f"texture/{index}"] = self._texture(model, index)
        return arrays

    def frame(self) -> dict[str, np.ndarray]:
        """The present state as one row, whose shapes stay the same until the next `model`. Do not write to it.

        `body_poses` (bodies, 7) holds positions and quaternions, w first. `contacts` (slots, 8) holds the two geoms,
        the point and the force on the second geom, in the world's frame; a slot that is not in use is all zeros. With
        more contacts than slots, the strongest are kept. For `model_changes`, see `CHANGEABLE_FIELDS`. A model with
        tendons that have a path adds MuJoCo's `wrap_xpos`, `wrap_obj`, `ten_wrapadr` and `ten_wrapnum`.
        """
        return {} if self._reader is None else self._reader.read()

    def _texture(self, model: Any, index: int) -> np.ndarray:
        """A texture as (faces, height, width, channels) bytes. A cube has one face or six."""
        height, width = int(model.tex_height[index]), int(model.tex_width[index])
        channels = int(model.tex_nchannel[index]) if hasattr(model, "tex_nchannel") else 3
        faces = 6 if model.tex_type[index] != _FLAT_TEXTURE and height == 6 * width else 1
        every_texel = model.tex_data if hasattr(model, "tex_data") else model.tex_rgb
        start = int(model.tex_adr[index])
        texels = every_texel[start : start + height * width * channels]
        key = (zlib.crc32(texels), faces, height, width)
        if key not in self._textures:
            if len(self._textures) > 2 * model.ntex:  # The environment paints new ones at each reset.
                self._textures.clear()
            is_sky = model.tex_type[index] == SKY_TEXTURE
            self._textures[key] = _shrunk(texels.reshape(faces, height // faces, width, channels), is_sky=is_sky)
        return self._textures[key]


class _FrameReader:
    """Reads the frames of one episode."""

    def __init__(self, holder: Any) -> None:
        self._mujoco = sys.modules["mujoco"]
        self._holder = holder
        self._bind()
        model = self.model
        self._shapes = _shapes_of(model)
        self._fields_at_reset = np.concatenate(self._changeable)
        self._last_fields = self._fields_at_reset.tobytes()
        self._last_changes = np.zeros(len(self._fields_at_reset), np.float32)
        self._has_tendon_paths = bool((model.wrap_type != _JOINT_WRAP).any())
        self._no_contacts = np.zeros((int(np.clip(2 * model.ngeom, *_CONTACT_SLOTS)), 8), np.float32)
        self._local_forces = np.zeros((0, 6))
        self._force_rows: list[np.ndarray] = []
        self._last_row: dict[str, np.ndarray] = {}
        # dm_control ends a step by finding the next contacts, whose forces are not worked out yet.
        self._lacks_forces = hasattr(holder.data, "ptr")

    def read(self) -> dict[str, np.ndarray]:
        if self._holder.data is not self._held_data:
            physics = _physics_of(self._holder)
            if physics is None or _shapes_of(physics[0]) != self._shapes:
                # The rows have no room for another model. No pose is better than a stale one.
                return {**self._last_row, "body_poses": np.full((self._shapes[0], 7), np.nan, np.float32)}
            self._bind()
        mujoco, model, posed = self._mujoco, self.model, self._posed
        # After a step the live poses are those of the last substep's start, and updating them would alter the episode.
        for ours, theirs in self._pose_inputs:
            ours[...] = theirs
        mujoco.mj_kinematics(model, posed)
        poses = np.empty((self._shapes[0], 7), np.float32)
        poses[:, :3] = self._positions
        poses[:, 3:] = self._quaternions
        row = {"body_poses": poses, "model_changes": self._model_changes(), "contacts": self._contacts()}
        if self._has_tendon_paths:
            mujoco.mj_comPos(model, posed)
            mujoco.mj_tendon(model, posed)
            row["wrap_xpos"] = _compact(posed.wrap_xpos).reshape(-1, 3)
            row["wrap_obj"] = _compact(posed.wrap_obj).reshape(-1)
            row["ten_wrapadr"] = _compact(posed.ten_wrapadr)
            row["ten_wrapnum"] = _compact(posed.ten_wrapnum)
            unused = int(posed.ten_wrapnum.sum())  # What lies past it is left over from earlier frames.
            row["wrap_xpos"][unused:] = 0
            row["wrap_obj"][unused:] = 0
        self._last_row = row
        return row

    def _bind(self) -> None:
        """Takes views of the arrays that each frame reads, since asking MuJoCo for one costs as much as copying it."""
        self._held_data = self._holder.data
        self.model, self._data = _unwrapped(self._holder.model), _unwrapped(self._held_data)
        self._posed = self._mujoco.MjData(self.model)
        names = ("qpos", "mocap_pos", "mocap_quat") if self.model.nmocap else ("qpos",)
        self._pose_inputs = [(getattr(self._posed, name), getattr(self._data, name)) for name in names]
        self._positions, self._quaternions = self._posed.xpos, self._posed.xquat
        fields = [getattr(self.model, name).reshape(-1) for name in CHANGEABLE_FIELDS]
        self._changeable = [field for field in fields if field.size] or [np.zeros(0)]

    def _model_changes(self) -> np.ndarray:
        fields = np.concatenate(self._changeable)
        as_bytes = fields.tobytes()
        if as_bytes != self._last_fields:
            self._last_fields = as_bytes
            self._last_changes = (fields - self._fields_at_reset).astype(np.float32)
        return self._last_changes

    def _contacts(self) -> np.ndarray:
        data = self._data
        if data.ncon and self._lacks_forces:
            data = self._solved_copy()
        count = data.ncon
        if not count:
            return self._no_contacts
        if count > len(self._force_rows):
            self._local_forces = np.zeros((2 * count, 6))
            self._force_rows = list(self._local_forces)
        contact_force, model = self._mujoco.mj_contactForce, self.model
        for index in range(count):
            contact_force(model, data, index, self._force_rows[index])
        slots, contact = len(self._no_contacts), data.contact
        table = np.zeros((max(count, slots), 8), np.float32)
        table[:count, 0] = contact.geom1
        table[:count, 1] = contact.geom2
        table[:count, 2:5] = contact.pos
        table[:count, None, 5:] = self._local_forces[:count, None, :3] @ contact.frame.reshape(count, 3, 3)
        if count > slots:
            return table[np.argsort(-self._local_forces[:count, 0], kind="stable")[:slots]]
        return table

    def _solved_copy(self) -> Any:
        """Our own data, in the live state, with its contact forces worked out."""
        for name in _STATE_FIELDS:
            if hasattr(self._data, name):
                getattr(self._posed, name)[...] = getattr(self._data, name)
        self._mujoco.mj_forwardSkip(self.model, self._posed, 0, 1)  # Every stage, and no sensor.
        return self._posed


def _find_holder(env: Any) -> Any:
    """The object whose `model` and `data` are MuJoCo's, or None."""
    if "mujoco" not in sys.modules:
        return None
    env = getattr(env, "unwrapped", env)
    for owner in (env, *getattr(env, "__dict__", {}).values()):
        if owner is not env and not hasattr(owner, "__dict__"):
            continue
        for holder in (owner, _attribute(owner, "physics")):
            if _physics_of(holder) is not None:
                return holder
    return None


def _attribute(owner: Any, name: str) -> Any:
    """An attribute, or None. It may be a property of the user's, which can raise anything."""
    try:
        return getattr(owner, name, None)
    except Exception:
        return None


def _physics_of(holder: Any) -> tuple[Any, Any] | None:
    mujoco = sys.modules["mujoco"]
    model = _unwrapped(_attribute(holder, "model"))
    if not isinstance(model, mujoco.MjModel):
        return None
    data = _unwrapped(_attribute(holder, "data"))
    return (model, data) if isinstance(data, mujoco.MjData) else None


def _unwrapped(structure: Any) -> Any:
    """MuJoCo's own structure. dm_control and robosuite each wrap it in a class of theirs."""
    for name in ("ptr", "_model", "_data"):
        inner = _attribute(structure, name)
        if type(inner).__name__ == type(structure).__name__ and inner is not None:
            return inner
    return structure


def _shapes_of(model: Any) -> tuple[int, ...]:
    return model.nbody, model.ngeom, model.nsite, model.nmat, model.ntendon, model.nwrap


def _compact(values: np.ndarray) -> np.ndarray:
    """A copy in 32 bits."""
    return np.array(values, np.float32 if values.dtype.kind == "f" else np.int32)


def _rows(values: np.ndarray, start: int, count: int) -> np.ndarray:
    return _compact(values[start : start + count])


def _names(model: Any) -> dict[str, np.ndarray]:
    mujoco, arrays = sys.modules["mujoco"], {}
    for kind, count in _COUNTS_OF_NAMED.items():
        object_type = getattr(mujoco.mjtObj, "mjOBJ_" + kind.upper())
        names = [mujoco.mj_id2name(model, object_type, index) or "" for index in range(getattr(model, count))]
        arrays[kind + "_names"] = np.frombuffer("".join(name + "\0" for name in names).encode(), np.uint8).copy()
    return arrays


def _orthographic_cameras(model: Any) -> np.ndarray:
    for name in ("cam_projection", "cam_orthographic"):
        if hasattr(model, name):
            return getattr(model, name) != 0
    return np.zeros(model.ncam, bool)


def _visible_geom_groups(holder: Any) -> tuple[int, ...]:
    """MuJoCo shows the first three groups. Safety-Gymnasium sorts its objects into groups, and shows all six."""
    packages = {base.__module__.partition(".")[0] for base in type(holder).__mro__}
    return (0, 1, 2, 3, 4, 5) if "safety_gymnasium" in packages and hasattr(holder, "world") else (0, 1, 2)


def _mesh(model: Any, index: int) -> dict[str, np.ndarray]:
    """A mesh as MuJoCo holds it: each corner of a face has an index into the vertices, normals and texcoords."""
    faces = (model.mesh_faceadr[index], model.mesh_facenum[index])
    parts = {
        "vert": _rows(model.mesh_vert, model.mesh_vertadr[index], model.mesh_vertnum[index]),
        "face": _rows(model.mesh_face, *faces),
        "normal": _rows(model.mesh_normal, model.mesh_normaladr[index], model.mesh_normalnum[index]),
        "facenormal": _rows(model.mesh_facenormal, *faces),
    }
    if model.mesh_texcoordadr[index] >= 0:
        parts["texcoord"] = _rows(model.mesh_texcoord, model.mesh_texcoordadr[index], model.mesh_texcoordnum[index])
        parts["facetexcoord"] = _rows(model.mesh_facetexcoord, *faces)
    return {f"mesh/{index}/{part}": values for part, values in parts.items()}


def _shrunk(faces: np.ndarray, *, is_sky: bool) -> np.ndarray:
    """A copy of a texture with no side over the limit. Each block of texels becomes its mean.

    In a sky it becomes its darkest, since a mean would smear the stars into blotches.
    """
    for axis in (1, 2):
        side = faces.shape[axis]
        block = -(-side // (MAX_SKY_SIDE if is_sky else MAX_TEXTURE_SIDE))
        if block > 1:
            starts = np.arange(side // block) * block
            members = np.array([faces.take(starts + offset, axis) for offset in range(block)])
            faces = members.min(axis=0) if is_sky else (members.sum(axis=0, dtype=np.uint32) + block // 2) // block
    return faces.astype(np.uint8)
