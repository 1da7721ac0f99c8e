"""Keeping work inside one folder, and away from the user's code, for a caller who is not the user.

A confinement is an environment variable, so workers take it over. Each of them calls `enforce`. From then on Python
itself reports every file that the process opens, lists or moves, by whatever route its name came, and the rules here
decide. What a library opens in C is not reported, so our code asks `check_readable` before it hands such a path over.

Beyond the folder, Playhead still reads its own installation and the official tasks, and keeps its cache.
"""

import contextlib
import functools
import hashlib
import json
import os
import site
import sys
import sysconfig
import urllib.parse
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from .folders import cache_dir, data_dir

VARIABLE = "PLAYHEAD_CONFINEMENT"
_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_FACTS_OF_THE_MACHINE = ("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system", "/sys/fs/cgroup", "/dev/urandom")
_READ_IN_DATA_FOLDER = ("phyre-tasks.sqlite", "remembered.json")
_IMPORT_SYSTEM = ("<frozen importlib", "<frozen zipimport")


class ForbiddenError(PermissionError, InputError):
    """A confinement forbids something. It is an `OSError` too, so a library that only probes for a file carries on."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.strerror = text.removesuffix(".")  # Errors about files quote this.


class Confinement(NamedTuple):
    """The terms under which work is done.

    Attributes:
        folder: The only one that may be read and written, with no link in its path.
        scratch: A private folder for temporary files, and for the record of what has been written.
        may_run_code: Whether the user's code and other interpreters may run. Once running, they are not confined.
    """

    folder: str
    scratch: str
    may_run_code: bool

    def variables(self) -> dict[str, str]:
        """Gives the environment variables that put new workers under these terms."""
        return {VARIABLE: json.dumps(self), "TMPDIR": self.scratch}

    def seal_writes(self) -> None:
        """Notes the state in which work has left the files that it made. They may be replaced only in that state."""
        for claim in Path(self.scratch).glob("*.writing"):
            with contextlib.suppress(OSError):
                claim.with_suffix(".written").write_text(_state_of(os.fsdecode(claim.read_bytes())))
            claim.unlink(missing_ok=True)


def current() -> Confinement | None:
    """Returns the confinement that this process is under, if any."""
    text = os.environ.get(VARIABLE)
    return _parsed(text) if text else None


def results_dir() -> Path:
    """The folder for results that the user gave no name: the data folder, or one inside the confinement."""
    return data_dir() if current() is None else Path("playhead-results")


def require_leave(what: str) -> None:
    """Refuses to run `what`, which is not Playhead's own code, unless the user has given leave."""
    terms = current()
    if terms is not None and not terms.may_run_code:
        raise ForbiddenError(
            f"This would run {what}, and the server has no leave to run code. Only the person who started it can give "
            "that, with `playhead mcp --trust`. Built-in agents, checkpoints and ONNX files play without."
        )


def check_named(value: Any, base: str = "") -> None:
    """Refuses a path, or any text within a JSON value, that leads out of the folder. `base` is where it starts."""
    terms = current()
    if terms is None:
        return
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            check_named(each, base)
    elif isinstance(value, str | Path):
        for path in {str(value), os.path.expanduser(value)}:  # noqa: PTH111 (it never raises)
            if not _is_within(_real(Path(base, path)), (terms.folder, terms.scratch)):
                raise _outside_error(terms, value)


def check_module(module: str, base: str = "") -> None:
    """Refuses a module, named by its path or with dots, whose file in `base` leads out of the folder."""
    if module.endswith(".py"):
        check_named(module, base)
    elif stem := module.replace(".", "/").strip("/"):
        check_named([f"{stem}.py", f"{stem}/__init__.py"], base)


def check_readable(path: Any) -> None:
    """Refuses a file or folder that is neither inside the confinement nor Playhead's own."""
    terms = current()
    if terms is None:
        return
    spelled, real = _absolute(path), _real(path)
    if _is_within(real, (terms.folder, terms.scratch)) or _is_within(spelled, _libraries()):
        return
    # A link in the folder must not reach even what Playhead reads for itself.
    if not _is_housekeeping(spelled) and (_is_within(spelled, [terms.folder]) or not _is_playheads(real)):
        raise _outside_error(terms, path)


def check_own(paths: Iterable[Path | str]) -> None:
    """Refuses to replace any of some files, unless confined work has written it and nobody has changed it since."""
    terms = current()
    if terms is None:
        return
    for path in paths:
        if not os.path.lexists(path) or not _check_writable(terms, path):
            continue
        claim = _claim_of(terms, path)
        sealed = claim.with_suffix(".written")
        if not claim.exists() and not (sealed.exists() and sealed.read_text() == _state_of(path)):
            raise ForbiddenError(
                f"{path} exists, and is not as this server wrote it, so it stays. Choose another name."
            )


@functools.cache
def enforce() -> None:
    """Puts this process under the confinement that its environment names, if any, for good."""
    if current() is not None:
        _libraries()  # Finding them reads files.
        sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    """Is told by Python of all that the process is about to do, and raises for what it must not."""
    if event not in _CHECKS or isinstance(arguments[0], int):  # A descriptor was checked when it was opened.
        return
    terms = current()
    if terms is not None and not sys._getframe(1).f_code.co_filename.startswith(_IMPORT_SYSTEM):
        _CHECKS[event](terms, *arguments)


def _on_open(terms: Confinement, path: Any, mode: Any, flags: int) -> None:
    if flags & _WRITING_FLAGS:
        _on_write(terms, path)
    else:
        check_readable(path)


