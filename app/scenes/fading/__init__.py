"""Fading in the window: driving, moving objects, the memory challenge and the layout editor."""

from ...plugin import Kit

KIT = Kit(
    f"{__name__}.tool:RobotTool",
    title="Robots",
    gestures={
        "W, A, S, D": "Drive",
        "Click the floor": "Go there",
        "Drag an object": "Move the goal, a hazard, a vase or the robot",
    },
)
