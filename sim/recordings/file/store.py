"""Reading and writing the rows of one open `.playhead` file. Ids grow with time and are never used again."""

import contextlib
import dataclasses
import functools
import hashlib
import json
import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core import limits
from ...core.address import SceneSpec
from ...core.assets import Asset
from ...core.errors import InputError
from ...core.learning import Curve
from ...core.run import FAILURES_JOINED_BY, Run
from ...core.system.inputs import identity_of
from . import schema
from .ancestry import inherited_actors
from .assets import AssetTables, pack_asset
from .chunks import CHECKSUM_BYTES, pack, unpack
from .database import Database
from .flatten import OUTCOMES, asset_digests, curve_facts, curve_from, flatten, spec_from, unflatten
from .summary import COLUMNS, Row, values_of

_SELECT_ROWS = f"SELECT id, {', '.join(COLUMNS)}, checksum FROM runs"
_INSERT_ROW = f"INSERT OR REPLACE INTO runs VALUES ({', '.join('?' * (len(COLUMNS) + 2))})"
_TEXT_COLUMNS = {"seed": str | None, "outcome": str | None, "labels": str, "info": str}
_ROW_TYPES: tuple[Any, ...] = tuple(_TEXT_COLUMNS.get(field.name, field.type) for field in dataclasses.fields(Row))


class Packed(NamedTuple):
    """A run ready to be written. Packing is the slow part, so it happens before the file is locked."""

    row: Row
    spec: SceneSpec
    chunk: bytes
    asset_chunks: Mapping[str, bytes]  # By digest.

    @classmethod
    def of(cls, run: Run) -> "Packed":
        """Compresses a run and its assets."""
        facts, arrays = flatten(run)
        chunk = pack(facts | {"scene": _scene_digest(run.spec)}, arrays)
        asset_chunks = {asset.digest: pack_asset(asset) for asset in run.assets.distinct()} if run.assets else {}
        return cls(Row.of(run), run.spec, chunk, asset_chunks)

    @property
    def asset_bytes(self) -> int:
        """The size of its assets, compressed."""
        return sum(map(len, self.asset_chunks.values()))


class FileState(NamedTuple):
    """The counts in a recording's table `state`."""

    rewrites: int  # Counts changes to runs that were already there. Appending leaves it alone.
    last_id: int
    run_count: int
    curve_count: int


class Contents(NamedTuple):
    """Enough of a recording to tell later what it has gained: each run's uid with its checksum, in order."""

    runs: dict[str, bytes]
    curve_count: int


