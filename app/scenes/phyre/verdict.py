"""What appears over the scene when the player's attempt has been decided."""

import numpy as np
from imgui_bundle import imgui

from ....sim.core.run import HUMAN, Run
from ....sim.phyre.view.palette import palette
from ...plugin import Context
from ...ui import widgets
from ...ui.theme import px, theme
from ...ui.widgets import Point

_CONFETTI_S = 2.2
_CONFETTI_COUNT = 90
_AT_REST_PX_PER_S = 3.0


class VerdictBanner:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._decided: tuple[Run, int] | None = None
        self._cheered: tuple[Run, float] | None = None

    def ui(self, origin: Point, size: Point) -> None:
        ctx, run = self._ctx, self._ctx.bench.viewer.run
        if run.agent != HUMAN or run.outcome not in ("solved", "unsolved"):
            return
        if self._decided is None or self._decided[0] is not run:
            self._decided = run, _decided_frame(run)
        if ctx.bench.viewer.frame < self._decided[1] or ctx.bench.viewer.comparison is not None:
            return
        is_solved = run.outcome == "solved"
        if is_solved:
            self._confetti_ui(run, origin, size)
        with widgets.banner("verdict", origin, size, height=0.08):
            with widgets.font(20.0, bold=True):
                imgui.text_colored(
                    theme.colors.good if is_solved else theme.colors.text, "Solved!" if is_solved else "Not yet"
                )
            imgui.same_line(0, px(16))
            imgui.push_id("verdict")
            command_id, text = ("phyre.next", "Next puzzle (N)") if is_solved else ("phyre.retry", "Retry (R)")
            ctx.button(command_id, text, is_primary=True)
            imgui.pop_id()

    def _confetti_ui(self, run: Run, origin: Point, size: Point) -> None:
        if self._cheered is None or self._cheered[0] is not run:
            self._cheered = run, imgui.get_time()
        age_s = imgui.get_time() - self._cheered[1]
        if age_s > _CONFETTI_S:
            return
        self._ctx.wake()
        rng = np.random.default_rng(0)
        angles, speeds = rng.normal(0.0, 0.4, _CONFETTI_COUNT), rng.uniform(0.7, 1.6, _CONFETTI_COUNT) * size[1]
        xs = origin[0] + size[0] / 2 + np.sin(angles) * speeds * age_s * 0.7
        ys = origin[1] + size[1] * (0.9 + 0.8 * age_s**2) - np.cos(angles) * speeds * age_s
        colors, canvas = palette(self._ctx.bench.settings.colour_blind)[1:5].tolist(), imgui.get_window_draw_list()
        for index, (x, y) in enumerate(zip(xs.tolist(), ys.tolist(), strict=True)):
            if origin[1] < y < origin[1] + size[1] - px(8):
                color = widgets.packed(tuple(colors[index % len(colors)]))
                canvas.add_ellipse_filled((x, y), (px(5), px(2.5)), color, index + 7 * age_s, 8)


def _decided_frame(run: Run) -> int:
    """A failed attempt lasts 17 seconds, but the player need not wait once nothing moves."""
    if run.outcome == "solved":
        return run.last_frame
    is_moving = np.abs(run.frames["velocities"][..., :2]).max(axis=(1, 2)) > _AT_REST_PX_PER_S
    return min(int(np.flatnonzero(is_moving).max(initial=0)) + 30, run.last_frame)
