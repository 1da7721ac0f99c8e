"""Playback, the view, and the run that is shown, in any workspace."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # By the folders' own names: editors cannot follow the mapping that installs them as `playhead`.
    from app.state.viewer import Viewer
    from sim.core.run import Run


def has_scene(viewer: Viewer):
    return viewer.has_scene


def seed(viewer: Viewer):
    return viewer.run.seed if viewer.has_scene else None


def frame(viewer: Viewer):
    return viewer.frame


def is_playing(viewer: Viewer):
    return viewer.playback.is_playing


def paused_frame(viewer: Viewer):
    return None if viewer.playback.is_playing else viewer.frame


def has_played_out(viewer: Viewer):
    return viewer.run.is_finished and viewer.playback.is_at_end


def in_frame(viewer: Viewer):
    return viewer.playback.in_frame


def span(viewer: Viewer):
    return viewer.playback.span


def run_number(viewer: Viewer):
    return viewer.run_number


def picked_id(viewer: Viewer):
    return viewer.picked_id


def view(viewer: Viewer):
    return str(viewer.view)


def camera(viewer: Viewer):
    return viewer.view.camera


def yaw_deg(viewer: Viewer):
    return viewer.view.orbit.yaw_deg


def overlays(viewer: Viewer):
    return viewer.view.overlays


def observation_sum(viewer: Viewer):
    return viewer.scene.observe().sum()


def is_ghost(viewer: Viewer):
    return viewer.comparison and viewer.comparison.is_ghost


def finished_rival_column(viewer: Viewer, name):
    other = viewer.comparison
    return other.run.frames[name] if other and other.run.is_finished else None


def address(run: Run):
    return run.spec.address


def actions(run: Run):
    return run.actions


def rewards(run: Run):
    return run.rewards


def costs(run: Run):
    return run.costs


def total_reward(run: Run):
    return run.total_reward


def total_cost(run: Run):
    return run.total_cost


def outcome(run: Run):
    return run.outcome


def labels(run: Run):
    return run.labels


def step_count(run: Run):
    return len(run.steps)


def last_frame(run: Run):
    return run.last_frame


def branch_frame(run: Run):
    return run.branch_frame


def is_finished(run: Run):
    return run.is_finished


def markers(run: Run):
    return [[marker.frame, marker.kind] for marker in run.markers]


def edit_values(run: Run):
    return [edit.values for edit in run.edits]


def column(run: Run, name, frame=None):
    """At one frame, or at all."""
    return run.frames[name] if frame is None else run.frames[name][frame]
