"""A still of a shot, laid out for print. From the top: the title, the panels, the legend and the caption."""

import dataclasses
import math
from collections.abc import Sequence

from msgspec.structs import replace

from ...core.drawing.compose import GHOST_TINT
from ...core.drawing.print_sizes import (
    ONE_COLUMN,
    POINTS_PER_IN,
    PRINT_PX_PER_IN,
    SCREEN_PX_PER_IN,
    SIDE_LIMITS_IN,
    TWO_COLUMNS,
    PrintSize,
)
from ...core.errors import InputError
from ...core.sharing.cleaner import Cleaner
from ..layers.titles import as_note, ink_of
from ..notes import opacity_at
from ..page import Box, FilledPolygon, Page, Text
from ..plot import plot_page
from ..shot import Shot
from ..strip import share_scales
from ..subtitles import Wrap
from ..tile import Cast
from ..timeline import Timeline
from . import totals
from .cropping import common_crop, cropped_to
from .legend import LegendKey, keys_of, legend_page
from .lettering import LABEL_PT, SMALL_PT, TITLE_PT, Measure, Type
from .panels import FigurePanel, groups_of
from .paths import paths_in, with_path_marks

_MARGIN_PT, _GAP_PT, _UNDER_PT = 1, 5, 2
_NARROWEST_STILL_PT, _NARROWEST_PANEL_PT = 54, 74  # Where the number of columns is ours to choose.
_SMALLEST_PANEL_PT = 12
_HIGHEST_PANEL_PT = 250
_MOST_IN_ONE_COLUMN = 2  # Panels, where the width is ours to choose.
_CURVE_PT = 68  # The height of a training curve, which gives its text 7.5 points.
_UNCROPPED_PX = 1000

Item = Page | Text


class NoRoomError(InputError):
    """A figure's panels and texts do not fit its size."""


def is_figure(shot: Shot, *, is_vector: bool) -> bool:
    """Whether a still of a shot is laid out for print. A moment of a film with a size in pixels stays as it is."""
    if isinstance(shot.size, PrintSize) or (shot.size is None and is_vector):
        return True
    return shot.look == "paper" and shot.time is None


