"""Shot files: a shot's document as TOML."""

import copy
import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.address import split_options
from ..core.errors import InputError
from ..core.system.files import check_format, read_small
from ..registry import is_file
from .shot import Document

FORMAT = "playhead-shot"
VERSION = 1
SUFFIX = ".toml"
_NESTED = ("clip", "tile")


def read_shot_file(path: Path) -> dict[str, Any]:
    """The file's document. Paths in it start from the file's own folder."""
    try:
        document = tomllib.loads(read_small(path).decode("utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}. Correct the TOML there.") from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8. Check that it is the right file.") from error
    check_format(document, FORMAT, VERSION, path)
    del document["format"], document["version"]
    for table in _tables(document):
        _anchor(table, path)
    return document


def shot_file_text(document: Document, folder: Path) -> str:
    """For a file in `folder`. Files at or under it are named from there, so that they can be moved together."""
    document = copy.deepcopy(dict(document))
    for table in _tables(document):
        if "source" in table and _exists(source := Path(table["source"]).absolute()):
            is_near = source.is_relative_to(folder.absolute())
            table["source"] = source.relative_to(folder.absolute()).as_posix() if is_near else str(source)
    return "\n".join(_table_lines({"format": FORMAT, "version": VERSION, **document}, "")) + "\n"


def _tables(table: Any) -> Iterator[dict[str, Any]]:
    """Every table that can name a run."""
    if isinstance(table, dict):
        yield table
        nested = [entry for key in _NESTED if isinstance(table.get(key), list) for entry in table[key]]
        for entry in (table.get("ghost"), *nested):
            yield from _tables(entry)


def _anchor(table: dict[str, Any], path: Path) -> None:
    for key in ("source", "agent"):
        text = table.get(key)
        if isinstance(text, str) and text and _exists(path.parent / split_options(text)[0]):
            is_path = key == "source" or Path(text).suffix  # A folder called "best" must not hide that agent.
            table[key] = str(path.parent / text) if is_path else text
    agent = table.get("agent")
    if isinstance(agent, str) and ":" in agent and not is_file(split_options(agent)[0]):
        raise InputError(f"{path} names the code {agent!r}, and a file may not run code. Pass it as --agent instead.")


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except (OSError, ValueError):
        return False


def _table_lines(table: Document, prefix: str) -> list[str]:
    lines = [f"{key} = {_value_text(value)}" for key, value in table.items() if key not in _NESTED]
    for key in _NESTED:
        for entry in table.get(key, ()):
            lines += ["", f"[[{prefix}{key}]]", *_table_lines(entry, f"{prefix}{key}.")]
    return lines


def _value_text(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_key_text(key)} = {_value_text(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "".join(["[\n", *(f"    {_value_text(item)},\n" for item in value), "]"])
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")  # The rest of JSON is TOML too.


def _key_text(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value_text(key)
