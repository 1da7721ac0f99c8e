"""The scene that the user has named for a training whose own files cannot tell it."""

import dataclasses
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from ... import registry
from ...core.address import join_options, split_options
from ...core.errors import InputError
from ...core.system.remembered import StatedScene, read_remembered, remembering
from .models import models_near
from .places import head_of, real_path
from .task import TrainedOn, named_task


def trained_on(path: Path) -> TrainedOn:
    """The task of the policy in a file: as the user has stated it, or else as the files around it name it."""
    return settled(named_task(path), path)


def settled(task: TrainedOn, checkpoint: Path) -> TrainedOn:
    """A checkpoint's task as its files name it, with the user's own answer, or else with any reason to ask for one."""
    if not task.can_be_stated:
        return task
    anchor = anchor_of(task, checkpoint)
    stated = read_remembered().scenes.get(str(anchor))
    if stated is None:
        return _with_doubt(task, anchor)
    if stated.stamp != _stamp_of(task, anchor, stated.address):
        doubt = f"has changed since you gave its scene as {stated.address}, or a file of that scene has"
        others = _with_doubt(task, anchor).choices or filter(None, [task.address])
        return dataclasses.replace(task, doubt=doubt, choices=tuple(dict.fromkeys([stated.address, *others])))
    is_trusted = stated.typed_in in ("", str(Path.cwd()))  # Elsewhere, a module of that name is other code.
    return TrainedOn(
        env_id=task.env_id or stated.address,
        address=stated.address,
        source=task.source or str(anchor),
        is_hosted=True,
        is_stated=True,
        is_trusted=is_trusted,
    )


def anchor_of(task: TrainedOn, checkpoint: Path) -> Path:
    """What an answer is remembered by: the log that names the task, or else the checkpoint's folder."""
    return Path(task.source).resolve() if task.source else real_path(checkpoint).parent.resolve()


def state_scene(checkpoints: Iterable[Path], address: str) -> str:
    """Remembers that checkpoints were trained on the scene at an address. Returns that with its paths made absolute.

    Raises:
        InputError: Their files name a task of one of our simulators, or another robot.
    """
    spec = registry.resolve(address)
    simulator = registry.simulator(spec.simulator)
    address, depends_on_folder = simulator.absolute_address(spec)
    tasks = {}
    for path in checkpoints:
        task = named_task(path)
        tasks[anchor_of(task, path)] = task
    for task in tasks.values():
        if not task.can_be_stated:
            raise InputError(
                f"{task.source} says that it was trained on {task.address or task.env_id}. To play it elsewhere, "
                "give `playhead eval ADDRESS --agent FOLDER`."
            )
        own = registry.resolve(task.address) if task.address else spec
        bodies = {registry.simulator(each.simulator).body_of(each) for each in (own, spec)} - {""}
        if len(bodies) > 1:
            raise InputError(f"{task.source} says that it was trained on {task.env_id}, which {spec.address} is not.")
    typed_in = str(Path.cwd()) if depends_on_folder else ""
    with remembering() as remembered:
        for anchor, task in tasks.items():
            remembered.scenes[str(anchor)] = StatedScene(address, _stamp_of(task, anchor, address), typed_in)
    return address


def _with_doubt(task: TrainedOn, anchor: Path) -> TrainedOn:
    """A task whose files record no keywords is in doubt if a model lies near that it could have been given."""
    if not task.model_option:
        return task
    models = models_near(anchor if anchor.is_dir() else anchor.parent, task.env_id)
    if not models:
        return task
    names = " and ".join(dict.fromkeys(path.name for path in models))
    doubt = f"names only {task.env_id}, and its files cannot tell whether it had a model of its own, such as {names}"
    choices = [join_options(task.address, {task.model_option: str(path)}) for path in models]
    return dataclasses.replace(task, doubt=doubt, choices=(*choices, task.address))


def _stamp_of(task: TrainedOn, anchor: Path, address: str) -> str:
    """A hash that changes when another training replaces this one, or a file of the scene is edited.

    A monitor's first line holds the time at which its training began.
    """
    first_line = head_of(anchor).partition(b"\n")[0].decode(errors="replace")
    digests = {}
    for key, value in split_options(address)[1].items():
        if key != "python" and isinstance(value, str) and registry.is_file(value):
            digests[key] = hashlib.sha256(Path(value).read_bytes()).hexdigest()
    parts = [task.env_id, task.address, first_line, digests]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
