"""Stacky by mouse, in the real window."""

import json

import pytest

TYPING = "probe.imgui.get_io().want_text_input"
GHOST_TEXTS = "[item.text for item in app.tool._ghost[1].items if hasattr(item, 'text')]"


def drop(gui, target):
    frame = gui.ask("workspace.frame")
    gui.click(target)
    gui.wait(f"workspace.frame == {frame + 1} and not workspace.playback.is_playing")


def square(gui, x, z, side):
    """The screen position of a square of the plan."""
    left, top, right, bottom = gui.rect("Plan")
    return left + (right - left) * (x + 0.5) / side, bottom - (bottom - top) * (z + 0.5) / side


def save_as(gui, path):
    gui.wait(f"app.dialogs.top is not None and {TYPING}")
    gui.key("ctrl+a")
    gui.type(str(path))
    gui.key("Return")
    gui.wait("app.dialogs.top is None")
    gui.settle()


def test_a_game_with_a_ghost_undo_a_duel_and_a_score(open_window):
    gui = open_window("stacky/random,blocks=[0,3,3,3,3]")
    gui.move(gui.world(1.5, 3.5, 0))
    assert "+6.00" in gui.ask(GHOST_TEXTS)
    drop(gui, gui.world(1.5, 3.5, 0))
    drop(gui, gui.world(2.5, 3.5, 1))  # The top of the slab.
    assert gui.ask("workspace.run.actions") == [[1, 3], [2, 3]]

    gui.drag(gui.world(0.5, 0.5, 0), gui.world(4.5, 0.5, 0))
    assert gui.ask("workspace.view.orbit.yaw_deg") != 0
    assert gui.ask("len(workspace.run.steps)") == 2

    gui.click("Against best")
    gui.wait("workspace.comparison is not None and workspace.comparison.run.is_finished")
    assert gui.ask("workspace.comparison.run.frames['block'][1:4]") == [0, 3, 3]
    drop(gui, square(gui, 2, 3, 5))  # Playback waits here, though the rival's run goes on.
    assert any("ends the game" in text for text in gui.ask(GHOST_TEXTS))
    gui.click(square(gui, 2, 3, 5))
    gui.wait("'best wins by' in app.tool._verdict()")
    assert gui.wait("[result.score for result in app.scores.best(app.tool._challenge)]") == [
        pytest.approx(6 + sum(1 / layer + 0.5 for layer in range(2, 11)) - 10)
    ]

    gui.click("End the duel")
    gui.key("ctrl+z")
    gui.wait("workspace.frame == 3")
    gui.click("Take back the block")
    gui.wait("workspace.frame == 2")
    drop(gui, square(gui, 0, 0, 5))
    assert gui.ask("workspace.run.actions") == [[1, 3], [2, 3], [0, 0]]
    assert gui.ask("workspace.run.branch_frame") == 2
    assert gui.ask("app.tool.result(workspace.run).is_assisted")


def test_a_brief_is_designed_saved_filled_and_exported(open_window, home, tmp_path):
    gui = open_window("stacky/random")
    gui.click("Design a brief")
    gui.click("Clear")
    gui.drag(square(gui, 0, 0, 6), square(gui, 2, 0, 6))
    gui.click(gui.world(5.5, 0.5, 0))
    gui.click(gui.world(5.5, 2.5, 0))
    gui.key("ctrl+z")
    assert gui.ask("[row[:3] for row in app.editor.rules.envelope]") == [
        [4 * (x not in (3, 4)), 0, 0] for x in range(6)
    ]
    gui.click(gui.point("Grid deep", 0.03))

    gui.click("Blocks")
    gui.click("Add a type")
    gui.wait("len(app.editor.rules.block_set) == 7")
    gui.click("Block name")
    gui.wait(TYPING)
    gui.type("Loft ## 100%")
    gui.click("Reward")
    gui.click(gui.point("Overhang", 0.98))
    gui.key("ctrl+s")
    save_as(gui, path := home / "briefs" / "street.json")
    brief = json.loads(path.read_text())
    assert (brief["grid"], brief["block_set"][-1]["name"]) == ([6, 1, 8], "Loft ## 100%")
    assert brief["reward"]["overhang"] > 3.5
    assert gui.ask("app.catalogue.entries('stacky')[-1].address") == str(path)

    gui.click("Let best fill it")
    gui.wait("app.editor is None and workspace.run.is_finished and workspace.playback.is_at_end")
    assert gui.ask("workspace.run.spec.address") == str(path)
    assert gui.ask("workspace.run.frames['heights'][-1]") == brief["envelope"]
    gui.click("Export OBJ")
    save_as(gui, tmp_path / "street.obj")
    assert (tmp_path / "street.obj").read_text().count("\no ") == gui.ask("workspace.run.last_frame")

    gui.click("Edit the brief")
    gui.click("Box")
    gui.wait("app.editor.has_unsaved_work()")
    gui.click("Close")
    gui.click("Keep editing")
    gui.wait("app.dialogs.top is None and app.editor.has_unsaved_work()")
    gui.click("Build by hand")
    gui.wait("app.editor is None and workspace.frame == 0")
    gui.settle()
    drop(gui, gui.world(3.5, 0.5, 0))
    assert gui.ask("workspace.run.rewards[0]") > 0
    assert gui.ask("workspace.run.spec.address") == "stacky/unsaved-brief"
