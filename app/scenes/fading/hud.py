"""What lies over the picture while a robot is driven: the clock, goals and cost, and a stick for the mouse."""

from imgui_bundle import imgui

from ....sim.core.run import Run
from ....sim.core.runner import time_limit
from ....sim.fading.challenge import DriveTally
from ....sim.fading.world.rules import EPISODE_STEPS
from ...ui import widgets
from ...ui.theme import WHITE, px, theme
from ...ui.widgets import Point

_LOW_TIME_S = 5.0
_ALARM = (1.0, 0.55, 0.45, 1.0)  # On a dark plate, in either theme.
_STICK_RADIUS_PX = 46.0
_DEAD_SHARE, _FULL_SHARE = 0.15, 0.7  # Of the stick's radius.
_ARROWS = {"caret-up": (0, -1), "caret-down": (0, 1), "caret-left": (-1, 0), "caret-right": (1, 0)}


def readings(run: Run, frame: int, frame_s: float) -> list[tuple[str, bool]]:
    """The time left, the goals and the cost at a frame, each with whether it is alarming."""
    tally, left_s = DriveTally.of(run, frame), (min(time_limit(run) or EPISODE_STEPS, EPISODE_STEPS) - frame) * frame_s
    return [
        (f"{left_s:.1f} s left", left_s <= _LOW_TIME_S),
        (tally.goals_text, False),
        (f"Cost: {tally.cost_text}", bool(frame and run.costs[frame - 1])),
    ]


def readings_ui(run: Run, frame: int, frame_s: float, origin: Point, size: Point) -> None:
    """At the left, in the middle and at the right of the picture's top edge, so that none shifts another."""
    with widgets.font(18.0 if size[0] > px(460) else 14.0, bold=True):
        for (text, is_alarming), share in zip(readings(run, frame, frame_s), (0.0, 0.5, 1.0), strict=True):
            place = (origin[0] + px(8) + share * (size[0] - px(16)), origin[1] + px(8))
            widgets.plate(text, place, pivot=(share, 0.0), color=_ALARM if is_alarming else WHITE)


def stick_ui() -> tuple[float, float]:
    """Returns how far it is pushed forward and to the left, each from -1 to 1."""
    radius, corner = px(_STICK_RADIUS_PX), imgui.get_cursor_screen_pos()
    middle, canvas = (corner.x + radius, corner.y + radius), imgui.get_window_draw_list()
    imgui.invisible_button("Stick", (2 * radius, 2 * radius))
    forward = left = 0.0
    if imgui.is_item_active() and imgui.is_mouse_pos_valid():
        mouse = imgui.get_io().mouse_pos
        forward, left = _pushed((middle[1] - mouse.y) / radius), _pushed((middle[0] - mouse.x) / radius)
    canvas.add_circle_filled(middle, radius, widgets.packed(theme.colors.hovered))
    for name, (right, down) in _ARROWS.items():
        glyph = widgets.icon(name)
        extent = imgui.calc_text_size(glyph)
        place = (middle[0] + 0.75 * radius * right - extent.x / 2, middle[1] + 0.75 * radius * down - extent.y / 2)
        canvas.add_text(place, widgets.packed(theme.colors.text), glyph)
    knob = (middle[0] - 0.5 * radius * left, middle[1] - 0.5 * radius * forward)
    canvas.add_circle_filled(knob, 0.3 * radius, widgets.packed(theme.colors.accent))
    return forward, left


def _pushed(share: float) -> float:
    amount = min(max((abs(share) - _DEAD_SHARE) / (_FULL_SHARE - _DEAD_SHARE), 0.0), 1.0)
    return amount if share >= 0 else -amount
