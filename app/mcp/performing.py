"""One call of a tool, inside the confined worker."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...sim.core.errors import PlayheadError
from ...sim.core.limits import DEFAULT_TIMEOUT_S
from ...sim.core.progress import Progress, Work
from ...sim.core.system.confinement import ForbiddenError
from ...sim.core.system.variables import limit_scenes
from ..operations.calling import UserNote
from ..operations.encoding import QUOTED_KEY, encode

MESSAGES = "messages"


@dataclass(frozen=True)
class ToolAnswer:
    """What a call gave: JSON values, and any picture. After an error, the values say what went wrong."""

    values: dict[str, Any]
    png: bytes = b""
    is_error: bool = False


def perform(operation: Callable[[Any], Work[Any]], request: Any) -> Work[ToolAnswer]:
    """Runs an operation, and gives its notes and its result or error as plain data."""
    timeout_s = getattr(request, "timeout_s", None)
    limit_scenes(DEFAULT_TIMEOUT_S if timeout_s is None else timeout_s)
    notes, latest, work = list[str](), None, operation(request)
    try:
        while True:
            progress = next(work)
            if isinstance(progress.partial, UserNote):
                notes.append(progress.partial.text)
                continue
            latest = latest if progress.partial is None else progress.partial
            yield Progress(progress.done, progress.total, progress.text)
    except StopIteration as stop:
        values = encode(stop.value, quotes=True)
        return ToolAnswer(_with_notes(values, notes), png=getattr(stop.value, "png", b""))
    except (PlayheadError, OSError) as error:
        return ToolAnswer(_with_notes(_describe_error(error, latest), notes), is_error=True)
    except Exception as error:
        traceback.print_exc()
        return ToolAnswer({"error": f"Playhead itself failed: {error!r:.300}. Please report that."}, is_error=True)
    finally:
        work.close()


def _with_notes(values: dict[str, Any], notes: list[str]) -> dict[str, Any]:
    return {MESSAGES: list(dict.fromkeys(notes))} | values if notes else values


def _describe_error(error: Exception, latest: Any) -> dict[str, Any]:
    """Says what went wrong. `latest` is the last early result, which for a failed agent is what was saved of it."""
    if isinstance(error.__cause__, ForbiddenError):  # The advice on permissions around it would mislead.
        error = error.__cause__
    if not hasattr(error, "traceback"):
        return {"error": str(error)}
    said = {"reason": str(error), "traceback": getattr(error, "traceback", "")}
    values = {"error": "The agent or its environment failed.", "details": {QUOTED_KEY: said}}
    return values if latest is None else values | {"saved": encode(latest, quotes=True)}
