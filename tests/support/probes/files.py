"""Scenes, scores, recordings and saving."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # By the folders' own names: editors cannot follow the mapping that installs them as `playhead`.
    from app.shell.application import App
    from app.state.viewer import Viewer


def addresses(app: App, simulator):
    return [entry.address for entry in app.bench.catalogue.entries(simulator)]


def collection_size(app: App, collection):
    return sum(entry.collection == collection for entry in app.bench.catalogue.entries())


def is_solved(app: App, challenge):
    return app.bench.scores.is_solved(challenge)


def best_scores(app: App, challenge):
    return [result.score for result in app.bench.scores.best(challenge)]


def is_saving(app: App):
    return app.bench.documents.saving is not None


def is_archived(app: App):
    return not app.bench.documents.unarchived and not app.bench.saves


def playground_steps(app: App):
    return app.bench.documents.playground.summary(0).steps


def autosaved_steps(app: App):
    documents = app.bench.documents
    # The runs count as autosaved once their write is queued, and another thread has yet to do it.
    is_pending = documents.playground._memory.not_autosaved or documents._is_autosaving
    return None if is_pending else playground_steps(app)


def agent_failures(app: App):
    return [failure.reason for failure in app.bench.pilot.failures.values()]


def is_editing(app: App):
    return app.editor is not None


def has_unsaved_edits(app: App):
    return app.editor is not None and app.editor.has_unsaved_work()


def run_count(viewer: Viewer):
    return len(viewer.recording)


def recording_title(viewer: Viewer):
    return viewer.recording.title


def is_dirty(viewer: Viewer):
    return viewer.recording.is_dirty


def outcome_count(viewer: Viewer, outcome):
    return viewer.recording.counts().outcomes.get(outcome)


def runs_with(viewer: Viewer, outcome):
    return viewer.recording.query(outcome=outcome)


def parent_of(viewer: Viewer, number):
    return viewer.recording.summary(number).parent


def first_action_of(viewer: Viewer, numbers):
    return [viewer.recording.load(number).actions[0] for number in numbers]
