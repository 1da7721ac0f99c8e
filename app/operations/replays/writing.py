"""Makes the HTML replay of some runs, for `playhead render`, the window and notebooks alike."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ....renderers.html.blocks import Blocks
from ....renderers.html.footage import Footage, filming
from ....renderers.html.page import page_text
from ....renderers.html.subject import Subject
from ....sim import registry
from ....sim.core.abilities import Finding
from ....sim.core.drawing import HOME, Drawing3D, Orbit
from ....sim.core.errors import InputError
from ....sim.core.progress import Progress, Work
from ....sim.core.run import Run
from ....sim.core.runner import fill_frames, note_failure
from ....sim.core.scene import Scene
from ....sim.core.sharing.cleaner import Cleaner
from ....sim.core.system.files import make_folder, replacing
from ....sim.core.system.stamps import stamp
from ....sim.core.text.plurals import counted
from ....sim.core.view import View
from .answers import answers_on
from .commentary import commentary_on
from .findings import findings_of
from .titles import titles_of

SUFFIX = ".html"
MOST_RUNS = 200
MOST_FRAMES = 50_000
MOST_BYTES = 50_000_000
NARROWING = "Choose fewer runs with --run, leave out branches with --no-branches, or keep a part with --from and --to."
_BASE64_GROWTH = 4 / 3


class ReplayRun(NamedTuple):
    """A run of a replay. Links name it by `id`. `span` is its first and last frame, if it is cut."""

    id: str
    run: Run
    label: str = ""
    span: tuple[int, int] | None = None


@dataclass(frozen=True)
class FirstView:
    """What a replay shows when it opens, on its first run.

    Attributes:
        frame: By default, that of the run's failure, or else the first.
        other: The id of the run to compare with. By default it is the fix, the parent or another branch.
        overlays: The opacity of each overlay that is on, by name. By default, the scene's usual ones.
        theme: By default, that of the reader's system.
    """

    title: str = ""
    caption: str = ""
    frame: int | None = None
    other: str | None = None
    is_ghost: bool = True
    camera: str = ""
    orbit: Orbit = HOME
    overlays: Mapping[str, float] | None = None
    settings: Mapping[str, int] = field(default_factory=dict)
    colour_blind: bool = False
    speed: float = 1.0
    theme: str | None = None


def check_size(frame_counts: Sequence[int], remedy: str = NARROWING) -> None:
    """Refuses more runs or frames than a replay holds. It takes only counts, so that no run need be loaded first."""
    if len(frame_counts) > MOST_RUNS or sum(frame_counts) > MOST_FRAMES:
        raise InputError(
            f"This replay would hold {counted(len(frame_counts), 'run')} with {sum(frame_counts):,} frames, and the "
            f"most is {MOST_RUNS} runs or {MOST_FRAMES:,} frames. {remedy}"
        )


def writing_replay(runs: Sequence[ReplayRun], view: FirstView, path: Path, remedy: str = NARROWING) -> Work[str]:
    """Writes the replay to a file, and returns what that holds and its size, in words."""
    make_folder(path.parent)
    with replacing(path) as scratch:
        page = yield from making_page(runs, view, remedy)
        scratch.write_bytes(page.encode(errors="replace"))
        stamp(scratch)
    return f"{counted(len(runs), 'run')}, {path.stat().st_size / 1e6:.2f} MB"


def making_page(runs: Sequence[ReplayRun], view: FirstView, remedy: str = NARROWING, *, report: str = "") -> Work[str]:
    """Draws the runs, and returns the text of the replay's page.

    Args:
        remedy: Ends the error for a page that is too large.
        report: What `report_markup` gave, to stand beside the player.
    """
    spans = {each.id: each.span or (0, each.run.last_frame) for each in runs}
    frame_counts = {name: last - first + 1 for name, (first, last) in spans.items()}
    check_size(list(frame_counts.values()), remedy)
    all_frames, frames_done = sum(frame_counts.values()), 0
    id_by_uid = {each.run.uid: each.id for each in runs}
    cleaner = Cleaner.of(each.run for each in runs)
    clean_runs = {each.id: cleaner.run(each.run) for each in runs}
    blocks = Blocks()
    footages: dict[str | None, Footage] = {}
    entries: dict[str, Any] = {}
    for each in sorted(runs, key=lambda each: each.run.parent_uid in id_by_uid):  # Parents first.
        run = clean_runs[each.id]
        parent_id = id_by_uid.get(each.run.parent_uid or "")
        with registry.borrow_scene(run.spec) as scene:
            fill_frames(scene, run)
            note_failure(scene, run)
        work = filming(_subject(scene, run, view), spans[each.id], footages.get(parent_id), blocks)
        try:
            while True:
                progress = next(work)
                yield Progress(frames_done + frame_counts[each.id] * progress.done / progress.total, all_frames)
        except StopIteration as stop:
            footages[each.id] = stop.value
        entry = _run_entry(footages[each.id], spans[each.id], view, cleaner, findings_of(run, clean_runs.values()))
        entry |= {"id": each.id, "parent": parent_id}
        branches = {other.id: other.run for other in runs if other.run.parent_uid == each.run.uid}
        entry["answers"] = answers_on(scene, run, spans[each.id], branches, findings=entry["findings"], cleaner=cleaner)
        entries[each.id] = entry
        frames_done += frame_counts[each.id]
        size_bytes = blocks.size_bytes * _BASE64_GROWTH
        if size_bytes > MOST_BYTES:
            whole = f"about {size_bytes * all_frames / frames_done / 1e6:,.0f} MB"
            raise InputError(f"This replay would take {whole}, and the most is {MOST_BYTES / 1e6:g} MB. {remedy}")
    subjects = {each.id: footages[each.id].subject for each in runs}
    titles = titles_of({name: (subject.run, subject.scene.describe()) for name, subject in subjects.items()})
    title = cleaner.text(view.title or subjects[runs[0].id].scene.describe().title)
    replay = {
        "title": title,
        "caption": cleaner.text(view.caption),
        "runs": [entries[each.id] | {"title": cleaner.text(each.label) or titles[each.id]} for each in runs],
        "opening": _opening_entry(runs, view, entries[runs[0].id]["answers"]),
    }
    return page_text(title, replay, blocks, report)


def _subject(scene: Scene, run: Run, view: FirstView) -> Subject:
    """Gathers what is to be drawn of a run: every camera, and every overlay that a browser can show."""
    info, chosen = scene.describe(), view.overlays or {}
    cameras = list(info.cameras) or [""]
    if info.cameras and view.camera and view.camera not in cameras:  # A scene may know more cameras than it lists.
        cameras.append(view.camera)
    opacities = {}
    for overlay in info.overlays:
        if not info.cameras or not _shows_depth(scene, run, overlay.name):
            opacities[overlay.name] = chosen.get(overlay.name) or overlay.opacity
        elif chosen.get(overlay.name):
            raise InputError(
                f"A replay cannot show depth. Turn the overlay {overlay.name} off, or write a PNG or a video."
            )
    return Subject(scene, run, cameras, opacities, View(settings=view.settings, colour_blind=view.colour_blind))


def _shows_depth(scene: Scene, run: Run, overlay: str) -> bool:
    drawing = scene.draw(run, 0, View(overlays={overlay: 1.0}))
    return isinstance(drawing, Drawing3D) and drawing.depth_range_m is not None


def _run_entry(
    footage: Footage, span: tuple[int, int], view: FirstView, cleaner: Cleaner, findings: Sequence[Finding]
) -> dict[str, Any]:
    """Describes a run to the viewer, as what a `Run` of viewer/types.d.ts has whatever the other runs are."""
    scene, run = footage.subject.scene, footage.subject.run
    info = scene.describe()
    shown = info.default_view().overlays if view.overlays is None else view.overlays
    return commentary_on(scene, run, span, cleaner, findings) | {
        "simulator": run.spec.simulator,
        "first": span[0],
        "last": span[1],
        "isCut": span[1] < run.last_frame,
        "frameS": info.frame_s,
        "perFrame": footage.per_frame,
        "cuts": footage.cuts,
        "cameras": footage.subject.cameras,
        "overlays": [
            {
                "name": each.name,
                "title": each.title,
                "description": each.description,
                "isOn": bool(shown.get(each.name)),
            }
            for each in info.overlays
            if each.name in footage.overlays
        ],
    }


def _opening_entry(runs: Sequence[ReplayRun], view: FirstView, answers: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Tells the viewer what to show first. `answers` are the first run's."""
    first = runs[0].run
    kin = [each for each in runs if first.uid == each.run.parent_uid or each.run.uid == first.parent_uid]
    # The parent, or else a branch that was played to its end, as a fix is.
    kin.sort(key=lambda each: (each.run.uid != first.parent_uid, not each.run.is_finished))
    fix = answers[0]["best"] if answers else None
    yaw_deg, pitch_deg, zoom, pan_world = dataclasses.astuple(view.orbit)
    return {
        "run": runs[0].id,
        "frame": view.frame,
        "other": view.other or fix or next((each.id for each in kin), None),
        "isGhost": view.is_ghost,
        "camera": view.camera,
        "orbit": {"yawDeg": yaw_deg, "pitchDeg": pitch_deg, "zoom": zoom, "pan": pan_world},
        "speed": view.speed,
        "theme": view.theme,
    }
