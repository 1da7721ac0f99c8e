"""Scoring agents, or the checkpoints of a training, and saving the runs that they played."""

import contextlib
import dataclasses
import functools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from ...sim.core.address import short_agent_name, split_options
from ...sim.core.errors import InputError, PlayheadError, object_of
from ...sim.core.learning import Curve, EvalRequest, TrainingCheckpoint, no_checkpoints_error
from ...sim.core.learning.sweeps import SWEPT_RUNS_FACT, has_no_effect, points_of, sweep_of
from ...sim.core.progress import Progress, Work
from ...sim.core.run import Run
from ...sim.core.system.files import JOURNAL_SUFFIX
from ...sim.exchange.training.folder import Training, read_training
from ...sim.exchange.training.logged import logged_return
from ...sim.learning import evaluation, scores
from ...sim.learning.comparison import Contest, Entrant, playable
from ...sim.learning.sweeps.journal import Journal, digest_of
from ...sim.learning.sweeps.playing import Sweep
from ...sim.learning.sweeps.targets import SweepTargets
from ...sim.learning.training import evaluations_dir, new_evaluation_path
from ...sim.policies.contract import AgentError
from ...sim.policies.loading import simulator_agents
from ...sim.recordings.file.store import Packed
from ...sim.recordings.file.summary import RunSummary
from ...sim.recordings.writer import new_recording
from .agents import keeping_broken_run
from .calling import Address, AgentName, Options, OutputPath, Role, ending_with, note, operation
from .encoding import JsonValue, Mark
from .outputs import check_recording_path
from .trained_scenes import finding_scene, stating_scene


@dataclass(frozen=True, kw_only=True)
class EvaluationRequest:
    """Who is scored, and on what.

    Attributes:
        setup: One of a simulator's benchmarks, an address, or a training folder, which stands for its own scene.
        scene: For a training folder, the address that it was trained on, which is then remembered.
        agents: Agents or training folders. The others are compared with the first, or with its newest checkpoint.
        fold: Which of a benchmark's folds.
        episodes: For an address, how many to play, or None for the usual number.
        attempts: For puzzles, scores success within so many attempts, and not AUCCESS.
        count_invalid: Whether an invalid or unreadable answer uses up an attempt.
        seed: The first.
        scheduler: The address of a Dask cluster to simulate on, or None for this machine.
        options: The benchmark's own.
        output: The recording, or None for a new one in the data folder.
        force: Whether `output` may replace a file.
        timeout_s: How long the user's agent may take over one call, 0 for no limit, or None for the usual limit.
        sweep: For options of the scene or keywords of the agents, the values to play. Every combination is played on
            the same seeds. After an interruption, the same request goes on where it stopped.
        is_sweep_typed: Whether the user typed those values, so that their trust in the scene's code covers them.
    """

    setup: Annotated[str, Role.ADDRESS, Role.AGENT]
    scene: Address = ""
    agents: tuple[AgentName, ...] = ()
    fold: int | Literal["all"] = 0
    episodes: int | None = None
    attempts: int | None = None
    count_invalid: bool = False
    seed: int = 0
    scheduler: str | None = None
    options: Options = field(default_factory=dict)
    output: OutputPath | None = None
    force: bool = False
    timeout_s: float | None = None
    sweep: Annotated[Mapping[str, Sequence[JsonValue]], Role.ADDRESS] = field(default_factory=dict)
    is_sweep_typed: Annotated[bool, Mark.HIDDEN] = False


@dataclass(frozen=True, kw_only=True)
class GroupScore:
    """How an agent did on a part of a benchmark, such as a template. The benchmark chooses the `facts`."""

    agent: str
    fold: int | str | None
    sweep: Annotated[Mapping[str, JsonValue], Mark.OPTIONAL]
    facts: Annotated[Mapping[str, JsonValue], Mark.INLINE]


