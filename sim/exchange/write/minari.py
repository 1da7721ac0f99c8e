"""Runs as Minari data sets, written with h5py alone."""

import contextlib
import dataclasses
import io
import json
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import gymnasium
import h5py
import numpy as np
from gymnasium import spaces

from ... import registry
from ...core.errors import InputError
from ...core.run import Correction, Run
from ...core.scene import Scene
from ...core.system.scratch import scratch_for
from ...recordings.file.assets import pack_asset
from ...recordings.file.chunks import pack, to_json
from ...recordings.file.flatten import flatten
from ..read.hdf5 import ForgivingFile
from ..read.minari import ASSET_PREFIX, WHOLE_RUN, WHOLE_RUN_FORMAT, WHOLE_RUN_VERSION, WHOLE_RUN_VERSION_WITH_ASSETS
from ..read.npz import CORRECTIONS_FORMAT, CORRECTIONS_VERSION

MINARI_VERSION = "0.5.3"  # Minari loads only the versions on a list of its own.

_COMPRESS_FROM_BYTES = 4096


class _DataSet:
    """Episodes with the same spaces."""

    def __init__(self, folder: Path, scene: Scene) -> None:
        (folder / "data").mkdir(parents=True)
        self.folder = folder
        self.info = scene.describe()
        self._stream = ForgivingFile(folder / "data" / "main_data.hdf5")
        self._file = h5py.File(self._stream, "w", track_order=True)
        self._episodes = self._steps = 0
        self._has_corrections = False
        self._agents: dict[str, None] = {}
        self._environments: set[str] = set()
        self._asset_paths: dict[str, str] = {}  # Where in the file each asset was first written, by its key.

    def takes(self, scene: Scene) -> bool:
        info = scene.describe()
        own = self.info
        return info is own or (info.action_space, info.observation_space) == (own.action_space, own.observation_space)

    def add(self, run: Run, scene: Scene, correction: Correction | None) -> None:
        """Adds a run as an episode, or else only the steps of one correction in it."""
        group = self._file.create_group(f"episode_{self._episodes}")
        steps = range(len(run.steps)) if correction is None else correction.steps
        own = slice(steps.start, steps.stop)
        count, environment = len(steps), registry.simulator(run.spec.simulator).environment(run.spec)
        attributes: dict[str, Any] = {"id": self._episodes, "total_steps": count}
        actors = run.actors[own]
        names = {actor: _storable(actor) for actor in dict.fromkeys(actors)}
        attributes |= {"scene": _storable(run.spec.address), "agent": " and ".join(names.values())}
        for name in ("sum", "mean", "std", "min", "max"):
            attributes[f"rewards_{name}"] = getattr(np, name)(run.rewards[own])
        if correction is not None:  # No reset leads to its first step.
            attributes |= {"run": correction.run_number, "first_step": steps.start}
        else:
            attributes |= {f"options/{key}": value for key, value in (environment[2] if environment else {}).items()}
            if run.seed is not None:
                attributes["seed"] = np.uint64(run.seed) if run.seed >= 2**63 else run.seed
        group.attrs.update(attributes)
        observations = [
            scene.recall(run, frame) for frame in (run.start_frame(steps.start), *run.end_frames[own].tolist())
        ]
        _write_values(group, "observations", self.info.observation_space, observations)
        _write_values(group, "actions", self.info.action_space, run.actions[own])
        is_last = np.arange(count) == count - 1
        is_cut_off = run.outcome in ("truncated", "unfinished") or steps.stop < len(run.steps)
        group["rewards"] = run.rewards[own]
        group["terminations"], group["truncations"] = is_last & (not is_cut_off), is_last & is_cut_off
        group["infos/cost"] = np.append(0.0, run.costs[own])
        # As with the cost, the first is for the reset. Texts of one length can be compressed.
        by_step = np.array([b"", *(names[actor].encode() for actor in actors)])
        is_large = by_step.nbytes >= _COMPRESS_FROM_BYTES
        group.create_dataset("infos/agent", data=by_step, compression="gzip" if is_large else None)
        if correction is None:
            self._write_whole_run(group, run)
        else:  # As with the agent, the row after an action's own belongs to it.
            group["infos/policy_action"] = np.insert(correction.policy_actions, 0, 0, axis=0)
            self._has_corrections = True
        self._episodes, self._steps = self._episodes + 1, self._steps + count
        self._agents |= dict.fromkeys(names.values())
        self._environments.add(to_json(environment and environment[:2]))
        self._stream.raise_failure()

    def _write_whole_run(self, group: h5py.Group, run: Run) -> None:
        """Stores a run and its assets beside Minari's arrays, so that the episode opens again as it was."""
        facts, arrays = flatten(run)
        version = WHOLE_RUN_VERSION_WITH_ASSETS if run.assets else WHOLE_RUN_VERSION
        facts |= {"format": WHOLE_RUN_FORMAT, "version": version, "scene": dataclasses.astuple(run.spec)}
        group[WHOLE_RUN] = np.frombuffer(pack(facts, arrays), np.uint8)
        for asset in run.assets.distinct():
            key = ASSET_PREFIX + asset.digest
            if key in self._asset_paths:
                group[key] = self._file[self._asset_paths[key]]  # A hard link.
            else:
                group[key] = np.frombuffer(pack_asset(asset), np.uint8)
                self._asset_paths[key] = f"{group.name}/{key}"

    def close(self) -> None:
        with self._stream:
            self._file.close()
        self._stream.raise_failure()

    def write_metadata(self, dataset_id: str) -> None:
        data = self.folder / "data"
        metadata = {
            "dataset_id": dataset_id,
            "minari_version": MINARI_VERSION,
            "data_format": "hdf5",
            "total_episodes": self._episodes,
            "total_steps": self._steps,
            "observation_space": json.dumps(_describe_space(self.info.observation_space)),
            "action_space": json.dumps(_describe_space(self.info.action_space)),
            "jpeg_encoding": True,
            "algorithm_name": ", ".join(list(self._agents)[:10]),
            "description": "Exported from Playhead.",
            "dataset_size": round((data / "main_data.hdf5").stat().st_size / 1e6, 1),
        }
        if self._has_corrections:
            metadata[CORRECTIONS_FORMAT] = CORRECTIONS_VERSION
        environment = json.loads(min(self._environments)) if len(self._environments) == 1 else None
        if environment and environment[0] in gymnasium.registry:  # A hosted one may be known only to its own package.
            spec = gymnasium.spec(environment[0])
            metadata["env_spec"] = dataclasses.replace(spec, kwargs=spec.kwargs | environment[1]).to_json()
        (data / "metadata.json").write_text(json.dumps(metadata), encoding="utf-8")


