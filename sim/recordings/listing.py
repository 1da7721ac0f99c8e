"""The list of a recording's runs: those in its file, read as they are needed, and those held in memory."""

import contextlib
from collections import Counter
from collections.abc import Sequence

from ..core.errors import InputError
from .file.ancestry import inherited_actors
from .file.store import Store
from .file.summary import PENDING, Counts, Row, RunSummary, failures_in, select

_PAGE_ROWS = 64


class RunListing:
    """The numbered list of a recording's runs, for summaries, searches and counts that load no run.

    Inside it, runs are known by key: the id of a run in the file, or a negative number for one that is only in memory.
    """

    def __init__(self) -> None:
        self._store: Store | None = None
        self._last_id = 0
        self._keys: Sequence[int] = range(0)
        self._numbers: dict[int, int] | None = None
        self._stored_rows: dict[int, Row] = {}
        self._own_rows: dict[int, Row] = {}  # These hide stored rows.
        self._own_keys: dict[str, int] = {}
        self._all_rows: list[Row] | None = None
        self._lowest_key = 0
        self.revision = 0  # Grows with every change, so that a panel knows when to query again.

    def __len__(self) -> int:
        return len(self._keys)

    def summary(self, number: int) -> RunSummary:
        """The totals of the run with this number, without loading it."""
        row = self._row(self._key_at(number))
        parent = None if row.parent_uid is None else self.index_of(row.parent_uid)
        if parent is None and row.parent_uid is not None and self._store is not None:
            self._store.confirm_absent(row.parent_uid, self._last_id)
        summary = RunSummary.from_row(row, number, parent)
        summary.info |= inherited_actors(row, self._row_of)
        return summary

    def _row_of(self, uid: str) -> Row | None:
        """The row of the run with this uid, or None if it is absent or damaged."""
        with contextlib.suppress(InputError):  # Damage to a parent must not hide this run.
            return None if (key := self._key_of(uid)) is None else self._row(key)
        return None

    def index_of(self, uid: str) -> int | None:
        """The number of the run with this uid, or None if it is not listed."""
        key = self._key_of(uid)
        return None if key is None else self._number_of(key)

    def family(self, uid: str) -> list[RunSummary]:
        """The whole tree of branches that a run is in, by number. Children of a deleted run stay together."""
        seen, numbers, waiting = {uid}, [], [uid]
        own_children: dict[str, list[str]] = {}
        for row in self._own_rows.values():
            if row.parent_uid is not None:
                own_children.setdefault(row.parent_uid, []).append(row.uid)
        while waiting:
            uid = waiting.pop()
            relatives: list[str | None] = list(own_children.get(uid, ()))
            if self._store is not None:
                relatives += [self._row(key).uid for key in self._store.children(uid)]
            if (key := self._key_of(uid)) is not None:
                relatives.append(self._row(key).parent_uid)
                numbers.append(self._number_of(key))
            fresh = {relative for relative in relatives if relative is not None} - seen
            seen |= fresh
            waiting += fresh
        return [self.summary(number) for number in sorted(n for n in numbers if n is not None)]

    def query(
        self,
        *,
        sort: str = "number",
        descending: bool = False,
        text: str = "",
        outcome: str | None = None,
        failure: str | None = None,
        scene: str | None = None,
        family: str | None = None,
        agent: str | None = None,
    ) -> Sequence[int]:
        """The numbers of the runs that pass every filter, sorted by one of `SORTS`."""
        filters = {"outcome": outcome, "failure": failure, "scene": scene, "family": family, "agent": agent}
        wanted = {column: value for column, value in filters.items() if value}
        if sort == "number" and not wanted and not text.strip():
            return range(len(self))[:: -1 if descending else 1]
        return select(self._rows(), sort=sort, descending=descending, text=text, wanted=wanted)

    def counts(self) -> Counts:
        """How many runs have each outcome, and each kind of failure."""
        outcomes, failures = Counter[str](), Counter[str]()
        for outcome, failure, count in self._tallies():
            outcomes[outcome or PENDING] += count
            for kind in failures_in(failure):
                failures[kind] += count
        return Counts(dict(outcomes.most_common()), dict(failures.most_common()))

    def _tallies(self) -> list[tuple[str | None, str | None, int]]:
        """Each pair of outcome and stored failure text, with how many runs have it."""
        if self._store is not None and not self._own_rows and isinstance(self._keys, range):
            return self._store.tallies(self._last_id)
        pairs = Counter((row.outcome, row.failure) for row in self._rows())
        return [(outcome, failure, count) for (outcome, failure), count in pairs.items()]

    def _key_at(self, number: int) -> int:
        """The key of the run with this number. Raises `InputError` if there is none."""
        if not 0 <= number < len(self):
            advice = f"Choose one from 0 to {len(self) - 1}." if len(self) else "The file holds no runs."
            raise InputError(f"There is no run {number}. {advice}")
        return self._keys[number]

    def _key_of(self, uid: str) -> int | None:
        """The key of the run with this uid, even one that is no longer listed, or None."""
        if uid in self._own_keys or self._store is None:
            return self._own_keys.get(uid)
        return self._store.id_of(uid)

    def _number_of(self, key: int) -> int | None:
        """The number of the run with this key, or None if it is not listed."""
        if isinstance(self._keys, range):
            return self._keys.index(key) if key in self._keys else None
        if self._numbers is None:
            self._numbers = {key: number for number, key in enumerate(self._keys)}
        return self._numbers.get(key)

    def _row(self, key: int) -> Row:
        """The row of a key. One from the file is read with a page of its neighbours."""
        if key in self._own_rows:
            return self._own_rows[key]
        if key not in self._stored_rows:
            assert self._store is not None
            with contextlib.suppress(InputError):  # Damage to a neighbour must not hide this run.
                self._stored_rows |= self._store.rows(key, key + _PAGE_ROWS)
            if key not in self._stored_rows:
                self._stored_rows[key] = self._store.row(key)
        return self._stored_rows[key]

    def _rows(self) -> list[Row]:
        """The rows of all runs, by number."""
        if self._all_rows is None:
            self._all_rows = [self._row(key) for key in self._keys]
        return self._all_rows

    def _set_row(self, key: int, row: Row) -> None:
        """Gives a key a row in memory, which hides the file's."""
        self._own_rows[key], self._own_keys[row.uid] = row, key
        if self._all_rows is not None and (number := self._number_of(key)) is not None:
            self._all_rows[number] = row
        self.revision += 1

    def _insert(self, number: int, row: Row, key: int | None = None) -> int:
        """Lists a run at `number`, and returns its key: the one given, or a new negative one."""
        if key is None:
            key = self._lowest_key = self._lowest_key - 1
        self._own_rows[key], self._own_keys[row.uid] = row, key
        if number >= len(self) and isinstance(self._keys, list):
            if self._numbers is not None:
                self._numbers[key] = len(self)
            if self._all_rows is not None:
                self._all_rows.append(row)
            self._keys.append(key)
            self.revision += 1
        else:
            self._set_keys([*self._keys[:number], key, *self._keys[number:]])
        return key

    def _set_keys(self, keys: Sequence[int]) -> None:
        """Replaces the whole list of runs."""
        self._keys, self._numbers, self._all_rows = keys, None, None
        self.revision += 1
