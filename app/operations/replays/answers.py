"""What a replay leads with: a run's failures, each with what `whatif` found, as `Answer`s of viewer/types.d.ts."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from ....sim.core.run import Run
from ....sim.core.scene import Scene
from ....sim.core.sharing.cleaner import Cleaner
from ....sim.debug.whatif.claims import FIX, Claim, StoredAnswer, stored_answers
from ....sim.film.cameras import center_of

_AFTERMATH_S = 0.5  # A line plays for so long past the failure, which shows the difference and no later failure.
_FRAMES_BEFORE, _FRAMES_AFTER = 1000, 300  # A cause is marked only so near its failure, as each frame is drawn.


def answers_on(
    scene: Scene,
    run: Run,
    span: tuple[int, int],
    branches: Mapping[str, Run],
    *,
    findings: Sequence[Mapping[str, Any]],
    cleaner: Cleaner,
) -> list[dict[str, Any]]:
    """Lists the answers about a run's failures within `span`. A failed run that has none gets its worst finding.

    The first is about the worst failure, and the others are in the order of their frames.

    Args:
        branches: The run's own that the replay holds, by id.
        findings: As the viewer gets them, the worst first.
    """
    teller = _Teller(scene, run, span, {branch.uid: name for name, branch in branches.items()}, cleaner)
    answers = []
    for answer in stored_answers(list(branches.values())):
        if span[0] <= answer.frame <= span[1]:
            found = (each["text"] for each in findings if each["frame"] == answer.frame)
            lines = [teller.line(answer, claim, branch) for claim, branch in answer.lines]
            backed = [line for line in lines if line["run"] is not None]
            answers.append(
                {
                    "frame": answer.frame,
                    "text": cleaner.text(answer.failure) or next(found, "The run fails here."),
                    "lines": lines,
                    "best": min(backed, key=lambda line: line["title"] != FIX)["run"] if backed else None,
                    "remarks": [cleaner.text(remark) for remark in answer.remarks],
                }
            )
    if not answers and run.failures and findings:
        return [{"frame": findings[0]["frame"], "text": findings[0]["text"], "lines": [], "best": None, "remarks": []}]
    worst = next((each for finding in findings for each in answers if each["text"] == finding["text"]), None)
    return sorted(answers, key=lambda each: each is not worst)


class _Teller:
    """Words the lines of one run's answers, and finds the places of their causes."""

    def __init__(self, scene: Scene, run: Run, span: tuple[int, int], ids: Mapping[str, str], cleaner: Cleaner) -> None:
        """Takes the replay's `ids` of the run's branches, by their uids."""
        self._info, self._run, self._span, self._ids, self._cleaner = scene.describe(), run, span, ids, cleaner
        view = self._info.default_view()
        self._drawing_at = functools.lru_cache(_FRAMES_BEFORE + _FRAMES_AFTER + 1)(
            lambda frame: scene.draw(run, frame, view)
        )

    def line(self, answer: StoredAnswer, claim: Claim, branch: Run | None) -> dict[str, Any]:
        """Describes a line, with the branch and the frames that a click on it plays."""
        line = {"title": self._cleaner.text(claim.title), "text": self._cleaner.text(claim.text), "run": None}
        if branch is None:
            return line | {"first": answer.frame, "last": answer.frame}
        first, last = branch.branch_frame or 0, branch.last_frame
        if not self._info.is_puzzle:
            last = max(answer.frame, first) + max(round(_AFTERMATH_S / self._info.frame_s), 1)
        line |= {"run": self._ids[branch.uid], "first": first, "last": last}
        if claim.title == FIX and not self._info.is_puzzle:
            line["scope"] = self._scope_of_fix(answer, branch)
        if claim.pick_id is not None:
            line["mark"] = {"text": self._cleaner.text(claim.subject), **self._places(claim.pick_id, answer.frame)}
        return line

    def _scope_of_fix(self, answer: StoredAnswer, fix: Run) -> str:
        """Says that a fix is for one failure, and what is left of the run's cost."""
        text = f"It covers one failure, the one at frame {answer.frame}."
        if fix.is_finished and 0 < fix.total_cost <= self._run.total_cost:
            text += f" The run with it still costs {fix.total_cost:g}, against {self._run.total_cost:g}."
        return text

    def _places(self, pick_id: int, failure_frame: int) -> dict[str, list[Any]]:
        """Lists where an object is around a failure. A place holds until the next, and is None where there is none."""
        first = max(failure_frame - _FRAMES_BEFORE, self._span[0])
        last = min(failure_frame + _FRAMES_AFTER, self._span[1])
        frames, places_world = [], []
        for frame in range(first, last + 1):
            center_world = center_of(self._drawing_at(frame), pick_id)
            place = None if center_world is None else center_world.astype(float).round(3).tolist()
            if not places_world or place != places_world[-1]:
                frames.append(frame)
                places_world.append(place)
        if last < self._span[1]:
            frames.append(last + 1)
            places_world.append(None)
        return {"frames": frames, "places": places_world}
