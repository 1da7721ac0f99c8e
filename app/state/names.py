"""Short names for a recording's agents and scenes, by which they can be told apart."""

import contextlib
from typing import NamedTuple

from ...sim.core.address import distinct_agent_name, short_scene_name
from ...sim.core.errors import InputError
from ...sim.recordings.file.summary import RunSummary
from ...sim.recordings.recording import Recording
from .keyed import kept_while

_SAMPLED_RUNS = 9
_MOST_REMEMBERED = 100  # More than a screen shows.


class _Played(NamedTuple):
    """Who played a run, and where."""

    address: str
    agent: str


class _Names(NamedTuple):
    """The short names of some agents and scenes, by their whole ones, and the captions of their runs."""

    agents: dict[str, str]
    scenes: dict[str, str]
    captions: dict[_Played, str]


class RunNames:
    """Sets each name against those of a few runs spread over the recording, and against those lately shown.

    Reading every run's would keep the window waiting, since a recording may hold a million.
    """

    def __init__(self, recording: Recording) -> None:
        self._known: tuple[_Played, ...] = ()
        last = len(recording) - 1
        with contextlib.suppress(InputError):  # A damaged run is reported when it is shown.
            for index in range(_SAMPLED_RUNS):
                summary = recording.summary(last * index // (_SAMPLED_RUNS - 1))
                self._note(summary.scene, summary.agent)

    @property
    def agents(self) -> tuple[str, ...]:
        """The short names of the agents that are known so far."""
        return tuple(self._names().agents.values())

    @property
    def scenes(self) -> tuple[str, ...]:
        """The short names of the scenes that are known so far."""
        return tuple(self._names().scenes.values())

    @property
    def captions(self) -> tuple[str, ...]:
        """The captions that are known so far."""
        return tuple(self._names().captions.values())

    def agent(self, name: str) -> str:
        """An agent's short name, with a folder if another's is the same."""
        known = self._names().agents
        return known.get(name) or distinct_agent_name(name, known)

    def scene(self, address: str) -> str:
        """A scene's address, with only those parts of a long option in which another scene differs."""
        known = self._names().scenes
        return known.get(address) or short_scene_name(address, known)

    def title(self, summary: RunSummary) -> str:
        """A run's name, or else its number and its agent."""
        self._note(summary.scene, summary.agent)
        return summary.name or f"Run {summary.number}, {self.agent(summary.agent)}"

    def caption(self, summary: RunSummary) -> str:
        """A run's scene and its agent."""
        played = self._note(summary.scene, summary.agent)
        return self._names().captions[played]

    def _note(self, address: str, agent: str) -> _Played:
        played = _Played(address, agent)
        if played not in self._known:
            self._known = (*self._known, played)[-_MOST_REMEMBERED:]
        return played

    @kept_while(lambda self: self._known)
    def _names(self) -> _Names:
        addresses, names = {each.address for each in self._known}, {each.agent for each in self._known}
        agents = {name: distinct_agent_name(name, names) for name in names}
        scenes = {address: short_scene_name(address, addresses) for address in addresses}
        tasks = {address: scene.partition("/")[2] or scene for address, scene in scenes.items()}
        return _Names(agents, scenes, {each: f"{tasks[each.address]}, {agents[each.agent]}" for each in self._known})
