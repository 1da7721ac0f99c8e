"""Where a page's text goes, for pixels and vectors alike."""

from ..sim.core.drawing.projection import Box
from ..sim.film.page import FilledPolygon, Page, Text
from .text import block_size_px, shortened


def set_text(text: Text) -> tuple[str, Box]:
    """A page's text, cut to its room, and the box of it and its padding."""
    font_px, pad_x = round(text.font_px), text.padding_px[0]
    shown = shortened(text.text, font_px, text.room_px - 2 * pad_x, text.is_bold)
    width, height = block_size_px(shown, font_px, text.is_bold)[0] + 2 * pad_x, text.height_px
    x, y = round(text.at[0] - text.pivot[0] * width), round(text.at[1] - text.pivot[1] * height)
    return shown, Box(x, y, width, height)


def covered_by(page: Page) -> list[Box]:
    """Where the page's items hide its drawing."""
    solid = (item for item in page.items if not isinstance(item, FilledPolygon))
    return [set_text(item)[1] if isinstance(item, Text) else item.box for item in solid]
