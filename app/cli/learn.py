"""`playhead eval` and `playhead train`."""

import contextlib
import functools
import itertools
import os
import re
import shlex
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...sim.core.address import split_options
from ...sim.core.errors import InputError, PlayheadError, object_of, unknown
from ...sim.core.learning import EvalRequest, TrainRequest
from ...sim.core.run import Run
from .output import JsonFlag, guarded_stdout, print_json, print_note, print_text, progress_bar, run_work

if TYPE_CHECKING:
    from ...sim.exchange.training.folder import Training
    from ...sim.learning.comparison import Entrant

Fold = Annotated[int, typer.Option(min=0, metavar="F", help="Which of a setup's folds.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The first seed.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Simulate on this Dask cluster.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="An option; docs/agents.md lists them.")
]


def register(app: typer.Typer) -> None:
    app.command("train")(train)
    app.command("eval")(evaluate)


def evaluate(
    setup: Annotated[
        str, typer.Argument(metavar="SETUP", help="One of PHYRE's four setups, an address, or a training folder.")
    ],
    agents: Annotated[
        list[str] | None,
        typer.Option("--agent", metavar="A", help="An agent or a training folder. Repeat it to compare several."),
    ] = None,
    fold: Annotated[str, typer.Option(metavar="F", help="Which of a setup's folds, or all.")] = "0",
    episodes: Annotated[int | None, typer.Option(min=1, metavar="N", help="For an address; 20 by default.")] = None,
    attempts: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="For PHYRE: report success within N attempts, not AUCCESS.")
    ] = None,
    count_invalid: Annotated[
        bool, typer.Option("--count-invalid", help="An invalid or unreadable answer uses up an attempt.")
    ] = False,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    settings: Settings = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The recording; else it goes in your data folder."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")] = False,
    timeout: Annotated[
        float | None,
        typer.Option(min=0, metavar="SECONDS", help="How long your agent may take over one call (20); 0 for no limit."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Scores an agent: AUCCESS on a PHYRE setup, or return and cost on an address. Saves a recording of it."""
    from ...sim.exchange.training.folder import read_training
    from ...sim.learning import evaluation
    from ...sim.learning.comparison import Contest
    from ...sim.learning.scores import ALL_FOLDS
    from ...sim.learning.training import new_evaluation_path
    from ...sim.policies.contract import AgentError
    from ...sim.recordings.file.summary import RunSummary
    from ...sim.recordings.writer import write_recording
    from ..operations.outputs import check_recording_path
    from .play import mark_agent_error
    from .scores import print_scores

    if output is not None:
        check_recording_path(output, force=force)
    flags = {"episodes": episodes, "timeout": timeout, "attempts": attempts, "count_invalid": count_invalid or None}
    given = {key: value for key, value in flags.items() if value is not None}
    options = object_of([*_options(settings).items(), *given.items()])
    on_all_folds = fold.lower() == ALL_FOLDS
    if not on_all_folds and not re.fullmatch("[0-9]{1,9}", fold):
        raise InputError(f"--fold is {fold!r}. Give a number from 0, or {ALL_FOLDS}.")
    read = functools.cache(read_training)
    setup, agents = _setup_and_agents(setup, agents or [], read)
    request = EvalRequest(setup, "", 0 if on_all_folds else int(fold), seed, scheduler, options)
    entrants = [_entrants(setup, agent, read) for agent in agents]
    contest = Contest(request, list(itertools.chain(*entrants)), entrants[0][-1], on_all_folds=on_all_folds)
    path = output or new_evaluation_path(setup, agents[0])
    is_address = evaluation.owner_of(setup)[1] is not None and not evaluation.makes_attempts(options)
    failures: list[PlayheadError] = []

    def played() -> Generator[Run, None, None]:
        with progress_bar("Scoring") as show, contextlib.closing(contest.play()) as work:
            for progress in work:
                show(progress)
                yield from progress.partial or ()

    def listed(runs: Iterator[Run]) -> Iterator[Run]:
        """If the agent fails, the runs up to then are still saved."""
        try:
            for number, run in enumerate(runs):
                if as_json and is_address:
                    print_json(RunSummary.of(run, number).to_json())
                yield run
        except AgentError as error:
            failures.append(error)
            if error.run is not None:
                yield mark_agent_error(error.run, error)
        except PlayheadError as error:  # As for a fold with no trained agent. The scores before it are kept.
            if next(contest.curves(), None) is None:
                raise
            failures.append(error)

    with guarded_stdout(), contextlib.closing(played()) as runs:
        write_recording(path, listed(runs), contest.curves(), force=force)
    print_scores(list(contest.curves()), is_address=is_address, as_json=as_json, more={"recording": path})
    print_note(f"Saved the runs. To see them: playhead {shlex.quote(str(path))}")
    if failures:
        raise failures[0]


def _setup_and_agents(setup: str, agents: list[str], read: "Callable[[Path], Training]") -> tuple[str, list[str]]:
    """A training folder in place of the setup stands for its own scene, and is the first agent."""
    from ...sim.learning.evaluation import owner_of

    folder = os.path.expanduser(split_options(setup)[0])  # noqa: PTH111 (these two never raise)
    is_folder = os.path.isdir(folder)  # noqa: PTH112
    with contextlib.suppress(InputError):  # A folder may be named after a setup or an address.
        is_folder = is_folder and not (agents and owner_of(setup))
    if not is_folder:
        if not agents:
            raise InputError(f"Say who plays {setup}, as in --agent random. Only a training folder needs no --agent.")
        return setup, agents
    training = read(Path(folder))
    if not training.checkpoints:
        raise InputError(f"{folder} holds no checkpoints that Playhead knows. docs/own-agent.md lists their names.")
    if not training.address:
        unnamed = f"{folder} names no scene. Give the one that it was trained on: "
        raise InputError(
            training.why_no_scene(folder) or f"{unnamed}playhead eval ADDRESS --agent {shlex.quote(setup)}"
        )
    return training.address, [setup, *agents]


def _entrants(setup: str, agent: str, read: "Callable[[Path], Training]") -> "list[Entrant]":
    """The agent itself, or a folder's checkpoints with the newest last."""
    from ...sim.exchange.training.logged import logged_return
    from ...sim.learning.comparison import Entrant, playable
    from ...sim.learning.evaluation import owner_of
    from ...sim.policies.loading import simulator_agents

    target, options = split_options(agent)
    folder = os.path.expanduser(target)  # noqa: PTH111 (these two never raise)
    is_built_in = any(entry.name == agent for entry in simulator_agents(owner_of(setup)[0]))
    is_folder = os.path.isdir(folder)  # noqa: PTH112
    if is_built_in and is_folder:
        print_note(f"Scoring the built-in {agent}. For the folder of that name, give --agent ./{agent}")
    if is_built_in or not is_folder:
        return [Entrant(agent)]
    training, warnings = read(Path(folder)), []
    checkpoints = [each.with_options(options) for each in training.checkpoints]
    entrants = playable(setup, folder, checkpoints, warnings, functools.partial(logged_return, training))
    for warning in warnings:
        print_note(warning)
    return entrants


def train(
    target: Annotated[str, typer.Argument(metavar="TARGET", help="One of PHYRE's four setups, or an address.")],
    learner: Annotated[str, typer.Option("--agent", metavar="LEARNER", help="What to train, such as dqn or ppo.")],
    fold: Fold = 0,
    minutes: Annotated[float | None, typer.Option(metavar="M", help="The time budget, over all sittings.")] = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
    settings: Settings = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FOLDER", help="For the agent, its checkpoint and its curve."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace files there that this training did not write.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Trains an agent. Repeat the command to resume from its checkpoint."""
    from ...sim.learning.evaluation import owner_of
    from ...sim.learning.training import CHECKPOINT_NAME, CURVE_NAME, default_folder
    from ...sim.policies.trained import claim_outputs

    simulator, spec = owner_of(target)
    learners = simulator.training()
    if learners is None or learner not in learners.names:
        raise unknown(f"{simulator.title} learner", learner, learners.names if learners else ())
    if fold and spec is not None:
        raise InputError(f"{target} is an address, and has no folds. Leave out --fold.")
    options = _options(settings)
    folder = output or default_folder(target, learner, fold, seed, options)
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give -o a folder.")
    request = TrainRequest(target, learner, folder, minutes, seed, fold, scheduler, options)
    agent_stems = ("agent",) if spec is None else (learner, f"{simulator.name}-{learner}")  # As learners name theirs.
    outputs = [folder / CURVE_NAME, *(folder / f"{stem}.npz" for stem in agent_stems)]
    claim_outputs(request, folder / CHECKPOINT_NAME, outputs, force=force)
    print_note(f"{'Resuming from' if (folder / CHECKPOINT_NAME).exists() else 'Training in'} {folder}")
    latest: dict[str, Any] = {}
    work = learners.train(request)
    path = run_work(f"Training {learner}", work, lambda curve: latest.update(curve.facts))
    if as_json:
        print_json({"summary": True, **latest, "agent": path, "curve": folder / CURVE_NAME})
        return
    print_text(f"Trained {path}")
    score = shlex.join(["playhead", "eval", target, "--agent", str(path), *(["--fold", str(fold)] if fold else [])])
    print_text(f"To score it: {score}" + (" --set split=dev" if options.get("split") == "dev" else ""))
    print_text(f"To see its curve: playhead {shlex.quote(str(folder / CURVE_NAME))}")


def _options(settings: list[str] | None) -> dict[str, Any]:
    for setting in settings or ():
        key, equals, _ = setting.partition("=")
        if not equals or not key.strip().isidentifier():
            raise InputError(f"--set {setting!r} is not KEY=VALUE. Give it as in --set actions=1000.")
    return split_options(",".join(["", *(settings or ())]))[1]
