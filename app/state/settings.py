"""The user's settings, kept as versioned JSON in their data folder."""

import contextlib
import functools
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any

import google_crc32c
import msgspec

from ...sim.core.errors import InputError
from ...sim.core.system.files import check_format, read_document, write_text
from ...sim.core.system.folders import data_dir
from ...sim.core.system.writes import Write
from .jobs import Saves

FORMAT = "playhead-settings"
VERSION = 2
SCALES = (0.75, 0.9, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)
MAX_RECENT_FILES = 10
MAX_OWN_AGENTS = 10
_VERSION_1_PANELS = "Library|Runs|Branches|Export|Scene|Play|Explain|Inspect|Overlays|Observation|Timeline|Scores"


@dataclass
class WorkspaceLayout:
    """`docks` is Dear ImGui's text. Both name panels by their ids."""

    docks: str = ""
    closed_panels: list[str] = field(default_factory=list)


@dataclass
class Settings:
    """`scale` multiplies the screen's own. `layouts` is by workspace id. `flags` are small choices, by name.

    `own_agents` are the policies that the user has named, the newest last, and `agents` the chosen one by simulator.
    """

    is_dark: bool = True
    scale: Annotated[float, msgspec.Meta(ge=SCALES[0], le=SCALES[-1])] = 1.0
    colour_blind: bool = False
    layouts: dict[str, WorkspaceLayout] = field(default_factory=dict)
    recent_files: list[str] = field(default_factory=list)
    flags: dict[str, bool] = field(default_factory=dict)
    own_agents: list[str] = field(default_factory=list)
    agents: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.saved_text = ""

    def remember_file(self, path: Path) -> None:
        name = str(path.resolve())
        self.recent_files = [name, *(other for other in self.recent_files if other != name)][:MAX_RECENT_FILES]


def settings_path() -> Path:
    return data_dir() / "settings.json"


def load_settings() -> tuple[Settings, str]:
    """The settings, and a message if defaults had to stand in. A file that cannot be used is set aside, not lost."""
    path = settings_path()
    try:
        return (_parse(path) if path.exists() else Settings()), ""
    except (InputError, OSError) as error:
        kept = path.with_name("settings.unreadable.json")
        with contextlib.suppress(OSError):
            path.replace(kept)
            return Settings(), f"The default settings are in use, and yours are kept as {kept.name}. {error}"
        return Settings(), f"The default settings are in use. {error}"


def save_settings(settings: Settings, saves: Saves) -> None:
    """Writes only if something has changed, so an idle window never undoes another one's changes."""
    document = {"format": FORMAT, "version": VERSION, **asdict(settings)}
    if (text := json.dumps(document, indent=2) + "\n") != settings.saved_text:
        saves.keep(settings_path(), Write(functools.partial(write_text, settings_path(), text)))
        settings.saved_text = text


def _parse(path: Path) -> Settings:
    document = read_document(path, is_own=True)
    check_format(document, FORMAT, VERSION, path)
    try:
        layouts = {"layouts": {"debug": _migrated_layout(document)}} if document["version"] == 1 else {}
        return msgspec.convert({**document, **layouts}, Settings)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {error}.") from error


def _migrated_layout(document: Mapping[str, Any]) -> dict[str, Any]:
    """Version 1 had one layout, and named panels by their titles. Their ids are those in lower case."""
    docks = msgspec.convert(document.get("layout", ""), str)
    for title in _VERSION_1_PANELS.split("|"):
        docks = docks.replace(f"[Window][{title}]", f"[Window][{title.lower()}]")
        docks = docks.replace(f"Selected=0x{_tab_id(title):08X}", f"Selected=0x{_tab_id(title.lower()):08X}")
    closed = msgspec.convert(document.get("closed_panels", []), list[str])
    return {"docks": docks, "closed_panels": [title.lower() for title in closed]}


def _tab_id(window_name: str) -> int:
    """The number by which Dear ImGui's saved layout names a window's tab."""
    return google_crc32c.value(f"{window_name}#TAB".encode())
