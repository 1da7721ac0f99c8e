"""What a study keeps of one participant: a folder with a recording of their attempts, and their clocks."""

import hashlib
import json
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import msgspec

from ..core.errors import InputError, at_place
from ..core.run import Run
from ..core.system.documents import Schema, checked, shown
from ..core.system.files import check_format, file_stem, read_document, write_text
from ..recordings.recording import Recording
from .design import Study, shared_rules

FORMAT = "playhead-participant"
VERSION = 1
MAX_ID = 100
STANDING_NAME, ATTEMPTS_NAME = "participant.json", "attempts.playhead"
_INFO_KEY = "study"


class Attempt(Schema):
    """The facts that a run carries in its `info`. `participant.json` gives their version.

    Attributes:
        place: The scene's place in the study file.
        thinking_s: From seeing the scene, or the end of the attempt before, to the first move.
        playing_s: From the first move to the last.
        elapsed_s: The scene's clock at the last move.
    """

    place: str
    number: int
    thinking_s: float
    playing_s: float
    elapsed_s: float
    ended_at: str

    def stamp(self, run: Run) -> None:
        run.info[_INFO_KEY] = msgspec.to_builtins(self)


class Standing(Schema):
    """How far a participant is.

    Attributes:
        rules: `Design.rules` when they began.
        done: How many scenes they have left behind, practice included. The clocks are those of the next.
        attempts: How many attempts they had made at that scene when the clocks were read.
    """

    participant: str
    rules: dict[str, object]
    done: int = 0
    attempts: int = 0
    elapsed_s: float = 0.0
    thinking_s: float = 0.0


def participant_id(text: str) -> str:
    """An id is the same however its accents were typed, and with no spaces around it."""
    participant = unicodedata.normalize("NFC", text).strip()
    if not 0 < len(participant) <= MAX_ID or not participant.isprintable():
        raise InputError(f"The participant is {shown(text)}. Give an id of 1 to {MAX_ID} printable characters.")
    return participant


def folder_of(study: Study, participant: str) -> Path:
    """The hash tells apart ids that differ only in case or punctuation."""
    digest = hashlib.sha256(participant.encode()).hexdigest()[:10]
    return study.folder / "participants" / f"{file_stem(participant[:30], 'participant')}-{digest}"


def participant_folders(study: Study) -> list[Path]:
    names = (STANDING_NAME, ATTEMPTS_NAME)
    return sorted({path.parent for name in names for path in study.folder.glob(f"participants/*/{name}")})


def read_standing(study: Study, folder: Path) -> Standing:
    """Refuses one that was made under other rules than the study now has."""
    path = folder / STANDING_NAME
    document = read_document(path, is_own=True)
    check_format(document, FORMAT, VERSION, path)
    try:
        standing = msgspec.convert({key: document[key] for key in document.keys() - {"format", "version"}}, Standing)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is damaged: {error}. Put back a copy, or move its folder away.") from error
    standing.rules = shared_rules(standing.rules)
    for key, value in study.design.rules.items():
        if (before := standing.rules.get(key)) != value:
            raise InputError(
                f'{study.path.name}: "{key}" was {shown(before)} when {standing.participant} began, as {path} '
                "records. Change it back, or save the file under another name to begin a new study."
            )
    return standing


def write_standing(standing: Standing, folder: Path) -> None:
    document = {"format": FORMAT, "version": VERSION, **msgspec.to_builtins(standing)}
    write_text(folder / STANDING_NAME, json.dumps(document, indent=2) + "\n")


def read_attempts(folder: Path, place: str | None = None) -> list[tuple[Attempt, Run]]:
    """In the order made: all of them, or those at one scene. Branches and other runs in the file are left out."""
    path = folder / ATTEMPTS_NAME
    found: dict[tuple[str, int], tuple[Attempt, Run]] = {}
    with Recording.open(path, missing_ok=True) as recording:
        for summary in map(recording.summary, range(len(recording))):
            if not is_attempt(summary.info):
                continue
            with at_place(path):
                attempt = checked(summary.info[_INFO_KEY], Attempt)
            # Two windows that change one run each keep a copy of it.
            if place in (None, attempt.place) and (attempt.place, attempt.number) not in found:
                found[attempt.place, attempt.number] = attempt, recording.load(summary.number)
    return list(found.values())


def is_attempt(info: Mapping[str, object]) -> bool:
    """Whether a run with this `info` was played in a study. A branch does not inherit that."""
    return _INFO_KEY in info


def numbers_by_place(recording: Recording) -> dict[str, list[int]]:
    """The attempts of a report's recording, by their scene's place in the study file."""
    numbers: dict[str, list[int]] = {}
    for number in range(len(recording)):
        if is_attempt(info := recording.summary(number).info):
            numbers.setdefault(info[_INFO_KEY]["place"], []).append(number)
    return numbers
