"""Other people's episodes: actions and an order of blocks, replayed on our rules."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ... import registry
from ...core import limits
from ...core.address import SceneSpec, split_options
from ...core.columns import Array
from ...core.errors import InputError, at_place
from ...core.run import Run
from ...core.runner import Runner
from ...core.sources import ArraySource, Source
from ...exchange.read.episodes import episodes
from ...exchange.read.extras import add_extras, extra_arrays, extra_columns
from ...exchange.read.values import (
    as_list,
    as_number,
    as_whole,
    describe_run,
    first_of,
    mark_mismatch,
    show_recorded_scores,
)
from ..scene import StackyScene
from ..world.orders import ORDER_NAMES
from ..world.setups import NAME, OPTIONS, make_spec, setup_of

_ORDER_KEYS = ("blocks", "seed", "scene")
_KEYS = (*_ORDER_KEYS, "actions", "rewards", "is_truncated")
_REWARD_TOLERANCE = 6e-3  # Logs often round to two decimals.


def recognises(source: Source) -> bool:
    if isinstance(source, ArraySource):
        names_us = NAME in str(source.meta.get("env_id", "")).lower() or source.address.startswith(f"{NAME}/")
        return names_us or ("blocks" in source.arrays and "actions" in source.arrays)
    return any(
        "actions" in record.values or str(record.values.get("scene", "")).startswith(f"{NAME}/")
        for record in source.records[:100]
    )


def import_runs(source: Source) -> Iterator[Run]:
    if isinstance(source, ArraySource):
        for episode in episodes(source):
            with at_place(episode.name):
                run = _replay(*_from_arrays(episode), episode.meta)
            add_extras(run, extra_arrays(episode, len(run.steps)))
            yield run
        return
    for record, extras in zip(source.records, extra_columns(source, _KEYS), strict=True):
        with at_place(source.name, record.place):
            run = _replay(record.values, {}, None, {})
        add_extras(run, extras)
        yield run


def _from_arrays(source: ArraySource) -> tuple[dict[str, Any], dict[str, Any], Array | None]:
    """A Minari episode. Each observation starts with the next block, so it needs no seed."""
    arrays, keywords = source.arrays, source.meta.get("env_kwargs")
    values = {key: source.meta.get(key) for key in ("agent", "seed", "scene")}
    values["scene"] = source.address or values["scene"]
    names = {"action": "actions", "reward": "rewards", "blocks": "blocks"}
    values["is_truncated"] = "truncated" in arrays and bool(np.any(np.atleast_1d(arrays["truncated"])[-1:] != 0))
    for key in (key for key in names if key in arrays):
        limits.check_count("it", key, max((arrays[key].size, *arrays[key].shape)), limits.MAX_RUNS)
        values[names[key]] = (arrays[key] if key == "action" else arrays[key].ravel()).tolist()
    observations = arrays.get("obs")
    if observations is not None:
        if observations.ndim != 2 or not observations.size or observations.dtype.kind not in "iuf":
            raise InputError(f"the observations have shape {observations.shape}. Give a row of numbers for each step.")
        values.setdefault("blocks", observations[: limits.MAX_RUNS, 0].tolist())
    keywords = keywords if isinstance(keywords, Mapping) and not source.address else {}
    if keywords.get("brief") is not None:
        raise InputError("it was played on a brief. Give the brief's file with --scene.")
    options = {key: value for key, value in keywords.items() if key in OPTIONS and value is not None}
    if source.address:
        values["scene"] = registry.resolve(source.address)
    return values, options, observations


def _replay(
    values: Mapping[str, Any], options: Mapping[str, Any], observations: Array | None, meta: Mapping[str, Any]
) -> Run:
    if first_of(values, "actions") is None:
        raise InputError("there are no actions. Give `actions`, a list of [x, z].")
    actions = as_list("actions", values["actions"])
    blocks, seed, address = (first_of(values, key) for key in _ORDER_KEYS)
    seed = None if seed is None else as_whole("seed", seed, 0, 2**64 - 1)
    spec = _resolve(address, options)
    if blocks is not None:
        last_id = len(setup_of(spec).rules.block_set) - 1
        blocks = [as_whole(f"blocks[{at}]", block, 0, last_id) for at, block in enumerate(as_list("blocks", blocks))]
        name, shown = split_options(spec.address)
        spec = make_spec(name, shown | {"blocks": blocks}, setup_of(spec))
    if seed is None and (setup := setup_of(spec)).order_name == "random" and len(setup.blocks) < len(actions):
        if setup.blocks:
            raise InputError(f"there are {len(actions)} actions for {len(setup.blocks)} blocks. Give a block for each.")
        raise InputError(
            'the order of blocks is missing. Give `seed`, `blocks` or "scene": "stacky/original" beside `actions`.'
        )
    scene = StackyScene(spec)
    runner, (width, depth, _) = Runner.start(scene, seed or 0), scene.rules.grid
    run = runner.run
    run.seed = seed
    describe_run(run, values)
    moves = []
    for step, action in enumerate(actions):
        cells = as_list(f"actions[{step}]", action)
        if len(cells) != 2:
            raise InputError(f"actions[{step}] has {len(cells)} numbers. Give two: x and z.")
        x = as_whole(f"actions[{step}][0]", cells[0], 0, width - 1)
        z = as_whole(f"actions[{step}][1]", cells[1], 0, depth - 1)
        moves.append((x, z))
        if not run.is_finished:
            runner.act((x, z))
    if not run.is_finished and values.get("is_truncated") is True:
        run.set_outcome("truncated")
    rewards = _read_rewards(first_of(values, "rewards"), len(moves))
    if rewards:
        run.info["recorded_return"] = total if math.isfinite(total := sum(rewards)) else None
    if (mismatch := _first_mismatch(scene, run, len(moves), rewards, observations)) is not None:
        mark_mismatch(run, *mismatch, meta)
        if rewards or observations is not None:
            show_recorded_scores(run, np.array(moves, np.int64), np.array(rewards) if rewards else None, None)
    return run


def _resolve(address: Any, options: Mapping[str, Any]) -> SceneSpec:
    if isinstance(address, SceneSpec):
        return address
    name, own_options = split_options("random" if address is None else str(address))
    spec = registry.simulator(NAME).resolve(name.lower().removeprefix(f"{NAME}/"), {**options, **own_options})
    if spec is None:
        choices = " or ".join(f"{NAME}/{order}" for order in ORDER_NAMES)
        raise InputError(f"scene is {address!r:.60}. It must be {choices}.")
    return spec


def _read_rewards(rewards: Any, action_count: int) -> list[float]:
    listed = [] if rewards is None else as_list("rewards", rewards)
    if rewards is not None and len(listed) != action_count:
        raise InputError(f"there are {len(listed)} rewards for {action_count} actions. Give one for each, or none.")
    return [as_number(f"rewards[{step}]", reward) for step, reward in enumerate(listed)]


def _first_mismatch(
    scene: StackyScene, run: Run, action_count: int, recorded: list[float], observations: Array | None
) -> tuple[int, str] | None:
    for frame, reward in enumerate(run.rewards.tolist(), 1):
        if recorded and not abs(reward - recorded[frame - 1]) <= _REWARD_TOLERANCE:
            return frame, f"The file has a reward of {recorded[frame - 1]:.4g}; the replay earns {reward:.4g}."
        seen = observations[frame] if observations is not None and frame < len(observations) else None
        if seen is not None and not np.array_equal(seen, scene.recall(run, frame)):
            return frame, "The file has a different grid from the replay."
    if action_count > len(run.steps):
        return run.last_frame, f"The replay ends here; the file has {action_count - len(run.steps)} more actions."
    return None
