"""Stacky by mouse, in the real window."""

import json

import probes
import pytest


def drop(gui, target):
    frame = gui.ask(probes.frame)
    gui.click(target)
    gui.wait(probes.paused_frame, equals=frame + 1)


def square(gui, x, z, side):
    """The screen position of a square of the plan."""
    left, top, right, bottom = gui.rect("Plan")
    return left + (right - left) * (x + 0.5) / side, bottom - (bottom - top) * (z + 0.5) / side


def save_as(gui, path):
    gui.wait(probes.dialog_title)
    gui.wait(probes.is_typing)
    gui.key("ctrl+a")
    gui.type(str(path))
    gui.key("Return")
    gui.wait(probes.dialog_title, equals=None)
    gui.settle()


def test_a_game_with_a_ghost_undo_a_duel_and_a_score(open_window):
    gui = open_window("stacky/random,blocks=[0,3,3,3,3]")
    gui.move(gui.world(1.5, 3.5, 0))
    assert "+6.00" in gui.ask(probes.ghost_texts)
    drop(gui, gui.world(1.5, 3.5, 0))
    drop(gui, gui.world(2.5, 3.5, 1))  # The top of the slab.
    assert gui.ask(probes.actions) == [[1, 3], [2, 3]]

    gui.drag(gui.world(0.5, 0.5, 0), gui.world(4.5, 0.5, 0))
    assert gui.ask(probes.yaw_deg) != 0
    assert gui.ask(probes.step_count) == 2

    gui.click("Against best")
    assert gui.wait(probes.finished_rival_column, "block")[1:4] == [0, 3, 3]
    drop(gui, square(gui, 2, 3, 5))  # Playback waits here, though the rival's run goes on.
    assert any("ends the game" in text for text in gui.ask(probes.ghost_texts))
    gui.click(square(gui, 2, 3, 5))
    gui.wait(probes.stacky_verdict, until=lambda text: "The computer wins by" in text)
    assert gui.wait(probes.stacky_scores) == [pytest.approx(6 + sum(1 / layer + 0.5 for layer in range(2, 11)) - 10)]

    gui.click("End the duel")
    gui.key("ctrl+z")
    gui.wait(probes.frame, equals=3)
    gui.click("Take back the block")
    gui.wait(probes.frame, equals=2)
    drop(gui, square(gui, 0, 0, 5))
    assert gui.ask(probes.actions) == [[1, 3], [2, 3], [0, 0]]
    assert gui.ask(probes.branch_frame) == 2
    assert gui.ask(probes.is_stacky_assisted)


def test_a_brief_is_designed_saved_filled_and_exported(open_window, home, tmp_path):
    gui = open_window("stacky/random")
    gui.click("Design a brief")
    gui.click("Clear")
    gui.drag(square(gui, 0, 0, 6), square(gui, 2, 0, 6))
    gui.click(gui.world(5.5, 0.5, 0))
    gui.click(gui.world(5.5, 2.5, 0))
    gui.key("ctrl+z")
    assert [row[:3] for row in gui.ask(probes.envelope)] == [[4 * (x not in (3, 4)), 0, 0] for x in range(6)]
    gui.click(gui.point("Grid deep", 0.03))

    gui.click("Blocks")
    gui.click("Add a type")
    gui.wait(probes.block_type_count, equals=7)
    gui.click("Block name")
    gui.wait(probes.is_typing)
    gui.type("Wrong")
    gui.xdotool("key", "--delay", 0, "ctrl+a")  # All within one frame.
    gui.type("Loft ## 100%")
    gui.click("Reward")
    gui.click(gui.point("Overhang", 0.98))
    gui.key("ctrl+s")
    save_as(gui, path := home / "briefs" / "street.json")
    brief = json.loads(path.read_text())
    assert (brief["grid"], brief["block_set"][-1]["name"]) == ([6, 1, 8], "Loft ## 100%")
    assert brief["reward"]["overhang"] > 3.5
    assert gui.ask(probes.addresses, "stacky")[-1] == str(path)

    gui.click("Let best fill it")
    gui.wait(probes.is_editing, equals=False)
    gui.wait(probes.has_played_out)
    assert gui.ask(probes.address) == str(path)
    assert gui.ask(probes.column, "heights", -1) == brief["envelope"]
    gui.click("Export OBJ")
    save_as(gui, tmp_path / "street.obj")
    assert (tmp_path / "street.obj").read_text().count("\no ") == gui.ask(probes.last_frame)

    gui.click("Edit the brief")
    gui.click("Box")
    gui.wait(probes.has_unsaved_edits)
    gui.click("Close")
    gui.click("Keep editing")
    gui.wait(probes.dialog_title, equals=None)
    assert gui.ask(probes.has_unsaved_edits)
    gui.click("Build by hand")
    gui.wait(probes.is_editing, equals=False)
    gui.wait(probes.frame, equals=0)
    gui.settle()
    drop(gui, gui.world(3.5, 0.5, 0))
    assert gui.ask(probes.rewards)[0] > 0
    assert gui.ask(probes.address) == "stacky/unsaved-brief"
