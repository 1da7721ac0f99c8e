"""What `whatif` finds about one failure."""

import re
from dataclasses import dataclass, field

from ...core.columns import Array
from ...core.experiments import CaseTerms
from ...core.run import Run

EVIDENCE_FOR = "evidence_for_frame"  # A key of a branch's info.
FIX_TITLE = "Fix"  # Starts the name of the branch that shows a fix.


@dataclass(frozen=True)
class Cause:
    """Something without which the failure does not happen. `run` shows that.

    Attributes:
        kind: The experiment, such as "remove", "nudge" or "hide".
        subject: What was changed, with its `pick_id` if it is an object of the scene.
        strength: From 0 to 1: `share` less any `placebo_share`, weighted by how directly the tries show a cause.
        tries, share: How often the change was tried, and the share of those tries that bore it out.
        placebo_share: The share of as many tries with a placebo in its place that did so. None if none was tried.
    """

    kind: str
    subject: str
    text: str
    strength: float
    run: Run
    pick_id: int | None = None
    tries: int = 1
    share: float = 1.0
    placebo_share: float | None = None


@dataclass
class Answer:
    """What was found about one failure. Each run is a real branch, and the very roll-out that was judged.

    Attributes:
        frame: The failure's first.
        plays_on: Who acts after each change, in words.
        case: What to `keep`, for the failure to become a test.
        last_avoidable: The last frame from which something avoided it. None if nothing did, or if it is never too late.
        rescue: What avoided it, or that nothing did. `rescue_title` is the heading for that.
        fix: The smallest change found, in words, or that none was found. `fix_run` goes on to the episode's end,
            unless a policy that samples then does worse than the run.
        causes: The strongest first.
        causes_note: Why there are none, if there is more to say than that none was found.
        tries: All the trials played for this answer.
        still_failing: By frame, the share of futures from there that still fail under `noise`.
        futures: Their paths in the world, each with its first frame and whether it failed.
        warning: Something about the policy or the scene that the user should see, or "".
        actor: Who acted at the failure.
        awaits_consent: Whether that is the user's code, and did not play on because they had not chosen it.
    """

    frame: int
    kind: str
    text: str
    plays_on: str
    case: CaseTerms
    tries: int = 0
    last_avoidable: int | None = None
    rescue: str = ""
    rescue_run: Run | None = None
    fix: str = ""
    fix_run: Run | None = None
    causes: list[Cause] = field(default_factory=list)
    causes_note: str = ""
    noise: str = ""
    still_failing: dict[int, float] = field(default_factory=dict)
    futures: list[tuple[int, Array, bool]] = field(default_factory=list)
    rescue_title: str = "Last chance"
    warning: str = ""
    actor: str = ""
    awaits_consent: bool = False

    @property
    def evidence(self) -> list[Run]:
        """The branches that back the rescue, the fix and the causes, each once."""
        runs = (self.rescue_run, self.fix_run, *(cause.run for cause in self.causes))
        return list({run.uid: run for run in runs if run is not None}.values())

    @property
    def no_causes(self) -> str:
        """The sentence to show in place of the causes, when there are none."""
        return self.causes_note or f"None found in {self.tries} tries."


def is_evidence(run: Run) -> bool:
    """Returns whether a run is a branch that backs an answer. In older files only its name and note show that."""
    has_such_name = bool(run.note and re.fullmatch(r".+ \(frame [0-9]+\)", run.name))
    return run.parent_uid is not None and (EVIDENCE_FOR in run.info or has_such_name)
