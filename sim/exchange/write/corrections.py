"""Corrections as one NPZ file, whose arrays have a row for each step."""

import contextlib
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...core.columns import Array
from ...core.errors import InputError
from ...core.run import Correction, Run
from ...core.scene import Scene
from ...core.system.files import replacing
from ..read.npz import CORRECTIONS_FORMAT, CORRECTIONS_VERSION


def write_corrections(path: Path, corrections: Iterable[tuple[Run, Scene, Correction]]) -> None:
    """Writes the file whole or not at all."""
    columns: dict[str, list[Array]] = defaultdict(list)
    first = None
    for run, scene, correction in corrections:
        info = scene.describe()
        first = first or info
        if (info.action_space, info.observation_space) != (first.action_space, first.observation_space):
            raise InputError(
                f"{first.spec.address} and {info.spec.address} have different spaces, so their steps fit in no one "
                "array. Choose the runs of one with --run, or export to Minari."
            )
        for name, rows in _columns_of(run, scene, correction):
            columns[name].append(rows)
    arrays: dict[str, Any] = {name: np.concatenate(parts) for name, parts in columns.items()}
    arrays["meta"] = json.dumps({"format": CORRECTIONS_FORMAT, "version": CORRECTIONS_VERSION})
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)


def is_corrections(path: Path) -> bool:
    """Whether a file is an earlier export of corrections."""
    with (
        contextlib.suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
        zipfile.ZipFile(path) as file,
    ):
        return CORRECTIONS_FORMAT.encode("utf-32-le") in file.open("meta.npy").read(1024)
    return False


def _columns_of(run: Run, scene: Scene, correction: Correction) -> Iterator[tuple[str, Array]]:
    """Yields the name and the rows of each array, for one correction."""
    steps = np.array(correction.steps)
    seen = [scene.recall(run, run.start_frame(step)) for step in range(steps[0], steps[-1] + 2)]
    for suffix, rows in _stacked(seen):
        yield f"observations{suffix}", rows[:-1]
        yield f"next_observations{suffix}", rows[1:]
    yield "actions", run.actions[steps]
    yield "policy_actions", correction.policy_actions.astype(run.actions.dtype)
    yield "rewards", run.rewards[steps]
    yield "costs", run.costs[steps]
    yield "terminations", (steps == len(run.steps) - 1) & (run.outcome not in ("truncated", "unfinished"))
    yield "agents", np.array(run.actors)[steps]
    yield "runs", np.full(len(steps), correction.run_number)
    yield "steps", steps


def _stacked(observations: list[Any], suffix: str = "") -> Iterator[tuple[str, Array]]:
    """Stacks observations. Those of a Dict or a Tuple give an array for each part, with a suffix such as "/goal"."""
    first = observations[0]
    if not isinstance(first, Mapping | tuple):
        yield suffix, np.array(observations)
        return
    for key in first if isinstance(first, Mapping) else range(len(first)):
        yield from _stacked([each[key] for each in observations], f"{suffix}/{key}")
