"""Why a run went as it did, as its scene tells it."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from .. import registry
from ..core.abilities import Explains, Finding, ReusesSolutions
from ..core.extras.predictions import review
from ..core.progress import Progress, Work
from ..core.run import Run
from ..core.runner import failures_of, fill_frames
from ..core.scene import Scene
from .incidents.expectations import EXPECTED, stated_failures
from .incidents.scenes import finding_of


def explain(run: Run, *, scene: Scene | None = None) -> list[Finding]:
    """Lists findings on why a run went as it did, each a sentence with a frame. The worst is first, and totals last."""
    return worst_first(explaining(run, scene))


def worst_first(work: Work[None]) -> list[Finding]:
    """The findings of `explaining`, in the order of `explain`."""
    return sorted((progress.partial for progress in work), key=lambda finding: -finding.severity)


def explaining(run: Run, scene: Scene | None = None, known_actions: Sequence[ArrayLike] | None = None) -> Work[None]:
    """Does `explain` as work for a job. Each `Progress.partial` is a finding, the quick ones first.

    With `known_actions`, which may be none, a scene looks for a solution only among those and its own.
    """
    scene = scene or registry.build(run.spec)
    own_kinds = failures_of(scene, run) if EXPECTED in run.info else ()
    for failure in stated_failures(scene, run):
        if failure.kind not in own_kinds:
            yield Progress(partial=finding_of(run, failure))
    if isinstance(scene, Explains):
        fill_frames(scene, run)
        for marker in review(scene, run)[1]:
            yield Progress(partial=Finding(marker.kind, marker.frame, marker.text))
        if known_actions is not None and isinstance(scene, ReusesSolutions):
            findings = scene.explain_with(run, known_actions)
        else:
            findings = scene.explain(run)
        for finding in findings:
            yield Progress(partial=finding)
