import json
import time

import probes
import pytest
import rigging
from file_drop import drop_file
from playhead.sim import phyre
from playhead.sim.exchange.opening import open_file


def place_solution(gui, task):
    for x, y, radius in phyre.place(task, task.solution).balls:
        gui.drag(gui.world(x, y), gui.world(x + radius, y))


def has_marks(texts):
    return any(text.startswith("Gold for") for text in texts)


def test_a_newcomer_solves_a_puzzle_by_mouse_and_the_progress_is_kept(open_window, home):
    gui, task = open_window(), phyre.load_task("nudge:000")
    gui.click("phyre/nudge:000")
    green = task.bodies[task.goal[0]]
    gui.move(gui.world(green.x, green.y))
    labels = gui.ask(probes.ball_texts)
    assert any("overlaps the green ball" in label for label in labels)

    gui.drag(gui.world(225, 200), gui.world(233, 200))
    assert [gui.ask(probes.outcome), gui.ask(probes.balls)] == ["unsolved", [[225, 200, 8]]]
    gui.drag(gui.point("scrubber", 0.1), gui.point("scrubber", 0.5))
    assert gui.ask(probes.frame) == pytest.approx(500, abs=12)
    gui.key("r", "Left", "Left", "Up", "shift+Up")
    assert [gui.ask(probes.frame), gui.ask(probes.balls)] == [0, [[223, 201, 9]]]

    place_solution(gui, task)
    assert [gui.ask(probes.outcome), gui.ask(probes.run_count)] == ["solved", 2]
    gui.click("Last frame")
    gui.click("Next puzzle")
    assert gui.ask(probes.address) != "phyre/nudge:000"

    gui.click("You against the agents")
    rivals = gui.wait(probes.rivals_standings)["phyre/nudge:000"]
    assert gui.ask(probes.own_standings) == {"phyre/nudge:000": 2}
    assert all(1 <= attempt <= 100 for attempt in rivals)
    gui.wait(probes.is_archived)
    gui.kill()
    assert [run.outcome for run in open_file(home / "games.playhead")] == ["unsolved", "solved"]
    assert open_window().ask(probes.is_solved, "phyre/nudge:000")


def test_play_ends_a_miss_early_and_one_drag_leads_on_to_stars_on_the_map(open_window):
    gui, task = open_window(workspace=None), phyre.load_task("nudge:000")
    gui.resize(1280, 720)
    gui.click("Play next")
    assert gui.world(0, 0)[1] - gui.world(0, 256)[1] >= 0.8 * 720

    gui.drag(gui.world(225, 40), gui.world(239, 40))
    gui.wait(probes.is_playing, equals=False)
    assert 0 < gui.ask(probes.frame) < 250
    assert [gui.ask(probes.last_frame), gui.ask("scene_tool.verdict")] == [1000, "unsolved"]
    assert {"Lines"} < set(gui.ask(probes.added_kinds)) and gui.has("Hint: costs 2 stars")
    gui.click("Scene")
    assert gui.rect("Solution map: costs 2 stars and medals") and gui.rect("Predict the path: costs 2 stars and medals")
    gui.key("Escape")
    gui.key("p")
    assert gui.wait(probes.dialog_title) == "Predict the path"
    gui.click("Cancel")
    assert not gui.ask("scene_tool.medals.is_barred")
    gui.click("Fast-forward")
    assert gui.ask("viewer.playback.speed") == 4
    green = task.bodies[task.goal[0]]
    gui.click(gui.world(green.x, green.y))  # A stray click on a body does not lead to Debug.
    gui.drag(gui.world(225, 40), gui.world(green.x - 12, 180))
    assert [gui.ask(probes.outcome), gui.ask(probes.run_count), gui.ask("docking.workspace.id")] == [
        "solved",
        2,
        "play",
    ]
    texts = gui.wait(probes.texts, until=has_marks, patience_s=200)
    assert any(text.startswith("Your smallest ball: 14 px") for text in texts)
    gui.click("attempt 1")
    assert gui.ask(probes.balls) == [[225, 40, 14]]

    gui.menu("View", "PHYRE's flat colours")
    assert gui.screenshot().getpixel(gui.world(128, 200)) == (255, 255, 255)
    gui.click("Map")
    assert "1 of 300 solved" in gui.ask(probes.texts)
    assert "Your progress is safe: it is saved as you play." in gui.ask(probes.texts)
    gui.click("Variants of nudge")
    assert gui.has("phyre/nudge:003")
    gui.click("Play next")
    assert gui.ask(probes.address) == "phyre/lever:000"

    for page, start, address in (
        ("Blocks", "stacky/random", "stacky/random"),
        ("Robots", "Drive", "fading/point-goal1"),
    ):
        gui.menu("Map", page, start, "New seed")
        assert gui.ask(probes.address) == address
    assert gui.ask("viewer.playback.speed") == 1

    gui.menu("Map", "Blocks", "stacky/random")
    assert not gui.ask(probes.is_stacky_assisted)
    gui.key("h", "h")  # A look at the hint counts, though it is put away before the drop.
    assert gui.ask(probes.is_stacky_assisted)
    gui.key("h")
    gui.click("Start again")
    gui.wait(probes.texts, until=lambda texts: "With Hint or Undo, no best score." in texts)
    assert "values" not in gui.ask("viewer.view.overlays")


