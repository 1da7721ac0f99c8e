"""The commands of the Debug menu, and those that change or export runs."""

import functools

from ....sim import debug
from ....sim.core.errors import InputError
from ....sim.core.run import REPLAY_DIFFERS, Marker, Run
from ....sim.jobs import Job
from ...plugin import Command, Context
from ...plugin.parts import has_run
from ...state import annotations
from ...ui.dialogs import TextPrompt
from .run_export import RunExportDialog
from .run_menu import ask_name
from .sweep_dialog import SweepDialog

REPLAY_NAME = "Our replay"


def ask_bookmark(ctx: Context) -> None:
    viewer = ctx.bench.viewer
    viewer.playback.pause()
    run, frame = viewer.run, viewer.frame
    before = next((marker.text for marker in run.markers if (marker.frame, marker.kind) == (frame, "bookmark")), "")

    def add(text: str) -> None:
        annotations.set_marker(viewer, run, Marker(frame, "bookmark", text.strip() or "Bookmark"))

    ctx.ask(TextPrompt(f"Bookmark frame {frame}", before, add, hint="A note"))


def go_to_marker(ctx: Context, direction: int) -> None:
    playback = ctx.bench.viewer.playback
    frames = [marker.frame for marker in ctx.bench.viewer.markers if (marker.frame - playback.frame) * direction > 0]
    if frames:
        playback.seek(frames[0 if direction > 0 else -1])


def go_to_run(ctx: Context, direction: int) -> None:
    ctx.show(ctx.bench.viewer.recording, (ctx.bench.viewer.run_number or 0) + direction)


def compare_with_parent(ctx: Context) -> None:
    viewer = ctx.bench.viewer
    number = viewer.recording.index_of(viewer.run.parent_uid or "")
    if number is None:
        raise InputError("This run's parent is no longer in the recording. Right-click another run to compare with it.")
    viewer.compare(viewer.recording.load(number))
    ctx.reveal("branches")


def compare_with_replay(ctx: Context) -> None:
    """Adds our replay of an imported run as a branch of it, and shows the two side by side."""
    viewer, recorded = ctx.bench.viewer, ctx.bench.viewer.run

    def show(replay: Run) -> None:
        if viewer.has_scene and viewer.run is recorded:
            replay.name = REPLAY_NAME
            viewer.recording.add(replay)
            annotations.note_addition(viewer, replay, recorded)
            viewer.compare(replay)
            ctx.reveal("branches")

    family = viewer.recording.family(recorded.uid)
    if (found := next((each for each in family if each.name == REPLAY_NAME), None)) is not None:
        viewer.compare(viewer.recording.load(found.number))
    else:
        ctx.bench.jobs.start(Job("Replaying", debug.branch, recorded, 0), on_result=show)


def toggle_ghost(ctx: Context) -> None:
    if (comparison := ctx.bench.viewer.comparison) is not None:
        ctx.bench.viewer.compare(comparison.run, is_ghost=not comparison.is_ghost)


def go_to_difference(ctx: Context) -> None:
    viewer = ctx.bench.viewer
    if viewer.comparison is None:
        return
    difference = debug.first_difference(viewer.run, viewer.comparison.run)
    if difference is not None:
        viewer.playback.seek(difference.frame)
    ctx.notify(debug.describe_difference(difference) if difference else "The two runs are the same, bit for bit.")


def verify(ctx: Context) -> None:
    viewer, run, recording = ctx.bench.viewer, ctx.bench.viewer.run, ctx.bench.viewer.recording

    def show(verification: debug.Verification) -> None:
        ctx.notify(verification.text, "good" if verification.matches else "bad")
        if verification.marker is not None and recording is viewer.recording:
            annotations.set_marker(viewer, run, verification.marker)
            if viewer.has_scene and viewer.run is run:
                viewer.playback.seek(verification.marker.frame)

    ctx.bench.jobs.start(Job("Verifying", debug.verify, run), on_result=show)


def delete_run(ctx: Context) -> None:
    annotations.delete_run(ctx.bench.viewer, ctx.bench.viewer.run)


def toggle_selecting(ctx: Context) -> None:
    ctx.bench.is_selecting ^= True


def _has_kept_run(ctx: Context) -> bool:
    return has_run(ctx) and ctx.bench.viewer.run_number is not None


def _has_parent(ctx: Context) -> bool:
    return has_run(ctx) and bool(ctx.bench.viewer.run.parent_uid)


def _replay_differs(ctx: Context) -> bool:
    return has_run(ctx) and REPLAY_DIFFERS in ctx.bench.viewer.run.labels


def _has_ghost(ctx: Context) -> bool:
    return (comparison := ctx.bench.viewer.comparison) is not None and comparison.is_ghost


_file = functools.partial(Command, menu="File", group="save", when=lambda ctx: len(ctx.bench.viewer.recording))
_edit = functools.partial(Command, menu="Edit", group="run", when=_has_kept_run)
_go = functools.partial(Command, menu="Debug", group="go", when=has_run)
_pair = functools.partial(_go, group="compare", when=lambda ctx: has_run(ctx) and ctx.bench.viewer.comparison)
_look = functools.partial(_go, group="look")
COMMANDS = (
    _file("file.export", "Export runs…", lambda ctx: ctx.ask(RunExportDialog(ctx))),
    _edit("run.rename", "Rename the run", lambda ctx: ask_name(ctx, ctx.bench.viewer.run), "F2", "pen"),
    _edit("run.bookmark", "Add a bookmark", ask_bookmark, "B", "bookmark"),
    _edit("run.delete", "Delete the run", delete_run, "Delete", "trash"),
    _go("marker.previous", "Previous marker", lambda ctx: go_to_marker(ctx, -1), ",", "angles-left"),
    _go("marker.next", "Next marker", lambda ctx: go_to_marker(ctx, 1), ".", "angles-right"),
    _go("run.previous", "Previous run", lambda ctx: go_to_run(ctx, -1), "PageUp", when=_has_kept_run),
    _go("run.next", "Next run", lambda ctx: go_to_run(ctx, 1), "PageDown", when=_has_kept_run),
    _pair("compare.parent", "Compare with the parent", compare_with_parent, "C", when=_has_parent),
    _pair("compare.replay", "Compare with our replay", compare_with_replay, icon="code-compare", when=_replay_differs),
    _pair("compare.ghost", "Show as a ghost", toggle_ghost, "Shift+C", is_on=_has_ghost),
    _pair("compare.difference", "Go to the first difference", go_to_difference, "F", "not-equal"),
    _pair("compare.stop", "Stop comparing", lambda ctx: ctx.bench.viewer.compare(None), icon="xmark"),
    _look(
        "objects.select",
        "Select objects",
        toggle_selecting,
        "V",
        "arrow-pointer",
        is_on=lambda ctx: ctx.bench.is_selecting,
    ),
    _look("run.explain", "Explain the run", lambda ctx: ctx.reveal("explain"), "X"),
    _look("agent.sweep", "Sweep…", lambda ctx: ctx.ask(SweepDialog(ctx)), icon="chart-line"),
    _look("run.verify", "Verify the run", verify, icon="clipboard-check", when=_has_kept_run),
)
