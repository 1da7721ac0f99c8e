import shutil
from pathlib import Path

import pytest
from phyre_tasks import ledge_task
from playhead.sim import open_file, registry
from playhead.sim.core.learning import TrainRequest
from playhead.sim.learning.training import TrainingSession
from playhead.sim.phyre.specs import spec_of
from playhead.sim.policies.playing import play

HERE = Path(__file__).parent


@pytest.mark.parametrize(("name", "score"), [("phyre-dqn-v1.npz", 0.509047), ("phyre-mem-v1.npz", 2 / 3)])
def test_trained_agents_of_version_1_score_as_they_did(name, score):
    run = play(registry.build(spec_of(ledge_task(2))), HERE / name)
    assert run.extras[0]["ranked_scores"][0] == pytest.approx(score, abs=1e-5)


def test_a_checkpoint_and_a_curve_of_version_1_open(tmp_path):
    shutil.copy(HERE / "checkpoint-v1.npz", tmp_path / "checkpoint.npz")
    training = TrainingSession(
        TrainRequest("ball_within_template", "mem", tmp_path, options={"actions": 100}), minutes=1
    )
    with open_file(HERE / "curve-v1.json") as recording:
        assert recording.curves[0].x == training.curve().x == (1, 2)
