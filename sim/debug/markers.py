"""The moments of a run that a timeline marks."""

from ..core.abilities import Marks
from ..core.address import short_agent_name
from ..core.run import Marker, Run
from ..core.scene import Scene
from .incidents.expectations import stated_failures
from .incidents.scenes import marker_of


def markers_of(scene: Scene, run: Run, partings: list[Marker]) -> list[Marker]:
    """Lists a run's markers in frame order: the stored ones, the scene's, the branch point and the take-overs.

    Args:
        partings: Further markers, for the frames at which the agent's predictions part from what happened.
    """
    found = list(run.markers)
    if isinstance(scene, Marks):
        found += scene.markers(run)
    marked = {(marker.frame, marker.kind) for marker in found}
    unmet = (marker_of(run, failure) for failure in stated_failures(scene, run))
    found += [marker for marker in unmet if (marker.frame, marker.kind) not in marked]
    found += partings
    take_overs = {turn.frame: short_agent_name(turn.agent) for turn in run.turns[1:]}
    if run.branch_frame:
        player = take_overs.pop(run.branch_frame, None) or short_agent_name(run.agent)
        found.append(Marker(run.branch_frame, "branch", f"Branched here, played on by {player}"))
    found += [Marker(frame, "take_over", f"Taken over by {agent}") for frame, agent in take_overs.items()]
    return sorted(found, key=lambda marker: marker.frame)
