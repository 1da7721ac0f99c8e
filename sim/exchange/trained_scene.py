"""The scene of a training folder, from everything in it that names one."""

import contextlib
import contextvars
import dataclasses
import functools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .. import registry
from ..core.address import SceneSpec
from ..core.errors import InputError, PlayheadError
from ..core.run import HUMAN
from ..core.system.inputs import note_input
from ..policies.loading import AGENT_FILE_SUFFIXES, callable_of, default_agent, split_agent
from ..policies.provenance.fit import with_trained_options
from ..policies.provenance.places import located
from ..policies.provenance.stated import anchor_of, settled
from ..policies.provenance.task import TrainedOn, named_by, named_task, recorded_in
from ..recordings.recording import Recording
from .read.walking import files_under

_MOST_RECORDINGS = 16
_MOST_NAMED = 4


def scene_of_folder(folder: Path, checkpoints: Sequence[Path], logs: Iterable[Path]) -> TrainedOn:
    """The one task that a folder's configs, logs, recordings and names agree on. It never raises.

    With no `address`, its `problem` says why, unless nothing names a task. What lies around the checkpoints counts
    first, since other logs may be an evaluation's.
    """
    folder, in_folder = located(folder), functools.cache(recorded_in)
    try:
        named = {path: named_task(path, in_folder) for path in checkpoints}
        one_of_each = {anchor_of(task, path): path for path, task in named.items()}
        tasks = [settled(named[path], path) for path in one_of_each.values()]
        if doubted := [task for task in tasks if task.doubt]:
            if len({task.env_id for task in tasks if task}) <= 1:
                return _with_recorded(folder, doubted[0])
        elif not any(tasks):
            files = [located(path) for path in (*logs, *checkpoints)]
            places = {folder, *(place for path in files for place in path.parents if place.is_relative_to(folder))}
            tasks = [each for place in sorted(places) if (each := in_folder(place))]
            tasks = tasks or [named_by(place) for place in (folder.parent, *sorted(places))]
    except InputError as error:
        return TrainedOn(problem=f"a task that cannot be told ({str(error).rstrip('.')})")
    distinct = {task.address or task.problem: task for task in tasks if task.address or task.problem}
    if len(distinct) > 1:
        names = [task.address or task.env_id for task in distinct.values()]
        return TrainedOn(problem=f"{len(names)} tasks, such as {', '.join(names[:_MOST_NAMED])}")
    return _with_recorded(folder, next(iter(distinct.values()), TrainedOn()))


def _with_recorded(folder: Path, task: TrainedOn) -> TrainedOn:
    """`Record` keeps the whole scene, with the options that a log leaves out."""
    recorded = dict(_recorded_scenes(folder))
    if len(recorded) != 1 or task.options or task.is_stated:
        return task
    ((address, path),) = recorded.items()
    spec = registry.resolve(address)
    if not registry.address_of(_id_of(spec)):  # It was recorded as it is, with its keywords.
        is_its_own = not task or task.env_id.rpartition(":")[2] == _id_of(spec)
        return TrainedOn(_id_of(spec), address, source=str(path), is_hosted=True) if is_its_own else task
    if not task.address:  # Also a task of Playhead's that was registered under another id.
        is_renamed = not task or not (task.env_id.startswith("Safety") or registry.address_of(task.env_id))
        return TrainedOn(task.env_id or address, address, source=str(path)) if is_renamed else task
    return dataclasses.replace(task, address=address) if with_trained_options(task, spec) else task


def _id_of(spec: SceneSpec) -> str:
    """The Gymnasium id that plays a scene, or ""."""
    environment = registry.simulator(spec.simulator).environment(spec)
    return environment[0] if environment else ""


def _recorded_scenes(folder: Path) -> Iterator[tuple[str, Path]]:
    """The scene at the start of each recording that a trainer wrote, and not Playhead by playing an agent."""
    for path in files_under(folder, lambda path: path.suffix == ".playhead", [])[:_MOST_RECORDINGS]:
        # It is opened outside the command's guard, since earlier scores there are no input, and may be replaced.
        with contextlib.suppress(PlayheadError), contextvars.Context().run(Recording.open, path) as recording:
            if not len(recording):
                continue
            first = recording.summary(0)
            spec, agent = registry.resolve(first.scene), split_agent(first.agent)[0]
            is_built_in = agent in (HUMAN, "random", default_agent(spec))
            is_played = is_built_in or callable_of(agent) or agent.lower().endswith(AGENT_FILE_SUFFIXES)
            env_id = _id_of(spec)
            if (registry.address_of(env_id) or registry.hosted_address_of(env_id)) and not is_played:
                note_input(path)
                yield spec.address, path
