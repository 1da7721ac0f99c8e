"""What the failures of many runs have in common."""

import collections
import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .. import registry
from ..core.abilities import Explains
from ..core.experiments import HasTraits
from ..core.progress import Progress, Work
from ..core.run import Run
from ..core.runner import fill_frames
from ..jobs import parallel_map

_FEW_RUNS = 12
_MIN_FAILURES = 3
_MIN_EXCESS = 0.1  # How much commoner among failures than overall a condition must be.
_MIN_DEVIATIONS = 2.0  # And by how many standard errors, so that chance seldom makes a pattern.

_scene_for = functools.lru_cache(maxsize=4)(registry.build)


class Pattern(NamedTuple):
    """`count` out of `total`, in the runs with these numbers. `overall` is a condition's share of all moments."""

    text: str
    count: int  # pyright: ignore[reportIncompatibleMethodOverride]
    total: int
    runs: list[int]
    overall: float | None = None


@dataclass
class _Tally:
    sums: list[int] = field(default_factory=lambda: [0] * 4)  # Failures with it, failures, moments with it, moments.
    runs: list[int] = field(default_factory=list)


def finding_patterns(runs: Iterable[Run], count: int) -> Work[list[Pattern]]:
    """The conditions that go with failures, the most telling first, then the kinds of failure, the commonest first.

    A branch repeats its parent's past, so it is left out where the parent comes before it.
    """
    kinds, tallies = (
        collections.defaultdict[str, list[int]](list),
        collections.defaultdict[tuple[str, ...], _Tally](_Tally),
    )
    counted: list[int] = []

    def independent() -> Iterator[Run]:
        uids = set[str]()
        for number, run in enumerate(runs):
            uids.add(run.uid)
            if run.parent_uid not in uids:
                counted.append(number)
                yield run

    results = parallel_map(_counted, independent(), workers=1 if count <= _FEW_RUNS else None)
    for index, (kind, sums) in enumerate(results):
        number = counted[index]
        kinds[kind].append(number)
        for key, values in sums.items():
            tally = tallies[key]
            tally.sums = [before + value for before, value in zip(tally.sums, values, strict=True)]
            tally.runs += [number] * (values[0] > 0)
        yield Progress(number + 1, count)
    found = [
        Pattern(f"{len(numbers):,} of {len(counted):,} runs failed by {kind}.", len(numbers), len(counted), numbers)
        for kind, numbers in sorted(kinds.items(), key=lambda pair: -len(pair[1]))
        if kind
    ]
    telling = []
    for (failures, moments, condition), tally in tallies.items():
        hits, total, overall = *tally.sums[:2], tally.sums[2] / max(tally.sums[3], 1)
        if total < _MIN_FAILURES:
            continue
        if (excess := hits / total - overall) >= max(
            _MIN_EXCESS, _MIN_DEVIATIONS * (overall * (1 - overall) / total) ** 0.5
        ):
            text = f"In {hits:,} of {total:,} {failures} {condition}, against {overall:.0%} {moments} overall."
            telling.append((excess, Pattern(text, hits, total, tally.runs, overall)))
    return [pattern for _, pattern in sorted(telling, key=lambda pair: -pair[0])] + found


def _counted(run: Run) -> tuple[str, dict[tuple[str, ...], tuple[int, ...]]]:
    scene = _scene_for(run.spec)
    if not len(run.steps):
        return "", {}
    fill_frames(scene, run)
    kind = scene.failure(run) if isinstance(scene, Explains) else ""
    if not isinstance(scene, HasTraits):
        return kind, {}
    failures, moments, has_failed, conditions = scene.traits(run)
    return kind, {
        (failures, moments, text): (int(flags[has_failed].sum()), int(has_failed.sum()), int(flags.sum()), len(flags))
        for text, flags in conditions.items()
    }
