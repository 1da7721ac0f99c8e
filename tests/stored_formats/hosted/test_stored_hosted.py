"""Runs of hosted environments, as they were first stored, open and draw with no environment."""

from pathlib import Path

import gymnasium
import pytest
from playhead import sim
from playhead.sim import registry
from playhead.sim.gym import scene as gym_scene


@pytest.mark.parametrize(
    ("number", "env_id", "asset"), [(0, "InvertedPendulum-v5", "model"), (1, "CartPole-v1", "picture")]
)
def test_a_stored_run_stands_alone(monkeypatch, number, env_id, asset):
    monkeypatch.setattr(gym_scene, "borrow", lambda *_: pytest.fail("A guest was started."))
    with sim.open_file(Path(__file__).with_name("hosted-v2.playhead")) as recording:
        run = recording.load(number)
    scene, env = registry.build(run.spec), gymnasium.make(env_id)
    info = scene.describe()
    assert (info.action_space, info.observation_space) == (env.action_space, env.observation_space)
    assert scene.recall(run, 0) == pytest.approx(env.reset(seed=1)[0])
    assert run.assets.at(asset) is not None and scene.draw(run, run.last_frame, info.default_view()).items
