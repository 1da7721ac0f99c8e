"""Whether the code that a scene names may run. A file may name any, so none runs without the user's word.

The user gives that word by typing an address, with `--trust`, or in the window. It holds for workers too.
"""

import contextlib
import hashlib
import os
from collections.abc import Iterator

from ..errors import PlayheadError
from .confinement import require_leave
from .variables import TRUSTED, temporary_terms

_EVERYTHING = "everything"


class UntrustedError(PlayheadError):
    """A scene needs code that the user has not agreed to run. `code` says in words what that is."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code

    def __str__(self) -> str:
        return (
            f"This would run code that a file names: {self.code}. If you trust it, add --trust (in Python, "
            "trust=True). Viewing, filming and sharing the file need no code."
        )


def require(code: str) -> None:
    """Raises `UntrustedError` unless the user has agreed to run `code`, as `Simulator.code_of` describes it."""
    if code:
        require_leave(code)
    if not is_trusted(code):
        raise UntrustedError(code)


def is_trusted(code: str) -> bool:
    """Whether the user has agreed to run `code`. The empty text stands for none, which needs no agreement."""
    granted = _granted()
    return not code or _EVERYTHING in granted or _digest(code) in granted


def grant(code: str) -> None:
    """Notes that the user agrees to run `code`, in this process and its workers."""
    if not is_trusted(code):
        _add(_digest(code))


def grant_everything() -> None:
    """Notes that the user agrees to run whatever files name. Call it inside `temporary_terms`."""
    _add(_EVERYTHING)


@contextlib.contextmanager
def trusting(is_trusting: bool) -> Iterator[None]:
    """Lets whatever files name run inside the block, if `is_trusting`. It serves a function's `trust` argument."""
    if not is_trusting:
        yield
        return
    with temporary_terms():
        grant_everything()
        yield


def _granted() -> list[str]:
    """The digests of the code that the user has agreed to, or the word for all code."""
    return os.environ.get(TRUSTED, "").split()


def _add(word: str) -> None:
    """Adds a digest, or the word for all code, to what the user has agreed to."""
    os.environ[TRUSTED] = " ".join([*_granted(), word])


def _digest(code: str) -> str:
    """The SHA-256 of a description of code, under which the agreement to run it is kept."""
    return hashlib.sha256(code.encode(errors="backslashreplace")).hexdigest()
