"""A training folder, by real mouse."""

import probes
import rigging
import torch
from checkpoints import omnisafe_checkpoint, omnisafe_config, omnisafe_folder


def test_a_followed_folders_checkpoints_are_watched_and_compared(open_window, tmp_path):
    folder = tmp_path / "run"
    folder.mkdir()
    gui = open_window(folder, "--follow")
    omnisafe_folder(folder, [1])
    gui.click("epoch-1.pt, step 2,000/0")
    gui.wait(probes.is_finished)
    assert gui.ask(probes.address) == "fading/point-goal0"
    watched = gui.ask(probes.total_reward)

    omnisafe_checkpoint(folder, 2)
    gui.click("tick epoch-2.pt")
    gui.wait(probes.message_with, "First difference at frame 1: action")
    assert (gui.ask(probes.run_count), gui.ask(probes.frame), gui.ask(probes.total_reward)) == (3, 1, watched)


def test_a_refused_checkpoint_plays_with_an_override_and_keeps_the_open_options(open_window, tmp_path):
    folder = omnisafe_folder(tmp_path / "run", [1])
    omnisafe_config(folder, "SafetyPointGoal0-v0", algo_cfgs={"steps_per_epoch": 2000, "obs_normalize": True})
    gui = open_window(folder)
    gui.rect("training options")
    gui.ask(rigging.open_address, "fading/point-goal0,goal_size=0.4")
    gui.rect("Play the open scene")
    gui.click("epoch-1.pt, step 2,000/0")
    gui.wait(probes.message_with, "normaliser is missing")
    gui.menu("training options", "Give raw observations")
    gui.key("Escape")
    gui.click("epoch-1.pt, step 2,000/0")
    gui.wait(probes.is_finished)
    assert gui.ask(probes.address) == "fading/point-goal0,goal_size=0.4"
    assert "agent: raw observations" in gui.ask(probes.labels)


def test_scoring_and_comparing_show_the_run_in_which_a_checkpoint_failed(open_window, tmp_path):
    folder = omnisafe_folder(tmp_path / "run", [1, 2])
    stored = torch.load(path := folder / "torch_save" / "epoch-1.pt")
    stored["pi"]["mean.0.weight"][:] = torch.inf  # It loads, and then acts with NaN.
    torch.save(stored, path)
    gui = open_window(folder)
    gui.menu("tick epoch-1.pt", "tick epoch-2.pt")
    gui.wait(probes.message_with, "bad action")
    assert gui.ask(probes.markers) == [[0, "agent_error"]]
    assert not list((tmp_path / "home").glob("evaluations/*"))
    gui.tab("Training")
    gui.click("Score all")
    gui.wait(probes.recording_title, until=lambda title: title.startswith("fading-point-goal0-run"))
    assert gui.ask(probes.markers) == [[0, "agent_error"]]
