"""An add-on simulator in the real window: with its own kit, with none, and with a broken one."""

import shutil

import numpy as np
import probes
import pytest
import rigging
from add_ons import LANDER, with_lander

KIT_WITH_A_PANEL = """
from playhead.app.plugin import Kit, Panel

class FuelPanel(Panel):
    id, title = "fuel", "Fuel"

    def ui(self):
        self.ctx.button("agent.watch", "Fly for me")

KIT = Kit(panels=[FuelPanel])
"""


@pytest.fixture
def source(tmp_path):
    return shutil.copytree(LANDER, tmp_path / "lander")


def test_the_lander_is_flown_by_mouse_and_by_its_own_command(open_window, tmp_path):
    gui = open_window("lander/moon", env=with_lander(tmp_path))
    gui.press(gui.world(11.5, 11.5))  # Above and to the right of every start.
    gui.wait(probes.step_count, until=lambda count: count >= 3)
    gui.release()
    gui.wait(probes.is_playing, equals=False)
    flown = gui.ask(probes.actions)
    assert (np.array(flown[:3]) > 0).all()
    gui.click("Coast")
    assert gui.wait(probes.actions, until=lambda actions: len(actions) > len(flown))[-1] == [0, 0]
    gui.key("F1")
    assert {"Thrust towards the pointer", "Coast"} <= set(gui.ask(probes.texts))


def test_a_kit_s_panel_docks_and_goes_with_its_scene(open_window, tmp_path, source):
    (source / "playhead_lander_kit.py").write_text(KIT_WITH_A_PANEL)
    gui = open_window("stacky/random", env=with_lander(tmp_path, source))
    gui.ask(rigging.open_address, "lander/moon")
    gui.wait(probes.address, equals="lander/moon")
    gui.settle()
    gui.tab("Fuel")
    gui.click("Fly for me")
    gui.wait(probes.outcome, equals="solved")
    gui.ask(rigging.open_address, "stacky/random")
    gui.wait(probes.widget_rect, "Fly for me", equals=None)


@pytest.mark.parametrize("is_broken", [False, True])
def test_with_no_kit_or_a_broken_one_an_agent_still_plays(open_window, tmp_path, source, is_broken):
    module = source / "playhead_lander.py"
    if not is_broken:  # As add-ons were written before there were kits.
        module.write_text(module.read_text().replace('kit = "playhead_lander_kit:KIT"', ""))
    (source / "playhead_lander_kit.py").write_text("import a_joystick_library")
    gui = open_window("lander/moon", env=with_lander(tmp_path, source))
    told = [text for text in gui.messages() if "playhead_lander_kit:KIT" in text and "a_joystick_library" in text]
    assert len(told) == len(gui.messages()) == is_broken
    gui.key("g")
    gui.wait(probes.outcome, equals="solved")
    gui.key("F1")
    assert gui.ask(probes.dialog_title) == "Keys and mouse"
