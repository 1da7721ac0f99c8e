"""A shot: clips one after another, each a grid of tiles, each of which shows a run.

A field's annotation holds the check that turns the value of its key, in a shot file or a flag, into the field's own.
Marks follow the check. A `Flag` makes the key an option of `playhead render` and of Python's `render`, and each `Use`
says what else takes it. So a new option is one field here.
"""

import dataclasses
import itertools
import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from msgspec import Struct, field
from msgspec.structs import replace

from ..core.drawing import LOOKS
from ..core.drawing.print_sizes import PrintSize
from ..core.errors import InputError
from ..core.runner import MAX_SEED
from ..core.view import Orbit
from . import checks
from .flags import Flag, Use, read_orbit, read_overlays, read_place, read_settings, read_size, switch_flag
from .page import STUDIO_NIGHT, THEMES, Theme

DEFAULT_SIZE_PX = (1280, 720)
MOST_TILES = 100
MOST_TOGETHER = 1000
MOST_CLIPS = 1000
QUALITIES = ("draft", "good", "best")
NOTE_KINDS = ("caption", "label", "arrow", "words", "title", "picture")
TONES = ("neutral", "good", "bad")
TOGETHER = ("field", "ghosts")
FOR_ONE_RUN = ("ghost", "inset", "strip", "words", "exposure", "cursor")  # The fields that `together` rules out.
MOVES = ("orbit", "push-in", "pull-back", "fly-over", "rise")
NO_OVERLAYS = "none"
ALL_WORDS = "all"
SPEED_LIMITS = (0.001, 1000)
LONGEST_PAUSE_S = 600

_speed, _pause = checks.number(*SPEED_LIMITS), checks.number(0, LONGEST_PAUSE_S)

Place = str | tuple[float, float]  # One of `checks.PLACES`, or shares across and down.


class Origin(Struct, frozen=True):
    """Where a run comes from: a file and a run's number, or an address that an agent plays from a seed.

    `run_id` is written by a save, and finds the same run when its number has changed: see pins.py.
    """

    source: Annotated[str, checks.word, Use.CHOICE, Use.REPLAY] = ""
    run: Annotated[int | None, checks.count, Use.CHOICE, Use.REPLAY] = None
    agent: Annotated[str | None, checks.word, Use.CHOICE, Use.REPLAY] = None
    seed: Annotated[int | None, checks.number(0, MAX_SEED, whole=True), Use.CHOICE, Use.STORY, Use.REPLAY] = None
    scene: Annotated[str, checks.word, Use.CHOICE, Use.STORY, Use.REPLAY] = ""  # The address of a file that names none.
    run_id: Annotated[str, checks.word, Use.REPLAY] = ""


