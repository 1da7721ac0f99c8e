"""What differs between Linux, macOS and Windows, in keys, commands, dialogs, fonts and remedies."""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

IS_LINUX, IS_MAC, IS_WINDOWS = (sys.platform == name for name in ("linux", "darwin", "win32"))
GL_REMEDY = (
    "Install Mesa (on Debian or Ubuntu: sudo apt install libgl1 libegl1 libgl1-mesa-dri)."
    if IS_LINUX
    else "Update the graphics driver to one with OpenGL 3.3."
)
FONT_REMEDY = {
    "darwin": "Install one with Font Book, or with: brew install --cask font-noto-sans-cjk",
    "win32": "Add the language's supplemental fonts, under Settings > System > Optional features.",
}.get(sys.platform, "Install Noto Sans CJK (on Debian or Ubuntu: sudo apt install fonts-noto-cjk).")

# How the file names of good sans-serif faces for Chinese, Japanese and Korean start, on any system.
_BEST_FONTS = ("notosanscjk", "sourcehansans", "msyh", "malgun", "yugoth", "hiragino sans", "applesdgothic", "wqy")
_LINUX_DIALOG_PROGRAMS = ("zenity", "kdialog", "matedialog", "qarma")
_MAC_KEYS = {"Ctrl": "Cmd", "Alt": "Option", "Enter": "Return"}
_MAC_KEYS |= {"Home": "Fn+Left", "End": "Fn+Right", "PageUp": "Fn+Up", "PageDown": "Fn+Down"}


def shortcut(keys: str) -> str:
    """The chord to bind on this system. A Mac's delete key sends Backspace, so Backspace's job moves there."""
    return keys.replace("Backspace", "Ctrl+R") if IS_MAC else keys


def key_names(text: str) -> str:
    """A chord or a hint of ours, with the keys named as this keyboard has them."""
    return re.sub(r"\w+", lambda word: _MAC_KEYS.get(word[0], word[0]), shortcut(text)) if IS_MAC else text


def shell_line(words: list[str]) -> str:
    """A command's words as one line, quoted for this system's shell."""
    return subprocess.list2cmdline(words) if IS_WINDOWS else shlex.join(words)


def shell_word(word: str) -> str:
    """One word of a command, quoted for this system's shell."""
    return shell_line([word])


def has_file_dialog() -> bool:
    """Whether the system has a file dialog of its own. Linux needs a program for it."""
    return not IS_LINUX or any(map(shutil.which, _LINUX_DIALOG_PROGRAMS))


def file_dialog_start(folder: Path, name: str) -> str:
    """The path at which the system's file dialog is to open.

    Windows' dialog rejects a `/`, and that of macOS would take a whole path as the file's name.
    """
    return name if IS_MAC and name else f"{str(folder).rstrip(os.sep)}{os.sep}{name}"


@functools.cache
def font_files() -> list[Path]:
    """Every installed font, those best for East Asian text first."""
    home, variable = Path(os.path.expanduser("~")), os.environ.get  # noqa: PTH111 - `Path.home` raises with no home.
    if IS_WINDOWS:
        folders = [Path(variable("WINDIR", "C:/Windows"), "Fonts")]
        folders += [Path(variable("LOCALAPPDATA", home), "Microsoft/Windows/Fonts")]
    elif IS_MAC:
        folders = [Path(root, "Library/Fonts") for root in ("/System", "/", home)]
    else:
        shared = (variable("XDG_DATA_DIRS") or "/usr/local/share:/usr/share").split(":")
        folders = [Path(root, "fonts") for root in (variable("XDG_DATA_HOME") or home / ".local/share", *shared)]
        folders += [home / ".fonts"]

    def rank(path: Path) -> tuple[object, ...]:
        """A key that sorts the best fonts for East Asian text first."""
        name = path.stem.lower()
        return [not name.startswith(start) for start in _BEST_FONTS], "regular" not in name, len(name), path

    found = (Path(parent, name) for folder in folders for parent, _, names in os.walk(folder) for name in names)
    fonts = (path for path in found if path.suffix.lower() in (".ttf", ".ttc", ".otf", ".otc"))
    return sorted((path for path in fonts if path.stem != "LastResort"), key=rank)  # That one draws only boxes.
