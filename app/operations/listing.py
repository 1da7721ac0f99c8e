"""Listing the scenes and the built-in agents."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from ...sim import registry
from ...sim.core.progress import Work
from ...sim.core.simulator import SceneEntry
from ...sim.core.system.files import read_error
from ...sim.policies.loading import simulator_agents
from .calling import InputPath, operation
from .encoding import Mark


@dataclass(frozen=True, kw_only=True)
class ListRequest:
    """Which scenes to list.

    Attributes:
        word: Only scenes with this in their address or title. A Gymnasium id stands for its address.
        folder: A folder whose files to list too.
    """

    word: str = ""
    folder: InputPath | None = None


@dataclass(frozen=True, kw_only=True)
class ListedScene:
    """A scene, with the name of its simulator."""

    kind: Literal["scene"] = "scene"
    simulator: str
    entry: Annotated[SceneEntry, Mark.INLINE]


@dataclass(frozen=True, kw_only=True)
class ListedAgent:
    """A built-in agent, with the name of the simulator that it plays."""

    kind: Literal["agent"] = "agent"
    simulator: str
    agent: str
    description: str


@dataclass(frozen=True, kw_only=True)
class MissingDownload:
    """Scenes that are not installed, and the command that gets them."""

    title: str
    command: str


@dataclass(frozen=True, kw_only=True)
class Listing:
    """The scenes that match, the agents of their simulators, and the scenes that could not be looked through.

    Attributes:
        files: What the folder holds, apart from hidden files. A folder's name ends in a slash.
        simulators: What each one is, by its name.
    """

    files: Annotated[tuple[str, ...], Mark.OPTIONAL]
    simulators: Mapping[str, str]
    scenes: tuple[ListedScene, ...]
    agents: tuple[ListedAgent, ...]
    missing: tuple[MissingDownload, ...]


@operation
def list_scenes(request: ListRequest) -> Work[Listing]:
    """Lists the scenes on this machine and the built-in agents that play them."""
    yield from ()  # It is too quick to report progress.
    word = request.word
    if registry.is_env_id(word):
        word = registry.as_address(word).partition(",")[0]
    scenes, agents, missing = [], [], []
    for name, simulator in registry.simulators().items():
        found = [entry for entry in simulator.catalogue() if word.lower() in f"{entry.address} {entry.title}".lower()]
        scenes += [ListedScene(simulator=name, entry=entry) for entry in found]
        if found:
            for agent in simulator_agents(simulator):
                agents.append(ListedAgent(simulator=name, agent=agent.name, description=agent.description))
        download = simulator.download()
        if download is not None and not download.is_installed():
            missing.append(MissingDownload(title=download.title, command=download.command))
    return Listing(
        files=() if request.folder is None else _names_in(request.folder),
        simulators={name: simulator.description for name, simulator in registry.simulators().items()},
        scenes=tuple(scenes),
        agents=tuple(agents),
        missing=tuple(missing),
    )


def _names_in(folder: Path) -> tuple[str, ...]:
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith((".", "__pycache__"))]
    except OSError as error:
        raise read_error(folder, error) from error
    return tuple(sorted(f"{path.as_posix()}/" if os.path.isdir(path) else path.as_posix() for path in paths))  # noqa: PTH112
