"""The user's settings, kept as versioned JSON in their data folder."""

import contextlib
import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path

from ...sim.core.errors import InputError
from ...sim.core.system.files import check_format, read_document, write_text
from ...sim.core.system.folders import data_dir

FORMAT = "playhead-settings"
VERSION = 1
SCALES = (0.75, 0.9, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0)
MAX_RECENT_FILES = 10


@dataclass
class Settings:
    """`scale` multiplies the screen's own. `layout` is Dear ImGui's text. `flags` are small choices, by name."""

    is_dark: bool = True
    scale: float = 1.0
    colour_blind: bool = False
    layout: str = ""
    closed_panels: list[str] = field(default_factory=list)
    recent_files: list[str] = field(default_factory=list)
    flags: dict[str, bool] = field(default_factory=dict)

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


def save_settings(settings: Settings) -> None:
    """Writes only if something has changed, so an idle window never undoes another one's changes."""
    document = {"format": FORMAT, "version": VERSION, **dataclasses.asdict(settings)}
    if (text := json.dumps(document, indent=2) + "\n") != settings.saved_text:
        write_text(settings_path(), text)
        settings.saved_text = text


def _parse(path: Path) -> Settings:
    document = read_document(path)
    check_format(document, FORMAT, VERSION, path)
    settings = Settings()
    for name, default in dataclasses.asdict(settings).items():
        value = document.get(name, default)
        if type(value) is int and name == "scale":
            value = float(min(value, 99))
        is_text_list = not isinstance(value, list) or all(isinstance(item, str) for item in value)
        if type(value) is not type(default) or not is_text_list:
            raise InputError(f'{path}: "{name}" has the wrong type.')
        setattr(settings, name, value)
    if not SCALES[0] <= settings.scale <= SCALES[-1]:
        raise InputError(f'{path}: "scale" must be from {SCALES[0]} to {SCALES[-1]}.')
    return settings
