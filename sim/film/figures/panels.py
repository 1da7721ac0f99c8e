"""What a figure's panels show, and what is said under each."""

import dataclasses
from typing import NamedTuple, TypeGuard

from msgspec.structs import replace

from ...core.drawing import Label
from ...core.sharing.cleaner import Cleaner
from ..clip import ClipTimeline
from ..moments import moment_names
from ..notes import Pointing, opacity_at
from ..page import Box, Page
from ..shot import Clip
from ..subtitles import Speech
from ..tile import TileTimeline
from .lettering import panel_letters

_VERDICTS = ("solved", "unsolved", "invalid")


class FigurePanel(NamedTuple):
    """One picture of a run. `label` stands under it, and the `remarks` under that in smaller type."""

    tile: TileTimeline
    frame: float
    time_s: float
    pointings: tuple[Pointing, ...]
    label: str
    remarks: tuple[str, ...]

    def scene(self, size_px: tuple[int, int]) -> Page:
        """The picture. The scene's announcements would hide much of a small one, and are left to the remarks."""
        page = self.tile.page(self.frame, self.time_s, Box(0, 0, *size_px), self.pointings, is_bare=True)
        if isinstance(page.ground, tuple):
            return page
        items = tuple(item for item in page.ground.items if not _is_announcement(item))
        return dataclasses.replace(page, ground=dataclasses.replace(page.ground, items=items))


class PanelGroup(NamedTuple):
    """Panels that start on a new row, under a heading. A filmstrip has one for each run, and a grid is one."""

    heading: str
    panels: list[FigurePanel]


def groups_of(
    clip: Clip, timed: ClipTimeline, letters: str, time_s: float | None, cleaner: Cleaner
) -> list[PanelGroup]:
    """Chooses the panels of a clip: its filmstrips, or else each tile at `time_s`, which by default is the end.

    Args:
        clip: As the user gave it. `timed` is that clip without the texts that a figure sets itself.
        letters: The first of the letters that name the panels. Filmstrips of several runs get one for each run.
    """

    def panel(index: int, frame: float, at_s: float, label: str, event: str = "") -> FigurePanel:
        tile, asked = timed.tiles[index], clip.tiles[index]
        notes = (note for note in clip.notes if note.is_pointer and note.tile == index + 1)
        pointings = tuple(
            Pointing(replace(note, text=cleaner.text(note.text)), 1.0) for note in notes if opacity_at(note, at_s)
        )
        is_over = frame >= tile.run.last_frame and len(timed.pictured) > 1 and tile.run.outcome in _VERDICTS
        drawing = tile.drawing_at(frame)
        # A bare number, such as a timer's, says nothing away from its place.
        announced = [item.text for item in drawing.items if _is_announcement(item) and item.text[:1].isalpha()]
        remarks = [" · ".join(text[0].lower() + text[1:] for text in announced) or event]
        if is_over and not remarks[0]:
            remarks = [str(tile.run.outcome)]
        if tile.crowd:
            remarks = []  # They would be about its first run alone.
        if asked.status:
            remarks.append(tile.crowd.tally(at_s) if tile.crowd else drawing.caption)
        if asked.words:
            remarks.append(Speech(tile.run).at(asked.words, int(frame)))
        return FigurePanel(tile, frame, at_s, pointings, label, tuple(filter(None, remarks)))

    count = len(timed.pictured)
    names = [_joined(*pair) for pair in zip(panel_letters(letters, count), timed.labels, strict=False)]
    if not clip.filmstrip:
        at_s = timed.action_s if time_s is None else time_s
        frames = [tile.span[1] if time_s is None else tile.pace.frame_at(time_s) for tile in timed.pictured]
        return [PanelGroup("", [panel(index, frames[index], at_s, names[index]) for index in range(count)])]
    groups = []
    for index, tile in enumerate(timed.pictured):
        stills = tile.moments(clip.filmstrip)
        own_letters = panel_letters(letters, len(stills)) if count == 1 else [""] * len(stills)
        labels = map(_joined, own_letters, moment_names([frame for frame, _ in stills], tile.info))
        panels = [
            panel(index, frame, tile.pace.time_s(frame), label, event)
            for (frame, event), label in zip(stills, labels, strict=True)
        ]
        groups.append(PanelGroup(names[index] if count > 1 else _joined(timed.labels[0]), panels))
    return groups


def _is_announcement(item: object) -> TypeGuard[Label]:
    """Whether an item is a scene's own word on a plate, such as "Solved", and no part of an overlay."""
    return isinstance(item, Label) and item.backdrop is not None and not item.overlay


def _joined(*texts: str) -> str:
    return " ".join(" ".join(texts).split())
