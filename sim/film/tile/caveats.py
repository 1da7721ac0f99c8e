"""What a viewer must be told about a tile's runs, so as not to be misled."""

from collections.abc import Sequence

from ...core.run import AGENT_CAVEAT, Run
from ...core.scene import Scene
from ...core.sharing.cleaner import Cleaner
from ..crowd.base import Crowd
from ..crowd.ghosts import layout_caveat


def caveats_of(scene: Scene, run: Run, ghost: tuple[Scene, Run] | None, crowd: Crowd | None) -> str:
    """Says how the agents played otherwise than they were trained, and whether ghosts had another layout."""
    runs, layouts = {"Agent": [run]}, ""
    if crowd:
        runs, layouts = crowd.runs_by_group, crowd.caveat
    if ghost:
        runs["Ghost"] = [ghost[1]]
        layouts = layout_caveat((scene, run), [ghost])
    said = {who: _agent_caveats(own) for who, own in runs.items()}
    if ghost and said["Ghost"] == said["Agent"]:
        del said["Ghost"]
    text = ". ".join(filter(None, [*(f"{who}: {words}" for who, words in said.items() if words), layouts]))
    return text and Cleaner.of(each for own in runs.values() for each in own).text(text)


def _agent_caveats(runs: Sequence[Run]) -> str:
    labels = dict.fromkeys(label for run in runs for label in run.labels if label.startswith(AGENT_CAVEAT))
    return "; ".join(label.removeprefix(AGENT_CAVEAT) for label in labels)
