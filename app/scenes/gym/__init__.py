"""A hosted environment in the window: pushing its bodies, and taking over with sliders, buttons or keys."""

from ...plugin import Kit

KIT = Kit(
    f"{__name__}.tool:EnvironmentTool",
    title="Environments",
    gestures={
        "Drag a body": "Push it",
        "Drag a slider": "Take over, and play on until a pause",
        "W, A, S, D": "Act while held: move the first two numbers of the action, or go that way",
        "1 to 9": "Take that one of the actions on the buttons",
    },
)
