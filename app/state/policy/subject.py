"""The policy that the window's questions are about."""

from collections.abc import Callable, Collection

from ....sim.core.address import SceneSpec
from ....sim.debug.players import actor_at
from ....sim.debug.questioning.actors import Askable, askable
from ....sim.debug.questioning.held import asked_frame
from ....sim.policies.loading import is_built_in
from ..keyed import kept_while
from ..viewer import Viewer


class AskedPolicy:
    """It is whoever acted at the playhead, unless that cannot be asked and the user lets the chosen agent stand in."""

    def __init__(self, viewer: Viewer, agent_for: Callable[[SceneSpec], str]) -> None:
        self._viewer, self._agent_for = viewer, agent_for
        self._stands_in_uid: str | None = None

    @property
    def frame(self) -> int:
        """The frame of the decision at the playhead."""
        return asked_frame(self._viewer.info, self._viewer.run, self._viewer.frame)

    @property
    def actor(self) -> str:
        """Who acted there, as the run names it."""
        return actor_at(self._viewer.run, self.frame)

    @property
    def chosen(self) -> str:
        """The agent that is chosen in the Play panel."""
        return self._agent_for(self._viewer.run.spec)

    def own(self) -> Askable:
        """The policy that acted at the playhead, or why it cannot be asked."""
        return self._own(self.actor, self.chosen)

    def find(self) -> Askable:
        """The policy to ask, or why there is none."""
        own = self.own()
        if own.policy is None and self._stands_in_uid == self._viewer.run.uid:
            return Askable(self.chosen)
        return own

    def unlisted_checkpoint(self, listed: Collection[str]) -> str | None:
        """The file of weights that acted at the playhead, if it is at hand and not among the `listed` agents."""
        own = self.own().policy
        return None if own is None or own in listed or is_built_in(own, self._viewer.run.spec) else own

    def let_chosen_stand_in(self) -> None:
        """Has the chosen agent answer about the run on show, wherever the run's own cannot."""
        self._stands_in_uid = self._viewer.run.uid

    @kept_while(lambda self: self._viewer.showings)
    def _own(self, actor: str, chosen: str) -> Askable:
        path = self._viewer.recording.path
        return askable(actor, self._viewer.run.spec, chosen=chosen, folder=None if path is None else path.parent)
