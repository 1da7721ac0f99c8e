"""`playhead list` and `playhead run`."""

import contextlib
import itertools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from ...sim import registry
from ...sim.core.errors import InputError
from ...sim.core.progress import Progress
from ...sim.core.run import Marker, Run
from ...sim.core.runner import MAX_SEED, note_failure
from ...sim.core.scene import Scene
from ...sim.core.simulator import SceneEntry
from ...sim.policies.contract import Agent, AgentError
from ...sim.policies.host import DEFAULT_TIMEOUT_S, PolicySpec, open_policy
from ...sim.policies.loading import default_agent
from ...sim.policies.playing import play
from ...sim.recordings.file.summary import RunSummary
from ...sim.recordings.writer import RecordingWriter, write_recording
from ..operations import listing
from ..operations.outputs import check_recording_path
from .output import JsonFlag, guarded_stdout, print_json, print_note, print_table, print_text, progress_bar, run_quick
from .recordings import ForceFlag

AGENT_HELP = "A built-in agent, a checkpoint, an .onnx file, module:callable, or a file from `playhead train`."

Timeout = Annotated[
    float, typer.Option(min=0, metavar="SECONDS", help="How long your agent may take over one step; 0 for no limit.")
]


def register(app: typer.Typer) -> None:
    app.command("list")(list_scenes)
    app.command("run")(run_episodes)


def list_scenes(
    word: Annotated[str, typer.Argument(metavar="[WORD]", help="Only scenes with this in address or title.")] = "",
    as_json: JsonFlag = False,
) -> None:
    """Lists every address and every built-in agent."""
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
    """For a terminal: the numbered variants of a scene share a row."""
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
    if seed + episodes - 1 > MAX_SEED:
        raise InputError(f"The last episode would have seed {seed + episodes - 1}. Keep seeds within {MAX_SEED}.")
    if output is not None:
        check_recording_path(output, force=force)
    scene = registry.open_scene(address)
    if warning := scene.describe().warning:
        print_note(warning)
    if agent is None:
        agent = default_agent(scene.describe().spec)
    summaries: list[RunSummary] = []

    def keep(run: Run) -> None:
        note_failure(scene, run)
        if output is not None and not summaries:
            write_recording(output, [run], force=force)
        elif output is not None:
            RecordingWriter(output).append(run)
        summaries.append(RunSummary.of(run, len(summaries)))
        if as_json:
            print_json(summaries[-1].to_json())

    try:
        with guarded_stdout(), progress_bar(f"{agent} plays") as show, open_agent(agent, timeout, scene) as player:
            for episode in range(episodes):
                keep(play(scene, player, seed + episode))
                show(Progress(len(summaries), episodes))
    except AgentError as error:
        if error.run is not None:
            keep(mark_agent_error(error.run, error))
        raise
    finally:
        if summaries and not as_json:
            print_runs(summaries)


@contextlib.contextmanager
def open_agent(name: str, timeout_s: float, scene: Scene) -> Iterator[Agent]:
    with open_policy(PolicySpec(name, timeout_s), scene) as agent:
        if agent.warning:
            print_note(agent.warning)
        yield agent


def mark_agent_error(run: Run, error: AgentError) -> Run:
    run.markers.append(Marker(run.last_frame, "agent_error", str(error), "bad"))
    run.info["error"] = str(error)
    return run


def print_runs(runs: Sequence[RunSummary]) -> None:
    print_table(
        ("Run", "Scene", "Seed", "Agent", "Steps", "Frames", "Return", "Cost", "Outcome", "Failure"),
        [
            (
                r.number,
                r.scene,
                r.seed,
                r.short_agent,
                r.steps,
                r.frames,
                r.total_reward,
                r.total_cost,
                r.outcome,
                r.failure_text,
            )
            for r in runs
        ],
    )
    if len(runs) > 1:
        mean_return = sum(run.total_reward for run in runs) / len(runs)
        mean_cost = sum(run.total_cost for run in runs) / len(runs)
        print_text(f"Mean of {len(runs)} runs: return {mean_return:.2f}, cost {mean_cost:.2f}")
