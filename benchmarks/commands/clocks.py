"""CPU time, summed over this process and every process that it has started. It needs Linux."""

import contextlib
import ctypes
import time
from collections.abc import Callable

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_ENOUGH_S, _MOST_TRIES = 0.8, 3


def adopt_orphans() -> None:
    """Makes this process the parent of workers that outlive theirs, so that their time still counts."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)


def others_cpu_s() -> float:
    """The CPU time of all descendants so far, ended or not."""
    own = psutil.Process()
    times = own.cpu_times()
    total_s = times.children_user + times.children_system
    for process in own.children(recursive=True):
        try:
            total_s += sum(process.cpu_times()[:4])
        except psutil.NoSuchProcess:  # Its time has just moved to its parent, which may have been read already.
            return others_cpu_s()
    return total_s


def is_any_other_running() -> bool:
    """Whether a descendant is on a core, or waits for one."""
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if process.status() == psutil.STATUS_RUNNING:
                return True
    return False


def cpu_s(work: Callable[[], object]) -> float:
    others_s, start_s = others_cpu_s(), time.process_time()
    work()
    own_s = time.process_time() - start_s
    return own_s + others_cpu_s() - others_s


def least_s(measure: Callable[[], float], *, least_tries: int = 1) -> float:
    """The least of some measurements. Quick work is tried more often, since it is the noisiest."""
    tries: list[float] = []
    while len(tries) < least_tries or (sum(tries) < _ENOUGH_S and len(tries) < _MOST_TRIES):
        tries.append(measure())
    return min(tries)