@dataclass(frozen=True, kw_only=True)
class AgentScore:
    """One agent's score on one fold, or its mean over all.

    Attributes:
        facts: The score and how it was made, as the recording stores them. The benchmark chooses their names.
        success_curve: For puzzles, the share that is solved after each number of attempts.
        recording: Holds the runs.
        comparison: Why this evaluation's scores are not like for like, or "" if they are.
        groups: For puzzles, the score's parts.
    """

    summary: Literal[True] = True
    facts: Annotated[Mapping[str, JsonValue], Mark.INLINE]
    success_curve: Annotated[tuple[float, ...] | None, Mark.OPTIONAL]
    recording: Path
    comparison: Annotated[str, Mark.OPTIONAL]
    groups: Annotated[tuple[GroupScore, ...], Mark.HIDDEN]


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The scores that were completed.

    Attributes:
        recording: Holds them, and the runs.
        comparison: Why they are not like for like, or "" if they are.
        is_by_episodes: Whether they come from episodes, and not from attempts at puzzles.
        curves: The scores as the recording stores them, and those of each training folder by training step.
    """

    scores: tuple[AgentScore, ...]
    recording: Path
    comparison: str
    is_by_episodes: bool
    curves: Annotated[tuple[Curve, ...], Mark.HIDDEN]


@operation
def evaluate(request: EvaluationRequest) -> Work[Evaluation]:
    """Scores agents on the same seeds or tasks, and saves a recording of it.

    Each episode's `RunSummary` is an early result. If an agent fails, or cannot play after others have been scored,
    the work up to then is saved, and its `Evaluation` is an early result before the error is raised.
    """
    if request.output is not None:
        check_recording_path(request.output, force=request.force)
    options = _all_options(request)
    read = functools.cache(read_training)
    setup, agents = yield from _setup_and_agents(request, read)
    fold = 0 if request.fold == scores.ALL_FOLDS else request.fold
    played = EvalRequest(setup, agent="", fold=fold, seed=request.seed, scheduler=request.scheduler, options=options)
    path = request.output or new_evaluation_path(setup, agents[0])
    if request.sweep:
        return (yield from _sweeping(request, played, agents, read, path))
    entrants, baseline = yield from _entrants_and_baseline(setup, agents, read)
    contest = Contest(played, entrants, baseline, on_all_folds=request.fold == scores.ALL_FOLDS)
    return (yield from _scoring(contest, path, force=request.force, is_by_episodes=_is_by_episodes(played)))


def _sweeping(
    request: EvaluationRequest,
    played: EvalRequest,
    agents: Sequence[str],
    read: Callable[[Path], Training],
    path: Path,
) -> Work[Evaluation]:
    """Scores the agents at every point of the request's sweep, less what an interrupted sweep has played already."""
    points, targets = points_of(request.sweep), SweepTargets(played, is_typed=request.is_sweep_typed)
    of_agents = targets.find_for_scene(request.sweep, agents)
    entrants, baseline = yield from _entrants_and_baseline(targets.request_at(points[0]).setup, agents, read)
    for name, objection in of_agents.items():
        targets.find_for_agents(name, points[0], [entrant.agent for entrant in entrants], objection)
    for option in targets.options:
        for agent in option.unchanged_agents:
            yield note(f"{short_agent_name(agent)} takes no {option.key}, so it plays as it is at every value.")
    journal = Journal(_journal_path(request.output, played.setup, agents))
    on_all_folds, is_by_episodes = request.fold == scores.ALL_FOLDS, _is_by_episodes(targets.request_at(points[0]))
    sweep = Sweep(targets, points, entrants, baseline, journal=journal, on_all_folds=on_all_folds)
    if sweep.kept_count:
        yield note(f"Going on from {journal.path}, which holds {sweep.kept_text}. To start afresh, delete that file.")

    def how_to_go_on() -> list[Progress]:
        if not journal.path.exists():
            return []
        again = " with --force" if request.output is not None and path.exists() and not request.force else ""
        return [note(f"What was played is kept in {journal.path}. To go on, repeat the sweep{again}.")]

    def scoring() -> Work[Evaluation]:
        result = yield from _scoring(sweep, path, force=request.force, is_by_episodes=is_by_episodes)
        journal.remove()
        return result

    result = yield from ending_with(scoring(), how_to_go_on)
    for option in targets.options:
        if has_no_effect(option.name, result.curves):
            yield note(
                f"No score depends on {option.key}, which was given as {option.target.value}. Check that it is used."
            )
    return result


