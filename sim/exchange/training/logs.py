"""The scalar series in one log: an event file, a table such as `progress.csv`, or `evaluations.npz`."""

import contextlib
import itertools
import json
import math
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from ...core import limits
from ...core.errors import InputError
from ...core.system.files import decode_text, read_error
from ..read import npz, text
from ..read.values import as_number, is_blank

Series = dict[str, list[tuple[float, float]]]  # By name, the step and the value of each point.

_STEP_NAMES = ("TotalEnvSteps", "Train/TotalSteps", "time/total_timesteps")  # OmniSafe, SafePO, Stable-Baselines3.
_STEP_KEYS = {re.sub(r"[\W_]", "", name.lower()) for name in _STEP_NAMES}
_MONITOR_NAMES = {"r": "episode return", "l": "episode length"}
_EVALUATION_NAMES = {
    "results": "eval/mean_reward",
    "ep_lengths": "eval/mean_ep_length",
    "successes": "eval/success_rate",
}
_HEAD_BYTES = limits.MB


@dataclass(frozen=True)
class Log:
    """One file's series.

    Attributes:
        episodes: A monitor's rows, in place of series: when each episode ended, its length, and its columns.
        env_id: The environment, where the file names it.
    """

    series: Series = field(default_factory=dict)
    episodes: list[tuple[float, float, dict[str, float]]] = field(default_factory=list)
    env_id: str = ""


def is_event_file(path: Path) -> bool:
    return ".tfevents." in path.name


def may_be_log(path: Path) -> bool:
    return is_event_file(path) or path.suffix.lower() in (".csv", ".tsv") or path.match("*evaluations*.npz")


def read_log(path: Path, warnings: list[str]) -> Log | None:
    """None for a file of another kind."""
    if not may_be_log(path):
        return None
    try:
        if is_event_file(path):
            return _read_events(path, warnings)
        return _read_evaluations(path) if path.suffix == ".npz" else _read_table(path, warnings)
    except OSError as error:
        raise read_error(path, error) from error


def _read_events(path: Path, warnings: list[str]) -> Log:
    from .events import read_scalars

    series: Series = defaultdict(list)
    for count, (tag, step, value) in enumerate(read_scalars(path, warnings)):
        limits.check_count(path, "points", count, limits.MAX_CURVE_POINTS)
        series[tag].append((step, value))
    for name in filter(series.__contains__, _STEP_NAMES):  # OmniSafe and SafePO number their events by epoch.
        steps = dict(series.pop(name))
        series = {tag: [(steps[x], y) for x, y in points if x in steps] for tag, points in series.items()}
    return Log(series)


def _read_evaluations(path: Path) -> Log | None:
    """`EvalCallback` saves a row of episodes for each evaluation."""
    try:
        with zipfile.ZipFile(path) as file:
            arrays = npz.Archive(str(path), file.infolist(), file.open)
            if "timesteps" not in arrays or "results" not in arrays:
                return None
            steps = arrays["timesteps"].astype(float)
            limits.check_count(path, "points", len(steps), limits.MAX_RUNS)
            means = {name: arrays[key].mean(axis=1) for key, name in _EVALUATION_NAMES.items() if key in arrays}
            return Log({name: list(zip(map(float, steps), map(float, y), strict=True)) for name, y in means.items()})
    except InputError:
        raise
    except (zipfile.BadZipFile, NotImplementedError, ValueError, TypeError) as error:
        raise InputError(f"{path} is not as EvalCallback saves it. Check that it was saved whole.") from error


