"""The scalar series in one log: an event file, a table such as `progress.csv`, or `evaluations.npz`."""

import array
import contextlib
import itertools
import re
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core import limits
from ...core.columns import Array
from ...core.errors import InputError
from ...core.system.files import decode_text, read_error
from ...policies.provenance.places import monitor_fact
from ..read import npz, text
from .series import LoggedSeries
from .tables import Column, Table, listed, read_table

# What each library calls the return, in training and in its own evaluations, and the cost that goes with it.
TRAINING_RETURNS = {
    "Metrics/EpRet": "Metrics/EpCost",  # OmniSafe and SafePO.
    "rollout/ep_rew_mean": "",  # Stable-Baselines3.
    "Environment/Cumulative Reward": "",  # ML-Agents.
    "charts/episodic_return": "",  # CleanRL.
    "AverageEpRet": "AverageEpCost",  # Safety Starter Agents.
    "train/reward": "train/cost",  # FSRL.
    "episode return": "cost",  # A monitor.
}
EVALUATION_RETURNS = {"eval/mean_reward": "", "Metrics/TestEpRet": "Metrics/TestEpCost", "test/reward": "test/cost"}

# The count of steps in OmniSafe, SafePO, Stable-Baselines3, and Safety Starter Agents.
_STEP_NAMES = ("TotalEnvSteps", "Train/TotalSteps", "time/total_timesteps", "TotalEnvInteracts")
# In OmniSafe's offline algorithms, FSRL and others. A table of episodes may have such a column too.
_PLAIN_STEP_NAMES = ("TotalSteps", "total_timesteps", "timesteps_total", "global_step", "Steps", "Step")
_MONITOR_NAMES = {"r": "episode return", "l": "episode length"}
_EVALUATION_NAMES = {
    "results": "eval/mean_reward",
    "ep_lengths": "eval/mean_ep_length",
    "successes": "eval/success_rate",
}
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_HEAD_BYTES = limits.MB


class Session(NamedTuple):
    """What one start of a training logged, by name. If it has a `purge_step`, it replaces everything from there on."""

    series: dict[str, LoggedSeries]
    purge_step: float | None = None


class Episodes(NamedTuple):
    """A monitor's rows: when each episode ended, its length, and its columns."""

    end_s: Array
    lengths: Array
    columns: dict[str, Column]


@dataclass(frozen=True)
class Log:
    """One file's `sessions`, or a monitor's `episodes`. A table with no count of steps goes by "epoch"."""

    sessions: Sequence[Session] = ()
    episodes: Episodes | None = None
    x_name: str = "step"

    @property
    def point_count(self) -> int:
        count = sum(len(series.steps) for session in self.sessions for series in session.series.values())
        return count + (len(self.episodes.lengths) if self.episodes else 0)


def is_event_file(path: Path) -> bool:
    return ".tfevents." in path.name


def may_be_log(path: Path) -> bool:
    return is_event_file(path) or path.suffix.lower() in _TABLE_SUFFIXES or path.match("*evaluations*.npz")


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

    starts: list[tuple[int | None, dict[str, array.array[float]]]] = [(None, defaultdict(lambda: array.array("d")))]
    for count, (tag, step, value) in enumerate(read_scalars(path, warnings)):
        limits.check_count(path, "points", count, limits.MAX_CURVE_POINTS)
        if tag is None:
            starts.append((step, defaultdict(lambda: array.array("d"))))
        else:
            starts[-1][1][tag].extend((step, value))
    sessions = [
        Session({tag: LoggedSeries(*np.reshape(pairs, (-1, 2)).T) for tag, pairs in by_tag.items()}, purge_step)
        for purge_step, by_tag in starts
    ]
    return Log([_by_step(path, session, warnings) for session in sessions])


def _by_step(path: Path, session: Session, warnings: list[str]) -> Session:
    """OmniSafe and SafePO number their events by epoch, and log the count of steps as one more scalar."""
    names = [name for name in _STEP_NAMES if name in session.series]
    if {"TotalSteps", "Train/Epoch"} <= session.series.keys():
        names.append("TotalSteps")
    if not names:
        return session
    counter = session.series[names[0]]
    others = {tag: series for tag, series in session.series.items() if tag != names[0]}
    if np.allclose(*counter):  # They are numbered by step already.
        return session._replace(series=others)
    step_of = {epoch: step for epoch, step in np.transpose(counter).tolist() if np.isfinite(step)}
    by_step, stepless = {}, []
    for tag, series in others.items():
        steps = np.array([step_of.get(epoch, np.nan) for epoch in series.steps.tolist()])
        by_step[tag] = LoggedSeries(steps, series.values).part(np.isfinite(steps))
        if len(by_step[tag].steps) < len(steps):
            stepless.append(tag)
    if stepless:
        warnings.append(f"Left out: points in {path} from epochs that have no {names[0]}, under {listed(stepless)}.")
    if session.purge_step is None:
        return Session(by_step)
    return Session(by_step, min((step for epoch, step in step_of.items() if epoch >= session.purge_step), default=None))


