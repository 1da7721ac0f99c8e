"""A checkpoint or an ONNX file as the policy that was trained: on its own task, behind its normaliser and wrappers."""

import dataclasses
import functools
import hashlib
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from ..core.errors import InputError
from ..core.run import AGENT_CAVEAT
from ..core.scene import SceneInfo
from .checkpoints.baselines import SavedModel, network_of
from .checkpoints.network import Network, Normaliser
from .checkpoints.normalisers import normalisers_near, read_statistics
from .checkpoints.pickles import WAY_OUT, explaining_damage
from .checkpoints.policy import check_fit, policy_of
from .checkpoints.state_dicts import read_state_dict
from .checkpoints.vec_normalize import normaliser_of
from .library.guests import library_remedy
from .library.normalising import find_normaliser
from .library.policy import LibraryPolicy
from .provenance.fit import check_task
from .provenance.overrides import Caveat, Overrides
from .provenance.places import located, real_path
from .provenance.stated import trained_on
from .provenance.task import recorded_in
from .provenance.wrappers import WrappedPolicy, Wrappers, wrappers_of
from .provenance.zoo import Zoo, zoo_of
from .remote import Remote

_CLEANRL_CLIP = 10.0
_SHOWN_BY_THE_SPACE = ("VecFrameStack", "VecTransposeImage")  # The wrappers that a `LibraryPolicy` applies.
_UNIT_BOUNDS = np.array([-1.0]), np.array([1.0])


def load_file(path: Path, options: Mapping[str, Any], info: SceneInfo, guest: Remote | None = None) -> Any:
    """The policy, with `playhead_labels` and `playhead_warning` for each way in which it is not as it was trained.

    Args:
        guest: One in which Stable-Baselines3 is to load the file. With None, no code runs.
    """
    overrides, task, path = Overrides.read(options), trained_on(path), _among_its_files(path)
    caveats = check_task(path, task, info.spec, is_overridden=overrides.plays_any_task)
    if task.time_limit:
        label = f"trained on episodes of {task.time_limit} steps"
        caveats.append(Caveat(label, f"{path.name} was {label}, so those that it starts are cut off there."))
    zoo = _zoo_around(path)
    wrappers = wrappers_of(path, zoo, overrides, applied=() if guest is None else _SHOWN_BY_THE_SPACE)
    load = _load_onnx if path.suffix.lower() == ".onnx" else _load_checkpoint
    if guest is not None:
        load = functools.partial(_load_with_library, guest)
    inner, normaliser, wrappers = load(path, info, zoo, wrappers, overrides, caveats)
    if overrides.keeps_memory and not getattr(inner, "is_recurrent", False):
        raise InputError(f"{path} has no recurrent state to keep. Leave out memory=keep.")
    caveats += wrappers.caveats
    if overrides.is_raw:
        caveats.append(Caveat("raw observations", f"{path.name} is given raw observations, as normalizer=none asks."))
    elif overrides.normaliser_path is not None:
        normaliser, name = _chosen_normaliser(path, overrides.normaliser_path), overrides.normaliser_path.name
        caveats.append(Caveat("normaliser chosen by hand", f"{path.name} plays behind {name}, as normalizer= asks."))
    if normaliser is not None and guest is not None:
        inner.play_behind(normaliser)
    elif normaliser is not None and not _covers(normaliser, info):
        raise InputError(
            f"The normaliser of {path} is for {normaliser.mean.size} numbers, unlike the observations of "
            f"{info.spec.address}. Add ,normalizer=FILE with its own."
        )
    policy: Any = WrappedPolicy(inner, normaliser if guest is None else None, wrappers, info)
    policy.playhead_labels = [AGENT_CAVEAT + caveat.label for caveat in caveats]
    texts = [*(caveat.text for caveat in caveats), getattr(inner, "playhead_warning", "")]
    policy.playhead_warning = " ".join(filter(None, texts))
    policy.playhead_time_limit = task.time_limit
    policy.playhead_training = _training_facts(getattr(inner, "playhead_training", {}), normaliser, wrappers, info)
    policy.playhead_companion_digests = lambda: _companion_digests(inner, normaliser, wrappers, task.time_limit)
    return policy


