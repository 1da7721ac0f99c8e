"""Cameras for any model: one that follows the robot, one that holds all the action, and the model's own."""

import itertools
import math

import numpy as np
from numpy.typing import ArrayLike

from ..core.columns import Array
from ..core.drawing import Camera
from ..core.drawing.framing import camera_axes, framed
from ..core.view import View
from .model import WORLD_BODY, Model
from .motion import Motion
from .outfit import GeomType
from .poses import BodyPoses, rotations

FOLLOW, OVERVIEW = "follow", "overview"

_FIXED, _TRACK, _TRACK_MASS, _AIM_AT_BODY, _AIM_AT_MASS = range(5)  # MuJoCo's modes of a camera
_FOVY_DEG = 32.0
_FOLLOW_MARGIN = 1.25
_FOLLOW_SLACK_RADII = 0.35
_STEADYING_S = 0.5
_HEIGHT_STEADYING_S = 1.2  # Longer, so that a hop moves the robot and not the horizon.
# The azimuth and the elevation in degrees, by the plane in which the robot moves.
_FOLLOW_ANGLES = {"upright": (12.0, 12.0), "level": (15.0, 48.0), "none": (32.0, 22.0)}
_OVERVIEW_ANGLES = {"upright": (8.0, 10.0), "level": (0.0, 52.0), "none": (32.0, 32.0)}
_SIDE_ON = (0.0, 8.0)
_WINDOW_ASPECT = 1.3


def camera_names(model: Model) -> tuple[str, ...]:
    """The cameras that can show a model, the best first."""
    if not model.robot_travels:
        return OVERVIEW, *_own_names(model)
    if model.motion_plane != "upright" and _has_props(model):
        return OVERVIEW, FOLLOW, *_own_names(model)
    return FOLLOW, OVERVIEW, *_own_names(model)


def is_side_on(model: Model, look: str) -> bool:
    """Whether a robot is seen squarely from the side. On paper its ground is a line, which must not seem to slope."""
    return look == "paper" and model.motion_plane == "upright"


def usual_view_world(model: Model) -> Array:
    """About the direction in which the following camera and the overview look."""
    return -camera_axes(*_FOLLOW_ANGLES[model.motion_plane])[:, 2]


def followed_world(motion: Motion, frame: float, *, frame_s: float) -> Array:
    """The point at which the following camera looks."""
    point = motion.steady_center_world(frame, reach_frames=_STEADYING_S / frame_s)
    point[2] = motion.steady_center_world(frame, reach_frames=_HEIGHT_STEADYING_S / frame_s)[2]
    # Steadying must not let a robot that drops or darts get out of view.
    center = motion.steady_center_world(frame, reach_frames=0.0)
    slack_m = _FOLLOW_SLACK_RADII * motion.radius_m
    return center + slack_m * np.tanh((point - center) / slack_m)


def follow_camera(model: Model, motion: Motion, target_world: Array, look: str = "debug") -> Camera:
    """A camera that holds the whole robot when that is at the target. It never turns."""
    azimuth_deg, elevation_deg = _SIDE_ON if is_side_on(model, look) else _FOLLOW_ANGLES[model.motion_plane]
    distance_m = _FOLLOW_MARGIN * motion.reach_m / math.sin(math.radians(_FOVY_DEG / 2))
    if GeomType.HEIGHT_FIELD in model["geom_type"]:  # Show the terrain, and keep above its hills.
        distance_m, elevation_deg = 1.8 * distance_m, max(elevation_deg, 32.0)
    heights_m = motion.centers_world[:, 2]
    if is_side_on(model, look) and np.ptp(heights_m) < 0.6 * motion.reach_m:
        # The ground is then at one height in all the stills of a figure.
        target_world = np.append(target_world[:2], (heights_m.min() + heights_m.max()) / 2)
    backward = camera_axes(azimuth_deg, elevation_deg)[:, 2]
    return Camera(
        _triple(target_world + distance_m * backward), _triple(target_world), fovy_deg=_FOVY_DEG, min_aspect=1.0
    )


def overview_camera(model: Model, motion: Motion, view: View) -> Camera:
    """A still camera that holds the action: of the view's clip if it names one, and else of the whole run."""
    is_arena = model.robot_travels and model.motion_plane != "upright"
    angles = _OVERVIEW_ANGLES["level" if is_arena else model.motion_plane]
    axes = camera_axes(*(_SIDE_ON if is_side_on(model, view.look) else angles))
    if view.subject_world:
        points = np.array(view.subject_world)
        points = np.vstack([points[motion.is_within_sight(points)], motion.start_points_world])
    else:
        points = np.array(list(itertools.product(*motion.bounds_world.T)))
    if not np.ptp(points, axis=0).any():  # The model has nothing to show.
        points = points[0] + motion.radius_m * np.vstack([np.eye(3), -np.eye(3)])
    return framed(points, axes, _WINDOW_ASPECT if view.look == "debug" else view.aspect, _FOVY_DEG)


