import contextlib
import sys
import warnings

import gymnasium as gym
import numpy as np
import onnx
import onnx.parser
import pytest
from hypothesis import given, strategies as st
from onnx import numpy_helper
from playhead.sim import debug, registry
from playhead.sim.core.errors import InputError
from playhead.sim.policies.loading import load_agent
from playhead.sim.policies.onnx import graph as onnx_graph
from playhead.sim.policies.playing import play

STACKY, POINT = "stacky/random", "fading/point-easy0"
WEIGHTS = {name: np.random.default_rng(len(name)).normal(size=(251, 5)) * 0.2 for name in ("wx", "wzz")}

# ML-Agents' layout, with memory, a Softmax that is no action's, and the second branch computed first.
ML_AGENTS = """
policy (float[batch,251] obs_0, float[batch,10] action_masks, float[batch,1,5] recurrent_in)
    => (int64[batch,2] discrete_actions, int64[1,2] deterministic_discrete_actions, float[batch,1,5] recurrent_out,
        float[1,2] discrete_action_output_shape) {
    discrete_action_output_shape = Constant <value = float[1,2] {5, 5}> ()
    mask_x, mask_z = Split <axis = 1> (action_masks)
    raw_x = MatMul(obs_0, wx)
    attention = Softmax(raw_x)
    recurrent_out = Add(recurrent_in, attention)
    memory = Flatten(recurrent_in)
    raw_z = MatMul(obs_0, wzz)
    logits_z = Mul(raw_z, mask_z)
    p_z = Softmax(logits_z)
    with_memory = Sub(raw_x, memory)
    logits_x = Mul(with_memory, mask_x)
    p_x = Softmax(logits_x)
    log_x = Log(p_x)
    log_z = Log(p_z)
    x = Multinomial <dtype = 7> (log_x)
    z = Multinomial <dtype = 7> (log_z)
    discrete_actions = Concat <axis = 1> (x, z)
    best_x = ArgMax <axis = 1> (p_x)
    best_z = ArgMax <axis = 1> (p_z)
    deterministic_discrete_actions = Concat <axis = 1> (best_x, best_z)
}"""


def model_of(text, **weights):
    model = onnx.parser.parse_model('<ir_version: 7, opset_import: ["" : 9]>' + text)
    model.graph.initializer.extend(numpy_helper.from_array(np.float32(value), name) for name, value in weights.items())
    return model


def saved(model, path):
    path.write_bytes(model.SerializeToString())
    return str(path)


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum()


@pytest.fixture
def ml_agents(tmp_path):
    return saved(model_of(ML_AGENTS, **WEIGHTS), tmp_path / "Compactor.onnx")


def test_ml_agents_probabilities_follow_the_network_and_its_memory(ml_agents):
    scene = registry.open_scene(STACKY)
    run = play(scene, f"{ml_agents},deterministic=true")
    memory = np.zeros(5)
    for step, action in enumerate(run.actions):
        logits_x, logits_z = (scene.recall(run, step) @ weights for weights in WEIGHTS.values())
        expected = np.outer(softmax(logits_x - memory), softmax(logits_z))
        np.testing.assert_allclose(run.extras[step]["probabilities"], expected, atol=1e-5)
        assert expected[tuple(action)] == expected.max()
        memory += softmax(logits_x)


def test_ml_agents_sampling_is_seeded_fair_and_right_after_a_branch(ml_agents):
    scene = registry.open_scene("stacky/original")
    run = play(scene, ml_agents, seed=1)
    assert debug.first_difference(run, debug.branch(run, 6, ml_agents)) is None
    assert debug.first_difference(run, play(scene, ml_agents, seed=2)) is not None
    agent, counts = load_agent(ml_agents, scene), np.zeros((5, 5))
    for seed in range(1500):
        agent.reset(seed)
        action, extras = agent.act(scene.recall(run, 8))
        counts[tuple(action)] += 1
    np.testing.assert_allclose(counts / 1500, extras["probabilities"], atol=0.035)


def test_ml_agents_sensors_share_the_vector_and_images_are_scaled(tmp_path):
    split = """policy (float[b,12] obs_0, float[b,16] obs_1) => (float[b,2] deterministic_continuous_actions) {
        deterministic_continuous_actions = MatMul(obs_1, w) }"""
    agent = load_agent(saved(model_of(split, w=np.eye(16, 2)), tmp_path / "a.onnx"), registry.open_scene(POINT))
    np.testing.assert_allclose(agent.act(np.arange(28) / 100)[0], [0.12, 0.13], rtol=1e-6)

    image = """policy (float[b,3,256,256] obs_0) => (float[b,2] continuous_actions) {
        means = ReduceMean <axes = [2, 3], keepdims = 0> (obs_0)
        continuous_actions = MatMul(means, w) }"""
    scene = registry.open_scene(f"{POINT},lidar=none")
    agent = load_agent(saved(model_of(image, w=np.eye(3, 2)), tmp_path / "b.onnx"), scene)
    observation = scene.describe().observation_space.sample()
    observation["vision"][:] = (51, 255, 0)
    np.testing.assert_allclose(agent.act(observation)[0], [0.2, 1.0], rtol=1e-3)


