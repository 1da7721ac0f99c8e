"""PHYRE's part of the Play panel."""

from collections.abc import Callable, Mapping, Sequence

from imgui_bundle import imgui

from ....sim.core.text.plurals import counted
from ....sim.phyre.world.actions import MAX_RADIUS_PX, MIN_RADIUS_PX
from ...plugin import Context
from ...plugin.command import BoundCommand
from ...state.course import MOST_ATTEMPTS, stars
from ...state.scores import GameResult
from ...ui import widgets
from ...ui.keys import ARROWS
from ...ui.theme import px
from .draft import Draft

_HINT_NAMES = ("Hint", "Second hint", "Show a solution")


def moves_ui(ctx: Context, commands: Mapping[str, BoundCommand], texts: Mapping[str, str], suggested: str = "") -> None:
    """A row of buttons for those commands that apply. They have no tooltips, which would cover the result below."""
    for index, command_id in enumerate(filter(ctx.applies, texts)):
        command = commands[command_id].command
        label = widgets.labelled(command.icon, texts[command_id])
        if index:
            widgets.flow(label)
        if widgets.button(f"{label}###{command.title}", is_primary=command_id == suggested):
            ctx.run(command_id)


def stars_in_reach(results: Sequence[GameResult]) -> int:
    """What the puzzle would earn if the next attempt solved it without help."""
    return stars([*results, GameResult("", 1.0, is_solved=True)])


def hint_label(taken: int, results: Sequence[GameResult], is_assisted: bool, *, offers_medals: bool) -> str:
    """The hint button's text, which says what a press costs."""
    name = _HINT_NAMES[min(taken, len(_HINT_NAMES) - 1)]
    if cost := hint_cost(taken, results, is_assisted, offers_medals=offers_medals):
        return f"{name}: costs {cost}"
    return f"{name}: free" if is_assisted or stars(results) else f"{name}: costs no star"


def hint_cost(taken: int, results: Sequence[GameResult], is_assisted: bool, *, offers_medals: bool) -> str:
    """What the player loses by the next hint, or "" if nothing. Only the last hint shows an answer."""
    return answer_cost(results, is_assisted, offers_medals=offers_medals and taken >= len(_HINT_NAMES) - 1)


def answer_cost(results: Sequence[GameResult], is_assisted: bool, *, offers_medals: bool) -> str:
    """What the player loses by help that shows an answer, or "" if nothing."""
    losses = []
    if not is_assisted and not stars(results) and (lost := stars_in_reach(results) - 1):
        losses.append(counted(lost, "star"))
    if offers_medals:
        losses.append("medals")
    return " and ".join(losses)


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
    if is_assisted:
        return f"{count} With help it earns one star." if attempts else count
    if (reach := stars_in_reach(results)) not in MOST_ATTEMPTS:
        return f"{count} A solution earns one star."
    return f"{count} Solve it by attempt {MOST_ATTEMPTS[reach]} for {reach} stars."
