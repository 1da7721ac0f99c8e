"""From a clip's runs to the crowd that its first tile shows."""

import dataclasses
from collections.abc import Sequence

from ...core.drawing import Drawing2D
from ...core.run import Run
from ...core.scene import Scene
from ...core.sharing.cleaner import Cleaner
from ..shot import Clip
from .base import Crowd
from .field import CrowdField
from .ghosts import Ghosts
from .member import Member
from .wall import Wall


def longest_s(runs: Sequence[tuple[Scene, Run]]) -> float:
    """How long the longest of some runs lasts at normal speed."""
    return max((run.last_frame * scene.describe().frame_s for scene, run in runs), default=0.0)


def gathered(clip: Clip, members: Sequence[Member], cleaner: Cleaner) -> Crowd:
    """The crowd that `clip.together` names. Runs of different agents get different colours."""
    members = [dataclasses.replace(each, label=" ".join(cleaner.text(each.label).split())) for each in members]
    agents = [cleaner.agent(each.run.agent) for each in members]
    if clip.together == "field":
        kind = Wall if isinstance(members[0].draw(0), Drawing2D) else CrowdField
        return kind(members, agents, clip.columns)
    # Ghosts have no place for a label but the legend.
    return Ghosts(members, [member.label or agent for member, agent in zip(members, agents, strict=True)])
