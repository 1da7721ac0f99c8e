"""An observation of any space as named parts, each of which can be blinded."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ...core.columns import Array
from ...core.scene import Field, SceneInfo
from ...debug.incidents.observations import LeafPath, image_axes, leaf_at, leaves_of, with_leaf

Seen: TypeAlias = Mapping[LeafPath, Array]  # An episode's observations, a flat row a step. Of an image, only the first.

WHOLE_OBSERVATION = "observation"
_MOST_UNNAMED_PARTS = 12
_LEAST_VARYING_SHARE = 0.125
_CORNERS = ("top left", "top right", "bottom left", "bottom right")


@dataclass(frozen=True, kw_only=True, eq=False)
class ObservationPart:
    """Some of the numbers in one array of an observation.

    Attributes:
        index: Picks them from an image as it is, and from any other array once that is flat.
        fill: What a blinded policy sees in their place: their usual values, or an image's usual colour.
        whole: For a region of an image or a range of a part, the name of that.
    """

    name: str
    path: LeafPath
    index: tuple[Any, ...]
    fill: Array
    is_image: bool = False
    whole: str = ""

    def blind(self, observation: Any) -> Any:
        """Returns a copy of an observation with `fill` in place of this part."""
        leaf = np.array(leaf_at(observation, self.path), order="C")
        view = leaf if self.is_image else leaf.reshape(-1)
        view[self.index] = self.fill
        return with_leaf(observation, self.path, leaf[()])

    def values_in(self, seen: Seen) -> Array:
        """Returns its numbers through an episode, a row a step. It must not be an image."""
        return seen[self.path][:, self.index[0]]

    def narrowed(self, places: range) -> "ObservationPart":
        """Returns a range of its numbers as a part of their own. It must not be an image."""
        first = self.index[0].start
        return ObservationPart(
            name=f"{self.name}[{places.start}:{places.stop}]",
            path=self.path,
            index=(slice(first + places.start, first + places.stop),),
            fill=self.fill[places.start : places.stop],
            whole=self.name,
        )

    def lasts_in(self, episodes: Sequence[Seen]) -> bool:
        """Returns whether any of its numbers is much like what it was a step before. It must not be an image."""
        values = [self.values_in(seen).astype(float) for seen in episodes]
        changes = np.concatenate([np.diff(each, axis=0) for each in values])
        # Numbers that are drawn afresh at every step change by twice their variance, in the mean square.
        return bool(len(changes) and ((changes**2).mean(axis=0) < np.concatenate(values).var(axis=0)).any())

    def varies_in(self, episodes: Sequence[Seen]) -> bool:
        """Returns whether blinding would change it in enough of some episodes to show whether it is used."""
        if self.is_image:
            return True
        varying = sum(not np.allclose(self.values_in(seen), self.fill, rtol=1e-9, atol=1e-9) for seen in episodes)
        return varying >= max(_LEAST_VARYING_SHARE * len(episodes), 1)


def parts_of(info: SceneInfo, episodes: Sequence[Seen]) -> list[ObservationPart]:
    """Lists the parts of a scene's observation, each with its usual values in the episodes."""
    parts: list[ObservationPart] = []
    for path, space in leaves_of(info.observation_space):
        rows = np.concatenate([seen[path] for seen in episodes])
        fields = _fields_of(info, path, space)
        axes = image_axes(space.shape)
        if axes is not None and len(fields) == 1:
            parts += _image_parts(fields[0].name, path, rows.reshape(-1, *space.shape), axes)
            continue
        for field in fields:
            span = slice(field.start, field.stop)
            parts.append(ObservationPart(name=field.name, path=path, index=(span,), fill=_usual_values(rows[:, span])))
    return parts


def spreads_of(info: SceneInfo, episodes: Sequence[Seen]) -> dict[LeafPath, Array]:
    """Measures the standard deviation of each input, for the arrays that hold more than whole numbers or an image."""
    spreads = {}
    for path, space in leaves_of(info.observation_space):
        rows = np.concatenate([seen[path] for seen in episodes])
        if image_axes(space.shape) is None and not _are_whole(rows).all():
            spreads[path] = np.nan_to_num(rows.std(axis=0, dtype=float)).reshape(space.shape)
    return spreads


def _fields_of(info: SceneInfo, path: LeafPath, space: Any) -> Sequence[Field]:
    """Names the stretches of one array: by its path, by the scene's own fields, or else by their places."""
    size = math.prod(space.shape)
    if path:
        keys = (f"obs[{path[0]}]", *path[1:]) if isinstance(path[0], int) else path
        return [Field("/".join(map(str, keys)), 0, size)]
    if info.observation_fields:
        return info.observation_fields
    if size == 1 or image_axes(space.shape) is not None:
        return [Field(WHOLE_OBSERVATION, 0, size)]
    edges = np.linspace(0, size, min(size, _MOST_UNNAMED_PARTS) + 1).round().astype(int).tolist()
    fields = []
    for start, stop in itertools.pairwise(edges):
        place = str(start) if stop == start + 1 else f"{start}:{stop}"
        fields.append(Field(f"obs[{place}]", start, stop))
    return fields


def _usual_values(rows: Array) -> Array:
    """Returns each column's mean. For whole numbers, which may be codes, it is their median, which did occur."""
    medians = np.quantile(rows.astype(float), 0.5, axis=0, method="lower")
    return np.where(_are_whole(rows), medians, rows.mean(axis=0, dtype=float))


def _are_whole(rows: Array) -> Array:
    """Flags the columns that hold only whole numbers."""
    return (rows == np.round(rows.astype(float))).all(axis=0)


def _image_parts(name: str, path: LeafPath, images: Array, axes: tuple[int, int]) -> Iterator[ObservationPart]:
    """Yields an image as a whole, and then its four quarters."""
    row_axis, column_axis = axes
    pixel_axes = (0, row_axis + 1, column_axis + 1)
    fill = np.quantile(images.astype(float), 0.5, axis=pixel_axes, method="lower", keepdims=True)[0]
    yield ObservationPart(name=name, path=path, index=(...,), fill=fill, is_image=True)
    shape = images.shape[1:]
    halves = [(slice(0, shape[axis] // 2), slice(shape[axis] // 2, shape[axis])) for axis in axes]
    for corner, (rows, columns) in zip(_CORNERS, itertools.product(*halves), strict=True):
        if len(shape) > 2:
            region = f"{name} ({corner})"
        else:  # Only a picture is sure to have its first row at the top.
            region = f"{name}[{rows.start}:{rows.stop}, {columns.start}:{columns.stop}]"
        index = (*(slice(None) for _ in range(row_axis)), rows, columns)
        yield ObservationPart(name=region, path=path, index=index, fill=fill, is_image=True, whole=name)
