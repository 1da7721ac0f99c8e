"""`inspect`, `import`, `export` and `export-recorder`."""

import enum
import importlib.resources
from pathlib import Path
from typing import Annotated

import typer

from ...sim import formats
from ...sim.core.errors import InputError
from ...sim.core.files import write_text
from ...sim.core.learning import Curve
from ...sim.core.progress import Progress
from ...sim.formats import Recording, RunSummary
from ...sim.formats.resolving import resolve_all
from .output import JsonFlag, print_json, print_note, print_table, print_text, progress_bar
from .recordings import File, ForceFlag, SceneOption, open_any

_ATTEMPTS_PER_BATCH = 100


class ExportFormat(enum.StrEnum):
    MINARI = "minari"
    NPZ = "npz"
    CSV = "csv"


def register(app: typer.Typer) -> None:
    app.command("inspect")(_inspect)
    app.command("import")(_import)
    app.command("export")(_export)
    app.command("export-recorder")(_export_recorder)


def _inspect(file: File, as_json: JsonFlag = False, scene: SceneOption = "") -> None:
    """Prints a line for each run of any file that opens, or for each curve of one that holds no runs."""
    with open_any(file, scene) as recording:
        _judge(recording)
        summaries = [recording.summary(number) for number in range(len(recording))]
        recording.check()
        curves = [] if summaries else recording.curves
    if as_json:
        for summary in summaries:
            print_json(summary.to_json())
        for number, curve in enumerate(curves):
            print_json({"curve": number, **curve.facts, **{k: v for k, v in vars(curve).items() if k != "facts"}})
        return
    if summaries:
        _print_runs(summaries)
    for curve in curves:
        print_text(_describe_curve(curve))
    if not summaries and not curves:
        print_note(f"{file} holds no runs yet.")


def _import(
    file: File,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.playhead", help="The recording to write.")],
    scene: SceneOption = "",
    force: ForceFlag = False,
) -> None:
    """Saves any file that opens as a recording."""
    formats.check_output(output, force=force)
    if output.exists() and not force and output.suffix.lower() != formats.SUFFIX and output.stat().st_size:
        raise InputError(f"{output} already exists. Choose a name ending in {formats.SUFFIX}.")
    with open_any(file, scene) as recording:
        recording.check()
        _judge(recording)
        recording.save(output)
        counts = [_counted(len(recording), "run"), _counted(len(recording.curves), "curve")]
    print_note(f"Wrote {' and '.join(counts[: 2 if recording.curves else 1])} to {output}")


def _export(
    file: File,
    to: Annotated[ExportFormat, typer.Option("--to", case_sensitive=False, help="The format.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="PATH", help="The file or folder to write.")],
    runs: Annotated[
        list[int] | None, typer.Option("--run", metavar="R", help="Only this run. Repeat for more.")
    ] = None,
    scene: SceneOption = "",
    force: ForceFlag = False,
) -> None:
    """Writes runs as a Minari data set, an NPZ file or CSV tables."""
    with open_any(file, scene) as recording, progress_bar("Exporting") as show:
        written = formats.export(recording, to.value, output, numbers=runs or None, force=force, report=show)
    if to is ExportFormat.MINARI and len(written) > 1:
        print_note(f"A Minari data set has one pair of spaces, so these runs make {len(written)} data sets.")
    for path in written:
        print_note(f"Wrote {path}")


def _export_recorder(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.py", help="The module to write.")],
    force: ForceFlag = False,
) -> None:
    """Writes a one-file recorder for the original PHYRE and Safety-Gymnasium packages (Python 3.7 and later)."""
    source = importlib.resources.files(formats).joinpath("recorder.py.txt").read_text(encoding="utf-8")
    if (
        not force
        and output.is_file()
        and output.stat().st_size
        and output.read_bytes().splitlines() != source.encode().splitlines()
    ):
        raise InputError(f"{output} already exists. Choose another name, or add --force to replace it.")
    write_text(output, source)
    print_note(f"Wrote {output}. Its first lines show how to use it.")


def _judge(recording: Recording) -> None:
    """Gives every imported attempt our verdict, on all cores."""
    unresolved = recording.unresolved(with_failures=False)
    if not unresolved:
        return
    from ...sim.jobs import parallel_map

    done = 0
    with progress_bar("Judging attempts") as show:
        for resolutions in parallel_map(resolve_all, unresolved.split(_ATTEMPTS_PER_BATCH), ordered=False):
            for failed in (each for each in resolutions if each.error):
                raise InputError(f"{recording.title}, run {recording.index_of(failed.uid)}: {failed.error}")
            recording.apply(resolutions)
            done += len(resolutions)
            show(Progress(done, len(unresolved)))


def _print_runs(summaries: list[RunSummary]) -> None:
    lines = [summary.to_json() | {"labels": ", ".join(summary.labels) or None} for summary in summaries]
    keys = ["run", "scene", "seed", "agent", "steps", "frames", "return", "cost", "outcome"]
    optional = ("recorded_outcome", "first_mismatch", "parent", "name", "labels", "file")
    keys += [key for key in optional if any(line.get(key) is not None for line in lines)]
    print_table([key.replace("_", " ") for key in keys], ([line.get(key) for key in keys] for line in lines))


def _describe_curve(curve: Curve) -> str:
    end = f", ending at {curve.y[-1]:.4g}" if curve.y else ""
    score = f", AUCCESS {auccess:.2f}" if isinstance(auccess := curve.facts.get("auccess"), float) else ""
    return f"Curve {curve.title}: {curve.y_name} by {curve.x_name}, {_counted(len(curve.x), 'point')}{end}{score}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
