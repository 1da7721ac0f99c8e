"""Runs from the episodes that `guest/taping.py` has followed, in this process or in the one-file recorder."""

import collections
import functools
import inspect
import itertools
import json
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import gymnasium
import msgspec
import numpy as np

from ..core import limits
from ..core.address import SceneSpec, join_options
from ..core.assets import Asset
from ..core.columns import Array, Arrays, Columns
from ..core.errors import InputError
from ..core.run import FLOAT32_ACTION, INFO_PREFIX, Run, StepBatch
from ..core.sources import ArraySource
from ..core.system.files import check_format
from ..exchange.read.npz import read_npz
from ..robots.cameras import camera_names
from ..robots.model import Model, model_assets
from .facts import SIMULATOR_NAME, Facts, GymSetup
from .guest.capturing import CHECKSUM
from .guest.making import package_of
from .guest.origins import NO_TIME_LIMIT, WRAPPERS_KEYWORD
from .guest.taping import EPISODE_FORMAT, EPISODE_VERSION, Tape
from .live import START_ASSET, outcome_of
from .source import Source, needs_folder
from .spaces import Actions
from .view.artist import PICTURE_ASSET

_PART_FILE = re.compile(r"[0-9a-f]{32}\.meshes")
_NO_PICTURES = 'Make it with render_mode="rgb_array" to record them'


class EnvironmentOrigin(msgspec.Struct, frozen=True):
    """How a recorded environment was made. `guest/origins.py` gathers this.

    Attributes:
        name: Its id, or else the name of its class.
        obstacle: Why it cannot be made again and what to do, or "".
        folder: Where the module of `entry_point` is imported from, or "" if it is installed.
        implied_names, implied_steps: The keywords, and the time limit, that its id stands for.
        wrappers: The name and the keywords of each of Gymnasium's that changes its episodes, the innermost first.
    """

    name: str
    python: str = ""
    obstacle: str = ""
    entry_point: str = ""
    folder: str = ""
    keywords: dict[str, Any] = {}
    implied_names: list[str] = []
    implied_steps: int = NO_TIME_LIMIT
    max_steps: int = NO_TIME_LIMIT
    wrappers: list[tuple[str, dict[str, Any]]] = []


def follow(env: Any, take: Callable[[Run], object], every: int) -> Tape:
    """A tape for an environment of this process, which hands each episode to `take` as a run."""
    try:
        return Tape(env, functools.partial(_hand_over, take), every)
    except TypeError as error:
        raise InputError(str(error)) from None


def _hand_over(take: Callable[[Run], object], arrays: Arrays, meta: Mapping[str, Any]) -> None:
    take(_run_of(arrays, meta))


def import_runs(source: ArraySource) -> Iterator[Run]:
    """The run in one of the one-file recorder's episodes."""
    check_format(source.meta, EPISODE_FORMAT, EPISODE_VERSION, Path(source.name))
    try:
        run = _run_of({**_read_whole(source), **_shared_parts(source)}, source.meta)
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, AssertionError, OverflowError) as error:
        raise InputError(f"{source.name} is damaged ({type(error).__name__}: {error}). Use another copy.") from error
    yield run


def _shared_parts(source: ArraySource) -> dict[str, Array]:
    """An episode's meshes, textures and height fields, which its folder holds once for all episodes."""
    name = source.meta.get("parts")
    if name is None:
        return {}
    if not _PART_FILE.fullmatch(name):
        raise ValueError("it names no file of meshes and textures")
    path = Path(source.name).with_name(name)
    if not path.is_file():
        raise InputError(f"{source.name} keeps its meshes and textures in {name}. Put that file beside it.")
    parts: dict[str, Array] = {}
    for each in read_npz(path, ""):
        if isinstance(each, ArraySource):
            parts.update(_read_whole(each))
    return parts


def _read_whole(source: ArraySource) -> dict[str, Array]:
    """All the arrays of an episode, or of a file of meshes. If they are over a limit, none is read."""
    bytes_by_part: collections.Counter[str] = collections.Counter()
    for key in source.arrays:
        if key.startswith("model/"):
            bytes_by_part["/".join(key.split("/")[:3])] += source.size_bytes(key)  # Such as model/mesh/4.
    limits.check_asset_sizes(source.name, bytes_by_part.values())
    total_bytes = sum(map(source.size_bytes, source.arrays))
    remedy = "Record shorter episodes, or smaller pictures."
    limits.check_size(source.name, "its unpacked size", total_bytes, limits.MAX_ASSET_BYTES, remedy=remedy)
    return dict(source.arrays)