def _journal_path(output: Path | None, setup: str, agents: Sequence[str]) -> Path:
    """Where a sweep keeps what it has played: beside its output, or else where the same sweep will look again."""
    if output is not None:
        return output.with_name(output.name + JOURNAL_SUFFIX)
    return evaluations_dir() / f"sweep-{digest_of([setup, agents, str(Path.cwd())])[:12]}{JOURNAL_SUFFIX}"


def _is_by_episodes(request: EvalRequest) -> bool:
    return evaluation.owner_of(request.setup)[1] is not None and not evaluation.makes_attempts(request.options)


def _entrants_and_baseline(
    setup: str, agents: Sequence[str], read: Callable[[Path], Training]
) -> Work[tuple[list[Entrant], Entrant]]:
    """Lists all who play, and the one that they are compared with: the first agent, or its newest checkpoint."""
    by_agent = []
    for agent in agents:
        by_agent.append((yield from _entrants_of_agent(setup, agent, read)))
    return [entrant for entrants in by_agent for entrant in entrants], by_agent[0][-1]


def evaluate_checkpoints(
    address: str,
    folder: str,
    training: Training,
    checkpoints: Sequence[TrainingCheckpoint],
    baseline: TrainingCheckpoint,
) -> Work[Evaluation]:
    """Does what `evaluate` does, for some checkpoints of a training that has already been read."""
    entrants = yield from _entrants_of_training(address, folder, training, checkpoints)
    first = next((each for each in entrants if each.checkpoint == baseline), entrants[-1])
    contest = Contest(EvalRequest(address, agent=""), entrants, baseline=first)
    return (yield from _scoring(contest, new_evaluation_path(address, folder), force=False, is_by_episodes=True))


def _all_options(request: EvaluationRequest) -> dict[str, JsonValue]:
    """The request's options, with those that have fields of their own. One that is given both ways is refused."""
    named = {
        "episodes": request.episodes,
        "timeout": request.timeout_s,
        "attempts": request.attempts,
        "count_invalid": request.count_invalid or None,
    }
    given = [(key, value) for key, value in named.items() if value is not None]
    return object_of([*request.options.items(), *given])


def _setup_and_agents(request: EvaluationRequest, read: Callable[[Path], Training]) -> Work[tuple[str, Sequence[str]]]:
    """Says what is played and by whom. A training folder as the setup stands for its scene, and is the first agent."""
    setup, agents = request.setup, request.agents
    folder = _folder_in(setup)
    if folder is None or (agents and _is_setup_or_address(setup)):  # A folder may be named after either.
        if request.scene:
            raise InputError(f"--scene is for a training folder, which {setup} is not. Leave it out.")
        if not agents:
            raise InputError(f"Say who plays {setup}, as in --agent random. Only a training folder needs no --agent.")
        return setup, agents
    training = read(Path(folder))
    if not training.checkpoints:
        raise no_checkpoints_error(folder)
    if request.scene:
        training = yield from stating_scene(folder, training, request.scene)
    return (yield from finding_scene(folder, training)), [setup, *agents]


def _folder_in(name: str) -> str | None:
    """The folder that a name with options stands for, or None if there is no such folder."""
    folder = os.path.expanduser(split_options(name)[0])  # noqa: PTH111 (it never raises)
    return folder if os.path.isdir(folder) else None  # noqa: PTH112 (it never raises)


