"""Where bodies are: rotations from quaternions, and poses between two stored frames."""

from typing import NamedTuple

import numpy as np

from ..core.columns import Array
from ..core.drawing.shapes import split_frame


class BodyPoses(NamedTuple):
    """Every body of a model at one moment, or with a leading axis at several."""

    positions_world: Array  # (bodies, 3)
    world_from_body: Array  # (bodies, 3, 3)

    def to_world(self, bodies: Array, points_body: Array) -> Array:
        """Where (n, 3) points lie in the world, each being fixed to one of the n `bodies`."""
        turned = self.world_from_body[..., bodies, :, :] @ points_body[:, :, None]
        return self.positions_world[..., bodies, :] + turned[..., 0]


def _quaternion_products() -> Array:
    """The 16 x 9 matrix that takes the products of a unit quaternion's parts to its rotation matrix."""
    (ww, wx, wy, wz), (_, xx, xy, xz), (_, _, yy, yz), (_, _, _, zz) = np.eye(16).reshape(4, 4, 16)
    rotation = (
        (ww + xx - yy - zz, 2 * (xy - wz), 2 * (xz + wy)),
        (2 * (xy + wz), ww - xx + yy - zz, 2 * (yz - wx)),
        (2 * (xz - wy), 2 * (yz + wx), ww - xx - yy + zz),
    )
    return np.reshape(rotation, (9, 16)).T.copy()


_PRODUCTS = _quaternion_products()


def rotations(quaternions: Array) -> Array:
    """(n, 3, 3) rotation matrices from (n, 4) quaternions of any length, w first."""
    products = (quaternions[:, :, None] * quaternions[:, None, :]).reshape(-1, 16)
    return (products @ _PRODUCTS / products[:, ::5].sum(1, keepdims=True)).reshape(-1, 3, 3)


def poses_at(stored_poses: Array, frame: float, *, longest_glide_m: Array) -> BodyPoses:
    """The poses at a moment of (frames, bodies, 7) positions and quaternions, interpolated between whole frames.

    A body that moves further in a frame than its `longest_glide_m` was put there, so it is shown to jump.
    """
    before, after, share = split_frame(frame, len(stored_poses) - 1)
    poses = stored_poses[before].astype(float)
    if share:
        later = stored_poses[after].astype(float)
        is_flipped = (poses[:, 3:] * later[:, 3:]).sum(axis=1) < 0  # Either sign is the same rotation.
        later[is_flipped, 3:] *= -1
        glides = np.linalg.norm(later[:, :3] - poses[:, :3], axis=1) < longest_glide_m
        poses[glides] += share * (later - poses)[glides]
    return BodyPoses(poses[:, :3], rotations(poses[:, 3:]))


def paths_of(stored_poses: Array, points_body: Array) -> Array:
    """(frames, n, 3): the paths of n points, each fixed to one body of (frames, n, 7) positions and quaternions."""
    scalars, axes = stored_poses[..., 3:4], stored_poses[..., 4:]
    twice_crossed = 2 * np.cross(axes, points_body)
    return stored_poses[..., :3] + points_body + scalars * twice_crossed + np.cross(axes, twice_crossed)
