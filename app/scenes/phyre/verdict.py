"""What the player sees once their attempt has been decided. The words stand beside the board, and hide none of it."""

import numpy as np
from imgui_bundle import imgui

from ....sim.core.run import Run
from ....sim.phyre.view.palette import palette
from ...plugin import Context
from ...ui import widgets
from ...ui.theme import px, theme
from ...ui.widgets import Point

_CONFETTI_S = 2.2
_CONFETTI_COUNT = 90


def solved_ui(stars: int, text: str) -> None:
    with widgets.font(24.0, bold=True):
        imgui.text_colored(theme.colors.good, "Solved!")
        if stars:
            imgui.same_line(0, px(14))
            widgets.stars(stars)
    if text:
        widgets.paragraph(text)


def miss_ui(text: str) -> None:
    with widgets.font(17.0, bold=True):
        widgets.paragraph(text, theme.colors.warning)


class Confetti:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._cheered: tuple[Run, float] | None = None

    def ui(self, run: Run, origin: Point, size: Point) -> None:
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
