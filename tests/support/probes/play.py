"""The Play workspace: each simulator's tools and editors."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # By the folders' own names: editors cannot follow the mapping that installs them as `playhead`.
    from app.features.play.viewport import ViewportPanel
    from app.scenes.fading.editor import LayoutEditor
    from app.scenes.phyre.editor.panel import PuzzleEditor
    from app.scenes.phyre.standings import StandingsDialog
    from app.scenes.phyre.tool import BallTool
    from app.scenes.stacky.editor import BriefEditor
    from app.scenes.stacky.play import StackyTool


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
