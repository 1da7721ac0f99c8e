"""Widgets for the panels that put questions to the policy."""

from typing import Any

from imgui_bundle import imgui

from ...sim.core.address import short_agent_name
from ..state.policy.questions import PolicyQuestion
from ..ui import widgets
from ..ui.theme import px, theme
from .parts import Context


def policy_or_reason_ui(ctx: Context) -> str | None:
    """Returns the policy that can be asked. If there is none, it says why, and offers what would give one."""
    subject = ctx.bench.asked_policy
    found = subject.find()
    if found.policy is not None:
        return found.policy
    widgets.faint(found.reason)
    if found.awaits_consent:
        tip = "It can do whatever you can on this computer, so run it only if you trust the file."
        if widgets.button(f"{widgets.labelled('robot', 'Run that code')}###Run that code", tip):
            ctx.later(ctx.bench.choose_agent, subject.actor)
    else:
        name = widgets.shortened(short_agent_name(subject.chosen), px(170)).replace("##", "# #")
        label = f"{widgets.labelled('robot', f'Ask {name} instead')}###Ask the chosen agent"
        if widgets.button(label, "The agent that is chosen in the Play panel"):
            ctx.later(subject.let_chosen_stand_in)
    return None


def switch_ui(ctx: Context, question: PolicyQuestion[Any], label: str, tip: str) -> None:
    """The checkbox that turns a question on."""
    is_changed, is_on = imgui.checkbox(label, question.is_on)
    widgets.tooltip(tip)
    if is_changed:
        question.switch(is_on)
    follow(ctx, question)


def follow(ctx: Context, question: PolicyQuestion[Any]) -> None:
    """Keeps a question up with the playhead. An answer is help, so it counts against a score that is being made."""
    question.follow()
    if question.is_due:
        ctx.wake()
    if question.answer is not None:
        ctx.tool.note_assistance()


def status_ui(ctx: Context, question: PolicyQuestion[Any]) -> None:
    """Says why a question that is on has no answer, or how far it has got."""
    with widgets.font(13.0):
        if (policy := policy_or_reason_ui(ctx)) is None:
            return
        if question.refusal:
            widgets.paragraph(question.refusal, theme.colors.warning)
        elif question.is_moving:
            widgets.faint("Pause to see it.")
        elif question.is_due or question.job is not None:
            share = question.job.fraction if question.job else None
            widgets.faint(f"Asking {short_agent_name(policy)}… {f'{share:.0%}' if share else ''}")
