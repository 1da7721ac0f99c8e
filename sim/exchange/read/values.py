"""Making sense of single values in other people's files, for the simulators' importers."""

import contextlib
import functools
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.wrappers.utils import rescale_box

from ...core import limits
from ...core.columns import Array, Columns
from ...core.errors import InputError
from ...core.run import MISMATCH, NO_REWARDS, REPLAY_DIFFERS, Marker, Run, StepBatch

IMPORTED_AGENT = "imported"

_NUMBER = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_KEYWORD = re.compile(r",\s*+[a-z_]++=(?:\([^()]*+\)|[^,()]*+)")  # Such as `, dtype=float32` and `, shape=(3,)`.
_CONSTRUCTOR = r"(?:(?:np|numpy|jnp|tf|torch)\.\w++|array|tensor|Array|DeviceArray|list)\("
_BLANKS = ("", "nan", "na", "n/a", "null", "none", "<na>")


def first_of(values: Mapping[str, Any], *keys: str) -> Any:
    """The value under the first of `keys` that has one, or None."""
    return next((values[key] for key in keys if not is_blank(values.get(key))), None)


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in _BLANKS
    return value is None or (isinstance(value, float) and value != value)


def as_number(what: str, value: Any) -> float:
    """A number, or text that spells one with a decimal point or a decimal comma."""
    if isinstance(value, str):
        text = unicodedata.normalize("NFKC", as_scalar(value)).strip().replace("\u2212", "-")
        if len(text) < 100 and _NUMBER.fullmatch(text):
            return float(text.replace(",", "."))
    elif isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool):
        with contextlib.suppress(OverflowError):
            return float(value)
    shown = "empty" if value is None or (isinstance(value, str) and not value.strip()) else f"{value!r:.40}"
    raise InputError(f"{what} is {shown}. It must be a plain number.")


def as_whole(what: str, value: Any, low: int, high: int) -> int:
    """Exact for integers of any size, and for text that spells one."""
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,30}", value.strip()):
        value = int(value)
    if not isinstance(value, int | np.integer) or isinstance(value, bool):
        number = as_number(what, value)
        value = int(number) if number.is_integer() and abs(number) < 2**53 else number
    if isinstance(value, float) or not low <= value <= high:
        raise InputError(f"{what} is {value!r:.40}. It must be a whole number from {low} to {high}.")
    return int(value)


def as_list(what: str, value: Any) -> list[Any]:
    """A list, or one as JSON, Python, NumPy, PyTorch, JAX or TensorFlow prints it. Its items may still be text."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, str) and isinstance(parsed := _parse_printed(value), list):
        value = parsed
    if not isinstance(value, list | tuple):
        raise InputError(f"{what} is {value!r:.40}. It must be a list.")
    return list(value)


def as_scalar(value: Any) -> Any:
    """The text inside a printed scalar, such as `np.float32(0.5)` or `tensor(1)`. Any other value as it is."""
    if isinstance(value, str) and value.rstrip().endswith(")") and isinstance(parsed := _parse_printed(value), str):
        return parsed
    return value


def _parse_printed(text: str) -> Any:
    """Nested lists of words, or None if the brackets do not pair up."""
    text = _KEYWORD.sub("", text)
    # Semicolons separate numbers that have decimal commas.
    words = r"[^\s;()\[\]]+" if ";" in text else r"[^\s,()\[\]]+"
    stack: list[tuple[str, list[Any]]] = [("", [])]
    for token in re.findall(rf"{_CONSTRUCTOR}|[()\[\]]|{words}", text):
        if token.endswith(("(", "[")) and len(stack) < limits.MAX_NESTING:
            stack.append((token, []))
        elif token in (")", "]") and len(stack) > 1:
            opening, items = stack.pop()
            stack[-1][1].append(items[0] if len(opening) > 1 and len(items) == 1 else items)
        elif token[-1] in "()[]":
            return None
        else:
            stack[-1][1].append(token.strip("'\""))
    items = stack[0][1]
    if len(stack) > 1 or not items:
        return None
    return items[0] if len(items) == 1 else items


def unwrapped_actions(meta: Mapping[str, Any], actions: Array, space: spaces.Space[Any]) -> Array:
    """The actions that reached the environment through the wrappers that a Minari data set names."""
    if not isinstance(space, spaces.Box) or actions.dtype.kind not in "iuf" or actions.shape[1:] != space.shape:
        return actions
    inward: list[Callable[[Array], Array]] = []
    for name, keywords in _wrappers(meta):
        if name == "ClipAction":
            inward.append(functools.partial(np.clip, a_min=space.low, a_max=space.high))
        elif name.startswith("RescaleAction"):
            try:
                low, high = (np.full(space.shape, keywords[key], np.float64) for key in ("min_action", "max_action"))
                space, _, backward = rescale_box(space, low, high)
            except (KeyError, TypeError, ValueError, AssertionError) as error:
                raise InputError(f"the bounds of its {name} wrapper are unusable. Correct its env_spec.") from error
            inward.append(backward)
    for function in reversed(inward):
        actions = function(actions)
    return actions


def describe_run(run: Run, values: Mapping[str, Any]) -> None:
    """Takes over what a file says about who played a run, and with which libraries."""
    agent, name, note = (first_of(values, key) for key in ("agent", "name", "note"))
    run.agent = (
        IMPORTED_AGENT if agent is None else unicodedata.normalize("NFC", str(agent)).replace("\xa0", " ").strip()
    )
    run.name, run.note = (text if isinstance(text, str) else "" for text in (name, note))
    versions = values.get("versions")
    run.versions = {str(name): str(version) for name, version in versions.items()} if isinstance(versions, dict) else {}


def mark_mismatch(run: Run, frame: int, text: str, meta: Mapping[str, Any]) -> None:
    """Marks the first frame at which our replay and the file disagree."""
    if wrappers := ", ".join(name for name, _ in _wrappers(meta)):
        text += f" It was collected through {wrappers:.200}."
    run.markers.append(Marker(frame, MISMATCH, text, "bad"))
    run.info["first_mismatch"] = min(frame, run.info.get("first_mismatch", frame))


def show_recorded_scores(run: Run, actions: Array, rewards: Array | None, costs: Array | None) -> None:
    """Puts a file's steps in place of those of a replay that differs. If that ended early, its last frame is held."""
    played, count = len(run.steps), len(actions)
    run.info["replay_return"] = run.total_reward
    run.info |= {} if costs is None else {"replay_cost": run.total_cost}
    if rewards is None:  # Ours stand for the file's only as long as the two agree.
        agreed = run.rewards[: run.step_at(run.info["first_mismatch"] - 1)]
        rewards = np.append(agreed, np.full(count - len(agreed), np.nan))
        run.add_label(NO_REWARDS)
    if costs is None:
        costs = np.pad(run.costs, (0, count - played))
    for _ in range(count - played):
        run.frames.append(run.frames.row(-1))
    run.steps = Columns()
    run.extend(StepBatch(actions, rewards, costs, run.outcome))
    run.add_label(REPLAY_DIFFERS)


def _wrappers(meta: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Each wrapper's name and keywords, from the innermost on."""
    listed = meta.get("wrappers")
    found = listed if isinstance(listed, list) else ()
    return [(str(each.get("name")), each.get("kwargs")) for each in found if isinstance(each, dict)]
