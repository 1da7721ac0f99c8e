"""A copy of all the state that some objects hold, which can be written back into those very objects.

`copy.deepcopy` will not do: many environments pickle only their arguments, and others cannot be copied at all.
"""

from __future__ import annotations

import collections
import enum
import functools
import io
import random
import sys
import types
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .physics import PhysicsCopier, find_contacts, is_data

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, slice, np.float64, np.float32, np.int64})
_CONSTANTS = (int, float, str, bytes, np.generic, np.dtype, enum.Enum, property, types.MappingProxyType, type(...))
# What these modules and classes make is settings, tools or pictures, on which no step depends.
_STATELESS = (
    *("logging.", "pathlib.", "re.", "typing.", "__future__.", "weakref.", "builtins.weak", "_thread.", "datetime."),
    *("fractions.", "decimal.", "uuid.", "xml.", "lxml.", "matplotlib.", "PIL.", "pyglet.", "glfw.", "OpenGL."),
    *("pygame.surface.", "pygame.time.", "pygame.font.", "mujoco.", "gymnasium.envs.registration."),
    *("gymnasium.envs.mujoco.mujoco_rendering.", "dm_control._render.", "dm_control.mujoco.index."),
    *("dm_control.mjcf.element.", "dm_control.mjcf.namescope.", "dm_control.mjcf.attribute."),
)
_ENTRY_BYTES = 40  # About what one entry of a copied dictionary or list takes.


class Snapshot:
    """The state of everything that can be reached from some objects, and of the global random streams.

    Args:
        modules: The user's own modules. Their variables, and those of their classes, are state too.

    Attributes:
        is_complete: False if it met an object whose state lies out of Python's sight, such as a Box2D world.
        size_bytes: Roughly how much memory it takes.
    """

    def __init__(self, roots: Iterable[Any], modules: Iterable[types.ModuleType], copier: PhysicsCopier) -> None:
        self.is_complete, self.size_bytes = True, 0
        self._copier = copier
        self._dictionaries: list[tuple[Any, Any]] = []
        self._writers: list[Callable[[], object]] = _global_stream_writers()
        self._data_writers: list[tuple[Any, Callable[[], object]]] = []
        self._pending = list(roots)
        self._module_names = set()
        for module in modules:
            self._module_names.add(module.__name__)
            self._keep_variables(module)
        seen: dict[int, Any] = {}  # It holds the objects too, so that no id is used again meanwhile.
        while self._pending:
            value = self._pending.pop()
            if type(value) not in _ATOMS and id(value) not in seen:
                seen[id(value)] = value
                for keep in _keepers_of(type(value)):
                    keep(self, value)

    def restore(self, *, keeps_additions: bool = False) -> None:
        """Writes the state back. With `keeps_additions`, attributes that were missing or None stay as they are now."""
        for target, saved in self._dictionaries:
            additions = {key: target[key] for key in target if saved.get(key) is None} if keeps_additions else {}
            # A subclass may forbid these methods, or give them another meaning.
            base: Any = collections.OrderedDict if isinstance(target, collections.OrderedDict) else dict
            base.clear(target)
            base.update(target, saved)
            base.update(target, additions)
        for write in self._writers:
            write()
        for data, write in self._data_writers:
            find_contacts(data)
            write()  # A step may read positions that are left over from the one before.

    def _follow(self, members: Any) -> None:
        self._pending.extend(members)
        self.size_bytes += _ENTRY_BYTES * len(members)

    def _keep_dictionary(self, target: Any) -> None:
        saved = dict(target.items())
        self._dictionaries.append((target, saved))
        self._follow(saved.values())

    def _keep_attributes(self, target: Any) -> None:
        self._pending.append(vars(target))
        if type(target).__module__ in self._module_names:
            self._pending.extend(type(target).__mro__)

    def _keep_slots(self, target: Any) -> None:
        for slot in _slots_of(type(target)):
            try:
                value = slot.__get__(target)
            except AttributeError:
                continue
            self._writers.append(functools.partial(slot.__set__, target, value))
            self._pending.append(value)

    def _keep_variables(self, owner: Any) -> None:
        """Keeps the variables of a module or a class. Those that it gains later, such as submodules, are left."""
        saved = {name: value for name, value in vars(owner).items() if not name.startswith(("__", "_abc_"))}
        self._writers.append(functools.partial(_write_variables, owner, saved))
        self._follow(saved.values())

    def _keep_class(self, target: type) -> None:
        if target.__module__ in self._module_names and not issubclass(target, enum.Enum):
            self._keep_variables(target)

    def _keep_collection(self, target: Any) -> None:
        saved = list(target)
        self._writers.append(functools.partial(_write_collection, target, saved))
        self._follow(saved)

    def _keep_array(self, target: np.ndarray) -> None:
        if target.flags.writeable and target.size:
            self._writers.append(functools.partial(np.copyto, target, target.copy()))
            self.size_bytes += target.nbytes
        if target.dtype.kind == "O":
            self._pending.extend(target.flat)

    def _keep_stream(self, target: Any) -> None:
        if isinstance(target, np.random.Generator):
            self._pending.append(target.bit_generator)
        elif isinstance(target, np.random.BitGenerator):
            self._writers.append(functools.partial(setattr, target, "state", target.state))
        elif isinstance(target, np.random.RandomState):
            self._writers.append(functools.partial(target.set_state, target.get_state(legacy=False)))
        else:
            self._writers.append(functools.partial(target.setstate, target.getstate()))

    def _keep_function(self, target: Any) -> None:
        """Keeps what a function carries: its object, its arguments, or the variables that it closes over."""
        if isinstance(target, functools.partial):
            self._pending.extend((target.func, target.args, target.keywords))
        elif isinstance(target, types.FunctionType):
            self._pending.extend((target.__closure__, target.__defaults__))
        else:
            self._pending.extend((target.__self__, getattr(target, "__func__", None)))

    def _keep_cell(self, target: Any) -> None:
        try:
            value = target.cell_contents
        except ValueError:
            return
        self._writers.append(functools.partial(setattr, target, "cell_contents", value))
        self._pending.append(value)

    def _keep_physics(self, target: Any) -> None:
        write, size_bytes = self._copier.copy(target)
        self._writers.append(write)
        if is_data(target):
            self._data_writers.append((target, write))
        self.size_bytes += size_bytes

    def _check_file(self, target: io.IOBase) -> None:
        """A file that is closed, or only written to, cannot tell a step anything."""
        if not target.closed and target.readable():
            self.is_complete = False

    def _give_up(self, target: Any) -> None:
        self.is_complete = False


