"""The network that scores actions, with its gradients. It is small enough for NumPy, so nothing here needs torch.

An observation encoder turns the scene into a scale and a shift. An action encoder turns each ball into a vector, which
they modulate (FiLM). The balls' vectors are added, and a head gives the logit of solving. A second head gives the
scene's value, for the actor-critic learners.
"""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from ...core.columns import Array, Arrays

Weights = dict[str, Array]
_LEAST_SCENE_WIDTH = 32
_BETAS = 0.9, 0.99


class Batch(NamedTuple):
    """Some scenes, with equally many actions for each."""

    scenes: Array  # (scenes, 2, features), from `Sight.scene`.
    balls: Array  # (scenes, actions, balls, features), from `Sight.balls`.
    is_mirrored: Array  # (scenes, actions, balls).


class Pass(NamedTuple):
    """`gradients` takes a loss's derivatives by `logits` and, optionally, by `values`."""

    logits: Array  # (scenes, actions).
    values: Array  # (scenes,).
    gradients: Callable[..., Weights]


def new_weights(scene_features: int, ball_features: int, width: int, rng: np.random.Generator) -> Weights:
    scene_width = max(_LEAST_SCENE_WIDTH, width // 2)
    layers = {
        "scene": (scene_features, scene_width, 1.0),
        "film": (scene_width, 2 * width, 0.1),
        "value": (scene_width, 1, 0.0),
        "ball": (ball_features, width, 1.0),
        "fusion": (width, width, 1.0),
        "head": (width, width, 1.0),
        "logit": (width, 1, 0.1),
    }
    weights = {}
    for name, (inputs, outputs, gain) in layers.items():
        weights[name] = rng.normal(0, gain * math.sqrt(2 / inputs), (inputs, outputs)).astype(np.float32)
        weights[f"{name}_bias"] = np.zeros(outputs, np.float32)
    return weights


def widened(weights: Arrays, width: int, rng: np.random.Generator) -> Weights:
    """The same function, in a wider network. The new units start at random, and nothing old listens to them yet."""
    old = len(weights["fusion"])
    wide = new_weights(len(weights["scene"]), len(weights["ball"]), width, rng)
    for name, values in weights.items():
        columns = np.r_[:old, width : width + old] if name.startswith("film") else np.arange(values.shape[-1])
        wide[name][..., columns] = (
            np.pad(values, [(0, len(wide[name]) - len(values)), (0, 0)]) if values.ndim == 2 else values
        )
    return wide


def with_scene_width(weights: Arrays, scene_width: int) -> Weights:
    """Drops the scene code's units beyond `scene_width`."""
    made = {name: weights[name][..., :scene_width].copy() for name in ("scene", "scene_bias")}
    return {**weights, **made, **{name: weights[name][:scene_width].copy() for name in ("film", "value")}}


def forward(weights: Arrays, batch: Batch) -> Pass:
    def layer(name: str, inputs: Array, *, is_rectified: bool = False) -> Array:
        outputs = inputs @ weights[name]
        outputs += weights[f"{name}_bias"]
        return np.maximum(outputs, 0, out=outputs) if is_rectified else outputs

    scene_count, action_count, ball_count, _ = batch.balls.shape
    width = len(weights["fusion"])
    scenes = batch.scenes.reshape(2 * scene_count, -1)
    balls = batch.balls.reshape(-1, batch.balls.shape[-1])
    mirrored = batch.is_mirrored.reshape(scene_count, -1)
    views = (2 * np.arange(scene_count)[:, None] + mirrored).ravel()

    scene_code = layer("scene", scenes, is_rectified=True)
    film = layer("film", scene_code)
    scale = (1 + film[:, :width])[views]
    ball_code = layer("ball", balls, is_rectified=True)
    unfused = layer("fusion", ball_code)
    fused = np.maximum(unfused * scale + film[views, width:], 0)
    pooled = fused if ball_count == 1 else fused[0::2] + fused[1::2]
    hidden = layer("head", pooled, is_rectified=True)
    logits = layer("logit", hidden).reshape(scene_count, action_count)
    values = layer("value", scene_code).reshape(scene_count, 2).mean(axis=1)

    def gradients(by_logits: Array, by_values: Array | None = None) -> Weights:
        found: Weights = {}

        def keep(name: str, inputs: Array, by_outputs: Array) -> Array:
            found[name], found[f"{name}_bias"] = inputs.T @ by_outputs, by_outputs.sum(axis=0)
            return by_outputs

        def back(name: str, inputs: Array, by_outputs: Array) -> Array:
            return np.dot(keep(name, inputs, by_outputs), weights[name].T)

        by_hidden = back("logit", hidden, by_logits.reshape(-1, 1).astype(logits.dtype)) * (hidden > 0)
        by_fused = np.repeat(back("head", pooled, by_hidden), ball_count, axis=0) * (fused > 0)
        keep("ball", balls, back("fusion", ball_code, by_fused * scale) * (ball_code > 0))
        sides = np.stack([~mirrored, mirrored], axis=1).astype(logits.dtype)
        halves = [sides @ half.reshape(scene_count, -1, width) for half in (by_fused * unfused, by_fused)]
        by_scene_code = back("film", scene_code, np.concatenate(halves, axis=2).reshape(-1, 2 * width))
        by_views = np.repeat(np.zeros(scene_count) if by_values is None else by_values / 2, 2).astype(logits.dtype)
        by_scene_code += back("value", scene_code, by_views[:, None])
        keep("scene", scenes, by_scene_code * (scene_code > 0))
        return found

    return Pass(logits, values, gradients)


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


class Adam:
    """Adam with decoupled weight decay. It changes `weights` in place; `moments` is all of its own state."""

    def __init__(self, weights: Weights, moments: Mapping[str, Array] | None = None) -> None:
        self.weights = weights
        fresh = {
            f"{kind}.{name}": np.zeros_like(value) for name, value in weights.items() for kind in ("mean", "square")
        }
        self.moments = {name: np.array(value) for name, value in (moments or {**fresh, "count": 0}).items()}

    def step(self, gradients: Arrays, rate: float, decay: float = 0.0) -> None:
        self.moments["count"] += 1
        count = int(self.moments["count"])
        size = rate * math.sqrt(1 - _BETAS[1] ** count) / (1 - _BETAS[0] ** count)
        for name, gradient in gradients.items():
            weight, mean, square = self.weights[name], self.moments[f"mean.{name}"], self.moments[f"square.{name}"]
            # The small terms keep idle weights' moments out of the denormal range, where arithmetic is slow.
            mean += (1 - _BETAS[0]) * (gradient + 1e-20 - mean)
            square += (1 - _BETAS[1]) * (gradient * gradient + 1e-14 - square)
            if decay and weight.ndim == 2:
                weight *= 1 - rate * decay
            weight -= size * mean / np.sqrt(square)


def pack(weights: Arrays) -> Weights:
    """A quarter of the size: each matrix as int8, with a step for each column."""
    packed = dict(weights)
    for name, matrix in weights.items():
        if matrix.ndim == 2:
            step = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / 127
            packed[name], packed[f"{name}_step"] = np.rint(matrix / step).astype(np.int8), step
    return packed


def unpack(packed: Arrays) -> Weights:
    layers = [name.removesuffix("_step") for name in packed if name.endswith("_step")]
    weights = {name: (packed[name] * packed[f"{name}_step"]).astype(np.float32) for name in layers}
    return weights | {f"{name}_bias": packed[f"{name}_bias"].astype(np.float32) for name in layers}
