"""What a worker and its parent say to each other. The pipes are private to the two, so pickle is safe here."""

import contextlib
import pickle
import struct
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any, Literal, NamedTuple

import cloudpickle

from ..core.errors import PlayheadError

GRACE_S = 3.0  # How long cancelled work may clean up before it is killed.

_LENGTH = struct.Struct("<Q")


class WorkerError(PlayheadError):
    """A worker process ended before its work did."""


@dataclass(frozen=True)
class Failure:
    """Why work stopped. `reason` is one line. `traceback` may be empty."""

    reason: str
    traceback: str = ""
    pickled_error: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        text = " ".join(str(error).split())
        reason = text if isinstance(error, PlayheadError) else f"{type(error).__name__}: {text}".removesuffix(": ")
        try:
            pickled = pack(error) if isinstance(error, Exception) else b""
        except Exception:
            pickled = b""
        return cls(reason, "".join(traceback.format_exception(error)), pickled)

    def as_error(self) -> Exception:
        """The original exception where it can cross between processes, with the worker's traceback as a note."""
        error: Exception = WorkerError(self.reason)
        with contextlib.suppress(Exception):
            error = pickle.loads(self.pickled_error)
        if self.traceback:
            error.add_note(f"In a worker process:\n{self.traceback}")
        return error


class ParentSettings(NamedTuple):
    """What a worker takes over from its parent, which may have changed since the worker started."""

    folder: str | None
    import_path: list[str]
    environment: dict[str, str]


class Call(NamedTuple):
    """Function and arguments are packed, since they may only be found once the surroundings are in place."""

    number: int
    arguments: bytes
    function: bytes | None = None  # None for that of the call before, and its surroundings.
    surroundings: ParentSettings | None = None


class Cancel(NamedTuple):
    up_to_number: int


class Reply(NamedTuple):
    """`ended` is the last, and carries a `Failure`."""

    number: int
    kind: Literal["progress", "result", "failure", "cancelled", "ended"]
    value: Any = None


def pack(value: Any) -> bytes:
    """Functions of a script or a notebook go by value, so a worker never has to run the user's `__main__`."""
    return cloudpickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def write_message(pipe: IO[bytes], message: bytes) -> None:
    rest = memoryview(_LENGTH.pack(len(message)) + message)
    while rest:
        rest = rest[pipe.write(rest) :]


def read_messages(pipe: IO[bytes]) -> Iterator[bytearray]:
    """Yields messages until the other side has gone. One read takes in many, since each read must wait for the GIL."""
    unread = bytearray()
    while data := pipe.read(2**16):
        unread += data
        while len(unread) >= _LENGTH.size and len(unread) >= (end := _LENGTH.size + _LENGTH.unpack_from(unread)[0]):
            yield unread[_LENGTH.size : end]
            del unread[:end]
