"""What a diagnosis finds out about a policy, as plain data that can be pickled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..core.run import Run


class PlotSeries(NamedTuple):
    """One named set of points in a plot, drawn as dots, joined by a line, or as upright marks at each `x`."""

    name: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    style: Literal["dots", "line", "marks"] = "dots"


class FindingPlot(NamedTuple):
    """The numbers behind a finding. With `has_diagonal`, points on the line y = x mean that nothing is amiss."""

    x_name: str
    y_name: str
    series: tuple[PlotSeries, ...]
    has_diagonal: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class PolicyFinding:
    """One fact about a policy that holds over many episodes.

    Attributes:
        kind: Such as "ignores", "fragile_to" or "chatters".
        subject: What it is about, such as a part of the observation, "memory", "delay" or an action's name.
        text: The finding in a plain sentence or two, with its size and interval.
        effect, interval: Its size, and the 95% interval of that.
        measure: What `effect` counts, such as "return", "cost" or "share of steps".
        advice: What one might try next, in a sentence, or "".
        is_fault: False for a fact that is also true of sound policies, such as that it relies on seeing its goal.
        weight: How much it matters, from 0 to 1. Faults come before other facts, and each by weight.
        runs: A few runs that show it, the clearest first. They include those of `pair`.
        pair: The run to watch and the one to show as its ghost, where two runs show it best.
        frame: The frame of the first run from which to watch.
    """

    kind: str
    subject: str
    text: str
    effect: float
    interval: tuple[float, float]
    measure: str
    advice: str = ""
    is_fault: bool = True
    weight: float = 0.5
    runs: tuple[Run, ...] = ()
    pair: tuple[Run, Run] | None = None
    frame: int = 0
    plot: FindingPlot | None = None


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    """All that is known about a policy so far.

    Attributes:
        address, agent: The scene and who played it.
        summary: How the policy plays when nothing is changed, in a sentence.
        findings: The weightiest first.
        notes: What could not be tested or settled, and any warning about the policy, a sentence each.
        episodes: How many were played.
    """

    address: str
    agent: str
    summary: str = ""
    findings: tuple[PolicyFinding, ...] = ()
    notes: tuple[str, ...] = ()
    episodes: int = 0

    @property
    def faults(self) -> tuple[PolicyFinding, ...]:
        """The findings that call for a change."""
        return tuple(finding for finding in self.findings if finding.is_fault)

    @property
    def runs(self) -> list[Run]:
        """Every run that a finding names, once each, in the order of the findings."""
        return list(dict.fromkeys(run for finding in self.findings for run in finding.runs))

    @property
    def run_numbers(self) -> Mapping[Run, int]:
        """The number of each run in a recording that holds `runs`."""
        return {run: number for number, run in enumerate(self.runs)}
