"""A simulator: what the registry knows of a family of scenes."""

import abc
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .address import SceneSpec
from .errors import unknown
from .learning import Curve, EvalRequest, TrainRequest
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
        preview_steps: For a scene that starts out empty: how many steps `best` plays for its thumbnail.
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


class Simulator(abc.ABC):
    """Making one is cheap: heavy libraries are imported when a scene is built."""

    name: str  # The part of an address before the slash.
    title: str
    description: str = ""
    kit: str | None = None  # "module:NAME" of its `playhead.app.plugin.Kit`. Only the window imports it.
    file_format: str | None = None  # The `format` key of the JSON files that `resolve_file` reads.
    import_hint: str = ""  # What `import_runs` needs of a file, for the message about one that no simulator recognises.

    @abc.abstractmethod
    def catalogue(self) -> Sequence[SceneEntry]:
        """Every scene on this machine, in the library's order."""

    @abc.abstractmethod
    def resolve(self, name: str, options: Mapping[str, Any]) -> SceneSpec | None:
        """The set-up that `<simulator>/<name>,<options>` names, or None for an unknown name."""

    @abc.abstractmethod
    def build(self, spec: SceneSpec) -> Scene:
        """A new scene. The set-up may come from a damaged file, so check it."""

    def agents(self) -> Sequence[AgentEntry]:
        """Built-in agents. A simulator that lists no `random` gets one that samples the action space."""
        return ()

    def resolve_file(self, path: Path, document: Mapping[str, Any], options: Mapping[str, Any]) -> SceneSpec:
        raise unknown("file format", str(document.get("format")), ())

    def recognises(self, source: Source) -> bool:
        """Whether a trajectory file is meant for this simulator, even if it turns out to be faulty."""
        return False

    def import_runs(self, source: Source) -> Iterator[Run]:
        return iter(())

    def import_curve(self, name: str, document: Mapping[str, Any]) -> Curve | None:
        """The scores in a JSON file that the original package wrote, or None for any other document."""
        return None

    def environment(self, spec: SceneSpec) -> tuple[str, dict[str, Any], dict[str, Any]] | None:
        """The Gymnasium id, keywords and reset options that play a set-up, or None if there are none."""
        return None

    def download(self) -> Download | None:
        return None

    def setups(self) -> Sequence[str]:
        """The names of its benchmarks, for `playhead eval`."""
        return ()

    def evaluate(self, request: EvalRequest) -> Work[Curve]:
        """Scores an agent on a setup. Each `Progress.partial` is a list of the runs just played, or None."""
        raise unknown("setup", request.setup, self.setups())

    def learners(self) -> Sequence[str]:
        return ()

    def train(self, request: TrainRequest) -> Work[Path]:
        """Trains an agent and returns its file. Each `Progress.partial` is the `Curve` so far, or None."""
        raise unknown("learner", request.learner, self.learners())
