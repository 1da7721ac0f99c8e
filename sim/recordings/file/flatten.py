"""A run as JSON facts and flat named arrays, and back. Recordings and NPZ exports both store this."""

import dataclasses
import re
import typing
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from ...core.address import SceneSpec
from ...core.assets import Asset, RunAssets, asset_in_use
from ...core.columns import Array, Arrays, Columns
from ...core.learning import Curve
from ...core.limits import MAX_ASSET_BYTES, check_asset_sizes
from ...core.run import Edit, Marker, Outcome, Run
from ...core.run.cursor import is_track
from .chunks import DamageError, plain_array

OUTCOMES: tuple[str, ...] = typing.get_args(Outcome)
MAX_FRAMES = 100_000_000

_DIGEST = re.compile("[0-9a-f]{32}")
_NONE = type(None)
_SIMPLE_FIELDS = {
    "uid": str,
    "seed": (int, _NONE),
    "agent": str,
    "outcome": (str, _NONE),
    "failure": (str, _NONE),
    "name": str,
    "note": str,
    "info": dict,
    "versions": dict,
    "parent_uid": (str, _NONE),
    "branch_frame": (int, _NONE),
}


class StoredAssets(Protocol):
    """The assets in a file, by digest. Errors call the file `name`."""

    name: str

    def size_bytes(self, digest: str) -> int:
        """The size that the file gives for an asset, without reading its arrays."""
        ...

    def load(self, digest: str, limit_bytes: int) -> Asset:
        """Reads an asset, and refuses one that turns out larger than `limit_bytes`."""
        ...


def flatten(run: Run) -> tuple[dict[str, Any], dict[str, Array]]:
    """A run as JSON facts and named arrays.

    Its spec and its assets' content are left out, since their container stores them once for many runs.
    """
    facts = {name: getattr(run, name) for name in _SIMPLE_FIELDS}
    facts["labels"] = run.labels
    if run.failure and run.other_failures is not None:
        facts["other_failures"] = run.other_failures
    facts["edits"] = [dataclasses.astuple(edit) for edit in run.edits]
    facts["markers"] = [dataclasses.astuple(marker) for marker in run.markers]
    arrays = {f"steps/{name}": run.steps[name] for name in run.steps}
    arrays |= {f"frames/{name}": run.frames[name] for name in run.frames} if run.has_frames else {}
    facts["extras"] = _stack("extras", run.extras, arrays)
    facts["checkpoints"] = _stack("checkpoints", run.checkpoints, arrays)
    if run.cursor is not None:
        arrays["cursor"] = run.cursor
    if run.assets:
        check_asset_sizes("This run", (asset.size_bytes for asset in run.assets.distinct()))
        facts["assets"] = [(use.name, use.frame, use.asset.digest) for use in run.assets]
    return facts, arrays


def unflatten(spec: SceneSpec, facts: Mapping[str, Any], arrays: Arrays, *, assets: StoredAssets | None = None) -> Run:
    """The run that `flatten` took apart. Raises `DamageError` for anything that no run can hold."""
    try:
        run = Run(
            spec,
            frames=_columns("frames/", arrays),
            steps=_columns("steps/", arrays),
            extras=_unstack("extras", facts["extras"], arrays),
            checkpoints=dict(_unstack("checkpoints", facts["checkpoints"], arrays)),
            labels=tuple(_checked(label, str) for label in facts["labels"]),
            other_failures=tuple(_checked(kind, str) for kind in facts.get("other_failures", ())),
            edits=[
                Edit(_checked(kind, str), tuple(_checked(v, (int, float)) for v in values), int(frame), int(end))
                for kind, values, frame, end in facts["edits"]
            ],
            markers=[
                Marker(int(frame), _checked(kind, str), _checked(text, str), _checked(tone, str))
                for frame, kind, text, tone in facts["markers"]
            ],
            cursor=arrays.get("cursor"),
            **{name: _checked(facts[name], kinds) for name, kinds in _SIMPLE_FIELDS.items()},
        )
        if run.failure and "other_failures" not in facts:
            run.other_failures = None
        _check_steps(run)
        if run.cursor is not None and not is_track(run.cursor):
            raise DamageError("its cursor is unreadable")
    except (KeyError, IndexError, TypeError, ValueError, OverflowError) as error:
        raise DamageError(f"a run is incomplete: {error}") from error
    if "assets" in facts:
        run.assets = _assets_from(facts, assets)
    return run


def asset_digests(facts: Mapping[str, Any]) -> list[str]:
    """The digests of the assets that a flattened run uses, once each."""
    return list(dict.fromkeys(digest for _, _, digest in _asset_uses(facts)))


def _asset_uses(facts: Mapping[str, Any]) -> list[list[Any]]:
    """The name, first frame and digest of each asset that a flattened run lists, with their types checked."""
    uses = _checked(facts.get("assets", []), list)
    for use in uses:
        if not isinstance(use, list) or list(map(type, use)) != [str, int, str] or not _DIGEST.fullmatch(use[2]):
            raise DamageError("its list of assets is unreadable")
    return uses


