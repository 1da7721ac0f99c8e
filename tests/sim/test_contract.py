"""What every scene promises. Shared code relies on all of it."""

import copy
import dataclasses
import functools
import pickle

import numpy as np
import pytest
from playhead.sim import debug, registry
from playhead.sim.core import abilities
from playhead.sim.core.errors import InputError
from playhead.sim.core.runner import CHECKPOINT_STEPS, Runner
from playhead.sim.core.view import View
from playhead.sim.exchange.opening import open_file
from playhead.sim.policies.loading import agent_entries, load_agent
from playhead.sim.policies.playing import play
from playhead.sim.recordings.writer import write_recording
from sample_runs import contents

STEPS = CHECKPOINT_STEPS + 12


def built_in_addresses():
    """Every built-in scene; of a PHYRE template, the first variant."""
    addresses = [entry.address for entry in registry.catalogue() if entry.collection == "Built in"]
    return [address for address in addresses if ":" not in address or address.endswith(":000")]


OFFICIAL = ["phyre/00000:000", "phyre/00112:007"]
WITH_OPTIONS = [
    "phyre/nudge:001,engine=box2d",
    "stacky/random,grid=[4,6,7]",
    "fading/point-hard1,lidar=fading,fade_steps=40",
    "fading/ant-easy1,release=1.0.0",
]


@pytest.fixture(params=built_in_addresses() + WITH_OPTIONS + OFFICIAL)
def address(request):
    if request.param in OFFICIAL:
        request.getfixturevalue("official_tasks")
    return request.param


@functools.cache
def scene_of(address):
    """Shared between tests, so each finds it in whatever state the last one left."""
    return registry.open_scene(address)


def played(scene, seed):
    agent = load_agent("random", scene)
    agent.reset(seed)
    runner = Runner.start(scene, seed, "random")
    observations = []
    while not runner.run.is_finished and len(observations) < STEPS:
        observations.append(scene.observe())
        runner.act(*agent.act(copy.deepcopy(observations[-1])))
    return runner.run, observations


@functools.cache
def sample(address):
    return played(registry.open_scene(address), 7)


def plain(value):
    """Drawings, observations and the like, in a form that `==` compares bit for bit."""
    if dataclasses.is_dataclass(value):
        return type(value).__name__, plain(vars(value))
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return (value.dtype.str, value.shape, value.tobytes()) if isinstance(value, np.ndarray) else value


def history(run):
    return {key: contents(run)[key] for key in ("spec", "seed", "frames", "steps", "outcome", "edits")}


def spoil(value):
    for array in value.values() if isinstance(value, dict) else [value]:
        if isinstance(array, np.ndarray):
            array[...] = 1


