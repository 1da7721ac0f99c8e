"""The debugger, by real mouse and keys."""

import numpy as np
import probes
import pytest
from playhead.app.cli import run_command
from playhead.sim.exchange.opening import open_file
from playhead.sim.policies.playing import play
from playhead.sim.recordings.writer import RecordingWriter, write_recording

POLICY = """
class Policy:
    steps = 0
    def __call__(self, observation):
        self.steps += 1
        if self.steps == {fails_at}:
            raise RuntimeError("out of ideas")
        return (self.steps % 5, self.steps // 5 % 5), {{"doubt": self.steps}}
"""


def test_the_worst_move_of_a_real_agent_is_found_bettered_and_compared(open_window, reference, tmp_path):
    gui = open_window(reference / "stacky" / "episodes.jsonl")
    gui.click("run 2")
    assert gui.ask(probes.total_reward) == pytest.approx(68.5377, abs=1e-4)
    gui.click("Last frame")
    gui.click("Step back")
    assert gui.ask(probes.frame) == 23
    before = gui.screenshot()
    gui.click("Occupancy cells")
    assert gui.screenshot().crop((400, 150, 1000, 600)) != before.crop((400, 150, 1000, 600))

    gui.tab("Explain")
    gui.click(gui.wait(probes.widget_with, "###try"))
    frame = gui.ask(probes.branch_frame)
    gui.wait(probes.is_playing, equals=False)
    gui.tab("Play")
    gui.click("Hand over to the agent")
    gui.wait(probes.is_finished)
    assert gui.ask(probes.total_reward) > 68.54

    gui.tab("Branches")
    gui.click("compare 2")
    gui.click("Go to the first difference")
    assert gui.ask(probes.frame) == frame + 1
    gui.click("Ghost")
    assert gui.ask(probes.is_ghost)
    gui.click("Add a bookmark")
    gui.type("=1+1 ##%s")
    gui.key("Return")
    gui.click("Rename the run")
    gui.type("mended")
    gui.click("OK")
    gui.click("Delete the run")
    assert gui.ask(probes.run_count) == 4
    gui.tab("Inspect")  # The Play panel has an Undo of its own, for blocks.
    gui.click("Undo")

    gui.menu("File", "Save")
    gui.type(str(tmp_path / "my episodes"))
    gui.key("Return")
    gui.wait(probes.is_dirty, equals=False)
    saved = open_file(tmp_path / "my episodes.playhead")
    assert [saved.summary(number).parent for number in range(5)] == [None, None, None, 2, 3]
    assert (saved.load(4).name, saved.load(4).markers[0].text) == ("mended", "=1+1 ##%s")


def test_a_policy_that_raises_pauses_the_run_and_is_reloaded(open_window, tmp_path):
    (tmp_path / "mine.py").write_text(POLICY.format(fails_at=4))
    gui = open_window("stacky/random", "--agent", "mine:Policy", workspace=None)
    assert "out of ideas" in gui.wait(probes.agent_failures)[0]
    assert gui.ask(probes.paused_frame) == 3
    gui.click("Traceback")
    assert "mine.py" in gui.ask(probes.dialog_details)
    gui.click("Close")
    (tmp_path / "mine.py").write_text(POLICY.format(fails_at=1000))
    gui.click("Reload and go on")
    gui.wait(probes.is_finished)
    gui.click("Plots")
    assert gui.ask(probes.widget_with, "Agent: doubt")
    gui.click("Plots")
    gui.key("End")
    gui.xdotool("keydown", "ctrl")
    gui.click(gui.world(1.5, 0.5, 0.5))
    gui.xdotool("keyup", "ctrl")
    assert gui.ask(probes.picked_id) is not None


def test_verify_marks_the_first_frame_that_differs(open_window, tmp_path):
    run = play("fading/point-easy0", "random", 1)
    run.frames["obs"][321, 0] += 1
    write_recording(tmp_path / "drifted.playhead", [run])
    gui = open_window("drifted.playhead", workspace=None)
    gui.click("Verify the run")
    assert gui.wait(probes.markers) == [[321, "mismatch"]]
    assert gui.ask(probes.frame) == 321
    gui.key("Home", "period")
    assert 0 < gui.ask(probes.frame) <= 321


def test_follow_shows_episodes_as_they_arrive(open_window, tmp_path):
    gui = open_window("training.playhead", "--follow")
    writer = RecordingWriter(tmp_path / "training.playhead")
    for seed in (5, 6):
        writer.append(play("stacky/random", "random", seed))
        gui.wait(probes.seed, equals=seed)
        gui.key("End")


def test_one_click_leads_from_a_bad_seed_to_its_run_and_runs_are_exported(open_window, tmp_path):
    path = tmp_path / "scores.playhead"
    assert run_command(["eval", "stacky/random", "--agent", "random", "--episodes", "6", "-o", str(path)]) == 0
    returns = [run.total_reward for run in open_file(path)]
    gui = open_window(path)
    gui.click("run 1" if np.argmin(returns) != 1 else "run 2")
    gui.click("group 0")
    assert gui.ask(probes.total_reward) == min(returns)
    gui.menu("File", "Export runs…", "NPZ", "Export…", "Save")
    gui.wait(probes.message_with, "Exported")
    assert [run.total_reward for run in open_file(tmp_path / "runs.npz")] == returns
