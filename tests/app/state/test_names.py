"""The names of agents and scenes stay short, and can still be told apart."""

import pytest
from playhead.app.state.names import RunNames
from playhead.app.ui.abbreviating import cut_to_fit
from playhead.sim import play
from playhead.sim.core.address import distinct_agent_name, short_scene_name
from playhead.sim.recordings.recording import Recording

CHECKPOINTS = [
    f"/data/sweep/ppo_lr{rate}_seed{seed}/checkpoints/rl_model_{step}_steps.zip"
    for rate in ("0.001", "3e-4")
    for seed in (1, 2)
    for step in (50_000, 500_000, 5_000_000)
]


@pytest.mark.parametrize("letters", [18, 24, 40, 200])
def test_the_checkpoints_of_a_sweep_differ_at_any_width(letters):
    names = ["greedy", *(distinct_agent_name(path, CHECKPOINTS) for path in CHECKPOINTS)]
    cut = [cut_to_fit(name, names, lambda text: len(text) <= letters) for name in names]
    assert len(set(cut)) == len(names) and max(map(len, cut)) <= letters
    assert cut[0] == "greedy" and "5000000" in cut[-1]


def test_a_name_on_its_own_keeps_its_step():
    assert cut_to_fit("rl_model_187488_steps.zip", [], lambda text: len(text) <= 14) == "…model_187488…"
    assert cut_to_fit("x" * 50, [], lambda text: len(text) <= 6) == "xxxxx…"


def test_only_the_folders_that_tell_agents_apart_are_shown():
    names = ["a/run/model.zip", r"C:\b\run\model.zip", "a/one.zip", "b/one.zip,python=/x", "a/two.zip", "greedy"]
    shown = ["a/run/model.zip", "b/run/model.zip", "a/one.zip", "b/one.zip", "two.zip", "greedy"]
    assert [distinct_agent_name(name, names) for name in names] == shown
    assert distinct_agent_name(CHECKPOINTS[0], CHECKPOINTS) == "ppo_lr0.001_seed1/…/rl_model_50000_steps.zip"


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("phyre/00000:001", "phyre/00000:001"),
        ("stacky/random,grid=[5,5,10],block_set=[[1,1,2],[2,2,1]]", "stacky/random,grid=[5,5,10],block_set=…"),
        ('gym//home/me/env.py:make,config={"a":{"b":1}},python=/x', "gym/env.py:make,config=…"),
        ("gym/Hopper-v5,xml_file=/home/me/mine.xml,api_key=abc", "gym/Hopper-v5,xml_file=mine.xml,api_key=***"),
        ("/home/me/puzzle.json,x={broken", "puzzle.json,x=…"),
    ],
)
def test_a_scenes_name_holds_no_json(address, shown):
    assert short_scene_name(address) == shown


def test_a_recordings_runs_are_named_by_what_differs():
    runs = [play("stacky/random", "greedy", seed) for seed in range(2)]
    for run, (folder, rate) in zip(runs, [("a", 0.1), ("b", 0.5)], strict=True):
        run.agent = f"{folder}/last.zip"
        run.spec = type(run.spec)("stacky", f'gym/Mine-v0,config={{"size":3,"wind":{{"rate":{rate}}}}}')
    recording = Recording(runs)
    assert RunNames(recording).caption(recording.summary(0)) == "Mine-v0,config.wind.rate=0.1, a/last.zip"
