"""Keywords and stored facts, whose names and values say whether they are paths or secrets."""

import functools
import json
import os
import re
from collections.abc import Container
from typing import Any

from .paths import FILE_ADDRESS, is_rooted, last_name, names_user, without_folders
from .secrets import HIDDEN, is_secret_keyword, is_secret_name, secrets_in, without_secrets, words_of

_PATH_WORDS = {"path", "file", "filename", "dir", "directory", "folder", "logdir", "root", "log", "logs", "cache"}
_PATH_WORDS |= {"checkpoint", "ckpt", "weights", "normaliser", "normalizer", "config", "out", "output", "python"}
_PATH_WORDS |= {"paths", "files", "dirs", "folders", "checkpoints", "cwd", "home"}
# Anywhere in a name, these make a value with a slash a path: `save_to`, `resume_from`, `dir_name`.
_FILING_WORDS = {"save", "load", "resume", "restore", "write", "export", "dest", "destination", "dst", "src", "data"}
_FILING_WORDS |= {"db", "storage", "results", "runs", "path", "file", "dir", "directory", "folder", "checkpoint"}
_FILE = re.compile(r".*[^\s.]\.[A-Za-z]\w*")
_WEB_ADDRESS = re.compile(rf"(?!{FILE_ADDRESS})[a-z][a-z0-9+]*://")


def is_path(name: str, value: str) -> bool:
    """Whether the whole of a keyword's value is a path with folders. A name such as `org/model-7b` is none."""
    if not re.search(r"[/\\]", value) or _WEB_ADDRESS.match(value) or "\n" in value:
        return False
    if not re.search(r"\w", value) and not is_path_name(name):  # Such as a separator.
        return False
    if is_named_path(name, value) or is_rooted(value) or os.path.exists(value):  # noqa: PTH110 (it never raises)
        return True
    if re.search(r"\s[/~]", value):  # A sentence, with a path in it.
        return False
    if " " not in value and names_user(value):
        return True
    if " " in re.split(r"[/\\]", value)[-1].strip() and not _FILE.fullmatch(value):
        return False
    is_deep = " " not in value and len(re.findall(r"[^\W\d]\w+.*?(?:[/\\]|$)", value)) > 2
    return is_deep or value.endswith(("/", "\\")) or _FILE.fullmatch(value) is not None


@functools.lru_cache(maxsize=1024)
def is_path_name(name: str) -> bool:
    """Whether a keyword's name, such as `log_dir`, says that its value is a path."""
    return any(word in _PATH_WORDS or word.endswith(("dir", "path")) for word in words_of(name)[-1:])


def is_named_path(name: str, value: str) -> bool:
    """Whether the name that a value has shows it to be a path."""
    if _WEB_ADDRESS.match(value):
        return False
    if is_path_name(name):
        return True
    has_folder = " " not in value and re.search(r"[^\W\d]\w[^/\\]{0,255}[/\\]", value) is not None
    return has_folder and not _FILING_WORDS.isdisjoint(words_of(name))


def numbered(name: str, taken: Container[str]) -> str:
    """`name`, or "name (2)" and so on if that is taken. Two names that lose their folders may be left alike."""
    free, count = name, 1
    while free in taken:
        count += 1
        free = f"{name} ({count})"
    return free


def shared_keyword(name: str, value: str, removed: dict[str, str]) -> str:
    """A keyword's value, with no folder and no secret. `removed` gains each private text, and what stands for it."""
    if is_secret_keyword(name, value):
        if value.startswith(("{", "[")):  # Such as headers, whose parts an error may quote.
            removed |= dict.fromkeys(re.findall(r'([^"\s]{8,})"(?! *:)', value), HIDDEN)
        # `key=left` is hidden to be safe, but the word must stay in what the agent says.
        if is_secret_name(name) or not re.fullmatch(r"[a-z]{1,8}|[0-9.]+", value):
            removed |= dict.fromkeys((value, value.strip("'\""), value.removeprefix("Bearer ")), HIDDEN)
        removed[f"{name}={value}"] = f"{name}={HIDDEN}"
        return HIDDEN
    if value.startswith(("{", "[", '"')):
        try:
            parsed = json.loads(value)
            shared = _shared_json(name, parsed, removed)
            return value if shared == parsed else json.dumps(shared, separators=(",", ":"))
        except (ValueError, RecursionError):
            pass
    elif is_path(name, value):
        removed |= dict.fromkeys(secrets_in(value), HIDDEN)
        return removed.setdefault(value, without_secrets(last_name(value)))
    removed |= dict.fromkeys(secrets_in(value), HIDDEN)
    return without_folders(without_secrets(value))


def _shared_json(name: str, value: Any, removed: dict[str, str]) -> Any:
    """A keyword's JSON value with no folder and no secret in any key or text. `removed` is as for `shared_keyword`."""
    if isinstance(value, dict):
        shared: dict[str, Any] = {}
        for key, each in value.items():
            is_whole_path = is_rooted(key) and is_path("", key)
            shared_key = shared_keyword("", key, removed) if is_whole_path else without_folders(without_secrets(key))
            shared[numbered(shared_key, shared)] = _shared_json(key, each, removed)
        return shared
    if isinstance(value, list):
        return [_shared_json(name, each, removed) for each in value]
    if isinstance(value, str):
        return shared_keyword(name, value, removed)
    if is_secret_keyword(name, text := json.dumps(value)):
        return shared_keyword(name, text, removed)
    return value
