"""Which policy can be asked about a run, without running any code that only a file names."""

from pathlib import Path
from typing import NamedTuple

from ...core.address import SceneSpec, short_agent_name
from ...core.run import HUMAN
from ...policies.loading import is_built_in
from ..players import checkpoint_of, checkpoints_at_hand, names_code


class Askable(NamedTuple):
    """A policy as `--agent` takes it, or None and the reason why there is none.

    Attributes:
        awaits_consent: Whether the reason is only that the user has not chosen the code that acted.
    """

    policy: str | None
    reason: str = ""
    awaits_consent: bool = False


def askable(actor: str, spec: SceneSpec, *, chosen: str, folder: Path | None) -> Askable:
    """Finds the policy that a run names as its actor.

    Args:
        chosen: The agent that the user has chosen, and so trusts.
        folder: Where the run's file lies. A checkpoint with a relative path is looked for there too.
    """
    if actor == HUMAN:
        return Askable(None, "No policy played here, so there is none to ask.")
    if actor == chosen or is_built_in(actor, spec):
        return Askable(actor)
    if names_code(actor):
        return Askable(None, f"The run's agent is code, which runs only if you say so: {actor}", awaits_consent=True)
    if (target := checkpoint_of(actor)) is None:
        return Askable(None, f"The run's agent, {short_agent_name(actor)}, is no policy that can be loaded.")
    if names := checkpoints_at_hand(actor, target, folder):
        return Askable(names[0])
    return Askable(None, f"The run's checkpoint, {short_agent_name(target)}, was not found.")
