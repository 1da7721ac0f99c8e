"""From a clip's tiles to the crowd that its first tile shows."""

from collections.abc import Sequence

from ...core.run import Run
from ...core.scene import Scene
from ...core.sharing.cleaner import Cleaner
from ..shot import Clip
from ..tile import TileTimeline
from .base import Crowd
from .field import Field
from .ghosts import Ghosts

_SURVEYED_FRAMES = 900  # Of all the runs together, so that the first picture of a large crowd comes soon.
_SURVEY_LIMITS = (5, 33)


def longest_s(runs: Sequence[tuple[Scene, Run]]) -> float:
    """How long the longest of some runs lasts at normal speed."""
    return max((run.last_frame * scene.describe().frame_s for scene, run in runs), default=0.0)


def gathered(clip: Clip, tiles: Sequence[TileTimeline], cleaner: Cleaner) -> Crowd:
    """The crowd that `clip.together` names. Runs of different agents get different colours."""
    count = min(max(_SURVEYED_FRAMES // len(tiles), _SURVEY_LIMITS[0]), _SURVEY_LIMITS[1])
    members = [each.as_member(" ".join(cleaner.text(each.tile.label or "").split()), count) for each in tiles]
    agents = [cleaner.agent(each.run.agent) for each in tiles]
    if clip.together == "field":
        return Field(members, agents, clip.columns)
    # Ghosts have no place for a label but the legend.
    return Ghosts(members, [member.label or agent for member, agent in zip(members, agents, strict=True)])
