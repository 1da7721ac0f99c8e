"""The commands that start a film, bring runs into it and cut it."""

import functools
from collections.abc import Callable
from pathlib import Path

from ....sim.core.address import SceneSpec
from ....sim.core.errors import InputError
from ....sim.core.progress import Work
from ....sim.core.run import Run
from ....sim.exchange.training.folder import Training
from ....sim.film import shot_file
from ....sim.film.cameras import rounded
from ....sim.film.layers.files import PICTURE_SUFFIXES, VIDEO_SUFFIXES, is_video
from ....sim.film.saving import Filming
from ....sim.film.shot import Shot
from ....sim.jobs import Job
from ....sim.policies.host import PolicySpec
from ...plugin import Command, Context
from ...plugin.parts import has_run
from ...state.film import directing
from ...state.film.editor import NEW_SHOT, ShotEditor
from ...state.film.following import film_of_window, view_keys
from ...ui.file_dialog import ask_open


def _show(ctx: Context, panel_id: str = "clip") -> None:
    ctx.bench.shot.commit()
    ctx.reveal(panel_id)


def _edit(ctx: Context, edit: Callable[[], object]) -> None:
    """Changes the film and shows it. While its runs are loading, the change waits for them."""

    def make() -> None:
        edit()
        _show(ctx)

    ctx.bench.shot.once_loaded(make)
    if ctx.bench.shot.is_loading:
        ctx.notify("That will be added once the film's runs have loaded.")
        ctx.reveal("clip")


def _new(ctx: Context) -> None:
    ctx.bench.shot.open(NEW_SHOT)
    _show(ctx)


def _open(ctx: Context, path: Path) -> None:
    ctx.bench.shot.open(shot_file.read_shot(path), path=path)
    ctx.bench.settings.remember_file(path)
    _show(ctx)


def _reopen(ctx: Context) -> None:
    if (path := ctx.bench.shot.last_autosave()) is None:
        raise InputError("No earlier film is kept. Each is autosaved from its first edit.")
    ctx.bench.shot.open(shot_file.read_shot(path))
    _show(ctx)


def _add(ctx: Context, run: Run | None = None) -> None:
    """With no run, what the window shows: its range, view and comparison too."""
    editor = ctx.bench.shot
    editor.refresh()
    if run is None:
        shot, runs = film_of_window(ctx.bench.viewer, NEW_SHOT)
        editor.at_hand |= runs
        _edit(ctx, lambda: directing.insert_clips(editor, shot.clips))
    else:
        _edit(ctx, lambda: directing.insert_run(editor, run))


def _add_video(ctx: Context, path: Path) -> None:
    _edit(ctx, functools.partial(directing.insert_video, ctx.bench.shot, path, keeps_shown=ctx.bench.is_filming))


def _add_picture(ctx: Context, path: Path) -> None:
    if not ctx.bench.shot.is_own and not ctx.bench.viewer.has_scene:
        raise InputError(f"{path.name} is a picture, to lay over a film. Open a scene, a recording or a video first.")
    _edit(ctx, lambda: directing.add_picture(ctx.bench.shot, path))


def _add_file(ctx: Context, path: Path) -> None:
    """For a file that was dropped on the window, or opened."""
    (_add_video if is_video(str(path)) else _add_picture)(ctx, path)


def _ask_video(ctx: Context) -> None:
    ask_open(ctx, "Add a video", functools.partial(_add_video, ctx), suffixes=VIDEO_SUFFIXES)


def _ask_picture(ctx: Context) -> None:
    ask_open(ctx, "Add a picture", functools.partial(_add_picture, ctx), suffixes=PICTURE_SUFFIXES)


def _film_range(ctx: Context) -> None:
    """A film that follows the window has the range already."""
    if ctx.bench.shot.is_own:
        _add(ctx)
    _show(ctx, "export")


def _start_story(ctx: Context, work: Callable[..., Work[Filming]], *args: object) -> None:
    def take(story: Filming) -> None:
        ctx.bench.shot.open(*story)
        ctx.bench.shot.refresh()
        _show(ctx)
        ctx.later(ctx.bench.shot.playback.play)  # After the change of workspace.

    job = Job("Cutting the story", work, *args)
    ctx.bench.jobs.start(job, on_partial=lambda text: ctx.notify(text, "warning"), on_result=take, owner=_start_story)


def _story_shot(ctx: Context) -> Shot:
    return NEW_SHOT.changed(
        theme="dark" if ctx.bench.settings.is_dark else "light", colour_blind=ctx.bench.settings.colour_blind
    )


def _story(ctx: Context) -> None:
    """Of the failure that Why? was asked about, or else of the first. The run's agent plays on if the user chose it."""
    from ....sim.film.stories.runs import story_of

    bench, run = ctx.bench, ctx.bench.viewer.run
    ctx.tool.note_assistance()
    answer, agent = bench.inquiry.answer, bench.agent_for(run.spec)
    shot = _story_shot(ctx).changed(camera=view_keys(bench.viewer)["camera"])
    asked = agent if {turn.agent for turn in run.turns} == {agent} else None
    if answer is not None:  # The film tells the answer that is on show.
        asked = bench.inquiry.agent
    path = bench.viewer.recording.path
    policy = PolicySpec(asked) if asked else None
    is_told = bench.inquiry.is_finished and bench.inquiry.expect is None
    work = functools.partial(story_of, branches=bench.inquiry.evidence(), answer=answer if is_told else None)
    _start_story(ctx, work, run, shot, answer and answer.frame, policy, path and path.parent)


