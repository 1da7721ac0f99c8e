"""Sets of puzzles that are variants of one idea, such as a PHYRE template, and the names that stand for them."""

from collections import defaultdict
from typing import NamedTuple

from .. import registry
from ..core.address import SceneSpec, join_options, split_options


class PuzzleFamily(NamedTuple):
    """The puzzles of one template, by their addresses. Its `name` is such as "00014" or "lever"."""

    name: str
    addresses: tuple[str, ...]


def templates_at(target: str) -> list[PuzzleFamily]:
    """Lists the templates that a name stands for, or none if it is any other name.

    "phyre/lever" stands for all its variants, and a benchmark's setup for the test tasks of its first fold.
    """
    name, options = split_options(target)
    simulators = registry.simulators()
    owner, slash, family = name.partition("/")
    if slash:
        entries = simulators[owner].catalogue() if owner in simulators and ":" not in family else ()
        is_a_scene = any(entry.address == name for entry in entries)
        own = [entry.address for entry in entries if entry.family == family and entry.address.startswith(f"{name}:")]
        if is_a_scene or not own:
            return []
        return [PuzzleFamily(family, tuple(join_options(address, options) for address in own))]
    by_template: dict[str, list[str]] = defaultdict(list)
    for simulator in simulators.values():
        if (benchmarks := simulator.benchmarks()) is not None and target in benchmarks.names:
            for address in benchmarks.addresses(target):
                by_template[address.partition("/")[2].partition(":")[0]].append(address)
    return [PuzzleFamily(template, tuple(addresses)) for template, addresses in sorted(by_template.items())]


def template_of(spec: SceneSpec) -> PuzzleFamily:
    """Finds the template that a puzzle belongs to. One that the library does not list is a template by itself."""
    name, options = split_options(spec.address)
    entries = registry.simulator(spec.simulator).catalogue()
    own = next((entry for entry in entries if entry.address == name and entry.family), None)
    if own is None:
        return PuzzleFamily(registry.build(spec).describe().title, (spec.address,))
    kin = [entry for entry in entries if (entry.collection, entry.family) == (own.collection, own.family)]
    return PuzzleFamily(own.family, tuple(join_options(entry.address, options) for entry in kin))
