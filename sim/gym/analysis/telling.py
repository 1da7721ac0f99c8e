"""A hosted robot's fall in a viewer's words: what ended its run, and what a better run does with which part."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...core.columns import Array
from ...core.run import Run
from ...core.telling import THE_FIX, Beat, Callout
from ...robots.joints import joint_path
from ...robots.model import SLIDE_JOINT, Model, model_of
from ...robots.poses import rotations
from ..facts import ModelFacts

# Gymnasium's own, by `known_name`: the lowest height of the torso in metres, and its greatest lean in radians.
_LIMITS = {"Hopper": (0.7, 0.2), "Walker2d": (0.8, 1.0), "Humanoid": (1.0, math.inf)}
_SLACK = 0.02  # A stored pose lags a little behind the state that the environment judges.
_LINE_M, _RING_M, _HEADROOM_M = 0.7, 0.09, 0.35
_PLAIN_RAD = 0.09  # Two poses that differ by less look alike.
_ARM_M = 0.5  # A slide counts as much as the turn that moves the end of an arm this long as far.
_OTHER_WAY_SHARE = 0.25  # Of the difference, which each run must lie on its own side for the two to be opposed.


class _Wording(NamedTuple):
    """How a kind of joint is spoken of, as in "it bends its leg less" and "Bent less"."""

    verb: str
    participle: str
    more: str
    less: str


_BENDING = _Wording("bends", "Bent", "more", "less")
_TURNING = _Wording("turns", "Turned", "further", "less far")
_SLIDING = _Wording("moves", "Moved", "further", "less far")


class _Difference(NamedTuple):
    """Where a joint differs the most between two runs, and its position there in the failed and in the better one."""

    size_rad: float
    frame: int
    body: int
    own: float
    other: float
    wording: _Wording


def fall(run: Run, frame: int, name: str, keywords: Mapping[str, Any]) -> Beat | None:
    """Makes the beat that shows which limit a robot's torso crossed at a frame, or returns None if it crossed none."""
    model, lines = model_of(run), limits(run, frame, name, keywords)
    if model is None or not lines:
        return None
    (lowest, upright), lowest_m, steepest_rad = lines, _lowest_m(name, keywords), _LIMITS[name][1]
    back_rad, forward_rad = map(float, keywords.get("healthy_angle_range", (-steepest_rad, steepest_rad)))
    poses = run.frames["body_poses"][frame, model.robot_bodies].astype(float)
    torso_world, up_world = poses[0, :3], rotations(poses[:1, 3:])[0, :, 2]
    lean_rad = math.atan2(up_world[0], up_world[2])
    subject = _standing_room(poses)
    # How far it is past each limit. If it is only near to both, the one that it is nearer to ended the run.
    sunk_m, tipped_rad = lowest_m - torso_world[2], max(lean_rad - forward_rad, back_rad - lean_rad)
    if max(sunk_m, tipped_rad) < -_SLACK:
        return None
    if sunk_m >= tipped_rad:
        body = Callout("Too low", point_world=torso_world, radius_world=_RING_M)
        return Beat("Its body sinks too low, which counts as a fall.", frame, (lowest, body), subject)
    body = Callout("Leans too far", int(model.robot_bodies[0]), glows=True)
    way = "forward" if lean_rad > 0 else "back"
    return Beat(f"Its body leans too far {way}, which counts as a fall.", frame, (upright, body), subject)


def limits(run: Run, frame: int, name: str, keywords: Mapping[str, Any]) -> tuple[Callout, ...]:
    """Makes the lines of the lowest height and of upright, at a robot's torso. An unknown robot has neither."""
    model = model_of(run)
    if model is None or name not in _LIMITS or "body_poses" not in run.frames:
        return ()
    torso_world = run.frames["body_poses"][frame, model.robot_bodies[0], :3].astype(float)
    level = np.array([*torso_world[:2], _lowest_m(name, keywords)])
    lowest = _line("Lowest allowed", level - (2 * _LINE_M, 0, 0), np.add(level, (_LINE_M, 0, 0)))
    upright = _line("Upright", torso_world - (0, 0, _LINE_M), np.add(torso_world, (0, 0, _HEADROOM_M)))
    return lowest._replace(is_early=True), upright


