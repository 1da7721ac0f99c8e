"""Fading in the window: driving, moving objects, the memory challenge and the layout editor."""

from ...plugin import Kit
from .chooser import RobotChooser

KIT = Kit(
    f"{__name__}.tool:RobotTool",
    title="Robots",
    chooser=RobotChooser,
    gestures={
        "W, A, S, D, or drag the stick": "Drive",
        "Click the floor": "Go there",
        "Drag an object": "Move the goal, a hazard, a vase or the robot",
    },
)
