"""What `whatif` finds about one failure."""

import re
from dataclasses import dataclass, field

from ...core.columns import Array
from ...core.experiments import CaseTerms
from ...core.run import Run

EVIDENCE_FOR = "evidence_for_frame"  # A key of a branch's info.
FIX_TITLE = "Fix"  # Starts the name of the branch that shows a fix.


@dataclass(frozen=True, kw_only=True)
class Cause:
    """Something without which the failure does not happen. `run` shows that.

    Attributes:
        kind: The experiment, such as "remove", "nudge" or "hide".
        subject: What was changed, with its `pick_id` if it is an object of the scene.
        strength: From 0 to 1: `share` less `placebo_share`, weighted by how directly the tries show a cause.
        tries, share: How often the change was tried, and the share of those tries that bore it out.
        placebo_share: The share of as many tries with a placebo in its place that did so.
        is_about_policy: Whether it blames the policy, and not the scene.
    """

    kind: str
    subject: str
    text: str
    strength: float
    run: Run
    pick_id: int | None
    tries: int
    share: float
    placebo_share: float
    is_about_policy: bool


@dataclass
class Answer:
    """What was found about one failure. Each run is a real branch, and the very roll-out that was judged.

    Attributes:
        frame: The failure's first.
        plays_on: Who acts after each change, in words.
        case: What to `keep`, for the failure to become a test.
        last_avoidable: The last frame from which something avoided it. None if nothing did, or if it is never too late.
        rescue: What avoided it, or that nothing did. `rescue_title` is the heading for that. A last chance that is
            only the failed move itself is none: `last_avoidable` is None, and `rescue` is "" if there is a fix.
        fix: The smallest change found, in words, or that none was found. `fix_run` goes on to the episode's end,
            unless a policy that samples then does worse than the run.
        causes: Those about the policy first, and otherwise the strongest.
        is_graze: Whether a meaningless disturbance often avoids it. It then has no causes.
        causes_note: What to say if there are none, such as that the failure is a graze.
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
    is_graze: bool = False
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
        """The sentence to show in place of the causes, or "" if there are some."""
        return "" if self.causes else self.causes_note


def is_evidence(run: Run) -> bool:
    """Returns whether a run is a branch that backs an answer. In older files only its name and note show that."""
    has_such_name = bool(run.note and re.fullmatch(r".+ \(frame [0-9]+\)", run.name))
    return run.parent_uid is not None and (EVIDENCE_FOR in run.info or has_such_name)
