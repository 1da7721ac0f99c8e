"""Labels and arrows over a tile."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from ..core.columns import Array
from ..core.drawing import Color, Discs, Drawing2D, Polygons, Solids
from ..core.drawing.framing import corners_of
from ..core.drawing.picking import pickable_items
from ..core.drawing.projection import Projection
from ..core.drawing.shapes import arcs
from .cameras import center_of
from .checks import rgb_of
from .page import WHITE, FilledPolygon, Text
from .shot import Note
from .subtitles import Wrap

_FADE_S = 0.2
_MARKS = {"neutral": (1.0, 0.72, 0.15), "good": (0.15, 0.8, 0.45), "bad": (1.0, 0.33, 0.28)}
_PLATE = (0.07, 0.08, 0.10)
_TEXT_SHARE = 0.04  # Of the tile's shorter side.
_MOST_LINES = 4
# In sizes of the text.
_CLEARANCE, _LEAST_RING, _DASH, _DASH_WIDTH, _SHORTEST_ARROW = 0.25, 0.6, 0.5, 0.12, 2.0
_MOST_DASHES = 100

# A convex outline in a picture is known by how far it reaches in each of these directions.
DIRECTIONS = arcs((0.0, 0.0), 1.0, points=25)[0, :-1]
_BALL = np.array(
    [(*(np.cos(tilt) * way), np.sin(tilt)) for tilt in np.linspace(-1.4, 1.4, 6) for way in DIRECTIONS[::2]]
)
_DRUM = np.array([(*way, end) for end in (-1.0, 1.0) for way in DIRECTIONS])
_ROUND_OUTLINES = {"sphere": _BALL, "capsule": _BALL, "cylinder": _DRUM}


class Pointing(NamedTuple):
    note: Note
    opacity: float


class Target(NamedTuple):
    """What a label or an arrow points at, in a tile's pixels.

    Attributes:
        outline_px: (n, 2) points around it, as seen from `at_px`.
        dashed_px: (n, 2) points along its ring or its line, if it has one.
    """

    at_px: Array
    outline_px: Array = np.zeros((1, 2))
    dashed_px: Array = np.empty((0, 2))

    def reach_px(self, way: Array) -> float:
        """Returns how far its outline is from its middle, along a unit vector."""
        facing = DIRECTIONS @ way
        reaches_px = (self.outline_px @ DIRECTIONS.T).max(axis=0)
        return max(float((reaches_px[facing > 1e-6] / facing[facing > 1e-6]).min()), 0.0)


def opacity_at(note: Note, time_s: float, cuts_s: Collection[float | None] = ()) -> float:
    """Returns a note's opacity. It fades in and out, except at the ends of its clip and at the times in `cuts_s`."""
    if time_s < note.start or (note.end is not None and time_s >= note.end):
        return 0.0
    since_s = time_s - note.start if note.start > 0 and note.start not in cuts_s else _FADE_S
    left_s = _FADE_S if note.end is None or note.end in cuts_s else note.end - time_s
    return round(min(min(since_s, left_s) / _FADE_S, 1.0), 3)


def shown_at(notes: Collection[Note], time_s: float) -> tuple[Pointing, ...]:
    """Lists the notes on show at a time. One that starts as another ends takes its place at once, without a blink."""
    cuts_s = {note.start for note in notes} & {note.end for note in notes}
    return tuple(Pointing(note, opacity) for note in notes if (opacity := opacity_at(note, time_s, cuts_s)))


def target_of(note: Note, pick_id: int | None, projection: Projection) -> Target | None:
    """Finds a note's target in a picture. Returns None for an object that is not in the drawing."""
    drawing = projection.drawing
    count = 2 if isinstance(drawing, Drawing2D) else 3
    if note.line_to:
        ends_px = projection.to_pixel([note.point[:count], note.line_to[:count]])
        return Target(ends_px.mean(axis=0), dashed_px=ends_px)
    if not note.point and pick_id is None:
        return Target(np.multiply(note.at, projection.size_px))
    center_world = np.array(note.point[:count]) if note.point or pick_id is None else center_of(drawing, pick_id)
    if center_world is None:
        return None
    at_px = projection.to_pixel(center_world)
    if note.radius:
        rim_world = np.append(center_world, 0.0)[:3] + note.radius * projection.view_from_world[0]
        radius_px = float(np.linalg.norm(projection.to_pixel(rim_world) - at_px))
        ring_px = arcs((0.0, 0.0), max(radius_px, _LEAST_RING * usual_text_px(projection.size_px)), points=97)[0]
        return Target(at_px, ring_px, at_px + ring_px)
    if note.point:
        return Target(at_px)
    shapes = (outlines_world(item)[np.asarray(item.pick_ids) == pick_id] for item in pickable_items(drawing))
    outline_px = np.concatenate([projection.to_pixel(each).reshape(-1, 2) for each in shapes])
    return Target(at_px, np.nan_to_num(outline_px - at_px))


