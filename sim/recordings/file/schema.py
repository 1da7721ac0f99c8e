"""The tables of a `.playhead` file, and opening one safely.

A file has version 1 until it gains its first asset, and version 2 from then on. So a release that knows no assets can
still read, and append to, every file that has none.

It has a rollback journal, since WAL fails on network disks. A newer version is refused, and so is a database with any
other table, view or trigger than these:

    runs                A row of totals per run, with a checksum. Lists read only this, a page at a time.
    bodies              A chunk per run: frames, exact actions, extras, edits, checkpoints, markers and versions.
    scenes              Each scene once, with its geometry, so that a run needs no other file.
    assets, asset_uses  Each model, mesh, texture and picture once, under its hash, and which runs use it.
    curves              Success and training curves.
    state               Counts, which show when a row has gone missing.

In `runs`, kinds of failure are joined by ` + `, which also follows a run's only kind. Without it, the kind is the
gravest of an unknown number. `chunks.py` and `queue.py` give the layouts of a chunk and of `Record`'s last batch.
"""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ...core.errors import InputError
from ...core.system.files import sqlite_uri, write_error
from ...core.system.scratch import scratch_for
from .chunks import DamageError

SUFFIX = ".playhead"
SQLITE_MAGIC = b"SQLite format 3\0"
APPLICATION_ID = int.from_bytes(b"PLHD")
FIRST_VERSION = 1
VERSION_WITH_ASSETS = 2
BUSY_TIMEOUT_S = 60.0
_RETRY_S = 0.005

# Held while a thread writes episodes. On POSIX, closing any handle on a file drops the whole process's SQLite lock.
background_lock = threading.RLock()

# Files are compared with this text, so any change to it needs a new version.
_TABLES = (
    "CREATE TABLE state (rewrites INTEGER, last_id INTEGER, run_count INTEGER, curve_count INTEGER, autosave BLOB)",
    "CREATE TABLE scenes (digest TEXT PRIMARY KEY, chunk BLOB)",
    "CREATE TABLE runs (id INTEGER PRIMARY KEY, uid TEXT UNIQUE, scene TEXT, seed TEXT, agent TEXT, steps INTEGER, "
    "frames INTEGER, total_reward REAL, total_cost REAL, outcome TEXT, failure TEXT, name TEXT, note TEXT, "
    "parent_uid TEXT, branch_frame INTEGER, labels TEXT, info TEXT, checksum INTEGER)",
    "CREATE INDEX runs_by_parent ON runs (parent_uid) WHERE parent_uid IS NOT NULL",
    "CREATE INDEX runs_by_outcome ON runs (outcome, failure)",
    "CREATE TABLE bodies (id INTEGER PRIMARY KEY, chunk BLOB)",
    "CREATE TABLE curves (id INTEGER PRIMARY KEY, chunk BLOB)",
)
_ASSET_TABLES = (
    "CREATE TABLE assets (id INTEGER PRIMARY KEY, digest TEXT UNIQUE, chunk BLOB)",
    "CREATE TABLE asset_uses (run_id INTEGER, asset_id INTEGER, PRIMARY KEY (run_id, asset_id)) WITHOUT ROWID",
    "CREATE INDEX uses_by_asset ON asset_uses (asset_id)",
)
_TABLES_BY_VERSION = {FIRST_VERSION: {*_TABLES}, VERSION_WITH_ASSETS: {*_TABLES, *_ASSET_TABLES}}


def is_recording(path: Path) -> bool:
    """Whether a file starts as a recording does, whatever its name."""
    try:
        if not path.is_file():
            return False
        with background_lock, path.open("rb") as file:
            header = file.read(72)
    except OSError:
        return False
    return header.startswith(SQLITE_MAGIC) and int.from_bytes(header[68:]) == APPLICATION_ID


@contextlib.contextmanager
def explaining(path: Path) -> Iterator[None]:
    """Turns whatever goes wrong with a database into one line for the user."""
    try:
        yield
    except (sqlite3.ProgrammingError, InputError):
        raise
    except (sqlite3.Error, DamageError, UnicodeDecodeError) as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            message = f"{path} is locked by another program. Close that program and try again."
        elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            message = f"Cannot use {path}: the disk is full or failing. Free some space or choose another place."
        elif code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM):
            message = f"Cannot use {path}: it or its folder is read-only or missing. Choose another place."
        elif code == sqlite3.SQLITE_NOTADB:
            message = f"{path} is not a Playhead recording, or its start is damaged. Check that it is the right file."
        else:
            reason = " ".join(ascii(str(error))[1:-1].split())[:100]
            message = f"{path} is damaged or cut short ({reason}). Restore it from a copy."
        raise InputError(message) from error


