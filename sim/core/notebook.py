"""The one door from runs and recordings up to the operations that show them, for notebooks and scripts.

Each import waits for its call, so that `import playhead.sim` loads no renderer.
"""

import os
from pathlib import Path
from typing import Any


def render(runs: Any, output: str | os.PathLike[str], **options: Any) -> Path:
    """Does what `playhead render` does, and returns the path that it wrote.

    Args:
        runs: A `Run`, a list of them, a recording, a file or an address.
        output: Its ending chooses the format, such as .mp4, .png, .pdf or .html.
        options: The command's, with _ for -. A list repeats one, `from_` is --from, and `ghost` may be a `Run`.
    """
    from ...app.operations.notebooks import calls

    return calls.render_from_python(runs, Path(output), options)


def run_html(run: Any) -> str:
    """Makes the player that a notebook shows for a run."""
    return _showing().run_html(run)


def run_table(run: Any) -> Any:
    """Makes a pandas table with a row for each step of a run."""
    return _showing().run_table(run)


def recording_html(recording: Any) -> str:
    """Makes the tables that a notebook shows for a recording."""
    return _showing().recording_html(recording)


def recording_table(recording: Any) -> Any:
    """Makes a pandas table with a row for each run of a recording."""
    return _showing().recording_table(recording)


def _showing():  # noqa: ANN202 (With no annotation, the type checker knows the module's functions.)
    """The module that makes a notebook's views, imported on first use."""
    from ...app.operations.notebooks import showing

    return showing
