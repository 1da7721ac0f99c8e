"""The player's progress: a log of results in SQLite, so that a kill or a second window loses nothing."""

import contextlib
import functools
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path

from ...sim.core.errors import InputError
from ...sim.core.system.folders import data_dir
from ...sim.core.system.writes import Submit, Write

APPLICATION_ID = 0x504C5047  # "PLPG"
VERSION = 1
_SCHEMA = """CREATE TABLE IF NOT EXISTS results (
    id INTEGER PRIMARY KEY, challenge TEXT NOT NULL, score REAL NOT NULL, is_solved INTEGER NOT NULL,
    is_assisted INTEGER NOT NULL, seed INTEGER, run_uid TEXT NOT NULL, played_at REAL NOT NULL)"""


@dataclass(frozen=True)
class GameResult:
    """One finished game or attempt. `challenge` is the scene's address, or a name for a way of playing it."""

    challenge: str
    score: float
    is_solved: bool = False
    is_assisted: bool = False
    seed: int | None = None
    run_uid: str = ""


class Scores:
    """Holds every result in memory. `revision` changes whenever they do, and `submit` has each write done.

    Attributes:
        write_error: Why the last write failed, until one works.
    """

    def __init__(self, path: Path | None = None, submit: Submit = Write.now) -> None:
        self.path = path or data_dir() / "progress.sqlite"
        self.revision = 0
        self.is_writing = False
        self.write_error: Exception | None = None
        self._submit = submit
        self._by_challenge: dict[str, list[GameResult]] = {}
        self._last_id = 0
        self._unwritten: list[tuple[GameResult, float]] = []  # With the time of each.

    @property
    def has_saved_progress(self) -> bool:
        """Whether there are results, and all of them are in the file."""
        return bool(self._by_challenge) and not self._unwritten

    def challenges(self) -> list[str]:
        return list(self._by_challenge)

    def results(self, challenge: str) -> list[GameResult]:
        """In the order played."""
        return self._by_challenge.get(challenge, [])

    def is_solved(self, challenge: str) -> bool:
        return any(result.is_solved for result in self.results(challenge))

    def best(self, challenge: str, count: int = 5) -> list[GameResult]:
        """The highest scores made without help."""
        unassisted = [result for result in self.results(challenge) if not result.is_assisted]
        return sorted(unassisted, key=lambda result: -result.score)[:count]

    def refresh(self) -> None:
        """Picks up what another window has added, and tries again to write what could not be written."""
        if self._unwritten:
            self._write()
        elif self.path.is_file():
            with self._connect() as database:
                if self._check(database):
                    self._take(*self._read_new(database, self._last_id))

    def retry(self) -> None:
        """Tries again to write what could not be written."""
        if self._unwritten:
            self._write()

    def add(self, result: GameResult) -> None:
        """Takes in a result, which counts even if it cannot be written."""
        self._remember(result)
        self._unwritten.append((result, time.time()))
        self._write()

    def _write(self) -> None:
        """Starts a write, unless one is under way. That one then starts the next."""
        if not self.is_writing:
            self.is_writing, count = True, len(self._unwritten)

            def done(news: tuple[list[GameResult], int]) -> None:
                self.is_writing, self.write_error = False, None
                del self._unwritten[:count]
                self._take(*news)
                if self._unwritten:
                    self._write()

            def failed(error: Exception) -> None:
                self.is_writing, self.write_error = False, error

            self._submit(Write(functools.partial(self._insert, list(self._unwritten), self._last_id), done, failed))

    def _insert(self, results: list[tuple[GameResult, float]], known_id: int) -> tuple[list[GameResult], int]:
        """Writes results. Returns those that other windows have added after `known_id`, and the last id."""
        with self._connect() as database:
            database.execute("BEGIN IMMEDIATE")
            if not self._check(database):
                database.execute(_SCHEMA)
                database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                database.execute(f"PRAGMA user_version = {VERSION}")
            others, _ = self._read_new(database, known_id)
            for result, played_at in results:  # No result that SQLite refuses may hold up the later ones.
                challenge, *rest = astuple(result)
                row = (challenge.encode(errors="replace").decode(), *rest, played_at)
                database.execute("INSERT OR IGNORE INTO results VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
            (last_id,) = database.execute("SELECT coalesce(max(id), 0) FROM results").fetchone()
            database.execute("COMMIT")
            return others, last_id

    def _read_new(self, database: sqlite3.Connection, known_id: int) -> tuple[list[GameResult], int]:
        """Returns the results after `known_id`, and the last id."""
        query = (
            "SELECT id, challenge, score, is_solved, is_assisted, seed, run_uid FROM results WHERE id > ? ORDER BY id"
        )
        rows = database.execute(query, (known_id,)).fetchall()
        results = [
            GameResult(str(challenge), float(score), bool(is_solved), bool(is_assisted), seed, str(uid))
            for _, challenge, score, is_solved, is_assisted, seed, uid in rows
        ]
        return results, rows[-1][0] if rows else known_id

    def _take(self, results: list[GameResult], last_id: int) -> None:
        for result in results:
            self._remember(result)
        self._last_id = last_id

    def _remember(self, result: GameResult) -> None:
        self._by_challenge.setdefault(result.challenge, []).append(result)
        self.revision += 1

    def _check(self, database: sqlite3.Connection) -> bool:
        """Whether the file has been set up. Raises if it is not ours to use."""
        (application_id,) = database.execute("PRAGMA application_id").fetchone()
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if application_id not in (0, APPLICATION_ID):
            raise InputError(f"{self.path} is not a progress file. Move it away to keep progress again.")
        if version > VERSION:
            raise InputError(
                f"{self.path} has version {version}; this Playhead reads up to {VERSION}. Update Playhead."
            )
        return application_id == APPLICATION_ID

    @contextlib.contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.closing(sqlite3.connect(self.path, timeout=5, isolation_level=None)) as database:
                yield database
        except InputError:
            raise
        except (sqlite3.Error, OSError, ValueError, TypeError) as error:
            raise InputError(f"Progress cannot be kept in {self.path}: {error}. {_remedy(error)}") from error


def _remedy(error: Exception) -> str:
    """Only a damaged file should be moved away, since it holds all earlier progress."""
    if isinstance(error, OSError):
        return "Check the folder's permissions, and that its disk has space."
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        return "Close the program that has it open."
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return "Free some space on its disk."
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
        return "Make the file and its folder writable."
    return "Move the file away to start a new one."