def test_hints_lead_to_a_two_ball_solution_that_counts_as_assisted(open_window):
    gui = open_window("phyre/rendezvous:000")
    for kind in ("size", "region", "solution"):
        gui.click("Hint")
        assert gui.ask(probes.hint_kind) == kind
        assert gui.ask("scene_tool.medals.is_barred") == (kind == "solution")
    assert [text[:2] for text in gui.ask("scene_tool.hints.texts")] == ["1.", "2.", "3."]
    gui.click("Run the attempt")
    assert [gui.ask(probes.outcome), gui.ask(probes.labels)] == ["solved", ["assisted"]]
    assert gui.wait(probes.solutions_assisted) == [True]

    gui.click(gui.point("scrubber", 0.2))
    frame = gui.ask(probes.frame)
    gui.click("Add a ball mid-run")
    gui.drag(gui.world(20, 240), gui.world(26, 240))
    assert gui.ask(probes.branch_frame) == frame
    assert "outside the benchmark's rules" in " ".join(gui.ask(probes.labels))
    gui.click("Run with no ball")
    assert [gui.ask(probes.outcome), gui.ask(probes.last_frame)] == ["unsolved", 1000]


def test_a_puzzle_is_made_checked_saved_and_solved(open_window, home):
    gui = open_window()
    gui.click("New puzzle")
    gui.click("Jar")
    gui.click(gui.world(60, 40))
    gui.drag(gui.world(60, 40), gui.world(32, 8))
    gui.click("Polygon")
    for corner in [(200, 8), (240, 8), (240, 40), (200, 8)]:
        gui.click(gui.world(*corner))
    gui.click("Duplicate the body")
    gui.click("Delete the body")
    gui.click("Undo")
    assert gui.ask(probes.body_count) == 10
    gui.click("Redo")
    assert json.loads((home / "puzzles" / "last-draft.json").read_text())["bodies"][3]["x"] == 32

    gui.click("Check the puzzle")
    gui.wait(probes.is_puzzle_checked)
    assert gui.ask(probes.is_puzzle_sound)
    gui.click("Save the puzzle…")
    gui.click("Save")
    task = phyre.load_task(home / "puzzles" / "my-puzzle.json")
    assert [body.kind for body in task.bodies[4:]] == ["bar", "bar", "ball", "jar", "polygon"]
    place_solution(gui, task)
    assert gui.ask(probes.outcome) == "solved"

    gui.key("e")
    corner = gui.world(0, 0)
    gui.click("Bar")
    gui.drag(gui.world(20, 200), gui.world(100, 200))
    gui.click("Hinge")
    gui.click(gui.world(40, 200))
    gui.drag(gui.world(40, 200), gui.world(60, 220))
    gui.drag(gui.world(200, 200), gui.world(160, 160))
    assert gui.world(0, 0) == corner
    gui.menu("Save a pack of puzzles…", "Save the pack", "Save")
    gui.click("Test the puzzle")
    drop_file(gui.display, gui.window_id, home.parent / "my-puzzles-pack.json")
    received = phyre.load_task(gui.wait(probes.address, until=lambda address: "packs" in address))
    beam, pin = received.bodies[-2:]
    assert (beam.x, beam.y) == (pin.x, pin.y) == (60, 220) and beam.bounds[::2] == (40, 120)
    assert len(list((home / "puzzles" / "packs").glob("*/*.json"))) == 2
    assert not gui.ask("scene_tool.is_own_puzzle")


def test_a_tested_draft_leads_back_to_the_editor_and_outlives_the_next_one(open_window, home):
    gui = open_window("phyre/lever:000")
    gui.menu("Scene", "Edit the puzzle: costs 2 stars and medals")
    gui.wait("scene_tool.is_assisted")
    assert gui.ask("scene_tool.medals.is_barred")
    gui.click("Jar")
    gui.click(gui.world(200, 220))
    gui.click("Test the puzzle")
    gui.click("Edit the puzzle")
    gui.click("Test the puzzle")
    first = phyre.load_task(home / "puzzles" / "last-draft.json")
    gui.ask(rigging.open_address, "phyre/nudge:000")
    gui.click("File")
    assert gui.has("Quit")
    gui.key("Escape")
    assert not gui.has("Quit")
    gui.key("e")
    gui.click("Test the puzzle")
    kept, last = map(phyre.load_task, sorted((home / "puzzles").glob("*.json")))
    assert kept.key == first.key != last.key and kept.bodies[-1].kind == "jar"


def test_the_official_tasks_are_fetched_and_a_failed_attempt_is_mended(official_tasks, reference, open_window):
    gui = open_window()
    gui.click("Get the official PHYRE tasks")
    gui.wait(probes.collection_size, "Official", equals=5000, patience_s=200)
    gui.menu("File", "Open…")
    gui.type(str(reference / "phyre" / "actions.jsonl"))
    gui.key("Return")
    gui.wait(probes.run_count, equals=3876)
    gui.wait(probes.outcome_count, "unsolved")
    gui.click("Cancel job 0")
    time.sleep(0.5)  # The chips change places as their counts grow, and catch up twice a second.
    gui.settle()
    gui.click("outcome unsolved")
    number = gui.ask(probes.runs_with, "unsolved")[0]
    gui.click(f"run {number}")
    gui.click("Observation grid")
    gui.click("Solution map")
    assert gui.wait(probes.map_resolution) >= 32
    gui.click("Solution map")
    gui.tab("Explain")
    gui.click(gui.wait(probes.widget_with, "###try"))
    assert [gui.ask(probes.outcome), gui.ask(probes.parent_of, 3876)] == ["solved", number]

    gui.key("r", "m")
    radius_px = gui.wait(probes.map_radius_px)
    gui.key("shift+Down")
    gui.wait(probes.map_radius_px, equals=radius_px - 1)
    gui.wait(probes.map_resolution, until=lambda resolution: resolution >= 64)
