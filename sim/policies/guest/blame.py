"""Saying where in the user's own code a policy failed."""

from __future__ import annotations

import contextlib
import traceback
from collections.abc import Sequence
from pathlib import Path

_SIM, _LIBRARY = Path(__file__).parents[2], Path(contextlib.__file__).parent
_PLUMBING = (
    *(str(_SIM / folder) for folder in ("policies", "jobs", "core", "gym", "robots")),
    *(str(_LIBRARY / name) for name in ("contextlib.py", "importlib")),
    "<frozen",
    "<string>",
)


def describe_error(error: BaseException) -> str:
    """One line: the error, and the last place in the user's code that it passed."""
    text = f"{type(error).__name__}: {' '.join(str(error).split()):.300}".rstrip(": ")
    stack = _own_frames(traceback.extract_tb(error.__traceback__))
    places = [frame for frame in stack if "site-packages" not in frame.filename] or stack
    return f"{text} ({Path(places[-1].filename).name}, line {places[-1].lineno})." if places else f"{text.rstrip('.')}."


def policy_traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack = traceback.StackSummary.from_list(_own_frames(report.stack))
    return "".join(report.format()) if report.stack else ""


def policy_stack(stack: Sequence[traceback.FrameSummary]) -> str:
    """Where a policy was when it was stopped."""
    lines = traceback.format_list(_own_frames(stack))
    return "".join(["Stopped at (most recent call last):\n", *lines]) if lines else ""


def _own_frames(stack: Sequence[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    return [frame for frame in stack if not frame.filename.startswith(_PLUMBING)]
