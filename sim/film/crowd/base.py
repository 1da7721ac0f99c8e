"""What a field and ghosts have in common: their members, the colours that tell them apart, and their tally."""

import abc
import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np

from ...core.columns import Array
from ...core.drawing import Color, Drawing, Item2D, Item3D
from ...core.drawing.changes import with_tint
from ...core.drawing.projection import Projection
from ...core.run import Run
from ...core.text.plurals import counted
from ..cameras.moves import Reach
from .member import Member, union_of

# Okabe and Ito's palette, which people with any common colour blindness can tell apart, and two of Paul Tol's.
_GROUP_CODES = ("56b4e9", "e69f00", "009e73", "cc79a7", "f0e442", "d55e00", "0072b2", "999933", "882255")
_GROUP_COLORS: list[Color] = [
    (red / 255, green / 255, blue / 255, 1.0) for red, green, blue in map(bytes.fromhex, _GROUP_CODES)
]
GROUP_TINT = 0.8
LABEL_PLATE: Color = (0.07, 0.08, 0.10, 0.78)
MIXED_KINDS = "These scenes are of different kinds, and cannot share a field. Show them side by side."
_FROZEN: Color = (0.46, 0.48, 0.53, 1.0)
_GREYNESS, _GREYING_S = 0.85, 0.3
_SHORTEST_WAIT_S = 0.05


class Crowd(abc.ABC):
    """Runs that share one picture, which the first one's tile draws in two steps: `staged`, and then `filled`.

    Attributes:
        colors: For each member, the colour of its group, or None where all are alike or the groups are too many.
        runs_by_group: By the name that the legend gives them, or all under "Agent".
        caveat: What a viewer must be told so as not to be misled, or "".
        spread: About how many times as wide as one run it is.
    """

    spread = 1.0

    def __init__(self, members: Sequence[Member], groups: Sequence[str]) -> None:
        """`groups` names each member's group, such as its agent."""
        self.members, self.caveat = members, ""
        names = list(dict.fromkeys(groups))
        color_of = dict(zip(names, _GROUP_COLORS, strict=False)) if 1 < len(names) <= len(_GROUP_COLORS) else {}
        self.runs_by_group: dict[str, list[Run]] = {}
        for member, group in zip(members, groups, strict=True):
            self.runs_by_group.setdefault(group if color_of else "Agent", []).append(member.run)
        self.colors = [color_of.get(group) for group in groups]
        self._groups = tuple((color, name) for name, color in color_of.items())
        last_s = max(member.end_s for member in members)
        # Nobody takes a puzzle that stops at its solution for one that is stuck.
        self._ends_early = [each.end_s < last_s - _SHORTEST_WAIT_S and each.run.outcome != "solved" for each in members]
        frozen = [each for each in itertools.compress(members, self._ends_early) if each.survey.cut_short_ids]
        # A run also stands still where its tile is trimmed, or where it was left unfinished.
        self._greyings = [(each.end_s, "ended" if each.has_ended(math.inf) else "cut short") for each in frozen]

    @abc.abstractmethod
    def staged(self, drawing: Drawing, time_s: float, aspect: float) -> Drawing:
        """The first run's drawing, with the camera and the ground of the whole crowd."""

    @abc.abstractmethod
    def filled(self, stage: Drawing, time_s: float, projection: Projection) -> Drawing:
        """The stage with every run on it, in as much detail as the projection can show."""

    def reach(self, time_s: float) -> Reach | None:
        """What a camera move has to cover, or None if that is as for one run."""
        return None

    @functools.cached_property
    def subject_world(self) -> Array:
        """(n, 3) points around the bodies of all the runs, as if they shared one layout."""
        return corners(union_of(np.concatenate([member.survey.boxes_world for member in self.members])))

    def _colored(
        self, index: int, items: Sequence[Item2D | Item3D], time_s: float, *, shows_group: bool = True
    ) -> Sequence[Item2D | Item3D]:
        """A member's items, with the bodies that move in its group's colour.

        Those that an end or a cut has frozen turn grey, or they would pass for robots that chose to stand still.
        """
        member, color = self.members[index], self.colors[index]
        if color and shows_group:
            items = with_tint(items, (*color[:3], GROUP_TINT), but_for=member.survey.resting_ids)
        if self._ends_early[index] and time_s > member.end_s and member.survey.cut_short_ids:
            greyness = _GREYNESS * min((time_s - member.end_s) / _GREYING_S, 1.0)
            items = with_tint(items, (*_FROZEN[:3], greyness), only=member.survey.cut_short_ids)
        return items

    def legend_at(self, time_s: float) -> tuple[tuple[Color, str], ...]:
        """The names of the colours that the crowd has given its runs by then. A picture must show them."""
        reasons = {reason for since_s, reason in self._greyings if time_s > since_s}
        if not reasons:
            return self._groups
        return ((_FROZEN, " or ".join(sorted(reasons, reverse=True)).capitalize()), *self._groups)

    def tally(self, time_s: float) -> str:
        """A line on how the runs stand, as in "25 runs · 9 ended · 2 solved"."""
        ended = [member.run for member in self.members if member.has_ended(time_s)]
        parts = [counted(len(self.members), "run"), f"{len(ended)} ended"]
        if self.members[0].scene.describe().is_puzzle:
            parts.append(f"{sum(run.outcome == 'solved' for run in ended)} solved")
        return " · ".join(parts)


def corners(box_world: Array) -> Array:
    """The eight corners of a box, or none if it is NaN."""
    return np.array(list(itertools.product(*box_world.T))) if np.isfinite(box_world).all() else np.empty((0, 3))
