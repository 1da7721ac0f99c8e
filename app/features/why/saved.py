"""What a recording already says about the run on show: the answers in its branches, and its own note."""

from imgui_bundle import imgui

from ....sim.debug.whatif.claims import StoredAnswer
from ...plugin import Context
from ...ui import widgets
from .answer import evidence_ui


def saved_ui(ctx: Context) -> None:
    """Lists the saved answers, with the first one unfolded. A note holds what `diagnose` or `hunt` found."""
    run = ctx.bench.viewer.run
    if run.note:
        widgets.section("Saved with this run")
        widgets.paragraph(run.note)
    answers = ctx.bench.inquiry.stored_answers()
    for index, answer in enumerate(answers):
        imgui.push_id(f"saved {run.uid} {index}")
        flags = 0 if index else imgui.TreeNodeFlags_.default_open
        if imgui.collapsing_header(f"Saved answer: frame {answer.frame}", flags):
            _lines_ui(ctx, answer)
        imgui.pop_id()
    if run.note or answers:
        widgets.section("Findings")


def _lines_ui(ctx: Context, answer: StoredAnswer) -> None:
    if answer.failure:
        widgets.paragraph(answer.failure)
    for index, (claim, branch) in enumerate(answer.lines):
        imgui.push_id(index)
        widgets.paragraph(f"{claim.title}: {claim.text}")
        evidence_ui(ctx, branch, "Show")
        imgui.pop_id()
    for remark in answer.remarks:
        widgets.faint(remark)
