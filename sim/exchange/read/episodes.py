"""Arrays under one set of names, and tables of transitions cut into episodes, a block of rows at a time."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from ...core.columns import Array
from ...core.errors import InputError
from ...core.sources import ArraySource
from .extras import extra_table_columns

OUR_NAMES = {
    "observations": "obs",
    "next_observations": "next_obs",
    "actions": "action",
    "rewards": "reward",
    "costs": "cost",
    "terminals": "terminated",
    "terminations": "terminated",
    "timeouts": "truncated",
    "truncations": "truncated",
    "dones": "done",
}
_END_FLAGS = ("terminated", "truncated", "done")
_TABLE_COLUMNS = ("obs", "next_obs", "action", "reward", "cost", *_END_FLAGS)
_BLOCK_ROWS = 2048
_MAX_EPISODE_ROWS = 100_000


def stored_names(source: ArraySource) -> dict[str, str]:
    """Each array's name in the file, by our name for it."""
    return {OUR_NAMES.get(name, name): name for name in source.arrays}


def episodes(source: ArraySource, longest_steps: int = _MAX_EPISODE_ROWS) -> Iterator[ArraySource]:
    """The file's one episode or, where it lays transitions end to end, each of them.

    `obs` has a row more than `action`, unless the table has no next observations. Then only flags tell where an episode
    ends, and more than `longest_steps` rows without one are refused.
    """
    names = stored_names(source)
    if "action" not in names or not (shape := source.shape(names["action"])):
        raise InputError(f"{source.name} has no array named action. Add it, with a row for each step.")
    has_row_per_action = "obs" in names and source.shape(names["obs"])[:1] == shape[:1]
    if "next_obs" not in names and not (has_row_per_action and names.keys().isdisjoint(("qpos", "layout_agent"))):
        is_renamed = any(ours != theirs for ours, theirs in names.items())
        yield (
            dataclasses.replace(source, arrays={k: source.arrays[v] for k, v in names.items()})
            if is_renamed
            else source
        )
        return
    names = {name: names[name] for name in _TABLE_COLUMNS if name in names}
    if (
        not has_row_per_action
        or not shape[0]
        or source.shape(names.get("next_obs", names["obs"])) != source.shape(names["obs"])
    ):
        raise InputError(f"{source.name}: its observations must each have a row for all {shape[0]} actions.")
    if name := next((name for name in names.values() if source.shape(name)[:1] != shape[:1]), None):
        raise InputError(
            f"{source.name}: {name} has shape {source.shape(name)}. Give a row for all {shape[0]} actions."
        )
    names |= {name: name for name in extra_table_columns(source, shape[0])}
    start = 0
    for number, rows in enumerate(_cut(source, names, _MAX_EPISODE_ROWS if "next_obs" in names else longest_steps)):
        count = len(rows["action"])
        if "next_obs" in rows:
            rows["obs"] = np.concatenate([rows["obs"][:1], rows.pop("next_obs")])
        meta = source.meta if count == shape[0] else {**source.meta, "seed": None}  # Which episode's would it be?
        yield ArraySource(f"{source.name}, episode {number} (from row {start})", rows, meta, source.address)
        start += count


def _cut(source: ArraySource, names: dict[str, str], longest_steps: int) -> Iterator[dict[str, Array]]:
    rows: dict[str, Array] = {}
    for blocks in zip(*(source.blocks(name, _BLOCK_ROWS) for name in names.values()), strict=True):
        for name, block in zip(names, blocks, strict=True):
            if name in _TABLE_COLUMNS and block.dtype.kind not in "biuf":
                raise InputError(f"{source.name}: {names[name]} holds {block.dtype}, not numbers. Save it as floats.")
            rows[name] = np.concatenate([rows[name], block]) if name in rows else block
        count = len(rows["action"])
        is_last = np.zeros(count, bool)
        for name in rows.keys() & _END_FLAGS:
            is_last |= rows[name].reshape(count, -1).any(axis=1)
        if "next_obs" in rows:  # An episode that was cut short has no flag, but the next one starts elsewhere.
            is_last[:-1] |= (rows["obs"][1:] != rows["next_obs"][:-1]).any(axis=tuple(range(1, rows["obs"].ndim)))
        edges = [0, *(np.flatnonzero(is_last) + 1).tolist()]
        if np.diff([*edges, count]).max() > longest_steps:
            raise InputError(
                f"{source.name}: no episode ends within {longest_steps:,} rows. Mark each episode's last row in an "
                "array named terminals or timeouts."
            )
        for start, stop in itertools.pairwise(edges):
            yield {name: values[start:stop] for name, values in rows.items()}
        rows = {name: values[edges[-1] :] for name, values in rows.items()}
    if len(rows["action"]):
        yield rows
