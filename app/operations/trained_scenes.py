"""The scene in which a training folder's checkpoints play, and the user's word for it where its files fall short."""

import dataclasses
from pathlib import Path

from ...sim import registry
from ...sim.core.learning import no_checkpoints_error
from ...sim.core.progress import Work
from ...sim.exchange.trained_scene import scene_of_folder
from ...sim.exchange.training.folder import Training, trained_address
from ...sim.policies.provenance.stated import state_scene
from .calling import note


def finding_scene(folder: str, training: Training) -> Work[str]:
    """Gives the address of a training's scene, with a note on anything that is assumed of it.

    Raises:
        SceneNeededError: The user can settle it, by `state_folders_scene`.
    """
    address, assumed = trained_address(folder, training)
    if assumed:
        yield note(assumed)
    return address


def stating_scene(folder: str, training: Training, address: str) -> Work[Training]:
    """Does what `state_folders_scene` does, with a note that says so."""
    stated = state_folders_scene(Path(folder), training, address)
    yield note(f"From now on, {folder} plays {stated.address}.")
    return stated


def state_folders_scene(folder: Path, training: Training, address: str) -> Training:
    """Remembers the scene that a folder was trained on, once that has started, and gives the training as it then is.

    The user must have typed or chosen `address`, since its code will run whenever the folder plays.
    """
    if not training.checkpoints:
        raise no_checkpoints_error(folder)
    registry.open_scene(address).describe()
    return remember_folders_scene(folder, training, address)


def remember_folders_scene(folder: Path, training: Training, address: str) -> Training:
    """Writes down a scene that is known to start, and gives the training as it then is."""
    checkpoints = [each.path for each in training.checkpoints]
    state_scene(checkpoints, address)
    return dataclasses.replace(training, task=scene_of_folder(folder, checkpoints, training.logs))
