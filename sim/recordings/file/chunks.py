"""A chunk: JSON facts and named arrays as one checksummed, compressed blob.

Layout: CRC-32 of the rest, length of the header, the header (zlib, JSON), then all arrays as one zlib stream. Each row
of an array is XORed with the row before, and bytes are ordered with time as the fastest axis. What rests or moves
slowly then becomes long runs of zeros.
"""

import contextlib
import json
import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...core.assets import PLAIN_TYPE
from ...core.columns import Array, Arrays
from ...core.errors import InputError
from ...core.limits import MAX_META_BYTES, MAX_RUN_BYTES, check_size

CHECKSUM_BYTES = 4  # A chunk starts with them.
HEAD_BYTES = 4096  # They hold the header of any asset that we write.
_WORD = struct.Struct("<I")


class DamageError(ValueError):
    """Stored data is not what was written."""


@contextlib.contextmanager
def reporting_damage(name: object, faults: tuple[type[Exception], ...]) -> Iterator[None]:
    """Turns the `faults` that a library raises on a damaged file into one line for the user."""
    try:
        yield
    except InputError:
        raise
    except BlockingIOError as error:
        raise InputError(f"{name} is being written by another program. Try again when that has ended.") from error
    except faults as error:
        reason = " ".join(str(error).split())[:100]
        raise InputError(f"{name} is damaged or cut short ({reason}). Save or copy it again.") from error


def to_json(value: Any) -> str:
    """JSON text in which NumPy's values count as plain ones."""
    return json.dumps(value, separators=(",", ":"), default=_plain_value)


def checked_json(value: Any) -> str:
    """`to_json` for a file. Raises `InputError` for a text that our readers would refuse as too long."""
    text = to_json(value)
    check_size("This run or curve", "its description", len(text), MAX_META_BYTES)
    return text


def plain_array(value: Any) -> Array:
    """An array of numbers or text. Objects, which only pickle could store, become their text."""
    array = np.asarray(value)
    if PLAIN_TYPE.fullmatch(array.dtype.str):
        return array
    return np.array([str(item) for item in array.flat], dtype=str).reshape(array.shape)


def pack(facts: Any, arrays: Arrays | None = None) -> bytes:
    """A chunk that holds JSON values and named arrays, without loss."""
    plain = {name: plain_array(array) for name, array in (arrays or {}).items()}
    layout = [[name, array.dtype.str, array.shape] for name, array in plain.items()]
    header = zlib.compress(checked_json([facts, layout]).encode(), 3)
    check_size("This run", "its size", sum(array.nbytes for array in plain.values()), MAX_RUN_BYTES)
    compressor = zlib.compressobj(1, strategy=zlib.Z_RLE)
    parts = [compressor.compress(_shuffle(array)) for array in plain.values() if array.nbytes]
    rest = b"".join([_WORD.pack(len(header)), header, *parts, compressor.flush()])
    return _WORD.pack(zlib.crc32(rest)) + rest


def check_whole(chunk: object) -> bytes:
    """Returns a chunk if its checksum is right, and else raises `DamageError`."""
    if not isinstance(chunk, bytes) or len(chunk) < 8 or _WORD.unpack_from(chunk)[0] != zlib.crc32(chunk[4:]):
        raise DamageError("a checksum does not match")
    return chunk


def claimed_bytes(head: bytes, stored_bytes: int) -> int:
    """The memory that a chunk says its arrays take, from its first `HEAD_BYTES` and its length.

    A chunk that is much longer than that, or whose header cannot be read, counts by its length. `unpack` will tell
    what is wrong with it.
    """
    try:
        _, layout = json.loads(_inflate(head[8:], MAX_META_BYTES))
        size_bytes = sum(_size_bytes(type_name, shape) for _, type_name, shape in layout)
    except (zlib.error, ValueError, TypeError, OverflowError, RecursionError):
        return stored_bytes
    return stored_bytes if stored_bytes > 2 * size_bytes else size_bytes


def unpack(
    chunk: object, *, with_arrays: bool = True, limit_bytes: int = MAX_RUN_BYTES
) -> tuple[Any, dict[str, Array]]:
    """The facts and arrays in a chunk. Arrays of over `limit_bytes` together are refused before any is allocated."""
    chunk = check_whole(chunk)
    header_end = 8 + _WORD.unpack_from(chunk, 4)[0]
    try:
        facts, layout = json.loads(_inflate(chunk[8:header_end], MAX_META_BYTES))
        if not with_arrays:
            return facts, {}
        sizes = [_size_bytes(type_name, shape) for _, type_name, shape in layout]
        if sum(sizes) > min(limit_bytes, MAX_RUN_BYTES):
            raise DamageError("a run unpacks to more than the limit")
        data = np.frombuffer(_inflate(chunk[header_end:], sum(sizes)), np.uint8)
        arrays, start = {}, 0
        for (name, type_name, shape), size in zip(layout, sizes, strict=True):
            arrays[name] = _unshuffle(data[start : start + size], np.dtype(type_name), shape)
            start += size
    except (zlib.error, ValueError, TypeError, OverflowError, RecursionError) as error:
        raise DamageError(str(error)) from error
    return facts, arrays


def _plain_value(value: Any) -> Any:
    """What JSON stores for a value that it does not know: NumPy's as numbers or lists, any other as its text."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _size_bytes(type_name: str, shape: list[int]) -> int:
    """The size of an array that a chunk's header describes. Raises `DamageError` for one that we never write."""
    if not PLAIN_TYPE.fullmatch(type_name) or not all(type(n) is int and 0 <= n <= MAX_RUN_BYTES for n in shape):
        raise DamageError("an array has an impossible type or shape")
    return np.dtype(type_name).itemsize * math.prod(shape)


def _inflate(data: bytes, limit_bytes: int) -> bytes:
    """Decompresses a whole zlib stream of at most `limit_bytes`."""
    inflater = zlib.decompressobj()
    result = inflater.decompress(data, limit_bytes + 1)
    if not inflater.eof or len(result) > limit_bytes:
        raise DamageError("compressed data has the wrong length")
    return result


def _shuffle(array: Array) -> bytes:
    """An array's bytes in the order that compresses well: rows XORed with the row before, and time running fastest."""
    rows = np.ascontiguousarray(array).view(np.uint8).reshape(len(array) if array.ndim else 1, -1)
    changes = rows.copy()
    later = changes[1:]
    np.bitwise_xor(later, rows[:-1], out=later)
    return changes.reshape(len(rows), -1, array.itemsize).tobytes("F")


def _unshuffle(data: Array, dtype: np.dtype[Any], shape: list[int]) -> Array:
    """The array whose bytes `_shuffle` rearranged."""
    if not dtype.itemsize * math.prod(shape):
        return np.empty(shape, dtype)
    changes = data.reshape(dtype.itemsize, -1, shape[0] if shape else 1)
    rows = np.bitwise_xor.accumulate(changes, axis=2).transpose(2, 1, 0)
    return rows.ravel().view(dtype).reshape(shape)