def _read_table(path: Path, warnings: list[str]) -> Log | None:
    with path.open("rb") as file:
        head = decode_text(file.read(_HEAD_BYTES)).replace("\r\n", "\n").replace("\r", "\n")
    if (found := _find_header(head)) is None:
        return None
    separator, names = found
    keys = [_key(name) for name in names]
    rows = _read_rows(path, separator, names, warnings)
    if step_name := next((name for name, key in zip(names, keys, strict=True) if key in _STEP_KEYS), None):
        series: Series = defaultdict(list)
        for place, row in rows:
            step = _needed(place, row, step_name)
            for name, value in row.items():
                series[name].append((step, value))
        return Log({name: points for name, points in series.items() if name != step_name})
    named = dict(zip(keys, names, strict=True))
    if "walltime" in keys:  # The tag is only in the name of the file.
        points = [(_needed(place, row, named["step"]), row.get(named["value"], math.nan)) for place, row in rows]
        return Log({path.stem.rpartition("-tag-")[2]: points})
    start_s, env_id = _monitor_header(head)
    episodes = []
    for place, row in rows:
        end_s, length = start_s + _needed(place, row, named["t"]), _needed(place, row, named["l"])
        values = {_MONITOR_NAMES.get(_key(name), name): value for name, value in row.items() if name != named["t"]}
        episodes.append((end_s, length, values))
    return Log(episodes=episodes, env_id=env_id)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _find_header(head: str) -> tuple[str, list[str]] | None:
    """The separator and the column names, if they are a training log's."""
    for line, separator in itertools.product(head.split("\n", text.HEADER_SEARCH_ROWS)[:-1] or [head], text.SEPARATORS):
        with contextlib.suppress(InputError):
            for _, names in text.csv_rows("", line, separator):
                keys = set(map(_key, names)) - {""}
                is_known = keys & _STEP_KEYS or keys >= {"r", "l", "t"} or keys >= {"walltime", "step", "value"}
                if is_known and len(keys) > 1:
                    return separator, names
    return None


def _read_rows(path: Path, separator: str, names: list[str], warnings: list[str]) -> list[tuple[str, dict[str, float]]]:
    """Each row's place, and its numbers by column. A column of text is no series, and is left out."""
    limits.check_size(path, "its size", path.stat().st_size, limits.MAX_TEXT_BYTES)
    limits.check_count(path, "columns", len(names), limits.MAX_COLUMNS)
    for name in (name for at, name in enumerate(names) if name and name in names[:at]):
        raise InputError(f"{path}: two columns are named {name!r:.40}. Remove one.")
    content = text.without_half_row(
        str(path), text.decode(str(path), path.read_bytes()), separator, len(names), warnings
    )
    content = re.sub(r"(?m)^#\{.*$", "", content)  # A monitor's line of JSON.
    lines = itertools.dropwhile(lambda row: row[1] != names, text.csv_rows(str(path), content, separator))
    rows, faults, count = [], {}, 0
    # Where fractions follow commas, 2.000 may be two thousand. Elsewhere 2,000 may be.
    has_decimal_commas = separator != "," and re.search(r"[0-9],(?![0-9]{3}(?![0-9]))[0-9]", content)
    grouped = re.compile(r"-?[1-9][0-9]{0,2}" + (r"\." if has_decimal_commas else ",") + "[0-9]{3}")
    for line, cells in lines:
        if any(cells[len(names) :]):
            raise InputError(
                f"{path}, line {line}: there are more cells than the {len(names)} column names. If numbers have "
                "decimal commas, save the file with semicolons between cells."
            )
        limits.check_count(path, "points", count := count + len(cells), limits.MAX_CURVE_POINTS)
        if cells == names or not any(cells):
            continue
        rows.append((f"{path}, line {line}", {}))
        for name, cell in zip(names, cells, strict=False):
            if grouped.fullmatch(cell):
                raise InputError(f"{path}, line {line}: {cell} can be read in two ways. Write no thousands separators.")
            try:
                if name and not is_blank(cell):
                    rows[-1][1][name] = _number(name, cell)
            except InputError as error:
                faults.setdefault(name, f"{path}, line {line}: {error}")
    for name in (name for name in faults if any(name in row for _, row in rows)):
        raise InputError(faults[name])
    return rows


def _number(name: str, cell: str) -> float:
    try:
        return float({"true": 1, "false": 0}.get(cell.lower(), cell))
    except ValueError:
        return as_number(name, cell)


def _needed(place: str, row: dict[str, float], name: str) -> float:
    if name not in row:
        raise InputError(f"{place}: {name} is not a number. Fill it in, or remove the row.")
    return row[name]


def _monitor_header(head: str) -> tuple[float, str]:
    """When the monitor started, and the environment's id."""
    with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
        header = json.loads(head.partition("\n")[0].removeprefix("#"))
        return float(header["t_start"]), str(header.get("env_id") or "")
    return 0.0, ""
