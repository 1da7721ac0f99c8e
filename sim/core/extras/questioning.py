"""What a scene offers to show a policy's answers to questions that its run never put to it."""

import abc
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ..columns import Array, Arrays
from ..drawing import Color, Drawing, Picture
from ..drawing.shapes import HEAT, heat_colors, with_alpha
from ..progress import Work
from ..run import Run
from ..view import View

TINT: Color = (1.0, 0.22, 0.55, 1.0)  # Marks the inputs on which an action depends. No scene has this colour.
NO_VALUE = 'It reports no extra named "value", so only its actions show.'


class HeldPolicy(Protocol):
    """A copy of a policy that has seen a run up to one frame, and can be put back there."""

    def rewind(self) -> None:
        """Gives the policy the memory that it had at the frame."""

    def choose(self, observation: Any) -> tuple[Array, Arrays]:
        """The policy's action, as the scene takes it, and its extras. Its memory moves on."""
        ...

    def rank(self, observation: Any, candidates: Array) -> Array | None:
        """The policy's choice among the candidates, best first, or None if it has no `rank`."""
        ...

    def worth(self, reward: float, value: float) -> float:
        """What the policy's critic makes of a reward and of its value after that, in the scene's units of reward."""
        ...


@dataclass(frozen=True, eq=False, kw_only=True)
class PolicyMap:
    """What a policy would do from each of many places. Every array has a row for each place.

    Attributes:
        actions: Its action there.
        values: What it thinks of the place, or NaN where it does not say.
        paths_world: (places, points, dimensions): where its actions lead from there, if that can be drawn.
        texts: The same in words, for the place under the mouse.
        note: How to read the map, and what it lacks, in a sentence or two.
    """

    places_world: Array
    actions: Array
    values: Array
    paths_world: Array | None = None
    texts: tuple[str, ...]
    note: str


@runtime_checkable
class MapsPolicy(Protocol):
    """A scene that can show what a policy would do from elsewhere."""

    @abc.abstractmethod
    def map_policy(self, run: Run, frame: int, policy: HeldPolicy) -> Work[PolicyMap]:
        """Asks the policy about each place, with the rest of the world as at a frame. This changes the live state.

        A partial result is the map so far. Where no map can be had, `InputError` says why.
        """
        ...

    @abc.abstractmethod
    def with_policy_map(self, drawing: Drawing, found: PolicyMap, opacity: float) -> Drawing:
        """One of the scene's drawings, with a map and its legend added."""
        ...


@runtime_checkable
class TintsObservation(Protocol):
    """A scene that can mark the inputs in its picture of an observation."""

    @abc.abstractmethod
    def tint_observation(self, run: Run, frame: int, view: View, levels: Mapping[str, Array]) -> Drawing | None:
        """What `draw_observation` gives, with each input tinted, or None to have the observed image tinted as it is.

        `levels` run from 0 to 1, by the name of the part. A vector has one for each number, and an image a grid.
        """
        ...


def value_in(extras: Arrays) -> float:
    """The value that a policy reported with an action, or NaN if it reported no single finite number."""
    value = extras.get("value")
    if value is None or value.size != 1 or value.dtype.kind not in "fiu" or not np.isfinite(value).all():
        return np.nan
    return float(value.item())


def value_colors(values: Array, name: str, scale: Array = HEAT) -> tuple[Array, tuple[tuple[Color, str], ...]]:
    """A colour for each of some finite values, from the lowest to the highest, and the legend of that scale."""
    low, high = values.min(), values.max()
    if low == high:
        colors = heat_colors(np.full(len(values), 0.5), scale=scale)
        return colors, ((with_alpha(colors[0], 1.0), f"{name} {low:.3g} everywhere"),)
    digits = int(np.clip(2 + np.ceil(np.log10(max(abs(low), abs(high)) / (high - low))), 3, 8))
    legend = tuple(
        (with_alpha(heat_colors(level, scale=scale), 1.0), f"{name} {low + level * (high - low):.{digits}g}")
        for level in (1.0, 0.5, 0.0)
    )
    return heat_colors((values - low) / (high - low), scale=scale), legend


def tint_colors(levels: Array) -> Array:
    """The tint of each level from 0 to 1, as RGBA to lay over an input."""
    colors = np.empty((*levels.shape, 4))
    colors[..., :3], colors[..., 3] = TINT[:3], levels
    return colors


def tint_picture(levels: Array, rect_world: tuple[float, float, float, float]) -> Picture:
    """A grid of tints to lay over a picture, which still shows through. Row 0 is the bottom."""
    return Picture((255 * tint_colors(levels)).astype(np.uint8), rect_world, opacity=0.8)