def _run_of(arrays: Arrays, meta: Mapping[str, Any]) -> Run:
    """Makes a run of an episode's arrays, whose layout `guest/taping.py` gives."""
    steps, frames = _group(arrays, "steps/"), _group(arrays, "frames/")
    count = len(steps["reward"])
    if any(len(column) != count for column in steps.values()) or len(frames[CHECKSUM]) != count + 1:
        raise ValueError("its arrays differ in length")
    if any(len(column) != count + 1 for column in frames.values()):
        raise ValueError("its frames differ in length")
    assets = model_assets(_group(arrays, "model/"))
    cameras = list(camera_names(Model(assets))) if assets else []
    spec, actions = _scene_of(json.dumps([{**meta["facts"], "cameras": cameras}, meta["origin"]]))

    run = Run(spec, _plain_seed(meta["start"]), str(meta.get("agent", "recorded")))
    run.frames = Columns({**frames, FLOAT32_ACTION: np.append(False, steps["is_float32"].astype(bool))})
    number_type = np.float64 if np.dtype(actions.space.dtype).kind == "f" else np.int64
    taken = steps["action"].reshape(count, *(actions.space.shape or ())).astype(number_type)
    outcome = outcome_of(meta["terminated"], meta["truncated"])
    run.extend(StepBatch(taken, steps["reward"].astype(float), steps["cost"].astype(float), outcome))
    run.extras = _info_by_step(meta["info_names"], steps["info"].astype(float), steps["has_info"])
    run.info["episode"] = int(meta["episode"])
    run.versions = {str(name): str(version) for name, version in meta["facts"]["versions"].items()}
    run.assets.add(0, {**assets, START_ASSET: Asset({"json": np.array(meta["start"])})})
    for frame, picture in enumerate(_pictures_in(_group(arrays, "pictures/"))):
        run.assets.add(frame, {PICTURE_ASSET: picture})
    return run


def _group(arrays: Arrays, prefix: str) -> dict[str, Array]:
    """The arrays whose names start with a prefix, by the rest of their names."""
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}


def _plain_seed(start: str) -> int | None:
    """The seed of a start for which a seed is enough, and else None."""
    described = json.loads(start or "{}")
    return int(described["seed"]) if described.keys() == {"seed"} else None


def _info_by_step(names: list[str], values: Array, is_given: Array) -> dict[int, dict[str, Array]]:
    """The numbers of each step's `info`, as a run's extras."""
    keys = [INFO_PREFIX + name for name in names]
    extras = {}
    for step, (row, given) in enumerate(zip(values, is_given.tolist(), strict=True)):
        if any(given):
            extras[step] = dict(itertools.compress(zip(keys, row, strict=True), given))
    return extras


def _pictures_in(pictures: Arrays) -> Iterator[Asset]:
    if pictures:
        pieces = np.split(pictures["row_changes"], pictures["stop"][:-1])
        for shape, piece in zip(pictures["shape"], pieces, strict=True):
            yield Asset({"shape": shape, "row_changes": piece})


@functools.lru_cache(maxsize=16)
def _scene_of(facts_and_origin: str) -> tuple[SceneSpec, Actions]:
    """The spec and the actions of a recorded environment. It is given as JSON, since all its episodes share it."""
    facts, origin = msgspec.json.decode(facts_and_origin, type=tuple[Facts, EnvironmentOrigin])
    facts = msgspec.structs.replace(facts, is_recorded=True, obstacle=origin.obstacle)
    if origin.obstacle and facts.has_pictures and not facts.needs_render_mode:  # Nothing could draw them later.
        facts = msgspec.structs.replace(facts, has_pictures=False, picture_problem=f"{_NO_PICTURES}.")
    source = _source_of(origin)
    options = {**source.keywords, "python": source.python} if source.python else source.keywords
    address = join_options(f"{SIMULATOR_NAME}/{source.target}", options)
    return GymSetup(source, facts).spec(address), Actions(facts.action_space)


def _source_of(origin: EnvironmentOrigin) -> Source:
    """How to make an environment again: by its id if a new process knows that, and else by its entry point."""
    if origin.obstacle:
        return Source(origin.name)
    if _is_known_id(origin.name):
        target, implied_steps = origin.name, origin.implied_steps
        keywords = {name: value for name, value in origin.keywords.items() if name not in origin.implied_names}
    else:
        target, implied_steps, keywords = origin.entry_point, NO_TIME_LIMIT, dict(origin.keywords)
    if origin.max_steps != implied_steps:
        keywords["max_episode_steps"] = origin.max_steps
    if origin.wrappers:
        keywords[WRAPPERS_KEYWORD] = [list(wrapper) for wrapper in origin.wrappers]
    python = "" if Path(origin.python).parent == Path(sys.executable).parent else origin.python
    return Source(target, keywords, python=python, folder=origin.folder if needs_folder(target, keywords) else "")


def _is_known_id(env_id: str) -> bool:
    """Whether Gymnasium or a well-known package registers an id. This process's registry may hold the user's too."""
    return bool(package_of(env_id)) or f'id="{env_id}"' in inspect.getsource(gymnasium.envs)
