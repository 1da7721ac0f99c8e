"""Reading a pickle as inert data. Python's unpickler is not used, so nothing is imported and nothing is called.

A class or function becomes its `Name`, and a call or an instance becomes a `Made`. A name that is not on the list
below refuses the whole file.
"""

import contextlib
import io
import math
import pickletools
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core import limits
from ...core.columns import Array
from ...core.errors import InputError

WAY_OUT = (
    "If you trust the file, load it in a class of your own, as examples/03_wrap_stable_baselines3.py does, and give "
    "--agent module:Class,python=PATH with the Python that trained it."
)
_ALLOWED = re.compile(
    r"""collections\.(OrderedDict|deque)
    | _codecs\.encode
    | torch\.(_utils\._rebuild_tensor_v2 | (Float|Double|Half|Long|Int|Bool)Storage)
    | torch\.nn\.modules\.activation\.\w+ | torch\.optim\.\w+\.\w+
    | numpy\.(ndarray | dtype | _?core\.(multiarray\.(_reconstruct|scalar) | numeric\._frombuffer))
    | numpy\.random\.(_pickle\.__\w+_ctor | _pcg64\.PCG64 | bit_generator\.(__pyx_unpickle_)?SeedSequence)
    | joblib\.numpy_pickle\.NumpyArrayWrapper
    | gym(nasium)?\.spaces\.\w+\.(Box|Dict|Discrete|MultiDiscrete|MultiBinary)
    | gym(nasium)?\.wrappers\.(normalize|utils)\.RunningMeanStd
    | stable_baselines3\.(
        common\.(policies\.ActorCriticPolicy | torch_layers\.FlattenExtractor | running_mean_std\.RunningMeanStd
            | vec_env\.vec_normalize\.VecNormalize | sb2_compat\.rmsprop_tf_like\.RMSpropTFLike)
        | dqn\.policies\.DQNPolicy | sac\.policies\.SACPolicy | td3\.policies\.TD3Policy)""",
    re.VERBOSE,
)
_LITERAL = re.compile(r"BININT[12]?|LONG1|BINFLOAT|(SHORT_)?BIN(UNICODE|BYTES)8?|BYTEARRAY8|NONE")
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, EOFError, RuntimeError)


@dataclass(frozen=True)
class Name:
    """A class or a function, with its module."""

    text: str

    @property
    def last(self) -> str:
        return self.text.rpartition(".")[2]


@dataclass(eq=False, repr=False)
class Made:
    """What a pickle would have made by calling `kind`. Torch's references to its storages have the kind "stored"."""

    kind: str
    arguments: tuple[Any, ...]
    state: Any = None


@contextlib.contextmanager
def explaining_damage(name: object) -> Iterator[None]:
    """Around the reading of a file's data, any part of which may be missing or of another type."""
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror or error}. Check the path.") from error
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{name} is damaged, cut short, or no checkpoint. Check that it was saved whole.") from error


def read_pickle(name: object, data: bytes) -> Any:
    """Numbers, text, bytes, lists, tuples, dicts, `Name` and `Made`. It reads protocols 2 to 5, and joblib's files."""
    machine = _Machine(name, data)
    with explaining_damage(name):
        for count, (opcode, argument, _) in enumerate(pickletools.genops(machine.stream)):
            if count > limits.MAX_PICKLE_STEPS:
                raise InputError(f"{name} has over {limits.MAX_PICKLE_STEPS:,} parts. Check that it is the right file.")
            machine.step(opcode.name, argument)
        return machine.stack.pop()


def array_of(value: Any) -> Array:
    """The numbers in a pickled NumPy array or scalar, or in a plain number."""
    match value:
        case int() | float() | np.ndarray():
            return np.asarray(value)
        case Made("_reconstruct", _, (_, shape, dtype, is_fortran, data)):
            return _from_bytes(data, dtype, shape, "F" if is_fortran else "C")
        case Made("_frombuffer", (data, dtype, shape, order, *_)):
            return _from_bytes(data, dtype, shape, order)
        case Made("scalar", (dtype, data)):
            return _from_bytes(data, dtype, (), "C")
        case Made("NumpyArrayWrapper", _, {"data": data, "dtype": dtype, "shape": shape, "order": order}):
            return _from_bytes(data, dtype, shape, order)
    raise TypeError("not an array")


