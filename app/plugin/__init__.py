"""What a simulator from another package builds its part of the window on; see docs/architecture.md."""

from .command import Command
from .kit import Kit
from .parts import Context, Panel, Pointer, Tool

__all__ = ["Command", "Context", "Kit", "Panel", "Pointer", "Tool"]
