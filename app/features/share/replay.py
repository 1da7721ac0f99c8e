"""Makes the HTML replay of some runs, for `playhead render`, the window and notebooks alike. It needs no window."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ....renderers.html.footage import Footage, filming
from ....renderers.html.layers import Subject
from ....renderers.html.page import page_text
from ....sim import registry
from ....sim.core.drawing import HOME, Drawing3D, Orbit
from ....sim.core.errors import InputError
from ....sim.core.progress import Progress, Work
from ....sim.core.run import Run
from ....sim.core.runner import fill_frames, note_failure
from ....sim.core.scene import Scene
from ....sim.core.sharing.cleaner import Cleaner
from ....sim.core.system.files import make_folder, replacing
from ....sim.core.system.stamps import stamp
from ....sim.core.view import View
from .story import story_of

SUFFIX = ".html"
MOST_RUNS = 200
MOST_FRAMES = 50_000
MOST_BYTES = 50_000_000
NARROWING = "Choose fewer runs with --run, leave out branches with --no-branches, or keep a part with --from and --to."


class Shared(NamedTuple):
    """A run of a replay. Links name it by `id`. `span` is its first and last frame, if it is cut."""

    id: str
    run: Run
    label: str = ""
    span: tuple[int, int] | None = None


@dataclass(frozen=True)
class Opening:
    """How a replay opens, on its first run.

    Attributes:
        other: The id of the run to compare with. By default it is the parent or a branch, if there is one.
        overlays: The opacity of each overlay that is on, by name. By default, the scene's usual ones.
        theme: By default, that of the reader's system.
    """

    title: str = ""
    caption: str = ""
    frame: int = 0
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
    """Takes the count of each run's frames, so that a selection is refused before any of it is loaded."""
    if len(frame_counts) > MOST_RUNS or sum(frame_counts) > MOST_FRAMES:
        runs = "1 run" if len(frame_counts) == 1 else f"{len(frame_counts):,} runs"
        raise InputError(
            f"This replay would hold {runs} with {sum(frame_counts):,} frames, and the most is {MOST_RUNS} runs "
            f"or {MOST_FRAMES:,} frames. {remedy}"
        )


def writing(runs: Sequence[Shared], opening: Opening, path: Path, remedy: str = NARROWING) -> Work[str]:
    """Returns what the file holds and its size, in words."""
    make_folder(path.parent)
    with replacing(path) as scratch:
        scratch.write_bytes((yield from replaying(runs, opening, remedy)).encode(errors="replace"))
        stamp(scratch)
    return f"{len(runs)} run{'s' * (len(runs) > 1)}, {path.stat().st_size / 1e6:.2f} MB"


def replaying(runs: Sequence[Shared], opening: Opening, remedy: str = NARROWING) -> Work[str]:
    """Returns the page's text."""
    spans = {each.id: each.span or (0, each.run.last_frame) for each in runs}
    counts = {name: last - first + 1 for name, (first, last) in spans.items()}
    check_size(list(counts.values()), remedy)
    build, ids = functools.cache(registry.build), {each.run.uid: each.id for each in runs}
    cleaner = Cleaner.of(each.run for each in runs)
    reels, footages, stored, done = list[bytes](), dict[str | None, Footage](), dict[str, Any](), 0
    for each in sorted(runs, key=lambda each: each.run.parent_uid in ids):  # Parents first.
        run, parent = cleaner.run(each.run), ids.get(each.run.parent_uid or "")
        fill_frames(scene := build(run.spec), run)
        note_failure(scene, run)
        work = filming(_subject(scene, run, opening), spans[each.id], footages.get(parent), reels)
        try:
            while True:
                progress = next(work)
                yield Progress(done + counts[each.id] * progress.done / progress.total, sum(counts.values()))
        except StopIteration as stop:
            footages[each.id] = stop.value
        stored[each.id] = _stored(each, footages[each.id], spans[each.id], opening, cleaner) | {"parent": parent}
        done += counts[each.id]
        if (size := sum(map(len, reels)) * 4 / 3) > MOST_BYTES:
            whole = f"about {size * sum(counts.values()) / done / 1e6:,.0f} MB"
            raise InputError(f"This replay would take {whole}, and the most is {MOST_BYTES / 1e6:g} MB. {remedy}")
    title = cleaner.text(opening.title or footages[runs[0].id].subject.scene.describe().title)
    replay = {"title": title, "caption": cleaner.text(opening.caption), "runs": [stored[each.id] for each in runs]}
    return page_text(title, replay | {"opening": _opening(runs, opening)}, reels)


def _subject(scene: Scene, run: Run, opening: Opening) -> Subject:
    info, chosen = scene.describe(), opening.overlays or {}
    # A scene may know more cameras than it lists.
    cameras = list(dict.fromkeys([*info.cameras, opening.camera or info.cameras[0]])) if info.cameras else [""]
    opacities = {overlay.name: chosen.get(overlay.name) or overlay.opacity for overlay in info.overlays}
    for name in [name for name in opacities if info.cameras and _shows_depth(scene, run, name)]:
        if chosen.get(name):
            raise InputError(f"A replay cannot show depth. Turn the overlay {name} off, or write a PNG or a video.")
        del opacities[name]
    return Subject(scene, run, cameras, opacities, View(settings=opening.settings, colour_blind=opening.colour_blind))


def _shows_depth(scene: Scene, run: Run, overlay: str) -> bool:
    drawing = scene.draw(run, 0, View(overlays={overlay: 1.0}))
    return isinstance(drawing, Drawing3D) and drawing.depth_range_m is not None


def _stored(
    shared: Shared, footage: Footage, span: tuple[int, int], opening: Opening, cleaner: Cleaner
) -> dict[str, Any]:
    scene, run = footage.subject.scene, footage.subject.run
    info = scene.describe()
    shown = info.default_view().overlays if opening.overlays is None else opening.overlays
    return story_of(scene, run, span, cleaner) | {
        "id": shared.id,
        "title": cleaner.text(shared.label) or f"Run {shared.id}: {run.name or _summary(run, info.has_cost)}",
        "simulator": run.spec.simulator,
        "first": span[0],
        "last": span[1],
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


def _summary(run: Run, has_cost: bool) -> str:
    """What tells a run with no name from the others in a list."""
    origin = f" from frame {run.branch_frame}" if run.branch_frame is not None else ""
    totals = f"return {run.total_reward:.3g}" + f", cost {run.total_cost:.3g}" * has_cost
    return f"{run.agent}{origin}, {run.outcome if run.outcome in ('solved', 'unsolved', 'invalid') else totals}"


def _opening(runs: Sequence[Shared], opening: Opening) -> dict[str, Any]:
    first = runs[0].run
    kin = [each for each in runs if first.uid == each.run.parent_uid or each.run.uid == first.parent_uid]
    # The parent, or else a branch that was played to its end, as a fix is.
    kin.sort(key=lambda each: (each.run.uid != first.parent_uid, not each.run.is_finished))
    yaw_deg, pitch_deg, zoom, pan_world = dataclasses.astuple(opening.orbit)
    return {
        "run": runs[0].id,
        "frame": opening.frame,
        "other": opening.other or next((each.id for each in kin), None),
        "isGhost": opening.is_ghost,
        "camera": opening.camera,
        "orbit": {"yawDeg": yaw_deg, "pitchDeg": pitch_deg, "zoom": zoom, "pan": pan_world},
        "speed": opening.speed,
        "theme": opening.theme,
    }
