"""Signs of trouble in a policy's ordinary episodes, its attempts and its training logs."""

from ...core.progress import Progress, Work
from ..baseline import Baseline
from ..lapses import outcomes_of
from .acting import action_signs
from .inputs import unfamiliar_inputs
from .templates import template_signs
from .training import training_signs
from .triggers import trigger_signs
from .values import value_signs

_LEAST_EPISODES = 4  # A bootstrap over fewer says nothing.


def read_signs(baseline: Baseline) -> Work[None]:
    """Reads all the signs. Each `Progress.partial` is a `PolicyFinding` or None, and the cheap ones come first."""
    scene, rate = baseline.scene, baseline.false_alarm_rate
    if scene.describe().is_puzzle:
        for finding in training_signs(baseline, episodes=()):
            yield Progress(partial=finding)
        yield from template_signs(baseline)
        return
    episodes = [outcomes_of(scene, run) for run in baseline.runs if len(run.steps)]
    findings = training_signs(baseline, episodes)
    if len(episodes) >= _LEAST_EPISODES:
        with baseline.policy.playing(scene) as agent:
            facts = agent.training_facts()
        findings += action_signs(scene, episodes, rate / 4)
        findings += value_signs(episodes, facts, rate / 4)
        findings += unfamiliar_inputs(scene, episodes, facts, rate / 4)
    for finding in findings:
        yield Progress(partial=finding)
    if len(episodes) >= _LEAST_EPISODES:
        yield from trigger_signs(baseline, episodes, rate / 4)
