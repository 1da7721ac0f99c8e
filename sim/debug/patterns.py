"""What the failures of many runs have in common.

Each agent is counted apart, and identical runs count once. A branch counts under its own agent, for what happens after
it forks, unless it is the evidence of `whatif`.
"""

import collections
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .. import registry
from ..core.abilities import Explains
from ..core.address import short_agent_name
from ..core.experiments import HasTraits
from ..core.progress import Progress, Work
from ..core.run import Run
from ..core.runner import failures_of, fill_frames
from ..core.scene import Scene
from ..jobs import frugal_map
from .incidents.expectations import EXPECTED
from .incidents.failures import doubt_about_ending
from .players import actor_at
from .whatif import is_evidence

NO_FAILURES = "No run failed, leaving aside any branches that are the evidence for an answer."

_MIN_FAILURES = 3
_MIN_EXCESS = 0.1  # How much commoner among failures than overall a condition must be.
_MIN_DEVIATIONS = 2.0  # And by how many standard errors, so that chance seldom makes a pattern.


class Pattern(NamedTuple):
    """Something that failures have in common: it holds in `count` of `total`, in one agent's runs with these numbers.

    `overall` is the share of all moments at which its condition holds.
    """

    text: str
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]
    total: int
    runs: list[int]
    overall: float | None = None
    agent: str = ""


class _RunPart(NamedTuple):
    """The part of a run that its agent answers for: all from a frame on."""

    run: Run
    frame: int = 0


class _Sums(NamedTuple):
    """How often one condition held: at how many of the failures, and at how many of all moments."""

    failures_with_it: int = 0
    failures: int = 0
    moments_with_it: int = 0
    moments: int = 0


class _Counted(NamedTuple):
    """What was counted in one run: its kinds of failure, and `_Sums` by the words for each condition.

    `digest` is the same for identical runs. `doubt` says why it is not known whether its ending is a failure.
    """

    digest: bytes
    kinds: tuple[str, ...]
    sums: dict[tuple[str, str, str], _Sums]
    doubt: str = ""


@dataclass
class _TraitCounts:
    """One condition's sums over many runs, and the numbers of the runs that failed while it held."""

    sums: _Sums = field(default_factory=_Sums)
    runs: list[int] = field(default_factory=list)


class _Group:
    """The counts over the runs of one agent in one simulator. A run that is identical to another is left out."""

    def __init__(self) -> None:
        """Starts with no runs."""
        self._digests, self._repeats = set[bytes](), 0
        self._kinds = collections.defaultdict[str, list[int]](list)
        self._doubts = collections.defaultdict[str, list[int]](list)
        self._tallies = collections.defaultdict[tuple[str, str, str], _TraitCounts](_TraitCounts)

    def add(self, number: int, counted: _Counted) -> None:
        """Adds the counts of the run with this number, unless an identical run is there already."""
        if counted.digest in self._digests:
            self._repeats += 1
            return
        self._digests.add(counted.digest)
        for kind in counted.kinds:
            self._kinds[kind].append(number)
        if counted.doubt:
            self._doubts[counted.doubt].append(number)
        for key, values in counted.sums.items():
            tally = self._tallies[key]
            tally.sums = _Sums(*(before + value for before, value in zip(tally.sums, values, strict=True)))
            if values.failures_with_it:
                tally.runs.append(number)

    def patterns(self) -> list[Pattern]:
        """Lists the conditions that go with failures, the most telling first, then the kinds, the commonest first."""
        telling = []
        for (failures, moments, condition), tally in self._tallies.items():
            hits, total = tally.sums.failures_with_it, tally.sums.failures
            overall = tally.sums.moments_with_it / max(tally.sums.moments, 1)
            if total < _MIN_FAILURES:
                continue
            excess, error = hits / total - overall, (overall * (1 - overall) / total) ** 0.5
            if excess >= max(_MIN_EXCESS, _MIN_DEVIATIONS * error):
                text = f"In {hits:,} of {total:,} {failures} {condition}, against {overall:.0%} {moments} overall."
                telling.append((excess, Pattern(text, hits, total, tally.runs, overall)))
        found, total = [pattern for _, pattern in sorted(telling, key=lambda pair: -pair[0])], len(self._digests)
        repeats = f", not counting {self._repeats:,} identical to another" if self._repeats else ""
        for kind, numbers in sorted(self._kinds.items(), key=lambda pair: -len(pair[1])):
            text = f"{len(numbers):,} of {total:,} runs failed by {kind}{repeats}."
            found.append(Pattern(text, len(numbers), total, numbers))
        for doubt, numbers in self._doubts.items():
            text = f"{len(numbers):,} of {total:,} runs may have failed{repeats}. {doubt}"
            found.append(Pattern(text, len(numbers), total, numbers))
        return found


