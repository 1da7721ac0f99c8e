"""Other people's attempts: a task id and an action each. They are simulated only when they are needed."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from ... import registry
from ...core import limits
from ...core.address import SceneSpec, split_options
from ...core.columns import Array
from ...core.errors import InputError, at_place, unknown
from ...core.run import Run, StepBatch
from ...core.sources import ArraySource, RecordSource, Source, SourceRecord
from ...exchange.read.extras import add_extras, extra_arrays, extra_columns
from ...exchange.read.values import (
    as_list,
    as_number,
    as_scalar,
    as_whole,
    describe_run,
    first_of,
    is_blank,
    unwrapped_actions,
)
from ..specs import TIER_TAGS, task_of
from ..tasks import archive
from ..world import raster
from ..world.actions import UNREADABLE_ANSWER, place
from . import deepphy

_PREFIX = "phyre/"
_TASK_KEYS = ("task_id", "task_ids", "taskid", "task")
_ACTION_KEYS = ("action", "actions")
_STATUS_KEYS = ("status", "statuses")
_SOLVED_KEYS = ("solved", "is_solved", "success")
_FAILED = "failed"  # What a boolean says of an attempt that is unsolved or invalid.
_BALL_COLUMNS = (
    (("x", "x1"), ("y", "y1"), ("r", "r1", "radius")),
    (("x2",), ("y2",), ("r2", "radius2")),
)
_ATTEMPT_KEYS = {*_TASK_KEYS, *_ACTION_KEYS, *_STATUS_KEYS, *_SOLVED_KEYS, "info_status", "info_task", "info_task_id"}
_ATTEMPT_KEYS |= {name for ball in _BALL_COLUMNS for names in ball for name in names}
_RECORD_KEYS = {*_ATTEMPT_KEYS, "engine", "attempt", deepphy.UNREADABLE}
_OUTCOMES = {-1: "unsolved", 0: "invalid", 1: "solved", 2: "solved", 3: "solved"}
_STATUS_NAMES = {"not_solved": -1, "unsolved": -1, "invalid_input": 0, "invalid": 0, "solved": 1}
_STATUS_NAMES |= {"unstably_solved": 2, "stably_solved": 3}
_BOOLEANS = {"true": "solved", "false": _FAILED, "np.true_": "solved", "np.false_": _FAILED}
# What a spreadsheet makes of 00012:034: a time of day, a duration, a date, or a number of days.
_MANGLED_ID = re.compile(r"[0-9][0-9:.,/ T-]*(?:[eE][+-]?[0-9]+)?(?:[AP]M)?|[0-9]+ days?,? [0-9:]+", re.IGNORECASE)
_NOT_FINITE = ("nan", "inf", "-inf")
_SMALLEST_PIXELS = 2.0
_CACHED_TASKS = 8192  # Logs may go round all the official tasks many times.


class _Attempt(NamedTuple):
    record: SourceRecord
    spec: SceneSpec
    action: list[float]
    recorded_outcome: str | None
    extras: Mapping[str, Any]


def recognises(source: Source) -> bool:
    if isinstance(source, ArraySource):
        keys = {key.lower() for key in source.arrays}
        names_us = "phyre" in str(source.meta.get("env_id", "")).lower() or source.address.startswith(_PREFIX)
        return names_us or not keys.isdisjoint(_TASK_KEYS[:3]) or "task_id" in source.meta
    if deepphy.recognises(source):
        return True
    for record in source.records[:100]:
        keys = record.values.keys()
        has_ball = all(not keys.isdisjoint(names) for names in _BALL_COLUMNS[0])
        if has_ball or not keys.isdisjoint(_TASK_KEYS[:3]) or ("task" in keys and "action" in keys):
            return True
        if str(record.values.get("scene", "")).startswith(_PREFIX):
            return True
    return False


def import_runs(source: Source) -> Iterator[Run]:
    if isinstance(source, RecordSource) and deepphy.recognises(source):
        source = deepphy.attempts_in(source)
    records = source.records if isinstance(source, RecordSource) else [_as_record(source)]
    columns = extra_columns(source, _RECORD_KEYS) if isinstance(source, RecordSource) else [{}]
    attempts = []
    for whole, extras in zip(records, columns, strict=True):
        with at_place(source.name, whole.place):
            singles = list(_single_attempts(whole))
        if isinstance(source, ArraySource):
            extras = extra_arrays(source, len(singles), _ATTEMPT_KEYS)
        for number, record in enumerate(singles):
            own = (
                extras if record is whole and isinstance(source, RecordSource) else _share(extras, number, len(singles))
            )
            with at_place(source.name, record.place):
                attempts.append(_read_attempt(record, own))
        limits.check_count(source.name, "attempts", len(attempts), limits.MAX_RUNS)
    _refuse_pixels(source.name, attempts)
    for record, spec, action, recorded_outcome, extras in attempts:
        run = Run(spec, labels=_labels(spec))
        run.extend(StepBatch(np.array([action]), [0.0], [0.0], outcome=None, end_frames=[0]))
        describe_run(run, record.values)
        add_extras(run, {name: [value] for name, value in extras.items()})
        if str(number := record.values.get("attempt")).isdecimal():
            run.info["attempt"] = int(str(number)[:9])
        if np.isnan(action).all():
            run.add_label(UNREADABLE_ANSWER)
        if type(seed := record.values.get("seed")) is int and 0 <= seed < 2**64:
            run.seed = seed
        if recorded_outcome == _FAILED:
            is_valid = np.isfinite(action).all() and place(task_of(spec), action).valid
            recorded_outcome = "unsolved" if is_valid else "invalid"
        if recorded_outcome is not None:
            run.info["recorded_outcome"] = recorded_outcome
        yield run


def _share(extras: Mapping[str, Any], number: int, count: int) -> dict[str, Any]:
    """One attempt's part of the extras of a record that holds `count`."""
    return {
        name: value[number] if isinstance(value, list | np.ndarray) and len(value) == count else value
        for name, value in extras.items()
    }


