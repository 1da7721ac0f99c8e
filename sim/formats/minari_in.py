"""Minari data sets, read straight from their HDF5 and JSON. The `env_spec` is only ever read as text."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import InputError
from ..core.files import check_format, read_document
from ..core.run import Run
from ..core.sources import ArraySource
from . import limits
from .chunks import unpack
from .flatten import spec_from, unflatten
from .hdf5 import Hdf5File, LazyArrays, explaining
from .text import parse_meta

# Our exports keep each run whole beside Minari's arrays, in a dataset that Minari ignores.
WHOLE_RUN = "playhead_run"
WHOLE_RUN_FORMAT = "playhead-run"
WHOLE_RUN_VERSION = 1

_NAMES = {
    "observations": "obs",
    "actions": "action",
    "rewards": "reward",
    "terminations": "terminated",
    "truncations": "truncated",
}


def episode_groups(file: Hdf5File) -> list[str]:
    found = (group for group in file.groups if re.fullmatch(r"episode_[0-9]{1,9}", group))
    return sorted(found, key=lambda group: int(group.removeprefix("episode_")))


def read_episodes(file: Hdf5File, path: Path, address: str) -> Iterator[Run | ArraySource]:
    groups = episode_groups(file)
    limits.check_count(file.name, "episodes", len(groups), limits.MAX_RUNS)
    shared = _dataset_meta(file, path)
    paths: dict[str, dict[str, str]] = {group: {} for group in groups}
    for dataset in file.datasets:
        group, _, key = dataset.partition("/")
        head, slash, rest = key.partition("/")
        if group in paths:
            paths[group][f"info_{rest}" if head == "infos" else _NAMES.get(head, head) + slash + rest] = dataset
    file.check_size(
        [path for own in paths.values() for key, path in own.items() if WHOLE_RUN not in own or key == WHOLE_RUN]
    )
    for group in groups:
        name, arrays = f"{file.name}, {group}", LazyArrays(file, paths[group])
        if "action" not in arrays or arrays["action"].ndim == 0:
            raise InputError(f"{name} has no array of actions. Check that the data set was written whole.")
        if WHOLE_RUN in arrays and (run := _whole_run(name, arrays)) is not None:
            yield run
            continue
        file.check_size(list(paths[group].values()))
        cost = next((arrays[key] for key in ("info_cost", "info_cost_sum") if key in arrays), None)
        if cost is not None and cost.ndim and len(cost) - len(arrays["action"]) in (0, 1):
            arrays.known["cost"] = cost[len(cost) - len(arrays["action"]) :]
        yield ArraySource(name, arrays, shared | _episode_meta(file.attributes(group)), address)


def _whole_run(name: str, arrays: LazyArrays) -> Run | None:
    """None if the actions have been changed since the export."""
    with explaining(name):
        facts, run_arrays = unpack(arrays[WHOLE_RUN].tobytes())
        check_format(dict(facts), WHOLE_RUN_FORMAT, WHOLE_RUN_VERSION, name)
        run = unflatten(spec_from(facts["scene"]), facts, run_arrays)
        actions = arrays["action"]
        return run if np.array_equal(run.actions.astype(actions.dtype), actions, equal_nan=True) else None


def _dataset_meta(file: Hdf5File, path: Path) -> dict[str, Any]:
    beside = path.with_name("metadata.json")
    metadata = read_document(beside) if beside.is_file() else file.attributes()  # Minari 0.4 used attributes.
    spec = metadata.get("env_spec") or metadata.get("eval_env_spec")
    spec = parse_meta(f"{beside}, env_spec", spec) if isinstance(spec, str) else {}
    kwargs = spec.get("kwargs")
    meta = {"env_id": str(spec.get("id") or metadata.get("dataset_id") or "")}
    meta |= {"agent": agent} if isinstance(agent := metadata.get("algorithm_name"), str) else {}
    return meta | {"env_kwargs": kwargs if isinstance(kwargs, dict) else {}}


def _episode_meta(attributes: Mapping[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for key, value in attributes.items():
        head, *steps = str(key).split("/")[: limits.MAX_NESTING]
        if head == "options" and steps:
            place = options
            for step in steps[:-1]:
                place = inner if isinstance(inner := place.setdefault(step, {}), dict) else {}
            place[steps[-1]] = value
    seed = attributes.get("seed")
    if isinstance(seed, str):
        seed = int(seed) if re.fullmatch(r"[0-9]{1,30}", seed) else None
    meta = {"seed": seed if type(seed) is int else None, "options": options}
    return meta | ({"agent": attributes["agent"]} if isinstance(attributes.get("agent"), str) else {})
