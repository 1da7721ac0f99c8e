"""Keywords and stored facts, whose names and values say whether they are paths or secrets."""

import json
import os
import re
from typing import Any

from .paths import is_rooted, last_name, without_folders
from .secrets import HIDDEN, is_secret_keyword, is_secret_name, secrets_in, without_secrets, words_of

_PATH_WORDS = {"path", "file", "filename", "dir", "directory", "folder", "logdir", "root", "log", "logs", "cache"}
_PATH_WORDS |= {"checkpoint", "ckpt", "weights", "normaliser", "normalizer", "config", "out", "output", "python"}
_FILE = re.compile(r".*[^\s.]\.[A-Za-z]\w*")
_WEB_ADDRESS = re.compile(r"(?!file:|s3:|gs:)[a-z]+://")


def is_path(name: str, value: str) -> bool:
    """Whether the whole of a keyword's value is a path with folders. A name such as `org/model-7b` is none."""
    if not re.search(r"[/\\]", value) or _WEB_ADDRESS.match(value) or "\n" in value:
        return False
    if is_path_name(name) or is_rooted(value) or os.path.exists(value):  # noqa: PTH110 (it never raises)
        return True
    if " " in re.split(r"[/\\]", value)[-1].strip() and not _FILE.fullmatch(value):
        return False
    is_deep = " " not in value and len(re.findall(r"[^\W\d]\w+.*?(?:[/\\]|$)", value)) > 2
    return is_deep or value.endswith(("/", "\\")) or _FILE.fullmatch(value) is not None


def is_path_name(name: str) -> bool:
    return not _PATH_WORDS.isdisjoint(words_of(name)[-1:])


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
        return removed.setdefault(value, last_name(value))
    removed |= dict.fromkeys(secrets_in(value), HIDDEN)
    return without_folders(without_secrets(value))


def _shared_json(name: str, value: Any, removed: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _shared_json(key, each, removed) for key, each in value.items()}
    if isinstance(value, list):
        return [_shared_json(name, each, removed) for each in value]
    return shared_keyword(name, value, removed) if isinstance(value, str) else value
