"""The scenes on this machine, listed once until something changes them."""

from collections.abc import Sequence

from ...sim import registry
from ...sim.core.simulator import SceneEntry
from .keyed import kept_while


class Catalogue:
    def __init__(self) -> None:
        self.revision = 0
        self._entries: dict[str, Sequence[SceneEntry]] = {}

    def entries(self, simulator: str | None = None) -> Sequence[SceneEntry]:
        if simulator is None:
            return [entry for name in registry.simulators() for entry in self.entries(name)]
        if simulator not in self._entries:
            self._entries[simulator] = registry.simulator(simulator).catalogue()
        return self._entries[simulator]

    @kept_while(lambda self: self.revision)
    def family(self, simulator: str, address: str) -> Sequence[SceneEntry]:
        """The variants of a scene, itself among them, if the library lists it."""
        entries = self.entries(simulator)
        name = next((entry.family for entry in entries if entry.address == address), "")
        return [entry for entry in entries if name and entry.family == name]

    def reload(self) -> None:
        """Call after a download, or after saving a scene file in the user's folder."""
        self._entries.clear()
        self.revision += 1
