"""Playhead from Python; docs/python.md lists what is public.

Importing this registers the Gymnasium ids, and loads no GL, video or ONNX code.
"""

from typing import TYPE_CHECKING

from ._environments import register_environments
from .core.lazy import lazy_names

if TYPE_CHECKING:
    from .agents.contract import AgentError
    from .agents.playing import play
    from .core.errors import InputError, PlayheadError
    from .core.run import Run
    from .debug import branch, explain, first_difference, verify
    from .formats import open_file, write_recording
    from .formats.record import Record

__all__ = [
    "AgentError",
    "InputError",
    "PlayheadError",
    "Record",
    "Run",
    "branch",
    "explain",
    "first_difference",
    "open_file",
    "play",
    "verify",
    "write_recording",
]

__getattr__ = lazy_names(
    __name__,
    {
        ".agents.contract": "AgentError",
        ".agents.playing": "play",
        ".core.errors": "InputError PlayheadError",
        ".core.run": "Run",
        ".debug": "branch explain first_difference verify",
        ".formats": "open_file write_recording",
        ".formats.record": "Record",
    },
)

register_environments()
