"""What lists show of a run without loading it, and how such lists are filtered and sorted."""

import json
import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Generic, NamedTuple, TypeVar

from ...core.address import short_agent_name, split_options
from ...core.errors import unknown
from ...core.extras.words import vocabulary
from ...core.run import FAILURES_JOINED_BY, SAVED_RECORDS, Outcome, Run, has_all_failures
from .chunks import to_json

PENDING = "pending"  # How filters and counts name the outcome of an attempt that has not been judged yet.
_WORDS = "words of extras"  # A key of a row's info, so that searching loads no run.


Seed = TypeVar("Seed")
Labels = TypeVar("Labels")
Info = TypeVar("Info")


@dataclass(slots=True)
class _Totals(Generic[Seed, Labels, Info]):
    """The columns of a recording's table of runs, in their order.

    Attributes:
        scene: The address, with its options.
        outcome: None until an imported attempt has been judged.
        failure: "" for none, or None until it has been worked out. A row holds `Run.failure_text`, with every kind.
    """

    uid: str
    scene: str
    seed: Seed | None
    agent: str
    steps: int
    frames: int
    total_reward: float
    total_cost: float
    outcome: Outcome | None
    failure: str | None
    name: str
    note: str
    parent_uid: str | None
    branch_frame: int | None
    labels: Labels
    info: Info


COLUMNS = tuple(field.name for field in fields(_Totals))
values_of = operator.attrgetter(*COLUMNS)


@dataclass(slots=True)
class Row(_Totals[str, str, str]):
    """A run's totals as they are stored: labels and info as JSON, and the seed as text, since SQLite has no uint64."""

    @classmethod
    def of(cls, run: Run) -> "Row":
        """The row of a run as it is now."""
        info = run.info | {_WORDS: words} if (words := vocabulary(run)) else run.info
        return cls(
            uid=run.uid,
            scene=_encodable(run.spec.address),
            seed=None if run.seed is None else str(int(run.seed)),
            agent=_encodable(run.agent),
            steps=len(run.steps),
            frames=run.frame_count,
            total_reward=run.total_reward + 0.0,  # SQLite drops the sign of zero.
            total_cost=run.total_cost + 0.0,
            outcome=run.outcome,
            failure=run.failure_text,
            name=_encodable(run.name),
            note=_encodable(run.note),
            parent_uid=run.parent_uid,
            branch_frame=None if run.branch_frame is None else int(run.branch_frame),
            labels=to_json(run.labels) if run.labels else "[]",
            info=to_json(info) if info else "{}",
        )


@dataclass
class RunSummary(_Totals[int, tuple[str, ...], dict[str, Any]]):
    """One line of a list of runs.

    Attributes:
        number: The run's place in its recording, from 0.
        parent: The parent's number. None for a run with no parent, or whose parent was deleted.
        failures: Its kinds of failure. `failure` is the first and gravest.
        has_all_failures: False until they have been worked out, and where the file stores only the gravest.
    """

    number: int
    parent: int | None = None
    failures: tuple[str, ...] = ()
    has_all_failures: bool = True

    @classmethod
    def of(cls, run: Run, number: int, parent: int | None = None) -> "RunSummary":
        """The summary of a run in memory, with its number and its parent's."""
        return cls.from_row(Row.of(run), number, parent)

    @classmethod
    def from_row(cls, row: Row, number: int, parent: int | None) -> "RunSummary":
        """The summary of a stored row, with its number and its parent's."""
        summary = cls(*values_of(row), number=number, parent=parent)
        summary.seed = None if row.seed is None else int(row.seed)
        # Most runs have neither, and parsing would be a third of the time that a list of them takes.
        summary.labels = () if row.labels == "[]" else tuple(json.loads(row.labels))
        summary.info = {} if row.info == "{}" else json.loads(row.info)
        summary.info.pop(_WORDS, None)
        summary.failures, summary.has_all_failures = failures_in(row.failure), has_all_failures(row.failure)
        summary.failure = summary.failures[0] if summary.failures else row.failure
        return summary

    @property
    def family(self) -> str:
        """The address without its variant and options, such as a PHYRE template."""
        return family_of(self.scene)

    @property
    def short_agent(self) -> str:
        """The agent's name as tables show it."""
        return short_agent_name(self.agent)

    @property
    def failure_text(self) -> str:
        """Its kinds of failure as one text, such as "stuck + hazard cost"."""
        return FAILURES_JOINED_BY.join(self.failures)

    @property
    def quoted_keys(self) -> set[str]:
        """The keys of `to_json` that hold free text from the run's file or its agent."""
        return {"name", "note", "labels", *self.info}

    def to_json(self) -> dict[str, Any]:
        """The run's line in `--json` output, as JSON values."""
        line: dict[str, Any] = {
            "run": self.number,
            "scene": self.scene,
            "seed": self.seed,
            "agent": self.agent,
            "steps": self.steps,
            "frames": self.frames,
            "return": self.total_reward if math.isfinite(self.total_reward) else None,
            "cost": self.total_cost if math.isfinite(self.total_cost) else None,
            "parent": self.parent,
            "outcome": self.outcome,
        }
        if self.branch_frame is not None:
            line["branch_frame"] = self.branch_frame
        optional = {"name": self.name, "note": self.note, "failure": self.failure}
        optional |= {"failures": list(self.failures) if self.has_all_failures else None, "labels": list(self.labels)}
        line |= {key: value for key, value in optional.items() if value}
        return line | {key: value for key, value in self.info.items() if key not in line and key not in SAVED_RECORDS}


