"""Recordings, exports and autosaves from the first release. These files are never written again."""

import shutil
from pathlib import Path

import pytest
from playhead.sim import open_file, registry
from playhead.sim.core.run import Marker
from playhead.sim.core.runner import Runner
from playhead.sim.exchange.recovery import recoverable
from playhead.sim.recordings.writer import RecordingWriter

HERE = Path(__file__).parent


def check_game(game):
    assert (game.name, game.note, game.markers) == ("Élan", "Three blocks.", [Marker(2, "bookmark", "Here")])
    assert (game.agent, game.rewards.tolist(), game.extras[2]["value"]) == ("script", [6, 4, 5], 0.5)


@pytest.mark.parametrize("name", ["recording-v1.playhead", "runs-v1.npz"])
def test_every_simulators_runs_open_draw_and_branch(name):
    with open_file(HERE / name) as recording:
        attempt, game, _, drive = runs = list(recording)
        assert recording.summary(2).parent == 1 and recording.curves[0].y == (3, 4)
    check_game(game)
    assert (attempt.outcome, drive.seed, drive.frame_count) == ("solved", 7, 11)
    for run in runs:
        scene = registry.build(run.spec)
        assert scene.draw(run, run.last_frame, scene.describe().default_view()).items
        branch = Runner.branch(scene, run, 0)
        assert branch.act(run.actions[0]).reward == pytest.approx(run.rewards[0], abs=1e-3)


def test_a_recording_can_still_be_appended_to(tmp_path):
    path = shutil.copy(HERE / "recording-v1.playhead", tmp_path)
    assert RecordingWriter(path).append(Runner.start(registry.open_scene("stacky/random")).run) == 4


def test_the_runs_inside_a_minari_export():
    with open_file(HERE / "minari-run-v1") as recording:
        check_game(recording.load(0))
        assert recording.summary(1).parent == 0


def test_an_autosave(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYHEAD_HOME", str(tmp_path))
    (tmp_path / "autosave").mkdir()
    shutil.copy(HERE / "autosave-v1.playhead", tmp_path / "autosave")
    with recoverable()[0].restore() as recording:
        check_game(recording.load(0))
