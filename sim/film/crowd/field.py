"""A field: each run on a plot of its own, in rows on one floor."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np

from ...core.columns import Array
from ...core.drawing import Camera, Drawing, Drawing3D, Floor, Item2D, Item3D, Label, Lines
from ...core.drawing.compose import changed
from ...core.drawing.framing import camera_axes, framed
from ...core.drawing.projection import REFERENCE_HEIGHT_PX, Projection
from ...core.errors import InputError
from ..cameras.moves import CLOSE_RADII, Reach, Subject
from .base import LABEL_PLATE, MIXED_KINDS, Crowd, corners
from .batches import merged
from .member import Member, union_of

_PITCH = 1.14  # From one plot to the next, in their sides.
_ROOM_PER_HEIGHT = 0.8  # The least gap between plots, so that tall things do not hide the row behind.
_ROAMING = 1.3  # Robots roam if their action takes this many times the room of their start.
_LOW_SHARE = 0.2
_MOST_IN_ONE_ROW = 4
_AZIMUTH_DEG, _ELEVATION_DEG, _FOVY_DEG = 18.0, 33.0, 30.0
_DRIFT_KNOTS = 65
_FULL_WIDTH_PLOT_PX = 520.0  # On a smaller plot, lines get thinner.
_THINNEST = 0.4


class CrowdField(Crowd):
    """Run 1 is at the front left, and keeps its own coordinates. Rows go from left to right.

    A plot holds all of a run's action, so no robot meets another run's goal or wall. Robots that have nothing around
    them and travel far start close together instead, each in a lane of its own, and the camera goes along.
    """

    def __init__(self, members: Sequence[Member], groups: Sequence[str], columns: int) -> None:
        drawings = [_solid_drawing(member) for member in members]
        self._first, floors = drawings[0], [_floor_of(drawing) for drawing in drawings]
        super().__init__(members, groups)
        start = np.nan_to_num(union_of([member.survey.start_box_world for member in members]))
        whole = union_of(np.vstack([start, self.subject_world]))
        longest_m = max(float(np.ptp(start, axis=0).max()), 1e-3)
        is_bare = not any(member.survey.layout.scenery or member.survey.layout.props for member in members)
        self._roams = is_bare and bool(np.ptp(whole, axis=0)[:2].max() > _ROAMING * longest_m)
        self._plot_world = start if self._roams else whole
        self._floor = next(filter(None, floors), None)
        # Walls or a board mark a plot well enough, unless it has a group's colour to show.
        is_open = any(member.survey.layout.props and not member.survey.layout.scenery for member in members)
        self._has_borders = bool(self._floor) and not self._roams and (is_open or bool(self.colors[0]))
        size_m = np.ptp(self._plot_world, axis=0)
        self._pitch_m = np.maximum(_PITCH * size_m[:2], size_m[:2] + _ROOM_PER_HEIGHT * size_m[2]).clip(1e-3)
        if self._floor and not self._roams:  # Each plot lies alike on the floor's grid.
            self._pitch_m = np.ceil(self._pitch_m / self._floor.square_m) * self._floor.square_m
        self._columns = min(columns or _columns_for(groups, self._pitch_m), len(members))
        rows, places = np.divmod(np.arange(len(members)), self._columns)
        lanes = places / self._columns if self._roams else 0.0
        self.offsets_world = np.zeros((len(members), 3))
        self.offsets_world[:, :2] = np.column_stack([places, rows + lanes]) * self._pitch_m
        for index, floor in enumerate(floors):
            if floor and self._floor:
                self.offsets_world[index, 2] = self._floor.height_m - floor.height_m
        self._field_world = self._plot_world + union_of(self.offsets_world)
        self._reaches_world = np.nan_to_num(
            [union_of([member.survey.start_box_world, *member.survey.boxes_world]) for member in members]
        )
        self.spread = float(max(self._columns, rows.max() + 1))
        self._front = self._columns // 2
        # A camera move closes in on this run. Rows before it fill the foreground, if they are too low to hide it.
        is_low = size_m[2] < _LOW_SHARE * self._pitch_m[1]
        self._chosen = self._front + self._columns * (int(rows.max()) // 4 if is_low else 0)

    def staged(self, drawing: Drawing, time_s: float, aspect: float) -> Drawing:
        drift_world, camera = self._drift_world(time_s), self._camera(aspect)
        eye, target = (tuple(np.add(each, drift_world).tolist()) for each in (camera.eye_world, camera.target_world))
        items = []
        if self._floor:
            x, y, _ = (self._field_world.mean(axis=0) + drift_world).tolist()
            half_size_m = float(np.ptp(self._field_world, axis=0)[:2].max() + self._pitch_m.max()) / 2
            if self._first.look == "debug":  # That floor has an edge, and squares that would move with its centre.
                reach = union_of(self._reaches_world + self.offsets_world[:, None])
                (x, y, _), half_size_m = reach.mean(axis=0).tolist(), float(np.ptp(reach, axis=0).max())
            size = {"half_size_m": half_size_m, "half_size_y_m": None}
            items.append(dataclasses.replace(self._floor, center_world=(x, y), material=None, **size))
        camera = dataclasses.replace(camera, eye_world=eye, target_world=target)
        return dataclasses.replace(drawing, items=tuple(items), camera=camera)

    def filled(self, stage: Drawing, time_s: float, projection: Projection) -> Drawing:
        is_seen, px_per_m = self._visibility(projection)
        parts = [(index, self._items_of(index, time_s)) for index in np.flatnonzero(is_seen).tolist()]
        items = merged(parts, self.offsets_world, px_per_m)
        if self._floor and self._has_borders:
            items.append(self._borders(self._floor))
        plot_px = self._pitch_m.max() / projection.world_per_px * REFERENCE_HEIGHT_PX / projection.size_px[1]
        thinning = min(max(math.sqrt(plot_px / _FULL_WIDTH_PLOT_PX), _THINNEST), 1.0)
        items = [
            changed(item, width_px=item.width_px * thinning) if isinstance(item, Lines) else item for item in items
        ]
        return dataclasses.replace(stage, items=(*stage.items, *items, *self._labels(time_s)))

    def reach(self, time_s: float) -> Reach:
        plot_m = float(self._pitch_m.max())
        center_world = self._subject.center_world(self.members[self._chosen].pace.frame_at(time_s))
        close_m = min(CLOSE_RADII * self._subject.radius_m, 1.5 * plot_m)
        if center_world is None:
            center_world, close_m = self._plot_world.mean(axis=0), 1.7 * float(np.ptp(self._plot_world, axis=0).max())
        return Reach(
            subject_world=center_world + self.offsets_world[self._chosen],
            close_m=close_m,
            passing_m=max(1.6 * close_m, 1.1 * plot_m),
            front_world=self._plot_world.mean(axis=0) + self.offsets_world[self._front] + self._drift_world(time_s),
            width_m=(self._columns - 1) * float(self._pitch_m[0]),
        )

    @functools.cached_property
    def _subject(self) -> Subject:
        member = self.members[self._chosen]
        return Subject(member.draw, member.span, member.pace.frame_s)

    def _items_of(self, index: int, time_s: float) -> Sequence[Item2D | Item3D]:
        """A member's items, without its floor and its words. With no plot to colour, its robot shows its group."""
        items = self.members[index].items_at(time_s)
        items = self._colored(index, items, time_s, shows_group=not self._has_borders)
        return [item for item in items if not isinstance(item, Floor | Label)]

    def _visibility(self, projection: Projection) -> tuple[Array, Array]:
        """For each member: whether it or its shadow may be in the picture, and the pixels that a metre of it takes."""
        centers_world = self._reaches_world.mean(axis=1) + self.offsets_world
        sizes_m = np.ptp(self._reaches_world, axis=1)
        radii_m = 0.6 * np.linalg.norm(sizes_m, axis=1) + sizes_m[:, 2]
        right, up, ahead = projection.view_from_world @ (centers_world - projection.eye_world).T
        if self._first.camera.is_orthographic:
            return np.ones(len(ahead), bool), np.full(len(ahead), 1 / projection.world_per_px)
        is_seen = np.ones(len(ahead), bool)
        for aside, side_px in zip((right, up), projection.size_px, strict=True):
            slope = side_px / 2 / projection.focal_px
            is_seen &= np.abs(aside) - slope * ahead < radii_m * math.hypot(1, slope)
        return is_seen, projection.focal_px / np.maximum(ahead - radii_m / 2, projection.near_m)

    def _borders(self, floor: Floor) -> Lines:
        """A line around each plot, since each is a world of its own. It has the colour of its run's group."""
        half_m = (np.ptp(self._plot_world, axis=0)[:2] + 3 * self._pitch_m) / 8
        half_m = np.minimum(half_m, 0.48 * self._pitch_m)
        ring_world = np.full((5, 3), floor.height_m)
        ring_world[:, :2] = self._plot_world.mean(axis=0)[:2] + half_m * [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]
        plain = (0.8, 0.86, 1.0, 0.22) if self.members[0].view.is_dark else (0.2, 0.24, 0.32, 0.25)
        colors = np.array([color or plain for color in self.colors])
        points = ring_world + (self.offsets_world * (1, 1, 0))[:, None]
        return Lines(points, colors, 5.0 if self.colors[0] else 2.0, role="scenery")

    def _labels(self, time_s: float) -> list[Label]:
        """Over each run that the user named."""
        labels = []
        for member, offset_world in zip(self.members, self.offsets_world, strict=True):
            if member.label:
                x, y, _ = _center_at(member, time_s) if self._roams else self._plot_world.mean(axis=0)
                above = np.add(offset_world, (x, y, self._plot_world[1, 2] + 0.1 * self._pitch_m.min()))
                labels.append(Label(tuple(above.tolist()), member.label, size_px=18.0, backdrop=LABEL_PLATE))
        return labels

    def _camera(self, aspect: float) -> Camera:
        """Holds the whole field. A camera that the tile names, and that of a figure, keep their direction."""
        own, view = self._first.camera, self.members[0].view
        axes = camera_axes(_AZIMUTH_DEG, float(np.interp(aspect, (0.8, 1.8), (50.0, _ELEVATION_DEG))))
        if view.camera or view.look == "paper":
            right, up, ahead = Projection(self._first, (1, 1)).view_from_world
            axes = np.column_stack([right, up, -ahead])
        margins_m = np.append(self._pitch_m - np.ptp(self._plot_world, axis=0)[:2], 0.0) * 0.3 * self._has_borders
        return framed(
            corners(self._field_world + np.outer((-1, 1), margins_m)),
            axes,
            aspect,
            _FOVY_DEG,
            is_orthographic=own.is_orthographic,
        )

    def _drift_world(self, time_s: float) -> Array:
        """How far the camera has gone along with robots that roam."""
        if not self._roams:
            return np.zeros(3)
        times_s, path_world = self._drift
        return np.array([np.interp(time_s, times_s, column) for column in path_world.T])

    @functools.cached_property
    def _drift(self) -> tuple[Array, Array]:
        """A smooth path at the median velocity of the robots that are still going, and its times."""
        times_s = np.linspace(0.0, max(member.end_s for member in self.members), _DRIFT_KNOTS)
        steps_world = np.diff([_center_at(member, times_s) for member in self.members], axis=1) * (1, 1, 0)
        is_going = np.array([member.end_s for member in self.members])[:, None] >= times_s[1:]
        medians = np.ma.median(np.ma.array(steps_world, mask=np.repeat(~is_going[..., None], 3, axis=2)), axis=0)
        # The last few to go on must not carry the camera away from all the others.
        steps = np.ma.filled(medians, 0.0) * np.minimum(4 * is_going.mean(axis=0), 1.0)[:, None]
        window = np.hanning(11) / np.hanning(11).sum()
        smooth = [np.convolve(np.pad(column, 5, mode="edge"), window, mode="valid") for column in steps.T]
        return times_s, np.vstack([np.zeros(3), np.cumsum(np.transpose(smooth), axis=0)])