def _as_record(source: ArraySource) -> SourceRecord:
    """The arrays as one record whose values are lists."""
    values = {key: source.meta[key] for key in ("agent", "versions", "task_id", "seed") if key in source.meta}
    values |= {
        key.lower(): _as_lists(source.name, source.arrays[key]) for key in source.arrays if key.lower() in _ATTEMPT_KEYS
    }
    if "action" in source.arrays and (actions := source.arrays["action"]).ndim == 2:
        with at_place(source.name):
            space = spaces.Box(0.0, 1.0, actions.shape[1:], np.float64)
            values["action"] = unwrapped_actions(source.meta, actions, space).tolist()
    options, keywords = (
        found if isinstance(found := source.meta.get(key), Mapping) else {} for key in ("options", "env_kwargs")
    )
    values["engine"] = keywords.get("engine")
    if isinstance(statuses := values.get("info_status"), list):
        values["status"] = statuses[-1:]
    elif "terminated" in source.arrays and "reward" in source.arrays:  # A reward of 0 does not say which failure.
        values.setdefault("status", [1] if np.array_equal(source.arrays["reward"], [1]) else None)
    if first_of(values, *_TASK_KEYS) is None:
        logged = first_of(values, "info_task", "info_task_id")
        logged = logged[-1] if isinstance(logged, list) and logged else None
        values["task_id"] = options.get("task") or logged or source.address or _drawn_task(source, keywords)
    return SourceRecord("", values)


def _drawn_task(source: ArraySource, keywords: Mapping[str, Any]) -> Any:
    """The task that our environment draws for an episode's seed, if that is known."""
    seed, tasks = source.meta.get("seed"), keywords.get("tasks")
    if tasks is None and keywords.get("tier") in list(TIER_TAGS) and "obs" in source.arrays:
        tasks = archive.task_ids(keywords["tier"])
    tasks = [tasks] if isinstance(tasks, str) else tasks
    if not isinstance(tasks, list) or not tasks or not (len(tasks) == 1 or (type(seed) is int and seed >= 0)):
        return None
    task = tasks[np.random.default_rng(seed if len(tasks) > 1 else 0).integers(len(tasks))]
    with at_place(source.name):
        start = raster.observe(task_of(_read_spec({"task_id": task})))
    return (
        task
        if "obs" not in source.arrays or np.array_equal(np.atleast_1d(source.arrays["obs"])[0:1], [start])
        else None
    )


