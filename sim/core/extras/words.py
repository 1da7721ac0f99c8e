"""Text extras. A run keeps each as an array of one string, so that every format stores it like any other extra."""

import bisect
from typing import NamedTuple

from ..columns import Arrays
from ..run import Run


class Saying(NamedTuple):
    """One text that an agent reported at a step, under the name of its extra."""

    name: str
    step: int
    text: str


def texts_in(extras: Arrays) -> dict[str, str]:
    """The texts among a step's extras. NUL and lone surrogates, which no font or text file takes, are replaced."""
    return {
        name: "\n".join(array.ravel().tolist()).replace("\0", "\ufffd").encode(errors="replace").decode()
        for name, array in extras.items()
        if array.dtype.kind == "U"
    }


def vocabulary(run: Run) -> str:
    """Each word of a run's texts once, for searching."""
    texts = {text: None for extras in run.extras.values() for text in texts_in(extras).values()}
    return " ".join(dict.fromkeys(word for text in texts for word in text.casefold().split()))


class Transcript:
    """What an agent said through a run, by the extra's name."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.sayings: dict[str, list[Saying]] = {}
        for step in sorted(run.extras):
            for name, text in texts_in(run.extras[step]).items():
                self.sayings.setdefault(name, []).append(Saying(name, step, text))

    def at(self, frame: int) -> list[Saying]:
        """The latest saying of each name, up to the step that starts at `frame` or is under way there."""
        step = self._run.step_at(frame)
        counts = ((said, bisect.bisect_right(said, step, key=lambda each: each.step)) for said in self.sayings.values())
        return [said[count - 1] for said, count in counts if count]
