"""`inspect`, `import`, `export` and `export-recorder`."""

import contextlib
import enum
import hashlib
import importlib.resources
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from ...sim import exchange
from ...sim.core.errors import InputError
from ...sim.core.learning import Checkpoint, Curve
from ...sim.core.progress import Progress
from ...sim.core.system.files import check_own, write_text
from ...sim.core.text.plurals import counted
from ...sim.exchange.exporting import Export
from ...sim.exchange.opening import open_apart
from ...sim.exchange.sharing import with_branches
from ...sim.exchange.training.folder import Training
from ...sim.learning.scores import score_of
from ...sim.policies.provenance.task import TrainedOn, trained_on
from ...sim.recordings.file.summary import RunSummary
from ...sim.recordings.recording import Recording
from ...sim.recordings.resolving import judge_all
from ..operations.opening import open_any_to_edit
from ..operations.outputs import check_recording_path
from .output import JsonFlag, print_json, print_note, print_table, print_text, progress_bar, run_quick
from .recordings import File, ForceFlag, SceneOption, open_any
from .words import print_words

_ATTEMPTS_PER_BATCH = 100
_RELEASED_RECORDERS = ("e94860aacf23c8bc",)  # The `_digest` of each earlier release's recorder.


class ExportFormat(enum.StrEnum):
    MINARI = "minari"
    NPZ = "npz"
    CSV = "csv"
    PLAYHEAD = "playhead"


def register(app: typer.Typer) -> None:
    app.command("inspect")(_inspect)
    app.command("import")(_import)
    app.command("export")(_export)
    app.command("export-recorder")(_export_recorder)


def _inspect(
    file: File,
    as_json: JsonFlag = False,
    scene: SceneOption = "",
    words: Annotated[bool, typer.Option("--words", help="Print the text that agents reported.")] = False,
) -> None:
    """Prints a line for each run of any file that opens, or for a training's curves and checkpoints."""
    recording, training = open_apart(file, scene)
    with recording:
        for warning in recording.warnings:
            print_note(warning)
        _judge(recording)
        recording.check()
        if words:
            print_words(recording, as_json=as_json)
            return
        summaries = map(recording.summary, range(len(recording)))
        curves = training.curves if len(recording) else [*training.curves, *recording.curves]
        if as_json:
            for summary in summaries:
                print_json(summary.to_json())
            for number, curve in enumerate(curves):
                print_json({"curve": number, **curve.facts, **{k: v for k, v in vars(curve).items() if k != "facts"}})
            for each in training.checkpoints:
                task = _task_of(each, training)
                scene_and_task = {"scene": task.address or None, "task": task.env_id or None}
                print_json({"checkpoint": each.path, "step": each.step, **scene_and_task})
            return
        if len(recording):
            _print_runs(summaries, file, scene)
    for curve in curves:
        print_text(_describe_curve(curve))
    if training.checkpoints:
        print_table(("checkpoint", "step"), [(each.path, each.step) for each in training.checkpoints])
    if training.address or training.task:
        print_text(f"Trained on {training.address or training.task.problem or training.task.env_id}")
    if not len(recording) and not curves and not training:
        print_note(f"{file} holds no {'points' if training.logs else 'runs'} yet.")


def _task_of(checkpoint: Checkpoint, training: Training) -> TrainedOn:
    """A folder of several trainings has no one task, but each of its checkpoints may."""
    if training.task.problem and not training.task.env_id:
        with contextlib.suppress(InputError):  # Playing it says what is wrong.
            return trained_on(checkpoint.path)
    return training.task


def _import(
    file: File,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.playhead", help="The recording to write.")],
    scene: SceneOption = "",
    force: ForceFlag = False,
) -> None:
    """Saves any file that opens as a recording."""
    check_recording_path(output, force=force)
    with run_quick(open_any_to_edit(file, scene)) as recording:
        recording.check()
        _judge(recording)
        recording.save(output)
        counts = [counted(len(recording), "run"), counted(len(recording.curves), "curve")]
    print_note(f"Wrote {' and '.join(counts[: 2 if recording.curves else 1])} to {output}")


