"""The user's folders. `PLAYHEAD_HOME` moves all of them. Nothing here creates a folder."""

import os
from pathlib import Path

import platformdirs


def data_dir() -> Path:
    """The folder for what cannot be made again: progress, puzzles, settings, autosaves, and downloaded tasks."""
    home = os.environ.get("PLAYHEAD_HOME")
    return Path(home) if home else platformdirs.user_data_path("playhead", appauthor=False)


def cache_dir() -> Path:
    """The folder for what can be computed again: outcome tables and solution maps."""
    home = os.environ.get("PLAYHEAD_HOME")
    return Path(home) / "cache" if home else platformdirs.user_cache_path("playhead", appauthor=False)
