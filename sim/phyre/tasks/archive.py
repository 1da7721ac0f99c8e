"""The 5,000 official tasks: fetched once from PHYRE's wheel, checked, and kept in the user's data folder.

PHYRE (Bakhtin et al. 2019) is Apache-2.0. Only its task data is read; none of its code is installed or run.
"""

import hashlib
import json
import lzma
import sqlite3
import tempfile
import zipfile
import zlib
from contextlib import ExitStack, closing
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InputError, MissingError, PlayheadError
from ...core.progress import Progress, Work, finish
from ...core.system.files import replacing, sqlite_uri
from ...core.system.folders import data_dir
from ...core.system.packages import fetch_wheel
from ..world.actions import to_pixels
from ..world.bodies import WALLS, Body, Circle, Kind, Polygon
from ..world.engines.solver import loading
from ..world.task import Engine, Task, Tier, ball_count
from .published import read_solutions
from .thrift import read_listed_structs

VERSION = 1
_MEMBER = "phyre/data/generated_tasks/tasks.bin.lzma"
_MEMBER_BYTES = 378_480
_MEMBER_SHA256 = "7033e91beef05cc114ad0eb82d2d88a43318bc55f53bbee387489fe70b63c544"
_TIERS: dict[str, Tier] = {"BALL": "ball", "TWO_BALLS": "two_balls"}
_KINDS: tuple[Kind, ...] = ("wall", "ball", "bar", "jar", "sticks")
_DYNAMIC = 2
_Solutions = dict[tuple[str, str], list[list[float]]]


def archive_path() -> Path:
    return data_dir() / "phyre-tasks.sqlite"


def is_installed() -> bool:
    return archive_path().is_file()


def install(wheel: str | Path | None = None) -> int:
    """Fetches the tasks with pip or uv, or takes them from a `wheel` on disk. Returns how many there are."""
    return finish(installing(wheel))


def installing(wheel: str | Path | None = None) -> Work[int]:
    if wheel is None:
        yield Progress(0, 4, "Downloading phyre 0.2.2 (16 MB)")
        with tempfile.TemporaryDirectory() as scratch:
            packed, solutions = _download(Path(scratch))
    else:
        packed, solutions = _read_wheel(Path(wheel), str(wheel), "give a wheel of phyre 0.2.2")
    yield Progress(1, 4, "Unpacking the tasks")
    rows = [_row(task) for task in read_listed_structs(lzma.decompress(packed)) if task[9] in _TIERS]
    yield Progress(2, 4, "Storing the tasks")
    target = archive_path()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as scratch, closing(sqlite3.connect(scratch)) as store, store:
            store.execute(f"PRAGMA user_version = {VERSION}")
            store.execute("CREATE TABLE tasks (id TEXT PRIMARY KEY, tier TEXT NOT NULL, geometry BLOB NOT NULL)")
            store.executemany("INSERT INTO tasks VALUES (?, ?, ?)", rows)
            store.execute("CREATE TABLE solutions (id TEXT PRIMARY KEY, pixels TEXT NOT NULL)")
            known = ((task_id, _as_pixels(solutions.get((task_id, tier), []))) for task_id, tier, _ in rows)
            store.executemany("INSERT INTO solutions VALUES (?, ?)", known)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"{target}: cannot be written ({error}); free some space or set PLAYHEAD_HOME") from None
    if not loading.is_compiled():
        for progress in loading.preparing():
            yield Progress(3 + progress.done / max(progress.total, 1), 4, loading.TITLE)
    return len(rows)


def _as_pixels(actions: list[list[float]]) -> str:
    """Writes actions as JSON, each as the x, y and radius of its balls in whole pixels."""
    return json.dumps(to_pixels(np.array(actions)).astype(int).tolist() if actions else [], separators=(",", ":"))


def _download(scratch: Path) -> tuple[bytes, _Solutions]:
    try:
        return _read_wheel(fetch_wheel("phyre==0.2.2", "3.9", scratch), "the download", "check your index settings")
    except PlayheadError as error:
        raise type(error)(f"{error}, or give --from WHEEL") from None


