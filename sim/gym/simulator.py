"""Hosted Gymnasium environments in the registry."""

import copy
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium

from ..core.address import SceneSpec, join_options, split_options
from ..core.run import Run
from ..core.scene import Scene
from ..core.simulator import AgentEntry, Follower, Importer, Restarter, SceneEntry, Simulator
from ..core.sources import ArraySource
from .catalogue import gymnasiums_entries
from .facts import SIMULATOR_NAME, GymSetup, setup_of
from .guest.making import package_of
from .guest.taping import EPISODE_FORMAT
from .interpreters import remembered_python, with_remembered_python
from .source import Source, source_of, with_absolute_module

MODEL_OPTION = "xml_file"
_ID = re.compile(r"(?:[\w.]+:)?[\w./-]+-v[0-9]+")
_VERSION = re.compile(r"(?:Gymnasium)?(?:-v[0-9]+)?$")


class _RandomAgent:
    """Samples the environment's own action space, as `env.action_space.sample()` does once that has the seed."""

    def __init__(self, scene: Scene) -> None:
        from .scene import GymScene
        from .spaces import space_of

        assert isinstance(scene, GymScene)
        self._space = space_of(scene.facts.action_space)

    def reset(self, seed: int) -> None:
        self._space.seed(seed)

    def snapshot(self) -> Any:
        return copy.deepcopy(self._space)

    def restore(self, snapshot: Any) -> None:
        self._space = copy.deepcopy(snapshot)

    def __call__(self, observation: Any) -> tuple[Any, None]:
        return self._space.sample(), None  # Or a Tuple's two parts could pass for an action and its extras.


class GymSimulator(Simulator):
    name = SIMULATOR_NAME
    title = "Gymnasium"
    description = "Any Gymnasium environment, as it is: gym/ID, gym/MODULE:ID or gym/MODULE:FACTORY."
    kit = "playhead.app.scenes.gym:KIT"

    def catalogue(self) -> Sequence[SceneEntry]:
        return gymnasiums_entries()

    def resolve(self, name: str, options: Mapping[str, Any]) -> SceneSpec:
        source = with_remembered_python(source_of(name, options))
        return GymSetup(source).spec(join_options(f"{self.name}/{name}", options))

    def build(self, spec: SceneSpec) -> Scene:
        from .scene import GymScene

        return GymScene(spec)

    def agents(self) -> Sequence[AgentEntry]:
        return (AgentEntry("random", "Takes uniformly random actions.", _RandomAgent),)

    def importer(self) -> Importer:
        return Importer("", _is_recorded_episode, _import_runs)

    def follower(self, env: Any, take: Callable[[Run], object], every: int) -> Follower:
        from .recorded import follow

        return follow(env, take, every)

    def restarter(self, env: Any, run: Run) -> Restarter:
        from .restarting import restarter

        return restarter(env, run)

    def code_of(self, spec: SceneSpec) -> str:
        return setup_of(spec).source.code

    def environment(self, spec: SceneSpec) -> tuple[str, dict[str, Any], dict[str, Any]] | None:
        """A factory's environment has none, since only the factory knows how it is wrapped."""
        source = setup_of(spec).source
        return None if source.is_factory else (source.name, dict(source.keywords), {})

    def hosted_address_of(self, env_id: str) -> str:
        """An id that only the user's own script registers has none, since nothing says which module that is."""
        if not _ID.fullmatch(env_id):
            return ""
        is_known = ":" in env_id or Source(env_id).is_gymnasiums_own or package_of(env_id) or remembered_python(env_id)
        return f"{self.name}/{env_id}" if is_known else ""

    def body_of(self, spec: SceneSpec) -> str:
        """The id without its version. A factory has that of what it wraps, once that is known."""
        setup = setup_of(spec)
        if not setup.source.is_factory:
            return _VERSION.sub("", setup.source.name)
        return _VERSION.sub("", setup.facts.env_id) if setup.facts else ""

    def model_option(self, spec: SceneSpec) -> str:
        target = setup_of(spec).source.target
        entry_point = getattr(gymnasium.registry.get(target), "entry_point", "")
        is_mujoco = isinstance(entry_point, str) and entry_point.startswith("gymnasium.envs.mujoco.")
        takes_model = is_mujoco and (target == "Ant-v4" or not target.endswith("-v4"))
        return MODEL_OPTION if takes_model else ""

    def file_digests(self, spec: SceneSpec) -> Mapping[str, str]:
        return setup_of(spec).source.file_digests

    def absolute_address(self, spec: SceneSpec) -> tuple[str, bool]:
        source, options = setup_of(spec).source, split_options(spec.address)[1]
        for key in source.file_digests:
            options[key] = str(Path(options[key]).expanduser().resolve())
        if "python" in options:
            options["python"] = source.python
        target = with_absolute_module(source.target)
        module = target.rpartition(":")[0]
        return join_options(f"{self.name}/{target}", options), bool(module) and not Path(module).is_absolute()


def _is_recorded_episode(source: object) -> bool:
    return isinstance(source, ArraySource) and source.meta.get("format") == EPISODE_FORMAT


def _import_runs(source: object) -> Iterator[Run]:
    from .recorded import import_runs

    return import_runs(source) if isinstance(source, ArraySource) else iter(())


SIMULATOR = GymSimulator()
