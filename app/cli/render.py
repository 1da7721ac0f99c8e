"""`playhead render`: pictures and videos, with no display."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ...sim.core.errors import InputError, object_of
from ...sim.core.system.named_files import note_origin
from ...sim.policies.host import DEFAULT_TIMEOUT_S
from ..operations.outputs import check_picture_path
from .output import print_note, run_work
from .play import Timeout
from .recordings import ForceFlag, open_runs

_MOST_EPISODES = 1000


def register(app: typer.Typer) -> None:
    app.command()(render)


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def _switch(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


def render(
    sources: Annotated[
        list[str], typer.Argument(metavar="FILE|ADDRESS...", help="Files of runs, scenes to play, or one shot file.")
    ],
    output: Annotated[
        Path,
        _option("FILE", ".mp4, .webm, .gif, .webp, .png, .svg, .pdf, .html, or a folder for PNGs.", "-o", "--output"),
    ],
    run: Annotated[list[str] | None, _option("R", "Runs of a file: 3, 0-24, 1,4 or all. Default: 0.")] = None,
    agent: Annotated[list[str] | None, _option("A", "Who plays a scene. Repeat it to compare. Default: best.")] = None,
    seed: Annotated[int | None, _option("N", "The seed that a scene is played from. Default: 0.")] = None,
    episodes: Annotated[int, typer.Option(min=1, max=_MOST_EPISODES, metavar="N", help="Play this many seeds.")] = 1,
    scene: Annotated[str | None, _option("ADDRESS", "The scene of a file that names none.")] = None,
    frame: Annotated[int | None, _option("N", "Show one frame; -1 is the last, and a PNG's default.")] = None,
    time: Annotated[float | None, _option("S", "For a picture: the moment of the film to show.")] = None,
    story: Annotated[
        bool, _switch("--story", "Cut a film on why the run failed, its highlights, or a training. -o takes .toml too.")
    ] = False,
    start: Annotated[int | None, _option("N", "The first frame.", "--from")] = None,
    end: Annotated[int | None, _option("N", "The last frame.", "--to")] = None,
    size: Annotated[str | None, _option("WxH", "In pixels, up to 4096 a side. Default: 1280x720.")] = None,
    fps: Annotated[float | None, _option("N", "Frames a second. Default: 30, or 25 for GIF and WebP.")] = None,
    speed: Annotated[float | None, _option("X", "0.25 is slow motion, 4 is fast.")] = None,
    hold: Annotated[float | None, _option("S", "Stay on the last frame for this many seconds.")] = None,
    overlay: Annotated[
        list[str] | None, _option("NAME[=OPACITY]", "Add an overlay to the usual ones. `none` drops those.")
    ] = None,
    settings: Annotated[list[str] | None, _option("NAME=N", "Tune an overlay, as in layer=3.", "--set")] = None,
    camera: Annotated[list[str] | None, _option("NAME", "One of the scene's cameras. Repeat it to compare.")] = None,
    orbit: Annotated[str | None, _option("YAW,PITCH,ZOOM[,X,Y,Z]", "Turn (in degrees), zoom and pan.")] = None,
    spin: Annotated[float | None, _option("DEG", "Circle the scene by this many degrees a second.")] = None,
    follow: Annotated[str | None, _option("OBJECT", "Keep an object in the middle, by its name.")] = None,
    ghost: Annotated[str | None, _option("R|A", "Lay another run over it: a number, `parent`, or an agent.")] = None,
    label: Annotated[list[str] | None, _option("TEXT", "The text over each run, in order.")] = None,
    columns: Annotated[int | None, _option("N", "The columns of a grid.")] = None,
    sequence: Annotated[bool, _switch("--sequence", "Show runs one after another, not in a grid.")] = False,
    title: Annotated[str | None, _option("TEXT", "Text above the picture.")] = None,
    caption: Annotated[str | None, _option("TEXT", "Text below the picture.")] = None,
    inset: Annotated[bool, _switch("--inset", "Show what the agent sees.")] = False,
    strip: Annotated[bool, _switch("--strip", "Show return and cost, with a live plot.")] = False,
    status: Annotated[bool, _switch("--status", "Show the scene's line on the state of things.")] = False,
    legend: Annotated[bool, _switch("--legend", "Name the colours.")] = False,
    words: Annotated[str | None, _option("NAME|all", "Caption each run with a text that its agent reported.")] = None,
    filmstrip: Annotated[int | None, _option("N", "A picture of N stills side by side.")] = None,
    exposure: Annotated[int | None, _option("N", "A picture of N moments laid over each other.")] = None,
    look: Annotated[str | None, _option("studio|paper|debug", "For a film, for print, or the window's own.")] = None,
    transparent: Annotated[bool, _switch("--transparent", "Leave the backdrop out of a picture.")] = False,
    theme: Annotated[str | None, _option("dark|light", "The backdrop. Default: dark.")] = None,
    colour_blind: Annotated[bool, _switch("--colour-blind", "Use the colour-blind palette.")] = False,
    quality: Annotated[str | None, _option("draft|good|best", "The encoder's care. Default: good.")] = None,
    samples: Annotated[int | None, _option("N", "Anti-aliasing samples for 3D. Default: 4.")] = None,
    no_branches: Annotated[bool, _switch("--no-branches", "Leave a run's branches out of its HTML replay.")] = False,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
) -> None:
    """Makes a picture, a video or an HTML replay of runs, or of an agent that plays a scene."""
    from ...renderers.video.writers import format_of
    from ...sim.film.checks import as_number
    from ...sim.film.saving import save_shot
    from ...sim.film.shot_file import SUFFIX, read_shot, shot_from
    from ..operations.films.export import export
    from .replay import is_replay, write_replay

    # `--overlay A B` names two overlays, although B arrives as a source.
    stray = [
        word for word in sources[1:] if overlay and re.fullmatch(r"[\w-]+(=.*)?", word) and not Path(word).exists()
    ]
    sources = [word for word in sources if word not in stray]
    pairs = [entry.partition("=") for entry in settings or ()]
    flags: dict[str, Any] = {
        **{"seed": seed, "scene": scene, "frame": frame, "from": start, "to": end, "size": size, "fps": fps},
        **{"speed": speed, "hold": hold, "spin": spin, "follow": follow, "columns": columns, "title": title},
        **{"caption": caption, "inset": inset, "strip": strip, "status": status, "legend": legend, "theme": theme},
        **{"filmstrip": filmstrip, "exposure": exposure, "colour_blind": colour_blind, "quality": quality},
        **{"samples": samples, "look": look, "transparent": transparent, "words": words, "time": time},
        "overlays": overlay and [name for entry in (*overlay, *stray) for name in entry.split(",")],
        "settings": object_of([(name, as_number(value)) for name, _, value in pairs]) or None,
        "orbit": None if orbit is None else [as_number(part) for part in orbit.split(",")],
    }
    keys = {key: value for key, value in flags.items() if value is not None and value is not False}
    is_several = len(sources) > 1 or episodes > 1 or len(agent or ()) > 1 or len(camera or ()) > 1
    is_several |= bool(label or ghost or sequence)
    is_from_file, runs = any(Path(source).suffix.lower() == SUFFIX for source in sources), None
    chosen = {key: values[0] for key, values in (("agent", agent), ("camera", camera)) if values}
    if story:
        from .story import cut_story

        if is_several or is_from_file:
            raise InputError("A story tells of one run or one training. Give one file, folder or address.")
        if is_replay(output):
            raise InputError("A story is a film. Write it to .mp4, or leave out --story for a replay.")
        if not (is_shot_wanted := output.suffix.lower() == SUFFIX):
            format_of(output)
        check_picture_path(output, force=force)
        shot, runs = filming = cut_story(sources[0], run or (), chosen.pop("agent", None), keys | chosen, timeout)
        if is_shot_wanted:
            save_shot(filming, output)
            print_note(f"Wrote {output}, and its runs beside it. `playhead {output}` opens it in Film.")
            return
    elif is_from_file:
        if is_several or run:
            raise InputError("A shot file lists its own runs. Give it alone, and add further runs as tiles in it.")
        shot_from({"source": sources[0]} | keys)  # So that a bad flag is not blamed on the file.
        shot = read_shot(Path(sources[0]), keys | chosen)
    else:
        seeds = [{"seed": (seed or 0) + index} for index in range(episodes)] if episodes > 1 else [{}]
        tiles = _tiles(sources, run or (), agent or (), seeds, ghost, scene or "", has_seed=seed is not None)
        tiles = [tile | {"camera": name} for tile in tiles for name in camera] if camera else tiles
        if len(label or ()) > len(tiles):
            raise InputError(f"There are more labels than the {len(tiles)} shown. Give at most one --label for each.")
        for tile, text in zip(tiles, label or (), strict=False):
            tile["label"] = text
        is_list = sequence or is_replay(output)
        layout = {"clip": tiles} if is_list else {"tile": tiles} if len(tiles) > 1 else tiles[0]
        is_figure = not is_replay(output) and format_of(output).is_vector
        shot = shot_from(({"look": "paper"} if is_figure else {}) | keys | layout)
    for origin in shot.origins:
        note_origin(origin.source, origin.scene, origin.agent)
    check_picture_path(output, force=force)
    if is_replay(output):
        return write_replay(shot, output, timeout, has_branches=not no_branches, theme=theme)
    summary = run_work("Rendering", export(shot, output, runs, timeout))
    if shot.size and format_of(output).size_px(shot.size) != shot.size:
        print_note("This format needs even sides, so the picture grew by a pixel.")
    print_note(f"Wrote {output} ({summary}).")


def _tiles(
    sources: Sequence[str],
    runs: Sequence[str],
    agents: Sequence[str],
    seeds: Sequence[dict[str, int]],
    ghost: str | None,
    address: str,
    *,
    has_seed: bool,
) -> list[dict[str, Any]]:
    """A tile for each run of each file, and for each agent and seed of each scene."""
    from ...sim.film.cast import holds_runs
    from ...sim.registry import resolve

    files = [source for source in sources if holds_runs(source)]
    for source in sources:
        if source not in files:
            resolve(source)
    if runs and not files:
        raise InputError("--run chooses among the runs of a file. For a scene, give --agent and --seed.")
    if (agents or has_seed or len(seeds) > 1) and len(files) == len(sources):
        raise InputError("--agent, --seed and --episodes play a scene, and a file has its runs already. Use --run.")
    # With as many --run as files, each file gets its own.
    choices = iter([[each] for each in runs] if len(runs) == len(files) else itertools.repeat(runs or ["0"]))
    tiles: list[dict[str, Any]] = []
    for source in sources:
        if source in files:
            tiles += _file_tiles(source, next(choices), ghost, address)
            continue
        players = [{"agent": name} for name in agents] or [{}]
        haunting = {} if ghost is None else {"ghost": {"agent": ghost}}
        tiles += [{"source": source, **player, **seed, **haunting} for player in players for seed in seeds]
    return tiles


def _file_tiles(source: str, runs: Sequence[str], ghost: str | None, address: str) -> list[dict[str, Any]]:
    from ...sim.film.shot import run_numbers

    tiles: list[dict[str, Any]]
    with open_runs(source, address) as recording:
        tiles = [{"source": source, "run": number} for number in run_numbers(",".join(runs), len(recording), source)]
        for tile in tiles if ghost is not None else ():
            if ghost == "parent":
                number = recording.index_of(recording.load(tile["run"]).parent_uid or "")
                if number is None:
                    raise InputError(f"Run {tile['run']} has no parent in {source}. Give --ghost a run's number.")
            elif re.fullmatch(r"\d{1,9}", ghost or ""):
                number = int(ghost or "")
            else:
                raise InputError(f"--ghost is {ghost!r}. For a file, give a run's number or `parent`.")
            tile["ghost"] = {"run": number}
    return tiles
