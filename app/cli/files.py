"""`inspect`, `import`, `export` and `export-recorder`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...sim.core.system.desktop import shell_line
from ...sim.core.text.plurals import counted
from ..operations.files.formats import ExportFormat
from .moments import print_event, print_moment
from .output import JsonFlag, print_json, print_note, print_table, print_text, progress_bar, run_mostly_quick, run_quick
from .play import TrustFlag
from .recordings import File, ForceFlag, SceneOption, shown_scene

if TYPE_CHECKING:
    from ...sim.recordings.file.summary import RunSummary
    from ..operations.files.inspecting import Inspection, InspectRequest, ListedCurve, RunWords

_COLUMNS = ("run", "scene", "seed", "agent", "steps", "frames", "return", "cost", "outcome")
# Each of these is shown only if some run has it.
_OPTIONAL_COLUMNS = (
    "recorded_outcome",
    "first_mismatch",
    "replay_return",
    "replay_cost",
    "parent",
    "name",
    "labels",
    "file",
)


def register(app: typer.Typer) -> None:
    app.command("inspect")(_inspect)
    app.command("import")(_import)
    app.command("export")(_export)
    app.command("export-recorder")(_export_recorder)


def _inspect(
    file: File,
    run: Annotated[int | None, typer.Option(metavar="R", help="Only this run, with its events.")] = None,
    at: Annotated[
        int | None, typer.Option(metavar="FRAME", help="Print this moment of the run. -1 is the last frame.")
    ] = None,
    as_json: JsonFlag = False,
    scene: SceneOption = "",
    words: Annotated[bool, typer.Option("--words", help="Print the text that agents reported.")] = False,
) -> None:
    """Prints a line for each run of any file that opens, a training's curves and checkpoints, or one moment."""
    from ..operations.files import inspecting

    request = inspecting.InspectRequest(file=file, run=run, frame=at, scene=scene, with_words=words)
    found = run_mostly_quick("Reading", inspecting.inspect_file(request))
    if found.moment is not None:
        (print_json if as_json else print_moment)(found.moment)
    elif as_json:
        for line in found.words if words else (*found.runs, *found.events, *found.curves, *found.checkpoints):
            print_json(line)
    elif words:
        for run_words in found.words:
            _print_words(run_words)
    else:
        _print_inspection(found, request)


def _import(
    file: File,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.playhead", help="The recording to write.")],
    scene: SceneOption = "",
    force: ForceFlag = False,
) -> None:
    """Saves any file that opens as a recording."""
    from ..operations.files import importing

    request = importing.ImportRequest(file=file, output=output, scene=scene, force=force)
    imported = run_mostly_quick("Importing", importing.import_file(request))
    contents = counted(imported.run_count, "run")
    if imported.curve_count:
        contents += f" and {counted(imported.curve_count, 'curve')}"
    print_note(f"Wrote {contents} to {imported.output}")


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
    corrections: Annotated[
        bool, typer.Option("--corrections", help="Only the steps where a person or a fix took over from a policy.")
    ] = False,
    agent: Annotated[
        str | None, typer.Option(metavar="A", help="That policy, unless it is built in or a checkpoint.")
    ] = None,
    scene: SceneOption = "",
    force: ForceFlag = False,
    trust: TrustFlag = False,
) -> None:
    """Writes runs as a Minari data set, an NPZ file, CSV tables, or a small recording to share."""
    from ..operations.files import exporting

    with progress_bar("Exporting") as show:
        request = exporting.ExportRequest(
            file=file,
            to=to,
            output=output,
            runs=tuple(runs or ()),
            has_branches=not no_branches,
            corrections=corrections,
            agent=agent,
            scene=scene,
            force=force,
            report=show,
        )
        exported = run_quick(exporting.export_runs(request))
    for path in exported.paths:
        print_note(f"Wrote {path}")


def _export_recorder(
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.py", help="The module to write.")],
    force: ForceFlag = False,
) -> None:
    """Writes a one-file recorder for Pythons without Playhead: of any Gymnasium environment, or of PHYRE."""
    from ..operations.files import exporting

    run_quick(exporting.export_recorder(exporting.RecorderRequest(output=output, force=force)))
    print_note(f"Wrote {output}. Its first lines show how to use it.")


def _print_inspection(found: "Inspection", request: "InspectRequest") -> None:
    if found.runs:
        _print_runs(found.runs, request)
    for event in found.events:
        print_event(event)
    for curve in found.curves:
        print_text(_describe_curve(curve))
    if found.checkpoints:
        print_table(("checkpoint", "step"), [(each.path, each.step) for each in found.checkpoints])
    if found.trained_on:
        print_text(f"Trained on {found.trained_on}")
    if found.lacking:
        print_note(f"{request.file} holds no {found.lacking} yet.")


def _print_runs(runs: Sequence["RunSummary"], request: "InspectRequest") -> None:
    lines = [each.to_json() | {"agent": each.short_agent, "labels": ", ".join(each.labels) or None} for each in runs]
    for line in lines:
        line["scene"] = shown_scene(line["scene"])
    keys = [*_COLUMNS, *(key for key in _OPTIONAL_COLUMNS if any(line.get(key) is not None for line in lines))]
    print_table([key.replace("_", " ") for key in keys], ([line.get(key) for key in keys] for line in lines))
    replayed = next((line["run"] for line in lines if "replay_return" in line), None)
    if replayed is not None:
        words = ["playhead", "branch", str(request.file), "--run", str(replayed), "--at", "0", "-o", "replay.playhead"]
        if request.scene:
            words += ["--scene", request.scene]
        print_note(
            f"Returns and costs are the file's, where it has them. For our replay of run {replayed}, use "
            f"`{shell_line(words)}`."
        )


def _print_words(found: "RunWords") -> None:
    run = found.run
    print_text(f"Run {run.number}: {shown_scene(run.scene)}, {run.short_agent}, {run.outcome}")
    for reported in found.words:
        print_text(f"  step {reported.step}, {reported.name}:")
        for line in reported.text.splitlines():
            print_text(f"    {line}")


def _describe_curve(curve: "ListedCurve") -> str:
    axes = f"by {curve.x_name}" if curve.title.startswith(curve.y_name) else f"{curve.y_name} by {curve.x_name}"
    parts = [axes, counted(len(curve.x), "point")]
    if curve.y:
        parts.append(f"ending at {curve.y[-1]:.4g}")
    if curve.headline:
        parts.append(curve.headline)
    return f"Curve {curve.title}: {', '.join(parts)}"
