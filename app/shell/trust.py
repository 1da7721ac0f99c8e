"""Asking before the window runs code that a file names."""

from collections.abc import Callable

from ..ui.dialogs import Question


class TrustQuestion(Question):
    """Shows what will run, as `Simulator.code_of` describes it. `agree` is called if the user allows it."""

    def __init__(self, code: str, agree: Callable[[], object]) -> None:
        text = (
            "To go on, Playhead must run the environment that the file names:\n\n"
            f"{code}\n\n"
            "That code can do whatever you can on this computer. Run it only if you trust the file."
        )
        super().__init__("Run this environment?", text, {"Don't run it": None, "Run it": agree})