def _export(
    file: File,
    to: Annotated[ExportFormat, typer.Option("--to", case_sensitive=False, help="The format.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="PATH", help="The file or folder to write.")],
    runs: Annotated[
        list[int] | None, typer.Option("--run", metavar="R", help="Only this run. Repeat for more.")
    ] = None,
    no_branches: Annotated[
        bool, typer.Option("--no-branches", help="Leave the runs' branches out of a recording.")
    ] = False,
    scene: SceneOption = "",
    force: ForceFlag = False,
) -> None:
    """Writes runs as a Minari data set, an NPZ file, CSV tables, or a small recording to share."""
    with open_any(file, scene) as recording, progress_bar("Exporting") as show:
        if runs and to is ExportFormat.PLAYHEAD:
            runs = list(dict.fromkeys(runs)) if no_branches else with_branches(recording, runs)
        written = Export.of(recording, runs or None).write(to.value, output, lambda _: force, show)
    if to is ExportFormat.MINARI and len(written) > 1:
        print_note(f"A Minari data set has one pair of spaces, so these runs make {len(written)} data sets.")
    for path in written:
        print_note(f"Wrote {path}")


def _export_recorder(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.py", help="The module to write.")],
    force: ForceFlag = False,
) -> None:
    """Writes a one-file recorder for the original PHYRE and Safety-Gymnasium packages (Python 3.7 and later)."""
    source = importlib.resources.files(exchange).joinpath("recorder.py.txt").read_text(encoding="utf-8")
    if not force:
        check_own(output, lambda path: _digest(path.read_bytes()) in (_digest(source.encode()), *_RELEASED_RECORDERS))
    write_text(output, source)
    print_note(f"Wrote {output}. Its first lines show how to use it.")


def _digest(source: bytes) -> str:
    return hashlib.sha256(b"\n".join(source.splitlines())).hexdigest()[:16]


def _judge(recording: Recording) -> None:
    """Gives every imported attempt our verdict, on all cores."""
    unresolved = recording.unresolved(with_failures=False)
    if not unresolved:
        return
    from ...sim.jobs import parallel_map

    done = 0
    with progress_bar("Judging attempts") as show:
        for resolutions in parallel_map(judge_all, unresolved.split(_ATTEMPTS_PER_BATCH), ordered=False):
            for failed in (each for each in resolutions if each.error):
                raise InputError(f"{recording.title}, run {recording.index_of(failed.uid)}: {failed.error}")
            recording.apply(resolutions)
            done += len(resolutions)
            show(Progress(done, len(unresolved)))


def _print_runs(summaries: Iterable[RunSummary], file: Path, scene: str) -> None:
    lines = [
        each.to_json() | {"agent": each.short_agent, "labels": ", ".join(each.labels) or None} for each in summaries
    ]
    keys = ["run", "scene", "seed", "agent", "steps", "frames", "return", "cost", "outcome"]
    optional = (
        "recorded_outcome",
        "first_mismatch",
        "replay_return",
        "replay_cost",
        "parent",
        "name",
        "labels",
        "file",
    )
    keys += [key for key in optional if any(line.get(key) is not None for line in lines)]
    print_table([key.replace("_", " ") for key in keys], ([line.get(key) for key in keys] for line in lines))
    if (run := next((line["run"] for line in lines if "replay_return" in line), None)) is not None:
        words = ["playhead", "branch", str(file), "--run", str(run), "--at", "0", "-o", "replay.playhead"]
        command = shlex.join([*words, "--scene", scene] if scene else words)
        print_note(
            f"Returns and costs are the file's, where it has them. For our replay of run {run}, use `{command}`."
        )


def _describe_curve(curve: Curve) -> str:
    end = f", ending at {curve.y[-1]:.4g}" if curve.y else ""
    score = f", {found.headline}" if (found := score_of(curve)) else ""
    y_name = "" if curve.title.startswith(curve.y_name) else f"{curve.y_name} "
    return f"Curve {curve.title}: {y_name}by {curve.x_name}, {counted(len(curve.x), 'point')}{end}{score}"
