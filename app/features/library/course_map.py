"""Play's first screen: a page for each game, with the player's stars and what to play next."""

import datetime
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from imgui_bundle import imgui

from ....sim import registry
from ....sim.core.simulator import Download, SceneEntry, Simulator
from ...plugin import Context, Kit, Panel
from ...plugin.kit import kits
from ...state import course
from ...state.keyed import kept_while
from ...state.scores import Scores
from ...ui import widgets
from ...ui.theme import px, theme
from .cards import download_ui, picture_ui
from .panel import BUILT_IN, LibraryPanel

_SEARCH = "Search"
_SIDE_PX, _GAP_PX, _CAPTION_PX = 220.0, 20.0, 62.0
_LEAST_CARD_PX, _MOST_CARD_PX = 112.0, 260.0


@dataclass(frozen=True)
class CoursePage:
    """Puzzles are solved, and earn stars. Other scenes show their best score."""

    simulator: Simulator
    entries: Sequence[SceneEntry]
    has_puzzles: bool
    download: Download | None = None


@dataclass(frozen=True)
class Stop:
    """One card. It opens `entry`, the first unsolved of its variants."""

    title: str
    entry: SceneEntry
    variants: Sequence[SceneEntry]
    stars: Sequence[int]
    medals: Sequence[int]  # Of each kind, the best among the variants.


