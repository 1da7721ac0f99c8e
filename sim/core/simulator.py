"""A simulator: what the registry knows of a family of scenes."""

import abc
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from .address import SceneSpec, join_options, split_options
from .learning import Curve, EvalRequest, Score, TrainRequest
from .originals import Original
from .progress import Work
from .run import Run
from .scene import Scene
from .sources import Source


@dataclass(frozen=True)
class SceneEntry:
    """One scene in the library.

    Attributes:
        collection: Where it comes from: "Built in", "Official" or "Yours".
        family: Scenes of one family are variants of one idea, such as a PHYRE template.
        tags: Words to filter by, such as "one ball".
        solve_rate: The share of random valid actions that solve it, where that has been measured.
        preview_steps: For a scene that starts out empty: how many steps the default agent plays for its thumbnail.
    """

    address: str
    title: str
    description: str = ""
    collection: str = "Built in"
    family: str = ""
    tags: tuple[str, ...] = ()
    solve_rate: float | None = None
    preview_steps: int = 0


@dataclass(frozen=True)
class AgentEntry:
    """A built-in agent. `make` gives a callable under the agent contract; it must not disturb the scene's state."""

    name: str
    description: str
    make: Callable[[Scene], Any]
    suits: Callable[[SceneSpec], bool] = lambda spec: True


@dataclass(frozen=True)
class Download:
    """Scenes that must be fetched first. `install` is a module-level function, so that a job can run it."""

    title: str
    description: str
    command: str  # What installs them from a terminal.
    is_installed: Callable[[], bool]
    install: Callable[[], Work[Any]]


@dataclass(frozen=True)
class Preparation:
    """Slow work that a scene needs once on each machine, such as compiling. The scene does it itself if nobody has.

    `work` is a module-level function, so that a job can run it. Once it `is_done`, it only loads what it made.
    """

    title: str
    is_done: Callable[[], bool]
    work: Callable[[], Work[None]]


@dataclass(frozen=True)
class ScenePacks:
    """JSON files that each hold several scenes.

    `unpack` adds a file's scenes to the user's own, and returns their files. It is a module-level function, so that
    a job can run it.
    """

    format: str
    unpack: Callable[[Path], Work[list[Path]]]


@dataclass(frozen=True)
class SceneFiles:
    """JSON files that each hold a scene. `resolve` takes a file's path, its parsed text and the address's options."""

    format: str  # Their `format` key.
    resolve: Callable[[Path, Mapping[str, Any], Mapping[str, Any]], SceneSpec]
    packs: ScenePacks | None = None


@dataclass(frozen=True)
class Importer:
    """A simulator's reader of other people's files.

    Attributes:
        hint: What it needs of a file, for the message about one that no simulator recognises.
        recognises: Whether a file is meant for this simulator, even if it turns out to be faulty.
        curve: From a file's name and its JSON, the scores that the original package wrote, or else None.
    """

    hint: str
    recognises: Callable[[Source], bool]
    runs: Callable[[Source], Iterator[Run]]
    curve: Callable[[str, Mapping[str, Any]], Curve | None] = lambda name, document: None


@dataclass(frozen=True)
class Benchmarks:
    """Fixed sets of tasks for `playhead eval`.

    Attributes:
        evaluate: Each `Progress.partial` is a list of the runs just played, or None.
        score: Reads a curve that `evaluate` or the importer made. None for any other.
        compare: Why its own scores among some curves are not like for like, or "".
        folds: How many folds each setup has.
        addresses: Lists the scenes on which a setup's first fold is scored.
    """

    names: Sequence[str]
    evaluate: Callable[[EvalRequest], Work[Curve]]
    score: Callable[[Curve], Score | None] = lambda curve: None
    compare: Callable[[Sequence[Curve]], str] = lambda curves: ""
    folds: int = 1
    addresses: Callable[[str], Sequence[str]] = lambda setup: ()


@dataclass(frozen=True)
class Learners:
    """The agents that `playhead train` can train for a simulator.

    Attributes:
        train: Returns the agent's file. Each `Progress.partial` is the `Curve` so far, or None.
        load: The policy in such a file.
    """

    names: Sequence[str]
    train: Callable[[TrainRequest], Work[Path]]
    load: Callable[[Path, Scene], Any]


