import json
from pathlib import Path

import probes
from playhead.app.cli import run_command

TALKER = f"{Path(__file__).parents[3] / 'examples' / '11_language_agent.py'}:Talker"


def shows(gui, part):
    return gui.wait(probes.texts, until=lambda texts: any(part in text for text in texts))


def test_reasons_are_read_beside_ten_attempts_and_the_picker_is_remembered(open_window, home, tmp_path):
    flags = f"--attempts 10 --count-invalid -o {tmp_path / 'talk.playhead'}".split()
    assert run_command(["eval", "phyre/lever:000", "--agent", TALKER, *flags]) == 0
    gui = open_window("talk.playhead")
    shows(gui, "The green body is near")
    gui.click("Attempt 4")
    shows(gui, "think about momentum")
    gui.click("Attempt 10")
    shows(gui, "dropped 0.00")
    gui.tab("Runs")
    gui.click("Filter runs")
    gui.type("momentum")
    gui.wait(probes.widget_rect, "run 0", equals=None)
    assert gui.has("run 3")

    gui.tab("Play")
    gui.click("Agent")
    gui.click(gui.wait(probes.widget_with, "module:callable"))
    for field, text in (("Function, class or file", "mine:Policy"), ("Keywords", "depth=2"), ("Python", "/envs/old")):
        gui.click(field)
        gui.type(text)
    gui.click("OK")
    name = gui.wait("bench.agent", equals="mine:Policy,depth=2,python=/envs/old")
    gui.wait(probes.frames_drawn, until=lambda _: name in (home / "settings.json").read_text())
    gui.kill()
    assert json.loads((home / "settings.json").read_text())["own_agents"] == [name]
    open_window("phyre/nudge:000").wait("bench.agent", equals=name)
