"""`playhead render --story`."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...sim import registry
from ...sim.core.address import split_options
from ...sim.core.errors import InputError
from ...sim.exchange.training.folder import Training, read_training
from ...sim.film.cast import cast, holds_runs
from ...sim.film.checks import count
from ...sim.film.saving import Filming
from ...sim.film.shot import Shot, run_numbers
from ...sim.film.shot_file import shot_from
from ...sim.film.stories.runs import story_of
from ...sim.film.stories.training import story_of_training
from ...sim.policies.host import PolicySpec
from .output import print_note, run_work
from .recordings import open_runs

# A story cuts itself, so it takes only the keys that say how things look.
_LOOKS = {"scene", "seed", "camera", "overlays", "settings", "inset", "strip", "status", "legend", "words"}
_LOOKS |= set(Shot.__struct_fields__)


def cut_story(
    source: str, runs: Sequence[str], agent: str | None, keys: Mapping[str, Any], timeout_s: float
) -> Filming:
    """`agent` plays an address, and in a failure's experiments it plays on."""
    keys = dict(keys)
    frame = count("--frame", keys.pop("frame")) if "frame" in keys else None
    if stray := sorted(keys.keys() - _LOOKS):
        raise InputError(
            f"A story cuts itself, so it takes no --{stray[0]}. Write it to a .toml file, and change that."
        )
    shot = shot_from({"look": "studio", "source": source} | keys)
    origin = shot.tiles[0].origin
    if not runs and Path(source).is_dir() and (training := read_training(Path(source))).checkpoints:
        for warning in training.warnings:
            print_note(warning)
        if not (address := origin.scene or training.address):
            unnamed = f"{source} names no scene. Give --scene with the address that it was trained on."
            raise InputError(training.why_no_scene(source) or unnamed)
        work = story_of_training(_with_options(training, agent), registry.resolve(address), origin.seed or 0, shot)
        return run_work("Playing the checkpoints", work, print_note)
    folder = Path(source).parent if registry.is_file(source) else None
    if holds_runs(source):
        with open_runs(source, origin.scene) as recording:
            numbers = run_numbers(",".join(runs or ["0"]), len(recording), source)
            if len(numbers) > 1:
                raise InputError("A story tells of one run. Give --run one number.")
            run = recording.load(numbers[0])
    elif runs:
        raise InputError("--run chooses among the runs of a file. For a scene, give --agent and --seed.")
    else:
        played = shot_from({"source": source, "seed": origin.seed or 0} | ({"agent": agent} if agent else {}))
        ((_, run),) = run_work("Playing", cast(played, timeout_s=timeout_s)).values()
    return run_work("Asking why", story_of(run, shot, frame, agent and PolicySpec(agent, timeout_s), folder))


def _with_options(training: Training, agent: str | None) -> Training:
    """For a folder, `--agent` holds the options that its checkpoints play with."""
    if agent is None:
        return training
    name, options = split_options(f",{agent.lstrip(',')}")
    if name:
        raise InputError(
            "A folder's story plays its own checkpoints, so --agent takes only their options, as in normalizer=none."
        )
    return dataclasses.replace(training, checkpoints=[each.with_options(options) for each in training.checkpoints])