class Figure(Timeline):
    """A timeline of one page, on which no text is cut short.

    With no size, it is one column wide, or two if it has more than two panels. With a size in pixels that is wider than
    two columns, it is such a figure, magnified.
    """

    def __init__(self, shot: Shot, cast: Cast, wrap: Wrap, measure: Measure, fps: float) -> None:
        # What a tile would put over or under its scene is set here, in the figure's own type.
        bare = shot.changed(status=False, strip=False, words="", filmstrip=0)
        super().__init__(bare, cast, wrap, fps, is_still=True)
        number, self._clip_s = self.locate(shot.time or 0.0)
        self._clip, self._timed = shot.clips[number], self.clips[number]
        time_s = None if shot.time is None else self._clip_s
        self._cleaner = cleaner = Cleaner.of(run for _, run in cast.values())
        self._groups = groups_of(self._clip, self._timed, shot.letters, time_s, cleaner)
        self._panels = [panel for group in self._groups for panel in group.panels]
        self._strips = {
            tile: tile.new_strip()
            for tile, asked in zip(self._timed.tiles, self._clip.tiles, strict=True)
            if asked.strip and not self._clip.together
        }
        share_scales(list(self._strips.values()))
        at_s = self._timed.action_s if time_s is None else time_s
        said = [note for note in self._clip.notes if note.kind == "caption" and opacity_at(note, at_s)]
        said = [note for note in said if not note.lies_over]
        title, caption = as_note(self._clip, "title"), as_note(self._clip, "caption")
        caption = max(said, key=lambda note: note.start, default=caption)
        # One that has a place lies over the figure, as in a film.
        self._title, self._caption = ("" if note.place else cleaner.text(note.text) for note in (title, caption))
        self._title_ink, self._caption_ink = (
            ink_of(title, shot.colors),
            ink_of(replace(caption, tone="neutral"), shot.colors),
        )

        size = shot.size or (ONE_COLUMN if len(self._panels) <= _MOST_IN_ONE_COLUMN else TWO_COLUMNS)
        if isinstance(size, PrintSize):
            self.px_per_in, type_px_per_in = PRINT_PX_PER_IN, PRINT_PX_PER_IN
            width = round(size.width_in * PRINT_PX_PER_IN)
            height = size.height_in and round(size.height_in * PRINT_PX_PER_IN)
        else:
            width, height = size
            type_px_per_in = max(SCREEN_PX_PER_IN, width / (TWO_COLUMNS.width_in + 0.25))
        self._type = Type(type_px_per_in / POINTS_PER_IN, shot.colors, wrap, measure)
        self._margin_px, self._gap_px = self._type.px(_MARGIN_PT), self._type.px(_GAP_PT)
        self._width_px, self._room_px = width, width - 2 * self._margin_px
        self._aspect = sum(panel.tile.aspect for panel in self._panels) / len(self._panels) if self._panels else 1.0
        self._uncropped: list[Page] = []
        if shot.look == "paper" and not any(map(_is_framed_by_hand, self._panels)):
            size_px = round(_UNCROPPED_PX * self._aspect), _UNCROPPED_PX
            self._uncropped = [panel.scene(size_px) for panel in self._panels]
        self._crop = common_crop(self._uncropped)
        if self._crop:
            self._aspect = self._crop.aspect
        page = self._laid_out(round(height) if height else None)
        self.size_px = page.box.width, page.box.height
        over = self._timed.titles(self.size_px).at(at_s).values()
        self._page = dataclasses.replace(page, items=(*page.items, *over))

    def at(self, time_s: float) -> Page:
        return self._page

    def _laid_out(self, height_px: int | None) -> Page:
        """Makes the page, at a height or else as high as it needs."""
        type_ = self._type
        title = self._centred(type_.text(self._title, TITLE_PT, self._room_px, self._title_ink, is_bold=True))
        # The legend names what the panels show, and their size depends on the legend's. So they are drawn first at the
        # size that they would have without it.
        columns, size_px = self._grid(None)
        scenes = self._scenes(size_px)
        below = self._below(scenes)
        texts_px = sum(_height_px(item) + self._gap_px for item in (*title, *below)) + 2 * self._margin_px
        most_px = height_px or round(SIDE_LIMITS_IN[1] * POINTS_PER_IN * type_.px_per_pt)
        if height_px or self._grid_height_px(columns, size_px) > most_px - texts_px:
            columns, size_px = self._grid(most_px - texts_px)
            scenes = self._scenes(size_px)
        grid = self._grid_page(columns, size_px, scenes)
        needed_px = texts_px + grid.box.height
        y, items = self._margin_px + ((height_px or needed_px) - needed_px) // 2, []
        for item in (*title, grid, *below):
            if isinstance(item, Text):
                items.append(item._replace(at=(self._width_px / 2, y)))
            elif item.box.height:
                items.append(dataclasses.replace(item, box=item.box._replace(x=self._margin_px, y=y)))
            y += _height_px(item) + self._gap_px
        return Page(Box(0, 0, self._width_px, height_px or needed_px), type_.theme.backdrop, tuple(items))

    def _centred(self, text: Text) -> list[Item]:
        return [text] if text.text else []

    def _scenes(self, size_px: tuple[int, int]) -> list[Page]:
        if self._crop:
            pages = [cropped_to(page, self._crop, size_px) for page in self._uncropped]
        else:
            pages = [panel.scene(size_px) for panel in self._panels]
        return [with_path_marks(self._type.reset(page), self._type) for page in pages]

    def _below(self, scenes: Sequence[Page]) -> list[Item]:
        """What follows the panels: the legend, what is amiss with any agent, and the caption."""
        type_, theme = self._type, self._type.theme
        keys, has_paths = [], False
        for scene, (tile, *_) in zip(scenes, self._panels, strict=True):
            if (tile.tile.legend or tile.crowd) and not isinstance(scene.ground, tuple):
                keys += keys_of(scene.ground, tile.crowd.legend_at(math.inf) if tile.crowd else ())
                has_paths |= tile.tile.legend and bool(paths_in(scene.ground))
        if any(tile.ghost and tile.legend for tile in self._clip.tiles):
            keys.append(LegendKey("Ghost of another run", GHOST_TINT, "square"))
        if has_paths and any(isinstance(item, FilledPolygon) for scene in scenes for item in scene.items):
            keys += [LegendKey("Start", theme.ink, "start"), LegendKey("Path", theme.ink, "direction")]
        keys += [
            LegendKey(name, color, "line") for strip in self._strips.values() for name, color in strip.colors.items()
        ]
        distinct = {(key.name, key.color[:3]): key for key in keys}
        items: list[Item] = [legend_page(list(distinct.values()), self._room_px, type_)] if keys else []
        if self._clip.plot:
            plot = replace(self._clip.plot, name=self._cleaner.text(self._clip.plot.name))
            box = Box(0, 0, self._room_px, type_.px(_CURVE_PT))
            items.append(plot_page(plot, self._clip.plot_at, box, theme))
        caveats = {tile.caveats for tile in self._timed.pictured}
        for tile, label in zip(self._timed.pictured, self._timed.labels, strict=False):
            if tile.caveats:  # No option hides them, since the figure would then mislead.
                text = tile.caveats if len(caveats) == 1 else f"{label} · {tile.caveats}"
                items.append(type_.text(text, SMALL_PT, self._room_px, theme.cost))
        items += self._centred(type_.text(self._caption, LABEL_PT, self._room_px, self._caption_ink))
        return list(dict.fromkeys(items))

    def _grid(self, room_px: int | None) -> tuple[int, tuple[int, int]]:
        """Chooses the number of columns and the size of a panel, for a grid that is at most so high."""
        most = max(len(group.panels) for group in self._groups) or 1
        if self._clip.columns and not self._clip.together:  # Else they are a field's.
            choices = [min(self._clip.columns, most)]
        elif room_px is None:
            narrowest_px = self._type.px(_NARROWEST_STILL_PT if self._clip.filmstrip else _NARROWEST_PANEL_PT)
            fitting = max(self._room_px // narrowest_px, 1 if self._clip.filmstrip else math.ceil(math.sqrt(most)), 1)
            choices = [math.ceil(most / math.ceil(most / fitting))]
        else:
            choices = list(range(1, most + 1))
        sizes = {columns: self._panel_size_px(columns, room_px) for columns in choices}
        # A grid with no empty cell is worth somewhat smaller panels.
        columns = max(sizes, key=lambda each: sizes[each][1] * (1.0 if most % each else 1.25))
        if min(sizes[columns]) < self._type.px(_SMALLEST_PANEL_PT):
            raise NoRoomError(
                "At this size the figure has no room for its panels and all their text. Give a larger --size, such as "
                "two-column, or fewer panels or shorter texts."
            )
        return columns, sizes[columns]

    def _panel_size_px(self, columns: int, room_px: int | None) -> tuple[int, int]:
        cell_px = self._cell_px(columns)
        height = min(cell_px / self._aspect, self._type.px(_HIGHEST_PANEL_PT) if room_px is None else math.inf)
        if room_px is not None and cell_px >= self._type.px(_SMALLEST_PANEL_PT):
            rows = sum(math.ceil(len(group.panels) / columns) for group in self._groups)
            height = min(height, (room_px - self._grid_height_px(columns, (cell_px, 0))) / max(rows, 1))
        return int(min(cell_px, height * self._aspect + 1e-6)), int(height)

    def _cell_px(self, columns: int) -> int:
        """The width of a column, all of which its texts may use."""
        return (self._room_px + self._gap_px) // columns - self._gap_px

    def _grid_height_px(self, columns: int, size_px: tuple[int, int]) -> int:
        return self._grid_page(columns, size_px, ()).box.height

    def _grid_page(self, columns: int, size_px: tuple[int, int], scenes: Sequence[Page]) -> Page:
        """Places the panels with their headings, plots and texts. With no scenes, it only finds their height."""
        type_, gap_px, cell_px = self._type, self._gap_px, self._cell_px(columns)
        under_px, plot_px = type_.px(_UNDER_PT), type_.px(totals.HEIGHT_PT)
        left = (self._room_px - columns * (cell_px + gap_px) + gap_px) // 2
        items: list[Item] = []
        waiting, y = iter(scenes), 0

        def plot(panels: Sequence[FigurePanel], box: Box) -> int:
            """Adds the plot of some panels' run if one is asked for, and returns the height that it takes."""
            if (strip := self._strips.get(panels[0].tile)) and scenes:
                items.append(totals.totals_page(strip, [panel.frame for panel in panels], box, type_))
            return plot_px + under_px if strip else 0

        for group in self._groups:
            if group.heading:
                heading = type_.text(group.heading, LABEL_PT, self._room_px, type_.theme.ink, is_bold=True)
                items.append(heading._replace(at=(left, y), pivot=(0.0, 0.0)))
                y += heading.height_px + under_px
            for first in range(0, len(group.panels), columns):
                bottoms = []
                for column, panel in enumerate(group.panels[first : first + columns]):
                    x, bottom = left + column * (cell_px + gap_px), y + size_px[1]
                    if scenes:
                        box = Box(x + (cell_px - size_px[0]) // 2, y, *size_px)
                        items.append(dataclasses.replace(next(waiting), box=box))
                    if not self._clip.filmstrip:
                        bottom += plot([panel], Box(x, bottom + under_px, cell_px - under_px, plot_px))
                    texts = self._texts_under(panel, cell_px)
                    bottom += under_px if texts else 0
                    for text in texts:
                        items.append(text._replace(at=(x + cell_px / 2, bottom)))
                        bottom += text.height_px
                    bottoms.append(bottom)
                y = max(bottoms) + gap_px
            if self._clip.filmstrip and (taken_px := plot(group.panels, Box(0, y, self._room_px, plot_px))):
                y += taken_px + gap_px
        return Page(Box(0, 0, self._room_px, max(y - gap_px, 0)), type_.theme.backdrop, tuple(items))

    def _texts_under(self, panel: FigurePanel, room_px: int) -> list[Text]:
        type_ = self._type
        texts = [type_.text(panel.label, LABEL_PT, room_px, type_.theme.ink)]
        texts += [type_.text(remark, SMALL_PT, room_px, type_.theme.faint) for remark in panel.remarks]
        return [text for text in texts if text.text]


def _is_framed_by_hand(panel: FigurePanel) -> bool:
    """Whether the user has moved a panel's camera, or put something beside its subject. It then keeps its margins."""
    tile = panel.tile.tile
    is_moved = tile.orbit or tile.follow or tile.keyframes or tile.camera_path or tile.move
    return bool(is_moved or tile.inset or tile.cursor or panel.pointings)


def _height_px(item: Item) -> int:
    return item.height_px if isinstance(item, Text) else item.box.height
