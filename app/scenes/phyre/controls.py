"""PHYRE's part of the Play panel."""

from collections.abc import Callable, Sequence

from imgui_bundle import imgui

from ....sim.core.text.plurals import counted
from ....sim.phyre.world.actions import MAX_RADIUS_PX, MIN_RADIUS_PX
from ...state.course import MOST_ATTEMPTS
from ...state.scores import GameResult
from ...ui import widgets
from ...ui.keys import ARROWS
from ...ui.theme import px
from .draft import Draft

STARS_RULE = (
    f"Three stars within {MOST_ATTEMPTS[3]} attempts, two within {MOST_ATTEMPTS[2]}, and one after that or with help."
)


def ball_ui(draft: Draft, resize: Callable[[int], None], nudge: Callable[[int, int, int], None]) -> None:
    side = imgui.get_frame_height()
    text, width = f"Radius %d px ({MIN_RADIUS_PX} to {MAX_RADIUS_PX})", -(side + px(3)) * len(ARROWS)
    if (
        radius_px := widgets.slider("Radius", draft.radius_px, MIN_RADIUS_PX, MAX_RADIUS_PX, text, width)
    ) != draft.radius_px:
        resize(radius_px)
    imgui.push_style_var(imgui.StyleVar_.frame_padding, (0, imgui.get_style().frame_padding.y))
    for name, (dx, dy) in ARROWS.items():
        imgui.same_line(0, px(3))
        label, tip = f"{widgets.icon(f'caret-{name}')}###Nudge {name}", f"Nudge the ball {name} by a pixel"
        if widgets.button(label, tip, keys=name.capitalize(), is_enabled=bool(draft.balls), width=side):
            nudge(dx, dy, 0)
    imgui.pop_style_var()


def progress_text(results: Sequence[GameResult], is_assisted: bool) -> str:
    attempts = [result for result in results if result.run_uid]
    first = next((index for index, result in enumerate(attempts) if result.is_solved), None)
    if first is not None:
        with_help = ", with help" if attempts[first].is_assisted else ""
        return f"You solved it at attempt {first + 1}{with_help}."
    count = f"{counted(len(attempts), 'attempt')} so far." if attempts else "Not tried yet."
    return f"{count} With help it earns one star, and no AUCCESS." if is_assisted and attempts else count