class Store(Database):
    """The runs, curves and assets of one open recording."""

    def __init__(self, path: Path, *, to_write: bool = False, shown_as: Path | None = None) -> None:
        super().__init__(path, to_write=to_write, shown_as=shown_as)
        self._specs: dict[str, SceneSpec] = {}
        self._absent_uids: set[str] = set()
        self._assets = AssetTables(self)
        self._last_assets: list[Asset] = []  # Kept in memory, since the next run to be loaded shares most of them.

    def state(self) -> FileState:
        """The file's counts, checked."""
        rows = self.execute("SELECT rewrites, last_id, run_count, curve_count FROM state")
        self.expect(len(rows) == 1 and all(type(n) is int and n >= 0 for n in rows[0]), "its index is unreadable")
        return FileState(*rows[0])

    def ids(self, state: FileState) -> Sequence[int]:
        """The ids of all runs, in order. Unless runs have been deleted, this reads nothing but the last id."""
        limits.check_count(self.shown_as, "runs", state.run_count, limits.MAX_RUNS)
        if state.run_count == state.last_id == (self.execute("SELECT max(id) FROM runs")[0][0] or 0):
            return range(1, state.last_id + 1)
        ids = [run_id for (run_id,) in self.execute("SELECT id FROM runs ORDER BY id")]
        self.expect(len(ids) == state.run_count and all(0 < n <= state.last_id for n in ids), "runs are missing")
        return ids

    def contents(self) -> Contents:
        """What the file holds now, for a later comparison."""
        runs: dict[str, bytes] = {}
        with self.connected() as connection:
            for run_id, uid in self.execute("SELECT id, uid FROM runs ORDER BY id"):
                with connection.blobopen("bodies", "chunk", run_id, readonly=True) as chunk:  # SQL would read it whole.
                    runs[uid] = chunk.read(CHECKSUM_BYTES)
            return Contents(runs, self.state().curve_count)

    def rows(self, first_id: int, last_id: int) -> dict[int, Row]:
        """The rows of the runs with ids from `first_id` to `last_id` inclusive, by id."""
        found = self.execute(f"{_SELECT_ROWS} WHERE id BETWEEN ? AND ?", first_id, last_id)
        return {values[0]: self._checked_row(values) for values in found}

    def row(self, run_id: int) -> Row:
        """One run's row. Raises `InputError` if the run is gone."""
        row = self.rows(run_id, run_id).get(run_id)
        if row is None:
            raise InputError(f"A run is gone from {self.shown_as}: it was deleted or damaged. Open the file again.")
        return row

    def id_of(self, uid: str) -> int | None:
        """The id of the run with this uid, or None if the file has none."""
        found = self.execute("SELECT id, (SELECT uid FROM runs WHERE id = r.id) FROM runs AS r WHERE uid = ?", uid)
        self.expect(not found or found[0][1] == uid, "its index is wrong")
        return found[0][0] if found else None

    def confirm_absent(self, uid: str, last_id: int) -> None:
        """Reports damage if the table holds a run that `id_of` did not find, since its index has no checksums."""
        if uid not in self._absent_uids and self.id_of(uid) is None:
            found = self.execute("SELECT 1 FROM runs NOT INDEXED WHERE uid = ? AND id <= ?", uid, last_id)
            self.expect(not found, "its index is wrong")
            self._absent_uids.add(uid)

    def children(self, uid: str) -> list[int]:
        """The ids of a run's direct branches."""
        return [run_id for (run_id,) in self.execute("SELECT id FROM runs WHERE parent_uid = ?", uid)]

    def unresolved_ids(self, last_id: int, with_failures: bool) -> list[int]:
        """The ids up to `last_id` of runs that lack a verdict or, if asked, their kinds of failure."""
        lacking = "outcome IS NULL"
        if with_failures:
            lacking += f" OR failure IS NULL OR (failure != '' AND NOT instr(failure, '{FAILURES_JOINED_BY}'))"
        return sorted(
            run_id for (run_id,) in self.execute(f"SELECT id FROM runs WHERE ({lacking}) AND +id <= ?", last_id)
        )

    def tallies(self, last_id: int) -> list[tuple[Any, Any, int]]:
        """Each pair of outcome and failure, with its count."""
        found = self.execute("SELECT outcome, failure, count(*) FROM runs WHERE id <= ? GROUP BY 1, 2", last_id)
        self.expect(all(isinstance(text, str | None) for row in found for text in row[:2]), "its index is unreadable")
        return found

    def load(self, run_id: int) -> Run:
        """Reads a whole run by its id."""
        with self.connected():
            row, _, spec, facts, arrays = self._read(run_id)
            run = unflatten(spec, facts, arrays, assets=self._assets)
        if run.assets:
            self._last_assets = run.assets.distinct()
        run.failure_text = row.failure
        run.info |= inherited_actors(row, self._row_of)
        return run

    def find(self, uid: str) -> Run | None:
        """Reads the run with this uid, or gives None if the file has none."""
        return None if (run_id := self.id_of(uid)) is None else self.load(run_id)

    def packed(self, run_id: int) -> Packed:
        """A run as it is stored, with its checksums checked, to be copied into another file."""
        with self.connected():
            row, chunk, spec, facts, _ = self._read(run_id, with_arrays=False)
            return Packed(row, spec, chunk, self._assets.chunks(asset_digests(facts)))

    def curves(self, state: FileState) -> list[Curve]:
        """Reads all curves, in order."""
        chunks = self.execute("SELECT chunk FROM curves ORDER BY id")
        self.expect(len(chunks) == state.curve_count, "curves are missing")
        with self.explaining():
            return [curve_from(*unpack(chunk)) for (chunk,) in chunks]

    def autosave_facts(self) -> Any:
        """What an autosave says of the recording that it belongs to. None for any other file."""
        chunk = self.execute("SELECT max(autosave) FROM state")[0][0]
        with self.explaining():
            return None if chunk is None else unpack(chunk)[0]

    def put(self, packed: Packed) -> None:
        """Stores a run: in place of the one with the same uid, or else last."""
        run_id = self.id_of(packed.row.uid)
        is_replacing = run_id is not None
        if run_id is None:
            self.execute("UPDATE state SET last_id = last_id + 1, run_count = run_count + 1")
            state = self.state()
            limits.check_count(self.shown_as, "runs", state.run_count, limits.MAX_RUNS)
            run_id = state.last_id
        else:
            self.execute("UPDATE state SET rewrites = rewrites + 1")
        digest = _scene_digest(packed.spec)
        if not self.execute("SELECT 1 FROM scenes WHERE digest = ?", digest):
            self.execute("INSERT INTO scenes VALUES (?, ?)", digest, pack(dataclasses.astuple(packed.spec)))
        self._put_row(run_id, packed.row)
        self.execute("INSERT OR REPLACE INTO bodies VALUES (?, ?)", run_id, packed.chunk)
        if packed.asset_chunks or is_replacing:
            self._assets.set_uses(run_id, packed.asset_chunks)

    def put_failure(self, run_id: int, failure: str | None) -> None:
        """Stores a run's kinds of failure in its row, without rewriting its frames."""
        self._put_row(run_id, dataclasses.replace(self.row(run_id), failure=failure))
        self.execute("UPDATE state SET rewrites = rewrites + 1")

    def delete(self, uid: str) -> None:
        """Deletes a run, if the file has it, and the assets that no other run uses."""
        if (run_id := self.id_of(uid)) is not None:
            self.execute("DELETE FROM runs WHERE id = ?", run_id)
            self.execute("DELETE FROM bodies WHERE id = ?", run_id)
            self._assets.set_uses(run_id, {})
            self.execute("UPDATE state SET run_count = run_count - 1, rewrites = rewrites + 1")

    def put_curve(self, curve: Curve, *, is_temporary: bool = False) -> None:
        """Appends a curve, unless the file has the same one.

        In a file that `is_temporary`, its points are arrays. That is much quicker, but no version of the format has it.
        """
        arrays = {"x": np.array(curve.x, float), "y": np.array(curve.y, float)} if is_temporary else {}
        chunk = pack(curve_facts(curve) | dict.fromkeys(arrays, ()), arrays)
        if not self.execute("SELECT 1 FROM curves WHERE chunk = ?", chunk):
            self.execute("INSERT INTO curves (chunk) VALUES (?)", chunk)
            self.execute("UPDATE state SET curve_count = curve_count + 1")

    def put_autosave_facts(self, facts: Any) -> None:
        """Stores what an autosave says of the recording that it belongs to."""
        self.execute("UPDATE state SET autosave = ?", pack(facts))

    def _row_of(self, uid: str) -> Row | None:
        """The row of a uid, or None if it is absent or damaged: a damaged run must not hide its branches."""
        with contextlib.suppress(InputError):
            return None if (run_id := self.id_of(uid)) is None else self.row(run_id)
        return None

    def _put_row(self, run_id: int, row: Row) -> None:
        """Writes a run's row with its checksum."""
        values = (run_id, *values_of(row))
        self.execute(_INSERT_ROW, *values, _checksum(values))

    def _read(self, run_id: int, *, with_arrays: bool = True) -> tuple[Row, bytes, SceneSpec, Any, Any]:
        """A run's row, its chunk and its spec, then the facts and arrays inside the chunk."""
        row = self.row(run_id)
        chunk = self.execute("SELECT max(chunk) FROM bodies WHERE id = ?", run_id)[0][0]
        facts, arrays = unpack(chunk, with_arrays=with_arrays)
        self.expect(isinstance(facts, dict) and facts.get("uid") == row.uid, "a run has another's frames")
        return row, chunk, self._spec(str(facts.get("scene"))), facts, arrays

    def _spec(self, digest: str) -> SceneSpec:
        """The scene that is stored under a digest, read once."""
        if digest not in self._specs:
            chunk = self.execute("SELECT max(chunk) FROM scenes WHERE digest = ?", digest)[0][0]
            with self.explaining():
                spec = spec_from(unpack(chunk)[0])
            self.expect(_scene_digest(spec) == digest, "a run has another's scene")
            self._specs[digest] = spec
        return self._specs[digest]

    def _checked_row(self, values: tuple[Any, ...]) -> Row:
        """A row from the values that SQL gave, once its checksum and its types are right."""
        run_id, *fields, checksum = values
        if fields[6] is None or fields[7] is None:  # SQLite stores NaN as NULL.
            fields[6:8] = [math.nan if total is None else total for total in fields[6:8]]
        self.expect(checksum == _checksum((run_id, *fields)), "a checksum does not match")
        row = Row(*fields)
        self.expect(all(map(isinstance, fields, _ROW_TYPES)) and _is_sound(row), "a run's totals are impossible")
        return row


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
    """Whether a row's seed, outcome, labels and info are values that a run can have."""
    is_seed = row.seed is None or (len(row.seed) < 100 and row.seed.removeprefix("-").isdecimal())
    return is_seed and (row.outcome is None or row.outcome in OUTCOMES) and _is_json(row.labels, row.info)


@functools.lru_cache(maxsize=64)
def _is_json(labels: str, info: str) -> bool:
    """Whether `labels` is a JSON list of texts, and `info` a JSON object."""
    try:
        parsed = json.loads(labels)
        return type(parsed) is list and all(type(label) is str for label in parsed) and type(json.loads(info)) is dict
    except (ValueError, RecursionError):
        return False


def _checksum(values: tuple[Any, ...]) -> int:
    """The CRC-32 of a row's values."""
    return zlib.crc32("\x1f".join(map(str, values)).encode())


@functools.lru_cache(maxsize=8192)
def _scene_digest(spec: SceneSpec) -> str:
    """The hash under which a scene is stored."""
    return hashlib.sha256(json.dumps([spec.simulator, spec.address, spec.setup_json]).encode()).hexdigest()[:32]
