"""The Debug workspace: the timeline, lists of runs, sweeps, findings, and questions to the policy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:  # By the folders' own names: editors cannot follow the mapping that installs them as `playhead`.
    from app.features.play.viewport import ViewportPanel
    from app.features.timeline.panel import TimelinePanel
    from app.features.why.panel import FindingsPanel
    from app.shell.application import App
    from app.state.viewer import Viewer


def frames_in_sight(app: App):
    return cast("TimelinePanel", app.docking.panels["timeline"]).axis.shown


def plotted(app: App):
    """For each lane, whether the compared run is in it too."""
    return {name: name in app.bench.lanes.compared for name in app.bench.lanes.shown}


def sweep_pixels(app: App):
    """Where the newest sweep's points are, by their descriptions."""
    plots = list(cast(Any, app.docking.panels["scores"]).sweeps.values())
    return plots[-1].pixels if plots else {}


def listed_runs(app: App):
    """The scene, agent and seed of each run that passes the Runs panel's filters."""
    summaries = map(app.viewer.recording.summary, cast(Any, app.docking.panels["runs"])._numbers)
    return [[each.scene, each.agent, each.seed] for each in summaries]


def first_finding(findings: FindingsPanel, kind):
    """Its index and frame."""
    return next(([index, each.frame] for index, each in enumerate(findings._findings or ()) if kind in each.kind), None)


def whole_answer(app: App):
    answer = app.bench.inquiry.answer
    return answer and not app.bench.inquiry.is_working and (answer.last_avoidable, answer.still_failing)


def checked_cases(app: App):
    return [(result.name, result.passed) for result in getattr(app.dialogs.top, "_results", ())]


def has_no_listed_job(app: App):
    return not app.bench.jobs.listed


def card_with_pair(app: App):
    """The name of the first finding's card that has a pair of runs."""
    found = app.bench.diagnosis.found
    return found and next((f"{each.kind} {each.subject}" for each in found.findings if each.pair), None)


def compared_names_and_seeds(viewer: Viewer):
    return viewer.comparison and [(run.name, run.seed) for run in (viewer.run, viewer.comparison.run)]


def swaying_inputs(app: App):
    """The places of the inputs on which the action depends, by part."""
    found = app.bench.dependence.answer
    return found and {part.name: (part.effects > 0).nonzero()[0] for part in found.parts if (part.effects > 0).any()}


def mapped_actions(app: App):
    found = app.bench.policy_map.answer
    return found and found.actions


def legend_texts(viewport: ViewportPanel):
    return viewport.projection and [text for _, text in viewport.projection.drawing.legend]


def shown_pick_ids(viewport: ViewportPanel):
    """Those of the solids that are in the picture."""
    items = viewport.projection.drawing.items if viewport.projection else ()
    id_lists = [getattr(item, "pick_ids", None) for item in items]
    return sorted({int(each) for ids in id_lists if ids is not None for each in ids})
