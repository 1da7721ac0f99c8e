"""`playhead render`: pictures and videos, with no display."""

import inspect
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ...sim import registry
from ...sim.core.errors import InputError
from ...sim.core.limits import DEFAULT_TIMEOUT_S
from ...sim.film.flags import Flag
from ...sim.film.shot import FLAGS
from ..operations.films.request import MOST_EPISODES, RenderRequest
from .output import print_note, run_work
from .play import Timeout, TrustFlag
from .recordings import ForceFlag

_PREFIX = "key_"  # Of the parameters that stand for a shot's keys, since `from` cannot name one.


def register(app: typer.Typer) -> None:
    """Adds the command, with a flag for each field of a shot that is marked with one."""
    signature = inspect.signature(render_command)
    own = [each for each in signature.parameters.values() if each.kind is each.POSITIONAL_OR_KEYWORD]
    flags = [_parameter(key, flag) for key, flag in FLAGS.items()]
    render_command.__signature__ = signature.replace(parameters=[*own, *flags])  # pyright: ignore[reportFunctionMemberAccess]
    app.command("render")(render_command)


def _option(placeholder: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=placeholder, help=text, show_default=False)


def _switch(name: str, text: str) -> Any:
    return typer.Option(name, help=text)


def _parameter(key: str, flag: Flag) -> inspect.Parameter:
    """Declares the flag of a shot's key, as typer reads it."""
    if flag.kind is bool:
        annotation, default = Annotated[bool, _switch(flag.spelling(key), flag.help)], False
    else:
        option = _option(flag.placeholder, flag.help, flag.spelling(key))
        annotation, default = Annotated[flag.kind | None, option], None
    return inspect.Parameter(_PREFIX + key, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def render_command(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE|ADDRESS...",
            help="Files of runs or scores, training folders, scenes to play, videos, or one shot file.",
        ),
    ],
    output: Annotated[
        Path,
        _option("FILE", ".mp4, .webm, .gif, .webp, .png, .svg, .pdf, .html, or a folder for PNGs.", "-o", "--output"),
    ],
    run: Annotated[list[str] | None, _option("R", "Runs of a file: 3, 0-24, 1,4 or all. Default: 0.")] = None,
    agent: Annotated[list[str] | None, _option("A", "Who plays a scene. Repeat it to compare. Default: best.")] = None,
    seed: Annotated[int | None, _option("N", "The seed that a scene is played from. Default: 0.")] = None,
    episodes: Annotated[int, typer.Option(min=1, max=MOST_EPISODES, metavar="N", help="Play this many seeds.")] = 1,
    scene: Annotated[str, _option("ADDRESS", "The scene of a file that names none.")] = "",
    story: Annotated[
        bool, _switch("--story", "Cut a film on why the run failed, its highlights, or a training. -o takes .toml too.")
    ] = False,
    chart: Annotated[
        bool, _switch("--chart", "Draw the scores or training curves of files that hold runs too. -o takes .csv too.")
    ] = False,
    curve: Annotated[list[str] | None, _option("NAME", "What a chart shows: return, cost or a logged curve.")] = None,
    camera: Annotated[list[str] | None, _option("NAME", "One of the scene's cameras. Repeat it to compare.")] = None,
    ghost: Annotated[str | None, _option("R|A", "Lay another run over it: a number, `parent`, or an agent.")] = None,
    label: Annotated[
        list[str] | None, _option("TEXT", "The text over each run, or the name of each line, in order.")
    ] = None,
    sequence: Annotated[bool, _switch("--sequence", "Show runs one after another, not in a grid.")] = False,
    no_branches: Annotated[bool, _switch("--no-branches", "Leave a run's branches out of its HTML replay.")] = False,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    trust: TrustFlag = False,
    **flags: Any,
) -> None:
    """Makes a picture, a video or an HTML replay of runs, or of an agent that plays a scene. Or a chart of results."""
    from ..operations.films.rendering import render

    options = {name.removeprefix(_PREFIX): value for name, value in flags.items()}
    if options["overlays"] and len(sources) > 1:
        _refuse_stray_overlay(sources, options["overlays"][-1])
    request = RenderRequest(
        sources=tuple(sources),
        output=output,
        runs=tuple(run or ()),
        agents=tuple(agent or ()),
        seed=seed,
        episodes=episodes,
        scene=scene,
        cameras=tuple(camera or ()),
        ghost=ghost,
        labels=tuple(label or ()),
        is_sequence=sequence,
        is_story=story,
        is_chart=chart,
        curves=tuple(curve or ()),
        has_branches=not no_branches,
        options=options,
        force=force,
        timeout_s=timeout,
    )
    print_note(run_work("Rendering", render(request)).text)


def _refuse_stray_overlay(sources: Sequence[str], overlay: str) -> None:
    """Refuses `--overlay A B`, where B arrives as a source, with the form that works."""
    for word in sources:
        if re.fullmatch(r"[\w-]+(=.*)?", word) and not registry.is_env_id(word) and not Path(word).exists():
            raise InputError(
                f"{word!r} is no file or address. If it is an overlay, put a comma before it, as in "
                f"`--overlay {overlay},{word}`."
            )
