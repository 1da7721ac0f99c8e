"""What the failures of many runs have in common."""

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
from ..jobs import parallel_map
from .players import actor_at
from .whatif import is_evidence

NO_FAILURES = "No run failed, leaving aside any branches that are the evidence for an answer."

_FEW_RUNS = 12
_MIN_FAILURES = 3
_MIN_EXCESS = 0.1  # How much commoner among failures than overall a condition must be.
_MIN_DEVIATIONS = 2.0  # And by how many standard errors, so that chance seldom makes a pattern.


class Pattern(NamedTuple):
    """`count` out of `total`, in one agent's runs with these numbers. `overall` is a condition's share of moments."""

    text: str
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]
    total: int
    runs: list[int]
    overall: float | None = None
    agent: str = ""


class _RunPart(NamedTuple):
    """What a run's agent answers for: all from a frame on."""

    run: Run
    frame: int = 0


class _Counted(NamedTuple):
    """One run. `sums` holds a `_TraitCounts`'s for each condition, and `digest` is the same for identical runs."""

    digest: bytes
    kinds: tuple[str, ...]
    sums: dict[tuple[str, str, str], tuple[int, ...]]


@dataclass
class _TraitCounts:
    sums: list[int] = field(default_factory=lambda: [0] * 4)  # Failures with it, failures, moments with it, moments.
    runs: list[int] = field(default_factory=list)


class _Group:
    """The runs of one agent in one simulator. A run that is identical to another says nothing new, and is left out."""

    def __init__(self) -> None:
        self._digests, self._repeats = set[bytes](), 0
        self._kinds = collections.defaultdict[str, list[int]](list)
        self._tallies = collections.defaultdict[tuple[str, str, str], _TraitCounts](_TraitCounts)

    def add(self, number: int, counted: _Counted) -> None:
        if counted.digest in self._digests:
            self._repeats += 1
            return
        self._digests.add(counted.digest)
        for kind in counted.kinds:
            self._kinds[kind].append(number)
        for key, values in counted.sums.items():
            tally = self._tallies[key]
            tally.sums = [before + value for before, value in zip(tally.sums, values, strict=True)]
            if values[0]:
                tally.runs.append(number)

    def patterns(self) -> list[Pattern]:
        """The conditions that go with failures, the most telling first, then the kinds, the commonest first."""
        telling = []
        for (failures, moments, condition), tally in self._tallies.items():
            hits, total, overall = *tally.sums[:2], tally.sums[2] / max(tally.sums[3], 1)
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
        return found


def finding_patterns(runs: Iterable[Run], count: int) -> Work[list[Pattern]]:
    """The patterns of each agent in turn. Where there are several agents, each text starts with its agent's name.

    A branch counts under its own agent, for what happened after it forked. The evidence of `whatif` does not count.
    """
    groups = collections.defaultdict[tuple[str, str], _Group](_Group)
    counted: list[tuple[int, tuple[str, str]]] = []

    def parts() -> Iterator[_RunPart]:
        uids = set[str]()
        for number, run in enumerate(runs):
            for part in _parts(run, has_parent=run.parent_uid in uids):
                counted.append((number, (part.run.agent, run.spec.simulator)))
                yield part
            uids.add(run.uid)

    for index, result in enumerate(parallel_map(_counted, parts(), workers=1 if count <= _FEW_RUNS else None)):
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
    """The least that tells each pair of agent and simulator from the others."""
    if len(keys) == 1:
        return {keys[0]: ""}
    sharing = collections.Counter(map(short_agent_name, {agent for agent, _ in keys}))
    has_one_simulator, titles = len({simulator for _, simulator in keys}) == 1, {}
    for agent, simulator in keys:
        name = short_agent_name(agent) if sharing[short_agent_name(agent)] == 1 else agent
        titles[agent, simulator] = f"{name}: " if has_one_simulator else f"{name} in {simulator}: "
    return titles


def _parts(run: Run, *, has_parent: bool) -> list[_RunPart]:
    """Where a branch's parent is not there to count, its past counts too, under the agent that played it."""
    if is_evidence(run):
        return []
    frame = run.branch_frame or 0
    if not run.step_at(frame) or not (has_parent or len(run.turns) > 1):
        return [_RunPart(run)]
    own = [_RunPart(run, frame)] if frame < run.last_frame else []
    return own if has_parent else [_RunPart(run.branch(frame, actor_at(run, frame - 1))), *own]


def _counted(part: _RunPart) -> _Counted:
    run = part.run
    with registry.borrow_scene(run.spec) as scene:
        if not len(run.steps):
            return _Counted(_digest(run), (), {})
        fill_frames(scene, run)
        sums = {}
        if isinstance(scene, HasTraits):
            failures, moments, has_failed, conditions = scene.traits(run)
            first = part.frame if len(has_failed) == run.frame_count else run.step_at(part.frame)
            has_failed = has_failed[first:]
            for text, all_flags in conditions.items():
                flags = all_flags[first:]
                counts = flags[has_failed].sum(), has_failed.sum(), flags.sum(), len(flags)
                sums[failures, moments, text] = tuple(map(int, counts))
        return _Counted(_digest(run), _own_failures(scene, part), sums)


def _own_failures(scene: Scene, part: _RunPart) -> tuple[str, ...]:
    """A kind of failure that the past had already counts only if it begins again."""
    run, frame = part
    kinds = failures_of(scene, run)
    if not frame or not kinds or not isinstance(scene, Explains):
        return kinds
    if inherited := set(kinds).intersection(failures_of(scene, run.branch(frame, run.agent))):
        inherited -= {finding.kind for finding in scene.explain(run) if finding.frame > frame}
    return tuple(kind for kind in kinds if kind not in inherited)


def _digest(run: Run) -> bytes:
    """The seed is left out, since many seeds give one game where the scene and the agent draw nothing."""
    digest = hashlib.blake2b(run.spec.setup_json.encode(), digest_size=16)
    for array in (run.actions, *(run.frames[name] for name in sorted(run.frames))):
        digest.update(array.tobytes())
    return digest.digest()
