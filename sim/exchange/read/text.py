"""JSON, JSON Lines and CSV, as programs write them and as spreadsheets save them."""

import csv
import functools
import io
import itertools
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ...core import limits
from ...core.errors import InputError
from ...core.sources import RecordSource, SourceRecord
from ...core.system.files import decode_text
from ...core.text.json_text import object_without_conflicts, parse_values, without_strings

_PADDING = ' \t\r\v\f\x1c\x1d\x1e\x1f"'  # ASCII's blanks, and the quote that lets a cell hold a line end.
_FENCE = re.compile(r"^```\w*[ \t]*$", re.MULTILINE)
SEPARATORS = ",;\t|"
HEADER_SEARCH_ROWS = 50


class NotOursError(InputError):
    """The file may be sound, but it holds no runs. A folder can have many such files."""


def decode(name: str, data: bytes) -> str:
    """Text with plain line ends, and without a Markdown fence around it."""
    text = decode_text(data)
    if "\0" in text:
        raise NotOursError(
            f"{name} has zero bytes where text should be, so it is damaged or of a kind that Playhead does not open. "
            "Give a recording, JSON, JSON Lines, CSV, NPZ or HDF5."
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _FENCE.sub("", text) if text.lstrip().startswith("```") else text


def looks_like_json(text: str) -> bool:
    return re.match(r'\s*+(?:\{\s*+["\'}]|\[\s*+[\[{\]])', text) is not None


def parse_log(name: str, text: str, warnings: list[str]) -> list[tuple[str, Any]]:
    """Reads every top-level value, with its place. JSON Lines may end in a line that a kill cut short."""
    whole, _, last = text.rstrip().rpartition("\n")
    if last.startswith("{") and whole.rstrip().endswith("}"):
        try:
            json.JSONDecoder().raw_decode(last)
        except json.JSONDecodeError:
            outside_strings = without_strings(last)
            if outside_strings.count("{") > outside_strings.count("}"):
                warnings.append(_cut_short(name, whole.count("\n") + 2))
                text = whole
        except (ValueError, RecursionError):
            pass  # `parse_values` says what is wrong.
    return parse_values(name, text)


def parse_meta(name: str, text: str | bytes) -> dict[str, Any]:
    """A JSON object that is stored inside another file."""
    limits.check_size(name, "its description", len(text), limits.MAX_META_BYTES)
    values = parse_values(name, text if isinstance(text, str) else decode(name, text))
    if len(values) != 1 or not isinstance(values[0][1], dict):
        raise InputError(f"{name} is not one JSON object. Write it with json.dumps.")
    return values[0][1]


def json_records(name: str, values: list[tuple[str, Any]]) -> RecordSource:
    """The objects in JSON Lines, in a JSON list, in the one list of objects in an object, or in pandas' columns."""
    shared: dict[str, Any] = {}
    if len(values) == 1:
        document = values[0][1]
        if isinstance(document, dict):
            lists = [key for key, value in document.items() if value and _holds_objects(value)]
            if len(lists) == 1:
                shared = {key: value for key, value in document.items() if not isinstance(value, list)}
                document = document[lists[0]]
            elif len(document) > 1 and _holds_objects(list(document.values())):
                rows = dict.fromkeys(row for column in document.values() for row in column)
                limits.check_count(name, "cells", len(rows) * len(document), 20 * limits.MAX_RUNS)
                document = [{key: column.get(row) for key, column in document.items()} for row in rows]
        if isinstance(document, list):
            limits.check_count(name, "records", len(document), limits.MAX_RUNS)
            values = [(f"item {number}", item) for number, item in enumerate(document, 1)]
    limits.check_count(name, "keys", len(shared), 100)
    shared = _with_plain_keys(name, "top level", shared)
    records = []
    for place, value in values:
        if not isinstance(value, dict):
            error = InputError if records else NotOursError
            raise error(f"{name}, {place}: {value!r:.40} is not a JSON object. Give an object for each run.")
        records.append(SourceRecord(place, shared | _with_plain_keys(name, place, value)))
    return RecordSource(name, records)


def csv_records(name: str, text: str, is_known: Callable[[RecordSource], bool], warnings: list[str]) -> RecordSource:
    """The rows under the first line whose names `is_known` accepts. That test also finds the separator."""
    allow_long_cells()
    for separator in SEPARATORS:
        if (keys := _find_header(name, text[: 4 * limits.MB], separator, is_known)) is not None:
            break
    else:
        return RecordSource(name, [])
    limits.check_count(name, "columns", len(keys), limits.MAX_COLUMNS)
    rows = csv_rows(name, without_half_row(name, text, separator, len(keys), warnings), separator)
    header_line = next(line for line, cells in rows if [plain_key(cell) for cell in cells] == keys)
    for at, key in enumerate(keys):
        if key and key in keys[:at]:
            raise InputError(f"{name}, line {header_line}: two columns are named {key!r:.40}. Remove one.")
    width = max(at for at, key in enumerate(keys, 1) if key)
    records = []
    for line, cells in rows:
        if not any(cells) or [plain_key(cell) for cell in cells[:2]] == keys[:2] != ["", ""]:
            continue  # A blank row, or the header again where files were joined.
        if any(cells[width:]):
            raise InputError(
                f"{name}, line {line}: there are more cells than the {width} column names. If numbers have decimal "
                "commas, save the file with semicolons between cells."
            )
        limits.check_count(name, "rows", len(records) + 1, limits.MAX_RUNS)
        records.append(SourceRecord(f"line {line}", {key: cell for key, cell in zip(keys, cells, strict=False) if key}))
    if not records:
        raise InputError(f"{name} has column names on line {header_line}, but no rows. Check that it was saved whole.")
    return RecordSource(name, records, is_all_text=True)


def allow_long_cells() -> None:
    """The csv module refuses a cell over 128 kB, and has only this setting, for the whole process."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TEXT_BYTES))


@functools.lru_cache(maxsize=1024)
def plain_key(key: str) -> str:
    """`Task ID`, `task-id` and `taskId` are all `task_id`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key.strip().lstrip("#\ufeff"))
    return "_".join(words.lower().replace("-", " ").split())


