"""A shot: clips one after another, each a grid of tiles, each of which shows a run.

A field's annotation holds the check that turns the value of its key, in a shot file or a flag, into the field's own.
"""

import dataclasses
import re
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Struct, field
from msgspec.structs import replace

from ..core.drawing import LOOKS
from ..core.errors import InputError
from ..core.runner import MAX_SEED
from ..core.view import Orbit
from . import checks
from .page import STUDIO_NIGHT, THEMES, Theme

DEFAULT_SIZE_PX = (1280, 720)
MOST_TILES = 100
MOST_CLIPS = 1000
QUALITIES = ("draft", "good", "best")
NOTE_KINDS = ("caption", "label", "arrow", "words")
TONES = ("neutral", "good", "bad")
NO_OVERLAYS = "none"
ALL_WORDS = "all"
SPEED_LIMITS = (0.001, 1000)
LONGEST_PAUSE_S = 600

_speed, _pause = checks.number(*SPEED_LIMITS), checks.number(0, LONGEST_PAUSE_S)


class Origin(Struct, frozen=True):
    """Where a run comes from: a file and a run's number, or an address that an agent plays from a seed.

    `run_id` is written by a save, and finds the same run when its number has changed: see pins.py.
    """

    source: Annotated[str, checks.word] = ""
    run: Annotated[int | None, checks.count] = None
    agent: Annotated[str | None, checks.word] = None
    seed: Annotated[int | None, checks.number(0, MAX_SEED, whole=True)] = None
    scene: Annotated[str, checks.word] = ""  # The address of a file that names none.
    run_id: Annotated[str, checks.word] = ""


class Tile(Struct, frozen=True):
    """Frames below 0 count from the end. `overlays` change the scene's defaults; None is the usual opacity.

    `keyframes` go by the run's frames, and `camera_path` by the clip's seconds, so that it moves during a freeze.
    """

    origin: Origin = Origin()
    ghost: Origin | None = None
    label: Annotated[str | None, checks.text] = None
    start: Annotated[int, checks.frame] = field(default=0, name="from")
    end: Annotated[int | None, checks.frame] = field(default=None, name="to")
    frame: Annotated[int | None, checks.frame] = None
    speed: Annotated[float, _speed] = 1.0
    ramps: Annotated[Mapping[int, float], checks.keyed("frame", checks.count, "speed", _speed)] = {}
    freezes: Annotated[Mapping[int, float], checks.keyed("frame", checks.count, "seconds", _pause)] = {}
    camera: Annotated[str, checks.word] = ""
    orbit: Annotated[Orbit | None, checks.orbit] = None
    spin: Annotated[float, checks.number(-720, 720)] = 0.0
    follow: Annotated[str, checks.object_name] = ""
    keyframes: Annotated[Mapping[int, Orbit], checks.keyed("frame", checks.count, "orbit", checks.orbit, Orbit())] = {}
    camera_path: Annotated[
        Mapping[float, Orbit], checks.keyed("time", checks.time, "orbit", checks.orbit, Orbit())
    ] = {}
    overlays: Annotated[Mapping[str, float | None], checks.overlays] = {}
    settings: Annotated[Mapping[str, int], checks.settings] = {}
    inset: Annotated[bool, checks.switch] = False
    strip: Annotated[bool, checks.switch] = False
    status: Annotated[bool, checks.switch] = False
    legend: Annotated[bool, checks.switch] = False
    words: Annotated[str, checks.word] = ""  # The name of the text extra to show below the scene, or `ALL_WORDS`.
    exposure: Annotated[int, checks.number(2, 100, whole=True)] = 0


class Note(Struct, frozen=True):
    """Shown from `start` to `end`, in the clip's seconds.

    A label or an arrow points at an `object`, or else `at` a place, in shares of its tile from the top left.
    `offset` leads from there to its text, in heights of the tile.
    """

    kind: Annotated[str, checks.choice(NOTE_KINDS)] = "caption"
    text: Annotated[str, checks.text] = ""
    start: Annotated[float, checks.time] = 0.0
    end: Annotated[float | None, checks.time] = None
    tile: Annotated[int, checks.number(1, MOST_TILES, whole=True)] = 1
    object: Annotated[str, checks.object_name] = ""
    at: Annotated[tuple[float, float], checks.pair(0, 1)] = (0.5, 0.5)
    offset: Annotated[tuple[float, float] | None, checks.pair(-10, 10)] = None
    tone: Annotated[str, checks.choice(TONES)] = "neutral"

    @property
    def is_pointer(self) -> bool:
        return self.kind in ("label", "arrow")


