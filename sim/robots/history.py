"""Bodies through a run: for the inspector, and as tables for export."""

import numpy as np

from ..core.abilities import ObjectHistory
from ..core.columns import Array, Arrays
from ..core.run import Run
from .contacts import contact_table, touching_at
from .model import WORLD_BODY, Model
from .poses import paths_of, rotations


def object_history(model: Model, run: Run, pick_id: int, *, frame_s: float) -> ObjectHistory | None:
    """The name, the facts and the series of what has a pick id. A body's place is that of its centre of mass."""
    if not WORLD_BODY < pick_id < len(model.pick_names):
        return None
    name = model.pick_names[pick_id]
    force_n = {"contact force (N)": _contact_forces_n(model, run, pick_id)}
    if pick_id >= model.body_count:
        is_geom = pick_id < model.body_count + model.geom_count
        facts = {"kind": "geom" if is_geom else "site", "fixed to": "the world"}
        return ObjectHistory(name, facts, force_n if is_geom else {})
    facts = {
        "kind": "body",
        "mass at the reset": f"{model['body_mass'][pick_id]:.3g} kg",
        "parent": model.pick_names[model["body_parentid"][pick_id]],
    }
    poses = run.frames["body_poses"][:, pick_id].astype(float)
    path_world = paths_of(poses, model["body_ipos"][pick_id])
    series = {f"{axis} (m)": path_world[:, index].copy() for index, axis in enumerate("xyz")}
    if model.can_move[pick_id]:
        speeds = np.linalg.norm(np.diff(path_world, axis=0), axis=1) / frame_s
        series["speed (m/s)"] = np.concatenate([speeds[:1] if len(speeds) else [0.0], speeds])
        series["tilt (°)"] = np.degrees(np.arccos(rotations(poses[:, 3:])[:, 2, 2].clip(-1, 1)))
    return ObjectHistory(name, facts, series | force_n)


def poses_table(model: Model, run: Run) -> Arrays:
    """A row for each body at each frame, with the position and the quaternion of its own frame."""
    poses = run.frames["body_poses"][:, 1:]
    frame_count, body_count, _ = poses.shape
    return {
        "frame": np.arange(frame_count).repeat(body_count),
        "object": np.tile(model.pick_names[1 : model.body_count], frame_count),
        **dict(zip(("x", "y", "z", "qw", "qx", "qy", "qz"), poses.reshape(-1, 7).T.copy(), strict=True)),
    }


def contacts_table(model: Model, run: Run) -> Arrays:
    """The `contact_table` of a run that carries this model."""
    return contact_table(touching_at(model, run, frame) for frame in range(len(run.frames)))


def _contact_forces_n(model: Model, run: Run, pick_id: int) -> Array:
    """At each frame, the size of the sum of the contact forces on what has a pick id."""
    contacts = run.frames["contacts"]
    is_own = np.isin(contacts[..., :2], np.flatnonzero(model.pick_ids("geom") == pick_id))
    signs = is_own[..., 1].astype(float) - is_own[..., 0]
    return np.linalg.norm((signs[..., None] * contacts[..., 5:]).sum(axis=1), axis=1)
