"""Why?, Keep, Check and Hunt, by real mouse."""

from pathlib import Path

import planted
import probes
from gyms.counting import COUNTING
from playhead.app.cli import run_command
from playhead.sim import open_file, play, write_recording
from processes import wait_until

SEEKER = f"{Path(__file__).parents[3] / 'examples' / '01_callable_agent.py'}:GoalSeeker"


def test_from_a_marker_to_its_fix_a_case_and_a_check(open_window, tmp_path):
    write_recording(tmp_path / "drive.playhead", [play("fading/point-easy1", SEEKER, 6).branch(220, "seeker")])
    gui = open_window("drive.playhead", workspace=None)
    gui.click("Next marker")
    assert gui.ask(probes.frame) == 61
    before = gui.screenshot()
    gui.click("Why did it fail here?")
    last_avoidable, still_failing = gui.wait(probes.whole_answer)
    assert last_avoidable == 56 and still_failing["60"] == 1 > still_failing["11"]
    assert gui.screenshot().crop((400, 150, 1000, 600)) != before.crop((400, 150, 1000, 600))
    first, last = gui.ask(probes.frames_in_sight)
    assert first < 11 and 61 < last < 110
    gui.click("Play the fix")
    assert gui.ask(probes.is_ghost) and gui.ask(probes.run_count) == 2

    gui.menu("Keep the case", "Save…", "Save")
    gui.wait(probes.message_with, "Kept the case")
    assert open_file(tmp_path / "case.playhead").load(0).info["case"]["expect"].startswith("cost<=0 return>")
    gui.menu("Findings", "Check an agent on cases…", "A folder…", "Open this folder")
    assert gui.wait(probes.checked_cases) == [["case.playhead", True]]
    gui.wait(probes.has_no_listed_job)
    gui.menu("Checked agent", "random/")
    assert gui.ask("bench.agent") == "random" and not gui.ask(probes.checked_cases)


def test_the_runs_own_code_plays_on_after_one_click_and_not_before(open_window, tmp_path):
    (tmp_path / "mine.py").write_text("open('imported', 'w').close()\nact = lambda observation: [2, 2]\n")
    run = play("stacky/random", lambda observation: [2, 2])
    run.agent = "mine.py:act"
    write_recording(tmp_path / "game.playhead", [run])
    gui = open_window("game.playhead")
    gui.tab("Explain")
    gui.click("Next marker")
    gui.click("Why did it fail here?")
    gui.wait(probes.whole_answer)
    assert not (tmp_path / "imported").exists()
    gui.click("Let that code play on")
    wait_until((tmp_path / "imported").exists)
    gui.wait(probes.whole_answer)
    gui.click("Play the fix")
    assert gui.ask(probes.run_count) == 2 and not gui.ask(probes.widget_with, "Let that code play on")


def test_a_count_opens_its_runs_and_a_hunt_its_finds(open_window, tmp_path):
    runs = [play("stacky/random", "greedy"), *(play("stacky/random", planted.Clumsy(1), seed) for seed in range(6))]
    write_recording(tmp_path / "games.playhead", runs)
    gui = open_window("games.playhead")
    gui.tab("Explain")
    gui.click("What the failures have in common")
    gui.click("pattern 0")
    gui.rect("chosen")
    gui.menu("Hunt for failures…", "Hunted agent", "random/", "Tries")
    gui.key("ctrl+a")
    gui.type("20\t")
    gui.click("Hunt")
    gui.wait(probes.widget_with, "Show the runs")
    gui.wait(probes.has_no_listed_job)
    gui.click("Show the runs")
    worst_of_plain_seeds = min(play("stacky/random", "random", seed).total_reward for seed in range(3))
    assert gui.ask(probes.run_count) >= 3 and gui.ask(probes.total_reward) < worst_of_plain_seeds


def test_a_fix_that_is_in_the_file_is_not_added_again_and_no_case_replaces_code(open_window, tmp_path):
    path, code = tmp_path / "game.playhead", tmp_path / "mine.py"
    write_recording(path, [play("stacky/random", lambda observation: [2, 2], 3)])
    code.write_text("kept = True\n")
    assert run_command(["whatif", str(path)]) == 0
    gui = open_window(path)
    count = gui.ask(probes.run_count)
    gui.tab("Explain")
    assert any(text.startswith("Smallest fix: ") for text in gui.ask(probes.texts))
    gui.click("Next marker")
    gui.click("Why did it fail here?")
    assert gui.ask("bench.inquiry.is_saved") and not gui.ask("bench.inquiry.is_working")
    gui.click("Play the fix")
    gui.click("Ask again")
    gui.wait("bench.inquiry.is_finished")
    assert not gui.ask("bench.inquiry.is_saved")
    gui.click("Play the fix")
    assert gui.ask(probes.is_ghost) and gui.ask(probes.run_count) == count > 1
    assert not gui.ask(probes.is_dirty)

    gui.menu("Keep the case", "Save…")
    gui.rect("Save")
    gui.settle()
    gui.type("mine.py")
    gui.key("Return")
    gui.click("Replace")
    gui.wait(probes.message_with, "is Python code")
    assert code.read_text() == "kept = True\n"


def test_a_hunt_keeps_the_run_that_broke_the_agent(open_window, tmp_path):
    (tmp_path / "fussy.py").write_text("def act(observation):\n    raise ValueError('no thanks')\n")
    gui = open_window("stacky/random", "--agent", "fussy.py:act")
    gui.menu("Debug", "Hunt for failures…", "Hunt")
    gui.wait(probes.widget_with, "Show the runs")
    gui.click("Show the runs")
    assert gui.ask(probes.markers) == [[0, "agent_error"]]


def test_the_window_asks_what_an_ending_means_and_takes_an_expectation(open_window, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(COUNTING)
    gui = open_window("gym/own:Count-v0", "--agent", "random", "--seed", "1")
    gui.tab("Explain")
    gui.wait(probes.widget_with, "A failure")
    gui.wait(probes.is_quiet)  # Findings push the button down as they arrive.
    gui.click("A failure")
    gui.wait(probes.whole_answer)
    assert gui.ask(probes.frame) == 8
    gui.click("Findings")
    gui.click("Expect")
    gui.key("End", *["BackSpace"] * len("truncated"))
    gui.type("obs[0]=0")
    gui.click("Why not?")
    gui.wait(probes.whole_answer, patience_s=25)
    assert gui.ask(probes.frame) < 8
