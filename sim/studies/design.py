"""The study file: who is to play what, and under which limits."""

import contextlib
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta

from .. import registry
from ..core.address import SceneSpec, shared_address, split_options
from ..core.errors import InputError, PlayheadError, unknown
from ..core.learning.puzzles import MAX_ATTEMPTS
from ..core.privacy.paths import is_rooted
from ..core.runner import MAX_SEED
from ..core.system.documents import Schema, checked
from ..core.system.files import check_format, read_toml
from ..policies.loading import agent_entries

FORMAT = "playhead-study"
VERSION = 1
MAX_SCENES = 1000
MAX_SECONDS = 86_400
MAX_TEXT = 20_000
MAX_AGENTS = 20
_MOST_MISTAKES_SHOWN = 10

_Name = Annotated[str, Meta(min_length=1, max_length=1000, description="a name in quotes, as `playhead list` has it")]
_Text = Annotated[str, Meta(max_length=MAX_TEXT, description=f"text in quotes, of up to {MAX_TEXT:,} characters")]


class Design(Schema):
    """The keys of a study file. `attempts` and `seconds` are for each scene, and 0 seconds is no limit."""

    scenes: Annotated[
        list[_Name], Meta(min_length=1, max_length=MAX_SCENES, description=f"a [list] of 1 to {MAX_SCENES:,} addresses")
    ]
    practice: Annotated[
        list[_Name], Meta(max_length=MAX_SCENES, description=f"a [list] of up to {MAX_SCENES:,} addresses")
    ] = []  # noqa: RUF012 (msgspec copies it)
    order: Literal["fixed", "shuffled"] = "fixed"
    seed: Annotated[int, Meta(ge=0, le=MAX_SEED, description=f"a whole number from 0 to {MAX_SEED}")] = 0
    attempts: Annotated[int, Meta(ge=1, le=MAX_ATTEMPTS)] = 10
    seconds: Annotated[float, Meta(ge=0, le=MAX_SECONDS)] = 0.0
    may_skip: bool = False
    title: Annotated[str, Meta(max_length=200, description="text in quotes, of up to 200 characters")] = "Study"
    instructions: _Text = ""
    closing: _Text = "Thank you for taking part."
    theme: Literal["dark", "light"] = "dark"
    colour_blind: bool = False
    agents: Annotated[
        list[_Name], Meta(max_length=MAX_AGENTS, description=f"a [list] of up to {MAX_AGENTS} built-in agents")
    ] = []  # noqa: RUF012

    @property
    def rules(self) -> dict[str, Any]:
        """What must stay the same once someone has begun, for results to compare."""
        keys = ("scenes", "practice", "order", "seed", "attempts", "seconds", "may_skip")
        return shared_rules({key: getattr(self, key) for key in keys})


def shared_rules(rules: Mapping[str, Any]) -> dict[str, Any]:
    """Results are copied between machines, so the scenes in their rules name no folder of any."""
    return {key: list(map(_shared, value)) if isinstance(value, list) else value for key, value in rules.items()}


def _shared(name: str) -> str:
    """A path that starts from the study's folder stays whole."""
    return shared_address(name) if is_rooted(str(name)) else name


@dataclass(frozen=True)
class Item:
    """One scene of a study.

    Attributes:
        place: Where the file lists it, such as "scenes[2]". Results are kept under this name.
        name: The address as the file has it, less any folder of this machine.
        address: The same, with a scene file's path made whole.
        is_puzzle: Whether an attempt is one action that solves it or not. Any other scene is scored by its return.
    """

    place: str
    name: str
    address: str
    spec: SceneSpec
    seed: int
    is_practice: bool
    is_puzzle: bool


@dataclass(frozen=True)
class Study:
    path: Path
    design: Design
    practice: tuple[Item, ...]
    scenes: tuple[Item, ...]

    @property
    def folder(self) -> Path:
        """Where everything that the study makes is kept."""
        return self.path.with_name(f"{self.path.stem}-results")

    def order_for(self, participant: str) -> list[Item]:
        """The practice, then the scenes. A hash shuffles them, so the order is the same on any Python."""

        def lot(item: Item) -> bytes:
            return hashlib.sha256(f"{self.design.seed} {item.place} {participant}".encode()).digest()

        return [*self.practice, *(sorted(self.scenes, key=lot) if self.design.order == "shuffled" else self.scenes)]


def read_study(path: Path) -> Study:
    """Builds every scene, so that nothing is found wanting while someone sits at the window."""
    table = read_toml(path)
    check_format(table, FORMAT, VERSION, path)
    del table["format"], table["version"]
    mistakes = _Mistakes()
    design = _design(table, mistakes)
    listed: dict[SceneSpec, str] = {}
    practice, scenes = (tuple(_items(design, key, path.parent, listed, mistakes)) for key in ("practice", "scenes"))
    built_in = {entry.name for item in scenes for entry in agent_entries(item.spec)}
    for index, agent in enumerate(design.agents if scenes else ()):
        with mistakes.at(f"agents[{index}]"):
            if agent not in built_in:  # A file may not run code.
                raise unknown("built-in agent", agent, sorted(built_in), hint="Pass your own as --agent.")
    mistakes.refuse(path)
    return Study(path.absolute(), design, practice, scenes)


class _Mistakes(list[str]):
    @contextlib.contextmanager
    def at(self, place: str = "") -> Iterator[None]:
        try:
            yield
        except PlayheadError as error:
            text = str(error) if str(error).endswith((".", "?")) else f"{error}."
            self.append(f"{place}: {text}" if place else text)

    def refuse(self, path: Path) -> None:
        if len(self) == 1:
            raise InputError(f"{path}: {self[0]}")
        if self:
            shown = (f"({number}) {text}" for number, text in enumerate(self[:_MOST_MISTAKES_SHOWN], 1))
            raise InputError(f"{path} has {len(self)} mistakes. {' '.join(shown)}")


def _design(table: Mapping[str, Any], mistakes: _Mistakes) -> Design:
    """msgspec stops at the first mistake, so it is shown one key at a time. The design has the keys that pass."""
    sound = {}
    if "scenes" not in table:
        with mistakes.at():
            checked({}, Design)
    for key, value in table.items():
        with mistakes.at():
            sound[key] = getattr(checked({"scenes": ["any"], key: value}, Design), key)
    return Design(**{"scenes": [], **sound})


def _items(design: Design, key: str, folder: Path, listed: dict[SceneSpec, str], mistakes: _Mistakes) -> Iterator[Item]:
    """Each scene has a seed of its own, so a game can be listed again. The practice takes those after the last."""
    is_practice = key == "practice"
    for index, name in enumerate(getattr(design, key)):
        place = f"{key}[{index}]"
        with mistakes.at(place):
            is_file = split_options(name)[0].lower().endswith(".json")
            address = str(folder.absolute() / name) if is_file else name
            scene = registry.build(registry.resolve(address))
            spec, is_puzzle = scene.describe().spec, scene.describe().is_puzzle
            if is_puzzle and listed.setdefault(spec, place) != place:
                raise InputError(f"{name} is the same puzzle as {listed[spec]}. List it once.")
            seed = (design.seed + index + is_practice * len(design.scenes)) % (MAX_SEED + 1)
            yield Item(place, _shared(name), address, spec, seed, is_practice, is_puzzle)
