"""How far a model's joints have moved, worked out from the poses of its bodies."""

from collections.abc import Sequence

import numpy as np

from ..core.columns import Array
from .model import HINGE_JOINT, SLIDE_JOINT, Model
from .poses import rotations


def joint_path(model: Model, stored_poses: Array, joint: int, rest_quaternion: Sequence[float]) -> Array | None:
    """Returns a joint's position in each of (frames, bodies, 7) poses, or None unless it is a hinge or a slide.

    A hinge's is in radians from the model's rest pose, and a slide's in metres from the first frame. Where a body has
    several joints, it is the part of the body's whole motion that lies along this one's axis.

    Args:
        rest_quaternion: Of the joint's body in its parent's frame, as the model has it.
    """
    body, axis = model["jnt_bodyid"][joint], model["jnt_axis"][joint].astype(float)
    own, parent = (stored_poses[:, each].astype(float) for each in (body, model["body_parentid"][body]))
    rest_from_world = np.swapaxes(rotations(parent[:, 3:]) @ rotations(np.array([rest_quaternion])), 1, 2)
    if model["jnt_type"][joint] == SLIDE_JOINT:
        along_m = (rest_from_world @ (own - parent)[:, :3, None])[..., 0] @ axis
        return along_m - along_m[0]
    if model["jnt_type"][joint] != HINGE_JOINT:
        return None
    turns = rest_from_world @ rotations(own[:, 3:])
    twice_sines = (turns[:, [2, 0, 1], [1, 2, 0]] - turns[:, [1, 2, 0], [2, 0, 1]]) @ axis
    twice_cosines = np.trace(turns, axis1=1, axis2=2) - turns @ axis @ axis
    return np.unwrap(np.arctan2(twice_sines, twice_cosines))
