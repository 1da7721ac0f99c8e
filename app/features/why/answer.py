"""An answer to "why?", each claim with its evidence one click away."""

from collections.abc import Callable

from imgui_bundle import imgui

from ....sim.core.run import Run
from ....sim.debug.whatif import Answer
from ...plugin import Context
from ...state.inquiry import AVOIDS, STILL_FAILS
from ...ui import widgets
from ...ui.theme import px, theme


def answer_ui(ctx: Context, own_code_ui: Callable[[Answer], None]) -> None:
    """`own_code_ui` offers to ask again, with the user's code that acted there."""
    inquiry, viewer = ctx.bench.inquiry, ctx.bench.viewer
    if widgets.button(f"{widgets.icon('arrow-left')}  Findings###Findings", "Back to the run's findings"):
        ctx.later(inquiry.close)
    if (answer := inquiry.answer) is None:
        widgets.faint("Starting the experiments…")
        return
    imgui.same_line()
    if widgets.button(f"{widgets.icon('thumbtack')}  Keep…###Keep the case", "Save this as a case, to test agents on"):
        from .cases import KeepDialog

        ctx.ask(KeepDialog(ctx, answer.case))
    widgets.flow(widgets.labelled("clapperboard", "Story"))
    ctx.button("film.story", "Story")
    widgets.flow(widgets.labelled("share-nodes", "Share"))
    ctx.button("file.share", "Share")
    if inquiry.is_saved:
        widgets.faint("This answer is saved in the recording.")
        if widgets.button("Ask again", "Make the experiments anew, and draw the futures if the scene has any"):
            ctx.later(inquiry.search)
    widgets.paragraph(answer.text)
    if answer.warning:
        widgets.paragraph(answer.warning, theme.colors.warning)
    own_code_ui(answer)
    if answer.rescue:
        is_final = answer.last_avoidable is not None
        widgets.section(f"Last chance: frame {answer.last_avoidable}" if is_final else answer.rescue_title)
        widgets.paragraph(answer.rescue)
        evidence_ui(ctx, answer.rescue_run, "Show")
    if answer.fix:
        widgets.section("Smallest fix")
        widgets.paragraph(answer.fix)
        evidence_ui(ctx, answer.fix_run, "Play the fix", is_primary=True)
        widgets.section("Causes")
    for index, cause in enumerate(answer.causes):
        imgui.push_id(index)
        widgets.paragraph(cause.text)
        evidence_ui(ctx, cause.run, "Show")
        imgui.same_line()
        imgui.push_style_color(imgui.Col_.plot_histogram, theme.colors.warning)
        imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + px(10))
        imgui.progress_bar(cause.strength, (px(90), px(6)), "")
        imgui.pop_style_color()
        widgets.tooltip(
            f"Strength {cause.strength:.2f}: {cause.share:.0%} of its tries, against {cause.placebo_share:.0%}"
        )
        imgui.pop_id()
    if answer.fix and not answer.causes and not inquiry.is_working:
        widgets.paragraph(answer.no_causes)
    if answer.futures:
        widgets.section("Futures")
        widgets.legend([(STILL_FAILS, "still fails"), (AVOIDS, "avoids it")])
        widgets.faint(f"In these futures, {answer.noise}.")
        if viewer.comparison is not None:
            ctx.button("compare.stop", "Show them again")
    so_far = " so far" if inquiry.is_working else ""
    widgets.faint(f"{answer.tries} tries{so_far}. {answer.plays_on}")


def evidence_ui(ctx: Context, run: Run | None, text: str, *, is_primary: bool = False) -> None:
    """The button that plays the branch which backs a claim, if there is one."""
    label = f"{widgets.icon('play')}  {text}###{text}"
    if run is not None and widgets.button(
        label, "Add it as a branch, and play it beside this run", is_primary=is_primary
    ):
        ctx.later(ctx.bench.inquiry.play_as_ghost, run)
