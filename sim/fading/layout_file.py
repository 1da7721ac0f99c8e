"""Layout files: a task and its starting poses, as JSON that can be edited by hand."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct, field

from ..core.address import split_options
from ..core.errors import InputError, at_place
from ..core.run import RECONSTRUCTED, Run
from ..core.system.documents import checked, write_document
from ..core.system.files import check_format, read_document
from ..core.system.folders import data_dir
from .world.layout import Layout
from .world.rules import ROBOTS
from .world.task import FadingTask

FORMAT = "playhead-fading-layout"
VERSION = 1


class _Header(Struct):
    """The other keys are poses, which `Layout.from_dict` checks, as it does for Gymnasium's keywords."""

    format: str
    version: int
    scene: Annotated[str, Meta(description='a task, such as "fading/point-easy1"')]
    title: str = ""
    options: Annotated[dict, Meta(description='an object, such as {"lidar": "fading"}')] = field(default_factory=dict)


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
    with at_place(path):
        header = checked(document, _Header)
        if "layout" in header.options:
            raise InputError('"options" has a "layout"; remove it, since this file is one')
        if repeated := [key for key in split_options(header.scene)[1] if key in header.options]:
            raise InputError(f'the option "{repeated[0]}" is given twice, in "scene" and in "options"; keep one')
        poses = {key: value for key, value in document.items() if key not in header.__struct_fields__}
        return LayoutFile(document.get("title", path.stem), header.scene, header.options, Layout.from_dict(poses))


def read_layout(path: Path) -> Layout:
    return parse_layout_file(path, read_document(path)).layout


def write_layout(path: Path, task: FadingTask, layout: Layout, title: str = "") -> None:
    """Write a layout file, with one line for each object."""
    fixed_by_layout = ("layout", "layout_seed", "hazards", "vases")
    options = {name: value for name, value in task.options().items() if name not in fixed_by_layout}
    header = {"format": FORMAT, "version": VERSION, "title": title or path.stem, "scene": f"fading/{task.name}"}
    write_document(path, {**header, "options": options, **layout.to_dict()}, tables=("hazards", "vases"))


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
