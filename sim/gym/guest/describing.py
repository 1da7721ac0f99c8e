"""What stays the same through all of an environment's episodes, as JSON. `gym/facts.py` names each entry."""

from __future__ import annotations

import contextlib
import platform
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...robots.probe import find_physics
from .spaces import NESTED_KINDS, describe_space, leaves_of, size_of

_DEFAULT_FRAME_S = 1 / 30
_MOST_WRAPPERS = 100
_PACKAGES = ("gymnasium", "mujoco", "numpy", "safety_gymnasium", "gymnasium_robotics")
_FREE_JOINT, _BALL_JOINT = 0, 1
_JOINT_TRANSMISSIONS = (0, 1)
_AXES = {
    ("qpos", _FREE_JOINT): ("x", "y", "z", "qw", "qx", "qy", "qz"),
    ("qpos", _BALL_JOINT): ("qw", "qx", "qy", "qz"),
    ("qvel", _FREE_JOINT): ("x", "y", "z", "rx", "ry", "rz"),
    ("qvel", _BALL_JOINT): ("rx", "ry", "rz"),
}


def describe(env: Any, observation: Any) -> dict[str, Any]:
    """Describes an environment that has just been reset, and gave `observation`."""
    inner, physics = getattr(env, "unwrapped", env), find_physics(env)
    spec = getattr(env, "spec", None)
    action_space, observation_space = describe_space(env.action_space), describe_space(env.observation_space)
    versions = {name: str(getattr(sys.modules[name], "__version__", "")) for name in _PACKAGES if name in sys.modules}
    return {
        "env_id": str(getattr(spec, "id", "")),
        "classes": [f"{base.__module__}:{base.__name__}" for base in type(inner).__mro__[:-1]],
        "max_steps": _time_limit(env) or int(getattr(spec, "max_episode_steps", None) or 0),
        "frame_s": _frame_seconds(env, inner, physics),
        "action_space": action_space,
        "observation_space": observation_space,
        "action_names": _action_names(action_space, physics),
        "observation_parts": _observation_parts(env, observation_space, observation, physics),
        "model": None if physics is None else _describe_model(physics[0]),
        "versions": {"python": platform.python_version(), **versions},
    }


def _time_limit(env: Any) -> int:
    """The shortest limit of the TimeLimit wrappers around an environment, or 0. One with no id has no spec to ask."""
    limits = []
    for _ in range(_MOST_WRAPPERS):
        attributes = getattr(env, "__dict__", {})
        limits.append(attributes.get("_max_episode_steps"))
        env = attributes.get("env")
    return min((int(limit) for limit in limits if isinstance(limit, (int, np.integer)) and limit > 0), default=0)


def _frame_seconds(env: Any, inner: Any, physics: Any) -> float:
    """How long a step lasts: in simulated time for MuJoCo, and else at the rate at which the environment is shown."""
    readers = [lambda: 1 / env.metadata["render_fps"]]
    if physics is not None:
        readers[:0] = [
            lambda: inner.dt,
            lambda: inner.control_timestep(),
            lambda: physics[0].opt.timestep * inner.task.sim_conf.frameskip_binom_n,
        ]
    for read in readers:
        with contextlib.suppress(Exception):  # Each is known to only some environments.
            seconds = float(read())
            if 0 < seconds < np.inf:
                return seconds
    return _DEFAULT_FRAME_S


def _object_names(model: Any, kind: str, count: int) -> list[str]:
    """The names of a model's bodies, joints or the like. One that has none gets the empty text."""
    mujoco = sys.modules["mujoco"]
    object_type = getattr(mujoco.mjtObj, f"mjOBJ_{kind.upper()}")
    return [mujoco.mj_id2name(model, object_type, index) or "" for index in range(count)]


def _actuator_names(model: Any) -> list[str]:
    """An actuator with no name of its own goes by its joint's."""
    joints, names = _object_names(model, "joint", model.njnt), []
    for index, name in enumerate(_object_names(model, "actuator", model.nu)):
        if not name and model.actuator_trntype[index] in _JOINT_TRANSMISSIONS:
            name = joints[model.actuator_trnid[index, 0]]
        names.append(name if name and name not in names else f"{name or 'actuator'} {index}")
    return names


