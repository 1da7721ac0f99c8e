"""Questions to a policy at one frame of a run: what would it do from elsewhere, and which inputs sway it?

They are put to a copy of the policy, in a scene of their own, so neither the run nor an agent that is playing changes.
"""

from dataclasses import replace

from ... import registry
from ...core.errors import InputError
from ...core.extras.questioning import MapsPolicy, PolicyMap
from ...core.progress import Work
from ...core.run import Run
from ..workers import SharedPolicy
from .dependence import Dependence, measuring_dependence
from .held import PolicyAtFrame, check_sees_observation

_ONE_DRAW = "It acts differently each time that it is asked, so this is one draw."


def mapping_policy(run: Run, frame: int, policy: SharedPolicy) -> Work[PolicyMap]:
    """Maps what a policy would do from elsewhere, with the world as at a frame. Partial results are the map so far."""
    scene = registry.build(run.spec)
    if not isinstance(scene, MapsPolicy):
        raise InputError("This scene has no places from which to ask a policy. Choose a robot, a stack or a puzzle.")
    with policy.playing(scene) as agent:
        held = PolicyAtFrame(agent, scene, run, frame)
        remark = held.doubt() if held.repeats_itself() else _ONE_DRAW
        found = yield from scene.map_policy(run, held.frame, held)
    return replace(found, note=f"{found.note} {remark}".strip())


def weighing_inputs(run: Run, frame: int, policy: SharedPolicy) -> Work[Dependence]:
    """Measures how much a policy's action at a frame depends on each input. No environment is started."""
    scene = registry.build(run.spec)
    with policy.playing(scene) as agent:
        check_sees_observation(agent.name, scene)
        return (yield from measuring_dependence(PolicyAtFrame(agent, scene, run, frame)))
