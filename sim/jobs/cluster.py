"""One map for long sweeps: over this machine's cores, or over a Dask cluster, with the same results."""

import collections
import contextlib
import functools
import importlib.util
import itertools
import logging
import time
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..core.errors import InputError, MissingError, at_place
from ..core.run import library_versions
from ..core.system.confinement import require_leave
from ..core.system.packages import extra_advice
from ..core.system.variables import adopt_terms, current_terms
from .pool import parallel_map

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Generator[Any, None, None]]

CONNECT_TIMEOUT_S = 10.0
NO_WORKER_TIMEOUT_S = 60.0
_POLL_S = 1.0
_AHEAD_PER_THREAD = 8


class Copies(Protocol):
    """Files of which each machine has its own copy."""

    @property
    def remedy(self) -> str:
        """What to do about a copy that differs."""
        ...

    def digests(self) -> Iterator[tuple[str, object]]:
        """Yields the name and the hash of each, as it is on this machine."""
        ...


@contextlib.contextmanager
def open_mapper(scheduler: str | None, *, files: Iterable[Copies] = ()) -> Iterator[Mapper]:
    """Yields a function like `map`, lazy and in order. With a scheduler's address, the work is done by its workers.

    The work of a worker that dies is done again by another, so the function must have no side effects.

    Args:
        files: Those that the function reads. A worker whose copy of one differs from ours is refused.
    """
    if scheduler is None:
        yield parallel_map
        return
    require_leave("work on a Dask cluster")
    if importlib.util.find_spec("distributed") is None:
        raise MissingError(f"--scheduler needs Dask, which is not installed. {extra_advice('cluster')}")
    from distributed import Client

    with _dask_silenced():
        try:
            # An empty address would make Dask start a cluster of its own.
            client = Client(scheduler.strip() or "tcp://", timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            remedy = "Start `dask scheduler`, and give the address it prints."
            raise InputError(f"Cannot reach a Dask scheduler at {scheduler!r}. {remedy}") from error
        with client:
            yield _Cluster(client, scheduler, _Originals([(each, dict(each.digests())) for each in files])).map


@contextlib.contextmanager
def _dask_silenced() -> Iterator[None]:
    """Dask logs a traceback for each lost connection, which we report in one line."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def _decisive_versions() -> dict[str, str]:
    return {name: version for name, version in library_versions().items() if name not in ("python", "numpy")}


@dataclass(frozen=True)
class _Originals:
    """What the files of one piece of work held on the user's machine, when it began."""

    digests: Sequence[tuple[Copies, Mapping[str, object]]] = field(compare=False)
    work_id: str = field(default_factory=lambda: uuid.uuid4().hex)


@functools.lru_cache(maxsize=8)
def _check_copies(originals: _Originals) -> None:
    """Refuses a worker's stale copy of a file, once for each piece of work. The work itself reports a missing one."""
    for copies, wanted in originals.digests:
        with at_place("On a worker"):
            stale = next((name for name, found in copies.digests() if wanted.get(name, found) != found), None)
        if stale is not None:
            raise InputError(f"A worker's copy of {stale} differs from yours. {copies.remedy}")


def _call(function: Callable[[Any], Any], packed: bytes, wanted: dict[str, str], terms: dict[str, str | None]) -> Any:
    """Runs on a worker. Workers can join at any time, so every call checks that this one computes as we do."""
    import cloudpickle

    found = _decisive_versions()
    for name, version in wanted.items():
        if found.get(name) != version:
            raise InputError(f"A worker has {name} {found.get(name)}, not {version}. Give all machines the same.")
    adopt_terms(terms)
    originals, item = cloudpickle.loads(packed)
    _check_copies(originals)
    return function(item)


class _Cluster:
    def __init__(self, client: Any, address: str, originals: _Originals) -> None:
        self._client = client
        self._address = address
        self._originals = originals

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Generator[Any, None, None]:
        import cloudpickle
        from distributed import KilledWorker

        rest, futures = iter(items), collections.deque[Any]()
        try:
            ahead = _AHEAD_PER_THREAD * max(self._thread_count(), 2)
            while True:
                for item in itertools.islice(rest, ahead - len(futures)):
                    # As bytes, since Dask searches plain arguments for tasks and rebuilds dataclasses.
                    packed = cloudpickle.dumps((self._originals, item))
                    arguments = (function, packed, _decisive_versions(), current_terms())
                    futures.append(self._client.submit(_call, *arguments, pure=False))
                if not futures:
                    return
                yield self._result(futures.popleft())
        except KilledWorker as error:
            raise InputError(
                f"The workers of {self._address} keep dying. Check their logs, and that they have Playhead installed."
            ) from error
        except ModuleNotFoundError as error:
            raise MissingError(f"A worker of {self._address} lacks {error.name}. Install it there.") from error
        except (CancelledError, ConnectionError) as error:
            raise InputError(f"Lost the scheduler at {self._address}. Start it, and repeat the command.") from error

    def _result(self, future: Any) -> Any:
        seen_worker_s = time.monotonic()
        while True:
            try:
                return future.result(timeout=_POLL_S)
            except TimeoutError:
                if future.status == "error":
                    raise
            if self._thread_count():
                seen_worker_s = time.monotonic()
            elif time.monotonic() - seen_worker_s > NO_WORKER_TIMEOUT_S:
                raise InputError(f"{self._address} has no workers. Start some with `dask worker {self._address}`.")

    def _thread_count(self) -> int:
        try:
            return sum(self._client.nthreads().values())
        except (OSError, AttributeError, RuntimeError) as error:
            raise ConnectionError from error
