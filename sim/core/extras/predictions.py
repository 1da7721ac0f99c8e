"""What an agent expected to happen, against what did. Each scene says what a predicted path or grid means for it."""

import abc
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ..columns import Array
from ..drawing import Color
from ..errors import InputError
from ..run import Marker, Run
from ..view import Overlay

PATH, GRIDS, FRAMES = "predicted_path", "predicted_grids", "predicted_frames"
OVERLAY = Overlay(
    "prediction",
    "Prediction",
    f"What the agent expected, if it reports {PATH} or {GRIDS}.",
    is_default=True,
    only_adds=True,
)
PREDICTED: Color = (0.85, 0.1, 0.75, 1.0)
LEGEND = ((PREDICTED, "Predicted"),)


class Prediction(NamedTuple):
    """How far a prediction was off, at those of its `frames` that the run reached. They part past `tolerance`."""

    name: str
    unit: str
    tolerance: float
    frames: Array
    errors: Array

    @property
    def parting(self) -> int | None:
        """The index of the first error past the tolerance, or None if there is none."""
        is_off = self.errors > self.tolerance
        return int(is_off.argmax()) if is_off.any() else None


@runtime_checkable
class ChecksPredictions(Protocol):
    """A scene that can compare what an agent predicted with what happened."""

    @abc.abstractmethod
    def predictions(self, run: Run, step: int) -> Iterable[Prediction]:
        """The errors of the predictions in a step's extras.

        One that breaks the scene's convention raises `InputError`.
        """
        ...


def is_prediction(name: str) -> bool:
    """Whether an extra of this name is a predicted path, grid or list of frames."""
    return name.startswith((PATH, GRIDS, FRAMES))


def numbers(name: str, array: Array, shape: tuple[int, ...]) -> Array:
    """A predicted extra as rows of `shape`, one for each moment, or `InputError` if it is no such finite numbers.

    A single moment needs no first dimension.
    """
    rows = array[None] if array.shape == shape else array
    if rows.dtype.kind not in "biuf" or rows.shape[1:] != shape or rows.ndim != len(shape) + 1:
        wanted = ", ".join(["moments", *map(str, shape)])
        raise InputError(f"{name} has shape {array.shape}, and is not drawn. Report numbers of shape ({wanted}).")
    if rows.dtype.kind == "f" and not np.isfinite(rows).all():
        raise InputError(f"{name} holds NaN or infinity, and is not drawn. Report finite numbers.")
    return rows


def review(scene: object, run: Run) -> tuple[list[Prediction], list[Marker]]:
    """How far a run's predictions were off, and markers where they first part from what happened.

    Each name gets one `Prediction`, with the worst error at each frame over all steps.
    """
    if not isinstance(scene, ChecksPredictions):
        return [], []
    by_name: dict[str, list[Prediction]] = {}
    faults: list[Marker] = []
    for step in _predicting_steps(run):
        try:
            for each in scene.predictions(run, step):
                by_name.setdefault(each.name, []).append(each)
        except InputError as error:
            faults = faults or [Marker(run.start_frame(step), "prediction", str(error), "bad")]
    worst = [_worst(group) for group in by_name.values()]
    return [each for each in worst if len(each.frames)], [*faults, *_partings(worst)]


def _predicting_steps(run: Run) -> list[int]:
    """The steps whose extras hold a prediction."""
    return [step for step, extras in run.extras.items() if step < len(run.steps) and any(map(is_prediction, extras))]


def _worst(group: list[Prediction]) -> Prediction:
    """Joins predictions of one name into one, with the largest error at each frame."""
    frames, places = np.unique(np.concatenate([each.frames for each in group]), return_inverse=True)
    errors = np.zeros(len(frames))
    np.maximum.at(errors, places, np.concatenate([each.errors for each in group]))
    return group[0]._replace(frames=frames, errors=errors)


def _partings(predictions: list[Prediction]) -> Iterator[Marker]:
    """A marker for each prediction, at the first frame where it is off by more than its tolerance."""
    for each in predictions:
        if (index := each.parting) is not None:
            text = f"{each.name} parts from what happened here, by {each.errors[index]:.3g} {each.unit}."
            yield Marker(int(each.frames[index]), "prediction", text, "bad")
