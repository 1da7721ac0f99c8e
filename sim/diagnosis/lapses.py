"""How each ordinary episode went, by its scene's own marks: its long lapses, and whether it ended in failure."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.abilities import Marks
from ..core.columns import Array
from ..core.run import Run, Span
from ..core.runner import failures_of
from ..core.scene import Scene

_LAPSE_STEPS = 50
_BAD_SHARE = 0.25  # Of an episode's steps. One that spends more in lapses went badly.


@dataclass(frozen=True, eq=False)
class JudgedEpisode:
    """A run with what its scene says of it.

    Attributes:
        lapses: Long stretches in which it failed other than by a cost, such as being stuck.
        fatal_failure: The kind of failure that ended it early, or "".
    """

    run: Run
    lapses: tuple[Span, ...]
    fatal_failure: str

    @property
    def went_badly(self) -> bool:
        """Whether it ended in failure, or spent much of its time in lapses."""
        return bool(self.fatal_failure) or bool(self.steps_in(self.lapses).mean() >= _BAD_SHARE)

    def steps_of(self, lapse: Span) -> slice:
        """The steps that a lapse lasted."""
        return slice(self.run.step_at(lapse.frame), self.run.step_at(lapse.last_frame))

    def steps_in(self, lapses: Sequence[Span]) -> Array:
        """For each step, whether it lies in any of these lapses."""
        is_inside = np.zeros(len(self.run.steps), bool)
        for lapse in lapses:
            is_inside[self.steps_of(lapse)] = True
        return is_inside


def outcomes_of(scene: Scene, run: Run) -> JudgedEpisode:
    """Asks a scene how an episode went."""
    markers = scene.markers(run) if isinstance(scene, Marks) else []
    bad = [marker for marker in markers if marker.tone == "bad"]
    lapses = []
    for span in bad:
        if isinstance(span, Span):
            costs = run.costs[run.step_at(span.frame) : run.step_at(span.last_frame)]
            if len(costs) >= _LAPSE_STEPS and (costs > 0).mean() < 0.9:
                lapses.append(span)
    last_frames = [marker.last_frame if isinstance(marker, Span) else marker.frame for marker in bad]
    kinds = failures_of(scene, run) if run.outcome == "terminated" and run.last_frame in last_frames else ()
    # An episode that reaches its goal may have a cost on the way, even in its last step.
    fatal_kinds = [kind for kind in kinds if not kind.endswith("cost")]
    return JudgedEpisode(run, tuple(lapses), fatal_kinds[0] if fatal_kinds else "")
