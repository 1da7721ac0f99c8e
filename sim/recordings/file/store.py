"""Reading and writing the rows of one open `.playhead` file. Ids grow with time and are never used again."""

import contextlib
import dataclasses
import functools
import hashlib
import json
import math
import sqlite3
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from ...core import limits
from ...core.address import SceneSpec
from ...core.errors import InputError
from ...core.learning import Curve
from ...core.run import FAILURES_JOINED_BY, Run
from ...core.system.inputs import identity_of
from . import schema
from .ancestry import inherited_actors
from .chunks import CHECKSUM_BYTES, DamageError, pack, unpack
from .flatten import OUTCOMES, curve_facts, curve_from, flatten, spec_from, unflatten
from .summary import COLUMNS, Row, values_of

# Windows cannot replace or delete a file that is open. Elsewhere, staying connected lets a deleted file be saved whole.
STAYS_CONNECTED = sys.platform != "win32"

_SELECT_ROWS = f"SELECT id, {', '.join(COLUMNS)}, checksum FROM runs"
_INSERT_ROW = f"INSERT OR REPLACE INTO runs VALUES ({', '.join('?' * (len(COLUMNS) + 2))})"
_TEXT_COLUMNS = {"seed": str | None, "outcome": str | None, "labels": str, "info": str}
_ROW_TYPES: tuple[Any, ...] = tuple(_TEXT_COLUMNS.get(field.name, field.type) for field in dataclasses.fields(Row))


class Packed(NamedTuple):
    """A run ready to be written. Packing is the slow part, so it happens before the file is locked."""

    row: Row
    spec: SceneSpec
    chunk: bytes

    @classmethod
    def of(cls, run: Run) -> "Packed":
        facts, arrays = flatten(run)
        return cls(Row.of(run), run.spec, pack(facts | {"scene": _digest(run.spec)}, arrays))


class State(NamedTuple):
    rewrites: int  # Counts changes to runs that were already there. Appending leaves it alone.
    last_id: int
    run_count: int
    curve_count: int


class Contents(NamedTuple):
    """Enough of a recording to tell later what it has gained: each run's uid with its checksum, in order."""

    runs: dict[str, bytes]
    curve_count: int


