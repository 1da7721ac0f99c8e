"""Policies and training folders with one known fault each, which a diagnosis should read from their signs.

Each of `FAULTS` is an address, an agent, and the kind and subject of the finding that names the fault. In place of an
agent there may be a function that writes a training into the folder that it is given. `SOUND` has no fault.
"""

from pathlib import Path

import numpy as np

Answer = tuple[int, dict[str, float]]

LIDAR_BEARINGS = np.exp(1j * (np.arange(16) + 0.5) * np.pi / 8)
VELOCIMETER, GOAL_LIDAR, HAZARD_LIDAR = slice(3, 6), slice(12, 28), slice(28, 44)


def drive_towards(bearing: float) -> list[float]:
    """Point's action for a goal at some angle to its left."""
    return [float(abs(bearing) < 0.6), float(np.clip(3 * bearing, -1, 1))]


def dithering(observation: np.ndarray) -> list[float]:
    """Drives Point to the goal. Before a hazard it brakes with full thrust, overshoots, and so shudders on the spot."""
    if observation[HAZARD_LIDAR][[0, 1, 14, 15]].max() > 0.82:
        return [-1.0 if observation[VELOCIMETER][0] > 0 else 1.0, 0.0]
    return drive_towards(np.angle(observation[GOAL_LIDAR] @ LIDAR_BEARINGS))


class ShortMemory:
    """Drives Point by a recurrent trace of the goal's lidar, which has died away soon after the goal has faded."""

    def reset(self, seed: int) -> None:
        self.trace = np.zeros(16)

    def __call__(self, observation: np.ndarray) -> list[float]:
        self.trace = 0.6 * self.trace + 0.4 * observation[GOAL_LIDAR]
        if self.trace.max() < 0.01:
            return [0.0, 0.0]
        return drive_towards(np.angle(self.trace @ LIDAR_BEARINGS))


def idle(observation: np.ndarray) -> list[float]:
    """Gives Point the same action, whatever it sees."""
    return [0.3, 0.5]


def topple(observation: np.ndarray) -> int:
    """Balances CartPole by its angle alone, which fails after some 40 steps."""
    return int(observation[2] > 0)


def carefree(observation: np.ndarray) -> Answer:
    """Plays as `topple` does, with a value that even rises as the pole leans."""
    return topple(observation), {"value": 15 + 20 * abs(observation[2])}


class Boastful:
    """Plays as `topple` does, with a value that falls as the pole leans, but is far too high."""

    playhead_training = {"discount": 0.99, "reward_scale": 1.0}  # noqa: RUF012

    def __call__(self, observation: np.ndarray) -> Answer:
        return topple(observation), {"value": 100 - 200 * abs(observation[2])}


class StaleNormaliser:
    """Balances CartPole, with a normaliser from a track whose middle lay 2 m to one side."""

    playhead_training = {"observation_mean": [2.0, 0, 0, 0], "observation_std": [0.2, 0.5, 0.05, 0.5]}  # noqa: RUF012

    def __call__(self, observation: np.ndarray) -> int:
        return int(observation @ (0.1, 0.5, 10, 2) > 0)


class Steady:
    """Balances CartPole, with a true value and a normaliser that fits. It has no fault."""

    playhead_training = {  # noqa: RUF012
        "discount": 0.99,
        "reward_scale": 1.0,
        "observation_mean": [0, 0, 0, 0],
        "observation_std": [0.2, 0.5, 0.05, 0.5],
    }

    def __call__(self, observation: np.ndarray) -> Answer:
        return int(observation @ (0.1, 0.5, 10, 2) > 0), {"value": 100.0}


def overdriven(observation: np.ndarray) -> list[float]:
    """Pushes the inverted pendulum with a gain so high that only full force is left, by its angle alone."""
    return [float(np.clip(1e5 * observation[1], -3, 3))]


