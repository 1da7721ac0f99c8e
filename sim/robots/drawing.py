"""The drawing of a run that carries a model, from its arrays alone."""

import numpy as np

from ..core.drawing import NO_CAMERA, Drawing3D, Floor, Item3D, Lines
from ..core.drawing.shapes import split_frame
from ..core.errors import unknown
from ..core.run import Run
from ..core.view import View
from . import cameras, ground
from .appearance import appearance_at
from .model import Model
from .motion import Motion, motion_of
from .overlays import DrawnMoment, overlay_items
from .tendons import tendon_solids

_NO_POSES = "The environment gave no usable poses here. These are the last that it did."
_NO_SOFT_BODIES = "Its skins and flexes are not drawn"
_SQUARES_ACROSS_OVERVIEW = 16
_GROUND_RADII, _MOST_TICKS = 20, 2000
_GROUND_INK = (0.35, 0.37, 0.42, 1.0)


def draw_model(model: Model, run: Run, frame: float, view: View, *, frame_s: float) -> tuple[Drawing3D, DrawnMoment]:
    """What a frame looks like, and the `DrawnMoment` from which a scene can draw overlays of its own."""
    motion = motion_of(model, run)
    whole_frame, _, _ = split_frame(frame, len(motion.stored_poses) - 1)
    appearance, poses = appearance_at(model, run, whole_frame), motion.poses(frame)
    names = cameras.camera_names(model)
    name = view.camera or (cameras.OVERVIEW if view.needs_still_camera else names[0])
    if name not in names:
        raise unknown("camera", name, names)
    followed_world = None
    if model.robot_travels and name != cameras.OVERVIEW and not view.is_in_crowd:
        followed_world = cameras.followed_world(motion, frame, frame_s=frame_s)
    if view.is_in_crowd:
        camera = NO_CAMERA
    elif name == cameras.OVERVIEW:
        camera = cameras.overview_camera(model, motion, view)
    elif name == cameras.FOLLOW and followed_world is not None:
        camera = cameras.follow_camera(model, motion, followed_world, view.look)
    else:
        camera = cameras.own_camera(model, name, poses, motion)

    floor = None
    if appearance.ground is not None:
        square_m = _square_m(motion, is_overview=names[0] == cameras.OVERVIEW)
        if view.look == "debug":
            floor = ground.own_floor(appearance.ground, motion, square_m=square_m, robot_travels=model.robot_travels)
        elif view.is_in_crowd:  # It needs no light of its own.
            floor = ground.stage_floor(appearance.ground, motion, square_m=square_m, followed_world=np.zeros(3))
        else:
            floor = ground.stage_floor(appearance.ground, motion, square_m=square_m, followed_world=followed_world)
    items: list[Item3D] = [] if floor is None else [floor]
    if floor is not None and cameras.is_side_on(model, view.look):
        items += _ground_line(floor, motion)
    items += appearance.outfit.solids(poses)
    items += tendon_solids(model, appearance, run, frame, poses)
    moment = DrawnMoment(
        model=model,
        run=run,
        motion=motion,
        appearance=appearance,
        frame=whole_frame,
        frame_s=frame_s,
        poses=poses,
        is_floor_dark=_is_dark(floor, view),
    )
    items += overlay_items(moment, view)
    caption = "" if view.is_in_crowd else _caption(moment)
    if np.any(model.arrays.get("soft_body_count", 0)):
        caption = f"{caption} · {_NO_SOFT_BODIES}" if caption else _NO_SOFT_BODIES
    sky = model.sky if view.look == "debug" else None
    return Drawing3D(tuple(items), camera, background=view.backdrop, caption=caption, sky=sky), moment


def _square_m(motion: Motion, *, is_overview: bool) -> float:
    """The side of the floor's squares: a round length that suits the robot, and the scene if that is seen whole."""
    length_m = motion.radius_m / 2
    if is_overview:
        length_m = max(length_m, float(np.ptp(motion.start_points_world, axis=0).max()) / _SQUARES_ACROSS_OVERVIEW)
    return ground.round_length_m(length_m)


def _ground_line(floor: Floor, motion: Motion) -> list[Lines]:
    """Paper has no floor. So a robot that is seen from the side gets a line to stand on, with a tick at each square."""
    x_m, y_m = motion.centers_world[:, 0], float(motion.centers_world[0, 1])
    low_m, high_m = x_m.min() - _GROUND_RADII * motion.radius_m, x_m.max() + _GROUND_RADII * motion.radius_m
    step_m = max(floor.square_m, (high_m - low_m) / _MOST_TICKS)
    marks_m = step_m * np.arange(np.floor(low_m / step_m), high_m / step_m + 1)
    line = np.column_stack([marks_m, np.full((len(marks_m), 2), (y_m, floor.height_m))])
    ticks = np.stack([line, line - np.multiply(motion.radius_m, (0.06, 0.0, 0.06))], axis=1)
    return [Lines(points, np.array(_GROUND_INK), 1.5, role="scenery") for points in (line[None], ticks)]


def _is_dark(floor: Floor | None, view: View) -> bool:
    """Whether what lies behind the robot is dark, so that lines over it should be light."""
    if floor is None or view.look != "debug":
        return view.is_dark
    color = np.array(floor.colors[0][:3])
    if floor.material is not None:
        color = color * floor.material.texture.mean_color
    return bool(color.mean() < 0.55)


def _caption(moment: DrawnMoment) -> str:
    """How far a robot that travels has come, and how fast it goes."""
    motion, frame = moment.motion, moment.frame
    if not motion.has_poses[frame]:
        return _NO_POSES
    if not moment.model.robot_travels or not frame:
        return ""
    start, previous, present = motion.centers_world[[0, frame - 1, frame], :2]
    speed = np.linalg.norm(present - previous) / moment.frame_s
    return f"{np.linalg.norm(present - start):.2f} m from the start · {speed:.1f} m/s"
