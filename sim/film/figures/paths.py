"""What a still must add to a path, since nothing moves along it: where it starts, and which way it goes."""

import dataclasses
from collections.abc import Callable, Iterator

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color, Drawing, Drawing2D, Lines
from ...core.drawing.projection import REFERENCE_HEIGHT_PX, Projection
from ..page import FilledPolygon, Page
from .lettering import Type

PATHS = "trails"  # The overlay in which a scene draws where things have been.
PATH_PT = 0.8
_START_PT = 2.0  # The radius of the ring.
_HEAD_PT = 4.6  # The length of an arrowhead.
_SHORTEST_PT = 12.0  # On a shorter path, the marks would hide it and what moved.
_APART_PT = 42.0
_MOST_HEADS = 24
_CIRCLE = np.exp(np.linspace(0, 2j * np.pi, 32, endpoint=False))
_HEAD = np.array([0.55, -0.45 + 0.4j, -0.22, -0.45 - 0.4j])


def paths_in(drawing: Drawing) -> list[Lines]:
    """Lists a drawing's paths."""
    return [item for item in drawing.items if isinstance(item, Lines) and item.overlay == PATHS]


def with_path_marks(page: Page, type_: Type) -> Page:
    """Puts a ring on the start of each path of a scene's page, and arrowheads along it."""
    drawing = page.ground
    if isinstance(drawing, tuple) or not (paths := paths_in(drawing)):
        return page
    projection, marks = Projection(drawing, page.box[2:], page.orbit), []

    def is_covered(point_px: complex) -> bool:
        """In a flat scene, paths pass under the bodies."""
        return isinstance(drawing, Drawing2D) and projection.pick((point_px.real, point_px.imag)) is not None

    for lines in paths:
        colors = np.asarray(lines.colors, float)
        colors = np.broadcast_to(colors[:, None] if colors.ndim == 2 else colors, (*lines.points_world.shape[:2], 4))
        for points, shades in zip(projection.to_pixel(lines.points_world), colors, strict=True):
            marks += _marks(points @ (1, 1j), shades, type_, is_covered)
    width_px = PATH_PT * type_.px_per_pt * REFERENCE_HEIGHT_PX / page.box.height
    items = (dataclasses.replace(item, width_px=width_px) if item in paths else item for item in drawing.items)
    return dataclasses.replace(
        page, ground=dataclasses.replace(drawing, items=tuple(items)), items=(*marks, *page.items)
    )


def start_mark(center_px: complex, color: Color, type_: Type) -> list[FilledPolygon]:
    """A ring that is filled with the backdrop's colour."""
    outer_px, inner_px = _START_PT * type_.px_per_pt, (_START_PT - PATH_PT) * type_.px_per_pt
    return [
        _polygon(center_px + outer_px * _CIRCLE, color),
        _polygon(center_px + inner_px * _CIRCLE, type_.theme.backdrop),
    ]


def arrowhead(center_px: complex, direction: complex, color: Color, type_: Type) -> FilledPolygon:
    """An arrowhead that points in a direction of any length."""
    return _polygon(center_px + _HEAD * _HEAD_PT * type_.px_per_pt * direction / abs(direction), color)


def _marks(
    points_px: Array, colors: Array, type_: Type, is_covered: Callable[[complex], bool]
) -> Iterator[FilledPolygon]:
    """The marks of one path, whose points are complex numbers. Those behind the camera are NaN."""
    is_seen = np.isfinite(points_px)
    seen_px, colors = points_px[is_seen], colors[is_seen]
    if len(seen_px) < 2 or np.abs(seen_px - seen_px[0]).max() < _SHORTEST_PT * type_.px_per_pt:
        return
    along_px = np.append(0.0, np.cumsum(np.abs(np.diff(seen_px))))
    count = int(np.clip(round(along_px[-1] / (_APART_PT * type_.px_per_pt)), 1, _MOST_HEADS))
    head_px, taken = _HEAD_PT * type_.px_per_pt, [seen_px[0], seen_px[-1]]
    for index in range(count):
        # A head moves along its stretch until the path is straight there, and no other mark is in the way.
        for share in (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8):
            at_px = along_px[-1] * (index + share) / count
            behind, middle, ahead = np.interp(at_px + np.array([-0.5, 0, 0.5]) * head_px, along_px, seen_px)
            is_free = np.abs(np.subtract(taken, middle)).min() > 1.2 * head_px and not is_covered(middle)
            if is_free and abs(ahead - behind) > 0.9 * head_px:
                taken.append(middle)
                yield arrowhead(middle, ahead - behind, colors[np.searchsorted(along_px, at_px)].tolist(), type_)
                break
    if is_seen[0]:
        yield from start_mark(seen_px[0], colors[0].tolist(), type_)


def _polygon(points_px: Array, color: Color) -> FilledPolygon:
    return FilledPolygon(tuple((point.real, point.imag) for point in points_px.tolist()), (*color[:3], 1.0))
