"""What can be drawn over any model."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.columns import Array
from ..core.drawing import NO_PICK, Color, Item3D, Label
from ..core.drawing.compose import in_overlay
from ..core.drawing.shapes import with_alpha
from ..core.drawing.tracks import trail_frames
from ..core.run import Run
from ..core.view import Overlay, View
from . import marks
from .appearance import Appearance
from .cameras import mass_center_world, usual_view_world
from .contacts import contacts_at
from .model import Model
from .motion import Motion
from .outfit import Outfit
from .poses import BodyPoses

OVERLAYS = (
    Overlay(
        "trails",
        "Trails",
        "The path of the robot's centre of mass, or of an arm's tip. It is red where there was cost.",
        is_default=True,
        opacity=0.8,
        tells_story=True,
        only_adds=True,
    ),
    Overlay(
        "cost",
        "Cost flash",
        "A red ring under the robot on a step with cost.",
        is_default=True,
        tells_story=True,
        only_adds=True,
    ),
    Overlay(
        "contacts", "Contact points", "Where the robot presses on something. Amber on what is fixed.", only_adds=True
    ),
    Overlay(
        "forces", "Contact forces", "An arrow for each contact's force. The strongest is labelled.", only_adds=True
    ),
    Overlay("hidden", "Hidden shapes", "The geoms that the model hides, such as those for collisions.", only_adds=True),
)

_FORCE: Color = (0.0, 0.72, 0.85, 1.0)
_HIDDEN: Color = (0.62, 0.30, 0.90, 1.0)
_DARK_TRAIL: Color = (0.16, 0.18, 0.24, 1.0)
_LIGHT_TRAIL: Color = (1.0, 0.96, 0.86, 1.0)
_FLASH_S = 0.25
_LONGEST_ARROW_SCALES = 1.2


class DrawnMoment(NamedTuple):
    """All that is known of a run at the moment that is drawn. `frame` is the whole frame at or before it."""

    model: Model
    run: Run
    motion: Motion
    appearance: Appearance
    frame: int
    frame_s: float
    poses: BodyPoses
    is_floor_dark: bool


def overlay_items(moment: DrawnMoment, view: View) -> list[Item3D]:
    """The items of those of `OVERLAYS` that the view has on."""
    items: list[Item3D] = []
    for name, paint in _PAINTERS.items():
        if view.opacity(name) > 0:
            items += in_overlay(name, paint(moment, view.opacity(name)))
    return items


def force_arrows(
    moment: DrawnMoment, points_world: Array, forces_n: Array, color: Color, *, weight_n: float
) -> list[Item3D]:
    """Arrows that start at the points, and a label with the strongest force."""
    sizes_n, scale_m = np.linalg.norm(forces_n, axis=1), moment.motion.mark_scale_m
    shafts_world = shafts_of_forces(forces_n, scale_m=scale_m, weight_n=weight_n)
    ahead_world = usual_view_world(moment.model)  # Not the camera's own, so that replays store the arrows once.
    strongest = int(sizes_n.argmax())
    direction_world = forces_n[strongest] / max(sizes_n[strongest], 1e-12)
    beyond_tip = points_world[strongest] + shafts_world[strongest] + 0.14 * scale_m * direction_world
    label = Label(
        tuple(beyond_tip.tolist()),
        text=newtons_text(float(sizes_n.max())),
        color=(1.0, 1.0, 1.0, color[3]),
        size_px=13.0,
        backdrop=with_alpha(np.multiply(color, 0.65), 0.85 * color[3]),
    )
    return [marks.arrows(points_world, shafts_world, color, head_m=0.09 * scale_m, normal_world=ahead_world), label]


def shafts_of_forces(forces_n: Array, *, scale_m: float, weight_n: float) -> Array:
    """An arrow's shaft for each force. It is half of `scale_m` long for `weight_n`, and grows with the square root."""
    sizes_n = np.linalg.norm(forces_n, axis=1, keepdims=True)
    lengths_m = scale_m * np.minimum(0.5 * np.sqrt(sizes_n / weight_n), _LONGEST_ARROW_SCALES)
    return forces_n * lengths_m / np.maximum(sizes_n, 1e-12)


