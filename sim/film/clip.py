"""One clip of a film: its tiles in a grid, between its title and its caption."""

import dataclasses
import functools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..core.drawing import Color
from ..core.errors import InputError
from ..core.run import Run
from ..core.sharing.cleaner import Cleaner
from .checks import SIDE_LIMITS_PX
from .crowd.gathering import gathered, longest_s
from .layers.cursor import CursorTile
from .layers.footage import VideoScene, VideoTile
from .layers.pictures import open_picture
from .layers.titles import CLIP_PARTS, Key, Titles, as_note, ink_of
from .moments import moment_names
from .notes import Pointing, shown_at
from .page import LINE_SPACING, SMALLEST_TEXT_PX, Bitmap, Box, Page, Plate, Text
from .plot import plot_page
from .shot import ALL_WORDS, DEFAULT_SIZE_PX, Clip, Note, Shot, Tile
from .subtitles import Speech, Wrap
from .tile import Cast, TileTimeline

_STILL_HEIGHT_PX = 400
_STILLS_PER_ROW = 8
_MOST_LINES = 3
_NOTE_PX = 25  # At the default size.
_LINE_EMS = 40  # A line as long as this holds a usual caption.
_PLOT_SHARE = 0.22


class _Cell(NamedTuple):
    tile: TileTimeline
    label: str
    still: tuple[float, float] | None  # Its fixed frame and time.