@functools.lru_cache(maxsize=None)
def _keepers_of(kind: type) -> tuple[Callable[[Snapshot, Any], None], ...]:
    """The methods of `Snapshot` that keep an object of some class."""
    names = [f"{base.__module__}.{base.__name__}" for base in kind.__mro__]
    if "mujoco._structs.MjData" in names or "mujoco._structs.MjModel" in names:
        return (Snapshot._keep_physics,)
    if issubclass(kind, (*_CONSTANTS, types.ModuleType)) or names[0].startswith(_STATELESS):
        return ()
    if issubclass(kind, random.SystemRandom):
        return (Snapshot._give_up,)
    if issubclass(kind, io.IOBase):
        return (Snapshot._check_file,)
    keepers = []
    for kinds, keeper in (
        (type, Snapshot._keep_class),
        (dict, Snapshot._keep_dictionary),
        ((list, set, collections.deque, bytearray), Snapshot._keep_collection),
        ((tuple, frozenset), Snapshot._follow),
        (np.ndarray, Snapshot._keep_array),
        ((np.random.Generator, np.random.BitGenerator, np.random.RandomState, random.Random), Snapshot._keep_stream),
        ((functools.partial, types.FunctionType, types.MethodType, types.BuiltinMethodType), Snapshot._keep_function),
        (types.CellType, Snapshot._keep_cell),
    ):
        if issubclass(kind, kinds):
            keepers.append(keeper)
    if issubclass(kind, (type, types.FunctionType, types.MethodType, types.BuiltinMethodType)):
        return tuple(keepers)
    if not keepers and _is_native(kind):
        is_function = any("__call__" in vars(base) or "__get__" in vars(base) for base in kind.__mro__)
        return () if is_function else (Snapshot._give_up,)
    if kind.__dictoffset__:
        keepers.append(Snapshot._keep_attributes)
    if _slots_of(kind):
        keepers.append(Snapshot._keep_slots)
    return tuple(keepers)


def _is_native(kind: type) -> bool:
    """Whether a class's objects may hold more than their attributes, as those written in C do."""
    if kind in (object, types.SimpleNamespace):
        return False
    for base in kind.__mro__[:-1]:
        if isinstance(vars(base).get("__new__"), types.BuiltinFunctionType):
            return True
    return not kind.__dictoffset__ and not hasattr(kind, "__slots__")


@functools.lru_cache(maxsize=None)
def _slots_of(kind: type) -> tuple[Any, ...]:
    """The descriptors of a class's `__slots__`."""
    members = (member for base in kind.__mro__ if "__slots__" in vars(base) for member in vars(base).values())
    return tuple(member for member in members if isinstance(member, types.MemberDescriptorType))


def _write_variables(owner: Any, saved: dict[str, Any]) -> None:
    present = vars(owner)
    for name, value in saved.items():
        if name not in present or present[name] is not value:
            setattr(owner, name, value)


def _write_collection(target: Any, saved: list[Any]) -> None:
    if isinstance(target, list):
        list.__setitem__(target, slice(None), saved)
        return
    target.clear()
    if isinstance(target, set):
        target.update(saved)
    else:
        target.extend(saved)


def _global_stream_writers() -> list[Callable[[], object]]:
    """Functions that put the random streams of Python, NumPy and PyTorch back to where they are now."""
    writers: list[Callable[[], object]] = [
        functools.partial(random.setstate, random.getstate()),
        functools.partial(np.random.set_state, np.random.get_state()),
    ]
    torch = sys.modules.get("torch")
    if torch is not None:
        writers.append(functools.partial(torch.set_rng_state, torch.get_rng_state()))
    return writers
