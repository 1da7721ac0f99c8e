"""Writing to an environment's own MuJoCo objects: putting a copy back, and the edits of experiments."""

from __future__ import annotations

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
        self._copiers: dict[int, _FieldCopier] = {}

    def copy(self, target: Any) -> tuple[Callable[[], object], int]:
        """A function that makes a model or a data as it is now, and the bytes that this takes.

        A data's contacts and constraints are left out, since a whole `MjData` costs more than several steps.
        """
        if id(target) not in self._copiers:
            self._copiers[id(target)] = _data_copier(target) if is_data(target) else _model_copier(target)
        return self._copiers[id(target)].copy()


def is_data(target: Any) -> bool:
    return isinstance(target, sys.modules["mujoco"].MjData)


def find_contacts(data: Any) -> None:
    """Works out a data's contacts and constraints from its state. dm_control begins a step with those in place."""
    if hasattr(data, "model"):  # An older MuJoCo's data does not know its model.
        sys.modules["mujoco"].mj_forward(data.model, data)


def _data_copier(data: Any) -> _FieldCopier:
    """Copies the arrays in a data's buffer. The others lie in its arena, and move about from step to step."""
    start = data.qpos.ctypes.data  # The first in the buffer.
    fields = filter(_is_array, (getattr(data, name) for name in _public_names(type(data))))
    in_buffer = [field for field in fields if 0 <= field.ctypes.data - start < data.nbuffer]
    return _FieldCopier(data, [*in_buffer, data.energy], [(data, "time")])


def _model_copier(model: Any) -> _FieldCopier:
    fields = [getattr(model, name) for name in _public_names(type(model)) if not name.startswith(_FIXED_PREFIXES)]
    scalars = []
    for owner in (model.opt, model.stat):
        for name in _public_names(type(owner)):
            fields.append(getattr(owner, name))
            if isinstance(fields[-1], (int, float)):
                scalars.append((owner, name))
    return _FieldCopier(model, fields, scalars)


@functools.lru_cache(maxsize=None)
def _public_names(kind: type) -> tuple[str, ...]:
    return tuple(name for name in dir(kind) if isinstance(getattr(kind, name), property) and not name.startswith("_"))


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.size > 0 and value.flags.writeable and value.flags.c_contiguous


class _FieldCopier:
    """Copies the arrays among some fields, and some attributes. A copy is shared for as long as nothing changes."""

    def __init__(self, owner: Any, fields: list[Any], scalars: list[tuple[Any, str]]) -> None:
        self._owner = owner  # So that its memory, and its id, stay its own.
        self._arrays = list(filter(_is_array, fields))
        self._scalars = scalars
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