def write_data_sets(
    path: Path, runs: Iterable[tuple[Run, Scene, Correction | None]], stop_if_interrupted: Callable[[], None]
) -> list[Path]:
    """Writes the data set `path`, or one for each pair of spaces inside it, whole or not at all."""
    name = re.sub(r"[^-\w]+", "_", re.sub(r"-v[0-9]+$", "", path.absolute().name))
    version = re.search(r"-v[0-9]+$", path.name)
    sets: list[_DataSet] = []
    with scratch_for(path) as scratch:
        with contextlib.ExitStack() as stack:
            for run, scene, correction in runs:
                if not len(run.steps):
                    continue
                if (found := next((each for each in sets if each.takes(scene)), None)) is None:
                    sets.append(found := _DataSet(scratch / f"{run.spec.simulator}-{len(sets)}-v0", scene))
                    stack.callback(found.close)
                found.add(run, scene, correction)
        stop_if_interrupted()
        if not sets:
            raise InputError("There is no run with a step to export. Minari holds only episodes.")
        if len(sets) == 1:
            sets[0].write_metadata(name + (version.group() if version else "-v0"))
            _move_into(path, [sets[0].folder / "data"], scratch)
            return [path]
        for each in sets:
            each.write_metadata(f"{name}{version.group() if version else ''}/{each.folder.name}")
        _move_into(path, [each.folder for each in sets], scratch)
        return [path / each.folder.name for each in sets]


