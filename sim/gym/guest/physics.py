"""Writing to an environment's own MuJoCo objects: putting a copy back, and the edits of experiments."""

from __future__ import annotations

import copy
import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

PUSH = "push"
SCALE_ACTUATOR = "scale_actuator"
SCALE_FRICTION = "scale_friction"
SCALE_MASS = "scale_mass"
EVERY = -1  # In place of an index: every actuator, geom or body.

# Large parts of a model that nothing changes while an episode plays.
_FIXED_PREFIXES = ("_", "mesh_", "tex_", "skin_", "bvh_", "oct_", "name", "path", "text_")
_MUSCLE_GAIN = 2  # mjGAIN_MUSCLE


class PhysicsCopier:
    """Copies the `MjModel` and `MjData` objects of one environment, and writes the copies back."""

    def __init__(self) -> None:
        self._models: dict[int, _ModelCopier] = {}

    def copy(self, target: Any) -> tuple[Callable[[], None], int]:
        """A function that makes a model or a data as it is now, and the bytes that this takes."""
        mujoco = sys.modules["mujoco"]
        if isinstance(target, mujoco.MjData):
            saved = copy.copy(target)
            return functools.partial(self._write_data, target, saved), target.nbuffer + target.maxuse_arena
        if id(target) not in self._models:
            self._models[id(target)] = _ModelCopier(target)
        return self._models[id(target)].copy()

    def _write_data(self, data: Any, saved: Any) -> None:
        mujoco = sys.modules["mujoco"]
        if hasattr(mujoco, "mj_copyData") and hasattr(data, "model"):
            mujoco.mj_copyData(data, data.model, saved)
            return
        # An older MuJoCo cannot copy into an `MjData`. The next step finds the contacts anew.
        for name in _fixed_arrays_of_data(data):
            getattr(data, name)[...] = getattr(saved, name)
        data.time = saved.time


def _fixed_arrays_of_data(data: Any) -> list[str]:
    """The names of the arrays in an `MjData` whose sizes do not depend on the contacts."""
    names = _public_names(type(data))
    return [name for name in names if not name.startswith(("efc_", "island")) and _is_array(getattr(data, name))]


@functools.lru_cache(maxsize=None)
def _public_names(kind: type) -> tuple[str, ...]:
    return tuple(name for name in dir(kind) if isinstance(getattr(kind, name), property) and not name.startswith("_"))


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.size > 0 and value.flags.writeable and value.flags.c_contiguous


class _ModelCopier:
    """Copies all of a model that may change. Most never does, so a copy is shared for as long as it holds."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._arrays: list[np.ndarray] = []
        self._scalars: list[tuple[Any, str]] = []
        for owner in (model, model.opt, model.stat):
            for name in _public_names(type(owner)):
                value = None if name.startswith(_FIXED_PREFIXES) else getattr(owner, name)
                if _is_array(value):
                    self._arrays.append(value)  # pyright: ignore[reportArgumentType]
                elif owner is not model and isinstance(value, (int, float)):
                    self._scalars.append((owner, name))
        self._latest: tuple[bytes, list[Any]] | None = None

    def copy(self) -> tuple[Callable[[], None], int]:
        state, size_bytes = self._state(), 0
        if state != self._latest:
            self._latest, size_bytes = state, len(state[0])
        return functools.partial(self._write, self._latest), size_bytes

    def _state(self) -> tuple[bytes, list[Any]]:
        return b"".join(self._arrays), [getattr(owner, name) for owner, name in self._scalars]  # pyright: ignore

    def _write(self, saved: Any) -> None:
        if self._state() == saved:
            return
        start = 0
        for array in self._arrays:
            array[...] = np.frombuffer(saved[0], array.dtype, array.size, start).reshape(array.shape)
            start += array.nbytes
        for (owner, name), value in zip(self._scalars, saved[1]):
            setattr(owner, name, value)


def scale(model: Any, kind: str, index: int, factor: float) -> None:
    """Multiplies an actuator's force, a geom's sliding friction, or a body's mass and inertia by `factor`."""
    chosen = slice(None) if index == EVERY else slice(index, index + 1)
    if kind == SCALE_ACTUATOR:
        for actuator in range(model.nu)[chosen]:
            _scale_actuator(model, actuator, factor)
    elif kind == SCALE_FRICTION:
        model.geom_friction[chosen, 0] *= factor
        is_chosen_pair = (index == EVERY) | (model.pair_geom1 == index) | (model.pair_geom2 == index)
        model.pair_friction[is_chosen_pair, :2] *= factor
    else:
        _scale_mass(model, chosen, factor)


def _scale_actuator(model: Any, actuator: int, factor: float) -> None:
    """Scales the force itself. Scaling the gear would move a servo's target too."""
    gains, biases = model.actuator_gainprm[actuator], model.actuator_biasprm[actuator]
    if model.actuator_gaintype[actuator] == _MUSCLE_GAIN:
        strength = 2 if gains[2] >= 0 else 3  # A muscle has a peak force, or else a scale from which that follows.
        gains[strength] *= factor
        biases[strength] *= factor
    else:
        gains[:3] *= factor
        biases[:3] *= factor
    model.actuator_forcerange[actuator] *= factor


def _scale_mass(model: Any, bodies: slice, factor: float) -> None:
    mujoco = sys.modules["mujoco"]
    model.body_mass[bodies] *= factor
    model.body_inertia[bodies] *= factor
    mujoco.mj_setConst(model, mujoco.MjData(model))  # It overwrites the data that it is given.


def pushing(data: Any, pushes: Sequence[tuple[int, Sequence[float]]], step: Callable[[], Any]) -> Any:
    """Takes a step with forces, in newtons, on the centres of mass of some bodies. Gives what `step` does."""
    before = {body: data.xfrc_applied[body, :3].copy() for body, _ in pushes}
    for body, force_n in pushes:
        data.xfrc_applied[body, :3] += force_n
    try:
        return step()
    finally:
        for body, force_n in before.items():
            data.xfrc_applied[body, :3] = force_n


def set_state(model: Any, data: Any, qpos: np.ndarray, qvel: np.ndarray) -> None:
    """Puts a model's joints where a recording shows them."""
    data.qpos[:], data.qvel[:] = qpos, qvel
    sys.modules["mujoco"].mj_forward(model, data)