def without_half_row(name: str, text: str, separator: str, width: int, warnings: list[str]) -> str:
    if not _ends_in_half_a_row(text, separator, width):
        return text
    warnings.append(_cut_short(name, text.count("\n") + 1))
    return text.rpartition("\n")[0]


def _cut_short(name: str, line: int) -> str:
    return f"Left out: {name}, line {line}, which is cut short. Its writer was killed, or is still writing."


def _ends_in_half_a_row(text: str, separator: str, width: int) -> bool:
    """Whether the last line has no end, and lacks cells or a closing quote although the row before it is complete."""
    whole, _, last = text.rpartition("\n")
    if not last.strip() or "\n" not in whole or whole.count('"') % 2:
        return False
    before, cells = (next(csv.reader([line], delimiter=separator), []) for line in (whole.rpartition("\n")[2], last))
    return len(before) == width and (len(cells) < width or last.count('"') % 2 == 1)


def _find_header(name: str, text: str, separator: str, is_known: Callable[[RecordSource], bool]) -> list[str] | None:
    try:
        for _, cells in itertools.islice(csv_rows(name, text, separator), HEADER_SEARCH_ROWS):
            keys = [plain_key(cell) for cell in cells]
            if sum(map(bool, keys)) > 1 and is_known(RecordSource(name, [SourceRecord("", dict.fromkeys(keys, ""))])):
                return keys
    except InputError:
        pass  # Not with this separator.
    return None


def csv_rows(name: str, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Rows with the line on which each starts. An unclosed quote is an error, or it would swallow the rows below."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    # Stripping takes a third of the time of reading a long log, in which programs write nothing to strip.
    is_bare = text.isascii() and not any(each in text for each in _PADDING if each != separator)
    try:
        for cells in reader:
            yield line, cells if is_bare else list(map(str.strip, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}. Check the quotes there.") from error


def _with_plain_keys(name: str, place: str, values: Mapping[str, Any]) -> dict[str, Any]:
    try:  # Not `at_place`, which would slow down every record.
        return object_without_conflicts([(plain_key(key), value) for key, value in values.items()])
    except InputError as error:
        raise InputError(f"{name}, {place}: {error}") from error


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
