"""Diagnose, the policy's overlay and the tints, by real mouse in the smallest window."""

import probes
from playhead.sim import play, write_recording

# It fills column (0, 0) up to one layer, and then column (4, 4), whatever else is on the board.
POLICY = """
import os, time
open("imported", "w").close()
def act(observation):
    while os.path.exists("hold"):
        time.sleep(0.05)
    return [4, 4] if observation[1] else [0, 0], {"value": float(observation[1])}
"""


def test_a_finding_plays_its_pair_and_the_policy_answers_at_the_playhead(open_window, tmp_path):
    (tmp_path / "mine.py").write_text(POLICY)
    run = play("stacky/random", lambda observation: [4, 4] if observation[1] else [0, 0])
    run.agent = "mine.py:act"
    write_recording(tmp_path / "game.playhead", [run])
    gui = open_window("game.playhead")
    gui.resize(1280, 720)

    gui.tab("Observation")
    gui.click("Tint what sways the action")
    gui.menu("Debug", "Diagnose the policy…")
    assert gui.has("Run that code") and not (tmp_path / "imported").exists()
    gui.click("Diagnose this run's agent")
    card = gui.wait(probes.card_with_pair)
    gui.rect("List the runs")
    for _ in range(2):
        gui.click(card)
        assert gui.ask(probes.is_ghost) and gui.ask(probes.run_count) == 2
        assert gui.ask(probes.frame) > 0 or gui.ask(probes.is_playing)
    (name, seed), (ghosts_name, ghosts_seed) = gui.ask(probes.compared_names_and_seeds)
    assert seed == ghosts_seed and name != ghosts_name == "With nothing changed"
    gui.menu("Save a page", "Save")
    gui.wait(probes.message_with, "Wrote diagnosis.html")
    assert "layer 0" in (tmp_path / "diagnosis.html").read_text()

    (tmp_path / "hold").touch()
    gui.menu("Diagnose the policy…", "Diagnose this run's agent", "Stop diagnosing")
    assert "Stopped early, so findings may be missing." in gui.ask(probes.texts) and not gui.has(card)
    (tmp_path / "hold").unlink()

    gui.key("Home")
    gui.click("Run that code")
    assert gui.wait(probes.swaying_inputs) == {"layer 0": [0]}
    gui.tab("Overlays")
    gui.click("Policy from elsewhere")
    actions = gui.wait(probes.mapped_actions)
    assert actions[0] == [4, 4] and actions[-1] == [0, 0]
    assert "Towards its next drop" in gui.wait(probes.legend_texts)
