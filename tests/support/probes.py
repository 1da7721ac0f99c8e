"""What the tests ask of a running window: `gui.ask(probes.frame)` calls `frame` in its process, between frames.

The name of a probe's first parameter says what it is given: see `Probe.subject`. Its other arguments and its answer
travel as JSON. The annotations let an editor follow, and rename, each attribute. Probes only read: see `rigging`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast

from playhead.sim.core.drawing.projection import Projection
from playhead.sim.film.cameras import center_of
from playhead.sim.film.shot_file import table_of

if TYPE_CHECKING:  # By the folders' own names: editors cannot follow the mapping that installs them as `playhead`.
    from window_probe import Probe

    from app.features.film.export_panel import ExportPanel
    from app.features.play.viewport import ViewportPanel
    from app.features.timeline.panel import TimelinePanel
    from app.features.why.panel import FindingsPanel
    from app.scenes.fading.editor import LayoutEditor
    from app.scenes.phyre.editor.panel import PuzzleEditor
    from app.scenes.phyre.standings import StandingsDialog
    from app.scenes.phyre.tool import BallTool
    from app.scenes.stacky.editor import BriefEditor
    from app.scenes.stacky.play import StackyTool
    from app.shell.application import App
    from app.shell.window import Window
    from app.state.film.editor import ShotEditor
    from app.state.viewer import Viewer
    from app.ui.dialogs import Question
    from sim.core.run import Run

# The window and its widgets


def window_id(window: Window):
    return cast("Any", window.native)._window


def root_window_id(window: Window):
    return cast("Any", window.native)._get_root()


def location(window: Window):
    return window.native.get_location()


def size(window: Window):
    return window.native.get_size()


def is_idle(window: Window):
    return (
        not window.app.bench.jobs
        and not window.app.screen.frames_due
        and window._drawn_at_s > window._woken_at_s + 0.75
    )


def frames_drawn(probe: Probe):
    return probe.frames


def is_settled(probe: Probe, frames):
    return probe.is_settled(frames)


def widget_rect(probe: Probe, name):
    return probe.find(name)


def widget_rects(probe: Probe):
    return list(probe.widgets.values())


def widget_with(probe: Probe, part):
    """The first label that has `part` in it."""
    return next((label for label in probe.widgets if part in label), None)


def texts(probe: Probe):
    """The last frame's plain texts, and the shortcuts in its menus."""
    return probe.texts


def tab_rect(probe: Probe, title):
    rect = probe.panel_window(title).dc.dock_tab_item_rect
    return rect.min.x, rect.min.y, rect.max.x, rect.max.y


def panel_width(probe: Probe, title):
    return probe.panel_window(title).size.x


def shown_panels(probe: Probe):
    """The ids of those in front."""
    return sorted(
        name
        for name in probe.window.app.docking.panels
        if (each := probe.panel_window(name)) and each.active and not each.hidden
    )


def are_tabs_settled(app: App):
    return not (app.viewer.has_scene and app.docking._to_reveal)


def panel_ids_closed(app: App):
    return app.docking.layout.closed_panels


def is_typing(probe: Probe):
    return probe.imgui.get_io().want_text_input


def scroll_px(probe: Probe):
    """Of the panel under the mouse."""
    return probe.imgui.get_current_context().hovered_window.scroll.y


def can_draw(probe: Probe, text):
    return all(probe.window._fonts.regular.is_glyph_in_font(ord(each)) for each in text)


def is_layout_saved(probe: Probe):
    return probe.window.app.docking.layout.docks == probe.imgui.save_ini_settings_to_memory()


def gestures(probe: Probe):
    return probe.gestures


def pixel_of(viewport: ViewportPanel, point_world):
    return viewport.projection and viewport.projection.to_pixel(point_world) + viewport.origin


def messages(app: App):
    return [message.text for message in app.messages.shown]


def message_with(app: App, part):
    return next((text for text in messages(app) if part in text), None)


def workspace(app: App):
    return app.docking.workspace.id


def dialog_title(app: App):
    return app.dialogs.top and app.dialogs.top.title


def dialog_details(dialog: Question):
    return dialog.details


def look(app: App):
    return app.bench.settings.is_dark, app.bench.settings.colour_blind, app.bench.settings.scale


def has_jobs(app: App):
    return bool(app.bench.jobs)


def is_quiet(app: App):
    return not (app.bench.jobs or app.messages.shown or app.screen.thumbnails._wanted)


# Scenes, scores and files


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
    return None if app.bench.documents.playground._memory.not_autosaved else playground_steps(app)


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


# Playback and the view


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


def frames_in_sight(app: App):
    return cast("TimelinePanel", app.docking.panels["timeline"]).axis.shown


def plotted(app: App):
    """For each lane, whether the compared run is in it too."""
    return {name: name in app.bench.lanes.compared for name in app.bench.lanes.shown}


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


