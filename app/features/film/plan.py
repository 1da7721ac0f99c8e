"""The export panel's choices, as a shot and as the command that films it. It needs no window."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ....renderers import desktop
from ....sim.core.run import Run
from ....sim.core.scene import SceneInfo
from ....sim.core.view import Orbit, View
from ....sim.film.shot import Document, Origin, run_numbers
from ....sim.recordings.file.schema import SUFFIX
from ....sim.recordings.recording import Recording
from ...state.viewer import Workspace

FRAMES, PICTURE, FILMSTRIP, EXPOSURE = "Folder of PNGs", "PNG of this frame", "PNG filmstrip", "PNG multiple exposure"
SUFFIXES = {"MP4": ".mp4", "WebM": ".webm", "GIF": ".gif", "WebP": ".webp", FRAMES: ""}
SUFFIXES |= dict.fromkeys((PICTURE, FILMSTRIP, EXPOSURE), ".png")
PRESETS = {
    "Slide 1080p": {"kind": "MP4", "size": (1920, 1080), "fps": 30},
    "README GIF": {"kind": "GIF", "size": (640, 360), "fps": 25},
    "Square": {"kind": "MP4", "size": (1080, 1080), "fps": 30},
}
_UNSAVED_NAME = f"runs{SUFFIX}"


class Request(NamedTuple):
    """A shot's document, its runs, and the recordings that must be saved before a command can find those."""

    document: Document
    runs: dict[Origin, Run]
    unsaved: list[Recording]


@dataclass
class Plan:
    """What the window does not already say. The run, its comparison, the range and the view come from the workspace."""

    kind: str = "MP4"
    size: tuple[int, int] = (1280, 720)
    fps: int = 30
    quality: str = "good"
    speed: float = 1.0
    hold: float = 0.0
    stills: int = 6
    runs: str = ""
    is_sequence: bool = False
    title: str = ""
    caption: str = ""
    extras: dict[str, bool] = field(
        default_factory=lambda: dict.fromkeys(("inset", "strip", "status", "legend"), False)
    )
    spin: float = 0.0
    follow: str = ""
    keyframes: dict[int, Orbit] = field(default_factory=dict)

    @property
    def suffix(self) -> str:
        return SUFFIXES[self.kind]

    @property
    def is_moving(self) -> bool:
        return self.suffix != ".png"

    def request(self, workspace: Workspace, recordings: Sequence[Recording], *, is_dark: bool = True) -> Request:
        request = Request({}, {}, [])
        document = self._runs(workspace, recordings, request) | self._timing(workspace) | self._camera(workspace)
        document |= {"size": "{}x{}".format(*self.size), "title": self.title, "caption": self.caption, **self.extras}
        document |= _view_keys(workspace.view, workspace.info) | {"theme": "" if is_dark else "light"}
        kept = {key: value for key, value in document.items() if value or type(value) is int}
        return request._replace(document=kept)

    def _runs(self, workspace: Workspace, recordings: Sequence[Recording], request: Request) -> dict[str, Any]:
        def name(run: Run, recording: Recording | None = None) -> dict[str, Any]:
            holders = (each for each in (workspace.recording, *recordings) if each.index_of(run.uid) is not None)
            recording = next(holders, None) if recording is None else recording
            keys: dict[str, Any] = {"source": run.spec.address, "seed": run.seed or 0}  # It has not begun.
            if recording is not None:
                file = recording.path or recording.source
                keys = {"source": str(file or _UNSAVED_NAME), "run": recording.index_of(run.uid)}
                keys |= {"scene": recording.address} if recording.address and not recording.path else {}
                if (recording.is_dirty or not file) and all(each is not recording for each in request.unsaved):
                    request.unsaved.append(recording)
            request.runs[Origin(**keys)] = run
            return keys

        recording, comparison = workspace.recording, workspace.comparison
        if self.runs.strip():
            numbers = run_numbers(self.runs, len(recording), "This recording")
            tiles = [name(recording.load(number), recording) for number in numbers]
        elif comparison is None:
            tiles = [name(workspace.run)]
        elif comparison.is_ghost:
            tiles = [name(workspace.run) | {"ghost": name(comparison.run)}]
        else:
            tiles = [name(workspace.run), name(comparison.run)]
        return tiles[0] if len(tiles) == 1 else {"clip" if self.is_sequence and self.is_moving else "tile": tiles}

    def _timing(self, workspace: Workspace) -> dict[str, Any]:
        playback = workspace.playback
        if self.kind == PICTURE:
            return {"frame": playback.frame}
        end = 0 if workspace.run_number is None and not self.runs.strip() else playback.out_frame
        keys: dict[str, Any] = {"from": playback.in_frame or None, "to": end}
        if not self.is_moving:
            return keys | {"filmstrip" if self.kind == FILMSTRIP else "exposure": self.stills}
        keys |= {"fps": self.fps, "quality": "" if self.quality == "good" else self.quality}
        return keys | {"speed": self.speed != 1 and round(self.speed, 3), "hold": round(self.hold, 2)}

    def _camera(self, workspace: Workspace) -> dict[str, Any]:
        orbit, keyframes = workspace.view.orbit, sorted(self.keyframes.items())
        return {
            "camera": workspace.view.camera,
            "orbit": orbit != Orbit() and not keyframes and _orbit_numbers(orbit),
            "keyframes": [{"frame": frame, "orbit": _orbit_numbers(each)} for frame, each in keyframes],
            "spin": round(self.spin, 1),
            "follow": self.follow,
        }


