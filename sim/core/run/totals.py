"""A run's return, as people read it."""

from collections.abc import Collection

from .names import NO_REWARDS


def return_text(total_reward: float, labels: Collection[str], *, digits: int = 4) -> str:
    """A return to some significant digits, a large one in full, or "unknown" where the run's file has no rewards."""
    if NO_REWARDS in labels:
        return "unknown"
    text = f"{total_reward:.{digits}g}"
    return f"{total_reward:,.0f}" if "e+0" in text else text