def _center_at(member: Member, time_s: float | Array) -> Array:
    """About where a member's bodies are, at a time or at each of several."""
    times_s = [member.pace.time_s(frame) for frame in member.survey.frames.tolist()]
    centers_world = np.nan_to_num(member.survey.boxes_world.mean(axis=1))
    return np.stack([np.interp(time_s, times_s, column) for column in centers_world.T], axis=-1)


def _columns_for(groups: Sequence[str], pitch_m: Array) -> int:
    """For a field that is about square. If it can be, its rows are full, and each holds one group."""
    if len(groups) <= _MOST_IN_ONE_ROW:
        return len(groups)
    ideal = math.sqrt(len(groups) * pitch_m[1] / pitch_m[0])
    size = math.gcd(*(len(list(stretch)) for _, stretch in itertools.groupby(groups)))
    fitting = [columns for columns in range(1, size + 1) if size % columns == 0 and 0.8 < columns / ideal < 1.6]
    return min(fitting, key=lambda columns: abs(columns - ideal), default=math.ceil(ideal))


def _solid_drawing(member: Member) -> Drawing3D:
    """A member's first frame. It refuses a run or a view that has no place in a field."""
    view = dataclasses.replace(member.view, is_in_crowd=False)
    drawing = member.scene.draw(member.run, min(member.span[0], member.run.last_frame), view)
    if not isinstance(drawing, Drawing3D):
        raise InputError(MIXED_KINDS)
    if drawing.depth_range_m or not drawing.camera.can_orbit:
        raise InputError("A field cannot be seen from a robot, or by depth. Leave out that camera or overlay.")
    return dataclasses.replace(drawing, look=view.look)


def _floor_of(drawing: Drawing3D) -> Floor | None:
    return next((item for item in drawing.items if isinstance(item, Floor)), None)
