"""Cases: a situation from a run, with what should hold over the steps that follow, to try new agents on.

A case is a run that stops at the situation. Its `info["case"]` holds `version`, `expect` and `steps`. Like any
branch, it carries its episode's time limit.
"""

import contextlib
import functools
import itertools
import os
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .. import registry
from ..core.address import check_number
from ..core.errors import InputError, at_place
from ..core.experiments import CaseTerms
from ..core.progress import Progress, Work, finish
from ..core.run import Run
from ..core.runner import note_failure
from ..core.scene import Scene
from ..core.sharing.cleaner import for_sharing
from ..core.system.files import read_error
from ..core.system.trust import trusting
from ..core.text.plurals import counted
from ..jobs.cluster import open_mapper
from ..policies.contract import AgentError
from ..policies.copies import PlayFiles
from ..policies.playing import take_turns
from ..recordings.file import schema
from ..recordings.recording import Recording
from .branching import check_branchable, start_branch
from .incidents.expectations import Expectation
from .incidents.failures import KnowsFailure, Totals
from .workers import SharedPolicy, release

VERSION = 2  # From 2 on, a case ends at its time limit.
_KEY = "case"
_MOST_STILL_STEPS = 1000  # An add-on's episode may never end.
_LEAST_PROGRESS = 0.1  # In return, beyond what standing still earns.
_SHARE_OF_PROGRESS = 0.25  # Of the run's own. A way around a hazard gains less than the way through it.


class StoredCase(NamedTuple):
    """Where a case is stored, with the name to show for it and its scene's address."""

    name: str
    address: str
    path: Path
    uid: str


@dataclass(frozen=True)
class Checked:
    """How an agent did on one case.

    Attributes:
        name: The case's file, with its run's number if the file has several.
        text: What was expected and what happened, or why the agent failed.
        run: The case as the agent played it.
        labels: How the agent played otherwise than it was trained.
    """

    name: str
    passed: bool
    text: str
    run: Run
    is_agent_error: bool = False
    seconds: float = 0.0
    labels: tuple[str, ...] = ()


def keep(run: Run, frame: int, expect: str, steps: int | None = None, *, trust: bool = False) -> Run:
    """Makes a case of a run's situation at a frame, to be saved with `write_recording`.

    People commit cases, so it holds no folder and no secret.

    Args:
        expect: What should hold over the steps that follow, as `--expect` takes it: "cost<=0".
        steps: How many steps follow, or None for the rest of the episode.
        trust: Whether to run the code that the run's environment needs, if that is not one of Gymnasium's own.
    """
    check_branchable(run)
    expectation = Expectation.parse(expect)
    steps = None if steps is None else check_number("--steps", steps, 1, 10**9, whole=True)
    with trusting(trust):
        scene = registry.build(run.spec)
        case = start_branch(run, frame, run.agent, scene).run
    expectation.check_fits(scene, run)
    if case.is_finished:
        raise InputError(f"The run ends at frame {frame}, so no step follows. Choose an earlier frame.")
    case.parent_uid = case.branch_frame = None
    case.name = f"Case: {expect.strip()}" + (f" for {steps} steps" if steps else "")
    case.info[_KEY] = {"version": VERSION, "expect": expect.strip(), "steps": steps}
    return for_sharing(case)


def offered(scene: Scene, run: Run, terms: CaseTerms) -> CaseTerms:
    """Returns terms that an agent cannot meet by standing still: `terms`, with a least return if they need one.

    This moves the scene's live state.
    """
    info, expectation = scene.describe(), Expectation.parse(terms.expect)
    nothing = np.zeros(info.action_space.shape or (), info.action_space.dtype)
    if info.is_puzzle or not info.action_space.contains(nothing):  # There is no way to do nothing.
        return terms
    runner = start_branch(run, terms.frame, "", scene)
    still, first = runner.run, len(runner.run.steps)
    if still.is_finished:
        return terms
    while not still.is_finished and len(still.steps) - first < (terms.steps or _MOST_STILL_STEPS):
        runner.step(nothing)
    # An agent that brakes, or holds still in another way, earns nothing and may be spared the cost of coasting on.
    coasting = Totals.of(still, slice(first, None))
    most = max(coasting.reward, 0.0)
    if not expectation.totals_hold(Totals(cost=0.0, reward=most + _LEAST_PROGRESS / 2, steps=coasting.steps)):
        return terms
    with contextlib.suppress(InputError):  # Standing still may end in a way that the scene cannot judge.
        if expectation.without_totals().failures(scene, still, first):
            return terms
    own = float(run.rewards[first:][: terms.steps].sum())
    least = most + max(_LEAST_PROGRESS, _SHARE_OF_PROGRESS * (own - most))
    if isinstance(scene, KnowsFailure) and own <= least:  # Nothing shows that such a return can be earned there.
        return terms
    return terms._replace(expect=f"{without_least_return(terms.expect)} return>{least:.2f}".strip())


def without_least_return(expect: str) -> str:
    """Returns an expectation without any term that asks for a least return, such as "return>1"."""
    return re.sub(r"return *>=? *[-0-9.]+", "", expect).strip(" ,")


def check(path: str | os.PathLike[str], agent: Any, *, trust: bool = False) -> list[Checked]:
    """Plays every case of a file, or of the files in a folder and its subfolders, with an agent.

    Args:
        agent: A name as `--agent` takes it, a callable or a class.
        trust: Whether to run the code that a case's environment needs, if that is not one of Gymnasium's own.
    """
    with trusting(trust):
        return finish(checking(Path(path), agent))


