"""Cases: a situation from a run, with what should hold over the steps that follow, to try new agents on.

A case is a run that stops at the situation. Its `info["case"]` holds `version`, `expect` and `steps`.
"""

import contextlib
import dataclasses
import functools
import itertools
import os
import re
import time
import typing
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import registry
from ..core.address import check_number
from ..core.errors import InputError, at_place
from ..core.progress import Progress, Work, finish
from ..core.run import Marker, Outcome, Run
from ..core.runner import note_failure
from ..jobs.cluster import open_mapper
from ..policies.contract import AgentError
from ..policies.playing import take_turns
from ..recordings.file import schema
from ..recordings.file.summary import COMPARISON, Row, select
from ..recordings.recording import Recording
from .branching import check_branchable, start_branch
from .workers import SharedPolicy, release

VERSION = 1
_KEY = "case"
_OUTCOMES = typing.get_args(Outcome)


@dataclass(frozen=True)
class Checked:
    """How an agent did on one case.

    Attributes:
        name: The case's file, with its run's number if the file has several.
        text: What was expected and what happened, or why the agent failed.
        run: The case as the agent played it.
    """

    name: str
    passed: bool
    text: str
    run: Run
    is_agent_error: bool = False
    seconds: float = 0.0


def keep(run: Run, frame: int, expect: str, steps: int | None = None) -> Run:
    """A case, to be saved with `write_recording`.

    Args:
        expect: Comparisons of `cost`, `return` or `steps` over what follows, and perhaps an outcome: "cost<=0".
        steps: How many steps follow, or None for the rest of the episode.
    """
    check_branchable(run)
    _parsed(expect)
    steps = None if steps is None else check_number("--steps", steps, 1, 10**9, whole=True)
    case = start_branch(run, frame, run.agent, registry.build(run.spec)).run
    if case.is_finished:
        raise InputError(f"The run ends at frame {frame}, so no step follows. Choose an earlier frame.")
    case.parent_uid = case.branch_frame = None
    case.name = f"Case: {expect.strip()}" + (f" for {steps} steps" if steps else "")
    case.info[_KEY] = {"version": VERSION, "expect": expect.strip(), "steps": steps}
    return case


def check(path: str | os.PathLike[str], agent: Any) -> list[Checked]:
    """Plays every case of a file, or of the files in a folder and its subfolders, with an agent.

    Args:
        agent: A name as `--agent` takes it, a callable or a class.
    """
    return finish(checking(Path(path), agent))


def checking(path: Path, agent: Any, scheduler: str | None = None) -> Work[list[Checked]]:
    """`check` as work. Each `Progress.partial` is one result."""
    cases, results = list(_cases_in(path)), []
    if not cases:
        raise InputError(f"{path} holds no case. Make one with `playhead keep`.")
    with open_mapper(scheduler) as mapper, contextlib.ExitStack() as stack:
        stack.callback(release)
        for result in mapper(functools.partial(_check, SharedPolicy(agent)), (_load(*each) for each in cases)):
            results.append(result)
            yield Progress(len(results), len(cases), result.name, result)
    return results


def _cases_in(path: Path) -> Iterator[tuple[str, Path, int]]:
    """All are checked before any is played."""
    for file in sorted(path.rglob(f"[!.]*{schema.SUFFIX}")) if path.is_dir() else [path]:
        with Recording.open(file) as recording:
            found = [each for each in map(recording.summary, range(len(recording))) if _KEY in each.info]
        for summary in found:
            with at_place(file, f"run {summary.number}"):
                _terms(summary.info[_KEY])
            name = file.relative_to(path).as_posix() if path.is_dir() else file.name
            yield name + (f", run {summary.number}" if len(found) > 1 else ""), file, summary.number


def _load(name: str, file: Path, number: int) -> tuple[str, Run]:
    with Recording.open(file) as recording:
        return name, recording.load(number)


def _terms(stored: Any) -> tuple[str, int | None]:
    if (
        not isinstance(stored, dict)
        or not isinstance(stored.get("expect"), str)
        or type(stored.get("version")) is not int
    ):
        raise InputError("The case is damaged. Make it again with `playhead keep`.")
    if stored["version"] > VERSION:
        raise InputError(f"The case has version {stored['version']}; this Playhead reads up to {VERSION}. Update it.")
    _parsed(stored["expect"])
    steps = stored.get("steps")
    return stored["expect"], None if steps is None else check_number("Its steps", steps, 1, 10**9, whole=True)


def _parsed(expect: str) -> tuple[str, list[str]]:
    """Its comparisons and its outcomes. In the Runs filter any word is searched for, but here a typo must not pass."""
    text = expect.casefold().replace("≤", "<=").replace("≥", ">=").replace("==", "=")
    comparisons = " ".join(match.group() for match in COMPARISON.finditer(text))
    words = [word for word in re.split(r"[\s,]+", COMPARISON.sub(" ", text)) if word not in ("", "and")]
    if (not comparisons and not words) or len(words) > 1 or not set(words) <= set(_OUTCOMES):
        raise InputError(
            f"Cannot read the expectation {expect!r:.80}. Compare cost, return or steps with a number, as in "
            f'"cost<=0 return>1", and name at most one outcome: {", ".join(_OUTCOMES)}.'
        )
    return comparisons, words


def _check(policy: SharedPolicy, named: tuple[str, Run]) -> Checked:
    (name, case), started_s = named, time.monotonic()
    expect, steps = _terms(case.info[_KEY])
    scene = registry.build(case.spec)
    runner = start_branch(case, case.last_frame, "", scene)
    run, first = runner.run, len(runner.run.steps)
    run.name = name
    try:
        with at_place(name), policy.playing(scene) as agent:
            run.agent = agent.name
            for _ in itertools.islice(filter(None, take_turns(runner, agent)), steps):
                pass
    except AgentError as error:
        run.markers.append(Marker(run.last_frame, "agent_error", str(error), "bad"))
        return Checked(name, False, str(error), run, True, time.monotonic() - started_s)
    note_failure(scene, run)
    reward, cost, count = float(run.rewards[first:].sum()), float(run.costs[first:].sum()), len(run.steps) - first
    row = dataclasses.replace(Row.of(run), total_reward=reward, total_cost=cost, steps=count)
    comparisons, outcomes = _parsed(expect)
    passed = bool(select([row], "number", False, comparisons, {"outcome": outcomes[0]} if outcomes else {}))
    run.note = (
        f"Expected {expect} from frame {case.last_frame}. In {count} step{'s' * (count != 1)}: "
        f"cost {cost:g}, return {reward:.4g}, {run.outcome}."
    )
    return Checked(name, passed, run.note, run, seconds=time.monotonic() - started_s)
