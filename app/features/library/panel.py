"""The library: every scene as a card, with search and filters. It fills the window until a scene is open."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from imgui_bundle import imgui

from ....sim import registry
from ....sim.core.simulator import Download, SceneEntry, Simulator
from ...plugin import Command, Context, Kit, Panel
from ...plugin.kit import kits
from ...ui import widgets
from ...ui.theme import px, theme
from ...ui.widgets import Point
from .cards import download_ui, picture_ui

BUILT_IN = "Built in"
_COLLECTIONS = ("All collections", BUILT_IN, "Official", "Yours")
_STATES = ("Solved or not", "Unsolved", "Solved")


@dataclass(frozen=True)
class Card:
    """One scene, or a family of them that opens at its first unsolved one."""

    entry: SceneEntry
    count: int
    solved_count: int


@dataclass(frozen=True)
class Shelf:
    """Extra shelves come last, so that the first screen shows every simulator."""

    title: str
    description: str
    cards: Sequence[Card]
    download: Download | None = None
    new_scene: Command | None = None
    is_extra: bool = False


class LibraryPanel(Panel):
    id = "library"
    title = "Library"
    needs_scene = False

    def __init__(self, ctx: Context) -> None:
        super().__init__(ctx)
        self._search = ""
        self._chosen = {"simulator": 0, "collection": 0, "state": 0, "tag": 0}  # In each filter; 0 is "all".
        self._shows_variants = False
        self._unfolded: set[str] = set()
        self._key: Hashable = None
        self._shelves: list[Shelf] = []
        self._tags: list[str] = []

    @property
    def _is_filtered(self) -> bool:
        return any((*self._chosen.values(), self._shows_variants))

    def ui(self) -> None:
        if imgui.get_frame_count() == 1:  # Loading every simulator need not hold up the window.
            return
        is_home = not self.viewer.has_scene
        self._filters_ui(is_home)
        self._refresh()
        imgui.begin_child("cards")
        for shelf in self._shelves:
            imgui.push_id(shelf.title)
            self._shelf_ui(shelf, is_home)
            imgui.pop_id()
        if not self._shelves:
            widgets.faint("No scene matches. Change the search or the filters.")
        imgui.end_child()

    def _filters_ui(self, is_home: bool) -> None:
        imgui.set_next_item_width(px(280) if is_home else -px(38))
        _, self._search = imgui.input_text_with_hint("##Search scenes", "Search", self._search)
        imgui.same_line()
        if not is_home and widgets.button(
            f"{widgets.icon('filter')}###Filters", "Filters", is_primary=self._is_filtered
        ):
            imgui.open_popup("filters")
        if not is_home and not imgui.begin_popup("filters"):
            return
        titles = ["All simulators", *(each.title for each in registry.simulators().values())]
        filters = {"simulator": titles, "collection": _COLLECTIONS, "tag": ["Any kind", *self._tags], "state": _STATES}
        for name, options in filters.items():
            self._chosen[name] = widgets.combo(name, options, self._chosen[name], px(150))
            if is_home:
                widgets.flow("All collections, or so")  # About as wide as the next box.
        _, self._shows_variants = imgui.checkbox("Every variant", self._shows_variants)
        if not is_home:
            imgui.end_popup()

    def _shelf_ui(self, shelf: Shelf, is_home: bool) -> None:
        cards, download = shelf.cards, shelf.download
        imgui.spacing()
        with widgets.font(19.0 if is_home else 15.0, bold=True):
            imgui.text_unformatted(shelf.title)
        if is_home:
            imgui.same_line(0, px(12))
            imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + px(3))
            imgui.text_disabled(widgets.shortened(shelf.description, imgui.get_content_region_avail().x))
        gap, room = px(12 if is_home else 8), imgui.get_window_width() - imgui.get_style().scrollbar_size - px(2)
        # At home, three shelves fill the window's height.
        least_width = min(max(imgui.get_window_height() / 3 - px(105), px(116)), px(220)) if is_home else px(104)
        columns = max(int((room + gap) // (least_width + gap)), 1)
        width = int((room - gap * (columns - 1)) / columns)
        size = (width, int(width * 0.86) + px(44))
        row_height = size[1] + imgui.get_style().item_spacing.y
        # A long shelf starts folded, so that every simulator is in sight.
        folded_count = columns * (1 if is_home else 2)
        is_foldable = len(cards) > folded_count and not self._is_filtered and not self._search
        is_folded = is_foldable and shelf.title not in self._unfolded
        cards = cards[:folded_count] if is_folded else cards
        for row in widgets.visible_rows(-(-len(cards) // columns), row_height):
            for column, card in enumerate(cards[row * columns : (row + 1) * columns]):
                if column:
                    imgui.same_line(0, gap)
                self._card_ui(card, size)
        if is_foldable:
            text = f"{widgets.icon('chevron-down')}  All {len(shelf.cards)}" if is_folded else "Fewer"
            if widgets.button(f"{text}###Fold {shelf.title}"):
                self._unfolded ^= {shelf.title}
        if shelf.new_scene is not None:
            widgets.flow(f"      {shelf.new_scene.title}")
            self.ctx.button(shelf.new_scene.id, shelf.new_scene.title)
        if download is not None:
            widgets.flow(f"      Get the {download.title}")
            download_ui(self.ctx, download)

    def _card_ui(self, card: Card, size: Point) -> None:
        entry, colors, corner = card.entry, theme.colors, imgui.get_cursor_screen_pos()
        picture, canvas = (size[0], size[1] - px(44)), imgui.get_window_draw_list()
        is_open = self.viewer.has_scene and self.viewer.run.spec.address == entry.address
        picture_ui(self.ctx, entry, picture, caption_height=px(44), is_lit=is_open)
        low, high = (corner.x, corner.y), (corner.x + picture[0], corner.y + picture[1])
        title_width = size[0]
        if card.solved_count == card.count:
            title_width -= px(20)
            canvas.add_text((high[0] - px(16), high[1] + px(5)), widgets.packed(colors.good), widgets.icon("check"))
        title = widgets.shortened(entry.title, title_width)
        canvas.add_text((low[0], high[1] + px(5)), widgets.packed(colors.text), title)
        detail = (
            []
            if card.count == 1
            else [f"{card.solved_count} of {card.count} solved" if card.solved_count else f"{card.count} variants"]
        )
        with widgets.font(12.5):
            text = widgets.shortened(
                " · ".join([*detail, *entry.tags[: not card.solved_count]]) or entry.collection, size[0]
            )
            canvas.add_text((low[0], high[1] + px(23)), widgets.packed(colors.faint), text)

    def _refresh(self) -> None:
        catalogue, scores = self.bench.catalogue, self.bench.scores
        filters = (self._search, *self._chosen.values(), self._shows_variants)
        if (key := (filters, catalogue.revision, scores.revision)) == self._key:
            return
        self._key, self._shelves = key, []
        self._tags = list(dict.fromkeys(tag for entry in catalogue.entries() for tag in entry.tags))
        self._chosen["tag"] = min(self._chosen["tag"], len(self._tags))
        for number, simulator in enumerate(registry.simulators().values(), 1):
            if self._chosen["simulator"] in (0, number):
                self._shelves += self._shelves_of(simulator)
        self._shelves.sort(key=lambda shelf: shelf.is_extra)

    def _shelves_of(self, simulator: Simulator) -> Iterator[Shelf]:
        by_collection: dict[str, list[Card]] = {}
        for card in self._cards(self.bench.catalogue.entries(simulator.name)):
            by_collection.setdefault(card.entry.collection, []).append(card)
        download = simulator.download()
        if download is not None and not download.is_installed() and not self._search:
            by_collection.setdefault(BUILT_IN, [])
        else:
            download = None
        new_scene = kits().get(simulator.name, Kit()).new_scene
        for collection, cards in by_collection.items():
            if collection == BUILT_IN:
                yield Shelf(simulator.title, simulator.description, cards, download, new_scene)
            elif collection == simulator.title:  # Its scenes are another project's, and follow our own.
                yield Shelf(simulator.title, simulator.description, cards, new_scene=new_scene, is_extra=True)
            else:
                yield Shelf(f"{simulator.title}: {collection.lower()}", "", cards, is_extra=True)

    def _cards(self, entries: Sequence[SceneEntry]) -> list[Card]:
        is_solved, words = self.bench.scores.is_solved, self._search.casefold().split()
        if self._chosen["collection"]:
            entries = [entry for entry in entries if entry.collection == _COLLECTIONS[self._chosen["collection"]]]
        if self._chosen["tag"]:
            entries = [entry for entry in entries if self._tags[self._chosen["tag"] - 1] in entry.tags]
        if self._chosen["state"]:
            entries = [
                entry for entry in entries if is_solved(entry.address) == (_STATES[self._chosen["state"]] == "Solved")
            ]
        for word in words:
            entries = [e for e in entries if word in f"{e.address} {e.title} {e.description} {e.tags}".casefold()]
        families: dict[str, list[SceneEntry]] = {}
        for entry in entries:
            families.setdefault("" if self._shows_variants else entry.family, []).append(entry)
        cards = []
        for entry in entries:
            family = families["" if self._shows_variants else entry.family]
            if self._shows_variants or not entry.family:
                cards.append(Card(entry, 1, is_solved(entry.address)))
            elif entry is family[0]:
                unsolved = [each for each in family if not is_solved(each.address)]
                cards.append(Card((unsolved or family)[0], len(family), len(family) - len(unsolved)))
        return cards