class ClipTimeline:
    """`action_s` is how long its longest tile plays, before the hold. Its texts show no folder or secret.

    `pictured` are the tiles that have a picture of their own: all, or only the first where the runs are together.
    """

    def __init__(self, clip: Clip, shot: Shot, cast: Cast, wrap: Wrap, is_still: bool) -> None:
        self.clip, self._theme, self._wrap = clip, shot.colors, wrap
        longest = max((cast[tile.origin][1].last_frame for tile in clip.tiles), default=0)
        crowd_s = longest_s([cast[tile.origin] for tile in clip.tiles]) if clip.together else 0.0
        if clip.together and any(isinstance(cast[tile.origin][0], VideoScene) for tile in clip.tiles):
            raise InputError("Only runs can be together in one world, and no video. Put them side by side instead.")
        self.tiles = [_kind_of(tile, cast)(tile, shot, cast, longest, wrap, crowd_s=crowd_s) for tile in clip.tiles]
        for tile in self.tiles:
            if isinstance(tile, CursorTile) and not is_still:
                tile.wait_while_they_aim()
        self.pictured = self.tiles[:1] if clip.together else self.tiles
        TileTimeline.compare(self.tiles)
        self._is_still = is_still
        self.action_s = max((tile.pace.duration_s for tile in self.tiles), default=0.0)
        cleaner = Cleaner.of(cast[origin][1] for tile in clip.tiles for origin in (tile.origin, tile.ghost) if origin)
        for tile in self.tiles:
            tile.rig.move_s = self.action_s + clip.hold
        if clip.together and self.tiles:
            members = [tile.as_member(len(self.tiles)) for tile in self.tiles]
            self.tiles[0].drawings.crowd = gathered(clip, members, cleaner)
        own = {part: as_note(clip, part) for part in CLIP_PARTS if getattr(clip, part)}
        notes: dict[Key, Note] = {**own, **dict(enumerate(clip.notes))}
        notes = {key: replace(note, text=cleaner.text(note.text)) for key, note in notes.items()}
        # A clip's own title has a band to itself, unless it is given a place.
        self._title, self._caption = (
            notes.pop(part) if part in own and own[part].place is None else Note() for part in ("title", "caption")
        )
        self._over = {key: note for key, note in notes.items() if note.lies_over and (note.text or note.file)}
        for file in filter(None, (note.file for note in self._over.values())):
            open_picture(file)  # So that a missing one is reported now.
        self._plot = clip.plot and replace(clip.plot, name=cleaner.text(clip.plot.name))
        self._notes = [note for note in notes.values() if self.tiles and not note.lies_over]
        for note in self._notes:
            self.tiles[note.tile - 1].pick_id_of(note)
        self._cells: list[_Cell] = []
        self.labels = [""] * len(self.tiles) if clip.together else _labels(self.tiles, cleaner)
        for tile, label in zip(self.pictured, self.labels, strict=False):
            if not clip.filmstrip:
                self._cells.append(_Cell(tile, label, (tile.span[1], self.action_s) if is_still else None))
            stills = tile.moments(clip.filmstrip)
            times = moment_names([frame for frame, _ in stills], tile.info)
            for index, (frame, event) in enumerate(stills):
                text = " · ".join(filter(None, ("" if index else label, times[index], event)))
                self._cells.append(_Cell(tile, text, (frame, tile.pace.time_s(frame))))
        self._aspect = sum(tile.aspect for tile in self.tiles) / max(len(self.tiles), 1)

    def frame_count(self, fps: float) -> int:
        """From the first frame to the last, both included, and then the hold."""
        return math.ceil(self.action_s * fps - 1e-6) + 1 + round(self.clip.hold * fps)

    def natural_size_px(self) -> tuple[int, int]:
        clip = self.clip
        if not clip.filmstrip:
            if len(self.tiles) == 1 and isinstance(self.tiles[0].scene, VideoScene):
                return self._size_around(self.tiles[0].scene.video.size_px)
            return DEFAULT_SIZE_PX
        columns = (not clip.together and clip.columns) or math.ceil(
            clip.filmstrip / math.ceil(clip.filmstrip / _STILLS_PER_ROW)
        )
        rows = math.ceil(len(self._cells) / columns) * 1.1 + 0.2 * (bool(clip.title) + bool(clip.caption))
        still_px = min(_STILL_HEIGHT_PX, SIDE_LIMITS_PX[1] / max(columns * self._aspect, rows))
        return int(columns * self._aspect * still_px), int(rows * still_px)

    def _size_around(self, video_px: tuple[int, int]) -> tuple[int, int]:
        """The size at which a video keeps its own pixels between the bands of text, as far as the limits allow."""
        least_px, most_px = SIDE_LIMITS_PX
        scale = min(most_px / max(video_px), 1.0)
        width, bare_height = (max(round(side * scale), least_px) for side in video_px)
        height = bare_height
        for _ in range(6):  # The bands grow with the picture.
            height = bare_height + sum(self._bands(width, height)[2:])
        return width, min(height, most_px)

    def titles(self, size_px: tuple[int, int]) -> Titles:
        """What lies over the whole of its pages."""
        return Titles(self._over, size_px, self._theme, self._wrap)

    def pages(self, size_px: tuple[int, int]) -> Callable[[float], Page]:
        """Lays the clip out, and returns its page as a function of the time since its start."""
        bare_at, titles = self._bare_pages(size_px), self.titles(size_px)
        with_items = functools.lru_cache(maxsize=1)(_with_items)

        def at(time_s: float) -> Page:
            time_s = self.action_s if self._is_still else time_s
            return with_items(bare_at(time_s), tuple(titles.at(time_s).values()))

        return at

    def _bands(self, width: int, height: int) -> tuple[list[Text], list[Text], int, int]:
        """The clip's title and caption, and the heights that are kept for text above and below the tiles."""
        unit = math.sqrt(width * height / math.prod(DEFAULT_SIZE_PX))
        title, top = self._band(self._title, 32 * unit, width, height, is_top=True)
        caption, bottom = self._band(self._caption, 22 * unit, width, height, is_top=False)
        for note in self._notes:  # They take turns in one band, as high in the next clip, so that the scene stays put.
            if not note.is_pointer:
                note_px = _note_px(note, unit, height)
                lines = len(self._lines(note.text, note_px, width)) if note.kind == "caption" else _MOST_LINES
                least = 1 if width >= _LINE_EMS * note_px else 2
                bottom = max(bottom, min(round((max(lines, least) + 0.7) * LINE_SPACING * note_px), height // 3))
        return title, caption, top, bottom

    def _bare_pages(self, size_px: tuple[int, int]) -> Callable[[float], Page]:
        """Its pages without what lies over the whole of them."""
        whole, backdrop = Box(0, 0, *size_px), self._theme.backdrop
        if self.clip.card:
            card = Page(whole, backdrop, self._card(*size_px))
            return lambda time_s: card
        width, height = size_px
        unit = math.sqrt(width * height / math.prod(DEFAULT_SIZE_PX))
        title, caption, top, bottom = self._bands(width, height)
        captions = [note for note in self._notes if not note.is_pointer]
        plot_px = round(_PLOT_SHARE * height) if self.clip.plot else 0
        labels, boxes = self._lay_out(width, top, max(height - top - bottom - plot_px, 1), unit)
        lettering = Page(whole, backdrop, (*title, *labels, *(() if captions else caption)))
        below: list[Page] = []
        if self._plot:
            box = Box(0, height - bottom - plot_px, width, plot_px)
            below.append(plot_page(self._plot, self.clip.plot_at, box, self._theme))
        speech_of = functools.cache(lambda number: Speech(self.tiles[number - 1].run))

        @functools.lru_cache(maxsize=len(boxes))  # A tile that has stopped gives the same page again.
        def tile_page(index: int, frame: float, camera_s: float, pointings: tuple[Pointing, ...]) -> Page:
            return self._cells[index].tile.page(
                frame, camera_s, boxes[index], pointings, with_verdict=len(self.pictured) > 1
            )

        def caption_at(time_s: float) -> list[Text]:
            shown = shown_at(captions, time_s)
            if not shown:
                return caption if captions else []
            note, opacity = max(shown, key=lambda each: each[0].start)
            text = note.text
            if note.kind == "words":
                frame = self.tiles[note.tile - 1].pace.frame_at(time_s)
                text = speech_of(note.tile).at(note.text or ALL_WORDS, int(frame))
            ink, note_px = ink_of(note, self._theme), _note_px(note, unit, height)
            lines, middle = self._lines(text, note_px, width), (width / 2, height - bottom / 2)
            return [Text("\n".join(lines), middle, note_px, (*ink[:3], opacity), (0.5, 0.5), 0.96 * width)]

        def at(time_s: float) -> Page:
            parts = []
            for index, (tile, _, still) in enumerate(self._cells):
                frame, moment_s = still or (tile.pace.frame_at(time_s), time_s)
                own = [note for note in self._notes if note.is_pointer and self.tiles[note.tile - 1] is tile]
                pointings = shown_at(own, moment_s)
                parts.append(tile_page(index, frame, tile.camera_time_s(moment_s), pointings))
            if boxes == [whole]:
                return parts[0]
            return Page(whole, backdrop, (lettering, *parts, *below, *caption_at(time_s)))

        return at

    def _lines(self, text: str, size_px: float, width: int) -> list[str]:
        lines = self._wrap(text, size_px, 0.94 * width, False)
        return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], f"{lines[_MOST_LINES - 1][:-2]}…"]

    def _card(self, width: int, height: int) -> tuple[Text | Plate, ...]:
        unit, theme = math.sqrt(width * height / math.prod(DEFAULT_SIZE_PX)), self._theme
        if not self._title.text and not self._caption.text:
            return ()
        title = self._fitted(self._title, 64 * unit, 0.86 * width, height, theme.ink, is_bold=True)
        caption = self._fitted(self._caption, 28 * unit, 0.8 * width, height, theme.faint, is_bold=False)
        gap_px = 26 * unit
        caption_px = caption.height_px if caption.text else 0
        rule_y = (height + title.height_px - caption_px) / 2
        rule = Box(round(width / 2 - 36 * unit), round(rule_y), max(round(72 * unit), 1), max(round(4 * unit), 1))
        return (
            title._replace(at=(width / 2, rule_y - gap_px), pivot=(0.5, 1.0)),
            Plate(rule, theme.score, rule.height // 2),
            caption._replace(at=(width / 2, rule_y + gap_px), pivot=(0.5, 0.0)),
        )

    def _fitted(self, note: Note, size_px: float, room_px: float, height: int, color: Color, *, is_bold: bool) -> Text:
        """A text in the size and colour given, unless it has its own. It is smaller if it is long."""
        size_px = note.size * height if note.size else size_px
        while True:
            lines = self._wrap(note.text, size_px, room_px, is_bold)
            is_too_tall = note.size is not None and (LINE_SPACING * len(lines) + 0.8) * size_px > height / 3
            if (len(lines) <= _MOST_LINES and not is_too_tall) or size_px <= SMALLEST_TEXT_PX:
                return Text("\n".join(lines), (0, 0), size_px, ink_of(note, self._theme, color), is_bold=is_bold)
            size_px *= 0.9

    def _lay_out(self, width: int, top: int, room_px: int, unit: float) -> tuple[list[Text], list[Box]]:
        """The tiles' labels, and where the tiles go in the `room_px` below `top`."""
        count = len(self._cells)
        gap = max(round(8 * unit), 2) if count > 1 else 0
        share, largest_px = (0.075, math.inf) if self.clip.filmstrip else (0.06, 26 * unit)  # A strip is printed small.

        def measure(columns: int) -> tuple[float, float, float]:
            """A tile's width and height, and its label's height."""
            cell_width = (width - gap) / columns - gap
            cell_height = (room_px - gap) / math.ceil(count / columns) - gap
            text_px = max(min(share * cell_height, share * cell_width, largest_px), SMALLEST_TEXT_PX + 2)
            label_px = 1.6 * text_px if cell_height > 4 * text_px and any(cell.label for cell in self._cells) else 0
            return max(cell_width, 1), max(cell_height - label_px, 1), label_px

        def merit(columns: int) -> float:
            """The subject's size, with a bonus for a grid that has no empty cell."""
            tile_width, tile_height, _ = measure(columns)
            return min(tile_width / self._aspect, tile_height) * (1.0 if count % columns else 1.35)

        by_run = self.clip.filmstrip if len(self.pictured) > 1 else 0
        columns = min(
            (not self.clip.together and self.clip.columns) or by_run or max(range(1, count + 1), key=merit), count
        )
        tile_width, tile_height, label_px = measure(columns)
        if count > 1 and all(each.is_flat and not each.tile.inset for each in self.tiles):
            # Flat scenes have edges, so they are drawn together instead of floating in their cells.
            strip_px = max(each.bands_height(tile_width, tile_height) for each in self.tiles)
            tile_width = min(tile_width, (tile_height - strip_px) * self._aspect)
            tile_height = min(tile_height, tile_width / self._aspect + strip_px)
        tile_width, tile_height, label_px = max(int(tile_width), 1), max(int(tile_height), 1), int(label_px)
        step_x, step_y = tile_width + gap, tile_height + label_px + gap
        left = max(width - columns * step_x + gap, 0) // 2
        top += max(room_px - math.ceil(count / columns) * step_y + gap, 0) // 2
        texts, boxes = [], []
        for index, cell in enumerate(self._cells):
            row, column = divmod(index, columns)
            box = Box(left + column * step_x, top + row * step_y + label_px, tile_width, tile_height)
            boxes.append(box)
            if cell.label and label_px:
                at, text = (box.x + box.width / 2, box.y - label_px / 2), " ".join(cell.label.split())
                texts.append(Text(text, at, label_px / 1.6, self._theme.ink, pivot=(0.5, 0.5), room_px=box.width))
        return self._uncut(texts, label_px), boxes

    def _uncut(self, labels: list[Text], height_px: int) -> list[Text]:
        """Tiles' labels at the largest size at which all fit whole, on two lines if need be. Else they are cut."""
        size_px = labels[0].size_px if labels else 0.0
        while size_px >= SMALLEST_TEXT_PX:
            wrapped = [
                label._replace(text="\n".join(self._wrap(label.text, size_px, label.room_px, False)), size_px=size_px)
                for label in labels
            ]
            if all(label.height_px <= height_px for label in wrapped):
                return wrapped
            size_px -= 1
        return labels

    def _band(self, note: Note, size_px: float, width: int, height: int, *, is_top: bool) -> tuple[list[Text], int]:
        """A title or a caption, and the height that it takes."""
        if not note.text:
            return [], 0
        size_px = max(size_px, SMALLEST_TEXT_PX + (5 if is_top else 2))
        band = self._fitted(note, size_px, 0.94 * width, height, self._theme.ink, is_bold=is_top)
        margin = round(0.4 * band.size_px)
        at, pivot = ((width / 2, margin), (0.5, 0.0)) if is_top else ((width / 2, height - margin), (0.5, 1.0))
        band = band._replace(at=at, pivot=pivot)
        return [band], min(band.height_px + 2 * margin, height // 3)


def _kind_of(tile: Tile, cast: Cast) -> type[TileTimeline]:
    scene, run = cast[tile.origin]
    if isinstance(scene, VideoScene):
        if tile.ghost:
            raise InputError("A video cannot have a ghost. Put the two side by side instead.")
        return VideoTile
    return CursorTile if tile.cursor and run.cursor is not None else TileTimeline


def _note_px(note: Note, unit: float, height: int) -> float:
    """The size of a caption in the band, which holds two lines within a third of the page."""
    return max(min(note.size, 0.1) * height if note.size else _NOTE_PX * unit, SMALLEST_TEXT_PX)


def _with_items(page: Page, items: tuple[Text | Bitmap, ...]) -> Page:
    return dataclasses.replace(page, items=(*page.items, *items)) if items else page


def _labels(tiles: Sequence[TileTimeline], cleaner: Cleaner) -> list[str]:
    """Where a tile of a grid has no label, it is named by what sets it apart from the others."""
    aspects = [
        [cleaner.text(each.info.title) for each in tiles],
        [cleaner.text(each.run.name) or _players(each.run, cleaner) for each in tiles],
        [each.tile.camera or "".join(each.info.cameras[:1]) for each in tiles],
        [f"seed {each.run.seed}" if each.run.seed is not None else "" for each in tiles],
        [f"run {each.tile.origin.run or 0}" for each in tiles],
    ]
    names: list[tuple[str, ...]] = [() for _ in tiles]
    for texts in aspects:
        longer = [(*name, text) for name, text in zip(names, texts, strict=True)]
        names = longer if len(set(longer)) > len(set(names)) else names
    return [
        " · ".join(filter(None, name)) if each.tile.label is None else cleaner.text(each.tile.label)
        for each, name in zip(tiles, names, strict=True)
    ]


def _players(run: Run, cleaner: Cleaner) -> str:
    """The run's agent, and any others who acted since it parted from its parent."""
    own = (turn.agent for turn in run.turns if turn.frame >= (run.branch_frame or 0))
    return " and ".join(map(cleaner.agent, dict.fromkeys([run.agent, *own])))
