"""`playhead list` and `playhead run`. Each imports its operation only when it runs."""

import itertools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from ...sim.core.limits import DEFAULT_TIMEOUT_S
from ...sim.core.runner import MAX_SEED
from ...sim.core.simulator import SceneEntry
from ...sim.recordings.file.summary import RunSummary
from .output import JsonFlag, print_json, print_note, print_table, print_text, run_quick, run_work
from .recordings import ForceFlag, shown_scene

AGENT_HELP = "A built-in agent, a checkpoint, an .onnx file, module:callable, or a file from `playhead train`."

# `arguments.py` applies these two to any scene that a command plays.
TrustFlag = Annotated[bool, typer.Option("--trust", help="Run the environment's code that the file names.")]
Timeout = Annotated[
    float,
    typer.Option(min=0, metavar="SECONDS", help="How long your code may take over one step; 0 for no limit."),
]


def register(app: typer.Typer) -> None:
    app.command("list")(list_scenes)
    app.command("run")(run_episodes)


def list_scenes(
    word: Annotated[str, typer.Argument(metavar="[WORD]", help="Only scenes with this in address or title.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Lists every address and every built-in agent."""
    from ..operations import listing

    found = run_quick(listing.list_scenes(listing.ListRequest(word=word)))
    if as_json:
        for line in (*found.scenes, *found.agents):
            print_json(line)
        return
    entries = [scene.entry for scene in found.scenes]
    if not entries:
        print_note(f"No scene has {word!r} in its address or title. `playhead list` alone shows them all.")
    is_folded = sys.stdout.isatty() and not word
    print_table(("Address", "Title", "Collection"), _folded(entries) if is_folded else map(_scene_row, entries))
    print_text("")
    agent_rows = [(each.simulator, each.agent, each.description) for each in found.agents]
    print_table(("Simulator", "Agent", "What it does"), agent_rows)
    for download in found.missing:
        print_note(f"Not installed: {download.title}. `{download.command}` gets them.")


def _scene_row(entry: SceneEntry) -> tuple[str, str, str]:
    return entry.address, entry.title, entry.collection


def _folded(entries: Sequence[SceneEntry]) -> list[tuple[str, str, str]]:
    """Makes the rows for a terminal, where the numbered variants of a scene share one."""
    rows = []
    for _, group in itertools.groupby(entries, lambda entry: entry.address.rsplit(":", 1)[0]):
        first, *others = group
        if len(others) < 3:
            rows += map(_scene_row, (first, *others))
        else:
            rows.append((f"{first.address} and {len(others)} more", first.family or first.title, first.collection))
    return rows


def run_episodes(
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="A scene, as in `playhead list`, or its file.")],
    agent: Annotated[
        str | None, typer.Option(metavar="A", help=f"{AGENT_HELP} Without it, the scene's default agent plays.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=MAX_SEED, metavar="N", help="Episode i uses seed N + i.")] = 0,
    episodes: Annotated[int, typer.Option(min=1, metavar="N", help="How many episodes to play.")] = 1,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Record them here.")] = None,
    force: ForceFlag = False,
    timeout: Timeout = DEFAULT_TIMEOUT_S,
    as_json: JsonFlag = False,
) -> None:
    """Lets an agent play, with no window."""
    from ..operations import playing

    request = playing.RunRequest(
        address=address, agent=agent, seed=seed, episodes=episodes, output=output, force=force, timeout_s=timeout
    )
    played: list[RunSummary] = []

    def show(summary: RunSummary) -> None:
        played.append(summary)
        if as_json:
            print_json(summary)

    try:
        run_work(f"{agent or 'The default agent'} plays", playing.run_episodes(request), show)
    finally:
        if played and not as_json:
            print_runs(played)


def print_runs(runs: Sequence[RunSummary]) -> None:
    """Prints a table with a row for each run, and the means of several."""
    headers = ("Run", "Scene", "Seed", "Agent", "Steps", "Frames", "Return", "Cost", "Outcome", "Failure")
    if any(run.labels for run in runs):  # They say, among other things, that a branch is not exact.
        print_table((*headers, "Labels"), ((*_run_row(run), ", ".join(run.labels)) for run in runs))
    else:
        print_table(headers, map(_run_row, runs))
    if len(runs) > 1:
        mean_return = sum(run.total_reward for run in runs) / len(runs)
        mean_cost = sum(run.total_cost for run in runs) / len(runs)
        print_text(f"Mean of {len(runs)} runs: return {mean_return:.2f}, cost {mean_cost:.2f}")


def _run_row(run: RunSummary) -> tuple[object, ...]:
    played = (run.number, shown_scene(run.scene), run.seed, run.short_agent, run.steps, run.frames)
    return (*played, run.total_reward, run.total_cost, run.outcome, run.failure_text)
