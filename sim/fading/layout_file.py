"""Layout files: a task and its starting poses, as JSON that can be edited by hand."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.run import RECONSTRUCTED, Run
from ..core.system.files import check_format, read_document, write_text
from ..core.system.folders import data_dir
from .world.layout import Layout
from .world.rules import ROBOTS
from .world.task import Task

FORMAT = "playhead-fading-layout"
VERSION = 1
_HEADER_KEYS = ("format", "version", "title", "scene", "options")


class LayoutFile(NamedTuple):
    title: str
    scene: str
    options: Mapping[str, Any]
    layout: Layout


def layouts_dir() -> Path:
    """The layout files in this folder are listed in the library."""
    return data_dir() / "layouts"


def parse_layout_file(path: Path, document: Mapping[str, Any]) -> LayoutFile:
    check_format(document, FORMAT, VERSION, path)
    title, scene, options = document.get("title", path.stem), document.get("scene"), document.get("options", {})
    if not isinstance(title, str):
        raise InputError(f'{path}: "title" is {title!r:.40}. Put it in quotes.')
    if not isinstance(scene, str):
        raise InputError(f'{path}: "scene" is {scene!r:.40}. Name a task, such as "fading/point-easy1".')
    if not isinstance(options, dict) or "layout" in options:
        raise InputError(f'{path}: "options" must be an object such as {{"lidar": "fading"}}, without "layout".')
    poses = {key: value for key, value in document.items() if key not in _HEADER_KEYS}
    return LayoutFile(title, scene, options, Layout.from_dict(poses, f"{path}: layout"))


def read_layout(path: Path) -> Layout:
    return parse_layout_file(path, read_document(path)).layout


def write_layout(path: Path, task: Task, layout: Layout, title: str = "") -> None:
    """Write a layout file, with one line for each object."""
    fixed_by_layout = ("layout", "layout_seed", "hazards", "vases")
    options = {name: value for name, value in task.options().items() if name not in fixed_by_layout}
    header = (FORMAT, VERSION, title or path.stem, f"fading/{task.name}", options)
    lines = []
    document: dict[str, Any] = dict(zip(_HEADER_KEYS, header, strict=True))
    for key, value in (document | layout.to_dict()).items():
        text = json.dumps(value, ensure_ascii=False)
        if key in ("hazards", "vases") and value:
            text = "[\n" + ",\n".join(f"    {json.dumps(pose)}" for pose in value) + "\n  ]"
        lines.append(f'  "{key}": {text}')
    write_text(path, "{\n" + ",\n".join(lines) + "\n}\n")


def layout_at(run: Run, frame: int) -> Layout:
    """Where everything stands at a frame, to a tenth of a millimetre, as the start of a new episode."""
    if RECONSTRUCTED in run.labels:
        raise InputError("This run was rebuilt from observations, so its objects' places are unknown. Record states.")
    if not 0 <= frame <= run.last_frame:
        raise InputError(f"The run has no frame {frame}. Choose one from 0 to {run.last_frame}.")
    frames = run.frames
    yaw = float(frames["robot_heading"][frame]) - ROBOTS[run.spec.setup["robot"]].forward_yaw

    def pose(x: float, y: float, yaw: float = 0.0) -> list[float]:
        return [round(float(value), 4) for value in (x, y, yaw % math.tau)]

    return Layout.from_dict(
        {
            "robot": pose(*frames["robot_xyz"][frame, :2], yaw=yaw),
            "goal": pose(*frames["goal_xy"][frame]),
            "hazards": [pose(*xy) for xy in frames["hazards_xy"][frame]],
            "vases": [pose(x, y, 2 * math.atan2(qz, qw)) for x, y, _, qw, _, _, qz in frames["vase_poses"][frame]],
        }
    )
