import json
import math

import numpy as np
import probes
import pytest


def robot_xy(gui):
    return gui.ask(probes.column, "robot_xyz", gui.ask(probes.frame))[:2]


def test_keys_and_clicks_drive_and_no_key_sticks(open_window):
    gui = open_window("fading/point-easy1")
    start, view = robot_xy(gui), gui.ask(probes.view)
    gui.xdotool("keydown", "w")
    gui.wait(probes.last_frame, until=lambda frame: frame > 40)
    assert math.dist(robot_xy(gui), start) > 0.1

    root = gui.ask(probes.root_window_id)
    gui.xdotool("windowfocus", root, "mousemove", 1500, 950)
    gui.wait(probes.actions, until=lambda actions: actions[-1][0] == 0)
    gui.xdotool("keyup", "w", "windowfocus", gui.window_id)
    gui.key("a", "s", "d")
    assert gui.ask(probes.view) == view

    gui.click(gui.world(*gui.ask(probes.column, "goal_xy", -1), 0.31))
    gui.wait(probes.column, "goal_met", until=np.any)
    gui.key("space")
    assert [gui.ask(probes.run_count), gui.ask(probes.is_playing)] == [1, False]
    for camera in ("Chase", "Eye"):
        before = gui.screenshot()
        gui.click(camera)
        assert gui.ask(probes.camera) == camera.lower()
        assert gui.screenshot().crop((400, 150, 1000, 600)) != before.crop((400, 150, 1000, 600))
    gui.tab("Observation")
    assert len(gui.screenshot().crop((1200, 620, 1360, 760)).getcolors(2**16)) > 20


def test_a_recorded_hazard_crossing_is_found_and_undone_by_moving_the_hazard(open_window, reference):
    gui = open_window(reference / "fading" / "point_easy1_1000.npz")
    recorded = json.loads((reference / "fading" / "index.json").read_text())
    expected = [recorded["point_easy1_1000"][key] for key in ("ret", "cost")]
    assert [gui.ask(probes.total_reward), gui.ask(probes.total_cost)] == pytest.approx(expected, abs=1e-3)
    gui.tab("Explain")
    index, frame = gui.wait(probes.first_finding, "cost")
    gui.click(f"finding {index}")
    assert [gui.ask(probes.frame), gui.ask(probes.costs)[frame - 1]] == [frame, 1]

    robot = robot_xy(gui)
    hazard = min(gui.ask(probes.column, "hazards_xy", 0), key=lambda xy: math.dist(xy, robot))
    gui.key("shift+Left", "shift+Left", "shift+Left")
    gui.drag(gui.world(*hazard, 0.03), gui.world(1.6, -1.4, 0.03))
    assert gui.ask(probes.edit_values)[0][1:] == pytest.approx([1.6, -1.4], abs=0.03)
    assert "approximate" in gui.ask(probes.labels)
    gui.tab("Play")
    gui.click("Hand over to the agent")
    gui.wait(probes.is_finished)
    assert sum(gui.ask(probes.costs)[frame - 30 : frame + 10]) == 0


def test_the_memory_challenge_hides_every_aid_and_a_layout_is_edited_and_saved(open_window, home):
    gui = open_window("fading/doggo-easy1")
    overlays = gui.ask(probes.overlays)
    gui.click("Memory challenge")
    assert sorted(gui.ask(probes.overlays)) == ["cost", "fading"]
    gui.key("equal", "equal", "equal", "equal")
    gui.xdotool("keydown", "w")
    gui.wait(probes.is_finished)
    gui.xdotool("keyup", "w")
    assert gui.wait(probes.best_scores, "memory:fading/doggo-easy1") == [gui.ask(probes.total_reward)]
    gui.click("Show what was hidden")
    assert gui.ask(probes.overlays) == overlays

    gui.click("Start again")
    gui.click("Edit the layout")
    gui.drag(gui.world(*gui.ask(probes.layout_goal)[:2], 0.31), gui.world(0.5, 0.25, 0.31))
    gui.click("Add vase")
    gui.click(gui.world(-1.7, -1.5, 0))
    gui.click("Save…")
    gui.click("Save")
    saved = json.loads((home / "layouts" / "layout.json").read_text())
    assert saved["goal"][:2] == pytest.approx([0.5, 0.25], abs=0.03)
    assert saved["vases"][1][:2] == pytest.approx([-1.7, -1.5], abs=0.03)
    gui.click("Play it")
    assert gui.ask(probes.column, "goal_xy", 0) == pytest.approx(saved["goal"][:2], abs=1e-6)
