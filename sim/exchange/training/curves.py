"""The curves that a folder's logs give: each quantity once, and what a restart abandoned under a name of its own."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple, TypeVar

import numpy as np

from ...core.learning import Curve
from .logs import Episodes, Log, Session, is_event_file
from .series import LoggedHistory, LoggedSeries
from .tables import listed

LOG_FACT = "log"  # The fact of a training curve that names the file that it came from.
ABANDONED_FACT = "abandoned_from"  # That of a stretch which a restart replaced. It holds the quantity's name.
_MOST_ABANDONED = 20  # Stretches of one quantity. Steps that keep going back are no restarts.
_EVALUATION_MONITOR = re.compile(r"eval|test|valid", re.IGNORECASE)

P = TypeVar("P", bound=PurePath)


class _Found(NamedTuple):
    """A series, and the log that it came from."""

    path: Path
    series: LoggedSeries


def curves_of(folder: Path, logs: Mapping[Path, Log], warnings: list[str]) -> list[Curve]:
    """Makes the curves, with the abandoned ones last. Logs in one subfolder are of one training."""
    by_place: dict[Path, dict[Path, Log]] = defaultdict(dict)
    for path, log in logs.items():
        by_place[place_of(path.relative_to(folder))][path] = log
    curves, not_finite = [], defaultdict(list)
    for place, own in by_place.items():
        for name, y_name, (path, series), has_namesake in _distinct_series(own, warnings):
            is_finite = np.isfinite(series.values)
            if not is_finite.all():
                not_finite[path].append(f"{y_name} (first at step {series.steps[~is_finite][0]:,.0f})")
            if not is_finite.any():
                continue
            log_name, title = path.relative_to(folder).as_posix(), y_name
            if has_namesake:
                title = f"{y_name} ({log_name})"
            elif len(by_place) > 1 and place.parts:
                title = f"{y_name} ({place.as_posix()})"
            facts = {LOG_FACT: log_name} if y_name == name else {LOG_FACT: log_name, ABANDONED_FACT: name}
            x, y = (tuple(axis.tolist()) for axis in series.part(is_finite))
            curves.append(Curve(title, own[path].x_name, y_name, x, y, facts))
    for path, names in not_finite.items():
        warnings.append(f"Left out: the values in {path} that are NaN or infinite, under {listed(names, 4)}.")
    return sorted(curves, key=lambda curve: ABANDONED_FACT in curve.facts)


def place_of(log: P) -> P:
    """The folder of the training that a log belongs to. OmniSafe and SafePO keep their events one further down."""
    return log.parent.parent if log.parent.name == "tb" else log.parent


def _distinct_series(logs: Mapping[Path, Log], warnings: list[str]) -> Iterator[tuple[str, str, _Found, bool]]:
    """Each series of one training: its quantity, its own name, and whether another log has other points for it."""
    kept: dict[str, list[_Found]] = defaultdict(list)
    abandoned: dict[str, list[_Found]] = defaultdict(list)
    for path, sessions in _sources(logs):
        for name, history in _histories(sessions).items():
            if (series := history.kept) is not None:
                kept[name].append(_Found(path, series))
            stretches = _longest(history.abandoned, f"{name} in {path}", warnings)
            abandoned[name] += [_Found(path, each) for each in stretches]
    for name, stretches in abandoned.items():
        distinct = _distinct(kept[name])
        # A table may be left over from before a restart, while the event files tell of all the starts.
        for found in sorted(distinct, key=lambda each: not is_event_file(each.path)):
            yield name, name, found, len(distinct) > 1
        lost = [each for each in _distinct(stretches) if not any(own.series.holds(each.series) for own in distinct)]
        for number, found in enumerate(lost, 1):
            yield name, f"{name} (abandoned)" if number == 1 else f"{name} (abandoned {number})", found, False


def _sources(logs: Mapping[Path, Log]) -> Iterator[tuple[Path, Sequence[Session]]]:
    """Each table, then all the event files together, then the monitors of training, then those of evaluation."""
    yield from ((path, log.sessions) for path, log in logs.items() if not is_event_file(path))
    if event_files := list(filter(is_event_file, logs)):  # Their names start with the time.
        yield event_files[0], [session for path in event_files for session in logs[path].sessions]
    for is_evaluation in (False, True):
        monitors = {
            path: log.episodes
            for path, log in logs.items()
            if log.episodes and bool(_EVALUATION_MONITOR.search(path.name)) == is_evaluation
        }
        if monitors:
            yield next(iter(monitors)), [_merged(list(monitors.values()))]


def _merged(monitors: Sequence[Episodes]) -> Session:
    """An episode's step is the length of all those that had ended by then, in any of the environments."""
    order = np.argsort(np.concatenate([each.end_s for each in monitors]), kind="stable")
    steps, series = np.cumsum(np.concatenate([each.lengths for each in monitors])[order]), {}
    for name in dict.fromkeys(name for each in monitors for name in each.columns):
        columns = [each.columns.get(name, (each.lengths, np.zeros(len(each.lengths), bool))) for each in monitors]
        values, is_given = (np.concatenate(parts)[order] for parts in zip(*columns, strict=True))
        series[name] = LoggedSeries(steps, values).part(is_given)
    return Session(series)


def _histories(sessions: Sequence[Session]) -> dict[str, LoggedHistory]:
    histories: dict[str, LoggedHistory] = defaultdict(LoggedHistory)
    for session in sessions:
        if session.purge_step is not None:
            for history in histories.values():
                history.go_back_to(session.purge_step)
        for name, series in session.series.items():
            histories[name].add(series)
    return histories


def _longest(stretches: Sequence[LoggedSeries], subject: str, warnings: list[str]) -> Sequence[LoggedSeries]:
    """Still in their order."""
    if len(stretches) <= _MOST_ABANDONED:
        return stretches
    warnings.append(
        f"Left out: all but the longest {_MOST_ABANDONED} of the {len(stretches):,} abandoned stretches of {subject}. "
        "If several trainings wrote there at once, give each a folder of its own."
    )
    by_length = sorted(range(len(stretches)), key=lambda at: -len(stretches[at].steps))
    return [stretches[at] for at in sorted(by_length[:_MOST_ABANDONED])]


def _distinct(candidates: Sequence[_Found]) -> list[_Found]:
    """Without those whose points another one holds. Of two that are the same, the first stays."""
    distinct: list[_Found] = []
    for found in candidates:
        if not any(other.series.holds(found.series) for other in distinct):
            distinct = [*(other for other in distinct if not found.series.holds(other.series)), found]
    return distinct
