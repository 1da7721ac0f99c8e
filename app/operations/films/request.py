"""What `render` is asked for, and what it answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from ....sim.core.errors import unknown
from ....sim.core.run import Run
from ....sim.film.flags import all_values
from ....sim.film.shot import FLAGS
from ....sim.policies.host import DEFAULT_TIMEOUT_S
from ..calling import Address, AgentName, OutputPath, Role
from ..encoding import JsonValue, KnownKeys, Mark

MOST_EPISODES = 1000
AT_HAND = "the list of runs"  # The source that stands for `RenderRequest.at_hand`. Errors call it so.


@dataclass(frozen=True, kw_only=True)
class RenderRequest:
    """What to make a picture, a video or an HTML replay of.

    Attributes:
        sources: Files of runs, addresses of scenes to play, or one shot file.
        output: Its ending chooses the format. A name with no ending is a folder of PNGs.
        runs: Which runs of the files, each as in "3", "0-24", "1,4" or "all". By default, run 0.
        agents: Who plays each address, in a tile each. In a story, who plays on after a change.
        seed: The seed that an address is played from. By default, 0.
        episodes: How many seeds to play, from `seed` on.
        scene: The address of a file that names none.
        cameras: The scene's cameras to look through, in a tile each.
        ghost: What to lay over each run: a run's number or "parent" for a file, and an agent for an address.
        labels: The text over each tile, in order.
        is_sequence: Whether runs come one after another, not in a grid.
        is_story: Whether to cut a film on why the run failed, its highlights, or a training. `output` may then be a
            shot file.
        is_chart: Whether to draw the sources' scores or training curves, and not their runs. That is the default for a
            sweep, for sources with no runs, and for a .csv, which gets the chart's numbers. `labels` then name lines.
        curves: The quantities that a chart shows, a panel each. By default, the return and any cost.
        has_branches: Whether the replay of one run holds its branches and its parent too.
        options: How the film looks and moves, by the keys of a shot file.
        force: Whether to replace an output that Playhead did not draw.
        timeout_s: How long the user's agent may take over one step. 0 is no limit.
        at_hand: Runs that are in no file, for the source `AT_HAND`.
        ghost_at_hand: The number of the one among those that is the ghost, in place of `ghost`.
    """

    sources: tuple[Annotated[str, Role.INPUT, Role.ADDRESS], ...]
    output: OutputPath
    runs: tuple[str, ...] = ()
    agents: tuple[AgentName, ...] = ()
    seed: int | None = None
    episodes: int = 1
    scene: Address = ""
    cameras: tuple[str, ...] = ()
    ghost: AgentName | None = None
    labels: tuple[str, ...] = ()
    is_sequence: bool = False
    is_story: bool = False
    is_chart: bool = False
    curves: tuple[str, ...] = ()
    has_branches: bool = True
    options: Annotated[Mapping[str, JsonValue], KnownKeys(FLAGS)] = field(default_factory=dict)
    force: bool = False
    timeout_s: float = DEFAULT_TIMEOUT_S
    at_hand: Annotated[tuple[Run, ...], Mark.HIDDEN] = ()
    ghost_at_hand: Annotated[int | None, Mark.HIDDEN] = None

    @property
    def shows_several(self) -> bool:
        """Whether it asks for more than one run, or one view of it, apart from what `runs` may choose."""
        is_repeated = max(len(self.sources), len(self.agents), len(self.cameras), self.episodes) > 1
        has_ghost = bool(self.ghost) or self.ghost_at_hand is not None
        return is_repeated or has_ghost or bool(self.labels) or self.is_sequence

    def shot_keys(self) -> dict[str, Any]:
        """Gives the keys that all tiles share, as the top of a shot file would have them."""
        keys: dict[str, Any] = {}
        if self.seed is not None:
            keys["seed"] = self.seed
        if self.scene:
            keys["scene"] = self.scene
        for key, value in self.options.items():
            if key not in FLAGS:
                raise unknown("option", key, FLAGS)
            if is_given(value):
                keys[key] = FLAGS[key].key_value(key, value)
        return keys


@dataclass(frozen=True, kw_only=True)
class Rendered:
    """What was written.

    Attributes:
        kind: A film is any picture or video. The runs of a shot file lie in a recording beside it.
        summary: Its size in words, as in "1280x720, 90 frames, 3.0 s" or "2 runs, 0.31 MB". A shot file has none.
    """

    output: Path
    kind: Literal["film", "replay", "shot file", "chart"]
    summary: str = ""

    @property
    def text(self) -> str:
        """The sentence that tells the user of it."""
        if self.kind == "shot file":
            return f"Wrote {self.output}, and its runs beside it. `playhead {self.output}` opens it in Film."
        return f"Wrote {self.output} ({self.summary})."


def is_given(value: object) -> bool:
    """Whether an option is set. None, a switch that is off and an empty list all leave it out."""
    return value is not None and value is not False and bool(all_values(value))
