"""`playhead eval` and `playhead train`."""

import contextlib
import shlex
import time
import uuid
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from ...sim.core.address import split_options
from ...sim.core.errors import InputError, unknown
from ...sim.core.learning import Curve, EvalRequest, Score, TrainRequest
from ...sim.core.run import Run
from ...sim.core.system.folders import data_dir
from .output import JsonFlag, guarded_stdout, print_json, print_note, print_table, print_text, progress_bar, run_work

Fold = Annotated[int, typer.Option(min=0, metavar="F", help="Which of a setup's folds.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The first seed.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Simulate on this Dask cluster.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="An option; docs/agents.md lists them.")
]

_WORST_SEEDS = 5


def register(app: typer.Typer) -> None:
    app.command("train")(train)
    app.command("eval")(evaluate)


def evaluate(
    setup: Annotated[str, typer.Argument(metavar="SETUP", help="One of PHYRE's four setups, or an address.")],
    agents: Annotated[list[str], typer.Option("--agent", metavar="A", help="The agent. Repeat it to compare several.")],
    fold: Fold = 0,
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
    from ...sim.learning import evaluation, scores
    from ...sim.learning.training import file_name_for
    from ...sim.policies.contract import AgentError
    from ...sim.recordings.file.summary import RunSummary
    from ...sim.recordings.writer import write_recording
    from .play import mark_agent_error
    from .recordings import check_recording_path

    if output is not None:
        check_recording_path(output, force=force)
    flags = {"episodes": episodes, "timeout": timeout, "attempts": attempts, "count_invalid": count_invalid or None}
    options = _options(settings) | {key: value for key, value in flags.items() if value is not None}
    works = [evaluation.evaluate(EvalRequest(setup, agent, fold, seed, scheduler, options)) for agent in agents]
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    path = output or data_dir() / "evaluations" / f"{file_name_for(f'{setup}-{agents[0]}')}-{stamp}.playhead"
    is_address = evaluation.owner_of(setup)[1] is not None and not evaluation.makes_attempts(options)
    curves: list[Curve] = []
    failures: list[AgentError] = []

    def played() -> Generator[Run, None, None]:
        for agent, work in zip(agents, works, strict=True):
            with progress_bar(f"Scoring {agent}") as show, contextlib.closing(work):
                try:
                    while True:
                        show(progress := next(work))
                        yield from progress.partial or ()
                except StopIteration as stop:
                    curves.append(stop.value)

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

    with guarded_stdout(), contextlib.closing(played()) as runs:
        write_recording(path, listed(runs), curves, force=force)
    note = scores.comparison_note(curves)
    for curve in curves:
        if warning := curve.facts.get("warning"):
            print_note(warning)
        if as_json:
            _print_lines(curve, is_address, {"recording": path, **({"comparison": note} if note else {})})
        elif score := scores.score_of(curve):
            _print_score(curve, score, _WORST_SEEDS if is_address else None)
    if note and not as_json:
        print_text(note)
    print_note(f"Saved the runs. To see them: playhead {shlex.quote(str(path))}")
    if failures:
        raise failures[0]


def _print_lines(curve: Curve, is_address: bool, more: dict[str, Any]) -> None:
    facts = dict(curve.facts)
    groups = facts.pop("groups", ())
    if not is_address:  # An address's episodes have had their lines.
        for group in groups:
            print_json({"agent": facts["agent"], **group})
        facts["success_curve"] = curve.y
    print_json({"summary": True, **facts, **more})


def _print_score(curve: Curve, score: Score, most_rows: int | None) -> None:
    print_table(score.columns, [group.row for group in score.groups[:most_rows]])
    if points := [(int(x), y) for x, y in zip(curve.x, curve.y, strict=True) if x in score.milestones]:
        print_text("")
        print_table((curve.x_name, *(str(x) for x, _ in points)), [(curve.y_name, *(y for _, y in points))])
    print_text("")
    print_text(f"{curve.title}. {score.text}")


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
