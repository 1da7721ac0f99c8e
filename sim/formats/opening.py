"""Opening any file or folder as a recording."""

import os
from pathlib import Path

from ..core.errors import InputError
from .recording import Recording


def open_file(path: str | os.PathLike[str], *, address: str = "", missing_ok: bool = False) -> Recording:
    """Opens a recording, a trajectory file or a folder of them."""
    path = Path(path)
    if not path.exists() and not missing_ok:
        raise InputError(f"There is no file {path}. Check the path.")
    return Recording.open(path, missing_ok=missing_ok)
