"""Turning what `--agent` takes into an agent in this process: a built-in name, `module:callable`, or a file."""

import copy
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import registry
from ..core.address import SceneSpec, check_option_names, split_options
from ..core.errors import InputError, unknown
from ..core.scene import Scene
from ..core.simulator import AgentEntry, Simulator
from ..core.system.confinement import require_leave
from ..core.system.files import missing_error
from .contract import Agent, AgentError, PolicyImportError
from .guest.blame import describe_error, policy_traceback
from .guest.calling import Caller
from .guest.importing import RefusedError, import_policy, instance_of

AGENT_FILE_SUFFIXES = (".onnx", ".npz", ".zip", ".pt", ".pth", ".cleanrl_model")
_PICKLED_SUFFIXES = (".pkl", ".pickle", ".ckpt", ".joblib")
_OTHER_WAYS = "You can also give a checkpoint, an .onnx file or module:callable."


class _SpaceSampler:
    def __init__(self, scene: Scene) -> None:
        self._space = copy.deepcopy(scene.describe().action_space)

    def reset(self, seed: int) -> None:
        self._space.seed(seed)

    def __call__(self, observation: Any) -> Any:
        return self._space.sample()


def simulator_agents(simulator: Simulator) -> list[AgentEntry]:
    """A simulator's built-in agents, `random` among them."""
    entries = list(simulator.agents())
    if all(entry.name != "random" for entry in entries):
        entries.insert(0, AgentEntry("random", "Takes uniformly random actions.", _SpaceSampler))
    return entries


def agent_entries(spec: SceneSpec) -> list[AgentEntry]:
    """The built-in agents that can play a scene."""
    return [entry for entry in simulator_agents(registry.simulator(spec.simulator)) if entry.suits(spec)]


def default_agent(spec: SceneSpec) -> str:
    """Who plays a scene when the user names nobody."""
    wanted = registry.simulator(spec.simulator).default_agent
    return wanted if is_built_in(wanted, spec) else "random"


def is_built_in(name: str, spec: SceneSpec) -> bool:
    return any(entry.name == name for entry in agent_entries(spec))


def split_agent(name: str) -> tuple[str, dict[str, Any]]:
    """An agent's file or callable, and its options."""
    return (name, {}) if registry.is_file(name) else split_options(name)


def callable_of(name: str) -> tuple[str, str] | None:
    """The module and the attribute, if `name`, without its options, is of the form `module:callable`."""
    module, _, attribute = name.rpartition(":")
    is_drive = sys.platform == "win32" and len(module) == 1
    is_callable = module and all(part.isidentifier() for part in attribute.split("."))
    return (module, attribute) if is_callable and not is_drive and not registry.is_file(name) else None


def load_agent(agent: Any, scene: Scene) -> Agent:
    """An agent for `scene`, from a name as `--agent` takes it, or from a callable or a class."""
    if isinstance(agent, Agent):
        return agent
    is_named = isinstance(agent, str | Path)
    name = str(agent) if is_named else getattr(agent, "__name__", type(agent).__name__)
    try:
        policy = load_policy(name, scene) if is_named else instance_of(agent, name, {})
    except RefusedError as error:
        raise PolicyImportError(*error.args) from error.__cause__
    return Agent(name, _asking(name, Caller(policy)), scene)


def _asking(name: str, caller: Caller) -> Callable[..., Any]:
    def ask(method: str, *arguments: Any) -> Any:
        try:
            return getattr(caller, method)(*arguments)
        except (Exception, SystemExit) as error:
            raise AgentError(f"The agent {name} raised {describe_error(error)}", policy_traceback(error)) from error

    return ask


def load_policy(name: str, scene: Scene) -> Any:
    """The object that `name` stands for, with whichever of the contract's optional methods it has."""
    spec = scene.describe().spec
    entries = {entry.name: entry for entry in agent_entries(spec)}
    if name in entries:
        return entries[name].make(scene)
    target, options = split_agent(name)
    if found := callable_of(target):
        require_leave(f"the agent {name}")
        return import_policy(*found, options)
    path = Path(target).expanduser()
    suffix = path.suffix.lower()
    if os.path.isdir(target):  # noqa: PTH112 (it never raises)
        raise InputError(f"{path} is a folder. Name one of its checkpoints; `playhead inspect {path}` lists them.")
    if suffix in _PICKLED_SUFFIXES:
        raise InputError(
            f"{path} is never opened, since loading a {suffix} file can run code. Wrap it in a few lines of your own, "
            "as examples/03_wrap_stable_baselines3.py does, and give --agent module:callable."
        )
    if suffix in AGENT_FILE_SUFFIXES:
        return _load_file(path, options, scene)
    if suffix == ".py":
        raise InputError(f"{name} names no callable. Add its name, as in {name}:policy.")
    if any(entry.name == name for entry in simulator_agents(registry.simulator(spec.simulator))):
        raise InputError(f"The agent {name!r} cannot play {spec.address}. Choose from: {', '.join(entries)}.")
    raise unknown("agent", name, entries, hint=_OTHER_WAYS)


def _load_file(path: Path, options: dict[str, Any], scene: Scene) -> Any:
    if not registry.is_file(str(path)):
        raise missing_error(path)
    if "python" in options:
        raise InputError(f"{path} cannot play in another Python here. Use `playhead run` or `playhead eval`.")
    if path.suffix.lower() != ".npz":
        from .files import load_file

        return load_file(path, options, scene.describe())
    from .trained import load_trained

    check_option_names(options, ())
    return load_trained(path, scene)
