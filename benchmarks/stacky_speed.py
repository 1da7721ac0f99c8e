"""Stacky's steps per CPU second, beside Gymnasium's CartPole-v1 in the same run, and `best`'s time per move.

Both environments come from `gymnasium.make`, take random actions drawn beforehand, and are reset when they end.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import gymnasium
import numpy as np
from playhead.sim.stacky.agents import best_agent
from playhead.sim.stacky.world.rules import Rules

STACKY = "playhead/Stacky-v0"


def single(env_id: str, steps: int) -> Callable[[], int]:
    env = gymnasium.make(env_id)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(1000)] * (steps // 1000)
    env.reset(seed=0)

    def play() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    return play


def vector(count: int, steps: int) -> Callable[[], int]:
    envs = gymnasium.make_vec(STACKY, count)
    actions = np.random.default_rng(0).integers(5, size=(max(steps // count, 1), count, 2))
    envs.reset(seed=0)

    def play() -> int:
        """A step that only resets its game is not counted."""
        return sum(count - int(np.count_nonzero(envs.step(batch)[2])) for batch in actions)

    return play


def best_move_ms(games: int) -> list[float]:
    env, agent, times = gymnasium.make(STACKY), best_agent(Rules()), []
    for seed in range(games):
        (observation, _), is_over = env.reset(seed=seed), False
        while not is_over:
            start = time.thread_time()
            action, _ = agent(observation)
            times.append(1000 * (time.thread_time() - start))
            observation, _, is_over, _, _ = env.step(action)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--steps", type=int, default=20_000, help="per round; vector environments take ten times this")
    arguments = parser.parse_args()
    work = {"CartPole-v1": single("CartPole-v1", arguments.steps), "Stacky": single(STACKY, arguments.steps)}
    work |= {f"Stacky, vector of {count}": vector(count, 10 * arguments.steps) for count in (64, 256, 1024, 4096)}
    rates: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(arguments.rounds):
        for name, play in work.items():
            start = time.process_time()
            rates[name].append(play() / (time.process_time() - start))
    medians = {name: statistics.median(each) for name, each in rates.items()}
    for name, rate in medians.items():
        peer = "Stacky" if "vector" in name else "CartPole-v1"
        print(f"{name:24} {rate:12,.0f} steps/s {rate / medians[peer]:7.2f} x {peer}")
    times = best_move_ms(3)
    print(f"best: {statistics.mean(times):.1f} ms a move, at most {max(times):.1f} ms")


if __name__ == "__main__":
    main()
