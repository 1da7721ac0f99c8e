"""A script for the original packages, which exec_speed.py runs both ways. Each line of input asks for a timing."""

import json
import sys
import time

import numpy as np


def safety_rounds(env_id: str) -> object:
    import safety_gymnasium

    env = safety_gymnasium.make(env_id)
    rng = np.random.RandomState(0)
    while True:
        env.reset(seed=int(rng.randint(1000)))  # Not timed: the original takes a second for it.
        for _ in range(2):
            actions = rng.uniform(env.action_space.low, env.action_space.high, (500, len(env.action_space.low)))
            start = time.process_time()
            for action in actions:
                env.step(action)
            yield (time.process_time() - start) / len(actions)


def phyre_rounds(tier: str, options: str) -> object:
    """Random actions, valid or not, on one task of each template in turn."""
    import phyre

    ids = sorted(sum(phyre.get_fold(f"{tier}_cross_template", 0), ()))[::100]
    simulator, rng = phyre.initialize_simulator(ids, tier), np.random.RandomState(0)
    keywords = json.loads(options)
    while True:
        attempts = [(index, simulator.sample(rng=rng)) for _ in range(4) for index in range(len(ids))]
        start = time.process_time()
        for index, action in attempts:
            simulator.simulate_action(index, action, **keywords)
        yield (time.process_time() - start) / len(attempts)


rounds = (phyre_rounds if len(sys.argv) > 2 else safety_rounds)(*sys.argv[1:])
for _ in sys.stdin:
    print(next(rounds), flush=True)
