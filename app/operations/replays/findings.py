"""The findings of a replay's runs. A search for a solution would take most of a replay's time, so none is made."""

from collections.abc import Iterable

from ....sim import registry
from ....sim.core.abilities import Finding
from ....sim.core.errors import PlayheadError
from ....sim.core.run import Run
from ....sim.debug.findings import explaining, worst_first


def findings_of(run: Run, others: Iterable[Run]) -> list[Finding]:
    """A run's findings, the worst first. It is offered a solution that its scene knows, or one of the other runs'."""
    solved = (each for each in others if each.outcome == "solved" and each.spec == run.spec)
    known_actions = [each.actions[0] for each in solved if len(each.actions)]
    try:
        with registry.borrow_scene(run.spec) as scene:
            return worst_first(explaining(run, scene, known_actions))
    except PlayheadError as error:  # The run can still be watched.
        return [Finding("error", 0, f"This run could not be explained. {error}")]