def some_frames(run):
    frames = {0, 1, run.last_frame // 3, CHECKPOINT_STEPS, CHECKPOINT_STEPS + 1, run.last_frame}
    return sorted(frame for frame in frames if frame <= run.last_frame)


def test_the_same_seed_gives_the_same_run(address):
    run, observations = sample(address)
    other, _ = played(scene_of(address), 8)
    again, observed_again = played(scene_of(address), 7)
    assert history(again) == history(run)
    assert plain(observed_again) == plain(observations)
    assert debug.first_difference(run, other) is not None


def test_restoring_and_going_on_equals_never_stopping(address):
    run, observations = sample(address)
    scene = scene_of(address)
    for frame in some_frames(run):
        assert history(debug.branch(run, frame, scene=scene)) == history(run), frame
        if (step := run.step_at(frame)) < len(run.steps):
            scene.restore(run, run.decision_frame(frame))
            assert plain(scene.observe()) == plain(observations[step]), frame


def test_saving_and_loading_loses_nothing(address, tmp_path):
    run, _ = sample(address)
    write_recording(tmp_path / "run.playhead", [run])
    with open_file(tmp_path / "run.playhead") as recording:
        loaded = recording.load(0)
    assert contents(loaded) == contents(run) == contents(pickle.loads(pickle.dumps(run)))
    scene = registry.build(loaded.spec)
    assert history(debug.branch(loaded, loaded.last_frame - 3, scene=scene)) == history(run)
    assert debug.verify(loaded, scene=scene).matches


def test_returned_arrays_belong_to_the_caller(address):
    run, observations = sample(address)
    scene, before = scene_of(address), contents(run)
    spoil(scene.reset(7))
    for step, action in enumerate(run.actions[:3].copy()):
        for returned in (scene.observe(), scene.checkpoint(), scene.recall(run, run.start_frame(step))):
            spoil(returned)
        assert plain(scene.observe()) == plain(observations[step])
        frames = scene.act(action).frames
        assert plain(dict(frames)) == plain(run.frames.arrays(run.start_frame(step) + 1, run.end_frames[step] + 1))
        spoil(frames)
        spoil(action)
    scene.restore(run, 0)
    scene.act(run.actions[0].copy())
    assert contents(run) == before


def test_a_picture_depends_only_on_run_frame_and_view(address):
    run, _ = sample(address)
    scene, fresh = scene_of(address), registry.open_scene(address)
    info = scene.describe()
    overlays = {overlay.name: 0.8 for overlay in info.overlays if overlay.name != "depth"}  # It hides the others.
    everything = View(camera=(info.cameras or ("",))[-1], overlays=overlays)
    frames = [0, 0.5, run.last_frame // 2, run.last_frame]
    for view in (info.default_view(), everything):
        forwards = [plain(scene.draw(run, frame, view)) for frame in frames]
        backwards = [plain(fresh.draw(run, frame, view)) for frame in reversed(frames)]
        assert forwards == backwards[::-1]
        assert forwards[0] != forwards[-1]


def test_looking_at_a_run_disturbs_neither_it_nor_the_live_state(address):
    run, _ = sample(address)
    scene, before = scene_of(address), contents(run)
    runner = Runner.start(scene, 7)
    frame = run.last_frame
    scene.draw(run, frame, View(overlays={overlay.name: 1.0 for overlay in scene.describe().overlays}))
    scene.recall(run, frame)
    if isinstance(scene, abilities.Marks):
        marked = [marker.frame for marker in scene.markers(run)]
        assert marked == sorted(marked) and all(0 <= each <= frame for each in marked)
    if isinstance(scene, abilities.Explains):
        scene.failure(run)
        assert all(
            0 <= each.frame <= frame and each.text for _, each in zip(range(1), scene.explain(run), strict=False)
        )
    if isinstance(scene, abilities.ShowsObservation):
        scene.draw_observation(run, frame, View())
    if isinstance(scene, abilities.Inspectable) and (found := scene.history(run, 0)):
        assert all(len(series) == run.frame_count for series in found.series.values())
    list(runner.repeat(run))
    assert history(runner.run) == history(run)
    assert contents(run) == before


def test_observations_fit_their_description(address):
    run, observations = sample(address)
    scene = scene_of(address)
    info = scene.describe()
    assert info.spec == run.spec == registry.resolve(info.spec.address)
    assert len(info.action_names) == run.actions.shape[1]
    assert info.observation_fields[-1].stop == observations[0].size
    for step in (0, len(observations) - 1):
        assert observations[step] in info.observation_space
        np.testing.assert_allclose(scene.recall(run, run.start_frame(step)), observations[step], rtol=1e-6, atol=1e-9)


def test_a_bad_action_leaves_the_state_untouched(address):
    run, _ = sample(address)
    runner = Runner.start(scene_of(address), 7)
    for action in ([], run.actions[0][:-1], "left", None):
        with pytest.raises(InputError):
            runner.act(action)
    list(runner.repeat(run))
    assert history(runner.run) == history(run)


def test_every_scene_has_a_random_and_a_best_agent(address):
    scene = scene_of(address)
    assert {"random", "best"} <= {entry.name for entry in agent_entries(scene.describe().spec)}


@pytest.mark.parametrize("address", ["phyre/nudge:000", "stacky/random", "fading/point-easy1,lidar=fading"])
@pytest.mark.parametrize("agent", ["random", "best"])
def test_handing_a_branch_back_to_its_agent_gives_the_same_run(address, agent):
    run = play(scene_of(address), agent, seed=7)
    assert history(debug.branch(run, run.last_frame // 3, agent)) == history(run)