def checking(path: Path, agent: Any) -> Work[list[Checked]]:
    """Does `check` as work for a job. Each `Progress.partial` is one result."""
    return (yield from playing(find_cases(path), agent))


def playing(cases: Sequence[StoredCase], agent: Any, scheduler: str | None = None) -> Work[list[Checked]]:
    """Plays the cases in order. Each `Progress.partial` is one result."""
    results = []
    files = (PlayFiles(agent, _load_case(case)[1].spec) for case in {case.address: case for case in cases}.values())
    with open_mapper(scheduler, files=files) as mapper, contextlib.ExitStack() as stack:
        stack.callback(release)
        for result in mapper(functools.partial(_play_case, SharedPolicy(agent)), map(_load_case, cases)):
            results.append(result)
            yield Progress(len(results), len(cases), result.name, result)
    return results


def find_cases(path: Path) -> list[StoredCase]:
    """Lists the cases of a file or a folder. It refuses a damaged one, so that this shows before any is played."""
    cases = []
    for file in recordings_at(path):
        with Recording.open(file) as recording:
            found = [each for each in map(recording.summary, range(len(recording))) if _KEY in each.info]
        for summary in found:
            with at_place(file, f"run {summary.number}"):
                _read_terms(summary.info[_KEY])
            name = file.relative_to(path).as_posix() if path.is_dir() else file.name
            if len(found) > 1:
                name += f", run {summary.number}"
            cases.append(StoredCase(name, summary.scene, file, summary.uid))
    if not cases:
        raise InputError(f"{path} holds no case. Make one with `playhead keep`.")
    return cases


def is_case(info: Mapping[str, Any]) -> bool:
    """Returns whether a run with this info is a case. A damaged or newer one is refused."""
    if _KEY in info:
        _read_terms(info[_KEY])
    return _KEY in info


def recordings_at(path: Path) -> list[Path]:
    """Lists a file, or the recordings in a folder and below it."""
    return sorted(_recordings_under(path, set())) if path.is_dir() else [path]


def _recordings_under(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Yields the recordings in a folder and below it, whatever they are called, and through links.

    A file that only has a recording's ending comes too, to be refused. `seen` gathers the folders visited.
    """
    seen.add(folder.resolve())
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise read_error(folder, error) from error
    for path in paths:
        is_hidden = path.name.startswith(".")
        if path.is_dir():
            if path.resolve() not in seen:
                yield from _recordings_under(path, seen)
        elif is_hidden and ".part" in path.name:
            continue  # Still being written.
        elif schema.is_recording(path) or (path.suffix.lower() == schema.SUFFIX and not is_hidden):
            yield path


def _load_case(case: StoredCase) -> tuple[str, Run]:
    """Reads a stored case from its file, and returns its name and its run."""
    with Recording.open(case.path) as recording:
        if (number := recording.index_of(case.uid)) is None:
            raise InputError(f"{case.path} has changed during the check. Check again.")
        return case.name, recording.load(number)


def _read_terms(stored: Any) -> tuple[Expectation, int | None]:
    """Reads a case's expectation and number of steps from its stored info. A damaged or newer one is refused."""
    if (
        not isinstance(stored, dict)
        or not isinstance(stored.get("expect"), str)
        or type(stored.get("version")) is not int
    ):
        raise InputError("The case is damaged. Make it again with `playhead keep`.")
    if stored["version"] > VERSION:
        raise InputError(f"The case has version {stored['version']}; this Playhead reads up to {VERSION}. Update it.")
    expectation, steps = Expectation.parse(stored["expect"]), stored.get("steps")
    return expectation, None if steps is None else check_number("Its steps", steps, 1, 10**9, whole=True)


def _play_case(policy: SharedPolicy, named: tuple[str, Run]) -> Checked:
    """Has a policy play on from the end of a named case, and judges that by the case's expectation."""
    (name, case), started_s = named, time.monotonic()
    expectation, steps = _read_terms(case.info[_KEY])
    scene = registry.build(case.spec)
    runner = start_branch(case, case.last_frame, "", scene)
    run, first = runner.run, len(runner.run.steps)
    run.name, labels = name, ()
    try:
        with at_place(name), policy.playing(scene) as agent:
            run.agent, labels = agent.name, agent.labels
            for _ in itertools.islice(filter(None, take_turns(runner, agent)), steps):
                pass
    except AgentError as error:
        error.run = run  # It has none if the agent failed before its first turn.
        error.marked_run()
        seconds = time.monotonic() - started_s
        return Checked(name, False, str(error), run, is_agent_error=True, seconds=seconds, labels=labels)
    note_failure(scene, run)
    totals = Totals.of(run, slice(first, None))
    with at_place(name):
        others = expectation.without_totals().failures(scene, run, first)
    run.note = (
        f"Expected {expectation.text} from frame {case.last_frame}. In {counted(totals.steps, 'step')}: "
        f"cost {totals.cost:g}, return {totals.reward:.4g}, {run.outcome}."
    )
    # The sentence above shows a wrong outcome, but not a lane or a failure that the scene names.
    if unshown := [each for each in others if each.expect != expectation.outcome]:
        run.note += f" {unshown[0].text}"
    has_passed = expectation.totals_hold(totals) and not others
    return Checked(name, has_passed, run.note, run, seconds=time.monotonic() - started_s, labels=labels)