class Tile(Struct, frozen=True):
    """One run in a clip: which of its frames show, how fast, through which camera, and with what over them.

    Frames below 0 count from the end. `overlays` change the scene's defaults; None is the usual opacity. `keyframes` go
    by the run's frames, and `camera_path` by the clip's seconds, so that it moves during a freeze.
    """

    origin: Origin = Origin()
    ghost: Origin | None = None
    label: Annotated[str | None, checks.text, Use.REPLAY] = None
    start: Annotated[int, checks.frame, Flag(int, "N", "The first frame."), Use.REPLAY] = field(default=0, name="from")
    end: Annotated[int | None, checks.frame, Flag(int, "N", "The last frame."), Use.REPLAY] = field(
        default=None, name="to"
    )
    frame: Annotated[
        int | None, checks.frame, Flag(int, "N", "Show one frame; -1 is the last, and a PNG's default."), Use.REPLAY
    ] = None
    speed: Annotated[float, _speed, Flag(float, "X", "0.25 is slow motion, 4 is fast."), Use.REPLAY] = 1.0
    ramps: Annotated[Mapping[int, float], checks.keyed("frame", checks.count, "speed", _speed)] = {}
    freezes: Annotated[Mapping[int, float], checks.keyed("frame", checks.count, "seconds", _pause)] = {}
    camera: Annotated[str, checks.word, Use.CHOICE, Use.STORY, Use.REPLAY] = ""
    orbit: Annotated[
        Orbit | None,
        checks.orbit,
        Flag(str, "YAW,PITCH,ZOOM[,X,Y,Z]", "Turn (in degrees), zoom and pan.", read_orbit),
        Use.REPLAY,
    ] = None
    spin: Annotated[
        float, checks.number(-720, 720), Flag(float, "DEG", "Circle the scene by this many degrees a second.")
    ] = 0.0
    move: Annotated[
        str, checks.choice(MOVES), Flag(str, "|".join(MOVES), "A camera move that lasts the whole clip.")
    ] = ""
    follow: Annotated[str, checks.object_name, Flag(str, "OBJECT", "Keep an object in the middle, by its name.")] = ""
    keyframes: Annotated[Mapping[int, Orbit], checks.keyed("frame", checks.count, "orbit", checks.orbit, Orbit())] = {}
    camera_path: Annotated[
        Mapping[float, Orbit], checks.keyed("time", checks.time, "orbit", checks.orbit, Orbit())
    ] = {}
    overlays: Annotated[
        Mapping[str, float | None],
        checks.overlays,
        Flag(
            list[str],
            "NAME[=OPACITY]",
            "Add an overlay to the usual ones. `none` drops those.",
            read_overlays,
            name="overlay",
        ),
        Use.STORY,
        Use.REPLAY,
    ] = {}
    settings: Annotated[
        Mapping[str, int],
        checks.settings,
        Flag(list[str], "NAME=N", "Tune an overlay, as in layer=3.", read_settings, name="set"),
        Use.STORY,
        Use.REPLAY,
    ] = {}
    inset: Annotated[bool, checks.switch, switch_flag("Show what the agent sees."), Use.STORY] = False
    strip: Annotated[
        bool, checks.switch, switch_flag("Show return and cost, with a live plot."), Use.STORY, Use.REPLAY
    ] = False
    status: Annotated[
        bool, checks.switch, switch_flag("Show the scene's line on the state of things."), Use.STORY, Use.REPLAY
    ] = False
    legend: Annotated[bool, checks.switch, switch_flag("Name the colours."), Use.STORY, Use.REPLAY] = False
    cursor: Annotated[bool, checks.switch, switch_flag("Show a person's mouse, and wait while they aim.")] = False
    words: Annotated[
        str,
        checks.word,
        Flag(str, f"NAME|{ALL_WORDS}", "Caption each run with a text that its agent reported."),
        Use.STORY,
        Use.REPLAY,
    ] = ""
    exposure: Annotated[
        int, checks.number(2, 100, whole=True), Flag(int, "N", "A picture of N moments laid over each other.")
    ] = 0


