"""PHYRE puzzles: the built-in collection, templates of your own, hints and checks. See docs/puzzles.md."""

from ..bodies import ball, bar, jar, polygon, standing_sticks
from .checking import Report, check
from .collection import entries, load
from .hinting import Hint, hints, known_hints
from .making import save_puzzles
from .parts import ball_on, block, ground, hinged, post, ramp, stop_under, weld
from .templates import Sketch, template

__all__ = [
    "Hint",
    "Report",
    "Sketch",
    "ball",
    "ball_on",
    "bar",
    "block",
    "check",
    "entries",
    "ground",
    "hinged",
    "hints",
    "jar",
    "known_hints",
    "load",
    "polygon",
    "post",
    "ramp",
    "save_puzzles",
    "standing_sticks",
    "stop_under",
    "template",
    "weld",
]
