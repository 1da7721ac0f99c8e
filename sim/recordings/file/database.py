"""The connection to one `.playhead` file, which reports any fault as one line for the user."""

import contextlib
import copy
import sqlite3
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from ...core.errors import InputError
from ...core.system.inputs import identity_of
from . import schema
from .chunks import DamageError

# Windows cannot replace or delete a file that is open. Elsewhere, staying connected lets a deleted file be saved whole.
STAYS_CONNECTED = sys.platform != "win32"


class Database:
    """An open recording as SQLite sees it. Errors call it `shown_as`, which a scratch file takes from its target."""

    def __init__(self, path: Path, *, to_write: bool = False, shown_as: Path | None = None) -> None:
        self.path = path
        self.shown_as = shown_as or path
        self._identity = identity_of(path)
        self._to_write = to_write
        self._is_lent = False
        self._connection: sqlite3.Connection | None = None
        with self.connected():
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Lets go of the file. The next use connects again."""
        if self._connection is not None and not self._is_lent:
            self._connection.close()
        self._connection = None

    def lent(self) -> Self:
        """A second user of this connection, which alone still reaches a deleted file. Closing it leaves this open."""
        borrower = copy.copy(self)
        borrower._is_lent = True
        return borrower

    @property
    def is_detached(self) -> bool:
        """Whether the file has been deleted or replaced since it was opened."""
        return identity_of(self.path) != self._identity

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """A transaction in which no other process can change the file."""
        with self.connected() as connection, schema.transaction(connection, to_write=False):
            yield

    @contextlib.contextmanager
    def writing(self, *, waits_for_disk: bool = True) -> Iterator[None]:
        """A transaction: all its changes are made, or none. Only a temporary file may do without `waits_for_disk`."""
        with self.connected() as connection:
            connection.execute(f"PRAGMA synchronous = {'FULL' if waits_for_disk else 'OFF'}")
            with schema.transaction(connection, check=self._check_attached):
                yield

    def execute(self, sql: str, *values: object) -> list[Any]:
        """Runs one SQL statement, and returns all its rows."""
        if self._connection is None:
            with self.connected():
                return self.execute(sql, *values)
        try:
            return self._connection.execute(sql, values).fetchall()
        except Exception:
            with self.explaining():  # Entered only on failure, since most of a save's time is spent here.
                raise

    @contextlib.contextmanager
    def connected(self) -> Iterator[sqlite3.Connection]:
        """Keeps the connection open through a block, and explains any fault in it."""
        is_outermost = self._connection is None
        with self.explaining():
            if self._connection is None:
                self._check_attached()
                self._connection = schema.connect(self.path, to_write=self._to_write)
            try:
                yield self._connection
            finally:
                if is_outermost and not STAYS_CONNECTED:
                    self.close()

    def expect(self, condition: bool, otherwise: str) -> None:
        """Reports the file as damaged, with the reason `otherwise`, unless `condition` holds."""
        if not condition:
            with self.explaining():
                raise DamageError(otherwise)

    def explaining(self) -> contextlib.AbstractContextManager[None]:
        """A block in which SQLite's errors and damage become an `InputError` that names this file."""
        return schema.explaining(self.shown_as)

    def _check_attached(self) -> None:
        """Raises `InputError` if the file has been deleted or replaced, since the same ids would name other runs."""
        if self.is_detached:
            raise InputError(f"{self.shown_as} has been deleted or replaced. Open it again.")