class Note(Struct, frozen=True):
    """A title, caption, picture, label, arrow or subtitle, shown from `start` to `end` in the clip's seconds.

    A label or an arrow points at an `object`, or else `at` a place, in shares of its tile from the top left.
    A `point` in the scene's own units outranks both, and moves with the camera. `offset` leads from there to its text,
    in heights of the tile. `pale` takes the colour from all but the object, and `reveal` lets it show through them too.
    `glow` lets a good or bad tone tint it. A `radius` draws a ring around the target, and `line_to` a line from the
    point, both in the scene's units.

    A title, a picture and a caption with a `place` lie over the whole page. `size` is a share of its height.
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
    point: Annotated[tuple[float, ...], checks.numbers] = ()
    line_to: Annotated[tuple[float, ...], checks.numbers] = ()
    radius: Annotated[float, checks.number(0, 1e6)] = 0.0
    reveal: Annotated[bool, checks.switch] = False
    glow: Annotated[bool, checks.switch] = True
    file: Annotated[str, checks.word] = ""
    place: Annotated[Place | None, checks.place] = None
    size: Annotated[float | None, checks.share] = None
    colour: Annotated[str, checks.colour] = ""
    pale: Annotated[bool, checks.switch] = False

    @property
    def lies_over(self) -> bool:
        """Whether it lies over the whole page, and so needs no tile."""
        return self.kind in ("title", "picture") or (self.kind == "caption" and self.place is not None)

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
        if len(note.point) not in (0, 2, 3):
            raise InputError(f"A note's point has {len(note.point)} numbers. Give x and y, and in 3D perhaps z.")
        if note.line_to and len(note.line_to) != len(note.point):
            raise InputError("A note's line leads from its point. Give point and line_to as many numbers each.")
        if (note.kind == "picture") != bool(note.file):
            raise InputError('A picture note takes both keys, as in { kind = "picture", file = "logo.png" }.')
        if note.place is not None and not note.lies_over:
            raise InputError("Only a title, a caption or a picture takes a place. Move a label's text with offset.")
    return notes


def _plot(name: str, value: Any) -> Plot:
    plot = checks.struct(Plot, name, value)
    if not plot.x or len(plot.x) != len(plot.y):
        raise InputError(f"The plot has {len(plot.x)} x and {len(plot.y)} y. Give as many of each, and at least one.")
    return plot


class Clip(Struct, frozen=True):
    """A stretch of the film: a grid of tiles, with its texts.

    A `card` has no tiles: it shows its title and caption for `hold` seconds. `fade` overlaps the clip before.
    With `together`, the tiles' runs share one picture, whose camera is the first tile's.
    """

    tiles: tuple[Tile, ...] = (Tile(),)
    columns: Annotated[int, checks.number(1, MOST_TILES, whole=True), Flag(int, "N", "The columns of a grid.")] = 0
    together: Annotated[
        str, checks.choice(TOGETHER), Flag(str, "|".join(TOGETHER), "Show the runs in one world, not in a grid.")
    ] = ""
    title: Annotated[str, checks.text, Flag(str, "TEXT", "Text above the picture."), Use.REPLAY] = ""
    title_place: Annotated[
        Place | None,
        checks.place,
        Flag(str, "PLACE", "Lay it over the picture: centre, top, bottom-left and so on, or X,Y in 0..1.", read_place),
    ] = None
    title_size: Annotated[float | None, checks.share, Flag(float, "SHARE", "Of the picture's height, as in 0.1.")] = (
        None
    )
    title_colour: Annotated[str, checks.colour, Flag(str, "COLOUR", "A name, or a code such as '#ffcc00'.")] = ""
    caption: Annotated[str, checks.text, Flag(str, "TEXT", "Text below the picture."), Use.REPLAY] = ""
    caption_place: Annotated[Place | None, checks.place, Flag(str, "PLACE", "As for the title.", read_place)] = None
    caption_size: Annotated[float | None, checks.share, Flag(float, "SHARE", "As for the title.")] = None
    caption_colour: Annotated[str, checks.colour, Flag(str, "COLOUR", "As for the title.")] = ""
    logo: Annotated[str, checks.word, Flag(str, "FILE", "A picture to lay over the film."), Use.STORY] = ""
    logo_place: Annotated[
        Place | None, checks.place, Flag(str, "PLACE", "Default: top-right.", read_place), Use.STORY
    ] = None
    logo_size: Annotated[float | None, checks.share, Flag(float, "SHARE", "Default: 0.12."), Use.STORY] = None
    hold: Annotated[float, _pause, Flag(float, "S", "Stay on the last frame for this many seconds.")] = 0.0
    fade: Annotated[float, checks.number(0, 60)] = 0.0
    card: Annotated[bool, checks.switch] = False
    notes: Annotated[tuple[Note, ...], _notes] = ()
    plot: Annotated[Plot | None, _plot] = None
    plot_at: Annotated[float | None, checks.finite] = None
    filmstrip: Annotated[
        int, checks.number(2, MOST_TILES, whole=True), Flag(int, "N", "A picture of N stills side by side.")
    ] = 0


class Shot(Struct, frozen=True):
    """A whole film: its clips, its size and its look.

    `size` and `fps` are None where the file's format, or the layout, is to choose. A still shows `time`.
    """

    clips: tuple[Clip, ...] = (Clip(),)
    size: Annotated[
        tuple[int, int] | PrintSize | None,
        checks.size,
        Flag(
            str, "WxH", "In pixels; default 1280x720. For print: one-column, two-column, 5.5in or 85x60mm.", read_size
        ),
    ] = None
    fps: Annotated[
        float | None, checks.number(1, 240), Flag(float, "N", "Frames a second. Default: 30, or 25 for GIF and WebP.")
    ] = None
    samples: Annotated[
        int, checks.number(1, 16, whole=True), Flag(int, "N", "Anti-aliasing samples for 3D. Default: 4.")
    ] = 4
    quality: Annotated[
        str, checks.choice(QUALITIES), Flag(str, "draft|good|best", "best adds motion blur. Default: good.")
    ] = "good"
    theme: Annotated[
        str, checks.choice(THEMES), Flag(str, "dark|light", "The backdrop. Default: dark."), Use.REPLAY
    ] = "dark"
    colour_blind: Annotated[bool, checks.switch, switch_flag("Use the colour-blind palette."), Use.REPLAY] = False
    look: Annotated[
        str, checks.choice(LOOKS), Flag(str, "studio|paper|debug", "For a film, for print, or the window's own.")
    ] = "debug"
    transparent: Annotated[bool, checks.switch, switch_flag("Leave the backdrop out of a picture.")] = False
    time: Annotated[
        float | None,
        checks.number(0, checks.LONGEST_S),
        Flag(float, "S", "For a picture: the moment of the film to show."),
    ] = None
    letters: Annotated[
        str,
        checks.letters,
        Flag(str, "a|A|none", "For print: the letter of the first panel. Default: a, if there are several."),
    ] = ""

    @property
    def size_px(self) -> tuple[int, int] | None:
        """The size, if it is given in pixels."""
        return None if isinstance(self.size, PrintSize) else self.size

    @property
    def colors(self) -> Theme:
        """The colours of the page. Paper is white in any theme."""
        if self.look == "paper":
            theme = THEMES["light"]
        elif (self.look, self.theme) == ("studio", "dark"):
            theme = STUDIO_NIGHT
        else:
            theme = THEMES[self.theme]
        if self.transparent:  # The backdrop keeps its colour, which decides that of the text.
            return dataclasses.replace(theme, backdrop=(*theme.backdrop[:3], 0.0))
        return theme

    @property
    def tiles(self) -> list[Tile]:
        return [tile for clip in self.clips for tile in clip.tiles]

    @property
    def origins(self) -> list[Origin]:
        return list(dict.fromkeys(origin for tile in self.tiles for origin in (tile.origin, tile.ghost) if origin))

    @property
    def pictures(self) -> list[str]:
        """The files of its logos and picture notes."""
        files = (file for clip in self.clips for file in (clip.logo, *(note.file for note in clip.notes)))
        return list(dict.fromkeys(filter(None, files)))

    def changed(self, **changes: Any) -> "Shot":
        """A copy with each field set where it belongs: in the shot, in every clip or in every tile."""

        def apply(part: Any, **inner: Any) -> Any:
            return replace(part, **inner | {name: changes[name] for name in changes if name in part.__struct_fields__})

        return apply(self, clips=tuple(apply(clip, tiles=tuple(map(apply, clip.tiles))) for clip in self.clips))


# The marks on each key of a shot file, and among those the flags.
MARKS: dict[str, tuple[object, ...]] = {
    key: each.type.__metadata__[1:]
    for part in (Origin, Tile, Clip, Shot)
    for key, each in checks.fields_of(part).items()
}
FLAGS = {key: mark for key, marks in MARKS.items() for mark in marks if isinstance(mark, Flag)}


def keys_for(use: Use) -> set[str]:
    """Lists the keys whose fields are marked with a use."""
    return {key for key, marks in MARKS.items() if use in marks}


def spell_runs(numbers: Sequence[int], separator: str = ",") -> str:
    """Spells runs' numbers as `run_numbers` reads them, as in "0-24,31"."""
    parts = []
    # Along a stretch of consecutive numbers, a number less its place in the list stays the same.
    for _, stretch in itertools.groupby(enumerate(numbers), lambda entry: entry[1] - entry[0]):
        first, *others = (number for _, number in stretch)
        parts.append(f"{first}-{others[-1]}" if others else str(first))
    return separator.join(parts)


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
