"""Whether the stage has the studio look: as the user chose, or else wherever this machine draws it quickly enough."""

import time
from collections.abc import Callable

from pyglet import gl

from ....renderers.gl.renderer import Target
from ....sim.core.drawing import HOME, Drawing
from ...plugin.parts import Context, Part

STUDIO_FLAG = "studio look"
_BUDGET_S = 0.008  # Leaves half of the time for the physics and the panels, at 60 frames a second.
_SOFTWARE_SHARE = 0.5  # Of the budget. Software GL takes at least twice as long once an empty board has filled.
_TRIES = 6  # The first also compiles the shaders, and other programs may hold up the next few.
_SAME_AREA = 0.25  # A stage whose area has changed by a greater share is timed again.


class StageLook(Part):
    """Times the look before a game starts, since a change of look in the middle of one would startle the player."""

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._keeps_up: dict[str, bool] = {}  # By simulator.
        self._timed_areas_px: dict[str, int] = {}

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

    def measure(self, draw_in_studio: Callable[[], Drawing], size_px: tuple[int, int]) -> None:
        """Times a simulator's first scene, and later any new game on a stage of another size."""
        if not self.is_offered or STUDIO_FLAG in self.bench.settings.flags:
            return
        simulator, area_px = self.viewer.run.spec.simulator, size_px[0] * size_px[1]
        timed_px = self._timed_areas_px.get(simulator)
        if timed_px and (self.viewer.run.last_frame or abs(area_px - timed_px) <= _SAME_AREA * timed_px):
            return
        self._timed_areas_px[simulator] = area_px
        self._keeps_up[simulator] = False  # So it stays, if the look cannot be drawn at all.
        samples, budget_s = 4, _BUDGET_S  # As the viewport has it, while things move.
        if self.ctx.screen.is_software_gl:
            samples, budget_s = 1, _SOFTWARE_SHARE * _BUDGET_S
        drawing, target = draw_in_studio(), Target(*size_px)
        try:
            target.resize(*size_px, samples)
            self._keeps_up[simulator] = any(self._time_s(drawing, target) < budget_s for _ in range(_TRIES))
        finally:
            target.delete()

    def _time_s(self, drawing: Drawing, target: Target) -> float:
        started_s = time.perf_counter()
        self.ctx.screen.renderer.render(drawing, target, HOME, ())
        gl.glFinish()
        return time.perf_counter() - started_s