def _from_bytes(data: Any, dtype: Made, shape: tuple[int, ...], order: Any) -> Array:
    if isinstance(data, Made):  # Protocol 2 spells bytes as `_codecs.encode(text, "latin1")`.
        data = data.arguments[0].encode("latin-1")
    return np.frombuffer(data, _dtype_of(dtype)).reshape(shape, order=order)


def _dtype_of(dtype: Made) -> np.dtype[Any]:
    code, byte_order = dtype.arguments[0], dtype.state[1]
    if not re.fullmatch(r"[<>|][biuf][1248]", byte_order + code):
        raise TypeError("not numbers")
    return np.dtype(byte_order + code)


class _Machine:
    """The pickle stack machine, without the instructions that import or call."""

    def __init__(self, name: object, data: bytes) -> None:
        self.stream = io.BytesIO(data)
        self.stack: list[Any] = []
        self._name = name
        self._marks: list[int] = []
        self._memo: dict[int, Any] = {}

    def step(self, opcode: str, argument: Any) -> None:
        stack = self.stack
        match opcode:
            case "PROTO" | "FRAME" | "STOP" | "READONLY_BUFFER":
                pass
            case "MEMOIZE" | "BINPUT" | "LONG_BINPUT":
                self._memo[len(self._memo) if argument is None else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(self._memo[argument])
            case "MARK":
                self._marks.append(len(stack))
            case "NEWTRUE" | "NEWFALSE":
                stack.append(opcode == "NEWTRUE")
            case "EMPTY_LIST" | "EMPTY_DICT" | "EMPTY_TUPLE":
                stack.append({"EMPTY_LIST": [], "EMPTY_DICT": {}, "EMPTY_TUPLE": ()}[opcode])
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(self._take(None if opcode == "TUPLE" else int(opcode[-1]))))
            case "APPEND" | "APPENDS":
                items = self._take(1 if opcode == "APPEND" else None)
                stack[-1].extend(items)
            case "SETITEM" | "SETITEMS":
                self._set_items(self._take(2 if opcode == "SETITEM" else None))
            case "GLOBAL" | "STACK_GLOBAL":
                stack.append(self._allowed(argument.split(" ") if opcode == "GLOBAL" else self._take(2)))
            case "REDUCE" | "NEWOBJ":
                maker, arguments = self._take(2)
                stack.append({"OrderedDict": {}, "deque": []}.get(maker.last, Made(maker.last, arguments)))
            case "BINPERSID":
                stack.append(Made("stored", stack.pop()))
            case "BUILD":
                self._build(stack.pop())
            case _ if _LITERAL.fullmatch(opcode):
                stack.append(argument)
            case _:
                raise InputError(f"{self._name} holds more than plain data (the pickle step {opcode}). {WAY_OUT}")

    def _take(self, count: int | None) -> list[Any]:
        """Pops `count` items, or else all since the last mark."""
        start = self._marks.pop() if count is None else len(self.stack) - count
        if start < 0:
            raise IndexError("the stack is empty")
        items, self.stack[start:] = self.stack[start:], []
        return items

    def _set_items(self, items: list[Any]) -> None:
        for key, value in zip(items[::2], items[1::2], strict=True):
            # Hashing a nested tuple can take for ever, and long integers can be chosen to collide.
            if not isinstance(key, str) and not (isinstance(key, int) and abs(key) < 2**60):
                raise TypeError("not a plain key")
            dict.__setitem__(self.stack[-1], key, value)

    def _allowed(self, parts: list[str]) -> Name:
        text = ".".join(part[:200] for part in parts)
        if not _ALLOWED.fullmatch(text):
            raise InputError(
                f"{self._name} needs {text!r:.80}, which Playhead does not know. It is refused, since loading it could "
                f"run code. {WAY_OUT}"
            )
        return Name(text)

    def _build(self, state: Any) -> None:
        made = self.stack[-1]
        if isinstance(made, dict):  # The versions of a state dict's modules.
            return
        if made.kind == "NumpyArrayWrapper":  # joblib writes the array's bytes here, in the middle of the pickle.
            if state.get("numpy_array_alignment_bytes"):
                self.stream.read(self.stream.read(1)[0])
            size = math.prod(map(float, state["shape"][:32])) * _dtype_of(state["dtype"]).itemsize
            state["data"] = self.stream.read(int(size))
        made.state = state
