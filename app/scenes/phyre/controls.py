"""PHYRE's part of the Play panel."""

from typing import TYPE_CHECKING

from imgui_bundle import imgui

from ....sim.phyre.world.actions import MAX_RADIUS_PX, MIN_RADIUS_PX
from ...ui import widgets
from ...ui.keys import ARROWS
from ...ui.theme import px, theme

if TYPE_CHECKING:
    from .tool import BallTool

_AIDS = {"phyre.predict": "Path", "phyre.map": "Map", "phyre.standings": "Scores"}
_AIDS |= {"phyre.add": "Add ball", "phyre.empty": "No ball", "phyre.edit": "Edit"}


def controls_ui(tool: "BallTool") -> None:
    ctx = tool.ctx
    widgets.faint(_progress_text(tool))
    ctx.button("phyre.run", "Run", is_primary=tool.can_run and tool.is_changed)
    widgets.flow("     Retry")
    ctx.buttons({"phyre.retry": "Retry", "phyre.hint": "Hint", "phyre.next": "Next"})
    if tool.hints.text:
        widgets.paragraph(tool.hints.text, theme.colors.accent)
    _ball_ui(tool)
    ctx.buttons(_AIDS)
    if tool.shows_map:
        waiting = "Place the ball to hold, then choose the other's size." if tool.task.balls == 2 else "Starting…"
        widgets.faint(tool.map.picture.text if tool.map.picture else waiting)
    flags = ctx.bench.settings.flags
    is_changed, is_on = imgui.checkbox("Run when I let go", flags.get("run on release", True))
    if is_changed:
        flags["run on release"] = is_on


def _ball_ui(tool: "BallTool") -> None:
    side = imgui.get_frame_height()
    imgui.set_next_item_width(-(side + px(3)) * len(ARROWS))
    text = f"Radius %d px ({MIN_RADIUS_PX} to {MAX_RADIUS_PX})"
    clamped = imgui.SliderFlags_.always_clamp
    is_changed, radius_px = imgui.slider_int(
        "##Radius", tool.draft.radius_px, MIN_RADIUS_PX, MAX_RADIUS_PX, text, clamped
    )
    if is_changed:
        if not tool.is_adding:
            tool.retry()
        tool.draft.resize(radius_px)
    imgui.push_style_var(imgui.StyleVar_.frame_padding, (0, imgui.get_style().frame_padding.y))
    for name, (dx, dy) in ARROWS.items():
        imgui.same_line(0, px(3))
        label, tip = f"{widgets.icon(f'caret-{name}')}###Nudge {name}", f"Nudge the ball {name} by a pixel"
        if widgets.button(label, tip, keys=name.capitalize(), is_enabled=bool(tool.draft.balls), width=side):
            tool.nudge(dx, dy, 0)
    imgui.pop_style_var()


def _progress_text(tool: "BallTool") -> str:
    attempts = [result for result in tool.results if result.run_uid]
    first = next((index for index, result in enumerate(attempts) if result.is_solved), None)
    if first is not None:
        return f"You solved it at attempt {first + 1}{', with help' * attempts[first].is_assisted}."
    count = f"{len(attempts)} attempt{'s' * (len(attempts) != 1)} so far." if attempts else "Not tried yet."
    return f"{count} Help was used, so it will not score." if tool.is_assisted and attempts else count