def _companion_digests(
    inner: Any, normaliser: Normaliser | None, wrappers: Wrappers, time_limit: int | None
) -> dict[str, str]:
    """Hashes all that a policy's play owes to other files than its own."""
    statistics = [] if normaliser is None else [normaliser.mean, normaliser.std, normaliser.clip]
    settings = [wrappers.hold_steps, wrappers.stack_size, time_limit, *(wrappers.action_bounds or ())]
    parts = {
        "training config": [*settings, getattr(inner, "playhead_activation", "")],
        "normaliser": statistics,
    }
    texts = {name: repr([np.asarray(each).tolist() for each in values]) for name, values in parts.items()}
    digests = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts.items()}
    if hasattr(inner, "weights_digest"):
        digests["external data"] = inner.weights_digest()
    return digests


def _covers(normaliser: Normaliser, info: SceneInfo) -> bool:
    """Whether a normaliser is for just the numbers of one of the scene's observations."""
    return normaliser.mean.shape == (math.prod(info.observation_space.shape or (0,)),)


def _training_facts(
    of_critic: Mapping[str, Any], normaliser: Normaliser | None, wrappers: Wrappers, info: SceneInfo
) -> dict[str, Any]:
    """Adds what its normaliser and wrappers say to what a file says of its critic, as fields of `TrainingFacts`."""
    facts = dict(of_critic)
    if "discount" in facts:
        facts["discount"] **= 1 / wrappers.hold_steps
    if normaliser is not None:
        if _covers(normaliser, info):
            facts |= {"observation_mean": normaliser.mean, "observation_std": normaliser.std}
        if normaliser.reward_scale is not None:
            facts |= {"reward_scale": normaliser.reward_scale, "reward_clip": normaliser.reward_clip}
    return facts


def _among_its_files(path: Path) -> Path:
    """A link, such as latest.zip, stands for its target if that lies with a training's files."""
    real = real_path(path)
    is_link = real != located(path)
    if is_link and (_zoo_around(real) or any(map(recorded_in, real.parents[:2])) or _lies_with_a_normaliser(real)):
        return real
    return located(path) if ".." in path.parts else path


def _lies_with_a_normaliser(path: Path) -> bool:
    return bool(normalisers_near(path)) or any(path.parent.glob("*_vecnormalize_*_steps.pkl"))


def _zoo_around(path: Path) -> Zoo | None:
    return next(filter(None, map(zoo_of, path.absolute().parents[:2])), None)


def _load_checkpoint(
    path: Path, info: SceneInfo, zoo: Zoo | None, wrappers: Wrappers, overrides: Overrides, caveats: list[Caveat]
) -> tuple[Any, Normaliser | None, Wrappers]:
    with explaining_damage(path):
        model = SavedModel.read(path) if path.suffix.lower() == ".zip" else None
        if model is None:
            network = read_state_dict(path, is_raw=overrides.chooses_normaliser)
        else:
            network = _network_without_library(model, wrappers.inside(info))
        check_fit(path, network, wrappers.inside(info))
        normaliser, observations = network.normaliser, info.observation_space
        if model and not overrides.chooses_normaliser and isinstance(observations, spaces.Box):
            normaliser, more = normaliser_of(model, observations, zoo, overrides)
            caveats += more
        wrappers = _with_actions(path, network.bounds, info, wrappers, overrides)
        inner: Any = policy_of(
            path, network, wrappers.inside(info), is_deterministic=overrides.is_deterministic is not False
        )
        inner.playhead_training = model.critic_facts() if model else {}
        inner.playhead_activation = network.actor.activation  # OmniSafe keeps it in its config.
    return inner, normaliser, wrappers


def _network_without_library(model: SavedModel, info: SceneInfo) -> Network:
    """Reads a zip's network as data. If only the library could play it, the refusal says how to ask for that."""
    try:
        network = network_of(model)
    except InputError as error:
        raise InputError(str(error).replace(WAY_OUT, library_remedy())) from None
    observations, takes = info.observation_space, network.actor.input_size
    size = math.prod(observations.shape) if isinstance(observations, spaces.Box) else takes
    if takes > size and takes % size == 0:
        raise InputError(
            f"{model.path} takes {takes} numbers, but {info.spec.address} offers {size}. It was trained on another "
            f"task, or behind a VecFrameStack of {takes // size}. With a stack, {library_remedy()}"
        )
    return network


