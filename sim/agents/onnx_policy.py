"""An ONNX file as a policy: an ML-Agents export, or Stable-Baselines3's export recipe and its like."""

import copy
import functools
import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from gymnasium import spaces

from ..core.columns import Array
from ..core.errors import InputError
from ..core.scene import SceneInfo
from .onnx_graph import RANDOM_OPERATORS, read_model, seed_random_nodes, upstream
from .onnx_inputs import Input, bind, parts_of

_MASKS, _MEMORY_IN, _MEMORY_OUT = "action_masks", "recurrent_in", "recurrent_out"
_ML_AGENTS_ACTIONS = ("discrete_actions", "continuous_actions")
_NORMALISATION_WARNING = (
    "is fed raw observations. If it was trained under VecNormalize, export it with that normalisation built in."
)


class OnnxPolicy:
    """Sampling is seeded by `reset`. With `is_deterministic`, a discrete policy takes its likeliest action."""

    def __init__(self, path: Path, info: SceneInfo, *, is_deterministic: bool = False) -> None:
        self._path, self._info, self._is_deterministic = path, info, is_deterministic
        self._space: Any = info.action_space
        self._branches = _branch_sizes(info.action_space)
        self._model = read_model(path)
        graph = self._model.graph
        outputs = [output.name for output in graph.output]
        self._is_ml_agents = any(name.removeprefix("deterministic_") in _ML_AGENTS_ACTIONS for name in outputs)
        is_ours = any(entry.key.startswith("playhead") for entry in self._model.metadata_props)
        self.playhead_warning = "" if self._is_ml_agents or is_ours else f"{path.name} {_NORMALISATION_WARNING}"

        softmaxes = [node.output[0] for node in graph.node if node.op_type == "Softmax" and node.output]
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in softmaxes if name not in outputs)
        self._session = self._new_session()
        trial = self._try_out()

        self._action = self._find_action(outputs, trial)
        self._taps = self._find_taps(softmaxes, trial)
        self._extras = self._name_extras(outputs, trial)
        sources = upstream(graph, self._action)
        operators = {node.op_type for node in sources}
        self._samples_taps = bool(self._taps) and "Multinomial" in operators
        self._is_random = not self._samples_taps and not operators.isdisjoint(RANDOM_OPERATORS)
        # SAC and TD3 squash their actions into -1..1, and leave the rescaling to the caller.
        self._is_squashed = not self._is_ml_agents and [node.op_type for node in sources[:1]] == ["Tanh"]
        memory = [_MEMORY_OUT] if _MEMORY_OUT in outputs and _MEMORY_IN in self._held else []
        self._fetched = list(dict.fromkeys([self._action, *self._taps, *self._extras, *memory]))
        self._random = np.random.default_rng(0)

    def reset(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        if _MEMORY_IN in self._held:
            self._held[_MEMORY_IN] = np.zeros_like(self._held[_MEMORY_IN])
        if self._is_random:
            seed_random_nodes(self._model.graph, seed)
            self._session = self._new_session()

    def __call__(self, observation: Any) -> tuple[Array, dict[str, Array]]:
        results = self._run(self._fetched, observation)
        if _MEMORY_OUT in results:
            self._held[_MEMORY_IN] = results[_MEMORY_OUT].reshape(self._held[_MEMORY_IN].shape)
        extras = {label: results[name].squeeze() for name, label in self._extras.items()}
        branches = [results[name].ravel().astype(np.float64) for name in self._taps]
        if branches:
            extras["probabilities"] = functools.reduce(np.multiply.outer, branches).astype(np.float32)
        action = np.array([self._pick(branch) for branch in branches]) if self._samples_taps else results[self._action]
        return self._into_space(action), extras

    def _pick(self, probabilities: Array) -> int:
        if self._is_deterministic:
            return int(probabilities.argmax())
        return int(self._random.choice(len(probabilities), p=probabilities / probabilities.sum()))

    def _into_space(self, output: Array) -> Array:
        space = self._space
        if isinstance(space, spaces.Discrete) and output.size > 1:
            return np.asarray(space.start + output.argmax())  # A Q-network's values.
        action = output.reshape(space.shape)
        if not isinstance(space, spaces.Box):
            return action
        if self._is_squashed and space.is_bounded():
            action = space.low + (action + 1) / 2 * (space.high - space.low)
        return np.clip(action, space.low, space.high)

    def _new_session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # Repeatable, and quickest for one row.
        options.log_severity_level = 4
        try:
            data = self._model.SerializeToString()
            return onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"], enable_fallback=0)
        except Exception as error:  # onnxruntime's errors share no base class.
            raise self._refusal(f"cannot be loaded: {_gist(error)}. Export it again") from error

    def _run(self, names: list[str], observation: Any) -> dict[str, Any]:
        feeds = {name: feed(observation) for name, feed in self._feeds.items()}
        return dict(zip(names, self._session.run(names, feeds | self._held), strict=True))

    def _try_out(self) -> dict[str, Array]:
        """Binds the inputs, and returns every output for a made-up observation. Declared shapes are often wrong."""
        space = copy.deepcopy(self._info.observation_space)
        space.seed(0)
        example = space.sample()
        try:
            inputs = [Input.of(node) for node in self._session.get_inputs()]
            fills = {_MASKS: 1, _MEMORY_IN: 0}
            self._held = {
                each.name: np.full(each.single_shape, fills[each.name], each.dtype)
                for each in inputs
                if each.name in fills
            }
        except (TypeError, ValueError, MemoryError) as error:
            raise self._refusal("has an input that is not a plain tensor. Export it with tensors only") from error
        observed = [each for each in inputs if each.name not in fills]
        feeds = bind(observed, example, scales_images=self._is_ml_agents)
        if feeds is None:
            takes = ", ".join(f"{each.name} {list(each.single_shape)}" for each in observed)
            gives = ", ".join(f"{name} {list(part.shape)}".strip() for name, part in parts_of(example).items())
            raise self._mismatch(f"takes {takes}", f"observes {gives}")
        self._feeds = feeds
        try:
            results = self._run([node.name for node in self._session.get_outputs()], example)
        except Exception as error:
            raise self._refusal(f"fails on this scene's observations: {_gist(error)}. Check the scene") from error
        return {name: value for name, value in results.items() if isinstance(value, np.ndarray)}

    def _find_action(self, outputs: list[str], trial: dict[str, Array]) -> str:
        size = math.prod(self._space.shape)
        if not self._is_ml_agents:
            names = sorted(outputs, key=lambda name: "action" not in name.lower())
        elif self._branches:
            names = ["discrete_actions", "deterministic_discrete_actions"][:: -1 if self._is_deterministic else 1]
        else:
            names = ["deterministic_continuous_actions", "continuous_actions"]
        sizes = (size, *self._branches) if isinstance(self._space, spaces.Discrete) else (size,)
        declared = trial.get("discrete_action_output_shape", np.empty(0)).ravel().tolist()
        if self._branches and len(declared) > 1 and tuple(declared) != self._branches:
            raise self._mismatch(f"chooses among {[int(each) for each in declared]}", f"takes {self._space}")
        for name in names:
            if name in trial and trial[name].size in sizes:
                return name
        gives = ", ".join(f"{name} {list(trial[name].shape)}" for name in outputs if name in trial)
        raise self._mismatch(f"gives {gives}", f"takes actions in {self._space}")

    def _find_taps(self, softmaxes: list[str], trial: dict[str, Array]) -> list[str]:
        """The Softmax of each action branch. A network may hold others, as attention layers do."""
        sources = upstream(self._model.graph, self._action, stop_at="Softmax")
        for names in ([node.output[0] for node in sources if node.op_type == "Softmax"], softmaxes):
            if tuple(trial[name].size for name in names) == self._branches:
                return names
        return []

    def _name_extras(self, outputs: list[str], trial: dict[str, Array]) -> dict[str, str]:
        if self._is_ml_agents:
            return {name: "value" for name in outputs if name.startswith("value")}
        others = [name for name in outputs if name in trial and name not in (self._action, _MEMORY_OUT)]
        named = {name: name for name in others if name.replace("_", "").isalpha()}
        if len(others) <= 2 and all(trial[name].size == 1 for name in others):
            # The recipe leaves its outputs to the exporter to name: action, value, log-probability.
            is_telling = {name: any(word in name.lower() for word in ("val", "prob")) for name in others}
            labels = zip(others, ("value", "log_probability"), strict=False)
            return {name: name if is_telling[name] and name in named else label for name, label in labels}
        return named

    def _mismatch(self, model_does: str, scene_does: str) -> InputError:
        address = self._info.spec.address
        return self._refusal(f"{model_does}, but {address} {scene_does}. Choose the scene that it was trained on")

    def _refusal(self, text: str) -> InputError:
        return InputError(f"{self._path} {text}.")


def _branch_sizes(space: spaces.Space[Any]) -> tuple[int, ...]:
    if isinstance(space, spaces.MultiDiscrete):
        return tuple(space.nvec.ravel().tolist())
    return (int(space.n),) if isinstance(space, spaces.Discrete) else ()


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[:240].rstrip(".")
