"""An observation as named parts, and the small changes to it by which each input is tested."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from ...core.scene import Field, Scene
from ..controls import bounds_of
from ..incidents.observations import LeafPath, image_axes, leaf_at, leaves_of, with_leaf

_REGIONS_ACROSS = 8
_MOST_INPUTS = 256  # Of one part. In a longer one, neighbours are tested together.
_MOST_SAMPLED_FRAMES = 250
_MOST_SAMPLED_IMAGES = 24  # An observation that holds an image may have to be rendered again.
_ROUNDING = 1e-6  # A spread below this share of a number is only its rounding.


@dataclass(frozen=True, eq=False)
class VariedInput:
    """One number, a few neighbours or a region of an image, with the other values at which it is tried.

    Attributes:
        keys: They lead to its array in an observation of dictionaries and tuples.
        where: Its place in that array: slices, or a row of indices that count through it flat.
        trials: None of them equals what was observed. An input that never varied has none.
    """

    keys: LeafPath
    where: Any
    trials: tuple[Array, ...]

    def changed(self, observation: Any, values: Array) -> Any:
        """A copy of an observation in which this input has other values."""
        leaf = leaf_at(observation, self.keys)
        array = np.array(leaf)
        if isinstance(self.where, tuple):
            array[self.where] = values
        else:
            array.flat[self.where] = values
        return with_leaf(observation, self.keys, array if isinstance(leaf, np.ndarray) else array.item())


@dataclass(frozen=True, eq=False, kw_only=True)
class InputPart:
    """A named part of an observation.

    Attributes:
        values: A flat row of numbers, or an image with its rows and columns first.
        shape: That of its inputs: (count,), or for an image (rows, columns).
        stretch: How many neighbouring numbers make up one input.
    """

    name: str
    values: Array
    inputs: tuple[VariedInput, ...]
    shape: tuple[int, ...]
    stretch: int = 1


def input_parts(scene: Scene, run: Run, observation: Any) -> list[InputPart]:
    """Splits one of a run's observations into parts. Text is left out.

    A number is tried one standard deviation of the run higher and lower. A region of an image is blanked.
    """
    info = scene.describe()
    leaves = [(keys, space) for keys, space in leaves_of(info.observation_space) if math.prod(space.shape)]
    image_count = sum(image_axes(space.shape) is not None for _, space in leaves)
    samples = []
    if image_count < len(leaves):
        count = min(run.frame_count, _MOST_SAMPLED_IMAGES if image_count else _MOST_SAMPLED_FRAMES)
        samples = [scene.recall(run, int(frame)) for frame in np.linspace(0, run.last_frame, count).round()]
    parts = []
    for keys, space in leaves:
        name, values = "/".join(map(str, keys)), np.asarray(leaf_at(observation, keys))
        if (axes := image_axes(values.shape)) is not None:
            parts.append(_image_part(name or "image", keys, values, axes[0]))
            continue
        nudged = _nudged(values, np.array([np.ravel(leaf_at(sample, keys)) for sample in samples], float), space)
        fields = () if keys else info.observation_fields
        for field in fields or [Field(name or "observation", 0, values.size)]:
            parts.append(_vector_part(field, keys, values.ravel(), nudged))
    return parts


def _image_part(name: str, keys: LeafPath, image: Array, axis: int) -> InputPart:
    """An image as a grid of regions, each to be painted over in the image's median colour."""
    blank = np.quantile(image.astype(float), 0.5, axis=(axis, axis + 1), method="lower", keepdims=True)
    edges = (np.linspace(0, side, _REGIONS_ACROSS + 1).round().astype(int) for side in image.shape[axis : axis + 2])
    rows, columns = ([slice(*pair) for pair in itertools.pairwise(each.tolist())] for each in edges)
    inputs = []
    for row, column in itertools.product(rows, columns):
        where = (*[slice(None)] * axis, row, column)
        inputs.append(VariedInput(keys, where, () if (image[where] == blank).all() else (blank,)))
    values = np.moveaxis(image, (axis, axis + 1), (0, 1))
    return InputPart(name=name, values=values, inputs=tuple(inputs), shape=(len(rows), len(columns)))


def _nudged(values: Array, samples: Array, space: Any) -> Array:
    """Two flat rows: each number moved up and down by its spread among the samples, within the space's bounds."""
    now = values.ravel().astype(float)
    samples = np.where(np.isfinite(samples), samples, np.nan_to_num(now, posinf=0.0, neginf=0.0))
    spreads = samples.std(axis=0)
    spreads[spreads <= _ROUNDING * np.abs(samples).max(axis=0)] = 0.0
    is_whole = (samples == samples.round()).all(axis=0)  # Such as a count or a filled cell, which has no fractions.
    spreads = np.where(is_whole & (spreads > 0), np.maximum(spreads.round(), 1.0), spreads)
    low, high = bounds_of(space)
    # An environment may overstep its own bounds, and an input must not be pulled back from there.
    return np.clip([now + spreads, now - spreads], np.minimum(low, now), np.maximum(high, now))


def _vector_part(field: Field, keys: LeafPath, flat: Array, nudged: Array) -> InputPart:
    """A stretch of a flat array, with an input for each number, or for each few neighbours if it is long."""
    stretch = max(-(-(field.stop - field.start) // _MOST_INPUTS), 1)
    inputs = []
    for start in range(field.start, field.stop, stretch):
        where = np.arange(start, min(start + stretch, field.stop))
        trials = (row[where] for row in nudged if not np.array_equal(row[where], flat[where], equal_nan=True))
        inputs.append(VariedInput(keys, where, tuple(trials)))
    values = flat[field.start : field.stop]
    return InputPart(name=field.name, values=values, inputs=tuple(inputs), shape=(len(inputs),), stretch=stretch)
