"""Checking that the runs of a file still replay as they were recorded."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from ....sim import debug, registry
from ....sim.core.progress import Work
from ....sim.core.run import Run
from ..calling import Address, InputPath, operation
from ..encoding import Mark
from ..opening import open_runs
from .comparing import FirstDifference
from .each_run import chosen_numbers, examining


@dataclass(frozen=True, kw_only=True)
class VerifyRequest:
    """Which runs to simulate again.

    Attributes:
        file: Holds them.
        run: The number of the only one, from 0, or None for all.
        scene: The scene, for a file that names none.
    """

    file: InputPath
    run: int | None = None
    scene: Address = ""


@dataclass(frozen=True, kw_only=True)
class VerifiedRun:
    """How one run's replay went.

    Attributes:
        ok: Whether it matches, or None if it cannot be checked.
        method: "exact" for bit for bit, "states" for a step at a time within a tolerance, or "none".
        text: The result in a sentence or two.
        recorded_versions, current_versions: The libraries that made the run, and those that replayed it.
        out_of: How many runs the request verifies.
    """

    run: int
    ok: bool | None
    method: str
    text: str
    difference: Annotated[FirstDifference, Mark.INLINE]
    recorded_versions: Mapping[str, str]
    current_versions: Mapping[str, str]
    out_of: Annotated[int, Mark.HIDDEN]

    @property
    def differs(self) -> bool:
        """Whether the replay parts from the run."""
        return self.difference.frame is not None


@dataclass(frozen=True, kw_only=True)
class VerifyResult:
    """How many runs match their replays, differ from them and cannot be checked, and each run's own result."""

    matching: int
    differing: int
    unchecked: int
    runs: tuple[VerifiedRun, ...]


@operation
def verify(request: VerifyRequest) -> Work[VerifyResult]:
    """Simulates runs again, and names the first frame that differs. Each early result is a `VerifiedRun`."""
    with (yield from open_runs(request.file, request.scene)) as recording:
        numbers = chosen_numbers(recording, request.run)
        runs = yield from examining(recording, numbers, _verify_run, functools.partial(_describe, out_of=len(numbers)))
    return VerifyResult(
        matching=sum(each.ok is True for each in runs),
        differing=sum(each.differs for each in runs),
        unchecked=sum(each.ok is None for each in runs),
        runs=runs,
    )


def _verify_run(run: Run) -> debug.Verification:
    with registry.borrow_scene(run.spec) as scene:
        return debug.verify(run, scene=scene)


def _describe(number: int, found: debug.Verification, *, out_of: int) -> VerifiedRun:
    return VerifiedRun(
        run=number,
        ok=None if found.method == "none" else found.matches,
        method=found.method,
        text=found.text,
        difference=FirstDifference.of(found.difference),
        recorded_versions=found.recorded_versions,
        current_versions=found.current_versions,
        out_of=out_of,
    )
