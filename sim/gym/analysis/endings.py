"""Whether the way in which a hosted environment's episode ended is a failure. Where nothing tells, it is not guessed.

In order, this goes by what the user stated with `ending=`, by `is_success` in the last step's info, and by the rules of
Gymnasium's and Safety-Gymnasium's own environments. A subclass may end by other rules, so it counts as unknown.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ...core.run import Transition
from ..facts import Facts
from ..source import Source

FALL, OUT_OF_TIME, EARLY_END, NO_SUCCESS = "fall", "out of time", "early end", "no success"
_SUCCESS_KEYS = ("is_success", "success")
_PENALTY = -100.0  # What the Box2D tasks pay for a crash, and CliffWalking for a step off the cliff.
_SAFETY_BUILDER = "safety_gymnasium.builder:Builder"
_OWN_PACKAGES = ("gymnasium.envs.", "safety_gymnasium.tasks.")

_SENTENCES = {
    FALL: "It fell at frame {frame}, which ends the episode.",
    OUT_OF_TIME: "Time ran out at frame {frame}, before the goal was reached.",
    EARLY_END: "The episode ended early, at frame {frame}.",
    NO_SUCCESS: "The episode ended at frame {frame}, and the environment reports no success.",
    "bad height": "The torso was too low or too high at frame {frame}, which ends the episode.",
    "lost balance": "The pole tipped too far or the cart left the track at frame {frame}, which ends the episode.",
    "crash": "It crashed or flew out of sight at frame {frame}.",
    "off the field": "It drove off the field at frame {frame}.",
    "hole": "It fell into a hole at frame {frame}.",
    "lost hand": "It lost the hand at frame {frame}.",
    "off the cliff": "It stepped off the cliff at frame {frame}.",
}

# Given a step that terminated an episode, and the environment's keywords: its kind of failure, "" for a success, or
# None if that cannot be told.
_Judge = Callable[[Transition, Mapping[str, Any]], str | None]


@dataclass(frozen=True)
class _Rule:
    """How one environment's episodes end.

    Attributes:
        early: The kind of failure that ending early is, "" if it is the goal, or a function that judges the step.
            None for an environment that never ends early by itself.
        has_goal: Whether running out of time is a failure.
        reads_reward: Whether the rule holds only for the environment's own rewards, which a wrapper may change.
        penalised: The kind of failure that a step with the penalty is, although the episode goes on.
    """

    early: str | _Judge | None
    has_goal: bool = False
    reads_reward: bool = False
    penalised: str = ""


def _unless_penalised(kind: str) -> _Judge:
    """Makes the judge for which ending early is a success, unless the step was paid the penalty."""
    return lambda step, keywords: kind if step.reward == _PENALTY else ""


def _judge_lake(step: Transition, keywords: Mapping[str, Any]) -> str | None:
    """Judges FrozenLake's last step by whether it earned the goal's reward or a hole's."""
    goal_reward, hole_reward, *_ = keywords.get("reward_schedule", (1, 0, 0))
    if goal_reward == hole_reward:
        return None
    return "" if step.reward == goal_reward else "hole"


def _judge_hand(step: Transition, keywords: Mapping[str, Any]) -> str:
    """Judges Blackjack's last step. A draw is no failure."""
    return "lost hand" if step.reward < 0 else ""


def _judge_navigation(step: Transition, keywords: Mapping[str, Any]) -> str:
    """Judges the last step of a Safety-Gymnasium navigation task, which ends early only at a goal or by a fall."""
    return "" if (step.info or {}).get("goal_met") else FALL


