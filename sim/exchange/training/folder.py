"""A training folder as a whole: its curves, its checkpoints in order, and its scene."""

import contextlib
import json
import os
import re
import time
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ... import registry
from ...core import limits
from ...core.address import split_options
from ...core.errors import InputError
from ...core.learning import Curve, TrainingCheckpoint
from ...core.progress import Progress, Work
from ...core.system.desktop import shell_word
from ...core.system.files import read_document
from ...policies.provenance.task import TrainedOn
from ..read.walking import files_under, natural_order
from ..trained_scene import scene_of_folder
from .asking import SceneNeededError, assumption
from .curves import ABANDONED_FACT, LOG_FACT, curves_of
from .logs import EVALUATION_RETURNS, TRAINING_RETURNS, may_be_log, read_log

_CHECKPOINT_NAME = re.compile(
    r"epoch-([0-9]+)\.(?:pt|onnx)|model([0-9]+)\.pt|.*-([0-9]+)\.onnx|.*\.(?:zip|cleanrl_model)"
)
_FOLLOW_EVERY_S = 1.0


@dataclass(frozen=True)
class Training:
    """What a folder holds of a training. It is false if that is nothing.

    Attributes:
        checkpoints: The oldest first.
        task: What its files say that it was trained on.
        logs: The files that the curves were read from, or that were left out for a fault.
    """

    curves: Sequence[Curve] = ()
    checkpoints: Sequence[TrainingCheckpoint] = ()
    task: TrainedOn = TrainedOn()  # noqa: RUF009 (it is frozen)
    logs: frozenset[Path] = frozenset()
    warnings: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.curves or self.checkpoints)

    @property
    def address(self) -> str:
        """The scene that plays its task, or "" if there is none, or the user must say which."""
        return "" if self.task.doubt else self.task.address

    def why_no_scene(self, folder: object) -> str:
        """Says why the files of a `folder` that name a task give no scene, and what can be done. Else it is empty."""
        if self.task.doubt:
            return str(SceneNeededError(str(folder), self.task))
        if not self.task.problem:
            return ""
        said = f"{folder} was trained on {self.task.problem}."
        if not self.task.env_id:
            return f"{said} Give the folder of one training."
        if self.task.is_hosted:
            return str(SceneNeededError(str(folder), self.task))
        plots = f" `playhead {shell_word(str(folder))}` plots its curves." if self.curves else ""
        return f"{said} No scene here plays its checkpoints.{plots}"

    @property
    def usual_names(self) -> list[str]:
        """Of the return's curve and the cost's, where it has them."""
        names = {curve.y_name for curve in self.curves}
        costs = TRAINING_RETURNS | EVALUATION_RETURNS
        return [found[0] for kind in (costs, costs.values()) if (found := [name for name in kind if name in names])]


def trained_address(folder: str, training: Training) -> tuple[str, str]:
    """Returns the address of a training's scene, and a sentence on anything that is assumed of it, or "".

    Raises:
        SceneNeededError: The user can settle it.
    """
    task = training.task
    if not training.address and task.can_be_stated:
        raise SceneNeededError(folder, task)
    if not training.address:
        unnamed = f"{folder} names no one scene. Give one: `playhead eval ADDRESS --agent {shell_word(folder)}`."
        raise InputError(training.why_no_scene(folder) or unnamed)
    if task.is_trusted:
        registry.trust_typed(training.address)
    if assumed := assumption(task):
        return training.address, f"{folder} {assumed}. To confirm or correct that, add --scene ADDRESS once."
    return training.address, ""


def training_at(path: Path) -> Training:
    """Reads a folder, or a single log. A file of any other kind gives an empty one."""
    if os.path.isdir(path):  # noqa: PTH112 (`Path` raises on long names.)
        return read_training(path)
    warnings: list[str] = []
    if not os.path.isfile(path) or (log := read_log(path, warnings)) is None:  # noqa: PTH113
        return Training()
    return Training(curves_of(path.parent, {path: log}, warnings), logs=frozenset([path]), warnings=warnings)


