"""Stand-ins for the packages `phyre` and `safety_gymnasium`; see docs/originals.md."""

from .installing import install

__all__ = ["install"]
