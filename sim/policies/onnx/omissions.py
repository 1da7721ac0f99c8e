"""What an ONNX export left out of its training, as far as the files beside it show: a normaliser, or rescaling."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from gymnasium import spaces

from ...core.columns import Array
from ...core.errors import InputError
from ...core.scene import SceneInfo
from ...core.system.files import read_document
from ..checkpoints.baselines import SavedModel
from ..checkpoints.normalisers import STEP_NAME, normalisers_near, read_statistics
from ..checkpoints.pickles import array_of, explaining_damage
from ..checkpoints.vec_normalize import needs_normaliser
from ..provenance.zoo import Zoo

_RESHAPING = ("Cast", "Flatten", "Reshape", "Identity", "Squeeze", "Unsqueeze")
_SHIFTING = ("Sub", "Add", "BatchNormalization")
_SCALING = ("Mul", "Div")
_MOST_SOURCES = 16


def check_normalised(path: Path, graph: onnx.GraphProto, info: SceneInfo, zoo: Zoo | None) -> str:
    """A note for a model that may lack its normaliser, or "" if it has one built in.

    Raises:
        InputError: It has none, and the files around it show that its training had one.
    """
    if _shifts_its_input(graph):
        return ""
    if evidence := _normaliser_near(path, info) or _normalised_training(path, info, zoo):
        raise InputError(
            f"{path} has no observation normaliser built in, but {evidence}. Add ,normalizer=FILE to the agent to play "
            "it behind its normaliser, or ,normalizer=none if it takes raw observations. examples/02_onnx_policy.py "
            "builds one into the export."
        )
    return f"{path.name} is fed raw observations. If it was trained under VecNormalize, add ,normalizer=FILE."


def _shifts_its_input(graph: onnx.GraphProto) -> bool:
    """Whether a constant is subtracted from an input before any layer reads it."""
    reached = {each.name for each in graph.input} - {each.name for each in graph.initializer}
    varying = set(reached)
    for node in graph.node:
        is_by_constant = len(varying.intersection(node.input)) == 1
        if node.op_type in _SHIFTING and is_by_constant and reached.intersection(node.input):
            return True
        if node.op_type in (*_RESHAPING, *_SCALING) and reached.intersection(node.input):
            reached.update(node.output)
        if varying.intersection(node.input):
            varying.update(node.output)
    return False


def _normaliser_near(path: Path, info: SceneInfo) -> str:
    folder = path.absolute().parent
    # An export often has a folder of its own, unless it lies with its training's models.
    is_alone = next(_sources(path, info), None) is None
    files = [each for each in normalisers_near(path) if folder in each.parents or is_alone]
    files += [each for each in folder.glob("*norm*.pkl") if STEP_NAME.fullmatch(each.stem)][:1]
    for file in files:
        try:
            statistics = read_statistics(file)
        except InputError:
            if file.parent == folder:
                return f"{file} lies beside it"
            continue
        if statistics is not None and statistics.mean.size == _observation_size(info):
            return f"the normaliser {file} lies near it"
    return ""


def _normalised_training(path: Path, info: SceneInfo, zoo: Zoo | None) -> str:
    """How the configs and the models around an export show a normaliser, or ""."""
    if zoo is not None and zoo.normalises:
        return f"{zoo.folder / 'config.yml'} says that its training had one"
    for config in (folder / "config.json" for folder in path.absolute().parents[:2]):
        with contextlib.suppress(InputError), explaining_damage(config):
            if config.is_file() and read_document(config)["algo_cfgs"]["obs_normalize"] is True:
                return f"{config} says that its training had one (OmniSafe's own .pt holds it, and plays as it is)"
    if isinstance(info.action_space, spaces.Box) and (model := min(path.parent.glob("*.cleanrl_model"), default=None)):
        return f"{model.name}, beside it, is CleanRL's, which trains behind one"
    for source in _sources(path, info):
        with contextlib.suppress(InputError), explaining_damage(source.path):
            if isinstance(space := info.observation_space, spaces.Box) and needs_normaliser(source, space, zoo):
                return f"{source.path.name}, beside it, was trained behind one, or may have been"
    return ""


def source_action_bounds(path: Path, info: SceneInfo) -> tuple[Array, Array] | None:
    """The lowest and highest action in training, if a zip that it may come from has others than the scene."""
    if not isinstance(space := info.action_space, spaces.Box):
        return None
    for source in _sources(path, info):
        with contextlib.suppress(InputError), explaining_damage(source.path):
            state = source.field("action_space").state
            low, high = array_of(state["low"]), array_of(state["high"])
            if low.shape == space.shape and not np.allclose([low, high], [space.low, space.high]):
                return low, high
    return None


def _sources(path: Path, info: SceneInfo) -> Iterator[SavedModel]:
    """The zips that it may be an export of: the one of its name, or else those beside it that fit the scene."""
    namesake = path.with_suffix(".zip")
    for each in [namesake] if namesake.is_file() else sorted(path.parent.glob("*.zip"))[:_MOST_SOURCES]:
        with contextlib.suppress(InputError), explaining_damage(each):
            model = SavedModel.glimpse(each)
            if each == namesake or model.observation_bounds[0].size % _observation_size(info) == 0:
                yield model


def _observation_size(info: SceneInfo) -> int:
    return math.prod(info.observation_space.shape or (0,))
