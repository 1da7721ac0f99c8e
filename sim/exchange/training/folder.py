"""A training folder as a whole: its curves, its checkpoints in order, and its scene."""

import contextlib
import itertools
import json
import math
import os
import re
import time
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ... import registry
from ...core import limits
from ...core.errors import InputError
from ...core.learning import Checkpoint, Curve
from ...core.progress import Progress, Work
from ...core.system.files import read_document
from ..read.walking import files_under, natural_order
from .logs import Log, Series, is_event_file, may_be_log, read_log

LOG_FACT = "log"  # The fact of a training curve that names the file that it came from.
_CHECKPOINT_NAME = re.compile(r"epoch-([0-9]+)\.pt|model([0-9]+)\.pt|.*-([0-9]+)\.onnx|.*\.(?:zip|cleanrl_model)")
_FOLLOW_EVERY_S = 1.0
# What each library calls the return, then the cost.
_RETURNS = ("Metrics/EpRet", "rollout/ep_rew_mean", "Environment/Cumulative Reward", "charts/episodic_return")
_USUAL = ((*_RETURNS, "episode return"), ("Metrics/EpCost", "cost"))


@dataclass(frozen=True)
class Training:
    """What a folder holds of a training. It is false if that is nothing.

    Attributes:
        checkpoints: The oldest first.
        address: The scene that the config or the logs name, or "".
        logs: The files that the curves were read from, or that were left out for a fault.
    """

    curves: Sequence[Curve] = ()
    checkpoints: Sequence[Checkpoint] = ()
    address: str = ""
    logs: frozenset[Path] = frozenset()
    warnings: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.curves or self.checkpoints)

    @property
    def usual_names(self) -> list[str]:
        """Of the return's curve and the cost's, where it has them."""
        names = {curve.y_name for curve in self.curves}
        return [found[0] for kind in _USUAL if (found := [name for name in kind if name in names])]


def read_training(folder: Path) -> Training:
    files, logs, faulty, warnings, point_count = _training_files(folder), {}, [], [], 0
    for path in files:
        try:
            log = read_log(path, warnings)
        except InputError as error:
            warnings.append(f"Left out: {error}")
            faulty.append(path)
            continue
        if log is not None:
            logs[path] = log
            point_count += sum(map(len, log.series.values())) + len(log.episodes)
            limits.check_count(folder, "points", point_count, limits.MAX_CURVE_POINTS)
    curves = curves_of(folder, logs)
    configs = {path.parent: _read_config(path) for path in files if path.name == "config.json"}
    checkpoints = list(_checkpoints(folder, files, configs, curves))
    checkpoints.sort(key=lambda each: (each.step is not None, each.step or 0, natural_order(each.name)))
    env_ids = [config.get("env_id") or config.get("task") for config in configs.values()]
    env_ids += [log.env_id for log in logs.values()]
    # CleanRL and RL Zoo put the id in the name of a folder.
    names = list(filter(None, env_ids)) or [each.path.absolute().parent.name for each in checkpoints]
    addresses = {registry.address_of(name) for name in set(map(str, names))}
    address = addresses.pop() if len(addresses) == 1 else ""
    return Training(curves, checkpoints, address, frozenset([*logs, *faulty]), warnings)


def follow_training(folder: Path) -> Work[None]:
    """Never ends. Each partial result is the `Training`, read afresh because one of its files has changed."""
    seen = None
    while True:
        started_s, stamps = time.monotonic(), []
        for path in _training_files(folder):
            with contextlib.suppress(OSError):  # Trainers delete old checkpoints.
                stamps.append((path, path.stat().st_size, path.stat().st_mtime_ns))
        if stamps != seen:
            seen = stamps
            yield Progress(partial=read_training(folder))
        time.sleep(max(_FOLLOW_EVERY_S, 4 * (time.monotonic() - started_s)))  # The training needs the processor more.


def curves_of(folder: Path, logs: Mapping[Path, Log]) -> list[Curve]:
    """Logs in one subfolder are of one training, and give one curve for each name."""
    by_place: dict[Path, dict[Path, Log]] = defaultdict(dict)
    for path, log in logs.items():
        by_place[path.parent.parent if path.parent.name == "tb" and path.parent != folder else path.parent][path] = log
    curves = []
    for place, own in by_place.items():
        longest: dict[str, tuple[Path, list[tuple[float, float]]]] = {}
        for path, series in _joined(own):
            for name, points in series.items():
                points = [(x, y) for x, y in points if math.isfinite(x) and math.isfinite(y)]
                if len(points) > len(longest.get(name, ((), ()))[1]):
                    longest[name] = path, points
        for name, (path, points) in longest.items():
            title = (
                name if len(by_place) == 1 or place == folder else f"{name} ({place.relative_to(folder).as_posix()})"
            )
            x, y = (tuple(map(float, axis)) for axis in zip(*points, strict=True))
            curves.append(Curve(title, "step", name, x, y, {LOG_FACT: path.relative_to(folder).as_posix()}))
    return curves


def _joined(logs: Mapping[Path, Log]) -> Iterator[tuple[Path, Series]]:
    """Each table's series, then those of all the event files together, then those of all the monitors together."""
    yield from ((path, log.series) for path, log in logs.items() if not is_event_file(path))
    series: Series = defaultdict(list)
    for path in (event_files := list(filter(is_event_file, logs))):  # Their names start with the time.
        for name, points in logs[path].series.items():
            if points:  # A resumed training goes over the steps after its checkpoint again.
                series[name] = [point for point in series[name] if point[0] < points[0][0]] + points
    if event_files:
        yield event_files[0], series
    series, step = defaultdict(list), 0.0
    monitors = [path for path, log in logs.items() if log.episodes]
    for _, length, values in sorted(itertools.chain(*(logs[path].episodes for path in monitors)), key=lambda e: e[0]):
        step += length
        for name, value in values.items():
            series[name].append((step, value))
    if monitors:
        yield monitors[0], series


def _training_files(folder: Path) -> list[Path]:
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
) -> Iterator[Checkpoint]:
    for path in files:
        if (named := _CHECKPOINT_NAME.fullmatch(path.name)) is None:
            continue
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
            ends = [curve.x[-1] for curve in curves if (folder / curve.facts[LOG_FACT]).parent == path.parent]
            step = int(max(ends)) if ends else None
        yield Checkpoint(path, path.relative_to(folder).as_posix().removeprefix("torch_save/"), step)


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