def _orbit_numbers(orbit: Orbit) -> list[float]:
    yaw, pitch, zoom, pan = dataclasses.astuple(orbit)
    return [round(yaw, 1), round(pitch, 1), round(zoom, 3), *(round(part, 3) for part in pan if any(pan))]


def _view_keys(view: View, info: SceneInfo) -> dict[str, Any]:
    overlays, usual = [], info.default_view()
    for overlay in info.overlays:
        if (opacity := round(view.opacity(overlay.name), 2)) != usual.opacity(overlay.name):
            overlays.append(overlay.name if opacity == overlay.opacity else f"{overlay.name}={opacity:g}")
    return {"overlays": overlays, "settings": dict(view.settings), "colour_blind": view.colour_blind}


def command_words(document: Document, output: str) -> list[str] | None:
    """The arguments of `playhead` that film a plan's document, or None if it takes a shot file."""
    tiles = document.get("tile") or document.get("clip") or [document]
    ghost = document.get("ghost")
    is_plain = len({(tile.get("scene"), tile.get("seed")) for tile in tiles}) == 1 and "keyframes" not in document
    if not is_plain or (ghost and (ghost["source"] != document["source"] or "run" not in ghost)):
        return None
    words = ["render"]
    if len({tile["source"] for tile in tiles}) == 1 and "run" in tiles[0]:
        words += [tiles[0]["source"], "--run", _ranges([tile["run"] for tile in tiles])]
    else:
        for tile in tiles:
            words += [tile["source"], *(("--run", str(tile["run"])) if "run" in tile else ())]
    shared: dict[str, Any] = {key: tiles[0][key] for key in ("scene", "seed") if key in tiles[0]}
    shared["sequence"] = "clip" in document
    for key, value in (shared | dict(document)).items():
        flag = f"--{key.replace('_', '-')}"
        if key in ("source", "run", "tile", "clip") or value is False:
            continue
        if key == "overlays":
            words += [word for name in value for word in ("--overlay", name)]
        elif key == "settings":
            words += [word for name, number in value.items() for word in ("--set", f"{name}={number}")]
        elif key == "orbit":
            words += [flag, ",".join(map(_number_text, value))]
        elif key == "ghost":
            words += [flag, str(value["run"])]
        else:
            words += [flag] if value is True else [flag, value if isinstance(value, str) else _number_text(value)]
    return [*words, "-o", output]


def command_line(words: Sequence[str]) -> str:
    return desktop.shell_line(["playhead", *words])


def _number_text(number: float) -> str:
    return str(number).removesuffix(".0")


def _ranges(numbers: Sequence[int]) -> str:
    spans: list[list[int]] = []
    for number in numbers:
        if spans and number == spans[-1][1] + 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)
