"""The signs of an agent, read in this process from a few ordinary episodes."""

import runpy
from pathlib import Path
from types import SimpleNamespace

from playhead.sim import registry
from playhead.sim.core.runner import note_failure, skip_pictures
from playhead.sim.debug.workers import SharedPolicy
from playhead.sim.diagnosis.baseline import Baseline
from playhead.sim.diagnosis.signs import read_signs
from playhead.sim.policies.playing import play

planted = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "planted_signs.py")))


def in_this_process(function, items):
    return (function(each) for each in items)


def baseline_of(address, agent, episodes=8, **more):
    scene = registry.open_scene(address)
    skip_pictures(scene)
    runs = [play(scene, agent, seed) for seed in range(episodes)]
    for run in runs:
        note_failure(scene, run)
    return Baseline(
        scene=scene,
        policy=SharedPolicy(agent),
        agent_name=agent if isinstance(agent, str) else "mine",
        runs=runs,
        mapper=in_this_process,
        false_alarm_rate=0.02,
        **more,
    )


def signs_of(baseline):
    """Its findings, by their kind and subject."""
    found = (progress.partial for progress in read_signs(baseline))
    return {(each.kind, each.subject): each for each in found if each is not None}
