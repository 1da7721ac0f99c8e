"""Tendons that have a path, as chains of capsules."""

import math

import numpy as np

from ..core.columns import Array
from ..core.drawing import Solids
from ..core.drawing.shapes import capsules_between, split_frame
from ..core.run import Run
from .appearance import Appearance
from .model import Model
from .outfit import GeomType
from .poses import BodyPoses, rotations

_PULLEY = -2  # In `wrap_obj`, it parts the branches of a tendon. A site is -1, and a geom that is wrapped is its index.
_ARC_SHARES = np.linspace(0.0, 1.0, 9)[:, None]


def tendon_solids(model: Model, appearance: Appearance, run: Run, frame: float, poses: BodyPoses) -> list[Solids]:
    """One batch of capsules for all the tendons that are shown, or none."""
    frames = run.frames
    if "wrap_xpos" not in frames:
        return []
    before, after, share = split_frame(frame, len(frames) - 1)
    points_world, wrapped = frames["wrap_xpos"][before].astype(float), frames["wrap_obj"][before].tolist()
    if share and wrapped == frames["wrap_obj"][after].tolist():  # Else a tendon starts or stops wrapping something.
        points_world += share * (frames["wrap_xpos"][after] - points_world)
    if not np.isfinite(points_world).all():
        return []
    starts, ends, radii_m, colors = [], [], [], []
    for tendon in np.flatnonzero(model.is_in_view("tendon")).tolist():
        first, count = int(frames["ten_wrapadr"][before, tendon]), int(frames["ten_wrapnum"][before, tendon])
        color = appearance.color("tendon", tendon)
        for at in range(first, first + count - 1):
            if _PULLEY in wrapped[at : at + 2]:
                continue
            path_world = points_world[at : at + 2]
            if wrapped[at] == wrapped[at + 1] >= 0:
                path_world = _arc(model, appearance, poses, wrapped[at], points_world[at - 1 : at + 2])
            starts += list(path_world[:-1])
            ends += list(path_world[1:])
            radii_m += [model["tendon_width"][tendon]] * (len(path_world) - 1)
            colors += [color] * (len(path_world) - 1)
    return [capsules_between(starts, ends, radii_m, colors)] if starts else []


def _arc(model: Model, appearance: Appearance, poses: BodyPoses, geom: int, points_world: Array) -> Array:
    """A tendon's way round a sphere or a cylinder. The points are where it comes from, lands on it, and leaves it."""
    body = model["geom_bodyid"][geom, None]
    center_world = poses.to_world(body, appearance.fields["geom_pos"][geom, None])[0]
    offsets = points_world - center_world
    along = np.zeros((3, 3))
    if model["geom_type"][geom] == GeomType.CYLINDER:
        axis_world = (poses.world_from_body[body] @ rotations(appearance.fields["geom_quat"][geom, None]))[0, :, 2]
        along = np.outer(offsets @ axis_world, axis_world)
    source, landing, leaving = offsets - along
    approach_m, radius_m = np.linalg.norm(landing - source), np.linalg.norm(landing)
    if approach_m < 1e-9 or np.linalg.norm(leaving - landing) <= 0.05 * radius_m:
        return points_world[1:]
    tangent = (landing - source) * radius_m / approach_m
    angles = _ARC_SHARES * (math.atan2(leaving @ tangent, leaving @ landing) % math.tau)
    around = np.cos(angles) * landing + np.sin(angles) * tangent
    return center_world + around + along[1] + _ARC_SHARES * (along[2] - along[1])
