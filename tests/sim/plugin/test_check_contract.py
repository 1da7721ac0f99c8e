"""The public contract check passes a sound scene, and names what is wrong with each broken one."""

import subprocess
import sys

import numpy as np
import pytest
from playhead.sim import plugin
from simulators import ledge


class Unseeded(ledge.LedgeScene):
    def reset(self, seed):
        self.state = np.array([np.random.default_rng().uniform(-1, 0), 0])
        return {"state": self.state.copy()}


class Forgetful(ledge.LedgeScene):
    def restore(self, run, frame):
        self.state = self.recall(run, frame) * (0.5, 1)


class Sharing(ledge.LedgeScene):
    def observe(self):
        return self.state


class DrawsLive(ledge.LedgeScene):
    def draw(self, run, frame, view):
        return plugin.Drawing2D((), (0, 0, 1, 1 + frame), caption=str(self.state))


class Meddling(ledge.LedgeScene):
    def draw(self, run, frame, view):
        self.state = self.recall(run, int(frame))
        return super().draw(run, frame, view)


class Misremembering(ledge.LedgeScene):
    def recall(self, run, frame):
        return super().recall(run, frame) + 1

    def restore(self, run, frame):
        self.state = super().recall(run, frame)


class JudgesLive(ledge.LedgeScene):
    def failure_in(self, transition):
        return "far" if self.state[1] > 5 else ""


class Raising(ledge.LedgeScene):
    def draw(self, run, frame, view):
        return run.frames["state"][frame]


@pytest.mark.parametrize("space", ledge.SPACES)
def test_a_sound_scene_passes(space, monkeypatch):
    ledge.install(monkeypatch)
    assert "The same seed gives the same run" in plugin.check_contract(f"ledge/{space}")


@pytest.mark.parametrize(
    ("scene", "told"),
    [
        (Unseeded, "The same seed gives the same run. The seed 7 was played twice. First difference at frame 0"),
        (Forgetful, "Restoring and going on equals never stopping. The actions were repeated from frame 1. First"),
        (Sharing, "Returned arrays belong to the caller. Writing into an array"),
        (DrawsLive, "`draw` gave another picture"),
        (Meddling, "Looking at a run disturbs neither it nor the live state"),
        (Misremembering, "At step 0, `recall` gives another observation"),
        (JudgesLive, "Of step 5, `failure_in` said 'far' and later ''"),
        (Raising, "the frame and the view. It raised IndexError"),
    ],
)
def test_a_broken_scene_is_told_what_it_breaks(scene, told, monkeypatch):
    ledge.install(monkeypatch, scene)
    with pytest.raises(plugin.ContractError) as raised:
        plugin.check_contract("ledge/box")
    assert told in str(raised.value)


def test_it_needs_no_pytest():
    code = "import sys; sys.modules['pytest'] = None; from playhead.sim import plugin"
    code += "; plugin.check_contract('stacky/random')"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
