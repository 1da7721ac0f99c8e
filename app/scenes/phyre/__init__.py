"""PHYRE in the window: placing balls, hints, the solution map, scores and the editor."""

from ...plugin import Command, Context, Kit


def _new_puzzle(ctx: Context) -> None:
    from ....sim.phyre.specs import spec_of
    from .editor.changes import starter_task
    from .editor.panel import PuzzleEditor

    def start() -> None:
        task = starter_task({entry.title for entry in ctx.bench.catalogue.entries("phyre")})
        ctx.open_scene(spec_of(task))
        ctx.open_editor(PuzzleEditor(ctx, task))

    ctx.leave_editor(start)


def _open_standings(ctx: Context) -> None:
    from .standings import StandingsDialog

    ctx.ask(StandingsDialog(ctx))


def _save_pack(ctx: Context) -> None:
    from .editor.tool import PuzzleTool
    from .packs import PackDialog

    edited_key = ctx.editor.draft.key if isinstance(ctx.editor, PuzzleTool) else ""
    ctx.bench.saves.after(lambda: ctx.ask(PackDialog(ctx, edited_key)))  # It reads the draft from its file.


def _settle_medals(ctx: Context) -> None:
    if ctx.bench.scores.challenges():
        from .medals import settle_claims

        settle_claims(ctx)


KIT = Kit(
    f"{__name__}.tool:BallTool",
    title="Puzzles",
    editor=f"{__name__}.editor.panel:PuzzleEditor",
    commands=[
        Command("phyre.standings", "You against the agents", _open_standings, icon="trophy", group="scores"),
        Command("phyre.pack", "Save a pack of puzzles…", _save_pack, icon="box-archive", menu="File", group="save"),
    ],
    gestures={
        "Press and drag": "Place a ball and size it; letting go runs the attempt",
        "Drag the ball": "Move it; by its rim, resize it",
    },
    new_scene=Command("phyre.new", "New puzzle", _new_puzzle, "Ctrl+N", "plus", menu="File", group="open"),
    catch_up=_settle_medals,
)
