"""Naming files, writing one whole or not at all, and reading small versioned JSON documents."""

import contextlib
import errno
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..text.json_text import parse_object
from .inputs import check_not_input, note_input, note_written
from .scratch import scratch_for

JOURNAL_SUFFIX = ".unfinished"  # Added to the name of a sweep's recording, for what it has played so far.
MAX_DOCUMENT_BYTES = 16 * 2**20
# Latin-1 takes the five bytes that Windows-1252 lacks, so that any file has a match.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


def file_stem(title: str, fallback: str) -> str:
    """A name for a file about `title` that every platform accepts."""
    stem = re.sub(r"\W+", "-", title.lower())[:60].strip("-") or fallback
    return f"{fallback}-{stem}" if _WINDOWS_DEVICE.fullmatch(stem) else stem


def sqlite_uri(path: Path, query: str) -> str:
    """The URI by which SQLite opens a path.

    It refuses a host, so a Windows network path goes whole into the path part.
    """
    rest = path.absolute().as_uri().removeprefix("file:")
    return f"file:{rest if rest.startswith('///') else f'//{rest}'}?{query}"


def missing_error(path: Path | str) -> InputError:
    """The error to raise for a file that is not there."""
    if os.path.isfile(f"{path}{JOURNAL_SUFFIX}"):  # noqa: PTH113 (it never raises)
        return InputError(
            f"There is no file {path} yet, as its sweep has not finished. "
            "If that was stopped, run the same `playhead eval` again, and it goes on from there."
        )
    return InputError(f"There is no file {path}. Check the path.")


def read_error(path: Path, error: OSError) -> InputError:
    """The error to raise for a file that cannot be read, with the cause and a remedy."""
    return InputError(f"Cannot read {path}: {error.strerror or error}. Check the path and its permissions.")


def write_error(path: Path, error: OSError) -> InputError:
    """The error to raise for a file that cannot be written, with the cause and a remedy."""
    return InputError(f"Cannot write {path}: {error.strerror or error}. {remedy_for(error)} or choose another place.")


def remedy_for(error: OSError) -> str:
    """What a user can do about a failed write, as the start of a sentence."""
    if isinstance(error, FileNotFoundError | NotADirectoryError | FileExistsError):
        return "Check its folder"
    if isinstance(error, PermissionError):  # Windows also says this of a file that is open.
        return "Check its permissions, close any program that has it open,"
    if error.errno in (errno.EINVAL, errno.ENAMETOOLONG, errno.EILSEQ):
        return 'Use a shorter name with none of < > : " | ? *,'
    return "Name a file on a writable disk" if error.errno in (errno.EROFS, errno.EISDIR) else "Free some space"


def make_folder(folder: Path) -> None:
    """Makes a folder and its parents if they are missing, or raises `InputError`."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise write_error(folder, error) from error


def check_replaceable(path: Path) -> None:
    """Refuses an input of this command, and a device or a pipe, whose place the new file would take."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a plain file. Choose another name.")
    check_not_input(path)


def check_own(path: Path, is_own: Callable[[Path], bool] = lambda path: False) -> None:
    """Refuses to replace a file with content, unless `is_own` says that the same command wrote it.

    This is the rule for every output without `--force`.
    """
    if path.is_file() and path.stat().st_size and not is_own(path):
        raise InputError(f"{path} already exists. Choose another name, or add --force to replace it.")


@contextlib.contextmanager
def replacing(path: Path, move: Callable[[Path, Path], object] = Path.replace) -> Iterator[Path]:
    """Yields a scratch path beside `path`, and moves it into place only if the block succeeds."""
    try:
        check_replaceable(path)
        with scratch_for(path) as scratch:
            scratch.touch()
            yield scratch
            with scratch.open("r+b") as file:
                os.fsync(file.fileno())
            check_not_input(path)  # The block may have read it.
            move(scratch, path)
    except OSError as error:
        raise write_error(path, error) from error
    note_written(path)


def write_text(path: Path, text: str) -> None:
    """Writes UTF-8 text, making the folder if needed. An older file survives any failure."""
    make_folder(path.parent)
    with replacing(path) as scratch:
        # File names can hold lone surrogates. In a JSON string, their escapes read back as they were.
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")


def decode_text(data: bytes) -> str:
    """Decodes bytes as people save text: UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark."""
    import chardet  # Slow to import, and most commands read no text.

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    return data.decode(found["encoding"] or "utf-8", errors="replace")  # It finds none in what is not text.


def read_text(path: Path) -> str:
    """Reads a file that a person may have written, which makes it an input of the command."""
    note_input(path)
    return decode_text(_read_small(path))


def _read_small(path: Path) -> bytes:
    """The bytes of a file. Raises `InputError` if it cannot be read, or is too large for a document."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise read_error(path, error) from error
    if len(data) > MAX_DOCUMENT_BYTES:
        raise InputError(f"{path} is over {MAX_DOCUMENT_BYTES >> 20} MB. Check that it is the right file.")
    return data


def read_document(path: Path, *, is_own: bool = False) -> dict[str, Any]:
    """Reads a JSON object that a person may have edited, or more quickly, one that Playhead itself wrote."""
    if not is_own:
        return parse_object(path, read_text(path))
    data = _read_small(path)
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(data), dict):
            return document
    return parse_object(path, decode_text(data))  # Somebody has changed it after all.


def read_toml(path: Path) -> dict[str, Any]:
    """Reads a TOML file that a person may have edited. A key given twice is named, which tomllib does not do."""
    text = read_text(path).rstrip("\r\n") + "\n"
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if text.lstrip().startswith(("<", "{")) or "\0" in text:
            raise InputError(f"{path} is not TOML. Check that it is the right file.") from error
        if str(error).startswith(("Unescaped '\\'", "Invalid hex value")):
            raise InputError(f"{path}: {error}. In a path, write / in place of \\.") from error
        if not str(error).startswith("Cannot overwrite a value"):
            raise InputError(f"{path}: {error}. Correct the TOML there.") from error
        lines = text.split("\n")[: int(re.findall(r"at line (\d+)", str(error))[0])]
        while not _is_toml(lines[:-1]):  # A value may fill several lines, and the error is at its end.
            lines.pop()
        key = lines[-1].partition("=")[0].strip("[] \t\r")
        raise InputError(f"{path}, line {len(lines)}: The key {key:.80} is given twice. Keep one.") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path} is not readable TOML. Check that it is the right file.") from error


def _is_toml(lines: list[str]) -> bool:
    """Whether some lines are valid TOML."""
    try:
        tomllib.loads("\n".join([*lines, ""]))
    except tomllib.TOMLDecodeError:
        return False
    return True


def check_format(document: Mapping[str, Any], name: str, newest_version: int, source: object) -> int:
    """Checks a document's `format` and `version` keys, and returns the version."""

    def found(key: str) -> str:
        """The start of an error, which says what the document has under a key."""
        return f'{source}: "{key}" is {repr(document[key]) if key in document else "missing"}.'

    if document.get("format") != name:
        raise InputError(f'{found("format")} It must be "{name}".')
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise InputError(f"{found('version')} It must be a whole number, such as {newest_version}.")
    if version > newest_version:
        raise InputError(
            f"{source} has version {version}; this Playhead reads up to {newest_version}. Update Playhead."
        )
    return version
