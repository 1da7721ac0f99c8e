"""The Fading tasks' own agents. They use observations only. Listing them loads no physics."""

from pathlib import Path
from typing import Any

from ...core.address import split_options
from ...core.errors import InputError, unknown
from ...core.learning import TrainRequest
from ...core.progress import Work
from ...core.scene import Scene
from ...core.simulator import AgentEntry
from ..setups import SIMULATOR_NAME, task_of
from ..world.rules import DEFAULT_RELEASE
from .random_driver import RandomDriver

LEARNERS = ("gait",)


def _reactive(scene: Scene) -> Any:
    from .drivers import ReactiveDriver

    return ReactiveDriver(task_of(scene.describe().spec))


def _memory(scene: Scene) -> Any:
    from .drivers import MemoryDriver

    return MemoryDriver(task_of(scene.describe().spec))


def _best(scene: Scene) -> Any:
    from .drivers import MemoryDriver, PlanningDriver
    from .motion import MOTIONS

    task = task_of(scene.describe().spec)
    return PlanningDriver(task) if task.robot in MOTIONS and task.lidar != "none" else MemoryDriver(task)


AGENTS = (
    AgentEntry("random", "A new random action at every step.", RandomDriver),
    AgentEntry("best", "Seeks the goal and steers around hazards, from observations only.", _best),
    AgentEntry("reactive", "Follows what it sees now. With lidar=fading it loses a goal that has faded.", _reactive),
    AgentEntry("memory", "Remembers the goal and the hazards, and finds them by dead reckoning.", _memory),
)


def train(request: TrainRequest) -> Work[Path]:
    from .learning import train_gait

    if request.learner not in LEARNERS:
        raise unknown("learner", request.learner, LEARNERS)
    return train_gait(request)


def load_agent(path: Path, scene: Scene) -> Any:
    """The `memory` driver, walking with the gait in a file that `train` wrote."""
    from ...policies.trained import read_agent
    from .drivers import MemoryDriver

    task, bundle = task_of(scene.describe().spec), read_agent(path)
    if bundle.meta.get("robot") != task.robot:
        raise InputError(f"{path} is a gait for {bundle.meta.get('robot')!r:.40}. Choose a scene with that robot.")
    name, options = split_options(str(bundle.meta.get("target")))
    release = options.get("release", DEFAULT_RELEASE)
    if task.robot == "ant" and name.startswith(f"{SIMULATOR_NAME}/") and release != task.release:
        raise InputError(
            f"{path} is a gait for the Ant of release {release!s:.20}, and the two Ants differ 3,000 times in weight. "
            f"Give the scene the option release={release!s:.20}."
        )
    return MemoryDriver(task, bundle.arrays["gait"])