class Plot(Struct, frozen=True):
    """A training curve, to show under a clip."""

    name: Annotated[str, checks.text] = ""
    x: Annotated[tuple[float, ...], checks.numbers] = ()
    y: Annotated[tuple[float, ...], checks.numbers] = ()


def _notes(name: str, value: Any) -> tuple[Note, ...]:
    notes = tuple(checks.struct(Note, "A note", entry) for entry in checks.short_list(name, value))
    for note in notes:
        if note.end is not None and note.end < note.start:
            raise InputError(f"A note ends at {note.end:g} s, before its start at {note.start:g} s. Swap the two.")
    return notes


def _plot(name: str, value: Any) -> Plot:
    if not 0 < len((plot := checks.struct(Plot, name, value)).x) == len(plot.y):
        raise InputError(f"The plot has {len(plot.x)} x and {len(plot.y)} y. Give as many of each, and at least one.")
    return plot


class Clip(Struct, frozen=True):
    """A `card` has no tiles: it shows its title and caption for `hold` seconds. `fade` overlaps the clip before."""

    tiles: tuple[Tile, ...] = (Tile(),)
    columns: Annotated[int, checks.number(1, MOST_TILES, whole=True)] = 0
    title: Annotated[str, checks.text] = ""
    caption: Annotated[str, checks.text] = ""
    hold: Annotated[float, _pause] = 0.0
    fade: Annotated[float, checks.number(0, 60)] = 0.0
    card: Annotated[bool, checks.switch] = False
    notes: Annotated[tuple[Note, ...], _notes] = ()
    plot: Annotated[Plot | None, _plot] = None
    plot_at: Annotated[float | None, checks.number(-1e300, 1e300)] = None
    filmstrip: Annotated[int, checks.number(2, MOST_TILES, whole=True)] = 0


class Shot(Struct, frozen=True):
    """`size` and `fps` are None where the file's format, or the layout, is to choose. A still shows `time`."""

    clips: tuple[Clip, ...] = (Clip(),)
    size: Annotated[tuple[int, int] | None, checks.size] = None
    fps: Annotated[float | None, checks.number(1, 240)] = None
    samples: Annotated[int, checks.number(1, 16, whole=True)] = 4
    quality: Annotated[str, checks.choice(QUALITIES)] = "good"
    theme: Annotated[str, checks.choice(THEMES)] = "dark"
    colour_blind: Annotated[bool, checks.switch] = False
    look: Annotated[str, checks.choice(LOOKS)] = "debug"
    transparent: Annotated[bool, checks.switch] = False
    time: Annotated[float | None, checks.number(0, checks.LONGEST_S)] = None

    @property
    def colors(self) -> Theme:
        """Paper is white in any theme. A transparent backdrop keeps its colour, which decides that of the text."""
        theme = THEMES["light" if self.look == "paper" else self.theme]
        theme = STUDIO_NIGHT if (self.look, self.theme) == ("studio", "dark") else theme
        return dataclasses.replace(theme, backdrop=(*theme.backdrop[:3], 0.0)) if self.transparent else theme

    @property
    def tiles(self) -> list[Tile]:
        return [tile for clip in self.clips for tile in clip.tiles]

    @property
    def origins(self) -> list[Origin]:
        return list(dict.fromkeys(origin for tile in self.tiles for origin in (tile.origin, tile.ghost) if origin))

    def changed(self, **changes: Any) -> "Shot":
        """A copy with each field set where it belongs: in the shot, in every clip or in every tile."""

        def apply(part: Any, **inner: Any) -> Any:
            return replace(part, **inner | {name: changes[name] for name in changes if name in part.__struct_fields__})

        return apply(self, clips=tuple(apply(clip, tiles=tuple(map(apply, clip.tiles))) for clip in self.clips))


def run_numbers(text: str, count: int, source: str) -> list[int]:
    """The runs that a text such as "1,4-6" or "all" names, in a file of `count`."""
    numbers: list[int] = []
    for part in text.replace(" ", "").split(","):
        match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", f"0-{count - 1}" if part == "all" else part)
        if not match or (first := int(match[1])) > (last := int(match[2] or match[1])):
            raise InputError(
                f"{part!r:.40} names no runs. Give a number, a range such as 0-24, a list such as 1,4, or all."
            )
        if last >= count:
            raise InputError(f"{source} has no run {last}. Choose from 0 to {count - 1}.")
        if len(numbers) + last - first >= MOST_CLIPS:
            raise InputError(f"{text!r:.40} names over {MOST_CLIPS} runs. Choose a range, such as 0-24.")
        numbers += range(first, last + 1)
    return numbers
