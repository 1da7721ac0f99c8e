"""Counts, as a sentence gives them."""


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 run" or "2,000 runs". The noun's plural must end in a plain s."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
