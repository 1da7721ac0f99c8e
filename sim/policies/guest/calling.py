"""Calling a policy, and reducing its answers to plain arrays. The same code serves in-process and behind the pipe."""

from __future__ import annotations

import copy
import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from .importing import import_policy

MAX_TEXT_CHARACTERS = 1_000_000
_MAX_EXTRAS_DEPTH = 4
_OPTIONAL_METHODS = ("reset", "rank", "feedback", "snapshot", "restore")


def load(module_name: str, attribute: str, keywords: Mapping[str, Any]) -> Caller:
    """Imports a policy, as the object that a guest serves."""
    return Caller(import_policy(module_name, attribute, keywords))


class Caller:
    """The host asks for these methods by name."""

    def __init__(self, policy: Any) -> None:
        self._policy = policy
        self._snapshots: dict[int, Any] = {}

    def describe(self) -> dict[str, Any]:
        policy = self._policy
        methods = [name for name in _OPTIONAL_METHODS if callable(getattr(policy, name, None))]
        return {
            "type": type(policy).__name__,
            "methods": ["act", *methods] if callable(policy) else methods,
            "warning": str(getattr(policy, "playhead_warning", "")),
            "labels": [str(label) for label in getattr(policy, "playhead_labels", ())],
            "time_limit": getattr(policy, "playhead_time_limit", None),
            "seen": str(getattr(policy, "playhead_seen", "")),
        }

    def training_facts(self) -> dict[str, Any]:
        """The numbers in the policy's `playhead_training`, as plain lists and floats."""
        given = kept_extras(dict(getattr(self._policy, "playhead_training", None) or {}))
        return {name: value.ravel().tolist() if value.ndim else value.item() for name, value in given.items()}

    def companion_digests(self) -> dict[str, str]:
        return getattr(self._policy, "playhead_companion_digests", dict)()

    def reset(self, seed: int) -> None:
        self._policy.reset(seed)

    def act(self, observation: Any) -> tuple[Any, dict[str, Any]]:
        answer: Any = self._policy(observation)
        is_pair = isinstance(answer, (tuple, list)) and len(answer) == 2
        if is_pair and (answer[1] is None or isinstance(answer[1], Mapping)):
            return _plain_action(answer[0]), kept_extras(answer[1] or {})
        return _plain_action(answer), {}

    def replay(self, observations: list[Any]) -> None:
        for observation in observations:
            self._policy(copy.deepcopy(observation))  # The policy may change it, and the host will show it again.

    def rank(self, observation: Any, candidates: Any) -> Any:
        return _numbers_or_text(self._policy.rank(observation, candidates))

    def feedback(self, action: Any, status: int, frames: Any) -> None:
        self._policy.feedback(action, status, frames)

    def snapshot(self, key: int) -> None:
        self._snapshots[key] = self._policy.snapshot()

    def restore(self, key: int) -> None:
        self._policy.restore(self._snapshots[key])


def _numbers(value: Any) -> Any:
    """A copy as an array, also of a torch tensor on a GPU or with a gradient. None for what is not numbers."""
    try:
        array = np.array(value.detach().cpu().numpy() if hasattr(value, "detach") else value)
    except (TypeError, ValueError):
        return None
    return array if array.dtype.kind in "biuf" else None


def _plain_action(action: Any) -> Any:
    """An action as an array. One for a Dict or a Tuple space keeps its parts, each as an array."""
    if type(action) is np.ndarray:  # The usual action is spared the slow test for a Mapping.
        return _numbers_or_text(action)
    if isinstance(action, Mapping):
        return {str(key): _plain_action(part) for key, part in action.items()}
    if isinstance(action, tuple) and any(isinstance(part, (np.ndarray, Mapping, tuple, list)) for part in action):
        return tuple(_plain_action(part) for part in action)
    return _numbers_or_text(action)


def _numbers_or_text(value: Any) -> Any:
    """What is not numbers goes to the host as text, for its message."""
    if value is None or isinstance(value, str):
        return value
    if (array := _numbers(value)) is not None:
        return array
    try:
        return np.array(value, np.float64)  # Such as fractions.
    except (TypeError, ValueError, OverflowError):
        return f"{value!r:.80}"


def kept_extras(extras: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """The numbers and the texts among `extras`, as arrays. Nested names are joined with a slash."""
    kept = {}
    for key, value in extras.items():
        name = f"{prefix}{key}"
        if isinstance(value, Mapping):
            kept.update(kept_extras(value, f"{name}/") if name.count("/") < _MAX_EXTRAS_DEPTH else {})
        elif not isinstance(value, str) and (array := _numbers(value)) is not None:
            if array.size:
                kept[name] = array
        elif (text := _text(value)) is not None:
            is_long = len(text) > MAX_TEXT_CHARACTERS
            kept[name] = np.array(
                f"{text[:MAX_TEXT_CHARACTERS]} [cut from {len(text):,} characters]" if is_long else text
            )
    return kept


def _text(value: Any) -> str | None:
    """A list of strings becomes lines, and any other list JSON, such as the messages of a chat."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(value, (list, tuple)):
        return value if isinstance(value, str) else None
    if all(isinstance(line, str) for line in value):
        return "\n".join(value)
    try:
        return json.dumps(value, ensure_ascii=False)
    except (TypeError, ValueError):
        return None
