"""Minari data sets, read straight from their HDF5 and JSON. The `env_spec` is only ever read as text."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ...core import limits
from ...core.assets import Asset
from ...core.columns import Array
from ...core.errors import InputError
from ...core.run import Run
from ...core.sources import ArraySource
from ...core.system.files import check_format, read_document
from ...recordings.file.assets import unpack_asset
from ...recordings.file.chunks import HEAD_BYTES, claimed_bytes, unpack
from ...recordings.file.flatten import spec_from, unflatten
from .episodes import OUR_NAMES
from .hdf5 import Hdf5Arrays, attributes, explaining, member
from .npz import CORRECTIONS_FORMAT, corrections_error
from .text import parse_meta

# Our exports keep each run whole beside Minari's arrays, in a dataset that Minari ignores.
WHOLE_RUN = "playhead_run"
WHOLE_RUN_FORMAT = "playhead-run"
WHOLE_RUN_VERSION = 1
WHOLE_RUN_VERSION_WITH_ASSETS = 2
ASSET_PREFIX = "playhead_asset_"  # Then its digest. Episodes that share an asset link to one dataset.

# These leave a flat observation's numbers as they are.
_HARMLESS_WRAPPERS = ("FlattenObservation", "DtypeObservation")


class _Episode(Mapping[str, Array]):
    """An episode's datasets under our names, each read once, when it is first asked for."""

    def __init__(self, stored: Hdf5Arrays, has_own_observations: bool) -> None:
        self._stored = stored
        self._paths: dict[str, str] = {}
        for path in stored:
            head, slash, rest = path.partition("/")
            if head != "observations" or has_own_observations:
                self._paths[f"info_{rest}" if head == "infos" else OUR_NAMES.get(head, head) + slash + rest] = path
        self.known: dict[str, Array] = {}

    def __len__(self) -> int:
        return len(self._paths.keys() | self.known.keys())

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys([*self._paths, *self.known]))

    def __contains__(self, key: object) -> bool:
        return key in self._paths or key in self.known

    def __getitem__(self, key: str) -> Array:
        if key not in self.known:
            self.known[key] = self._stored[self._paths[key]]
        return self.known[key]


class _EpisodeAssets:
    """The assets of the whole run that our export keeps in an episode."""

    def __init__(self, stored: Hdf5Arrays) -> None:
        self.name, self._stored = stored.name, stored

    def size_bytes(self, digest: str) -> int:
        key = ASSET_PREFIX + digest
        head = next(self._stored.blocks(key, HEAD_BYTES), None)
        return claimed_bytes(b"" if head is None else head.tobytes(), self._stored.size_bytes(key))

    def load(self, digest: str, limit_bytes: int) -> Asset:
        return unpack_asset(self._stored[ASSET_PREFIX + digest].tobytes(), digest, limit_bytes)


def episode_names(name: str, file: h5py.File) -> list[str]:
    with explaining(name):
        limits.check_count(name, "episodes or arrays", len(file), limits.MAX_RUNS)
        found = [key for key in map(str, file) if re.fullmatch(r"episode_[0-9]{1,9}", key)]
    return sorted(found, key=lambda key: int(key.removeprefix("episode_")))


def read_episodes(file: h5py.File, keys: list[str], path: Path, address: str) -> Iterator[Run | ArraySource]:
    shared = _dataset_meta(file, path)
    wrappers = [each["name"] for each in shared["wrappers"]]
    has_own_observations = not any("Observation" in each and each not in _HARMLESS_WRAPPERS for each in wrappers)
    for key in keys:
        name, group = f"{path}, {key}", member(str(path), file, key)
        stored = Hdf5Arrays(name, group) if isinstance(group, h5py.Group) else None
        if stored is None or "actions" not in stored or not stored.shape("actions"):
            raise InputError(f"{name} has no array of actions. Check that the data set was written whole.")
        arrays = _Episode(stored, has_own_observations)
        if WHOLE_RUN in arrays and (run := _whole_run(name, arrays, _EpisodeAssets(stored))) is not None:
            yield run
            continue
        cost = next((arrays[key] for key in ("info_cost", "info_cost_sum") if key in arrays), None)
        if cost is not None and cost.ndim and len(cost) - len(arrays["action"]) in (0, 1):
            arrays.known["cost"] = cost[len(cost) - len(arrays["action"]) :]
        yield ArraySource(name, arrays, shared | _episode_meta(attributes(name, group)), address)


def _whole_run(name: str, arrays: _Episode, assets: _EpisodeAssets) -> Run | None:
    """None if the actions or the rewards have been changed since the export."""
    with explaining(name):
        facts, run_arrays = unpack(arrays[WHOLE_RUN].tobytes())
        check_format(dict(facts), WHOLE_RUN_FORMAT, WHOLE_RUN_VERSION_WITH_ASSETS, name)
        run = unflatten(spec_from(facts["scene"]), facts, run_arrays, assets=assets)
        pairs = ((run.actions, arrays["action"]), (run.rewards, arrays.get("reward", run.rewards)))
        is_same = all(np.array_equal(ours.astype(theirs.dtype), theirs, equal_nan=True) for ours, theirs in pairs)
        return run if is_same else None


def _dataset_meta(file: h5py.File, path: Path) -> dict[str, Any]:
    beside = path.with_name("metadata.json")
    metadata = read_document(beside) if beside.is_file() else attributes(str(path), file)  # As in Minari 0.4.
    if CORRECTIONS_FORMAT in metadata:
        raise corrections_error(path)
    spec = metadata.get("env_spec") or metadata.get("eval_env_spec")
    spec = parse_meta(f"{beside}, env_spec", spec) if isinstance(spec, str) else {}
    kwargs, wrappers = spec.get("kwargs"), spec.get("additional_wrappers")
    meta: dict[str, Any] = {"env_id": str(spec.get("id") or metadata.get("dataset_id") or "")}
    meta |= {"agent": agent} if isinstance(agent := metadata.get("algorithm_name"), str) else {}
    meta["max_episode_steps"] = spec.get("max_episode_steps")
    meta["wrappers"] = [
        {"name": str(each.get("name")), "kwargs": each.get("kwargs")}
        for each in (wrappers if isinstance(wrappers, list) else ())
        if isinstance(each, dict)
    ]
    return meta | {"env_kwargs": kwargs if isinstance(kwargs, dict) else {}}


def _episode_meta(facts: Mapping[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for key, value in facts.items():
        head, *steps = str(key).split("/")[: limits.MAX_NESTING]
        if head == "options" and steps:
            place = options
            for step in steps[:-1]:
                place = inner if isinstance(inner := place.setdefault(step, {}), dict) else {}
            place[steps[-1]] = value
    seed = facts.get("seed")
    if isinstance(seed, str):
        seed = int(seed) if re.fullmatch(r"[0-9]{1,30}", seed) else None
    meta = {"seed": seed if type(seed) is int else None, "options": options}
    return meta | ({"agent": facts["agent"]} if isinstance(facts.get("agent"), str) else {})
