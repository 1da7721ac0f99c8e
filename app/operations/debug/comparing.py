"""Finding the first frame at which two runs of a file differ."""

from dataclasses import dataclass
from typing import Annotated

from ....sim import debug
from ....sim.core.abilities import Difference
from ....sim.core.progress import Work
from ....sim.core.run import Outcome
from ..calling import Address, InputPath, operation
from ..encoding import Key, Mark
from ..opening import load_run, open_runs


@dataclass(frozen=True, kw_only=True)
class DiffRequest:
    """Which two runs to compare.

    Attributes:
        file: Holds both.
        first, second: Their numbers, from 0.
        scene: The scene, for a file that names none.
    """

    file: InputPath
    first: int
    second: int
    scene: Address = ""


@dataclass(frozen=True, kw_only=True)
class FirstDifference:
    """Where two runs, or a run and its replay, first part. Every field is None if they never do.

    Attributes:
        quantity: The name of what differs there.
        size: By how much it differs.
    """

    frame: Annotated[int | None, Key("first_difference")] = None
    quantity: str | None = None
    size: float | None = None

    @classmethod
    def of(cls, difference: Difference | None) -> "FirstDifference":
        """Makes the record of what a comparison found."""
        if difference is None:
            return cls()
        return cls(frame=difference.frame, quantity=difference.quantity, size=difference.size)


@dataclass(frozen=True, kw_only=True)
class DiffResult:
    """How two runs differ. Each pair holds the first run's value, then the second's.

    Attributes:
        text: The difference in a sentence.
    """

    difference: Annotated[FirstDifference, Mark.INLINE]
    runs: tuple[int, int]
    frames: tuple[int, int]
    returns: Annotated[tuple[float, float], Key("return")]
    costs: Annotated[tuple[float, float], Key("cost")]
    outcomes: Annotated[tuple[Outcome | None, Outcome | None], Key("outcome")]
    text: Annotated[str, Mark.HIDDEN]


@operation
def diff(request: DiffRequest) -> Work[DiffResult]:
    """Finds the first frame at which two runs differ, and gives the totals of both."""
    with (yield from open_runs(request.file, request.scene)) as recording:
        first, second = load_run(recording, request.first), load_run(recording, request.second)
    difference = debug.first_difference(first, second)
    if difference is None:
        text = f"Runs {request.first} and {request.second} are identical."
    else:
        text = debug.describe_difference(difference)
    return DiffResult(
        difference=FirstDifference.of(difference),
        runs=(request.first, request.second),
        frames=(first.frame_count, second.frame_count),
        returns=(first.total_reward, second.total_reward),
        costs=(first.total_cost, second.total_cost),
        outcomes=(first.outcome, second.outcome),
        text=text,
    )
