"""The user's own environment and its training folder, by real mouse."""

import probes
from checkpoints import omnisafe_checkpoint, omnisafe_config
from gyms.trainings import baselines_folder, python_with_safety, write_heavy_hopper


def test_a_model_is_chosen_for_a_folder_and_for_a_listed_id(open_window, tmp_path):
    baselines_folder(tmp_path / "run")
    mine, other = write_heavy_hopper(tmp_path / "mine.xml"), write_heavy_hopper(tmp_path / "far" / "other.xml", 0.1)
    gui = open_window("run", cwd=tmp_path)
    gui.click("model.zip, step 0/0")
    gui.click("gym/Hopper-v5,xml_file=mine.xml")
    gui.wait(probes.is_finished)
    assert (gui.ask(probes.address), gui.ask(probes.labels)) == (f"gym/Hopper-v5,xml_file={mine}", [])

    gui.menu("File", "Your environment…", "Choose MuJoCo model")
    gui.type(str(other))
    gui.key("Return")
    gui.click("OK")
    gui.wait(probes.address, equals=f"gym/Hopper-v5,xml_file={other}")


def test_a_folder_asks_for_its_interpreter_and_then_plays(open_window, tmp_path):
    omnisafe_config(tmp_path / "run", "SafetyHopperVelocity-v1")
    omnisafe_checkpoint(tmp_path / "run", 1)
    python = python_with_safety(tmp_path / "env")
    gui = open_window(tmp_path / "run")
    gui.click("epoch-1.pt, step 2,000/0")
    gui.wait(probes.dialog_title, equals="Which Python has it?")
    gui.click("Choose Python")
    gui.type(str(python))
    gui.key("Return")
    gui.click("OK")
    gui.wait(probes.is_finished)
    assert (gui.ask(probes.address), gui.ask(probes.dialog_title)) == ("gym/SafetyHopperVelocity-v1", None)
