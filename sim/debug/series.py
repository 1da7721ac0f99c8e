"""The quantities of a run that can be plotted over its frames."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.abilities import Contact
from ..core.columns import Array
from ..core.extras.memory import PROBE_ERROR, PROBE_PREFIX, is_memory, kept_memory
from ..core.extras.predictions import Prediction, is_prediction
from ..core.run import INFO_PREFIX, Run
from ..core.scene import SceneInfo

MAX_POINTS = 240
MAX_COMPONENTS = 4
CONTACT = "Contact: "  # How the name of a contact's series begins.
CONDITIONS: dict[str, Callable[[Array, float], Array]] = {
    "is above": np.greater,
    "is below": np.less,
    "equals": np.isclose,
    "changes": lambda values, _: ~np.isclose(values, np.append(values[:1], values[:-1]), 0, 0, equal_nan=True),
}


@dataclass(frozen=True, eq=False)
class Series:
    """A quantity over frames. One that sums up many numbers has them as its `rows`, a row for each frame."""

    frames: Array
    values: Array
    is_default: bool = False
    rows: Array | None = None

    def at(self, frame: int) -> float | None:
        """The latest value up to a frame."""
        index = int(np.searchsorted(self.frames, frame, side="right")) - 1
        return float(self.values[index]) if index >= 0 else None

    def between(self, first_frame: float, last_frame: float) -> "Series":
        """With one more point on each side, so that a line reaches the edges."""
        start, stop = np.searchsorted(self.frames, np.array([first_frame, last_frame]).astype(self.frames.dtype))
        part = slice(max(start - 1, 0), stop + 2)
        return Series(self.frames[part], self.values[part])

    def frames_where(self, condition: str, value: float) -> Array:
        """The frames at which one of `CONDITIONS` comes true."""
        holds = CONDITIONS[condition](self.values, value)
        return self.frames[holds if condition == "changes" else holds & ~np.append(False, holds[:-1])]

    @functools.cached_property
    def thinned(self) -> tuple[Array, Array]:
        """About `MAX_POINTS` frames and values, keeping every peak and dip, so a long run plots as fast as a short."""
        frames, values = np.array(self.frames, np.float64), np.array(self.values, np.float64)
        values[~np.isfinite(values)] = np.nan
        stride = 2 * len(frames) // MAX_POINTS
        if stride <= 2:
            return frames, values
        blocks = np.pad(values, (0, -len(values) % stride), "edge").reshape(-1, stride)
        starts = np.arange(0, len(values), stride)
        kept = np.unique(np.concatenate([[0, len(values) - 1], starts + blocks.argmin(1), starts + blocks.argmax(1)]))
        return frames[kept], values[kept]


def run_series(run: Run, info: SceneInfo) -> dict[str, Series]:
    """Rewards, costs, the agent's extras and the action's parts, by name."""
    ends = run.end_frames.copy()
    starts = np.concatenate([[0], ends])[:-1]
    # Within a step of many frames nothing is earned until its end.
    frames = np.concatenate([[0], np.column_stack([np.maximum(ends - 1, starts), ends]).ravel()])

    def total(values: Array) -> Series:
        sums = np.cumsum(values)
        return Series(frames, np.concatenate([[0.0], np.column_stack([sums - values, sums]).ravel()]), True)

    series = {"Return": total(run.rewards), "Reward": Series(ends, run.rewards.copy(), len(ends) > 1)}
    if info.has_cost or run.total_cost:
        series |= {"Total cost": total(run.costs), "Cost": Series(ends, run.costs.copy())}
    if len(ends) > 1:
        series = _memory_series(run, starts) | series | _extras_series(run, starts)
        actions = run.actions.reshape(len(ends), -1)
        names = action_names(info, actions.shape[1])
        series |= {f"Action: {name}": Series(starts, actions[:, index].copy()) for index, name in enumerate(names)}
    return series


def error_series(predictions: list[Prediction]) -> dict[str, Series]:
    return {
        f"Error of {each.name.removeprefix('predicted_')} ({each.unit})": Series(each.frames, each.errors, True)
        for each in predictions
    }


def contact_series(contacts: Sequence[Contact], last_frame: int) -> dict[str, Series]:
    """For each pair of bodies, 1 while they touch and 0 while they do not."""
    changes: dict[str, list[Contact]] = {}
    for contact in contacts:
        changes.setdefault(CONTACT + " and ".join(sorted((contact.first, contact.second))), []).append(contact)
    frames, series = np.arange(last_frame + 1), {}
    for name, own in sorted(changes.items()):
        # Several bodies may share a name, so touches are counted.
        steps = np.bincount([each.frame for each in own], [1 if each.begins else -1 for each in own], len(frames))
        series[name] = Series(frames, (np.cumsum(steps[: len(frames)]) > 0).astype(np.int8))
    return series


def action_names(info: SceneInfo, count: int) -> tuple[str, ...]:
    return info.action_names if len(info.action_names) == count else tuple(str(index) for index in range(count))


def _memory_series(run: Run, start_frames: Array) -> dict[str, Series]:
    """The error of a probe, and the agent's memory with how far it moves at each step."""
    series = {}
    errors = {step: extras[PROBE_ERROR] for step, extras in run.extras.items() if PROBE_ERROR in extras}
    probed = sorted(step for step, error in errors.items() if step < len(start_frames) and _is_number(error))
    if probed:
        series["Probe's error (m)"] = Series(start_frames[probed], np.array([errors[at] for at in probed], float), True)
    steps, rows = kept_memory(run)
    if len(steps):
        changes = np.linalg.norm(np.diff(rows, axis=0, prepend=rows[:1]), axis=1)
        series["Memory, and its change"] = Series(start_frames[steps], changes, True, rows)
    return series


def _is_number(array: Array) -> bool:
    return array.shape == () and array.dtype.kind in "biuf"


def _extras_series(run: Run, start_frames: Array) -> dict[str, Series]:
    """A small array gives a series per component, and a large one the series of its highest value."""
    columns: dict[str, tuple[list[int], list[float]]] = {}
    number_columns: dict[str, tuple[list[int], list[float]]] = {}  # Most extras are numbers, and are judged only once.
    for step in sorted(step for step in run.extras if step < len(start_frames)):
        for name, array in run.extras[step].items():
            if name in number_columns and _is_number(array):
                steps, values = number_columns[name]
                steps.append(step)
                values.append(array.item())
                continue
            if not array.size or array.dtype.kind not in "biuf" or is_prediction(name):
                continue
            if is_memory(name, array) or name.startswith(PROBE_PREFIX):  # They have lanes of their own.
                continue
            if array.size > MAX_COMPONENTS:
                parts = {f"{name} (highest)": array.max()}
            elif array.size == 1:
                parts = {name: array.item()}
            else:
                parts = {f"{name}[{index}]": value for index, value in enumerate(array.ravel().tolist())}
            for key, value in parts.items():
                steps, values = columns.setdefault(key, ([], []))
                steps.append(step)
                values.append(value)
            if _is_number(array):
                number_columns[name] = columns[name]
    series = {}
    for name, (steps, values) in columns.items():
        if name.startswith(INFO_PREFIX):  # The scene reports it after the step, as it does the reward.
            title, frames = f"Info: {name.removeprefix(INFO_PREFIX)}", run.end_frames[steps]
        else:
            title, frames = f"Agent: {name}", start_frames[steps]
        series[title] = Series(frames, np.array(values, np.float64), True)
    return series
