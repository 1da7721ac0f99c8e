"""A mark at the end of each picture, video and replay that we write, by which a later command knows it as ours.

Players skip it. Editors drop it when they save, so a file that someone has worked on no longer counts as ours.
"""

import os
import struct
import zlib
from pathlib import Path

_MARK = b"Made by Playhead"
_PNG_TEXT = b"tEXtComment\0" + _MARK
# For each ending: how many of the file's last bytes must stay last, and the mark as that format wraps it.
_STAMPS = {
    ".png": (12, struct.pack(">I", len(_PNG_TEXT) - 4) + _PNG_TEXT + struct.pack(">I", zlib.crc32(_PNG_TEXT))),
    ".gif": (1, b"\x21\xfe" + bytes([len(_MARK)]) + _MARK + b"\0"),  # A comment extension.
    ".webp": (0, b"PLHD" + struct.pack("<I", len(_MARK)) + _MARK),  # A chunk of our own.
    ".mp4": (0, struct.pack(">I", 8 + len(_MARK)) + b"free" + _MARK),
    ".webm": (0, b"\xec" + bytes([0x80 | len(_MARK)]) + _MARK),  # A Void element.
    ".svg": (0, b"\n<!-- " + _MARK + b" -->\n"),
    ".html": (0, b"<!-- " + _MARK + b" -->\n"),
    ".pdf": (6, b"%" + _MARK + b"\n"),  # A comment before the closing %%EOF.
}


def stamp(path: Path) -> None:
    """Adds our mark near the end of a finished file, in the way that its format allows."""
    kept, mark = _STAMPS[path.suffix.lower()]
    with path.open("r+b") as file:
        start = file.seek(-kept, os.SEEK_END)
        trailer = file.read()
        file.seek(start)
        file.write(mark + trailer)
        if path.suffix.lower() == ".webp":  # RIFF gives its own size.
            file.seek(4)
            file.write(struct.pack("<I", start + len(mark) - 8))


def is_stamped(path: Path) -> bool:
    """Whether a file ends with our mark."""
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 64, 0))
        return _MARK in file.read()
