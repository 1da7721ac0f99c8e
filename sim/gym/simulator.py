"""Hosted Gymnasium environments in the registry."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.address import SceneSpec, join_options
from ..core.scene import Scene
from ..core.simulator import AgentEntry, SceneEntry, Simulator
from .catalogue import gymnasiums_entries
from .facts import SIMULATOR_NAME, GymSetup, setup_of
from .source import source_of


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
        return GymSetup(source_of(name, options)).spec(join_options(f"{self.name}/{name}", options))

    def build(self, spec: SceneSpec) -> Scene:
        from .scene import GymScene

        return GymScene(spec)

    def agents(self) -> Sequence[AgentEntry]:
        return (AgentEntry("random", "Takes uniformly random actions.", _RandomAgent),)

    def code_of(self, spec: SceneSpec) -> str:
        return setup_of(spec).source.code

    def environment(self, spec: SceneSpec) -> tuple[str, dict[str, Any], dict[str, Any]] | None:
        """A factory's environment has none, since only the factory knows how it is wrapped."""
        source = setup_of(spec).source
        return None if source.name.replace(".", "_").isidentifier() else (source.name, dict(source.keywords), {})


SIMULATOR = GymSimulator()