# The run that is shown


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


# The export panel


def export_problem(export: ExportPanel):
    return export.problem()


def film_picture(app: App):
    """Every third pixel, once the picture has come to rest."""
    picture = app.docking.panels["monitor"].picture
    return None if picture is None else picture[::3, ::3, :3]


def film_table(film: ShotEditor):
    """A table of keys for each clip."""
    return film.timeline and [table_of(each.clip) for each in film.timeline.clips]


def is_film_autosaved(film: ShotEditor):
    return film._autosaved == film.shot


def film_size(film: ShotEditor):
    return film.shot.size


def film_seconds(film: ShotEditor):
    return film.timeline and film.timeline.duration_s


def film_time(film: ShotEditor):
    return film.time_s


def film_point(app: App, time_s, widget):
    """The pixel at a time of the tracks, as high as a widget."""
    return app.docking.panels["tracks"].track.x_of(time_s * app.bench.shot.timeline.fps), widget[1] / 2 + widget[3] / 2


def film_pixel_of(app: App, pick_id):
    """Where the picture shows an object of its first run."""
    film, place = app.bench.shot, app.docking.panels["monitor"].place
    box, page = film.timeline.scenes_at(film.time_s)[0]
    pixel = Projection(page.ground, box[2:], page.orbit).to_pixel(center_of(page.ground, pick_id)) + box[:2]
    return pixel * place.width / film.timeline.size_px[0] + place[:2]


def export_command(export: ExportPanel):
    return export.command()


def export_seconds_left(export: ExportPanel):
    return export.job and export.job.seconds_left


def has_export_ended(export: ExportPanel):
    return export.job and export.job.poll() is not None and export.job.has_ended


# Each simulator's tools


def balls(tool: BallTool):
    return tool.draft.balls


def ball_texts(tool: BallTool):
    return tool._drawing and [getattr(item, "text", "") for item in tool._drawing[1].items]


def added_kinds(tool):
    """The kinds of item that the tool draws over the scene."""
    drawing = tool.viewer.scene.draw(tool.viewer.run, tool.viewer.frame, tool.viewer.view)
    return [type(item).__name__ for item in tool.drawing(drawing).items[len(drawing.items) :]]


def known_solution(tool: BallTool):
    return tool.task.solution


def hint_kind(tool: BallTool):
    return tool.hints.shown and tool.hints.shown.kind


def solutions_assisted(tool: BallTool):
    return [result.is_assisted for result in tool.results if result.is_solved]


def map_resolution(tool: BallTool):
    return tool.map.picture.resolution if tool.map.picture else 0


def map_radius_px(tool: BallTool):
    return tool.map.picture and tool.map.picture.radius


def map_solutions(tool: BallTool):
    return tool.map.picture and tool.map.picture.solving


def rivals_standings(dialog: StandingsDialog):
    return dialog.rivals


def own_standings(dialog: StandingsDialog):
    return dialog._own


def body_count(editor: PuzzleEditor):
    return len(editor.draft.bodies)


def is_puzzle_checked(editor: PuzzleEditor):
    return editor.check_job and editor.check_job.is_done


def is_puzzle_sound(editor: PuzzleEditor):
    return editor.report and editor.report.solution and all(is_good for is_good, _ in editor.report.lines)


def ghost_texts(viewport: ViewportPanel):
    return viewport.projection and [getattr(item, "text", "") for item in viewport.projection.drawing.items]


def stacky_verdict(tool: StackyTool):
    return tool._verdict()


def stacky_scores(tool: StackyTool):
    return [result.score for result in tool.bench.scores.best(tool._challenge)]


def is_stacky_assisted(tool: StackyTool):
    return tool.result(tool.viewer.run).is_assisted


def envelope(editor: BriefEditor):
    return editor.rules.envelope


def block_type_count(editor: BriefEditor):
    return len(editor.rules.block_set)


def layout_goal(editor: LayoutEditor):
    return editor.draft.goal


def vase_count(editor: LayoutEditor):
    return len(editor.draft.vases)


# Why


def whole_answer(app: App):
    answer = app.bench.inquiry.answer
    return answer and not app.bench.inquiry.is_working and (answer.last_avoidable, answer.still_failing)


def checked_cases(app: App):
    return [(result.name, result.passed) for result in getattr(app.dialogs.top, "_results", ())]


def has_no_listed_job(app: App):
    return not app.bench.jobs.listed


# The policy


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


def applying_commands(app: App):
    return sorted(bound.command.id for bound in app.commands if bound.applies)


def shown_pick_ids(viewport: ViewportPanel):
    """Those of the solids that are in the picture."""
    items = viewport.projection.drawing.items if viewport.projection else ()
    id_lists = [getattr(item, "pick_ids", None) for item in items]
    return sorted({int(each) for ids in id_lists if ids is not None for each in ids})
