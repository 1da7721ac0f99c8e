"""A hosted environment with a Stable-Baselines3 checkpoint playing: an episode, a fork, and a recording's size.

    python benchmarks/gym_speed.py [--repeats N]

Times are by the clock, since two processes take turns, and each is the least of several. The guest is running already.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import gymnasium
import torch
from playhead import sim
from playhead.sim import registry
from playhead.sim.core.runner import Runner
from playhead.sim.policies.host import open_policy
from stable_baselines3 import PPO

STEPS = 1000
FORK = 900
KEYWORDS = {"terminate_when_unhealthy": False}  # So that every episode has all its steps.
OPTIONS = ",terminate_when_unhealthy=false"


def seconds(work: Callable[[], object]) -> float:
    start_s = time.perf_counter()
    work()
    return time.perf_counter() - start_s


def checkpoint(env_id: str, folder: Path) -> tuple[PPO, str]:
    """An untrained network, with its last layer scaled up so that the robot moves."""
    model = PPO("MlpPolicy", gymnasium.make(env_id, **KEYWORDS), seed=0, device="cpu")
    model.policy.action_net.weight.data *= 100
    model.save(path := folder / f"{env_id[:-3]}.zip")
    return model, str(path)


def plain_episode(env: gymnasium.Env, model: PPO) -> None:
    observation, _ = env.reset(seed=0)
    for _ in range(STEPS):
        observation, *_ = env.step(model.predict(observation, deterministic=True)[0])


def time_ant(folder: Path, repeats: int) -> None:
    model, path = checkpoint("Ant-v5", folder)
    env = gymnasium.make("Ant-v5", **KEYWORDS)
    start_s = time.perf_counter()
    scene = registry.open_scene(f"gym/Ant-v5{OPTIONS}")
    scene.reset(0)
    print(f"Starting the guest: {time.perf_counter() - start_s:.2f} s")
    plain_s, hosted_s, forks_s, between_s = [], [], [], []
    with open_policy(path, scene) as agent:
        for _ in range(repeats):
            plain_s.append(seconds(lambda: plain_episode(env, model)))
            start_s = time.perf_counter()
            run = sim.play(scene, agent)
            hosted_s.append(time.perf_counter() - start_s)
            forks_s.append(seconds(lambda run=run: Runner.branch(scene, run, FORK)))
            others = range(FORK - 1, FORK - 100, -11)
            between_s.append(statistics.mean(seconds(lambda r=run, f=at: Runner.branch(scene, r, f)) for at in others))
    assert len(run.steps) == STEPS
    plain, hosted = min(plain_s), min(hosted_s)
    print(f"Ant-v5, an episode: plain {1000 * plain:.0f} ms, hosted {1000 * hosted:.0f} ms: {hosted / plain:.2f} x")
    for what, times_s in ((f"at step {FORK}", forks_s), ("at other steps after 800, on average", between_s)):
        print(f"A fork {what}: {1000 * min(times_s):.1f} ms, or {min(times_s) / plain * STEPS:.1f} plain steps")


def weigh_humanoid(folder: Path) -> None:
    run = sim.play(f"gym/Humanoid-v5{OPTIONS}", checkpoint("Humanoid-v5", folder)[1])
    sim.write_recording(path := folder / "humanoid.playhead", [run])
    print(f"Humanoid-v5, {len(run.steps):,} steps as a recording: {path.stat().st_size / 1e6:.2f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    repeats = parser.parse_args().repeats
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        time_ant(Path(folder), repeats)
        weigh_humanoid(Path(folder))


if __name__ == "__main__":
    main()