class MapPanel(Panel):
    id = "map"
    title = "Map"
    needs_scene = False

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._library = LibraryPanel(ctx)
        self._choosers: dict[type[Panel], Panel] = {}
        self._page_title = ""
        self._family: Stop | None = None  # The idea whose variants are on show.
        self._showings = 0
        self._has_caught_up = False

    def ui(self) -> None:
        if imgui.get_frame_count() == 1:  # Loading every simulator need not hold up the window.
            return
        if not self._has_caught_up:
            self._has_caught_up = True
            for kit in kits().values():
                self.ctx.later(kit.catch_up, self.ctx)
        self._tabs_ui()
        if (page := self._pages.get(self._page_title)) is None:
            self._library.ui()
            return
        if page.download is not None:
            widgets.paragraph(page.download.description)
            download_ui(self.ctx, page.download)
            return
        if (kind := kits().get(page.simulator.name, Kit()).chooser) and page.entries[0].collection == BUILT_IN:
            if kind not in self._choosers:
                self._choosers[kind] = kind(self.ctx)
            self._choosers[kind].ui()
            return
        if page.has_puzzles:
            fitting = imgui.get_content_region_avail().y / 2 - px(84)  # Two pictures, under the stars.
            imgui.begin_child("side", (min(max(fitting, px(140)), px(_SIDE_PX)), 0))
            self._side_ui(page)
            imgui.end_child()
            imgui.same_line(0, px(28))
        imgui.begin_group()
        self._heading_ui(page)
        imgui.begin_child(f"{self._page_title} {self._family and self._family.title}")
        self._stops_ui(page)
        imgui.end_child()
        imgui.end_group()

    def _tabs_ui(self) -> None:
        pages, before = self._pages, self._page_title
        if self._showings != self.viewer.showings and before != _SEARCH:  # Back from a scene: turn to its page.
            self._showings, address = self.viewer.showings, self.viewer.run.spec.address
            holding = (title for title, page in pages.items() if any(e.address == address for e in page.entries))
            self._page_title = next(holding, before)
        titles = [*pages, _SEARCH]
        imgui.push_style_var(imgui.StyleVar_.frame_padding, (px(16), px(7)))
        self._page_title = widgets.choices(
            "pages", titles, self._page_title if self._page_title in titles else titles[0]
        )
        imgui.pop_style_var()
        imgui.dummy((0, px(2)))
        if self._page_title != before:
            self._family = None

    def _side_ui(self, page: CoursePage) -> None:
        earned, suggested = self._progress(self._page_title, datetime.date.today())
        with widgets.font(22.0, bold=True):
            imgui.text_colored(widgets.GOLD, widgets.icon("star"))
            imgui.same_line()
            imgui.text_unformatted(f"{sum(earned):,}")
        solved_count = sum(map(bool, earned))
        widgets.faint(f"{solved_count:,} of {len(earned):,} solved")
        imgui.progress_bar(solved_count / len(earned), (-1, px(5)), "")
        room = imgui.get_content_region_avail()
        side = int(max(min(room.x - px(4), room.y / 2 - px(60)), px(60)))
        for heading, entry in suggested.items():
            count = course.stars(self.bench.scores.results(entry.address))
            widgets.section(heading)
            picture_ui(self.ctx, entry, (side, side), is_lit=heading == "Play next", name=heading)
            with widgets.font(bold=True):
                imgui.text_unformatted(widgets.shortened(entry.title, room.x - px(60) if count else room.x))
            if count:
                imgui.same_line()
                widgets.stars(count)

    def _heading_ui(self, page: CoursePage) -> None:
        text = page.simulator.description
        if self._family is not None:
            text = f"{self._family.title}: {self._family.entry.description}"
            if widgets.button(f"{widgets.icon('chevron-left')}  Back"):
                self._family = None
            imgui.same_line()
        new_scene = kits().get(page.simulator.name, Kit()).new_scene
        width = max(px(120), imgui.calc_text_size(new_scene.title).x + px(44)) if new_scene else px(120)
        imgui.align_text_to_frame_padding()
        imgui.text_disabled(widgets.shortened(text, imgui.get_content_region_avail().x - width - px(20)))
        if new_scene is not None:
            imgui.same_line()
            imgui.set_cursor_pos_x(imgui.get_window_width() - imgui.get_style().window_padding.x - width - px(18))
            self.ctx.button(new_scene.id, new_scene.title, width=width)

    def _stops_ui(self, page: CoursePage) -> None:
        stops, gap = self._stops(self._page_title, self._family), px(_GAP_PX)
        room = imgui.get_window_width() - imgui.get_style().scrollbar_size - px(4)
        columns, side = _grid(len(stops), room, imgui.get_window_height())
        next_entry = self._progress(self._page_title, datetime.date.today())[1].get("Play next")
        row_height = side + px(_CAPTION_PX) + imgui.get_style().item_spacing.y
        for row in widgets.visible_rows(math.ceil(len(stops) / columns), row_height):
            start = imgui.get_cursor_screen_pos()
            for column, stop in enumerate(stops[row * columns : (row + 1) * columns]):
                x = start.x + px(2) + column * (side + gap)
                if column and page.has_puzzles:  # The path, lit as far as the player has come.
                    color = theme.colors.good if any(stops[row * columns + column - 1].stars) else theme.colors.line
                    y = start.y + side / 2
                    imgui.get_window_draw_list().add_line((x - gap, y), (x, y), widgets.packed(color), px(4))
                imgui.set_cursor_screen_pos((x, start.y + px(4)))
                picture_ui(self.ctx, stop.entry, (side, side), is_lit=stop.entry is next_entry)
                self._caption_ui(stop, page, x, start.y + side + px(9), side)
            imgui.set_cursor_screen_pos(start)
            imgui.dummy((1, side + px(_CAPTION_PX)))

    def _caption_ui(self, stop: Stop, page: CoursePage, x: float, y: float, width: float) -> None:
        canvas, colors = imgui.get_window_draw_list(), theme.colors
        kit = kits().get(page.simulator.name, Kit())
        canvas.add_text((x, y), widgets.packed(colors.text), widgets.shortened(stop.title, width))
        with widgets.font(13.0):
            if page.has_puzzles:
                if stop.entry.tags != page.entries[0].tags:  # Such as "two balls".
                    tags = widgets.shortened(", ".join(stop.entry.tags), width - px(34))
                    canvas.add_text((x, y + px(38)), widgets.packed(colors.faint), tags)
                for index, rank in enumerate(rank for rank in stop.medals[::-1] if rank):
                    place = (x + width - px(15) * (index + 1), y + px(39))
                    canvas.add_text(place, widgets.packed(widgets.medal_color(rank)), widgets.icon("medal"))
                widgets.stars(max(stop.stars), (x, y + px(21)))
            elif (count := kit.stars(self.bench.scores, stop.entry.address)) is not None:
                widgets.stars(count, (x, y + px(21)))
            elif best := self.bench.scores.best(stop.entry.address, 1):
                canvas.add_text((x, y + px(21)), widgets.packed(colors.faint), f"Your best: {best[0].score:.1f}")
            if len(stop.variants) > 1:
                text = f"{sum(map(bool, stop.stars))}/{len(stop.variants)} {widgets.icon('chevron-right')}"
                imgui.set_cursor_screen_pos((x + width - imgui.calc_text_size(text).x - px(16), y + px(20)))
                if imgui.small_button(f"{text}###Variants of {stop.entry.family}"):
                    self._family = stop
                widgets.tooltip("Show every variant")

    @property
    @kept_while(lambda self: self.bench.catalogue.revision)
    def _pages(self) -> dict[str, CoursePage]:
        """By title. The built-in scenes of every simulator come first."""
        pages = [each for simulator in registry.simulators().values() for each in self._pages_of(simulator)]
        return dict(sorted(pages, key=lambda each: not each[1].entries or each[1].entries[0].collection != BUILT_IN))

    def _pages_of(self, simulator: Simulator) -> Iterator[tuple[str, CoursePage]]:
        entries, download = self.bench.catalogue.entries(simulator.name), simulator.download()
        game = kits().get(simulator.name, Kit()).title or simulator.title
        has_puzzles = any(entry.solve_rate is not None for entry in entries)
        titles = {BUILT_IN: game, "Yours": f"Your {game.lower()}", "Official": download.title if download else ""}
        titles[simulator.title] = game  # Another project's scenes, where the simulator has none of its own.
        for collection in dict.fromkeys(entry.collection for entry in entries):
            held = [entry for entry in entries if entry.collection == collection]
            yield titles.get(collection) or f"{game}: {collection}", CoursePage(simulator, held, has_puzzles)
        if download is not None and not download.is_installed():
            yield download.title, CoursePage(simulator, (), has_puzzles, download)

    @kept_while(lambda self: (self.bench.catalogue.revision, self.bench.scores.revision))
    def _progress(self, page_title: str, today: datetime.date) -> tuple[list[int], dict[str, SceneEntry]]:
        """Each scene's stars, and the scenes to suggest by their headings."""
        page, scores = self._pages[page_title], self.bench.scores
        suggested = {"Play next": course.up_next(page.entries, scores)} if page.has_puzzles else {}
        if suggested and page.entries[0].collection == BUILT_IN:  # Everyone has these.
            suggested["Puzzle of the day"] = course.of_the_day(page.entries, today)
        return [course.stars(scores.results(entry.address)) for entry in page.entries], suggested

    @kept_while(lambda self: (self.bench.catalogue.revision, self.bench.scores.revision))
    def _stops(self, page_title: str, family: Stop | None) -> list[Stop]:
        page, scores = self._pages[page_title], self.bench.scores
        entries = page.entries if family is None else family.variants
        groups = course.families(entries) if page.has_puzzles and family is None else [[entry] for entry in entries]
        return [
            Stop(
                _family_title(group),
                course.first_unsolved(group, scores),
                group,
                [course.stars(scores.results(entry.address)) for entry in group],
                _best_medals(group, scores),
            )
            for group in groups
        ]


def _best_medals(variants: Sequence[SceneEntry], scores: Scores) -> list[int]:
    won = [course.medals(scores, entry.address).values() for entry in variants]
    return [max(ranks) for ranks in zip(*won, strict=True)]


def _family_title(variants: Sequence[SceneEntry]) -> str:
    """Variants' titles end in their number, as in "Lever 1" and "00013:000"."""
    title = variants[0].title
    return title if len(variants) == 1 else title.rstrip("0123456789").rstrip(" :") or title


def _grid(count: int, width: float, height: float) -> tuple[int, int]:
    """The columns and the side of the largest cards that are all in sight, or else of the smallest."""
    gap, columns = px(_GAP_PX), 1

    def side(columns: int) -> float:
        return (width + gap) / columns - gap

    while side(columns + 1) >= px(_LEAST_CARD_PX) and (
        side(columns) > px(_MOST_CARD_PX) or math.ceil(count / columns) * (side(columns) + px(_CAPTION_PX + 6)) > height
    ):
        columns += 1
    return columns, max(int(side(columns)), 1)
