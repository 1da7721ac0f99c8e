"""The one host of policies, for commands and the window alike. Users' code plays behind a pipe, with a timeout."""

import contextlib
import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import registry
from ..core.address import SceneSpec, check_number
from ..core.errors import InputError
from ..core.limits import DEFAULT_TIMEOUT_S
from ..core.scene import Scene
from ..core.system import confinement
from ..core.system.files import missing_error
from ..core.system.named_files import note_agent
from .contract import Agent
from .guest.calling import Caller
from .loading import callable_of, is_built_in, load_agent, load_policy, split_agent
from .remote import Remote, interpreter_of


@dataclass(frozen=True)
class PolicySpec:
    """A policy by name, so that any process can open it.

    Attributes:
        name: As `--agent` takes it, with its options.
        timeout_s: For one call to a user's policy; 0 is no limit. Built-in agents search for as long as they need.
    """

    name: str
    timeout_s: float = DEFAULT_TIMEOUT_S

    @classmethod
    def with_options(cls, name: str, options: Mapping[str, Any]) -> "PolicySpec":
        """With the timeout among the options of `playhead eval`."""
        return cls(name, check_number("The option timeout", options.get("timeout", DEFAULT_TIMEOUT_S), 0, 1e9))

    @property
    def is_users_code(self) -> bool:
        """Such a policy is the same object in every scene, and may carry things from one episode to the next."""
        return callable_of(split_agent(self.name)[0]) is not None

    @property
    def runs_code(self) -> bool:
        """Whether opening it runs code, the user's own or a zip's. A name in a file must never do that unasked."""
        return self.is_users_code or "python" in split_agent(self.name)[1]

    def is_remote(self, spec: SceneSpec) -> bool:
        """Whether it could hang or end its process: the user's own code, or an ONNX model with a loop."""
        if is_built_in(self.name, spec):
            return False
        target = split_agent(self.name)[0]
        path = Path(target).expanduser()
        if path.suffix.lower() == ".onnx" and registry.is_file(str(path)):
            from .onnx.graph import may_never_end

            return may_never_end(path)
        return callable_of(target) is not None


@contextlib.contextmanager
def open_policy(policy: PolicySpec | Any, scene: Scene) -> Iterator[Agent]:
    """Yields an agent for `scene`. A remote policy is imported afresh each time.

    Anything but a `PolicySpec` is what the Python API was handed, a name or a callable. It plays in this process,
    unless the name asks for another interpreter, and has no time limit.
    """
    spec = scene.describe().spec
    is_hosted = isinstance(policy, PolicySpec)
    if isinstance(policy, str | Path):
        policy = PolicySpec(str(policy), timeout_s=0)
    if not isinstance(policy, PolicySpec):
        yield load_agent(policy, scene)
        return
    note_agent(policy.name)
    target, options = split_agent(policy.name)
    found = callable_of(target)
    python = interpreter_of(options.pop("python")) if "python" in options else None
    if python and not found:
        with _open_with_library(policy, Path(target).expanduser(), options, python, scene) as agent:
            yield agent
        return
    if not python and not (is_hosted and policy.is_remote(spec)):
        yield load_agent(policy.name, scene)
        return
    is_file = found is None
    if found is None:
        found, options = (__name__, _FilePolicy.__name__), {"name": policy.name, **dataclasses.asdict(spec)}
    with contextlib.closing(Remote(policy.name, policy.timeout_s, python, is_our_code=is_file)) as remote:
        remote.load(*found, options)
        yield Agent(policy.name, remote, scene)


@contextlib.contextmanager
def _open_with_library(
    policy: PolicySpec, path: Path, options: Mapping[str, Any], python: str, scene: Scene
) -> Iterator[Agent]:
    """Yields the agent of a zip that Stable-Baselines3 loads in another interpreter."""
    from .files import load_file
    from .library.guests import borrow_guest

    if path.suffix.lower() != ".zip":
        raise InputError(
            f"python= runs your own code or a zip of Stable-Baselines3, and {path} names none. Leave it out, or give "
            "module:callable,python=PATH."
        )
    if not registry.is_file(str(path)):
        raise missing_error(path)
    with borrow_guest(policy.name, policy.timeout_s, python) as guest:
        caller = Caller(load_file(path, options, scene.describe(), guest))
        yield Agent(policy.name, lambda method, *arguments: getattr(caller, method)(*arguments), scene)


class _FilePolicy:
    """What a guest makes to play a file. It is a class, since the guest makes only those."""

    def __new__(cls, name: str, **spec: str) -> Any:
        confinement.enforce()
        return load_policy(name, registry.build(SceneSpec(**spec)))
