"""A chart of results as plain data, which a renderer draws and a table lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class ChartPoint:
    """A mean of `count` values, with its 95% interval if it has one."""

    x: float
    y: float
    interval: tuple[float, float] | None = None
    count: int = 1


@dataclass(frozen=True)
class ChartLine:
    """Points in the order of x. Lines of one name share a colour and an entry in the legend.

    Attributes:
        name: For the legend and the table. A chart's only line may have none.
        remark: What the legend adds to the name, such as "3 seeds".
        is_faint: Whether it is background, as one of many participants is.
    """

    name: str
    points: tuple[ChartPoint, ...]
    remark: str = ""
    is_faint: bool = False

    @property
    def label(self) -> str:
        """Its text in the legend."""
        return f"{self.name} ({self.remark})" if self.remark else self.name


@dataclass(frozen=True)
class ChartPanel:
    """One quantity's plot. A percentage is drawn from 0 to 100."""

    y_label: str
    lines: tuple[ChartLine, ...]
    is_percentage: bool = False


@dataclass(frozen=True)
class Chart:
    """Panels above each other, which share their x axis and a legend.

    Attributes:
        x_scale: "symlog" is a log scale with room for 0.
        categories: If x is no number, the text that each whole x stands for.
        x_ticks: The values to mark, or none to let the renderer choose.
        is_measured_at_points: Whether each point is a result to mark, with a bar, and not part of a curve with a band.
        caption: What the lines and intervals are, in a sentence for the paper's caption.
    """

    x_label: str
    panels: tuple[ChartPanel, ...]
    x_scale: Literal["linear", "log", "symlog"] = "linear"
    categories: tuple[str, ...] = ()
    x_ticks: tuple[float, ...] = ()
    is_measured_at_points: bool = False
    title: str = ""
    caption: str = ""

    @property
    def lines(self) -> list[ChartLine]:
        """One line of each name, in the legend's order."""
        by_name: dict[str, ChartLine] = {}
        for panel in self.panels:
            for line in panel.lines:
                by_name.setdefault(line.name, line)
        return list(by_name.values())

    def rows(self) -> Iterator[tuple[object, ...]]:
        """The header of a table of all that is drawn, and then a row for each point."""
        yield ("series", "quantity", self.x_label, "mean", "low", "high", "n")
        for panel in self.panels:
            for line in panel.lines:
                for point in line.points:
                    x = int(point.x) if point.x == int(point.x) else point.x
                    place = self.categories[int(x)] if self.categories else x
                    yield (line.name, panel.y_label, place, point.y, *(point.interval or (None, None)), point.count)