def _describe_model(model: Any) -> dict[str, Any]:
    return {
        "actuator_names": _actuator_names(model),
        "body_names": _object_names(model, "body", model.nbody),
        "body_masses_kg": model.body_mass.tolist(),
        "body_roots": model.body_rootid.tolist(),
        "geom_names": _object_names(model, "geom", model.ngeom),
        "geom_types": model.geom_type.tolist(),
        "geom_bodies": model.geom_bodyid.tolist(),
        "geom_frictions": model.geom_friction[:, 0].tolist(),
        "geom_priorities": model.geom_priority.tolist(),
        "driven_joints": model.actuator_trnid[np.isin(model.actuator_trntype, _JOINT_TRANSMISSIONS), 0].tolist(),
        "body_quaternions": model.body_quat.tolist(),
    }


def _action_names(space: Mapping[str, Any], physics: Any) -> list[str]:
    """A name for each number of an action, or none at all."""
    if space["kind"] not in NESTED_KINDS:
        if physics is not None and space["kind"] == "Box" and space["shape"] == [physics[0].nu]:
            return _actuator_names(physics[0])
        return []
    names = []
    for name, size in _parts_of(space):
        names += [name] if size == 1 else [f"{name}[{index}]" for index in range(size)]
    return names


def _parts_of(space: Mapping[str, Any]) -> list[tuple[str, int]]:
    return [("/".join(map(str, path)), size_of(leaf)) for path, leaf in leaves_of(space)]


def _observation_parts(env: Any, space: Mapping[str, Any], observation: Any, physics: Any) -> list[tuple[str, int]]:
    """The name and the size of each stretch of the flattened observation, or none at all."""
    if space["kind"] in NESTED_KINDS:
        return _parts_of(space)
    if space["kind"] != "Box" or len(space["shape"]) != 1:
        return []
    for parts in _possible_parts(env, np.ravel(observation), physics):
        if sum(size for _, size in parts) == size_of(space):
            return [(name, size) for name, size in parts if size]
    return []


def _possible_parts(env: Any, observation: np.ndarray, physics: Any) -> Iterator[list[tuple[str, int]]]:
    """What the wrappers and the environment say of a flat observation, from the outermost inwards."""
    inner = getattr(env, "unwrapped", env)
    while env is not inner and hasattr(env, "env"):
        if type(env).__name__ == "FlattenObservation":
            yield _flattened_parts(env.env.observation_space)
        env = env.env
    if hasattr(inner, "obs_space_dict"):
        yield _flattened_parts(inner.obs_space_dict)
    structure = getattr(inner, "observation_structure", None)
    if physics is not None and isinstance(structure, Mapping):
        yield _structured_parts(structure, observation, physics)


def _flattened_parts(space: Any) -> list[tuple[str, int]]:
    """The parts of a Dict or a Tuple as Gymnasium flattens it, with a number for each choice of a discrete part."""
    description, parts = describe_space(space), []
    for path, leaf in leaves_of(description) if description["kind"] in NESTED_KINDS else ():
        size = np.broadcast_to(leaf["counts"], size_of(leaf)).sum() if "counts" in leaf else size_of(leaf)
        parts.append(("/".join(map(str, path)), int(size)))
    return parts


def _structured_parts(structure: Mapping[str, int], observation: np.ndarray, physics: Any) -> list[tuple[str, int]]:
    """The parts that Gymnasium's MuJoCo tasks list. Where the values bear it out, each joint's is named."""
    model, data = physics
    parts: list[tuple[str, int]] = []
    for name, size in structure.items():
        if name.startswith("skipped"):
            continue
        start = sum(taken for _, taken in parts)
        if name in ("qpos", "qvel") and np.array_equal(observation[start : start + size], getattr(data, name)[-size:]):
            parts += [(coordinate, 1) for coordinate in _coordinate_names(model, name)[-size:]]
        else:
            parts.append((name, int(size)))
    return parts


def _coordinate_names(model: Any, field: str) -> list[str]:
    """A name for each number of `qpos` or of `qvel`, such as "thigh_joint velocity"."""
    quantity, names = "position" if field == "qpos" else "velocity", []
    for index, joint in enumerate(_object_names(model, "joint", model.njnt)):
        axes = _AXES.get((field, int(model.jnt_type[index])), ("",))
        names += [f"{joint or f'joint {index}'} {quantity} {axis}".rstrip() for axis in axes]
    return names
