"""`playhead eval` and `playhead train`. Each imports its operation only when it runs, since both are slow to load."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ...sim.core.address import split_options
from ...sim.core.errors import InputError
from ...sim.core.system.desktop import shell_line, shell_word
from .output import JsonFlag, print_json, print_note, print_text, run_work
from .play import TrustFlag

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
    scene: Annotated[
        str, typer.Option(metavar="ADDRESS", help="What a training folder was trained on. It is remembered.")
    ] = "",
    fold: Annotated[str, typer.Option(metavar="F", help="Which of a setup's folds, or all.")] = "0",
    episodes: Annotated[int | None, typer.Option(min=1, metavar="N", help="For an address; 20 by default.")] = None,
    attempts: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="For PHYRE: report success within N attempts, not AUCCESS.")
    ] = None,
    count_invalid: Annotated[
        bool, typer.Option("--count-invalid", help="An invalid or unreadable answer uses up an attempt.")
    ] = False,
    sweeps: Annotated[
        list[str] | None,
        typer.Option(
            "--sweep",
            metavar="NAME=A,B,...",
            help="Play each value of a scene's option or an agent's keyword. Repeat it for a grid. To resume after "
            "a kill, repeat the command.",
        ),
    ] = None,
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
    trust: TrustFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Scores an agent: AUCCESS on a PHYRE setup, or return and cost on an address. Saves a recording of it."""
    from ...sim.core.learning.sweeps import parse_sweeps
    from ..operations import evaluating
    from .scores import print_evaluation

    request = evaluating.EvaluationRequest(
        setup=setup,
        scene=scene,
        agents=tuple(agents or ()),
        fold=_parse_fold(fold),
        episodes=episodes,
        attempts=attempts,
        count_invalid=count_invalid,
        seed=seed,
        scheduler=scheduler,
        options=_parse_settings(settings),
        output=output,
        force=force,
        timeout_s=timeout,
        sweep=parse_sweeps(sweeps or ()),
        is_sweep_typed=True,
    )

    def show(result: object) -> None:
        if isinstance(result, evaluating.Evaluation):
            print_evaluation(result, as_json=as_json)
            recording = shell_word(str(result.recording))
            print_note(f"Saved the runs. To see them: playhead {recording}")
            if sweeps and result.scores:
                print_note(f"For a figure: playhead render {recording} -o figure.pdf")
        elif as_json:
            print_json(result)

    show(run_work("Scoring", evaluating.evaluate(request), show))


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
    from ..operations import training

    request = training.TrainingRequest(
        target=target,
        learner=learner,
        fold=fold,
        minutes=minutes,
        seed=seed,
        scheduler=scheduler,
        options=_parse_settings(settings),
        output=output,
        force=force,
    )
    result = run_work(f"Training {learner}", training.train(request))
    if as_json:
        print_json(result)
        return
    score_words = ["playhead", "eval", target, "--agent", str(result.agent)]
    if fold:
        score_words += ["--fold", str(fold)]
    if request.options.get("split") == "dev":
        score_words += ["--set", "split=dev"]
    print_text(f"Trained {result.agent}")
    print_text(f"To score it: {shell_line(score_words)}")
    print_text(f"To see its curve: playhead {shell_word(str(result.curve))}")


def _parse_fold(text: str) -> int | Literal["all"]:
    if text.lower() == "all":
        return "all"
    if not re.fullmatch("[0-9]{1,9}", text):
        raise InputError(f"--fold is {text!r}. Give a number from 0, or all.")
    return int(text)


def _parse_settings(settings: list[str] | None) -> dict[str, Any]:
    """Reads each `--set KEY=VALUE` as an option of an address is read."""
    for setting in settings or ():
        key, equals, _ = setting.partition("=")
        if not equals or not key.strip().isidentifier():
            raise InputError(f"--set {setting!r} is not KEY=VALUE. Give it as in --set actions=1000.")
    return split_options(",".join(["", *(settings or ())]))[1]
