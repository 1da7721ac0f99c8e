import json
import math

import numpy as np
import probes
import pytest
import rigging
from gui import PATIENCE_S
from playhead.sim import play
from playhead.sim.fading.world.objects import GOAL, ROBOT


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


def test_a_drive_pauses_ends_aloud_and_quits_without_a_question_and_the_challenge_allows_no_peeking(open_window):
    gui = open_window(workspace=None)
    gui.menu("Robots", "Doggo", "Level 0", "Drive")
    assert gui.wait(probes.address) == "fading/doggo-goal0"
    gui.click(gui.world(0.9, 0.9, 0))
    gui.wait(probes.frame, until=lambda frame: frame > 2)
    gui.key("space")
    paused_at = gui.wait(probes.paused_frame)
    gui.key("space")
    assert gui.ask(probes.frame) >= paused_at
    gui.wait(probes.frame, until=lambda frame: frame > paused_at)
    assert gui.ask(probes.run_count) == 1 and gui.ask("tool.target_xy") == pytest.approx([0.9, 0.9], abs=0.05)

    gui.ask(rigging.set_speed, 0.1)
    gui.key("space", "End", "Left")  # A pause often leaves the playhead one frame short.
    goal, view = gui.world(*gui.ask(probes.column, "goal_xy", -1), 0.31), gui.ask(probes.view)
    gui.click(goal)
    gui.wait(probes.is_playing)
    gui.drag(goal, (goal[0] + 12, goal[1]))  # A hasty click slips.
    assert [gui.ask(probes.run_count), gui.ask(probes.edit_values), gui.ask(probes.view)] == [1, [], view]

    gui.menu("Map", "Point", "Memory challenge", "Level 4", "Drive")
    assert gui.wait(probes.shown_pick_ids) == [ROBOT]
    gui.click("Start")
    assert GOAL in gui.ask(probes.shown_pick_ids) and gui.ask(probes.last_frame) == 0
    gui.click(gui.world(*gui.ask(probes.column, "goal_xy", 0), 0.31))
    gui.key("space")
    assert gui.ask(probes.shown_pick_ids) == [ROBOT]  # A pause is no longer look.
    gui.key("space")
    gui.wait(probes.frame, until=lambda frame: frame > 20)
    assert not np.any(gui.ask(probes.actions)) and GOAL not in gui.ask(probes.shown_pick_ids)
    harmless = ("help.", "look.", "file.quit", "scene.library", "workspace.play", "playback.toggle", "fading.challenge")
    assert all(each.startswith(harmless) for each in gui.ask(probes.applying_commands)) and not gui.has("scrubber")

    gui.ask(rigging.set_speed, 16)
    gui.wait(probes.is_finished)
    rivals = gui.wait("tool.challenge.rivals")
    played = play("fading/point-easy1,lidar=fading,fade_steps=20", "memory", gui.ask("viewer.run.seed"))
    assert rivals["memory"] == [played.frames["goal_met"].sum(), played.total_cost] and "reactive" in rivals
    texts = gui.ask(probes.texts)
    assert "Time is up" in texts and "Your best so far!" not in texts and gui.has("scrubber")
    gui.click("Replay")
    assert gui.rect("Play again")
    gui.xdotool("key", "ctrl+q")
    assert gui.process.wait(PATIENCE_S) == 0


def test_a_layout_is_edited_and_saved(open_window, home):
    gui = open_window("fading/doggo-easy1")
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
