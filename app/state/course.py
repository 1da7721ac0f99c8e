"""The puzzles as a course: stars, what to play next, and the puzzle of the day."""

import datetime
import hashlib
from collections.abc import Iterable, Sequence

from ...sim.core.simulator import SceneEntry
from .scores import GameResult, Scores

MOST_ATTEMPTS = {3: 2, 2: 5}  # For each number of stars. Any other solution earns one.
SILVER, GOLD = 1, 2
SMALLEST, QUICKEST = "smallest ball", "quickest solve"


def stars(results: Iterable[GameResult]) -> int:
    """For the first solution. With help it earns one star."""
    attempts = (result for result in results if result.run_uid or result.is_solved)
    for number, result in enumerate(attempts, 1):
        if result.is_solved:
            return next(
                (count for count, most in MOST_ATTEMPTS.items() if number <= most and not result.is_assisted), 1
            )
    return 0


def medal_challenge(title: str, address: str) -> str:
    """The name under which a puzzle's medal is kept among the results. Its score is `GOLD` or `SILVER`."""
    return f"Medal, {title}: {address}"


def medals(scores: Scores, address: str) -> dict[str, int]:
    """For each medal's title, the best that the player has won on a puzzle: `GOLD`, `SILVER` or 0."""
    return {
        title: int(max((result.score for result in scores.results(medal_challenge(title, address))), default=0))
        for title in (SMALLEST, QUICKEST)
    }


def families(entries: Iterable[SceneEntry]) -> list[list[SceneEntry]]:
    """The variants of each idea, in order."""
    found: dict[str, list[SceneEntry]] = {}
    for entry in entries:
        found.setdefault(entry.family or entry.address, []).append(entry)
    return list(found.values())


def first_unsolved(family: Sequence[SceneEntry], scores: Scores) -> SceneEntry:
    return next((entry for entry in family if not scores.is_solved(entry.address)), family[0])


def up_next(entries: Iterable[SceneEntry], scores: Scores) -> SceneEntry:
    """Every idea comes once before any comes again."""
    least_solved = min(
        families(entries), key=lambda family: sum(scores.is_solved(e.address) for e in family) / len(family)
    )
    return first_unsolved(least_solved, scores)


def of_the_day(entries: Iterable[SceneEntry], day: datetime.date) -> SceneEntry:
    """The same for everyone, whatever the order of `entries`."""
    return min(entries, key=lambda entry: hashlib.sha256(f"{day} {entry.address}".encode()).digest())
