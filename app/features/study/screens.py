"""The cards before, between and after a study's scenes, and the column beside a scene."""

import math

from imgui_bundle import imgui

from ....sim.core.text.plurals import counted
from ....sim.studies.design import Design
from ...plugin import Tool
from ...ui import widgets
from ...ui.theme import px, theme
from .proctor import Proctor

_CARD_PX = 640.0
_LOW_TIME_S = 10
_ENDINGS = {"solved": "Solved!", "attempts": "No attempts are left.", "time": "Time is up."}


def card_ui(proctor: Proctor) -> None:
    """Fills the window. A long text scrolls, and the button stays in view."""
    screen, (title, text, note, buttons) = imgui.get_main_viewport(), _card(proctor)
    width = min(px(_CARD_PX), screen.size.x - px(32))
    imgui.set_next_window_pos((screen.size.x / 2, screen.size.y * 0.46), imgui.Cond_.always, (0.5, 0.5))
    imgui.set_next_window_size((width, 0))
    flags = imgui.WindowFlags_.no_decoration | imgui.WindowFlags_.no_move | imgui.WindowFlags_.no_saved_settings
    imgui.begin("Study", None, flags | imgui.WindowFlags_.no_background | imgui.WindowFlags_.no_docking)
    widgets.faint(f"Participant {proctor.sitting.participant}")
    widgets.heading(title, 30.0)
    imgui.dummy((0, px(6)))
    imgui.set_next_window_size_constraints((0, 0), (width, max(screen.size.y * 0.85 - px(230), px(60))))
    imgui.begin_child("text", (0, 0), imgui.ChildFlags_.auto_resize_y)
    with widgets.font(18.0):
        widgets.paragraph(text.strip())
    imgui.end_child()
    imgui.dummy((0, px(6)))
    with widgets.font(16.0):
        widgets.faint(note)
        imgui.dummy((0, px(8)))
        proctor.ctx.moves(buttons, suggested=next(iter(buttons), ""))
    imgui.end()


def column_ui(proctor: Proctor, tool: Tool, caption: str) -> None:
    """The scene's own title is left out, since one such as "Lever" gives the idea away."""
    ctx, sitting, design = proctor.ctx, proctor.sitting, proctor.sitting.study.design
    alike = [item for item in sitting.items if item.is_practice == sitting.item.is_practice]
    if sitting.item.is_practice:
        noun = "Practice"
    elif sitting.item.is_puzzle:
        noun = "Puzzle"
    else:
        noun = "Game"
    widgets.heading(f"{noun} {alike.index(sitting.item) + 1} of {len(alike)}", 26.0)
    with widgets.font(18.0):
        widgets.paragraph(tool.title())
    imgui.dummy((0, px(8)))
    is_counted = proctor.is_watching or (bool(sitting.ending) and not sitting.is_under_way)
    widgets.heading(f"Attempt {max(len(sitting.runs) + (not is_counted), 1)} of {design.attempts}")
    if sitting.left_s is not None:
        color = theme.colors.warning if sitting.left_s <= _LOW_TIME_S else None
        with widgets.font(18.0, bold=True):
            widgets.paragraph(f"{_clock(sitting.left_s)} left", color)
    imgui.dummy((0, px(8)))
    if not proctor.known_ending:
        tool.stage_ui()
        widgets.faint(tool.hint())
    elif not proctor.is_watching:
        with widgets.font(18.0, bold=True):
            widgets.paragraph(_ENDINGS[sitting.ending], theme.colors.good if sitting.ending == "solved" else None)
        ctx.moves({"study.next": "Next"}, suggested="study.next")
    widgets.heading(caption.replace(" · ", "\n"), 16.0)
    # These stand at the foot, so that a click meant for Retry cannot skip a scene.
    imgui.set_cursor_pos_y(max(imgui.get_cursor_pos_y(), imgui.get_window_height() - px(52)))
    extras = {"study.instructions": "Instructions"} if design.instructions else {}
    ctx.moves(extras | ({} if proctor.known_ending else {"study.next": "Skip"}))


def _card(proctor: Proctor) -> tuple[str, str, str, dict[str, str]]:
    """Its title, text, note and buttons."""
    sitting, design = proctor.sitting, proctor.sitting.study.design
    if sitting.problem:
        text = "Your results cannot be saved just now. Please leave this window open, and tell whoever runs the study."
        note = f"{sitting.problem} The clock is stopped, and the study goes on by itself once saving works."
        return "Please wait", text, note, {}
    if sitting.is_complete:
        note = f"Your results are saved. If you were asked to send them, send this whole folder:\n{proctor.folder_text}"
        return "All done", design.closing, note, {"file.quit": "Close", "study.copy": "Copy the folder's path"}
    practice_count, count = len(sitting.study.practice), len(sitting.study.scenes)
    scored = "1 scene that counts" if count == 1 else f"{count} scenes that count"
    if proctor.has_begun:
        return "The practice is over", f"Next: {scored}.", _limits(design), {"study.begin": "Start"}
    if sitting.standing.done or sitting.standing.elapsed_s:
        note = f"Welcome back. Your progress was kept. {_limits(design)}"
        return design.title, design.instructions, note, {"study.begin": "Continue"}
    plan = f"First {counted(practice_count, 'practice scene')}, then {scored}." if practice_count else ""
    note = f"{plan or counted(count, 'scene') + '.'} {_limits(design)}"
    return design.title, design.instructions, note, {"study.begin": "Start"}


def _limits(design: Design) -> str:
    time_limit = f" and {_clock(design.seconds)} on the clock" if design.seconds else ""
    return f"For each scene you have {counted(design.attempts, 'attempt')}{time_limit}."


def _clock(seconds: float) -> str:
    return "{}:{:02d}".format(*divmod(math.ceil(seconds), 60))
