"""Choosing the run or the training that a story tells of, and cutting it."""

import dataclasses
from pathlib import Path

from ....sim import registry
from ....sim.core.address import split_options
from ....sim.core.errors import InputError, MissingError
from ....sim.core.progress import Work
from ....sim.core.run import Run
from ....sim.core.system.trust import UntrustedError
from ....sim.debug.whatif import evidence_in
from ....sim.exchange.training.folder import Training, read_training
from ....sim.film.cast import cast
from ....sim.film.checks import checks_of, count
from ....sim.film.flags import Use
from ....sim.film.saving import Filming
from ....sim.film.shot import FLAGS, Origin, Shot, keys_for, run_numbers
from ....sim.film.shot_file import shot_from
from ....sim.film.stories.runs import highlights_of, story_of
from ....sim.film.stories.training import story_of_training
from ....sim.policies.host import PolicySpec
from ..calling import UserNote, note, relaying
from ..trained_scenes import finding_scene, stating_scene
from .choosing import RUN_OF_A_SCENE
from .request import RenderRequest
from .sources import Sources


def cutting_story(request: RenderRequest, sources: Sources) -> Work[Filming]:
    """Cuts the story of the request's source: a run of a file, a scene that an agent plays, or a training folder."""
    source = request.sources[0]
    agent = request.agents[0] if request.agents else None
    shot, frame = _look_and_frame(request)
    origin = shot.tiles[0].origin
    if not request.runs and Path(source).is_dir():
        training = read_training(Path(source))
        if training.checkpoints:
            return (yield from _cutting_training(_with_options(training, agent), origin, shot))
    if sources.holds_runs(source):
        run, branches = yield from _loading_run(request, sources)
    else:
        run, branches = (yield from _playing_run(request, agent)), []
    policy = PolicySpec(agent, request.timeout_s) if agent else None
    folder = Path(source).parent if registry.is_file(source) else None
    try:
        return (yield from story_of(run, shot, frame=frame, agent=policy, folder=folder, branches=branches))
    except (UntrustedError, MissingError) as error:
        if frame is not None or agent is not None:  # Then the experiments are what was asked for.
            raise
        yield note(f"The story shows only the run's highlights, since no experiment could be made. {error}")
        return highlights_of(run, shot)


def _look_and_frame(request: RenderRequest) -> tuple[Shot, int | None]:
    """Gives a shot that says how the story looks, and the frame of the failure to tell if one is named."""
    keys = request.shot_keys()
    frame = count("--frame", keys.pop("frame")) if "frame" in keys else None
    # The keys of the whole film, such as its size, suit any story.
    refused = sorted(keys.keys() - keys_for(Use.STORY) - checks_of(Shot).keys())
    if refused:
        flag = FLAGS[refused[0]].spelling(refused[0])
        raise InputError(f"A story cuts itself, so it takes no {flag}. Write it to a .toml file, and change that.")
    if request.cameras:
        keys["camera"] = request.cameras[0]
    return shot_from({"look": "studio", "source": request.sources[0]} | keys), frame


def _loading_run(request: RenderRequest, sources: Sources) -> Work[tuple[Run, list[Run]]]:
    """Loads the request's run, and the branches that hold answers about it."""
    source = request.sources[0]
    recording = yield from sources.opening(source, request.scene)
    numbers = run_numbers(",".join(request.runs or ["0"]), len(recording), source)
    if len(numbers) > 1:
        raise InputError("A story tells of one run. Give --run one number.")
    run = recording.load(numbers[0])
    return run, evidence_in(recording, run)


def _playing_run(request: RenderRequest, agent: str | None) -> Work[Run]:
    if request.runs:
        raise InputError(RUN_OF_A_SCENE)
    keys = {"source": request.sources[0], "seed": request.seed or 0}
    if agent:
        keys["agent"] = agent
    played = yield from cast(shot_from(keys), timeout_s=request.timeout_s)
    ((_, run),) = played.values()
    return run


def _cutting_training(training: Training, origin: Origin, shot: Shot) -> Work[Filming]:
    """Plays a training's checkpoints, with a note for each warning about them."""
    for warning in training.warnings:
        yield note(warning)
    task = training.task
    if origin.scene and task.can_be_stated and (task.is_stated or task.model_option or not training.address):
        yield from stating_scene(origin.source, training, origin.scene)  # Its files leave the scene open.
    address = origin.scene or (yield from finding_scene(origin.source, training))
    work = story_of_training(training, registry.resolve(address), origin.seed or 0, shot)
    return (yield from relaying(work, UserNote))


def _with_options(training: Training, agent: str | None) -> Training:
    """Gives each checkpoint the options in `agent`, which for a folder holds nothing else."""
    if agent is None:
        return training
    name, options = split_options(f",{agent.lstrip(',')}")
    if name:
        raise InputError(
            "A folder's story plays its own checkpoints, so --agent takes only their options, as in normalizer=none."
        )
    return dataclasses.replace(training, checkpoints=[each.with_options(options) for each in training.checkpoints])
