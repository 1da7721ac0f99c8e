"""Saying in the window what a failure is."""

from imgui_bundle import imgui

from ...ui import widgets

EXPECT_HINT = "return>1000"


def ending_choice_ui(*, has_cost: bool) -> str:
    """Shows a button for each thing that ending early may mean. Returns the clicked one's expectation, or ""."""
    costs, chosen = "cost<=0 " if has_cost else "", ""
    if widgets.button("A failure", "An episode should last until its time is up"):
        chosen = f"{costs}truncated"
    imgui.same_line()
    if widgets.button("The goal", "An episode should end before its time is up"):
        chosen = f"{costs}terminated"
    return chosen