def _on_write(terms: Confinement, path: Any, *_: Any) -> None:
    if _check_writable(terms, path):
        check_own([path])
        _claim_of(terms, path).write_bytes(os.fsencode(_real(path)))


def _on_list(terms: Confinement, path: Any) -> None:
    check_readable(path or ".")


def _on_move(terms: Confinement, source: Any, target: Any, *_: Any) -> None:
    _check_writable(terms, source)
    _on_write(terms, target)


def _on_change(terms: Confinement, path: Any, *_: Any) -> None:
    _check_writable(terms, path)


def _on_make_folder(terms: Confinement, path: Any, *_: Any) -> None:
    if not _is_within(_real(cache_dir()), [_real(path)]):  # The cache's own parents may be missing.
        _check_writable(terms, path)


def _on_connect(terms: Confinement, database: Any) -> None:
    """Checks a database. Runs may be added to a recording that is there, since that loses nothing."""
    path, query = os.fsdecode(database), ""
    if path.startswith("file:"):  # As `sqlite_uri` writes it.
        quoted, _, query = path.removeprefix("file://").partition("?")
        path = os.fsdecode(urllib.parse.unquote_to_bytes(quoted))
        if sys.platform == "win32" and path[2:3] == ":":
            path = path[1:]
    if "mode=ro" in query.split("&"):
        check_readable(path)
    elif os.path.lexists(path):
        _check_writable(terms, path)
    else:
        _on_write(terms, path)


_CHECKS: dict[str, Any] = {
    "open": _on_open,
    "os.listdir": _on_list,
    "os.scandir": _on_list,
    "os.truncate": _on_write,
    "os.rename": _on_move,
    "os.link": _on_move,
    "os.symlink": _on_move,
    "os.mkdir": _on_make_folder,
    "os.remove": _on_change,
    "os.rmdir": _on_change,
    "os.chmod": _on_change,
    "os.utime": _on_change,
    "shutil.rmtree": _on_change,
    "sqlite3.connect": _on_connect,
}


def _check_writable(terms: Confinement, path: Any) -> bool:
    """Refuses a place that may not be written. Returns whether it is in the user's folder, and not Playhead's own."""
    spelled, real = _absolute(path), _real(path)
    if _is_within(real, [terms.scratch]) or _is_housekeeping(spelled):
        return False
    if not _is_within(real, [terms.folder]):
        raise _outside_error(terms, path)
    if _is_within(real, _libraries()):
        raise ForbiddenError(f"{path} lies among Python's packages. Choose another place.")
    return True


def _is_housekeeping(spelled: str) -> bool:
    """Returns whether a path is in the cache, or among the compiled files of an installed package."""
    if _is_within(spelled, (_absolute(cache_dir()), _absolute(os.devnull))):
        return True
    return "__pycache__" in Path(spelled).parts and _is_installed(_real(spelled))


def _is_playheads(real: str) -> bool:
    """Returns whether a file outside the folder is one that Playhead or a library reads for itself."""
    own = (*_FACTS_OF_THE_MACHINE, *(data_dir() / name for name in _READ_IN_DATA_FOLDER))
    if _is_within(real, map(_real, own)) or _is_installed(real):
        return True
    # An add-on is found by listing the import path, and reading the packages' descriptions in it.
    on_path = [_real(entry) for entry in sys.path]
    is_description = any(part.endswith((".dist-info", ".egg-info")) for part in Path(real).parts)
    return real in on_path or (is_description and _is_within(real, on_path))


def _is_installed(real: str) -> bool:
    """Returns whether a path lies in Python's own folders, or in a package that has been imported."""
    if _is_within(real, _libraries()):
        return True
    files = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    return _is_within(real, (_package_folder(file) for file in files if str(file).endswith("__init__.py")))


@functools.cache
def _package_folder(init_file: str) -> str:
    return _real(Path(init_file).parent)


@functools.cache
def _libraries() -> tuple[str, ...]:
    """Lists the folders of Python's standard library and its installed packages."""
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    folders += [site.getusersitepackages(), *(entry for entry in sys.path if str(entry).endswith("-packages"))]
    return tuple({spell(folder) for folder in folders for spell in (_absolute, _real)})


@functools.lru_cache(maxsize=1)
def _parsed(text: str) -> Confinement:
    return Confinement(*json.loads(text))


def _claim_of(terms: Confinement, path: Any) -> Path:
    """Gives the file that says that the present work is writing `path`."""
    return Path(terms.scratch, f"{hashlib.sha256(os.fsencode(_real(path))).hexdigest()}.writing")


def _state_of(path: Path | str) -> str:
    status = Path(path).stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def _absolute(path: Any) -> str:
    return os.path.abspath(os.fsdecode(path))  # noqa: PTH100 (it keeps links)


def _real(path: Any) -> str:
    """Spells a path with every link in it followed."""
    try:
        return os.path.realpath(os.fsdecode(path))
    except ValueError:
        raise InputError(f"{str(path)!r:.80} holds a character that no name may. Leave that out.") from None


def _is_within(path: str, folders: Iterable[str]) -> bool:
    """Returns whether an absolute path is one of some folders, or lies below one."""
    below = os.path.normcase(path).rstrip(os.sep) + os.sep
    return any(below.startswith(os.path.normcase(folder).rstrip(os.sep) + os.sep) for folder in folders)


def _outside_error(terms: Confinement, path: Any) -> ForbiddenError:
    return ForbiddenError(
        f"{os.fsdecode(path)} leads out of {terms.folder}, the only folder that this server uses. Name something in it."
    )
