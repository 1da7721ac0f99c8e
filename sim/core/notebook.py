"""The door from runs and recordings up to what shows them, for notebooks and scripts.

That code lies in `app`, which `sim` may not import, so it is found by name when it is called, as a simulator's kit is.
"""

import os
import pkgutil
from pathlib import Path
from typing import Any


def call(name: str, subject: object) -> Any:
    return pkgutil.resolve_name(f"playhead.app.operations.notebook:{name}")(subject)


def render(runs: Any, output: str | os.PathLike[str], **options: Any) -> Path:
    """Does what `playhead render` does, and returns the path that it wrote.

    Args:
        runs: A `Run`, a list of them, a recording, a file or an address.
        output: Its ending chooses the format, such as .mp4, .png, .pdf or .html.
        options: The command's, with _ for -. A list repeats one, `from_` is --from, and `ghost` may be a `Run`.
    """
    return pkgutil.resolve_name("playhead.app.cli.from_python:render")(runs, Path(output), options)