def _load_with_library(
    guest: Remote,
    path: Path,
    info: SceneInfo,
    zoo: Zoo | None,
    wrappers: Wrappers,
    overrides: Overrides,
    caveats: list[Caveat],
) -> tuple[Any, Normaliser | None, Wrappers]:
    with explaining_damage(path):
        model = SavedModel.read(path)
    samples = overrides.is_deterministic is False
    inner: Any = LibraryPolicy(path, guest, info, samples=samples, keeps_memory=overrides.keeps_memory)
    inner.playhead_training = model.critic_facts()
    caveats += inner.caveats
    normaliser = None
    if not overrides.chooses_normaliser:
        with explaining_damage(path):
            normaliser, more = find_normaliser(model, inner.layout, zoo, overrides)
        caveats += more
    unstacked = dataclasses.replace(wrappers, stack_size=1)  # The policy stacks for itself.
    return inner, normaliser, _with_actions(path, inner.action_bounds, info, unstacked, overrides)


def _load_onnx(
    path: Path, info: SceneInfo, zoo: Zoo | None, wrappers: Wrappers, overrides: Overrides, caveats: list[Caveat]
) -> tuple[Any, Normaliser | None, Wrappers]:
    from .onnx.omissions import check_normalised, source_action_bounds
    from .onnx.policy import OnnxPolicy

    wrappers = _with_actions(path, source_action_bounds(path, info), info, wrappers, overrides)
    is_deterministic, keeps_memory = bool(overrides.is_deterministic), overrides.keeps_memory
    inner = OnnxPolicy(path, wrappers.inside(info), is_deterministic=is_deterministic, keeps_memory=keeps_memory)
    if not overrides.chooses_normaliser and not inner.is_complete:
        note = check_normalised(path, inner.graph, info, zoo)
        inner.playhead_warning = f"{note} {inner.playhead_warning}".strip()
    return inner, None, wrappers


def _with_actions(
    path: Path, bounds: tuple[Any, Any] | None, info: SceneInfo, wrappers: Wrappers, overrides: Overrides
) -> Wrappers:
    """`bounds` are those of the actions in training, if the file has them. They must be the scene's, or be rescaled."""
    if overrides.actions == "rescale":
        text = f"The actions of {path.name} are rescaled to the scene's, as actions=rescale asks."
        caveats = (*wrappers.caveats, Caveat("actions rescaled", text))
        return dataclasses.replace(wrappers, action_bounds=bounds or _UNIT_BOUNDS, caveats=caveats)
    if overrides.actions == "unchanged":
        text = f"The actions of {path.name} are not rescaled to the scene's, as actions=unchanged asks."
        caveats = (*wrappers.caveats, Caveat("actions not rescaled", text))
        return dataclasses.replace(wrappers, action_bounds=None, caveats=caveats)
    space = wrappers.inside(info).action_space
    if bounds is None or not isinstance(space, spaces.Box):
        return wrappers
    if not np.allclose([bound.ravel() for bound in bounds], [space.low.ravel(), space.high.ravel()]):
        own, scenes = (" to ".join(map(_shown, each)) for each in (bounds, (space.low, space.high)))
        raise InputError(
            f"{path} was trained on actions from {own}, but {info.spec.address} takes them from {scenes}. Check that "
            "this is its robot. If it was trained behind RescaleAction, add ,actions=rescale to the agent. With "
            ",actions=unchanged they are played as they are."
        )
    return wrappers


def _shown(bound: Any) -> str:
    return "[" + ", ".join(f"{each:g}" for each in np.ravel(bound)[:12]) + "]"


def _chosen_normaliser(checkpoint: Path, path: Path) -> Normaliser | None:
    if (statistics := read_statistics(path)) is None:
        return None
    if checkpoint.suffix.lower() == ".cleanrl_model" and math.isinf(statistics.clip):
        statistics = dataclasses.replace(statistics, clip=_CLEANRL_CLIP)  # Its script clips in a wrapper of its own.
    return statistics.normaliser