def read_training(folder: Path) -> Training:
    files, logs, faulty, warnings, point_count = training_files(folder), {}, [], [], 0
    for path in files:
        try:
            log = read_log(path, warnings)
        except InputError as error:
            warnings.append(f"Left out: {error}")
            faulty.append(path)
            continue
        if log is not None:
            logs[path] = log
            point_count += log.point_count
            limits.check_count(folder, "points", point_count, limits.MAX_CURVE_POINTS)
    curves = curves_of(folder, logs, warnings)
    configs = {path.parent: _read_config(path) for path in files if path.name == "config.json"}
    checkpoints = list(_checkpoints(folder, files, configs, curves))
    checkpoints.sort(key=lambda each: (each.step is not None, each.step or 0, natural_order(each.name)))
    task = scene_of_folder(folder, [each.path for each in checkpoints], logs) if logs or checkpoints else TrainedOn()
    return Training(curves, checkpoints, task, frozenset([*logs, *faulty]), warnings)


def follow_training(folder: Path) -> Work[None]:
    """Never ends. Each partial result is the `Training`, read afresh because one of its files has changed."""
    seen = None
    while True:
        started_s, stamps = time.monotonic(), []
        for path in training_files(folder):
            with contextlib.suppress(OSError):  # Trainers delete old checkpoints.
                stamps.append((path, path.stat().st_size, path.stat().st_mtime_ns))
        if stamps != seen:
            seen = stamps
            yield Progress(partial=read_training(folder))
        time.sleep(max(_FOLLOW_EVERY_S, 4 * (time.monotonic() - started_s)))  # The training needs the processor more.


def training_files(folder: Path) -> list[Path]:
    """Those that may be a log, a config or a checkpoint."""

    def is_wanted(path: Path) -> bool:
        is_named = may_be_log(path) or path.name == "config.json" or _CHECKPOINT_NAME.fullmatch(path.name)
        return bool(is_named) and os.path.isfile(path)  # noqa: PTH113 (it never raises)

    return files_under(folder, is_wanted, [])


def _read_config(path: Path) -> dict[str, object]:
    with contextlib.suppress(InputError):  # Playing a checkpoint says what is wrong with it.
        return read_document(path)
    return {}


def _checkpoints(
    folder: Path, files: Sequence[Path], configs: Mapping[Path, Mapping[str, object]], curves: Sequence[Curve]
) -> Iterator[TrainingCheckpoint]:
    for path in files:
        if (named := _CHECKPOINT_NAME.fullmatch(path.name)) is None:
            continue
        if "python" in split_options(path.relative_to(folder).as_posix())[1]:
            continue  # With options after it, such a name would start a program that the user never gave.
        omnisafe_epoch, safepo_epoch, ml_agents_step = named.groups()
        if ml_agents_step:
            step = int(ml_agents_step)
        elif omnisafe_epoch or safepo_epoch:
            epochs = int(omnisafe_epoch or int(safepo_epoch) + 1)  # SafePO counts from 0, after the first update.
            step = _steps_in(epochs, path, configs)
        elif path.suffix == ".zip":
            if (step := _zip_step(path)) is None:
                continue
        else:  # CleanRL saves once, at the end.
            beside = [curve for curve in curves if (folder / curve.facts[LOG_FACT]).parent == path.parent]
            ends = [curve.x[-1] for curve in beside if ABANDONED_FACT not in curve.facts and curve.x_name == "step"]
            step = int(max(ends)) if ends else None
        yield TrainingCheckpoint(path, path.relative_to(folder).as_posix().removeprefix("torch_save/"), step)


def _steps_in(epochs: int, checkpoint: Path, configs: Mapping[Path, Mapping[str, object]]) -> int | None:
    above = checkpoint.absolute().parents[1] / "config.json"  # It lies outside, if `torch_save` itself was opened.
    config = configs.get(checkpoint.parent) or configs.get(checkpoint.parent.parent) or _read_config(above)
    section = config.get("algo_cfgs", config)
    per_epoch = section.get("steps_per_epoch") if isinstance(section, dict) else None
    return epochs * per_epoch if isinstance(per_epoch, int) and 0 < per_epoch < 2**53 else None


def _zip_step(path: Path) -> int | None:
    """None for a zip that is not Stable-Baselines3's, or that is still being written."""
    from ...policies.checkpoints.pickles import explaining_damage

    with contextlib.suppress(InputError), explaining_damage(path), zipfile.ZipFile(path) as archive:
        archive.getinfo("policy.pth")
        if named := re.fullmatch(r".*_([0-9]+)_steps", path.stem):
            return int(named[1])
        with archive.open("data") as data:
            return min(int(json.loads(data.read(limits.MAX_META_BYTES))["num_timesteps"]), 2**53)
    return None
