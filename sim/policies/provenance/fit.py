"""Whether a scene is the task that a policy was trained on."""

import dataclasses
import re
from pathlib import Path

from ... import registry
from ...core.address import SceneSpec, join_options, shared_address, split_options
from ...core.errors import InputError
from ...core.simulator import Simulator
from .overrides import Caveat
from .task import TrainedOn

_OVERRIDE = "add ,task=any to the agent to play it here all the same"


def check_task(path: Path, task: TrainedOn, spec: SceneSpec, *, is_overridden: bool) -> list[Caveat]:
    """The ways in which a scene is not, or may not be, what a policy was trained on.

    Raises:
        InputError: It is another robot or family, or it lacks an option that the training had.
    """
    labels = _differing(path, task, spec, is_overridden=is_overridden)
    caveats = [Caveat(label, f"{path.name} was {label}. Here it plays {spec.address}.") for label in labels]
    environment = registry.simulator(spec.simulator).environment(spec)
    if task.doubt and not labels and environment and not environment[1]:
        text = f"The training of {path.name} {task.doubt}. Here it plays {spec.address} as Gymnasium makes it."
        caveats.append(Caveat("perhaps trained on another model", text))
    return caveats


def _differing(path: Path, task: TrainedOn, spec: SceneSpec, *, is_overridden: bool) -> list[str]:
    """The labels of a run in a scene that is known to differ from the training's. It raises as `check_task` does."""
    simulator = registry.simulator(spec.simulator)
    environment = simulator.environment(spec)
    if not task or (not task.address and environment and task.env_id.endswith(environment[0])):
        return []
    said = f"{path} was trained on"
    if not task.address:
        if type(simulator).environment is Simulator.environment and not registry.address_of(task.env_id):
            return []  # An add-on that does not give its ids.
        if task.is_hosted and environment is None and simulator.code_of(spec):  # The user's factory may make it.
            is_same_id = task.env_id.rpartition("-v")[0] == simulator.body_of(spec)
            return [] if is_same_id else [f"trained on {task.env_id}"]
        if is_overridden:
            return [f"trained on another task, {task.env_id}"]
        raise InputError(
            f"{said} {task.problem or task.env_id}, as {task.source} says. It would misread {spec.address}. If that "
            f"is the same task under another name, {_OVERRIDE}."
        )
    own = registry.resolve(task.address)
    if own.simulator != spec.simulator and environment and _is_original_of(environment[0], own):
        if task.env_id != environment[0]:
            return [f"trained on {_shown(own)}"]
        own = registry.resolve(join_options(split_options(spec.address)[0], task.options))
        task = dataclasses.replace(task, address=own.address, is_hosted=True)
    is_foreign = own.simulator != spec.simulator or len({simulator.body_of(own), simulator.body_of(spec)} - {""}) > 1
    differences = [] if is_foreign else _differences(own, spec, is_complete=task.is_stated)
    lacks_options = bool(differences) and _lacks_options(task, own, spec)
    if (is_foreign or lacks_options) and not is_overridden:
        how = "whose observations and actions mean other things" if is_foreign else "with options that this scene lacks"
        witness = "you have said" if task.is_stated else f"{task.source} says"
        raise InputError(
            f"{said} {task.env_id}, {how}, as {witness}. Play it on {task.address}, not on {spec.address}, "
            f"or {_OVERRIDE}."
        )
    return [f"trained on {_shown(own)}"] if is_foreign or differences else []


def _is_original_of(env_id: str, own: SceneSpec) -> bool:
    """Whether an id names the environment that a scene of ours was rebuilt from."""
    return split_options(registry.address_of(env_id))[0] == split_options(own.address)[0]


def _lacks_options(task: TrainedOn, own: SceneSpec, spec: SceneSpec) -> bool:
    """Whether the files give an option, beyond defaults and what the id implies, that the scene does not set."""
    plain = registry.resolve(split_options(task.address)[0] if task.is_hosted else registry.address_of(task.env_id))
    trained, implied, played = map(registry.simulator(spec.simulator).environment, (own, plain, spec))
    if played is None or own.setup_json == plain.setup_json:
        return False
    if trained is None or implied is None:
        return not played[1]
    if not played[1]:
        return bool(trained[1]) or not task.is_hosted
    return any(key not in played[1] and implied[1].get(key) != value for key, value in trained[1].items())


def _differences(own: SceneSpec, spec: SceneSpec, *, is_complete: bool = False) -> list[str]:
    """The keywords in which two scenes differ, after "id" if that does. Two files that hold the same are alike.

    Args:
        is_complete: Whether `own` has all of its keywords. Files seldom hold all, so the others may have been `spec`'s.
    """
    simulator = registry.simulator(spec.simulator)
    trained, played = simulator.environment(own), simulator.environment(spec)
    if trained is None or played is None:
        return ["rules"] if played and own.setup_json != spec.setup_json else []
    own_values, values = trained[1] | dict(simulator.file_digests(own)), played[1] | dict(simulator.file_digests(spec))
    compared = own_values | values if is_complete else own_values
    keys = [key for key in compared if own_values.get(key) != values.get(key)]
    return keys if trained[0] == played[0] else ["id", *keys]


def _shown(spec: SceneSpec) -> str:
    """An address for a label, which holds no folder and stays short."""
    name, options = split_options(spec.address)
    name = Path(name).name if registry.is_file(name) else shared_address(name, spec.simulator)
    options = {key: Path(value).name if registry.is_file(str(value)) else value for key, value in options.items()}
    options.pop("python", None)
    is_short = {key: not re.search(r"[/\\]|.{25}", str(value)) for key, value in options.items()}
    return join_options(name, {key: value if is_short[key] else "…" for key, value in options.items()})


def with_trained_options(task: TrainedOn, spec: SceneSpec) -> SceneSpec | None:
    """If `spec` is that task, it with its own options, and the training's where it has none. Else None."""
    if not task.address:
        return None
    own, simulator = registry.resolve(task.address), registry.simulator(spec.simulator)
    if own.simulator != spec.simulator or "id" in (missing := _differences(own, spec)):
        return None
    if task.is_hosted and (simulator.environment(spec) is None or simulator.environment(own) is None):
        return None  # Nothing shows that a factory makes the same task.
    if not missing or simulator.environment(spec) is None:
        return spec
    if not (simulator.environment(spec) or ("", {}))[1]:
        return own
    name, options = split_options(spec.address)
    try:
        return registry.resolve(join_options(name, split_options(own.address)[1] | options))
    except InputError:  # The two sets of options do not go together.
        return spec
