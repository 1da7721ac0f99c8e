"""Runs and recordings in a notebook: the player, a table, and pandas' tables. sim/core/notebook.py calls these."""

import html
from collections.abc import Sequence
from typing import Any

from ....sim import registry
from ....sim.core.errors import MissingError, PlayheadError
from ....sim.core.extras.words import texts_in
from ....sim.core.progress import finish
from ....sim.core.run import Run
from ....sim.core.sharing.cleaner import Cleaner, for_sharing
from ....sim.core.system.packages import install_command
from ....sim.exchange.read.extras import NUMBER_PREFIX, TEXT_PREFIX
from ....sim.exchange.write.tables import step_columns
from ....sim.recordings.recording import Recording
from ....sim.recordings.resolving import judge_all
from ..replays.writing import FirstView, ReplayRun, making_page

_PLAYER_HEIGHT_PX = 640
_ROWS_AT_EACH_END = 15
_RUN_COLUMNS = ("run", "scene", "seed", "agent", "steps", "frames", "return", "cost", "outcome", "parent")
_OPTIONAL_COLUMNS = ("failure", "name")
_REMEDY = 'Write a part of it with `playhead.sim.render(run, "part.html", from_=0, to=5000)`.'


def run_html(run: Run) -> str:
    """Makes a run's player, in a frame of its own so that neither its styles nor its keys reach the notebook."""
    try:
        page = finish(making_page([ReplayRun("0", run)], FirstView(frame=0), _REMEDY))
    except PlayheadError as error:
        return f"<p>{html.escape(repr(run))}</p><p>{html.escape(Cleaner.of([run]).text(str(error)))}</p>"
    style = f"width: 100%; height: {_PLAYER_HEIGHT_PX}px; border: 0"
    start = f'<iframe title="Replay" sandbox="allow-scripts" style="{style}"'
    return f'<div>{start} srcdoc="{html.escape(page)}"></iframe></div>'


def recording_html(recording: Recording) -> str:
    """Makes a table of a recording's runs, and one of its curves. A long recording shows its first and last runs."""
    count, end = len(recording), _ROWS_AT_EACH_END
    numbers = range(count) if count <= 2 * end else [*range(end), *range(count - end, count)]
    lines, cleaner = _lines(recording, numbers)
    keys = [key for key in (*_RUN_COLUMNS, *_OPTIONAL_COLUMNS) if any(line.get(key) is not None for line in lines)]
    rows = [[line.get(key) for key in keys] for line in lines]
    if count > 2 * end:
        rows.insert(end, ["…"] * len(keys))
    shown = map(cleaner.curve, recording.curves[: 2 * end])
    curves = [(each.title, len(each.x), each.y[-1] if each.y else None) for each in shown]
    tables = _table(keys, rows) + _table(("curve", "points", "last value"), curves)
    return f"<div><p>{html.escape(repr(recording)[1:-1])}</p>{tables}</div>"


def _lines(recording: Recording, numbers: Sequence[int]) -> tuple[list[dict[str, Any]], Cleaner]:
    """Gives the runs' JSON lines, cleaned: a notebook stores what it shows, and is passed on."""
    summaries = [recording.summary(number) for number in numbers]
    cleaner = Cleaner(each.agent for each in summaries)
    return [cleaner.facts(each.to_json()) for each in summaries], cleaner


def _table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(_cell_text(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(row("td", cells) for cells in rows)
    # The classes keep MathJax from setting a name that holds dollar signs.
    start = '<table class="tex2jax_ignore mathjax_ignore">'
    return f"{start}<thead>{row('th', headings)}</thead><tbody>{body}</tbody></table>" if rows else ""


def _cell_text(cell: object) -> str:
    if cell is None:
        return ""
    return f"{cell:.4g}" if isinstance(cell, float) else str(cell)


def run_table(run: Run) -> Any:
    """Makes a pandas table of a run's steps, as the CSV export does. An extra of several numbers stays an array."""
    pandas = _pandas()
    run = for_sharing(run)
    table = pandas.DataFrame(step_columns(run, registry.build(run.spec)) | {"agent": run.actors})
    columns: dict[str, list[Any]] = {}
    for step, extras in run.extras.items():
        if step >= len(table):
            continue
        cells: dict[str, Any] = {TEXT_PREFIX + name: text for name, text in texts_in(extras).items()}
        for name, array in extras.items():
            if array.dtype.kind != "U":
                cells[NUMBER_PREFIX + name] = array.item() if array.size == 1 else array.copy()
        for name, cell in cells.items():
            if name not in columns:
                columns[name] = [None] * len(table)
            columns[name][step] = cell
    return table.assign(**{name: pandas.Series(cells) for name, cells in columns.items()})


def recording_table(recording: Recording) -> Any:
    """Makes a pandas table of a recording's runs, with the keys of `playhead inspect --json` as its columns."""
    pandas = _pandas()
    recording.apply(judge_all(recording.unresolved(with_failures=False)))
    lines, _ = _lines(recording, range(len(recording)))
    keys = dict.fromkeys([*_RUN_COLUMNS, *_OPTIONAL_COLUMNS, *(key for line in lines for key in line)])
    # As floats, whole numbers with gaps would print as 3.0, and a large seed would change.
    kinds = {"seed": "UInt64", "parent": "Int64", "branch_frame": "Int64", "return": float, "cost": float}
    return pandas.DataFrame(
        {key: pandas.Series([line.get(key) for line in lines], dtype=kinds.get(key)) for key in keys}
    )


def _pandas() -> Any:
    try:
        import pandas
    except ImportError as error:
        raise MissingError(f"to_dataframe needs pandas. Run `{install_command('pandas')}`.") from error
    return pandas
