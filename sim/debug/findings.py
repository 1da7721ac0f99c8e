"""Why a run went as it did, as its scene tells it."""

from .. import registry
from ..core.abilities import Explains, Finding
from ..core.extras.predictions import review
from ..core.progress import Progress, Work
from ..core.run import (
    Run,
)
from ..core.runner import fill_frames
from ..core.scene import Scene


def explain(run: Run, *, scene: Scene | None = None) -> list[Finding]:
    """Findings on why a run went as it did, each one sentence with a frame. The worst comes first, and totals last."""
    return sorted((progress.partial for progress in explaining(run, scene)), key=lambda finding: -finding.severity)


def explaining(run: Run, scene: Scene | None = None) -> Work[None]:
    """`explain` for a job: each `Progress.partial` is a finding, the quick ones first."""
    scene = scene or registry.build(run.spec)
    if isinstance(scene, Explains):
        fill_frames(scene, run)
        for marker in review(scene, run)[1]:
            yield Progress(partial=Finding(marker.kind, marker.frame, marker.text))
        for finding in scene.explain(run):
            yield Progress(partial=finding)
