"""Looking for the mildest push or change of the model that breaks a good run."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from .. import registry
from ..core.experiments import Stress, StressLevel, Variants, Varies
from ..core.run import Run
from ..core.scene import Scene
from ..core.text.plurals import counted
from .incidents.expectations import Expectation, note_verdict
from .rollout import Rollouts
from .whatif.answers import EVIDENCE_FOR
from .workers import SharedPolicy

_MOST_FURTHER_FRAMES = 1000  # A stressed episode may never end.


@dataclass(frozen=True)
class Break:
    """The mildest stress of one kind that made a good run fail, in words, with the branch that shows it.

    `run` is None if no stress of that kind broke the good run.
    """

    kind: str
    text: str
    run: Run | None = None


def variants_of(scene: Scene) -> Variants:
    """Returns the way to hunt among a scene's relatives. A scene that offers none has only its seed varied."""
    return scene.variants() if isinstance(scene, Varies) else Variants(scene.describe().spec)


def find_break(policy: SharedPolicy, expectation: Expectation | None, good_runs: Sequence[Run], kind: str) -> Break:
    """Finds the mildest stress of one kind that breaks the first of some good runs, and tries it on the others."""
    good, *others = good_runs
    scene = registry.build(good.spec)
    variants = variants_of(scene)
    with policy.playing(scene) as agent:

        def broken_by(run: Run, level: StressLevel) -> Run | None:
            """Plays a run's branch under one level of a stress, and returns it if it fails."""
            # What the user expects may show only at the end of the episode.
            horizon = level.trial.horizon if expectation is None else None
            horizon = horizon or run.last_frame + _MOST_FURTHER_FRAMES
            with Rollouts(scene, run) as rollouts:
                trial = dataclasses.replace(level.trial, policy=rollouts.open(agent).name, horizon=horizon)
                branch = rollouts.realise(trial)
            note_verdict(scene, branch, expectation, even_unfinished=True)
            return branch if branch.failure else None

        stresses = dict(enumerate(variants.stresses(good)))
        mildest: tuple[int, int, Run] | None = None  # The indices of a stress and of its level, and the branch.
        least_size = float("inf")
        for index, stress in stresses.items():
            if stress.kind != kind:
                continue
            # The harshest level that could still win comes first, and then the range below a break is halved.
            harmless, level = -1, sum(each.size < least_size for each in stress.levels) - 1
            breaking = level + 1
            while harmless < level < breaking:
                if (branch := broken_by(good, stress.levels[level])) is None:
                    harmless = level
                else:
                    breaking, least_size, mildest = level, stress.levels[level].size, (index, level, branch)
                level = (harmless + breaking) // 2
        if mildest is None:
            harshest = next(stress for stress in stresses.values() if stress.kind == kind).levels[-1]
            return Break(kind, f"None found. The good run holds at the harshest tried, {harshest.amount}.")
        index, level, branch = mildest
        also_broken = sum(broken_by(run, variants.stresses(run)[index].levels[level]) is not None for run in others)
    text = _describe_break(stresses[index], level, branch)
    if others:
        text += f" It also breaks {also_broken} of {counted(len(others), 'other good run')}."
    branch.name, branch.note = f"Broken: {kind}", text
    branch.info = branch.info | {EVIDENCE_FOR: branch.branch_frame}
    return Break(kind, text, branch)


def _describe_break(stress: Stress, level: int, branch: Run) -> str:
    """Says which level of a stress broke the good run, how, and that the level below did not."""
    text = f"With {stress.levels[level].text}, the good run fails ({branch.failure})."
    if level == 0:
        return f"{text} That is the mildest tried."
    return f"{text} It holds at {stress.levels[level - 1].amount}."
