"""Waiting for other processes in tests, and limiting their disks and memory."""

import contextlib
import os
import sys
import time
from pathlib import Path

import pytest


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.01)


def is_running(pid):
    """A zombie that nobody reaps, as in a container, has ended."""
    try:
        os.kill(pid, 0)
        status = Path(f"/proc/{pid}/stat")
        return not (status.exists() and status.read_text().rpartition(") ")[2].startswith("Z"))
    except (ProcessLookupError, FileNotFoundError):
        return False


@contextlib.contextmanager
def full_disk(most_bytes, process_id=0):
    """No file of the process may pass a size; 0 is this one. Python ignores the signal, so the write just fails."""
    with pytest.MonkeyPatch.context() as patch, _limited("RLIMIT_FSIZE", most_bytes, process_id):
        # Python would keep a module's bytecode cut short, and every later import of it would fail.
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        yield


def little_memory(spare_bytes, process_id=0):
    """The address space of the process may grow by no more than a size."""
    status = Path(f"/proc/{process_id or 'self'}/statm")
    if os.name == "nt" or not status.exists():  # Wine shows the /proc of its host.
        pytest.skip("needs Linux's /proc")
    used_bytes = int(status.read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
    return _limited("RLIMIT_AS", used_bytes + spare_bytes, process_id)


@contextlib.contextmanager
def _limited(name, most_bytes, process_id):
    resource = pytest.importorskip("resource")
    if not hasattr(resource, "prlimit"):
        pytest.skip("needs Linux's prlimit")
    kind = getattr(resource, name)
    limits = resource.prlimit(process_id, kind)
    resource.prlimit(process_id, kind, (most_bytes, limits[1]))
    try:
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            resource.prlimit(process_id, kind, limits)
