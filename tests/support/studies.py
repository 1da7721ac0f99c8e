"""Study files, and stand-in participants who need no window."""

import tomli_w
from playhead.sim import phyre, registry
from playhead.sim.core.runner import Runner

NUDGE, OTHER_NUDGE = "phyre/nudge:000", "phyre/nudge:001"
MISS = phyre.to_action([phyre.Ball(225, 200, 8)])


def write_study(folder, **keys):
    path = folder / "study.toml"
    path.write_text(tomli_w.dumps({"format": "playhead-study", "version": 1, **keys}), encoding="utf-8")
    return path


def attempt(sitting, *, solves, thinking_s=1.0):
    scene = registry.build(sitting.item.spec)
    runner = Runner.start(scene, sitting.item.seed)
    sitting.pass_time(thinking_s)
    sitting.begin_attempt()
    runner.act(scene.task.solution if solves else MISS)
    assert runner.outcome == ("solved" if solves else "unsolved")
    sitting.end_attempt(runner.run)
