"""What a puzzle template is written with. See docs/puzzles.md."""

from ..world.bodies import ball, bar, jar, polygon, standing_sticks
from .making import save_puzzles
from .parts import ball_on, block, ground, hinged, post, ramp, stop_under, weld
from .templates import Sketch, template

__all__ = [
    "Sketch",
    "ball",
    "ball_on",
    "bar",
    "block",
    "ground",
    "hinged",
    "jar",
    "polygon",
    "post",
    "ramp",
    "save_puzzles",
    "standing_sticks",
    "stop_under",
    "template",
    "weld",
]