class Follower(Protocol):
    """Makes runs of the episodes that somebody else plays in an environment, without changing them."""

    step_count: int  # Of the present episode.

    def reset(self, call: Callable[[], Any], seed: Any = None, options: Any = None) -> Any:
        """Gives what `call` does, which resets the environment with this seed and these options."""

    def step(self, call: Callable[[Any], Any], action: Any) -> Any:
        """Gives what `call` does, which steps the environment with this action."""

    def end_episode(self) -> None:
        """Hands over the present episode as far as it has got."""


Restarter = Callable[[], tuple[Any, dict[str, Any]]]  # It gives what an environment's `reset` does.


class Simulator(abc.ABC):
    """A family of scenes: it lists them, turns their addresses into specs, and builds them.

    Three methods are required. Each of the others gives an optional part, or None.

    Making a simulator is cheap: heavy libraries are imported when a scene is built or a part is asked for.
    """

    name: str  # The part of an address before the slash.
    title: str
    description: str = ""
    default_agent: str = "best"  # Plays when the user names no agent. Where there is none of this name, `random` does.
    kit: str | None = None  # "module:NAME" of its `playhead.app.plugin.Kit`. Only the window imports it.

    @abc.abstractmethod
    def catalogue(self) -> Sequence[SceneEntry]:
        """Every scene on this machine, in the library's order."""

    @abc.abstractmethod
    def resolve(self, name: str, options: Mapping[str, Any]) -> SceneSpec | None:
        """The spec that `<simulator>/<name>,<options>` names, or None for an unknown name."""

    @abc.abstractmethod
    def build(self, spec: SceneSpec) -> Scene:
        """Makes a new scene from a spec. That may come from a damaged file, so check it."""

    def agents(self) -> Sequence[AgentEntry]:
        """Built-in agents. A simulator that lists no `random` gets one that samples the action space."""
        return ()

    def environment(self, spec: SceneSpec) -> tuple[str, dict[str, Any], dict[str, Any]] | None:
        """The Gymnasium id, keywords and reset options that play a spec, or None if there are none."""
        return None

    def address_of(self, env_id: str) -> str:
        """The scene that plays an environment named in a trainer's files, or "" if it is not this simulator's."""
        return ""

    def hosted_address_of(self, env_id: str) -> str:
        """The scene that runs the environment of an id itself, or "". It is asked if no `address_of` knows the id."""
        return ""

    def model_option(self, spec: SceneSpec) -> str:
        """The option that gives a scene a MuJoCo model of the user's own, or "" if it has none."""
        return ""

    def file_digests(self, spec: SceneSpec) -> Mapping[str, str]:
        """For each of the environment's keywords that names a file, a hash of what the file held."""
        return {}

    def absolute_address(self, spec: SceneSpec) -> tuple[str, bool]:
        """A spec's address with absolute paths, and whether its code still depends on the current folder."""
        return spec.address, False

    def with_keywords(self, address: str, keywords: Mapping[str, Any]) -> str:
        """The address that plays the environment of `address` when that is made with `keywords`."""
        name, options = split_options(address)
        return join_options(name, options | dict(keywords))

    def code_of(self, spec: SceneSpec) -> str:
        """In words, all the code beyond the simulator's own that playing a spec runs, or "" if there is none.

        A scene with any calls `trust.require` with this text before it starts that code.
        """
        return ""

    def body_of(self, spec: SceneSpec) -> str:
        """The name of what a policy controls, such as a robot.

        A policy trained on another is refused, even if it fits.
        """
        return ""

    def preparation(self, spec: SceneSpec) -> Preparation | None:
        """The slow work that the window gets done, with progress, before it shows this scene. None if there is none."""
        return None

    def download(self) -> Download | None:
        """Its scenes that must be fetched first, or None."""
        return None

    def scene_files(self) -> SceneFiles | None:
        """Its format of files that each hold a scene, or None."""
        return None

    def importer(self) -> Importer | None:
        """Its reader of other people's files, or None."""
        return None

    def follower(self, env: Any, take: Callable[[Run], object], every: int) -> Follower | None:
        """What hands every n-th episode of somebody's environment to `take`, or None if it cannot show that one."""
        return None

    def restarter(self, env: Any, run: Run) -> Restarter | None:
        """What takes somebody's environment to a run's last frame, or None if this simulator hosts none."""
        return None

    def original(self, spec: SceneSpec) -> Original | None:
        """The real package that a scene was rebuilt from, if its runs can be played again there. Else None."""
        return None

    def benchmarks(self) -> Benchmarks | None:
        """Its fixed sets of tasks for `playhead eval`, or None."""
        return None

    def training(self) -> Learners | None:
        """Its learners for `playhead train`, or None."""
        return None
