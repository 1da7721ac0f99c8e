"""A drag on a body, as the force with which it will be pushed."""

import numpy as np

from ....sim.core.columns import Array
from ....sim.core.drawing import Item3D, Label
from ....sim.core.drawing.shapes import with_alpha
from ....sim.core.run import Edit, Run
from ....sim.gym.edits import PUSH
from ....sim.gym.view.artist import PUSH_COLOR
from ....sim.robots import marks
from ....sim.robots.cameras import mass_center_world
from ....sim.robots.model import Model, model_of
from ....sim.robots.motion import motion_of
from ....sim.robots.overlays import force_of_arrow, newtons_text, shafts_of_forces
from ...plugin import Pointer

_PUSH_S = 0.1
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
        self._steps = max(round(_PUSH_S / frame_s), 1)
        self._text = f"on {model.pick_names[body]} for {self._steps * frame_s:.2g} s"
        motion = motion_of(model, run)
        self._center_world = mass_center_world(model, motion.poses(frame), np.array([body]))
        self._scale_m, self._weight_n = motion.mark_scale_m, model.weight_n(body)
        # A force out of the plane to which a robot's joints keep it would do nothing.
        self._plane_normal = _PLANE_NORMALS.get(model.motion_plane) if model.is_robot[body] else None
        self._ahead_world = np.array([0.0, 1.0, 0.0])

    @classmethod
    def take(cls, pointer: Pointer, run: Run, *, frame: int, frame_s: float) -> "MousePush | None":
        """Takes hold of the body under the mouse. None if there is none that a force can move."""
        model, body, held_world = model_of(run), pointer.pick(), pointer.projection.hit(pointer.pixel)
        if model is None or body is None or held_world is None:
            return None
        if body >= model.body_count or not model.is_pushable[body]:
            return None
        return cls(model, run, frame=frame, frame_s=frame_s, body=body, held_world=held_world)

    def follow(self, pointer: Pointer) -> None:
        """Aims the force along the mouse's way: in the robot's own plane if it has one, and else across the view."""
        origin, direction = pointer.projection.ray(pointer.pixel)
        self._ahead_world = normal = pointer.projection.view_from_world[2]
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
        arrow = marks.arrows(
            self._center_world[None],
            shafts_world,
            PUSH_COLOR,
            head_m=0.09 * self._scale_m,
            normal_world=self._ahead_world,
        )
        label = Label(
            tuple((self._center_world + shafts_world[0] + (0.0, 0.0, 0.16 * self._scale_m)).tolist()),
            text=f"{newtons_text(float(np.linalg.norm(self.force_world_n)))} {self._text}",
            backdrop=with_alpha(np.multiply(PUSH_COLOR, 0.65), 0.85),
        )
        return [arrow, label]
