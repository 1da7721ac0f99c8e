"""Users' policies, good and bad, for `--agent policies:NAME`."""

import os
import signal
import time

import numpy as np


class Echo:
    """Each action depends on every bit of every observation so far, and on the seed."""

    def reset(self, seed):
        self.random = np.random.default_rng(seed)
        self.memory = 0.0

    def __call__(self, observation):
        self.memory = np.sin(self.memory + 1e6 * observation.sum())
        return np.array([self.memory, self.random.uniform(-1, 1)]), {"memory": self.memory}


class ForkingEcho(Echo):
    def snapshot(self):
        return self.memory, self.random.bit_generator.state

    def restore(self, snapshot):
        self.memory, self.random.bit_generator.state = snapshot


class _FailsOnFourthCall:
    def __init__(self):
        self.calls = 0

    def __call__(self, observation):
        self.calls += 1
        print("thinking")
        return [self.calls, 0] if self.calls < 4 else self.fail()


class Raises(_FailsOnFourthCall):
    def fail(self):
        raise RuntimeError("out of\nideas")


class Hangs(_FailsOnFourthCall):
    def fail(self):
        time.sleep(600)


class Crashes(_FailsOnFourthCall):
    def fail(self):
        os.kill(os.getpid(), signal.SIGSEGV)


class Exits(_FailsOnFourthCall):
    def fail(self):
        raise SystemExit(0)


class Misses(_FailsOnFourthCall):
    def fail(self):
        return [1, 2, 3]


def chatty(observation):
    print("from Python")
    os.write(1, b"from C\n")
    return [2, 2]