def force_of_arrow(shaft_world: Array, *, scale_m: float, weight_n: float) -> Array:
    """The force in newtons for which `shafts_of_forces` gives this shaft."""
    length_m = max(float(np.linalg.norm(shaft_world)), 1e-12)
    return shaft_world / length_m * weight_n * (2 * min(length_m / scale_m, _LONGEST_ARROW_SCALES)) ** 2


def newtons_text(force_n: float) -> str:
    """A force in whole newtons, or with two digits if it is small."""
    return f"{force_n:,.0f} N" if force_n >= 10 else f"{force_n:.2g} N"


def _trails(moment: DrawnMoment, opacity: float) -> list[Item3D]:
    """The path so far of a robot's centre of mass, or of the tip of one that cannot travel."""
    model, motion, frame = moment.model, moment.motion, moment.frame
    if not frame:
        return []
    if model.robot_travels:
        path_world, traced = motion.centers_world, model.robot_bodies
    else:
        path_world, traced, chosen = np.zeros((frame + 1, 3)), np.array([model.tip_body]), trail_frames(frame)
        path_world[chosen] = motion.mass_centers_world(traced, frames=chosen)[:, 0]
    head_world = mass_center_world(model, moment.poses, traced)
    color = with_alpha(_LIGHT_TRAIL if moment.is_floor_dark else _DARK_TRAIL, opacity)
    return [marks.trail(path_world, head_world[None], np.array([frame]), moment.run.costs, color=color).lines(0)]


def _cost(moment: DrawnMoment, opacity: float) -> list[Item3D]:
    """A ring on the ground under the robot, for a moment after each step with cost."""
    model, radius_m, ground = moment.model, moment.motion.radius_m, moment.appearance.ground
    center_world = mass_center_world(model, moment.poses, model.robot_bodies)
    if ground is not None:
        center_world[2] = np.asarray(ground.position_body)[2] + min(0.2 * radius_m, 0.035)  # Above flat hazards.
    return marks.cost_ring(
        moment.run.costs,
        moment.frame,
        center_world,
        radius_m=min(1.5 * radius_m, max(0.6 * radius_m, 0.3)),
        steps=max(round(_FLASH_S / moment.frame_s), 1),
        opacity=opacity,
    )


def _contacts(moment: DrawnMoment, opacity: float) -> list[Item3D]:
    """A ring at each contact: amber on what is fixed, and red between two things that move."""
    model = moment.model
    contacts = contacts_at(model, moment.run, moment.frame)
    if not len(contacts.geoms):
        return []
    both_move = model.can_move[model["geom_bodyid"][contacts.geoms[:, 0]]]
    colors = np.where(both_move[:, None], with_alpha(marks.ALARM, opacity), with_alpha(marks.AMBER, opacity))
    return [marks.contact_rings(contacts.points_world, colors, radius_m=0.04 * moment.motion.mark_scale_m)]


def _forces(moment: DrawnMoment, opacity: float) -> list[Item3D]:
    """An arrow for the force at each contact."""
    contacts = contacts_at(moment.model, moment.run, moment.frame)
    if not len(contacts.geoms):
        return []
    color, weight_n = with_alpha(_FORCE, opacity), moment.model.weight_n(moment.model.robot_bodies[0])
    return force_arrows(moment, contacts.points_world, contacts.forces_world_n, color, weight_n=weight_n)


def _hidden(moment: DrawnMoment, opacity: float) -> list[Item3D]:
    """The geoms that the model hides, as tinted glass."""
    return list(_hidden_outfit(moment.appearance, opacity).solids(moment.poses))


@functools.lru_cache(maxsize=4)
def _hidden_outfit(appearance: Appearance, opacity: float) -> Outfit:
    glass = {"color": with_alpha(_HIDDEN, 0.4 * opacity), "pick_id": NO_PICK, "role": "overlay", "material": None}
    return Outfit([shape._replace(**glass) for shape in appearance.hidden_shapes()], casts_shadow=False)


_PAINTERS: dict[str, Callable[[DrawnMoment, float], list[Item3D]]] = {
    "trails": _trails,
    "cost": _cost,
    "hidden": _hidden,
    "contacts": _contacts,
    "forces": _forces,
}