def _is_setup_or_address(name: str) -> bool:
    try:
        evaluation.owner_of(name)
    except InputError:
        return False
    return True


def _entrants_of_agent(setup: str, agent: str, read: Callable[[Path], Training]) -> Work[list[Entrant]]:
    """Lists who plays for an agent's name: the agent itself, or a folder's checkpoints with the newest last."""
    folder = _folder_in(agent)
    if folder is None:
        return [Entrant(agent)]
    simulator = evaluation.owner_of(setup)[0]
    if any(entry.name == agent for entry in simulator_agents(simulator)):
        yield note(f"Scoring the built-in {agent}. For the folder of that name, give --agent ./{agent}")
        return [Entrant(agent)]
    training, options = read(Path(folder)), split_options(agent)[1]
    checkpoints = [each.with_options(options) for each in training.checkpoints]
    return (yield from _entrants_of_training(setup, folder, training, checkpoints))


def _entrants_of_training(
    setup: str, folder: str, training: Training, checkpoints: Sequence[TrainingCheckpoint]
) -> Work[list[Entrant]]:
    """Lists the checkpoints that can play, with a note for each that cannot."""
    warnings: list[str] = []
    entrants = playable(setup, folder, checkpoints, warnings, logged_at=functools.partial(logged_return, training))
    for warning in warnings:
        yield note(warning)
    return entrants


def _scoring(contest: Contest | Sweep, path: Path, *, force: bool, is_by_episodes: bool) -> Work[Evaluation]:
    """Plays a contest into a new recording. What went before a failure is saved, unless that is nothing of use."""
    failure: PlayheadError | None = None
    with new_recording(path, replaces=force) as store:

        def keep(run: Run) -> None:
            store.put(Packed.of(run))

        try:
            yield from keeping_broken_run(_playing(contest, keep, is_by_episodes=is_by_episodes), keep)
        except PlayheadError as error:  # As for a fold with no trained agent.
            if not isinstance(error, AgentError) and next(contest.curves(), None) is None:
                raise
            failure = error
        curves = tuple(contest.curves())
        for curve in curves:
            store.put_curve(curve)
    for warning in dict.fromkeys(curve.facts["warning"] for curve in curves if curve.facts.get("warning")):
        yield note(warning)
    result = _describe(curves, path, is_by_episodes=is_by_episodes)
    if failure is not None:
        yield Progress(1, 1, partial=result)
        raise failure
    return result


def _playing(contest: Contest | Sweep, keep: Callable[[Run], None], *, is_by_episodes: bool) -> Work[None]:
    """Plays a contest, and hands each run to `keep`. A benchmark's attempts are too many to be early results."""
    count = 0
    with contextlib.closing(contest.play()) as work:
        for progress in work:
            yield dataclasses.replace(progress, partial=None)
            for run in progress.partial or ():
                keep(run)
                if is_by_episodes:
                    yield dataclasses.replace(progress, partial=RunSummary.of(run, count))
                count += 1


def _describe(curves: tuple[Curve, ...], path: Path, *, is_by_episodes: bool) -> Evaluation:
    comparison = scores.comparison_note(curves)
    described = []
    for curve in curves:
        if "folder" in curve.facts:  # It only repeats its checkpoints' scores, by training step.
            continue
        facts = dict(curve.facts)
        parts = facts.pop("groups", ())
        facts.pop(SWEPT_RUNS_FACT, None)
        point = sweep_of(curve)
        groups = [GroupScore(agent=facts["agent"], fold=facts.get("fold"), sweep=point, facts=part) for part in parts]
        score = AgentScore(
            facts=facts,
            success_curve=None if is_by_episodes else curve.y,
            recording=path,
            comparison=comparison,
            groups=() if is_by_episodes else tuple(groups),
        )
        described.append(score)
    return Evaluation(
        scores=tuple(described), recording=path, comparison=comparison, is_by_episodes=is_by_episodes, curves=curves
    )
