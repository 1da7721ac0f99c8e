"""What a diagnosis is about: a policy, its scene, and what is known of its training."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .. import registry
from ..core.address import SceneSpec, split_options
from ..core.errors import InputError
from ..core.learning import TrainingCheckpoint, no_checkpoints_error
from ..core.run import HUMAN
from ..core.system.desktop import shell_word
from ..exchange.opening import open_file
from ..exchange.training.folder import Training, read_training, trained_address
from ..learning.evaluation import owner_of
from ..policies.host import PolicySpec
from ..policies.loading import is_built_in, split_agent
from ..recordings.file.schema import is_recording
from .families import PuzzleFamily, templates_at


@dataclass(frozen=True, kw_only=True)
class DiagnosisSubject:
    """A policy in a scene.

    Attributes:
        policy: Anything that `open_policy` takes.
        training, checkpoint: The folder that the policy comes from and its place there, if that is known.
        templates, name: The sets of puzzles to try and the user's name for them, if that stands for many puzzles.
        notes: What was chosen or assumed on the user's behalf, a sentence each.
    """

    spec: SceneSpec
    policy: Any
    training: Training | None = None
    checkpoint: TrainingCheckpoint | None = None
    templates: Sequence[PuzzleFamily] = ()
    name: str = ""
    notes: tuple[str, ...] = ()


def folder_named(name: str) -> str | None:
    """Returns the folder that a name with options stands for, or None if there is no such folder."""
    folder = os.path.expanduser(split_options(name)[0])  # noqa: PTH111 (it never raises)
    return folder if os.path.isdir(folder) else None  # noqa: PTH112 (it never raises)


def subject_of(target: str, agent: Any = None, *, timeout_s: float | None = None) -> DiagnosisSubject:
    """Works out who plays what. A training folder stands for its scene, and for its newest checkpoint.

    Args:
        target: An address, a template of puzzles, a benchmark's setup, or a training folder.
        agent: A name as `--agent` takes it, a training folder, a callable or a class.
        timeout_s: With this, the user's code plays in a guest, and may take so long over one step.
    """
    _check_is_no_recording(target)
    folder = folder_named(target)
    if folder is not None and (agent is None or not _names_scenes(target)):
        training = read_training(Path(folder))
        _check_has_checkpoints(folder, training)
        address, assumed = trained_address(folder, training)
        subject = DiagnosisSubject(spec=registry.resolve(address), policy=agent, notes=(assumed,) if assumed else ())
        if agent is None:
            subject = _with_newest(subject, target, training)
        elif checkpoint := _checkpoint_named(agent, training):
            subject = replace(subject, training=training, checkpoint=checkpoint)
    elif agent is None:
        raise InputError(f"Say who plays {target}, as in --agent random. Only a training folder needs no --agent.")
    else:
        templates = templates_at(target)
        spec = registry.resolve(templates[0].addresses[0]) if templates else owner_of(target)[1]
        if spec is None:
            raise InputError(f"{target} has no scenes to diagnose. Give an address; `playhead list` shows them.")
        subject = DiagnosisSubject(spec=spec, policy=agent, templates=templates, name=target if templates else "")
    if not isinstance(subject.policy, str | os.PathLike):
        return subject
    name = os.fspath(subject.policy)
    if (folder := folder_named(name)) is not None and not is_built_in(name, subject.spec):
        training = read_training(Path(folder))
        _check_has_checkpoints(folder, training)
        subject = _with_newest(subject, name, training)
        name = subject.policy
    if timeout_s is None and "python" not in split_agent(name)[1]:
        return replace(subject, policy=name)
    return replace(subject, policy=PolicySpec(name, timeout_s or 0))


def _check_is_no_recording(target: str) -> None:
    """Refuses a recording, with the command for the scene and the agent of its first run."""
    if not registry.is_file(target) or not is_recording(Path(target).expanduser()):
        return
    with open_file(target) as recording:
        run = recording.load(0) if len(recording) else None
    address = "ADDRESS" if run is None else shell_word(run.spec.address)
    agent = "A" if run is None or run.agent == HUMAN else shell_word(run.agent)
    raise InputError(
        f"{target} is a recording, and a diagnosis plays new episodes. Name the scene and the agent, as in "
        f"`playhead diagnose {address} --agent {agent}`."
    )


def _names_scenes(target: str) -> bool:
    """Returns whether a name is an address or a setup, after which a folder may have been named."""
    try:
        owner_of(target)
    except InputError:
        return False
    return True


def _check_has_checkpoints(folder: str, training: Training) -> None:
    """Refuses a folder in which there is nothing to play."""
    if not training.checkpoints:
        raise no_checkpoints_error(folder)


def _with_newest(subject: DiagnosisSubject, folder_with_options: str, training: Training) -> DiagnosisSubject:
    """Gives a subject the newest checkpoint of a training as its policy."""
    checkpoint = training.checkpoints[-1].with_options(split_options(folder_with_options)[1])
    return replace(subject, policy=checkpoint.agent, training=training, checkpoint=checkpoint)


def _checkpoint_named(agent: Any, training: Training) -> TrainingCheckpoint | None:
    """Finds the checkpoint of a training that an agent's name stands for, if there is one."""
    if not isinstance(agent, str | os.PathLike):
        return None
    file, options = split_agent(os.fspath(agent))
    if not registry.is_file(file):
        return None
    own = (each for each in training.checkpoints if each.path.samefile(Path(file).expanduser()))
    return next((each.with_options(options) for each in own), None)
