"""Playhead's simulators. Importing this registers their Gymnasium ids, and loads no GL, video or ONNX code."""

from typing import TYPE_CHECKING, Any

from ._environments import register_environments

if TYPE_CHECKING:
    from .formats.record import Record

__all__ = ["Record"]

register_environments()


def __getattr__(name: str) -> Any:
    """`Record` is loaded on first use, so that worker processes which never record start sooner."""
    if name == "Record":
        from .formats.record import Record

        return Record
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
