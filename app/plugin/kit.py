"""A simulator's part of the window, and finding it by the name in `Simulator.kit`."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from importlib.metadata import EntryPoint
from typing import TypeVar

from ...sim import registry
from ...sim.core.errors import MissingError
from ..state.scores import Scores
from .command import Command
from .parts import Context, Panel, Tool

T = TypeVar("T")


@dataclass(frozen=True)
class Kit:
    """The library imports every kit, so a tool with heavy imports is given as "module:Class".

    Attributes:
        title: What Play calls the game, such as "Puzzles". By default, the simulator's title.
        editor: The editor that the tool opens, so that the help lists its keys.
        panels: Shown beside the Play panel while one of the simulator's scenes is open.
        commands: Those that apply whatever is open. Their functions are given the `Context`.
        gestures: What the mouse and the held keys do, for the help: gesture to effect.
        new_scene: A command that opens an empty editor. The library offers it beside the simulator's scenes.
        chooser: Fills the game's page of the map, in place of a card for each built-in scene.
        stars: The stars that a scene has earned so far, from the scores and its address. None if it gives none.
        catch_up: Finishes scoring what an earlier window left unfinished. It is called when the map is first shown.
    """

    tool: type[Tool] | str = Tool
    _: KW_ONLY
    title: str = ""
    editor: type[Tool] | str = Tool
    panels: Sequence[type[Panel]] = ()
    commands: Sequence[Command] = ()
    gestures: Mapping[str, str] = field(default_factory=dict)
    new_scene: Command | None = None
    chooser: type[Panel] | None = None
    stars: Callable[[Scores, str], int | None] = lambda scores, address: None
    catch_up: Callable[[Context], None] = lambda ctx: None


def kit_of(simulator: str) -> Kit:
    """Raises `MissingError` if the kit cannot be imported."""
    name = registry.simulator(simulator).kit
    return Kit() if name is None else _imported(name, Kit)


@functools.cache
def kits() -> Mapping[str, Kit]:
    """By the simulator's name. One that cannot be imported is left out; opening one of its scenes says why."""
    found = {}
    for name in registry.simulators():
        with contextlib.suppress(MissingError):
            found[name] = kit_of(name)
    return found


def tool_class(tool: type[Tool] | str) -> type[Tool]:
    return _imported(tool, type) if isinstance(tool, str) else tool


def _imported(name: str, kind: type[T]) -> T:
    try:
        if isinstance(found := EntryPoint(name="kit", value=name, group="").load(), kind):
            return found
        raise TypeError(f"it is not a {kind.__name__}")
    except (Exception, SystemExit) as error:
        raise MissingError(
            f"The mouse tools {name} cannot be loaded ({type(error).__name__}: {error}). "
            "Agents can still play this scene. Update or reinstall the package that brings it."
        ) from error