def own_camera(model: Model, name: str, poses: BodyPoses, motion: Motion) -> Camera:
    """One of the model's own cameras, placed as MuJoCo places it."""
    index = _own_names(model).index(name)
    mode, body, target = (int(model[field][index]) for field in ("cam_mode", "cam_bodyid", "cam_targetbodyid"))
    if mode in (_TRACK, _TRACK_MASS):
        world_from_camera = model["cam_mat0"][index].reshape(3, 3)
        if mode == _TRACK:
            eye_world = poses.positions_world[body] + model["cam_pos0"][index]
        else:
            eye_world = mass_center_world(model, poses, model.subtree_of(body)) + model["cam_poscom0"][index]
    else:
        world_from_camera = poses.world_from_body[body] @ rotations(model["cam_quat"][index, None])[0]
        eye_world = poses.to_world(np.array([body]), model["cam_pos"][index, None])[0]
    ahead_world, up_world = -world_from_camera[:, 2], world_from_camera[:, 1]
    if mode in (_AIM_AT_BODY, _AIM_AT_MASS) and target >= 0:
        aim_world = poses.positions_world[target]
        if mode == _AIM_AT_MASS:
            aim_world = mass_center_world(model, poses, model.subtree_of(target))
        ahead_world = (aim_world - eye_world) / max(float(np.linalg.norm(aim_world - eye_world)), 1e-9)
        up_world = np.array([0.0, 0.0, 1.0])
    # MuJoCo's cameras have no target. Ours orbit one, so it lies as far ahead as the robot does.
    robot_world = mass_center_world(model, poses, model.robot_bodies)
    distance_m = max(float((robot_world - eye_world) @ ahead_world), motion.radius_m)
    fovy_deg, is_orthographic = float(model["cam_fovy"][index]), bool(model["cam_is_orthographic"][index])
    if is_orthographic:  # Its `fovy` is the height of its view, in metres.
        fovy_deg = math.degrees(2 * math.atan(fovy_deg / 2 / distance_m))
    return Camera(
        eye_world=_triple(eye_world),
        target_world=_triple(eye_world + distance_m * ahead_world),
        up_world=_triple(up_world),
        fovy_deg=fovy_deg,
        can_orbit=not (mode == _FIXED and model.can_move[body]),
        is_orthographic=is_orthographic,
    )


def mounted_camera(
    position_world: Array, world_from_body: Array, *, eye_body: ArrayLike, ahead_body: ArrayLike, fovy_deg: float
) -> Camera:
    """A camera that is fixed to a body, whose z is up in the picture."""
    offset_world, ahead_world, up_world = np.array([eye_body, ahead_body, (0, 0, 1)]) @ world_from_body.T
    eye_world = position_world + offset_world
    return Camera(_triple(eye_world), _triple(eye_world + ahead_world), _triple(up_world), fovy_deg, can_orbit=False)


def mass_center_world(model: Model, poses: BodyPoses, bodies: Array) -> Array:
    """The centre of mass of some bodies together."""
    return model.mass_shares(bodies) @ poses.to_world(bodies, model["body_ipos"][bodies])


def _own_names(model: Model) -> list[str]:
    """The names of the model's cameras. One that has a name of ours is told apart."""
    return [f"model's {name}" if name in (FOLLOW, OVERVIEW) else name for name in model.names("camera")]


def _has_props(model: Model) -> bool:
    """Whether there is more to see than the robot and the ground, such as goals, hazards or walls."""
    is_shown = model.is_in_view("geom") & (model["geom_rgba"][:, 3] > 0)
    is_ground = np.isin(model["geom_type"], (GeomType.PLANE, GeomType.HEIGHT_FIELD))
    is_prop = is_shown & ~is_ground & ~model.is_robot[model["geom_bodyid"]]
    is_target = (model["site_bodyid"] == WORLD_BODY) & model.is_in_view("site")
    return bool(is_prop.any() or is_target.any())


def _triple(vector: Array) -> tuple[float, float, float]:
    """A vector as the plain numbers that a `Camera` holds."""
    x, y, z = vector.tolist()
    return x, y, z
