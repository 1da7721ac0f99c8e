"""The quantities of a run that can be plotted over its frames."""

import functools
from dataclasses import dataclass

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.extras.predictions import Prediction, is_prediction
from ...sim.core.run import Run
from ...sim.core.scene import SceneInfo

MAX_POINTS = 240
MAX_COMPONENTS = 4


@dataclass(frozen=True, eq=False)
class Series:
    frames: Array
    values: Array
    is_default: bool = False

    def at(self, frame: int) -> float | None:
        """The latest value up to a frame."""
        index = int(np.searchsorted(self.frames, frame, side="right")) - 1
        return float(self.values[index]) if index >= 0 else None

    @functools.cached_property
    def thinned(self) -> tuple[Array, Array]:
        """About `MAX_POINTS` frames and values, keeping every peak and dip, so a long run plots as fast as a short."""
        frames, values = np.array(self.frames, np.float64), np.array(self.values, np.float64)
        values[~np.isfinite(values)] = np.nan
        stride = 2 * len(frames) // MAX_POINTS
        if stride <= 2:
            return frames, values
        count = len(frames) // stride * stride
        blocks, starts = values[:count].reshape(-1, stride), np.arange(0, count, stride)
        ends = np.arange(count - 1, len(frames))
        kept = np.unique(np.concatenate([[0], starts + blocks.argmin(1), starts + blocks.argmax(1), ends]))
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
    if info.has_cost:
        series |= {"Total cost": total(run.costs), "Cost": Series(ends, run.costs.copy())}
    if len(ends) > 1:
        series |= _extras_series(run, starts)
        actions = run.actions.reshape(len(ends), -1)
        names = action_names(info, actions.shape[1])
        series |= {f"Action: {name}": Series(starts, actions[:, index].copy()) for index, name in enumerate(names)}
    return series


def error_series(predictions: list[Prediction]) -> dict[str, Series]:
    return {
        f"Error of {each.name.removeprefix('predicted_')} ({each.unit})": Series(each.frames, each.errors, True)
        for each in predictions
    }


def action_names(info: SceneInfo, count: int) -> tuple[str, ...]:
    return info.action_names if len(info.action_names) == count else tuple(str(index) for index in range(count))


def _extras_series(run: Run, start_frames: Array) -> dict[str, Series]:
    """A small array gives a series per component, and a large one the series of its highest value."""
    columns: dict[str, tuple[list[int], list[float]]] = {}
    for step in sorted(run.extras):
        for name, array in run.extras[step].items():
            if step >= len(start_frames) or not array.size or array.dtype.kind not in "biuf" or is_prediction(name):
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
    return {
        f"Agent: {name}": Series(start_frames[steps], np.array(values, np.float64), True)
        for name, (steps, values) in columns.items()
    }
