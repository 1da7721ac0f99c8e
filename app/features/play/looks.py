"""Whether the stage has the studio look: as the user chose, or else wherever this machine draws it quickly enough."""

import time
from collections.abc import Callable

from pyglet import gl

from ....renderers.gl.renderer import Target
from ....sim.core.drawing import HOME, Drawing
from ...plugin.parts import Context, Part

STUDIO_FLAG = "studio look"
_BUDGET_S = 0.008  # Leaves half of the time for the physics and the panels, at 60 frames a second.
_TRIES = 3  # The first also compiles the shaders.


class StageLook(Part):
    """Times the look before a game starts, since a change of look in the middle of one would startle the player."""

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._keeps_up: dict[str, bool] = {}  # By simulator.

    @property
    def name(self) -> str:
        if not self.is_offered:
            return "debug"
        keeps_up = self._keeps_up.get(self.viewer.run.spec.simulator, False)
        return "studio" if self.bench.settings.flags.get(STUDIO_FLAG, keeps_up) else "debug"

    @property
    def is_offered(self) -> bool:
        """A study looks the same on every machine."""
        return self.viewer.has_scene and self.ctx.tool.suits_studio and not self.bench.is_study

    def toggle(self) -> None:
        self.bench.settings.flags[STUDIO_FLAG] = self.name != "studio"

    def measure_once(self, draw_in_studio: Callable[[], Drawing], size_px: tuple[int, int]) -> None:
        simulator = self.viewer.run.spec.simulator
        if not self.is_offered or simulator in self._keeps_up or STUDIO_FLAG in self.bench.settings.flags:
            return
        self._keeps_up[simulator] = False  # So it stays, if the look cannot be drawn at all.
        if self.ctx.screen.is_software_gl:  # It is quick on an empty board, and takes twice as long once that fills.
            return
        drawing, target = draw_in_studio(), Target(*size_px)
        try:
            target.resize(*size_px, 4)  # As the viewport has it.
            self._keeps_up[simulator] = any(self._time_s(drawing, target) < _BUDGET_S for _ in range(_TRIES))
        finally:
            target.delete()

    def _time_s(self, drawing: Drawing, target: Target) -> float:
        started_s = time.perf_counter()
        self.ctx.screen.renderer.render(drawing, target, HOME, ())
        gl.glFinish()
        return time.perf_counter() - started_s
