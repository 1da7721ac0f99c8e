"""The columns and arrays of a log that no importer reads, as the extras of its steps."""

import contextlib
import math
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

from ...core.columns import Array
from ...core.errors import InputError
from ...core.run import Run
from ...core.sources import ArraySource, RecordSource
from ...policies.guest.calling import kept_extras
from .values import as_list, as_number, is_blank

# Our own table of steps names its extras so.
TEXT_PREFIX, NUMBER_PREFIX = "text/", "extras/"
MAX_STEP_NUMBERS = 1024

_RUN_KEYS = {"agent", "name", "note", "versions", "scene", "seed", "run", "outcome", "reward", "cost", "step"}
_RUN_KEYS |= {"start_frame", "end_frame"}
_STEP_ARRAYS = re.compile(
    r"(next_)?obs(ervations)?(/.*)?|(action|reward|cost|done|terminal|timeout|termination|truncation)s?|terminated"
    r"|truncated|meta|blocks|playhead_run|(.*[/_])?(qpos|qvel|goal_xy)|(alpha|layout|cost|infos?[/_]cost)(_.*)?"
)
_OUR_PREFIX = re.compile(f"^({TEXT_PREFIX}|{NUMBER_PREFIX})")
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")  # As a number, it would lose digits.


def extra_columns(source: RecordSource, known: Collection[str]) -> Iterator[dict[str, Any]]:
    """Each record's values under keys that are not `known`. A CSV column is numbers only if all of its cells are."""
    used = {*known, *_RUN_KEYS}
    rows = [{key: value for key, value in record.values.items() if key not in used} for record in source.records]
    for key in dict.fromkeys(key for row in rows for key in row) if source.is_all_text else ():
        holders = [row for row in rows if key in row]
        for row, value in zip(holders, _typed(key, [row[key] for row in holders]), strict=True):
            row[key] = value
    for row in rows:
        yield {_OUR_PREFIX.sub("", key): value for key, value in row.items() if value is not None}


def add_extras(run: Run, values: Mapping[str, Any]) -> None:
    """A list with an item for each step is shared out among them. Anything else goes to the first step."""
    count = len(run.steps)
    for name, value in values.items() if count else ():
        is_by_step = isinstance(value, list | np.ndarray) and len(value) == count
        for step, item in enumerate(value if is_by_step else [value]):
            if extras := kept_extras({name: item}):
                run.extras.setdefault(step, {}).update(extras)


def extra_arrays(source: ArraySource, count: int, known: Collection[str] = ()) -> dict[str, Array]:
    """The arrays with a row for each of `count` steps. Minari's infos have one more, from the reset."""
    found = {}
    for key in source.arrays:
        with contextlib.suppress(InputError):  # Such as pickled objects. The runs need none of these arrays.
            shape = () if key.lower() in known or _STEP_ARRAYS.fullmatch(key) else source.shape(key)
            is_by_step = shape[:1] == (count,) or (key.startswith("info_") and shape[:1] == (count + 1,))
            if count and is_by_step and math.prod(shape[1:]) <= MAX_STEP_NUMBERS:
                array = source.arrays[key][-count:]
                found[key] = np.char.decode(array, "utf-8", "replace") if array.dtype.kind == "S" else array
    return found


def extra_table_columns(source: ArraySource, count: int) -> list[str]:
    """The arrays of numbers in a table of `count` transitions that can become extras."""
    return [key for key in source.arrays if not _STEP_ARRAYS.fullmatch(key) and _holds_few_numbers(source, key, count)]


def _holds_few_numbers(source: ArraySource, key: str, count: int) -> bool:
    with contextlib.suppress(InputError):
        if (shape := source.shape(key))[:1] == (count,) and math.prod(shape[1:]) <= MAX_STEP_NUMBERS:
            return next(source.blocks(key, 1)).dtype.kind in "biufU"
    return False


def _typed(key: str, cells: list[Any]) -> list[Any]:
    if key.startswith(TEXT_PREFIX):  # The apostrophe kept a spreadsheet from running the text.
        return [re.sub(r"^'(?=[-+@\t\n]|\s*=)", "", cell) if cell else None for cell in cells]
    with contextlib.suppress(InputError):
        return [None if is_blank(cell) else _numbers(key, cell) for cell in cells]
    return [cell or None for cell in cells]


def _numbers(key: str, cell: Any) -> Any:
    if isinstance(cell, list) or cell.rstrip().endswith("]") or "[" in cell[:20]:
        return [_numbers(key, item) for item in as_list(key, cell)]
    if _CODE.fullmatch(cell):
        raise InputError(f"{key} is a code.")
    return float(cell) if cell.lower().lstrip("+-") in ("inf", "infinity", "nan") else as_number(key, cell)
