"""The window's fonts. A system font takes tens of megabytes, so one is loaded only when some text needs it."""

import ctypes
from pathlib import Path

import imgui_bundle
import numpy as np
from imgui_bundle import imgui

FONT_PX = 15.0
_ROBOTO_HEIGHT_EM = 1.17


class Fonts:
    """Roboto, regular and bold, with the icons and whatever else has been merged into both."""

    def __init__(self) -> None:
        folder, atlas = Path(imgui_bundle.__file__).parent / "assets" / "fonts", imgui.get_io().fonts
        self.regular, self.bold = self._both = [
            atlas.add_font_from_file_ttf(str(folder / "Roboto" / f"Roboto-{weight}.ttf"), FONT_PX)
            for weight in ("Regular", "Bold")
        ]
        self.needs_install = False  # Whether some text has been shown that no font of this system has.
        self._merged: set[Path] = set()
        self._sought = {"\ufffd"}  # Dear ImGui asks for this one by itself.
        self._used: set[tuple[imgui.ImFont, float]] = set()
        self._merge(folder / "Font_Awesome_6_Free-Solid-900.otf", FONT_PX - 2.5, least_advance_px=FONT_PX)

    def note_use(self) -> None:
        """Has `add_missing` look at the present font and size."""
        self._used.add((imgui.get_font(), imgui.get_font_size()))

    def add_missing(self) -> bool:
        """Call between frames. Returns whether the frame had a new character that its font lacked."""
        used, self._used = self._used, set()
        suspects = {each for font, size_px in used for each in _as_wide_as_fallback(font, size_px)} - self._sought
        self._sought |= suspects
        wanted = sorted(
            each for each in suspects if each.isprintable() and not self.regular.is_glyph_in_font(ord(each))
        )
        if not wanted:
            return False
        from ...renderers import text  # The window starts without Pillow.

        for face in dict.fromkeys(filter(None, map(text.face_with, wanted))):
            if face not in self._merged:
                # Dear ImGui sizes a face by its line's height, which in East Asian faces may be far more than an em.
                self._merge(face, FONT_PX * sum(text.font(face, 100).getmetrics()) / 100 / _ROBOTO_HEIGHT_EM)
        self.needs_install |= any(map(text.needs_install, wanted))
        return True

    def _merge(self, face: Path, size_px: float, *, least_advance_px: float = 0.0) -> None:
        self._merged.add(face)
        for font in self._both:
            config = imgui.ImFontConfig()
            config.merge_mode, config.dst_font, config.glyph_min_advance_x = True, font, least_advance_px
            imgui.get_io().fonts.add_font_from_file_ttf(str(face), size_px, config)


def _as_wide_as_fallback(font: imgui.ImFont, size_px: float) -> list[str]:
    """Of the characters drawn so far, those as wide as the mark for a missing one. Every missing one is among them."""
    baked = font.get_font_baked(size_px)
    advances = baked.index_advance_x
    if advances.empty():
        return []
    widths_px = np.asarray((ctypes.c_float * advances.size()).from_address(advances.data_address()))
    return list(map(chr, np.flatnonzero(widths_px == baked.fallback_advance_x).tolist()))
