"""Terms that hold for a command and for its workers. They are environment variables, which workers take over."""

import contextlib
import os
from collections.abc import Iterator, Mapping

TRUSTED = "PLAYHEAD_TRUSTED"
READY_MARK = "PLAYHEAD_READY_MARK"  # Names a file that the window makes once it has drawn its first frame.
_TIMEOUT = "PLAYHEAD_TIMEOUT_S"


def current_terms() -> dict[str, str | None]:
    """The terms that hold now, for `adopt_terms` on another machine. None stands for a variable that is not set."""
    return {name: os.environ.get(name) for name in (TRUSTED, _TIMEOUT)}


def adopt_terms(terms: Mapping[str, str | None]) -> None:
    """Makes terms from `current_terms` hold in this process."""
    for name, value in terms.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


@contextlib.contextmanager
def temporary_terms() -> Iterator[None]:
    """Takes back, at the end of the block, the trust and the time limit that were set inside it."""
    before = current_terms()
    try:
        yield
    finally:
        adopt_terms(before)


def limit_scenes(timeout_s: float) -> None:
    """Makes a scene that plays the user's code give each call to it `timeout_s`, as a policy's call has."""
    os.environ[_TIMEOUT] = repr(float(timeout_s))


def scene_timeout_s() -> float:
    """The limit that `limit_scenes` has set. Until then there is none, which is 0, as for a policy from Python."""
    return float(os.environ.get(_TIMEOUT, 0))
