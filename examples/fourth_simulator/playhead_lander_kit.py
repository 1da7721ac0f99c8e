"""The lander's mouse tool. It is a module of its own, so that only the window imports it."""

import numpy as np
from playhead.app.plugin import Command, Kit, Pointer, Tool

FULL_THRUST_AT_M = 4.0


class ThrustTool(Tool):
    """While the button is down, time runs and the lander thrusts towards the mouse."""

    target_m: np.ndarray | None = None

    @classmethod
    def commands(cls) -> list[Command]:
        return [Command("lander.coast", "Coast", cls.coast, "D", "arrow-down", when=lambda tool: tool.can_fly)]

    @property
    def can_fly(self) -> bool:
        return self.bench.pilot.can_act

    def hint(self) -> str:
        return "Hold the mouse button to thrust towards the pointer. Let go to pause."

    def pointer(self, pointer: Pointer | None) -> bool:
        self.target_m = pointer.world() if pointer and pointer.is_down else None
        if pointer and pointer.is_pressed and self.can_fly:
            self.bench.pilot.drive(self.thrust)
        return True

    def panel_ui(self) -> None:
        self.ctx.button("lander.coast", "Coast")

    def coast(self) -> None:
        self.bench.pilot.drive(lambda: np.zeros(2))

    def thrust(self) -> np.ndarray | None:
        if self.target_m is None:
            return None
        position_m = self.viewer.run.frames["state"][self.viewer.frame, :2]
        return np.clip((self.target_m[:2] - position_m) / FULL_THRUST_AT_M, -1, 1)


KIT = Kit(ThrustTool, gestures={"Hold the button": "Thrust towards the pointer"})
