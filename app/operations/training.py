"""Training one of a simulator's learners, or resuming its training."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from ...sim.core.errors import InputError, unknown
from ...sim.core.learning import Curve, TrainRequest
from ...sim.core.progress import Work
from ...sim.learning.evaluation import owner_of
from ...sim.learning.training import CHECKPOINT_NAME, CURVE_NAME, default_folder
from ...sim.policies.trained import claim_outputs
from .calling import Address, Options, OutputPath, note, operation, relaying
from .encoding import JsonValue, Mark


@dataclass(frozen=True, kw_only=True)
class TrainingRequest:
    """What to train, and for how long.

    Attributes:
        target: One of a simulator's benchmarks, or an address.
        learner: Such as "dqn" or "ppo".
        fold: Which of a benchmark's folds.
        minutes: The time budget over all sittings, or None for the learner's own.
        scheduler: The address of a Dask cluster to simulate on, or None for this machine.
        options: The learner's own.
        output: The folder for the agent, its checkpoint and its curve. With None, the same request always finds the
            same one in the data folder. A checkpoint that is there is resumed.
        force: Whether files there that this training did not write may be replaced.
    """

    target: Address
    learner: str
    fold: int = 0
    minutes: float | None = None
    seed: int = 0
    scheduler: str | None = None
    options: Options = field(default_factory=dict)
    output: OutputPath | None = None
    force: bool = False


@dataclass(frozen=True, kw_only=True)
class TrainingResult:
    """A finished training.

    Attributes:
        facts: How it was made, such as its steps and minutes, as its curve stores them.
        agent: The trained agent's file.
        curve: The file of its training curve.
    """

    summary: Literal[True] = True
    facts: Annotated[Mapping[str, JsonValue], Mark.INLINE]
    agent: Path
    curve: Path


@operation
def train(request: TrainingRequest) -> Work[TrainingResult]:
    """Trains an agent. Repeating the request resumes from its checkpoint."""
    simulator, spec = owner_of(request.target)
    learners, learner = simulator.training(), request.learner
    if learners is None or learner not in learners.names:
        raise unknown(f"{simulator.title} learner", learner, learners.names if learners else ())
    if request.fold and spec is not None:
        raise InputError(f"{request.target} is an address, and has no folds. Leave out --fold.")
    folder = request.output or default_folder(
        request.target, learner, fold=request.fold, seed=request.seed, options=request.options
    )
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give -o a folder.")
    task = TrainRequest(
        target=request.target,
        learner=learner,
        folder=folder,
        minutes=request.minutes,
        seed=request.seed,
        fold=request.fold,
        scheduler=request.scheduler,
        options=request.options,
    )
    checkpoint, curve_path = folder / CHECKPOINT_NAME, folder / CURVE_NAME
    agent_stems = ("agent",) if spec is None else (learner, f"{simulator.name}-{learner}")  # As learners name theirs.
    agent_paths = [folder / f"{stem}.npz" for stem in agent_stems]
    claim_outputs(task, checkpoint, [curve_path, *agent_paths], force=request.force)
    yield note(f"Resuming from {folder}" if checkpoint.exists() else f"Training in {folder}")
    facts: dict[str, JsonValue] = {}

    def take(curve: Curve) -> None:
        facts.update(curve.facts)

    agent_path = yield from relaying(learners.train(task), take)
    return TrainingResult(facts=facts, agent=agent_path, curve=curve_path)
