"""`ppo`: one small network scores every placement from that placement's features."""

import numpy as np

from ...core.columns import Array, Arrays
from ..world.boards import room_left
from ..world.game import heights_seen
from ..world.rules import Rules
from .best import ceiling_of
from .networks import LOSS_UNIT, critic_features, perceptron_of, placement_features
from .simple import Decision, action_of


class PpoAgent:
    """Plays its most likely placement."""

    def __init__(self, rules: Rules, weights: Arrays) -> None:
        self._rules = rules
        self._actor, self._critic = perceptron_of("actor", weights), perceptron_of("critic", weights)

    def __call__(self, observation: Array) -> Decision:
        rules = self._rules
        heights, blocks = heights_seen(rules, observation)[:, None], observation[:1].astype(np.intp)
        logits = self._actor(placement_features(rules, heights, blocks)[0].T)[0]
        chances = np.exp(logits - logits.max())
        shaped = LOSS_UNIT * self._critic(critic_features(rules, heights, blocks).T)[0]
        return action_of(rules, logits.argmax()), {
            "probabilities": (chances / chances.sum()).reshape(rules.grid[:2]),
            "value": float((room_left(rules, heights) + ceiling_of(rules) + shaped)[0]),
        }
