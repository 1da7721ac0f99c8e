"""Which tensor of a model is which: parts of the observation, states, logits and squashed actions."""

import warnings

import gymnasium as gym
import numpy as np
import onnx.parser
import pytest
from onnx import numpy_helper
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.policies.contract import AgentError
from playhead.sim.policies.loading import load_agent
from playhead.sim.policies.onnx.names import keys_in

POINT, SEEING, RACECAR = "fading/point-easy0", "fading/point-easy1,vision=true", "fading/racecar-easy0"


@pytest.fixture
def load(tmp_path):
    def load(address, text, names=None, **weights):
        """`names` replaces names in the text by ones that the parser would not take."""
        model = onnx.parser.parse_model('<ir_version: 8, opset_import: ["" : 17, "local" : 1]> policy ' + text)
        graph, names = model.graph, names or {}
        graph.initializer.extend(numpy_helper.from_array(np.float32(value), name) for name, value in weights.items())
        for tensor in (*graph.input, *graph.output):
            tensor.name = names.get(tensor.name, tensor.name)
        for tensors in (part for node in graph.node for part in (node.input, node.output)):
            tensors[:] = [names.get(name, name) for name in tensors]
        onnx.save(model, tmp_path / "policy.onnx")
        return load_agent(tmp_path / "policy.onnx", registry.open_scene(address))

    return load


def sample(address):
    space = registry.open_scene(address).describe().observation_space
    space.seed(1)
    return space.sample()


PAIR = """(float[1,3] a, float[1,16] b) => (float[1,2] action, float[1,19] seen) {
    seen = Concat <axis = 1> (a, b)
    action = MatMul(seen, w) }"""


@pytest.mark.parametrize(
    "names",
    [
        ("observation_gyro", "observation_vases_lidar"),
        ("obs.gyro.1", "obs/vases-lidar:0"),
        ("GyroInput", "obsVasesLidar"),
        ("obs['gyro']", "VASESLIDAR"),
    ],
)
def test_inputs_get_the_keys_that_they_name(load, names):
    observation = sample(SEEING)
    agent = load(SEEING, PAIR, dict(zip("ab", names, strict=True)), w=np.zeros((19, 2)))
    expected = np.concatenate([observation["gyro"], observation["vases_lidar"]])
    np.testing.assert_allclose(agent.act(observation)[1]["seen"], expected, rtol=1e-6)


def test_named_inputs_get_their_stretch_of_a_flat_observation(load):
    agent = load(POINT, PAIR, {"a": "gyro", "b": "goal_lidar"}, w=np.zeros((19, 2)))
    assert agent.act(np.arange(28.0))[1]["seen"].tolist() == [6, 7, 8, *range(12, 28)]


def test_the_longest_key_in_a_name_counts():
    keys = ["goal", "desired_goal", "joint_1", "joint_11"]
    names = ["obs_desired_goal", "obs_goal", "obs_joint_11", "joint_1.1", "obsdesiredgoal"]
    assert [keys_in(name, keys) for name in names] == [[keys[at]] for at in (1, 0, 3, 2, 1)]


@pytest.mark.parametrize(
    ("name", "message"),
    [("input.1", "accelerometer or .*gyro.*input_names"), ("gyro_or_velocimeter", "could be"), ("vision", "observes")],
)
def test_an_input_in_doubt_is_refused(load, name, message):
    with pytest.raises(InputError, match=message):
        load(SEEING, PAIR, {"a": name, "b": "goal_lidar"}, w=np.zeros((19, 2)))


def test_a_match_by_shape_alone_is_said(load):
    agent = load(f"{POINT},vision=true", PAIR, {"a": "gyro", "b": "rays"}, w=np.zeros((19, 2)))
    assert "rays is fed goal_lidar" in agent.warning


@pytest.mark.parametrize(
    ("tail", "speed"),
    [
        ("f = Flatten(t) d = Cast <to = 11> (f) i = Identity(d) y = Cast <to = 1> (i)", 20),
        ("l, r = Split <axis = 1> (t) c = Concat <axis = 0> (l, r) y = Transpose(c)", 20),
        ("y = local.Pass(t)", 20),
        (
            "c = Constant <value = bool {1}> () y = If(c) <then_branch = a () => (float[1,2] p) { p = Flatten(t) }, "
            "else_branch = b () => (float[1,2] q) { q = Identity(t) }>",
            20,
        ),
        ("s = Add(t, t) y = Flatten(s)", 2),
    ],
)
def test_a_tanh_is_rescaled_unless_arithmetic_follows(load, tail, speed):
    function = '<domain: "local", opset_import: ["" : 17]> Pass (i) => (o) { o = Identity(i) }'
    text = f"(float[1,28] x) => (float[1,2] y) {{ z = Gemm(x, w, b) t = Tanh(z) {tail} }} {function}"
    agent = load(RACECAR, text, w=np.zeros((28, 2)), b=[0.5, 0])
    assert agent.act(np.zeros(28))[0][0] == pytest.approx(speed * np.tanh(0.5))


# The states are as wide as the action, and come out first and in the other order.
COUNTER = """(float[1,2] a, float[1,28] obs, float[1,2] b) => (float[1,2] d, float[1,2] c, float[1,2] y) {
    c = Add(a, one)
    d = Add(b, a)
    y = Gemm(obs, w, b) }"""


