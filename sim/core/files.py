"""Writing a file whole or not at all, and reading small versioned JSON documents."""

import contextlib
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .errors import InputError

MAX_DOCUMENT_BYTES = 16 * 2**20


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path beside `path`, and moves it into place only if the block succeeds."""
    scratch = path.with_name(f".{path.stem[:80]}.{uuid.uuid4().hex[:8]}.part{path.suffix}")
    try:
        scratch.touch()
        yield scratch
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise write_error(path, error) from error
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink(missing_ok=True)


def write_error(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {error.strerror or error}. Free some space or choose another place.")


def write_text(path: Path, text: str) -> None:
    """Writes UTF-8 text, making the folder if needed. An older file survives any failure."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(path, error) from error
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def read_document(path: Path) -> dict[str, Any]:
    """Reads a JSON object, in UTF-8 or UTF-16, with or without a byte-order mark."""
    try:
        if path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise InputError(f"{path} is over {MAX_DOCUMENT_BYTES >> 20} MB. Check that it is the right file.")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from error
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{path}, {place}: {error.msg}. Correct the JSON there.") from error
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not readable JSON. Check that it is the right file.") from error
    if not isinstance(document, dict):
        raise InputError(f"{path} holds no JSON object. Check that it is the right file.")
    return document


def check_format(document: Mapping[str, Any], name: str, newest_version: int, source: object) -> int:
    """Checks a document's `format` and `version` keys, and returns the version."""
    if document.get("format") != name:
        raise InputError(f'{source}: "format" is {document.get("format")!r}. It must be "{name}".')
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise InputError(f'{source}: "version" is {version!r}. It must be a whole number, such as {newest_version}.')
    if version > newest_version:
        raise InputError(
            f"{source} has version {version}; this Playhead reads up to {newest_version}. Update Playhead."
        )
    return version