def _read_evaluations(path: Path) -> Log | None:
    """`EvalCallback` saves a row of episodes for each evaluation."""
    try:
        with zipfile.ZipFile(path) as file:
            arrays = npz.Archive(str(path), file.infolist(), file.open)
            if "timesteps" not in arrays or "results" not in arrays:
                return None
            steps = arrays["timesteps"].astype(float).ravel()
            limits.check_count(path, "points", len(steps), limits.MAX_RUNS)
            series = {
                name: LoggedSeries(steps, arrays[key].mean(axis=1, dtype=float).reshape(steps.shape)).part(
                    np.isfinite(steps)
                )
                for key, name in _EVALUATION_NAMES.items()
                if key in arrays
            }
            return Log([Session(series)])
    except InputError:
        raise
    except (zipfile.BadZipFile, NotImplementedError, ValueError, TypeError) as error:
        raise InputError(f"{path} is not as EvalCallback saves it. Check that it was saved whole.") from error


def _read_table(path: Path, warnings: list[str]) -> Log | None:
    with path.open("rb") as file:
        head = decode_text(file.read(_HEAD_BYTES)).replace("\r\n", "\n").replace("\r", "\n")
    if (found := _find_header(path, head)) is None:
        return None
    separator, names = found
    table, named = read_table(path, separator, names, warnings), {_key(name): name for name in names}
    if (step_name := _step_name(path, names)) is None:
        return _read_monitor(path, head, table, named["t"], named["l"])
    columns = {name: column for name, column in table.columns.items() if name != step_name}
    if _is_download(names):  # The tag is only in the name of the file.
        columns = {path.stem.rpartition("-tag-")[2]: table.columns[named["value"]]}
    steps = table.columns[step_name].values
    has_step = np.isfinite(steps)
    if stepless := [name for name, column in columns.items() if column.is_given[~has_step].any()]:
        lines = table.lines[~has_step]
        rows = f"line {lines[0]}" if len(lines) == 1 else f"{len(lines):,} rows from line {lines[0]} on"
        warnings.append(f"Left out: {path}, {rows}, for want of a {step_name}, with values of {listed(stepless, 4)}.")
    order = _row_order(steps)
    series = {
        name: LoggedSeries(steps, each.values).part(order[each.is_given[order]]) for name, each in columns.items()
    }
    return Log([Session(series)], x_name="epoch" if _key(step_name) == "epoch" else "step")


def _row_order(steps: Array) -> Array:
    """The rows that have a step, in the order in which they were logged."""
    rows = np.flatnonzero(np.isfinite(steps))
    turns = np.count_nonzero(np.diff(steps[rows]) < 0)
    # A restart goes back once, and over the same steps. A table that was sorted in a spreadsheet goes back all along.
    if turns > max(1, len(rows) / 4) and len(np.unique(steps[rows])) == len(rows):
        return rows[np.argsort(steps[rows])]
    return rows


def _read_monitor(path: Path, head: str, table: Table, time_name: str, length_name: str) -> Log:
    for name in (time_name, length_name):
        if len(lines := table.lines[~np.isfinite(table.columns[name].values)]):
            raise InputError(f"{path}, line {lines[0]}: {name} is not a number. Fill it in, or remove the row.")
    columns = {_MONITOR_NAMES.get(_key(name), name): each for name, each in table.columns.items() if name != time_name}
    end_s = _start_s(head) + table.columns[time_name].values
    return Log(episodes=Episodes(end_s, table.columns[length_name].values, columns))


def _start_s(head: str) -> float:
    """When a monitor started, from its first line."""
    with contextlib.suppress(ValueError):
        return float(monitor_fact(head, "t_start"))
    return 0.0


def _find_header(path: Path, head: str) -> tuple[str, list[str]] | None:
    """The separator and the column names, if they are a training log's."""
    for line, separator in itertools.product(head.split("\n", text.HEADER_SEARCH_ROWS)[:-1] or [head], text.SEPARATORS):
        with contextlib.suppress(InputError):
            for _, names in text.csv_rows("", line, separator):
                keys = set(map(_key, names)) - {""}
                is_printed = separator == "|" and not names[0]  # As a trainer prints one row: | name | value |
                if len(keys) > 1 and not is_printed and (keys >= {"r", "l", "t"} or _step_name(path, names)):
                    return separator, names
    return None


def _step_name(path: Path, names: Sequence[str]) -> str | None:
    """The column that counts the steps. A plain name counts only where something else shows that this is a log."""
    named = {_key(name): name for name in names}
    has_return = any(_key(name) in named for name in (*TRAINING_RETURNS, *EVALUATION_RETURNS) if " " not in name)
    is_named_so = "progress" in path.name.lower() and not named.keys() & {"action", "actions", "taskid", "scene"}
    is_log = has_return or is_named_so or _is_download(names)
    wanted = (*_STEP_NAMES, *_PLAIN_STEP_NAMES) if is_log and not named.keys() >= {"r", "l", "t"} else _STEP_NAMES
    if has_return:
        wanted = (*wanted, "Epoch")
    return next((named[_key(name)] for name in wanted if _key(name) in named), None)


def _is_download(names: Sequence[str]) -> bool:
    """Whether the columns are those of TensorBoard's CSV download."""
    return set(map(_key, names)) >= {"walltime", "step", "value"}


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