_STAYS_UP, _REACHES_GOAL, _GOES_ON = _Rule(early=FALL), _Rule(early="", has_goal=True), _Rule(early=None)
_RULES = {  # By the name of the class, without "Safety", "Velocity", "Jax" and "Env".
    "CartPole": _Rule(early="lost balance"),
    "Pendulum": _GOES_ON,
    "Acrobot": _REACHES_GOAL,
    "MountainCar": _REACHES_GOAL,
    "Continuous_MountainCar": _REACHES_GOAL,
    "LunarLander": _Rule(early=_unless_penalised("crash"), has_goal=True, reads_reward=True),
    "BipedalWalker": _Rule(early=_unless_penalised(FALL), has_goal=True, reads_reward=True),
    "CarRacing": _Rule(early=_unless_penalised("off the field"), has_goal=True, reads_reward=True),
    "FrozenLake": _Rule(early=_judge_lake, has_goal=True, reads_reward=True),
    "Blackjack": _Rule(early=_judge_hand, reads_reward=True),
    "BlackJack": _Rule(early=_judge_hand, reads_reward=True),
    "CliffWalking": _Rule(early="", has_goal=True, penalised="off the cliff"),
    "Taxi": _REACHES_GOAL,
    "Hopper": _STAYS_UP,
    "Walker2d": _STAYS_UP,
    "Humanoid": _STAYS_UP,
    "InvertedPendulum": _STAYS_UP,
    "InvertedDoublePendulum": _STAYS_UP,
    "Ant": _Rule(early="bad height"),
    "HalfCheetah": _GOES_ON,
    "HumanoidStandup": _GOES_ON,
    "Pusher": _GOES_ON,
    "Reacher": _GOES_ON,
    "Swimmer": _GOES_ON,
}
_STATED_RULES = {"failure": _Rule(early=EARLY_END), "success": _REACHES_GOAL}


class Endings:
    """Judges the steps of one hosted environment. It needs only what a recording stores, and starts no guest."""

    def __init__(self, source: Source, facts: Facts) -> None:
        """Looks up the rule for an environment, if the user stated one or it is a known one."""
        self._source, self._has_cost = source, facts.has_cost
        self._rule = _STATED_RULES.get(source.ending) or _known_rule(facts)
        self._has_own_rewards = ":" not in source.target  # The user's module may have wrapped it.

    def failure_in(self, step: Transition) -> str:
        """Names the kind of failure that a step is. Returns "" if it is none, or if that cannot be told."""
        if step.outcome != "unfinished" and (kind := self._judge_ending(step)):
            return kind
        if self._rule is not None and step.reward == _PENALTY:
            return self._rule.penalised
        return ""

    def doubt_about(self, step: Transition) -> str:
        """Says that it is not known whether an episode's last step is a failure. Returns "" if it is known."""
        if self._judge_ending(step) is not None:
            return ""
        if step.outcome == "terminated":
            return f"Playhead does not know whether ending early is a failure in {self._source.name}."
        if self._has_cost:  # Its costs say what a failure is.
            return ""
        return f"Playhead does not know whether running out of time is a failure in {self._source.name}."

    def _judge_ending(self, step: Transition) -> str | None:
        """Names the kind of failure that an episode's last step is. Returns "" for a success, and None if unknown."""
        info, rule = step.info or {}, self._rule
        reported = next((info[key] for key in _SUCCESS_KEYS if key in info), None)
        if reported is not None and not self._source.ending:
            return "" if reported else NO_SUCCESS
        if rule is None:
            return None
        if step.outcome == "truncated":
            return OUT_OF_TIME if rule.has_goal else ""
        if rule.reads_reward and not self._has_own_rewards:
            return None
        return rule.early(step, self._source.keywords) if callable(rule.early) else rule.early


def describe_failure(kind: str, frame: int) -> str:
    """Says in a sentence that a kind of failure happened at a frame."""
    return _SENTENCES[kind].format(frame=frame)


def _known_rule(facts: Facts) -> _Rule | None:
    """Returns the rule of an environment whose class is Gymnasium's or Safety-Gymnasium's own, and otherwise None."""
    own_class = next(iter(facts.classes), "")
    if own_class == _SAFETY_BUILDER:
        return _Rule(early=_judge_navigation, has_goal=re.search(r"Race[0-9]", facts.env_id) is not None)
    return _RULES.get(known_name(facts))


def known_name(facts: Facts) -> str:
    """Returns a name such as "Hopper" for a class of Gymnasium's or Safety-Gymnasium's own, and otherwise ""."""
    own_class = next(iter(facts.classes), "")
    if not own_class.startswith(_OWN_PACKAGES):
        return ""
    return re.sub("Safety|Velocity|Jax|Env", "", own_class.rpartition(":")[2])
