"""Messages between host and guest: JSON, then the raw bytes of its arrays. Neither side unpickles anything."""

from __future__ import annotations

import functools
import json
import os
import select
import struct
import time
from typing import IO, Any

import numpy as np

_HEADER = struct.Struct("<BIQ")  # A zero, which starts no text, then the sizes of the JSON and of the arrays.
_TAG = "\0"
_MAX_PRINTED_BYTES = 100_000
_AWAKE_S = 0.001
_CROWDED_S = 0.1
_CAN_POLL = hasattr(select, "poll") and hasattr(os, "sched_yield")  # Not on Windows, nor in some builds for macOS.
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_from_json = functools.lru_cache(maxsize=8)(json.loads)  # From step to step, mostly the arrays alone change.
_crowded_until_s = 0.0


class PipeClosedError(EOFError):
    """The other side has gone. Its argument is what it wrote in place of a message, such as the stack of a crash."""


def greet(pipe: IO[bytes]) -> None:
    pipe.write(b"\0")
    pipe.flush()


def await_greeting(pipe: IO[bytes]) -> None:
    """Passes over whatever the interpreter prints as it starts."""
    printed = bytearray()
    while (byte := pipe.read(1)) != b"\0":
        if not byte or len(printed) > _MAX_PRINTED_BYTES:
            raise PipeClosedError(printed.decode(errors="replace"))
        printed += byte


def send(pipe: IO[bytes], message: list[Any]) -> None:
    data = bytearray()
    text = _to_json([_flattened(part, data) for part in message]).encode()
    pipe.write(_HEADER.pack(0, len(text), len(data)) + text + data)
    pipe.flush()


def stay_awake(pipe: IO[bytes]) -> None:
    """Polls for a message for a moment, giving way to other work. Waking a core that slept takes longer than a step."""
    global _crowded_until_s
    if not _CAN_POLL or time.perf_counter() < _crowded_until_s:
        return
    poller, deadline_s = select.poll(), time.perf_counter() + _AWAKE_S
    poller.register(pipe, select.POLLIN)
    while not poller.poll(0) and time.perf_counter() < deadline_s:
        os.sched_yield()
    if time.perf_counter() > deadline_s + _AWAKE_S:  # Other work kept the core, and would at every step.
        _crowded_until_s = time.perf_counter() + _CROWDED_S


def receive(pipe: IO[bytes]) -> list[Any]:
    header = pipe.read(_HEADER.size)
    if len(header) < _HEADER.size or header[0]:
        raise PipeClosedError((header + pipe.read()).decode(errors="replace"))
    _, text_size, data_size = _HEADER.unpack(header)
    text, data = pipe.read(text_size), bytearray(pipe.read(data_size))
    if (len(text), len(data)) != (text_size, data_size):
        raise PipeClosedError("")
    return [_restored(part, data) for part in _from_json(text)]


def _flattened(value: Any, data: bytearray) -> Any:
    """JSON values. Arrays are moved to the end of `data`."""
    if isinstance(value, (np.ndarray, np.generic)):
        start = len(data)
        data += value.tobytes()
        data += bytes(-len(data) % 8)  # So that the next array is aligned.
        return [_TAG, value.dtype.str, value.shape, start, isinstance(value, np.generic)]
    if isinstance(value, dict):
        return {key: _flattened(item, data) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [isinstance(value, tuple), *(_flattened(item, data) for item in value)]
    return value


def _restored(value: Any, data: bytearray) -> Any:
    if isinstance(value, dict):
        return {key: _restored(item, data) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    if value[0] == _TAG:
        _, dtype, shape, start, is_scalar = value
        if "O" in dtype:
            raise PipeClosedError("An array of Python objects cannot cross the pipe.")
        array = np.ndarray(shape, dtype, data, start)
        return array[()] if is_scalar else array
    return (tuple if value[0] else list)([_restored(item, data) for item in value[1:]])