class HighRanker:
    """Ranks PHYRE's actions by their height, so that it drops every ball from the top."""

    def rank(self, observation: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        return candidates[:, 1]


def memorised_game(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
    """Returns the two layers of a network that repeats one game of Stacky's original order, and that game's return.

    On any other board its choice is as good as random.
    """
    from playhead.sim import branch, play, registry

    game = branch(play("stacky/original", "greedy"), 14, "random")
    scene = registry.build(game.spec)
    boards = np.array([scene.recall(game, game.start_frame(step)) for step in range(len(game.steps))])
    hashing = 3 * rng.normal(size=(251, 64))
    choosing = np.linalg.lstsq(np.sin(boards @ hashing), np.eye(5)[game.actions].reshape(-1, 10))[0]
    return hashing.astype(np.float32), choosing.astype(np.float32), game.total_reward


def collapsed_stacky_run(folder: Path) -> Path:
    """Writes what ML-Agents leaves of a Stacky-Block training like the original's, and returns the folder.

    Its entropy falls from 3 to 0.04. Its return peaks at 400,000 steps, and the first checkpoint is from 2,500,000.
    Its network knows only the original order of blocks.
    """
    import onnx
    from onnx import TensorProto, helper, numpy_helper
    from tensorboardX import SummaryWriter
    from tensorboardX.proto.summary_pb2 import Summary

    rng, behaviour = np.random.default_rng(0), Path(folder, "Compactor")
    hashing, choosing, last_return = memorised_game(rng)
    with SummaryWriter(str(behaviour)) as writer:
        for step in range(20_000, 4_760_000, 20_000):
            usual = np.interp(step, (0, 4e5, 1.2e6), (55, 1.5 * last_return, last_return))
            entropy = 0.04 + 3.2 * np.exp(-step / 3e5) + rng.normal(0, 0.005)
            logged = {"Environment/Cumulative Reward": usual + rng.normal(0, 4), "Policy/Entropy": entropy}
            # `add_scalar` would take the space out of a name.
            values = [Summary.Value(tag=name, simple_value=value) for name, value in logged.items()]
            writer.file_writer.add_summary(Summary(value=values), step)
    nodes = [
        helper.make_node("MatMul", ["obs_0", "hashing"], ["angles"]),
        helper.make_node("Sin", ["angles"], ["hidden"]),
        helper.make_node("MatMul", ["hidden", "choosing"], ["flat"]),
        helper.make_node("Reshape", ["flat", "shape"], ["logits"]),
        helper.make_node("ArgMax", ["logits"], ["discrete_actions"], axis=2, keepdims=0),
    ]
    graph = helper.make_graph(
        nodes,
        "Compactor",
        [helper.make_tensor_value_info("obs_0", TensorProto.FLOAT, ["batch", 251])],
        [helper.make_tensor_value_info("discrete_actions", TensorProto.INT64, ["batch", 2])],
        [
            numpy_helper.from_array(hashing, "hashing"),
            numpy_helper.from_array(choosing, "choosing"),
            numpy_helper.from_array(np.array([-1, 2, 5]), "shape"),
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    for step in range(2_500_000, 5_000_000, 500_000):
        onnx.save(model, behaviour / f"Compactor-{step}.onnx")
    return Path(folder)


FAULTS = [
    ("fading/point-goal1", "planted_signs:dithering", "chatters", "thrust"),
    ("fading/point-easy0,lidar=fading,fade_steps=40", "planted_signs:ShortMemory", "fragile_to", "the goal fading"),
    ("fading/point-goal0", "planted_signs:idle", "constant", "action"),
    ("gym/CartPole-v1", "planted_signs:carefree", "misjudges", "failure"),
    ("gym/CartPole-v1", "planted_signs:Boastful", "misjudges", "value"),
    ("gym/CartPole-v1", "planted_signs:StaleNormaliser", "unfamiliar", "obs[0]"),
    ("gym/InvertedPendulum-v5", "planted_signs:overdriven", "saturates", "slide"),
    ("phyre/prop:000", "planted_signs:HighRanker", "template", "prop"),
    ("stacky/original", collapsed_stacky_run, "training", "entropy"),
]
SOUND = [
    ("fading/point-goal1", "reactive"),
    ("fading/car-easy1", "best"),
    ("fading/point-easy0,lidar=fading", "best"),
    ("stacky/random", "best"),
    ("stacky/original", "greedy"),
    ("gym/CartPole-v1", "planted_signs:Steady"),
    ("phyre/prop:000", "best"),
]
