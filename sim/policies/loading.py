"""Turning what `--agent` takes into an agent: a built-in name, `module:callable`, or a file."""

import copy
import functools
import hashlib
import importlib
import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import registry
from ..core.address import SceneSpec, check_option_names, split_options
from ..core.errors import InputError, unknown
from ..core.scene import Scene
from ..core.simulator import AgentEntry, Simulator
from .contract import Agent, describe_error, policy_traceback

AGENT_FILE_SUFFIXES = (".onnx", ".npz")
_PICKLED_SUFFIXES = (".zip", ".pt", ".pth", ".pkl", ".pickle", ".ckpt", ".joblib")
_OTHER_WAYS = "You can also give module:callable or an .onnx file."


class PolicyImportError(InputError):
    """The user's module or class failed as it loaded."""

    traceback = ""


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


def is_built_in(name: str, spec: SceneSpec) -> bool:
    return any(entry.name == name for entry in agent_entries(spec))


def load_agent(agent: Any, scene: Scene) -> Agent:
    """An agent for `scene`, from a name as `--agent` takes it, or from a callable or a class."""
    if isinstance(agent, Agent):
        return agent
    if isinstance(agent, str | Path):
        return Agent(str(agent), load_policy(str(agent), scene), scene)
    name = getattr(agent, "__name__", type(agent).__name__)
    return Agent(name, _instance(agent, name), scene)


def load_policy(name: str, scene: Scene) -> Any:
    """The object that `name` stands for, with whichever of the contract's optional methods it has."""
    spec = scene.describe().spec
    entries = {entry.name: entry for entry in agent_entries(spec)}
    if name in entries:
        return entries[name].make(scene)
    file_name, options = (name, {}) if registry.is_file(name) else split_options(name)
    path = Path(file_name).expanduser()
    suffix = path.suffix.lower()
    module, _, attribute = name.rpartition(":")
    names_callable = bool(module) and all(part.isidentifier() for part in attribute.split("."))
    if names_callable and not registry.is_file(file_name) and len(module) + (sys.platform != "win32") > 1:
        return _instance(_import_attribute(module, attribute), name)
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
        raise InputError(f"There is no file {path}. Check the path.")
    if path.suffix.lower() == ".onnx":
        from .onnx.policy import OnnxPolicy

        check_option_names(options, ("deterministic",))
        return OnnxPolicy(path, scene.describe(), is_deterministic=bool(options.get("deterministic")))
    from .trained import load_trained

    check_option_names(options, ())
    return load_trained(path, scene)


def _instance(found: Any, name: str) -> Any:
    if not isinstance(found, type):
        return found
    try:
        return found()
    except (Exception, SystemExit) as error:
        raise _import_error(f"Making {name} with no arguments", error) from error


def _import_attribute(module_name: str, attribute: str) -> Any:
    module = _import(module_name)
    try:
        return functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise unknown(f"callable in {module_name}:", attribute, own) from None


def _import(name: str) -> ModuleType:
    is_path = name.endswith(".py")
    path = Path(name).expanduser().resolve() if is_path else _shadowed_file(name)
    if is_path and not registry.is_file(str(path)):
        raise InputError(f"There is no file {name}. Check the path.")
    if not is_path and not all(name.split(".")):
        raise InputError(f"{name!r} is not a module's name. Give module:callable, or path/to/file.py:callable.")
    for folder in (Path.cwd(), *([path.parent] if path else [])):
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    # Cached bytecode is matched to its source by the second, so it could hide an edit from the next reload.
    wrote_no_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return _import_file(path) if path else importlib.import_module(name)
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise InputError(
                f"There is no module {name!r} in {Path.cwd()} or among the installed packages. "
                "Start from the folder that holds it, or give path/to/file.py:callable."
            ) from None
        raise _import_error(f"Importing {name}", error) from error
    finally:
        sys.dont_write_bytecode = wrote_no_bytecode


def _shadowed_file(name: str) -> Path | None:
    """The user's file, if a module of its name, such as `random`, has already been imported from elsewhere."""
    path = Path.cwd() / f"{name}.py"
    is_taken = name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path)
    return path if is_taken and path.is_file() else None


def _import_file(path: Path) -> ModuleType:
    name = f"_playhead_policy_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        loader = importlib.machinery.SourceFileLoader(name, str(path))
        module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader, origin=str(path)))
        module.__file__ = str(path)
        sys.modules[name] = module
        try:
            loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _import_error(what: str, error: BaseException) -> PolicyImportError:
    failure = PolicyImportError(f"{what} raised {describe_error(error)} Correct that and try again.")
    failure.traceback = policy_traceback(error)
    return failure
