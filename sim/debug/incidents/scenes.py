"""The base class that gives a scene `whatif`, `hunt`, findings and markers, once it says what a failure is."""

import functools
from collections.abc import Iterator, Sequence

from ...core.abilities import TOTAL, Explains, Finding, ListsFailures, LocatesFailure, Marks
from ...core.errors import InputError
from ...core.experiments import Incident, Proposes
from ...core.run import Marker, Run, Span
from ...core.scene import Scene
from ...core.text.plurals import counted
from ..controls import Controls
from .causes import Alteration
from .expectations import Expectation
from .failures import KnowsFailure, RunFailure, check_ending_is_known, doubt_about_ending, own_failures
from .general import GeneralIncident

_MOST_LISTED = 3  # Of one kind. A run may have hundreds of costs, and the others are still answered when asked for.


class DebuggableScene(KnowsFailure, Proposes, Explains, ListsFailures, LocatesFailure, Marks):
    """A scene that says what a failure is, in `failure_in`, and gets the whole debugger from that.

    Its runs are marked and counted by their failures, `whatif` searches its action space, and `hunt` varies its seed.
    """

    def controls(self) -> Controls:
        """Returns the action space with the names by which answers speak of it."""
        return _described_controls(self)

    def model_alterations(self, run: Run) -> Sequence[Alteration]:
        """Lists changes to the scene's model, such as more friction, to test as causes of a run's failures."""
        return ()

    def incidents(self, run: Run) -> list[Incident]:
        """Lists a run's failures in frame order, each with the experiments that any scene allows."""
        return general_incidents(self, run, own_failures(self, run))

    def failures(self, run: Run) -> list[str]:
        """Lists a run's kinds of failure, the gravest first."""
        return list(dict.fromkeys(failure.kind for failure in _gravest_first(own_failures(self, run))))

    def failure(self, run: Run) -> str:
        """Returns a run's gravest kind of failure, or "" if it has none."""
        return next(iter(self.failures(run)), "")

    def failure_frame(self, run: Run) -> int:
        """Returns the first frame of a run's gravest failure, or 0 if it has none."""
        failures = _gravest_first(own_failures(self, run))
        return int(run.end_frames[failures[0].steps.start]) if failures else 0

    def markers(self, run: Run) -> list[Marker]:
        """Lists a marker for each of a run's failures, in frame order."""
        return [marker_of(run, failure) for failure in own_failures(self, run)]

    def explain(self, run: Run) -> Iterator[Finding]:
        """Yields a finding for each of a run's failures, the gravest first, and then one that sums the run up."""
        if not len(run.steps):
            return
        for failure in _gravest_first(own_failures(self, run)):
            yield finding_of(run, failure)
        text = f"It earned a return of {run.total_reward:.4g} in {counted(len(run.steps), 'step')}."
        if doubt := doubt_about_ending(self, run):
            text += f" {doubt}"
        yield Finding("summary", run.last_frame, text, severity=TOTAL)


def incidents_of(scene: Scene, run: Run, expectation: Expectation | None, first_step: int = 0) -> Sequence[Incident]:
    """Lists the failures that `whatif` can look into: where a run breaks an expectation, or else the scene's own.

    Args:
        first_step: The expectation is about the run from this step on.

    Raises:
        InputError: There is no expectation, and the scene does not say what a failure is, or cannot for this run.
    """
    if expectation is not None:
        general = general_incidents(scene, run, expectation.failures(scene, run, first_step), first_step)
        return _with_own_experiments(scene, run, general)
    if not isinstance(scene, Proposes):
        raise InputError(
            f'{run.spec.address} does not say what a failure is. State it, as in --expect "return>0", or try changes '
            "yourself with `playhead branch`."
        )
    incidents = scene.incidents(run)
    if not incidents:
        check_ending_is_known(scene, run)
    return incidents


def _with_own_experiments(scene: Scene, run: Run, general: list[Incident]) -> list[Incident]:
    """Replaces each breach that is one of a scene's own failures by that, since its experiments know the scene."""
    if not general or not isinstance(scene, Proposes) or isinstance(scene, DebuggableScene):
        return general
    own = {(each.frame, each.case.expect): each for each in scene.incidents(run) if each.is_listed}
    found = []
    for breach in general:
        same = own.get((breach.frame, breach.case.expect), breach)
        same.is_listed = breach.is_listed
        found.append(same)
    return found


def general_incidents(scene: Scene, run: Run, failures: Sequence[RunFailure], first_step: int = 0) -> list[Incident]:
    """Gives each of a run's failures the experiments that any scene allows. The gravest of each kind are listed.

    Args:
        first_step: The step from which the run was judged. No experiment starts before it.
    """
    if not failures:
        return []
    controls, alterations = _described_controls(scene), tuple
    if isinstance(scene, DebuggableScene):
        controls, alterations = scene.controls(), functools.partial(scene.model_alterations, run)
    ranked, found = _gravest_first(failures), list[Incident]()
    for failure in failures:
        # A trial that started inside an earlier failure would stop at that one. An ending's trials ignore them.
        earlier = [each.steps.stop for each in failures if each.steps.stop <= failure.steps.start]
        is_passing = not failure.is_ending and failure.total_holds is None
        incident = GeneralIncident(
            scene,
            run,
            failure,
            controls=controls,
            earliest_step=max(earlier, default=first_step) if is_passing else first_step,
            model_alterations=alterations,
        )
        incident.is_listed = failure in [each for each in ranked if each.kind == failure.kind][:_MOST_LISTED]
        found.append(incident)
    return found


def marker_of(run: Run, failure: RunFailure) -> Marker:
    """Makes the timeline's marker for a failure, which is a span if that lasts several steps."""
    first, last = (int(run.end_frames[step]) for step in (failure.steps[0], failure.steps[-1]))
    text = failure.text.removesuffix(".")
    if last > first:
        return Span(first, failure.kind, text, "bad", last_frame=last)
    return Marker(first, failure.kind, text, "bad")


def finding_of(run: Run, failure: RunFailure) -> Finding:
    """Makes the finding that reports a failure."""
    severity = len(run.steps) + 1 if failure.is_ending else len(failure.steps)
    return Finding(failure.kind, int(run.end_frames[failure.steps.start]), failure.text, severity=severity)


def _gravest_first(failures: Sequence[RunFailure]) -> list[RunFailure]:
    """Sorts failures: one that ended the episode first, and then the longest."""
    return sorted(failures, key=lambda failure: (not failure.is_ending, -len(failure.steps)))


def _described_controls(scene: Scene) -> Controls:
    """Returns a scene's action space, with the names that its description gives."""
    info = scene.describe()
    return Controls(info.action_space, info.action_names)