@pytest.mark.parametrize(
    "names",
    [
        "h_in c_in h_out c_out",
        "h0 c0 hn cn",
        "h_0 c_0 h_1 c_1",
        "hidden cell next_hidden next_cell",
        "state_in_0 state_in_1 state_out_0 state_out_1",
        "prevH prevC newH newC",
        "lstm_h.1 lstm_c.1 lstm_h lstm_c",
    ],
)
def test_states_are_carried_and_reset(load, names):
    agent = load(POINT, COUNTER, dict(zip("abcd", names.split(), strict=True)), w=np.zeros((28, 2)), one=[0.1, 0])
    for _ in range(2):
        agent.reset(0)
        answers = [agent.act(np.zeros(28)) for _ in range(5)]
        assert [action[0] for action, _ in answers] == pytest.approx([0, 0, 0.1, 0.3, 0.6])
        assert not answers[0][1]


@pytest.mark.parametrize("names", ["a b c d", "state.1 state.2 new_state next_state", "h_in prev_action h_out action"])
def test_states_that_do_not_pair_are_refused_with_the_way_out(load, names):
    with pytest.raises(InputError, match="h_in and h_out"):
        load(POINT, COUNTER, dict(zip("abcd", names.split(), strict=True)), w=np.zeros((28, 2)), one=[0.1, 0])


def heads(load, outputs, tail="", scores=(0, 0, 0, 9, 0, 0, 9, 0, 0, 0)):
    text = f"(float[1,251] x) => ({outputs}) {{ all = Gemm(x, w, b) p, q = Split <axis = 1> (all) {tail} }}"
    return load("stacky/random", text, w=np.zeros((251, 10)), b=scores).act(np.zeros(251))[0].tolist()


@pytest.mark.parametrize(
    ("outputs", "tail"),
    [
        ("float[1,1] value, float[1,10] all", "value = ReduceMax(all)"),
        ("float[2,5] rows", "rows = Concat <axis = 0> (p, q)"),
        ("float[5,2] columns", "rows = Concat <axis = 0> (p, q) columns = Transpose(rows)"),
        ("float[1,5] p, float[1,5] q", ""),
        ("float[1,5] logits_z, float[1,5] logits_x", "logits_x = Identity(p) logits_z = Identity(q)"),
        ("float[1,5] head1, float[1,5] head0", "head0 = Softmax(p) head1 = Softmax(q)"),
        ("float[1,10] features, float[1,10] logits", "features = Neg(all) logits = Identity(all)"),
    ],
)
def test_logits_play_the_best_of_each_branch(load, outputs, tail):
    assert heads(load, outputs, tail) == [3, 1]


def test_logits_in_doubt_are_refused_and_nan_is_a_failure(load):
    with pytest.raises(InputError, match="one called logits"):
        heads(load, "float[1,5] p, float[1,5] q, float[1,5] r", "r = Neg(p)")
    chosen = "i = ArgMax <axis = 1> (p) action = Concat <axis = 1> (i, i)"
    for outputs, tail in (("float[1,10] all", ""), ("int64[1,2] action", chosen)):
        with pytest.raises(AgentError, match="NaN"):
            heads(load, outputs, tail, [np.nan] * 10)


def exported(module, example, address, path, **keywords):
    with warnings.catch_warnings(action="ignore"):
        pytest.importorskip("torch").onnx.export(module, example, path, dynamo=False, **keywords)
    return load_agent(path, registry.open_scene(address))


@pytest.mark.parametrize(
    ("kind", "names"), [("LSTM", {"input_names": ["x", "h0", "c0"], "output_names": ["y", "hn", "cn"]}), ("GRU", {})]
)
def test_torchs_recurrent_layers_act_as_in_torch(kind, names, tmp_path):
    torch = pytest.importorskip("torch")

    class Recurrent(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.core, self.head = getattr(torch.nn, kind)(28, 8, 2), torch.nn.Linear(8, 2)

        def forward(self, observation, state):
            features, state = self.core(observation[None], state)
            return torch.tanh(self.head(features)).squeeze(0), state

    module, zeros = Recurrent(), torch.zeros(2, 1, 8)
    state = (zeros, zeros.clone()) if kind == "LSTM" else zeros
    agent = exported(module, (torch.zeros(1, 28), state), RACECAR, tmp_path / "policy.onnx", **names)
    for observation in torch.randn(4, 1, 28):
        action, state = module(observation, state)
        assert agent.act(observation[0].numpy())[0][0] == pytest.approx(20 * action[0, 0].item(), abs=1e-4)


def test_stable_baselines3s_squashed_ppo_on_a_dict_acts_as_the_library_does(tmp_path):
    sb3, torch = pytest.importorskip("stable_baselines3"), pytest.importorskip("torch")
    keys = ["velocimeter", "gyro", "goal_lidar"]
    env = gym.wrappers.FilterObservation(gym.make("playhead/RacecarFadingEasy0Vision-v0"), keys)
    model = sb3.PPO("MultiInputPolicy", env, use_sde=True, policy_kwargs={"squash_output": True}, seed=0, device="cpu")
    model.policy.action_net.weight.data *= 100

    class Recipe(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.policy = model.policy

        def forward(self, *parts):
            return self.policy(dict(zip(keys, parts, strict=True)), deterministic=True)

    address = f"{RACECAR},vision=true"
    observation = sample(address)
    example = tuple(torch.tensor(observation[key][None]).float() for key in keys)
    agent = exported(Recipe(), example, address, tmp_path / "a.onnx", input_names=[f"obs_{key}" for key in keys])
    expected = model.predict({key: observation[key] for key in keys}, deterministic=True)[0]
    np.testing.assert_allclose(agent.act(observation)[0], expected, atol=1e-3)
    with pytest.raises(InputError, match="input_names"):
        exported(Recipe(), example, address, tmp_path / "b.onnx")
