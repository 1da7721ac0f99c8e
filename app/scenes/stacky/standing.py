"""How a player stands at blocks, in a player's words: stars, and the winner of a duel."""

from imgui_bundle import imgui

from ....sim.core.text.plurals import counted
from ....sim.stacky.course import SetChallenge, challenge_at
from ...state.scores import Scores
from ...ui import widgets

YOU, RIVAL = "You", "Computer"


def earned_stars(scores: Scores, address: str) -> int | None:
    """The most that any game has earned, or None if the scene is not on the course."""
    if (challenge := challenge_at(address)) is None:
        return None
    return max(
        (challenge.stars(each.score, is_assisted=each.is_assisted) for each in scores.results(address)), default=0
    )


def marks_ui(challenge: SetChallenge, *, is_assisted: bool) -> None:
    """The scores that earn stars, and what help costs."""
    with widgets.font(13.0):
        for count, mark in enumerate(challenge.marks, 1):
            if count > 1:
                imgui.same_line()
            imgui.text_colored(widgets.GOLD, widgets.icon("star") * count)
            imgui.same_line()
            imgui.text_disabled(str(mark))
        widgets.faint("You had help: one star at most." if is_assisted else "With Hint or Undo, one star at most.")


def price_ui(*, is_assisted: bool) -> None:
    """What help costs in a game that has no stars."""
    with widgets.font(13.0):
        widgets.faint("You had help: no best score." if is_assisted else "With Hint or Undo, no best score.")


def winner_text(own_score: float, rival_score: float) -> str:
    """Says who won a duel, and by how much. The scores are as shown, to one decimal."""
    lead = round(abs(own_score - rival_score), 1)
    if not lead:
        return f"A draw, at {own_score:g} each."
    margin = counted(int(lead), "point") if lead == int(lead) else f"{lead} points"
    return f"You win by {margin}!" if own_score > rival_score else f"The computer wins by {margin}."
