"""The guests in which environments play. Starting one takes longer than an episode, so they are kept and lent out.

`borrow` is the only way to a guest, and so the one place where trust is enforced.
"""

import atexit
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

import msgspec

from ..core.system import confinement, trust
from ..core.system.variables import scene_timeout_s
from ..policies.contract import AgentError
from ..policies.remote import GuestRole, Remote
from ..robots.cameras import camera_names
from ..robots.model import Model, model_assets
from .facts import Facts
from .guest.hosting import DONE, MAKING
from .source import Source

_MAX_IDLE = 2


class HostedError(AgentError):
    """A hosted environment raised an error, exited, crashed or hung. It is reported as a policy's failure is."""


_ENVIRONMENT = GuestRole("environment", "gym.guest.hosting", HostedError)


class Link:
    """The host's end of one guest. A call that fails, or is interrupted, ends the guest.

    Attributes:
        key: What the guest was started from. Another scene can use it if it would start the same.
        proved_steps: The length of the longest run on which its snapshots have been tried, or -1.
    """

    def __init__(self, key: tuple[Any, ...], source: Source, keywords: dict[str, Any]) -> None:
        self.key = key
        self.proved_steps: float = -1
        self._facts: Facts | None = None
        self._outline: dict[str, Any] | None = None
        self._code_stamps: dict[str, Any] = {}
        self._remote = Remote(
            source.name, scene_timeout_s(), source.python or None, _ENVIRONMENT, is_our_code=source.is_gymnasiums_own
        )
        _open.add(self)
        self._guarded(self._remote.load, source.target, keywords, source.working_folder)

    @property
    def is_open(self) -> bool:
        return self in _open

    @property
    def is_reusable(self) -> bool:
        """Whether the guest still runs, and the user's modules are still those that it imported."""
        is_running = self.is_open and self._remote.is_running
        return is_running and all(_stamp_of(path) == stamp for path, stamp in self._code_stamps.items())

    def __call__(self, method: str, *arguments: Any) -> Any:
        """Calls a method of `guest.hosting.Hosting`."""
        return self._guarded(self._remote, method, *arguments)

    def call_patiently(self, method: str, *arguments: Any) -> Any:
        """Calls a method that makes an environment."""
        return self._guarded(self._remote.call_patiently, method, *arguments)

    def work(self, method: str, *arguments: Any) -> Any:
        """Sees a long piece of work through to its result."""
        state, result = self("begin", method, *arguments)
        while state != DONE:
            state, result = self.call_patiently("resume") if state == MAKING else self("resume")
        return result

    def facts(self) -> Facts:
        """What the environment is like."""
        if self._facts is None:
            facts, model_arrays = self.call_patiently("describe")
            if model_arrays is not None:
                facts["cameras"] = list(camera_names(Model(model_assets(model_arrays))))
            self._facts = msgspec.convert(facts, Facts)
            self.outline()
        return self._facts

    def outline(self) -> dict[str, Any]:
        """The environment's `spaces` and `code_checksum`. One must have been made before."""
        if self._outline is None:
            self._outline = outline = self("outline")
            self._code_stamps = {path: _stamp_of(path) for path in outline["code_files"]}
            return outline
        return self._outline

    def renew_time_limit(self) -> None:
        self._remote.timeout_s = scene_timeout_s()

    def close(self) -> None:
        if self in _open:
            _open.discard(self)
            self._remote.close()

    def _guarded(self, call: Any, *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except BaseException:
            self.close()
            raise


_open: set[Link] = set()
_idle: list[Link] = []  # The longest idle first.
_lock = threading.Lock()


def borrow(source: Source, borrower: object) -> tuple[Link, Callable[[], object]]:
    """A guest for an environment, and the function that gives it back. That also happens when the borrower is gone.

    Raises:
        UntrustedError: The environment is not one of Gymnasium's own, and the user has not agreed to run it.
    """
    trust.require(source.code)
    confinement.check_named(source.working_folder)
    confinement.check_named(source.keywords, base=source.working_folder)
    confinement.check_module(source.target.rpartition(":")[0], base=source.working_folder)
    keywords = source.checked_keywords()
    key = (msgspec.json.encode(source), source.working_folder, None if source.is_gymnasiums_own else _variables())
    link = _take_idle(key) or Link(key, source, keywords)
    link.renew_time_limit()
    give_back = weakref.finalize(borrower, _idle.append, link)
    give_back.atexit = False
    return link, give_back


def _take_idle(key: tuple[Any, ...]) -> Link | None:
    """Takes an idle guest that was started from `key`, if there is one, and ends those that are too many."""
    with _lock:
        usable = [link for link in list(_idle) if link.key == key and link.is_reusable]
        found = usable[-1] if usable else None
        if found is not None:
            _idle.remove(found)
        surplus = [_idle.pop(0) for _ in range(len(_idle) - _MAX_IDLE)]
    for link in surplus:
        link.close()
    return found


def _variables() -> dict[str, str]:
    """The environment variables that the user's code may read."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PLAYHEAD_")}


def _stamp_of(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


@atexit.register
def close_all() -> None:
    """Ends every guest, and lets each close its environment first."""
    _idle.clear()
    for link in list(_open):
        link.close()


def _forget_all() -> None:
    _idle.clear()
    _open.clear()


if hasattr(os, "register_at_fork"):  # The guests stay the parent's.
    os.register_at_fork(after_in_child=_forget_all)