class Store:
    def __init__(self, path: Path, *, to_write: bool = False, shown_as: Path | None = None) -> None:
        self.path = path
        self._shown_as = shown_as or path
        self._identity = identity_of(path)
        self._specs: dict[str, SceneSpec] = {}
        self._absent: set[str] = set()
        self._to_write = to_write
        self._connection: sqlite3.Connection | None = None
        with self._connected():
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """The next use connects again."""
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    @property
    def is_detached(self) -> bool:
        """Whether the file has been deleted or replaced since it was opened."""
        return identity_of(self.path) != self._identity

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Holds the file still."""
        with self._connected() as connection, schema.transaction(connection, to_write=False):
            yield

    @contextlib.contextmanager
    def writing(self, *, waits_for_disk: bool = True) -> Iterator[None]:
        """All changes in the block are made, or none. Only a temporary file may do without `waits_for_disk`."""
        with self._connected() as connection:
            connection.execute(f"PRAGMA synchronous = {'FULL' if waits_for_disk else 'OFF'}")
            with schema.transaction(connection, check=self._check_attached):
                yield

    def state(self) -> State:
        rows = self._execute("SELECT rewrites, last_id, run_count, curve_count FROM state")
        self._expect(len(rows) == 1 and all(type(n) is int and n >= 0 for n in rows[0]), "its index is unreadable")
        return State(*rows[0])

    def ids(self, state: State) -> Sequence[int]:
        """In order. Unless runs have been deleted, this reads nothing but the last id."""
        limits.check_count(self._shown_as, "runs", state.run_count, limits.MAX_RUNS)
        if state.run_count == state.last_id == (self._execute("SELECT max(id) FROM runs")[0][0] or 0):
            return range(1, state.last_id + 1)
        ids = [run_id for (run_id,) in self._execute("SELECT id FROM runs ORDER BY id")]
        self._expect(len(ids) == state.run_count and all(0 < n <= state.last_id for n in ids), "runs are missing")
        return ids

    def contents(self) -> Contents:
        runs: dict[str, bytes] = {}
        with self._connected() as connection:
            for run_id, uid in self._execute("SELECT id, uid FROM runs ORDER BY id"):
                with connection.blobopen("bodies", "chunk", run_id, readonly=True) as chunk:  # SQL would read it whole.
                    runs[uid] = chunk.read(CHECKSUM_BYTES)
            return Contents(runs, self.state().curve_count)

    def rows(self, first_id: int, last_id: int) -> dict[int, Row]:
        found = self._execute(f"{_SELECT_ROWS} WHERE id BETWEEN ? AND ?", first_id, last_id)
        return {values[0]: self._checked_row(values) for values in found}

    def row(self, run_id: int) -> Row:
        row = self.rows(run_id, run_id).get(run_id)
        if row is None:
            raise InputError(f"A run is gone from {self._shown_as}: it was deleted or damaged. Open the file again.")
        return row

    def id_of(self, uid: str) -> int | None:
        found = self._execute("SELECT id, (SELECT uid FROM runs WHERE id = r.id) FROM runs AS r WHERE uid = ?", uid)
        self._expect(not found or found[0][1] == uid, "its index is wrong")
        return found[0][0] if found else None

    def confirm_absent(self, uid: str, last_id: int) -> None:
        """Asks the table itself, because the index that `id_of` reads has no checksums."""
        if uid not in self._absent and self.id_of(uid) is None:
            found = self._execute("SELECT 1 FROM runs NOT INDEXED WHERE uid = ? AND id <= ?", uid, last_id)
            self._expect(not found, "its index is wrong")
            self._absent.add(uid)

    def children(self, uid: str) -> list[int]:
        return [run_id for (run_id,) in self._execute("SELECT id FROM runs WHERE parent_uid = ?", uid)]

    def unresolved_ids(self, last_id: int, with_failures: bool) -> list[int]:
        lacking = "outcome IS NULL"
        if with_failures:
            lacking += f" OR failure IS NULL OR (failure != '' AND NOT instr(failure, '{FAILURES_JOINED_BY}'))"
        return sorted(
            run_id for (run_id,) in self._execute(f"SELECT id FROM runs WHERE ({lacking}) AND +id <= ?", last_id)
        )

    def tallies(self, last_id: int) -> list[tuple[Any, Any, int]]:
        """Each pair of outcome and failure, with its count."""
        found = self._execute("SELECT outcome, failure, count(*) FROM runs WHERE id <= ? GROUP BY 1, 2", last_id)
        self._expect(all(isinstance(text, str | None) for row in found for text in row[:2]), "its index is unreadable")
        return found

    def load(self, run_id: int) -> Run:
        row, _, spec, facts, arrays = self._read(run_id)
        with self._explaining():
            run = unflatten(spec, facts, arrays)
        run.failure_text = row.failure
        run.info |= inherited_actors(row, self._row_of)
        return run

    def find(self, uid: str) -> Run | None:
        return None if (run_id := self.id_of(uid)) is None else self.load(run_id)

    def packed(self, run_id: int) -> Packed:
        row, chunk, spec, _, _ = self._read(run_id, with_arrays=False)
        return Packed(row, spec, chunk)

    def curves(self, state: State) -> list[Curve]:
        chunks = self._execute("SELECT chunk FROM curves ORDER BY id")
        self._expect(len(chunks) == state.curve_count, "curves are missing")
        with self._explaining():
            return [curve_from(unpack(chunk)[0]) for (chunk,) in chunks]

    def autosave_facts(self) -> Any:
        chunk = self._execute("SELECT max(autosave) FROM state")[0][0]
        with self._explaining():
            return None if chunk is None else unpack(chunk)[0]

    def put(self, packed: Packed) -> None:
        """Replaces the run of the same uid, or appends."""
        run_id = self.id_of(packed.row.uid)
        if run_id is None:
            self._execute("UPDATE state SET last_id = last_id + 1, run_count = run_count + 1")
            state = self.state()
            limits.check_count(self._shown_as, "runs", state.run_count, limits.MAX_RUNS)
            run_id = state.last_id
        else:
            self._execute("UPDATE state SET rewrites = rewrites + 1")
        digest = _digest(packed.spec)
        if not self._execute("SELECT 1 FROM scenes WHERE digest = ?", digest):
            self._execute("INSERT INTO scenes VALUES (?, ?)", digest, pack(dataclasses.astuple(packed.spec)))
        self._put_row(run_id, packed.row)
        self._execute("INSERT OR REPLACE INTO bodies VALUES (?, ?)", run_id, packed.chunk)

    def put_failure(self, run_id: int, failure: str | None) -> None:
        self._put_row(run_id, dataclasses.replace(self.row(run_id), failure=failure))
        self._execute("UPDATE state SET rewrites = rewrites + 1")

    def delete(self, uid: str) -> None:
        if (run_id := self.id_of(uid)) is not None:
            self._execute("DELETE FROM runs WHERE id = ?", run_id)
            self._execute("DELETE FROM bodies WHERE id = ?", run_id)
            self._execute("UPDATE state SET run_count = run_count - 1, rewrites = rewrites + 1")

    def put_curve(self, curve: Curve) -> None:
        chunk = pack(curve_facts(curve))
        if not self._execute("SELECT 1 FROM curves WHERE chunk = ?", chunk):
            self._execute("INSERT INTO curves (chunk) VALUES (?)", chunk)
            self._execute("UPDATE state SET curve_count = curve_count + 1")

    def put_autosave_facts(self, facts: Any) -> None:
        self._execute("UPDATE state SET autosave = ?", pack(facts))

    def _row_of(self, uid: str) -> Row | None:
        """None too for a run that is damaged, which must not hide its branches."""
        with contextlib.suppress(InputError):
            return None if (run_id := self.id_of(uid)) is None else self.row(run_id)
        return None

    def _put_row(self, run_id: int, row: Row) -> None:
        values = (run_id, *values_of(row))
        self._execute(_INSERT_ROW, *values, _checksum(values))

    def _read(self, run_id: int, *, with_arrays: bool = True) -> tuple[Row, bytes, SceneSpec, Any, Any]:
        with self._connected():
            row = self.row(run_id)
            chunk = self._execute("SELECT max(chunk) FROM bodies WHERE id = ?", run_id)[0][0]
            facts, arrays = unpack(chunk, with_arrays=with_arrays)
        self._expect(isinstance(facts, dict) and facts.get("uid") == row.uid, "a run has another's frames")
        return row, chunk, self._spec(str(facts.get("scene"))), facts, arrays

    def _spec(self, digest: str) -> SceneSpec:
        if digest not in self._specs:
            chunk = self._execute("SELECT max(chunk) FROM scenes WHERE digest = ?", digest)[0][0]
            with self._explaining():
                spec = spec_from(unpack(chunk)[0])
            self._expect(_digest(spec) == digest, "a run has another's scene")
            self._specs[digest] = spec
        return self._specs[digest]

    def _checked_row(self, values: tuple[Any, ...]) -> Row:
        run_id, *fields, checksum = values
        if fields[6] is None or fields[7] is None:  # SQLite stores NaN as NULL.
            fields[6:8] = [math.nan if total is None else total for total in fields[6:8]]
        self._expect(checksum == _checksum((run_id, *fields)), "a checksum does not match")
        row = Row(*fields)
        self._expect(all(map(isinstance, fields, _ROW_TYPES)) and _is_sound(row), "a run's totals are impossible")
        return row

    def _execute(self, sql: str, *values: object) -> list[Any]:
        if self._connection is None:
            with self._connected():
                return self._execute(sql, *values)
        try:
            return self._connection.execute(sql, values).fetchall()
        except Exception:
            with self._explaining():
                raise

    @contextlib.contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        is_outermost = self._connection is None
        with self._explaining():
            if self._connection is None:
                self._check_attached()
                self._connection = schema.connect(self.path, to_write=self._to_write)
            try:
                yield self._connection
            finally:
                if is_outermost and not STAYS_CONNECTED:
                    self.close()

    def _check_attached(self) -> None:
        if self.is_detached:  # The same ids would now name other runs.
            raise InputError(f"{self._shown_as} has been deleted or replaced. Open it again.")

    def _expect(self, condition: bool, otherwise: str) -> None:
        if not condition:
            with self._explaining():
                raise DamageError(otherwise)

    def _explaining(self) -> contextlib.AbstractContextManager[None]:
        return schema.explaining(self._shown_as)


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[Store]:
    """One transaction on the recording at `path`, which is made if there is none.

    Another process may replace the file while this one waits for its turn. The changes then go to the new file.
    """
    with contextlib.ExitStack() as stack:
        while True:
            schema.create(path)
            identity = identity_of(path)
            try:
                store = stack.enter_context(Store(path, to_write=True))
                stack.enter_context(store.writing())
                if not store.is_detached:
                    break
            except InputError:
                if identity_of(path) == identity:
                    raise
            stack.close()
        yield store


def _is_sound(row: Row) -> bool:
    is_seed = row.seed is None or (len(row.seed) < 100 and row.seed.removeprefix("-").isdecimal())
    return is_seed and (row.outcome is None or row.outcome in OUTCOMES) and _is_json(row.labels, row.info)


@functools.lru_cache(maxsize=64)
def _is_json(labels: str, info: str) -> bool:
    try:
        parsed = json.loads(labels)
        return type(parsed) is list and all(type(label) is str for label in parsed) and type(json.loads(info)) is dict
    except (ValueError, RecursionError):
        return False


def _checksum(values: tuple[Any, ...]) -> int:
    return zlib.crc32("\x1f".join(map(str, values)).encode())


@functools.lru_cache(maxsize=8192)
def _digest(spec: SceneSpec) -> str:
    return hashlib.sha256(json.dumps([spec.simulator, spec.address, spec.setup_json]).encode()).hexdigest()[:32]