def _assets_from(facts: Mapping[str, Any], stored: StoredAssets | None) -> RunAssets:
    """Reads the assets that a flattened run lists. If any is over a limit, none is read."""
    if stored is None:
        raise DamageError("an asset is missing")
    in_memory = {digest: asset_in_use(digest) for digest in asset_digests(facts)}
    sizes_bytes = (asset.size_bytes if asset else stored.size_bytes(digest) for digest, asset in in_memory.items())
    check_asset_sizes(stored.name, sizes_bytes)
    by_digest, room_bytes = {}, MAX_ASSET_BYTES
    for digest, asset in in_memory.items():
        by_digest[digest] = asset or stored.load(digest, room_bytes)
        room_bytes -= by_digest[digest].size_bytes
    assets = RunAssets()
    for name, frame, digest in _asset_uses(facts):
        assets.add(frame, {name: by_digest[digest]})
    return assets


def spec_from(facts: Any) -> SceneSpec:
    """A scene's spec from its stored list of three texts."""
    if not isinstance(facts, list) or len(facts) != 3:
        raise DamageError("a scene is incomplete")
    return SceneSpec(*(_checked(text, str) for text in facts))


def curve_facts(curve: Curve) -> dict[str, Any]:
    """A curve as JSON values."""
    return vars(curve) | {"facts": dict(curve.facts)}


def curve_from(facts: Any, arrays: Arrays | None = None) -> Curve:
    """The curve that `curve_facts` stored, with its types checked. In a temporary file, its points are `arrays`."""
    try:
        x, y = (tuple(_checked(value, (int, float)) for value in facts[axis]) for axis in "xy")
        if arrays:
            x, y = (tuple(arrays[axis].astype(float, casting="equiv").ravel().tolist()) for axis in "xy")
        title, x_name, y_name = (_checked(facts[name], str) for name in ("title", "x_name", "y_name"))
        return Curve(title, x_name, y_name, x=x, y=y, facts=_checked(facts["facts"], dict))
    except (KeyError, TypeError) as error:
        raise DamageError("a curve is incomplete") from error


def _checked(value: Any, kinds: Any) -> Any:
    """Returns a value if it is an instance of `kinds`, and else raises `DamageError`."""
    if not isinstance(value, kinds):
        raise DamageError(f"{value!r:.40} has the wrong type")
    return value


def _check_steps(run: Run) -> None:
    """Raises `DamageError` unless a run's outcome and columns of steps are possible."""
    if run.outcome is not None and run.outcome not in OUTCOMES:
        raise DamageError(f"{run.outcome!r:.40} is not an outcome")
    if not len(run.steps):
        return
    kinds = {"action": "biuf", "reward": "f", "cost": "f", "end_frame": "iu"}
    if any(run.steps[name].dtype.kind not in kind for name, kind in kinds.items()):
        raise DamageError("its steps are not numbers")
    if run.rewards.ndim != 1 or run.costs.ndim != 1 or run.end_frames.ndim != 1:
        raise DamageError("its steps have the wrong shape")
    if run.end_frames.min() < 0 or run.end_frames.max() >= (len(run.frames) or MAX_FRAMES):
        raise DamageError("a step ends outside its frames")


def _columns(prefix: str, arrays: Arrays) -> Columns:
    """The table made of the arrays whose names start with `prefix`."""
    columns = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    if len({len(array) for array in columns.values()}) > 1:
        raise DamageError("its columns differ in length")
    return Columns(columns)


def _stack(prefix: str, by_index: Mapping[int, Arrays], arrays: dict[str, Array]) -> dict[str, Any]:
    """Adds the arrays of many steps or frames to `arrays`, and returns the facts that `_unstack` needs.

    Like arrays are stacked into one, which is far smaller and quicker than an array for each.
    """
    groups: dict[tuple[str, str, tuple[int, ...]], dict[int, Array]] = {}
    for index, values in by_index.items():
        for name, value in values.items():
            array = plain_array(value)
            groups.setdefault((name, array.dtype.str, array.shape), {})[index] = array
    for number, ((name, type_name, _), group) in enumerate(groups.items()):
        arrays[f"{prefix}/{number}/{name}"] = np.array(list(group.values()), dtype=type_name)
        arrays[f"{prefix}/{number}.at"] = np.array(list(group), dtype=np.int64)
    return {"names": [name for name, _, _ in groups], "empty": [at for at, values in by_index.items() if not values]}


def _unstack(prefix: str, facts: Mapping[str, Any], arrays: Arrays) -> dict[int, dict[str, Array]]:
    """The arrays that `_stack` stored, by step or frame."""
    by_index: dict[int, dict[str, Array]] = {int(index): {} for index in facts["empty"]}
    for number, name in enumerate(facts["names"]):
        stacked = arrays[f"{prefix}/{number}/{name}"]
        for row, index in enumerate(arrays[f"{prefix}/{number}.at"].tolist()):
            by_index.setdefault(int(index), {})[name] = stacked[row, ...]
    return dict(sorted(by_index.items()))
