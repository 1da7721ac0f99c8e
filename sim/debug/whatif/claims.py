"""An answer as its branches store it, so that whoever has only the file can read the whole of it again."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from ...core.run import Run
from .answers import EVIDENCE_FOR, FIX_TITLE, Answer

FIX, CAUSE = "Smallest fix", "Cause"
RESCUES = ("Last chance", "Way out")
CLAIMS_KEY = "answer"  # Of a branch's info.
_NAME = re.compile(r"(.+) \((?:failure at|frame) ([0-9]+)\)")


class Claim(msgspec.Struct, frozen=True, omit_defaults=True):
    """One line of an answer. A cause has a `subject`, with a `pick_id` if that is an object of the scene."""

    title: str
    text: str
    subject: str = ""
    pick_id: int | None = None


class _Share(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one branch stores of its answer.

    Attributes:
        backed: The lines that this branch backs.
        unbacked: The lines that no branch backs, since they say that nothing was found.
    """

    frame: int
    backed: tuple[Claim, ...]
    unbacked: tuple[Claim, ...] = ()
    failure: str = ""
    plays_on: str = ""
    warning: str = ""


class StoredAnswer(NamedTuple):
    """All that some branches say about the failure at `frame`.

    Attributes:
        failure: What happened. It is "" if the branches do not say, as when the search was stopped.
        lines: The last chance, the fix and the causes, each with the branch that backs it.
        remarks: Who played on, and any warning.
    """

    frame: int
    failure: str
    lines: list[tuple[Claim, Run | None]]
    remarks: list[str]


def store_in_evidence(answer: Answer) -> None:
    """Writes a finished answer into the info of its branches."""
    lines = [(Claim(answer.rescue_title, answer.rescue), answer.rescue_run), (Claim(FIX, answer.fix), answer.fix_run)]
    lines += [(Claim(CAUSE, each.text, each.subject, _plain(each.pick_id)), each.run) for each in answer.causes]
    lines.append((Claim(CAUSE, answer.no_causes), None))
    for branch in answer.evidence:
        share = _Share(
            frame=int(answer.frame),
            backed=tuple(claim for claim, run in lines if run is branch),
            unbacked=tuple(claim for claim, run in lines if run is None and claim.text),
            failure=answer.text,
            plays_on=answer.plays_on,
            warning=answer.warning,
        )
        branch.info = branch.info | {CLAIMS_KEY: msgspec.json.decode(msgspec.json.encode(share))}


def stored_answers(branches: Sequence[Run]) -> list[StoredAnswer]:
    """Gathers the answers that the branches of one run hold, by the frames of their failures."""
    shares = [(share, branch) for branch in branches if (share := _share_of(branch))]
    groups: dict[tuple[int, str], list[tuple[_Share, Run]]] = {}
    for share, branch in shares:
        told = (other.failure for other, _ in shares if other.frame == share.frame and other.failure)
        groups.setdefault((share.frame, share.failure or next(told, "")), []).append((share, branch))
    return [_joined(frame, failure, groups[frame, failure]) for frame, failure in sorted(groups)]


def _plain(pick_id: int | None) -> int | None:
    """Turns what may be one of NumPy's integers into one that JSON takes."""
    return None if pick_id is None else int(pick_id)


def _share_of(branch: Run) -> _Share | None:
    """Reads a branch's share of an answer. One that stores none may still have the name and the note of evidence."""
    try:
        return msgspec.convert(branch.info.get(CLAIMS_KEY), _Share)
    except msgspec.ValidationError:
        named = _NAME.fullmatch(branch.name)
    if named is None or not branch.note:
        return None
    title, frame = named[1], int(named[2])
    if title == FIX_TITLE:
        return _Share(frame, (Claim(FIX, branch.note),))
    if title in RESCUES:
        return _Share(frame, (Claim(title, branch.note),))
    if ": " in title or EVIDENCE_FOR in branch.info:
        return _Share(frame, (Claim(CAUSE, branch.note, subject=title.partition(": ")[2]),))
    return None


def _joined(frame: int, failure: str, shares: Sequence[tuple[_Share, Run]]) -> StoredAnswer:
    """Makes one answer of the shares about a failure. It may have been asked about twice, with other players."""
    players = list(dict.fromkeys(share.plays_on for share, _ in shares if share.plays_on))

    def with_player(claim: Claim, share: _Share) -> Claim:
        if len(players) < 2:
            return claim
        return msgspec.structs.replace(claim, text=f"{claim.text} {share.plays_on}".strip())

    lines: list[tuple[Claim, Run | None]] = [
        (with_player(claim, share), branch) for share, branch in shares for claim in share.backed
    ]
    for share, _ in reversed(shares):  # That nothing was found holds only until something is.
        told = {_place(claim) for claim, _ in lines}
        lines += [(with_player(claim, share), None) for claim in share.unbacked if _place(claim) not in told]
    lines.sort(key=lambda line: _place(line[0]))
    warnings = dict.fromkeys(share.warning for share, _ in shares if share.warning)
    return StoredAnswer(frame, failure, lines, [*(players if len(players) == 1 else ()), *warnings])


def _place(claim: Claim) -> int:
    """Returns where a line stands in an answer: the last chance first, then the fix, then the causes."""
    return {FIX: 1, CAUSE: 2}.get(claim.title, 0)
