"""Runs as CSV tables: `runs`, `steps`, and the scene's own, such as `poses` and `contacts`."""

import contextlib
import csv
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...core.abilities import Tabulates
from ...core.extras.words import texts_in
from ...core.learning import Curve
from ...core.run import Run
from ...core.scene import Scene
from ...core.system.files import replacing
from ...recordings.file.chunks import to_json
from ...recordings.file.summary import RunSummary
from ..read.extras import NUMBER_PREFIX, TEXT_PREFIX
from ..read.text import allow_long_cells

_MAX_CELL_NUMBERS = 64
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
# Of the steps, the runs, the curves, and a scene's own tables.
_OUR_HEADER = re.compile(
    rb"(run,scene,seed,agent,name,step,start_frame,end_frame,.*|run,scene,seed,agent,steps,frames,return,cost,.*"
    rb"|curve,[^,]+(,[^,]+)+|run,frame,.*)\r\n"
)


class _Ready(list[str]):
    """A column's cells, as they are to be written."""


class _Table:
    """Rows wait in a scratch file, because runs of another scene may still add columns."""

    def __init__(self, spool: IO[str]) -> None:
        self._spool = spool
        self._names: list[str] = []
        self._is_ragged = False

    def add(self, length: int, columns: Mapping[str, Any]) -> None:
        """A column is an array with `length` rows, or one value for all of them."""
        fresh = [name for name in columns if name not in self._names]
        self._is_ragged |= bool(self._names and fresh)
        self._names += fresh
        cells = [_cells(columns.get(name), length) for name in self._names]
        csv.writer(self._spool).writerows(zip(*cells, strict=True))

    def write(self, path: Path) -> None:
        self._spool.seek(0)
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(map(as_text, self._names))
            if self._is_ragged:
                allow_long_cells()
                writer.writerows(row + [""] * (len(self._names) - len(row)) for row in csv.reader(self._spool))
            else:
                file.writelines(self._spool)


def write_tables(
    path: Path, runs: Iterable[tuple[RunSummary, Run, Scene]], curves: Sequence[Curve], check: Callable[[Path], None]
) -> list[Path]:
    """Writes a folder of tables. If `path` ends in `.csv` it takes the steps, and the other tables go beside it.

    `check` raises for a file that must not be replaced. Then none is.
    """
    is_file = path.suffix.lower() == ".csv"
    check(path if is_file else path / "steps.csv")
    with contextlib.ExitStack() as stack:
        tables: dict[str, _Table] = {}

        def table(name: str) -> _Table:
            if name not in tables:
                spool = tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", newline="")  # noqa: SIM115
                tables[name] = _Table(stack.enter_context(spool))
            return tables[name]

        for summary, run, scene in runs:
            table("steps").add(len(run.steps), _step_columns(summary, run, scene))
            table("runs").add(1, summary.to_json())
            for name, columns in scene.tables(run).items() if isinstance(scene, Tabulates) else ():
                table(name).add(len(next(iter(columns.values()), ())), {"run": summary.number, **columns})
        for curve in curves:
            points = {"curve": curve.title, curve.x_name: np.array(curve.x), curve.y_name: np.array(curve.y)}
            table("curves").add(len(curve.x), points)
        if is_file:
            paths = [path.with_name(f"{path.stem}.{name}.csv") for name in tables]
            paths[:1] = [path][: len(paths)]
        else:
            path.mkdir(exist_ok=True)
            paths = [path / f"{name}.csv" for name in tables]
        for target in paths:
            check(target)
        for each, target in zip(tables.values(), paths, strict=True):
            each.write(stack.enter_context(replacing(target)))
    return paths


def is_export(path: Path) -> bool:
    """Whether a file starts as one of our tables does."""
    with path.open("rb") as file:
        return _OUR_HEADER.fullmatch(file.readline(2**16)) is not None


def as_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula. The apostrophe tells it not to."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) or text.lstrip().startswith("=") else text


def _step_columns(summary: RunSummary, run: Run, scene: Scene) -> dict[str, Any]:
    about = {"scene": summary.scene, "seed": summary.seed, "agent": _actors(run), "name": summary.name}
    return {"run": summary.number, **about, **step_columns(run, scene), **_extras_columns(run)}


def _actors(run: Run) -> _Ready:
    cells = {turn.agent: as_text(turn.agent) for turn in run.turns}
    return _Ready(cells[actor] for actor in run.actors)


def step_columns(run: Run, scene: Scene) -> dict[str, Any]:
    """An array for each of the columns that every step has."""
    info, count = scene.describe(), len(run.steps)
    width = int(np.prod(info.action_space.shape or ()))
    names = info.action_names if len(info.action_names) == width else [f"action_{at}" for at in range(width)]
    return {
        "step": np.arange(count),
        "start_frame": np.append(0, run.end_frames)[:count],
        "end_frame": run.end_frames,
        **dict(zip(names, run.actions.reshape(count, width).T, strict=True)),
        "reward": run.rewards,
        "cost": run.costs,
        "outcome": np.array([""] * (count - 1) + [run.outcome or ""])[:count],
    }


def _extras_columns(run: Run) -> dict[str, Any]:
    """Texts, numbers, and small arrays as JSON lists. A step that lacks one has an empty cell."""
    columns: dict[str, Any] = {}
    count = len(run.steps)
    for step, extras in run.extras.items():
        cells = {TEXT_PREFIX + name: as_text(text) for name, text in texts_in(extras).items()}
        for name, array in extras.items():
            if array.dtype.kind in "biuf" and array.size <= _MAX_CELL_NUMBERS:
                cells[NUMBER_PREFIX + name] = to_json(array * 1)  # Booleans become 0 and 1.
        for name, cell in cells.items() if step < count else ():
            if name not in columns:
                columns[name] = _Ready([""] * count)
            columns[name][step] = cell
    return columns


def _cells(column: Any, length: int) -> list[Any]:
    if isinstance(column, _Ready):
        return column
    if not isinstance(column, np.ndarray):
        value = to_json(column) if isinstance(column, list | dict) else column
        return [as_text(value) if isinstance(value, str) else value] * length
    if column.dtype.kind in "OSU":
        return [as_text(text) for text in column.astype(str).tolist()]
    # As float64, 0.1 in float32 would print as 0.10000000149011612.
    return column.astype(str).tolist() if column.dtype == np.float32 else column.tolist()
