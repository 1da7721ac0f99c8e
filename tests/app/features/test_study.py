import csv
import math

import numpy as np
import probes
import pytest
import rigging
from PIL import Image
from playhead.app import cli
from playhead.sim import phyre, registry
from playhead.sim.policies.playing import play
from playhead.sim.studies.design import read_study
from playhead.sim.studies.results import read_attempts
from playhead.sim.studies.sitting import Sitting
from processes import full_disk
from studies import NUDGE, OTHER_NUDGE, attempt, write_study

FORMULA = '=HYPERLINK("x"), ../Zoë'


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_three_participants_from_file_to_report(open_window, home, tmp_path):
    keys = {"practice": [OTHER_NUDGE], "scenes": [NUDGE, "stacky/random"], "attempts": 2, "agents": ["random"]}
    path = write_study(tmp_path, **keys, instructions="Drop a ball.", may_skip=True)
    study = read_study(path)
    home.mkdir()
    (home / "settings.json").write_text("The owner's, which a plain window would set aside.")

    gui = open_window("study", path, "--participant", "mouse", workspace=None)
    for button in ("Start", "Skip", "Start"):
        gui.click(button)
    gui.key("h", "m", "p", "g", "e", "n", "ctrl+2", "ctrl+k", "ctrl+o", "ctrl+l", "F1")
    assert gui.ask("viewer.run.spec.address") == NUDGE and gui.ask("docking.workspace.id") == "play"
    assert not any(map(gui.ask, ("tool.hints.texts", "tool.shows_map", "tool.predicts", "editor", "dialogs.top")))
    assert not any(map(gui.has, ("File", "Hint", "Map", "scrubber"))) and not gui.ask("bench.pilot.agents")
    gui.drag(gui.world(225, 200), gui.world(233, 200))
    gui.kill()

    gui = open_window("study", path, "--participant", "mouse", workspace=None)
    gui.click("Continue")
    assert gui.has("attempt 1")
    task = phyre.load_task("nudge:000")
    ((x, y, radius),) = phyre.place(task, task.solution).balls
    gui.ask(rigging.put_off_saving_the_clocks)  # Or that write would fail first.
    with full_disk(0, gui.process.pid):
        gui.drag(gui.world(x, y), gui.world(x + radius, y))
        assert gui.ask("proctor.sitting.unwritten_count") == 1 and not gui.has("viewport")
    gui.rect("viewport")
    gui.drag(gui.world(225, 200), gui.world(233, 200))  # One too many.
    gui.click("Next")
    gui.wait("viewer.run.spec.address", equals="stacky/random")
    gui.move("Plan")
    assert "Label" not in gui.wait(probes.added_kinds), "The block's ghost foretells its reward"
    gui.click("Plan")
    gui.key("u", "BackSpace", "ctrl+z")
    assert gui.ask("viewer.run.last_frame") == 1 and gui.ask(probes.messages) == []
    gui.click("Skip")
    gui.move("Close")
    assert any(str(study.folder / "participants" / "mouse") in text for text in gui.ask(probes.texts))
    gui.xdotool("click", 1)
    assert gui.process.wait(30) == 0
    assert [each.name for each in home.iterdir()] == ["settings.json"]

    with Sitting(study, FORMULA) as sitting:
        sitting.leave_scene()
        attempt(sitting, solves=True, thinking_s=2.5)
        sitting.leave_scene()
        sitting.end_attempt(game := play(registry.build(sitting.item.spec), "random", sitting.item.seed))
        sitting.leave_scene()
    with Sitting(study, "gone home") as sitting:
        attempt(sitting, solves=True)
        sitting.leave_scene()
        attempt(sitting, solves=False)

    assert cli.run_command(["study", str(path), "--report"]) == 0
    report = study.folder / "report"
    rows = table(report / "attempts.csv")
    assert sorted((row["participant"], row["scene"], row["attempt"], row["outcome"]) for row in rows) == [
        (f"'{FORMULA}", NUDGE, "1", "solved"),
        (f"'{FORMULA}", "stacky/random", "1", game.outcome),
        ("gone home", NUDGE, "1", "unsolved"),
        ("gone home", OTHER_NUDGE, "1", "solved"),
        ("mouse", NUDGE, "1", "unsolved"),
        ("mouse", NUDGE, "2", "solved"),
        ("mouse", "stacky/random", "1", "unfinished"),
    ]
    miss = next(row for row in rows if row["participant"] == "mouse")
    assert phyre.place(task, [float(miss[f"action_{name}"]) for name in "xyr"]).balls == ((225, 200, 8),)
    assert float(miss["thinking_s"]) > 0 and miss["solved_in_the_end"] == "True"

    scores = {(row["name"], row["simulator"]): row for row in table(report / "scores.csv")}
    at_second_attempt = 100 * (1 - math.log(2) / math.log(101))  # The paper's weights are log(k + 1) - log(k).
    assert float(scores["mouse", "phyre"]["auccess"]) == pytest.approx(at_second_attempt)
    assert float(scores["people", "phyre"]["auccess"]) == pytest.approx((100 + at_second_attempt) / 2)
    assert float(scores["random", "stacky"]["return"]) == pytest.approx(game.total_reward)
    assert ("random", "phyre") in scores and ("gone home", "phyre") not in scores
    curve = [row["solved_percent"] for row in table(report / "curves.csv") if row["kind"] == "people"]
    assert curve == ["50.0", "100.0"] and (report / "curves.png").exists()
    pixels = np.asarray(Image.open(report / "map-1-phyre-nudge-000.png"))
    solved, missed = (pixels[3 * (256 - at_y), 3 * at_x].tolist() for at_x, at_y in ((x, y), (225, 200)))
    assert solved == pytest.approx([26, 158, 92], abs=3) and max(missed) < 70


