"""Ghosts: many runs laid over the first one's layout."""

import dataclasses
import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...core.columns import Array
from ...core.drawing import Drawing, Drawing2D, Lines
from ...core.drawing.compose import changed, ghost_items, with_items_under_bodies
from ...core.drawing.projection import Projection
from ...core.errors import InputError
from ...core.run import Run
from ...core.scene import Scene
from .base import GROUP_TINT, Crowd, corners
from .batches import merged
from .member import Member, layout_of_run, union_of

_OPACITY_LIMITS = (0.2, 0.5)


def layout_caveat(first: tuple[Scene, Run], ghosts: Sequence[tuple[Scene, Run]]) -> str:
    """Says how many ghosts had their objects elsewhere than the run under them, or gives "" if none did."""

    def setting(scene: Scene, run: Run) -> object:
        layout = layout_of_run(scene, run)
        return layout.scenery, layout.props, run.spec.address if scene.describe().is_puzzle else ""

    own = setting(*first)
    count = sum(setting(*ghost) != own for ghost in ghosts)
    if not count:
        return ""
    who = "the ghost" if len(ghosts) == 1 else f"{count} of {len(ghosts)} ghosts"
    return f"Layouts differ: for {who}, the objects stood elsewhere"


class Ghosts(Crowd):
    """The first run is solid. Of the others, whatever differs from it shows, translucent: bodies, paths and marks."""

    def __init__(self, members: Sequence[Member], groups: Sequence[str]) -> None:
        super().__init__(members, groups)
        first = members[0]
        for number, member in enumerate(members, 1):
            if member.run.spec.simulator != first.run.spec.simulator:
                raise InputError("Ghosts must come from one simulator. Show these runs as a field or side by side.")
            if member.survey.layout.scenery != first.survey.layout.scenery:
                raise InputError(
                    f"Tiles 1 and {number} have different scenery, so a ghost would seem to pass through walls. "
                    "Choose runs of one task, or show them as a field or side by side."
                )
        self.caveat = layout_caveat((first.scene, first.run), [(each.scene, each.run) for each in members[1:]])
        self._opacity = float(np.clip(2.0 / math.sqrt(len(members)), *_OPACITY_LIMITS))

    @functools.cached_property
    def subject_world(self) -> Array:
        """A flat scene's scenery counts too, or it would be cropped."""
        boxes = [box for member in self.members for box in member.survey.boxes_world]
        if isinstance(self.members[0].draw(0), Drawing2D):
            boxes.append(self.members[0].survey.start_box_world)
        return corners(union_of(boxes))

    def staged(self, drawing: Drawing, time_s: float, aspect: float) -> Drawing:
        return drawing

    def filled(self, stage: Drawing, time_s: float, projection: Projection) -> Drawing:
        shown_lines = {item.points_world.tobytes() for item in stage.items if isinstance(item, Lines)}
        parts = []
        for index, member in enumerate(self.members[1:], 1):
            own = dataclasses.replace(stage, items=tuple(self._colored(index, member.items_at(time_s), time_s)))
            lines = self._paths_and_marks(index, own, shown_lines)
            parts.append((index, [*lines, *ghost_items(stage, own, self._opacity, None)]))
        count = len(self.members)
        ghosts = merged(parts, np.zeros((count, 3)), np.full(count, 1 / projection.world_per_px))
        solid = dataclasses.replace(stage, items=tuple(self._colored(0, stage.items, time_s)))
        return with_items_under_bodies(solid, ghosts)

    def _paths_and_marks(self, index: int, drawing: Drawing, shown: set[bytes]) -> Iterator[Lines]:
        """The lines of a ghost's overlays, but for those that are in the picture already. It adds them to `shown`."""
        color = self.colors[index]
        for item in drawing.items:
            if isinstance(item, Lines) and item.overlay and (key := item.points_world.tobytes()) not in shown:
                shown.add(key)
                colors = np.array(item.colors, float)
                colors[..., 3] *= self._opacity
                if color:
                    colors[..., :3] += GROUP_TINT * (np.array(color[:3]) - colors[..., :3])
                yield changed(item, colors=colors, width_px=0.7 * item.width_px)
