"""Reading what an environment gives as plain arrays, without changing its episode. Nothing here steps it."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...robots.probe import Probe, find_physics
from .spaces import leaves_of, part_at

OBSERVATION = "obs"
CHECKSUM = "checksum"

_MAX_INFO_SIZE = 16  # A larger array in `info` is data, and not a measure to plot.
_MAX_INFO_DEPTH = 3
_SCALARS = (bool, int, float, np.bool_, np.integer, np.floating)
# What an edit to a model's file changes, under names that every version of MuJoCo has.
_PHYSICAL_FIELDS = (
    *("body_pos", "body_quat", "body_mass", "body_inertia", "body_gravcomp", "qpos0", "qpos_spring"),
    *("jnt_type", "jnt_pos", "jnt_axis", "jnt_range", "jnt_limited", "jnt_stiffness", "jnt_margin", "jnt_solref"),
    *("dof_armature", "dof_damping", "dof_frictionloss", "tendon_range", "tendon_stiffness", "eq_data"),
    *("geom_type", "geom_pos", "geom_quat", "geom_size", "geom_friction", "geom_margin", "geom_solref", "geom_solimp"),
    *("geom_contype", "geom_conaffinity", "geom_condim", "geom_priority", "pair_friction", "hfield_data", "mesh_vert"),
    *("actuator_gear", "actuator_gainprm", "actuator_biasprm", "actuator_ctrlrange", "actuator_forcerange"),
)


class Reading(NamedTuple):
    """What a reset or a step gave. `checksum` covers the observation, the reward, the cost and `terminated`."""

    observation: Any
    checksum: int
    reward: float = 0.0
    cost: float = 0.0
    terminated: bool = False
    truncated: bool = False
    info: Mapping[str, float] = {}


def read_reset(env: Any, result: Any) -> Reading:
    """Reads what `reset` returned. The checksum covers the MuJoCo model too, so that a changed one is noticed."""
    if not isinstance(result, tuple) or len(result) != 2 or not isinstance(result[1], Mapping):
        raise TypeError(f"reset must return (observation, info), as in Gymnasium, and returned {result!r:.60}")
    observation = plain_value(result[0])
    checksum = _checksum_of(observation, 0)
    physics = find_physics(env)
    if physics is not None:
        model = physics[0]
        fields = [getattr(model, name) for name in _PHYSICAL_FIELDS] + [model.opt.gravity, model.opt.timestep]
        checksum = _checksum_of([np.array(field, np.float32) for field in fields], checksum)
    return Reading(observation, checksum, info=numbers_in(result[1]))


def read_step(result: Any) -> Reading:
    """Reads what `step` returned: Gymnasium's five values, or Safety-Gymnasium's six."""
    if len(result) not in (5, 6):
        raise TypeError(
            "step must return (observation, reward, terminated, truncated, info), with or without a cost after the "
            f"reward, and returned {len(result)} values"
        )
    observation, reward, info = plain_value(result[0]), _one_number(result[1]), numbers_in(result[-1])
    cost = _one_number(result[2]) if len(result) == 6 else info.get("cost", 0.0)
    terminated, truncated = bool(result[-3]), bool(result[-2])
    checksum = _checksum_of(observation, zlib.crc32(struct.pack("<dd?", reward, cost, terminated)))
    return Reading(observation, checksum, reward, cost, terminated, truncated, info)


def plain_value(value: Any) -> Any:
    """A copy of an observation that holds only arrays, numbers, text, dictionaries, tuples and lists."""
    if value is None or isinstance(value, (*_SCALARS, str)):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain_value(part) for key, part in value.items()}
    if isinstance(value, tuple):
        return tuple(plain_value(part) for part in value)
    if isinstance(value, list):
        return [plain_value(part) for part in value]
    array = np.array(value.detach().cpu().numpy() if hasattr(value, "detach") else value)
    if array.dtype.kind == "O":
        raise TypeError(f"an observation must hold numbers or text, and this one holds a {type(value).__name__}")
    return array


def numbers_in(info: Any, prefix: str = "") -> dict[str, float]:
    """The numbers in an `info`, by name. Nested names are joined with a slash, and small arrays are numbered."""
    numbers: dict[str, float] = {}
    for key, value in info.items() if isinstance(info, Mapping) else ():
        name = f"{prefix}{key}"
        if isinstance(value, _SCALARS):
            numbers[name] = float(value)
        elif isinstance(value, Mapping):
            if name.count("/") < _MAX_INFO_DEPTH:
                numbers.update(numbers_in(value, f"{name}/"))
        elif _is_small_array(value):
            flat = np.ravel(value).astype(np.float64).tolist()
            if len(flat) == 1:
                numbers[name] = flat[0]
            else:
                numbers.update({f"{name}[{index}]": number for index, number in enumerate(flat)})
    return numbers


def _is_small_array(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return len(value) <= _MAX_INFO_SIZE and all(isinstance(each, _SCALARS) for each in value)
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size <= _MAX_INFO_SIZE


def _one_number(value: Any) -> float:
    """A reward or a cost, which may come in an array of one."""
    if isinstance(value, np.ndarray) and value.size != 1:
        raise TypeError(f"a reward or a cost must be one number, and this one has the shape {value.shape}")
    return float(value.item() if isinstance(value, np.ndarray) else value)


def _checksum_of(value: Any, checksum: int) -> int:
    """Carries a CRC-32 on over every bit of a plain value."""
    if isinstance(value, (dict, tuple, list)):
        for part in value.values() if isinstance(value, dict) else value:
            checksum = _checksum_of(part, checksum)
        return checksum
    return checksum if value is None else zlib.crc32(np.asarray(value).tobytes(), checksum)


def observation_column(path: tuple[Any, ...]) -> str:
    """The name of the column of frames that holds a part of the observation."""
    return "/".join([OBSERVATION, *map(str, path)])


class FrameMaker:
    """Turns an environment's states into a run's frames. Call `begin` after each reset, and then `frame` at will."""

    def __init__(self, env: Any, observation_space: Mapping[str, Any]) -> None:
        self._env, self._probe = env, Probe(env)
        self._columns = [
            (observation_column(path), path, tuple(leaf["shape"]), _stored_type(leaf))
            for path, leaf in leaves_of(observation_space)
        ]
        self._state: dict[str, np.ndarray] = {}

    def begin(self) -> dict[str, np.ndarray] | None:
        """The episode's MuJoCo model as plain arrays, or None if there is none."""
        physics = find_physics(self._env)
        self._state = {} if physics is None else {"qpos": physics[1].qpos, "qvel": physics[1].qvel}
        return self._probe.model()

    def frame(self, reading: Reading) -> dict[str, np.ndarray]:
        """The present state as one row. `reading` is that of the last reset or step."""
        row = {}
        for name, path, shape, stored_type in self._columns:
            part = np.asarray(part_at(reading.observation, path))
            if part.shape != shape:
                part = _reshaped(part, shape, name)
            row[name] = part.astype(stored_type)
        for name, values in self._state.items():
            row[name] = values.astype(np.float32)
        row.update(self._probe.frame())
        row[CHECKSUM] = np.array(reading.checksum, np.uint32)
        return row


def _stored_type(leaf: Mapping[str, Any]) -> str:
    return "float32" if leaf["dtype"].startswith("float") else leaf["dtype"]


def _reshaped(part: np.ndarray, shape: tuple[int, ...], name: str) -> np.ndarray:
    if part.size != np.prod(shape):
        raise ValueError(f"{name} has the shape {part.shape}, but observation_space says {shape}")
    return part.reshape(shape)


def rendered_picture(env: Any) -> np.ndarray | None:
    """What `render` gives as RGB bytes, or None if that is no picture.

    The environment is in the mode `rgb_array` only meanwhile, so its steps never know that it is watched.
    """
    inner = getattr(env, "unwrapped", env)
    mode = getattr(inner, "render_mode", None)
    if mode == "rgb_array":
        picture = env.render()
    else:
        inner.render_mode = "rgb_array"
        try:
            picture = env.render()
        finally:
            inner.render_mode = mode
    pixels = np.asarray(picture)
    if pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or pixels.dtype.kind not in "iuf" or not pixels.size:
        return None
    if pixels.dtype.kind == "f" and pixels.max() <= 1:
        pixels = np.round(255 * pixels)
    return np.array(pixels[..., :3], np.uint8)
