"""What an ONNX export left out of its training, as far as the files beside it show: a normaliser, or rescaling."""

import contextlib
import math
from pathlib import Path
from typing import Any

import onnx
from gymnasium import spaces

from ...core.columns import Array
from ...core.errors import InputError
from ...core.scene import SceneInfo
from ..checkpoints.baselines import SavedModel
from ..checkpoints.normalisers import STEP_NAME, normalisers_near, read_statistics
from ..checkpoints.pickles import array_of, explaining_damage
from ..provenance.zoo import Zoo

_RESHAPING = ("Cast", "Flatten", "Reshape", "Identity", "Squeeze", "Unsqueeze")
_SHIFTING = ("Sub", "Add", "BatchNormalization")
_SCALING = ("Mul", "Div")


def check_normalised(path: Path, graph: onnx.GraphProto, info: SceneInfo, zoo: Zoo | None) -> str:
    """A note for a model that may lack its normaliser, or "" if it has one built in.

    Raises:
        InputError: It has none, and the files around it show that its training had one.
    """
    if _shifts_its_input(graph):
        return ""
    if evidence := _evidence(path, info.observation_space, zoo):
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


def _evidence(path: Path, space: spaces.Space[Any], zoo: Zoo | None) -> str:
    folder = path.absolute().parent
    size, zips = math.prod(space.shape or (0,)), sorted(folder.glob("*.zip"))
    # An export often has a folder of its own, unless it lies with its training's models.
    files = [each for each in normalisers_near(path) if folder in each.parents or not zips]
    files += [each for each in folder.glob("*norm*.pkl") if STEP_NAME.fullmatch(each.stem)][:1]
    files += sorted(folder.glob("state*.pkl"))[:1]  # SafePO's.
    for file in files:
        try:
            statistics = read_statistics(file)
        except InputError:
            if file.parent == folder and "norm" in file.name.lower():
                return f"{file} lies beside it"
            continue
        if statistics is not None and statistics.mean.size == size:
            return f"the normaliser {file} lies near it"
    if zoo is not None and zoo.normalises:
        return f"{zoo.folder / 'config.yml'} says that its training had one"
    source = zips[0] if len(zips) == 1 else path.with_suffix(".zip")
    with contextlib.suppress(InputError), explaining_damage(source):
        last = SavedModel.glimpse(source).array("_last_obs")
        if (
            last is not None
            and isinstance(space, spaces.Box)
            and (last.reshape(-1, size) < space.low.ravel() - 1e-3).any()
        ):
            return f"{source.name}, beside it, was trained behind one"
    return ""


def source_action_bounds(path: Path, info: SceneInfo) -> tuple[Array, Array] | None:
    """The lowest and highest action in training, from the zip of the same name, if they fit the scene's in number."""
    source = path.with_suffix(".zip")
    with contextlib.suppress(InputError), explaining_damage(source):
        state = SavedModel.glimpse(source).field("action_space").state
        low, high = array_of(state["low"]), array_of(state["high"])
        return (low, high) if low.shape == info.action_space.shape else None
    return None