def outlines_world(item: Discs | Polygons | Solids) -> Array:
    """Returns (shapes, points, 2 or 3): for each shape of a batch, points around it."""
    if isinstance(item, Discs):
        return arcs(item.centers_world, item.radii_world, points=25)
    if isinstance(item, Polygons):
        return np.asarray(item.vertices_world)
    if item.shape not in _ROUND_OUTLINES:
        return corners_of(item)
    half_sizes = np.broadcast_to(item.half_sizes_m, np.shape(item.positions_world))[:, None]
    offsets = _ROUND_OUTLINES[item.shape] * half_sizes
    if item.shape == "capsule":
        offsets = _BALL * half_sizes[..., :1] + np.sign(_BALL) * half_sizes * (0, 0, 1)
    if item.world_from_local is not None:
        offsets = offsets @ np.swapaxes(item.world_from_local, -1, -2)
    return np.asarray(item.positions_world)[:, None] + offsets


def usual_text_px(size_px: tuple[float, float]) -> float:
    """Returns the size of a label's text in a tile, unless it has its own."""
    return max(_TEXT_SHARE * min(size_px), 11.0)


def color_of(note: Note, opacity: float) -> Color:
    return (*(rgb_of(note.colour) if note.colour else _MARKS[note.tone]), opacity)


def text_place_px(note: Note, target_px: Array, size_px: tuple[int, int]) -> Array:
    """With no offset, the text stands above what it names, and towards the middle."""
    x, y = target_px / size_px
    offset = note.offset or (0.5 * (0.5 - x) - 0.1, -0.27 if y > 0.36 else 0.27)
    return target_px + np.multiply(offset, size_px[1])


def pointer_items(
    note: Note, opacity: float, target: Target, size_px: tuple[int, int], wrap: Wrap
) -> Iterator[FilledPolygon | Text]:
    """Yields the shapes and the text of a label or an arrow, or nothing while its target is out of sight."""
    target_px = target.at_px
    if not np.all((target_px >= 0) & (target_px <= size_px)):
        return
    text_px, color = usual_text_px(size_px), color_of(note, opacity)
    if note.size:
        text_px = min(note.size * size_px[1], size_px[0] / 6)
    yield from _dashes(target.dashed_px, text_px, color)
    if len(target.dashed_px) and not note.text:
        return
    room_px = min(max(0.45 * size_px[0], 14 * text_px), size_px[0] - 2 * text_px)
    lines = wrap(note.text, text_px, room_px - 1.1 * text_px, True)[:_MOST_LINES]
    ink, plate = (*WHITE[:3], opacity), (*_PLATE, 0.88 * opacity)
    text = Text("\n".join(lines), (0, 0), text_px, ink, room_px=room_px, is_bold=True, plate=plate)
    margin_px = np.minimum((text_px, (text.height_px + text_px) / 2), np.divide(size_px, 2))
    tail_px = np.clip(text_place_px(note, target_px, size_px), margin_px, size_px - margin_px)
    if (length_px := float(np.hypot(*(target_px - tail_px)))) > _SHORTEST_ARROW * text_px:
        ahead = (target_px - tail_px) / length_px
        if note.kind == "arrow":
            # It stops short, and leaves its target in sight.
            tip = max((length_px - target.reach_px(-ahead)) / text_px - _CLEARANCE, _SHORTEST_ARROW - _CLEARANCE)
            half = [(0.0, 0.13), (tip - 0.95, 0.13), (tip - 1.05, 0.5), (tip, 0.0)]
        else:
            tip = length_px / text_px
            half = [(0.0, 0.045), *((tip - 0.2 * np.cos(a), 0.2 * np.sin(a)) for a in np.linspace(0.23, np.pi, 8))]
        outline = np.array([*half, *((along, -aside) for along, aside in reversed(half))]) * text_px
        points = tail_px + outline @ np.array([ahead, (-ahead[1], ahead[0])])
        yield FilledPolygon(tuple((x, y) for x, y in points.tolist()), color)
    if note.text:
        # Near an edge, the text turns about a point nearer to that end, and so stays inside whatever its width.
        x, y = tail_px.tolist()
        widths_px = np.linspace(min(3 * text_px, room_px), room_px, 8).tolist()
        fitting_px = (each for each in widths_px if wrap(note.text, text_px, each - 1.1 * text_px, True) == lines)
        width_px = next(fitting_px, room_px) if min(x, size_px[0] - x) < room_px else room_px
        inside = (x - margin_px[0] / 2) / width_px, 1 - (size_px[0] - margin_px[0] / 2 - x) / width_px
        yield text._replace(at=(x, y), pivot=(float(max(min(0.5, inside[0]), inside[1])), 0.5))


def _dashes(path_px: Array, text_px: float, color: Color) -> Iterator[FilledPolygon]:
    """Yields the dashes along a path, with one at each of its ends."""
    along_px = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(path_px, axis=0), axis=1)))
    if not along_px[-1] > 0:
        return
    count = int(np.clip(along_px[-1] / (1.6 * _DASH * text_px), 1, _MOST_DASHES))
    period_px = along_px[-1] / count
    stops_px = (np.arange(count + 1)[:, None] + (-0.31, 0.31)) * period_px
    for first, last in np.stack([np.interp(stops_px, along_px, axis) for axis in path_px.T], axis=-1):
        x, y = (last - first) / max(float(np.linalg.norm(last - first)), 1e-9) * _DASH_WIDTH * text_px / 2
        corners = np.array([first, last, last, first]) + np.outer((1, 1, -1, -1), (-y, x))
        yield FilledPolygon(tuple((x, y) for x, y in corners.tolist()), color)