def _training_story(ctx: Context, training: Training, spec: SceneSpec, seed: int) -> None:
    from ....sim.film.stories.training import story_of_training

    _start_story(ctx, story_of_training, training, spec, seed, _story_shot(ctx))


def _add_keyframe(ctx: Context) -> None:
    """Outside Film it is the window's view at the window's frame."""
    editor, viewer = ctx.bench.shot, ctx.bench.viewer
    if ctx.bench.is_filming:
        directing.add_keyframe(editor)
    else:
        editor.notice_scene()
        editor.change(keyframes={**editor.shot.tiles[0].keyframes, viewer.frame: rounded(viewer.view.orbit)})
        ctx.notify(f"Added a camera keyframe at frame {viewer.frame}. The Film workspace shows the move.")
    editor.commit()


def _has_clip(ctx: Context) -> bool:
    return ctx.bench.is_filming and ctx.editor is None and ctx.bench.shot.timeline is not None


def _has_tiles(ctx: Context) -> bool:
    return _has_clip(ctx) and bool(ctx.bench.shot.here()[1].tiles)


def _can_key(ctx: Context) -> bool:
    editor = ctx.bench.shot
    if not ctx.bench.is_filming:
        return has_run(ctx) and not editor.is_own
    return _has_tiles(ctx) and ((tile := editor.here()[1].tiles[editor.tile_index]).can_turn or tile.is_flat)


def _has_steps(ctx: Context) -> bool:
    return has_run(ctx) and ctx.bench.viewer.run_number is not None and not ctx.bench.pilot.agents


def _cut(
    name: str,
    title: str,
    edit: Callable[[ShotEditor], object],
    *looks: str,
    when: Callable[[Context], bool] = _has_tiles,
) -> Command:
    def run(ctx: Context) -> None:
        edit(ctx.bench.shot)
        _show(ctx)

    return Command(f"film.{name}", title, run, *looks, when=when, menu="Edit", group="film")


def _note(kind: str, title: str, when: Callable[[Context], bool] = _has_tiles) -> Command:
    return _cut(kind, title, functools.partial(directing.add_note, kind=kind), when=when)


_file = functools.partial(Command, menu="File", group="film")
COMMANDS = (
    _file(
        "film.export",
        "Export a video…",
        lambda ctx: _show(ctx, "export"),
        "Ctrl+E",
        "film",
        when=lambda ctx: has_run(ctx) or ctx.bench.shot.is_own,
    ),
    _file("film.new", "New film", _new, when=lambda ctx: ctx.bench.shot.is_own),
    _file(
        "film.open",
        "Open a shot file…",
        lambda ctx: ask_open(ctx, "Open a shot file", functools.partial(_open, ctx), suffixes=[shot_file.SUFFIX]),
    ),
    _file("film.reopen", "Reopen the last film", lambda ctx: ctx.bench.saves.after(lambda: _reopen(ctx))),
    Command("film.open_path", "", _open, menu=""),
    Command("film.add_path", "", _add_file, menu=""),
    Command("film.range", "", _film_range, menu=""),
    Command("film.training", "", _training_story, menu=""),
    Command(
        "film.story",
        "Film this run's story",
        _story,
        icon="clapperboard",
        when=_has_steps,
        menu="Debug",
        group="why",
        is_help=True,
    ),
    Command(
        "film.add",
        "Add the run to the film",
        _add,
        when=lambda ctx: ctx.bench.viewer.has_scene and ctx.editor is None,
        menu="Edit",
        group="film",
    ),
    Command(
        "film.video", "Add a video file…", _ask_video, when=lambda ctx: ctx.editor is None, menu="Edit", group="film"
    ),
    _cut("card", "Add a title card", directing.add_card, when=_has_clip),
    _cut("split", "Split the clip", directing.split, "S"),
    _cut("start", "Start the clip here", directing.start_here, "I"),
    _cut("end", "End the clip here", directing.end_here, "O"),
    _cut("ramp", "Ease into or out of slow motion", directing.add_ramp),
    _cut("freeze", "Freeze the scene", directing.add_freeze, "F"),
    Command("film.keyframe", "Add a camera keyframe", _add_keyframe, "K", when=_can_key, menu="Edit", group="film"),
    _note("title", "Add a title over the picture", _has_clip),
    Command("film.picture", "Add a logo or a picture…", _ask_picture, when=_has_clip, menu="Edit", group="film"),
    _note("caption", "Add a caption", _has_clip),
    _note("label", "Add a label that follows an object"),
    _note("arrow", "Add an arrow"),
    _note("words", "Add the agent's words as subtitles"),
    _cut("delete", "Delete from the film", directing.delete, "Delete", "trash", when=_has_clip),
)
