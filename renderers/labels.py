"""Where a drawing's labels go, for pixels and vectors alike. They stay inside the picture, and clear of each other."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..sim.core.drawing import Label
from ..sim.core.drawing.projection import REFERENCE_HEIGHT_PX, Box, Projection
from .text import block_size_px, shortened

_SIZE_LIMITS_PX = 10, 400
_LONGEST_TEXT = 400
_GAP_PX = 2
_FARTHEST_MOVE = 3.5  # In the label's own heights. Any further, and it would seem to name something else.


class PlacedLabel(NamedTuple):
    """A label with its place. `text` is cut to fit the view. `box` holds it and the padding of any plate."""

    label: Label
    text: str
    font_px: int
    box: Box
    padding_px: tuple[int, int]


def place_labels(projection: Projection, covered: Sequence[Box] = ()) -> list[PlacedLabel]:
    """Finds a place for each label of the projection's drawing.

    Later labels choose first. One is left out if what it names is out of view, or if there is no room near it.
    `covered` are the parts of the picture that something else will be drawn over.
    """
    labels = [item for item in projection.drawing.items if isinstance(item, Label) and item.text]
    if not labels:
        return []
    view = Box(_GAP_PX, _GAP_PX, *(int(side) - 2 * _GAP_PX for side in projection.size_px))
    taken, placed = list(covered), []
    centers_px = projection.to_pixel([(*label.position_world, 0.0)[:3] for label in labels]).tolist()
    for label, (x, y) in zip(reversed(labels), reversed(centers_px), strict=True):
        wanted_px = round(label.size_px * projection.size_px[1] / REFERENCE_HEIGHT_PX)
        font_px = min(max(wanted_px, _SIZE_LIMITS_PX[0]), _SIZE_LIMITS_PX[1])
        pad_x, pad_y = (round(0.4 * font_px), round(0.14 * font_px)) if label.backdrop else (0, 0)
        text = shortened(label.text[:_LONGEST_TEXT], font_px, view.width - 2 * pad_x)
        width, height = block_size_px(text, font_px)
        width, height, reach = width + 2 * pad_x, height + 2 * pad_y, 2 * height
        if not (-reach <= x - view.x <= view.width + reach and -reach <= y - view.y <= view.height + reach):
            continue  # So is a point behind the camera, which is NaN.
        # Bare text, such as a number in a cell, is read by its place, so it gives way by half a line at most.
        farthest_px = height * (_FARTHEST_MOVE if label.backdrop else 0.5)
        wanted = _inside(Box(round(x - width / 2), round(y - height / 2), width, height), view)
        if box := _nearest_free(wanted, view, taken, farthest_px):
            taken.append(box)
            placed.append(PlacedLabel(label, text, font_px, box, (pad_x, pad_y)))
    return placed[::-1]


def _inside(box: Box, view: Box) -> Box:
    """The box, moved as little as it takes to lie within the view."""
    x = max(min(box.x, view.x + view.width - box.width), view.x)
    return box._replace(x=x, y=max(min(box.y, view.y + view.height - box.height), view.y))


def _nearest_free(wanted: Box, view: Box, taken: Sequence[Box], farthest_px: float) -> Box | None:
    """The place nearest to the wanted one that is in view and overlaps none taken, if one is near enough."""
    if wanted.width > view.width or wanted.height > view.height:
        return None
    if not any(_overlap(wanted, other) for other in taken):
        return wanted
    places = []
    for other in taken:
        places += [wanted._replace(y=other.y + step) for step in (-wanted.height - _GAP_PX, other.height + _GAP_PX)]
        places += [wanted._replace(x=other.x + step) for step in (-wanted.width - _GAP_PX, other.width + _GAP_PX)]
    for distance_px, place in sorted((math.dist(place[:2], wanted[:2]), place) for place in places):
        if distance_px > farthest_px:
            break
        if place == _inside(place, view) and not any(_overlap(place, other) for other in taken):
            return place
    return None


def _overlap(a: Box, b: Box) -> bool:
    """Whether two boxes share a pixel."""
    return a.x < b.x + b.width and b.x < a.x + a.width and a.y < b.y + b.height and b.y < a.y + a.height