@pytest.mark.parametrize(
    ("algorithm", "env_id", "address"),
    [
        ("PPO", "PointFadingEasy0", POINT),
        ("PPO", "Stacky", STACKY),
        ("SAC", "RacecarFadingEasy0", "fading/racecar-easy0"),
    ],
)
def test_stable_baselines3s_recipe_acts_as_the_library_does(algorithm, env_id, address, tmp_path):
    sb3, torch = pytest.importorskip("stable_baselines3"), pytest.importorskip("torch")
    env = gym.make(f"playhead/{env_id}-v0")
    options = {"buffer_size": 10} if algorithm == "SAC" else {}
    model = getattr(sb3, algorithm)("MlpPolicy", env, seed=0, device="cpu", **options)
    if algorithm == "PPO":
        model.policy.action_net.weight.data *= 400  # So that actions leave their bounds.

    class Recipe(torch.nn.Module):
        def __init__(self, is_deterministic):
            super().__init__()
            self.policy = model.policy if algorithm == "PPO" else model.policy.actor
            self.is_deterministic = is_deterministic

        def forward(self, observation):
            return self.policy(observation, deterministic=self.is_deterministic)

    def exported(is_deterministic):
        path, example = str(tmp_path / f"{is_deterministic}.onnx"), torch.randn(1, *env.observation_space.shape)
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                Recipe(is_deterministic), example, path, opset_version=17, input_names=["input"], dynamo=False
            )
        return load_agent(path, registry.open_scene(address))

    agent = exported(True)
    assert "VecNormalize" in agent.warning
    observation, _ = env.reset(seed=0)
    for _ in range(4):
        action, extras = agent.act(observation)
        np.testing.assert_allclose(action, model.predict(observation, deterministic=True)[0], atol=1e-4)
        if algorithm == "PPO":
            value = model.policy.predict_values(model.policy.obs_to_tensor(observation)[0])
            assert extras["value"] == pytest.approx(value.item(), abs=1e-5)
        observation = env.step(action)[0]

    sampler, draws = exported(False), []
    for seed in (1, 2, 1):
        sampler.reset(seed)
        draws.append([sampler.act(observation)[0].tolist() for _ in range(20)])
    assert draws[0] == draws[2] != draws[1]


def test_a_model_for_another_scene_is_refused_with_both_shapes(ml_agents, tmp_path):
    with pytest.raises(InputError, match=r"obs_0 \[1, 251\].*point-easy0 observes \[28\]"):
        play(POINT, ml_agents)
    wide = model_of("policy (float[1,28] x) => (float[1,8] y) { y = MatMul(x, w) }", w=np.ones((28, 8)))
    with pytest.raises(InputError, match=r"gives y \[1, 8\].*takes actions in Box"):
        play(POINT, saved(wide, tmp_path / "wide.onnx"))


def test_external_data_is_read_only_from_the_models_folder(ml_agents, tmp_path, monkeypatch):
    folder = tmp_path / "model"
    folder.mkdir()
    path = folder / "policy.onnx"
    onnx.save(model_of(ML_AGENTS, **WEIGHTS), path, save_as_external_data=True, location="weights.data")
    assert debug.first_difference(play(STACKY, ml_agents), play(STACKY, path)) is None

    with monkeypatch.context() as patch, pytest.raises(InputError, match="is over"):
        patch.setattr(onnx_graph, "MAX_MODEL_BYTES", path.stat().st_size + 6000)
        play(STACKY, path)

    outside = (folder / "weights.data").rename(tmp_path / "weights.data")
    with pytest.raises(InputError, match="needs its external data"):
        play(STACKY, path)
    links = ["link.data"] * (sys.platform != "win32")  # There a link needs a privilege.
    for name in links:
        (folder / name).symlink_to(outside)
    model = onnx.load(path, load_external_data=False)
    for location in ("../weights.data", str(outside), *links):
        model.graph.initializer[0].external_data[0].value = location
        with pytest.raises(InputError, match="outside its folder"):
            play(STACKY, saved(model, path))


@given(cut=st.integers(0, 3000), flips=st.lists(st.tuples(st.integers(0, 999), st.integers(1, 255)), max_size=3))
def test_a_damaged_model_loads_or_is_refused(tmp_path_factory, cut, flips):
    data = bytearray(model_of(ML_AGENTS, **WEIGHTS).SerializeToString())
    for place, bits in flips:
        data[place] ^= bits
    path = tmp_path_factory.getbasetemp() / "damaged.onnx"
    path.write_bytes(data if flips else data[:cut])
    with contextlib.suppress(InputError):
        load_agent(path, registry.open_scene(STACKY))
        assert flips, "A model cut short must be refused."
