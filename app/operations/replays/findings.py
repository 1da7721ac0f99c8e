"""The findings of a replay's runs. A search for a solution takes seconds, so only the run that it opens on gets one."""

import functools
from collections.abc import Sequence

from numpy.typing import ArrayLike

from ....sim import registry
from ....sim.core.abilities import Finding
from ....sim.core.errors import PlayheadError
from ....sim.core.run import Run
from ....sim.debug.findings import explaining, worst_first
from ....sim.debug.whatif.claims import stored_answers


class Explainer:
    """Explains the runs of one replay, which opens on the first. Runs of one scene share the solutions known for it."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs

    def findings(self, run: Run) -> list[Finding]:
        """One of the runs' findings, the worst first."""
        opening = self._runs[0]
        if run is opening:
            return self._opening_findings
        known = self._solving_actions(run)
        if run.spec == opening.spec:
            known += [each.better_action for each in self._opening_findings if each.better_action is not None]
        return _findings(run, known)

    @functools.cached_property
    def _opening_findings(self) -> list[Finding]:
        """The first run's findings. If `whatif` has found its fix, no other search is needed."""
        run = self._runs[0]
        solving = self._solving_actions(run)
        is_answered = bool(stored_answers([each for each in self._runs if each.parent_uid == run.uid]))
        return _findings(run, solving if solving and is_answered else None)

    def _solving_actions(self, run: Run) -> list[ArrayLike]:
        """The first action of each solved run of this run's scene."""
        solved = (each for each in self._runs if each.outcome == "solved" and each.spec == run.spec)
        return [each.actions[0] for each in solved if len(each.actions)]


def _findings(run: Run, known_actions: Sequence[ArrayLike] | None) -> list[Finding]:
    try:
        with registry.borrow_scene(run.spec) as scene:
            return worst_first(explaining(run, scene, known_actions))
    except PlayheadError as error:  # The run can still be watched.
        return [Finding("error", 0, f"This run could not be explained. {error}")]
