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

from ...core.columns import Array
from ...core.errors import InputError
from ...core.extras.memory import MEMORY
from ...core.scene import SceneInfo
from .graph import RANDOM_OPERATORS, digest_of_tensors, is_squashed, read_model, seed_random_nodes, upstream
from .inputs import STATE_REMEDY, GraphInput, bind, parts_of
from .names import keys_in, partners_of, words_of

# Every action is allowed, a call is one step, and `reset` clears the states itself.
_CONSTANTS = {"action_masks": 1, "action_mask": 1, "seq_lens": 1, "episode_starts": 0, "episode_start": 0}
_ML_AGENTS_ACTIONS = ("discrete_actions", "continuous_actions")


class OnnxPolicy:
    """Sampling is seeded by `reset`. With `is_deterministic`, a discrete policy takes its likeliest action."""

    def __init__(
        self, path: Path, info: SceneInfo, *, is_deterministic: bool = False, keeps_memory: bool = False
    ) -> None:
        self._path, self._info, self._is_deterministic = path, info, is_deterministic
        self._space: Any = info.action_space
        self._branches = _branch_sizes(info.action_space)
        self._model = read_model(path)
        graph = self._model.graph
        outputs = [output.name for output in graph.output]
        self._is_ml_agents = any(name.removeprefix("deterministic_") in _ML_AGENTS_ACTIONS for name in outputs)
        is_ours = any(entry.key.startswith("playhead") for entry in self._model.metadata_props)
        self.is_complete = self._is_ml_agents or is_ours  # Such an export holds its normaliser, if it had one.
        self.graph, self.playhead_warning = graph, ""

        softmaxes = [node.output[0] for node in graph.node if node.op_type == "Softmax" and node.output]
        choices = [node.input[0] for node in graph.node if node.op_type in ("ArgMax", "Multinomial") and node.input]
        inner = [name for name in dict.fromkeys(softmaxes + choices) if name not in outputs]
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in inner)
        self._session = self._new_session()
        unfed, trial = self._try_out(outputs)
        self._states = self._pair_states(unfed, {name: trial[name] for name in outputs if name in trial})
        self.is_recurrent, self._keeps_memory = bool(self._states), keeps_memory
        outputs = [name for name in outputs if name in trial and name not in self._states.values()]

        self._actions = self._find_actions(outputs, trial)
        self._gives_scores = sum(trial[name].size for name in self._actions) != math.prod(self._space.shape)
        self._taps = self._find_taps(softmaxes, trial)
        self._extras = self._name_extras([name for name in outputs if name not in self._actions], trial)
        sources = [node for name in self._actions for node in upstream(graph, name)]
        operators = {node.op_type for node in sources}
        self._samples_taps = bool(self._taps) and "Multinomial" in operators
        self._is_random = not self._samples_taps and not operators.isdisjoint(RANDOM_OPERATORS)
        # SAC and TD3 squash their actions into -1..1, and leave the rescaling to the caller.
        self._is_squashed = not self._is_ml_agents and is_squashed(graph, self._actions[0])
        # ArgMax makes a valid action even of NaN, so what it reads is checked too.
        self._checked = [
            *self._actions,
            *self._taps,
            *(name for name in choices if any(name in node.input for node in sources)),
        ]
        self._fetched = list(dict.fromkeys([*self._checked, *self._extras, *self._states.values()]))
        self._random = np.random.default_rng(0)

    def reset(self, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._held |= {name: np.zeros_like(self._held[name]) for name in self._states}
        if self._is_random:
            seed_random_nodes(self._model.graph, seed)
            self._session = self._new_session()

    def __call__(self, observation: Any) -> tuple[Array, dict[str, Array]]:
        results = self._run(self._fetched, observation)
        for name in self._checked:
            if np.isnan(results[name]).any():
                raise FloatingPointError(f"the model's tensor {name} holds NaN. Check whether its training diverged")
        for name, output in self._states.items():
            self._held[name] = results[output].reshape(self._held[name].shape).astype(self._held[name].dtype)
        extras = {label: results[name].squeeze() for name, label in self._extras.items()}
        if self._keeps_memory:
            extras[MEMORY] = np.concatenate([self._held[name] for name in self._states], axis=None, dtype=np.float32)
        branches = [results[name].ravel().astype(np.float64) for name in self._taps]
        if branches:
            extras["probabilities"] = functools.reduce(np.multiply.outer, branches).astype(np.float32)
        if self._samples_taps:
            action = np.array([self._pick(branch) for branch in branches])
        elif self._gives_scores:
            action = self._best_of([results[name] for name in self._actions])
        else:
            action = results[self._actions[0]]
        return self._into_space(action), extras

    def _best_of(self, outputs: list[Array]) -> Array:
        """The highest of each branch's logits or Q-values."""
        first = outputs[0].squeeze()
        if first.ndim == 2 and len(first) != len(self._branches):  # A column for each branch.
            outputs = [first.T]
        scores = np.split(np.concatenate(outputs, axis=None), np.cumsum(self._branches)[:-1])
        return np.ravel(self._space.start) + [branch.argmax() for branch in scores]

    def _pick(self, probabilities: Array) -> int:
        if self._is_deterministic:
            return int(probabilities.argmax())
        return int(self._random.choice(len(probabilities), p=probabilities / probabilities.sum()))

    def _into_space(self, output: Array) -> Array:
        space = self._space
        action = output.reshape(space.shape)
        if not isinstance(space, spaces.Box):
            return action
        if self._is_squashed and space.is_bounded():
            action = space.low + (action + 1) / 2 * (space.high - space.low)
        return np.clip(action, space.low, space.high)

    def weights_digest(self) -> str:
        """A hash that covers its external data too."""
        return digest_of_tensors(self._model)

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

    def _try_out(self, outputs: list[str]) -> tuple[list[GraphInput], dict[str, Array]]:
        """Binds the inputs. Returns those left over, and every output for a made-up observation.

        The outputs' declared shapes are often wrong.
        """
        space = copy.deepcopy(self._info.observation_space)
        space.seed(0)
        example = space.sample()
        try:
            inputs = [GraphInput.of(node) for node in self._session.get_inputs()]
            held = {each.name: np.full(each.single_shape, _CONSTANTS.get(each.name, 0), each.dtype) for each in inputs}
        except (TypeError, ValueError, MemoryError) as error:
            raise self._refusal("has an input that is not a plain tensor. Export it with tensors only") from error
        inputs = [each for each in inputs if each.name not in _CONSTANTS]
        parts, fields = parts_of(example), self._info.observation_fields
        self._observes = "observes " + ", ".join(f"{key} {list(part.shape)}".strip() for key, part in parts.items())
        observed = [each for each in inputs if keys_in(each.name, parts) or not partners_of(each.name, outputs)]
        try:
            self._feeds, by_shape = bind(observed or inputs, example, fields, scales_images=self._is_ml_agents)
        except InputError as error:
            raise self._refusal(str(error)) from None
        if not self._feeds and inputs:
            raise self._mismatch(f"takes {', '.join(map(str, observed or inputs))}", self._observes)
        for name, key in by_shape.items():
            self.playhead_warning = (
                f"{self.playhead_warning} The input {name} is fed {key}, by its shape alone.".strip()
            )
        self._held = {name: value for name, value in held.items() if name not in self._feeds}
        try:
            results = self._run([node.name for node in self._session.get_outputs()], example)
        except Exception as error:
            raise self._refusal(f"fails on this scene's observations: {_gist(error)}. Check the scene") from error
        unfed = [each for each in inputs if each.name not in self._feeds]
        return unfed, {name: value for name, value in results.items() if isinstance(value, np.ndarray)}

    def _pair_states(self, inputs: list[GraphInput], outputs: dict[str, Array]) -> dict[str, str]:
        """For each input, the output that is its next value: by name, or else the one of its shape that it affects."""
        named = {
            each: partners_of(each.name, [name for name in outputs if outputs[name].size == self._held[each.name].size])
            for each in inputs
        }
        other_sizes = (1, math.prod(self._space.shape), sum(self._branches), *self._branches)
        states: dict[str, str] = {}
        for each in inputs:
            found = named[each] or [
                name
                for name, value in outputs.items()
                if value.shape == each.single_shape
                and value.size not in other_sizes
                and [name] not in named.values()
                and any(each.name in node.input for node in upstream(self._model.graph, name))
            ]
            if not found:
                raise self._refusal(
                    f"takes {each}, which no output renews, and {self._info.spec.address} {self._observes}. "
                    f"Choose the scene that it was trained on, {STATE_REMEDY}"
                )
            if len(found) > 1 or found[0] in states.values():
                raise self._refusal(
                    f"does not say which state goes with {' or '.join(found)}. Export it again, {STATE_REMEDY}"
                )
            states[each.name] = found[0]
        return states

    def _find_actions(self, outputs: list[str], trial: dict[str, Array]) -> list[str]:
        """The output that is the action, or the outputs that score each branch's choices."""
        if not self._is_ml_agents:
            names = sorted(outputs, key=lambda name: "action" not in name.lower())
        elif self._branches:
            names = ["discrete_actions", "deterministic_discrete_actions"][:: -1 if self._is_deterministic else 1]
        else:
            names = ["deterministic_continuous_actions", "continuous_actions"]
        declared = trial.get("discrete_action_output_shape", np.empty(0)).ravel().tolist()
        if self._branches and len(declared) > 1 and tuple(declared) != self._branches:
            raise self._mismatch(f"chooses among {[int(each) for each in declared]}", f"takes {self._space}")
        sizes = {name: trial[name].size for name in names if name in trial}
        direct = [name for name, size in sizes.items() if size == math.prod(self._space.shape)]
        certain = [name for name in direct if "action" in name.lower() or trial[name].dtype.kind in "iu"]
        if found := (certain[:1] or self._find_scores(sizes) if self._branches else []) or direct[:1]:
            return found
        gives = ", ".join(f"{name} {list(trial[name].shape)}" for name in outputs)
        raise self._mismatch(f"gives {gives}", f"takes actions in {self._space}")

    def _find_scores(self, sizes: dict[str, int]) -> list[str]:
        """One output for all branches, or one for each: in the order that their names give, or else in the model's."""
        fitting = [name for name, size in sizes.items() if size in (sum(self._branches), *self._branches)]
        for word in ("logit", "action", "prob", ""):
            names = [name for name in fitting if word in name.lower()]
            if len(names) == 1 and sizes[names[0]] == sum(self._branches):
                return names
            if len(names) != len(self._branches):
                continue
            for labels in (self._info.action_names, *([str(at + base) for at in range(len(names))] for base in (0, 1))):
                ordered = [name for label in labels for name in names if label in words_of(name)]
                if sorted(ordered) == sorted(names):
                    names = ordered
                    break
            if tuple(sizes[name] for name in names) == self._branches:
                return names
        if sum(sizes[name] for name in fitting) > sum(self._branches):
            raise self._refusal(
                f"has several outputs that could choose the action: {', '.join(fitting)}. "
                "Export it with one called logits, or with logits_0, logits_1 and so on"
            )
        return []

    def _find_taps(self, softmaxes: list[str], trial: dict[str, Array]) -> list[str]:
        """The Softmax of each action branch. A network may hold others, as attention layers do."""
        sources = [node for name in self._actions for node in upstream(self._model.graph, name, stop_at="Softmax")]
        for names in ([node.output[0] for node in sources if node.op_type == "Softmax"], softmaxes):
            if tuple(trial[name].size for name in names) == self._branches:
                return names
        return []

    def _name_extras(self, others: list[str], trial: dict[str, Array]) -> dict[str, str]:
        if self._is_ml_agents:
            return {name: "value" for name in others if name.startswith("value")}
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
