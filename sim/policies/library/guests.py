"""The guests that have imported Stable-Baselines3. That takes seconds, so each waits a moment for the next model."""

import atexit
import contextlib
import importlib.util
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from ..contract import AgentError
from ..remote import GuestRole, Remote

ASKS_FOR_LIBRARY = "Stable-Baselines3 itself can load it, which runs code from the file."
WAIT_S = 5.0  # Short, so that an edit to the user's extractor is not missed, and the memory is given back.
_ROLE = GuestRole("agent", "policies.guest.stable_baselines", AgentError)

_lock = threading.Lock()
_waiting: dict[Remote, tuple[object, threading.Timer]] = {}  # Each with what it was started for.


def own_python() -> str:
    """What `python=` takes for Playhead's own interpreter, or "" if that lacks Stable-Baselines3."""
    if importlib.util.find_spec("stable_baselines3") is None:
        return ""
    return (
        "python" if Path(shutil.which("python") or "") == Path(sys.executable).with_name("python") else sys.executable
    )


def library_remedy() -> str:
    """Says which words after a zip's name let the library load it."""
    if python := own_python():
        return f"{ASKS_FOR_LIBRARY} If you trust it, add ,python={python} to the agent."
    return f"{ASKS_FOR_LIBRARY} If you trust it, add ,python=PATH to the agent, with the Python that trained it."


@contextlib.contextmanager
def borrow_guest(name: str, timeout_s: float, python: str) -> Iterator[Remote]:
    """Yields a guest of that interpreter, for the agent `name` alone until the block ends."""
    purpose = (python, Path.cwd(), os.getpid())
    guest = _take(purpose)
    if guest is None:
        guest = Remote(name, timeout_s, python, _ROLE)
        try:
            guest.load()
        except BaseException:
            guest.close()
            raise
    guest.name, guest.timeout_s = name, timeout_s
    try:
        yield guest
    finally:
        if guest.is_ready:
            _let_wait(guest, purpose)
        else:
            guest.close()


@atexit.register
def dismiss_guests() -> None:
    """Ends the guests that are waiting."""
    for guest in list(_waiting):
        _dismiss(guest)


def _take(purpose: object) -> Remote | None:
    with _lock:
        for guest, (own_purpose, timer) in _waiting.items():
            if own_purpose == purpose and guest.is_ready:
                timer.cancel()
                del _waiting[guest]
                return guest
    return None


def _let_wait(guest: Remote, purpose: object) -> None:
    timer = threading.Timer(WAIT_S, _dismiss, [guest])
    timer.daemon = True
    with _lock:
        _waiting[guest] = purpose, timer
    timer.start()


def _dismiss(guest: Remote) -> None:
    """Ends a guest, unless it has been taken meanwhile."""
    with _lock:
        was_waiting = _waiting.pop(guest, None) is not None
    if was_waiting:
        guest.close()
