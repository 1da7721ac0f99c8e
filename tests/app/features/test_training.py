"""A training folder, by real mouse."""

import probes
from checkpoints import omnisafe_checkpoint, omnisafe_folder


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
