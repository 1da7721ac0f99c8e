"""Stacky-Block in the window: dropping blocks by mouse, and the design tool."""

from ...plugin import Command, Context, Kit
from .standing import earned_stars


def _new_brief(ctx: Context) -> None:
    from .editor import BriefEditor

    def start() -> None:
        ctx.open_scene("stacky/random")
        ctx.open_editor(BriefEditor(ctx, ctx.bench.viewer.run.spec))

    ctx.leave_editor(start)


KIT = Kit(
    f"{__name__}.play:StackyTool",
    title="Blocks",
    editor=f"{__name__}.editor:BriefEditor",
    new_scene=Command("stacky.new", "New brief", _new_brief, icon="plus", menu="File", group="open"),
    stars=earned_stars,
    gestures={
        "Click a column, or its square in the plan": "Drop the block there",
        "Drag": "Turn the camera",
        "Drag, in the design tool": "Paint the envelope; with Shift, erase it",
    },
)