def _as_lists(name: str, array: Array) -> Any:
    limits.check_count(name, "attempts", max((array.size // 6, *array.shape)), limits.MAX_RUNS)
    if array.dtype.kind == "S":
        array = np.char.decode(array, errors="replace")
    return array.tolist()


def _single_attempts(record: SourceRecord) -> Iterator[SourceRecord]:
    """Splits a record that holds many attempts: in columns, on one task, or as a table of tasks by actions."""
    values = record.values
    tasks, actions, statuses = (first_of(values, *keys) for keys in (_TASK_KEYS, _ACTION_KEYS, _STATUS_KEYS))
    status_key = "status" if statuses is not None else "solved"
    statuses = first_of(values, *_SOLVED_KEYS) if statuses is None else statuses
    if actions is None and isinstance(first_of(values, *_BALL_COLUMNS[0][0]), list):
        named = [(names[0], first_of(values, *names)) for ball in _BALL_COLUMNS for names in ball]
        columns = [as_list(name, column) for at, (name, column) in enumerate(named) if at < 3 or column is not None]
        if len({len(column) for column in columns}) > 1:
            raise InputError("x, y and r differ in length. Give one value of each for every attempt.")
        actions = [list(row) for row in zip(*columns, strict=True)]
    if (
        not isinstance(actions, list)
        or not (_is_table(actions) or not actions)
        or (
            _is_two_balls(actions)
            and isinstance(tasks, str)
            and not isinstance(statuses, list)
            and _takes_two_balls(values)
        )
    ):
        yield record
        return
    tasks = tasks if isinstance(tasks, list) else [tasks]
    is_grid = (_is_table(statuses) and len(statuses[0]) != 1) or (
        statuses is None and "task_ids" in values and len(tasks) != len(actions)
    )
    if is_grid or len(tasks) == 1:
        limits.check_count("it", "attempts", len(tasks) * len(actions), limits.MAX_RUNS)
        tasks, actions = [task for task in tasks for _ in actions], actions * len(tasks)
    if statuses is not None and _is_table(statuses):
        statuses = [status for row in statuses for status in row]
    if statuses is None:
        statuses = [None] * len(actions)
    elif not isinstance(statuses, list):
        statuses = [statuses]
    if not len(tasks) == len(actions) == len(statuses):
        counts = f"{len(tasks)} task ids, {len(actions)} actions and {len(statuses)} statuses"
        raise InputError(f"there are {counts}. Give one of each for every attempt.")
    shared = {key: values[key] for key in ("agent", "versions", "engine", "scene", "seed") if key in values}
    for number, (task, action, status) in enumerate(zip(tasks, actions, statuses, strict=True)):
        place = f"{record.place}, attempt {number}".removeprefix(", ")
        yield SourceRecord(place, shared | {"task_id": task, "action": action, status_key: status})


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(row, list) for row in value)


def _is_two_balls(actions: list[Any]) -> bool:
    return [len(row) for row in actions] == [3, 3]


def _takes_two_balls(values: Mapping[str, Any]) -> bool:
    return task_of(_read_spec(values)).balls == 2


def _read_attempt(record: SourceRecord, extras: Mapping[str, Any]) -> _Attempt:
    values = record.values
    spec = _read_spec(values)
    if values.get(deepphy.UNREADABLE):
        return _Attempt(record, spec, [np.nan] * 3 * _ball_count(spec), "invalid", extras)
    listed = first_of(values, *_ACTION_KEYS)
    if listed is not None:
        cells = as_list("action", listed)
        cells = [cell for ball in cells for cell in ball] if _is_table(cells) else cells
        named = [(f"action[{at}]", cell) for at, cell in enumerate(cells)]
    elif any(name in values for names in _BALL_COLUMNS[0] for name in names):
        columns = [names for ball in _BALL_COLUMNS for names in ball]
        named = [(names[0], next((values[name] for name in names if name in values), None)) for names in columns]
    else:
        raise InputError("there is no action. Give `action`, or the columns x, y and r.")
    if len(named) == 6 and all(is_blank(cell) for _, cell in named[3:]) and (listed is None or _ball_count(spec) == 1):
        del named[3:]  # One-ball attempts in a table that also has two-ball ones.
    outcome = _read_outcome(values)
    # An export spells out what made an attempt invalid. Anywhere else, `nan` is a gap in the log.
    spelled = _NOT_FINITE if "invalid" in (outcome, values.get("outcome")) else ()
    action = [float(str(cell)) if cell in spelled else as_number(name, cell) for name, cell in named]
    if len(action) != 3 * _ball_count(spec):
        wanted = "3: x, y and r" if _ball_count(spec) == 1 else "6: x, y, r, x2, y2 and r2"
        raise InputError(f"the action has {len(action)} numbers, but {spec.address} takes {wanted}.")
    return _Attempt(record, spec, action, outcome, extras)


def _read_spec(values: Mapping[str, Any]) -> SceneSpec:
    task, engine = first_of(values, *_TASK_KEYS, "scene"), first_of(values, "engine")
    if task is None:
        raise InputError("there is no task_id. Give one for every attempt, such as 00000:000.")
    name = str(as_scalar(task)).strip().removeprefix("'").removeprefix(_PREFIX)
    if official := re.fullmatch(r"""(?:="|b'|task_?)?([0-9]{5})[:_.,/ -]([0-9]{3})["']?""", name):
        name = ":".join(official.groups())
    elif _MANGLED_ID.fullmatch(name):
        raise InputError(
            f"the task id {task!r:.40} is not like 00012:034. A spreadsheet has probably turned it into a time or a "
            "number. Go back to the original file, and import that column as text."
        )
    return _resolve(name, None if engine is None else str(engine))


@functools.lru_cache(maxsize=_CACHED_TASKS)
def _resolve(address: str, engine: str | None) -> SceneSpec:
    name, options = split_options(address)
    simulator = registry.simulator("phyre")
    spec = simulator.resolve(name, options | ({"engine": engine} if engine else {}))
    if spec is None and name.partition("/")[0] in registry.simulators():
        raise InputError(f"{name:.60} is no PHYRE task. Give each simulator's runs a file of their own.")
    if spec is None:
        raise unknown("task", name[:60], (entry.address.removeprefix(_PREFIX) for entry in simulator.catalogue()))
    return spec


@functools.lru_cache(maxsize=_CACHED_TASKS)
def _ball_count(spec: SceneSpec) -> int:
    return task_of(spec).balls


@functools.lru_cache(maxsize=_CACHED_TASKS)
def _labels(spec: SceneSpec) -> tuple[str, ...]:
    return registry.build(spec).describe().labels


def _read_outcome(values: Mapping[str, Any]) -> str | None:
    status, is_solved = (as_scalar(first_of(values, *keys)) for keys in (_STATUS_KEYS, _SOLVED_KEYS))
    if status is None:
        return _BOOLEANS.get(str(is_solved).lower()) or {"1": "solved", "0": _FAILED}.get(
            str(is_solved).removesuffix(".0")
        )
    if (word := str(status).strip().lower()) in _BOOLEANS:
        return _BOOLEANS[word]
    if isinstance(status, str):  # An enum prints as SimulationStatus.SOLVED or <SimulationStatus.SOLVED: 1>.
        status = _STATUS_NAMES.get(re.sub(r"^<?simulationstatus\.|: -?[0-9]>$", "", word).replace(" ", "_"), status)
    try:
        return _OUTCOMES[as_whole("status", status, -1, 3)]
    except InputError as error:
        raise InputError(f"status is {status!r:.40}. It must be -1 (not solved), 0 (invalid) or 1 (solved).") from error


def _refuse_pixels(name: str, attempts: list[_Attempt]) -> None:
    """Agents do stray outside 0..1, and such attempts are invalid. A ball or a column far outside it is in pixels."""
    doubtful = [attempt for attempt in attempts if attempt.recorded_outcome != "invalid"]
    balls = np.array([attempt.action[:3] + attempt.action[-3:] for attempt in doubtful]).reshape(-1, 6)
    is_large = (balls >= _SMALLEST_PIXELS) & np.isfinite(balls)
    is_pixels = (is_large[:, 0] & is_large[:, 1]) | (is_large[:, 3] & is_large[:, 4])
    is_pixels |= (is_large & (2 * is_large.sum(axis=0) > len(balls))).any(axis=1)
    if is_pixels.any():
        record, _, action, *_ = doubtful[int(is_pixels.argmax())]
        with at_place(name, record.place):
            raise InputError(
                f"the action ({', '.join(f'{value:g}' for value in action)}) looks like pixels, but 0..1 is expected. "
                "Give x / 255, y / 255 and (r - 2) / 30."
            )
