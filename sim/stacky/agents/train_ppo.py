"""Training `ppo` with Stable-Baselines3.

The reward is shaped with the room left above the stack as its potential. That leaves the best policy unchanged, and
charges for a hole at the move that makes it.
"""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecEnv

from ...core.columns import Array, Arrays
from ...core.progress import Work
from ...learning.training import TrainingSession, restore_torch, torch_arrays
from ..world.boards import Games, room_left
from ..world.setups import Setup
from .best import ceiling_of
from .networks import LOSS_UNIT, PLACEMENT_FEATURES, arrays_of, critic_features, placement_features, torch_network
from .practice import PracticeScores, practice_games

ACTOR_HIDDEN = (32, 32)
CRITIC_HIDDEN = (64, 64)
GAMES = 128
MOVES_PER_ROUND = 32
LEARNING_RATE = 3e-3


class _PracticeEnv(VecEnv):
    """An observation is every placement's features, then the critic's. An action is a placement's flat index."""

    render_mode = None

    def __init__(self, games: Games) -> None:
        self.games, self.scores = games, PracticeScores(len(games.keys))
        observations = spaces.Box(-np.inf, np.inf, self.reset().shape[1:])
        super().__init__(len(games.keys), observations, spaces.Discrete(games.rules.column_count))

    def reset(self) -> Array:
        state = self.games.rules, self.games.heights, self.games.blocks
        return np.hstack([placement_features(*state).reshape(len(self.games.keys), -1), critic_features(*state)])

    def step_async(self, actions: Array) -> None:
        self._placements = actions

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        before = self._potential()
        rewards, is_over, _ = self.games.drop(self._placements)
        shaped = rewards + ~is_over * self._potential() - before
        self.scores.add(rewards, is_over)
        self.games.restart(np.flatnonzero(is_over))
        return self.reset(), shaped / LOSS_UNIT, is_over, [{} for _ in rewards]

    def _potential(self) -> Array:
        return room_left(self.games.rules, self.games.heights) + ceiling_of(self.games.rules)

    def close(self) -> None:
        """There is nothing to release."""

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self, attr_name, value)

    def env_method(self, method_name: str, *method_args: Any, indices: Any = None, **method_kwargs: Any) -> list[Any]:
        return [method(*method_args, **method_kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]


class _Heads(torch.nn.Module):
    def __init__(self, feature_count: int, placement_count: int) -> None:
        super().__init__()
        self.latent_dim_pi, self.latent_dim_vf = placement_count, 1
        self._split = placement_count * PLACEMENT_FEATURES
        self.actor = torch_network(PLACEMENT_FEATURES, *ACTOR_HIDDEN)
        self.critic = torch_network(feature_count - self._split, *CRITIC_HIDDEN)

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(features), self.forward_critic(features)

    def forward_actor(self, features: torch.Tensor) -> torch.Tensor:
        return self.actor(features[:, : self._split].reshape(len(features), -1, PLACEMENT_FEATURES))[..., 0]

    def forward_critic(self, features: torch.Tensor) -> torch.Tensor:
        return self.critic(features[:, self._split :])


class _PlacementPolicy(ActorCriticPolicy):
    def _build(self, lr_schedule: Any) -> None:
        """The heads already give logits and a value, so the usual last layers do nothing."""
        heads: Any = _Heads(self.features_dim, int(spaces.flatdim(self.action_space)))
        self.mlp_extractor, self.action_net, self.value_net = heads, torch.nn.Identity(), torch.nn.Identity()
        self.optimizer = torch.optim.Adam(self.parameters(), lr=lr_schedule(1.0), eps=1e-5, fused=True)


def learn(setup: Setup, training: TrainingSession) -> Work[Arrays]:
    env = _PracticeEnv(practice_games(setup, training, GAMES))
    model = PPO(
        _PlacementPolicy,
        env,
        learning_rate=lambda _: LEARNING_RATE * (1.01 - training.fraction),
        n_steps=MOVES_PER_ROUND,
        batch_size=512,
        n_epochs=3,
        gamma=1.0,
        gae_lambda=0.85,
        ent_coef=0.002,
        seed=(training.request.seed + training.steps) % 2**32,
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    policy: Any = model.policy
    if training.is_resumed:
        restore_torch(training.arrays, policy, policy.optimizer)
    while not training.is_over:
        model.learn(GAMES * MOVES_PER_ROUND, reset_num_timesteps=False)
        training.steps += GAMES * MOVES_PER_ROUND
        env.scores.log(training)
        if training.is_save_due:
            training.save(torch_arrays(policy, policy.optimizer))
        yield training.progress()
    training.save(torch_arrays(policy, policy.optimizer))
    return arrays_of("actor", policy.mlp_extractor.actor) | arrays_of("critic", policy.mlp_extractor.critic)