def finding_patterns(runs: Iterable[Run], count: int) -> Work[list[Pattern]]:
    """Finds what the failures of `count` runs have in common, for each agent in turn.

    Where there are several agents, each text starts with its agent's name. A branch counts under its own agent, for
    what happened after it forked. The evidence of `whatif` does not count.
    """
    groups = collections.defaultdict[tuple[str, str], _Group](_Group)
    counted: list[tuple[int, tuple[str, str]]] = []

    def parts() -> Iterator[_RunPart]:
        """Yields the parts of the runs to count, and notes each one's run and group as it goes."""
        uids = set[str]()
        for number, run in enumerate(runs):
            for part in _parts(run, has_parent=run.parent_uid in uids):
                counted.append((number, (part.run.agent, run.spec.simulator)))
                yield part
            uids.add(run.uid)

    for index, result in enumerate(frugal_map(_count_part, parts(), count)):
        number, key = counted[index]
        groups[key].add(number, result)
        yield Progress(number + 1, count)
    titles = _titles(list(groups))
    return [
        pattern._replace(text=titles[key] + pattern.text, agent=key[0])
        for key, group in groups.items()
        for pattern in group.patterns()
    ]


def _titles(keys: list[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Gives each pair of agent and simulator the shortest opening for its sentences that tells it from the others."""
    if len(keys) == 1:
        return {keys[0]: ""}
    sharing = collections.Counter(map(short_agent_name, {agent for agent, _ in keys}))
    has_one_simulator, titles = len({simulator for _, simulator in keys}) == 1, {}
    for agent, simulator in keys:
        name = short_agent_name(agent) if sharing[short_agent_name(agent)] == 1 else agent
        titles[agent, simulator] = f"{name}: " if has_one_simulator else f"{name} in {simulator}: "
    return titles


def _parts(run: Run, *, has_parent: bool) -> list[_RunPart]:
    """Splits a run into the parts to count. If a branch's parent is not counted, its past is, under who played it."""
    if is_evidence(run):
        return []
    frame = run.branch_frame or 0
    if not run.step_at(frame) or not (has_parent or len(run.turns) > 1):
        return [_RunPart(run)]
    own = [_RunPart(run, frame)] if frame < run.last_frame else []
    return own if has_parent else [_RunPart(run.branch(frame, actor_at(run, frame - 1))), *own]


def _count_part(part: _RunPart) -> _Counted:
    """Counts one part of a run: its kinds of failure, and how often each of its scene's conditions held."""
    run = part.run
    if not len(run.steps):
        return _Counted(_digest(run), (), {})
    with registry.borrow_scene(run.spec) as scene:
        fill_frames(scene, run)
        sums = {}
        if isinstance(scene, HasTraits):
            failures, moments, has_failed, conditions = scene.traits(run)
            first = part.frame if len(has_failed) == run.frame_count else run.step_at(part.frame)
            has_failed = has_failed[first:]
            for text, all_flags in conditions.items():
                flags = all_flags[first:]
                counts = flags[has_failed].sum(), has_failed.sum(), flags.sum(), len(flags)
                sums[failures, moments, text] = _Sums(*map(int, counts))
        doubt = "" if EXPECTED in run.info else doubt_about_ending(scene, run)
        return _Counted(_digest(run), _own_failures(scene, part), sums, doubt)


def _own_failures(scene: Scene, part: _RunPart) -> tuple[str, ...]:
    """Lists the kinds of failure that a part answers for. One that its past had counts only if it begins again."""
    run, frame = part
    kinds = run.failures if EXPECTED in run.info else failures_of(scene, run)
    if not frame or not kinds or not isinstance(scene, Explains):
        return kinds
    if inherited := set(kinds).intersection(failures_of(scene, run.branch(frame, run.agent))):
        inherited -= {finding.kind for finding in scene.explain(run) if finding.frame > frame}
    return tuple(kind for kind in kinds if kind not in inherited)


def _digest(run: Run) -> bytes:
    """Hashes a run's setup, actions and frames. The seed is left out, since many seeds may give one game."""
    digest = hashlib.blake2b(run.spec.setup_json.encode(), digest_size=16)
    for array in (run.actions, *(run.frames[name] for name in sorted(run.frames))):
        digest.update(array.tobytes())
    return digest.digest()