def test_time_ends_a_drive_and_nothing_shows_a_faded_goal(open_window, tmp_path):
    path = write_study(tmp_path, scenes=["fading/point-easy1"], seconds=4)
    gui = open_window("study", path, "--participant", "driver", workspace=None)
    gui.click("Start")
    gui.xdotool("keydown", "w")
    try:
        gui.rect("Next")
        steps = gui.ask("viewer.run.last_frame")
        drawn = gui.ask(probes.frames_drawn)  # A held key repeats, so the window never settles.
        gui.wait(probes.frames_drawn, until=lambda count: count > drawn + 2)
        assert 0 < steps == gui.ask("viewer.run.last_frame")
    finally:
        gui.xdotool("keyup", "w")
    assert gui.ask("viewer.view.overlays").keys() == {"fading", "cost"}
    (folder,) = (tmp_path / "study-results" / "participants").iterdir()
    ((facts, run),) = read_attempts(folder)
    assert (run.outcome, len(run.steps)) == ("unfinished", steps)
    assert facts.thinking_s + facts.playing_s == pytest.approx(facts.elapsed_s, abs=0.01) and facts.elapsed_s >= 4


def test_nothing_tells_a_solution_from_a_miss_while_the_ball_falls(open_window, tmp_path):
    path = write_study(tmp_path, scenes=[NUDGE], attempts=5, seconds=600)
    gui = open_window("study", path, "--participant", "watcher", workspace=None)
    gui.click("Start")
    gui.ask(rigging.set_speed, 0.001)
    task = phyre.load_task("nudge:000")
    columns = []
    for x, y, radius in ((225, 200, 8), *phyre.place(task, task.solution).balls):
        gui.drag(gui.world(x, y), gui.world(x + radius, y))
        gui.move(gui.world(5, 250))
        assert gui.ask("proctor.is_watching")
        left_s = gui.ask("proctor.sitting.left_s")
        gui.wait("proctor.sitting.left_s", until=lambda now_s, left_s=left_s: now_s < left_s, patience_s=10)
        _, top, _, _ = gui.rect("Retry")
        picture = gui.screenshot()
        columns.append(picture.crop((0, top, gui.rect("viewport")[0] - 4, picture.height)).tobytes())
        gui.click("Retry")
    assert columns[0] == columns[1]
    assert gui.has("Next") and not gui.has("Retry") and gui.ask("tool.verdict") == "solved"
    assert len(gui.ask(probes.messages)) == 0
