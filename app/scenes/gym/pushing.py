"""A drag on a body, as the force with which it will be pushed."""

import dataclasses

import numpy as np

from ....sim.core.columns import Array
from ....sim.core.drawing import NO_PICK, Drawing3D, Item3D, Label, Solids
from ....sim.core.drawing.picking import pick_solid
from ....sim.core.drawing.shapes import with_alpha
from ....sim.core.run import Edit, Run
from ....sim.gym.edits import PUSH, usual_push_steps
from ....sim.gym.view.artist import PUSH_COLOR
from ....sim.robots import marks
from ....sim.robots.cameras import mass_center_world
from ....sim.robots.model import Model, model_of
from ....sim.robots.motion import motion_of
from ....sim.robots.overlays import force_of_arrow, newtons_text, shafts_of_forces
from ...plugin import Pointer

_PLANE_NORMALS = {"upright": (0.0, 1.0, 0.0), "level": (0.0, 0.0, 1.0)}
_GRAZING_COSINE = 0.25  # A plane that is seen more nearly edge on than this would make a pixel many metres.


class MousePush:
    """A body under the mouse button. The further the mouse goes, the stronger the force.

    Attributes:
        frame: The frame at which it was taken hold of, from which the push acts.
        force_world_n: Zero until the mouse has moved.
    """

    def __init__(self, model: Model, run: Run, *, frame: int, frame_s: float, body: int, held_world: Array) -> None:
        self.frame, self.force_world_n = frame, np.zeros(3)
        self._body, self._held_world = body, held_world
        self._steps = usual_push_steps(frame_s)
        self._text = f"on {model.pick_names[body]} for {self._steps * frame_s:.2g} s"
        motion = motion_of(model, run)
        self._center_world = mass_center_world(model, motion.poses(frame), np.array([body]))
        self._scale_m, self._weight_n = motion.mark_scale_m, model.weight_n(body)
        # A force out of the plane to which a robot's joints keep it would do nothing.
        self._plane_normal = _PLANE_NORMALS.get(model.motion_plane) if model.is_robot[body] else None
        self._view_from_world = np.eye(3)

    @classmethod
    def take(cls, pointer: Pointer, run: Run, *, frame: int, frame_s: float) -> "MousePush | None":
        """Takes hold of the body under the mouse. None if there is none that a force can move."""
        model, drawing = model_of(run), pointer.projection.drawing
        if model is None or not isinstance(drawing, Drawing3D):
            return None
        pushable = np.flatnonzero(model.is_pushable)
        solids = tuple(_without_markers(item, pushable) for item in drawing.items if isinstance(item, Solids))
        found = pick_solid(dataclasses.replace(drawing, items=solids), *pointer.projection.ray(pointer.pixel))
        if found is None or found[0] not in pushable:
            return None
        body, held_world = found
        return cls(model, run, frame=frame, frame_s=frame_s, body=body, held_world=held_world)

    def follow(self, pointer: Pointer) -> None:
        """Aims the force along the mouse's way: in the robot's own plane if it has one, and else across the view."""
        origin, direction = pointer.projection.ray(pointer.pixel)
        self._view_from_world = pointer.projection.view_from_world
        normal = self._view_from_world[2]
        if self._plane_normal is not None and abs(direction @ self._plane_normal) > _GRAZING_COSINE:
            normal = np.array(self._plane_normal)
        distance_m = (self._held_world - origin) @ normal / (direction @ normal)
        shaft_world = origin + distance_m * direction - self._held_world
        if self._plane_normal is not None:
            shaft_world *= 1 - np.array(self._plane_normal)
        self.force_world_n = force_of_arrow(shaft_world, scale_m=self._scale_m, weight_n=self._weight_n)

    def edit(self) -> Edit:
        """The edit that gives this push."""
        force_n = (float(f"{part:.3g}") for part in self.force_world_n.tolist())
        return Edit(PUSH, (self._body, *force_n, self._steps))

    def items(self) -> list[Item3D]:
        """An arrow from the body's centre of mass, on which the force acts, and a label that says how strong it is."""
        shafts_world = shafts_of_forces(self.force_world_n[None], scale_m=self._scale_m, weight_n=self._weight_n)
        _, up_world, ahead_world = self._view_from_world
        clear_of_arrow = 0.16 * self._scale_m * (up_world if shafts_world[0] @ up_world >= 0 else -up_world)
        arrow = marks.arrows(
            self._center_world[None],
            shafts_world,
            PUSH_COLOR,
            head_m=0.09 * self._scale_m,
            normal_world=ahead_world,
        )
        label = Label(
            tuple((self._center_world + shafts_world[0] + clear_of_arrow).tolist()),
            text=f"{newtons_text(float(np.linalg.norm(self.force_world_n)))} {self._text}",
            backdrop=with_alpha(np.multiply(PUSH_COLOR, 0.65), 0.85),
        )
        return [arrow, label]


def _without_markers(solids: Solids, pushable_bodies: Array) -> Solids:
    """The solids, with no pick id on translucent ones that cannot be pushed. The mouse reaches through a goal."""
    if solids.pick_ids is None:
        return solids
    is_marker = (solids.colors[:, 3] < 1) & ~np.isin(solids.pick_ids, pushable_bodies)
    return dataclasses.replace(solids, pick_ids=np.where(is_marker, NO_PICK, solids.pick_ids))
