"""Learning `best`'s value of a board by TD(λ), from its own one-move play."""

import numpy as np
import torch

from ...core.columns import Array, Arrays
from ...core.progress import Work
from ...learning.training import TrainingSession, restore_torch, torch_arrays
from ..world.boards import Games, room_left
from ..world.setups import Setup
from .best import BoardValue, ceiling_of, learned_value, one_move_values
from .networks import LOSS_UNIT, arrays_of, board_features, perceptron_of, torch_network
from .practice import PracticeScores, practice_games

HIDDEN = (128, 48)
GAMES = 128
MOVES_PER_ROUND = 32
BATCH = 256
TRACE_DECAY = 0.6
LEARNING_RATE = 1.5e-3


def learn(setup: Setup, training: TrainingSession) -> Work[Arrays]:
    rules = setup.rules
    games, scores = practice_games(setup, training, GAMES), PracticeScores(GAMES)
    network = torch_network(len(board_features(rules, games.heights)), *HIDDEN)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    if training.is_resumed:
        restore_torch(training.arrays, network, optimizer)
    weights = arrays_of("value", network)
    value = learned_value(rules, perceptron_of("value", weights))
    while not training.is_over:
        heights, returns = _play(games, value, scores)
        lost = (room_left(rules, heights) + ceiling_of(rules) - returns) / LOSS_UNIT
        inputs = torch.from_numpy(board_features(rules, heights).T.copy())
        targets = torch.from_numpy(lost.astype(np.float32))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1.01 - training.fraction)
        for batch in torch.randperm(len(targets)).split(BATCH):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(network(inputs[batch])[:, 0], targets[batch]).backward()
            optimizer.step()
        training.steps += len(targets)
        scores.log(training)
        if training.is_save_due:
            training.save(torch_arrays(network, optimizer))
        yield training.progress()
    training.save(torch_arrays(network, optimizer))
    return weights


def _play(games: Games, value: BoardValue, scores: PracticeScores) -> tuple[Array, Array]:
    """The boards met in a round, (columns, n), and the λ-return from each."""
    history = []
    for _ in range(MOVES_PER_ROUND):
        heights = games.heights.copy()
        values, _ = one_move_values(games.rules, value, heights, games.blocks)
        rewards, is_over, _ = games.drop(values.argmax(axis=0))
        history.append((heights, rewards, is_over, values.max(axis=0) - rewards))
        scores.add(rewards, is_over)
        games.restart(np.flatnonzero(is_over))
    returns = [history[-1][3]]
    for _, rewards, is_over, next_values in reversed(history):
        returns.append(rewards + ~is_over * (TRACE_DECAY * returns[-1] + (1 - TRACE_DECAY) * next_values))
    return np.concatenate([moment[0] for moment in history], axis=1), np.concatenate(returns[:0:-1])
