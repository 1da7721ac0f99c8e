"""Where a ranker would put the ball: its whole ranking, laid over the puzzle."""

from dataclasses import dataclass, replace

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color, Drawing, Label, Lines, Picture
from ...core.drawing.shapes import arcs, heat_colors, with_alpha
from ...core.errors import InputError
from ...core.extras.questioning import HeldPolicy, PolicyMap
from ...core.progress import Progress, Work
from ..world.actions import to_pixels, valid
from ..world.bodies import SCENE_PX
from ..world.raster import observe
from ..world.task import Task
from .palette import BOUNDS, INK

_FINE_SQUARE_PX, _COARSE_SQUARE_PX = 8, 16
_LONG_RANKING = 3000  # A shorter one would leave many of the fine squares empty.
_RINGED = 3
# Pale to amber, since every other hue means a kind of body.
_SCALE = np.array([(0.93, 0.92, 0.89), (0.99, 0.89, 0.55), (0.98, 0.66, 0.15), (0.70, 0.33, 0.02)])
_WHITE: Color = (1.0, 1.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class RankingMap(PolicyMap):
    """A map whose values are places, from 1, among `ranked_count` valid actions."""

    ranked_count: int


def mapping(task: Task, candidates: Array, policy: HeldPolicy) -> Work[PolicyMap]:
    """Finds the best-ranked valid action whose first ball lies in each square."""
    ranked = yield from _ranking(task, candidates, policy)
    ranked = ranked[valid(task, ranked)]
    if not len(ranked):
        raise InputError("None of the actions that it ranks is valid here, so there is nothing to show.")
    square_px = _square_px(len(ranked))
    balls_px = to_pixels(ranked)[:, 0]
    squares, firsts = np.unique(balls_px[:, :2] // square_px, axis=0, return_index=True)
    texts = (
        f"Its best here is choice {index + 1:,} of {len(ranked):,}: x {x:g}, y {y:g}, radius {radius:g}"
        for index, (x, y, radius) in zip(firsts.tolist(), balls_px[firsts].tolist(), strict=True)
    )
    ball = "ball" if task.balls == 1 else "first ball"
    return RankingMap(
        ranked_count=len(ranked),
        places_world=(squares + 0.5) * square_px,
        actions=ranked[firsts],
        values=firsts + 1.0,
        texts=tuple(texts),
        note=f"A square's colour is the best place in the ranking of any {ball} centred there, whatever its size.",
    )


def with_map(drawing: Drawing, found: PolicyMap, opacity: float) -> Drawing:
    """Adds the squares behind the bodies, and rings around the best choices of the best squares."""
    assert isinstance(found, RankingMap)
    count, places = found.ranked_count, found.values
    square_px = _square_px(count)
    rgba = np.zeros((SCENE_PX // square_px, SCENE_PX // square_px, 4), np.uint8)
    columns, rows = (found.places_world // square_px).astype(int).T
    rgba[rows, columns] = 255 * _colors_of(places, count)
    best = np.argsort(places)[:_RINGED]
    balls_px = to_pixels(found.actions[best])[:, 0]
    rings = Lines(arcs(balls_px[:, :2], balls_px[:, 2]), np.array(with_alpha(INK, opacity)), 1.8)
    labels = [
        Label((x, y), f"{place:.0f}", with_alpha(_WHITE, opacity), 12.0, with_alpha(INK, 0.8 * opacity))
        for place, (x, y, _) in zip(places[best].tolist(), balls_px.tolist(), strict=True)
    ]
    marked = [place for place in (1, 10, 100, 1000) if place < count / 2] + [count]
    scale = tuple((with_alpha(_colors_of(np.array(place), count), 1.0), f"Choice {place:,.0f}") for place in marked)
    items = (Picture(rgba, BOUNDS, opacity), *drawing.items, rings, *labels)
    return replace(drawing, items=items, legend=(*drawing.legend, *scale))


def _ranking(task: Task, candidates: Array, policy: HeldPolicy) -> Work[Array]:
    """The policy's actions, best first: from its `rank`, from going down its list, or from what it reports."""
    observation = observe(task)
    policy.rewind()
    if (ranked := policy.rank(observation, candidates)) is not None:
        return ranked.astype(float)
    action, extras = policy.choose(observation)
    by_place: dict[int, Array] = {}
    while "place_in_ranking" in extras and len(by_place) < len(candidates):
        if (place := int(extras["place_in_ranking"])) in by_place:
            break
        by_place[place] = action
        yield Progress()
        action, extras = policy.choose(observation)
    if len(by_place) > 1:
        return np.array([by_place[place] for place in sorted(by_place)], float)
    reported, scores = extras.get("ranked_actions"), extras.get("ranked_scores")
    if reported is None or reported.shape[1:] != candidates.shape[1:] or reported.dtype.kind not in "fiu":
        raise InputError("It gives one action and no ranking. Give it a rank method, or report ranked_actions.")
    if scores is not None and scores.shape == reported.shape[:1] and scores.dtype.kind in "fiub":
        reported = reported[np.argsort(-scores.astype(float), kind="stable")]
    return reported.astype(float)


def _square_px(ranked_count: int) -> int:
    """The side of a square in the map of a ranking of this length."""
    return _COARSE_SQUARE_PX if ranked_count < _LONG_RANKING else _FINE_SQUARE_PX


def _colors_of(places: Array, count: int) -> Array:
    """The colours of places in a ranking. The scale is logarithmic, since only the first hundred are ever tried."""
    return heat_colors(1 - np.log(places) / np.log(max(count, 2)), scale=_SCALE)