def data_sets_in(path: Path) -> list[Path]:
    """What an export to `path` would replace."""
    found = [*path.glob("data/main_data.hdf5"), *path.glob("*-[0-9]*-v0/data/main_data.hdf5")]
    return [path / file.relative_to(path).parts[0] for file in found]


def _move_into(path: Path, folders: list[Path], scratch: Path) -> None:
    path.mkdir(exist_ok=True)
    moves = [(old, scratch / f"replaced {old.name}") for old in data_sets_in(path)]
    moves += [(folder, path / folder.name) for folder in folders]
    with contextlib.ExitStack() as undo:  # The scratch folder is deleted, so older sets must not be left in it.
        for source, target in moves:
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()


def _write_values(group: h5py.Group, name: str, space: spaces.Space[Any], values: Any) -> None:
    if isinstance(space, spaces.Dict):
        inner = group.create_group(name)
        for key, subspace in space.items():
            _write_values(inner, key, subspace, [value[key] for value in values])
    elif isinstance(space, spaces.Tuple):
        inner = group.create_group(name)
        for index, subspace in enumerate(space.spaces):
            _write_values(inner, f"_index_{index}", subspace, [value[index] for value in values])
    elif isinstance(space, spaces.Text):
        raise InputError("The observations hold text, which runs do not keep. Export to NPZ instead.")
    elif _is_picture(space):
        dataset = group.create_dataset(name, (len(values),), h5py.vlen_dtype(np.uint8))
        for index, picture in enumerate(values):
            dataset[index] = _as_png(picture)
    else:
        array = np.asarray(values, space.dtype)
        group.create_dataset(name, data=array, compression="gzip" if array.nbytes >= _COMPRESS_FROM_BYTES else None)


def _is_picture(space: spaces.Space[Any]) -> bool:
    """Minari takes such arrays for JPEG files. It decodes them with Pillow, so PNG works too, and loses nothing."""
    if not isinstance(space, spaces.Box) or space.dtype != np.uint8 or len(space.shape) not in (2, 3):
        return False
    return min(space.shape[:2]) >= 32 and bool(np.all(space.low == 0) and np.all(space.high == 255))


def _as_png(picture: np.ndarray) -> np.ndarray:
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(picture).save(stream, "PNG", compress_level=3)
    return np.frombuffer(stream.getvalue(), np.uint8)


def _describe_space(space: spaces.Space[Any]) -> Mapping[str, Any]:
    kind = {"type": type(space).__name__, "dtype": str(space.dtype)}
    if isinstance(space, spaces.Box):
        return kind | {"shape": space.shape, "low": space.low.tolist(), "high": space.high.tolist()}
    if isinstance(space, spaces.Discrete):
        return kind | {"start": int(space.start), "n": int(space.n)}
    if isinstance(space, spaces.MultiDiscrete):
        return kind | {"nvec": space.nvec.tolist(), "start": space.start.tolist()}
    if isinstance(space, spaces.Dict):
        return {"type": "Dict", "subspaces": {key: _describe_space(inner) for key, inner in space.items()}}
    if isinstance(space, spaces.Tuple):
        return {"type": "Tuple", "subspaces": [_describe_space(inner) for inner in space.spaces]}
    if isinstance(space, spaces.MultiBinary):
        return {"type": "MultiBinary", "n": space.n}
    raise InputError(f"Minari cannot describe the space {space}. Export to NPZ instead.")


def _storable(text: str) -> str:
    return text.replace("\0", " ").encode(errors="replace").decode()
