"""Keeping a diagnosis in the recording of its runs, so that its findings are shown again with no episode played.

The recording's first run holds the whole record, as plain data with a checksum. The record names runs by uid and
digest, so a run that has been deleted or changed since no longer stands for its finding.
"""

import dataclasses
import json
import zlib
from typing import Any, NamedTuple

import msgspec

from ..core.errors import InputError
from ..core.run import SAVED_DIAGNOSIS, Run
from ..core.sharing.cleaner import Cleaner
from ..recordings.changes import play_digest
from ..recordings.file.chunks import to_json
from ..recordings.recording import Recording
from .findings import Diagnosis, FindingPlot, PolicyFinding

VERSION = 1
_RUNS_GONE = "Some runs that showed these findings have been deleted or changed since, and are left out."
_FIELDS_WITH_RUNS = ("runs", "pair")
_PLAIN_FIELDS = [each.name for each in dataclasses.fields(PolicyFinding) if each.name not in _FIELDS_WITH_RUNS]


class StoredDiagnosis(NamedTuple):
    """A diagnosis as a recording holds it. One that was stopped early is not whole."""

    diagnosis: Diagnosis
    is_whole: bool


class _Finding(msgspec.Struct, frozen=True):
    """A `PolicyFinding` with uids in place of its runs."""

    kind: str
    subject: str
    text: str
    effect: float
    interval: tuple[float, float]
    measure: str
    advice: str
    is_fault: bool
    weight: float
    frame: int
    plot: FindingPlot | None
    runs: tuple[str, ...]
    pair: tuple[str, str] | None

    def __post_init__(self) -> None:
        if not 0 <= self.frame < 2**63:
            raise ValueError("A frame is out of range")
        for series in () if self.plot is None else self.plot.series:
            if series.style != "marks" and len(series.x) != len(series.y):
                raise ValueError("A plot's x and y differ in length")


class _Record(msgspec.Struct, frozen=True):
    """A `Diagnosis` with no runs. `digests` holds the `play_digest` of each run that it names, by uid."""

    played_by: str
    played_in: str
    summary: str
    findings: tuple[_Finding, ...]
    notes: tuple[str, ...]
    episodes: int
    is_whole: bool
    digests: dict[str, int]


def store_diagnosis(diagnosis: Diagnosis, first_run: Run, *, is_whole: bool = True) -> None:
    """Writes a diagnosis into the info of the run that comes first in the recording of its runs."""
    findings = [
        _Finding(
            runs=tuple(run.uid for run in each.runs),
            pair=None if each.pair is None else (each.pair[0].uid, each.pair[1].uid),
            **_plain_fields(each),
        )
        for each in diagnosis.findings
    ]
    # It is cleaned as an export would clean it, which then changes nothing and so keeps the checksum true.
    cleaner = Cleaner.of(diagnosis.runs)
    record = _Record(
        played_by=cleaner.agent(diagnosis.agent),
        played_in=cleaner.address(diagnosis.address),
        summary=diagnosis.summary,
        findings=tuple(findings),
        notes=diagnosis.notes,
        episodes=diagnosis.episodes,
        is_whole=is_whole,
        digests={run.uid: play_digest(run) for run in diagnosis.runs},
    )
    plain = msgspec.to_builtins(record, enc_hook=lambda number: number.item())  # Some are NumPy's.
    facts = cleaner.facts(json.loads(to_json(plain)))
    stored = {"version": VERSION, "checksum": _checksum(facts), "facts": facts}
    first_run.info = first_run.info | {SAVED_DIAGNOSIS: stored}


def stored_diagnosis(recording: Recording) -> StoredDiagnosis:
    """Reads the diagnosis that a recording's first run holds, with the runs that still show its findings.

    Raises:
        InputError: The record is damaged, or from a later release.
    """
    record = _checked_record(recording.summary(0).info.get(SAVED_DIAGNOSIS), recording.title)
    runs: dict[str, Run] = {}
    for uid, digest in record.digests.items():
        if (number := recording.index_of(uid)) is not None and play_digest(run := recording.load(number)) == digest:
            runs[uid] = run
    diagnosis = Diagnosis(
        address=record.played_in,
        agent=record.played_by,
        summary=record.summary,
        findings=tuple(_with_runs(each, runs) for each in record.findings),
        notes=record.notes if len(runs) == len(record.digests) else (*record.notes, _RUNS_GONE),
        episodes=record.episodes,
    )
    return StoredDiagnosis(diagnosis, record.is_whole)


def _checked_record(stored: Any, title: str) -> _Record:
    """Checks the version, the checksum and the types of what a run stores."""
    damaged = InputError(
        f"The findings saved in {title} are damaged or were edited, so they are not shown. Its runs still open. "
        "Diagnose the policy again to get them back."
    )
    if not isinstance(stored, dict) or type(version := stored.get("version")) is not int:
        raise damaged
    if version > VERSION:
        raise InputError(f"The findings in {title} were saved by a later release. Update Playhead to see them.")
    if stored.get("checksum") != _checksum(stored.get("facts")):
        raise damaged
    try:
        return msgspec.convert(stored.get("facts"), _Record)
    except msgspec.ValidationError as error:
        raise damaged from error


def _with_runs(finding: _Finding, runs: dict[str, Run]) -> PolicyFinding:
    """Gives a finding those of its runs that are left. Without the first it gets none: the next may be a ghost."""
    if not finding.runs or finding.runs[0] not in runs:
        return PolicyFinding(**_plain_fields(finding))
    pair = None
    if finding.pair is not None and all(uid in runs for uid in finding.pair):
        pair = runs[finding.pair[0]], runs[finding.pair[1]]
    left = tuple(runs[uid] for uid in finding.runs if uid in runs)
    return PolicyFinding(runs=left, pair=pair, **_plain_fields(finding))


def _plain_fields(finding: PolicyFinding | _Finding) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in _PLAIN_FIELDS}


def _checksum(facts: Any) -> int:
    return zlib.crc32(json.dumps(facts, sort_keys=True).encode())
