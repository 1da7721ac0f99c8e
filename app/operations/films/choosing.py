"""Turning a request's sources, runs, agents and cameras into a shot."""

import re
from collections.abc import Sequence
from pathlib import Path

from ....sim import registry
from ....sim.core.errors import InputError
from ....sim.core.progress import Work
from ....sim.film.layers.files import is_picture, is_video
from ....sim.film.shot import Shot, run_numbers
from ....sim.film.shot_file import Table, read_shot, shot_from
from ....sim.recordings.file.schema import is_recording
from ....sim.recordings.recording import Recording
from .request import AT_HAND, RenderRequest
from .sources import Sources

RUN_OF_A_SCENE = "--run chooses among the runs of a file. For a scene, give --agent and --seed."


def shot_in_file(request: RenderRequest) -> Shot:
    """Reads the shot file that is the request's source. The request's options replace the keys at its top."""
    if request.shows_several or request.runs:
        raise InputError("A shot file lists its own runs. Give it alone, and add further runs as tiles in it.")
    keys = request.shot_keys()
    shot_from({"source": request.sources[0]} | keys)  # So that a bad flag is not blamed on the file.
    if request.agents:
        keys["agent"] = request.agents[0]
    if request.cameras:
        keys["camera"] = request.cameras[0]
    return read_shot(Path(request.sources[0]), keys)


def choosing_tiles(request: RenderRequest, sources: Sources) -> Work[list[Table]]:
    """Makes a tile for each run of each file, for each agent and seed of each scene, and each of those per camera."""
    files = [source for source in request.sources if sources.holds_runs(source)]
    _check_sources(request, files)
    choices = [",".join(request.runs or ["0"]) for _ in files]
    if len(request.runs) == len(files):  # With as many --run as files, each file gets its own.
        choices = list(request.runs)
    tiles: list[Table] = []
    for source in request.sources:
        if source in files:
            recording = yield from sources.opening(source, request.scene)
            tiles += _file_tiles(request, source, recording, choices.pop(0))
        elif is_video(source):
            tiles.append({"source": source})
        else:
            tiles += _scene_tiles(request, source)
    if request.ghost_at_hand is not None:
        tiles = [tile | {"ghost": {"source": AT_HAND, "run": request.ghost_at_hand}} for tile in tiles]
    if request.cameras:
        tiles = [tile | {"camera": camera} for tile in tiles for camera in request.cameras]
    if len(request.labels) > len(tiles):
        raise InputError(f"There are more labels than the {len(tiles)} shown. Give at most one --label for each.")
    for tile, label in zip(tiles, request.labels, strict=False):
        tile["label"] = label
    return tiles


def _check_sources(request: RenderRequest, files: Sequence[str]) -> None:
    """Refuses a source that is neither a file nor a scene, and a choice that suits none of the sources."""
    scenes = [source for source in request.sources if source not in files and not is_video(source)]
    pictures = [file for file in files if is_picture(file) and not is_recording(Path(file))]
    if pictures:
        raise InputError(f"{pictures[0]} is a picture. Lay it over a run or a video with --logo.")
    chooses_runs = request.runs or request.agents or request.seed is not None or request.episodes > 1
    if not scenes and not files and (chooses_runs or request.cameras or request.ghost):
        raise InputError("A video has no runs, agents, cameras or ghosts to choose. Trim it with --from and --to.")
    for address in scenes:
        registry.resolve(address)
    if request.runs and not files:
        raise InputError(RUN_OF_A_SCENE)
    if not scenes and (request.agents or request.seed is not None or request.episodes > 1):
        raise InputError("--agent, --seed and --episodes play a scene, and a file has its runs already. Use --run.")


def _scene_tiles(request: RenderRequest, address: str) -> list[Table]:
    tiles: list[Table] = [{"source": address}]
    if request.agents:
        tiles = [tile | {"agent": agent} for tile in tiles for agent in request.agents]
    if request.episodes > 1:
        first_seed = request.seed or 0
        tiles = [tile | {"seed": first_seed + index} for tile in tiles for index in range(request.episodes)]
    if request.ghost is not None:
        tiles = [tile | {"ghost": {"agent": request.ghost}} for tile in tiles]
    return tiles


def _file_tiles(request: RenderRequest, source: str, recording: Recording, choice: str) -> list[Table]:
    tiles = []
    for number in run_numbers(choice, len(recording), source):
        tile: Table = {"source": source, "run": number}
        if request.ghost is not None:
            tile["ghost"] = {"run": _ghost_number(request.ghost, source, recording, number)}
        tiles.append(tile)
    return tiles


def _ghost_number(ghost: str, source: str, recording: Recording, number: int) -> int:
    """Finds the run of a file that `ghost` names, to lay over the run `number`."""
    if ghost == "parent":
        parent = recording.summary(number).parent
        if parent is None:
            raise InputError(f"Run {number} has no parent in {source}. Give --ghost a run's number.")
        return parent
    if not re.fullmatch(r"\d{1,9}", ghost):
        raise InputError(f"--ghost is {ghost!r}. For a file, give a run's number or `parent`.")
    if int(ghost) >= len(recording):
        raise InputError(f"{source} has no run {int(ghost)}. Choose one from 0 to {len(recording) - 1}.")
    return int(ghost)
