"""What a chart is asked for with, and what is answered. Pictures of runs load this, and not what draws charts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ....sim.core.drawing.print_sizes import ONE_COLUMN, PrintSize
from ....sim.core.learning import Curve
from ....sim.exchange.training.folder import Training
from ..calling import InputPath, OutputPath
from ..encoding import Mark

PICTURE_SUFFIXES = (".pdf", ".svg", ".png")
TABLE_SUFFIX = ".csv"


@dataclass(frozen=True)
class Results:
    """What one file or folder holds to be drawn: a training's logs, and any other curves."""

    path: Path
    curves: Sequence[Curve]
    training: Training = Training()  # noqa: RUF009 (it is frozen)


@dataclass(frozen=True, kw_only=True)
class ChartRequest:
    """What to make a figure of.

    Attributes:
        sources: Files of scores, or training folders and logs.
        output: A .pdf, .svg or .png, or a .csv for the numbers.
        labels: A name for each agent, training or method, in order. Those of one name are seeds of one method.
        quantities: What to draw, a panel each: "return", "cost" or a logged curve's name. By default the first two.
        size: On paper. By default, one column of a paper.
        force: Whether to replace an output that Playhead did not write.
        at_hand: What the sources hold, if that has been read already.
    """

    sources: tuple[InputPath, ...]
    output: OutputPath
    labels: tuple[str, ...] = ()
    quantities: tuple[str, ...] = ()
    title: str = ""
    size: PrintSize = ONE_COLUMN
    is_transparent: bool = False
    force: bool = False
    at_hand: Annotated[tuple[Results, ...], Mark.HIDDEN] = ()


@dataclass(frozen=True, kw_only=True)
class DrawnChart:
    """What was written.

    Attributes:
        summary: Its size in words, as in "3.25 x 2.21 inches" or "8 rows".
        caption: What its lines and intervals are, or "" if they are simply what was logged.
    """

    output: Path
    summary: str
    caption: str