def _read_wheel(wheel: Path, name: str, remedy: str) -> tuple[bytes, _Solutions]:
    """The task file, which is the same in every wheel of the release, and solutions. The wheel may be unpacked."""
    try:
        with ExitStack() as stack:
            root = wheel if wheel.is_dir() else zipfile.Path(stack.enter_context(zipfile.ZipFile(wheel)))
            if not (root / _MEMBER).is_file():
                raise InputError(f"{name}: holds no PHYRE tasks; {remedy}")
            packed = stack.enter_context((root / _MEMBER).open("rb")).read(_MEMBER_BYTES + 1)
            solutions = read_solutions(root)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}; {remedy}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(f"{name}: not a wheel, or damaged; {remedy}") from None
    if hashlib.sha256(packed).hexdigest() != _MEMBER_SHA256:
        raise InputError(f"{name}: its tasks have the wrong sha256; {remedy}")
    return packed, solutions


def _row(task: dict[int, Any]) -> tuple[str, str, bytes]:
    bodies = []
    for body in task[2][1][len(WALLS) :]:
        shapes = [shape[2][1] if 2 in shape else [(v[1], v[2]) for v in shape[1][1]] for shape in body[4]]
        bodies.append((_KINDS[body[6]], body[1][1], body[1][2], body[3], body[2] == _DYNAMIC, shapes, body[7]))
    geometry = json.dumps({"goal": (task[3], task[4]), "bodies": bodies}, separators=(",", ":"))
    return task[1], _TIERS[task[9]], zlib.compress(geometry.encode())


def _damaged() -> InputError:
    return InputError(f"{archive_path()}: damaged; run 'playhead tasks install' again")


def _query(sql: str, *parameters: str) -> list[Any]:
    path = archive_path()
    if not path.is_file():
        raise MissingError("the official PHYRE tasks are not installed; run 'playhead tasks install'")
    try:
        with closing(sqlite3.connect(sqlite_uri(path, "mode=ro&immutable=1"), uri=True)) as store:
            if store.execute("PRAGMA user_version").fetchone()[0] > VERSION:
                raise InputError(f"{path}: written by a newer Playhead; upgrade, or run 'playhead tasks install' again")
            return store.execute(sql, parameters).fetchall()
    except sqlite3.Error:
        raise _damaged() from None


def task_ids(tier: str | None = None) -> list[str]:
    """The sorted ids of the official tasks, or of one tier."""
    if tier is None:
        return [id for (id,) in _query("SELECT id FROM tasks ORDER BY id")]
    ball_count(tier)
    return [id for (id,) in _query("SELECT id FROM tasks WHERE tier = ? ORDER BY id", tier)]


def published_solutions(task: Task) -> np.ndarray:
    """Gives the solutions that PHYRE lists for a task's id, as (n, balls, 3) pixels. They may not solve this task.

    There are none for a task that is not official, or if the store is missing or has no table of them.
    """
    try:
        rows = _query("SELECT pixels FROM solutions WHERE id = ?", task.id)
        return np.array([json.loads(pixels) for (pixels,) in rows], float).reshape(-1, task.balls, 3)
    except (PlayheadError, ValueError, TypeError):
        return np.empty((0, task.balls, 3))


def load_official(task_id: str, *, engine: Engine = "box2d") -> Task:
    """An official task such as "00000:000", on PHYRE's own physics unless another engine is named."""
    rows = _query("SELECT tier, geometry FROM tasks WHERE id = ?", task_id)
    if not rows:
        ids = task_ids()
        siblings = [id for id in ids if id[:5] == task_id[:5]]
        nearest = get_close_matches(task_id, siblings or ids, n=3, cutoff=0)
        raise InputError(f"there is no official task {task_id!r}; the nearest are {', '.join(nearest)}")
    tier, packed = rows[0]
    try:
        geometry = json.loads(zlib.decompress(packed))
    except (zlib.error, ValueError):
        raise _damaged() from None
    bodies = []
    for kind, x, y, angle, dynamic, outlines, diameter in geometry["bodies"]:
        shapes = tuple(Polygon(tuple(map(tuple, s))) if isinstance(s, list) else Circle(s) for s in outlines)
        bodies.append(Body(kind, x, y, angle, dynamic, shapes, diameter))
    return Task(task_id, WALLS + tuple(bodies), tuple(geometry["goal"]), tier, engine)
