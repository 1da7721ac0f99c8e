"""The entry points that a stored Minari `env_spec` can hold."""

import shutil

import minari
import playhead.sim
import pytest
from gymnasium.envs.registration import load_env_creator
from places import ROOT, STORED_FORMATS

THROUGH_THE_FIRST_RECORD = STORED_FORMATS / "minari-recorded-v0"
REWARDS = [5, 10 / 3, 2.9]


@pytest.mark.parametrize(
    "entry_point",
    [
        "playhead.sim.phyre.env:PhyreEnv",
        "playhead.sim.stacky.env:StackyEnv",
        "playhead.sim.stacky.vector_env:StackyVectorEnv",
        "playhead.sim.fading.env:FadingEnv",
        "playhead.sim.fading.wrappers:SixValueStep",
        "playhead.sim.recordings.record:Record",
    ],
)
def test_it_still_loads(entry_point):
    assert load_env_creator(entry_point).__name__ == entry_point.partition(":")[2]


def test_data_that_names_a_module_which_is_gone_still_opens():
    with playhead.sim.open_file(THROUGH_THE_FIRST_RECORD) as recording:
        assert recording.load(0).rewards == pytest.approx(REWARDS)


def test_minari_recovers_its_environment_after_the_edit_that_the_changelog_gives(tmp_path, monkeypatch):
    old, new = "playhead.sim.formats.record:Record", "playhead.sim:Record"
    assert f"replace `{old}` with `{new}`" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    metadata = shutil.copytree(THROUGH_THE_FIRST_RECORD, tmp_path / "recorded-v0") / "data" / "metadata.json"
    metadata.write_text(metadata.read_text().replace(old, new))
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    with minari.load_dataset("recorded-v0").recover_environment() as env:
        assert isinstance(env, playhead.sim.Record)
        env.reset(seed=1)
        assert [env.step((x, 0))[1] for x in range(3)] == pytest.approx(REWARDS)