def connect(path: Path, *, to_write: bool) -> sqlite3.Connection:
    """Opens an existing recording, after checking its version and tables. A writer gives an empty file its tables."""
    # Readers ask for write access too, where they can have it: undoing a killed writer's half transaction needs it.
    connection = _connect(sqlite_uri(path, "mode=rw"))
    try:
        if to_write and not connection.execute("PRAGMA page_count").fetchone()[0]:
            _create_tables(connection)
        with transaction(connection, to_write=False):  # A writer may be adding the tables of assets just now.
            _check_tables(connection, path)
        connection.execute(f"PRAGMA query_only = {not to_write}")
    except BaseException:
        connection.close()
        raise
    return connection


def _check_tables(connection: sqlite3.Connection, path: Path) -> None:
    """Refuses a database that is no recording of a version that we know, with exactly that version's tables."""
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise InputError(f"{path} is not a Playhead recording. Check that it is the right file.")
    version, newest = version_of(connection), max(_TABLES_BY_VERSION)
    if version > newest:
        raise InputError(f"{path} has version {version}; this Playhead reads up to {newest}. Update Playhead.")
    # A trigger or a view would be code from the file, so anything but our own tables is refused.
    found = {sql for (sql,) in connection.execute("SELECT sql FROM sqlite_master") if sql is not None}
    if found != _TABLES_BY_VERSION.get(version):
        raise DamageError("its tables are not those of a recording")


def add_asset_tables(connection: sqlite3.Connection) -> None:
    """Turns a recording of version 1 into one of version 2, as part of the transaction that is under way."""
    for statement in _ASSET_TABLES:
        connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {VERSION_WITH_ASSETS}")


def create(path: Path) -> None:
    """Makes an empty recording unless the path exists. No other process ever sees it half made."""
    if path.exists():
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch_for(path) as scratch:
            scratch.touch()
            with explaining(path):
                connect(scratch, to_write=True).close()
            try:
                os.link(scratch, path)
            except OSError:  # Another process was first, or this disk has no links and `connect` makes the tables.
                path.touch()
    except OSError as error:
        raise write_error(path, error) from error


@contextlib.contextmanager
def transaction(
    connection: sqlite3.Connection, *, to_write: bool = True, check: Callable[[], object] = lambda: None
) -> Iterator[None]:
    """Makes a block one transaction: all of it or none. A writer calls `check` before each try at getting its turn."""
    if to_write:
        _begin_writing(connection, check)
    else:
        connection.execute("BEGIN")
    try:
        yield
        connection.execute("COMMIT")
    finally:
        if connection.in_transaction:
            connection.execute("ROLLBACK")


def _begin_writing(connection: sqlite3.Connection, check: Callable[[], object]) -> None:
    """Takes the lock for writing, and waits its turn.

    SQLite's own waiting would go on trying a file that has been replaced, and delete the new one's journal.
    """
    deadline_s = time.monotonic() + BUSY_TIMEOUT_S
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        while not connection.in_transaction:
            check()
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline_s:
                    raise
                time.sleep(_RETRY_S)
    finally:
        connection.execute(f"PRAGMA busy_timeout = {round(BUSY_TIMEOUT_S * 1000)}")


def _connect(uri: str) -> sqlite3.Connection:
    """Opens a database with SQLite's guards against hostile files switched on."""
    connection = sqlite3.connect(uri, BUSY_TIMEOUT_S, uri=True, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA trusted_schema = OFF")
    connection.execute("PRAGMA cell_size_check = ON")
    return connection


def version_of(connection: sqlite3.Connection) -> int:
    """The version of a recording's format."""
    return connection.execute("PRAGMA user_version").fetchone()[0]


def _create_tables(connection: sqlite3.Connection) -> None:
    """Makes an empty database a recording, unless another process just has."""
    connection.execute("PRAGMA auto_vacuum = FULL")  # Deleting runs gives the space back.
    with transaction(connection):
        if connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            return
        for statement in _TABLES:
            connection.execute(statement)
        connection.execute("INSERT INTO state VALUES (0, 0, 0, 0, NULL)")
        connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        connection.execute(f"PRAGMA user_version = {FIRST_VERSION}")