def _lowest_m(name: str, keywords: Mapping[str, Any]) -> float:
    return float(keywords.get("healthy_z_range", _LIMITS[name])[0])


def change(run: Run, better: Run, span: tuple[int, int], facts: ModelFacts) -> Beat | None:
    """Makes the beat that shows the driven joint in which two runs differ the most, at the frame where they do.

    The span starts where they part. Returns None if no such joint differs by enough to be seen.
    """
    model = model_of(run)
    if model is None or "body_poses" not in run.frames:
        return None
    if model.body_count != len(facts.body_quaternions) or max(facts.driven_joints, default=0) >= len(model["jnt_type"]):
        return None  # The environment makes another model for each episode.
    differences = (_difference(model, facts, joint, run, better, span) for joint in facts.driven_joints)
    found = max(filter(None, differences), key=lambda each: each.size_rad, default=None)
    if found is None or found.size_rad < _PLAIN_RAD:
        return None
    own, other, wording = found.own, found.other, found.wording
    was, now = (wording.more, wording.less) if abs(other) < abs(own) else (wording.less, wording.more)
    if own * other < 0 and min(abs(own), abs(other)) > _OTHER_WAY_SHARE * abs(own - other):
        was, now = "one way", "the other way"
    words = model.pick_names[found.body].lower().replace("_", " ").split()
    words.sort(key=lambda word: word not in ("left", "right"))
    is_named = 0 < len(words) <= 2 and all(map(str.isalpha, words))  # "aux_1" would tell a viewer nothing.
    name = " ".join(words) if is_named else "this part"
    poses = run.frames["body_poses"][found.frame, model.robot_bodies].astype(float)
    return Beat(
        f"With other actions, it {wording.verb} {'its ' if is_named else ''}{name} {now}.",
        found.frame,
        (Callout(f"{wording.participle} {was}", found.body, glows=True),),
        subject_world=_standing_room(poses) if model.robot_travels else None,
        title=THE_FIX,
        since=span[0],
        followed=(Callout(name.capitalize(), found.body, tone="neutral"),),
        pointers_after=(Callout(f"{wording.participle} {now}", found.body, tone="good", glows=True),),
    )


def _difference(
    model: Model, facts: ModelFacts, joint: int, run: Run, better: Run, span: tuple[int, int]
) -> _Difference | None:
    """Compares a joint in two runs. A bend counts from the rest pose, and any other move from where they part."""
    body = int(model["jnt_bodyid"][joint])
    own, other = (
        joint_path(model, each.frames["body_poses"][span[0] : span[1] + 1], joint, facts.body_quaternions[body])
        for each in (run, better)
    )
    if own is None or other is None or not np.isfinite(own - other).all():
        return None
    wording, apart_rad = _BENDING, np.abs(own - other)
    if model["jnt_type"][joint] == SLIDE_JOINT:
        wording, apart_rad = _SLIDING, apart_rad / _ARM_M
    elif not model["jnt_limited"][joint]:
        wording, own, other = _TURNING, own - own[0], other - other[0]
    at = int(apart_rad.argmax())
    return _Difference(float(apart_rad[at]), span[0] + at, body, float(own[at]), float(other[at]), wording)


def _standing_room(poses: Array) -> Array:
    """Returns points around some bodies, from the floor to a little above them."""
    return np.concatenate([poses[:, :3] * (1, 1, 0), np.add(poses[:, :3], (0, 0, _HEADROOM_M))])


def _line(text: str, first_world: Array, last_world: Array) -> Callout:
    return Callout(text, point_world=first_world, tone="neutral", line_to_world=last_world)
