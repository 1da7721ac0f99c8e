"""The episodes that a policy plays when nothing is changed, with all else that signs of trouble are read from."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..core.learning import TrainingCheckpoint
from ..core.run import Run
from ..core.scene import Scene
from ..debug.workers import SharedPolicy
from ..exchange.training.folder import Training
from ..jobs.cluster import Mapper
from .families import PuzzleFamily


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """A policy's ordinary episodes in a scene.

    Attributes:
        policy: `with policy.playing(scene) as agent` opens it, here or in a worker.
        agent_name: As `--agent` takes it, or the name of a callable.
        runs: Whole episodes on consecutive seeds, with the agent's extras and their kinds of failure.
        mapper: Shares work out over the cores or the cluster.
        false_alarm_rate: The chance that all signs together may have of reporting a fault of a sound policy.
        training, checkpoint: The folder that the policy comes from and its place there, if that is known.
        templates: The sets of puzzles to try. By default, the one that the scene belongs to.
    """

    scene: Scene
    policy: SharedPolicy
    agent_name: str
    runs: Sequence[Run]
    mapper: Mapper
    false_alarm_rate: float
    training: Training | None = None
    checkpoint: TrainingCheckpoint | None = None
    templates: Sequence[PuzzleFamily] = ()
