"""The situations from which a training's episodes may start: cases, and the starts of a hunt's finds."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ... import registry
from ...core.env import KeptStart, SceneEnv
from ...core.errors import InputError, at_place
from ...core.run import Run
from ...core.runner import Runner
from ...recordings.recording import Recording
from ..branching import check_branchable
from ..cases import is_case, recordings_at
from ..hunting import GOOD_RUN


def read_starts(path: Any) -> list[KeptStart]:
    """Reads the starts in a recording, or in those of a folder and its subfolders.

    A case starts where it was kept. In a file with no case, every run starts at its beginning, but for branches, which
    would repeat their parent, and the run that a hunt shows as good.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"The case is {path!r:.60}. Give the path of a case, a hunt's file or a folder of them.")
    place = Path(path).expanduser()
    if not place.exists():
        raise InputError(f"There is no case, hunt or folder at {place}. Check the path.")
    starts = []
    for file in recordings_at(place):
        starts += _starts_in(file, file.relative_to(place).as_posix() if place.is_dir() else file.name)
    if not starts:
        raise InputError(f"{place} holds no case and no find. Make some with `playhead keep` or `playhead hunt`.")
    return starts


def draw_start(case: Any, rng: np.random.Generator) -> KeptStart:
    """Gives the start that the option `case` of a reset stands for. Of several, one is drawn."""
    if isinstance(case, KeptStart):
        return case
    starts = read_starts(case)
    return starts[rng.integers(len(starts))]


def start_for(env: SceneEnv, case: Any) -> KeptStart:
    """Gives the start that the option `case` stands for in one of our environments, if it fits there."""
    start = draw_start(case, env.np_random)
    with at_place(start.name):
        env.check_start(start.run)
    return start


def _starts_in(file: Path, name: str) -> Iterator[KeptStart]:
    """Yields the starts in one recording, each with a run that stops there."""
    with Recording.open(file) as recording:
        summaries = [recording.summary(number) for number in range(len(recording))]
        with at_place(file):
            cases = [each for each in summaries if is_case(each.info)]
        chosen = cases or [each for each in summaries if each.parent is None and each.name != GOOD_RUN]
        for summary in chosen:
            run = recording.load(summary.number)
            with at_place(file, f"run {summary.number}"):
                check_branchable(run)
                if not cases:
                    run = _first_frame_of(run)
            yield KeptStart(name if len(summaries) == 1 else f"{name}, run {summary.number}", run)


def _first_frame_of(run: Run) -> Run:
    """Cuts a run off before its first step. One that stores only its actions is started anew."""
    if run.has_frames:
        return run.branch(0, run.agent)
    with registry.borrow_scene(run.spec) as scene:
        return Runner.start(scene, run.seed or 0, run.agent).run
