"""One run of a crowd: what it looks like at a time, and the space that it takes."""

import dataclasses
import functools
import weakref
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.drawing import Drawing, Item2D, Item3D
from ...core.drawing.changes import Layout, layout_of, moved_ids
from ...core.drawing.framing import box_around
from ...core.drawing.picking import pick_ids_in
from ...core.run import Run
from ...core.scene import Scene
from ...core.view import View
from ..pace import Pace

_SURVEYED_FRAMES = 900  # Of all the runs together, so that the first picture of a large crowd comes soon.
_SURVEY_LIMITS = (5, 33)
_BARE = View(look="studio", is_in_crowd=True)  # The debug look's aids would pass for scenery.


class CrowdSurvey(NamedTuple):
    """What a few of a run's frames show. A box is (2, 3): its low and its high corner, or NaN if it holds nothing.

    Attributes:
        frames: Those that were looked at.
        boxes_world: Around the bodies, at each of those frames.
        start_box_world: Around the bodies and the scenery, at the first.
        resting_ids: The pick ids of the bodies that are there from the start, and do not move by themselves.
        cut_short_ids: The pick ids of the bodies that were still moving at the last.
    """

    frames: Array
    boxes_world: Array
    start_box_world: Array
    layout: Layout
    resting_ids: frozenset[int]
    cut_short_ids: frozenset[int]


# The Film workspace makes its crowd again at every step of a drag.
_surveys: weakref.WeakKeyDictionary[Run, tuple[object, CrowdSurvey]] = weakref.WeakKeyDictionary()


@dataclasses.dataclass(eq=False)
class Member:
    """A run, with the frames and the overlays that its tile chose.

    Attributes:
        label: What the user called it, or "".
        crowd_size: The number of runs in its crowd.
    """

    scene: Scene
    run: Run
    view: View
    span: tuple[int, int]
    pace: Pace
    label: str
    crowd_size: int

    def __post_init__(self) -> None:
        self._latest: tuple[object, Sequence[Item2D | Item3D]] = None, ()

    def draw(self, frame: float) -> Drawing:
        """Draws a frame, or the last one for any beyond it."""
        return self.scene.draw(self.run, min(frame, self.run.last_frame), self.view)

    def items_at(self, time_s: float) -> Sequence[Item2D | Item3D]:
        """What it shows at a time of the clip. A run that has stopped is not drawn again."""
        frame = self.pace.frame_at(time_s)
        if self._latest[0] != frame:
            self._latest = frame, self.draw(frame).items
        return self._latest[1]

    def has_ended(self, time_s: float) -> bool:
        """Whether its run is over by a time of the clip."""
        return self.run.is_finished and self.pace.frame_at(time_s) >= self.run.last_frame

    @functools.cached_property
    def end_s(self) -> float:
        """When its last shown frame is reached. The span goes on for as long as the longest run of the crowd."""
        return self.pace.time_s(min(self.span[1], self.run.last_frame))

    @functools.cached_property
    def survey(self) -> CrowdSurvey:
        """Looks at frames that are spread evenly over the span."""
        run = self.run
        count = min(max(_SURVEYED_FRAMES // self.crowd_size, _SURVEY_LIMITS[0]), _SURVEY_LIMITS[1])
        key = self.span, count, run.last_frame, len(run.edits)
        if run not in _surveys or _surveys[run][0] != key:
            _surveys[run] = key, self._surveyed(count)
        return _surveys[run][1]

    def _surveyed(self, count: int) -> CrowdSurvey:
        last = min(self.span[1], self.run.last_frame)

        @functools.cache
        def drawn(frame: float) -> Drawing:
            return self.scene.draw(self.run, min(max(frame, 0), self.run.last_frame), _BARE)

        frames = np.unique(np.linspace(min(self.span[0], last), last, count).round())
        layout, settled = layout_of_run(self.scene, self.run), drawn(frames[min(1, len(frames) - 1)])
        resting_ids = set(pick_ids_in(drawn(0))) if len(frames) > 2 else set()
        for later in (frames[len(frames) // 2], last):  # A body may drop into place as the run begins.
            resting_ids -= moved_ids(settled, drawn(later))
        return CrowdSurvey(
            frames=frames,
            boxes_world=np.array([box_around(_with_roles(drawn(frame), "body")) for frame in frames.tolist()]),
            start_box_world=box_around(_with_roles(drawn(frames[0]), "body", "scenery")),
            layout=layout,
            resting_ids=layout.prop_ids | resting_ids,
            cut_short_ids=moved_ids(drawn(last - 1), drawn(last)),
        )


def layout_of_run(scene: Scene, run: Run) -> Layout:
    """What stands still as a run begins."""
    return layout_of(scene.draw(run, 0, _BARE), scene.draw(run, min(1, run.last_frame), _BARE))


def _with_roles(drawing: Drawing, *roles: str) -> Iterable[Item2D | Item3D]:
    return (item for item in drawing.items if item.role in roles)


def union_of(boxes_world: Array | Sequence[Array]) -> Array:
    """The box around some boxes. It is NaN if all are."""
    corners = np.reshape(boxes_world, (-1, 3))
    return np.array([np.fmin.reduce(corners), np.fmax.reduce(corners)])
