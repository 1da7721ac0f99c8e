"""A hosted robot's fall in a viewer's words. Its run ends long before it lies down, so they say what ended it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from ...core.telling import Beat, Callout
from ...robots.model import model_of
from ...robots.poses import rotations

# Gymnasium's own, by `known_name`: the lowest height of the torso in metres, and its greatest lean in radians.
_LIMITS = {"Hopper": (0.7, 0.2), "Walker2d": (0.8, 1.0), "Humanoid": (1.0, math.inf)}
_SLACK = 0.02  # A stored pose lags a little behind the state that the environment judges.
_LINE_M, _RING_M, _HEADROOM_M = 0.7, 0.09, 0.35


def fall(run: Run, frame: int, name: str, keywords: Mapping[str, Any]) -> Beat | None:
    """Makes the beat that shows which limit a robot's torso crossed at a frame, or returns None if it crossed none."""
    model = model_of(run)
    if model is None or name not in _LIMITS or "body_poses" not in run.frames:
        return None
    lowest_m, steepest_rad = _LIMITS[name]
    lowest_m = float(keywords.get("healthy_z_range", (lowest_m,))[0])
    back_rad, forward_rad = map(float, keywords.get("healthy_angle_range", (-steepest_rad, steepest_rad)))
    poses = run.frames["body_poses"][frame, model.robot_bodies].astype(float)
    torso_world, up_world = poses[0, :3], rotations(poses[:1, 3:])[0, :, 2]
    lean_rad = math.atan2(up_world[0], up_world[2])
    subject = np.concatenate([poses[:, :3] * (1, 1, 0), np.add(poses[:, :3], (0, 0, _HEADROOM_M))])
    # How far it is past each limit. If it is only near to both, the one that it is nearer to ended the run.
    sunk_m, tipped_rad = lowest_m - torso_world[2], max(lean_rad - forward_rad, back_rad - lean_rad)
    if max(sunk_m, tipped_rad) < -_SLACK:
        return None
    if sunk_m >= tipped_rad:
        level = np.array([*torso_world[:2], lowest_m])
        limit = _line("Lowest allowed", level - (2 * _LINE_M, 0, 0), np.add(level, (_LINE_M, 0, 0)))
        body = Callout("Too low", point_world=torso_world, radius_world=_RING_M)
        return Beat("Its body sinks too low, which counts as a fall.", frame, (limit, body), subject)
    upright = _line("Upright", torso_world - (0, 0, _LINE_M), np.add(torso_world, (0, 0, _HEADROOM_M)))
    body = Callout("Leans too far", int(model.robot_bodies[0]), glows=True)
    way = "forward" if lean_rad > 0 else "back"
    return Beat(f"Its body leans too far {way}, which counts as a fall.", frame, (upright, body), subject)


def driven_part(run: Run, control_name: str) -> Callout | None:
    """Makes an arrow to the body that a control is named after, as "foot_joint" is after "foot", if there is one."""
    model, name = model_of(run), control_name.removesuffix("_joint")
    if model is None or name not in model.names("body"):
        return None
    return Callout(name.replace("_", " ").capitalize(), model.names("body").index(name), glows=True)


def _line(text: str, first_world: Array, last_world: Array) -> Callout:
    return Callout(text, point_world=first_world, tone="neutral", line_to_world=last_world)
