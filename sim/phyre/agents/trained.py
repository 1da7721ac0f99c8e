"""Trained agents' files: what they record, which one a name means, and which tasks they may be scored on.

`assets/agents/phyre/LEARNER/SETUP/` holds a shipped file for each fold, and each file holds its exact command. That is
`playhead train SETUP --agent LEARNER --fold F` with these `--set` options. Times are for one AMD EPYC core, given the
table of outcomes.

    mem               All setups and folds      None                                                  1 s
    dqn               One ball, cross, 0 to 9   tasks=100, and see benchmarks/phyre_tuning.py         under 1 min
    dqn               One ball, within, 0 to 2  actions=1000 practice=4000 steps=28000 width=192      9 min
    dqn               Two balls, within, 0 to 2 practice=3000 steps=24000 start=                      16 min
    dqn               Two balls, cross, 0       steps=400 start=                                      under 1 min
    bandit, a2c, ppo  One ball, 0               None                                                  20 s
    bandit, a2c       Two balls, 0              steps=200 start=                                      under 1 min
    ppo               Two balls, 0              steps=80 tasks=8 start=                               under 1 min

`start` is the learner's one-ball file of fold 0: the within one for the within `dqn`, and else the cross one. On all
tasks the two-ball `ppo` is unstable, and scored 4.1 and 9.6.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .... import assets
from ...core.address import check_number
from ...core.columns import Arrays
from ...core.errors import InputError
from ...learning.training import trained_dir
from ...policies.trained import read_agent
from ..specs import NAME
from ..tasks.folds import FOLDS, SETUPS
from ..world.task import Task
from . import LEARNERS
from .rankers import CountRanker, NetworkRanker, PractisedRanker, Ranker
from .setups import MAX_ACTIONS, TABLE_ACTIONS, is_within, template_of, update_count

FILE_NAME = "agent.npz"
SHIPPED_DIR = Path(assets.__file__).parent / "agents" / "phyre"
_ONLINE = "-o"
# Within a template, training has seen what the test would teach, so the paper turns online learning off there.
_MEM_WEIGHTS = {"ball_cross_template": 10.0, "two_balls_cross_template": 1.0}
_DQN_UPDATES = {"ball_cross_template": 4, "two_balls_cross_template": 4}
_NETWORK_ACTIONS = {"ball_cross_template": TABLE_ACTIONS}
_MORE_ACTIONS = 10_000


def offline_name(learner: str) -> str:
    """MEM-O and DQN-O are trained exactly as MEM and DQN are."""
    return learner.removesuffix(_ONLINE)


@dataclass(frozen=True, eq=False)
class Trained:
    path: Path
    learner: str
    setup: str
    fold: int
    task_ids: frozenset[str]
    templates: list[str]  # Those with a row of their own in MEM's counts, or with remembered solutions.
    arrays: Arrays
    updates: int  # The gradient steps that it takes after each task, when it plays as DQN-O.

    @classmethod
    def read(cls, path: Path) -> "Trained":
        bundle = read_agent(path)
        meta = bundle.meta
        if meta.get("simulator") != NAME:
            raise InputError(f"{path} was trained for {meta.get('simulator')!r}. Choose one that was trained on PHYRE.")
        try:
            if meta["learner"] not in LEARNERS or meta["target"] not in SETUPS:
                raise ValueError
            ids, templates = frozenset(map(str, meta["trained_on"])), list(map(str, meta.get("templates", ())))
            setup, updates = meta["target"], update_count(meta.get("options", {}))
            updates = _DQN_UPDATES.get(setup, 0) if updates is None else updates
            return cls(path, meta["learner"], setup, int(meta["fold"]), ids, templates, bundle.arrays, updates)
        except (KeyError, TypeError, ValueError, InputError) as error:
            raise _damaged(path) from error

    def seen_among(self, tasks: Sequence[Task], *, by_template: bool = False) -> list[str]:
        """The ids of those of `tasks` that it was trained on, or on whose templates."""
        templates = set(map(template_of, self.task_ids)) if by_template else ()
        return [task.id for task in tasks if task.id in self.task_ids or task.template in templates]

    def refusal(self, seen: Sequence[str]) -> str:
        what = f"{len(seen)} of these tasks or their templates, such as {seen[0]}" if len(seen) > 1 else seen[0]
        return f"{self.path.name} ({self.setup}, fold {self.fold}) was trained on {what}."

    def ranker(self, learner: str, example: Task, count: object = None, seed: int = 0) -> Ranker:
        """`learner` decides whether it learns online. `count` is how many actions it ranks, or the setup's default."""
        tier, is_online = SETUPS[self.setup], learner.endswith(_ONLINE)
        if example.tier != tier:
            raise InputError(f"{self.path} was trained on {self.setup}. Choose an agent for the tier {example.tier}.")
        try:
            if offline_name(learner) == "mem":
                most = self.arrays["solved"].shape[1]
                weight = _MEM_WEIGHTS.get(self.setup, 0.0) * is_online
                ranker = CountRanker(tier, _count(count, most, most), self.arrays, self.templates, weight)
            else:
                count = _count(count, _NETWORK_ACTIONS.get(self.setup, _MORE_ACTIONS), MAX_ACTIONS)
                updates = self.updates * is_online
                is_policy = learner in ("ppo", "a2c")
                if "solutions_px" in self.arrays:
                    ranker = PractisedRanker(tier, count, self.arrays, self.templates, updates=updates, seed=seed)
                else:
                    ranker = NetworkRanker(tier, count, self.arrays, is_policy=is_policy, updates=updates, seed=seed)
            ranker.check(example)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, IndexError) as error:
            raise _damaged(self.path) from error
        return ranker


def _count(given: object, default: int, most: int) -> int:
    return default if given is None else check_number("The option actions", given, 1, most, whole=True)


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged. Make it again with `playhead train`.")


def shipped_path(learner: str, setup: str, fold: int) -> Path:
    return SHIPPED_DIR / learner / setup / f"{learner}-{setup}-{fold}.npz"


def available(learner: str, setup: str, fold: int) -> Iterator[Trained]:
    """The shipped file, then the user's own, newest first."""
    name = offline_name(learner)
    own = [
        path
        for each in (name, name + _ONLINE)
        for path in trained_dir().glob(f"{setup}-{each}-fold{fold}-*/{FILE_NAME}")
    ]
    for path in (shipped_path(name, setup, fold), *sorted(own, key=lambda path: -path.stat().st_mtime)):
        if path.is_file():
            yield Trained.read(path)


def for_task(learner: str, task: Task) -> Trained:
    """The first file of the task's tier that has not seen the task, cross-template before within; else the first."""
    first = None
    for setup in sorted((setup for setup, tier in SETUPS.items() if tier == task.tier), key=is_within):
        for trained in (each for fold in range(FOLDS) for each in available(learner, setup, fold)):
            if not trained.seen_among([task], by_template=not is_within(setup)):
                return trained
            first = first or trained
    if first is None:
        raise InputError(
            f"There is no trained {learner}. Run `playhead train {task.tier}_cross_template --agent {learner}`."
        )
    return first
