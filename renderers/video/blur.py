"""Motion blur: each scene of a page with the other moments at which the shutter is open. It needs no GL."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...sim.core.columns import Array
from ...sim.core.drawing import Discs, Picture, Polygons, Solids
from ...sim.core.drawing.projection import Projection
from ...sim.film.page import Page
from ...sim.film.timeline import Timeline

_OPEN_SHARE = 0.5  # Of the time between two pictures, as in a cinema camera.
_STEP_PX = 2.0  # Moments that lie further apart would show as separate copies. Less travel than this needs no blur.
_MOST_STEPS = 7  # On each side of the picture's own moment.
_JUMP_RATIO = 3.0  # A step that is so many times as long as those next to it is a jump.


def blurred_page(timeline: Timeline, time_s: float) -> Page:
    """The page at a time, with `Page.passing` set for each scene in which something moves.

    The shutter closes early at a cut, and where a shape jumps, appears or goes. A page that is still is left as it is.
    """
    page, clip = timeline.at(time_s), timeline.locate(time_s)[0]
    scenes = list(_scenes(page))
    moving = {index: places for index, scene in enumerate(scenes) if len(places := _places_px(scene))}

    @functools.cache
    def scenes_at(side: float) -> Sequence[Page]:
        """The scenes from where the shutter opens, at -1, to where it closes, at 1. Beyond a cut there are none."""
        moment_s = time_s + side * _OPEN_SHARE / 2 / timeline.fps
        if moment_s < 0 or timeline.locate(moment_s)[0] != clip:
            return ()
        others = list(_scenes(timeline.at(moment_s)))
        return others if len(others) == len(scenes) else ()

    travels_px = {}
    for index, places in moving.items():
        ends = [others[index] for side in (-1, 1) if (others := scenes_at(side)) and others[index] is not scenes[index]]
        travels_px[index] = max((_distances_px(places, _places_px(end), end).max() for end in ends), default=0.0)
    if 2 * max(travels_px.values(), default=0.0) < _STEP_PX:
        return page
    steps = math.ceil(min(max(travels_px.values()) / _STEP_PX, _MOST_STEPS))
    sides = np.linspace(-1, 1, 2 * steps + 1).tolist()
    passing = {}
    for index, travel_px in travels_px.items():
        if 2 * travel_px >= _STEP_PX:
            moments = [others[index] if (others := scenes_at(side) if side else scenes) else None for side in sides]
            passing[scenes[index]] = _around_middle(moments)
    return _with_passing(page, passing)


def _scenes(page: Page) -> Iterator[Page]:
    """The outermost pages that show a drawing. What lies over those, such as the agent's view, stays sharp."""
    if not isinstance(page.ground, tuple):
        yield page
        return
    for item in page.items:
        if isinstance(item, Page):
            yield from _scenes(item)


def _with_passing(page: Page, passing: dict[Page, tuple[Page, ...]]) -> Page:
    """The page with the moments of each scene. A part that has none stays the same object."""
    if passing.get(page):
        return dataclasses.replace(page, passing=passing[page])
    if not any(passing.get(scene) for scene in _scenes(page)):
        return page
    items = tuple(_with_passing(item, passing) if isinstance(item, Page) else item for item in page.items)
    return dataclasses.replace(page, items=items)


def _places_px(scene: Page) -> Array:
    """(n, 2) pixels that move with a scene's shapes. One with a picture has none, since its cells must stay sharp."""
    drawing, parts = scene.ground, []
    if isinstance(drawing, tuple) or any(isinstance(item, Picture) for item in drawing.items):
        return np.empty((0, 2))
    for item in drawing.items:
        if isinstance(item, Discs):
            parts += [item.centers_world, item.centers_world + np.reshape(item.radii_world, (-1, 1))]
        elif isinstance(item, Polygons):
            parts.append(np.reshape(item.vertices_world, (-1, 2)))
        elif isinstance(item, Solids):
            turns = np.eye(3) if item.world_from_local is None else item.world_from_local
            reach = (turns @ np.asarray(item.half_sizes_m)[..., None])[..., 0]
            parts += [item.positions_world + reach, item.positions_world - reach]
    if not parts:
        return np.empty((0, 2))
    return Projection(drawing, scene.box[2:], scene.orbit).to_pixel(np.concatenate(parts))


def _distances_px(before_px: Array, after_px: Array, scene: Page) -> Array:
    """How far each place has moved, or 0 if it stays out of sight. If the shapes are not the same, infinity."""
    if before_px.shape != after_px.shape:
        return np.array([np.inf])
    before_seen, after_seen = (((each >= 0) & (each <= scene.box[2:])).all(axis=1) for each in (before_px, after_px))
    distances_px = np.nan_to_num(np.linalg.norm(after_px - before_px, axis=1), nan=np.inf, posinf=np.inf)
    return np.where(before_seen | after_seen, distances_px, 0.0)


def _around_middle(moments: Sequence[Page | None]) -> tuple[Page, ...]:
    """The moments from which the middle one is reached without a jump, and no more of them than the travel needs."""
    middle = len(moments) // 2
    scene = moments[middle]
    assert scene is not None
    own_px = _places_px(scene)
    places_px = [np.empty((0, 2)) if moment is None else _places_px(moment) for moment in moments]
    is_alike = np.array([each.shape == own_px.shape for each in places_px])
    steps_px = np.zeros((len(moments) + 1, len(own_px)))  # Row i leads to moment i.
    for index in np.flatnonzero(is_alike[1:] & is_alike[:-1]) + 1:
        steps_px[index] = _distances_px(places_px[index - 1], places_px[index], scene)
    beside_px = np.maximum(steps_px[:-2], steps_px[2:])
    is_jump = (steps_px[1:-1] > _JUMP_RATIO * beside_px + _STEP_PX).any(axis=1)
    breaks = np.flatnonzero(is_jump | ~is_alike[1:] | ~is_alike[:-1])  # Each lies after the moment of its number.
    first, last = breaks[breaks < middle].max(initial=-1) + 1, breaks[breaks >= middle].min(initial=len(moments) - 1)
    travel_px = steps_px[first + 1 : last + 1].sum(axis=0).max()
    if travel_px < _STEP_PX:
        return ()
    stride = max(int(_STEP_PX * (last - first) / travel_px), 1)
    chosen = (moments[index] for index in range(first, last + 1) if index != middle and (index - middle) % stride == 0)
    return tuple(moment for moment in chosen if moment is not None)
