"""A figure's legend, which lies below all its panels and so hides nothing."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ...core.drawing import Color, Discs, Drawing, Lines, Polygons, Solids
from ..page import Box, FilledPolygon, Page, Plate, Text
from .lettering import SMALL_PT, Type
from .paths import PATH_PT, arrowhead, start_mark

_SWATCH_PT, _LINE_PT, _GAP_PT, _APART_PT = 6.0, 11.0, 2.5, 8.0
_RIM_PT = 0.4
_FAINTEST = 0.35  # What has faded in the picture still needs a colour here.


class LegendKey(NamedTuple):
    """One entry of a legend."""

    name: str
    color: Color
    shape: Literal["square", "disc", "line", "start", "direction"]


def keys_of(drawing: Drawing, of_runs: Sequence[tuple[Color, str]] = ()) -> Iterator[LegendKey]:
    """The entries of a drawing's legend, each in the shape and opacity of what has its colour there.

    Args:
        of_runs: The entries that name runs in one world by their tints. Those replace some of the scene's colours.
    """
    shapes = [item for item in drawing.items if isinstance(item, Discs | Polygons | Solids)]
    lines = [item for item in drawing.items if isinstance(item, Lines)]
    for color, name in drawing.legend:
        if (color, name) in of_runs:
            yield LegendKey(name, color, "disc")
            continue
        key, strongest = LegendKey(name[:1].upper() + name[1:], color, "square"), 0.0
        for item in (*shapes, *lines):
            if isinstance(item, Lines) and strongest > 0.5:
                break  # A line counts only if no shape has the colour as more than a glow.
            colors = np.reshape(item.colors, (-1, 4))
            opacity = float(colors[np.abs(colors[:, :3] - color[:3]).max(axis=1) < 0.01, 3].max(initial=0.0))
            if opacity > strongest:
                key, strongest = LegendKey(key.name, (*color[:3], max(opacity, _FAINTEST)), _shape_of(item)), opacity
        if strongest or not of_runs:
            yield key


def _shape_of(item: Discs | Polygons | Solids | Lines) -> Literal["square", "disc", "line"]:
    if isinstance(item, Lines):
        return "line"
    return "square" if isinstance(item, Polygons) or (isinstance(item, Solids) and item.shape == "box") else "disc"


def legend_page(keys: Sequence[LegendKey], width_px: int, type_: Type) -> Page:
    """Sets a legend in as few centred rows as fit a width. The page's box gives its height."""
    gap_px, apart_px = type_.px(_GAP_PT), type_.px(_APART_PT)
    entries = []
    for key in keys:
        mark_px = type_.px(_LINE_PT if key.shape in ("line", "direction") else _SWATCH_PT)
        text = type_.text(key.name, SMALL_PT, width_px - mark_px - gap_px, type_.theme.ink)
        entries.append((key, mark_px, text, mark_px + gap_px + type_.width_px(text)))
    items: list[Text | Plate | FilledPolygon] = []
    top = 0
    for row in _rows([entry[-1] + apart_px for entry in entries], width_px + apart_px):
        x = (width_px - sum(entries[index][-1] + apart_px for index in row) + apart_px) // 2
        height_px = max(entries[index][2].height_px for index in row)
        for key, mark_px, text, whole_px in (entries[index] for index in row):
            middle = top + height_px / 2
            items += _mark(key, Box(x, round(middle - mark_px / 2), mark_px, mark_px), type_)
            items.append(text._replace(at=(x + mark_px + gap_px, middle), pivot=(0.0, 0.5)))
            x += whole_px + apart_px
        top += height_px + type_.px(1)
    return Page(Box(0, 0, width_px, top), type_.theme.backdrop, tuple(items))


def _rows(widths_px: Sequence[int], room_px: int) -> list[list[int]]:
    """Deals entries into the fewest rows that fit, and those about equally full."""

    def dealt(room_px: float) -> list[list[int]]:
        rows: list[list[int]] = []
        for index, width_px in enumerate(widths_px):
            if not rows or sum(widths_px[each] for each in rows[-1]) + width_px > room_px:
                rows.append([])
            rows[-1].append(index)
        return rows

    fewest = len(dealt(room_px))
    return next(rows for share in np.linspace(0.5, 1, 21) if len(rows := dealt(share * room_px)) == fewest)


def _mark(key: LegendKey, box: Box, type_: Type) -> Sequence[Plate | FilledPolygon]:
    """The sample of an entry, within a square."""
    center = complex(box.x + box.width / 2, box.y + box.height / 2)
    if key.shape == "start":
        return start_mark(center, key.color, type_)
    if key.shape in ("line", "direction"):
        line_px = type_.px(PATH_PT)
        line = Plate(box._replace(y=round(center.imag - line_px / 2), height=line_px), (*key.color[:3], 1.0), 0)
        return [line] if key.shape == "line" else [line, arrowhead(center, 1, key.color, type_)]
    color, rim_px = np.array(key.color[:3]), type_.px(_RIM_PT)
    red, green, blue = (color * key.color[3] + np.multiply(type_.theme.backdrop[:3], 1 - key.color[3])).tolist()
    rim = tuple((0.7 * color).tolist())
    inner = Box(box.x + rim_px, box.y + rim_px, box.width - 2 * rim_px, box.height - 2 * rim_px)
    is_disc = key.shape == "disc"
    return [
        Plate(box, (rim[0], rim[1], rim[2], 1.0), box.width // 2 if is_disc else 0),
        Plate(inner, (red, green, blue, 1.0), inner.width // 2 if is_disc else 0),
    ]