class Counts(NamedTuple):
    """Runs per outcome and per kind of failure, the commonest first. A run counts under each of its kinds."""

    outcomes: dict[str, int]
    failures: dict[str, int]


def failures_in(text: str | None) -> tuple[str, ...]:
    """The kinds of failure that a row's `failure` text lists."""
    return tuple(filter(None, text.split(FAILURES_JOINED_BY))) if text else ()


def family_of(address: str) -> str:
    """An address without its options and its numbered variant: `phyre/00000:001` gives `phyre/00000`."""
    name = split_options(address)[0] if "," in address else address
    head, _, variant = name.rpartition(":")
    return head if variant.isdigit() and head else name


def _encodable(text: str) -> str:
    """A text with lone surrogates replaced, which file names can hold and SQLite refuses."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _sortable(value: float) -> float:
    """A total as a key for sorting, in which NaN comes below all numbers."""
    return -math.inf if math.isnan(value) else value


_SORT_KEYS: dict[str, Callable[[Row], Any]] = {
    "number": lambda row: 0,
    "scene": lambda row: row.scene,
    "family": lambda row: family_of(row.scene),
    "seed": lambda row: int(row.seed or -1),
    "agent": lambda row: row.agent.casefold(),
    "steps": lambda row: row.steps,
    "frames": lambda row: row.frames,
    "return": lambda row: _sortable(row.total_reward),
    "cost": lambda row: _sortable(row.total_cost),
    "outcome": lambda row: row.outcome or PENDING,
    "failure": lambda row: row.failure or "",
    "name": lambda row: row.name.casefold(),
}
SORTS = tuple(_SORT_KEYS)
_COMPARE = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt, "=": operator.eq}
COMPARISON = re.compile(rf"\b(return|cost|steps|seed) *({'|'.join(_COMPARE)}) *(-?[0-9]*\.?[0-9]+)")


def select(rows: Sequence[Row], sort: str, descending: bool, text: str, wanted: Mapping[str, str]) -> list[int]:
    """The numbers of the rows that hold every word of `text` and whose columns equal `wanted`, in order.

    `text` may also hold comparisons, such as `return < 10` or `cost>0`.
    """
    if sort not in _SORT_KEYS:
        raise unknown("column", sort, SORTS)
    numbers: Sequence[int] = range(len(rows))
    for column, value in wanted.items():
        key = _SORT_KEYS[column]
        value = value.casefold() if column == "agent" else value
        if column == "failure":
            numbers = [number for number in numbers if value in failures_in(rows[number].failure)]
        else:
            numbers = [number for number in numbers if key(rows[number]) == value]
    for column, sign, limit in COMPARISON.findall(text.casefold()):
        key, compare = _SORT_KEYS[column], _COMPARE[sign]
        numbers = [number for number in numbers if compare(key(rows[number]), float(limit))]
    if words := COMPARISON.sub(" ", text.casefold()).split():
        texts = ((number, _searchable(rows[number])) for number in numbers)
        for word in words:
            texts = [(number, haystack) for number, haystack in texts if word in haystack]
        numbers = [number for number, _ in texts]
    if sort == "number":
        return sorted(numbers, reverse=descending)
    key = _SORT_KEYS[sort]
    return sorted(numbers, key=lambda number: key(rows[number]), reverse=descending)


def _searchable(row: Row) -> str:
    """All the text of a row that a search looks in, in lower case."""
    outcome, failure, seed = row.outcome or PENDING, row.failure or "", row.seed or ""
    said = json.loads(row.info).get(_WORDS, "") if _WORDS in row.info else ""
    return f"{row.scene} {row.agent} {row.name} {row.note} {outcome} {failure} {seed} {row.labels} {said}".casefold()
